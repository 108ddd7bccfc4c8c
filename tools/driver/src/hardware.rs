//! From a design to its pipeline.

use tybec_cost::Estimate;
use tybec_frontend::Diagnostic;
use tybec_ir::netlist::Pipeline;
use tybec_ir::shell::Shell;
use tybec_ir::target::Target;
use tybec_ir::{Design, Origin};
use tybec_sched::Refusal;

use crate::compiler::{Db, timed};
use crate::queries::pass;
use crate::{Options, Pass, explain, repetition};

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
    let (lanes, iteration) = (options.variant.lanes, repetition::resolve(&design.interface, options)?);
    let mut ports = tybec_opt::lanes::ports(&design.interface, lanes);
    let shell = options.has_shell().then(|| {
        tybec_sched::narrow_ports(&mut ports, &iteration.feeds);
        Shell::new(&ports, iteration)
    });
    if let Some(error) = shell.as_ref().and_then(|shell| explain::unfit_shell(shell, options)) {
        return Err(error);
    }
    let widened = || pass(db, "lanes", || tybec_opt::lanes::in_hardware(design, lanes, ports));
    let wide =
        (lanes > 1).then(widened).map(|wide| wide.ok_or_else(|| explain::too_wide(lanes))).transpose()?;
    meet_clock(db, wide.as_ref().unwrap_or(design), options, shell, reschedules)
        .map_err(|refusal| explain::refusal(&refusal, options))
}

/// The scheduler knows only each operation's own delay. If the mapped circuit turns out too slow, or so deep
/// that synthesis would spend many LUTs on speed, it is scheduled again for a faster clock, and the best is kept.
fn meet_clock(
    db: &dyn Db,
    design: &Design,
    options: &Options,
    shell: Option<Shell>,
    reschedules: usize,
) -> Result<Built, Refusal> {
    let asked = options.variant.clock_mhz;
    let (mut clock_mhz, wanted) = (asked, asked * CLOCK_MARGIN);
    let pipeline = schedule(db, design, options, &shell, clock_mhz)?;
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
        if fmax_mhz >= wanted && joined_luts * JOINED_SHARE <= area.luts {
            break;
        }
        clock_mhz *= (wanted / fmax_mhz).clamp(CLOCK_MARGIN, 2.0);
        let next = schedule(db, design, options, &shell, clock_mhz).ok().map(priced);
        best = next.filter(|next| is_better(next, &best, asked)).unwrap_or(best);
    }
    Ok(Built { pipeline: best.0, estimate: Some(best.1) })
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
    options: &Options,
    shell: &Option<Shell>,
    clock_mhz: f64,
) -> Result<Pipeline, Refusal> {
    let target = options.target(clock_mhz);
    let schedule = |design: &Design| {
        let expanded = expand(db, design, options, &target);
        timed(db, "schedule", || tybec_sched::pipeline(&expanded, &target, options.protocol, shell.clone()))
            .map(|pipeline| Pipeline { copies: options.variant.lanes * options.variant.chain, ..pipeline })
    };
    let outcome = schedule(design);
    let is_slow = matches!(outcome, Ok(Pipeline { interval: 2.., .. }) | Err(Refusal::TooSlow { .. }));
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
    let trims = !options.skipped.contains(&Pass::Trim);
    let trim =
        |design: &Design| trims.then(|| pass(db, Pass::Trim.name(), || tybec_opt::trim(design))).flatten();
    let expanded = {
        let trimmed = trim(design);
        pass(db, "expand", || tybec_opt::expand(trimmed.as_ref().unwrap_or(design), target))
    };
    let expanded = trim(&expanded).unwrap_or(expanded);
    match pass(db, "cut", || tybec_opt::cut(&expanded, target)) {
        Some(pieces) => trim(&pieces).unwrap_or(pieces),
        None => expanded,
    }
}
