//! Streams of operands, from a register file, an integer register or memory.

use tybec_driver::ir::{Type, Value};
use tybec_sched::{Access, Wires};

use super::flow::{self, Countdown, Transfer};
use super::writers::Banks;

/// Its beat comes straight from a register, which keeps the last one. So it can stand for a scalar too.
pub struct Reader {
    pub transfers: Vec<Transfer>,
    pub valid: Value,
    pub data: Value,
    /// For each transfer, whether its pipeline would take a beat.
    pub readiness: Vec<(Value, Value)>,
}

pub enum Source<'a> {
    File(&'a Banks),
    Word(Value),
}

/// What a reader gets from memory.
#[derive(Clone, Copy)]
pub struct Answers {
    pub request_ready: Value,
    pub valid: Value,
    pub data: Value,
}

/// What it asks.
pub struct Loads {
    pub valid: Value,
    pub address: Value,
    pub answer_ready: Value,
    pub is_finished: Value,
}

impl Reader {
    pub fn open(wires: &mut Wires, transfers: Vec<Transfer>) -> Reader {
        let data = flow::open_register(wires, 8 * flow::beat_range(&transfers).0, "operand");
        Reader { transfers, valid: wires.state(Type::BIT, 0, "operand_valid"), data, readiness: Vec::new() }
    }

    /// Returns whether every beat has been taken.
    pub fn close(&self, wires: &mut Wires, source: Source, start: Value) -> Value {
        let (advances, beats) = (self.advances(wires), Countdown::open(wires, &self.transfers));
        let fetches = wires.and(beats.has_more, advances);
        beats.close(wires, &self.transfers, start, fetches);
        let address = flow::cursor(wires, &self.transfers, start, fetches);
        let word = match source {
            Source::File(banks) => banks.read(wires, Access { enable: fetches, address }),
            Source::Word(word) => word,
        };
        let (fetched, fetched_at) = (wires.state(Type::BIT, 0, "fetched"), wires.register(address, fetches));
        wires.drive(fetched, beats.has_more, advances);
        let beat = aligned(wires, word, fetched_at, flow::beat_range(&self.transfers).1);
        self.take(wires, fetched, beat, advances);
        let is_busy = wires.any([beats.has_more, fetched, self.valid]);
        wires.not(is_busy)
    }

    /// Requests run ahead of their answers, as far as memory lets them.
    pub fn close_on_memory(&self, wires: &mut Wires, answers: Answers, start: Value) -> Loads {
        let (advances, transfers) = (self.advances(wires), &self.transfers);
        let [requests, awaited] = [(); 2].map(|()| Countdown::open(wires, transfers));
        let (asks, receives) =
            (wires.and(requests.has_more, answers.request_ready), wires.and(answers.valid, advances));
        requests.close(wires, transfers, start, asks);
        awaited.close(wires, transfers, start, receives);
        self.take(wires, answers.valid, answers.data, advances);
        let (address, is_busy) =
            (flow::cursor(wires, transfers, start, asks), wires.or(awaited.has_more, self.valid));
        Loads { valid: requests.has_more, address, answer_ready: advances, is_finished: wires.not(is_busy) }
    }

    fn advances(&self, wires: &mut Wires) -> Value {
        let is_taken = wires.one_of(Type::BIT, &self.readiness);
        wires.implies(self.valid, is_taken)
    }

    fn take(&self, wires: &mut Wires, valid: Value, beat: Value, advances: Value) {
        let (beat, enable) = (wires.fit(beat, wires.ty(self.data)), wires.and(valid, advances));
        flow::load(wires, self.data, beat, enable);
        wires.drive(self.valid, valid, advances);
    }
}

/// The word with the beat at `address` in its low bytes. Beats are aligned, so each step moves only a half.
fn aligned(wires: &mut Wires, word: Value, address: Value, least_bytes: u32) -> Value {
    let half = wires.ty(word).bits() / 2;
    if half < 8 * least_bytes {
        return word;
    }
    let (low, high) = (wires.field(word, 0, half), wires.field(word, half, half));
    let is_high = wires.field(address, (half / 8).ilog2(), 1);
    let low = wires.select(is_high, high, low);
    let low = aligned(wires, low, address, least_bytes);
    wires.concat(&[low, high])
}
