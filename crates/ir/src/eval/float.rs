//! What each element-wise operation means on floats: the exact result, rounded once.
//!
//! This shares nothing with the expansions that build the hardware, so each checks the other.

use dashu_base::{DivRem, SquareRootRem};
use dashu_int::UBig;

use super::{Word, fused};
use crate::{Arith, Cond, Finite, Format, Int, Type};

/// Computes a block of results from operands of this `format`.
pub fn apply<W: Word>(arith: Arith, format: Format, operands: &[(&[W], Type)], out: &mut [W]) {
    // A literal format lets each loop be compiled for it.
    match format {
        Format::BINARY32 => apply_in(arith, Format::BINARY32, operands, out),
        Format::BINARY64 => apply_in(arith, Format::BINARY64, operands, out),
        _ => apply_in(arith, format, operands, out),
    }
}

#[inline(always)]
fn apply_in<W: Word>(arith: Arith, format: Format, operands: &[(&[W], Type)], out: &mut [W]) {
    let operand = |nth: usize| operands[nth.min(operands.len() - 1)].0;
    macro_rules! each {
        (|$a:tt, $b:tt, $c:tt| $result:expr) => {
            for (out, ((a, b), c)) in out.iter_mut().zip(operand(0).iter().zip(operand(1)).zip(operand(2))) {
                let ($a, $b, $c) = (a.low_bits(), b.low_bits(), c.low_bits());
                *out = W::from_bits($result, format.ty());
            }
        };
    }
    match arith {
        Arith::Add => each!(|a, b, _| rounded(Arith::Add, format, [a, b, 0])),
        Arith::Sub => each!(|a, b, _| rounded(Arith::Sub, format, [a, b, 0])),
        Arith::Mul => each!(|a, b, _| rounded(Arith::Mul, format, [a, b, 0])),
        Arith::Div | Arith::Rem | Arith::Sqrt | Arith::Fma => {
            each!(|a, b, c| rounded(arith, format, [a, b, c]))
        }
        Arith::Flushed(operation) => each!(|a, b, c| {
            format.flush(rounded(operation.arith(), format, [a, b, c].map(|bits| format.flush(bits))))
        }),
        Arith::Fused(chain) => fused::apply(chain, format, operands, out),
        Arith::Neg => each!(|a, _, _| a ^ format.sign(true)),
        Arith::Abs => each!(|a, _, _| format.magnitude(a)),
        Arith::Min | Arith::Max => each!(|a, b, _| match (format.is_nan(a), format.is_nan(b)) {
            (true, true) => format.nan(),
            (true, false) => b,
            (false, true) => a,
            _ if (rank(format, a) < rank(format, b)) == (arith == Arith::Min) => a,
            _ => b,
        }),
        Arith::Cmp(cond) => each!(|a, b, _| holds(cond, format, a, b).into()),
        _ => unreachable!("`{}` is not defined on floats", arith.name()),
    }
}

/// Ascends with the numbers, and puts -0 below +0.
fn rank(format: Format, bits: u128) -> i128 {
    format.magnitude(bits) as i128 ^ -i128::from(format.is_negative(bits))
}

fn holds(cond: Cond, format: Format, a: u128, b: u128) -> bool {
    if format.is_nan(a) || format.is_nan(b) {
        return cond == Cond::Ne;
    }
    let [a, b] = [a, b].map(|bits| if format.magnitude(bits) == 0 { 0 } else { rank(format, bits) });
    match cond {
        Cond::Eq => a == b,
        Cond::Ne => a != b,
        Cond::Lt => a < b,
        Cond::Le => a <= b,
    }
}

macro_rules! on_host {
    ($arith:expr, $operands:expr) => {{
        let [a, b, c] = $operands;
        match $arith {
            Arith::Add => a + b,
            Arith::Sub => a - b,
            Arith::Mul => a * b,
            Arith::Div => a / b,
            Arith::Rem => a % b,
            Arith::Sqrt => a.sqrt(),
            _ => a.mul_add(b, c),
        }
    }};
}

/// One of the operations that round.
#[inline(always)]
fn rounded(arith: Arith, format: Format, operands: [u128; 3]) -> u128 {
    let result = match format {
        Format::BINARY32 => {
            on_host!(arith, operands.map(|bits| f32::from_bits(bits as u32))).to_bits().into()
        }
        Format::BINARY64 => {
            on_host!(arith, operands.map(|bits| f64::from_bits(bits as u64))).to_bits().into()
        }
        _ => return emulated(arith, format, operands),
    };
    if format.is_nan(result) { format.nan() } else { result }
}

