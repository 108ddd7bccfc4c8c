//! What the later stages cannot do, in words.

use tybec_cost::Estimate;
use tybec_frontend::{Code, Diagnostic};
use tybec_ir::{Design, Op, Origin};
use tybec_sched::{MAX_BUFFER, Refusal};

use crate::Options;

pub fn unsupported(design: &Design) -> Option<Diagnostic<Origin>> {
    let graph = &design.graph;
    let (value, arith) = graph.values().find_map(|value| match graph.op(value) {
        Op::Arith(arith) if arith.is_elementary(graph.ty(value)) => Some((value, arith)),
        _ => None,
    })?;
    let message = format!("`{}` on `{}` is not supported yet", arith.name(), graph.ty(value));
    let remedy =
        "write it as a polynomial or a `table`; checking, `--emit tirl` and `--emit dot` take it as it is";
    Some(Diagnostic::new(Code::Unsupported, graph.origin(value), message, remedy))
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
            needs_stalls(origin, cause, "if it is a recurrence, lower `--clock`; otherwise ")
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
