//! Figures for any variant, from a few small ones.
//!
//! Area grows in a straight line with the lanes and with the chain, and cycles with the chain and the inverse of the
//! lanes. So four sketches span both, and one more for each clock and kind of multiplier scales them.

use num_integer::Integer;
use tybec_cost::{Area, Figures};
use tybec_ir::{Design, Op};

use super::in_parallel;
use crate::hardware::CLOCK_MARGIN;
use crate::{Build, Compiler, Diagnostics, Variant};

/// A screened clock is lowered so much that a variant is built only if it promises a clear gain.
const CAUTION: f64 = 0.98;

/// The four resources, and then these.
type Vector = [f64; 8];
const FMAX: usize = 4;
const LATENCY: usize = 5;
const CYCLES: usize = 6;
const INTERVAL: usize = 7;

pub struct Screen {
    base: Variant,
    /// The second value of each axis, if there is one and it can be built.
    wider: Option<u32>,
    longer: Option<u32>,
    /// By chain, and then by lanes.
    corners: [[Vector; 2]; 2],
    /// `base`, at each clock, and with each kind of multiplier and number of units that can be built.
    families: Vec<(Variant, Vector)>,
    row_length: u64,
    lessons: Vec<Lesson>,
}

/// What a variant that was built says of those near it.
struct Lesson {
    variant: Variant,
    /// Its figures over those that were expected.
    ratios: Vector,
    /// If it missed its clock, no other clock will do much better.
    ceiling: f64,
}

fn vector(figures: Figures) -> Vector {
    let [luts, ffs, dsps, brams] = figures.area.to_array().map(|count| count as f64);
    [
        luts,
        ffs,
        dsps,
        brams,
        figures.fmax_mhz,
        figures.latency as f64,
        figures.cycles as f64,
        figures.interval.into(),
    ]
}

pub fn is_same_family(a: Variant, b: Variant) -> bool {
    (a.clock_mhz, a.multipliers, a.units) == (b.clock_mhz, b.multipliers, b.units)
}

impl Screen {
    /// `families` all have the first value of each axis. The first that can be built is the base.
    pub fn new(
        compiler: &Compiler,
        build: Build,
        families: &[Variant],
        (wider, longer): (Option<u32>, Option<u32>),
    ) -> Result<Screen, Diagnostics> {
        let sketch =
            |compiler: &Compiler, variant| build.with(compiler, variant).sketch(compiler).map(vector);
        let base = families[0];
        let corner =
            |lanes: Option<u32>, chain: Option<u32>| Some(Variant { lanes: lanes?, chain: chain?, ..base });
        // The largest comes first, so that no thread is left with it at the end.
        let corners =
            [corner(wider, longer), corner(wider, Some(base.chain)), corner(Some(base.lanes), longer)];
        let wanted: Vec<Option<Variant>> =
            corners.into_iter().chain(families.iter().copied().map(Some)).collect();
        let sketches = in_parallel(compiler, &wanted, |compiler, variant| Some(sketch(compiler, variant?)));
        let found = |nth: usize| sketches[nth].clone().and_then(Result::ok);
        let first = match sketches[corners.len()].clone().expect("it was wanted") {
            Ok(first) => first,
            Err(error) if families.len() == 1 => return Err(error),
            Err(error) => {
                return Screen::new(compiler, build, &families[1..], (wider, longer)).map_err(|_| error);
            }
        };
        let (wide, long) = (found(1), found(2).filter(|_| found(1).is_none() || found(0).is_some()));
        let [second_lanes, second_chain] = [wide, long].map(|corner| corner.unwrap_or(first));
        Ok(Screen {
            base,
            wider: wide.and(wider),
            longer: long.and(longer),
            corners: [[first, second_lanes], [second_chain, found(0).unwrap_or(second_chain)]],
            families: families
                .iter()
                .zip(corners.len()..)
                .filter_map(|(&family, nth)| Some((family, found(nth)?)))
                .collect(),
            row_length: row_length(build.sweep(compiler)?),
            lessons: Vec::new(),
        })
    }

    /// Whether lanes meet a recurrence that is too slow for them. What more of them gain is then far from regular.
    pub fn meets_recurrence(&self) -> bool {
        self.corners[0][1][INTERVAL] > 1.0
    }

    pub fn learn(&mut self, variant: Variant, built: Figures) {
        let (figures, expected) = (vector(built), self.extrapolate(variant).expect("it was screened"));
        let ratios = std::array::from_fn(|nth| (figures[nth] + 1.0) / (expected[nth] + 1.0));
        let ceiling = if built.fmax_mhz < variant.clock_mhz { built.fmax_mhz } else { f64::MAX };
        self.lessons.push(Lesson { variant, ratios, ceiling });
    }

