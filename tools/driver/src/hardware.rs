//! From a design to its pipeline.

use std::sync::LazyLock;

use tybec_cost::{Estimate, Family};
use tybec_frontend::Diagnostic;
use tybec_ir::netlist::Pipeline;
use tybec_ir::shell::Shell;
use tybec_ir::target::Target;
use tybec_ir::{Design, Origin};
use tybec_isel::{InstructionSet, Objective, Tiling};
use tybec_opt::Share;
use tybec_sched::Refusal;
use tybec_sched::array::Request;

use crate::compiler::{Db, timed};
use crate::queries::pass;
use crate::{Options, Pass, Variant, explain, repetition, units};

/// How far above the clock its estimate should be, as place and route varies.
pub const CLOCK_MARGIN: f64 = 1.05;
const CLEAR_GAIN: f64 = 0.02;
pub const RESCHEDULES: usize = 2;
/// With one LUT in so many joined, shorter stages are worth a try.
const JOINED_SHARE: u64 = 10;
/// A flip-flop comes with each LUT, so it is worth only a part of one.
const FLIP_FLOPS_PER_LUT: u64 = 3;

/// A pipeline, and its estimate if building it needed that.
#[derive(Clone, Debug, PartialEq)]
pub struct Built {
    pub pipeline: Pipeline,
    pub estimate: Option<Estimate>,
}

pub fn build(
    db: &dyn Db,
    design: &Design,
    options: &Options,
    reschedules: usize,
) -> Result<Built, Diagnostic<Origin>> {
    let (Variant { lanes, chain, units, .. }, protocol) = (options.variant, options.protocol);
    let (iteration, array_units) =
        (repetition::resolve(&design.interface, options)?, array_units(design, options));
    let mut ports = tybec_opt::lanes::ports(&design.interface, lanes);
    if array_units.is_some() {
        ports.reads.iter_mut().chain(&mut ports.writes).for_each(|port| port.lanes = lanes);
    }
    let shell = options.has_shell().then(|| {
        tybec_sched::narrow_ports(&mut ports, &iteration.feeds);
        Shell::new(&ports, iteration)
    });
    if let Some(error) = shell.as_ref().and_then(|shell| explain::unfit_shell(shell, options)) {
        return Err(error);
    }
    let refused = |refusal| explain::refusal(&refusal, options);
    if let Some((shared, pools)) =
        array_units.and_then(|units| timed(db, "share", || tybec_opt::share(design, Share::All(units))))
    {
        let request = Request {
            ports: &ports.into(),
            lanes,
            platform: &options.platform,
            protocol,
            shell: shell.as_ref(),
        };
        let schedule = |target: &Target| {
            let units = units::build(db, &pools, options, target);
            timed(db, "schedule", || tybec_sched::array::build(&shared, &units, request, target))
        };
        return meet_clock(db, options, reschedules, schedule).map_err(refused);
    }
    if let Some(error) = explain::too_large(design, options) {
        return Err(error);
    }
    let widened = || pass(db, "lanes", || tybec_opt::lanes::in_hardware(design, lanes, ports));
    let wide =
        (lanes > 1).then(widened).map(|wide| wide.ok_or_else(|| explain::too_wide(lanes))).transpose()?;
    // With no back-pressure, `seq` has no cycles to share out.
    let calls = (!protocol.no_stall).then_some(Share::Calls(lanes * chain));
    let share = units.map(|units| Share::Costly(units * lanes * chain)).or(calls);
    meet_clock(db, options, reschedules, |target| {
        schedule(db, wide.as_ref().unwrap_or(design), share, options, &shell, target)
    })
    .map_err(refused)
}

/// The units of the array that the design is built as, unless it is built as pipelines.
pub fn array_units(design: &Design, options: &Options) -> Option<u32> {
    let is_plain = !options.protocol.no_stall && options.protocol.line.is_none();
    options.variant.units.filter(|_| is_plain && tybec_sched::array::problems(design).is_some())
}

/// The scheduler knows only each operation's own delay. If the mapped circuit turns out too slow, or so deep
/// that synthesis would spend many LUTs on speed, it is scheduled again for a faster clock, and the best is kept.
fn meet_clock(
    db: &dyn Db,
    options: &Options,
    reschedules: usize,
    schedule: impl Fn(&Target) -> Result<Pipeline, Refusal>,
) -> Result<Built, Refusal> {
    let asked = options.variant.clock_mhz;
    let schedule = |target: &Target| schedule(target).map(|pipeline| in_blocks(db, pipeline, options));
    let (mut clock_mhz, wanted) = (asked, asked * CLOCK_MARGIN);
    let pipeline = schedule(&options.target(clock_mhz))?;
    if !tybec_cost::times_mapping(&pipeline, &options.device) {
        return Ok(Built { pipeline, estimate: None });
    }
    let priced = |pipeline: Pipeline| {
        let estimate = cost(db, &pipeline, options);
        (pipeline, estimate)
    };
    let mut best = priced(pipeline);
    for _ in 0..reschedules {
        let Estimate { fmax_mhz, joined_luts, area, .. } = best.1;
        // Most of an array is multiplexers, which join LUTs at any clock.
        if fmax_mhz >= wanted && (joined_luts * JOINED_SHARE <= area.luts || best.0.array().is_some()) {
            break;
        }
        clock_mhz *= (wanted / fmax_mhz).clamp(CLOCK_MARGIN, 2.0);
        let next = schedule(&options.target(clock_mhz)).ok().map(priced);
        best = next.filter(|next| is_better(next, &best, asked)).unwrap_or(best);
    }
    Ok(Built { pipeline: best.0, estimate: Some(best.1) })
}

