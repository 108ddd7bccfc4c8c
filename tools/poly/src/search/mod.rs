//! Finds schemes, formats, shifts and instructions together.
//!
//! For each part of the polynomial and each format that some user wants it in, it keeps the front of cost against
//! error. A program is built from programs on its parts' fronts, so billions of schemes take a few million steps.

mod front;
mod parts;
mod steps;
mod ways;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tybec_ir::Value;
use tybec_isel::{Instruction, InstructionSet, Matcher, Objective, Operator, Subject};

use self::front::{Candidate, Class, Front};
use self::parts::Facts;
pub use self::parts::finest_result;
use self::steps::Proposal;
use crate::interval::two_to;
use crate::polynomial::{Piece, Polynomial};
use crate::program::{Op, Program, Step};
use crate::schemes::{Part, Space, Way};

/// A shift starts from one of so many formats, the finest that there are.
const SHIFT_SOURCES: usize = 2;
/// The error, in last places of the result, that is worth an instruction or a cycle when all else is equal.
const TIE: f64 = 1.0 / 200.0;

/// What a search keeps small beside the error, and the error past which a program is of no interest.
#[derive(Clone, Copy)]
pub struct Aim {
    pub objective: Objective,
    pub cutoff: f64,
}

type Known = Rc<[Value]>;

struct Search<'a> {
    polynomial: &'a Polynomial,
    space: &'a Space,
    set: &'a InstructionSet,
    matcher: Matcher<'a>,
    /// The operations that some instruction does on its way to another.
    absorbed: Vec<Operator>,
    /// Of each instruction that does one operation, the fastest first.
    latencies: Vec<(Operator, u32)>,
    aim: Aim,
    facts: Vec<Facts>,
    /// The format of the result, at its finest.
    finest: i32,
    /// These three have an entry for each value.
    subject: Subject,
    steps: Vec<Step>,
    candidates: Vec<Candidate>,
    /// By part and format: what needs no shift at the end, all, and what is worth multiplying.
    unshifted: FxHashMap<(usize, i32), Known>,
    any: FxHashMap<(usize, i32), Known>,
    factors: FxHashMap<(usize, i32), Known>,
    counts: FxHashMap<i32, Value>,
}

/// The programs that may be worth a closer look.
pub fn search(
    polynomial: &Polynomial,
    pieces: &[Piece],
    space: &Space,
    set: &InstructionSet,
    aim: Aim,
) -> Vec<Program> {
    let patterns = set.instructions.iter().filter_map(|instruction| instruction.pattern.as_ref());
    let alone = |instruction: &Instruction| {
        let pattern = instruction.pattern.as_ref().filter(|pattern| pattern.operators().count() == 1)?;
        Some((pattern.operator()?, instruction.latency))
    };
    let mut latencies: Vec<_> = set.instructions.iter().filter_map(alone).collect();
    latencies.sort_by_key(|known| known.1);
    let mut search = Search {
        polynomial,
        space,
        set,
        matcher: Matcher::new(set, true),
        absorbed: patterns.flat_map(|pattern| pattern.operators().skip(1)).collect(),
        latencies,
        aim,
        facts: parts::facts(polynomial, pieces, space),
        finest: finest_result(polynomial, pieces),
        subject: Subject::default(),
        steps: Vec::new(),
        candidates: Vec::new(),
        unshifted: FxHashMap::default(),
        any: FxHashMap::default(),
        factors: FxHashMap::default(),
        counts: FxHashMap::default(),
    };
    search.results().into_iter().map(|result| Program::extract(&search.steps, result)).collect()
}

