//! A part of a design that moves at one rate, under one enable.

use tybec_ir::{Arith, ConstId, Dag, Length, Origin, TableId, Type, Value};

pub struct Region {
    pub length: Length,
    pub steps: Dag<Step>,
    /// The steps that stay even if nothing reads them: ports, and both ends of transfers.
    pub ends: Vec<Value>,
    /// The greatest skew: the ticks that a run goes on for after its first inputs are used up.
    pub drain: u32,
    /// Its inputs are all taken on the same ticks.
    pub inputs_together: bool,
    /// Its inputs cannot be held back, so a run may start while the one before still drains.
    pub overlaps: bool,
}

/// A step with a `skew` handles element `k` on tick `k + skew`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Const(ConstId),
    Logic(Arith),
    /// It takes a unit of this pool for so many cycles from its stage on, and reads some operands in each.
    Unit {
        pool: u16,
        beats: u16,
        latency: u32,
    },
    /// A position in `interface.reads`.
    Input {
        read: u32,
        skew: u32,
    },
    /// A position in `interface.inputs`, sampled on every tick or else on a run's first.
    Scalar {
        input: u32,
        every_tick: bool,
    },
    Counter {
        stride: u32,
        last: u32,
        skew: u32,
    },
    Window {
        from: u32,
        to: u32,
        skew: u32,
    },
    /// Only until the region is aligned.
    Offset(i32),
    /// The operand as it was so many ticks ago.
    Past {
        distance: u32,
        tap: Tap,
    },
    /// Operand: the address.
    Rom(TableId),
    /// Operand: the value, unless the transfer is a bare token.
    Send {
        transfer: u32,
        skew: u32,
    },
    /// Operand: the address, if the transfer is a table.
    Receive {
        transfer: u32,
        skew: u32,
    },
    /// A position in `interface.writes`.
    Output {
        write: u32,
        skew: u32,
    },
}

/// Where the line buffer that a [`Step::Past`] reads may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tap {
    /// In the operand's stage or any later one.
    Chained,
    /// In the operand's stage, where it shares the buffer of a recurrence.
    Pinned,
    /// It closes a recurrence, and may be read as many stages early as its distance allows.
    Carried,
}

/// One value on its way from a region to a later one.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub from: usize,
    pub to: usize,
    pub pattern: Pattern,
    /// `None` for a bare token.
    pub ty: Option<Type>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pattern {
    /// The last of every `keep` elements is sent, and the receiver holds each for `hold` elements.
    Queue { keep: u32, hold: u32 },
    /// So many elements from the start of each run. The receiver holds the last for any that it has left.
    Prefix(u32),
    /// One item on the sender's first tick, which the receiver needs for its first and holds throughout.
    Token,
    /// The whole stream, which the receiver addresses.
    Table,
}

impl Region {
    /// The ticks in a run, or `None` if there is no end.
    pub fn ticks(&self) -> Option<u64> {
        self.length.count().map(|count| u64::from(count) + u64::from(self.drain))
    }
}

impl Step {
    pub fn skew_mut(&mut self) -> Option<&mut u32> {
        match self {
            Step::Input { skew, .. } | Step::Counter { skew, .. } | Step::Window { skew, .. } => Some(skew),
            Step::Send { skew, .. } | Step::Receive { skew, .. } | Step::Output { skew, .. } => Some(skew),
            Step::Const(_) | Step::Logic(_) | Step::Scalar { .. } | Step::Offset(_) => None,
            Step::Past { .. } | Step::Rom(_) | Step::Unit { .. } => None,
        }
    }
}
