//! The cells of a region's steps, with the registers and line buffers between them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::netlist::{Cell, Role, Signal};
use tybec_ir::{Arith, Dag, Origin, Type, Value};

use super::Schedule;
use super::handshake::{Control, reserves};
use super::instance::Instance;
use super::link::LinkState;
use super::storage::{Access, address_type};
use super::wires::Wires;
use crate::channels::Channel;
use crate::groups::Groups;
use crate::region::{Pattern, Step};
use crate::stages::{Stages, Turn, latency, rom_kind};

struct Datapath<'a, 'w> {
    wires: &'a mut Wires<'w>,
    schedule: Schedule<'a>,
    steps: &'a Dag<Step>,
    stages: &'a Stages,
    control: Control,
    /// By step: each stage that reads it, and how many of its low bits.
    demands: Groups<(u32, u32)>,
    /// The cell for each step in each stage that reads it; a step's entries start at `first_copy`.
    copies: Vec<(u32, Value)>,
    first_copy: Vec<u32>,
    /// By operand and stage.
    lines: FxHashMap<(Value, u32), Line>,
    /// By pool and unit, each with the steps that it does.
    units: BTreeMap<(u16, u32), (Instance<'a>, Vec<Value>)>,
}

/// The taps on one value's past that shift in one stage.
#[derive(Default)]
struct Line {
    /// Distances, in ascending order once built.
    taps: Vec<u32>,
    /// A stand-in for the value, and then the cell of each tap.
    cells: Vec<Value>,
}

pub fn build(wires: &mut Wires, schedule: Schedule, index: usize, control: Control, links: &mut [LinkState]) {
    let (steps, stages) = (&schedule.regions[index].steps, &schedule.stages[index]);
    let demands = Groups::new(steps.len(), || {
        steps.values().flat_map(|user| {
            steps
                .operands(user)
                .iter()
                .enumerate()
                .map(move |(nth, operand)| (operand.position(), demand(schedule, index, user, nth)))
        })
    });
    let (copies, first_copy, lines, units) = Default::default();
    let mut datapath =
        Datapath { wires, schedule, steps, stages, control, demands, copies, first_copy, lines, units };
    datapath.plan();
    let mut received = FxHashMap::default();
    for (channel, link) in
        schedule.channels.all.iter().zip(&mut *links).filter(|(channel, _)| channel.to == index)
    {
        if channel.pattern != Pattern::Table {
            received.extend(datapath.dequeue(channel, link));
        }
    }
    for value in steps.walk(0..steps.len(), |_| 0) {
        datapath.wires.origin = steps.origin(value);
        let cell = received.get(&value).copied().unwrap_or_else(|| datapath.cell(value, links));
        datapath.pipeline(value, cell);
    }
    for (channel, link) in
        schedule.channels.all.iter().zip(links).filter(|(channel, _)| channel.from == index)
    {
        datapath.send(channel, link);
    }
    datapath.finish();
}

/// The stage in which `user` reads its `nth` operand, and how many of its low bits.
fn demand(schedule: Schedule, region: usize, user: Value, nth: usize) -> (u32, u32) {
    let (steps, stages) = (&schedule.regions[region].steps, &schedule.stages[region]);
    let stage = stages.of[user.position()];
    match steps.op(user) {
        Step::Logic(arith) => (stage, arith.low_bits_read(nth, steps.bits(user)).unwrap_or(u32::MAX)),
        Step::Unit { beats, .. } => {
            (stage + (nth * usize::from(beats) / steps.operands(user).len()) as u32, u32::MAX)
        }
        Step::Past { .. } => (line_stage(steps, stages, user), u32::MAX),
        Step::Send { transfer, .. } => (schedule.channels.of(transfer).write_stage, u32::MAX),
        Step::Output { .. } => (stage, steps.bits(user)),
        _ => (stage, u32::MAX),
    }
}

fn ready_stage(steps: &Dag<Step>, stages: &Stages, value: Value) -> u32 {
    stages.of[value.position()] + latency(steps.op(value))
}

/// The stage in which the line that `past` reads takes its input.
fn line_stage(steps: &Dag<Step>, stages: &Stages, past: Value) -> u32 {
    stages.of[past.position()].max(ready_stage(steps, stages, steps.operands(past)[0]))
}

impl Datapath<'_, '_> {
    fn plan(&mut self) {
        let mut counters = Vec::new();
        for value in self.steps.values() {
            match self.steps.op(value) {
                Step::Past { distance, .. } => {
                    let plain = distance - self.elastic_depth(value);
                    self.lines.entry(self.line_of(value)).or_default().taps.push(plain);
                }
                Step::Counter { stride, last, skew } => {
                    counters.push((stride, last, skew, self.steps.origin(value)))
                }
                _ => {}
            }
        }
        // Inner counters come first, so that outer ones can step when those wrap.
        counters.sort_unstable();
        for (stride, last, skew, origin) in counters {
            self.wires.origin = origin;
            self.control.position.counter(self.wires, skew, stride, last);
        }
    }

