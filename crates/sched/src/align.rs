//! Replaces offsets with skews and line buffers.
//!
//! Nothing can read ahead, so whatever needs a later element is skewed to a later tick, and everything
//! that it meets is delayed to match. Inputs are skewed too: one that is needed late is taken late.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::{Arith, Components, Dag, Value, ValueMap};

use crate::groups::Groups;
use crate::region::{Pattern, Region, Step, Tap, Transfer};
use crate::solve::Problem;
use crate::{MAX_BUFFER, Refusal};

struct Aligner<'a> {
    old: &'a Dag<Step>,
    new: Dag<Step>,
    skews: Vec<i64>,
    /// By old value: it is the same on every tick of a run, so it needs no delay.
    is_steady: ValueMap<bool>,
    /// The copy of each counter at each skew other than its own.
    counters: FxHashMap<(Value, i64), Value>,
    /// By old value: the distances at which it is read, and whether from within its own recurrence.
    reads: Groups<(u32, bool)>,
    /// By old value: the new one that gives it at each distance, in ascending order.
    taps: ValueMap<SmallVec<[(u32, Value); 1]>>,
}

pub fn align(mut region: Region, transfers: &[Transfer]) -> Result<Region, Refusal> {
    let old = &region.steps;
    if !old.values().any(|value| matches!(old.op(value), Step::Offset(_))) {
        return Ok(region);
    }
    let order = Components::of(old, &region.ends);
    let (mut is_steady, mut knot) = (ValueMap::new(), ValueMap::new());
    for (component, number) in order.iter().zip(0u32..) {
        for &value in component {
            knot[value] = number;
            is_steady[value] = match old.op(value) {
                Step::Const(_) => true,
                Step::Scalar { every_tick, .. } => !every_tick && !region.overlaps,
                Step::Receive { transfer, .. } => transfers[transfer as usize].pattern == Pattern::Token,
                Step::Logic(_) | Step::Rom(_) | Step::Unit { .. } => {
                    old.operands(value).iter().all(|&operand| is_steady[operand])
                }
                _ => false,
            };
        }
    }
    let skews = skews(&region, &order, &is_steady, transfers);
    let distance = |(operand, user, ahead): (Value, Value, i64)| {
        skews[user.position()] - skews[operand.position()] - ahead
    };
    let farthest = order
        .values()
        .iter()
        .flat_map(|&user| edges(old, user))
        .max_by_key(|&edge| distance(edge).max(skews[edge.1.position()]));
    let furthest_ahead = order
        .values()
        .iter()
        .copied()
        .max_by_key(|value| (skews[value.position()], std::cmp::Reverse(*value)));
    let drain = furthest_ahead.map_or(0, |value| skews[value.position()]) as u64;
    if let Some(edge) = farthest.filter(|&edge| drain.max(distance(edge) as u64) > MAX_BUFFER) {
        return Err(Refusal::BufferTooDeep(old.origin(edge.1), drain.max(distance(edge) as u64)));
    }
    if let Some(value) = furthest_ahead
        .filter(|_| region.overlaps && region.length.count().is_some_and(|count| drain > count.into()))
    {
        return Err(Refusal::LooksTooFar(old.origin(value)));
    }
    let reads = Groups::new(old.len(), || {
        let held = order
            .values()
            .iter()
            .flat_map(|&user| edges(old, user))
            .filter(|&edge| is_held(old, &is_steady, edge));
        held.map(|edge| (edge.0.position(), (distance(edge) as u32, knot[edge.0] == knot[edge.1])))
    });
    let mut aligner = Aligner {
        old,
        new: Dag::default(),
        skews,
        is_steady,
        counters: FxHashMap::default(),
        reads,
        taps: ValueMap::new(),
    };
    order.iter().for_each(|component| aligner.rebuild(component));
    region.ends = region.ends.iter().map(|&end| aligner.taps[end][0].1).collect();
    Ok(Region { steps: aligner.new, drain: drain as u32, ..region })
}

/// Each operand of `user`, with `user` and how far ahead it reads.
fn edges(steps: &Dag<Step>, user: Value) -> impl Iterator<Item = (Value, Value, i64)> {
    let ahead = if let Step::Offset(by) = steps.op(user) { by.into() } else { 0 };
    steps.operands(user).iter().map(move |&operand| (operand, user, ahead))
}

fn is_positional(step: Step) -> bool {
    matches!(step, Step::Counter { .. } | Step::Window { .. })
}

/// Whether a later reader needs the operand stored. A counter is made again at the reader's skew instead.
fn is_held(steps: &Dag<Step>, is_steady: &ValueMap<bool>, (operand, _, ahead): (Value, Value, i64)) -> bool {
    !is_steady[operand] && (ahead != 0 || !is_positional(steps.op(operand)))
}

