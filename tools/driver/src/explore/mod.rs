//! The search for the best variant.
//!
//! Building every variant would take minutes, so all are screened, and only the leaders are built. Each of those
//! corrects the screen, until the best that fits is one that was built.

mod screen;

use std::cmp::Ordering;

use num_integer::Integer;
use rayon::prelude::*;
use tybec_cost::{Device, Figures, Limit, Throughput};
use tybec_ir::{Design, Interface};
use tybec_opt::Share;

use self::screen::{Screen, is_same_family};
use crate::hardware::array_units;
use crate::{Build, Compiler, Diagnostics, Multipliers, Options, Variant};

/// The clocks to try, as shares of the device's usual one, which comes first.
const CLOCKS: [f64; 5] = [1.0, 0.75, 1.25, 1.5, 2.0];
const UNITS: [u32; 5] = [1, 2, 4, 8, 16];
const ARRAY_UNITS: [u32; 7] = [2, 4, 8, 16, 32, 64, 128];
/// The lanes that are built, if they fit, to see how far a recurrence widens.
const PROBES: [u32; 4] = [3, 4, 8, 16];

/// How far the screen is doubted: a variant may fit if it seems to take this share, or be so many times faster.
const DOUBTED_SHARE: f64 = 1.3;
const DOUBTED_SPEED: f64 = 1.08;
/// Those are built only while all builds together are this small, which takes about a second.
const LUTS_FOR_CHALLENGERS: u64 = 120_000;
const LUTS_FOR_ANY_BUILD: u64 = 1000;

/// The values to try of each choice. Lanes and chains are in ascending order, and none is empty.
#[derive(Clone, Debug)]
pub struct Space {
    pub lanes: Vec<u32>,
    pub chains: Vec<u32>,
    /// Only the first is tried with every other choice. The rest are tried with the first of each.
    pub units: Vec<Option<u32>>,
    pub clocks_mhz: Vec<f64>,
    pub multipliers: Vec<Multipliers>,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub variant: Variant,
    pub figures: Figures,
    pub throughput: Throughput,
    /// Of the resource that it takes the most of. Up to 1 fits.
    pub share: f64,
    /// `None` if it was only screened.
    pub build: Option<Build>,
}

pub struct Exploration {
    /// The best first. Those that fit come before any that do not.
    pub candidates: Vec<Candidate>,
}

/// Why there is nothing faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wall {
    Bandwidth(Limit),
    /// Its position in [`tybec_cost::Area::NAMES`].
    Resource(usize),
    Recurrence,
    /// Nothing faster was tried.
    Sweep,
}

impl Space {
    /// All that the options allow, up to so many lanes and sweeps in a chain. An array takes seconds to build, so
    /// only its units are varied.
    pub fn up_to(most_lanes: u32, longest_chain: u32, design: &Design, options: &Options) -> Space {
        let (interface, Variant { lanes, units, clock_mhz, multipliers, .. }) =
            (&design.interface, options.variant);
        let is_array =
            array_units(design, &options.with(Variant { units: Some(1), ..options.variant })).is_some();
        let shares = |&units: &u32| {
            !options.protocol.no_stall
                && (is_array || tybec_opt::share(design, Share::Costly(units)).is_some())
        };
        let shared =
            (if is_array { &ARRAY_UNITS[..] } else { &UNITS }).iter().copied().take_while(shares).map(Some);
        let units = if units.is_some() {
            vec![units]
        } else {
            (!is_array).then_some(None).into_iter().chain(shared).collect()
        };
        if is_array {
            return Space {
                lanes: vec![lanes],
                chains: vec![1],
                units,
                clocks_mhz: vec![clock_mhz],
                multipliers: vec![multipliers],
            };
        }
        let Options { repetition, device, protocol, .. } = options;
        let stops = repetition
            .until
            .iter()
            .fold(repetition.sweeps.unwrap_or(1), |stops, until| stops.gcd(&until.every));
        let is_useful = |&lanes: &u32| {
            (interface.is_endless() || u64::from(lanes) <= interface.work_items())
                && protocol.line.is_none_or(|line| line.is_multiple_of(lanes))
        };
        let clocks = CLOCKS.map(|share| share * device.default_clock_mhz).into_iter();
        Space {
            lanes: (1..=most_lanes).filter(is_useful).collect(),
            chains: (1..=longest_chain).filter(|&chain| stops.is_multiple_of(chain)).collect(),
            units,
            clocks_mhz: clocks.filter(|mhz| Device::CLOCKS_MHZ.contains(mhz)).collect(),
            multipliers: Multipliers::ALL.to_vec(),
        }
    }

