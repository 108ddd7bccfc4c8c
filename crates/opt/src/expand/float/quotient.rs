//! Quotients, remainders and square roots of floats.

use dashu_base::BitTest;
use tybec_ir::{Int, Type, Value};

use super::{Exponent, Float, Real};
use crate::exact::{EXACT, Exact};
use crate::expand::multiply::multiply;
use crate::expand::{divide, shift};

/// The rows of a division by a constant with no more bits than this are smaller than a product.
const SHORT_DIVISOR_BITS: u32 = 6;

pub fn divide(exact: &mut Exact, a: Float, b: Float) -> Real {
    let ((dividend, a_exponent), (divisor, b_exponent)) = (a.normalized(exact), b.normalized(exact));
    let (precision, zeros) = (a.precision(), exact.low_zeros(divisor));
    let (divisor, places) = (exact.shr(divisor, zeros), precision + 1 - zeros);
    let (quotient, is_inexact) = match exact.as_constant(divisor).cloned() {
        Some(constant) if exact.bits(divisor) > SHORT_DIVISOR_BITS => {
            by_reciprocal(exact, dividend, &constant, places)
        }
        _ => {
            let dividend = exact.shl(dividend, places, EXACT);
            let (quotient, rest) = divide::by_normalized(exact, dividend, divisor);
            (quotient, exact.is_nonzero(rest))
        }
    };
    let exponent = a_exponent.minus(exact, b_exponent).moved(-(precision as i32) - 2);
    let (magnitude, negative) =
        (with_sticky(exact, a, quotient, is_inexact), exact.xor(a.negative, b.negative));
    let [a_is_zero, b_is_zero] = [a, b].map(|x| x.is_zero(exact));
    let invalid = [exact.and(a_is_zero, b_is_zero), exact.and(a.is_special, b.is_special)];
    Real {
        lowest_lead: precision + 1,
        is_zero: exact.or(a_is_zero, b.is_special),
        is_special: exact.any(&[a.is_special, b.is_nan, b_is_zero]),
        is_nan: exact.any(&[a.is_nan, b.is_nan, invalid[0], invalid[1]]),
        ..Real::finite(exact, negative, magnitude, exponent)
    }
}

/// `(dividend << places) / divisor`, and whether that is inexact.
///
/// The reciprocal is rounded up by so little that its error stays below any true remainder.
fn by_reciprocal(exact: &mut Exact, dividend: Value, divisor: &Int, places: u32) -> (Value, Value) {
    let error_bits = exact.bits(dividend);
    let extra = error_bits + divisor.bit_len() as u32;
    let reciprocal = exact.constant((Int::ONE << (places + extra) as usize) / divisor + Int::ONE);
    let product = multiply(exact, dividend, reciprocal, EXACT);
    (exact.shr(product, extra), exact.has_bits(product, error_bits, extra - error_bits))
}

/// No normal quotient or root is a tie, so only subnormals need the true sticky bit.
fn with_sticky(exact: &mut Exact, operand: Float, floor: Value, is_inexact: Value) -> Value {
    let sticky = if operand.mode.flushes { exact.constant(1) } else { is_inexact };
    exact.concat(&[(sticky, 1)], floor)
}

pub fn square_root(exact: &mut Exact, a: Float) -> Real {
    let ((significand, exponent), precision) = (a.normalized(exact), a.precision());
    let exponent = exponent.moved(-(precision as i32) - 1);
    let base = exponent.offset & !1;
    let rest = exponent.above(exact, base);
    let (is_odd, half, doubled) = (exact.bit(rest, 0), exact.shr(rest, 1), exact.shl(significand, 1, EXACT));
    let radicand = exact.select(is_odd, doubled, significand, EXACT);
    let radicand = exact.shl(radicand, precision + 1, EXACT);
    let (root, rest) = divide::root_and_remainder(exact, radicand);
    let (one, is_inexact) = (exact.constant(1), exact.is_nonzero(rest));
    let root = exact.concat(&[(root, precision)], one);
    let (magnitude, exponent) =
        (with_sticky(exact, a, root, is_inexact), Exponent::new(exact, half, base / 2 - 1));
    let is_zero = a.is_zero(exact);
    let is_invalid = exact.and_not(a.negative, is_zero);
    Real {
        is_zero,
        is_special: exact.or(a.is_special, is_invalid),
        is_nan: exact.or(a.is_nan, is_invalid),
        ..Real::finite(exact, a.negative, magnitude, exponent)
    }
}

pub fn remainder(exact: &mut Exact, a: Float, b: Float) -> Real {
    let (dividend, a_exponent, (divisor, b_exponent)) =
        (a.significand(exact), a.exponent(exact), b.normalized(exact));
    let (values, offset) = Exponent::alike(exact, &[a_exponent, b_exponent]);
    let gap = exact.sub(values[0], values[1], EXACT);
    let is_less = exact.is_negative(gap);
    let is_whole = exact.or(is_less, b.is_special);
    let gap_bits = exact.range(gap).high.clone().max(Int::ZERO).bit_len() as u32;
    let gap = exact.field(gap, 0, gap_bits);
    let rest = scaled_modulo(exact, dividend, (gap, gap_bits), divisor);
    let (magnitude, scale) =
        (exact.select(is_whole, dividend, rest, EXACT), exact.select(is_whole, values[0], values[1], EXACT));
    let (b_is_zero, exponent) = (b.is_zero(exact), Exponent::new(exact, scale, offset));
    let is_nan = exact.any(&[a.is_special, b.is_nan, b_is_zero]);
    Real {
        is_zero: a.is_flushed(exact),
        is_special: is_nan,
        is_nan,
        rounds_up_to_normal: false,
        ..Real::finite(exact, a.negative, magnitude, exponent)
    }
}

/// `(value << count) % modulus`.
///
/// A row for each place could be thousands. Squaring doubles the places for the price of one significand's rows.
fn scaled_modulo(
    exact: &mut Exact,
    value: Value,
    (count, count_bits): (Value, u32),
    modulus: Value,
) -> Value {
    let precision = exact.bits(modulus);
    let direct_bits = precision.next_power_of_two().ilog2();
    let reduce = |exact: &mut Exact, value| divide::by_normalized(exact, value, modulus).1;
    let shifted = |exact: &mut Exact, value, count, count_bits: u32| {
        let widest = Type::unsigned(exact.bits(value) + (1 << count_bits) - 1);
        let shifted = shift::left(exact, value, count, widest);
        reduce(exact, shifted)
    };
    if count_bits <= direct_bits + 1 {
        return shifted(exact, value, count, count_bits);
    }
    let (one, top) = (exact.constant(1), exact.shr(count, count_bits - direct_bits));
    let mut power = shifted(exact, one, top, direct_bits);
    for position in (0..count_bits - direct_bits).rev() {
        let (square, doubles) = (multiply(exact, power, power, EXACT), exact.bit(count, position));
        power = shifted(exact, square, doubles, 1);
    }
    let product = multiply(exact, value, power, EXACT);
    reduce(exact, product)
}
