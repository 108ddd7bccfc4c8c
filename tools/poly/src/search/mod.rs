//! Finds schemes, formats, shifts and instructions together.
//!
//! For each part of the polynomial and each format that some user wants it in, it keeps the front of cost against
//! error. A program is built from programs on its parts' fronts, so billions of schemes take a few million steps.

mod front;
mod parts;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tybec_ir::{Origin, Type, Value};
use tybec_isel::{InstructionSet, Matcher, Node, Objective, Operator, Subject};

use self::front::{Candidate, Class, Front};
use self::parts::Facts;
pub use self::parts::finest_result;
use crate::interval::{Interval, two_to};
use crate::polynomial::{Piece, Polynomial, dyadic};
use crate::program::{Bounds, Op, Program, Step, fits};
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
    aim: Aim,
    facts: Vec<Facts>,
    /// The format of the result, at its finest.
    finest: i32,
    /// These three have an entry for each value.
    subject: Subject,
    steps: Vec<Step>,
    candidates: Vec<Candidate>,
    /// By part and format: what needs no shift at the end, and all.
    unshifted: FxHashMap<(usize, i32), Known>,
    any: FxHashMap<(usize, i32), Known>,
    counts: FxHashMap<i32, Value>,
}

/// A step that is yet to be tiled, and what it would stand for.
#[derive(Clone, Copy)]
struct Proposal {
    op: Op,
    operands: [Value; 2],
    /// How it reads its operands, if that matters.
    signed: Option<bool>,
    negated: bool,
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
    let mut search = Search {
        polynomial,
        space,
        set,
        matcher: Matcher::new(set, true),
        absorbed: patterns.flat_map(|pattern| pattern.operators().skip(1)).collect(),
        aim,
        facts: parts::facts(polynomial, pieces, space),
        finest: finest_result(polynomial, pieces),
        subject: Subject::default(),
        steps: Vec::new(),
        candidates: Vec::new(),
        unshifted: FxHashMap::default(),
        any: FxHashMap::default(),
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

    fn variable(&mut self, front: &mut Front, group: usize, nth: usize) {
        let variable = &self.polynomial.variables[group][nth];
        if variable.fraction() == front.fraction {
            let bounds = Bounds::of_input(self.facts[front.part].range);
            let (mut step, candidate) =
                self.leaf(Op::Variable(group, nth), front.fraction, variable.range, bounds);
            step.signed = variable.ty.is_signed();
            front.offer(candidate, || step);
        }
    }

    /// A negative coefficient is also kept as its magnitude, which needs no sign bit.
    fn coefficient(&mut self, front: &mut Front, term: usize) {
        let coefficient = &self.polynomial.terms[term].coefficient;
        let Ok(units) = i128::try_from((coefficient * dyadic(1, -front.fraction)).round()) else { return };
        let signs = [(false, coefficient.clone(), units), (true, -coefficient, -units)];
        for (negated, exact, units) in signs.into_iter().take(1 + usize::from(units < 0)) {
            let (op, bounds) = (
                Op::Constant { units, term: Some(term), negated },
                Bounds::of_constant(&exact, units, front.fraction),
            );
            let (step, mut candidate) = self.leaf(op, front.fraction, [units; 2], bounds);
            candidate.class.negated = negated;
            if candidate.fits != [false; 2] && self.is_of_interest(front.part, bounds.error) {
                front.offer(candidate, || step);
            }
        }
    }

    fn scaled(&mut self, front: &mut Front, power: usize, term: usize) {
        let term = &self.polynomial.terms[term];
        let (exponent, negated) = (term.exponent().unwrap_or(0), term.coefficient < 0.into());
        for &source in self.any(power, front.fraction + exponent).iter() {
            self.propose(
                front,
                Proposal { op: Op::Scale { exponent }, operands: [source; 2], signed: None, negated },
            );
        }
    }

    fn sums(&mut self, front: &mut Front, a: usize, b: usize) {
        if front.fraction > self.facts[a].finest.min(self.facts[b].finest) {
            return;
        }
        let [firsts, seconds] = [a, b].map(|part| self.any(part, front.fraction));
        let is_negative = self.facts[front.part].range.high <= 0.0;
        for (&a, &b) in firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
            let [first, second] = [a, b].map(|value| self.candidates[value.position()].class);
            let mut propose =
                |op, operands, negated| self.propose(front, Proposal { op, operands, signed: None, negated });
            let (positive, negative) = if first.negated { (b, a) } else { (a, b) };
            match first.negated == second.negated {
                _ if first.is_centred && second.is_centred => {}
                true => propose(Op::Add, [a, b], first.negated),
                false => {
                    propose(Op::Sub, [positive, negative], false);
                    if is_negative {
                        propose(Op::Sub, [negative, positive], true);
                    }
                }
            }
        }
    }

    fn products(&mut self, front: &mut Front, power: usize, rest: usize) {
        let total = front.fraction + self.polynomial.bits as i32;
        // Both give the same word, but an instruction that takes the product in has one sign.
        let either_sign = self.absorbed.contains(&Operator::High) && !self.is_shared(front.part);
        for own in total - self.facts[rest].finest..=self.facts[power].finest {
            let powers = self.any(power, own);
            let others = if powers.is_empty() { Known::default() } else { self.any(rest, total - own) };
            for (&a, &b) in powers.iter().flat_map(|a| others.iter().map(move |b| (a, b))) {
                let [first, second] = [a, b].map(|value| &self.candidates[value.position()]);
                let negated = first.class.negated != second.class.negated;
                let readings = match (first.fits, second.fits) {
                    ([true, true], [true, true]) if either_sign => {
                        [Some((false, [a, b], false)), Some((false, [a, b], true))]
                    }
                    ([true, _], [true, _]) => [Some((false, [a, b], false)), None],
                    ([_, true], [_, true]) => [Some((false, [a, b], true)), None],
                    ([_, signed], _) => [Some((true, if signed { [a, b] } else { [b, a] }, true)), None],
                };
                for (mixed, operands, signed) in readings.into_iter().flatten() {
                    self.propose(
                        front,
                        Proposal { op: Op::Product { mixed }, operands, signed: Some(signed), negated },
                    );
                }
            }
        }
    }

