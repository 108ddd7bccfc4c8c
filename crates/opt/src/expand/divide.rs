//! Quotients, remainders and square roots: a row for each bit, or a product if the divisor is constant.

use dashu_base::{Abs, BitTest};
use tybec_ir::{Cond, Int, Range, Type, Value};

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
    let rows = exact.range(a).high.clone().max(Int::ZERO).bit_len().div_ceil(2) as u32;
    let (one, mut root) = (exact.constant(1), exact.constant(0));
    let mut remainder = root;
    for row in 1..=rows {
        let next = exact.field(a, 2 * (rows - row), 2);
        let (partial, trial) = (exact.concat(&[(next, 2)], remainder), exact.concat(&[(one, 2)], root));
        let (fits, rest) = subtract_if_fits(exact, partial, trial, one, row + 1);
        (root, remainder) = (exact.concat(&[(fits, 1)], root), rest);
    }
    let negative = exact.is_negative(a);
    let is_real = exact.not(negative);
    exact.mask(is_real, root)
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
