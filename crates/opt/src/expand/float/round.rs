//! Normalising and rounding: the last step of every operation.

use dashu_base::BitTest;
use tybec_ir::{Cond, Format, Int, Range, Type, Value, bits_for};

use super::{Exponent, Float, Mode, Rounded};
use crate::exact::{EXACT, Exact};

/// `magnitude * 2^exponent`, with a sign, unless a flag says otherwise.
pub struct Real {
    pub negative: Value,
    /// If it is not exact, its lowest bit is sticky and lies below the guard bit.
    pub magnitude: Value,
    pub exponent: Exponent,
    /// The leading one is no lower than this position, unless the result is zero or subnormal.
    pub lowest_lead: u32,
    pub is_zero: Value,
    /// The sign of an exact zero.
    pub zero_sign: Value,
    /// An infinity or a NaN. It wins over `is_zero`.
    pub is_special: Value,
    pub is_nan: Value,
    /// Whether a result below the least normal number may be inexact, and so round up to it.
    pub rounds_up_to_normal: bool,
}

pub struct Normal {
    pub kept: Value,
    /// Whether any bit below those that are kept is set.
    pub sticky: Value,
    pub shift: Value,
}

impl Real {
    /// A finite number, whose zero has its sign.
    pub fn finite(exact: &mut Exact, negative: Value, magnitude: Value, exponent: Exponent) -> Real {
        let no = exact.constant(0);
        Real {
            negative,
            magnitude,
            exponent,
            lowest_lead: 0,
            is_zero: no,
            zero_sign: negative,
            is_special: no,
            is_nan: no,
            rounds_up_to_normal: true,
        }
    }
}

pub fn round(exact: &mut Exact, mode: Mode, real: Real) -> Rounded {
    let (format, precision) = (mode.format, mode.format.precision());
    let range = exact.range(real.magnitude);
    let lowest_lead = real.lowest_lead.max((range.low.bit_len() as u32).saturating_sub(1));
    let width = exact.bits(real.magnitude).max(lowest_lead + 1);
    // The exponent field that goes with the top bit, less one: how far that can move left and stay normal.
    let room = real.exponent.moved(width as i32 - 2 + format.bias());
    let most = width - 1 - lowest_lead;
    let stage = if mode.flushes { flushed } else { gradual };
    let Unrounded { significand, up, lower_field, underflow } =
        stage(exact, format, &real, (width, most), room);

    // The hidden bit, and any carry from rounding, add into the exponent field.
    let (hidden, zero) = (exact.bit(significand, format.fraction), exact.constant(0));
    let unpacked = exact.concat(&[(significand, format.fraction), (lower_field, format.exponent)], zero);
    let increment = if mode.flushes { exact.constant(1) } else { hidden };
    let increment = exact.concat(&[(up, format.fraction)], increment);
    let magnitude = exact.add(unpacked, increment, Some(Type::unsigned(precision - 1 + format.exponent)));
    let (fraction, field) =
        (exact.field(magnitude, 0, format.fraction), exact.shr(magnitude, format.fraction));

    let is_exact_zero = if mode.flushes { exact.not(hidden) } else { exact.is_zero(real.magnitude) };
    let is_exact_zero = exact.or(is_exact_zero, real.is_zero);
    let is_zero = underflow.map_or(real.is_zero, |Underflow { is_nothing, is_tiny, is_near }| {
        let has_carried = exact.bit(field, 0);
        let is_saved = exact.and(is_near, has_carried);
        let is_lost = exact.and_not(is_tiny, is_saved);
        exact.any(&[is_lost, is_nothing, real.is_zero])
    });
    let is_too_large = overflows(exact, format, lower_field);
    let is_too_large = exact.and_not(is_too_large, if mode.flushes { is_exact_zero } else { real.is_zero });
    let is_special = exact.or(real.is_special, is_too_large);
    let takes_zero_sign = exact.and_not(is_exact_zero, real.is_special);
    let negative = exact.select(takes_zero_sign, real.zero_sign, real.negative, EXACT);

    let field = exact.clear_if(is_zero, field);
    let rounds_to_infinity = exact.has_all_bits(field, 0, format.exponent);
    let parts = Float {
        mode,
        negative,
        field,
        fraction: if mode.flushes { fraction } else { exact.clear_if(is_zero, fraction) },
        is_normal: if mode.flushes { exact.not(is_zero) } else { exact.is_nonzero(field) },
        is_special: exact.or(is_special, rounds_to_infinity),
        is_nan: real.is_nan,
    };
    let has_no_fraction = exact.or(is_special, is_zero);
    let fraction = exact.clear_if(has_no_fraction, fraction);
    let top = exact.bit(fraction, format.fraction - 1);
    let (top, sign) = (exact.or(top, real.is_nan), exact.and_not(negative, real.is_nan));
    let field = exact.fill_if(is_special, field, format.exponent);
    let bits = exact.concat(&[(fraction, format.fraction - 1), (top, 1), (field, format.exponent)], sign);
    Rounded { bits, parts }
}