    fn families(&self) -> Vec<Variant> {
        let (lanes, chain) = (self.lanes[0], self.chains[0]);
        let at_each_clock = |&multipliers| {
            self.clocks_mhz.iter().map(move |&clock_mhz| Variant {
                lanes,
                chain,
                units: self.units[0],
                clock_mhz,
                multipliers,
            })
        };
        let mut families: Vec<Variant> = self.multipliers.iter().flat_map(at_each_clock).collect();
        let first = families[0];
        families.extend(self.units[1..].iter().map(|&units| Variant { units, ..first }));
        families
    }
}

/// The figures of the best `confirmed` variants that fit are those of their builds, as are those of `known`.
pub fn explore(
    compiler: &Compiler,
    build: Build,
    space: &Space,
    known: &[Variant],
    confirmed: usize,
) -> Result<Exploration, Diagnostics> {
    let (options, interface, families) =
        (build.options(compiler), &build.sweep(compiler)?.interface, space.families());
    let second = |axis: &[u32]| axis.get(1).copied();
    let mut screen = compiler.timed("sketch", || {
        Screen::new(compiler, build, &families, (second(&space.lanes), second(&space.chains)))
    })?;
    // With no products, the kind of multiplier changes nothing.
    let uses_dsps = screen.figures(families[0]).is_none_or(|figures| figures.area.dsps > 0);
    let families = families.iter().filter(|family| uses_dsps || family.multipliers == space.multipliers[0]);
    let shapes = space.chains.iter().flat_map(|&chain| space.lanes.iter().map(move |&lanes| (lanes, chain)));
    let mut open: Vec<Variant> = families
        .flat_map(|&family| shapes.clone().map(move |(lanes, chain)| Variant { lanes, chain, ..family }))
        .filter(|variant| {
            variant.units == space.units[0]
                || (variant.lanes, variant.chain) == (space.lanes[0], space.chains[0])
        })
        .collect();
    let (mut built, mut next) = (Vec::new(), known.to_vec());
    if confirmed > 0 && screen.meets_recurrence() {
        let probes = open.iter().take(space.lanes.len()).filter(|variant| PROBES.contains(&variant.lanes));
        let fits = |&&variant: &&Variant| {
            screen.figures(variant).is_some_and(|figures| figures.area.fits(options.device.capacity))
        };
        next.extend(probes.filter(fits));
    }
    loop {
        let attempt = |compiler: &Compiler, variant| {
            let build = build.with(compiler, variant);
            Some((build.figures(compiler).ok()?, build))
        };
        let outcomes = compiler.timed("confirm", || in_parallel(compiler, &next, attempt));
        for (variant, outcome) in next.into_iter().zip(outcomes) {
            let Some((figures, build)) = outcome else {
                // What refuses a variant refuses the larger ones too.
                open.retain(|other| {
                    !is_same_family(*other, variant)
                        || other.lanes < variant.lanes
                        || other.chain < variant.chain
                });
                continue;
            };
            if screen.figures(variant).is_some() {
                screen.learn(variant, figures);
            }
            open.retain(|&other| other != variant);
            built.push(Candidate {
                build: Some(build),
                ..Candidate::new(options, interface, variant, figures)
            });
        }
        let screened = open.iter().filter_map(|&variant| {
            Some(Candidate::new(options, interface, variant, screen.figures(variant)?))
        });
        let mut candidates: Vec<Candidate> =
            compiler.timed("screen", || built.iter().cloned().chain(screened).collect());
        candidates.sort_by(Candidate::rank);
        // If nothing seems to fit, the smallest is built, in case it does.
        let leaders =
            candidates.iter().take(confirmed).enumerate().filter(|(nth, leader)| *nth == 0 || leader.fits());
        next =
            leaders.filter(|(_, leader)| leader.build.is_none()).map(|(_, leader)| leader.variant).collect();
        if next.is_empty() && confirmed > 0 {
            next = challengers(&candidates, &built);
        }
        if next.is_empty() {
            return Ok(Exploration { candidates });
        }
        // A rival at another clock would be next if the leader disappoints, and a second core builds it for nothing.
        let mut rivals = candidates.iter().take_while(|rival| rival.fits() && rival.build.is_none());
        let rival =
            rivals.find(|rival| rival.variant.clock_mhz != next[0].clock_mhz).filter(|_| next.len() == 1);
        next.extend(rival.map(|rival| rival.variant));
    }
}

