//! Taking a float or a fixed-point number apart, and putting a result together.

use super::integer::{Integer, Num};
use crate::{Format, Type};

/// `significand * 2^(exponent - places)`, with a sign, where the significand has a bit for each place and one more.
#[derive(Clone, Copy)]
pub struct Operand<I> {
    pub negative: Num<I>,
    pub significand: Num<I>,
    pub places: u32,
    pub exponent: Num<I>,
    pub is_zero: Num<I>,
    /// An infinity or a NaN.
    pub is_special: Num<I>,
    pub is_nan: Num<I>,
}

/// `magnitude * 2^(exponent - places)`, with a sign, unless a flag says otherwise. The later flags win.
///
/// The magnitude is from `2^places` to twice that, or outside by less than half of the result's last place.
pub struct Unrounded<I> {
    pub negative: Num<I>,
    pub magnitude: Num<I>,
    pub places: u32,
    pub exponent: Num<I>,
    pub is_zero: Num<I>,
    pub is_infinite: Num<I>,
    pub is_nan: Num<I>,
}

/// The significant bits of the greatest number.
pub fn precision(ty: Type) -> u32 {
    ty.format().map_or(ty.signed_bits() - 1, Format::precision)
}

/// The [`Operand::places`] of a type.
pub fn places(ty: Type) -> u32 {
    ty.format().map_or(ty.bits() - 1, |format| format.fraction)
}

/// A float's exponent field, except that a subnormal's is 1.
#[inline(always)]
pub fn scale<I: Integer>(bits: Num<I>, format: Format) -> Num<I> {
    let field = (bits >> format.fraction).low(format.exponent);
    ((field >> 1) << 1) | (field.low(1) | field.is_zero())
}

impl<I: Integer> Operand<I> {
    /// Only a subnormal's significand lacks its top bit.
    #[inline(always)]
    pub fn new(bits: Num<I>, ty: Type) -> Self {
        let Some(format) = ty.format() else {
            return Operand::fixed(bits, bits.negate_if(bits.is_negative()), ty);
        };
        let Format { exponent, fraction: places } = format;
        let (field, fraction) = ((bits >> places).low(exponent), bits.low(places));
        let is_special = (field ^ i128::from(format.special_field())).is_zero();
        Operand {
            negative: bits.bit(places + exponent),
            significand: (!field.is_zero() << places) | fraction,
            places,
            exponent: scale(bits, format) - i128::from(format.bias()),
            is_zero: field.is_zero() & fraction.is_zero(),
            is_special,
            is_nan: is_special & !fraction.is_zero(),
        }
    }

    /// Only a zero's significand lacks its top bit.
    #[inline(always)]
    pub fn normal(bits: Num<I>, ty: Type) -> Self {
        let operand = Operand::new(bits, ty);
        if ty.is_float() { operand.normalized() } else { operand }
    }

    /// Like [`Operand::normal`], but only the flags of a negative number mean anything.
    #[inline(always)]
    pub fn positive(bits: Num<I>, ty: Type) -> Self {
        if ty.is_float() { Operand::normal(bits, ty) } else { Operand::fixed(bits, bits, ty) }
    }

    #[inline(always)]
    fn fixed(bits: Num<I>, magnitude: Num<I>, ty: Type) -> Self {
        let (places, no) = (places(ty), bits.constant(0));
        let operand = Operand {
            negative: bits.is_negative(),
            significand: magnitude.low(ty.bits()),
            places,
            exponent: bits.constant(i128::from(places) - i128::from(ty.places())),
            is_zero: bits.is_zero(),
            is_special: no,
            is_nan: no,
        };
        operand.normalized()
    }

    #[inline(always)]
    fn normalized(self) -> Self {
        let (kept, count) = self.significand.normalize(self.places + 1, self.places, self.places + 1);
        Operand { significand: kept, exponent: self.exponent - count, ..self }
    }

    #[inline(always)]
    pub fn fraction(self) -> Num<I> {
        self.significand.low(self.places)
    }

    /// Whether it is a NaN or below zero, where roots and logarithms have no value.
    #[inline(always)]
    pub fn is_outside_domain(self) -> Num<I> {
        self.is_nan | (self.negative & !self.is_zero)
    }
}

impl<I: Integer> Unrounded<I> {
    /// The nearest number of the type. Fixed point saturates, and has 0 for a NaN.
    #[inline(always)]
    pub fn round(self, ty: Type) -> Num<I> {
        match ty.format() {
            Some(format) => self.into_float(format),
            None => self.into_fixed(ty),
        }
    }

    #[inline(always)]
    fn into_float(self, format: Format) -> Num<I> {
        let (bits, constant) = (format.exponent + format.fraction, |bits| self.exponent.constant(bits));
        // The leading one, and any carry from rounding, add into the exponent field.
        let lower_field = self.exponent + i128::from(format.bias() - 1);
        let is_subnormal = lower_field.is_negative();
        let distance = (constant(0) - lower_field).unless(!is_subnormal);
        let halves = self.magnitude.rescale(self.places, format.precision()) >> distance;
        let field = lower_field.low(format.exponent).unless(is_subnormal);
        let finite = (halves + (field << format.precision())).halve().low(bits);
        let overflows = !(self.exponent - i128::from(format.bias() + 1)).is_negative();
        let is_special = (overflows & !self.is_zero) | self.is_infinite | self.is_nan;
        let special = (is_special.signed(1).low(format.exponent) << 1) | self.is_nan;
        let magnitude = finite.unless(is_special | self.is_zero) | (special << (format.fraction - 1));
        ((self.negative & !self.is_nan) << bits) | magnitude
    }

    #[inline(always)]
    fn into_fixed(self, ty: Type) -> Num<I> {
        let bits = precision(ty);
        let distance = self.exponent.constant(i128::from(bits) - i128::from(ty.places()) - 1) - self.exponent;
        let finite = (self.magnitude.rescale(self.places, bits) >> distance).halve();
        let overflows = (distance.is_negative() & !self.is_zero) | self.is_infinite;
        let magnitude = overflows.choose(finite.constant(1 << bits), finite.unless(self.is_zero));
        magnitude.unless(self.is_nan).negate_if(self.negative).saturate(ty)
    }
}
