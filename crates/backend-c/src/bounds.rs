//! What the ranges of values allow the C to leave out, so that a compiler can use narrow vector lanes.

use tybec_ir::{Arith, Design, Int, Op, Range, Routine, Type, ValueMap};

use crate::Instruction;

/// A local of this type doubles the lanes.
pub const SHORT: Type = Type::signed(16);

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub never_wraps: bool,
    /// Its local is declared [`SHORT`].
    pub is_short: bool,
}

pub fn bounds(design: &Design, instructions: &[Instruction]) -> ValueMap<Bounds> {
    let graph = &design.graph;
    let (mut ranges, mut bounds) = (Vec::<Range>::with_capacity(graph.len()), ValueMap::new());
    if !graph.values().any(|value| graph.ty(value).is_int()) {
        return bounds;
    }
    // Beside floats, narrow lanes would only need converting.
    let has_floats = graph.values().any(|value| graph.ty(value).is_float());
    for value in graph.values() {
        let (ty, operands) = (graph.ty(value), graph.operands(value));
        let known: Vec<&Range> =
            operands.iter().filter_map(|operand| ranges.get(operand.position())).collect();
        let exact = match graph.op(value) {
            _ if !graph.is_on_integers(value) => None,
            Op::Const(id) => Some(Range::exactly(graph.constant(id).clone())),
            Op::Index { last, .. } => Some(Range::new(0, last)),
            Op::Arith(Arith::Unit(number)) => of_call(&instructions[usize::from(number)].routine, &known),
            Op::Arith(arith) => Range::of_result(arith, &known),
            Op::Offset { .. } | Op::Repeat(_) | Op::Tile(_) | Op::Split { .. } => {
                known.first().map(|source| source.union(&Range::exactly(Int::ZERO)))
            }
            _ => None,
        };
        let exact = exact.filter(|range| ty.holds(range.ty()));
        let (never_wraps, range) = (exact.is_some(), exact.unwrap_or_else(|| Range::of(ty)));
        let is_plain =
            !graph.length(value).is_uniform() && !matches!(graph.op(value), Op::Reduce { .. } | Op::Merge);
        bounds[value] = Bounds {
            never_wraps,
            is_short: is_plain && !has_floats && ty.is_int() && ty.bits() <= 32 && SHORT.holds(range.ty()),
        };
        ranges.push(range);
    }
    bounds
}

/// The range of an instruction's result. A step that may wrap can give anything of its own type.
fn of_call(Routine { graph, result }: &Routine, arguments: &[&Range]) -> Option<Range> {
    let mut ranges = Vec::<Range>::with_capacity(graph.len());
    for value in graph.values() {
        let known: Vec<&Range> =
            graph.operands(value).iter().map(|operand| &ranges[operand.position()]).collect();
        let exact = match graph.op(value) {
            _ if !graph.is_on_integers(value) => return None,
            Op::Read(nth) => arguments.get(nth as usize).copied().cloned(),
            Op::Const(id) => Some(Range::exactly(graph.constant(id).clone())),
            Op::Arith(arith) => Range::of_result(arith, &known),
            _ => None,
        };
        let ty = graph.ty(value);
        ranges.push(exact.filter(|range| ty.holds(range.ty())).unwrap_or_else(|| Range::of(ty)));
    }
    Some(ranges.swap_remove(result.position()))
}
