//! What flip-flops, DSP blocks and shift registers take in from around them.

use tybec_ir::Value;
use tybec_ir::netlist::{Cell, Netlist};

use super::arithmetic::significant;
use super::flow::Flow;
use super::gates::{Bit, FALSE, Kind, Node};
use super::lower::{Adder, Circuit, Product};
use crate::tables::SHORTEST_SHIFT_REGISTER;
use crate::{Area, Device};

pub fn absorb(circuit: &mut Circuit, netlist: &Netlist, device: &Device, flow: &Flow) {
    let is_shielded = &netlist.shielded();
    // A shield lasts long enough for a shift register to be found first.
    let is_late = |clear: Value, flop: Value| {
        let is_row = matches!(netlist.cells.op(flop), Cell::ShiftRegister { .. });
        is_shielded[clear.position()] && is_row && device.memory.shift_register_depth.is_some()
    };
    resets(circuit, flow, is_late);
    if flow.dsp.adder_bits.is_some() {
        let (readers, uses) = (readers(circuit, netlist), circuit.gates.uses(&circuit.outputs));
        let products = std::mem::take(&mut circuit.products);
        let mut blocks = Blocks { circuit, netlist, flow, readers, uses, is_shielded };
        netlist.pre_adders.iter().for_each(|&cell| blocks.take_pre_adder(cell));
        products.iter().for_each(|product| blocks.absorb(product));
    }
    if let Some(per_lut) = device.memory.shift_register_depth {
        shift_registers(circuit, per_lut);
    }
}

