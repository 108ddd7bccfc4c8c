//! The AXI4-Lite port. It serves one transfer at a time, and holds its address throughout.

use tybec_ir::netlist::Role;
use tybec_ir::shell::{Bus, Shell, Slot};
use tybec_ir::{Arith, Cond, Type, Value, bits_for};

use crate::hardware::wires::Wires;

/// The cycles from an address to a memory's row.
const FETCH_CYCLES: u32 = 2;

pub struct Request {
    address: Value,
    pub data: Value,
    /// By slot: a word is written to it in this cycle.
    writes: Vec<Value>,
    slot_bits: u32,
    is_idle: Value,
    /// The cycles in which a transfer is accepted.
    takes_write: Value,
    takes_read: Value,
    /// From the cycle after that.
    is_refused: Value,
}

impl Request {
    pub fn new(wires: &mut Wires, shell: &Shell, busy: Value) -> Request {
        let mut port = |wire, bits| wires.add_input(Role::Host(wire), bits);
        let [write_at, read_at] = [Bus::AwAddr, Bus::ArAddr].map(|wire| port(wire, shell.address_bits));
        let (data, strobes) = (port(Bus::WData, 32), port(Bus::WStrb, 4));
        let [has_address, has_data, wants_read] =
            [Bus::AwValid, Bus::WValid, Bus::ArValid].map(|wire| port(wire, 1));
        let (is_idle, wants_write) =
            (wires.state(Type::BIT, 1, "bus_is_idle"), wires.and(has_address, has_data));
        let only_reads = wires.and_not(wants_read, wants_write);
        let [takes_write, takes_read] =
            [(wants_write, "takes_write"), (only_reads, "takes_read")].map(|(wants, label)| {
                let takes = wires.and(is_idle, wants);
                wires.later(takes, label)
            });
        for (wire, cell) in
            [(Bus::AwReady, takes_write), (Bus::WReady, takes_write), (Bus::ArReady, takes_read)]
        {
            wires.output(Role::Host(wire), cell);
        }
        let (address, is_whole) = (wires.select(wants_write, write_at, read_at), wires.equals(strobes, 0xf));
        let [address, data, is_whole] = [address, data, is_whole].map(|cell| wires.register(cell, is_idle));

        let (slot, word) =
            (slot_of(wires, address, shell.slot_bits), wires.field(address, 2, shell.slot_bits - 2));
        let is_at_rest = wires.not(busy);
        let may_write = wires.all(&[takes_write, is_whole, is_at_rest]);
        let lasts = shell.inputs.iter().chain(&shell.outputs).map(|slot| slot.last_word());
        let (mut writes, mut reads) = (Vec::new(), Vec::new());
        for (nth, last) in [Shell::SWEEPS].into_iter().chain(lasts).enumerate() {
            let mut reaches = |last: u64| {
                let (is_chosen, is_inside) =
                    (wires.equals(slot, nth as u64), wires.is_at_most(word, (last / 4).into()));
                wires.and(is_chosen, is_inside)
            };
            let (readable, writable) =
                (reaches(last), reaches(if nth == 0 { Shell::ITERATIONS } else { last }));
            reads.push(if nth == 0 { readable } else { wires.and(readable, is_at_rest) });
            writes.extend((nth <= shell.inputs.len()).then(|| wires.and(writable, may_write)));
        }
        let (can_read, can_write) = (wires.any(reads), wires.any(writes.clone()));
        let (is_allowed, takes) =
            (wires.select(takes_write, can_write, can_read), wires.or(takes_write, takes_read));
        let is_refused = wires.not(is_allowed);
        Request {
            address,
            data,
            writes: writes.into_iter().map(|writes| wires.later(writes, "host_writes")).collect(),
            slot_bits: shell.slot_bits,
            is_idle,
            takes_write,
            takes_read,
            is_refused: wires.register(is_refused, takes),
        }
    }

    /// The row that is addressed in `slot`, and the word in that row.
    pub fn place(&self, wires: &mut Wires, slot: Slot) -> (Value, Value) {
        let bits = row_words(slot).ilog2();
        let row_bits = if slot.rows() == 1 { 0 } else { bits_for((slot.rows() - 1).into()) };
        // With one short row, the slot may have fewer addresses than a whole row would.
        (
            wires.field(self.address, 2 + bits, row_bits),
            wires.field(self.address, 2, bits.min(self.slot_bits - 2)),
        )
    }

