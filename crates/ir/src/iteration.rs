//! Running a design again and again on its own results.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::RangeInclusive;

use crate::{Arith, Column, Cond, Design, Int, Type, eval};

/// One run of the design as it is written is a *sweep*. A *pass* over memory does `chain` of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Iteration {
    /// A multiple of `chain`.
    pub sweeps: u32,
    pub chain: u32,
    pub feeds: Vec<Feed>,
    pub until: Option<Until>,
}

/// An output that is an input of the next sweep, by their positions in the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feed {
    pub output: usize,
    pub input: usize,
}

/// A test on an output of one element, which ends the iteration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Until {
    pub output: usize,
    pub ty: Type,
    /// How the output must compare with `bound`, or the bound with it if it must be `above`.
    pub cond: Cond,
    pub above: bool,
    pub bound: Int,
    /// The sweeps between tests: a multiple of the chain.
    pub every: u32,
}

/// How an iteration ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    pub outputs: Vec<Column>,
    pub sweeps: u32,
    /// Whether the [`Until`] held.
    pub converged: bool,
}

impl Iteration {
    /// With the evaluator. `design` must do `chain` sweeps.
    pub fn evaluate(&self, design: &Design, inputs: &[Column]) -> Solution {
        let Ok(solution) = self.run::<Infallible>(inputs, |inputs| Ok(eval::evaluate(design, inputs)));
        solution
    }

    /// Only the first pass, with no test.
    pub fn one_pass(&self) -> Iteration {
        Iteration { sweeps: self.chain, until: None, ..self.clone() }
    }

    /// The same sweeps, each a pass of its own.
    pub fn unchained(&self) -> Iteration {
        Iteration { chain: 1, ..self.clone() }
    }

    pub fn run<E>(
        &self,
        inputs: &[Column],
        mut pass: impl FnMut(&[Column]) -> Result<Vec<Column>, E>,
    ) -> Result<Solution, E> {
        let (mut inputs, mut sweeps) = (Cow::Borrowed(inputs), 0);
        loop {
            let outputs = pass(&inputs)?;
            sweeps += self.chain;
            let converged = self.until.as_ref().is_some_and(|until| {
                sweeps.is_multiple_of(until.every) && until.holds(&outputs[until.output].get(0))
            });
            if converged || sweeps >= self.sweeps {
                return Ok(Solution { outputs, sweeps, converged });
            }
            self.feeds.iter().for_each(|feed| inputs.to_mut()[feed.input].clone_from(&outputs[feed.output]));
        }
    }
}

impl Until {
    pub fn holds(&self, value: &Int) -> bool {
        let operands = if self.above { [&self.bound, value] } else { [value, &self.bound] };
        eval::fold(Arith::Cmp(self.cond), Type::BIT, &operands.map(|operand| (operand, self.ty)))
            .is_some_and(|holds| holds.is_one())
    }

    /// The bit patterns for which it holds, as unsigned numbers. That is all that hardware needs to know of the type.
    pub fn patterns(&self) -> Vec<RangeInclusive<u128>> {
        let sign = 1u128 << (self.ty.bits() - 1);
        let last =
            self.ty.format().map_or(sign - 1, |format| u128::from(format.special_field()) << format.fraction);
        let holds = |pattern: u128| self.holds(&self.ty.wrap(&pattern.into()));
        // The patterns with one top bit, NaNs apart, are in the order of their values or in its reverse.
        let half = |first: u128| {
            let (mut low, mut high) = (first, first + last);
            let (starts, ends) = (holds(low), holds(high));
            while starts != ends && high - low > 1 {
                let middle = low.midpoint(high);
                *(if holds(middle) == starts { &mut low } else { &mut high }) = middle;
            }
            (starts || ends)
                .then_some(if starts { first } else { high }..=if ends { first + last } else { low })
        };
        [0, sign].into_iter().filter_map(half).collect()
    }
}

#[test]
fn the_patterns_are_those_for_which_the_test_holds() {
    for ty in ["i1", "i6", "ui6", "fix_i2f4", "float_e3m2"].map(|name| Type::parse(name).unwrap().unwrap()) {
        let all = || (0..1u128 << ty.bits()).map(|pattern| (pattern, ty.wrap(&pattern.into())));
        for (cond, above) in [(Cond::Lt, false), (Cond::Le, false), (Cond::Lt, true), (Cond::Le, true)] {
            for until in all().map(|(_, bound)| Until { output: 0, ty, cond, above, bound, every: 1 }) {
                let patterns = until.patterns();
                for (pattern, value) in all() {
                    assert_eq!(
                        patterns.iter().any(|range| range.contains(&pattern)),
                        until.holds(&value),
                        "{until:?}"
                    );
                }
            }
        }
    }
}