impl Search<'_> {
    fn results(&mut self) -> Vec<Value> {
        let (whole, mut results) = (self.space.parts.len() - 1, Vec::new());
        for fraction in (0..=self.finest).rev() {
            let mut front = self.front(whole, fraction);
            for &value in self.any(whole, fraction).iter() {
                let Class { negated, is_centred, .. } = self.candidates[value.position()].class;
                let op = if negated { Op::Sub } else { Op::Add };
                results.extend((!negated).then_some(value));
                if negated || (!is_centred && self.may_centre(whole, fraction)) {
                    let operands = [self.zero(fraction), value];
                    self.propose(&mut front, Proposal { op, operands, signed: None, negated: false });
                }
            }
            results.extend(self.keep(front).iter());
        }
        // Of all formats, only what is nearly the best at its cost is worth certifying.
        let of = |value: &Value| &self.candidates[value.position()];
        let is_outdone = |value: &Value| {
            let own = of(value);
            results.iter().map(of).any(|other| {
                other.cost <= own.cost && other.bounds.error.magnitude() * 1.1 < own.bounds.error.radius()
            })
        };
        results.iter().filter(|value| !is_outdone(value)).copied().collect()
    }

    fn front(&self, part: usize, fraction: i32) -> Front {
        Front::new(part, fraction, TIE * two_to(-self.finest) / self.facts[part].weight)
    }

    /// Whether a constant of its own could take a noticeable bias out of the result.
    fn may_centre(&self, part: usize, fraction: i32) -> bool {
        self.facts[part].is_addend && fraction >= self.finest - 1
    }

    fn is_shared(&self, part: usize) -> bool {
        matches!(self.space.parts[part].0, Part::Power(_))
    }

    fn is_too_coarse(&self, part: usize, fraction: i32) -> bool {
        let is_exact = || self.polynomial.variables.iter().flatten().any(|each| each.fraction() <= fraction);
        two_to(-fraction - 2) * self.facts[part].weight > self.aim.cutoff
            && !(self.polynomial.degree() <= 1 && is_exact())
    }

    /// The best programs for a part in a format.
    fn any(&mut self, part: usize, fraction: i32) -> Known {
        if let Some(known) = self.any.get(&(part, fraction)) {
            return known.clone();
        }
        let (unshifted, mut front) = (self.unshifted(part, fraction), self.front(part, fraction));
        let (finest, bits) = (self.facts[part].finest, self.polynomial.bits as i32);
        if fraction <= finest && !self.is_too_coarse(part, fraction) {
            for source in self.sources(part, (fraction + 1..=finest.min(fraction + bits - 1)).rev()) {
                self.shift(&mut front, source);
            }
            if unshifted.is_empty() || fraction >= finest - 1 || self.absorbed.contains(&Operator::SHL) {
                for source in self.sources(part, (fraction - bits + 1..fraction).rev()) {
                    self.shift(&mut front, source);
                }
            }
        }
        // A shift that no instruction can take in has to be better than going without.
        front.drop_outdone(unshifted.iter().map(|value| &self.candidates[value.position()]));
        let all: Known = unshifted.iter().chain(self.keep(front).iter()).copied().collect();
        self.any.insert((part, fraction), all.clone());
        all
    }

    /// A coefficient can have any format, so a factor is shifted only to gain bits, or if it must be.
    fn factors(&mut self, part: usize, fraction: i32) -> Known {
        if let Some(known) = self.factors.get(&(part, fraction)) {
            return known.clone();
        }
        let (unshifted, finest) = (self.unshifted(part, fraction), self.facts[part].finest);
        let may_shift = fraction >= finest - 1 || (unshifted.is_empty() && !self.is_shared(part));
        let all = if may_shift { self.any(part, fraction) } else { unshifted };
        let best = self.front(part, fraction).best_of(&all, &self.candidates).into();
        self.factors.entry((part, fraction)).or_insert(best).clone()
    }

    fn sources(&mut self, part: usize, formats: impl Iterator<Item = i32>) -> Vec<Value> {
        let found = formats.map(|fraction| self.unshifted(part, fraction)).filter(|known| !known.is_empty());
        found.take(SHIFT_SOURCES).flat_map(|known| known.to_vec()).collect()
    }

    fn shift(&mut self, front: &mut Front, source: Value) {
        let from = self.steps[source.position()].fraction;
        let count = self.count((from - front.fraction).abs());
        let Candidate { class: Class { negated, is_centred, .. }, fits: [_, fits_signed], .. } =
            self.candidates[source.position()];
        if from < front.fraction {
            return self
                .propose(front, Proposal { op: Op::Left, operands: [source, count], signed: None, negated });
        }
        let mut sources = vec![(source, fits_signed)];
        if !is_centred
            && self.may_centre(front.part, front.fraction)
            && self.steps[source.position()].op.arity() > 0
        {
            let (mut centred, operands) = (self.front(front.part, from), [self.zero(from), source]);
            self.propose(&mut centred, Proposal { op: Op::Add, operands, signed: None, negated });
            let centred = self.keep(centred);
            sources.extend(centred.iter().map(|&value| (value, self.candidates[value.position()].fits[1])));
        }
        for (source, signed) in sources {
            self.propose(
                front,
                Proposal { op: Op::Right, operands: [source, count], signed: Some(signed), negated },
            );
        }
    }

    fn unshifted(&mut self, part: usize, fraction: i32) -> Known {
        let is_leaf = matches!(self.space.parts[part].1[0], Way::Variable(..) | Way::Coefficient(_));
        if !is_leaf && (fraction > self.facts[part].finest || self.is_too_coarse(part, fraction)) {
            return Known::default();
        }
        if let Some(known) = self.unshifted.get(&(part, fraction)) {
            return known.clone();
        }
        let (mut front, space) = (self.front(part, fraction), self.space);
        for &way in &space.parts[part].1 {
            match way {
                Way::Variable(group, nth) => self.variable(&mut front, group, nth),
                Way::Coefficient(term) => self.coefficient(&mut front, term),
                Way::Sum(a, b) => self.sums(&mut front, a, b),
                Way::Product(power, rest) => self.products(&mut front, power, rest),
                Way::Scaled { power, term } => self.scaled(&mut front, power, term),
            }
        }
        let known = self.keep(front);
        self.unshifted.insert((part, fraction), known.clone());
        known
    }
}
