//! The programs that each way of making a part gives.

use tybec_isel::Operator;

use super::front::Front;
use super::steps::Proposal;
use super::{Known, Search};
use crate::polynomial::dyadic;
use crate::program::{Bounds, Op};

impl Search<'_> {
    pub(super) fn variable(&mut self, front: &mut Front, group: usize, nth: usize) {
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
    pub(super) fn coefficient(&mut self, front: &mut Front, term: usize) {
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

    pub(super) fn scaled(&mut self, front: &mut Front, power: usize, term: usize) {
        let term = &self.polynomial.terms[term];
        let (exponent, negated) = (term.exponent().unwrap_or(0), term.coefficient < 0.into());
        for &source in self.any(power, front.fraction + exponent).iter() {
            self.propose(
                front,
                Proposal { op: Op::Scale { exponent }, operands: [source; 2], signed: None, negated },
            );
        }
    }

    pub(super) fn sums(&mut self, front: &mut Front, a: usize, b: usize) {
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

    pub(super) fn products(&mut self, front: &mut Front, power: usize, rest: usize) {
        let total = front.fraction + self.polynomial.bits as i32;
        // Both give the same word, but an instruction that takes the product in has one sign.
        let either_sign = self.absorbed.contains(&Operator::High) && !self.is_shared(front.part);
        for own in total - self.facts[rest].finest..=self.facts[power].finest {
            let powers = self.factors(power, own);
            let others = if powers.is_empty() { Known::default() } else { self.factors(rest, total - own) };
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
}