/// Only the 7 series has a part of its DSP blocks that synthesis must be told of.
fn in_blocks(db: &dyn Db, mut pipeline: Pipeline, options: &Options) -> Pipeline {
    static DSP48E1: LazyLock<Tiling> = LazyLock::new(|| Tiling {
        set: InstructionSet::built_in("dsp48e1").expect("it is built in").into(),
        objective: Objective::Count,
    });
    if options.device.flow.family == Family::Xc7 {
        pipeline.netlist.pre_adders =
            timed(db, "tile", || tybec_isel::pre_adders(&pipeline.netlist, &DSP48E1));
    }
    pipeline
}

/// Meeting the clock comes first, then the interval, then a clear gain in speed up to the margin, and then size.
fn is_better(next: &(Pipeline, Estimate), best: &(Pipeline, Estimate), clock_mhz: f64) -> bool {
    let [next_rank, best_rank] =
        [next, best].map(|(pipeline, estimate)| (estimate.fmax_mhz < clock_mhz, pipeline.interval));
    let [next_mhz, best_mhz] =
        [next, best].map(|(_, estimate)| estimate.fmax_mhz.min(clock_mhz * CLOCK_MARGIN));
    let [next_size, best_size] =
        [next, best].map(|(_, Estimate { area, .. })| area.luts + area.ffs / FLIP_FLOPS_PER_LUT);
    if next_rank != best_rank {
        next_rank < best_rank
    } else if (next_mhz / best_mhz - 1.0).abs() > CLEAR_GAIN {
        next_mhz > best_mhz
    } else {
        next_size < best_size
    }
}

fn schedule(
    db: &dyn Db,
    design: &Design,
    share: Option<Share>,
    options: &Options,
    shell: &Option<Shell>,
    target: &Target,
) -> Result<Pipeline, Refusal> {
    let schedule = |design: &Design| {
        let (shared, pools) = share.and_then(|share| tybec_opt::share(design, share)).unzip();
        let units = units::build(db, &pools.unwrap_or_default(), options, target);
        let expanded = expand(db, shared.as_ref().unwrap_or(design), options, target);
        timed(db, "schedule", || {
            tybec_sched::pipeline(&expanded, &units, target, options.protocol, shell.clone())
        })
        .map(|pipeline| Pipeline { copies: options.variant.lanes * options.variant.chain, ..pipeline })
    };
    let outcome = schedule(design);
    let is_slow = match &outcome {
        Ok(pipeline) => !pipeline.slowest_loop.is_empty(),
        Err(refusal) => matches!(refusal, Refusal::TooSlow { .. }),
    };
    if !is_slow || options.skipped.contains(&Pass::Hoist) {
        return outcome;
    }
    // Hoisting can take more multipliers, so it is kept only if it speeds a recurrence up.
    let hoisted = pass(db, Pass::Hoist.name(), || tybec_opt::balance(&tybec_opt::hoist(design)));
    std::cmp::min_by_key(outcome, schedule(&hoisted), |outcome| {
        outcome.as_ref().map_or(u32::MAX, |pipeline| pipeline.interval)
    })
}

pub fn cost(db: &dyn Db, pipeline: &Pipeline, options: &Options) -> Estimate {
    timed(db, "cost", || tybec_cost::estimate(pipeline, &options.device))
}

/// Trimming first keeps products narrow; trimming again drops what the expansions made and never read.
pub fn expand(db: &dyn Db, design: &Design, options: &Options, target: &Target) -> Design {
    let expanded = {
        let trimmed = trim(db, design, options);
        pass(db, "expand", || tybec_opt::expand(trimmed.as_ref().unwrap_or(design), target))
    };
    refine(db, expanded, options, target)
}

pub fn refine(db: &dyn Db, expanded: Design, options: &Options, target: &Target) -> Design {
    let expanded = trim(db, &expanded, options).unwrap_or(expanded);
    match pass(db, "cut", || tybec_opt::cut(&expanded, target)) {
        Some(pieces) => trim(db, &pieces, options).unwrap_or(pieces),
        None => expanded,
    }
}

fn trim(db: &dyn Db, design: &Design, options: &Options) -> Option<Design> {
    let trims = !options.skipped.contains(&Pass::Trim);
    trims.then(|| pass(db, Pass::Trim.name(), || tybec_opt::trim(design))).flatten()
}
