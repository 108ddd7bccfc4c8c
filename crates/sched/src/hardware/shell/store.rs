//! The memory of an input, of an output, or of an output and the input that it feeds.
//!
//! A RAM has one port each way, so there is a copy for each pair of a writing and a reading stream. Writers never
//! overlap and their copies start as zeros, so a reader joins them with `or`. The host shares the first of each side's
//! ports, while the unit is at rest.

use tybec_ir::netlist::{Cell, Role, Signal};
use tybec_ir::shell::{Shell, Slot};
use tybec_ir::{Arith, Array, Feed, Interface, Origin, Stream, Type, Value};

use super::bus::Request;
use super::sequencer::Phases;
use super::{Core, under};
use crate::hardware::storage::{Access, address_type};
use crate::hardware::wires::Wires;

/// The positions of an input and of an output, of which a store has one or both.
pub type Pair = (Option<usize>, Option<usize>);

pub struct Store<'a> {
    array: &'a Array,
    slot: Slot,
    is_input: bool,
    /// With both an input and an output there are two halves: one to read, and one to write for the next pass.
    is_fed: bool,
    readers: Vec<Reader<'a>>,
    writers: Vec<(u32, &'a Stream)>,
}

struct Reader<'a> {
    /// `None` if only the host reads.
    stream: Option<(u32, &'a Stream)>,
    /// By lane and word: the register that holds the next beat.
    row: Vec<Vec<Value>>,
}

/// A port that writes rows.
struct Writer {
    address: Value,
    /// By lane and word: the enable and the data.
    words: Vec<Vec<(Value, Value)>>,
}

pub fn pairs(interface: &Interface, feeds: &[Feed]) -> Vec<Pair> {
    let feeder = |input| feeds.iter().find(|feed| feed.input == input).map(|feed| feed.output);
    let alone = (0..interface.outputs.len()).filter(|&output| feeds.iter().all(|feed| feed.output != output));
    let inputs = (0..interface.inputs.len()).map(|input| (Some(input), feeder(input)));
    inputs.chain(alone.map(|output| (None, Some(output)))).collect()
}

/// The bits of each word that an element has any in.
fn word_bits(ty: Type) -> impl Iterator<Item = u32> {
    (0..ty.bits()).step_by(32).map(move |from| (ty.bits() - from).min(32))
}

