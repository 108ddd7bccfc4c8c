//! Counting beats and addresses, for whichever instruction is running.

use tybec_driver::ir::netlist::Cell;
use tybec_driver::ir::{Arith, Type, Value, bits_for};
use tybec_sched::Wires;

/// One instruction's use of a reader or a writer.
#[derive(Clone, Copy)]
pub struct Transfer {
    /// Set for as long as that instruction runs.
    pub active: Value,
    /// Of its first byte, in its register file or in memory.
    pub address: Value,
    pub beat_bytes: u32,
    pub beats: u32,
}

/// Beats that are still to come. A transfer that is not active has none.
pub struct Countdown {
    left: Value,
    pub has_more: Value,
}

/// A register that gets its input later, from [`load`].
pub fn open_register(wires: &mut Wires, bits: u32, label: &'static str) -> Value {
    let register = wires.push(Cell::Register, Type::unsigned(bits), &[]);
    wires.label(register, label)
}

pub fn load(wires: &mut Wires, register: Value, next: Value, enable: Value) {
    wires.netlist.cells.connect(register, &[next, enable]);
}

/// What `figure` is for the active transfer.
pub fn chosen(wires: &mut Wires, transfers: &[Transfer], figure: impl Fn(&Transfer) -> u32) -> Value {
    let ty = Type::unsigned(bits_for(transfers.iter().map(&figure).max().unwrap_or(0).into()));
    let options: Vec<_> =
        transfers.iter().map(|each| (each.active, wires.constant(ty, figure(each)))).collect();
    wires.one_of(ty, &options)
}

/// The address of the current beat: the first once `start` has passed, and the next after each `step`.
pub fn cursor(wires: &mut Wires, transfers: &[Transfer], start: Value, step: Value) -> Value {
    let ty = wires.ty(transfers[0].address);
    let (address, stride) =
        (open_register(wires, ty.bits(), "address"), chosen(wires, transfers, |each| each.beat_bytes));
    let stride = wires.register(stride, start);
    let first =
        wires.one_of(ty, &transfers.iter().map(|each| (each.active, each.address)).collect::<Vec<_>>());
    let following = wires.logic(Arith::Add, ty, &[address, stride]);
    let (next, enable) = (wires.select(start, first, following), wires.or(start, step));
    load(wires, address, next, enable);
    address
}

/// The widest and the narrowest beat, in bytes.
pub fn beat_range(transfers: &[Transfer]) -> (u32, u32) {
    transfers
        .iter()
        .fold((1, u32::MAX), |(most, least), each| (most.max(each.beat_bytes), least.min(each.beat_bytes)))
}

impl Countdown {
    pub fn open(wires: &mut Wires, transfers: &[Transfer]) -> Countdown {
        let bits = bits_for(transfers.iter().map(|each| each.beats).max().unwrap_or(0).into());
        Countdown {
            left: open_register(wires, bits, "left"),
            has_more: wires.state(Type::BIT, 0, "has_more"),
        }
    }

    pub fn close(&self, wires: &mut Wires, transfers: &[Transfer], start: Value, step: Value) {
        let (first, enable) = (chosen(wires, transfers, |each| each.beats), wires.or(start, step));
        let fewer = wires.logic(Arith::Sub, wires.ty(self.left), &[self.left, wires.one]);
        let left = wires.select(start, first, fewer);
        load(wires, self.left, left, enable);
        let (is_used, is_last) =
            (wires.any(transfers.iter().map(|each| each.active)), wires.equals(self.left, 1));
        let goes_on = wires.not(is_last);
        let has_more = wires.select(start, is_used, goes_on);
        wires.drive(self.has_more, has_more, enable);
    }
}
