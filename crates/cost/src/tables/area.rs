//! Adds up a netlist.

use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::target::{Blocks, Curve, MemoryKind, Primitive};
use tybec_ir::{Origin, Value};

use super::SHORTEST_SHIFT_REGISTER;
use super::packing::Packed;
use crate::{Area, Device};

pub fn by_origin(netlist: &Netlist, packing: &[Packed], device: &Device) -> Vec<(Origin, Area)> {
    let (luts, mut totals) = (device.curves(|point| point.1), Vec::<(Origin, Area)>::new());
    let merge = |next: &mut (Origin, Area), last: &mut (Origin, Area)| {
        last.1 = if next.0 == last.0 { last.1 + next.1 } else { last.1 };
        next.0 == last.0
    };
    for cell in netlist.cells.values().filter(|cell| packing[cell.position()] == Packed::Alone) {
        let mut next = (netlist.cells.origin(cell), of_cell(netlist, cell, &luts, device));
        // A statement's cells mostly come together, so few entries are left to sort.
        if next.1 != Area::default() && !totals.last_mut().is_some_and(|last| merge(&mut next, last)) {
            totals.push(next);
        }
    }
    totals.sort_by_key(|total| total.0);
    totals.dedup_by(merge);
    totals
}

fn of_cell(netlist: &Netlist, cell: Value, luts: &[Curve], device: &Device) -> Area {
    let (bits, none) = (u64::from(netlist.cells.bits(cell)), Area::default());
    let blocks = |depth: u64, is_rom| {
        let Blocks { count, banks, .. } =
            Blocks::new(&device.memory.block_shapes, depth, bits as u32, is_rom);
        Area { brams: count, luts: mux_luts(banks, device) * bits, ..none }
    };
    match netlist.cells.op(cell) {
        Cell::Const(_) | Cell::Input(_) => none,
        Cell::Logic(_) => match netlist.primitive(cell) {
            Some((Primitive::Multiply, _)) => Area { dsps: 1, ..none },
            Some((primitive, width)) => {
                Area { luts: luts[primitive as usize].at(width).round() as u64, ..none }
            }
            None => none,
        },
        Cell::Register | Cell::ResetRegister(_) => Area { ffs: bits, ..none },
        Cell::ShiftRegister { depth } => match device.memory.shift_register_depth {
            Some(per_lut) if depth >= SHORTEST_SHIFT_REGISTER => {
                Area { luts: bits * u64::from(depth.div_ceil(per_lut)), ..none }
            }
            _ => Area { ffs: bits * u64::from(depth), ..none },
        },
        Cell::Ram { depth, kind: MemoryKind::Block } => blocks(depth.into(), false),
        Cell::Rom { table, kind: MemoryKind::Block } => blocks(netlist.cells.table(table).len() as u64, true),
        Cell::Ram { depth, kind: MemoryKind::Registers } => {
            let words = u64::from(depth) + u64::from(netlist.is_read_registered(cell));
            Area { luts: mux_luts(depth.into(), device) * bits, ffs: words * bits, ..none }
        }
        Cell::Ram { depth, kind: MemoryKind::Distributed } => {
            let shape = device.memory.distributed_shape(depth, bits);
            Area {
                luts: shape.cost(depth, bits) + mux_luts(depth.div_ceil(shape.depth).into(), device) * bits,
                ffs: if netlist.is_read_registered(cell) { bits } else { 0 },
                ..none
            }
        }
        Cell::Rom { table, .. } => {
            let banks = (netlist.cells.table(table).len() as u64).div_ceil(1 << device.lut_inputs);
            Area { luts: bits * banks, ffs: bits, ..none }
        }
    }
}

/// The LUTs that choose one bit out of so many.
fn mux_luts(ways: u64, device: &Device) -> u64 {
    (ways - 1).div_ceil(if device.lut_inputs >= 6 { 3 } else { 1 })
}
