//! Fixed-point programs, and what each step does to a value's range and its error.

use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use tybec_ir::{Type, Value};
use tybec_isel::Match;

use crate::interval::{Interval, two_to};
use crate::polynomial::{Polynomial, dyadic};

/// Operands come before their users, and the result is last.
#[derive(Clone, Debug)]
pub struct Program {
    pub steps: Vec<Step>,
}

/// A word that stands for a multiple of `2^-fraction`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub op: Op,
    /// Those that it does not have are the step itself, or any before it.
    pub operands: [Value; 2],
    pub fraction: i32,
    /// For a product or a right shift, also how its operands are read.
    pub signed: bool,
    /// The instruction that ends here, and whether it rounds nothing but its result.
    pub tile: Option<(Match, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Variable(usize, usize),
    /// It stands in for a term's coefficient, or its negative. With no term it only makes up for rounding.
    Constant {
        units: i128,
        term: Option<usize>,
        negated: bool,
    },
    Add,
    Sub,
    /// The upper half of the product. If it is `mixed`, the first factor is signed and the second is not.
    Product {
        mixed: bool,
    },
    /// The second operand is the count, as a constant with no fraction bits.
    Right,
    Left,
    /// The same word, for a value that is `2^exponent` times as large.
    Scale {
        exponent: i32,
    },
}

/// What a step would be with no rounding anywhere, what it is, and the second less the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    pub exact: Interval,
    pub value: Interval,
    pub error: Interval,
}

impl Op {
    /// How many operands carry a value.
    pub fn arity(self) -> usize {
        match self {
            Op::Variable(..) | Op::Constant { .. } => 0,
            Op::Right | Op::Left | Op::Scale { .. } => 1,
            Op::Add | Op::Sub | Op::Product { .. } => 2,
        }
    }

    pub fn rounds(self) -> bool {
        matches!(self, Op::Product { .. } | Op::Right)
    }

    /// The bounds of an operation, before it rounds.
    pub fn on(self, a: Bounds, b: Bounds) -> Bounds {
        let each = |apply: &dyn Fn(Interval, Interval) -> Interval| Bounds {
            exact: apply(a.exact, b.exact),
            value: apply(a.value, b.value),
            error: apply(a.error, b.error),
        };
        match self {
            Op::Add => each(&|a, b| a + b),
            Op::Sub => each(&|a, b| a - b),
            Op::Scale { exponent } => each(&|a, _| a.scaled(exponent)),
            Op::Product { .. } => Bounds {
                exact: a.exact * b.exact,
                value: a.value * b.value,
                error: a.error * b.exact + a.value * b.error,
            },
            Op::Variable(..) | Op::Constant { .. } | Op::Right | Op::Left => a,
        }
    }
}

impl Bounds {
    pub fn of_input(range: Interval) -> Bounds {
        Bounds { exact: range, value: range, error: Interval::ZERO }
    }

    pub fn of_constant(exact: &RBig, units: i128, fraction: i32) -> Bounds {
        let value = dyadic(units, fraction);
        let error = Interval::around(&(&value - exact));
        Bounds { exact: Interval::around(exact), value: Interval::around(&value), error }
    }

    /// Rounded down, from a multiple of `unit`.
    fn rounded(self, fraction: i32, unit: f64) -> Bounds {
        let lost = Interval { low: (unit - two_to(-fraction)).next_down(), high: 0.0 };
        Bounds { exact: self.exact, value: self.value.floor(fraction), error: self.error + lost }
    }
}

/// Whether a word of `bits` holds every value of a range.
pub fn fits(range: Interval, bits: u32, fraction: i32, signed: bool) -> bool {
    let end = two_to(bits as i32 - i32::from(signed) - fraction);
    range.low >= if signed { -end } else { 0.0 } && range.high < end
}

