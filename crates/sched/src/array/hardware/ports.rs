//! An array's streams. The whole array waits for an input that is not there, and for an output that is not taken.

use tybec_ir::netlist::{Role, Signal};
use tybec_ir::{Stream, Type, Value};

use super::decoder::Decoded;
use super::{Parts, Write};
use crate::array::machine::Machine;
use crate::array::program::{ENDS_BEAT, IS_NEGATED, MOVES, STORES};

/// The flags that stop the array, which are driven last of all.
pub struct Handshakes {
    takes: Vec<Value>,
    offers: Vec<Value>,
    pub enable: Value,
}

impl Handshakes {
    pub fn new(wires: &mut crate::hardware::Wires, machine: &Machine) -> Handshakes {
        let takes: Vec<Value> =
            machine.ports.reads.iter().map(|_| wires.state(Type::BIT, 0, "takes")).collect();
        let offers: Vec<Value> =
            machine.ports.writes.iter().map(|_| wires.state(Type::BIT, 0, "offered")).collect();
        let valids = takes.iter().zip(0..).map(|(&takes, port)| (takes, Role::Read(port, Signal::Valid)));
        let readies =
            offers.iter().zip(0..).map(|(&offered, port)| (offered, Role::Write(port, Signal::Ready)));
        let conditions: Vec<Value> =
            valids.chain(readies).map(|(needs, role)| wires.implies(needs, wires.input(role))).collect();
        let enable = wires.all(&conditions);
        Handshakes { takes, offers, enable: wires.label(enable, "enable") }
    }

    /// Returns the write port of each lane of each of the input's banks.
    pub fn input(
        &self,
        parts: &mut Parts,
        machine: &Machine,
        port: usize,
        tracks: &[Decoded],
    ) -> Vec<Vec<Write>> {
        let (stream, wires) = (&machine.ports.reads[port], &mut *parts.wires);
        // The track's own flag is made after the enable, so this register stands in for it.
        let twin = wires.netlist.cells.operands(tracks[0].flag(MOVES)).to_vec();
        wires.netlist.cells.connect(self.takes[port], &twin);
        let ready = wires.and(self.takes[port], self.enable);
        let ready = wires.and_not(ready, wires.reset);
        wires.output(Role::Read(port as u32, Signal::Ready), ready);

        let beat = wires.input(Role::Read(port as u32, Signal::Data));
        let part = |(track, part): (&Decoded, u32)| {
            let element = parts.wires.field(beat, part * stream.ty.storage_bits(), stream.ty.bits());
            [element, track.flag(STORES), track.fields[0], track.fields[1], track.fields[2]]
                .map(|cell| parts.later(cell, 1))
        };
        let arriving: Vec<_> = tracks.iter().zip(0..).map(part).collect();
        let width = stream.length.elements(0) / u64::from(machine.problems);
        let mut write = |bank: u64, lane: u64| {
            let [data, stores, banks, lanes, address] =
                arriving[((lane * width + bank) % u64::from(stream.lanes)) as usize];
            let flags = [stores, parts.wires.is(banks, bank), parts.wires.is(lanes, lane), parts.enable];
            Write { enable: parts.wires.all(&flags), address, data }
        };
        (0..machine.input_banks[port].len() as u64)
            .map(|bank| (0..machine.lanes.into()).map(|lane| write(bank, lane)).collect())
            .collect()
    }

    /// `tap` holds every lane of the word that the track asked for.
    pub fn output(&self, parts: &mut Parts, machine: &Machine, port: usize, track: &Decoded, tap: Value) {
        let (stream @ &Stream { ty, lanes, .. }, offered, lead) =
            (&machine.ports.writes[port], self.offers[port], machine.lead());
        let [moves, is_negated, lane, part] =
            [track.flag(MOVES), track.flag(IS_NEGATED), track.fields[1], track.fields[2]]
                .map(|cell| parts.later(cell, lead));
        let ends_beat = parts.control_later(track.flag(ENDS_BEAT), lead);
        let words = parts.lanes_of(tap, machine);
        let word = parts.wires.pick(lane, &words);
        let (element, wires) = (parts.operand(word, ty, is_negated), &mut *parts.wires);
        let mut hold = |nth: u32| {
            let flags = [self.enable, moves, wires.is(part, nth.into())];
            let loads = wires.all(&flags);
            let held = wires.register(element, loads);
            let held = wires.fit(held, ty.as_int());
            wires.fit(held, Type::int(ty.storage_bits(), ty.is_signed()))
        };
        let beat: Vec<Value> = (0..lanes).map(&mut hold).collect();
        let role = |signal| Role::Write(port as u32, signal);
        let (arrives, ready) = (wires.and(self.enable, ends_beat), wires.input(role(Signal::Ready)));
        let changes = wires.or(self.enable, ready);
        wires.drive(offered, arrives, changes);
        let (beats, leaves) = (stream.beat_count(0), wires.and(offered, ready));
        let sent = wires.pointer(beats as u32, leaves, "sent");
        let bytes = Type::unsigned(stream.data_bits() / 8);
        let signals = [
            (Signal::Data, wires.concat(&beat)),
            (Signal::Valid, wires.and_not(offered, wires.reset)),
            (Signal::Last, wires.is(sent, beats - 1)),
            (Signal::Keep, wires.constant(bytes, -1)),
        ];
        signals
            .into_iter()
            .filter(|signal| lanes > 1 || signal.0 != Signal::Keep)
            .for_each(|(signal, cell)| wires.output(role(signal), cell));
    }
}
