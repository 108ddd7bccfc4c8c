//! When a region moves.
//!
//! A tick starts once every input that it needs is there, and all are taken at once. It then passes
//! through the stages with a valid bit. Only an output that is not accepted stops the pipeline.

use tybec_ir::netlist::{Role, Signal};
use tybec_ir::{Origin, Type, Value};

use super::Schedule;
use super::control::Position;
use super::link::LinkState;
use super::wires::Wires;
use crate::region::{Pattern, Region, Step};

pub struct Control {
    pub position: Position,
    /// The pipeline moves in this cycle.
    pub enable: Value,
    /// By stage, whether a tick is there. For stage 0, whether one starts.
    valid: Vec<Value>,
}

/// An input port of the region.
struct Inlet {
    read: u32,
    skew: u32,
}

/// An output port of the region.
struct Outlet {
    write: u32,
    skew: u32,
    /// It holds a beat that has not been accepted.
    offered: Value,
}

pub fn build(wires: &mut Wires, schedule: Schedule, index: usize, links: &mut [LinkState]) -> Control {
    let (region, stages) = (&schedule.regions[index], &schedule.stages[index]);
    wires.origin = Origin::NONE;
    let ends = || region.ends.iter().map(|&end| region.steps.op(end));
    let inlet = |step| if let Step::Input { read, skew } = step { Some(Inlet { read, skew }) } else { None };
    let outlet = |step| if let Step::Output { write, skew } = step { Some((write, skew)) } else { None };
    let inlets: Vec<Inlet> = ends().filter_map(inlet).collect();
    let open = |(write, skew)| Outlet { write, skew, offered: wires.state(Type::BIT, 0, "offered") };
    let outlets: Vec<Outlet> = ends().filter_map(outlet).map(open).collect();

    let accepts = |outlet: &Outlet| {
        wires.implies(outlet.offered, wires.input(Role::Write(outlet.write, Signal::Ready)))
    };
    let accepted: Vec<Value> = outlets.iter().filter(|_| !schedule.protocol.no_stall).map(accepts).collect();
    let enable = wires.all(&accepted);
    let busy = (stages.interval > 1).then(|| wires.state(Type::BIT, 0, "busy"));
    let (mut position, tick) = if region.overlaps {
        take_unstalled(wires, schedule, region, &inlets)
    } else {
        let mut position = Position::new(wires, region, wires.one);
        let mut conditions = vec![enable];
        conditions.extend(busy.map(|busy| wires.not(busy)));
        conditions.extend(channel_conditions(wires, schedule, index, &mut position, links));
        let is_free = wires.all(&conditions);
        let tick = take(wires, schedule, &mut position, &inlets, is_free);
        (position, tick)
    };
    for (channel, link) in schedule.channels.all.iter().zip(links) {
        if channel.from == index {
            let reserves = reserves(wires, &mut position, channel.pattern, channel.send_skew);
            link.reserves = wires.and(tick, reserves);
        } else if channel.to == index {
            let acquires = acquires(wires, &mut position, channel.pattern, channel.receive_skew);
            link.acquires = wires.and(tick, acquires);
        }
    }

    let mut control =
        Control { position, enable: wires.label(enable, "enable"), valid: vec![wires.label(tick, "tick")] };
    if let Some(busy) = busy {
        let [starts, ends] = [0, stages.interval - 1].map(|phase| {
            let flags: Vec<Value> = (0..stages.rounds)
                .map(|round| control.valid(wires, round * stages.interval + phase))
                .collect();
            wires.any(flags)
        });
        let stays = wires.and_not(busy, ends);
        let next = wires.or(starts, stays);
        wires.drive(busy, next, enable);
    }
    outlets
        .iter()
        .for_each(|outlet| control.offer(wires, schedule, outlet, stages.depth, outlets.len() == 1));
    control
}

