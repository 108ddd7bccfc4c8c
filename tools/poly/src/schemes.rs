//! The ways to take a polynomial apart. Every scheme is a choice of one way for each part that it meets.

use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use crate::polynomial::{Monomial, Term};

/// Up to so many terms every scheme is searched. Up to the next, sums are still cut between any two neighbours, and
/// up to the last, after their first term, a quarter or a half. Past that they are only halved.
const MAX_EXHAUSTIVE: usize = 6;
const MAX_CUT_ANYWHERE: usize = 10;
const MAX_CUT_THRICE: usize = 25;

/// Which are searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schemes {
    #[default]
    Any,
    Horner,
    Estrin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The terms of a set, each divided by `divisor`.
    Terms {
        set: u64,
        divisor: Monomial,
    },
    Power(Monomial),
}

/// The operands are positions in [`Space::parts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Coefficient(usize),
    Variable(usize, usize),
    Sum(usize, usize),
    /// The first is a power.
    Product(usize, usize),
    /// A power, times the coefficient of a term, for which it is enough to move the binary point.
    Scaled {
        power: usize,
        term: usize,
    },
}

/// Each part comes after those that it is made from, so the whole is last.
pub struct Space {
    pub parts: Vec<(Part, Vec<Way>)>,
}

struct Explorer<'a> {
    terms: &'a [Term],
    schemes: Schemes,
    parts: Vec<(Part, Vec<Way>)>,
    positions: FxHashMap<Part, usize>,
}

/// The schemes for a polynomial of this degree in one variable, apart from the order of operands, if it is low enough
/// for all of them to be searched.
pub fn count_schemes(degree: u8) -> Option<UBig> {
    let term = |power| Term { monomial: Monomial::new(0, [power, 0]), coefficient: RBig::from(3) };
    let terms: Vec<Term> = (0..=degree).map(term).collect();
    (terms.len() <= MAX_EXHAUSTIVE).then(|| Space::new(&terms, Schemes::Any).count())
}

/// The positions in a set of terms.
pub fn members(set: u64) -> impl Iterator<Item = usize> + Clone {
    (0..64).filter(move |position| set >> position & 1 == 1)
}

impl Schemes {
    pub const ALL: [Schemes; 3] = [Schemes::Any, Schemes::Horner, Schemes::Estrin];

    pub fn name(self) -> &'static str {
        match self {
            Schemes::Any => "any",
            Schemes::Horner => "horner",
            Schemes::Estrin => "estrin",
        }
    }
}

impl Space {
    pub fn new(terms: &[Term], schemes: Schemes) -> Space {
        let mut explorer = Explorer { terms, schemes, parts: Vec::new(), positions: FxHashMap::default() };
        explorer.position(Part::Terms { set: u64::MAX >> (64 - terms.len()), divisor: Monomial::ONE });
        Space { parts: explorer.parts }
    }

    pub fn count(&self) -> UBig {
        let mut counts: Vec<UBig> = Vec::new();
        for (_, ways) in &self.parts {
            let count = |way: &Way| match *way {
                Way::Coefficient(_) | Way::Variable(..) => UBig::ONE,
                Way::Product(a, b) if a == b => &counts[a] * (&counts[a] + 1u8) / 2u8,
                Way::Sum(a, b) | Way::Product(a, b) => &counts[a] * &counts[b],
                Way::Scaled { power, .. } => counts[power].clone(),
            };
            counts.push(ways.iter().map(count).sum());
        }
        counts.pop().unwrap_or_default()
    }
}