fn emulated(arith: Arith, format: Format, operands: [u128; 3]) -> u128 {
    // Rounding twice is harmless if the first keeps 2p + 2 bits and neither overflows nor underflows.
    if format.precision() <= 25 && format.exponent <= 9 && arith != Arith::Fma {
        return format.nearest(on_host!(arith, operands.map(|bits| format.to_f64(bits))));
    }
    let [a, b, c] = operands;
    let minus_b = b ^ format.sign(true);
    let exact = match arith {
        Arith::Add => multiply_add(format, a, format.one(), b),
        Arith::Sub => multiply_add(format, a, format.one(), minus_b),
        Arith::Mul => multiply_add(format, a, b, format.sign(true)),
        Arith::Div => divide(format, a, b),
        Arith::Rem if format.finite(a).is_some() && format.magnitude(b) == format.infinity(false) => Some(a),
        Arith::Rem => remainder(format, a, b),
        Arith::Sqrt => square_root(format, a),
        _ => multiply_add(format, a, b, c),
    };
    // Otherwise only the operands' signs and kinds matter, and those follow the same rules in any format.
    exact.unwrap_or_else(|| format.nearest(on_host!(arith, operands.map(|bits| likeness(format, bits)))))
}

/// A zero, a one, an infinity or a NaN, with the number's sign.
pub(super) fn likeness(format: Format, bits: u128) -> f64 {
    let stand_in = if format.finite(bits).is_some_and(|finite| finite.significand != 0) {
        bits & format.sign(true) | format.one()
    } else {
        bits
    };
    format.to_f64(stand_in)
}

fn multiply_add(format: Format, a: u128, b: u128, c: u128) -> Option<u128> {
    let (a, b, c) = (format.finite(a)?, format.finite(b)?, format.finite(c)?);
    let c = if c.significand == 0 { Finite { exponent: a.exponent + b.exponent, ..c } } else { c };
    let exponent = c.exponent.min(a.exponent + b.exponent);
    let sum = ((a.whole() * b.whole()) << (a.exponent + b.exponent - exponent) as usize)
        + (c.whole() << (c.exponent - exponent) as usize);
    let zero = format.sign(c.negative && a.negative != b.negative);
    Some(if sum.is_zero() { zero } else { format.round_whole(&sum, exponent) })
}

fn nonzero(format: Format, bits: u128) -> Option<Finite> {
    format.finite(bits).filter(|finite| finite.significand != 0)
}

fn divide(format: Format, a: u128, b: u128) -> Option<u128> {
    let (a, b, places) = (nonzero(format, a)?, nonzero(format, b)?, 2 * format.precision() + 2);
    let (quotient, rest) = (UBig::from(a.significand) << places as usize).div_rem(UBig::from(b.significand));
    let exponent = a.exponent - b.exponent - places as i32;
    Some(format.sign(a.negative != b.negative) | round_inexact(format, quotient, &rest, exponent))
}

fn remainder(format: Format, a: u128, b: u128) -> Option<u128> {
    let (a, b) = (nonzero(format, a)?, nonzero(format, b)?);
    let exponent = a.exponent.min(b.exponent);
    let [dividend, divisor] =
        [a, b].map(|finite| Int::from(finite.significand) << (finite.exponent - exponent) as usize);
    Some(format.sign(a.negative) | format.round_whole(&(dividend % divisor), exponent))
}

fn square_root(format: Format, a: u128) -> Option<u128> {
    let a = nonzero(format, a).filter(|a| !a.negative)?;
    let places = 2 * format.precision() as i32 + 4 + (a.exponent & 1);
    let (root, rest) = (UBig::from(a.significand) << places as usize).sqrt_rem();
    Some(round_inexact(format, root, &rest, (a.exponent - places) / 2))
}

/// Rounds a number that is above `floor * 2^exponent` unless `rest` is zero. `floor` has bits to spare.
fn round_inexact(format: Format, floor: UBig, rest: &UBig, exponent: i32) -> u128 {
    format.round_whole(&((floor << 1) + UBig::from(!rest.is_zero())).into(), exponent - 1)
}
