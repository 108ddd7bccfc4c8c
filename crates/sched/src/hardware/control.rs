//! Where in its run a region is. Every flag and counter here describes the tick that would start now.

use rustc_hash::FxHashMap;
use tybec_ir::{Type, Value, bits_for};

use super::wires::Wires;
use crate::region::{Region, Step};

pub struct Position {
    /// The elements in a run, if it ends.
    elements: Option<u64>,
    /// The ticks that `count` tells apart. In an endless region it stops at the last of them.
    span: u64,
    count: Value,
    overlap: Option<Overlap>,
    windows: FxHashMap<(u64, Option<u64>), Value>,
    counters: Vec<Counter>,
    /// State, with its next value and the ticks on which it takes that.
    updates: Vec<(Value, Value, Value)>,
}

/// When runs overlap, `count` follows the run that takes input, and `tail` the one that drains.
#[derive(Clone, Copy)]
struct Overlap {
    taking: Value,
    draining: Value,
    tail: Value,
}

#[derive(Clone, Copy)]
struct Counter {
    skew: u32,
    stride: u64,
    period: u64,
    value: Value,
    /// It is at the end of its period.
    wraps: Value,
}

impl Position {
    /// `taking` says whether a tick takes input, which matters only if runs overlap.
    pub fn new(wires: &mut Wires, region: &Region, taking: Value) -> Position {
        let (elements, drain) = (region.length.count().map(u64::from), u64::from(region.drain));
        let overlaps = region.overlaps && elements.is_some() && drain > 0;
        let span = elements.map_or_else(
            || drain + last_edge(region) + 2,
            |elements| if overlaps { elements } else { elements + drain },
        );
        let count = if span == 1 {
            wires.zero
        } else {
            wires.state(Type::unsigned(bits_for(span - 1)), 0, "tick_count")
        };
        let (windows, counters, updates) = Default::default();
        let mut position = Position { elements, span, count, overlap: None, windows, counters, updates };
        let is_last = wires.equals(count, span - 1);
        if span > 1 {
            let restart = if elements.is_none() || span.is_power_of_two() { wires.zero } else { is_last };
            let counts = if elements.is_none() {
                wires.not(is_last)
            } else if overlaps {
                taking
            } else {
                wires.one
            };
            position.updates.push((count, wires.successor(count, restart), counts));
        }
        if overlaps {
            let (draining, tail) = (
                wires.state(Type::BIT, 0, "draining"),
                wires.state(Type::unsigned(bits_for(drain)), 0, "tail"),
            );
            let (input_ends, drain_ends) = (wires.and(taking, is_last), wires.equals(tail, drain - 1));
            let goes_on = wires.and_not(draining, drain_ends);
            position.updates.push((draining, wires.or(input_ends, goes_on), wires.one));
            position.updates.push((tail, wires.successor(tail, input_ends), wires.one));
            position.overlap = Some(Overlap { taking, draining, tail });
        }
        position
    }

    /// If runs overlap: a tick is due, either for input or to drain a run that no other follows yet.
    pub fn overlapped_tick(&self, wires: &mut Wires) -> Option<Value> {
        let Overlap { taking, draining, .. } = self.overlap?;
        let is_idle = wires.equals(self.count, 0);
        let drains = wires.and(draining, is_idle);
        Some(wires.or(taking, drains))
    }

    /// Connects all state, now that nothing more will be asked for.
    pub fn finish(self, wires: &mut Wires, tick: Value) {
        for (state, next, when) in self.updates {
            let enable = wires.and(tick, when);
            wires.drive(state, next, enable);
        }
    }

    /// This is tick number `tick` of a run.
    fn is_tick(&self, wires: &mut Wires, tick: u64) -> Value {
        let (counter, number, applies) = match self.overlap {
            Some(overlap) if tick >= self.span => (overlap.tail, tick - self.span, overlap.draining),
            Some(overlap) => (self.count, tick, overlap.taking),
            None => (self.count, tick, wires.one),
        };
        let matches = wires.equals(counter, number);
        wires.and(applies, matches)
    }

    /// The tick is from `from` up to `to`. It is a register, which is quicker than comparing.
    fn window(&mut self, wires: &mut Wires, from: u64, to: Option<u64>) -> Value {
        let (is_finite, taking) =
            (self.elements.is_some(), self.overlap.map_or(wires.one, |overlap| overlap.taking));
        if from == 0 && to.is_none_or(|to| is_finite && to == self.span) {
            return taking;
        }
        let flag = self.windows.get(&(from, to)).copied().unwrap_or_else(|| {
            let flag = wires.state(Type::BIT, from == 0, "in_window");
            let opens = from.checked_sub(1).or(is_finite.then_some(self.span - 1));
            let [opens, closes] = [opens, to.map(|to| to - 1)]
                .map(|tick| tick.map_or(wires.zero, |tick| self.is_tick(wires, tick)));
            let stays = wires.and_not(flag, closes);
            self.updates.push((flag, wires.or(opens, stays), wires.one));
            self.windows.insert((from, to), flag);
            flag
        });
        if from == 0 { wires.and(flag, taking) } else { flag }
    }

