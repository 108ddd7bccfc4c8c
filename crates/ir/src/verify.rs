//! Checks that a graph is well formed. A failure is a bug in the pass that made it.

use crate::{Arith, Design, Graph, Op, Value};

/// Every broken rule, each naming its node.
pub fn verify(design: &Design) -> Vec<String> {
    let graph = &design.graph;
    let nodes = graph.values().filter_map(|value| {
        let fault = check(graph, value).err()?;
        Some(format!("{value} ({:?}): {fault}", graph.op(value)))
    });
    let mut faults: Vec<String> = nodes.collect();
    if design.results.len() != design.interface.writes.len() {
        faults.push("results and writes differ in number".into());
    }
    for (&result, write) in design.results.iter().zip(&design.interface.writes) {
        if !graph.length(result).is_uniform() && graph.length(result) != write.beats() {
            faults.push(format!("{result} has not the length of `{}`", write.name));
        }
    }
    faults
}

fn check(graph: &Graph, value: Value) -> Result<(), &'static str> {
    let (op, operands) = (graph.op(value), graph.operands(value));
    let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
    require(operand_count(op).contains(&operands.len()), "wrong number of operands")?;
    let may_loop = matches!(op, Op::Offset { by: ..0, .. });
    require(may_loop || operands.iter().all(|&operand| operand < value), "an operand comes after its user")?;
    let may_be_uniform = matches!(op, Op::Const(_) | Op::Scalar(_) | Op::Arith(_) | Op::Table(_));
    require(may_be_uniform || !graph.length(value).is_uniform(), "a stream has no length")?;
    for (position, &operand) in operands.iter().enumerate() {
        let length = graph.length(operand);
        require(length.is_uniform() || length == graph.operand_length(value, position), "lengths differ")?;
    }
    match op {
        Op::Const(id) => {
            require(graph.ty(value).wrap(graph.constant(id)) == *graph.constant(id), "out of range")
        }
        Op::Arith(arith) => require(arith.accepts(graph.ty(value)), "the operation does not suit the type"),
        Op::Split { lanes, lane } => require(lane < lanes, "no such lane"),
        _ => Ok(()),
    }
}

fn operand_count(op: Op) -> std::ops::RangeInclusive<usize> {
    let exactly = match op {
        Op::Const(_) | Op::Read(_) | Op::Scalar(_) | Op::Index { .. } | Op::Within { .. } => 0,
        Op::Offset { .. }
        | Op::Resize { .. }
        | Op::Repeat(_)
        | Op::Tile(_)
        | Op::Table(_)
        | Op::Split { .. } => 1,
        Op::Lookup { .. } | Op::Arith(Arith::Cmp(_)) => 2,
        Op::Arith(Arith::Select) => 3,
        Op::Reduce { .. } | Op::Arith(Arith::Unit(_)) => return 1..=usize::MAX,
        Op::Merge | Op::Arith(Arith::Concat | Arith::Pick) => return 2..=usize::MAX,
        Op::Arith(Arith::Fused(chain)) => chain.operand_count(),
        Op::Arith(arith) => {
            Arith::PLAIN.iter().find(|plain| plain.0 == arith.unflushed()).map_or(1, |plain| plain.1)
        }
    };
    exactly..=exactly
}
