//! How many shared units work in each cycle.

use tybec_driver::ir::units::Sharing;

use super::chart::{Axis, Chart};
use crate::figures::grouped;

const MAX_POINTS: usize = 400;

pub fn occupancy(Sharing { occupancy, pools, .. }: &Sharing) -> String {
    let (step, units) =
        (occupancy.len().div_ceil(MAX_POINTS), f64::from(pools.iter().map(|pool| pool.units).sum::<u32>()));
    let whole = |number: f64| grouped(number as u64);
    let mut chart = Chart::new(
        Axis::linear("cycle", occupancy.len() as f64, 1.0, whole),
        Axis::linear("units that start an operation", units, 1.0, whole),
    );
    let points = occupancy.chunks(step).zip((0..).step_by(step)).flat_map(|(cycles, start)| {
        let mean = f64::from(cycles.iter().sum::<u32>()) / cycles.len() as f64;
        [start, start + cycles.len()].map(|cycle| (cycle as f64, mean))
    });
    chart.line("r0", "busy", points);
    chart.level("r1", "all units", units);
    chart.figure("Occupancy over one period of the schedule")
}
