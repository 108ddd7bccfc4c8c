//! Tiles a step, bounds it, and keeps it if it is any good.

use smallvec::SmallVec;
use tybec_ir::{Origin, Type, Value};
use tybec_isel::{Instruction, Node, Objective, Operator};

use super::front::{Candidate, Class, Front};
use super::{Known, Search};
use crate::interval::Interval;
use crate::program::{Bounds, Op, Step, fits};

/// A step that is yet to be tiled, and what it would stand for.
#[derive(Clone, Copy)]
pub struct Proposal {
    pub op: Op,
    pub operands: [Value; 2],
    /// How it reads its operands, if that matters.
    pub signed: Option<bool>,
    pub negated: bool,
}

impl Search<'_> {
    pub(super) fn is_of_interest(&self, part: usize, error: Interval) -> bool {
        error.radius().max(error.magnitude() / 2.0) * self.facts[part].weight <= self.aim.cutoff
    }

    /// Offers the step to the front, once for each instruction that can end with it.
    pub(super) fn propose(&self, front: &mut Front, Proposal { op, operands, signed, negated }: Proposal) {
        let (bits, fraction, of) =
            (self.polynomial.bits, front.fraction, |value: Value| &self.candidates[value.position()]);
        let (exact, operator) = (self.facts[front.part].range.negated_if(negated), operator(op));
        let is_centred = operands[..op.arity()].iter().any(|&operand| of(operand).class.is_centred);
        let absorbable = operator.filter(|operator| self.absorbed.contains(operator));
        let class = Class { negated, is_centred, absorbable: absorbable.map(|operator| (operator, signed)) };
        let step = Step { op, operands, fraction, signed: signed.unwrap_or(true), tile: None };
        let mark = self.is_shared(front.part).then(|| front.mark());
        let candidate = |fused: Option<&[Value]>, inputs: &[Value], latency: u32, size: u32| {
            let bounds = step.bounds(&self.steps, fused, &|value| of(value).bounds, Some(exact));
            let fits = [false, true].map(|signed| fits(bounds.value, bits, fraction, signed));
            let own = Candidate { class, fits, bounds, latency, size, ..Candidate::default() };
            (fits[usize::from(signed.unwrap_or(fits[1]))] && self.is_of_interest(front.part, bounds.error))
                .then(|| own.after(inputs.iter().map(|&input| of(input)), mark).priced(self.aim.objective))
        };
        let with =
            |own: &Candidate, tile| Step { signed: signed.unwrap_or(own.fits[1]), tile, ..step.clone() };
        let least = operator.map_or(0, |operator| self.least_latency(operator));
        let alone = candidate(None, step.operands(), least, operator.is_some().into());
        let Some(operator) = operator else {
            return alone.into_iter().for_each(|own| front.offer(own, || with(&own, None)));
        };
        // Most proposals are of no use even with the fastest instruction, and matching is what takes time.
        let may_absorb = step.operands().iter().any(|&operand| of(operand).class.absorbable.is_some());
        if !may_absorb && alone.is_none_or(|own| front.outdoes(&own)) {
            return;
        }
        let mut offers = SmallVec::<[_; 2]>::new();
        self.matcher.each(&self.subject, (operator, Type::int(bits, step.signed), &operands), |found| {
            let Instruction { rounds_once, latency, area, .. } = self.set.instructions[found.instruction];
            let size = if self.aim.objective == Objective::Area { area } else { 1 };
            let own = candidate(rounds_once.then_some(&found.inner), &found.inputs, latency, size);
            offers
                .extend(own.filter(|own| !front.outdoes(own)).map(|own| (own, (found.clone(), rounds_once))));
        });
        offers.into_iter().for_each(|(own, tile)| front.offer(own, || with(&own, Some(tile))));
    }

    fn least_latency(&self, operator: Operator) -> u32 {
        self.latencies.iter().find(|known| known.0 == operator).map_or(0, |known| known.1)
    }

    pub(super) fn leaf(&self, op: Op, fraction: i32, ends: [i128; 2], bounds: Bounds) -> (Step, Candidate) {
        let holds = |ty: Type| ends.iter().all(|&end| ty.wrap(&end.into()) == end.into());
        let fits = [false, true].map(|signed| holds(Type::int(self.polynomial.bits, signed)));
        let step = Step { op, operands: [Value::at(0); 2], fraction, signed: fits[1], tile: None };
        (step, Candidate { fits, bounds, ..Candidate::default() })
    }

    /// A constant that is to be moved until it centres the error.
    pub(super) fn zero(&mut self, fraction: i32) -> Value {
        let (step, mut candidate) = self.leaf(
            Op::Constant { units: 0, term: None, negated: false },
            fraction,
            [0; 2],
            Bounds::default(),
        );
        candidate.class.is_centred = true;
        self.push(step, candidate, Node::Constant(None))
    }

    pub(super) fn count(&mut self, count: i32) -> Value {
        if let Some(&known) = self.counts.get(&count) {
            return known;
        }
        let (op, ends) =
            (Op::Constant { units: count.into(), term: None, negated: false }, [count.into(); 2]);
        let (step, candidate) = self.leaf(op, 0, ends, Bounds::default());
        let value = self.push(step, candidate, Node::Constant(Some(count.into())));
        *self.counts.entry(count).or_insert(value)
    }

    pub(super) fn keep(&mut self, front: Front) -> Known {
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
