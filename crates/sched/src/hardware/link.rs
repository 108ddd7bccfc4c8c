//! The bookkeeping of a channel.
//!
//! A sender reserves room when a tick starts, not when its item arrives, so a full channel never stalls a
//! pipeline. That keeps the design a marked graph, whose timing the cost model can give exactly.

use tybec_ir::{Arith, Type, Value, bits_for};

use super::storage::Access;
use super::wires::Wires;

pub struct LinkState {
    pub capacity: u32,
    room: Tally,
    stock: Tally,
    /// The sender's write port and data, once that region is built.
    pub write: Option<(Access, Option<Value>)>,
    pub reserves: Value,
    pub commits: Value,
    pub acquires: Value,
    pub releases: Value,
}

/// A count that is kept less one, so that its sign bit tells whether it is zero.
struct Tally {
    state: Value,
    is_positive: Value,
}

impl LinkState {
    pub fn new(wires: &mut Wires, capacity: u64) -> LinkState {
        let (room, stock) =
            (Tally::new(wires, capacity, capacity, "room"), Tally::new(wires, 0, capacity, "stock"));
        let never = wires.zero;
        LinkState {
            capacity: capacity as u32,
            room,
            stock,
            write: None,
            reserves: never,
            commits: never,
            acquires: never,
            releases: never,
        }
    }

    pub fn has_room(&self) -> Value {
        self.room.is_positive
    }

    pub fn has_item(&self) -> Value {
        self.stock.is_positive
    }

    pub fn finish(&self, wires: &mut Wires) {
        self.room.drive(wires, self.releases, self.reserves);
        self.stock.drive(wires, self.commits, self.acquires);
    }
}

impl Tally {
    fn new(wires: &mut Wires, initial: u64, most: u64, label: &'static str) -> Tally {
        let bits = if most == 1 { 1 } else { bits_for(most - 1) + 1 };
        let state = wires.state(Type::unsigned(bits), initial as i64 - 1, label);
        let sign = wires.logic(Arith::Slice(bits as u16 - 1), Type::BIT, &[state]);
        Tally { state, is_positive: wires.not(sign) }
    }

    fn drive(&self, wires: &mut Wires, up: Value, down: Value) {
        let (ty, changes) = (wires.ty(self.state), wires.logic(Arith::Xor, Type::BIT, &[up, down]));
        let step = wires.logic(Arith::Concat, Type::signed(2), &[wires.one, down]);
        let next = if ty == Type::BIT { down } else { wires.logic(Arith::Add, ty, &[self.state, step]) };
        wires.drive(self.state, next, changes);
    }
}
