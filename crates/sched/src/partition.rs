//! Cuts a design into regions.
//!
//! Each value gets an *epoch*, which rises across every change of rate. Values with one epoch and one
//! length form a region, so data only ever flows from a region to a later one.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::netlist::Protocol;
use tybec_ir::units::Unit;
use tybec_ir::{Arith, Components, Dag, Design, Graph, Length, Op, Origin, Type, Value, ValueMap};

use crate::Refusal;
use crate::groups::Groups;
use crate::region::{Pattern, Region, Step, Transfer};
use crate::solve::Problem;

/// The lead region starts each run: it takes the first input beat, and the scalars with it.
const LEAD: usize = 0;

type Key = (u32, Length);

struct Partition<'a> {
    graph: &'a Graph,
    units: &'a [Unit],
    regions: Vec<Region>,
    transfers: Vec<Transfer>,
    /// The region and the step of each value that has one home.
    homes: ValueMap<Option<(u32, Value)>>,
    /// The step that stands for a value in a region other than its home.
    visitors: FxHashMap<(usize, Value), Value>,
    /// The epoch of each value, and the region of each key.
    epochs: Vec<i64>,
    by_key: FxHashMap<Key, usize>,
}

/// The regions, each after those that feed it.
pub fn partition(
    design: &Design,
    units: &[Unit],
    protocol: Protocol,
) -> Result<(Vec<Region>, Vec<Transfer>), Refusal> {
    let (graph, interface, order) = (&design.graph, &design.interface, design.order());
    if let Some(other) =
        interface.reads.iter().find(|read| protocol.no_stall && read.length != interface.reads[0].length)
    {
        return Err(Refusal::UnequalInputs(interface.reads[0].origin, other.origin));
    }
    let has_scalars = interface.scalars().next().is_some();
    let is_pinned = |length: Length| protocol.no_stall || (has_scalars && length.is_endless());
    let mut epochs = epochs(graph, &order, is_pinned);
    let read_values = read_values(design, &order);
    // The lead needs an input and nothing before it. A finite input is best, as it can start runs again.
    let epoch_of = |read: usize| read_values[read].map_or(0, |value| epochs[value.position()]);
    let rank = |&read: &usize| {
        (interface.reads[read].length.is_endless(), epoch_of(read), read_values[read].is_none())
    };
    let lead_read = (0..interface.reads.len()).min_by_key(rank);
    lead_read.and_then(|read| read_values[read]).into_iter().for_each(|value| epochs[value.position()] = 0);

    let mut keys = BTreeSet::new();
    for &value in order.values().iter().filter(|&&value| !is_homeless(graph, value)) {
        keys.insert((epochs[value.position()] as u32, graph.length(value)));
        if changes_rate(graph.op(value)) && is_homeless(graph, graph.operands(value)[0]) {
            keys.insert((0, graph.operand_length(value, 0)));
        }
    }
    keys.extend(lead_read.map(|read| (0, interface.reads[read].beats())));
    keys.extend(interface.reads.iter().filter(|read| is_pinned(read.length)).map(|read| (0, read.beats())));
    for stream in interface.streams() {
        if keys.iter().all(|key| key.1 != stream.beats()) {
            keys.insert((0, stream.beats()));
        }
    }
    let mut keys: Vec<Key> = keys.into_iter().collect();
    keys.sort_by_key(|&key| Some(key) != lead_read.map(|read| (0, interface.reads[read].beats())));

    let region = |(index, &(epoch, length)): (usize, &Key)| Region {
        length,
        steps: Dag::with_capacity(if keys.len() == 1 { graph.len() } else { 0 }),
        ends: Vec::new(),
        drain: 0,
        inputs_together: epoch == 0 && is_pinned(length),
        overlaps: index == LEAD && protocol.no_stall && lead_read.is_some(),
    };
    let mut partition = Partition {
        graph,
        units,
        regions: keys.iter().enumerate().map(region).collect(),
        transfers: Vec::new(),
        homes: ValueMap::with_capacity(graph.len()),
        visitors: FxHashMap::default(),
        epochs,
        by_key: keys.iter().copied().zip(0..).collect(),
    };
    order.iter().for_each(|component| partition.place(component));
    partition.connect_ports(design, &read_values);
    partition.hand_out_tokens(has_scalars && !interface.is_endless());
    Ok((partition.regions, partition.transfers))
}

/// Constants, scalars and counters are made again in each region that reads them.
fn is_homeless(graph: &Graph, value: Value) -> bool {
    graph.length(value).is_uniform() || graph.op(value).is_positional()
}

/// Whether the first operand of `op` comes from an earlier region.
fn changes_rate(op: Op) -> bool {
    matches!(op, Op::Split { .. } | Op::Repeat(_) | Op::Lookup { .. } | Op::Resize { .. })
}

fn read_values(design: &Design, order: &Components) -> Vec<Option<Value>> {
    let mut values = vec![None; design.interface.reads.len()];
    for &value in order.values() {
        if let Op::Read(index) = design.graph.op(value) {
            values[index as usize] = Some(value);
        }
    }
    values
}

