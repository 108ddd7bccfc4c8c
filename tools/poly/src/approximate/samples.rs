//! A function's values across a range, and the peaks of a polynomial's error among them.

use std::f64::consts::FRAC_PI_2;

use dashu_ratio::RBig;

use super::function::{Function, Real, exponent, real, roughly};

/// The precision of a function's values, and how many of those bits rounding errors leave alone.
const BITS: usize = 192;
const SURE_BITS: i32 = 150;
/// The narrowest range is two to the minus this, of its ends' magnitude.
const MAX_OFFSET_BITS: isize = 64;
const POINTS_PER_PEAK: usize = 24;
const MIN_PEAKS: usize = 8;
/// A function that comes near to a singularity more often than this is far from any polynomial.
const MAX_DIPS: usize = 64;

#[derive(Clone)]
pub struct Sample {
    /// From -1 at the low end of the range to 1 at the high end.
    pub place: f64,
    pub x: Real,
    pub y: Real,
}

pub struct Samples<'a> {
    function: &'a Function,
    middle: RBig,
    radius: RBig,
    /// The precision that outlasts the cancellation between the powers of `x`.
    pub bits: usize,
    /// In order. They are closer toward the ends, as the peaks of a good polynomial's error are.
    pub points: Vec<Sample>,
}

impl<'a> Samples<'a> {
    /// It fails if the function has a pole or a gap in the range.
    pub fn new(function: &'a Function, [low, high]: &[RBig; 2], degree: usize) -> Result<Self, String> {
        if low >= high {
            return Err("the range must go from a lower number to a higher one".into());
        }
        let (middle, radius) = ((low + high) / RBig::from(2), (high - low) / RBig::from(2));
        let offset_bits = exponent(&real(&(&middle / &radius), BITS)).max(0);
        if offset_bits > MAX_OFFSET_BITS {
            return Err(format!("the range is narrower than 2^-{MAX_OFFSET_BITS} of its ends"));
        }
        let bits = BITS + 2 * degree * (offset_bits as usize + 1);
        let mut samples = Samples { function, middle, radius, bits, points: Vec::new() };
        let half = (POINTS_PER_PEAK * (degree + 1).max(MIN_PEAKS) / 2) as i32;
        // A coarse rounding hides the differences between one machine's sine and another's.
        let place = |nth| f64::from((f64::from(nth) / f64::from(half) * FRAC_PI_2).sin() as f32);
        let mut places: Vec<f64> = (-half..=half).map(place).collect();
        let dips = samples.dips(&places)?;
        let is_new = |dip: &f64| places.iter().all(|place| (place - dip).abs() > 1e-9);
        places.extend(dips.iter().copied().filter(is_new).collect::<Vec<_>>());
        places.sort_by(f64::total_cmp);
        places.dedup_by(|a, b| (*a - *b).abs() < 1e-9);
        samples.points = places.iter().map(|&place| samples.sample(place)).collect::<Result<_, _>>()?;
        dips.iter().try_for_each(|&dip| samples.check_bounded(dip))?;
        Ok(samples)
    }

    /// An error that is no greater than this is only that of the function's own values.
    pub fn noise(&self) -> f64 {
        self.points.iter().map(|point| roughly(&point.y).abs()).fold(0.0, f64::max) * 0.5f64.powi(SURE_BITS)
    }