/// A result that only lacks its increment.
struct Unrounded {
    significand: Value,
    up: Value,
    /// One less than the exponent field of a normal number.
    lower_field: Value,
    /// Only if subnormals are flushed.
    underflow: Option<Underflow>,
}

/// Whether a magnitude is zero, whether it is below the normal numbers, and whether by one binade only.
struct Underflow {
    is_nothing: Value,
    is_tiny: Value,
    is_near: Value,
}

/// Zeros on top turn the shift to the right that a subnormal needs into a shorter shift to the left.
fn gradual(
    exact: &mut Exact,
    format: Format,
    real: &Real,
    (width, most): (u32, u32),
    room: Exponent,
) -> Unrounded {
    let precision = format.precision();
    let padding = room.bounds(exact).0.clamp(-(precision as i32), 0).unsigned_abs();
    let (limit, most) = (room.above(exact, -(padding as i32)), most + padding);
    let can_be_subnormal = exact.range(limit).low < ((most + 1).next_power_of_two() - 1).into();
    let normal = normalize(
        exact,
        (real.magnitude, width + padding),
        most,
        precision + 1,
        can_be_subnormal.then_some(limit),
    );
    let (significand, up) = nearest_even(exact, &normal);
    let (hidden, is_below_half) = (exact.bit(significand, format.fraction), exact.is_negative(limit));
    let lower_field = exact.sub(
        limit,
        normal.shift,
        Some(Range::new(0, exact.range(limit).high.clone().max(Int::ZERO)).ty()),
    );
    let lower_field = exact.mask(hidden, lower_field);
    Unrounded { significand, up: exact.and_not(up, is_below_half), lower_field, underflow: None }
}

fn flushed(
    exact: &mut Exact,
    format: Format,
    real: &Real,
    (width, most): (u32, u32),
    room: Exponent,
) -> Unrounded {
    let normal = normalize(exact, (real.magnitude, width), most, format.precision() + 1, None);
    let (significand, up) = nearest_even(exact, &normal);
    // Adding the shift's complement moves the constant, and one with more low zeros needs a shorter adder.
    let ones = (1 << exact.bits(normal.shift)) - 1;
    let lowered = if (room.offset - ones).trailing_zeros() > room.offset.trailing_zeros() {
        let all = exact.constant(ones);
        let complement = exact.xor(normal.shift, all);
        Exponent { value: exact.add(room.value, complement, EXACT), offset: room.offset - ones }
    } else {
        Exponent { value: exact.sub(room.value, normal.shift, EXACT), ..room }
    };
    let lower_field = lowered.above(exact, 0);
    // In the binade below the normal numbers, only a significand of all ones rounds up to them.
    let is_near = match real.rounds_up_to_normal {
        true => exact.compare_with(Cond::Eq, lower_field, -1),
        false => exact.constant(0),
    };
    let (is_tiny, hidden) = (exact.is_negative(lower_field), exact.bit(significand, format.fraction));
    let underflow = Some(Underflow { is_nothing: exact.not(hidden), is_tiny, is_near });
    Unrounded { significand, up: exact.or(up, is_near), lower_field, underflow }
}