    /// Each port takes the operand of whichever step has its turn.
    fn feed_unit(&mut self, pool: u16, instance: Instance, steps: &[Value]) {
        let pool = &self.schedule.units[usize::from(pool)].pool;
        let (ports, mut operands) = (pool.function.ports(), Vec::new());
        self.wires.origin = pool.origin;
        for (port, &ty) in ports.iter().enumerate() {
            let mut sources = BTreeMap::<Value, Vec<Value>>::new();
            for &step in steps {
                for (beat, stage) in
                    self.steps.operands(step).chunks(ports.len()).zip(self.stages.of[step.position()]..)
                {
                    sources
                        .entry(self.at(beat[port], stage))
                        .or_default()
                        .push(self.control.valid(self.wires, stage));
                }
            }
            operands.push(match sources.first_key_value() {
                Some((&only, _)) if sources.len() == 1 => only,
                _ => {
                    let options: Vec<_> =
                        sources.into_iter().map(|(cell, flags)| (self.wires.any(flags), cell)).collect();
                    self.wires.one_of(ty, &options)
                }
            });
        }
        instance.close(self.wires, &operands, self.control.enable);
    }

    fn finish(mut self) {
        for ((pool, _), (instance, steps)) in std::mem::take(&mut self.units) {
            self.feed_unit(pool, instance, &steps);
        }
        let mut lines: Vec<_> =
            self.lines.iter().map(|(&(value, stage), line)| (line.cells[0], self.at(value, stage))).collect();
        lines.sort_unstable();
        lines.into_iter().for_each(|(stand_in, actual)| self.wires.bind(stand_in, actual));
        self.wires.origin = Origin::NONE;
        let tick = self.control.tick();
        self.control.position.finish(self.wires, tick);
    }

    fn at(&self, value: Value, stage: u32) -> Value {
        let end = self.first_copy.get(value.position() + 1).map_or(self.copies.len(), |&next| next as usize);
        let copies = &self.copies[self.first_copy[value.position()] as usize..end];
        copies[copies.partition_point(|copy| copy.0 <= stage).max(1) - 1].1
    }

