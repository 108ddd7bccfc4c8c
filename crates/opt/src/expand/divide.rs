//! Quotients, remainders and square roots: a row for each bit, or a product if the divisor is constant.

use dashu_base::{Abs, BitTest};
use tybec_ir::{Arith, Cond, Int, Range, Type, Value};

use super::multiply::multiply;
use super::{magnitude, negate_if};
use crate::exact::{EXACT, Exact, Wrap};
use crate::log2_exact;

pub fn quotient(exact: &mut Exact, a: Value, b: Value, ty: Type) -> Value {
    let (into, all_ones) = (Some(ty), exact.constant(-1));
    let (a_negative, b_negative) = (exact.is_negative(a), exact.is_negative(b));
    let (unsigned, negative) = match exact.as_constant(b).cloned() {
        Some(divisor) if divisor.is_zero() => return exact.wrap(all_ones, into),
        Some(divisor) => (by_constant(exact, a, &divisor.abs()), b_negative),
        None => (long_division(exact, a, b).0, exact.xor(a_negative, b_negative)),
    };
    let quotient = negate_if(exact, negative, unsigned, into);
    // With no divisor every row subtracts, which is all ones already if there are enough rows.
    if quotient == unsigned && exact.bits(quotient) == ty.bits() && !ty.is_signed() {
        return quotient;
    }
    let by_zero = exact.compare_with(Cond::Eq, b, 0);
    exact.select(by_zero, all_ones, quotient, into)
}

pub fn remainder(exact: &mut Exact, a: Value, b: Value, into: Wrap) -> Value {
    let remainder = match exact.as_constant(b).map(|divisor| divisor.clone().abs()) {
        Some(divisor) if divisor.is_zero() => a,
        Some(divisor) => {
            let (Range { low, high }, largest) = (exact.range(a).clone(), &divisor - Int::ONE);
            let range = Range::new(low.clamp(-&largest, Int::ZERO), high.clamp(Int::ZERO, largest));
            let (quotient, divisor) = (by_constant(exact, a, &divisor), exact.constant(divisor));
            let taken = multiply(exact, quotient, divisor, Some(range.ty()));
            let left = exact.sub(a, taken, Some(range.ty()));
            exact.assume(left, range)
        }
        None => {
            let ((_, unsigned, keeps_dividend), negative) =
                (long_division(exact, a, b), exact.is_negative(a));
            let remainder = negate_if(exact, negative, unsigned, into);
            let needs_dividend =
                if keeps_dividend { exact.constant(0) } else { exact.compare_with(Cond::Eq, b, 0) };
            exact.select(needs_dividend, a, remainder, into)
        }
    };
    exact.wrap(remainder, into)
}

/// `dividend / |divisor|`, negated if `negative` and rounded down. The dividend is not negative.
pub fn floor_quotient(
    exact: &mut Exact,
    dividend: Value,
    divisor: Value,
    negative: Value,
    into: Wrap,
) -> Value {
    if let Some(divisor) = exact.as_constant(divisor).map(|divisor| divisor.clone().abs().max(Int::ONE)) {
        // Below zero, the quotient is the inverse of that of one less.
        let is_nonzero = exact.is_nonzero(dividend);
        let negative = exact.and(negative, is_nonzero);
        let lowered = exact.sub(dividend, negative, Some(exact.ty(dividend)));
        let quotient = by_constant(exact, lowered, &divisor);
        return exact.invert_if(negative, quotient, into);
    }
    let (quotient, rest, _) = long_division(exact, dividend, divisor);
    let (inverted, is_inexact) = (exact.invert_if(negative, quotient, EXACT), exact.is_nonzero(rest));
    let carry = exact.and_not(negative, is_inexact);
    exact.add(inverted, carry, into)
}

/// The quotient and remainder for a divisor whose top bit is set. The dividend is not negative.
pub fn by_normalized(exact: &mut Exact, dividend: Value, divisor: Value) -> (Value, Value) {
    let (bits, zero, one) = (exact.bits(divisor), exact.constant(0), exact.constant(1));
    if exact.is_native(exact.bits(dividend).max(bits)) {
        return natively(exact, dividend, divisor);
    }
    let rows = exact.bits(dividend).saturating_sub(bits - 1);
    let (mut digits, mut remainder) = (Vec::new(), exact.shr(dividend, rows));
    for row in (0..rows).rev() {
        let next = exact.bit(dividend, row);
        let partial = exact.concat(&[(next, 1)], remainder);
        let (fits, rest) = subtract_if_fits(exact, partial, divisor, one, bits);
        digits.insert(0, (fits, 1));
        remainder = rest;
    }
    (exact.concat(&digits, zero), remainder)
}

