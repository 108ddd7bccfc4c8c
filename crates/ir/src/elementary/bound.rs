//! How wide a recipe's integers get.

use super::integer::{Integer, Table};
use crate::{Arith, Type};

/// An integer from `-magnitude` up to but not including `magnitude`.
#[derive(Clone, Copy)]
pub struct Bound {
    magnitude: f64,
    /// The greatest magnitude on the way to it.
    greatest: f64,
}

impl Bound {
    pub fn of(ty: Type) -> Bound {
        Bound { magnitude: 0.0, greatest: 0.0 }.saturate(ty)
    }

    /// The width of a signed word that holds every integer on the way to it.
    pub fn widest_bits(self) -> u32 {
        self.greatest.log2() as u32 + 2
    }

    fn then(self, other: Bound, magnitude: f64) -> Bound {
        Bound { magnitude, greatest: magnitude.max(self.greatest).max(other.greatest) }
    }
}

impl Integer for Bound {
    fn constant(self, value: i128) -> Self {
        self.then(self, (value as f64).abs() + 1.0)
    }

    fn binary(self, arith: Arith, other: Self) -> Self {
        let magnitude = match arith {
            Arith::Add | Arith::Sub => self.magnitude + other.magnitude,
            Arith::Mul => self.magnitude * other.magnitude + 1.0,
            _ => self.magnitude.max(other.magnitude).log2().ceil().exp2(),
        };
        self.then(other, magnitude)
    }

    fn shl(self, count: u32) -> Self {
        self.then(self, self.magnitude * f64::from(count).exp2())
    }

    fn shr(self, count: u32) -> Self {
        self.then(self, (self.magnitude / f64::from(count).exp2()).ceil())
    }

    fn shr_by(self, count: Self) -> Self {
        self.then(count, self.magnitude)
    }

    fn wrap(self, bits: u32, is_signed: bool) -> Self {
        self.then(self, f64::from(bits - u32::from(is_signed)).exp2())
    }

    fn saturate(self, ty: Type) -> Self {
        self.wrap(ty.bits(), ty.is_signed())
    }

    fn is_zero(self) -> Self {
        self.constant(1)
    }

    fn is_negative(self) -> Self {
        self.constant(1)
    }

    fn choose(self, yes: Self, no: Self) -> Self {
        self.then(yes.then(no, 0.0), yes.magnitude.max(no.magnitude))
    }

    fn entry(self, table: &Table) -> Self {
        self.then(self, table.0.iter().map(|entry| entry.as_f64().abs() + 1.0).fold(0.0, f64::max))
    }

    fn normalize(self, width: u32, most: u32, keep: u32) -> (Self, Self) {
        let moved = self.wrap(width, false);
        (moved.wrap(keep, false), moved.constant((2 * most).into()))
    }
}
