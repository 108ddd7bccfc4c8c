//! Turns each cell of a netlist into the nodes for its bits.

use rustc_hash::FxHashMap;
use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::target::MemoryKind;
use tybec_ir::{Arith, Cond, Int, Value};

use super::flow::Flow;
use super::gates::{Bit, FALSE, Gates, Kind, TRUE};
use crate::{Area, Device};

pub struct Circuit {
    pub gates: Gates,
    pub outputs: Vec<Bit>,
    /// What the nodes other than gates and flip-flops take, if anything.
    pub areas: FxHashMap<u32, Area>,
    pub products: Vec<Product>,
    pub adders: FxHashMap<Value, Adder>,
}

/// The `Pins` nodes of each operand's bits, and the bits of the result.
pub struct Product {
    pub operands: [Vec<Bit>; 2],
    pub result: Vec<Bit>,
}

pub struct Adder {
    pub operands: [Vec<Bit>; 2],
    pub result: Vec<Bit>,
}

pub struct Lowering<'a> {
    pub circuit: Circuit,
    pub netlist: &'a Netlist,
    pub device: &'a Device,
    pub flow: &'a Flow,
    bits: Vec<Bit>,
    /// By cell, of those so far: where its bits start.
    starts: Vec<u32>,
    /// Stand-ins for the bits of later cells: a node, the cell, and the bit's position.
    awaited: Vec<(Bit, Value, u32)>,
}

impl Circuit {
    pub fn area(&self, node: u32) -> Area {
        let is_priced = !self.gates.nodes[node as usize].kind.is_gate();
        is_priced.then(|| self.areas.get(&node).copied()).flatten().unwrap_or_default()
    }

    pub fn priced(&mut self, kind: Kind, inputs: [Bit; 3], area: Area) -> Bit {
        let bit = self.gates.push(kind, inputs);
        self.areas.extend((area != Area::default()).then_some((bit.node() as u32, area)));
        bit
    }
}

/// About how many nodes each bit of a cell takes.
pub fn words(netlist: &Netlist, cell: Cell) -> u64 {
    match cell {
        Cell::Rom { kind: MemoryKind::Block, .. } => 1,
        Cell::Ram { depth, kind: MemoryKind::Block } => u64::from(depth).div_ceil(2048),
        Cell::Rom { table, .. } => netlist.cells.table(table).len() as u64,
        Cell::ShiftRegister { depth } | Cell::Ram { depth, kind: MemoryKind::Registers } => depth.into(),
        Cell::Ram { depth, .. } => u64::from(depth).div_ceil(16),
        _ => 1,
    }
}

pub fn lower(netlist: &Netlist, device: &Device, flow: &Flow) -> Circuit {
    let (cells, live) = (&netlist.cells, netlist.live());
    let (outputs, areas, products, adders, bits, starts, awaited) = Default::default();
    let circuit = Circuit { gates: Gates::with_capacity(6 * cells.len()), outputs, areas, products, adders };
    let mut lowering = Lowering { circuit, netlist, device, flow, bits, starts, awaited };
    for cell in cells.values() {
        lowering.circuit.gates.cell = cell;
        let bits = if live[cell.position()] { lowering.cell(cell) } else { Vec::new() };
        lowering.starts.push(lowering.bits.len() as u32);
        lowering.bits.extend(bits);
    }
    let actual: FxHashMap<Bit, Bit> =
        lowering.awaited.iter().map(|&(stand_in, cell, at)| (stand_in, lowering.bit(cell, at))).collect();
    for node in lowering.circuit.gates.nodes.iter_mut().filter(|node| node.kind.holds_state()) {
        node.inputs = node.inputs.map(|input| actual.get(&input).copied().unwrap_or(input));
    }
    for port in netlist.ports.iter().filter(|port| port.role.is_output()) {
        let bits = lowering.word(port.cell, cells.bits(port.cell));
        lowering.circuit.outputs.extend(bits);
    }
    lowering.circuit
}

