//! What is true of a part of a polynomial, however it is computed.

use crate::interval::Interval;
use crate::polynomial::{Monomial, Piece, Polynomial};
use crate::program::fits;
use crate::schemes::{Part, Space, members};

pub struct Facts {
    pub range: Interval,
    /// The most fraction bits that it can have.
    pub finest: i32,
    /// About what an error in it does to the result.
    pub weight: f64,
    /// Whether it is added to the result as it is.
    pub is_addend: bool,
}

pub fn facts(polynomial: &Polynomial, pieces: &[Piece], space: &Space) -> Vec<Facts> {
    let over_all = |monomial: Monomial| hull(pieces.iter().map(|piece| monomial.on(piece)));
    let of = |(part, _): &(Part, _)| {
        let (range, weight, is_addend) = match *part {
            Part::Terms { set, divisor } => (
                range(polynomial, pieces, set, divisor),
                over_all(divisor).magnitude(),
                divisor == Monomial::ONE,
            ),
            Part::Power(power) => {
                let multiples = polynomial.terms.iter().filter(|term| term.monomial.gcd(power) == power);
                let effects = multiples.map(|term| {
                    Interval::around(&term.coefficient).magnitude()
                        * over_all(term.monomial.over(power)).magnitude()
                });
                (over_all(power), effects.fold(0.0, f64::max), false)
            }
        };
        let is_negative = range.high <= 0.0 && matches!(part, Part::Terms { .. });
        Facts { range, finest: finest(range.negated_if(is_negative), polynomial.bits), weight, is_addend }
    };
    space.parts.iter().map(of).collect()
}

/// A type has no more fraction bits than bits. If this is negative, no word holds the result.
pub fn finest_result(polynomial: &Polynomial, pieces: &[Piece]) -> i32 {
    let all = u64::MAX >> (64 - polynomial.terms.len());
    finest(range(polynomial, pieces, all, Monomial::ONE), polynomial.bits).min(polynomial.bits as i32)
}

/// With the terms multiplied out, which gives an interval that holds that of any scheme.
fn range(polynomial: &Polynomial, pieces: &[Piece], set: u64, divisor: Monomial) -> Interval {
    let terms = members(set).map(|term| &polynomial.terms[term]);
    let terms: Vec<_> =
        terms.map(|term| (Interval::around(&term.coefficient), term.monomial.over(divisor))).collect();
    let term = |piece, &(coefficient, monomial): &(Interval, Monomial)| match monomial {
        Monomial::ONE => coefficient,
        _ => coefficient * monomial.on(piece),
    };
    hull(pieces.iter().filter_map(|piece| terms.iter().map(|each| term(piece, each)).reduce(|a, b| a + b)))
}

fn hull(intervals: impl Iterator<Item = Interval>) -> Interval {
    intervals.reduce(Interval::union).unwrap_or_default()
}

fn finest(range: Interval, bits: u32) -> i32 {
    let most = bits as i32 - range.magnitude().log2().floor() as i32;
    let holds = |&fraction: &i32| fits(range, bits, fraction, range.low < 0.0);
    (most - 2..=most).rfind(holds).unwrap_or(most - 3)
}
