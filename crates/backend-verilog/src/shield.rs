//! Cells that Yosys must not merge with their neighbours.
//!
//! They are printed as `~(~x)`. That outlives the word-level passes that would merge them, and is gone
//! before any LUT is made.

use tybec_ir::Arith;
use tybec_ir::netlist::{Cell, Netlist};

/// By cell.
pub fn cells(netlist: &Netlist) -> Vec<bool> {
    let cells = &netlist.cells;
    let (mut feeds_adder, mut is_shielded) = (vec![false; cells.len()], vec![false; cells.len()]);
    for cell in cells.values().rev() {
        let (Cell::Logic(arith), operands) = (cells.op(cell), cells.operands(cell)) else { continue };
        let is_adder = matches!(arith, Arith::Add | Arith::Sub);
        if is_adder || (arith.is_wiring() && feeds_adder[cell.position()]) {
            operands.iter().for_each(|operand| feeds_adder[operand.position()] = true);
        }
        let sets_bits = |&operand| netlist.as_constant(operand).is_some_and(|constant| !constant.is_zero());
        is_shielded[cell.position()] = match arith {
            // A chain of adders would become one tree of full adders, with over twice the LUTs.
            Arith::Add | Arith::Sub => feeds_adder[cell.position()],
            // Before a register this is a synchronous set, which `synth_xilinx` in Yosys 0.23 and 0.69
            // moves into a neighbouring DSP block as a reset, changing the result.
            Arith::Select | Arith::Pick => operands.iter().any(sets_bits),
            _ => false,
        };
    }
    is_shielded
}
