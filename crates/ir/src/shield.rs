//! Cells that synthesis must not merge with their neighbours.
//!
//! They are printed as `~(~x)`. In Yosys that outlives the word-level passes that would merge them, and is gone
//! before any LUT is made. All but the first case below change results or stop synthesis, in Yosys 0.69.

use crate::netlist::{Cell, Netlist};
use crate::{Arith, Range, Value};

/// What a cell's value reaches through wires, and for a DSP block through registers too.
#[derive(Clone, Copy, Default)]
struct Reach {
    adder: bool,
    multiplier: bool,
    /// The bits of the widest sum.
    sum_bits: u32,
}

impl Netlist {
    /// By cell.
    pub fn shielded(&self) -> Vec<bool> {
        let cells = &self.cells;
        let (mut reaches, mut is_shielded) = (vec![Reach::default(); cells.len()], vec![false; cells.len()]);
        for cell in cells.values().rev() {
            let (own, operands) = (reaches[cell.position()], cells.operands(cell));
            let passed = match cells.op(cell) {
                Cell::Logic(Arith::Add | Arith::Sub) => {
                    Reach { adder: true, multiplier: false, sum_bits: cells.bits(cell) }
                }
                Cell::Logic(Arith::Mul) => Reach { multiplier: true, ..Reach::default() },
                Cell::Logic(arith) if arith.is_wiring() => own,
                Cell::Register | Cell::ShiftRegister { .. } => Reach { adder: false, ..own },
                _ => Reach::default(),
            };
            for operand in operands {
                let Reach { adder, multiplier, sum_bits } = &mut reaches[operand.position()];
                (*adder, *multiplier, *sum_bits) =
                    (*adder | passed.adder, *multiplier | passed.multiplier, passed.sum_bits.max(*sum_bits));
            }
            let sets_bits = |&operand| self.as_constant(operand).is_some_and(|constant| !constant.is_zero());
            is_shielded[cell.position()] = match cells.op(cell) {
                // A chain of adders would become one tree of full adders, with over twice the LUTs.
                // A DSP block's pre-adder neither wraps nor keeps to its operands' signs.
                Cell::Logic(Arith::Add | Arith::Sub) => {
                    own.adder || (own.multiplier && !self.is_pre_adder(cell))
                }
                // Its post-adder takes the whole product, even one that should have wrapped first.
                Cell::Logic(Arith::Mul) => {
                    (own.sum_bits > cells.bits(cell) && self.may_wrap(cell))
                        || Some(own.sum_bits) == self.hazards.carry_bits
                }
                // Before a register this is a synchronous set, which moves into a DSP block as a reset.
                Cell::Logic(Arith::Select | Arith::Pick) => operands.iter().any(sets_bits),
                _ => false,
            };
        }
        if self.hazards.cascades {
            self.shield_cascades(&mut is_shielded);
        }
        is_shielded
    }

    /// A cascade takes all of a block's result if an addend only starts with the same bit, or has wrapped since.
    fn shield_cascades(&self, is_shielded: &mut [bool]) {
        let cells = &self.cells;
        // By cell: the block whose result gives its lowest bit.
        let mut blocks: Vec<Option<Value>> = vec![None; cells.len()];
        for cell in cells.values() {
            let operands = cells.operands(cell);
            let block_of = |nth: usize| operands.get(nth).and_then(|operand| blocks[operand.position()]);
            let both = block_of(0).zip(block_of(1)).filter(|_| cells.op(cell) == Cell::Logic(Arith::Add));
            for (&addend, block) in operands.iter().zip(both.into_iter().flat_map(<[Value; 2]>::from)) {
                is_shielded[addend.position()] |=
                    matches!(cells.op(addend), Cell::Logic(arith) if arith.is_wiring());
                is_shielded[block.position()] |= cells.bits(cell) > cells.bits(block) && self.may_wrap(block);
            }
            blocks[cell.position()] = match cells.op(cell) {
                Cell::Logic(Arith::Mul) => Some(cell),
                Cell::Logic(Arith::Add) => block_of(0).or(block_of(1)).map(|_| cell),
                Cell::Logic(Arith::Slice(_) | Arith::Concat)
                | Cell::Register
                | Cell::ShiftRegister { .. } => block_of(0),
                _ => None,
            };
        }
    }

    pub fn is_pre_adder(&self, cell: Value) -> bool {
        self.pre_adders.binary_search(&cell).is_ok()
    }

    /// For a cell with two operands.
    pub fn may_wrap(&self, cell: Value) -> bool {
        let range = |&operand: &Value| {
            self.as_constant(operand)
                .cloned()
                .map_or_else(|| Range::of(self.cells.ty(operand)), Range::exactly)
        };
        let [a, b] = [0, 1].map(|nth| range(&self.cells.operands(cell)[nth]));
        let Cell::Logic(arith) = self.cells.op(cell) else { return false };
        Range::of_result(arith, &[&a, &b]).is_none_or(|exact| !self.cells.ty(cell).holds(exact.ty()))
    }
}