impl Explorer<'_> {
    fn position(&mut self, part: Part) -> usize {
        if let Some(&known) = self.positions.get(&part) {
            return known;
        }
        let ways = match part {
            Part::Power(power) => self.of_power(power),
            Part::Terms { set, divisor } => self.of_terms(set, divisor),
        };
        self.positions.insert(part, self.parts.len());
        self.parts.push((part, ways));
        self.parts.len() - 1
    }

    fn is_exhaustive(&self) -> bool {
        let degree = self.terms.iter().map(|term| term.monomial.degree()).fold(0, u32::max);
        self.schemes == Schemes::Any
            && self.terms.len() <= MAX_EXHAUSTIVE
            && degree as usize <= 2 * MAX_EXHAUSTIVE
    }

    fn of_power(&mut self, power: Monomial) -> Vec<Way> {
        if let (1, Some((group, nth))) = (power.degree(), power.factors().next()) {
            return vec![Way::Variable(group, nth)];
        }
        let halves = power.divisors().filter(|&factor| factor <= power.over(factor) && factor != power);
        let factors = if self.is_exhaustive() { halves.collect() } else { vec![power.half()] };
        let product = |factor: Monomial| {
            let [a, b] = [factor, power.over(factor)].map(|each| self.position(Part::Power(each)));
            Way::Product(a, b)
        };
        factors.into_iter().map(product).collect()
    }

    fn of_terms(&mut self, set: u64, divisor: Monomial) -> Vec<Way> {
        let monomials = members(set).map(|term| self.terms[term].monomial.over(divisor));
        let (common, first) =
            (monomials.reduce(Monomial::gcd).unwrap_or_default(), set.trailing_zeros() as usize);
        if set.is_power_of_two() && common == Monomial::ONE {
            return vec![Way::Coefficient(first)];
        }
        if set.is_power_of_two() && self.terms[first].exponent().is_some() {
            return vec![Way::Scaled { power: self.position(Part::Power(common)), term: first }];
        }
        let mut ways = Vec::new();
        for factor in self.factors(common, set) {
            let rest = Part::Terms { set, divisor: divisor.times(factor) };
            ways.push(Way::Product(self.position(Part::Power(factor)), self.position(rest)));
        }
        for low in self.lower_halves(set, common) {
            let [a, b] = [low, set ^ low].map(|set| self.position(Part::Terms { set, divisor }));
            ways.push(Way::Sum(a, b));
        }
        ways
    }

    /// What is taken out of terms that have `common` in common.
    fn factors(&self, common: Monomial, set: u64) -> Vec<Monomial> {
        let is_cheap = |factor: &Monomial| factor.degree().is_power_of_two() && set.count_ones() <= 2;
        let is_tried = |factor: &Monomial| match self.schemes {
            Schemes::Any => {
                self.is_exhaustive() || (self.terms.len() <= MAX_CUT_ANYWHERE && is_cheap(factor))
            }
            _ => false,
        };
        common.divisors().filter(|factor| *factor == common || is_tried(factor)).collect()
    }

    /// The first operands of the sums that `set` may be. Each has its first term.
    fn lower_halves(&self, set: u64, common: Monomial) -> Vec<u64> {
        let first = set & set.wrapping_neg();
        if self.is_exhaustive() {
            return (0..set).filter(|low| low & first != 0 && low & !set == 0).collect();
        }
        let (is_whole, is_small) = (common == Monomial::ONE, self.terms.len() <= MAX_CUT_ANYWHERE);
        let power = |term: usize, nth: usize| self.terms[term].monomial.powers()[nth];
        let below = |term: usize| set & ((1 << term) - 1);
        // Terms with one power of `x` stay together, until there are no others.
        let starts_row = |&term: &usize| power(term, 0) != power(below(term).ilog2() as usize, 0);
        let mut cuts: Vec<usize> = members(set).skip(1).filter(starts_row).collect();
        if cuts.is_empty() || (is_small && self.schemes == Schemes::Any) {
            cuts = members(set).skip(1).collect();
        }
        let half = (cuts.len() + 1).next_power_of_two() / 2;
        let is_tried = |size: usize| match self.schemes {
            Schemes::Horner => is_whole && size == 1,
            Schemes::Any if is_small => true,
            Schemes::Any if self.terms.len() <= MAX_CUT_THRICE => {
                size == 1 || (is_whole && size.is_power_of_two() && size >= half / 2)
            }
            Schemes::Any | Schemes::Estrin => is_whole && size == half,
        };
        let mut halves: Vec<u64> =
            (1..).zip(cuts).filter(|cut| is_tried(cut.0)).map(|cut| below(cut.1)).collect();
        // With two variables, the terms also part by the power of `z`.
        let alike = members(set).filter(|&term| power(term, 1) == power(first.ilog2() as usize, 1));
        let alike = alike.fold(0, |low, term| low | 1 << term);
        if is_small && self.schemes == Schemes::Any && is_whole && alike != set && !halves.contains(&alike) {
            halves.push(alike);
        }
        halves
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The paper gives the last.
    #[test]
    fn the_schemes_are_as_many_as_published() {
        let counts = [1, 2, 3, 4, 5].map(|degree| count_schemes(degree).unwrap());
        assert_eq!(counts, [1u32, 7, 163, 11_602, 2_334_244].map(UBig::from));
    }

    #[test]
    fn no_two_schemes_are_the_same() {
        let term = |power| Term { monomial: Monomial::new(0, [power, 0]), coefficient: RBig::from(3) };
        let mut spelt: Vec<BTreeSet<String>> = Vec::new();
        for (_, ways) in Space::new(&(0..=4).map(term).collect::<Vec<_>>(), Schemes::Any).parts {
            let pairs = |a: usize, sign: char, b: usize| {
                let with =
                    |a| spelt[b].iter().map(move |b| format!("({}{sign}{})", Ord::min(a, b), Ord::max(a, b)));
                spelt[a].iter().flat_map(with).collect()
            };
            let spell = |way| match way {
                Way::Coefficient(term) => vec![format!("a{term}")],
                Way::Variable(..) => vec!["x".into()],
                Way::Sum(a, b) => pairs(a, '+', b),
                Way::Product(a, b) => pairs(a, '*', b),
                Way::Scaled { .. } => unreachable!(),
            };
            spelt.push(ways.into_iter().flat_map(spell).collect());
        }
        assert_eq!(spelt.last().unwrap().len(), 11_602);
    }
}
