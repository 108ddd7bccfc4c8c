//! A design as a sequence of loops over arrays: how software runs it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::{Design, Graph, Length, Op, Value, ValueMap};

/// Element-wise work is fused into one loop; reading across elements needs an array, and a later loop.
#[derive(Debug)]
pub struct Plan {
    /// Computed once, before any loop.
    pub uniform: Vec<Value>,
    /// Every finite loop comes before any endless one.
    pub loops: Vec<Loop>,
    /// Whether a loop keeps all elements of the value in an array. Inputs are arrays already.
    pub stored: ValueMap<bool>,
}

#[derive(Debug, Default)]
pub struct Loop {
    pub length: Length,
    /// Inputs and stored values that the body reads in step.
    pub loads: Vec<Value>,
    /// A reduction is in the loop of its operand.
    pub body: Vec<Value>,
    /// Positions in `interface.writes`.
    pub writes: Vec<usize>,
    /// The shortest distance at which the body reads what it has stored itself.
    pub recurrence: Option<u32>,
}

type LoopKey = (bool, u32, Length);

struct Planner<'a> {
    design: &'a Design,
    loops: BTreeMap<LoopKey, Loop>,
    home: ValueMap<Option<LoopKey>>,
    stored: ValueMap<bool>,
    imported: FxHashSet<(LoopKey, Value)>,
}

impl Plan {
    pub fn new(design: &Design) -> Plan {
        let graph = &design.graph;
        let (home, stored, imported) = Default::default();
        let mut planner = Planner { design, loops: BTreeMap::new(), home, stored, imported };
        let mut uniform = Vec::new();
        for component in design.order().iter() {
            let first = component[0];
            if graph.length(first).is_uniform() {
                uniform.push(first);
            } else if !graph.op(first).is_input() && !planner.is_recomputed(first) {
                planner.place(component);
            }
        }
        for (index, (&result, write)) in design.results.iter().zip(&design.interface.writes).enumerate() {
            let key = (write.length.is_endless(), planner.level_after(result, true), write.length);
            planner.import(key, result);
            planner.at(key).writes.push(index);
        }
        Plan { uniform, loops: planner.loops.into_values().collect(), stored: planner.stored }
    }

    /// An upper bound on how many further elements of the endless inputs any loop waits for.
    pub fn lookahead(&self, graph: &Graph) -> u64 {
        let (mut lags, mut longest) = (ValueMap::<u64>::new(), 0);
        for each in self.loops.iter().filter(|each| each.length.is_endless()) {
            let (elements, per) = each.length.rate();
            let lag_of = |&value: &Value| {
                let operands = graph.operands(value);
                let ahead = match graph.op(value) {
                    Op::Offset { by, .. } => by.max(0) as u64,
                    Op::Repeat(factor) => factor.into(),
                    Op::Merge => operands.len() as u64,
                    _ => 0,
                };
                let before = operands.iter().map(|&operand| lags[operand]).max().unwrap_or(0);
                before.saturating_add((ahead * per).div_ceil(elements))
            };
            let lag = each.body.iter().map(lag_of).max().unwrap_or(0);
            each.body.iter().for_each(|&value| lags[value] = lag.max(lags[value]));
            longest = lag.max(longest);
        }
        longest
    }
}

impl Planner<'_> {
    fn at(&mut self, key: LoopKey) -> &mut Loop {
        self.loops.entry(key).or_insert_with(|| Loop { length: key.2, ..Loop::default() })
    }

    /// Whether making the value again is cheaper than storing it.
    fn is_recomputed(&self, value: Value) -> bool {
        self.design.graph.op(value).is_positional()
    }

    /// The first level at which a loop can read `value`.
    fn level_after(&self, value: Value, in_step: bool) -> u32 {
        let is_reduction = matches!(self.design.graph.op(value), Op::Reduce { .. });
        match self.home[value] {
            Some((_, level, _)) => level + u32::from(!in_step || is_reduction),
            None => u32::from(!in_step && self.is_recomputed(value)),
        }
    }

    fn place(&mut self, component: &[Value]) {
        let graph = &self.design.graph;
        let edges = || {
            component.iter().flat_map(|&value| {
                let op = graph.op(value);
                let in_step = move |position| op.reads_in_step(position) || matches!(op, Op::Reduce { .. });
                graph.operands(value).iter().enumerate().map(move |(nth, &from)| (op, from, in_step(nth)))
            })
        };
        let level = edges().map(|(_, from, in_step)| self.level_after(from, in_step)).max().unwrap_or(0);
        let length = match graph.op(component[0]) {
            Op::Reduce { .. } => graph.operand_length(component[0], 0),
            _ => graph.length(component[0]),
        };
        let key = (length.is_endless(), level, length);
        for &value in component {
            self.home[value] = Some(key);
            self.stored[value] |= matches!(graph.op(value), Op::Reduce { .. });
        }
        for (op, from, in_step) in edges() {
            if in_step {
                self.import(key, from);
                continue;
            }
            self.store(from);
            if let Op::Offset { by, .. } = op
                && self.home[from] == Some(key)
            {
                let shortest = &mut self.at(key).recurrence;
                *shortest = Some(shortest.unwrap_or(u32::MAX).min(by.unsigned_abs()));
            }
        }
        self.at(key).body.extend(component);
    }

    /// Makes the current element of `value` available in a loop.
    fn import(&mut self, key: LoopKey, value: Value) {
        let is_there = self.design.graph.length(value).is_uniform() || self.home[value] == Some(key);
        if is_there || !self.imported.insert((key, value)) {
            return;
        }
        if self.is_recomputed(value) {
            self.at(key).body.push(value);
        } else {
            self.store(value);
            self.at(key).loads.push(value);
        }
    }

    fn store(&mut self, value: Value) {
        let graph = &self.design.graph;
        let length = graph.length(value);
        if self.is_recomputed(value) {
            self.import((length.is_endless(), 0, length), value);
        }
        self.stored[value] = !length.is_uniform() && !graph.op(value).is_input();
    }
}
