//! Where results go: a register file, memory, or back to the core. No writer ever stalls a pipeline.

use tybec_driver::ir::{Arith, Cond, Type, Value};
use tybec_sched::{Access, Wires};

use super::control::Control;
use super::flow::{self, Countdown, Transfer};

/// An output of a pipeline.
#[derive(Clone, Copy)]
pub struct Output {
    pub transfer: Transfer,
    pub valid: Value,
    pub data: Value,
    /// Whether it must wait until all operands have been read.
    pub is_held: bool,
    pub extends_sign: bool,
}

/// The beats of the active output, each with its address.
pub struct Writes {
    pub valid: Value,
    pub address: Value,
    pub data: Value,
    pub is_finished: Value,
}

/// A register file's write port. A word is cut into banks, so that a narrow beat writes only its own part.
pub struct Banks {
    words: u32,
    word_bytes: u32,
    banks: Vec<(Access, Value)>,
}

fn transfers(outputs: &[Output]) -> Vec<Transfer> {
    outputs.iter().map(|output| output.transfer).collect()
}

/// Whether a beat arrives, and whether more will. A pipeline with no input would go on to another run.
fn arrivals(wires: &mut Wires, outputs: &[Output], start: Value) -> (Value, Value) {
    let (transfers, flags) =
        (transfers(outputs), outputs.iter().map(|output| (output.transfer.active, output.valid)));
    let (valid, beats) =
        (wires.one_of(Type::BIT, &flags.collect::<Vec<_>>()), Countdown::open(wires, &transfers));
    let arrives = wires.and(valid, beats.has_more);
    beats.close(wires, &transfers, start, arrives);
    (arrives, beats.has_more)
}

/// The value for `rd`, and whether it is complete. Beats shift in from the top.
pub fn result(wires: &mut Wires, outputs: &[Output], xlen: u32, start: Value) -> (Value, Value) {
    let (value, (arrives, has_more)) =
        (flow::open_register(wires, xlen, "result"), arrivals(wires, outputs, start));
    let shifted = |&Output { transfer, data, extends_sign, .. }: &Output| {
        let (beat, all) = (8 * transfer.beat_bytes, 8 * transfer.beat_bytes * transfer.beats);
        let earlier = (beat < all).then(|| wires.field(value, beat, all - beat));
        let joined = wires.concat(&earlier.into_iter().chain([data]).collect::<Vec<_>>());
        (transfer.active, wires.fit(joined, Type::int(all, extends_sign)))
    };
    let options: Vec<_> = outputs.iter().map(shifted).collect();
    let next = wires.one_of(Type::unsigned(xlen), &options);
    flow::load(wires, value, next, arrives);
    (value, wires.not(has_more))
}

/// Passes beats through a queue, which has room for all that may have to wait. With no `ready`, only held ones do.
pub fn queue(
    wires: &mut Wires,
    outputs: &[Output],
    word_bytes: u32,
    ready: Option<Value>,
    control: &Control,
) -> Writes {
    let waiting = outputs.iter().filter(|output| output.is_held || ready.is_some());
    let depth = waiting.map(|output| output.transfer.beats).fold(2, u32::max).next_power_of_two();
    let ((arrives, has_more), ready) = (arrivals(wires, outputs, control.start), ready.unwrap_or(wires.one));
    let (valid, pointer) = (wires.state(Type::BIT, 0, "write_valid"), Type::unsigned(depth.ilog2() + 1));
    let [head, tail] = ["write_at", "read_at"].map(|label| wires.state(pointer, 0, label));
    let is_held =
        wires.any(outputs.iter().filter(|output| output.is_held).map(|output| output.transfer.active));
    let is_waiting = wires.logic(Arith::Cmp(Cond::Ne), Type::BIT, &[head, tail]);
    let (is_free, advances) = (wires.implies(is_held, control.all_read), wires.implies(valid, ready));
    let leaves = wires.all(&[is_waiting, is_free, advances]);
    wires.drive(valid, leaves, advances);
    let [write, read] = [(head, arrives), (tail, leaves)].map(|(address, enable)| {
        let next = wires.successor(address, wires.zero);
        wires.drive(address, next, enable);
        Access { enable, address }
    });
    let (word, kind) =
        (spread(wires, outputs, word_bytes), wires.target.memory.kind(depth.into(), 8 * word_bytes));
    let (is_written, is_busy) = (wires.and(valid, ready), wires.any([has_more, is_waiting, valid]));
    Writes {
        valid,
        address: flow::cursor(wires, &transfers(outputs), control.start, is_written),
        data: wires.memory(depth, kind, word, write, read),
        is_finished: wires.not(is_busy),
    }
}

/// The active output's beat, repeated to fill a word.
fn spread(wires: &mut Wires, outputs: &[Output], word_bytes: u32) -> Value {
    let mut word: Option<Value> = None;
    for bytes in (0..=word_bytes.ilog2()).map(|power| 1 << power) {
        let alike = outputs.iter().filter(|output| output.transfer.beat_bytes == bytes);
        let narrower = word.map(|half| (wires.one, wires.concat(&[half, half])));
        let options: Vec<_> =
            alike.map(|output| (output.transfer.active, output.data)).chain(narrower).collect();
        word = (!options.is_empty()).then(|| wires.one_of(Type::unsigned(8 * bytes), &options));
    }
    word.expect("a beat fits in a word")
}

impl Banks {
    pub fn new(
        wires: &mut Wires,
        outputs: &[Output],
        writes: &Writes,
        file_bytes: u32,
        start: Value,
    ) -> Banks {
        let (transfers, word_bytes) = (transfers(outputs), wires.ty(writes.data).bits() / 8);
        let bank_bytes = flow::beat_range(&transfers).1;
        // The bits of an address that tell beats of this size apart.
        let telling = flow::chosen(wires, &transfers, |each| word_bytes - each.beat_bytes);
        let (telling, ty) = (wires.register(telling, start), wires.ty(telling));
        let mut whole = Banks { words: file_bytes / word_bytes, word_bytes, banks: Vec::new() };
        for first in (0..word_bytes).step_by(bank_bytes as usize) {
            let own = wires.constant(ty, first);
            let difference = wires.logic(Arith::Xor, ty, &[writes.address, own]);
            let difference = wires.logic(Arith::And, ty, &[difference, telling]);
            let is_here = if bank_bytes == word_bytes { wires.one } else { wires.equals(difference, 0) };
            let access = whole.by_word(wires, Access { enable: writes.valid, address: writes.address });
            let access = Access { enable: wires.and(access.enable, is_here), ..access };
            whole.banks.push((access, wires.field(writes.data, 8 * first, 8 * bank_bytes)));
        }
        whole
    }

    /// The word that holds a byte's address, from a copy of the file that is this reader's own.
    pub fn read(&self, wires: &mut Wires, access: Access) -> Value {
        let read = self.by_word(wires, access);
        let bank = |&(write, data): &(Access, Value)| {
            let kind = wires.target.memory.kind(self.words.into(), wires.ty(data).bits());
            wires.memory(self.words, kind, data, write, read)
        };
        let parts: Vec<Value> = self.banks.iter().map(bank).collect();
        wires.concat(&parts)
    }

    fn by_word(&self, wires: &mut Wires, access: Access) -> Access {
        Access { address: wires.field(access.address, self.word_bytes.ilog2(), self.words.ilog2()), ..access }
    }
}
