//! Shifts by a variable count: a four-way multiplexer for each two bits of it.

use tybec_ir::{Arith, Cond, Int, Range, Type, Value, bits_for};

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

/// `value` moved right, or zero if it `is_absent`; and whether a set bit fell off. A negative count is arbitrary.
///
/// Short steps come first, so that the last is narrow enough to share its LUTs with what follows.
pub fn align(exact: &mut Exact, value: Value, count: Value, is_absent: Value) -> (Value, Value) {
    let (bits, is_signed) = (exact.bits(value), exact.ty(value).is_signed());
    // A count of all ones shifts everything out, which takes less than a mask.
    let count_bits = bits_for((bits - u32::from(is_signed)).into());
    let is_far = exact.has_bits(
        count,
        count_bits,
        exact.bits(count).saturating_sub(count_bits + u32::from(exact.ty(count).is_signed())),
    );
    let (is_far, low) =
        (if is_signed { is_far } else { exact.or(is_far, is_absent) }, exact.field(count, 0, count_bits));
    let (count, mut shifted, mut lost) = (exact.fill_if(is_far, low, count_bits), value, exact.constant(0));
    if exact.is_native(bits.max((1 << count_bits) - 1)) {
        let range = exact.range(value).union(&Range::exactly(Int::ZERO));
        shifted = exact.native(Arith::Shr, &[value, count], range.clone());
        let restored = exact.native(Arith::Shl, &[shifted, count], Range::of(range.ty()));
        lost = exact.compare(Cond::Ne, restored, value);
    } else {
        for position in (0..count_bits).step_by(2) {
            for position in position..count_bits.min(position + 2) {
                // The bits that the first half of this step leaves at the bottom.
                let (distance, moves) = (1 << position, exact.bit(count, position));
                let (near, far) =
                    (exact.has_bits(shifted, 0, distance), exact.has_bits(shifted, distance, distance / 2));
                let has_moved =
                    if position % 2 == 1 { exact.bit(count, position - 1) } else { exact.constant(0) };
                let reached = exact.and(has_moved, far);
                let falling = exact.or(near, reached);
                let fallen = exact.and(moves, falling);
                lost = exact.or(lost, fallen);
            }
            shifted = step(exact, count, position, |exact, distance| exact.shr(shifted, distance));
        }
    }
    (if is_signed { exact.clear_if(is_absent, shifted) } else { shifted }, lost)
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