    /// The worst point of each stretch in which the polynomial's error keeps its sign, and that error.
    pub fn peaks(&self, coefficients: &[Real]) -> Result<Vec<(Sample, f64)>, String> {
        let error = |point: &Sample| {
            roughly(&(&point.y - coefficients.iter().rfold(Real::ZERO, |sum, next| sum * &point.x + next)))
        };
        let (errors, mut peaks) = (self.points.iter().map(error).enumerate().collect::<Vec<_>>(), Vec::new());
        for stretch in errors.chunk_by(|a, b| (a.1 < 0.0) == (b.1 < 0.0)) {
            let &(at, worst) =
                stretch.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).expect("a point");
            let mut peak = (self.points[at].clone(), worst);
            if let Some(around) = at.checked_sub(1).and_then(|before| errors.get(before..at + 2))
                && let Some(place) =
                    vertex([0, 1, 2].map(|nth| (self.points[around[nth].0].place, around[nth].1)))
            {
                let between = self.sample(place)?;
                let there = error(&between);
                if there / worst > 1.0 {
                    peak = (between, there);
                }
            }
            peaks.push(peak);
        }
        Ok(peaks)
    }

    /// The polynomial's greatest error.
    pub fn error(&self, coefficients: &[RBig]) -> Result<f64, String> {
        let coefficients: Vec<Real> = coefficients.iter().map(|exact| real(exact, self.bits)).collect();
        Ok(self.peaks(&coefficients)?.iter().map(|peak| peak.1.abs()).fold(0.0, f64::max))
    }

    fn x(&self, place: f64) -> RBig {
        &self.middle + &self.radius * RBig::try_from(place).expect("a place is finite")
    }

    fn sample(&self, place: f64) -> Result<Sample, String> {
        let x = self.x(place);
        // At a removable singularity, the limit is found just inside it.
        let limit = || {
            let step = RBig::try_from(0.5f64.powi(BITS as i32).copysign(place)).expect("it is finite");
            self.function.value(&real(&(&x - &self.radius * step), 6 * BITS))
        };
        let y = self.function.value(&real(&x, BITS)).or_else(limit);
        let y =
            y.ok_or_else(|| format!("the function is undefined or too large at x = {}", self.name(place)))?;
        Ok(Sample { place, x: real(&x, self.bits), y: y.with_precision(BITS).value() })
    }

    fn name(&self, place: f64) -> f32 {
        let x = self.x(place).to_f64().value();
        if x.abs() < 1e-12 * self.radius.to_f64().value() { 0.0 } else { x as f32 }
    }

    /// The places where a divisor, a logarithm's argument or the like comes nearest to zero. Only those can hide a
    /// pole, a gap or a corner between two samples.
    fn dips(&self, places: &[f64]) -> Result<Vec<f64>, String> {
        let (function, mut dips) = (self.function, Vec::new());
        let steps_at = |place: f64| function.steps(&real(&self.x(place), BITS / 2));
        let first = steps_at(places[1]);
        let mut steps = Vec::new();
        for node in (0..function.nodes.len()).filter(|&node| function.clearance(node, &first).is_some()) {
            if steps.is_empty() {
                steps = places.iter().map(|&place| steps_at(place)).collect();
            }
            let clearance = |steps: &Vec<Real>| function.clearance(node, steps).unwrap_or(0.0);
            let heights: Vec<f64> = steps.iter().map(clearance).collect();
            for (at, &height) in heights.iter().enumerate() {
                let (before, after) = (at.saturating_sub(1), (at + 1).min(places.len() - 1));
                let (lower, higher) =
                    (heights[before].min(heights[after]), heights[before].max(heights[after]));
                // A dip that is shallow beside its depth is far from zero.
                if height <= lower && height < 0.99 * higher {
                    dips.push(lowest([places[before], places[after]], |place| clearance(&steps_at(place))));
                }
                if dips.len() > MAX_DIPS {
                    return Err(format!(
                        "the function nears a singularity over {MAX_DIPS} times in the range"
                    ));
                }
            }
        }
        Ok(dips)
    }

    /// A bounded function settles as `place` is neared. A logarithm moves as far at each step, and a pole further.
    fn check_bounded(&self, place: f64) -> Result<(), String> {
        for side in [-1.0, 1.0] {
            let nearing = [20, 32, 44].map(|bits| place + side * 0.5f64.powi(bits));
            if nearing[0].abs() <= 1.0 {
                let [far, near, nearest] = nearing.map(|place| self.sample(place).map(|sample| sample.y));
                let (first, second) = (far? - near.clone()?, near? - nearest?);
                if roughly(&second).abs() > (0.9 * roughly(&first).abs()).max(self.noise().sqrt()) {
                    return Err(format!("the function is unbounded near x = {}", self.name(place)));
                }
            }
        }
        Ok(())
    }
}

/// Where the parabola through three points turns, if that is between them.
fn vertex([(a, at_a), (b, at_b), (c, at_c)]: [(f64, f64); 3]) -> Option<f64> {
    let (rise, fall) = ((at_b - at_a) / (b - a), (at_b - at_c) / (c - b));
    let share = rise / (rise + fall);
    (0.0..=1.0).contains(&share).then(|| (a + b + (c - a) * share) / 2.0)
}

/// Golden-section search.
fn lowest([mut low, mut high]: [f64; 2], height: impl Fn(f64) -> f64) -> f64 {
    let inner = |from: f64, to: f64| from + (to - from) * (2.0 - std::f64::consts::GOLDEN_RATIO);
    let mut best = (inner(low, high), height(inner(low, high)));
    while high - low > 4.0 * f64::EPSILON {
        let place = inner(best.0, if high - best.0 > best.0 - low { high } else { low });
        let mut other = (place, height(place));
        if other.1 < best.1 {
            std::mem::swap(&mut best, &mut other);
        }
        *(if other.0 < best.0 { &mut low } else { &mut high }) = other.0;
    }
    best.0
}
