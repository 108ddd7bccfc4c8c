//! A quick imitation of synthesis, bit by bit.
//!
//! The netlist becomes gates, carry chains, flip-flops and blocks (`lower`). Those take in what the real flow
//! would give them (`absorb`), and the gates that are left are covered with LUTs (`cover`). Only a few weights
//! and delays are fitted (`model`), and they are the same for every design.

mod absorb;
mod arithmetic;
mod cover;
mod flow;
mod gates;
mod lower;
mod memory;
mod model;
mod paths;

use rustc_hash::FxHashMap;
use tybec_ir::Origin;
use tybec_ir::netlist::{Cell, Netlist, Pipeline};

use self::gates::Kind;
pub use self::model::{Delays, LUT_CLASSES, Model};
use self::paths::Paths;
use crate::{Area, Device};

/// Mapping more bits than this would take over a tenth of a second or so.
const MAX_BITS: u64 = 400_000;
/// A variant may have so many times more, as whether it fills the largest device is the very question.
const MAX_COPIES: u64 = 4;

/// What a netlist maps to, before any fitted figure is applied.
pub struct Mapping {
    by_origin: Vec<(Origin, Parts)>,
    paths: Paths,
}

#[derive(Clone, Copy, Default)]
pub struct Parts {
    /// All but the LUTs of plain logic. Synthesis has little choice in these.
    pub fixed: Area,
    /// Those LUTs, by class.
    pub luts: [u32; LUT_CLASSES],
}

impl Mapping {
    pub fn is_affordable(Pipeline { netlist, copies, .. }: &Pipeline) -> bool {
        let most = MAX_BITS * u64::from(*copies).min(MAX_COPIES);
        let bits = netlist.cells.values().map(|cell| match netlist.cells.op(cell) {
            Cell::Logic(arith) if arith.is_wiring() => 0,
            op => u64::from(netlist.cells.bits(cell)) * lower::words(netlist, op),
        });
        bits.scan(0, |total, bits| Some(std::mem::replace(total, *total + bits) + bits))
            .all(|total| total <= most)
    }

    pub fn new(netlist: &Netlist, device: &Device) -> Mapping {
        let flow = flow::of(device.flow.family);
        let mut circuit = lower::lower(netlist, device, flow);
        absorb::absorb(&mut circuit, netlist, device, flow);
        let (gates, uses) = (&circuit.gates, circuit.gates.uses(&circuit.outputs));
        let cover = cover::cover(gates, &uses, &circuit.outputs, flow);
        let mut by_origin = FxHashMap::<Origin, Parts>::default();
        for (id, node) in gates.nodes.iter().enumerate().filter(|&(id, _)| uses[id] > 0) {
            let (fixed, classes) = (
                Area { ffs: u64::from(node.kind == Kind::Flop), ..circuit.area(id as u32) },
                cover.classes(gates, id),
            );
            if fixed != Area::default() || classes != [None; 3] {
                let parts = by_origin.entry(netlist.cells.origin(node.cell)).or_default();
                parts.fixed = parts.fixed + fixed;
                classes.into_iter().flatten().for_each(|class| parts.luts[class] += 1);
            }
        }
        let mut by_origin: Vec<_> = by_origin.into_iter().collect();
        by_origin.sort_unstable_by_key(|entry| entry.0);
        let total = total(&by_origin);
        Mapping { by_origin, paths: Paths::new(netlist, gates, &uses, &cover, total) }
    }

    pub fn total(&self) -> Parts {
        total(&self.by_origin)
    }

    /// The shortest period in picoseconds, and the origin of the slowest step on the path that sets it.
    pub fn longest_path(&self, delays: &Delays) -> (f64, Origin) {
        self.paths.longest(delays)
    }

    pub(crate) fn area_by_origin(&self, model: &Model) -> Vec<(Origin, Area)> {
        // Rounding the running total keeps the parts adding up to the whole.
        let (mut exact, mut rounded) = (0.0, 0);
        let area = |&(origin, parts): &(Origin, Parts)| {
            exact += model.logic_luts(&parts.luts);
            let luts = exact.round() as u64 - std::mem::replace(&mut rounded, exact.round() as u64);
            (origin, parts.fixed + Area { luts, ..Area::default() })
        };
        self.by_origin.iter().map(area).collect()
    }
}

fn total(by_origin: &[(Origin, Parts)]) -> Parts {
    by_origin.iter().fold(Parts::default(), |all, (_, parts)| Parts {
        fixed: all.fixed + parts.fixed,
        luts: std::array::from_fn(|class| all.luts[class] + parts.luts[class]),
    })
}
