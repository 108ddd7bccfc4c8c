//! Which logic synthesis will fold into its neighbours.

use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::{Arith, Int, Value};

use crate::Device;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packed {
    /// No output depends on it.
    Dead,
    Alone,
    /// It shares the LUTs of its only reader, or is that register's own synchronous clear.
    Absorbed,
}

/// By cell.
pub fn pack(netlist: &Netlist, device: &Device) -> Vec<Packed> {
    let cells = &netlist.cells;
    let mut packing: Vec<Packed> =
        netlist.live().into_iter().map(|live| if live { Packed::Alone } else { Packed::Dead }).collect();
    let mut readers = vec![0u8; cells.len()];
    let operands = cells
        .values()
        .filter(|cell| packing[cell.position()] != Packed::Dead)
        .flat_map(|cell| cells.operands(cell));
    for read in operands.chain(netlist.ports.iter().map(|port| &port.cell)) {
        readers[read.position()] = readers[read.position()].saturating_add(1);
    }
    let is_bitwise = |cell: Value| {
        matches!(
            cells.op(cell),
            Cell::Logic(Arith::And | Arith::Or | Arith::Xor | Arith::Not | Arith::Select)
        )
    };
    // The inputs of the LUT that yields one bit of each bitwise cell.
    let mut inputs = vec![1u8; cells.len()];
    for cell in cells.values().filter(|&cell| is_bitwise(cell)) {
        let variables =
            cells.operands(cell).iter().filter(|&&operand| netlist.as_constant(operand).is_none());
        let mut used = variables.clone().count() as u8;
        for &operand in variables {
            let with_it = used + inputs[operand.position()] - 1;
            let is_private = readers[operand.position()] == 1 && cells.bits(operand) == cells.bits(cell);
            if is_bitwise(operand) && is_private && u32::from(with_it) <= device.lut_inputs {
                (packing[operand.position()], used) = (Packed::Absorbed, with_it);
            }
        }
        inputs[cell.position()] = used.max(1);
    }
    for cell in
        cells.values().filter(|&cell| matches!(cells.op(cell), Cell::Register | Cell::ResetRegister(_)))
    {
        let Some(&next) = cells.operands(cell).first() else { continue };
        let is_zero = |&operand: &Value| netlist.as_constant(operand).is_some_and(Int::is_zero);
        let is_mask =
            cells.op(next) == Cell::Logic(Arith::Select) && cells.operands(next).iter().any(is_zero);
        if is_mask && readers[next.position()] == 1 && inputs[next.position()] == 2 && cells.bits(next) > 1 {
            packing[next.position()] = Packed::Absorbed;
        }
    }
    packing
}
