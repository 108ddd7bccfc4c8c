//! What the later stages cannot do, in words.

use tybec_cost::Estimate;
use tybec_frontend::{Code, Diagnostic};
use tybec_ir::shell::Shell;
use tybec_ir::{Arith, Design, Format, Op, Origin, elementary};
use tybec_sched::{MAX_BUFFER, Refusal};

use crate::{Options, Variant};

/// A variant may have about so many primitives, which take several gigabytes to build.
const MAX_PRIMITIVES: u64 = 1 << 24;

const MAX_UNITS_IN_ALL: u32 = 4096;

pub fn unsupported(design: &Design) -> Option<Diagnostic<Origin>> {
    let graph = &design.graph;
    let (value, arith) = graph.values().find_map(|value| match graph.op(value) {
        Op::Arith(arith)
            if arith.is_elementary(graph.ty(value)) && !elementary::supports(graph.ty(value)) =>
        {
            Some((value, arith))
        }
        _ => None,
    })?;
    let (ty, Format { exponent, fraction }) = (graph.ty(value), elementary::WIDEST_FLOAT);
    let limit = match ty.is_float() {
        true => format!("floats of up to {exponent} exponent bits and {fraction} fraction bits"),
        false => format!("fixed point of up to {} bits", elementary::MAX_FIXED_BITS),
    };
    let message = format!("`{}` takes {limit}, and `{ty}` has more", arith.name());
    let remedy = "convert to a narrower type first";
    Some(Diagnostic::new(Code::Unsupported, graph.origin(value), message, remedy))
}

/// About how many the design has as a pipeline.
fn primitives(Design { graph, .. }: &Design) -> u64 {
    let primitives = |value| match graph.op(value) {
        Op::Arith(arith) if arith.is_elementary(graph.ty(value)) => 12 * graph.bits(value),
        Op::Arith(Arith::Div | Arith::Rem | Arith::Sqrt | Arith::Pow) => 12 * graph.bits(value),
        Op::Arith(_) | Op::Reduce { .. } if graph.ty(value).is_float() => 4 * graph.bits(value),
        _ => 4,
    };
    graph.values().map(primitives).map(u64::from).sum()
}

/// Building such a pipeline would take all of a computer's memory. Plain integer operations are never too many.
pub fn too_large(design: &Design, options: &Options) -> Option<Diagnostic<Origin>> {
    let (most, is_shared) = (MAX_PRIMITIVES + 4 * design.graph.len() as u64, options.variant.units.is_some());
    (!is_shared && design.is_large() && primitives(design) > most).then(|| {
        let message = "the design is far too large to build as a pipeline";
        Diagnostic::new(
            Code::Limit,
            Origin::NONE,
            message,
            "share units with `--units N`; `--cost` names an N that fits",
        )
    })
}

pub fn too_many_copies(
    sweep: &Design,
    Variant { lanes, chain, units, .. }: Variant,
) -> Option<Diagnostic<Origin>> {
    let copies = u64::from(if units.is_some() && sweep.is_large() { 1 } else { lanes }) * u64::from(chain);
    let is_within = |count: u32, most: u32| (1..=most).contains(&count);
    let most = || (MAX_PRIMITIVES / primitives(sweep)).max(1);
    let message = if !is_within(lanes, Variant::MAX_LANES) || !is_within(chain, Variant::MAX_CHAIN) {
        format!(
            "there may be 1 to {} lanes, and 1 to {} sweeps in a chain",
            Variant::MAX_LANES,
            Variant::MAX_CHAIN
        )
    } else if let Some(all) =
        units.map(|units| units.saturating_mul(lanes)).filter(|all| !is_within(*all, MAX_UNITS_IN_ALL))
    {
        format!("the lanes have {all} units in all, and there may be 1 to {MAX_UNITS_IN_ALL}")
    } else if copies > 1 && copies > most() {
        format!("the variant has {copies} copies of the kernel, and the limit for this one is {}", most())
    } else {
        return None;
    };
    Some(Diagnostic::new(
        Code::Limit,
        Origin::NONE,
        message,
        "lower `--lanes`, `--chain` or `--units`; no device holds that many",
    ))
}

pub fn too_wide(lanes: u32) -> Diagnostic<Origin> {
    let message = format!("with {lanes} lanes, the design's changes of rate need too many buffers");
    Diagnostic::new(Code::Limit, Origin::NONE, message, "give `--lanes` a smaller number, or a power of two")
}

