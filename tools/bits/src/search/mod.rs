//! Finds cheap programs: which block to work on, and how to factor its matrix.

mod networks;
pub mod vectors;

use std::sync::Arc;

use crate::decomposition::{Part, Sketch};
use crate::filter::{Filter, periods_to_fill};
use crate::language::syntax::Transform;
use crate::matrix::{Layer, Matrix};
use crate::words::{Lowering, Program, lower};

/// A block is unrolled to whole words only if that leaves it within so many bits.
const MAX_UNROLLED: usize = 1024;
/// Stages are merged only in a block of up to so many bits, as each try lowers all of it.
const MAX_POLISHED: usize = 256;

/// A program, and the periods of the filter that it does.
#[derive(Clone)]
pub struct Block {
    pub periods: usize,
    pub program: Program,
    pub method: &'static str,
    /// The decomposition, if the search found one.
    pub found: Option<Arc<Sketch>>,
}

/// One for each size of block that is worth trying.
pub fn searched(filter: &Filter, how: Lowering) -> Vec<Block> {
    let each = |periods| {
        let matrix = filter.unrolled(periods);
        let mut candidates = vec![factored(&matrix, how)];
        if matrix.routes().is_err() && filter.pop != filter.push() && filter.pop.max(filter.push()) <= 64 {
            let mut part = Part::split_by(&matrix, Transform::RateSplit, [filter.pop, filter.push()]);
            let moving = &mut part.parts[usize::from(filter.pop > filter.push())];
            *moving = factored(&moving.matrix, how).1;
            candidates.push(("change of rate", part));
        }
        let lowered = candidates.into_iter().filter_map(|(method, whole)| {
            let program = lower(&whole.chain()?, &matrix, |_| true, how);
            Some(Block { periods, program, method, found: Some(Sketch { periods, whole }.into()) })
        });
        lowered.min_by_key(|block| block.program.cost).expect("a network has few stages")
    };
    multiples(filter.pop, filter.push(), filter.terms()).into_iter().map(each).collect()
}

/// The sketch's stages are kept apart, and the search goes on within each.
pub fn sketched(filter: &Filter, sketch: &Sketch, how: Lowering) -> Vec<Block> {
    let chain = sketch.whole.chain().expect("a sketch is measured when it is completed");
    let (pop, push) = (sketch.periods * filter.pop, sketch.periods * filter.push());
    let each = |times| {
        let strides = [pop].into_iter().chain(chain.iter().map(|stage| stage.rows.len()));
        let given: Vec<Matrix> =
            chain.iter().zip(strides).map(|(stage, stride)| stage.repeated(times, stride)).collect();
        let refined = given.iter().filter_map(|stage| factored(stage, how).1.chain()).flatten().collect();
        let (periods, matrix) = (times * sketch.periods, filter.unrolled(times * sketch.periods));
        let programs = [given, refined].map(|chain| lower(&chain, &matrix, |_| true, how));
        programs.map(|program| Block { periods, program, method: "the sketch", found: None })
    };
    multiples(pop, push, chain.iter().map(Matrix::ones).sum()).into_iter().flat_map(each).collect()
}

/// Numbers of periods that fill whole bytes: the least, the most that fit one word, and those that fill words.
fn multiples(pop: usize, push: usize, ones: usize) -> Vec<usize> {
    let ([bytes, words], widest) = ([8, 64].map(|bits| periods_to_fill(bits, pop, push)), pop.max(push));
    let mut all: Vec<usize> = (1..=64 / (bytes * widest)).rev().take(3).map(|times| times * bytes).collect();
    let doubled = (pop == push && words * pop == 64).then_some(2 * words);
    let is_small = |periods: &usize| periods * widest <= MAX_UNROLLED && periods * ones <= 16 * MAX_UNROLLED;
    all.extend([bytes].into_iter().chain([words].into_iter().chain(doubled).filter(is_small)));
    all.sort_unstable();
    all.dedup();
    all
}

/// The cheapest of the networks for a matrix that only moves bits, or else the matrix as it is.
fn factored(matrix: &Matrix, how: Lowering) -> (&'static str, Part) {
    let direct = ("direct", Part::whole(matrix.clone()));
    let networks = matrix.routes().map(|ends| networks::all(&ends, matrix.width())).unwrap_or_default();
    let price = |chain: &[Matrix]| lower(chain, matrix, |row| !matrix.rows[row].inputs.is_empty(), how).cost;
    let price_of =
        |layers: &[Layer]| Part::staged(matrix, layers).chain().map_or(usize::MAX, |chain| price(&chain));
    let priced = networks.into_iter().map(|(name, layers)| (price_of(&layers), name, layers));
    let Some((mut cost, name, mut layers)) = priced.min_by_key(|priced| priced.0) else { return direct };
    // Two stages that move few bits may be cheaper as one, above all if that is a multiplication.
    for nth in (1..layers.len() - 1).rev().filter(|_| matrix.width() <= MAX_POLISHED) {
        let merged = [&layers[..nth], &layers[nth + 1..]].concat();
        let merged_cost = price_of(&merged);
        if merged_cost < cost {
            (cost, layers) = (merged_cost, merged);
        }
    }
    if cost < price(std::slice::from_ref(matrix)) { (name, Part::staged(matrix, &layers)) } else { direct }
}