/// The variants that would beat the best if the screen were a little wrong about them, while building is cheap.
fn challengers(candidates: &[Candidate], built: &[Candidate]) -> Vec<Variant> {
    let Some(best) = candidates.first().filter(|best| best.fits()) else { return Vec::new() };
    let spent: u64 = built.iter().map(|built| built.figures.area.luts + LUTS_FOR_ANY_BUILD).sum();
    let could_win = |other: &&Candidate| {
        let is_open = [best, other].iter().all(|each| each.throughput.limit == Limit::Compute);
        let hope = other.throughput.ewgt * if is_open { DOUBTED_SPEED } else { 1.0 };
        other.build.is_none() && other.share <= DOUBTED_SHARE && hope > best.throughput.ewgt
    };
    let affordable = |other: &&Candidate| spent + other.figures.area.luts <= LUTS_FOR_CHALLENGERS;
    let (fitting, too_large): (Vec<_>, Vec<_>) =
        candidates.iter().filter(could_win).filter(affordable).partition(|other| other.fits());
    // These are in order of size, so the likeliest come first.
    let faster = too_large.into_iter().filter(|other| other.throughput.ewgt > best.throughput.ewgt);
    faster.chain(fitting).take(2).map(|other| other.variant).collect()
}

fn in_parallel<T: Copy + Sync, R: Send>(
    compiler: &Compiler,
    items: &[T],
    work: impl Fn(&Compiler, T) -> R + Sync + Send,
) -> Vec<R> {
    items
        .par_iter()
        .with_max_len(1)
        .map_with(compiler.clone(), |compiler, &item| work(compiler, item))
        .collect()
}

impl Candidate {
    pub fn new(options: &Options, interface: &Interface, variant: Variant, figures: Figures) -> Candidate {
        Candidate {
            variant,
            figures,
            throughput: options.deployment.throughput(
                interface,
                variant.chain,
                figures.cycles,
                figures.fmax_mhz,
            ),
            share: figures.area.shares(options.device.capacity).into_iter().fold(0.0, f64::max),
            build: None,
        }
    }

    pub fn fits(&self) -> bool {
        self.share <= 1.0
    }

    /// Those that fit are ranked by speed and then by size, and the rest by size.
    pub fn rank(&self, other: &Candidate) -> Ordering {
        let speed = |candidate: &Candidate| if candidate.fits() { candidate.throughput.ewgt } else { 0.0 };
        let logic = |candidate: &Candidate| (candidate.figures.area.luts, candidate.figures.area.ffs);
        speed(other)
            .total_cmp(&speed(self))
            .then(self.share.total_cmp(&other.share))
            .then(logic(self).cmp(&logic(other)))
    }
}

impl Exploration {
    pub fn best(&self) -> Option<&Candidate> {
        self.candidates.first().filter(|best| best.fits())
    }

    /// The positions of the variants that fit, and than which no other is both as fast and smaller.
    pub fn front(&self) -> Vec<usize> {
        let mut least = f64::INFINITY;
        let is_smallest_yet = |&nth: &usize| {
            let (candidate, earlier) = (&self.candidates[nth], least);
            least = least.min(candidate.share);
            candidate.fits() && candidate.share < earlier
        };
        (0..self.candidates.len()).filter(is_smallest_yet).collect()
    }

    /// What stops `best`.
    pub fn wall(&self, best: &Candidate, options: &Options) -> Wall {
        /// A variant must be so much faster to show what is in the way, and not merely how screening errs.
        const FASTER: f64 = 1.02;
        let is_faster =
            |other: &&Candidate| !other.fits() && other.throughput.ewgt > FASTER * best.throughput.ewgt;
        match self.candidates.iter().find(is_faster) {
            _ if best.throughput.limit != Limit::Compute => Wall::Bandwidth(best.throughput.limit),
            None if best.figures.interval > 1 && best.variant.units.is_none() => Wall::Recurrence,
            None => Wall::Sweep,
            Some(next) => {
                let shares = next.figures.area.shares(options.device.capacity);
                Wall::Resource(
                    shares.iter().position(|&share| share == next.share).expect("it is the greatest"),
                )
            }
        }
    }
}
