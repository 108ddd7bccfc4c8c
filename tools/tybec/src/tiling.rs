//! What `--isa` adds to the C and to reports.

use serde_json::{Map, Value as Json};
use tybec_backend_c::Instruction;
use tybec_driver::ir::{Arith, Design};
use tybec_driver::isel::{self, Operator, Tiled};

/// The design that the C is printed from, and the instructions that it may call.
pub fn calls(tiled: &Tiled) -> (Design, Vec<Instruction<'_>>) {
    let instruction = |&call| {
        let isel::Instruction { name, c, .. } = tiled.instruction(call);
        Instruction { name, routine: tiled.routine(call), text: c.as_deref() }
    };
    (tiled.inlined(is_called), tiled.calls.iter().map(instruction).collect())
}

/// C has its own words for a single operation. A float's sign is changed in place, to keep the bits of a NaN.
fn is_called(instruction: &isel::Instruction) -> bool {
    let operators: Vec<Operator> = instruction.pattern.iter().flat_map(|own| own.operators()).collect();
    let is_float = instruction.ty().is_none_or(|ty| ty.is_float());
    let keeps_nans = is_float && matches!(operators[..], [Operator::Arith(Arith::Neg | Arith::Abs), ..]);
    !keeps_nans && (instruction.c.is_some() || !matches!(operators[..], [Operator::Arith(_)]))
}

pub fn report(tiled: &Tiled, issue: Option<u32>) -> (Map<String, Json>, String) {
    let figures = tiled.figures(issue);
    let keys = [("isa", tiled.set.name[..].into()), ("instructions", figures.instructions.into())];
    let keys = keys.into_iter().chain([("isa_latency", figures.latency.into())]);
    (
        keys.map(|(key, value)| (key.into(), value)).collect(),
        tybec_report::tiling(&tiled.set, &figures, issue),
    )
}
