//! Adds up a netlist.

use serde::{Deserialize, Serialize};
use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::target::{Curve, MemoryKind, Primitive};
use tybec_ir::{Origin, Value};

use crate::Device;
use crate::packing::Packed;

/// Synthesis leaves a shorter delay as flip-flops.
const SHORTEST_SHIFT_REGISTER: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    /// Logic, carry, shift registers and LUT RAM.
    pub luts: u64,
    pub ffs: u64,
    pub dsps: u64,
    /// In the family's smallest block.
    pub brams: u64,
}

impl Area {
    pub fn to_array(self) -> [u64; 4] {
        [self.luts, self.ffs, self.dsps, self.brams]
    }

    pub fn fits(self, capacity: Area) -> bool {
        self.to_array().iter().zip(capacity.to_array()).all(|(&used, available)| used <= available)
    }
}

impl std::ops::Add for Area {
    type Output = Area;

    fn add(self, other: Area) -> Area {
        Area {
            luts: self.luts + other.luts,
            ffs: self.ffs + other.ffs,
            dsps: self.dsps + other.dsps,
            brams: self.brams + other.brams,
        }
    }
}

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
    let blocks = |depth: u64| {
        let shapes = device.memory.block_shapes.iter();
        let count = shapes.map(|&(rows, width)| (depth.div_ceil(rows.into()), bits.div_ceil(width.into())));
        let (banks, columns) =
            count.min_by_key(|&(banks, columns)| (banks * columns, banks)).unwrap_or_default();
        Area { brams: banks * columns, luts: mux_luts(banks, device) * bits, ..none }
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
        Cell::Ram { depth, kind: MemoryKind::Block } => blocks(depth.into()),
        Cell::Rom { table, kind: MemoryKind::Block } => blocks(netlist.cells.table(table).len() as u64),
        Cell::Ram { depth, kind: MemoryKind::Distributed } => {
            let luts = device.memory.distributed_shapes.iter().map(|shape| {
                let banks = u64::from(depth.div_ceil(shape.depth));
                banks * bits.div_ceil(shape.bits.into()) * u64::from(shape.luts)
                    + mux_luts(banks, device) * bits
            });
            Area {
                luts: luts.min().unwrap_or(0),
                ffs: if netlist.is_read_registered(cell) { bits } else { 0 },
                ..none
            }
        }
        Cell::Rom { table, kind: MemoryKind::Distributed } => {
            let banks = (netlist.cells.table(table).len() as u64).div_ceil(1 << device.lut_inputs);
            Area { luts: bits * banks, ffs: bits, ..none }
        }
    }
}

/// The LUTs that choose one bit out of so many.
fn mux_luts(ways: u64, device: &Device) -> u64 {
    (ways - 1).div_ceil(if device.lut_inputs >= 6 { 3 } else { 1 })
}
