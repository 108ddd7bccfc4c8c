//! Sums of two floats.

use tybec_ir::{Cond, Int, Type, Value};

use super::{Exponent, Float, Real};
use crate::exact::{EXACT, Exact};
use crate::expand::shift;

/// The lesser magnitude is aligned with the greater, so that a difference is never negative.
pub fn add(exact: &mut Exact, a: Float, b: Float) -> Real {
    let (format, precision) = (a.mode.format, a.precision());
    let [first, second] = [a, b].map(|x| exact.concat(&[(x.fraction, format.fraction)], x.field));
    let swaps = exact.compare(Cond::Lt, first, second);
    let mut sorted = |part: fn(Float, &mut Exact) -> Value| {
        let (a, b) = (part(a, exact), part(b, exact));
        (exact.select(swaps, b, a, EXACT), exact.select(swaps, a, b, EXACT))
    };
    let ((greater, lesser), (scale, lesser_scale)) = (sorted(Float::significand), sorted(Float::scale));
    let (negative, _) = sorted(|x, _| x.negative);
    let subtracts = exact.xor(a.negative, b.negative);

    // Two more places and a sticky bit are enough: a long shift is followed by a normalisation of one at most.
    let distance = exact.sub(scale, lesser_scale, Some(Type::unsigned(format.exponent)));
    let [a_is_flushed, b_is_flushed] = [a, b].map(|x| x.is_flushed(exact));
    let (is_alone, extended) = (exact.or(a_is_flushed, b_is_flushed), exact.shl(lesser, 2, EXACT));
    let (aligned, sticky) = shift::align(exact, extended, distance, is_alone);
    let sticky = exact.and_not(sticky, is_alone);
    let (into, aligned) = (Some(Type::unsigned(precision + 4)), exact.concat(&[(sticky, 1)], aligned));
    let (greater, signed) = (exact.shl(greater, 3, EXACT), exact.invert_if(subtracts, aligned, EXACT));
    let magnitude = exact.add_with_carry(greater, signed, subtracts, into);

    let exponent = Exponent::last_place(exact, format, scale).moved(-3);
    let never_cancels = exact.as_constant(subtracts).is_some_and(Int::is_zero);
    let (negative, is_special, is_nan) = specials(exact, negative, [a, b].map(Special::of));
    Real {
        lowest_lead: if never_cancels { precision + 2 } else { 2 },
        is_zero: exact.and(a_is_flushed, b_is_flushed),
        zero_sign: exact.and(a.negative, b.negative),
        is_special,
        is_nan,
        rounds_up_to_normal: false,
        ..Real::finite(exact, negative, magnitude, exponent)
    }
}

/// What decides a sum if it is an infinity or a NaN.
#[derive(Clone, Copy)]
pub struct Special {
    pub negative: Value,
    pub is_special: Value,
    pub is_nan: Value,
}

impl Special {
    pub fn of(Float { negative, is_special, is_nan, .. }: Float) -> Special {
        Special { negative, is_special, is_nan }
    }

    /// The product of two factors, each with whether it is zero.
    pub fn product(
        exact: &mut Exact,
        (a, a_is_zero): (Special, Value),
        (b, b_is_zero): (Special, Value),
    ) -> Special {
        let (is_special, is_zero) = (exact.or(a.is_special, b.is_special), exact.or(a_is_zero, b_is_zero));
        let is_invalid = exact.and(is_special, is_zero);
        Special {
            negative: exact.xor(a.negative, b.negative),
            is_special,
            is_nan: exact.any(&[a.is_nan, b.is_nan, is_invalid]),
        }
    }
}

/// The sign of a sum, which is `negative` if that is finite; whether it is special; and whether it is a NaN.
pub fn specials(
    exact: &mut Exact,
    negative: Value,
    terms: impl IntoIterator<Item = Special>,
) -> (Value, Value, Value) {
    let (mut ups, mut downs, mut nans) = (Vec::new(), Vec::new(), Vec::new());
    for term in terms {
        ups.push(exact.and_not(term.is_special, term.negative));
        downs.push(exact.and(term.is_special, term.negative));
        nans.push(term.is_nan);
    }
    let (up, down) = (exact.any(&ups), exact.any(&downs));
    nans.push(exact.and(up, down));
    let finite = exact.and_not(negative, up);
    (exact.or(finite, down), exact.or(up, down), exact.any(&nans))
}
