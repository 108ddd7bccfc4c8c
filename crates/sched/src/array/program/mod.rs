//! A schedule as the contents of the program memory.
//!
//! Each part of the array has a *track*: in each cycle, some flags and the numbers in some *fields*.

mod track;

use self::track::Word;
pub use self::track::{Code, Format, Track};
use super::machine::Machine;
use super::schedule::{LAST, PORTS, Schedule, Source};

/// A tile's fields: for each port, its place in the windows or its bus; and then these addresses.
pub const LOCAL_FIELD: usize = PORTS;
pub const RESULT_FIELD: usize = PORTS + 1;

/// A tile's flags. There is one of the first two for each port.
pub const IS_NEGATED: usize = 2;
pub const IS_WIRED: usize = IS_NEGATED + PORTS;
pub const WRITES: usize = 0;
pub const IS_LOCAL: usize = 1;
/// The result takes the place of the last operand.
pub const ACCUMULATES: usize = IS_WIRED + PORTS;

/// Each has a flag for whether it sends, and two fields: the outlet and the address.
pub const BUSES_IN_TRACK: usize = 2;

/// A port's flags. An input's fields are the bank, the lane and the address, and an output's the bus, the lane and the part.
pub const MOVES: usize = 0;
pub const STORES: usize = 1;
pub const ENDS_BEAT: usize = 1;

pub struct Program {
    pub tiles: Vec<Track>,
    /// These are a cycle ahead, as an address must first find its outlet.
    pub buses: Vec<Track>,
    /// By port, and for an input by part.
    pub inputs: Vec<Vec<Track>>,
    pub outputs: Vec<Track>,
    pub period: u32,
}

impl Program {
    pub fn new(machine: &Machine, schedule: &Schedule) -> Program {
        let blank = |tracks: usize| vec![Vec::<(u32, Word)>::new(); tracks];
        let encode = |tracks: Vec<Vec<(u32, Word)>>| -> Vec<Track> {
            tracks.iter().map(|words| Track::new(words, schedule.period)).collect()
        };
        let mut tiles = blank(machine.tiles.len());
        for issue in &schedule.issues {
            let mut word = Word::default();
            for (port, source) in issue.sources.into_iter().enumerate() {
                word.flags |= u32::from(issue.is_negated[port]) << (IS_NEGATED + port);
                match source {
                    Source::Window(place) => word.set(0, port, place),
                    Source::Bus(bus) => word.set(0, port, bus.into()),
                    Source::Local(address) => word.set(1 << IS_LOCAL, LOCAL_FIELD, address),
                    Source::Wired => word.flags |= 1 << (IS_WIRED + port),
                }
            }
            match issue.sources[LAST] == Source::Local(issue.address) {
                true => word.flags |= 1 << WRITES | 1 << ACCUMULATES,
                false => word.set(1 << WRITES, RESULT_FIELD, issue.address),
            }
            tiles[usize::from(issue.tile)].push((issue.cycle, word));
        }
        let mut buses = blank((machine.buses as usize).div_ceil(BUSES_IN_TRACK));
        for send in &schedule.sends {
            let (track, nth) =
                (&mut buses[usize::from(send.bus) / BUSES_IN_TRACK], usize::from(send.bus) % BUSES_IN_TRACK);
            track.extend(
                track
                    .last()
                    .is_none_or(|last| last.0 + 1 < send.cycle)
                    .then(|| (send.cycle - 1, Word::default())),
            );
            let (_, word) = track.last_mut().expect("it has this cycle");
            word.set(1 << nth, 2 * nth, send.outlet);
            word.set(1 << nth, 2 * nth + 1, send.address);
        }
        let mut inputs: Vec<_> = machine.ports.reads.iter().map(|read| blank(read.lanes as usize)).collect();
        for arrival in &schedule.arrivals {
            let word = arrival.place.map_or(Word::of(1 << MOVES, []), |(bank, address)| {
                Word::of(
                    1 << MOVES | 1 << STORES,
                    [(bank - machine.input_banks[arrival.port].start) as u32, arrival.lane, address],
                )
            });
            inputs[arrival.port][arrival.part as usize].push((arrival.cycle, word));
        }
        let mut outputs = blank(machine.ports.writes.len());
        for departure in &schedule.departures {
            let ends_beat = departure.part + 1 == machine.ports.writes[departure.port].lanes;
            let flags = 1 << MOVES
                | u32::from(ends_beat) << ENDS_BEAT
                | u32::from(departure.is_negated) << IS_NEGATED;
            outputs[departure.port].push((
                departure.cycle,
                Word::of(flags, [departure.bus.into(), departure.lane, departure.part]),
            ));
        }
        let [tiles, buses, outputs] = [tiles, buses, outputs].map(encode);
        Program {
            tiles,
            buses,
            inputs: inputs.into_iter().map(encode).collect(),
            outputs,
            period: schedule.period,
        }
    }

    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        [&self.tiles, &self.buses, &self.outputs].into_iter().chain(&self.inputs).flatten()
    }

    pub fn bits(&self) -> u64 {
        self.tracks().map(Track::bits).sum()
    }
}
