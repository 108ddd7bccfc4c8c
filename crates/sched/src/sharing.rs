//! How a schedule of pipelines uses its units, and how few cycles any schedule on them could take.

use std::collections::BTreeSet;

use tybec_ir::units::{Sharing, Unit, Usage};
use tybec_ir::{Interface, ValueMap};

use crate::region::{Region, Step};
use crate::stages::{Stages, latency};

pub fn summary(
    interface: &Interface,
    units: &[Unit],
    regions: &[Region],
    stages: &[Stages],
) -> Option<Sharing> {
    let (mut pools, mut longest) = (Vec::new(), 0);
    for (Region { steps, length, .. }, stages) in regions.iter().zip(stages) {
        for (Unit { pool, latency, .. }, number) in units.iter().zip(0..) {
            let turns = || stages.turns.values().filter(move |turn| turn.pool == number);
            let beats = turns().map(|turn| u64::from(turn.beats)).sum::<u64>()
                * length.elements(interface.nominal_horizon());
            let units = turns().map(|turn| turn.unit).collect::<BTreeSet<_>>().len() as u32;
            pools.extend((units > 0).then(|| Usage {
                function: pool.function.clone(),
                units,
                latency: *latency,
                beats,
            }));
        }
        let mut ends = ValueMap::<u32>::new();
        for value in steps
            .values()
            .filter(|&value| !stages.turns.is_empty() && !matches!(steps.op(value), Step::Past { .. }))
        {
            let own = if stages.turns.contains_key(&value) { latency(steps.op(value)) } else { 0 };
            ends[value] = steps.operands(value).iter().map(|&operand| ends[operand]).max().unwrap_or(0) + own;
            longest = longest.max(ends[value]);
        }
    }
    let busiest =
        stages.iter().filter(|stages| !stages.turns.is_empty()).max_by_key(|stages| stages.turns.len())?;
    let mut occupancy = vec![0; busiest.interval as usize];
    let cycles = busiest.turns.values().flat_map(|turn| turn.stage..turn.stage + turn.beats);
    cycles.for_each(|cycle| occupancy[(cycle % busiest.interval) as usize] += 1);
    let work = pools.iter().map(|pool| pool.beats.div_ceil(pool.units.into())).max()?;
    Some(Sharing { pools, bounds: [longest.into(), work, interface.most_beats()], occupancy, array: None })
}
