//! The turns that steps take at shared units: a table of each unit's cycles, modulo the interval.

use std::collections::{BTreeMap, BTreeSet};

use tybec_ir::units::Unit;
use tybec_ir::{Dag, Value};

use crate::region::Step;

/// Where and when a step is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub pool: u16,
    pub unit: u32,
    pub stage: u32,
    pub beats: u32,
}

pub struct Turns {
    interval: u32,
    /// By pool: the free cycles of each unit so far, and the most units.
    pools: Vec<(Vec<BTreeSet<u32>>, u32)>,
    pub taken: BTreeMap<Value, Turn>,
    /// A step found no room, so the interval is too short.
    pub overflows: bool,
}

/// By pool: the beats in a tick, and the most in one step.
pub fn work(steps: &Dag<Step>, pools: usize) -> Vec<(u32, u32)> {
    let mut work = vec![(0, 0); pools];
    for step in steps.values().filter(|_| pools > 0) {
        if let Step::Unit { pool, beats, .. } = steps.op(step) {
            let (all, longest) = &mut work[usize::from(pool)];
            (*all, *longest) = (*all + u32::from(beats), u32::from(beats).max(*longest));
        }
    }
    work
}

/// Zero if no step takes a unit.
pub fn least_interval(work: &[(u32, u32)], units: &[Unit]) -> u32 {
    work.iter()
        .zip(units)
        .map(|(&(all, longest), unit)| all.div_ceil(unit.pool.most).max(longest))
        .max()
        .unwrap_or(0)
}

impl Turns {
    /// Each pool starts with no more units than this `interval` needs.
    pub fn new(work: &[(u32, u32)], units: &[Unit], interval: u32) -> Turns {
        let pool = |(&(all, _), unit): (&(u32, u32), &Unit)| {
            (vec![(0..interval).collect(); all.div_ceil(interval) as usize], unit.pool.most)
        };
        Turns {
            interval,
            pools: work.iter().zip(units).map(pool).collect(),
            taken: BTreeMap::new(),
            overflows: false,
        }
    }

    /// The first stage, from `earliest` on, at which a unit is free for so many `beats`.
    pub fn take(&mut self, step: Value, pool: u16, beats: u32, earliest: u32) -> u32 {
        self.release(step);
        let ((units, most), interval) = (&mut self.pools[usize::from(pool)], self.interval);
        let phase = earliest % interval;
        let wait = |(free, unit): (&BTreeSet<u32>, u32)| {
            let has_room =
                |&&start: &&u32| (1..beats).all(|beat| free.contains(&((start + beat) % interval)));
            Some((
                (free.range(phase..).chain(free.range(..phase)).find(has_room)? + interval - phase)
                    % interval,
                unit,
            ))
        };
        let (wait, unit) = match units.iter().zip(0..).filter_map(wait).min() {
            Some(found) => found,
            None => {
                self.overflows |= units.len() >= *most as usize;
                units.push((0..interval).collect());
                (0, units.len() as u32 - 1)
            }
        };
        let stage = earliest + wait;
        (stage..stage + beats).for_each(|cycle| _ = units[unit as usize].remove(&(cycle % interval)));
        self.taken.insert(step, Turn { pool, unit, stage, beats });
        stage
    }

    pub fn release(&mut self, step: Value) {
        let Some(Turn { pool, unit, stage, beats }) = self.taken.remove(&step) else { return };
        self.pools[usize::from(pool)].0[unit as usize]
            .extend((stage..stage + beats).map(|cycle| cycle % self.interval));
    }

    /// The intervals from the first beat of any unit to its last.
    pub fn rounds(&self) -> u32 {
        let mut spans = BTreeMap::new();
        for &Turn { pool, unit, stage, beats } in self.taken.values() {
            let (first, end) = spans.entry((pool, unit)).or_insert((stage, stage));
            (*first, *end) = (stage.min(*first), (stage + beats).max(*end));
        }
        spans.into_values().map(|(first, end)| (end - first).div_ceil(self.interval)).fold(1, u32::max)
    }
}
