//! Runs an elementary function's recipe, in the narrowest word that all its steps fit.

use ethnum::{AsI256, I256};
use smallvec::SmallVec;

use super::Word;
use crate::elementary::{Integer, Recipe, Table};
use crate::{Arith, Type};

/// Computes a block of results of the type `ty`.
pub fn apply<W: Word>(arith: Arith, ty: Type, operands: &[(&[W], Type)], out: &mut [W]) {
    let pairs = operands[0].0.iter().zip(operands[operands.len() - 1].0).take(out.len());
    let mut cases: SmallVec<[_; 1]> =
        pairs.map(|(a, b)| [a.low_bits() as i128, b.low_bits() as i128]).collect();
    let recipe = Recipe::of(arith, ty);
    match recipe.widest_bits {
        ..=64 => run::<i64>(&recipe, &mut cases),
        65..=128 => run::<i128>(&recipe, &mut cases),
        _ => run::<I256>(&recipe, &mut cases),
    }
    out.iter_mut().zip(cases).for_each(|(out, [result, _])| *out = W::from_bits(result as u128, ty));
}

/// Each result takes the place of its first operand.
#[inline(never)]
fn run<I: Integer + AsI256 + Default>(recipe: &Recipe, cases: &mut [[i128; 2]]) {
    for [a, b] in cases {
        *a = recipe.apply([I::default().constant(*a), I::default().constant(*b)]).as_i256().as_i128();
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
            fn wrap(self, bits: u32, is_signed: bool) -> Self {
                let spare = Self::BITS - bits;
                if is_signed { self << spare >> spare } else { self & !(self.constant(-1) << bits) }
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
