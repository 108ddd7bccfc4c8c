//! Products of floats, alone and with a sum that is rounded with them.

use tybec_ir::{Int, Value};

use super::add::{Special, specials};
use super::{Exponent, Float, Real};
use crate::exact::{EXACT, Exact};
use crate::expand::{self, shift};

pub fn multiply(exact: &mut Exact, a: Float, b: Float) -> Real {
    let [first, second] = [a, b].map(|x| x.significand(exact));
    let magnitude = expand::multiply::multiply(exact, first, second, EXACT);
    let [a_exponent, b_exponent] = [a, b].map(|x| x.exponent(exact));
    let exponent = a_exponent.plus(exact, b_exponent);
    let [first, second] = [a, b].map(|x| (Special::of(x), x.is_zero(exact)));
    let Special { negative, is_special, is_nan } = Special::product(exact, first, second);
    let flushed = [a, b].map(|x| x.is_flushed(exact));
    Real {
        lowest_lead: lowest_lead(exact, a, b).min(lowest_lead(exact, b, a)),
        is_zero: exact.any(&flushed),
        is_special,
        is_nan,
        ..Real::finite(exact, negative, magnitude, exponent)
    }
}

/// How low the leading one of a normal product can be, on account of `a` being subnormal.
fn lowest_lead(exact: &mut Exact, a: Float, b: Float) -> u32 {
    let places = a.mode.format.fraction;
    let is_normal = a.mode.flushes || exact.as_constant(a.is_normal).is_some_and(Int::is_one);
    // It takes a large factor to lift a subnormal, and in a square there is none.
    let greatest = if a.field == b.field { 0 } else { b.exponent(exact).bounds(exact).1 + places as i32 };
    2 * places - if is_normal { 0 } else { greatest.clamp(0, places as i32) as u32 }
}

/// The product stays where it is, and the addend moves right from a place wholly above it.
pub fn multiply_add(exact: &mut Exact, a: Float, b: Float, c: Float) -> Real {
    /// Places under the product: two to spare when its leading one is low, and a sticky bit.
    const BELOW: u32 = 3;
    let (product, start) = (multiply(exact, a, b), 2 * a.precision() + BELOW + 2);
    let (is_nothing, addend_exponent) =
        (is_either_zero(exact, a, b), c.exponent(exact).moved(-(start as i32)));
    let (values, offset) =
        Exponent::alike(exact, &[product.exponent.moved(-(BELOW as i32)), addend_exponent]);
    let (lead, c_is_flushed) = (exact.sub(values[0], values[1], EXACT), c.is_flushed(exact));
    // An addend that is further left still only sees the product as a sticky bit, unless it is no addend.
    let is_behind = exact.is_negative(lead);
    let stays = exact.or(is_behind, is_nothing);
    let stays = exact.and_not(stays, c_is_flushed);
    let (lead, scale) = (exact.clear_if(stays, lead), exact.select(stays, values[1], values[0], EXACT));
    let addend = c.significand(exact);
    let addend = exact.clear_if(c_is_flushed, addend);
    let (addend, no) = (exact.shl(addend, start - 1, EXACT), exact.constant(0));
    let (aligned, sticky) = shift::align(exact, addend, lead, no);
    let (aligned, subtracts) =
        (exact.concat(&[(sticky, 1)], aligned), exact.xor(product.negative, c.negative));

    let magnitude = exact.clear_if(product.is_zero, product.magnitude);
    let (fixed, signed) = (exact.shl(magnitude, BELOW, EXACT), exact.invert_if(subtracts, aligned, EXACT));
    let sum = exact.add_with_carry(fixed, signed, subtracts, EXACT);
    let (flips, magnitude) = (exact.is_negative(sum), expand::magnitude(exact, sum));
    let negative = exact.xor(product.negative, flips);
    let Real { is_special, is_nan, .. } = product;
    let terms = [Special { negative: product.negative, is_special, is_nan }, Special::of(c)];
    let ((negative, is_special, is_nan), exponent) =
        (specials(exact, negative, terms), Exponent::new(exact, scale, offset));
    Real {
        zero_sign: exact.and(product.negative, c.negative),
        is_special,
        is_nan,
        ..Real::finite(exact, negative, magnitude, exponent)
    }
}

fn is_either_zero(exact: &mut Exact, a: Float, b: Float) -> Value {
    let zeros = [a, b].map(|x| x.is_zero(exact));
    exact.any(&zeros)
}
