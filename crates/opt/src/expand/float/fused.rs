//! Fused sums of products. [`Chain`] says what they mean.

use std::collections::VecDeque;

use tybec_ir::{Chain, Cond, Type, Value};

use super::add::{Special, specials};
use super::{Exponent, Float, Real};
use crate::exact::{EXACT, Exact};
use crate::expand::multiply::multiply;
use crate::expand::{self, shift};

/// `whole * 2^(exponent - places)`, negated if `negative`. Both are arbitrary if it `is_absent`.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub negative: Value,
    pub whole: Value,
    pub places: u32,
    pub exponent: Exponent,
    /// A factor is zero, or for a sum, a factor of each term.
    pub is_absent: Value,
    pub special: Special,
}

pub fn chain(exact: &mut Exact, chain: Chain, factors: &[Float]) -> Real {
    let (format, mut last) = (factors[0].mode.format, None);
    for (factor, pairs) in chain.sums(factors) {
        let mut unpack = |&x: &Float| Scaled::unpack(exact, x);
        let carried = last.zip(factor).map(|(sum, factor)| [sum, unpack(factor)]);
        let pairs: Vec<_> =
            carried.into_iter().chain(pairs.iter().map(|pair| pair.each_ref().map(&mut unpack))).collect();
        let places = Chain::places(format, pairs.len());
        let terms: Vec<Scaled> = pairs.into_iter().map(|[a, b]| a.times(exact, b, places)).collect();
        last = Some(Scaled::sum(exact, &terms));
    }
    last.expect("a chain has a sum").real(exact)
}

impl Scaled {
    pub fn real(self, exact: &mut Exact) -> Real {
        let Scaled { whole, places, exponent, is_absent, special, .. } = self;
        let magnitude = expand::magnitude(exact, whole);
        Real {
            lowest_lead: if exact.range(whole).can_be_negative() { 0 } else { places },
            is_zero: is_absent,
            zero_sign: exact.constant(0),
            is_special: special.is_special,
            is_nan: special.is_nan,
            ..Real::finite(exact, special.negative, magnitude, exponent.moved(-(places as i32)))
        }
    }

    pub fn unpack(exact: &mut Exact, x: Float) -> Scaled {
        let places = x.mode.format.fraction;
        Scaled {
            negative: x.negative,
            whole: x.significand(exact),
            places,
            exponent: x.exponent(exact).moved(places as i32),
            is_absent: x.is_flushed(exact),
            special: Special::of(x),
        }
    }

    /// The product, rounded down to so many `places`.
    pub fn times(self, exact: &mut Exact, other: Scaled, places: u32) -> Scaled {
        let (product, own_places) =
            (multiply(exact, self.whole, other.whole, EXACT), self.places + other.places);
        let lifted = exact.shl(product, places.saturating_sub(own_places), EXACT);
        let [a, b] = [self, other].map(|factor| (factor.special, factor.is_zero(exact)));
        Scaled {
            negative: exact.xor(self.negative, other.negative),
            whole: exact.shr(lifted, own_places.saturating_sub(places)),
            places,
            exponent: self.exponent.plus(exact, other.exponent),
            is_absent: exact.or(self.is_absent, other.is_absent),
            special: Special::product(exact, a, b),
        }
    }

    fn is_zero(self, exact: &mut Exact) -> Value {
        let cancels = if exact.range(self.whole).can_be_negative() {
            exact.is_zero(self.whole)
        } else {
            exact.constant(0)
        };
        let is_zero = exact.or(self.is_absent, cancels);
        exact.and_not(is_zero, self.special.is_special)
    }

    fn sum(exact: &mut Exact, terms: &[Scaled]) -> Scaled {
        let (scales, offset) =
            Exponent::alike(exact, &terms.iter().map(|term| term.exponent).collect::<Vec<_>>());
        let (whole, scale) = match *terms {
            [only] => return only,
            [a, b] => add_pair(exact, [a, b], [scales[0], scales[1]]),
            _ => add_many(exact, terms, &scales),
        };
        let flips = exact.is_negative(whole);
        let negative = exact.xor(terms[0].negative, flips);
        let (negative, is_special, is_nan) = specials(exact, negative, terms.iter().map(|term| term.special));
        let present: Vec<Value> = terms.iter().map(|term| exact.not(term.is_absent)).collect();
        let is_present = exact.any(&present);
        Scaled {
            whole,
            exponent: Exponent::new(exact, scale, offset),
            is_absent: exact.not(is_present),
            special: Special { negative, is_special, is_nan },
            ..terms[0]
        }
    }
}

/// Two terms change places if they must, and share one shifter. Inverting commutes with a shift that rounds down.
fn add_pair(exact: &mut Exact, [a, b]: [Scaled; 2], [a_scale, b_scale]: [Value; 2]) -> (Value, Value) {
    let (lead, subtracts) = (exact.sub(a_scale, b_scale, EXACT), exact.xor(a.negative, b.negative));
    let (is_behind, distance) = (exact.is_negative(lead), expand::magnitude(exact, lead));
    let b_leads = exact.and_not(is_behind, b.is_absent);
    let (swaps, second) = (exact.or(b_leads, a.is_absent), exact.invert_if(subtracts, b.whole, EXACT));
    let (greater, lesser) =
        (exact.select(swaps, second, a.whole, EXACT), exact.select(swaps, a.whole, second, EXACT));
    let is_alone = exact.or(a.is_absent, b.is_absent);
    let (aligned, carry) =
        (shift::align(exact, lesser, distance, is_alone).0, exact.and_not(subtracts, b.is_absent));
    (exact.add_with_carry(greater, aligned, carry, EXACT), exact.select(swaps, b_scale, a_scale, EXACT))
}

/// Each term but the first is negated by inverting it and giving one adder of the tree a carry.
fn add_many(exact: &mut Exact, terms: &[Scaled], scales: &[Value]) -> (Value, Value) {
    let present =
        terms.iter().zip(scales).map(|(term, &scale)| exact.clear_if(term.is_absent, scale)).collect();
    let greatest = tree(present, |a, b| {
        let is_less = exact.compare(Cond::Lt, a, b);
        exact.select(is_less, b, a, EXACT)
    });
    let align = |(term, &scale): (&Scaled, &Value)| {
        let distance = exact.sub(greatest, scale, Some(Type::unsigned(exact.bits(greatest))));
        let (aligned, _) = shift::align(exact, term.whole, distance, term.is_absent);
        let subtracts = exact.xor(terms[0].negative, term.negative);
        (exact.invert_if(subtracts, aligned, EXACT), subtracts)
    };
    let (aligned, mut carries): (_, Vec<Value>) = terms.iter().zip(scales).map(align).unzip();
    let sum = tree(aligned, |a, b| {
        exact.add_with_carry(a, b, carries.pop().expect("there is one to spare"), EXACT)
    });
    (sum, greatest)
}

/// Combines the values in pairs. The first comes late, as it may be the sum before.
fn tree(mut values: VecDeque<Value>, mut combine: impl FnMut(Value, Value) -> Value) -> Value {
    values.rotate_left(1);
    loop {
        let first = values.pop_front().expect("there is a value");
        let Some(second) = values.pop_front() else { return first };
        values.push_back(combine(first, second));
    }
}