    /// `None` if variants like it cannot be built.
    pub fn figures(&self, variant: Variant) -> Option<Figures> {
        let mut figures = self.extrapolate(variant)?;
        let by_distance = |a: &&Lesson, b: &&Lesson| {
            self.distance(variant, a.variant).total_cmp(&self.distance(variant, b.variant))
        };
        if let Some(lesson) =
            self.lessons.iter().filter(|lesson| lesson.variant.units == variant.units).min_by(by_distance)
        {
            // The smallest variants were sketched themselves, so a large one says little of their area.
            let growth = |variant: Variant| {
                (f64::from(variant.lanes * variant.chain) / f64::from(self.base.lanes * self.base.chain)).ln()
            };
            let trust = if growth(variant) < growth(lesson.variant) {
                growth(variant) / growth(lesson.variant)
            } else {
                1.0
            };
            figures = std::array::from_fn(|nth| match nth {
                FMAX if lesson.variant.clock_mhz != variant.clock_mhz => figures[nth].min(lesson.ceiling),
                _ if figures[nth] == 0.0 => 0.0,
                ..FMAX => (figures[nth] + 1.0) * lesson.ratios[nth].powf(trust) - 1.0,
                _ => (figures[nth] + 1.0) * lesson.ratios[nth] - 1.0,
            });
        }
        let whole = |nth: usize| figures[nth].round() as u64;
        Some(Figures {
            area: Area::from_array([0, 1, 2, 3].map(whole)),
            is_mapped: false,
            fmax_mhz: (10.0 * CAUTION * figures[FMAX]).floor().max(1.0) / 10.0,
            latency: whole(LATENCY),
            cycles: whole(CYCLES).max(1),
            interval: whole(INTERVAL).max(1) as u32,
        })
    }

    /// How little one variant says of another. Lanes that divide a row share its counters, and are far smaller.
    fn distance(&self, a: Variant, b: Variant) -> f64 {
        let ratio = |a: f64, b: f64| (a / b).ln().abs();
        let divides_row = |variant: Variant| self.row_length.is_multiple_of(variant.lanes.into());
        let differences = [a.multipliers != b.multipliers, divides_row(a) != divides_row(b)];
        ratio(a.lanes.into(), b.lanes.into())
            + ratio(a.chain.into(), b.chain.into())
            + 4.0 * ratio(a.clock_mhz, b.clock_mhz)
            + differences.into_iter().map(f64::from).sum::<f64>() / 2.0
    }

    fn extrapolate(&self, variant: Variant) -> Option<Vector> {
        let (base, first) = (self.base, self.corners[0][0]);
        let own = self.families.iter().find(|family| is_same_family(family.0, variant))?.1;
        let along = |scale: fn(f64) -> f64, from: u32, to: Option<u32>, here: u32| {
            let span = |to: u32| scale(to.into()) - scale(from.into());
            if here == from { Some(0.0) } else { Some(span(here) / span(to?)) }
        };
        let wide = along(|lanes| lanes, base.lanes, self.wider, variant.lanes)?;
        let quick = along(f64::recip, base.lanes, self.wider, variant.lanes)?;
        let long = along(|chain| chain, base.chain, self.longer, variant.chain)?;
        let line = |from: f64, to: f64, part: f64| from + (to - from) * part;
        let spanned = |nth: usize, part: f64| {
            let [short, longer] = self.corners.map(|[narrow, wider]| line(narrow[nth], wider[nth], part));
            line(short, longer, long)
        };
        let sweeps = f64::from(variant.chain) / f64::from(base.chain);
        let (copies, slowing) =
            (sweeps * f64::from(variant.lanes) / f64::from(base.lanes), own[INTERVAL] / first[INTERVAL]);
        // A build that falls short is scheduled again for a faster clock, which a sketch is not.
        let alike = self
            .families
            .iter()
            .filter(|family| (family.0.multipliers, family.0.units) == (variant.multipliers, variant.units));
        let reachable =
            alike.filter(|family| family.1[INTERVAL] <= own[INTERVAL]).map(|family| family.1[FMAX]);
        let rescheduled = reachable.fold(0.0, f64::max).min(CLOCK_MARGIN * variant.clock_mhz);
        Some(std::array::from_fn(|nth| match nth {
            FMAX => own[FMAX].max(rescheduled),
            INTERVAL => spanned(nth, wide).max(1.0) * slowing,
            // Another clock changes the depth of each sweep's pipeline.
            LATENCY | CYCLES => {
                (spanned(nth, quick) * slowing + sweeps * (own[nth] - first[nth] * slowing)).max(1.0)
            }
            _ if first[nth] == 0.0 => spanned(nth, wide).max(0.0) + own[nth] * copies,
            _ => spanned(nth, wide).max(0.0) * own[nth] / first[nth],
        }))
    }
}

/// The elements after which the design's fastest counters all start again. With none, it is a power of two.
fn row_length(Design { graph, .. }: &Design) -> u64 {
    let periods = graph.values().filter_map(|value| match graph.op(value) {
        Op::Index { stride: 1, last } => Some(u64::from(last) + 1),
        Op::Index { stride, .. } => Some(stride.into()),
        _ => None,
    });
    periods.reduce(|a, b| a.gcd(&b)).unwrap_or(1 << u32::BITS)
}
