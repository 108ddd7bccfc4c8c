//! What a scheduled design costs, and how fast it runs.

mod area;
mod board;
mod cycles;
mod device;
mod file;
mod mapping;
pub mod platform;
mod tables;
mod throughput;

use std::cell::LazyCell;

use tybec_ir::Origin;
use tybec_ir::netlist::Pipeline;
use tybec_ir::shell::Shell;

pub use area::Area;
pub use board::Board;
pub use device::{Device, Family, Flow, Measured, Part};
pub use file::{FileError, built_in};
pub use mapping::{Delays, LUT_CLASSES, Mapping, Model, Parts};
pub use throughput::{Deployment, EwgtTerms, Home, Limit, Throughput, Traffic};

#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub area: Area,
    /// In ascending order of origin. [`Origin::NONE`] is the control logic.
    pub area_by_origin: Vec<(Origin, Area)>,
    pub fits: bool,
    /// Whether the area comes from mapping each bit, or only from tables.
    pub is_mapped: bool,
    /// The LUTs that synthesis joins into wider ones, mostly to speed up what it takes for the slowest path.
    pub joined_luts: u64,
    pub fmax_mhz: f64,
    /// The slowest operation on the longest path.
    pub slowest: Origin,
    /// Cycles from the first input beat to the first output beat.
    pub latency: u64,
    /// Cycles from the first input beat to the last output beat, both included, if nothing stalls.
    /// In a shell, from one pass to the next.
    pub cycles: u64,
}

/// What variants are compared by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    pub area: Area,
    pub is_mapped: bool,
    pub fmax_mhz: f64,
    pub latency: u64,
    pub cycles: u64,
    pub interval: u32,
}

impl Figures {
    pub fn of(
        pipeline: &Pipeline,
        &Estimate { area, is_mapped, fmax_mhz, latency, cycles, .. }: &Estimate,
    ) -> Figures {
        Figures { area, is_mapped, fmax_mhz, latency, cycles, interval: pipeline.interval }
    }
}

/// Whether [`estimate`] finds the clock from the mapped circuit. Otherwise it has only the scheduler's own delays.
pub fn times_mapping(pipeline: &Pipeline, device: &Device) -> bool {
    device.delays().is_some() && Mapping::is_affordable(pipeline)
}

pub fn estimate(pipeline: &Pipeline, device: &Device) -> Estimate {
    let (interface, netlist) = (&pipeline.interface, &pipeline.netlist);
    let mapped = device
        .model
        .as_ref()
        .filter(|_| Mapping::is_affordable(pipeline))
        .map(|model| (Mapping::new(netlist, device), model));
    let packing = LazyCell::new(|| tables::pack(netlist, device));
    let area_by_origin = mapped.as_ref().map_or_else(
        || tables::by_origin(netlist, &packing, device),
        |(mapping, model)| mapping.area_by_origin(model),
    );
    let (period, slowest) = match mapped.as_ref().zip(device.delays()) {
        Some(((mapping, _), delays)) => mapping.longest_path(delays),
        None => tables::longest_path(netlist, &packing, device),
    };
    let area = area_by_origin.iter().fold(Area::default(), |total, (_, area)| total + *area);
    let horizon = interface.nominal_horizon();
    let (latency, cycles) = latency_and_cycles(pipeline, horizon);
    let fmax_mhz = (1e7 / period).floor().max(1.0) / 10.0;
    Estimate {
        area,
        area_by_origin,
        fits: area.fits(device.capacity),
        is_mapped: mapped.is_some(),
        joined_luts: mapped.map_or(0, |(mapping, model)| {
            let mut counts = mapping.total().luts;
            counts[..(device.lut_inputs as usize).min(LUT_CLASSES)].fill(0);
            model.logic_luts(&counts) as u64
        }),
        fmax_mhz,
        slowest,
        latency,
        cycles,
    }
}

/// See [`Estimate`]. An endless design is timed over `horizon` input elements.
pub fn latency_and_cycles(pipeline: &Pipeline, horizon: u64) -> (u64, u64) {
    let beats: Vec<u64> =
        pipeline.interface.writes.iter().map(|write| write.beat_count(horizon).max(1)).collect();
    let times = match pipeline.array() {
        Some(array) => vec![array.output_cycles.into()],
        None => cycles::first_and_last_beats(&pipeline.timetable, &beats),
    };
    (
        times.iter().map(|time| time.0).min().unwrap_or(0),
        times.iter().map(|time| time.1 + 1).max().unwrap_or(0)
            + pipeline.shell.as_ref().map_or(0, Shell::overhead),
    )
}
