//! `sin` and `cos`. The argument becomes a count of quarter turns, modulo four.

use ethnum::{I256, U256};

use super::coefficients::{SINE, SINE_SLOPE, TWO_OVER_PI};
use super::integer::{Integer, Num, Table};
use super::kernel::Kernel;
use super::parts::{Operand, Unrounded, scale};
use crate::{Finite, Format, Type};

/// A format with more exponents than an index of so many bits tells apart shifts its significand for the rest.
const INDEX_BITS: u32 = 9;

/// Payne and Hanek's reduction: the significand is multiplied by only those bits of 2/π that its exponent leaves
/// between a whole turn and the last place that matters.
///
/// In halves of the result's last place, four roundings are each off by at most 1/4: those of the quarter turns,
/// of their leading bits, of the kernel's argument and of the kernel.
pub struct FloatSine {
    windows: Table,
    /// The low bits of an exponent that are not in a window's index.
    fine_bits: u32,
    /// The fraction bits of the quarter turns, and how many of them can be leading zeros.
    places: u32,
    cancelled_bits: u32,
    /// Below this magnitude, a number's sine rounds to the number.
    tiny: u128,
    slope: Kernel,
}

pub struct FixedSine {
    two_over_pi: i128,
    kernel: Kernel,
}

impl FloatSine {
    pub fn new(format: Format) -> Self {
        let (precision, fine_bits) = (format.precision(), format.exponent.saturating_sub(INDEX_BITS));
        let tiny_bits = precision.div_ceil(2);
        let fields = format.bias() as u32..format.special_field();
        let cancelled_bits = fields.map(|field| cancelled_bits(format, field)).fold(tiny_bits + 1, u32::max);
        let places = cancelled_bits + precision + 4;
        let window_places = places + precision + (1 << fine_bits) - 1;
        let window = |index: u32| {
            let last_place = format.last_place(1) - 1 + (index << fine_bits) as i32;
            let halves = two_over_pi(last_place + window_places as i32 + 1, window_places + 3);
            ((halves + 1u128) >> 1u32).as_i256() & ((I256::ONE << (window_places + 2)) - 1)
        };
        FloatSine {
            windows: Table((0..1 << (format.exponent - fine_bits)).map(window).collect()),
            fine_bits,
            places,
            cancelled_bits,
            tiny: format.round(Finite { negative: false, significand: 1, exponent: -(tiny_bits as i32) }),
            slope: Kernel::new(SINE_SLOPE, precision + 3, precision + 3),
        }
    }

    #[inline(always)]
    pub fn of<I: Integer>(&self, bits: Num<I>, format: Format, is_cosine: bool) -> Num<I> {
        let (x, scale, no) = (Operand::new(bits, format.ty()), scale(bits, format), bits.constant(0));
        let (precision, most) = (format.precision(), (1 << self.fine_bits) - 1);
        let significand = (x.significand << most) >> (scale.low(self.fine_bits) ^ i128::from(most));
        let turns = (significand * (scale >> self.fine_bits).entry(&self.windows)) >> (precision + most);
        let (angle, negative) = fold(turns, self.places, is_cosine);

        // The sine is the angle times a smooth function of it, which keeps its relative error small near zero.
        let (leading, count) = angle.normalize(self.places, self.cancelled_bits, precision + 4);
        let product = leading * self.slope.at(angle.rescale(self.places, precision + 3));
        let (magnitude, more) =
            product.rescale(self.slope.places, 0).normalize(precision + 5, 2, precision + 1);
        let result = Unrounded {
            negative: if is_cosine { negative } else { negative ^ x.negative },
            magnitude,
            places: precision,
            exponent: no - (count + more),
            is_zero: no,
            is_infinite: no,
            is_nan: x.is_special,
        };
        let rounded = result.round(format.ty());
        if is_cosine {
            return rounded;
        }
        let (zeros, width) = (self.tiny.trailing_zeros(), format.ty().bits());
        let is_tiny = ((bits.low(width - 1) >> zeros) - (self.tiny >> zeros) as i128).is_negative();
        is_tiny.choose(bits.low(width), rounded)
    }
}

impl FixedSine {
    /// The quarter turns have so many more places than the result, and are off by 1.5 in the last.
    const GUARD_BITS: u32 = 4;

    pub fn new(ty: Type) -> Self {
        let halves = two_over_pi((ty.bits() + Self::GUARD_BITS + 1) as i32, i128::BITS - 1).as_i128();
        let kernel = Kernel::new(SINE, ty.places() + Self::GUARD_BITS, ty.places() + 2);
        FixedSine { two_over_pi: (halves + 1) >> 1, kernel }
    }

    pub fn of<I: Integer>(&self, bits: Num<I>, ty: Type, is_cosine: bool) -> Num<I> {
        let turns = (bits * self.two_over_pi) >> ty.bits();
        let (angle, negative) = fold(turns, ty.places() + Self::GUARD_BITS, is_cosine);
        let halves = self.kernel.at(angle).rescale(self.kernel.places, ty.places() + 1);
        halves.invert_if(negative).halve().saturate(ty)
    }
}

/// The angle in the first quadrant whose sine has the result's magnitude, and whether the result is negative.
#[inline(always)]
fn fold<I: Integer>(turns: Num<I>, places: u32, is_cosine: bool) -> (Num<I>, Num<I>) {
    let (is_odd, is_past_half) = (turns.bit(places), turns.bit(places + 1));
    let (falls, negative) = if is_cosine { (!is_odd, is_odd ^ is_past_half) } else { (is_odd, is_past_half) };
    (turns.low(places).invert_if(falls).low(places), negative)
}

/// So many low `bits` of the whole part of `2^exponent * 2/π`.
fn two_over_pi(exponent: i32, bits: u32) -> U256 {
    let digit = |place: usize| TWO_OVER_PI[place / 64] >> (63 - place % 64) & 1;
    let places = (exponent - bits as i32).max(0)..exponent;
    places.fold(U256::ZERO, |digits, place| digits << 1u32 | U256::from(digit(place as usize)))
}

/// No number with this exponent field is nearer to a multiple of π/2 than two to the minus this of π/2.
///
/// The nearest comes from the last convergent of a continued fraction whose denominator is a significand.
fn cancelled_bits(format: Format, field: u32) -> u32 {
    const BITS: u32 = 127;
    let step = two_over_pi(format.last_place(field) + BITS as i32, BITS).as_u128();
    let ([mut far, mut near], [mut before, mut multiple]) = ([1 << BITS, step], [0, 1]);
    while let Some(next) = (far / near).checked_mul(multiple).map(|part| part + before)
        && next >> format.precision() == 0
    {
        ([far, near], [before, multiple]) = ([near, far % near], [multiple, next]);
    }
    BITS - near.ilog2()
}
