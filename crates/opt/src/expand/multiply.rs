//! Products: tiled onto DSP blocks, or as shifts and adds where that is smaller.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dashu_base::{BitTest, UnsignedAbs};
use tybec_ir::target::DspShape;
use tybec_ir::{Arith, Cond, Int, Routine, Type, Value};

use crate::exact::{EXACT, Exact, Wrap};

/// The adders that a DSP block is worth, when a product by a constant can use either.
const ADDERS_PER_DSP: usize = 2;
/// Synthesis builds a product from logic if an operand or the result is no wider than this.
const LOGIC_OPERAND_BITS: u32 = 2;
const LOGIC_RESULT_BITS: u32 = 8;

const PROCESSOR: DspShape =
    DspShape { long_bits: Routine::WORD_BITS / 2, short_bits: Routine::WORD_BITS / 2, signed_only: false };

/// `value * 2^shift`, to be added or subtracted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    shift: u32,
    value: Value,
    negative: bool,
}

/// A part of an operand: so many bits from a position, or all that are left.
type Limb = (u32, Option<u32>);

pub fn multiply(exact: &mut Exact, a: Value, b: Value, into: Wrap) -> Value {
    // The ranges of the terms add up to more than the product's, and to negative numbers if some are subtracted.
    let range = exact.exact_range(Arith::Mul, &[a, b]);
    if into.is_some_and(|into| !into.holds(range.ty())) {
        return wrapped_product(exact, a, b, into);
    }
    let product = wrapped_product(exact, a, b, Some(range.ty()));
    exact.assume(product, range)
}

fn wrapped_product(exact: &mut Exact, a: Value, b: Value, into: Wrap) -> Value {
    let zero = exact.constant(0);
    let [a, b] = [a, b].map(|operand| shortened(exact, operand, into));
    if a == zero || b == zero {
        return zero;
    }
    let (a_zeros, b_zeros) = (exact.low_zeros(a), exact.low_zeros(b));
    exact.above(zero, a_zeros + b_zeros, into, |exact, into| {
        let [a, b] = [(a, a_zeros), (b, b_zeros)].map(|(operand, zeros)| {
            let odd = exact.shr(operand, zeros);
            shortened(exact, odd, into)
        });
        let terms = terms(exact, a, b, into);
        sum(exact, terms, into)
    })
}

/// An operand with no more bits than the product keeps, and a constant as near zero as those allow.
fn shortened(exact: &mut Exact, operand: Value, into: Wrap) -> Value {
    match (into, exact.as_constant(operand)) {
        (Some(ty), Some(constant)) => {
            let (signed, raw) = (Type::signed(ty.bits()).wrap(constant), ty.raw(constant));
            exact.constant(if -&signed < raw { signed } else { raw })
        }
        (Some(ty), None) if exact.bits(operand) > ty.bits() => exact.field(operand, 0, ty.bits()),
        _ => operand,
    }
}

fn terms(exact: &mut Exact, a: Value, b: Value, into: Wrap) -> Vec<Term> {
    let size = |value| (exact.as_constant(value).is_none(), exact.bits(value));
    let (a, b) = if size(a) < size(b) { (b, a) } else { (a, b) };
    let bits = into.map_or(u32::MAX, Type::bits).min(exact.bits(a) + exact.bits(b));
    if exact.is_native(bits) {
        return vec![Term { shift: 0, value: exact.primitive(Arith::Mul, &[a, b], into), negative: false }];
    }
    let tiles = tiling(exact, a, b, bits);
    let is_small = exact.bits(a).min(exact.bits(b)) <= LOGIC_OPERAND_BITS || bits <= LOGIC_RESULT_BITS;
    let is_logic = is_small || exact.target.is_some_and(|target| target.multiplies_in_logic);
    if let Some(constant) = exact.as_constant(b) {
        let digits: Vec<_> = signed_digits(constant).into_iter().filter(|digit| digit.0 < bits).collect();
        if exact.bits(a) > 1 && (is_logic || digits.len() <= 1 + ADDERS_PER_DSP * tiles.len()) {
            return digits.into_iter().map(|(shift, negative)| Term { shift, value: a, negative }).collect();
        }
    }
    if is_logic {
        let (wide, narrow) = if exact.bits(a) < exact.bits(b) { (b, a) } else { (a, b) };
        let (count, is_signed) = (exact.bits(narrow), exact.ty(narrow).is_signed());
        let row = |shift| {
            let bit = exact.field(narrow, shift, 1);
            Term { shift, value: exact.mask(bit, wide), negative: is_signed && shift + 1 == count }
        };
        return (0..count.min(bits)).map(row).collect();
    }
    if tiles.len() == 1 {
        return vec![Term { shift: 0, value: exact.primitive(Arith::Mul, &[a, b], into), negative: false }];
    }
    let product = |(a_limb, b_limb): (Limb, Limb)| {
        let [a, b] = [(a, a_limb), (b, b_limb)]
            .map(|(whole, (from, bits))| exact.slice(whole, from, bits.map(Type::unsigned)));
        let shift = a_limb.0 + b_limb.0;
        let value = multiply(exact, a, b, into.map(|ty| Type::int(ty.bits() - shift, ty.is_signed())));
        Term { shift, value, negative: false }
    };
    tiles.into_iter().map(product).collect()
}

