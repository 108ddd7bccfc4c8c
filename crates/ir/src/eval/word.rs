//! The integers that the evaluator computes with.

use std::borrow::Cow;

use dashu_base::{BitTest, SquareRoot, UnsignedAbs};

use crate::{Column, Int, Type};

/// A signed integer wide enough for every type in a design. Arithmetic may wrap at that width.
pub trait Word: Clone + Default + Ord + From<i64> {
    fn from_int(value: &Int) -> Self;
    fn to_int(&self) -> Int;
    /// The low 128 bits.
    fn low_bits(&self) -> u128;
    /// The value of `ty`, which has at most 128 bits, with these low bits.
    fn from_bits(bits: u128, ty: Type) -> Self;
    /// `None` if negative or too large.
    fn to_index(&self) -> Option<usize>;

    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;
    fn mul(&self, other: &Self) -> Self;
    /// Rounds toward zero. The divisor is not zero.
    fn div(&self, other: &Self) -> Self;
    fn and(&self, other: &Self) -> Self;
    fn or(&self, other: &Self) -> Self;
    fn xor(&self, other: &Self) -> Self;
    /// The count is less than the width of the widest type.
    fn shl(&self, count: u32) -> Self;
    /// Rounds down, for any count.
    fn shr(&self, count: usize) -> Self;
    /// Rounds down. The value is not negative.
    fn sqrt(&self) -> Self;
    fn wrap(&self, ty: Type) -> Self;

    fn borrow_column(column: &Column) -> Cow<'_, [Self]> {
        column.iter().map(|element| Self::from_int(&element)).collect()
    }

    fn into_column(elements: Vec<Self>, ty: Type) -> Column {
        Column::collect(ty, elements.iter().map(Self::to_int))
    }
}

macro_rules! machine_word {
    ($signed:ty, $unsigned:ty, $($extra:item)*) => {
        impl Word for $signed {
            fn from_int(value: &Int) -> Self {
                value.try_into().expect("the word holds every type of the design")
            }
            fn to_int(&self) -> Int {
                Int::from(*self)
            }
            #[inline]
            fn low_bits(&self) -> u128 {
                *self as u128
            }
            #[inline]
            fn from_bits(bits: u128, ty: Type) -> Self {
                (bits as Self).wrap(ty)
            }
            fn to_index(&self) -> Option<usize> {
                usize::try_from(*self).ok()
            }
            fn add(&self, other: &Self) -> Self {
                self.wrapping_add(*other)
            }
            fn sub(&self, other: &Self) -> Self {
                self.wrapping_sub(*other)
            }
            fn mul(&self, other: &Self) -> Self {
                self.wrapping_mul(*other)
            }
            fn div(&self, other: &Self) -> Self {
                self.wrapping_div(*other)
            }
            fn and(&self, other: &Self) -> Self {
                self & other
            }
            fn or(&self, other: &Self) -> Self {
                self | other
            }
            fn xor(&self, other: &Self) -> Self {
                self ^ other
            }
            fn shl(&self, count: u32) -> Self {
                self.wrapping_shl(count)
            }
            fn shr(&self, count: usize) -> Self {
                self >> count.min(Self::BITS as usize - 1)
            }
            fn sqrt(&self) -> Self {
                self.isqrt()
            }
            /// Masks and flips rather than shifts: that vectorises, and needs no branch on the sign.
            #[inline]
            fn wrap(&self, ty: Type) -> Self {
                let mask = (<$unsigned>::MAX >> (Self::BITS - ty.bits())) as Self;
                let sign = Self::from(ty.is_signed()) << (ty.bits() - 1);
                ((self & mask) ^ sign).wrapping_sub(sign)
            }
            $($extra)*
        }
    };
}

machine_word!(i128, u128,);
machine_word! {
    i64,
    u64,
    fn borrow_column(column: &Column) -> Cow<'_, [Self]> {
        match column {
            Column::Narrow(elements) => Cow::Borrowed(elements),
            Column::Wide(_) => unreachable!("a design with a wide input uses a wider word"),
        }
    }
    fn into_column(elements: Vec<Self>, _: Type) -> Column {
        Column::Narrow(elements)
    }
}

impl Word for Int {
    fn from_int(value: &Int) -> Self {
        value.clone()
    }
    fn to_int(&self) -> Int {
        self.clone()
    }
    fn low_bits(&self) -> u128 {
        self.wrap(Type::unsigned(128)).try_into().expect("it was wrapped")
    }
    fn from_bits(bits: u128, ty: Type) -> Self {
        Int::from(bits).wrap(ty)
    }
    fn to_index(&self) -> Option<usize> {
        usize::try_from(self).ok()
    }
    fn add(&self, other: &Self) -> Self {
        self + other
    }
    fn sub(&self, other: &Self) -> Self {
        self - other
    }
    fn mul(&self, other: &Self) -> Self {
        self * other
    }
    fn div(&self, other: &Self) -> Self {
        self / other
    }
    fn and(&self, other: &Self) -> Self {
        self & other
    }
    fn or(&self, other: &Self) -> Self {
        self | other
    }
    fn xor(&self, other: &Self) -> Self {
        self ^ other
    }
    fn shl(&self, count: u32) -> Self {
        self << count as usize
    }
    fn shr(&self, count: usize) -> Self {
        self >> count.min(self.bit_len() + 1)
    }
    fn sqrt(&self) -> Self {
        SquareRoot::sqrt(&self.unsigned_abs()).into()
    }
    fn wrap(&self, ty: Type) -> Self {
        if let Ok(narrow) = i128::try_from(self)
            && ty.signed_bits() <= i128::BITS
        {
            return narrow.wrap(ty).into();
        }
        let modulus = Int::ONE << ty.bits() as usize;
        let low = self & (&modulus - Int::ONE);
        if ty.is_signed() && low.bit(ty.bits() as usize - 1) { low - modulus } else { low }
    }
}