/// The epochs that keep the fewest bits waiting between regions.
fn epochs(graph: &Graph, order: &Components, is_pinned: impl Fn(Length) -> bool) -> Vec<i64> {
    let edges = |value: Value| {
        let gap = move |position| i64::from(position == 0 && changes_rate(graph.op(value)));
        graph
            .operands(value)
            .iter()
            .enumerate()
            .map(move |(position, &operand)| (operand, value, gap(position)))
    };
    let mut epochs = vec![0; graph.len()];
    for component in order.iter() {
        let earliest = component
            .iter()
            .flat_map(|&value| edges(value))
            .map(|(from, _, gap)| epochs[from.position()] + gap)
            .max();
        component.iter().for_each(|value| epochs[value.position()] = earliest.unwrap_or(0));
    }
    let last = epochs.iter().copied().max().unwrap_or(0);
    if last == 0 {
        return epochs;
    }
    let all_edges = || order.values().iter().flat_map(|&value| edges(value));
    let users =
        Groups::new(graph.len(), || all_edges().map(|(from, to, _)| (from.position(), (to.as_u32(), 0))));
    let mut problem = Problem::new(epochs);
    let anchor = problem.variable(0);
    all_edges().for_each(|(from, to, gap)| problem.require(from.as_u32(), to.as_u32(), gap));
    for &value in order.values() {
        let (length, is_input) = (graph.length(value), graph.op(value).is_input());
        let is_fixed = is_homeless(graph, value) || (is_input && is_pinned(length));
        problem.bound(anchor, value.as_u32(), 0, if is_fixed { 0 } else { last });
        if !is_homeless(graph, value) {
            let elements = length.elements(1 << 10).clamp(1, 1 << 20);
            problem.hold(
                value.as_u32(),
                users.of(value.position()),
                i64::from(graph.bits(value)) * elements as i64,
            );
        }
    }
    problem.minimize(anchor)
}

