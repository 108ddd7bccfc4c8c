//! What is to be evaluated.

use dashu_base::Abs;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use tybec_ir::Type;

use crate::interval::Interval;

/// The pieces that a variable's range is cut into, if it is the only one, and if it is one of two.
const PIECES: [i128; 2] = [64, 8];

/// A sum of terms in words of `bits`.
#[derive(Clone, Debug)]
pub struct Polynomial {
    pub(crate) bits: u32,
    /// `x` and perhaps `z`, once for a polynomial, and for each term of a sum or a dot product.
    pub(crate) variables: Vec<Vec<Variable>>,
    /// In ascending order of monomial. No coefficient is zero.
    pub(crate) terms: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// The least and the greatest, in units of the last place.
    pub range: [i128; 2],
}

#[derive(Clone, Debug)]
pub struct Term {
    pub monomial: Monomial,
    pub coefficient: RBig,
}

/// Powers of the `x` and the `z` of one `group` of variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Monomial {
    group: u8,
    powers: [u8; 2],
}

/// A range for each variable, laid out as [`Polynomial::variables`] are.
pub type Piece = Vec<Vec<Interval>>;

/// `units * 2^-fraction`.
pub fn dyadic(units: impl Into<IBig>, fraction: i32) -> RBig {
    let shift = fraction.unsigned_abs() as usize;
    if fraction < 0 {
        (units.into() << shift).into()
    } else {
        RBig::from_parts(units.into(), UBig::ONE << shift)
    }
}

impl Monomial {
    pub const ONE: Monomial = Monomial { group: 0, powers: [0, 0] };

    pub fn new(group: u8, powers: [u8; 2]) -> Monomial {
        if powers == [0, 0] { Monomial::ONE } else { Monomial { group, powers } }
    }

    pub fn powers(self) -> [u8; 2] {
        self.powers
    }

    pub fn degree(self) -> u32 {
        self.factors().count() as u32
    }

    /// Its variables, each as often as it is a factor.
    pub fn factors(self) -> impl Iterator<Item = (usize, usize)> {
        (0..2).flat_map(move |nth| std::iter::repeat_n((self.group.into(), nth), self.powers[nth].into()))
    }

    pub fn gcd(self, other: Monomial) -> Monomial {
        let powers = [0, 1].map(|nth| self.powers[nth].min(other.powers[nth]));
        if self.group == other.group { Monomial::new(self.group, powers) } else { Monomial::ONE }
    }

    pub fn times(self, other: Monomial) -> Monomial {
        Monomial::new(self.group.max(other.group), [0, 1].map(|nth| self.powers[nth] + other.powers[nth]))
    }

    pub fn over(self, divisor: Monomial) -> Monomial {
        Monomial::new(self.group, [0, 1].map(|nth| self.powers[nth] - divisor.powers[nth]))
    }

    /// About half of its factors.
    pub fn half(self) -> Monomial {
        Monomial::new(self.group, [self.powers[0] / 2, self.powers[1].div_ceil(2)])
    }

    /// All but one, in ascending order.
    pub fn divisors(self) -> impl Iterator<Item = Monomial> {
        let all = (0..=self.powers[0]).flat_map(move |x| (0..=self.powers[1]).map(move |z| [x, z]));
        all.skip(1).map(move |powers| Monomial::new(self.group, powers))
    }

    pub fn on(self, piece: &Piece) -> Interval {
        let factors = self.factors().map(|(group, nth)| piece[group][nth]);
        factors.reduce(|all, next| all * next).unwrap_or(Interval::ONE)
    }
}

impl Variable {
    pub fn fraction(&self) -> i32 {
        self.ty.places() as i32
    }

    fn between(&self, ends: [i128; 2]) -> Interval {
        let [low, high] = ends.map(|end| Interval::around(&dyadic(end, self.fraction())));
        low.union(high)
    }
}

impl Polynomial {
    pub fn degree(&self) -> u32 {
        self.terms.iter().map(|term| term.monomial.degree()).fold(0, u32::max)
    }

    /// Where a variable's range is cut, its ends included. Zero is a cut, so that no piece has both signs.
    ///
    /// Interval arithmetic forgets that a variable is the same wherever it stands, which matters less in a small piece.
    /// In a sum or a dot product each stands once.
    pub(crate) fn cuts(&self, variable: &Variable) -> Vec<i128> {
        let [low, high] = variable.range;
        let [group] = &self.variables[..] else { return vec![low, high] };
        let count = PIECES[group.len() - 1];
        let even = (0..=count).map(|nth| low + (high - low) * nth / count);
        let mut cuts: Vec<i128> = even.chain((low..high).contains(&0).then_some(0)).collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }

    /// Boxes that together hold every input.
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = vec![vec![Vec::new(); self.variables.len()]];
        for (group, variables) in self.variables.iter().enumerate() {
            for variable in variables {
                let parts: Vec<_> =
                    self.cuts(variable).array_windows().map(|&ends| variable.between(ends)).collect();
                let with = |(piece, &part): (&Piece, &Interval)| {
                    let mut piece = piece.clone();
                    piece[group].push(part);
                    piece
                };
                pieces = pieces
                    .iter()
                    .flat_map(|piece| parts.iter().map(move |part| (piece, part)))
                    .map(with)
                    .collect();
            }
        }
        pieces
    }
}

impl Term {
    /// The exponent, if the coefficient is a power of two or the negative of one.
    pub fn exponent(&self) -> Option<i32> {
        let exponent = self.coefficient.to_f64().value().abs().log2().round() as i32;
        (self.coefficient.clone().abs() == dyadic(1, -exponent)).then_some(exponent)
    }
}
