//! Delay lines and memories.

use tybec_ir::netlist::Cell;
use tybec_ir::target::MemoryKind;
use tybec_ir::{Type, Value, bits_for};

use super::wires::Wires;

/// Narrower data is not worth a RAM's address counter until the delay is long.
const NARROWEST_RAM_BITS: u32 = 4;
const LONG_DELAY: u32 = 32;

/// A longer row of LUT RAMs takes a greater share of a device than one block RAM does.
const MOST_BANKS: u32 = 8;
/// So many registers cost less than one more LUT RAM.
const MOST_LOOSE_REGISTERS: u32 = 3;

/// One side of a memory.
#[derive(Clone, Copy)]
pub struct Access {
    pub enable: Value,
    pub address: Value,
}

impl Wires<'_> {
    /// `data` as it was `depth` enabled cycles ago. The result always comes straight from a register.
    pub fn delay(&mut self, data: Value, depth: u32, enable: Value) -> Value {
        self.line(data, depth, enable, 1)
    }

    /// A [`Wires::delay`] like those of so many `lanes`, with which it would share a block RAM.
    pub fn line(&mut self, data: Value, depth: u32, enable: Value, lanes: u32) -> Value {
        let (ty, rules) = (self.ty(data), &self.target.memory);
        if depth == 0 || self.netlist.as_constant(data).is_some() {
            return data;
        }
        let is_worth_ram =
            depth >= rules.ram_delay_from && (ty.bits() >= NARROWEST_RAM_BITS || depth >= LONG_DELAY);
        if !is_worth_ram {
            return if depth == 1 {
                self.register(data, enable)
            } else {
                self.push(Cell::ShiftRegister { depth }, ty, &[data, enable])
            };
        }
        let kind = rules.kind(depth.into(), ty.bits() * lanes);
        let entries = depth - u32::from(kind == MemoryKind::Block);
        let (read, write) = self.circular_pointers(entries, enable);
        let oldest = self.memory(
            entries,
            kind,
            data,
            Access { enable, address: write },
            Access { enable, address: read },
        );
        if entries < depth { self.register(oldest, enable) } else { oldest }
    }

    /// A [`Wires::delay`] that only keeps a value in step with a pipeline. Unless it is very long, it is a row
    /// of the shallowest LUT RAMs, which needs no multiplexer and leaves the block RAMs to the data.
    pub fn stage_delay(&mut self, data: Value, depth: u32, enable: Value) -> Value {
        let (rules, bank) = (&self.target.memory, self.target.memory.distributed_bank);
        if rules.ram_delay_from > bank || depth <= bank || depth > MOST_BANKS * bank {
            return self.delay(data, depth, enable);
        }
        let loose = Some(depth % bank).filter(|&rest| rest <= MOST_LOOSE_REGISTERS).unwrap_or(0);
        let (banked, banks) = (depth - loose, (depth - loose).div_ceil(bank));
        let parts = (0..banks).map(|nth| (banked + nth) / banks).chain([loose]);
        parts.fold(data, |data, depth| self.delay(data, depth, enable))
    }

    /// The read address leads the write address by one, so the two ports never meet.
    fn circular_pointers(&mut self, entries: u32, enable: Value) -> (Value, Value) {
        if let Some(&known) = self.pointers.get(&(entries, enable)) {
            return known;
        }
        let read = self.pointer(entries, enable, "read_at");
        let write = self.state(self.ty(read), entries - 1, "write_at");
        self.drive(write, read, enable);
        *self.pointers.entry((entries, enable)).or_insert((read, write))
    }

    /// Counts `step`s from zero, modulo `entries`.
    pub fn pointer(&mut self, entries: u32, step: Value, label: &'static str) -> Value {
        if entries == 1 {
            return self.zero;
        }
        let pointer = self.state(address_type(entries), 0, label);
        let wraps =
            if entries.is_power_of_two() { self.zero } else { self.equals(pointer, (entries - 1).into()) };
        let next = self.successor(pointer, wraps);
        self.drive(pointer, next, step);
        pointer
    }

    /// A memory whose read result is held in a register.
    pub fn memory(
        &mut self,
        depth: u32,
        kind: MemoryKind,
        data: Value,
        write: Access,
        read: Access,
    ) -> Value {
        if depth == 1 {
            let entry = self.register(data, write.enable);
            return self.register(entry, read.enable);
        }
        let [write_at, read_at] = [write, read].map(|access| self.fit(access.address, address_type(depth)));
        self.push(
            Cell::Ram { depth, kind },
            self.ty(data),
            &[write.enable, write_at, data, read_at, read.enable],
        )
    }

    /// For the `k`th time that `read` is true, `data` as it was the `k - depth`th time that `write` was.
    ///
    /// This carries a recurrence back over stages in which there may be any number of bubbles.
    pub fn elastic_delay(&mut self, data: Value, depth: u32, write: Value, read: Value) -> Value {
        let (write_at, read_at) =
            (self.pointer(depth, write, "write_at"), self.pointer(depth, read, "read_at"));
        self.push(
            Cell::Ram { depth, kind: self.target.memory.small_kind() },
            self.ty(data),
            &[write, write_at, data, read_at],
        )
    }
}

pub fn address_type(depth: u32) -> Type {
    Type::unsigned(bits_for((depth - 1).into()))
}
