//! `log`, and the logarithm within `pow`.

use super::coefficients::{LN_2, LOG, LOG_SLOPE, LOG2_SLOPE, PLACES};
use super::integer::{Integer, Num};
use super::kernel::{Curve, Kernel, nearest};
use super::parts::{Operand, Unrounded, places, precision};
use crate::{Type, bits_for};

/// A logarithm with a small relative error, even near 1.
///
/// `x` is `2^e * m` with `m` from 3/4 to 3/2, and its fraction, read as signed, is a multiple of `m - 1`. So the
/// logarithm of `m` is that fraction times a smooth function of it.
pub struct Relative {
    slope: Kernel,
    /// The logarithm of 2, and its fraction bits.
    octave: (i128, u32),
    /// The whole bits of the greatest result, and the significant bits that are kept.
    whole_bits: u32,
    kept_bits: u32,
}

/// A logarithm with a small absolute error, which is all that fixed point needs.
pub struct Absolute(Kernel);

impl Relative {
    /// It is off by under `0.4 * 2^-precision` of itself.
    pub fn natural(ty: Type) -> Self {
        let places = precision(ty) + 4;
        Relative::new(ty, LOG_SLOPE, (nearest(LN_2, PLACES - places), places), precision(ty) + 1, 0)
    }

    /// It is off by under `1.65 * 2^-accuracy` of itself.
    pub fn binary(ty: Type, accuracy: u32) -> Self {
        Relative::new(ty, LOG2_SLOPE, (1, 0), accuracy, 1)
    }

    fn new(ty: Type, slope: Curve, octave: (i128, u32), accuracy: u32, spare_bits: u32) -> Self {
        // A slope is as low as 1/2, and the two terms may cancel by as much.
        let slope = Kernel::new(slope, places(ty), accuracy + 2);
        Relative { slope, octave, whole_bits: octave_bits(ty), kept_bits: accuracy + spare_bits }
    }

    /// Of the magnitude of `x`. Its flags are not looked at, so only the sign is right if one is set.
    #[inline(always)]
    pub fn of<I: Integer>(&self, x: Operand<I>) -> Operand<I> {
        let (places, no) = (x.places + self.slope.places, x.exponent.constant(0));
        let offset = if x.places == 0 { no } else { x.fraction().signed(x.places) };
        let octaves = (x.exponent + offset.is_negative()) * self.octave.0;
        let sum = offset * self.slope.at(x.fraction()) + octaves.rescale(self.octave.1, places);
        let (negative, width) = (sum.is_negative(), self.whole_bits + places);
        let (significand, count) = sum.invert_if(negative).low(width).normalize(
            width,
            self.whole_bits + x.places + 1,
            self.kept_bits,
        );
        Operand {
            negative,
            significand,
            places: self.kept_bits - 1,
            exponent: count.constant(i128::from(self.whole_bits) - 1) - count,
            is_zero: !significand.bit(self.kept_bits - 1),
            is_special: no,
            is_nan: no,
        }
    }

    #[inline(always)]
    pub fn rounded<I: Integer>(&self, bits: Num<I>, ty: Type) -> Num<I> {
        let x = Operand::positive(bits, ty);
        let Operand { negative, significand, places, exponent, is_zero, .. } = self.of(x);
        let (is_infinite, is_nan) = (x.is_zero | x.is_special, x.is_outside_domain());
        Unrounded { negative, magnitude: significand, places, exponent, is_zero, is_infinite, is_nan }
            .round(ty)
    }
}

impl Absolute {
    pub fn new(ty: Type) -> Self {
        Absolute(Kernel::new(LOG, places(ty), ty.places() + 2))
    }

    pub fn of<I: Integer>(&self, bits: Num<I>, ty: Type) -> Num<I> {
        let (x, places) = (Operand::positive(bits, ty), ty.places() + 3 + octave_bits(ty));
        let octaves = x.exponent * nearest(LN_2, PLACES - places);
        let sum = octaves + self.0.at(x.fraction()).rescale(self.0.places, places);
        let finite = sum.rescale(places, ty.places() + 1).halve().saturate(ty);
        let lowest = -i128::from(ty.is_signed()) << precision(ty);
        x.is_zero.choose(bits.constant(lowest), finite.unless(x.negative))
    }
}

/// Two to this power is above the magnitude of every number's binary logarithm, with two to spare.
pub fn octave_bits(ty: Type) -> u32 {
    bits_for(ty.format().map_or(ty.bits() + 1, |format| format.bias() as u32 + format.precision()).into())
}