impl Step {
    pub fn ty(&self, bits: u32) -> Type {
        Type::int(bits, self.signed)
    }

    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.op.arity()]
    }

    /// What the instruction reads, or if there is none, the operands.
    pub fn inputs(&self) -> &[Value] {
        self.tile.as_ref().map_or(self.operands(), |(tile, _)| &tile.inputs)
    }

    /// Whether it takes the operand at `position` to be signed, if that matters.
    pub fn reads_as_signed(&self, position: usize) -> Option<bool> {
        match self.op {
            Op::Product { mixed: true } => Some(position == 0),
            op => op.rounds().then_some(self.signed),
        }
    }

    /// The constant that this one stands in for.
    pub fn exact(&self, polynomial: &Polynomial) -> RBig {
        match self.op {
            Op::Constant { term: Some(term), negated, .. } => {
                let coefficient = polynomial.terms[term].coefficient.clone();
                if negated { -coefficient } else { coefficient }
            }
            _ => RBig::ZERO,
        }
    }

    /// If its instruction rounds once, the steps inside that.
    pub fn fused(&self) -> Option<&[Value]> {
        self.tile.as_ref().filter(|(_, once)| *once).map(|(tile, _)| &tile.inner[..])
    }

    /// The bounds of an operation, from those of the `steps` before it, and from its `exact` range if more is
    /// known of that. If it rounds once, `unrounded` are the steps inside it.
    pub fn bounds(
        &self,
        steps: &[Step],
        unrounded: Option<&[Value]>,
        known: &impl Fn(Value) -> Bounds,
        exact: Option<Interval>,
    ) -> Bounds {
        let mut bounds = self.unrounded(steps, unrounded.unwrap_or_default(), known);
        if let Some(exact) = exact {
            (bounds.exact, bounds.value) = (exact, bounds.value.intersection(exact + bounds.error));
        }
        match (self.op, unrounded) {
            (Op::Right, None) => {
                bounds.rounded(self.fraction, two_to(-steps[self.operands[0].position()].fraction))
            }
            (Op::Product { .. }, _) | (_, Some(_)) => bounds.rounded(self.fraction, 0.0),
            _ => bounds,
        }
    }

    fn unrounded(&self, steps: &[Step], inner: &[Value], known: &impl Fn(Value) -> Bounds) -> Bounds {
        let of = |operand: Value| match inner.contains(&operand) {
            true => steps[operand.position()].unrounded(steps, inner, known),
            false => known(operand),
        };
        let a = of(self.operands[0]);
        self.op.on(a, if self.op.arity() == 2 { of(self.operands[1]) } else { a })
    }
}

impl Program {
    /// The steps that `result` depends on.
    pub fn extract(steps: &[Step], result: Value) -> Program {
        let (mut needed, mut pending) = (Vec::new(), vec![result]);
        while let Some(value) = pending.pop() {
            if !needed.contains(&value) {
                needed.push(value);
                pending.extend(steps[value.position()].operands);
            }
        }
        needed.sort_unstable();
        let (mut new, mut kept) = (FxHashMap::<Value, Value>::default(), Vec::<Step>::new());
        for value in needed {
            new.insert(value, Value::at(kept.len()));
            let mut step = steps[value.position()].clone();
            let parts = step.tile.iter_mut().flat_map(|(Match { inputs, immediates, inner, .. }, _)| {
                inputs.iter_mut().chain(immediates).chain(inner)
            });
            parts.chain(&mut step.operands).for_each(|value| *value = new[value]);
            // Parts that were searched apart may have come to the same step.
            match kept.iter().position(|known| step.op.arity() > 0 && *known == step) {
                Some(same) => drop(new.insert(value, Value::at(same))),
                None => kept.push(step),
            }
        }
        Program { steps: kept }
    }

    pub fn result(&self) -> &Step {
        self.steps.last().expect("a program has a result")
    }

    /// By step: whether it is ever a word, and not only a part of an instruction that rounds once.
    pub fn held(&self) -> Vec<bool> {
        let mut is_held = vec![false; self.steps.len()];
        is_held[self.steps.len() - 1] = true;
        for (position, step) in self.steps.iter().enumerate().rev() {
            let read = if step.fused().is_some() { step.inputs() } else { step.operands() };
            if is_held[position] {
                read.iter().for_each(|input| is_held[input.position()] = true);
            }
        }
        is_held
    }

    /// Each operation's position, with a sign that it must fit in: its own, and any that a reader takes it to have.
    pub fn obligations(&self) -> Vec<(usize, bool)> {
        let mut all = Vec::new();
        for (position, step) in self.steps.iter().enumerate() {
            let read =
                |(nth, operand): (usize, &Value)| Some((operand.position(), step.reads_as_signed(nth)?));
            all.extend(step.operands().iter().enumerate().filter_map(read).chain([(position, step.signed)]));
        }
        all.sort_unstable();
        all.dedup();
        all
    }
}