pub fn unfit_shell(shell: &Shell, options: &Options) -> Option<Diagnostic<Origin>> {
    let (code, message, remedy) = if options.protocol.no_stall || options.protocol.line.is_some() {
        (Code::Option, "the on-chip unit has no stream ports", "leave out `--no-stall` and `--frame`")
    } else if shell.address_bits > 32 {
        (
            Code::Limit,
            "the on-chip unit would need over 4 GiB of addresses",
            "shrink the design, or leave its data in DRAM",
        )
    } else {
        return None;
    };
    Some(Diagnostic::new(code, Origin::NONE, message, remedy))
}

pub fn refusal(refusal: &Refusal, options: &Options) -> Diagnostic<Origin> {
    let needs_stalls = |origin, cause: String, remedy: &str| {
        Diagnostic::new(
            Code::Protocol,
            origin,
            format!("the design needs back-pressure: {cause}"),
            format!("{remedy}leave out `--no-stall`"),
        )
    };
    match *refusal {
        Refusal::UnequalInputs(first, other) => {
            needs_stalls(other, "inputs of different lengths cannot be valid together".into(), "")
                .with(first, "the other input")
        }
        Refusal::TooSlow { origin, cycles, allowed } => {
            let cause = format!("this takes {cycles} cycles for every {allowed} of input");
            needs_stalls(
                origin,
                cause,
                if options.variant.units.is_some() {
                    "leave out `--units`, or "
                } else {
                    "if it is a recurrence, lower `--clock`; otherwise "
                },
            )
        }
        Refusal::LooksTooFar(origin) => {
            needs_stalls(origin, "this looks more than a whole run ahead".into(), "")
        }
        Refusal::WaitsForTable(origin) => needs_stalls(
            origin,
            "the endless input must wait until this is filled".into(),
            "look up a `table` directly, or ",
        ),
        Refusal::BufferTooDeep(origin, depth) => {
            let message = format!("this needs a buffer of {depth} elements, and the limit is {MAX_BUFFER}");
            Diagnostic::new(
                Code::Limit,
                origin,
                message,
                "no device has that much memory; work in smaller blocks",
            )
        }
        Refusal::SplitLine(origin, lanes) => {
            let line = options.protocol.line.unwrap_or(0);
            let message =
                format!("a line of {line} elements would end within a beat of this port's {lanes} lanes");
            Diagnostic::new(Code::Protocol, origin, message, "give `--lanes` a number that divides `--frame`")
        }
        Refusal::UnevenLanes { problems } => {
            let message =
                format!("{} lanes cannot share out {problems} problems evenly", options.variant.lanes);
            Diagnostic::new(Code::Option, Origin::NONE, message, "give `--count` a multiple of `--lanes`")
        }
        Refusal::MemoriesTooShallow(depth) => {
            let message = format!("the values do not fit in local memories of {depth} words");
            Diagnostic::new(
                Code::Limit,
                Origin::NONE,
                message,
                "raise `memory_depth` in the platform file, or leave it out",
            )
        }
        Refusal::ProgramTooLong { bits, allowed } => {
            let message = format!("the program has {bits} bits, and the platform has room for {allowed}");
            Diagnostic::new(
                Code::Limit,
                Origin::NONE,
                message,
                "raise `program_bits` in the platform file, or leave it out",
            )
        }
        Refusal::NoFrame => {
            let message = format!(
                "no output is a whole number of lines of {} elements",
                options.protocol.line.unwrap_or(0)
            );
            Diagnostic::new(
                Code::Protocol,
                Origin::NONE,
                message,
                "give `--frame` a width that divides the length of a finite output",
            )
        }
    }
}

pub fn missed_clock(
    estimate: &Estimate,
    asked_mhz: f64,
    works_mhz: f64,
    is_comb: bool,
) -> Diagnostic<Origin> {
    let culprit = match estimate.slowest {
        Origin::NONE => "the control logic",
        _ if is_comb => "this `comb` function",
        _ => "this operation",
    };
    let message =
        format!("{culprit} limits the clock to about {} MHz, short of {asked_mhz} MHz", estimate.fmax_mhz);
    let remedy =
        format!("`--clock {works_mhz}` is met{}", if is_comb { "; or make the function `pipe`" } else { "" });
    Diagnostic::new(Code::Clock, estimate.slowest, message, remedy)
}
