//! Orders that keep the factor sparse.

use feral_metis::{CscPattern, MetisOptions};
use rayon::prelude::*;

use crate::Objective;
use crate::elimination::{Elimination, Pattern};

/// Nested dissection is random, and a poor try is a tenth worse than a good one.
const MAX_DISSECTIONS: usize = 32;
/// The entries that all tries together may look at.
const DISSECTION_BUDGET: usize = 1 << 20;

/// The best of minimum degree and several nested dissections.
pub fn best(pattern: &Pattern, objective: Objective) -> Elimination {
    let starts = pattern
        .iter()
        .scan(0, |end, neighbours| Some(std::mem::replace(end, *end + neighbours.len() as i32)));
    let rows: Vec<i32> = pattern.iter().flatten().map(|&row| row as i32).collect();
    let starts: Vec<i32> = starts.chain([rows.len() as i32]).collect();
    let compressed = CscPattern::new(pattern.len(), &starts, &rows).expect("the pattern is sorted");
    let order = |nth: usize| match nth {
        0 => feral_amd::amd_order(&compressed).ok(),
        _ => {
            // Dissecting further down makes the tree lower, and stopping early often saves fill.
            let nd_to_amd_switch = [8, 24, 64, 160][nth % 4];
            let options = MetisOptions { seed: nth as u64, nd_to_amd_switch, ..MetisOptions::default() };
            feral_metis::metis_order_full(&compressed, &options).ok().map(|found| found.0)
        }
    };
    let dissections = (DISSECTION_BUDGET / rows.len().max(1)).clamp(1, MAX_DISSECTIONS);
    let candidates = (0..=dissections).into_par_iter().filter_map(|nth| {
        let order: Vec<usize> = order(nth)?.into_iter().map(|row| row as usize).collect();
        let mut sorted = order.clone();
        sorted.sort_unstable();
        sorted.into_iter().eq(0..pattern.len()).then(|| (nth, Elimination::new(pattern, &order)))
    });
    let rank = |(nth, candidate): &(usize, Elimination)| match objective {
        Objective::Operations => (candidate.operations(), candidate.height(), *nth),
        Objective::Latency => (candidate.height(), candidate.operations(), *nth),
    };
    let as_given = || Elimination::new(pattern, &(0..pattern.len()).collect::<Vec<_>>());
    candidates.min_by_key(rank).map_or_else(as_given, |best| best.1)
}