/// The fewest pairs of limbs, each pair fitting a DSP block, that give the low `bits` of the product.
fn tiling(exact: &Exact, a: Value, b: Value, bits: u32) -> Vec<(Limb, Limb)> {
    let dsp = exact.target.map_or(PROCESSOR, |target| target.dsp);
    // A block's operands are both signed or both not.
    let is_signed = dsp.signed_only || exact.ty(a).is_signed() || exact.ty(b).is_signed();
    let limbs = |value: Value, port: u32| {
        let (ty, step) = (exact.ty(value), port - u32::from(is_signed));
        let count = (ty.bits() - u32::from(ty.is_signed())).div_ceil(step).max(1);
        (0..count).map(move |nth| (nth * step, (nth + 1 < count).then_some(step)))
    };
    let tile = |(a_port, b_port)| {
        let pairs = limbs(a, a_port).flat_map(|a_limb| limbs(b, b_port).map(move |b_limb| (a_limb, b_limb)));
        pairs.filter(|(a_limb, b_limb)| a_limb.0 + b_limb.0 < bits).collect::<Vec<_>>()
    };
    // Cut alike, a square's two halves of the grid are the same products.
    let distinct = |ports: (u32, u32), tiles: &[(Limb, Limb)]| {
        tiles.iter().filter(|(a_limb, b_limb)| a != b || ports.0 != ports.1 || a_limb.0 <= b_limb.0).count()
    };
    let (long, short) = (dsp.long_bits, dsp.short_bits);
    let options = [(long, short), (short, long), (short, short)].map(|ports| (ports, tile(ports)));
    let best = options.into_iter().min_by_key(|(ports, tiles)| (distinct(*ports, tiles), tiles.len()));
    best.expect("there are three options").1
}

/// The non-adjacent form: positions, and whether each is subtracted. No form has fewer digits.
fn signed_digits(constant: &Int) -> Vec<(u32, bool)> {
    let magnitude = constant.unsigned_abs();
    let triple = &magnitude * 3u8;
    let differs = (1..triple.bit_len()).filter(|&bit| triple.bit(bit) != magnitude.bit(bit));
    differs.map(|bit| (bit as u32 - 1, magnitude.bit(bit) != (*constant < Int::ZERO))).collect()
}

/// Adds the terms as a tree, the earliest first.
fn sum(exact: &mut Exact, mut terms: Vec<Term>, into: Wrap) -> Value {
    terms.sort_unstable();
    let mut rows: Vec<Term> = Vec::new();
    for pair in terms.chunk_by(PartialEq::eq).flat_map(|equal| equal.chunks(2)) {
        let Term { shift, value, negative } = pair[0];
        let shift = shift + pair.len() as u32 - 1;
        let value = exact.shl(value, shift, into);
        // Terms that do not overlap add up with no adder.
        let ends_below = |row: &&mut Term| {
            row.negative == negative && !exact.ty(row.value).is_signed() && exact.bits(row.value) <= shift
        };
        match rows.iter_mut().find(ends_below) {
            Some(row) => row.value = exact.add(row.value, value, into),
            None => rows.push(Term { shift, value, negative }),
        }
    }
    let entry =
        |Term { shift, value, negative }| Reverse((exact.arrival(value), Reverse(shift), value, negative));
    let mut pending: BinaryHeap<_> = rows.into_iter().map(entry).collect();
    loop {
        let Some(Reverse((_, a_shift, a, a_negative))) = pending.pop() else { return exact.constant(0) };
        let Some(Reverse((_, b_shift, b, b_negative))) = pending.pop() else {
            return if a_negative { exact.neg(a, into) } else { a };
        };
        let both = match (a_negative, b_negative) {
            (false, true) => exact.sub(a, b, into),
            (true, false) => exact.sub(b, a, into),
            _ => exact.add(a, b, into),
        };
        pending.push(Reverse((exact.arrival(both), a_shift.max(b_shift), both, a_negative && b_negative)));
    }
}

pub fn power(exact: &mut Exact, base: Value, exponent: Value, ty: Type) -> Value {
    let (into, one) = (Some(ty), exact.constant(1));
    let bits = exact.range(exponent).high.clone().max(Int::ZERO).bit_len() as u32;
    let (mut result, mut square) = (one, base);
    for position in 0..bits {
        if position > 0 {
            square = multiply(exact, square, square, into);
        }
        let bit = exact.field(exponent, position, 1);
        let factor = exact.select(bit, square, one, into);
        result = multiply(exact, result, factor, into);
    }
    // With a negative exponent, only 1 and -1 give anything but zero.
    let [is_one, is_minus_one] = [1, -1].map(|unit| exact.compare_with(Cond::Eq, base, unit));
    let (is_unit, is_odd) = (exact.or(is_one, is_minus_one), exact.field(exponent, 0, 1));
    let (flips, minus_one) = (exact.and(is_minus_one, is_odd), exact.constant(-1));
    let unit = exact.select(flips, minus_one, is_unit, EXACT);
    let is_negative = exact.is_negative(exponent);
    exact.select(is_negative, unit, result, into)
}
