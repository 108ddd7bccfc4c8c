//! The exact sum of a stream of floats, in a wide fixed-point accumulator.
//!
//! The accumulator is cut into segments. Each is a loop of its own, short enough for one cycle, and hands its
//! carry to the next, which the scheduler is free to run later. Bit `i` has the weight of the last place of a
//! number whose exponent field is `i`.

use tybec_ir::target::Primitive;
use tybec_ir::{Cond, Fold, Type, Value, Window, bits_for};

use super::{Exponent, Float, Real, Rounded, round};
use crate::exact::{EXACT, Exact};
use crate::expand::reduce::Groups;
use crate::expand::{self, shift};
use crate::tree;

/// The sum of each group so far, over all `lanes`.
pub fn running(exact: &mut Exact, groups: Groups, lanes: &[Float], window: Window) -> Rounded {
    let x = lanes[0];
    let (format, window) = (x.mode.format, window.within(x.mode.format));
    let low = u32::from(window.low);
    let end = low + window.bits(format) + bits_for(u64::from(groups.size) * lanes.len() as u64) + 1;
    let size = segment_bits(exact, end - low);
    let placed: Vec<_> = lanes.iter().map(|&lane| words(exact, lane, size)).collect();
    // There are as many adders as lanes, so each takes in the one that completes a lane's negation.
    let (mut segments, mut carries) =
        (Vec::new(), lanes.iter().map(|lane| lane.negative).collect::<Vec<_>>());
    for segment in low / size..end.div_ceil(size) {
        let (from, to) = ((segment * size).max(low), ((segment + 1) * size).min(end));
        let ty = Type::unsigned(to - from);
        let digit = |(lane, (words, place)): (&Float, &(Vec<Value>, Value))| {
            // A significand reaches from its own segment into as many as there are words.
            let is_reached = exact.compare_with(Cond::Le, *place, segment);
            let is_passed = exact.compare_with(Cond::Le, *place, i64::from(segment) - words.len() as i64);
            let is_covered = exact.and_not(is_reached, is_passed);
            let digit = exact.field(words[segment as usize % words.len()], from % size, to - from);
            let digit = exact.mask(is_covered, digit);
            exact.invert_if(lane.negative, digit, Some(ty))
        };
        let (digits, mut carries) = (lanes.iter().zip(&placed).map(digit).collect(), carries.iter_mut());
        let mut add = |exact: &mut Exact, a, b| {
            let carry = carries.next().expect("each adder has a carry");
            let sum = exact.add_with_carry(a, b, *carry, EXACT);
            *carry = exact.bit(sum, to - from);
            exact.wrap(sum, Some(ty))
        };
        let digit = tree(digits, |a, b| add(exact, a, b));
        let total = groups.carry(exact, ty, |exact, earlier, is_later| {
            let earlier = exact.mask(is_later, earlier);
            add(exact, earlier, digit)
        });
        segments.push((total, to - from));
    }
    let ((top, bits), zero) = (segments.pop().expect("there is a segment"), exact.constant(0));
    segments.insert(0, (zero, low % size));
    let top = exact.wrap(top, Some(Type::signed(bits)));
    let total = exact.concat(&segments, top);
    let (leading, segment) = leading_bits(exact, total, (size, segments.len() as u32), x.precision() + 1);

    let (is_up, is_down, is_nan) = specials(exact, groups, lanes, window);
    let (flips, magnitude) = (exact.is_negative(leading), expand::magnitude(exact, leading));
    let (finite, position) = (exact.and_not(flips, is_up), exact.shl(segment, size.ilog2(), EXACT));
    let lowest = (low - low % size) as i32 - x.precision() as i32 - 2;
    let exponent = Exponent::last_place(exact, format, position).moved(lowest);
    let negative = exact.or(finite, is_down);
    let real = Real {
        lowest_lead: x.precision() + 1,
        is_special: exact.or(is_up, is_down),
        is_nan,
        ..Real::finite(exact, negative, magnitude, exponent)
    };
    round(exact, x.mode, real)
}