    /// The host writes this `word` of a row of the slot at `base`.
    pub fn writes(&self, wires: &mut Wires, base: u64, (addressed, word): (Value, u32)) -> Value {
        let is_reachable = bits_for(word.into()) <= wires.ty(addressed).bits();
        let is_word = if is_reachable { wires.equals(addressed, word.into()) } else { wires.zero };
        wires.and(self.writes[(base >> self.slot_bits) as usize], is_word)
    }

    /// The word that is addressed among the registers.
    pub fn register(&self, wires: &mut Wires) -> Value {
        wires.field(self.address, 2, 2)
    }

    /// `words` has what each slot holds at the address.
    pub fn respond(&self, wires: &mut Wires, shell: &Shell, words: &[Value]) {
        let slot = slot_of(wires, self.address, shell.slot_bits);
        let (word, zero) = (wires.choose(slot, words), wires.constant(Type::unsigned(32), 0));
        let widest = shell.inputs.iter().chain(&shell.outputs).map(|&slot| row_words(slot)).fold(4, u32::max);
        let wait = FETCH_CYCLES + choice_cycles(widest) + choice_cycles(words.len() as u32);
        let has_word = (0..wait).fold(self.takes_read, |flag, _| wires.later(flag, "reading"));
        let has_written = wires.later(self.takes_write, "writing");
        let (word, error) =
            (wires.select(self.is_refused, zero, word), wires.concat(&[wires.zero, self.is_refused]));
        let word = wires.register(word, has_word);
        for (wire, cell) in [(Bus::RData, word), (Bus::RResp, error), (Bus::BResp, error)] {
            wires.output(Role::Host(wire), cell);
        }
        let channels = [(Bus::BValid, Bus::BReady, has_written), (Bus::RValid, Bus::RReady, has_word)];
        let [wrote, read] = channels.map(|(valid, ready, responds)| {
            let (offered, ready) =
                (wires.state(Type::BIT, 0, "offered"), wires.add_input(Role::Host(ready), 1));
            let (is_taken, shown) = (wires.and(offered, ready), wires.and_not(offered, wires.reset));
            wires.latch(offered, responds, is_taken);
            wires.output(Role::Host(valid), shown);
            is_taken
        });
        let [has_address, has_data, wants_read] =
            [Bus::AwValid, Bus::WValid, Bus::ArValid].map(|wire| wires.input(Role::Host(wire)));
        let wants_write = wires.and(has_address, has_data);
        let (ends, is_wanted) = (wires.or(wrote, read), wires.or(wants_write, wants_read));
        wires.latch(self.is_idle, ends, is_wanted);
    }
}

fn slot_of(wires: &mut Wires, address: Value, slot_bits: u32) -> Value {
    wires.field(address, slot_bits, wires.ty(address).bits() - slot_bits)
}

fn row_words(slot: Slot) -> u32 {
    slot.lanes.next_power_of_two() * slot.words
}

/// The most that [`Wires::choose`] takes.
fn choice_cycles(options: u32) -> u32 {
    options.next_power_of_two().ilog2().div_ceil(2)
}

impl Wires<'_> {
    /// `options[index]`, with a register after each level of multiplexers. The index must hold still.
    pub(super) fn choose(&mut self, index: Value, options: &[Value]) -> Value {
        if let [only] = *options {
            return only;
        }
        let (low, bits) = (self.fit(index, Type::unsigned(2)), self.ty(index).bits());
        let pick = |group: &[Value]| {
            let chosen = match *group {
                [only] => only,
                [even, odd] => {
                    let is_odd = self.field(low, 0, 1);
                    self.select(is_odd, odd, even)
                }
                _ => self.logic(Arith::Pick, self.ty(group[0]), &[&[low], group].concat()),
            };
            self.register(chosen, self.one)
        };
        let (chosen, high) =
            (options.chunks(4).map(pick).collect::<Vec<_>>(), self.field(index, 2, bits.saturating_sub(2)));
        self.choose(high, &chosen)
    }

    /// `cell` is unsigned.
    pub(super) fn is_at_most(&mut self, cell: Value, bound: u128) -> Value {
        if self.ty(cell).highest() <= bound.into() {
            return self.one;
        }
        let next = self.constant(self.ty(cell), bound + 1);
        self.logic(Arith::Cmp(Cond::Lt), Type::BIT, &[cell, next])
    }
}