    /// At `skew`, this tick has an element numbered from `from` up to `to`.
    pub fn within(&mut self, wires: &mut Wires, skew: u32, from: u64, to: Option<u64>) -> Value {
        let to = to.into_iter().chain(self.elements).min();
        self.window(wires, u64::from(skew) + from, to.map(|to| u64::from(skew) + to))
    }

    /// As [`Position::within`], for a reader that ignores the ticks with no element at its skew.
    pub fn loosely_within(&mut self, wires: &mut Wires, skew: u32, from: u64, to: Option<u64>) -> Value {
        let (skew, ends) = (u64::from(skew), self.elements.map(|_| self.span));
        match to.filter(|&to| self.elements.is_none_or(|elements| to < elements)) {
            _ if self.overlap.is_some() => self.within(wires, skew as u32, from, to),
            Some(to) if from == 0 => self.window(wires, 0, Some(skew + to)),
            to => self.window(wires, skew + from, to.map(|to| skew + to).or(ends)),
        }
    }

    /// This tick has an element at `skew`.
    pub fn is_active(&mut self, wires: &mut Wires, skew: u32) -> Value {
        self.within(wires, skew, 0, None)
    }

    pub fn is_first(&mut self, wires: &mut Wires, skew: u32) -> Value {
        self.within(wires, skew, 0, Some(1))
    }

    pub fn is_last(&mut self, wires: &mut Wires, skew: u32) -> Value {
        self.elements.map_or(wires.zero, |elements| self.is_tick(wires, u64::from(skew) + elements - 1))
    }

    /// This tick has an element at `skew` that starts a group of `size`.
    pub fn starts_group(&mut self, wires: &mut Wires, skew: u32, size: u32) -> Value {
        if self.elements == Some(size.into()) {
            return self.is_first(wires, skew);
        }
        let phase = self.counter(wires, skew, 1, size - 1);
        let (is_zero, is_active) = (wires.equals(phase, 0), self.is_active(wires, skew));
        wires.and(is_active, is_zero)
    }

    /// This tick has an element at `skew` that ends a group of `size`.
    pub fn ends_group(&mut self, wires: &mut Wires, skew: u32, size: u64) -> Value {
        match self.counters.iter().find(|counter| (counter.skew, counter.period) == (skew, size)) {
            _ if size == 1 => self.is_active(wires, skew),
            _ if self.elements == Some(size) => self.is_last(wires, skew),
            Some(counter) => counter.wraps,
            None => self.new_counter(wires, skew, 1, size).wraps,
        }
    }

    /// `(k / stride) mod (last + 1)` for the element `k` at `skew`.
    pub fn counter(&mut self, wires: &mut Wires, skew: u32, stride: u32, last: u32) -> Value {
        let (stride, count) = (u64::from(stride), u64::from(last) + 1);
        let is_same = |counter: &&Counter| {
            (counter.skew, counter.stride, counter.period) == (skew, stride, stride * count)
        };
        match self.counters.iter().find(is_same) {
            _ if count == 1 => wires.zero,
            _ if (skew, stride, Some(count)) == (0, 1, self.elements) => self.count,
            Some(known) => known.value,
            None => self.new_counter(wires, skew, stride, count).value,
        }
    }

    fn new_counter(&mut self, wires: &mut Wires, skew: u32, stride: u64, count: u64) -> Counter {
        let (steps, period) = (self.ends_group(wires, skew, stride), stride * count);
        let value = wires.state(Type::unsigned(bits_for(count - 1)), 0, "index");
        let is_last = wires.equals(value, count - 1);
        let is_cut_short = self.elements.is_some_and(|elements| !elements.is_multiple_of(period));
        let run_ends = if is_cut_short { self.is_last(wires, skew) } else { wires.zero };
        let restart = wires.or(run_ends, if count.is_power_of_two() { wires.zero } else { is_last });
        self.updates.push((value, wires.successor(value, restart), wires.or(steps, run_ends)));
        self.counters.push(Counter { skew, stride, period, value, wraps: wires.and(steps, is_last) });
        self.counters[self.counters.len() - 1]
    }
}

/// The last element at which a window of an endless region opens or closes.
fn last_edge(region: &Region) -> u64 {
    let edge = |value| match region.steps.op(value) {
        Step::Window { from, to: u32::MAX, .. } => from,
        Step::Window { to, .. } => to,
        _ => 0,
    };
    region.steps.values().map(edge).max().unwrap_or(0).into()
}
