//! A fused sum, at one term in each cycle. Its bits are those of `fused`, which takes all terms at once.
//!
//! A term can be aligned only when its sum's greatest exponent is known, so it waits for the longest sum to pass.

use tybec_ir::units::Hybrid;
use tybec_ir::{Building, Cond, Edge, Length, Op, Type, Value};

use super::add::{Special, specials};
use super::fused::Scaled;
use super::{Exponent, Float, Mode, round};
use crate::exact::{EXACT, Exact};
use crate::expand::shift;

pub fn hybrid(exact: &mut Exact, hybrid: Hybrid, ports: &[Value]) -> Value {
    let (Hybrid { format, terms, .. }, places, beat) = (hybrid, hybrid.places(), ports[2]);
    let (mode, sum_type) = (Mode { format, flushes: true }, Type::signed(hybrid.whole_bits + places));
    let [own, factor] = [ports[0], ports[1]].map(|bits| {
        let parts = Float::unpack(exact, mode, bits);
        Scaled::unpack(exact, parts)
    });
    let first = match ports.get(3) {
        Some(&carried) => {
            let (is_carried, own) = (exact.bit(beat, 1), pack(exact, hybrid, own));
            let either = exact.select(is_carried, carried, own, EXACT);
            unpack(exact, hybrid, either)
        }
        None => own,
    };
    let term = first.times(exact, factor, places);

    let (scale_type, is_first) = (hybrid.exponent_type(), exact.bit(beat, 0));
    let scale = term.exponent.above(exact, -format.bias());
    let (scale, lowest) = (exact.wrap(scale, Some(scale_type)), exact.constant(scale_type.lowest()));
    let scale = exact.select(term.is_absent, lowest, scale, EXACT);
    let so_far = recur(exact, scale_type, |exact, before| {
        let rises = exact.compare(Cond::Lt, before, scale);
        let takes = exact.or(is_first, rises);
        exact.select(takes, scale, before, EXACT)
    });
    let whole = exact.wrap(term.whole, Some(sum_type));
    let Special { negative: special_is_negative, is_special, is_nan } = term.special;
    let [beat, whole, scale, negative, is_absent, special_is_negative, is_special, is_nan] =
        [beat, whole, scale, term.negative, term.is_absent, special_is_negative, is_special, is_nan]
            .map(|value| earlier(exact, value, terms - 1));
    let (is_first, terms_left) = (exact.bit(beat, 0), exact.field(beat, 2, hybrid.count_bits()));
    let ends: Vec<Value> = (0..terms).rev().map(|cycles| earlier(exact, so_far, cycles)).collect();
    let greatest = exact.pick(terms_left, &ends, EXACT);

    let distance = exact.sub(greatest, scale, Some(Type::unsigned(scale_type.bits())));
    let (aligned, _) = shift::align(exact, whole, distance, is_absent);
    let dropped = exact.field(beat, 2 + hybrid.count_bits(), hybrid.count_bits());
    let dropped = exact.and(aligned, dropped);
    let aligned = exact.xor(aligned, dropped);
    let lead_is_negative =
        recur(exact, Type::BIT, |exact, before| exact.select(is_first, negative, before, EXACT));
    let subtracts = exact.xor(lead_is_negative, negative);
    let addend = exact.invert_if(subtracts, aligned, EXACT);
    let whole = recur(exact, sum_type, |exact, before| {
        let before = exact.clear_if(is_first, before);
        exact.add_with_carry(before, addend, subtracts, Some(sum_type))
    });

    let flags = [
        exact.and_not(is_special, special_is_negative),
        exact.and(is_special, special_is_negative),
        is_nan,
        exact.not(is_absent),
    ];
    let [has_up, has_down, is_nan, is_present] = flags.map(|flag| {
        recur(exact, Type::BIT, |exact, before| {
            let before = exact.and_not(before, is_first);
            exact.or(before, flag)
        })
    });
    let infinities = [(0, has_up), (1, has_down)].map(|(sign, is_special)| Special {
        negative: exact.constant(sign),
        is_special,
        is_nan,
    });
    let flips = exact.is_negative(whole);
    let negative = exact.xor(lead_is_negative, flips);
    let (negative, is_special, is_nan) = specials(exact, negative, infinities);
    let sum = Scaled {
        negative: lead_is_negative,
        whole,
        places,
        exponent: Exponent::new(exact, greatest, -format.bias()),
        is_absent: exact.not(is_present),
        special: Special { negative, is_special, is_nan },
    };
    let real = sum.real(exact);
    let rounded = round(exact, mode, real).bits;
    if ports.len() == 3 {
        return rounded;
    }
    let carried = pack(exact, hybrid, sum);
    exact.concat(&[(rounded, format.ty().bits())], carried)
}

fn pack(
    exact: &mut Exact,
    hybrid: Hybrid,
    Scaled { negative, whole, places, exponent, is_absent, special }: Scaled,
) -> Value {
    let (whole, scale) =
        (exact.shl(whole, hybrid.places() - places, EXACT), exponent.above(exact, -hybrid.format.bias()));
    let flags =
        [negative, is_absent, special.negative, special.is_special, special.is_nan].map(|flag| (flag, 1));
    let scale = exact.field(scale, 0, hybrid.exponent_type().bits());
    exact.concat(&[&[(whole, hybrid.carried_whole_bits + hybrid.places())], &flags[..]].concat(), scale)
}

fn unpack(exact: &mut Exact, hybrid: Hybrid, bits: Value) -> Scaled {
    let width = hybrid.carried_whole_bits + hybrid.places();
    let [negative, is_absent, special_is_negative, is_special, is_nan] =
        [0, 1, 2, 3, 4].map(|nth| exact.bit(bits, width + nth));
    let scale = exact.slice(bits, width + Hybrid::FLAGS, Some(hybrid.exponent_type()));
    Scaled {
        negative,
        whole: exact.wrap(bits, Some(Type::signed(width))),
        places: hybrid.places(),
        exponent: Exponent::new(exact, scale, -hybrid.format.bias()),
        is_absent,
        special: Special { negative: special_is_negative, is_special, is_nan },
    }
}

fn earlier(exact: &mut Exact, value: Value, cycles: u32) -> Value {
    let (by, range) = (-(cycles as i32), exact.range(value).clone());
    if cycles == 0 {
        value
    } else {
        exact.stream(Op::Offset { by, edge: Edge::Unused }, Length::ENDLESS, &[value], range)
    }
}

/// The value that `next` makes of what it was a cycle before.
fn recur(exact: &mut Exact, ty: Type, next: impl FnOnce(&mut Exact, Value) -> Value) -> Value {
    let before = exact.raw(|builder| builder.feedback(ty, Length::ENDLESS, -1, Edge::Unused));
    let now = next(exact, before);
    exact.builder().close(before, now);
    now
}
