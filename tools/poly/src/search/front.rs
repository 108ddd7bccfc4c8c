//! The programs for one part, in one format, that no other outdoes.

use tybec_ir::Value;
use tybec_isel::{Objective, Operator};

use crate::program::{Bounds, Step};

/// A costlier program must have at most this share of the error of a cheaper one.
const GAIN: f64 = 0.97;
/// What a bias counts for, beside an error of unknown sign. Constants take most of it out.
const BIAS: f64 = 0.125;

/// What is known of a program, by its last step.
#[derive(Clone, Copy, Default)]
pub struct Candidate {
    pub class: Class,
    /// Whether the word can be read as unsigned, and as signed.
    pub fits: [bool; 2],
    pub bounds: Bounds,
    pub latency: u32,
    /// The instructions or their area, but for those of powers, which are computed once however often they are read.
    pub size: u32,
    /// A bit for each of those, or for several.
    pub powers: u64,
    /// What the objective keeps small, and what breaks its ties.
    pub cost: u32,
    pub tie: u32,
}

/// Programs of different classes are of different use to what comes next, so neither outdoes the other.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Class {
    /// The word holds the negative of the part.
    pub negated: bool,
    /// It has a constant whose only job is to centre the error.
    pub is_centred: bool,
    /// The last operation and its sign, if an instruction could take it in.
    pub absorbable: Option<(Operator, Option<bool>)>,
}

pub struct Front {
    pub part: usize,
    pub fraction: i32,
    /// The error that one unit of [`Candidate::tie`] is worth, or half a unit of cost.
    tie: f64,
    entries: Vec<(f64, Candidate, Step)>,
}

impl Candidate {
    /// This instruction, with all that it waits for. If it computes a power, it has a `mark`.
    pub fn after<'a>(mut self, inputs: impl Iterator<Item = &'a Candidate>, mark: Option<u64>) -> Candidate {
        let latency = self.latency;
        if let Some(mark) = mark {
            (self.size, self.powers) = (0, mark);
        }
        for input in inputs {
            self.latency = self.latency.max(input.latency + latency);
            self.size += input.size;
            self.powers |= input.powers;
        }
        self
    }

    fn unabsorbed(self) -> Candidate {
        Candidate { class: Class { absorbable: None, ..self.class }, ..self }
    }

    pub fn priced(self, objective: Objective) -> Candidate {
        let size = self.size + self.powers.count_ones();
        match objective {
            Objective::Latency | Objective::Accuracy => Candidate { cost: self.latency, tie: size, ..self },
            Objective::Count | Objective::Area => Candidate { cost: size, tie: self.latency, ..self },
        }
    }
}

impl Front {
    pub fn new(part: usize, fraction: i32, tie: f64) -> Front {
        Front { part, fraction, tie, entries: Vec::new() }
    }

    /// The bit of [`Candidate::powers`] for this part in this format.
    pub fn mark(&self) -> u64 {
        1u64.rotate_left((self.part as u32).wrapping_mul(11).wrapping_add_signed(self.fraction))
    }

    fn loss(&self, candidate: &Candidate) -> f64 {
        let error = candidate.bounds.error;
        (error.radius() + BIAS * error.middle().abs()) * (1.0 + 0.004 * f64::from(candidate.tie))
            + self.tie * f64::from(candidate.tie + 2 * candidate.cost + 1)
    }

    pub fn outdoes(&self, candidate: &Candidate) -> bool {
        let loss = self.loss(candidate);
        self.entries.iter().any(|other| outdoes((other.0, &other.1), (loss, candidate)))
    }

    pub fn offer(&mut self, candidate: Candidate, step: impl FnOnce() -> Step) {
        if !self.outdoes(&candidate) {
            let loss = self.loss(&candidate);
            self.entries.retain(|other| !outdoes((loss, &candidate), (other.0, &other.1)));
            self.entries.push((loss, candidate, step()));
        }
    }

    /// Those of `values` that no other outdoes, whatever their last operations.
    pub fn best_of(&self, values: &[Value], candidates: &[Candidate]) -> Vec<Value> {
        let mut best: Vec<(f64, Candidate, Value)> = Vec::new();
        for &value in values {
            let own = candidates[value.position()].unabsorbed();
            let loss = self.loss(&own);
            if !best.iter().any(|other| outdoes((other.0, &other.1), (loss, &own))) {
                best.retain(|other| !outdoes((loss, &own), (other.0, &other.1)));
                best.push((loss, own, value));
            }
        }
        best.into_iter().map(|best| best.2).collect()
    }

    /// Leaves out what one of `others` is as good as, whatever its last operation.
    pub fn drop_outdone<'a>(&mut self, others: impl Iterator<Item = &'a Candidate>) {
        for other in others {
            let (loss, other) = (self.loss(other), other.unabsorbed());
            self.entries.retain(|own| !outdoes((loss, &other), (own.0, &own.1)));
        }
    }

    pub fn into_entries(self) -> impl Iterator<Item = (Candidate, Step)> {
        self.entries.into_iter().map(|(_, candidate, step)| (candidate, step))
    }
}

fn outdoes((a_loss, a): (f64, &Candidate), (b_loss, b): (f64, &Candidate)) -> bool {
    let is_as_good =
        if a.cost < b.cost { a_loss * GAIN <= b_loss } else { a.cost == b.cost && a_loss <= b_loss };
    is_as_good && a.class == b.class && a.fits[0] >= b.fits[0] && a.fits[1] >= b.fits[1]
}