    fn cell(&mut self, value: Value, links: &mut [LinkState]) -> Value {
        let (steps, stage, ty) = (self.steps, self.stages.of[value.position()], self.steps.ty(value));
        let operands = || {
            steps
                .operands(value)
                .iter()
                .map(|&operand| self.at(operand, stage))
                .collect::<SmallVec<[Value; 3]>>()
        };
        match steps.op(value) {
            Step::Const(id) => self.wires.constant(ty, steps.constant(id).clone()),
            Step::Logic(arith) => self.wires.push(Cell::Logic(arith), ty, &operands()),
            Step::Unit { .. } => {
                let Turn { pool, unit, .. } = self.stages.turns[&value];
                let open =
                    || (Instance::open(self.wires, &self.schedule.units[usize::from(pool)].body), Vec::new());
                let (instance, steps) = self.units.entry((pool, unit)).or_insert_with(open);
                steps.push(value);
                self.wires.fit(instance.result, ty)
            }
            Step::Input { read, .. } => self.wires.fit(self.wires.input(Role::Read(read, Signal::Data)), ty),
            Step::Scalar { input, every_tick: true } => {
                self.wires.fit(self.wires.input(Role::Scalar(input)), ty)
            }
            Step::Scalar { input, every_tick: false } => {
                let (port, is_first) = (
                    self.wires.fit(self.wires.input(Role::Scalar(input)), ty),
                    self.control.position.is_first(self.wires, 0),
                );
                let starts = self.wires.and(self.control.tick(), is_first);
                self.wires.register(port, starts)
            }
            Step::Counter { stride, last, skew } => {
                let count = self.control.position.counter(self.wires, skew, stride, last);
                self.wires.fit(count, ty)
            }
            Step::Window { from, to, skew } => self.control.position.loosely_within(
                self.wires,
                skew,
                from.into(),
                (to != u32::MAX).then_some(to.into()),
            ),
            Step::Past { distance, .. } => self.past(value, distance),
            Step::Rom(id) => {
                let (entries, address) = (steps.table(id), operands()[0]);
                let address = self.wires.fit(address, address_type(entries.len() as u32));
                let cell = Cell::Rom {
                    table: self.wires.netlist.cells.intern_table(entries.clone()),
                    kind: rom_kind(entries, self.wires.target),
                };
                self.wires.push(cell, ty, &[address, self.control.enable])
            }
            Step::Receive { transfer, .. } => {
                let (address, channels) = (operands()[0], self.schedule.channels);
                self.look_up(channels.of(transfer), &mut links[channels.index_of(transfer)], address, stage)
            }
            Step::Output { write, .. } => {
                let result = operands()[0];
                let element = self.wires.fit(result, ty);
                let bits = self.schedule.interface.writes[write as usize].data_bits();
                let padded = self.wires.fit(element, Type::int(bits, ty.is_signed()));
                self.wires.output(Role::Write(write, Signal::Data), padded);
                padded
            }
            Step::Send { .. } => self.wires.zero,
            Step::Offset(_) => unreachable!("the region is aligned"),
        }
    }

    /// Carries `cell` to each later stage that reads it, dropping the bits that are no longer needed.
    fn pipeline(&mut self, value: Value, mut cell: Value) {
        let mut stage = ready_stage(self.steps, self.stages, value);
        self.first_copy.push(self.copies.len() as u32);
        self.copies.push((stage, cell));
        let mut later: SmallVec<[(u32, u32); 4]> =
            self.demands.of(value.position()).iter().copied().filter(|demand| demand.0 > stage).collect();
        if later.is_empty() || self.wires.netlist.as_constant(cell).is_some() {
            return;
        }
        later.sort_unstable_by_key(|&demand| Reverse(demand));
        later.dedup_by_key(|demand| demand.0);
        (1..later.len()).for_each(|nth| later[nth].1 = later[nth].1.max(later[nth - 1].1));
        for (next, bits) in later.into_iter().rev() {
            if !self.stages.turns.is_empty() {
                // Ticks are far apart, so one register holds the value for a whole interval.
                while stage < next {
                    let passes = self.control.moves(self.wires, stage);
                    (cell, stage) = (self.wires.register(cell, passes), stage + self.stages.interval);
                }
                self.copies.push((next, cell));
                continue;
            }
            // A line's first register holds what the next stage needs, too.
            if self.lines.get(&(value, stage)).is_some_and(|line| line.taps.contains(&1)) {
                (cell, stage) = (self.tap((value, stage), 1), stage + 1);
            }
            if stage < next && bits < self.wires.ty(cell).bits() {
                cell = self.wires.fit(cell, Type::unsigned(bits));
            }
            (cell, stage) = (self.wires.stage_delay(cell, next - stage, self.control.enable), next);
            self.copies.push((stage, cell));
        }
    }

    fn line_of(&self, past: Value) -> (Value, u32) {
        (self.steps.operands(past)[0], line_stage(self.steps, self.stages, past))
    }

    /// How much of a tap's distance must span ticks that are still on their way to the line.
    fn elastic_depth(&self, past: Value) -> u32 {
        let in_flight = (self.line_of(past).1 - self.stages.of[past.position()]) / self.stages.interval;
        if in_flight == 0 { 0 } else { in_flight + 1 }
    }

