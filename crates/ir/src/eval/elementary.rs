//! Runs an elementary function's recipe, in the narrowest word that all its steps fit.

use ethnum::{AsI256, I256};

use super::Word;
use crate::elementary::{Integer, Recipe, Table};
use crate::{Arith, Type};

/// Computes a block of results of the type `ty`.
pub fn apply<W: Word>(arith: Arith, ty: Type, operands: &[(&[W], Type)], out: &mut [W]) {
    let (recipe, operands) = (Recipe::of(arith, ty), [operands[0].0, operands[operands.len() - 1].0]);
    macro_rules! each {
        ($word:ty, $widen:expr, $narrow:expr) => {
            for (out, (a, b)) in out.iter_mut().zip(operands[0].iter().zip(operands[1])) {
                let result: $word = recipe.apply([a, b].map(|operand| $widen(operand.low_bits() as i128)));
                *out = W::from_bits($narrow(result), ty);
            }
        };
    }
    match recipe.widest_bits {
        ..=64 => each!(i64, |bits| bits as i64, |result| result as u128),
        65..=128 => each!(i128, |bits| bits, |result| result as u128),
        _ => each!(I256, I256::new, I256::as_u128),
    }
}

macro_rules! words {
    ($($word:ty: |$wide:ident| $narrowed:expr),*) => {$(
        impl Integer for $word {
            #[inline(always)]
            fn constant(self, value: i128) -> Self {
                let $wide = I256::new(value);
                $narrowed
            }
            #[inline(always)]
            fn binary(self, arith: Arith, other: Self) -> Self {
                match arith {
                    Arith::Add => self + other,
                    Arith::Sub => self - other,
                    Arith::Mul => self.wrapping_mul(other),
                    Arith::And => self & other,
                    Arith::Or => self | other,
                    _ => self ^ other,
                }
            }
            #[inline(always)]
            fn shl(self, count: u32) -> Self {
                self << count
            }
            #[inline(always)]
            fn shr(self, count: u32) -> Self {
                self >> count.min(Self::BITS - 1)
            }
            #[inline(always)]
            fn shr_by(self, count: Self) -> Self {
                self >> count.clamp(self.constant(0), self.constant(Self::BITS as i128 - 1)).as_i256().as_u32()
            }
            #[inline(always)]
            fn wrap(self, ty: Type) -> Self {
                let spare = Self::BITS - ty.bits();
                if ty.is_signed() { self << spare >> spare } else { self & !(self.constant(-1) << ty.bits()) }
            }
            fn saturate(self, ty: Type) -> Self {
                let beyond = 1 << (ty.signed_bits() - 1);
                self.clamp(self.constant(if ty.is_signed() { -beyond } else { 0 }), self.constant(beyond - 1))
            }
            #[inline(always)]
            fn is_zero(self) -> Self {
                (self == 0).into()
            }
            #[inline(always)]
            fn is_negative(self) -> Self {
                (self < 0).into()
            }
            #[inline(always)]
            fn choose(self, yes: Self, no: Self) -> Self {
                std::hint::select_unpredictable(self != 0, yes, no)
            }
            #[inline(always)]
            fn entry(self, table: &Table) -> Self {
                let $wide = table.0[self.as_i256().as_usize()];
                $narrowed
            }
            #[inline(always)]
            fn normalize(self, width: u32, most: u32, keep: u32) -> (Self, Self) {
                let (reach, zeros) = ((most + 1).next_power_of_two() - 1, self.leading_zeros());
                let count = if self == 0 { reach } else { reach.min(zeros + width - Self::BITS) };
                let moved = self << count.min(width);
                (if keep < width { moved >> (width - keep) } else { moved << (keep - width) }, count.into())
            }
        }
    )*};
}
words!(i64: |wide| wide.as_i64(), i128: |wide| wide.as_i128(), I256: |wide| wide);