/// This tick needs room for an item.
pub fn reserves(wires: &mut Wires, position: &mut Position, pattern: Pattern, skew: u32) -> Value {
    match pattern {
        Pattern::Queue { keep, .. } => position.ends_group(wires, skew, keep.into()),
        Pattern::Prefix(items) => position.within(wires, skew, 0, Some(items.into())),
        Pattern::Token | Pattern::Table => position.is_first(wires, skew),
    }
}

/// This tick needs a new item.
fn acquires(wires: &mut Wires, position: &mut Position, pattern: Pattern, skew: u32) -> Value {
    match pattern {
        Pattern::Queue { hold, .. } => position.starts_group(wires, skew, hold),
        Pattern::Prefix(items) => position.within(wires, skew, 0, Some(items.into())),
        Pattern::Token | Pattern::Table => position.is_first(wires, skew),
    }
}

fn channel_conditions(
    wires: &mut Wires,
    schedule: Schedule,
    index: usize,
    position: &mut Position,
    links: &[LinkState],
) -> Vec<Value> {
    let mut conditions = Vec::new();
    for (channel, link) in schedule.channels.all.iter().zip(links) {
        let (needs, has) = match index {
            _ if channel.from == index => {
                (reserves(wires, position, channel.pattern, channel.send_skew), link.has_room())
            }
            _ if channel.to == index => {
                (acquires(wires, position, channel.pattern, channel.receive_skew), link.has_item())
            }
            _ => continue,
        };
        conditions.push(wires.implies(needs, has));
    }
    conditions
}

/// Returns the tick, given whether all else `is_free` for one.
fn take(
    wires: &mut Wires,
    schedule: Schedule,
    position: &mut Position,
    inlets: &[Inlet],
    is_free: Value,
) -> Value {
    let mut offers = Vec::new();
    for inlet in inlets {
        let (needed, stray) = (
            position.is_active(wires, inlet.skew),
            is_stray(wires, schedule, inlet, |wires| position.is_first(wires, inlet.skew)),
        );
        let usable = wires.and_not(wires.input(Role::Read(inlet.read, Signal::Valid)), stray);
        offers.push((needed, stray, wires.implies(needed, usable)));
    }
    let all_there = wires.all(&offers.iter().map(|offer| offer.2).collect::<Vec<_>>());
    let tick = wires.and(is_free, all_there);
    for (inlet, (needed, stray, _)) in inlets.iter().zip(offers) {
        let (valid, takes) = (
            wires.input(Role::Read(inlet.read, Signal::Valid)),
            wires.and(needed, if inlets.len() == 1 { is_free } else { tick }),
        );
        let discards = wires.and(valid, stray);
        let ready = wires.or(takes, discards);
        let ready = wires.and_not(ready, wires.reset);
        wires.output(Role::Read(inlet.read, Signal::Ready), ready);
    }
    tick
}

/// With no back-pressure, the inputs alone decide the ticks.
fn take_unstalled(
    wires: &mut Wires,
    schedule: Schedule,
    region: &Region,
    inlets: &[Inlet],
) -> (Position, Value) {
    let awaits_frame = schedule
        .protocol
        .line_of(&schedule.interface.reads[inlets[0].read as usize])
        .map(|_| wires.state(Type::BIT, 1, "awaits_frame"));
    let valids: Vec<Value> =
        inlets.iter().map(|inlet| wires.input(Role::Read(inlet.read, Signal::Valid))).collect();
    let (all_valid, stray) = (
        wires.all(&valids),
        is_stray(wires, schedule, &inlets[0], |wires| awaits_frame.unwrap_or(wires.zero)),
    );
    let taking = wires.and_not(all_valid, stray);
    let mut position = Position::new(wires, region, taking);
    if let Some(awaits_frame) = awaits_frame {
        let is_last = position.is_last(wires, 0);
        wires.drive(awaits_frame, is_last, taking);
    }
    let tick = position.overlapped_tick(wires).unwrap_or(taking);
    (position, tick)
}