/// A multiplexer with a constant arm, which only a flip-flop reads, becomes its synchronous reset or set.
fn resets(circuit: &mut Circuit, flow: &Flow, is_late: impl Fn(Value, Value) -> bool) {
    let uses = circuit.gates.uses(&circuit.outputs);
    let gates = &mut circuit.gates;
    for id in (0..uses.len()).filter(|&id| uses[id] > 0) {
        let Node { kind: Kind::Flop, inputs: [mut next, mut enable, mut reset], cell } = gates.nodes[id]
        else {
            continue;
        };
        let (sets, mut clears) = (next.is_inverted(), FALSE);
        gates.cell = cell;
        while let Node { kind: Kind::Clear, inputs: [keeps, data, _], cell: clear } = gates.nodes[next.node()]
            && uses[next.node()] == 1
            && next.is_inverted() == sets
            && !is_late(clear, cell)
            && (flow.can_set || !sets)
        {
            (next, clears) = (data.inverted_if(sets), gates.or(clears, !keeps));
        }
        if flow.reset_wins {
            clears = gates.and(clears, enable);
        } else {
            enable = gates.or(enable, reset);
        }
        reset = gates.or(reset, clears);
        gates.nodes[id].inputs = [next, enable, reset];
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Readers {
    None,
    /// One cell, and one of its nodes.
    One(Value, usize),
    Many,
}

/// By node. Blocks are matched while cells are still whole, so a reader counts even if its own bit is dead.
fn readers(circuit: &Circuit, netlist: &Netlist) -> Vec<Readers> {
    let mut readers = vec![Readers::None; circuit.gates.nodes.len()];
    for (id, node) in circuit.gates.nodes.iter().enumerate() {
        for input in node.variables() {
            let source = &circuit.gates.nodes[input.node()];
            if source.cell == node.cell && !netlist.cells.op(node.cell).holds_state() {
                continue;
            }
            readers[input.node()] = match readers[input.node()] {
                Readers::None => Readers::One(node.cell, id),
                same @ Readers::One(cell, _) if cell == node.cell => same,
                _ => Readers::Many,
            };
        }
    }
    circuit.outputs.iter().for_each(|output| readers[output.node()] = Readers::Many);
    readers
}

struct Blocks<'a> {
    circuit: &'a mut Circuit,
    netlist: &'a Netlist,
    flow: &'a Flow,
    readers: Vec<Readers>,
    uses: Vec<u32>,
    is_shielded: &'a [bool],
}

impl Blocks<'_> {
    fn absorb(&mut self, Product { operands, result }: &Product) {
        let mut result = self.used(result).to_vec();
        if result.is_empty() {
            return;
        }
        operands.iter().for_each(|pins| self.take_input_registers(pins, 0, self.flow.dsp.input_registers));
        if self.is_shielded[self.node(result[0]).cell.position()] {
            return;
        }
        result = self.take_output_register(&result).unwrap_or(result);
        let sums = self.take_adder(&result).unwrap_or(result);
        if !self.is_shielded[self.node(sums[0]).cell.position()] {
            self.take_output_register(&sums);
        }
    }

    fn node(&self, bit: Bit) -> Node {
        self.circuit.gates.nodes[bit.node()]
    }

    /// Up to the highest that is live.
    fn used<'b>(&self, bits: &'b [Bit]) -> &'b [Bit] {
        &bits[..bits.iter().rposition(|bit| self.uses[bit.node()] > 0).map_or(0, |last| last + 1)]
    }

    /// What the `slot` of each of `nodes` reads, without its extension.
    fn operand(&self, nodes: &[Bit], slot: usize) -> Vec<Bit> {
        let mut bits: Vec<Bit> = nodes.iter().map(|&node| self.node(node).inputs[slot]).collect();
        bits.truncate(significant(&bits));
        bits
    }

    fn is_one_register(&self, bits: &[Bit]) -> bool {
        let is_part = |&bit: &Bit| {
            let (Node { kind, inputs, cell }, first) = (self.node(bit), self.node(bits[0]));
            // A memory has taken its own read register by then.
            kind == Kind::Flop
                && !matches!(self.netlist.cells.op(cell), Cell::Ram { .. } | Cell::Rom { .. })
                && !bit.is_inverted()
                && (cell, &inputs[1..]) == (first.cell, &first.inputs[1..])
        };
        !bits.is_empty() && bits.iter().all(is_part)
    }

    /// The block gets its own copy of a register, which goes if nothing else reads it.
    fn take_input_registers(&mut self, pins: &[Bit], slot: usize, most: usize) {
        let mut pins = pins.to_vec();
        for level in 0..most {
            let slot = if level == 0 { slot } else { 0 };
            let operand = self.operand(&pins, slot);
            let moves_with_first = || self.node(operand[0]).inputs[1..] == self.node(pins[0]).inputs[1..];
            if !self.is_one_register(&operand) || (level > 0 && !moves_with_first()) {
                return;
            }
            for pin in &mut pins {
                let source = self.node(self.node(*pin).inputs[slot]);
                let copy = self.circuit.gates.push(Kind::Held, source.inputs);
                self.circuit.gates.nodes[pin.node()].inputs[slot] = copy;
                *pin = copy;
            }
        }
    }

    fn only_reader(&self, bits: &[Bit]) -> Option<Value> {
        let Readers::One(cell, _) = *self.readers.get(bits.first()?.node())? else { return None };
        bits.iter()
            .all(|bit| matches!(self.readers.get(bit.node()), Some(&Readers::One(other, _)) if other == cell))
            .then_some(cell)
    }

    fn take_output_register(&mut self, bits: &[Bit]) -> Option<Vec<Bit>> {
        self.only_reader(bits)?;
        let reader = |bit: &Bit| match self.readers[bit.node()] {
            Readers::One(_, id) if self.circuit.gates.nodes[id].inputs[0] == *bit => Some(Bit::of(id)),
            _ => None,
        };
        let flops = bits
            .iter()
            .map(reader)
            .collect::<Option<Vec<Bit>>>()
            .filter(|flops| self.is_one_register(flops))?;
        flops.iter().for_each(|flop| self.circuit.gates.nodes[flop.node()].kind = Kind::Held);
        Some(flops)
    }

    /// Makes the adder's nodes free, with the operands as their first two inputs.
    fn dissolve(&mut self, Adder { operands: [a, b], result }: &Adder) -> Vec<Bit> {
        let mut sums = self.used(result).to_vec();
        sums.truncate(significant(&sums));
        for (position, sum) in sums.iter().enumerate() {
            let before = position.checked_sub(1).map_or(FALSE, |before| sums[before]);
            let node = &mut self.circuit.gates.nodes[sum.node()];
            (node.kind, node.inputs) = (Kind::Pins, [a[position], b[position], before]);
            self.circuit.areas.remove(&(sum.node() as u32));
        }
        sums
    }

    /// It stays a carry chain, for its delay, but needs no LUTs.
    fn take_pre_adder(&mut self, cell: Value) {
        let is_chain = |adder: &Adder| adder.result.iter().all(|&sum| self.node(sum).kind == Kind::Carry);
        if self.circuit.adders.get(&cell).is_some_and(is_chain)
            && let Some(adder) = self.circuit.adders.remove(&cell)
        {
            let sums = self.dissolve(&adder);
            (0..2).for_each(|slot| self.take_input_registers(&sums, slot, 1));
            sums.iter().for_each(|sum| self.circuit.gates.nodes[sum.node()].kind = Kind::Carry);
        }
    }

    fn take_adder(&mut self, product: &[Bit]) -> Option<Vec<Bit>> {
        let cell = self.only_reader(product)?;
        let adder = self.circuit.adders.get(&cell).filter(|adder| {
            self.node(adder.result[0]).kind == Kind::Carry
                && Some(adder.result.len()) <= self.flow.dsp.adder_bits
        })?;
        let side = adder
            .operands
            .iter()
            .position(|operand| operand.starts_with(product) && significant(operand) <= product.len())?;
        let adder = self.circuit.adders.remove(&cell)?;
        let sums = self.dissolve(&adder);
        self.take_input_registers(&sums, 1 - side, 1);
        Some(sums)
    }
}

/// A row of flip-flops with one enable, no reset and no other reader on the way becomes LUTs.
fn shift_registers(circuit: &mut Circuit, per_lut: u32) {
    let uses = circuit.gates.uses(&circuit.outputs);
    let nodes = &mut circuit.gates.nodes;
    let is_plain = |node: &Node| node.kind == Kind::Flop && node.inputs[2] == FALSE;
    for last in (0..nodes.len()).rev().filter(|&id| uses[id] > 0) {
        let before = |&id: &usize| {
            let (next, source) = (nodes[id].inputs[0], &nodes[nodes[id].inputs[0].node()]);
            let continues =
                is_plain(source) && source.inputs[1] == nodes[id].inputs[1] && uses[next.node()] == 1;
            (continues && !next.is_inverted() && next.node() < id).then_some(next.node())
        };
        let row: Vec<usize> =
            std::iter::successors(Some(last).filter(|&last| is_plain(&nodes[last])), before).collect();
        let length = row.len() as u32;
        if length >= SHORTEST_SHIFT_REGISTER {
            // A lone stage past a whole LUT, or past half of the first, stays a flip-flop.
            let spare = u32::from(length % per_lut == 1 || length == per_lut / 2 + 1);
            row[spare as usize..].iter().for_each(|&id| nodes[id].kind = Kind::Held);
            let luts = (length - spare).div_ceil(per_lut).into();
            circuit.areas.insert(row[spare as usize] as u32, Area { luts, ..Area::default() });
        }
    }
}