/// The quotient and remainder by a processor's own division. The divisor is above zero.
fn natively(exact: &mut Exact, dividend: Value, divisor: Value) -> (Value, Value) {
    let (most, Range { low, high }) = (exact.range(dividend).high.clone(), exact.range(divisor).clone());
    let quotient = exact.native(Arith::Div, &[dividend, divisor], Range::new(0, most / low.max(Int::ONE)));
    (quotient, exact.native(Arith::Rem, &[dividend, divisor], Range::new(0, high)))
}

/// Rounds toward zero. The divisor is positive.
fn by_constant(exact: &mut Exact, a: Value, divisor: &Int) -> Value {
    let Range { low, high } = exact.range(a).clone();
    let (range, negative) = (Range::new(&low / divisor, &high / divisor), exact.is_negative(a));
    let (floor, rounds_up) = if let Some(shift) = log2_exact(divisor) {
        let lost = exact.field(a, 0, shift);
        let is_inexact = exact.compare_with(Cond::Ne, lost, 0);
        (exact.shr(a, shift), exact.and(negative, is_inexact))
    } else {
        // A reciprocal that is rounded up, by too little to reach the next whole number.
        let largest = high.max(-low);
        let reciprocal = |shift: usize| (Int::ONE << shift) / divisor + Int::ONE;
        let suffices = |&shift: &usize| {
            (reciprocal(shift) * divisor - (Int::ONE << shift)) * &largest < Int::ONE << shift
        };
        let shift = (0..).find(suffices).expect("the error stays below the divisor");
        let factor = exact.constant(reciprocal(shift));
        let scaled = multiply(exact, a, factor, EXACT);
        (exact.shr(scaled, shift as u32), negative)
    };
    let quotient = exact.add(floor, rounds_up, Some(range.ty()));
    exact.assume(quotient, range)
}

/// The quotient and remainder of the magnitudes, and whether that remainder is right for a zero divisor.
fn long_division(exact: &mut Exact, a: Value, b: Value) -> (Value, Value, bool) {
    let (a, b) = (magnitude(exact, a), magnitude(exact, b));
    let (rows, widest) = (exact.bits(a), exact.bits(b));
    if exact.is_native(rows.max(widest)) {
        let by_zero = exact.is_zero(b);
        let divisor = exact.or(b, by_zero);
        let (quotient, remainder) = natively(exact, a, divisor);
        return (exact.fill_if(by_zero, quotient, rows), remainder, false);
    }
    let (mut digits, mut remainder) = (Vec::new(), exact.constant(0));
    for row in 1..=rows {
        let next = exact.field(a, rows - row, 1);
        let partial = exact.concat(&[(next, 1)], remainder);
        // Early rows are short, and a divisor with any bit above them cannot fit.
        let (low, high) = (exact.field(b, 0, row), exact.shr(b, row));
        let is_short = exact.compare_with(Cond::Eq, high, 0);
        let (fits, rest) = subtract_if_fits(exact, partial, low, is_short, row.min(widest));
        digits.push((fits, 1));
        remainder = rest;
    }
    digits.reverse();
    let zero = exact.constant(0);
    (exact.concat(&digits, zero), remainder, widest >= rows)
}

/// Rounds down; a negative value has the root zero.
pub fn square_root(exact: &mut Exact, a: Value) -> Value {
    let ((root, _), negative) = (root_and_remainder(exact, a), exact.is_negative(a));
    exact.clear_if(negative, root)
}

pub fn root_and_remainder(exact: &mut Exact, a: Value) -> (Value, Value) {
    let rows = exact.range(a).high.clone().max(Int::ZERO).bit_len().div_ceil(2) as u32;
    let (one, mut root) = (exact.constant(1), exact.constant(0));
    let mut remainder = root;
    for row in 1..=rows {
        let next = exact.field(a, 2 * (rows - row), 2);
        let (partial, trial) = (exact.concat(&[(next, 2)], remainder), exact.concat(&[(one, 2)], root));
        let (fits, rest) = subtract_if_fits(exact, partial, trial, one, row + 1);
        (root, remainder) = (exact.concat(&[(fits, 1)], root), rest);
    }
    (root, remainder)
}

/// Whether `amount` is `allowed` and no more than `total`, and the low `bits` of what is then left.
fn subtract_if_fits(
    exact: &mut Exact,
    total: Value,
    amount: Value,
    allowed: Value,
    bits: u32,
) -> (Value, Value) {
    let difference = exact.sub(total, amount, EXACT);
    let borrows = exact.is_negative(difference);
    let is_enough = exact.not(borrows);
    let fits = exact.and(is_enough, allowed);
    (fits, exact.select(fits, difference, total, Some(Type::unsigned(bits))))
}
