//! Conversions to and from floats.

use tybec_ir::{Format, Type, Value};

use super::{Exponent, Float, Mode, Real, Rounded, round};
use crate::exact::{EXACT, Exact};
use crate::expand::{self, shift};

pub fn between(exact: &mut Exact, source: Float, to: Format) -> Rounded {
    let (magnitude, exponent, from) = (source.significand(exact), source.exponent(exact), source.mode.format);
    // Only a format with more range makes a subnormal normal.
    let gained = (to.bias() - from.bias()).clamp(0, from.fraction as i32) as u32;
    let real = Real {
        lowest_lead: from.fraction - gained,
        is_special: source.is_special,
        is_nan: source.is_nan,
        ..Real::finite(exact, source.negative, magnitude, exponent)
    };
    round(exact, Mode::ieee(to), real)
}

/// From an integer, or from a fixed-point number with so many `places`.
pub fn from_whole(exact: &mut Exact, whole: Value, places: u32, to: Format) -> Rounded {
    let (negative, magnitude) = (exact.is_negative(whole), expand::magnitude(exact, whole));
    let exponent = Exponent::constant(exact, -(places as i32));
    let real = Real::finite(exact, negative, magnitude, exponent);
    round(exact, Mode::ieee(to), real)
}

/// To an integer or a fixed-point type. The significand moves right from the highest place that could fit.
pub fn to_whole(exact: &mut Exact, source: Float, to: Type, nearest: bool) -> Value {
    let (exponent, no) = (source.exponent(exact).moved(to.places() as i32), exact.constant(0));
    let (least, greatest) = exponent.bounds(exact);
    let start = (to.bits() as i32 - source.precision() as i32).clamp(least, greatest);
    let distance = Exponent::constant(exact, start).minus(exact, exponent).above(exact, 0);
    let (is_too_large, significand) = (exact.is_negative(distance), source.significand(exact));
    // The result's last place is `places` up, with a guard bit under it.
    let (lift, places) = ((start + 1).max(0) as u32, (-start).max(1) as u32);
    let lifted = exact.shl(significand, lift, EXACT);
    let (aligned, lost) = shift::align(exact, lifted, distance, no);
    let (guard, below) = (exact.bit(aligned, places - 1), exact.has_bits(aligned, 0, places - 1));
    let (floor, sticky) = (exact.shr(aligned, places), exact.or(lost, below));
    let grows = if nearest {
        let is_odd = exact.bit(floor, 0);
        exact.rounds_up(is_odd, guard, sticky)
    } else if to.is_int() {
        no
    } else {
        let is_inexact = exact.or(guard, sticky);
        exact.and(source.negative, is_inexact)
    };
    let (inverted, carry) =
        (exact.invert_if(source.negative, floor, EXACT), exact.xor(source.negative, grows));
    let whole = exact.add(inverted, carry, EXACT);
    let (clamped, is_beyond) =
        (expand::saturate(exact, whole, to.as_int()), exact.or(is_too_large, source.is_special));
    let [low, high] = [to.lowest(), to.highest()].map(|end| exact.constant(end));
    let bound = exact.select(source.negative, low, high, EXACT);
    let result = exact.select(is_beyond, bound, clamped, EXACT);
    exact.clear_if(source.is_nan, result)
}
