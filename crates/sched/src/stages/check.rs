//! Checks a finished schedule by replaying it. It shares no logic with the scheduler.

use std::collections::BTreeMap;

use tybec_ir::units::Unit;

use super::{Model, Stages};
use crate::region::{Step, Tap};

pub fn faults(model: &Model<'_>, units: &[Unit], stages: &Stages) -> Vec<String> {
    let steps = model.steps;
    let mut faults = Vec::new();
    let mut ready = vec![(0u64, 0u64); steps.len()];
    let stage_of = |position: usize| u64::from(stages.of[position]);
    let cycles = |step| match step {
        Step::Unit { pool, beats, .. } => u64::from(units[usize::from(pool)].latency) + u64::from(beats) - 1,
        Step::Rom(_) | Step::Receive { .. } | Step::Scalar { every_tick: false, .. } => 1,
        _ => 0,
    };
    let mut bookings = BTreeMap::new();
    for value in steps.values() {
        let (step, stage, timing) =
            (steps.op(value), stage_of(value.position()), model.timings[value.position()]);
        let mut before = 0;
        for &operand in
            steps.operands(value).iter().filter(|&&operand| !matches!(steps.op(operand), Step::Const(_)))
        {
            let made = stage_of(operand.position()) + cycles(steps.op(operand));
            let is_in_time = match step {
                Step::Past { distance, tap: Tap::Carried } => {
                    made < stage + u64::from(distance) * u64::from(stages.interval)
                }
                _ => made <= stage,
            };
            if !is_in_time {
                faults.push(format!("{value} is in stage {stage}, but {operand} is ready in {made}"));
            }
            if operand < value && ready[operand.position()].0 == stage {
                before = before.max(ready[operand.position()].1);
            }
            if timing.group.is_some()
                && timing.group == model.timings[operand.position()].group
                && made != stage
            {
                faults.push(format!("a register parts {operand} from {value} in a `comb` call"));
            }
        }
        if let Step::Unit { pool, beats, .. } = step {
            let unit = stages.turns[&value].unit;
            if unit >= units[usize::from(pool)].pool.most {
                faults.push(format!("{value} is on unit {unit}, which pool {pool} lacks"));
            }
            for phase in (stage..stage + u64::from(beats)).map(|cycle| cycle % u64::from(stages.interval)) {
                faults.extend(
                    bookings
                        .insert((pool, unit, phase), value)
                        .map(|other| format!("{value} meets {other} in a unit")),
                );
            }
        }
        let after = before + u64::from(timing.delay);
        if before > 0 && timing.delay > 0 && after > model.budget.into() {
            faults.push(format!("{value} ends a path of {after} ps"));
        }
        if stage > stages.depth.into()
            || (matches!(step, Step::Output { .. }) && stage != stages.depth.into())
        {
            faults.push(format!("{value} is in stage {stage} of {}", stages.depth));
        }
        ready[value.position()] = (stage + cycles(step), timing.restart.map_or(after, u64::from));
    }
    faults
}
