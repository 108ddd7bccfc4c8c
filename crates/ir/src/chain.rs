//! The shape of a fused operation.

use crate::Format;

/// Sums of products, each of which but the last is a factor of the next one's first term.
///
/// The operands are the factors, term by term. A term has two, except that the first term of each later
/// sum has only the one that multiplies the sum before.
///
/// Each sum is taken in fixed point. A term's exponent is the sum of its factors', and the greatest of those
/// is the sum's. Every term is rounded down to [`Chain::places`] binary places below that, and then added
/// if it has the sign of the first term or else subtracted. Only the last sum is normalised and rounded.
/// Subnormal operands and results are zeros, and a sum of zero is positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Chain([u8; Chain::MAX_SUMS]);

impl Chain {
    pub const MAX_SUMS: usize = 6;
    pub const MAX_TERMS: usize = 64;
    /// With these, all that a sum drops is under an eighth of its greatest term's last place.
    const GUARD_BITS: u32 = 3;

    /// The chain with one more sum, if there is room for it.
    pub fn then(mut self, terms: usize) -> Option<Chain> {
        assert!((1..=Chain::MAX_TERMS).contains(&terms));
        *self.0.iter_mut().find(|size| **size == 0)? = terms as u8;
        Some(self)
    }

    /// The number of terms in each sum.
    pub fn sizes(self) -> impl Iterator<Item = usize> + Clone {
        self.0.into_iter().take_while(|&size| size > 0).map(usize::from)
    }

    pub fn operand_count(self) -> usize {
        self.sizes().map(|terms| 2 * terms - 1).sum::<usize>() + 1
    }

    /// Each sum's operands: the factor of the sum before, if there is one, and the pairs after it.
    pub fn sums<T>(self, mut operands: &[T]) -> impl Iterator<Item = (Option<&T>, &[[T; 2]])> {
        self.sizes().enumerate().map(move |(nth, terms)| {
            let factor = if nth > 0 { operands.split_off_first() } else { None };
            let (pairs, rest) = operands.split_at(2 * (terms - usize::from(nth > 0)));
            operands = rest;
            (factor, pairs.as_chunks().0)
        })
    }

    /// The binary places that a sum of so many terms keeps.
    pub fn places(format: Format, terms: usize) -> u32 {
        format.fraction + Chain::GUARD_BITS + terms.next_power_of_two().ilog2()
    }

    /// The most bits that the last sum can need, its sign included.
    pub fn width(self, format: Format) -> u32 {
        // A significand is below 2, and a product of two below 4.
        let bound = self.sizes().fold(2, |before, terms| 2 * before + 4 * (terms as u32 - 1));
        let places = Chain::places(format, self.sizes().last().unwrap_or(1));
        places + bound.next_power_of_two().ilog2() + 1
    }
}
