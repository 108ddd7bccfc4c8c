//! The Remez exchange: the polynomial whose greatest error is least.

use std::f64::consts::PI;

use dashu_base::Abs;

use super::function::{Real, roughly};
use super::samples::{Sample, Samples};

const MAX_EXCHANGES: u32 = 40;
/// The exchange ends when the peaks of the error are this close in height.
const TOLERANCE: f64 = 1e-6;

/// A coefficient for each power up to the last of `powers`; those of the others are zero.
pub fn minimax(samples: &Samples, powers: &[usize]) -> Result<Vec<Real>, String> {
    let (count, noise) = (powers.len() + 1, samples.noise());
    // A symmetric start would give a symmetric function no error to level, so one Chebyshev point is left out.
    let (low, high) = (samples.points[0].place, samples.points[samples.points.len() - 1].place);
    let reach = if low < 0.0 { PI } else { PI / 2.0 };
    let start = |nth: usize| {
        let place = high * (reach * nth as f64 / count as f64).cos();
        samples.points[samples.points.partition_point(|point| point.place < place - 1e-6)].clone()
    };
    let mut reference: Vec<Sample> = (0..count).map(start).collect();
    let mut best: Option<(Vec<Real>, f64)> = None;
    for _ in 0..MAX_EXCHANGES {
        let Some(coefficients) = levelled(&reference, powers) else { break };
        let peaks = highest(samples.peaks(&coefficients)?, count);
        let heights = || peaks.iter().map(|peak| peak.1.abs());
        let (least, greatest) = (heights().fold(f64::INFINITY, f64::min), heights().fold(0.0, f64::max));
        if best.as_ref().is_none_or(|best| greatest < best.1) {
            best = Some((coefficients, greatest));
        }
        if peaks.len() < count || greatest <= noise || greatest - least <= TOLERANCE * greatest {
            break;
        }
        reference = peaks.into_iter().map(|peak| peak.0).collect();
    }
    Ok(best.expect("the first points are distinct").0)
}

/// At most `count` of the peaks, with the highest among them and their signs still alternating.
fn highest(mut peaks: Vec<(Sample, f64)>, count: usize) -> Vec<(Sample, f64)> {
    while peaks.len() > count {
        let (last, height) = (peaks.len() - 1, |at: usize| peaks[at].1.abs());
        let lower = |a: usize, b: usize| if height(b) < height(a) { b } else { a };
        let at = if last == count { lower(0, last) } else { (0..=last).fold(0, lower) };
        let neighbour = if at == 0 || at == last { at } else { lower(at - 1, at + 1) };
        peaks.drain(at.min(neighbour)..=at.max(neighbour));
    }
    peaks
}

/// The polynomial whose errors at these points are alike in size and alternate in sign.
fn levelled(reference: &[Sample], powers: &[usize]) -> Option<Vec<Real>> {
    let degree = powers[powers.len() - 1];
    let equation = |(nth, Sample { x, y, .. }): (usize, &Sample)| {
        let one = Real::ONE.with_precision(x.precision()).value();
        let all: Vec<Real> =
            std::iter::successors(Some(one.clone()), |power| Some(power * x)).take(degree + 1).collect();
        let sign = if nth % 2 == 0 { one } else { -one };
        powers.iter().map(|&power| all[power].clone()).chain([sign, y.clone()]).collect()
    };
    let mut coefficients = vec![Real::ZERO; degree + 1];
    for (&power, value) in powers.iter().zip(solve(reference.iter().enumerate().map(equation).collect())?) {
        coefficients[power] = value;
    }
    Some(coefficients)
}

/// Gaussian elimination. Each row ends with its right-hand side.
fn solve(mut rows: Vec<Vec<Real>>) -> Option<Vec<Real>> {
    let size = rows.len();
    for column in 0..size {
        let pivot = (column..size).max_by_key(|&row| rows[row][column].clone().abs())?;
        rows.swap(column, pivot);
        let (pivot, below) = rows[column..].split_first_mut()?;
        if pivot[column] == Real::ZERO {
            return None;
        }
        for row in below {
            let factor = &row[column] / &pivot[column];
            row.iter_mut().zip(&*pivot).skip(column + 1).for_each(|(entry, above)| *entry -= &factor * above);
        }
    }
    let mut solution = vec![Real::ZERO; size];
    for (at, row) in rows.iter().enumerate().rev() {
        let rest =
            (at + 1..size).fold(row[size].clone(), |rest, known| rest - &row[known] * &solution[known]);
        solution[at] = rest / &row[at];
    }
    Some(solution)
}

/// 0 for an even function and 1 for an odd one, on a range that is symmetric about zero.
pub fn parity(samples: &Samples) -> Option<usize> {
    let (noise, pairs) = (samples.noise(), || samples.points.iter().zip(samples.points.iter().rev()));
    let is_mirrored = |odd: bool| {
        let gap = |(a, b): (&Sample, &Sample)| if odd { &a.y + &b.y } else { &a.y - &b.y };
        pairs().all(|pair| pair.0.x == -&pair.1.x && roughly(&gap(pair)).abs() <= noise)
    };
    [false, true].into_iter().position(is_mirrored)
}