    fn past(&mut self, value: Value, distance: u32) -> Value {
        let (line, elastic) = (self.line_of(value), self.elastic_depth(value));
        let tap = self.tap(line, distance - elastic);
        if elastic == 0 {
            return tap;
        }
        let [write, read] =
            [line.1, self.stages.of[value.position()]].map(|stage| self.control.moves(self.wires, stage));
        self.wires.elastic_delay(tap, elastic, write, read)
    }

    fn tap(&mut self, key @ (value, stage): (Value, u32), distance: u32) -> Value {
        let line = self.lines.get_mut(&key).expect("every line was planned");
        if line.cells.is_empty() {
            line.taps.push(0);
            line.taps.sort_unstable();
            line.taps.dedup();
            let shifts = self.control.moves(self.wires, stage);
            line.cells.push(self.wires.stand_in(self.steps.ty(value)));
            let lanes = self.schedule.interface.streams().map(|stream| stream.lanes).max().unwrap_or(1);
            for pair in line.taps.windows(2) {
                line.cells.push(self.wires.line(
                    line.cells[line.cells.len() - 1],
                    pair[1] - pair[0],
                    shifts,
                    lanes,
                ));
            }
        }
        line.cells[line.taps.partition_point(|&tap| tap < distance)]
    }

    fn send(&mut self, channel: &Channel, link: &mut LinkState) {
        self.wires.origin = channel.origin;
        let (stage, skew, position) = (channel.write_stage, channel.send_skew, &mut self.control.position);
        let (writes, completes) = match channel.pattern {
            Pattern::Table => {
                (position.is_active(self.wires, skew), Some(position.is_last(self.wires, skew)))
            }
            pattern => (reserves(self.wires, position, pattern, skew), None),
        };
        let enable = self.control.moves_with(self.wires, stage, writes);
        link.commits =
            completes.map_or(enable, |completes| self.control.moves_with(self.wires, stage, completes));
        let slot = self.wires.pointer(link.capacity, link.commits, "write_at");
        let element = self.wires.pointer(channel.item_size as u32, enable, "write_at");
        let sent = channel.fields.iter().filter_map(|field| self.steps.operands(field.send).first());
        let parts: Vec<Value> = sent.map(|&value| self.at(value, stage)).collect();
        let data = (!parts.is_empty()).then(|| self.wires.concat(&parts));
        link.write = Some((Access { enable, address: self.address(link, slot, element) }, data));
    }

    /// Items are interleaved, so that a table of any size wastes no memory.
    fn address(&mut self, link: &LinkState, slot: Value, element: Value) -> Value {
        if link.capacity == 1 { element } else { self.wires.concat(&[slot, element]) }
    }

    fn read(&mut self, channel: &Channel, link: &LinkState, enable: Value, element: Value) -> Option<Value> {
        let (write, data) = link.write.expect("the sender is built first");
        let slot = self.wires.pointer(link.capacity, link.releases, "read_at");
        let read = Access { enable, address: self.address(link, slot, element) };
        Some(self.wires.memory(link.capacity * channel.item_size as u32, channel.kind, data?, write, read))
    }

    /// The cell for each field of the item at the head of a queue.
    fn dequeue(&mut self, channel: &Channel, link: &mut LinkState) -> Vec<(Value, Value)> {
        (self.wires.origin, link.releases) = (channel.origin, link.acquires);
        let (item, mut from) = (self.read(channel, link, link.acquires, self.wires.zero), 0);
        let unpack = |field: &crate::channels::Field| {
            let Some((item, ty)) = item.zip(field.ty) else { return (field.receive, self.wires.zero) };
            from += ty.bits();
            (field.receive, self.wires.logic(Arith::Slice((from - ty.bits()) as u16), ty, &[item]))
        };
        channel.fields.iter().map(unpack).collect()
    }

    fn look_up(&mut self, channel: &Channel, link: &mut LinkState, element: Value, stage: u32) -> Value {
        let is_last = self.control.position.is_last(self.wires, channel.receive_skew);
        link.releases = self.control.moves_with(self.wires, stage, is_last);
        let entry = self.read(channel, link, self.control.enable, element).expect("a table has data");
        self.wires.fit(entry, self.steps.ty(channel.fields[0].receive))
    }
}