    fn is_of_interest(&self, part: usize, error: Interval) -> bool {
        error.radius().max(error.magnitude() / 2.0) * self.facts[part].weight <= self.aim.cutoff
    }

    /// Offers the step to the front, once for each instruction that can end with it.
    fn propose(&self, front: &mut Front, Proposal { op, operands, signed, negated }: Proposal) {
        let (bits, fraction, of) =
            (self.polynomial.bits, front.fraction, |value: Value| &self.candidates[value.position()]);
        let (exact, operator) = (self.facts[front.part].range.negated_if(negated), operator(op));
        let is_centred = operands[..op.arity()].iter().any(|&operand| of(operand).class.is_centred);
        let absorbable = operator.filter(|operator| self.absorbed.contains(operator));
        let class = Class { negated, is_centred, absorbable: absorbable.map(|operator| (operator, signed)) };
        let mut step = Step { op, operands, fraction, signed: signed.unwrap_or(true), tile: None };
        let bounds_of = |step: &Step| step.bounds(&self.steps, &|value| of(value).bounds, Some(exact));
        let plain = bounds_of(&step);
        let mut offer = |step: &Step, bounds: Bounds, latency: u32, cost: u32| {
            let fits = [false, true].map(|signed| fits(bounds.value, bits, fraction, signed));
            let signed = signed.unwrap_or(fits[1]);
            if fits[usize::from(signed)] && self.is_of_interest(front.part, bounds.error) {
                let own = Candidate { class, fits, bounds, latency, size: cost, ..Candidate::default() };
                let candidate = own.after(
                    step.inputs().iter().map(|&input| of(input)),
                    self.is_shared(front.part).then(|| front.mark()),
                );
                front.offer(candidate.priced(self.aim.objective), || Step { signed, ..step.clone() });
            }
        };
        let Some(operator) = operator else { return offer(&step, plain, 0, 0) };
        self.matcher.each(&self.subject, (operator, Type::int(bits, step.signed), &operands), |found| {
            let instruction = &self.set.instructions[found.instruction];
            step.tile = Some((found.clone(), instruction.rounds_once));
            let bounds = if instruction.rounds_once { bounds_of(&step) } else { plain };
            let size = if self.aim.objective == Objective::Area { instruction.area } else { 1 };
            offer(&step, bounds, instruction.latency, size);
        });
    }

    fn leaf(&self, op: Op, fraction: i32, ends: [i128; 2], bounds: Bounds) -> (Step, Candidate) {
        let holds = |ty: Type| ends.iter().all(|&end| ty.wrap(&end.into()) == end.into());
        let fits = [false, true].map(|signed| holds(Type::int(self.polynomial.bits, signed)));
        let step = Step { op, operands: [Value::at(0); 2], fraction, signed: fits[1], tile: None };
        (step, Candidate { fits, bounds, ..Candidate::default() })
    }

    /// A constant that is to be moved until it centres the error.
    fn zero(&mut self, fraction: i32) -> Value {
        let (step, mut candidate) = self.leaf(
            Op::Constant { units: 0, term: None, negated: false },
            fraction,
            [0; 2],
            Bounds::default(),
        );
        candidate.class.is_centred = true;
        self.push(step, candidate, Node::Constant(None))
    }

    fn count(&mut self, count: i32) -> Value {
        if let Some(&known) = self.counts.get(&count) {
            return known;
        }
        let (op, ends) =
            (Op::Constant { units: count.into(), term: None, negated: false }, [count.into(); 2]);
        let (step, candidate) = self.leaf(op, 0, ends, Bounds::default());
        let value = self.push(step, candidate, Node::Constant(Some(count.into())));
        *self.counts.entry(count).or_insert(value)
    }

    fn keep(&mut self, front: Front) -> Known {
        let push = |(candidate, step): (Candidate, Step)| {
            let node = match step.op {
                Op::Variable(..) => Node::Opaque,
                // It may yet be moved, so no immediate can stand for it.
                Op::Constant { .. } => Node::Constant(None),
                op => operator(op).map_or(Node::Cast, Node::Apply),
            };
            self.push(step, candidate, node)
        };
        front.into_entries().map(push).collect()
    }

    fn push(&mut self, mut step: Step, candidate: Candidate, node: Node) -> Value {
        let operands = if step.op.arity() == 0 { &[][..] } else { &step.operands };
        let value = self.subject.push(node, step.ty(self.polynomial.bits), operands, Origin::NONE);
        if step.op.arity() == 0 {
            step.operands = [value; 2];
        }
        self.steps.push(step);
        self.candidates.push(candidate);
        value
    }
}

fn operator(op: Op) -> Option<Operator> {
    match op {
        Op::Add => Some(Operator::ADD),
        Op::Sub => Some(Operator::SUB),
        Op::Product { mixed } => Some(if mixed { Operator::MixedHigh } else { Operator::High }),
        Op::Right => Some(Operator::SHR),
        Op::Left => Some(Operator::SHL),
        Op::Variable(..) | Op::Constant { .. } | Op::Scale { .. } => None,
    }
}
