//! Sets of places in a block.

use dashu_base::BitTest;
use dashu_int::UBig;

/// Kept from its least member up, so that moving it is free, and a narrow one is small wherever it lies.
#[derive(Clone, Default, PartialEq)]
pub struct Positions {
    least: i64,
    bits: UBig,
}

impl Positions {
    pub fn only(position: i64) -> Positions {
        Positions { least: position, bits: UBig::ONE }
    }

    pub fn below(end: usize) -> Positions {
        Positions { least: 0, bits: (UBig::ONE << end) - UBig::ONE }
    }

    /// `end` is a multiple of twice the bit's value.
    pub fn with_bit_clear(bit: u32, end: usize) -> Positions {
        let (mut bits, mut size) = (Positions::below(1 << bit).bits, 2 << bit);
        while size < end {
            (bits, size) = (&bits << size | &bits, 2 * size);
        }
        Positions { least: 0, bits }
    }

    fn of(least: i64, bits: UBig) -> Positions {
        let normal = |skipped: usize| Positions { least: least + skipped as i64, bits: &bits >> skipped };
        bits.trailing_zeros().map(normal).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.bits.is_zero()
    }

    pub fn count(&self) -> usize {
        self.bits.count_ones()
    }

    pub fn single(&self) -> Option<i64> {
        self.bits.is_one().then_some(self.least)
    }

    /// The least member and the greatest.
    pub fn bounds(&self) -> (i64, i64) {
        (self.least, self.least + self.bits.bit_len() as i64 - 1)
    }

    /// The work of one operation on it.
    pub fn words(&self) -> u64 {
        1 + self.bits.bit_len() as u64 / 64
    }

    pub fn contains(&self, position: i64) -> bool {
        usize::try_from(position - self.least).is_ok_and(|bit| self.bits.bit(bit))
    }

    pub fn members(&self) -> impl Iterator<Item = i64> {
        (self.least..=self.bounds().1).filter(|&position| self.contains(position))
    }

    pub fn moved(&self, by: i64) -> Positions {
        Positions { least: self.least + by, bits: self.bits.clone() }
    }

    /// The members of `other` that are `by` past one of these.
    pub fn meeting(&self, by: i64, other: &Positions) -> Positions {
        let least = (self.least + by).max(other.least);
        if self.single().or(other.single()).is_some() {
            let is_shared = self.contains(least - by) && other.contains(least);
            return if is_shared { Positions::only(least) } else { Positions::default() };
        }
        let aligned = |set: &Positions, by: i64| &set.bits >> (least - set.least - by) as usize;
        Positions::of(least, aligned(self, by) & aligned(other, 0))
    }

    pub fn with(self, other: &Positions) -> Positions {
        if self.is_empty() {
            return other.clone();
        }
        let least = self.least.min(other.least);
        let aligned = |set: &Positions| &set.bits << (set.least - least) as usize;
        Positions { least, bits: aligned(&self) | aligned(other) }
    }

    /// `position` must be a member.
    pub fn without(&self, position: i64) -> Positions {
        let mut bits = self.bits.clone();
        bits.clear_bit((position - self.least) as usize);
        Positions::of(self.least, bits)
    }
}