/// A video beat that comes when a frame should start, but does not start one. Dropping it finds the frame.
fn is_stray(
    wires: &mut Wires,
    schedule: Schedule,
    inlet: &Inlet,
    is_first: impl FnOnce(&mut Wires) -> Value,
) -> Value {
    if schedule.protocol.line_of(&schedule.interface.reads[inlet.read as usize]).is_none() {
        return wires.zero;
    }
    let is_first = is_first(wires);
    wires.and_not(is_first, wires.input(Role::Read(inlet.read, Signal::User)))
}

impl Control {
    pub fn tick(&self) -> Value {
        self.valid[0]
    }

    /// A tick is in `stage`.
    pub fn valid(&mut self, wires: &mut Wires, stage: u32) -> Value {
        let origin = std::mem::replace(&mut wires.origin, Origin::NONE);
        while self.valid.len() <= stage as usize {
            let next = wires.state(Type::BIT, 0, "valid");
            wires.drive(next, self.valid[self.valid.len() - 1], self.enable);
            self.valid.push(next);
        }
        wires.origin = origin;
        self.valid[stage as usize]
    }

    /// A tick leaves `stage` in this cycle.
    pub fn moves(&mut self, wires: &mut Wires, stage: u32) -> Value {
        let valid = self.valid(wires, stage);
        if stage == 0 { valid } else { wires.and(self.enable, valid) }
    }

    /// A tick that started with `flag` set leaves `stage` in this cycle.
    pub fn moves_with(&mut self, wires: &mut Wires, stage: u32, flag: Value) -> Value {
        let (moves, flag) = (self.moves(wires, stage), wires.delay(flag, stage, self.enable));
        wires.and(moves, flag)
    }

    /// Drives all of an output port but its data.
    fn offer(&mut self, wires: &mut Wires, schedule: Schedule, outlet: &Outlet, depth: u32, is_alone: bool) {
        let &Outlet { write, skew, offered } = outlet;
        let (is_active, valid) = (self.position.is_active(wires, skew), self.valid(wires, depth - 1));
        let is_active = wires.delay(is_active, depth - 1, self.enable);
        let arrives = wires.and(valid, is_active);
        if is_alone || schedule.protocol.no_stall {
            wires.drive(offered, arrives, self.enable);
        } else {
            // This output may be accepted while another still holds the pipeline.
            let (next, ready) =
                (wires.and(self.enable, arrives), wires.input(Role::Write(write, Signal::Ready)));
            let changes = wires.or(self.enable, ready);
            wires.drive(offered, next, changes);
        }
        let valid = wires.and_not(offered, wires.reset);
        wires.output(Role::Write(write, Signal::Valid), valid);

        let stream = &schedule.interface.writes[write as usize];
        let marks = match schedule.protocol.beats_in_line(stream) {
            Some(line) => [
                Some(self.position.ends_group(wires, skew, line.into())),
                Some(self.position.is_first(wires, skew)),
            ],
            None => [stream.length.count().map(|_| self.position.is_last(wires, skew)), None],
        };
        for (mark, signal) in marks.into_iter().zip([Signal::Last, Signal::User]) {
            if let Some(mark) = mark {
                let mark = wires.delay(mark, depth, self.enable);
                wires.output(Role::Write(write, signal), mark);
            }
        }
        if stream.lanes > 1 {
            let is_short = stream.last_lanes() < stream.lanes;
            let is_last = if is_short { self.position.is_last(wires, skew) } else { wires.zero };
            let is_last = wires.delay(is_last, depth, self.enable);
            let (is_full, bytes) = (wires.not(is_last), stream.ty.storage_bits() / 8);
            let flag = |byte| if byte < stream.last_lanes() * bytes { wires.one } else { is_full };
            let keep = wires.concat(&(0..stream.lanes * bytes).map(flag).collect::<Vec<_>>());
            wires.output(Role::Write(write, Signal::Keep), keep);
        }
    }
}
