//! Shifts by a variable count: a four-way multiplexer for each two bits of it.

use tybec_ir::{Cond, Type, Value, bits_for};

use crate::exact::{EXACT, Exact, Wrap};

/// Short steps come first, while the value is still narrow.
pub fn left(exact: &mut Exact, value: Value, count: Value, ty: Type) -> Value {
    let (count, in_range, positions) = decode(exact, count, ty.bits());
    let shifted = positions.fold(value, |value, position| {
        step(exact, count, position, |exact, distance| exact.shl(value, distance, Some(ty)))
    });
    let zero = exact.constant(0);
    exact.select(in_range, shifted, zero, Some(ty))
}

/// Long steps come first, so that the later ones need only the bits that are kept.
pub fn right(exact: &mut Exact, value: Value, count: Value, into: Wrap) -> Value {
    let (count, in_range, positions) = decode(exact, count, exact.bits(value));
    let shifted = positions.rfold(value, |value, position| {
        step(exact, count, position, |exact, distance| exact.shr(value, distance))
    });
    let fill = exact.shr(value, exact.bits(value));
    exact.select(in_range, shifted, fill, into)
}

/// The low bits of a count for a value of so many `bits`, whether they are all of it, and the steps.
fn decode(
    exact: &mut Exact,
    count: Value,
    bits: u32,
) -> (Value, Value, impl DoubleEndedIterator<Item = u32> + use<>) {
    let count_bits = bits_for((bits - 1).into());
    let excess = exact.shr(count, count_bits);
    (exact.field(count, 0, count_bits), exact.compare_with(Cond::Eq, excess, 0), (0..count_bits).step_by(2))
}

fn step(exact: &mut Exact, count: Value, position: u32, shift: impl Fn(&mut Exact, u32) -> Value) -> Value {
    let digit = exact.field(count, position, 2);
    if let Some(fixed) = exact.as_constant(digit).and_then(|digit| u32::try_from(digit).ok()) {
        return shift(exact, fixed << position);
    }
    let options: Vec<Value> =
        (0..1 << exact.bits(digit)).map(|digit| shift(exact, digit << position)).collect();
    exact.pick(digit, &options, EXACT)
}