impl Partition<'_> {
    fn push(&mut self, region: usize, step: Step, ty: Type, operands: &[Value], origin: Origin) -> Value {
        let region = &mut self.regions[region];
        let value = region.steps.push(step, ty, operands, origin);
        if matches!(step, Step::Input { .. } | Step::Output { .. } | Step::Send { .. } | Step::Receive { .. })
        {
            region.ends.push(value);
        }
        value
    }

    fn place(&mut self, component: &[Value]) {
        let graph = self.graph;
        if is_homeless(graph, component[0]) {
            return;
        }
        let region = self.by_key[&(self.epochs[component[0].position()] as u32, graph.length(component[0]))];
        let mut open = SmallVec::<[_; 2]>::new();
        for &value in component {
            let (ty, origin, operands) = (graph.ty(value), graph.origin(value), graph.operands(value));
            let step = match graph.op(value) {
                Op::Offset { by, .. } if component.len() > 1 || operands[0] == value => {
                    open.push(value);
                    self.push(region, Step::Offset(by), ty, &[], origin)
                }
                Op::Split { lanes, lane } => {
                    self.transfer(value, region, Pattern::Queue { keep: lanes, hold: 1 }, lanes - 1 - lane)
                }
                Op::Repeat(hold) => self.transfer(value, region, Pattern::Queue { keep: 1, hold }, 0),
                Op::Lookup { .. } => self.transfer(value, region, Pattern::Table, 0),
                Op::Resize { from } => {
                    let items = graph.length(value).count().map_or(from, |count| count.min(from));
                    self.transfer(value, region, Pattern::Prefix(items), 0)
                }
                _ => self.copy(value, region),
            };
            self.homes[value] = Some((region as u32, step));
        }
        for value in open {
            let (source, offset) =
                (self.step_in(graph.operands(value)[0], region), self.step_in(value, region));
            self.regions[region].steps.connect(offset, &[source]);
        }
    }

    fn copy(&mut self, value: Value, region: usize) -> Value {
        let graph = self.graph;
        let operands: SmallVec<[Value; 3]> =
            graph.operands(value).iter().map(|&operand| self.step_in(operand, region)).collect();
        let steps = &mut self.regions[region].steps;
        let step = match graph.op(value) {
            Op::Const(id) => Step::Const(steps.intern(graph.constant(id).clone())),
            Op::Read(read) => Step::Input { read, skew: 0 },
            Op::Scalar(input) if graph.length(value).is_endless() => Step::Scalar { input, every_tick: true },
            Op::Scalar(input) if region == LEAD => Step::Scalar { input, every_tick: false },
            Op::Scalar(_) => {
                return self.send(value, (LEAD, region), Pattern::Token, 0, &[], graph.origin(value));
            }
            Op::Arith(Arith::Unit(pool)) => {
                let unit = &self.units[usize::from(pool)];
                let beats = (operands.len() / unit.pool.function.ports().len()) as u16;
                Step::Unit { pool, beats, latency: unit.latency + u32::from(beats) - 1 }
            }
            Op::Arith(arith) => Step::Logic(arith),
            Op::Offset { by, .. } => Step::Offset(by),
            Op::Index { stride, last } => Step::Counter { stride, last, skew: 0 },
            Op::Within { from, to } => Step::Window { from, to, skew: 0 },
            Op::Table(id) => Step::Rom(steps.intern_table(graph.table(id).clone())),
            Op::Split { .. } | Op::Repeat(_) | Op::Lookup { .. } | Op::Resize { .. } => {
                unreachable!("it is a transfer")
            }
            Op::Reduce { .. } | Op::Tile(_) | Op::Merge => unreachable!("expansion removes it"),
        };
        self.push(region, step, graph.ty(value), &operands, graph.origin(value))
    }

    /// The step that gives `value` in `region`, made or sent for if need be.
    fn step_in(&mut self, value: Value, region: usize) -> Value {
        let graph = self.graph;
        if let Some(step) = self.known_in(value, region) {
            return step;
        }
        if let Some((home, _)) = self.homes[value] {
            let step = self.send(
                value,
                (home as usize, region),
                Pattern::Queue { keep: 1, hold: 1 },
                0,
                &[],
                graph.origin(value),
            );
            self.visitors.insert((region, value), step);
            return step;
        }
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            match graph.operands(next).iter().find(|&&operand| self.known_in(operand, region).is_none()) {
                Some(&missing) => pending.push(missing),
                None => {
                    let step = self.copy(next, region);
                    self.visitors.insert((region, next), step);
                    pending.pop();
                }
            }
        }
        self.visitors[&(region, value)]
    }

    fn known_in(&self, value: Value, region: usize) -> Option<Value> {
        match self.homes[value] {
            Some((home, step)) if home as usize == region => Some(step),
            _ => self.visitors.get(&(region, value)).copied(),
        }
    }

    /// The step for `value`, which changes the rate of its first operand.
    fn transfer(&mut self, value: Value, to: usize, pattern: Pattern, delay: u32) -> Value {
        let graph = self.graph;
        let (source, origin) = (graph.operands(value)[0], graph.origin(value));
        let from = self.homes[source]
            .map_or_else(|| self.by_key[&(0, graph.operand_length(value, 0))], |home| home.0 as usize);
        let address: SmallVec<[Value; 1]> =
            graph.operands(value)[1..].iter().map(|&index| self.step_in(index, to)).collect();
        let received = self.send(source, (from, to), pattern, delay, &address, origin);
        match graph.ty(value) {
            ty if ty == graph.ty(source) => received,
            ty => self.push(to, Step::Logic(Arith::Slice(0)), ty, &[received], origin),
        }
    }

    /// Sends `value` as it was `delay` elements ago, so that all lanes of a split can travel as one item.
    fn send(
        &mut self,
        value: Value,
        (from, to): (usize, usize),
        pattern: Pattern,
        delay: u32,
        address: &[Value],
        origin: Origin,
    ) -> Value {
        let (ty, mut sent) = (self.graph.ty(value), self.step_in(value, from));
        if delay > 0 {
            sent = self.push(from, Step::Offset(-(delay as i32)), ty, &[sent], origin);
        }
        self.link(Transfer { from, to, pattern, ty: Some(ty), origin }, &[sent], address)
    }

    fn link(&mut self, new: Transfer, sent: &[Value], address: &[Value]) -> Value {
        let (transfer, ty) = (self.transfers.len() as u32, new.ty.unwrap_or(Type::BIT));
        self.transfers.push(new);
        self.push(new.from, Step::Send { transfer, skew: 0 }, ty, sent, new.origin);
        self.push(new.to, Step::Receive { transfer, skew: 0 }, ty, address, new.origin)
    }

    fn connect_ports(&mut self, design: &Design, read_values: &[Option<Value>]) {
        let first_with = |regions: &[Region], length| {
            regions.iter().position(|region| region.length == length).expect("each port has a region")
        };
        for ((read, value), index) in design.interface.reads.iter().zip(read_values).zip(0..) {
            if value.is_none() {
                self.push(
                    first_with(&self.regions, read.beats()),
                    Step::Input { read: index, skew: 0 },
                    read.beat_type(),
                    &[],
                    read.origin,
                );
            }
        }
        for ((write, &result), index) in design.interface.writes.iter().zip(&design.results).zip(0..) {
            let region = self.homes[result]
                .map_or_else(|| first_with(&self.regions, write.beats()), |home| home.0 as usize);
            let step = self.step_in(result, region);
            self.push(
                region,
                Step::Output { write: index, skew: 0 },
                write.beat_type(),
                &[step],
                write.origin,
            );
        }
    }

    /// Makes regions wait for the lead: those that nothing else would hold back, and, if scalars are
    /// taken with the first beat, those that might take a beat before it.
    fn hand_out_tokens(&mut self, lead_goes_first: bool) {
        for to in LEAD + 1..self.regions.len() {
            let region = &self.regions[to];
            let has_input = region.ends.iter().any(|&end| matches!(region.steps.op(end), Step::Input { .. }));
            let needs_token = if has_input {
                lead_goes_first
            } else {
                self.transfers.iter().all(|transfer| transfer.to != to)
            };
            if needs_token {
                self.link(
                    Transfer { from: LEAD, to, pattern: Pattern::Token, ty: None, origin: Origin::NONE },
                    &[],
                    &[],
                );
            }
        }
    }
}
