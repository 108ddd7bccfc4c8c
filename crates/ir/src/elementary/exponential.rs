//! `exp` and `pow`, as two to the power of a product.
//!
//! In halves of the result's last place, the kernel is off by 0.5 and the rest by 0.46: the power is rounded down
//! to [`GUARD_BITS`] more places than the result has, and its factor is as exact even at the greatest power.

use super::coefficients::{EXP2, LOG2_E, PLACES};
use super::integer::{Integer, Num};
use super::kernel::{Kernel, nearest};
use super::logarithm::{Relative, octave_bits};
use super::parts::{Operand, Unrounded, precision};
use crate::{Type, bits_for};

const GUARD_BITS: u32 = 3;

pub struct Exponential {
    kernel: Kernel,
    /// The fraction bits of a power, and the whole bits past which it overflows or underflows.
    places: u32,
    whole_bits: u32,
    /// A factor of a power is good to so many bits.
    accuracy: u32,
}

pub struct Power {
    logarithm: Relative,
    exponential: Exponential,
}

impl Exponential {
    pub fn new(ty: Type) -> Self {
        let places = precision(ty) + GUARD_BITS;
        // Past these powers a result overflows, or is so small that it has fewer bits.
        let full_bits = match ty.format() {
            Some(format) => format.exponent - 1,
            None => bits_for((ty.bits() - ty.places()).into()),
        };
        let kernel = Kernel::new(EXP2, places, precision(ty) + 1);
        Exponential { kernel, places, whole_bits: octave_bits(ty), accuracy: places + full_bits }
    }

    #[inline(always)]
    pub fn of<I: Integer>(&self, bits: Num<I>, ty: Type) -> Num<I> {
        let (factor, no) = (nearest(LOG2_E, PLACES - self.accuracy), bits.constant(0));
        if !ty.is_float() {
            return self.raised((bits * factor).rescale(ty.places() + self.accuracy, self.places)).round(ty);
        }
        let x = Operand::new(bits, ty);
        let (power, is_far) = self.aligned(x.significand * factor, x.places + self.accuracy, x.exponent);
        self.limited(power, x.negative, is_far | x.is_special, no, x.is_nan).round(ty)
    }

    /// `product * 2^(exponent - places)` as a power, and whether it is too great. `product` has two whole bits.
    #[inline(always)]
    fn aligned<I: Integer>(&self, product: Num<I>, places: u32, exponent: Num<I>) -> (Num<I>, Num<I>) {
        let distance = exponent.constant(i128::from(self.whole_bits) - 1) - exponent;
        (product.rescale(places, self.places + self.whole_bits - 1) >> distance, distance.is_negative())
    }

    /// Two to a power that has this magnitude, unless it `is_far`.
    #[inline(always)]
    fn limited<I: Integer>(
        &self,
        magnitude: Num<I>,
        shrinks: Num<I>,
        is_far: Num<I>,
        negative: Num<I>,
        is_nan: Num<I>,
    ) -> Unrounded<I> {
        let (is_zero, is_infinite) = (is_far & shrinks, is_far & !shrinks);
        Unrounded { negative, is_zero, is_infinite, is_nan, ..self.raised(magnitude.invert_if(shrinks)) }
    }

    #[inline(always)]
    fn raised<I: Integer>(&self, power: Num<I>) -> Unrounded<I> {
        let no = power.constant(0);
        Unrounded {
            negative: no,
            magnitude: self.kernel.at(power.low(self.places)),
            places: self.kernel.places,
            exponent: power >> self.places,
            is_zero: no,
            is_infinite: no,
            is_nan: no,
        }
    }
}

impl Power {
    pub fn new(ty: Type) -> Self {
        let exponential = Exponential::new(ty);
        Power { logarithm: Relative::binary(ty, exponential.accuracy), exponential }
    }

    #[inline(always)]
    pub fn of<I: Integer>(&self, [base, exponent]: [Num<I>; 2], ty: Type) -> Num<I> {
        let (x, y) = (Operand::normal(base, ty), Operand::new(exponent, ty));
        let log = self.logarithm.of(x);
        let product = log.significand * y.significand;
        let (power, is_far) =
            self.exponential.aligned(product, log.places + y.places, log.exponent + y.exponent);
        // A product of zero is the same at any distance.
        let is_unit = y.is_zero | (log.is_zero & !x.is_zero);
        let is_far = (is_far | x.is_zero | x.is_special | y.is_special) & !is_unit;

        // The bits of the significand from the units' place down.
        let has_units = !y.exponent.is_negative();
        let units = has_units.signed(1).low(y.places + 1) >> y.exponent;
        let is_whole = has_units & (y.significand & (units >> 1)).is_zero();
        let is_odd = is_whole & !(y.significand & units).is_zero();
        let is_complex = x.negative & !(x.is_zero | x.is_special | y.is_special | is_whole);
        let is_nan = ((x.is_nan | is_complex) & !y.is_zero) | (y.is_nan & !(is_unit & !x.negative));
        let shrinks = (log.negative | x.is_zero) ^ y.negative;
        self.exponential.limited(power, shrinks, is_far, x.negative & is_odd, is_nan).round(ty)
    }
}
