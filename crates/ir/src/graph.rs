//! The nodes of a design, each with its length.

use std::ops::Deref;
use std::sync::Arc;

use crate::{Arith, Dag, Int, Length, Op, Value};

/// Operands come before their users, except for those of offsets that close a recurrence.
///
/// Only a [`crate::Builder`] makes one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub(crate) dag: Dag<Op>,
    pub(crate) lengths: Vec<Length>,
}

/// One operation as integer operations, for a processor that lacks it. `Op::Read(n)` is its `n`th operand.
#[derive(Clone, Debug)]
pub struct Routine {
    pub graph: Graph,
    pub result: Value,
}

impl Routine {
    /// Products, quotients and shifts by a variable count are no wider than this.
    pub const WORD_BITS: u32 = 64;
}

impl Graph {
    pub(crate) fn with_capacity(nodes: usize) -> Graph {
        Graph { dag: Dag::with_capacity(nodes), lengths: Vec::with_capacity(nodes) }
    }

    pub fn length(&self, value: Value) -> Length {
        self.lengths[value.position()]
    }

    pub fn as_constant(&self, value: Value) -> Option<&Int> {
        match self.op(value) {
            Op::Const(id) => Some(self.constant(id)),
            _ => None,
        }
    }

    /// The entries, if `value` goes once through a constant table, in order.
    pub fn as_table(&self, value: Value) -> Option<Arc<[Int]>> {
        let Op::Table(id) = self.op(value) else { return None };
        let (entries, count) = (self.table(id), self.table(id).len() as u32);
        let in_order = self.op(self.operands(value)[0]) == Op::Index { stride: 1, last: count - 1 };
        (in_order && self.length(value).count() == Some(count)).then(|| entries.clone())
    }

    /// The operands of `value`, if it is the operation `arith`.
    pub fn as_arith(&self, value: Value, arith: Arith) -> Option<&[Value]> {
        (self.op(value) == Op::Arith(arith)).then(|| self.operands(value))
    }

    /// Whether `value` and all its operands are integers.
    pub fn is_on_integers(&self, value: Value) -> bool {
        self.operands(value).iter().chain([&value]).all(|&value| self.ty(value).is_int())
    }

    /// The length that `value` takes its operand at `position` to have, were that operand uniform.
    pub fn operand_length(&self, value: Value, position: usize) -> Length {
        let (length, operands) = (self.length(value), self.operands(value));
        let expected = match self.op(value) {
            Op::Reduce { size: factor, .. } | Op::Split { lanes: factor, .. } => length.times(factor),
            Op::Repeat(factor) | Op::Tile(factor) => length.over(factor),
            Op::Merge => length.over(operands.len() as u32),
            Op::Lookup { size } if position == 0 => Some(Length::finite(size)),
            Op::Resize { from } => Some(Length::finite(from)),
            _ => Some(length),
        };
        expected.expect("a node's length follows from its operands'")
    }
}

impl Deref for Graph {
    type Target = Dag<Op>;

    fn deref(&self) -> &Dag<Op> {
        &self.dag
    }
}
