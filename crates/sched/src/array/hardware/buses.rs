//! The buses, from the banks' outlets to the windows and taps of their readers.

use tybec_ir::netlist::Cell;
use tybec_ir::{Type, Value};

use super::decoder::Decoded;
use super::{Parts, Write};
use crate::array::machine::{Machine, levels};
use crate::array::program::BUSES_IN_TRACK;
use crate::hardware::address_type;

/// What the program asks of a bus, a cycle before it sends.
pub struct Order {
    sends: Value,
    outlet: Value,
    address: Value,
}

/// Each is `bus_latency` cycles after it was sent, as it goes into the windows.
pub struct Buses {
    writes: Vec<Write>,
    /// The words, a cycle later.
    held: Vec<Value>,
    window: u32,
    latency: u32,
}

pub fn orders(machine: &Machine, tracks: &[Decoded]) -> Vec<Order> {
    let order = |bus: usize| {
        let (track, nth) = (&tracks[bus / BUSES_IN_TRACK], bus % BUSES_IN_TRACK);
        Order { sends: track.flag(nth), outlet: track.fields[2 * nth], address: track.fields[2 * nth + 1] }
    };
    (0..machine.buses as usize).map(order).collect()
}

/// The address that an outlet reads, in a bank of this `depth`.
pub fn address(parts: &mut Parts, orders: &[Order], outlet: usize, depth: u32) -> Value {
    let option = |order: &Order| {
        let is_named = parts.wires.is(order.outlet, outlet as u64);
        (parts.wires.and(order.sends, is_named), order.address)
    };
    let options: Vec<_> = orders.iter().map(option).collect();
    let address = parts.wires.one_of(address_type(depth.max(2)), &options);
    parts.later(address, 1)
}

impl Buses {
    /// `restarts` is set in a period's first cycle.
    pub fn new(
        parts: &mut Parts,
        machine: &Machine,
        orders: &[Order],
        outlets: &[Value],
        restarts: Value,
    ) -> Buses {
        let (latency, ty) = (machine.bus_latency, Type::unsigned(machine.window.ilog2()));
        let restarts = parts.later(restarts, latency);
        let write = |order: &Order| {
            let (data, sends) =
                (route(parts, order.outlet, outlets, latency), parts.later(order.sends, 1 + latency));
            let (place, wires) = (parts.wires.push(Cell::Register, ty, &[]), &mut *parts.wires);
            let (next, changes) = (wires.successor(place, restarts), wires.or(sends, restarts));
            let changes = wires.and(parts.enable, changes);
            wires.netlist.cells.connect(place, &[next, changes]);
            Write { enable: wires.and(parts.enable, sends), address: place, data }
        };
        let writes: Vec<Write> = orders.iter().map(write).collect();
        Buses {
            held: writes.iter().map(|write| parts.later(write.data, 1)).collect(),
            writes,
            window: machine.window,
            latency,
        }
    }

    /// The word at a place in a new copy of the windows, `lead` cycles after the track names it.
    pub fn window(&self, parts: &mut Parts, place: Value) -> Value {
        let (place, bits) = (parts.later(place, self.latency + 1), self.window.ilog2());
        let (address, bus) =
            (parts.wires.fit(place, Type::unsigned(bits)), parts.digits(place, bits, u32::MAX));
        let memory = Cell::Ram { depth: self.window, kind: parts.wires.target.memory.small_kind() };
        let read = |write: &Write| {
            parts.wires.push(
                memory,
                parts.wires.ty(write.data),
                &[write.enable, write.address, write.data, address],
            )
        };
        let words: Vec<Value> = self.writes.iter().map(read).collect();
        let word = parts.wires.pick(bus, &words);
        parts.later(word, 1)
    }

    /// The word on a bus, `lead` cycles after the track names it.
    pub fn tap(&self, parts: &mut Parts, bus: Value) -> Value {
        let (bus, words) = (parts.later(bus, self.latency + 1), &self.held);
        let word = parts.wires.pick(bus, words);
        parts.later(word, 1)
    }
}

/// A tree of multiplexers from the outlets, with the registers of its `latency` spread evenly.
fn route(parts: &mut Parts, outlet: Value, outlets: &[Value], latency: u32) -> Value {
    let (levels, mut options) = (levels(outlets.len()), outlets.to_vec());
    let registers = |level: u32| (level * latency / levels).min(latency - 1);
    for level in 0..levels {
        let digit = parts.digits(outlet, 2 * level, 2);
        let digit = parts.later(digit, 2 + registers(level));
        let mut choose = |group: &[Value]| {
            let chosen = parts.wires.pick(digit, group);
            parts.later(chosen, registers(level + 1) - registers(level))
        };
        options = options.chunks(4).map(&mut choose).collect();
    }
    options[0]
}
