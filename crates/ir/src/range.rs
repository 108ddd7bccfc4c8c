//! Intervals of integers.

use dashu_base::{BitTest, Sign};

use crate::{Int, Type};

/// The integers from `low` to `high`, both included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub low: Int,
    pub high: Int,
}

impl Range {
    pub fn new(low: impl Into<Int>, high: impl Into<Int>) -> Range {
        Range { low: low.into(), high: high.into() }
    }

    pub fn exactly(value: Int) -> Range {
        Range { low: value.clone(), high: value }
    }

    pub fn of(ty: Type) -> Range {
        Range { low: ty.lowest(), high: ty.highest() }
    }

    /// The least range with all of `values` in it. There must be at least one.
    pub fn around(values: impl IntoIterator<Item = Int>) -> Range {
        values.into_iter().map(Range::exactly).reduce(|all, next| all.union(&next)).expect("a value")
    }

    pub fn union(&self, other: &Range) -> Range {
        Range { low: (&self.low).min(&other.low).clone(), high: (&self.high).max(&other.high).clone() }
    }

    pub fn contains(&self, value: &Int) -> bool {
        self.low <= *value && *value <= self.high
    }

    pub fn single(&self) -> Option<&Int> {
        (self.low == self.high).then_some(&self.low)
    }

    pub fn can_be_negative(&self) -> bool {
        self.low.sign() == Sign::Negative
    }

    /// The narrowest integer type that holds the range.
    pub fn ty(&self) -> Type {
        let magnitude = |value: &Int| match value.sign() {
            Sign::Negative => (!value).bit_len() as u32,
            Sign::Positive => value.bit_len() as u32,
        };
        if self.can_be_negative() {
            Type::signed(magnitude(&self.low).max(magnitude(&self.high)) + 1)
        } else {
            Type::unsigned(magnitude(&self.high).max(1))
        }
    }
}