impl Lowering<'_> {
    /// A bit of an earlier cell, which its sign extends.
    fn bit(&self, cell: Value, position: u32) -> Bit {
        let ty = self.netlist.cells.ty(cell);
        match position < ty.bits() || ty.is_signed() {
            true => self.bits[(self.starts[cell.position()] + position.min(ty.bits() - 1)) as usize],
            false => FALSE,
        }
    }

    pub fn word(&self, cell: Value, bits: u32) -> Vec<Bit> {
        (0..bits).map(|position| self.bit(cell, position)).collect()
    }

    /// An operand of a cell that holds state. If it comes later, its bits may only be inputs of such nodes.
    pub fn awaited(&mut self, cell: Value) -> Vec<Bit> {
        let bits = self.netlist.cells.bits(cell);
        if cell.position() < self.starts.len() {
            return self.word(cell, bits);
        }
        let stand_in = |position| {
            let stand_in = self.circuit.gates.push(Kind::Input, [FALSE; 3]);
            self.awaited.push((stand_in, cell, position));
            stand_in
        };
        (0..bits).map(stand_in).collect()
    }

    /// Synthesis removes a flip-flop whose input is constant, and merges equal ones.
    pub fn register(&mut self, next: &[Bit], enable: Bit) -> Vec<Bit> {
        let flop = |&next: &Bit| {
            if next.is_constant() {
                next
            } else {
                self.circuit.gates.share(Kind::Flop, [next, enable, FALSE])
            }
        };
        next.iter().map(flop).collect()
    }

    fn cell(&mut self, cell: Value) -> Vec<Bit> {
        let cells = &self.netlist.cells;
        let (bits, operands) = (cells.bits(cell), cells.operands(cell));
        match cells.op(cell) {
            Cell::Const(id) => constant(cells.constant(id), bits).collect(),
            Cell::Input(_) => (0..bits).map(|_| self.circuit.gates.push(Kind::Input, [FALSE; 3])).collect(),
            Cell::Logic(arith) => self.logic(cell, arith),
            op @ (Cell::Register | Cell::ShiftRegister { .. }) => {
                let (next, enable) = (self.awaited(operands[0]), self.awaited(operands[1])[0]);
                (0..words(self.netlist, op)).fold(next, |next, _| self.register(&next, enable))
            }
            Cell::ResetRegister(_) => {
                let [next, enable, reset] = [0, 1, 2].map(|nth| self.awaited(operands[nth]));
                next.into_iter()
                    .map(|next| self.circuit.gates.push(Kind::Flop, [next, enable[0], reset[0]]))
                    .collect()
            }
            Cell::Ram { depth, kind } => self.ram(cell, depth, kind),
            Cell::Rom { table, kind } => self.rom(cell, cells.table(table), kind),
        }
    }

    fn logic(&mut self, cell: Value, arith: Arith) -> Vec<Bit> {
        let cells = &self.netlist.cells;
        let (bits, operands) = (cells.bits(cell), cells.operands(cell));
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let mut bitwise = |gate: fn(&mut Gates, Bit, Bit) -> Bit| {
            let pairs = self.word(a, bits).into_iter().zip(self.word(b, bits));
            pairs.map(|(a, b)| gate(&mut self.circuit.gates, a, b)).collect()
        };
        match arith {
            Arith::And => bitwise(Gates::and),
            Arith::Or => bitwise(Gates::or),
            Arith::Xor => bitwise(Gates::xor),
            Arith::Not => bitwise(|_, a, _| !a),
            Arith::Slice(from) => (0..bits).map(|position| self.bit(a, u32::from(from) + position)).collect(),
            Arith::Concat => {
                let (&top, lower) = operands.split_last().expect("a concatenation has parts");
                let lower = lower.iter().flat_map(|&part| self.word(part, cells.bits(part)));
                lower.chain((0..).map(|position| self.bit(top, position))).take(bits as usize).collect()
            }
            Arith::Select => {
                let (select, arms) =
                    (self.bit(a, 0), self.word(b, bits).into_iter().zip(self.word(operands[2], bits)));
                arms.map(|(yes, no)| self.circuit.gates.mux(select, yes, no)).collect()
            }
            Arith::Pick => {
                let index = self.word(a, 2);
                let pick = |position| {
                    let options: Vec<Bit> =
                        operands[1..].iter().map(|&option| self.bit(option, position)).collect();
                    self.circuit.gates.pick(&index, &options)
                };
                (0..bits).map(pick).collect()
            }
            Arith::Add | Arith::Sub => {
                self.adder(cell, [a, b].map(|operand| self.word(operand, bits)), arith == Arith::Sub)
            }
            Arith::Mul => {
                self.product([a, b].map(|operand| self.word(operand, cells.bits(operand).min(bits))), bits)
            }
            Arith::Cmp(cond) => {
                let common = cells.ty(a).join(cells.ty(b));
                let [a, b] = [a, b].map(|operand| self.word(operand, common.bits()));
                let holds = match cond {
                    Cond::Eq | Cond::Ne => self.differ(&a, &b).inverted_if(cond == Cond::Eq),
                    Cond::Lt => self.less(a, b, common.is_signed()),
                    Cond::Le => !self.less(b, a, common.is_signed()),
                };
                [holds].into_iter().chain([FALSE].into_iter().cycle()).take(bits as usize).collect()
            }
            _ => unreachable!("`{}` is expanded before it reaches hardware", arith.name()),
        }
    }
}

pub fn constant(value: &Int, bits: u32) -> impl Iterator<Item = Bit> {
    (0..bits as usize)
        .map(move |position| if (value >> position & Int::ONE).is_zero() { FALSE } else { TRUE })
}
