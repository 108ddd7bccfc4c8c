//! Narrows each value to the low bits that something reads.

use tybec_ir::{Arith, Builder, Design, Fold, Graph, Op, Type, Value, ValueMap};

/// Sweeps round a recurrence before all of it is taken to be needed.
const SWEEPS: usize = 4;

/// `None` if every bit is read.
pub fn trim(design: &Design) -> Option<Design> {
    let (graph, demand) = (&design.graph, demanded_bits(design));
    let narrowed = |value: Value| match demand[value] {
        bits if bits > 0 && bits < graph.bits(value) && can_narrow(graph, value) => Type::unsigned(bits),
        _ => graph.ty(value),
    };
    if graph.values().all(|value| narrowed(value) == graph.ty(value)) {
        return None;
    }
    Some(design.rewrite(
        Builder::with_capacity(graph.len()),
        |builder, value| builder.reopen(graph, value, narrowed(value)),
        |builder, value, mut operands| {
            let ty = narrowed(value);
            if graph.op(value) == Op::Arith(Arith::Concat) {
                operands = &operands[..parts_read(graph, value, ty.bits()).count()];
                if let [only] = operands {
                    return Some(builder.arith(Arith::Slice(0), ty, &[*only]));
                }
            }
            Some(builder.copy(graph, value, ty, operands))
        },
    ))
}

/// Whether the node, given a narrower type, yields the low bits of what it did.
fn can_narrow(graph: &Graph, value: Value) -> bool {
    match graph.op(value) {
        _ if !graph.is_on_integers(value) => false,
        Op::Const(_) | Op::Read(_) | Op::Scalar(_) | Op::Index { .. } | Op::Within { .. } => false,
        Op::Arith(Arith::Convert(conversion)) => !conversion.saturate,
        Op::Reduce { fold, .. } => !matches!(fold, Fold::Min | Fold::Max),
        Op::Arith(_) | Op::Offset { .. } | Op::Repeat(_) | Op::Tile(_) | Op::Table(_) => true,
        Op::Lookup { .. } | Op::Split { .. } | Op::Merge | Op::Resize { .. } => true,
    }
}

/// The parts of a concatenation that reach into its low `bits`, each with how many of its own bits do.
fn parts_read(graph: &Graph, concat: Value, bits: u32) -> impl Iterator<Item = (Value, u32)> {
    graph.operands(concat).iter().scan(bits, |left, &part| {
        let read = std::mem::replace(left, left.saturating_sub(graph.bits(part)));
        (read > 0).then_some((part, read))
    })
}

fn demanded_bits(design: &Design) -> ValueMap<u32> {
    let graph = &design.graph;
    let mut demand = ValueMap::<u32>::with_capacity(graph.len());
    for (&result, write) in design.results.iter().zip(&design.interface.writes) {
        demand[result] = demand[result].max(write.beat_type().bits().min(graph.bits(result)));
    }
    for component in design.order().iter().rev() {
        let sweep = |demand: &mut ValueMap<u32>| {
            component.iter().rev().fold(false, |grew, &value| pass_back(graph, value, demand) | grew)
        };
        if component.len() == 1 {
            sweep(&mut demand);
        } else if (0..SWEEPS).all(|_| sweep(&mut demand)) {
            component.iter().for_each(|&value| demand[value] = graph.bits(value));
            sweep(&mut demand);
        }
    }
    demand
}

/// Adds what `value` needs of its operands. Returns whether that was news.
fn pass_back(graph: &Graph, value: Value, demand: &mut ValueMap<u32>) -> bool {
    let (op, bits) = (graph.op(value), demand[value]);
    let mut grew = false;
    let mut need = |operand: Value, bits: u32| {
        let bits = bits.min(graph.bits(operand));
        grew |= bits > demand[operand];
        demand[operand] = demand[operand].max(bits);
    };
    match op {
        _ if bits == 0 => {}
        Op::Arith(Arith::Concat) => parts_read(graph, value, bits).for_each(|(part, bits)| need(part, bits)),
        _ => {
            let is_on_integers = graph.is_on_integers(value);
            for (position, &operand) in graph.operands(value).iter().enumerate() {
                let low = match op {
                    _ if !is_on_integers => None,
                    Op::Arith(arith) => arith.low_bits_read(position, bits),
                    _ => (can_narrow(graph, value) && !op.reads_in_step(position)).then_some(bits),
                };
                need(operand, low.unwrap_or(u32::MAX));
            }
        }
    }
    grew
}
