//! What a fused operation means. [`Chain`] says it in words.

use smallvec::SmallVec;

use super::Word;
use super::float::likeness;
use crate::{Chain, Finite, Format, Int, Type};

/// `whole * 2^(exponent - places)`, negated if `negative`.
struct Scaled<S> {
    negative: bool,
    whole: S,
    places: u32,
    /// `None` if a factor is zero, or for a sum, a factor of each term.
    exponent: Option<i32>,
    /// An infinity or a NaN, if that is what the number is.
    special: Option<f64>,
}

pub fn apply<W: Word>(chain: Chain, format: Format, operands: &[(&[W], Type)], out: &mut [W]) {
    let widest = (1..=chain.sizes().count()).map(|sums| {
        let start = chain.sizes().take(sums).try_fold(Chain::default(), Chain::then);
        start.expect("it is no longer than the chain").width(format) + format.precision()
    });
    let fuse = match widest.max() {
        Some(..=i64::BITS) => fuse::<i64>,
        Some(..=i128::BITS) => fuse::<i128>,
        _ => fuse::<Int>,
    };
    let mut factors = vec![0; operands.len()];
    for (k, out) in out.iter_mut().enumerate() {
        factors.iter_mut().zip(operands).for_each(|(factor, block)| *factor = block.0[k].low_bits());
        *out = W::from_bits(fuse(chain, format, &factors), format.ty());
    }
}

fn fuse<S: Word>(chain: Chain, format: Format, factors: &[u128]) -> u128 {
    let unpack = |&bits: &u128| Scaled::<S>::unpack(format, bits);
    let mut last = None;
    for (factor, pairs) in chain.sums(factors) {
        let carried = last.zip(factor).map(|(sum, factor)| unpack(factor).times(&sum));
        let products = pairs.iter().map(|[a, b]| unpack(a).times(&unpack(b)));
        let terms: SmallVec<[Scaled<S>; 8]> = carried.into_iter().chain(products).collect();
        last = Some(Scaled::sum(&terms, Chain::places(format, terms.len())));
    }
    let Scaled { negative, whole, places, exponent, special } = last.expect("a chain has a sum");
    let whole = if negative { -whole.to_int() } else { whole.to_int() };
    let finite = || format.flush(format.round_whole(&whole, exponent.unwrap_or(0) - places as i32));
    special.map_or_else(finite, |special| format.nearest(special))
}

impl<S: Word> Scaled<S> {
    fn unpack(format: Format, bits: u128) -> Self {
        let (finite, places) = (format.finite(format.flush(bits)), format.fraction);
        let significand = finite.map_or(0, |Finite { significand, .. }| significand);
        Scaled {
            negative: format.is_negative(bits),
            whole: S::from_bits(significand, Type::unsigned(format.precision())),
            places,
            exponent: finite.filter(|_| significand != 0).map(|finite| finite.exponent + places as i32),
            special: finite.is_none().then(|| likeness(format, bits)),
        }
    }

    fn times(&self, other: &Self) -> Self {
        Scaled {
            negative: self.negative != other.negative,
            whole: self.whole.mul(&other.whole),
            places: self.places + other.places,
            exponent: self.exponent.zip(other.exponent).map(|(a, b)| a + b),
            special: self.special.or(other.special).map(|_| self.likeness() * other.likeness()),
        }
    }

    fn sum(terms: &[Self], places: u32) -> Self {
        let (negative, greatest) = (terms[0].negative, terms.iter().filter_map(|term| term.exponent).max());
        let add = |sum: S, term: &Self| {
            let Some((own, greatest)) = term.exponent.zip(greatest) else { return sum };
            let aligned = match greatest - own + term.places as i32 - places as i32 {
                down @ 0.. => term.whole.shr(down as usize),
                up => term.whole.shl(up.unsigned_abs()),
            };
            if term.negative == negative { sum.add(&aligned) } else { sum.sub(&aligned) }
        };
        let special = terms.iter().filter_map(|term| term.special).reduce(|a, b| a + b);
        Scaled { negative, whole: terms.iter().fold(S::default(), add), places, exponent: greatest, special }
    }

    fn likeness(&self) -> f64 {
        let sign = f64::from(self.whole.cmp(&S::default()) as i8);
        self.special.unwrap_or(if self.negative { -sign } else { sign })
    }
}
