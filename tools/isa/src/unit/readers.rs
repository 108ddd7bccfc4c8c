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
    /// Whether the spare register is empty, and so the stages before it move.
    advances: Value,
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
        let [valid, advances] = [("operand_valid", 0), ("advances", 1)]
            .map(|(label, first)| wires.state(Type::BIT, first, label));
        Reader { transfers, valid, data, readiness: Vec::new(), advances }
    }

    /// Returns whether every beat has been taken.
    pub fn close(&self, wires: &mut Wires, source: Source, start: Value) -> Value {
        let beats = Countdown::open(wires, &self.transfers);
        let fetches = wires.and(beats.has_more, self.advances);
        beats.close(wires, &self.transfers, start, fetches);
        let address = flow::cursor(wires, &self.transfers, start, fetches);
        let word = match source {
            Source::File(banks) => banks.read(wires, Access { enable: fetches, address }),
            Source::Word(word) => word,
        };
        let (fetched, fetched_at) = (wires.state(Type::BIT, 0, "fetched"), wires.register(address, fetches));
        wires.drive(fetched, beats.has_more, self.advances);
        let is_empty = self.deliver(wires, fetched, word, Some(fetched_at));
        let is_fetching = wires.or(beats.has_more, fetched);
        wires.and_not(is_empty, is_fetching)
    }

    /// Requests run ahead of their answers, as far as memory lets them.
    pub fn close_on_memory(&self, wires: &mut Wires, answers: Answers, start: Value) -> Loads {
        let (transfers, answer_ready) = (&self.transfers, self.advances);
        let [requests, awaited] = [(); 2].map(|()| Countdown::open(wires, transfers));
        let (asks, receives) =
            (wires.and(requests.has_more, answers.request_ready), wires.and(answers.valid, answer_ready));
        requests.close(wires, transfers, start, asks);
        awaited.close(wires, transfers, start, receives);
        let (address, is_empty) = (
            flow::cursor(wires, transfers, start, asks),
            self.deliver(wires, answers.valid, answers.data, None),
        );
        Loads {
            valid: requests.has_more,
            address,
            answer_ready,
            is_finished: wires.and_not(is_empty, awaited.has_more),
        }
    }

    /// Takes a word to the pipelines, and returns whether none is on its way.
    ///
    /// A block RAM takes most of a cycle, so the word has a register before it is aligned. Pipelines say late in a cycle
    /// whether they are ready, so a beat that they refuse waits in a spare register, and all before it stops a cycle later.
    fn deliver(&self, wires: &mut Wires, valid: Value, word: Value, address: Option<Value>) -> Value {
        let (held, loads) = (wires.state(Type::BIT, 0, "word_valid"), wires.and(valid, self.advances));
        wires.drive(held, valid, self.advances);
        let mut beat = wires.register(word, loads);
        if let Some(address) = address.map(|address| wires.register(address, loads)) {
            beat = aligned(wires, beat, address, flow::beat_range(&self.transfers).1);
        }
        let beat = wires.fit(beat, wires.ty(self.data));
        let (spare, is_taken) =
            (wires.register(beat, self.advances), wires.one_of(Type::BIT, &self.readiness));
        let (is_free, has_beat) = (wires.implies(self.valid, is_taken), wires.implies(self.advances, held));
        let (next, advances) = (wires.select(self.advances, beat, spare), wires.implies(has_beat, is_free));
        flow::load(wires, self.data, next, is_free);
        wires.drive(self.valid, has_beat, is_free);
        wires.drive(self.advances, advances, wires.one);
        let is_busy = wires.or(has_beat, self.valid);
        wires.not(is_busy)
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
