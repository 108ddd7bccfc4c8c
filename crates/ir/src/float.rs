//! Binary floating-point formats: taking a number apart, and rounding an exact result into one.

use dashu_base::{BitTest, Sign, UnsignedAbs};

use crate::{Int, Type};

/// An IEEE 754 format. A number is its bits, as a `u128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub exponent: u32,
    pub fraction: u32,
}

/// `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finite {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

/// More than any format keeps, with its guard bit and a sticky one.
const WORKING_BITS: usize = 120;

impl Format {
    pub const BINARY16: Format = Format { exponent: 5, fraction: 10 };
    pub const BINARY32: Format = Format { exponent: 8, fraction: 23 };
    pub const BINARY64: Format = Format { exponent: 11, fraction: 52 };
    pub const BINARY128: Format = Format { exponent: 15, fraction: 112 };

    pub const fn ty(self) -> Type {
        Type::Float { exponent: self.exponent as u8, fraction: self.fraction as u8 }
    }

    /// The bits of a significand, the hidden one included.
    pub const fn precision(self) -> u32 {
        self.fraction + 1
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The exponent field of an infinity or a NaN.
    pub const fn special_field(self) -> u32 {
        (1 << self.exponent) - 1
    }

    /// The exponent of the last place of a number with this exponent field.
    pub fn last_place(self, field: u32) -> i32 {
        field.max(1) as i32 - self.bias() - self.fraction as i32
    }

    pub const fn sign(self, negative: bool) -> u128 {
        (negative as u128) << (self.exponent + self.fraction)
    }

    pub const fn infinity(self, negative: bool) -> u128 {
        self.sign(negative) | (self.special_field() as u128) << self.fraction
    }

    /// The one NaN that arithmetic yields.
    pub const fn nan(self) -> u128 {
        self.infinity(false) | 1 << (self.fraction - 1)
    }

    pub const fn one(self) -> u128 {
        (self.bias() as u128) << self.fraction
    }

    pub const fn is_negative(self, bits: u128) -> bool {
        bits & self.sign(true) != 0
    }

    pub const fn magnitude(self, bits: u128) -> u128 {
        bits & (self.sign(true) - 1)
    }

    pub const fn field(self, bits: u128) -> u32 {
        (self.magnitude(bits) >> self.fraction) as u32
    }

    pub const fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity(false)
    }

    pub const fn is_normal(self, bits: u128) -> bool {
        self.field(bits) != 0 && self.field(bits) != self.special_field()
    }

    /// A zero of the same sign in place of a subnormal.
    pub const fn flush(self, bits: u128) -> u128 {
        if self.field(bits) == 0 { bits & self.sign(true) } else { bits }
    }

    /// `None` for an infinity or a NaN.
    #[inline]
    pub fn finite(self, bits: u128) -> Option<Finite> {
        let (field, fraction) = (self.field(bits), bits & ((1 << self.fraction) - 1));
        (field != self.special_field()).then(|| Finite {
            negative: self.is_negative(bits),
            significand: u128::from(field != 0) << self.fraction | fraction,
            exponent: self.last_place(field),
        })
    }

    /// The nearest number, or the even one of two.
    #[inline]
    pub fn round(self, Finite { negative, significand, exponent }: Finite) -> u128 {
        if significand == 0 {
            return self.sign(negative);
        }
        let least = self.last_place(0);
        let last_place = least.max(exponent + significand.ilog2() as i32 - self.fraction as i32);
        if last_place >= self.last_place(self.special_field()) {
            return self.infinity(negative);
        }
        let rounded = match last_place - exponent {
            dropped @ ..=0 => significand << -dropped,
            dropped @ ..=128 => {
                let (kept, lost) = (significand >> (dropped - 1) >> 1, significand << (128 - dropped));
                kept + u128::from((lost, kept & 1) > (1 << 127, 0))
            }
            _ => 0,
        };
        // The hidden bit, and any carry from rounding, add into the exponent field.
        self.sign(negative) | ((((last_place - least) as u128) << self.fraction) + rounded)
    }

    /// `whole * 2^exponent`, rounded. Zero is positive.
    pub fn round_whole(self, whole: &Int, exponent: i32) -> u128 {
        let (negative, magnitude) = (whole.sign() == Sign::Negative, whole.unsigned_abs());
        let dropped = magnitude.bit_len().saturating_sub(WORKING_BITS);
        let sticky = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let kept = u128::try_from(magnitude >> dropped).expect("the rest was dropped");
        self.round(Finite {
            negative,
            significand: kept | u128::from(sticky),
            exponent: exponent + dropped as i32,
        })
    }

    /// A number of the format `from`, rounded.
    #[inline]
    pub fn convert(self, from: Format, bits: u128) -> u128 {
        match from.finite(bits) {
            Some(finite) => self.round(finite),
            None if from.is_nan(bits) => self.nan(),
            None => self.infinity(from.is_negative(bits)),
        }
    }

    pub fn nearest(self, real: f64) -> u128 {
        self.convert(Format::BINARY64, real.to_bits().into())
    }

    pub fn to_f64(self, bits: u128) -> f64 {
        f64::from_bits(Format::BINARY64.convert(self, bits) as u64)
    }

    /// The number as a graph or a column holds it.
    pub fn element(self, bits: u128) -> Int {
        self.ty().wrap(&bits.into())
    }

    /// The inverse of [`Format::element`].
    pub fn bits(self, element: &Int) -> u128 {
        self.ty().raw(element).try_into().expect("no format has more than 128 bits")
    }
}

impl Finite {
    /// The significand with its sign.
    pub fn whole(self) -> Int {
        Int::from_parts(if self.negative { Sign::Negative } else { Sign::Positive }, self.significand.into())
    }
}
