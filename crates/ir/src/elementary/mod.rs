//! `rsqrt`, `sin`, `cos`, `exp`, `log` and `pow`, on floats and on fixed point.
//!
//! Each is defined by one recipe of exact [`Integer`] operations, which the evaluator runs on numbers and an
//! expansion builds as nodes. A recipe is off by less than half of the last place before it rounds to the nearest.
//! So a result is one of the two numbers around the true value, and is that value if the type has it.

mod bound;
#[rustfmt::skip]
mod coefficients;
mod exponential;
mod integer;
mod kernel;
mod logarithm;
mod parts;
mod root;
mod shortcut;
mod sine;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use self::bound::Bound;
use self::exponential::{Exponential, Power};
pub use self::integer::{Integer, Num, Table};
use self::logarithm::{Absolute, Relative};
use self::root::ReciprocalRoot;
use self::sine::{FixedSine, FloatSine};
use crate::{Arith, Format, Type};

/// The committed coefficients are good for floats with no more bits than these, and fixed point with no more in all.
pub const WIDEST_FLOAT: Format = Format::BINARY64;
pub const MAX_FIXED_BITS: u32 = 64;

/// One function on one type, with tables of the size that the type needs.
pub struct Recipe {
    ty: Type,
    steps: Steps,
    /// The width of a signed word that holds every step.
    pub(crate) widest_bits: u32,
}

enum Steps {
    Rsqrt(ReciprocalRoot),
    FloatSine { sine: FloatSine, format: Format, is_cosine: bool },
    FixedSine { sine: FixedSine, is_cosine: bool },
    Exp(Exponential),
    FloatLog(Relative),
    FixedLog(Absolute),
    Pow(Power),
}

/// Whether the functions are defined on this float or fixed-point type.
pub fn supports(ty: Type) -> bool {
    match ty.format() {
        Some(format) => format.exponent <= WIDEST_FLOAT.exponent && format.fraction <= WIDEST_FLOAT.fraction,
        None => ty.bits() <= MAX_FIXED_BITS,
    }
}

impl Recipe {
    /// The operation must be elementary on `ty`, and that [supported](supports). Each recipe is made once.
    pub fn of(arith: Arith, ty: Type) -> Arc<Recipe> {
        static MADE: Mutex<BTreeMap<(Arith, Type), Arc<Recipe>>> = Mutex::new(BTreeMap::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        made.entry((arith, ty)).or_insert_with(|| Recipe::new(arith, ty).into()).clone()
    }

    fn new(arith: Arith, ty: Type) -> Recipe {
        assert!(supports(ty), "`{}` on `{ty}` is refused before it is run", arith.name());
        let is_cosine = arith == Arith::Cos;
        let steps = match (arith, ty.format()) {
            (Arith::Rsqrt, _) => Steps::Rsqrt(ReciprocalRoot::new(ty)),
            (Arith::Sin | Arith::Cos, Some(format)) => {
                Steps::FloatSine { sine: FloatSine::new(format), format, is_cosine }
            }
            (Arith::Sin | Arith::Cos, None) => Steps::FixedSine { sine: FixedSine::new(ty), is_cosine },
            (Arith::Exp, _) => Steps::Exp(Exponential::new(ty)),
            (Arith::Log, Some(_)) => Steps::FloatLog(Relative::natural(ty)),
            (Arith::Log, None) => Steps::FixedLog(Absolute::new(ty)),
            (Arith::Pow, _) => Steps::Pow(Power::new(ty)),
            _ => unreachable!("`{}` is not elementary", arith.name()),
        };
        let recipe = Recipe { ty, steps, widest_bits: 0 };
        Recipe { widest_bits: recipe.apply([Bound::of(ty); 2]).widest_bits(), ..recipe }
    }

    /// The result for the first operand, or for both of a `pow`. A float's bits come back unsigned.
    #[inline(always)]
    pub fn apply<I: Integer>(&self, [x, y]: [I; 2]) -> I {
        let (x, y, ty) = (Num(x), Num(y), self.ty);
        let result = match self.steps {
            Steps::Rsqrt(ref root) => root.of(x, ty),
            Steps::FloatSine { ref sine, format, is_cosine } => sine.of(x, format, is_cosine),
            Steps::FixedSine { ref sine, is_cosine } => sine.of(x, ty, is_cosine),
            Steps::Exp(ref exponential) => exponential.of(x, ty),
            Steps::FloatLog(ref logarithm) => logarithm.rounded(x, ty),
            Steps::FixedLog(ref logarithm) => logarithm.of(x, ty),
            Steps::Pow(ref power) => power.of([x, y], ty),
        };
        result.0
    }
}
