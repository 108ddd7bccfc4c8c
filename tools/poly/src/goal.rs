//! Chooses among the programs that the search finds.

use std::sync::Arc;

use dashu_int::UBig;
use tybec_isel::{Figures, InstructionSet, Objective, Tiled};

use crate::analysis::Analysis;
use crate::interval::two_to;
use crate::program::Program;
use crate::schemes::Space;
use crate::search::{Aim, finest_result, search};
use crate::{Polynomial, Schemes, design, gappa};

/// The front goes on until the error is so many times the limit.
const FRONT_PAST_LIMIT: f64 = 4.0;

#[derive(Clone, Debug)]
pub struct Goal {
    pub set: Arc<InstructionSet>,
    pub objective: Objective,
    pub schemes: Schemes,
    /// Whether an instruction may do several operations.
    pub tiles: bool,
    /// The instructions that can start in a cycle. With `None`, any number can.
    pub issue: Option<u32>,
    /// With `None`, a quarter of the result's bits may be wrong, unless no program is that good.
    pub max_error: Option<f64>,
    pub max_latency: Option<u64>,
    /// The elements of each input.
    pub count: u32,
}

#[derive(Clone, Debug)]
pub struct Solution {
    pub tiled: Tiled,
    pub figures: Figures,
    program: Program,
    /// The certified bound on the error, as `units * 2^-fraction`.
    bound: (u32, i32),
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub chosen: Solution,
    /// The latency, the instructions and the error of each program that none outdoes, and of the chosen one.
    pub front: Vec<(u64, u64, f64)>,
    pub schemes: UBig,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    ResultTooLarge,
    LacksInstructions,
    /// Nothing is within the limits. These are the least error, and the least latency within the limit on that.
    Limits {
        error: f64,
        latency: Option<u64>,
    },
}

impl Solution {
    /// How far the result can be from the polynomial's value.
    pub fn error(&self) -> f64 {
        f64::from(self.bound.0) * two_to(-self.bound.1)
    }

    /// A Gappa script that proves [`Solution::error`], and that nothing overflows.
    pub fn certificate(&self, polynomial: &Polynomial) -> String {
        gappa::script(polynomial, &self.program, &self.tiled.set, self.bound)
    }
}

pub fn synthesise(polynomial: &Polynomial, goal: &Goal) -> Result<Outcome, Refusal> {
    let analysis = Analysis::new(polynomial);
    let finest = finest_result(polynomial, analysis.pieces());
    if finest < 0 {
        return Err(Refusal::ResultTooLarge);
    }
    let mut instructions = goal.set.for_words(polynomial.bits);
    instructions.retain(|each| goal.tiles || each.pattern.iter().all(|own| own.operators().count() == 1));
    let set = Arc::new(InstructionSet { instructions, ..(*goal.set).clone() });
    let solve = |space: &Space, objective, cutoff| -> Vec<Solution> {
        let certify = |mut program: Program| {
            let bound = analysis.centre(&mut program)?;
            let tiled = design::tiled(polynomial, &program, &set, goal.count);
            Some(Solution { figures: tiled.figures(goal.issue), tiled, program, bound })
        };
        let programs = search(polynomial, analysis.pieces(), space, &set, Aim { objective, cutoff });
        programs.into_iter().filter_map(certify).collect()
    };
    let least_error =
        |solutions: &[Solution]| solutions.iter().map(Solution::error).fold(f64::INFINITY, f64::min);

    // Horner's rule is quick to search, and tells what error can be had.
    let usual = two_to(polynomial.bits as i32 / 4 - finest);
    let simple = Space::new(
        &polynomial.terms,
        if goal.schemes == Schemes::Any { Schemes::Horner } else { goal.schemes },
    );
    let cutoffs = (0..=4).map(|quarters| usual * two_to(quarters * polynomial.bits as i32 / 4));
    let found = cutoffs.map(|cutoff| solve(&simple, goal.objective, cutoff)).find(|found| !found.is_empty());
    let mut solutions = found.ok_or(Refusal::LacksInstructions)?;
    let cutoff = (goal.max_error.unwrap_or(usual) * FRONT_PAST_LIMIT).max(least_error(&solutions) * 2.0);

    let space = Space::new(&polynomial.terms, goal.schemes);
    let cutoff = cutoff.min(two_to(polynomial.bits as i32 - finest));
    let other = if matches!(goal.objective, Objective::Count | Objective::Area) {
        goal.max_latency.map(|_| Objective::Latency)
    } else {
        // On few units, a program with fewer instructions may be the faster.
        goal.issue.map(|_| Objective::Count)
    };
    let (first, second) = rayon::join(
        || solve(&space, goal.objective, cutoff),
        || other.map(|objective| solve(&space, objective, cutoff)).unwrap_or_default(),
    );
    solutions.extend(first.into_iter().chain(second));

    let error = least_error(&solutions);
    let limit =
        goal.max_error.unwrap_or(if goal.max_latency.is_some() { f64::INFINITY } else { usual.max(error) });
    let accurate = solutions.iter().filter(|solution| solution.error() <= limit);
    let latency = accurate.clone().map(|solution| solution.figures.latency).min();
    let allowed =
        accurate.filter(|solution| goal.max_latency.is_none_or(|most| solution.figures.latency <= most));
    let chosen = allowed.min_by_key(|solution| rank(solution, goal.objective));
    let chosen = chosen.ok_or(Refusal::Limits { error, latency })?.clone();
    Ok(Outcome { front: front(&solutions, &chosen), chosen, schemes: space.count() })
}

fn rank(solution: &Solution, objective: Objective) -> [u64; 3] {
    // The bits of a float that is not negative are in the order of its values.
    let (Figures { instructions, latency, area, .. }, error) =
        (&solution.figures, solution.error().to_bits());
    match objective {
        Objective::Latency => [*latency, error, *instructions],
        Objective::Count => [*instructions, error, *latency],
        Objective::Area => [*area, error, *latency],
        Objective::Accuracy => [error, *latency, *instructions],
    }
}

fn front(solutions: &[Solution], chosen: &Solution) -> Vec<(u64, u64, f64)> {
    let mut sorted: Vec<&Solution> = [chosen].into_iter().chain(solutions).collect();
    sorted.sort_by_key(|solution| rank(solution, Objective::Latency));
    let mut least = f64::INFINITY;
    sorted.retain(|&solution| {
        let is_better = solution.error() < least;
        least = least.min(solution.error());
        is_better || std::ptr::eq(solution, chosen)
    });
    sorted.into_iter().map(|each| (each.figures.latency, each.figures.instructions, each.error())).collect()
}
