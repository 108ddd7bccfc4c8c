//! Comparing floats.

use tybec_ir::{Cond, Format, Type, Value};

use super::{Float, Mode};
use crate::exact::{EXACT, Exact};

pub fn compare(exact: &mut Exact, format: Format, cond: Cond, a: Value, b: Value) -> Value {
    let parts = [a, b].map(|bits| Float::unpack(exact, Mode::ieee(format), bits));
    let (is_unordered, zeros) = (exact.or(parts[0].is_nan, parts[1].is_nan), parts.map(|x| x.is_zero(exact)));
    let are_zeros = exact.and(zeros[0], zeros[1]);
    let relation = match cond {
        Cond::Eq | Cond::Ne => exact.compare(Cond::Eq, a, b),
        Cond::Lt => precedes(exact, format, a, b),
        Cond::Le => {
            let follows = precedes(exact, format, b, a);
            exact.not(follows)
        }
    };
    let holds =
        if cond == Cond::Lt { exact.and_not(relation, are_zeros) } else { exact.or(relation, are_zeros) };
    let holds = exact.and_not(holds, is_unordered);
    if cond == Cond::Ne { exact.not(holds) } else { holds }
}

/// The `least` of two numbers, or else the greatest.
pub fn extreme(exact: &mut Exact, format: Format, least: bool, a: Value, b: Value) -> Value {
    let [a_is_nan, b_is_nan] = [a, b].map(|bits| is_nan(exact, format, bits));
    let b_wins = if least { precedes(exact, format, b, a) } else { precedes(exact, format, a, b) };
    let b_wins = exact.and_not(b_wins, b_is_nan);
    let takes_b = exact.or(b_wins, a_is_nan);
    let (chosen, are_nans) = (exact.select(takes_b, b, a, EXACT), exact.and(a_is_nan, b_is_nan));
    let nan = exact.constant(format.nan());
    exact.select(are_nans, nan, chosen, EXACT)
}

/// Whether `a` is less than `b`, with -0 below +0. Neither is a NaN.
fn precedes(exact: &mut Exact, format: Format, a: Value, b: Value) -> Value {
    let position = format.exponent + format.fraction;
    let ([a_negative, b_negative], zero) = ([a, b].map(|bits| exact.bit(bits, position)), exact.constant(0));
    // Negative numbers compare the other way round, so their tie must be broken the other way too.
    let [a, b] =
        [(zero, a), (a_negative, b)].map(|(tie, bits)| exact.concat(&[(tie, 1), (bits, position)], zero));
    let (is_smaller, differ) = (exact.compare(Cond::Lt, a, b), exact.xor(a_negative, b_negative));
    let is_decided = exact.and_not(is_smaller, differ);
    exact.xor(is_decided, a_negative)
}

fn is_nan(exact: &mut Exact, format: Format, bits: Value) -> Value {
    Float::unpack(exact, Mode::ieee(format), bits).is_nan
}

/// A signed integer that ascends with the number. A NaN's loses to all others in a search for the `least`,
/// or else for the greatest.
pub fn rank(exact: &mut Exact, format: Format, least: bool, bits: Value) -> Value {
    let ty = Type::signed(format.ty().bits());
    let (is_nan, loser) =
        (is_nan(exact, format, bits), exact.constant(if least { ty.highest() } else { ty.lowest() }));
    let rank = mirror(exact, format, bits, ty);
    exact.select(is_nan, loser, rank, EXACT)
}

/// The inverse of [`rank`].
pub fn of_rank(exact: &mut Exact, format: Format, rank: Value) -> Value {
    let bits = mirror(exact, format, rank, Type::unsigned(format.ty().bits()));
    let (is_nan, nan) = (is_nan(exact, format, bits), exact.constant(format.nan()));
    exact.select(is_nan, nan, bits, EXACT)
}

/// Inverts the bits under a set sign bit.
fn mirror(exact: &mut Exact, format: Format, bits: Value, into: Type) -> Value {
    let position = format.exponent + format.fraction;
    let negative = exact.bit(bits, position);
    let (rest, sign) =
        (exact.invert_if(negative, bits, Some(Type::unsigned(position))), Type::int(1, into.is_signed()));
    let sign = exact.wrap(negative, Some(sign));
    exact.concat(&[(rest, position)], sign)
}
