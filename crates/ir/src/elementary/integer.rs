//! The exact integer operations that recipes are written in.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use ethnum::I256;

use crate::{Arith, Int, Type};

/// An integer that never overflows: a number to the evaluator, and a node of a graph to an expansion.
///
/// A flag is 0 or 1.
pub trait Integer: Copy {
    /// Another integer of the same kind.
    fn constant(self, value: i128) -> Self;
    /// `Add`, `Sub`, `Mul`, `And`, `Or` or `Xor`.
    fn binary(self, arith: Arith, other: Self) -> Self;
    fn shl(self, count: u32) -> Self;
    /// Rounds down.
    fn shr(self, count: u32) -> Self;
    /// Rounds down a value that is not negative. A negative count gives any value that another count could.
    fn shr_by(self, count: Self) -> Self;
    /// The low `bits`, of which the top one counts as negative if it `is_signed`.
    fn wrap(self, bits: u32, is_signed: bool) -> Self;
    fn saturate(self, ty: Type) -> Self;
    fn is_zero(self) -> Self;
    fn is_negative(self) -> Self;
    /// It is a flag.
    fn choose(self, yes: Self, no: Self) -> Self;
    /// It is an index within the table.
    fn entry(self, table: &Table) -> Self;
    /// Moves an unsigned value of this `width` left until its top bit is set, but by a count of no more bits than
    /// `most` has. Returns the top `keep` bits, and the count.
    fn normalize(self, width: u32, most: u32, keep: u32) -> (Self, Self);
}

pub struct Table(pub(crate) Vec<I256>);

/// An [`Integer`] with Rust's operators. `!` is the opposite of a flag.
#[derive(Clone, Copy)]
pub struct Num<I>(pub I);

impl Table {
    pub fn entries(&self) -> impl Iterator<Item = Int> {
        self.0.iter().map(|entry| (Int::from(*entry.high()) << 128) + *entry.low() as u128)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $arith:ident),*) => {$(
        impl<I: Integer> $operator for Num<I> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Num(self.0.binary(Arith::$arith, other.0))
            }
        }

        impl<I: Integer> $operator<i128> for Num<I> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: i128) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<I: Integer> Not for Num<I> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        self ^ 1
    }
}

impl<I: Integer> Shl<u32> for Num<I> {
    type Output = Self;
    #[inline(always)]
    fn shl(self, count: u32) -> Self {
        Num(self.0.shl(count))
    }
}

impl<I: Integer> Shr<u32> for Num<I> {
    type Output = Self;
    #[inline(always)]
    fn shr(self, count: u32) -> Self {
        Num(self.0.shr(count))
    }
}

impl<I: Integer> Shr for Num<I> {
    type Output = Self;
    #[inline(always)]
    fn shr(self, count: Self) -> Self {
        Num(self.0.shr_by(count.0))
    }
}

// The evaluator is fast only if a whole recipe becomes one function.
impl<I: Integer> Num<I> {
    #[inline(always)]
    pub fn constant(self, value: i128) -> Self {
        Num(self.0.constant(value))
    }

    #[inline(always)]
    pub fn low(self, bits: u32) -> Self {
        if bits == 0 { self.constant(0) } else { Num(self.0.wrap(bits, false)) }
    }

    #[inline(always)]
    pub fn signed(self, bits: u32) -> Self {
        Num(self.0.wrap(bits, true))
    }

    #[inline(always)]
    pub fn bit(self, position: u32) -> Self {
        (self >> position).low(1)
    }

    /// A number with `from` fraction bits, rounded down to one with `to`.
    #[inline(always)]
    pub fn rescale(self, from: u32, to: u32) -> Self {
        if from < to { self << (to - from) } else { self >> (from - to) }
    }

    /// Drops the lowest bit, to the nearest and a tie upward.
    #[inline(always)]
    pub fn halve(self) -> Self {
        (self + 1) >> 1
    }

    #[inline(always)]
    pub fn saturate(self, ty: Type) -> Self {
        Num(self.0.saturate(ty.as_int()))
    }

    #[inline(always)]
    pub fn is_zero(self) -> Self {
        Num(self.0.is_zero())
    }

    #[inline(always)]
    pub fn is_negative(self) -> Self {
        Num(self.0.is_negative())
    }

    #[inline(always)]
    pub fn choose(self, yes: Self, no: Self) -> Self {
        Num(self.0.choose(yes.0, no.0))
    }

    /// Zero if the flag is set.
    #[inline(always)]
    pub fn unless(self, flag: Self) -> Self {
        flag.choose(self.constant(0), self)
    }

    /// `-self - 1` if the flag is set. For a number that was rounded down, that is its negation rounded down.
    #[inline(always)]
    pub fn invert_if(self, flag: Self) -> Self {
        self ^ flag.signed(1)
    }

    #[inline(always)]
    pub fn negate_if(self, flag: Self) -> Self {
        self.invert_if(flag) + flag
    }

    #[inline(always)]
    pub fn entry(self, table: &Table) -> Self {
        Num(self.0.entry(table))
    }

    #[inline(always)]
    pub fn normalize(self, width: u32, most: u32, keep: u32) -> (Self, Self) {
        let (kept, count) = self.0.normalize(width, most, keep);
        (Num(kept), Num(count))
    }
}