/// The skews that need the fewest buffer bits, among those with the shortest drain.
fn skews(
    region: &Region,
    order: &Components,
    is_steady: &ValueMap<bool>,
    transfers: &[Transfer],
) -> Vec<i64> {
    let steps = &region.steps;
    let mut skews = vec![0; steps.len()];
    for component in order.iter() {
        let earliest = component
            .iter()
            .flat_map(|&user| edges(steps, user))
            .map(|(from, _, ahead)| skews[from.position()] + ahead.max(0))
            .max();
        component.iter().for_each(|value| skews[value.position()] = earliest.unwrap_or(0));
    }
    let drain = skews.iter().copied().max().unwrap_or(0);
    if drain == 0 {
        return skews;
    }
    let all_edges = || order.values().iter().flat_map(|&user| edges(steps, user));
    let readers = Groups::new(steps.len(), || {
        all_edges()
            .filter(|&edge| is_held(steps, is_steady, edge))
            .map(|(from, to, ahead)| (from.position(), (to.as_u32(), -ahead)))
    });
    let mut is_read_later = ValueMap::<bool>::new();
    all_edges().for_each(|(from, to, _)| is_read_later[from] |= to > from);
    let mut problem = Problem::new(skews);
    let anchor = problem.variable(0);
    all_edges().for_each(|(from, to, ahead)| problem.require(from.as_u32(), to.as_u32(), ahead.max(0)));
    for &value in order.values() {
        let is_pinned = match steps.op(value) {
            Step::Input { .. } => region.inputs_together,
            Step::Scalar { .. } => true,
            Step::Send { transfer, .. } => transfers[transfer as usize].pattern == Pattern::Token,
            _ => is_steady[value],
        };
        // Bounds on the ends of the graph imply those on the rest.
        if steps.operands(value).iter().all(|&operand| operand >= value) {
            problem.require(anchor, value.as_u32(), 0);
        }
        if is_pinned || !is_read_later[value] {
            problem.require(value.as_u32(), anchor, if is_pinned { 0 } else { -drain });
        }
        // Other things being equal, a stream that has a line buffer keeps all its waiting in that one.
        let readers = readers.of(value.position());
        let is_unbuffered = readers.iter().all(|&(_, behind)| behind == 0);
        problem.hold(value.as_u32(), readers, 16 * i64::from(steps.bits(value)) + i64::from(is_unbuffered));
    }
    let mut skews = problem.minimize(anchor);
    // A run must not start by itself, so its first tick takes a port's beat, or else an item.
    let rank = |end: Value| match steps.op(end) {
        Step::Input { .. } => Some((0, skews[end.position()], end)),
        Step::Receive { .. } if steps.operands(end).is_empty() => Some((1, skews[end.position()], end)),
        _ => None,
    };
    let first = region.ends.iter().filter_map(|&end| rank(end)).min();
    first.into_iter().for_each(|(_, _, end)| skews[end.position()] = 0);
    skews
}

impl Aligner<'_> {
    fn rebuild(&mut self, component: &[Value]) {
        let old = self.old;
        // The taps that close a recurrence exist before the values that they read.
        let mut carried = SmallVec::<[(Value, Value); 2]>::new();
        for &value in component {
            let mut distances: SmallVec<[u32; 2]> = self
                .reads
                .of(value.position())
                .iter()
                .filter(|read| read.1 && read.0 > 0)
                .map(|read| read.0)
                .collect();
            distances.sort_unstable();
            distances.dedup();
            for distance in distances {
                let tap = self.new.push(
                    Step::Past { distance, tap: Tap::Carried },
                    old.ty(value),
                    &[],
                    old.origin(value),
                );
                self.taps[value].push((distance, tap));
                carried.push((value, tap));
            }
        }
        for &value in component {
            let (ty, origin) = (old.ty(value), old.origin(value));
            let operands: SmallVec<[Value; 3]> = edges(old, value).map(|edge| self.read(edge)).collect();
            let new = match old.op(value) {
                Step::Offset(_) if self.new.ty(operands[0]) == ty => operands[0],
                Step::Offset(_) => self.new.push(Step::Logic(Arith::Slice(0)), ty, &operands, origin),
                _ => self.copy(value, self.skews[value.position()], &operands),
            };
            self.taps[value].insert(0, (0, new));
        }
        for (value, tap) in carried {
            self.new.connect(tap, &[self.taps[value][0].1]);
        }
        component.iter().for_each(|&value| self.extend_line(value));
    }

    /// Adds the taps that are read from outside any recurrence, each hanging from the one before.
    fn extend_line(&mut self, value: Value) {
        let mut distances: SmallVec<[u32; 4]> =
            self.reads.of(value.position()).iter().map(|read| read.0).collect();
        distances.sort_unstable();
        for distance in distances {
            let taps = &mut self.taps[value];
            let Err(position) = taps.binary_search_by_key(&distance, |tap| tap.0) else { continue };
            let (from, tap) = if position < taps.len() {
                (taps[0], Tap::Pinned)
            } else {
                (taps[position - 1], Tap::Chained)
            };
            let step = Step::Past { distance: distance - from.0, tap };
            taps.insert(
                position,
                (distance, self.new.push(step, self.old.ty(value), &[from.1], self.old.origin(value))),
            );
        }
    }

    fn read(&mut self, edge @ (operand, user, ahead): (Value, Value, i64)) -> Value {
        let skew = self.skews[user.position()];
        let distance = match is_held(self.old, &self.is_steady, edge) {
            true => (skew - self.skews[operand.position()] - ahead) as u32,
            false if is_positional(self.old.op(operand)) && skew != self.skews[operand.position()] => {
                let copy = self
                    .counters
                    .get(&(operand, skew))
                    .copied()
                    .unwrap_or_else(|| self.copy(operand, skew, &[]));
                return *self.counters.entry((operand, skew)).or_insert(copy);
            }
            false => 0,
        };
        let taps = &self.taps[operand];
        taps[taps.partition_point(|tap| tap.0 < distance)].1
    }

    fn copy(&mut self, value: Value, skew: i64, operands: &[Value]) -> Value {
        let mut step = match self.old.op(value) {
            Step::Const(id) => Step::Const(self.new.intern(self.old.constant(id).clone())),
            Step::Rom(id) => Step::Rom(self.new.intern_table(self.old.table(id).clone())),
            step => step,
        };
        step.skew_mut().into_iter().for_each(|own| *own = skew as u32);
        self.new.push(step, self.old.ty(value), operands, self.old.origin(value))
    }
}