impl<'a> Store<'a> {
    /// Makes only the registers that the core reads.
    pub fn new(
        wires: &mut Wires,
        interface: &'a Interface,
        shell: &Shell,
        (input, output): Pair,
    ) -> Store<'a> {
        let own = input.map(|input| (&interface.inputs[input], shell.inputs[input]));
        let (array, slot) = own
            .or(output.map(|output| (&interface.outputs[output], shell.outputs[output])))
            .expect("it has an array");
        let streams =
            |all: &'a [Stream], array| (0..).zip(all).filter(move |(_, stream)| Some(stream.array) == array);
        let mut reads: Vec<_> = streams(&interface.reads, input).map(Some).collect();
        reads.resize(reads.len().max(1), None);
        wires.origin = array.origin;
        let reader = |stream: Option<(u32, &'a Stream)>| {
            let mut lane = || {
                word_bits(array.ty)
                    .map(|bits| wires.push(Cell::Register, Type::unsigned(bits), &[]))
                    .collect()
            };
            let row: Vec<Vec<Value>> = (0..slot.lanes).map(|_| lane()).collect();
            let stored = |words: &Vec<Value>| {
                let element = wires.concat(words);
                wires.fit(element, Type::unsigned(array.ty.storage_bits()))
            };
            let lanes: Vec<Value> = row.iter().map(stored).collect();
            let (beat, scalar) = (wires.concat(&lanes), input.map(|input| Role::Scalar(input as u32)));
            let role = stream.map(|(read, _)| Role::Read(read, Signal::Data)).or(scalar);
            role.into_iter().for_each(|role| wires.supply(role, beat));
            Reader { stream, row }
        };
        let (readers, writers) =
            (reads.into_iter().map(reader).collect(), streams(&interface.writes, output).collect());
        wires.origin = Origin::NONE;
        Store {
            array,
            slot,
            is_input: input.is_some(),
            is_fed: input.and(output).is_some(),
            readers,
            writers,
        }
    }

    /// Builds the RAMs. Returns the word that the host addresses.
    pub fn connect(&self, wires: &mut Wires, phases: &Phases, request: &Request, core: &Core) -> Value {
        wires.origin = self.array.origin;
        let (host_row, host_word) = request.place(wires, self.slot);
        let host_row = wires.fit(host_row, address_type(self.slot.rows()));
        let at_rest = self.host_writer(wires, phases, request, (host_row, host_word));
        let stream_writer =
            |(nth, &stream)| self.stream_writer(wires, phases, core, stream, (&at_rest, nth == 0));
        let writers: Vec<Writer> = self.writers.iter().enumerate().map(stream_writer).collect();
        let writers = if writers.is_empty() { vec![at_rest] } else { writers };
        let (depth, other_half) = (
            self.slot.rows() << u32::from(self.is_fed),
            wires.logic(Arith::Xor, Type::BIT, &[phases.half, phases.busy]),
        );
        let in_half =
            |wires: &mut Wires, half, row| if self.is_fed { wires.concat(&[half, row]) } else { row };
        for Reader { stream, row } in &self.readers {
            let (enable, address) = stream.map_or((wires.one, host_row), |(read, stream)| {
                let enable = wires.or(phases.resting, core[&Role::Read(read, Signal::Ready)]);
                let own = self.generator(wires, stream, enable, phases.parked);
                (
                    enable,
                    if *row == self.readers[0].row {
                        wires.select(phases.parked, host_row, own)
                    } else {
                        own
                    },
                )
            });
            let read = Access { enable, address: in_half(wires, phases.half, address) };
            for (lane, words) in row.iter().enumerate() {
                for (word, &register) in words.iter().enumerate() {
                    let (ty, mut joined) = (wires.ty(register), None);
                    for writer in &writers {
                        let (enable, data) = writer.words[lane][word];
                        let write = Access { enable, address: in_half(wires, other_half, writer.address) };
                        let copy = match depth {
                            // An array may be shorter than its one row.
                            _ if enable == wires.zero => wires.constant(ty, 0),
                            1 => wires.register(data, enable),
                            _ => wires.memory(
                                depth,
                                wires.target.memory.kind(depth.into(), ty.bits()),
                                data,
                                write,
                                read,
                            ),
                        };
                        joined =
                            Some(joined.map_or(copy, |others| wires.logic(Arith::Or, ty, &[others, copy])));
                    }
                    wires.netlist.cells.connect(register, &[joined.expect("there is a writer"), read.enable]);
                }
            }
        }
        let mut words = Vec::new();
        for lane in &self.readers[0].row {
            let element = wires.concat(lane);
            let element = wires.fit(element, self.array.ty.as_int());
            let extended = wires.fit(element, Type::unsigned(32 * self.slot.words));
            words.extend((0..self.slot.words).map(|word| wires.field(extended, 32 * word, 32)));
        }
        let word = wires.choose(host_word, &words);
        wires.origin = Origin::NONE;
        word
    }

    /// What writes while the core rests: the host, and the clearing before a pass.
    fn host_writer(
        &self,
        wires: &mut Wires,
        phases: &Phases,
        request: &Request,
        (row, word): (Value, Value),
    ) -> Writer {
        let clears = if self.writers.is_empty() { wires.zero } else { phases.clearing };
        let (zero, cleared_row) =
            (wires.constant(Type::unsigned(32), 0), wires.fit(phases.cleared_row, wires.ty(row)));
        let data = if self.is_input { wires.select(clears, zero, request.data) } else { zero };
        let mut port = |position: u32, bits: u32| {
            let writes = if self.is_input {
                request.writes(wires, self.slot.base, (word, position))
            } else {
                wires.zero
            };
            (wires.or(writes, clears), wires.field(data, 0, bits))
        };
        let lane = |lane| {
            word_bits(self.array.ty).zip(lane * self.slot.words..).map(|(bits, at)| port(at, bits)).collect()
        };
        let words = (0..self.slot.lanes).map(lane).collect();
        Writer { address: wires.select(clears, cleared_row, row), words }
    }

    /// The host's data goes to the first writer's copies, and zeros to the others'.
    fn stream_writer(
        &self,
        wires: &mut Wires,
        phases: &Phases,
        core: &Core,
        (write, stream): (u32, &Stream),
        (at_rest, is_first): (&Writer, bool),
    ) -> Writer {
        let port = |signal| core.get(&Role::Write(write, signal)).copied();
        let [beat, valid] =
            [Signal::Data, Signal::Valid].map(|signal| port(signal).expect("every output has it"));
        let is_shared = at_rest.words[0][0].0 != wires.zero;
        let (own, is_resting) = (
            self.generator(wires, stream, valid, phases.resting),
            if is_shared { phases.resting } else { wires.zero },
        );
        let lane = |(others, lane): (&Vec<(Value, Value)>, u32)| {
            let from = lane * stream.ty.storage_bits();
            let is_used = port(Signal::Keep).map_or(wires.one, |keep| wires.field(keep, from / 8, 1));
            let writes = wires.and(valid, is_used);
            let word = |(&(enable, data), word): (&(Value, Value), u32)| {
                let ty = wires.ty(data);
                let (result, zero) = (wires.field(beat, from + 32 * word, ty.bits()), wires.constant(ty, 0));
                (
                    wires.or(enable, writes),
                    wires.select(is_resting, if is_first { data } else { zero }, result),
                )
            };
            others.iter().zip(0..).map(word).collect()
        };
        let words = at_rest.words.iter().zip(0..).map(lane).collect();
        Writer { address: wires.select(is_resting, at_rest.address, own), words }
    }

    /// The row of a stream's next beat.
    fn generator(&self, wires: &mut Wires, stream: &Stream, steps: Value, restart: Value) -> Value {
        let ty = address_type(self.slot.rows());
        let (row, stride) =
            (wires.state(ty, stream.start / stream.lanes, "row"), wires.constant(ty, stream.stride));
        let next = wires.logic(Arith::Add, ty, &[row, stride]);
        under(wires, restart, |wires| wires.drive(row, next, steps));
        row
    }
}
