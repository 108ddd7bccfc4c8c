//! The word-level program: straight-line code that does one block of a filter.

mod builder;
mod bundles;
mod check;
mod stages;

use smallvec::SmallVec;

pub use self::builder::Builder;
pub use self::check::computes;
pub use self::stages::{Lowering, Means, lower};
use crate::target::Primitive;

/// Which bit of a byte comes first in the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    LsbFirst,
    MsbFirst,
}

/// An index into [`Program::ops`].
pub type Value = usize;

/// Arithmetic works on each 64 bits of a register by themselves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// From this byte of the block.
    Load(usize),
    /// A register's words, or a table's.
    Constant(SmallVec<[u64; 1]>),
    And(Value, Value),
    Xor(Value, Value),
    /// To the left, or to the right if it is negative.
    Shift(Value, i32),
    Multiply(Value, Value),
    /// A table, and an index.
    Lookup(Value, Value),
    /// With the index of the target's instruction, the data and the control.
    Special(Primitive, usize, [Value; 2]),
}

#[derive(Clone)]
pub struct Program {
    /// Of a register.
    pub bytes: usize,
    /// Whether the first byte in memory is a register's highest.
    pub is_big_endian: bool,
    pub ops: Vec<Op>,
    /// Each with its byte of the block. They may run past its end, where the next block writes over them.
    pub stores: Vec<(usize, Value)>,
    /// What its operations weigh, loads and stores apart.
    pub cost: usize,
}

impl Order {
    /// The bit of a register of this `width` that holds the `nth` of the stream. It is its own inverse.
    pub fn place(self, nth: usize, width: usize) -> usize {
        if self == Order::MsbFirst { nth ^ (width - 1) } else { nth }
    }
}

impl Op {
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let operands = match *self {
            Op::Load(_) | Op::Constant(_) => [None, None],
            Op::Shift(a, _) => [Some(a), None],
            Op::And(a, b)
            | Op::Xor(a, b)
            | Op::Multiply(a, b)
            | Op::Lookup(a, b)
            | Op::Special(_, _, [a, b]) => [Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

impl Program {
    /// The operations that a store depends on.
    pub fn live(&self) -> impl Iterator<Item = (Value, &Op)> {
        let mut is_live = vec![false; self.ops.len()];
        self.stores.iter().for_each(|&(_, value)| is_live[value] = true);
        for (value, op) in self.ops.iter().enumerate().rev() {
            if is_live[value] {
                op.operands().for_each(|operand| is_live[operand] = true);
            }
        }
        self.ops.iter().enumerate().filter(move |&(value, _)| is_live[value])
    }

    /// Loads, stores and constants are not counted.
    pub fn operations(&self) -> usize {
        self.live().filter(|(_, op)| !matches!(op, Op::Load(_) | Op::Constant(_))).count()
    }

    pub fn loads(&self) -> impl Iterator<Item = usize> {
        self.live().filter_map(|(_, op)| if let Op::Load(at) = op { Some(*at) } else { None })
    }

    pub fn instructions(&self) -> impl Iterator<Item = usize> {
        self.live().filter_map(|(_, op)| if let Op::Special(_, index, _) = op { Some(*index) } else { None })
    }
}

pub fn shifted(word: u64, by: i32) -> u64 {
    if by < 0 { word >> -by } else { word << by }
}

/// The places of a word's set bits, from the lowest.
pub fn ones(word: u64) -> impl Iterator<Item = usize> + Clone {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