/// Splits off the guard bit, and says whether the rest goes up.
fn nearest_even(exact: &mut Exact, normal: &Normal) -> (Value, Value) {
    let (guard, is_odd) = (exact.bit(normal.kept, 0), exact.bit(normal.kept, 1));
    (exact.shr(normal.kept, 1), exact.rounds_up(is_odd, guard, normal.sticky))
}

/// Whether the exponent field would be all ones or more. Plain logic is smaller than a comparator.
fn overflows(exact: &mut Exact, format: Format, lower_field: Value) -> Value {
    if exact.range(lower_field).high < Int::from(format.special_field() - 1) {
        return exact.constant(0);
    }
    let (excess, negative) = (
        (exact.ty(lower_field).signed_bits() - 1).saturating_sub(format.exponent),
        exact.is_negative(lower_field),
    );
    let (is_beyond, is_last) = (
        exact.has_bits(lower_field, format.exponent, excess),
        exact.has_all_bits(lower_field, 1, format.exponent - 1),
    );
    let is_large = exact.or(is_beyond, is_last);
    exact.and_not(is_large, negative)
}

/// Moves a value of some width left until its top bit is set, and keeps the top `keep` bits.
///
/// It need not move by more than `most`, and must not by more than `limit`. Long steps come first, and each
/// hands the bits that can no longer be kept to the sticky bit.
pub fn normalize(
    exact: &mut Exact,
    (value, width): (Value, u32),
    most: u32,
    keep: u32,
    limit: Option<Value>,
) -> Normal {
    let (mut window, mut width) = (exact.shl(value, keep.saturating_sub(width), EXACT), width.max(keep));
    let (zero, steps) = (exact.constant(0), if most == 0 { 0 } else { bits_for(most.into()) });
    // While the steps so far match the limit's top bits, the next may be taken only if the limit has it too.
    let (limit, mut is_tight) = limit.map_or((zero, zero), |limit| {
        let (negative, excess) = (exact.is_negative(limit), exact.shr(limit, steps));
        let (low, is_short) = (exact.field(limit, 0, steps), exact.is_zero(excess));
        (exact.clear_if(negative, low), exact.or(negative, is_short))
    });
    let (mut taken, mut lost) = (Vec::new(), Vec::new());
    for step in (0..steps).rev() {
        let (distance, is_allowed) = (1 << step, exact.bit(limit, step));
        let top = exact.shr(window, width.saturating_sub(distance));
        let (is_full, is_barred) = (exact.is_nonzero(top), exact.and_not(is_tight, is_allowed));
        let (stays, falls_short) = (exact.or(is_full, is_barred), exact.and(is_full, is_allowed));
        is_tight = exact.and_not(is_tight, falls_short);
        let dropped = width.saturating_sub(keep + distance - 1);
        let always = dropped.saturating_sub(distance);
        let otherwise = exact.has_bits(window, always, dropped - always);
        lost.extend([exact.has_bits(window, 0, always), exact.and(stays, otherwise)]);
        width -= dropped;
        let (still, moved) = (exact.shr(window, dropped), exact.shl(window, distance, EXACT));
        let moved = exact.field(moved, dropped, width);
        window = exact.select(stays, still, moved, EXACT);
        taken.insert(0, (exact.not(stays), 1));
    }
    lost.push(exact.has_bits(window, 0, width - keep));
    let sticky = lost.into_iter().fold(zero, |all, next| exact.or(all, next));
    Normal { kept: exact.shr(window, width - keep), sticky, shift: exact.concat(&taken, zero) }
}