/// Longer segments need fewer multiplexers to find the leading one, and wider shifters.
fn segment_bits(exact: &Exact, total: u32) -> u32 {
    let target = exact.target.expect("only hardware has an accumulator");
    let delay =
        |bits| target.delay(Some((Primitive::Mux2, bits))) + target.delay(Some((Primitive::Add, bits + 2)));
    let fits = |&bits: &u32| bits * bits <= 4 * total && delay(bits) <= target.budget();
    [64, 32, 16, 8].into_iter().find(fits).unwrap_or(4)
}

/// The significand, placed in a ring of words: segment `n` finds its part in word `n` modulo their number.
/// Also returns the segment of the significand's last place.
fn words(exact: &mut Exact, x: Float, size: u32) -> (Vec<Value>, Value) {
    let (scale, significand, widest) = (x.scale(exact), x.significand(exact), x.precision() + size - 1);
    let (fine, place) = (exact.field(scale, 0, size.ilog2()), exact.shr(scale, size.ilog2()));
    let (shifted, count) = (
        shift::left(exact, significand, fine, Type::unsigned(widest)),
        widest.div_ceil(size).next_power_of_two(),
    );
    let mut words: Vec<Value> = (0..count).map(|word| exact.field(shifted, word * size, size)).collect();
    for step in 0..count.ilog2() {
        let (turns, mut turned) = (exact.bit(place, step), words.clone());
        turned.rotate_right(1 << step);
        words
            .iter_mut()
            .zip(turned)
            .for_each(|(word, turned)| *word = exact.select(turns, turned, *word, EXACT));
    }
    (words, place)
}

/// The highest of `count` segments that does more than extend the sign, with so many bits from `below` it and
/// a sticky bit; and that segment's number. The search goes upward, in step with the carries.
fn leading_bits(exact: &mut Exact, total: Value, (size, count): (u32, u32), below: u32) -> (Value, Value) {
    let (padded, mut sticky) = (exact.shl(total, below, EXACT), exact.constant(0));
    let mut best = None;
    for segment in 0..count {
        let bits = exact.slice(padded, segment * size, Some(Type::signed(size + below)));
        let (candidate, number) = (exact.concat(&[(sticky, 1)], bits), exact.constant(segment));
        best = Some(best.map_or((candidate, number), |(earlier, earlier_number)| {
            let with_sign = exact.shr(bits, below - 1);
            let extensions = [0, -1].map(|fill| exact.compare_with(Cond::Eq, with_sign, fill));
            let only_extends = exact.any(&extensions);
            (
                exact.select(only_extends, earlier, candidate, EXACT),
                exact.select(only_extends, earlier_number, number, EXACT),
            )
        }));
        let passed = exact.has_bits(padded, segment * size, size);
        sticky = exact.or(sticky, passed);
    }
    best.expect("there is a segment")
}

/// Whether the group so far has a positive infinity, whether a negative one, and whether both. A NaN is both.
fn specials(exact: &mut Exact, groups: Groups, lanes: &[Float], window: Window) -> (Value, Value, Value) {
    let classify = |x: &Float| {
        let is_invalid = if u32::from(window.high) < x.mode.format.special_field() {
            let fits = exact.compare_with(Cond::Le, x.field, window.high);
            let is_too_large = exact.not(fits);
            exact.or(is_too_large, x.is_special)
        } else {
            x.is_nan
        };
        (is_invalid, [exact.and_not(x.is_special, x.negative), exact.and(x.is_special, x.negative)])
    };
    let classes: Vec<_> = lanes.iter().map(classify).collect();
    let [is_up, is_down] = [0, 1].map(|sign| {
        let flags = classes.iter().map(|&(is_invalid, infinities)| exact.or(infinities[sign], is_invalid));
        let flag = tree(flags.collect(), |a, b| exact.or(a, b));
        groups.running(exact, Fold::Or, Type::BIT, flag)
    });
    (is_up, is_down, exact.and(is_up, is_down))
}
