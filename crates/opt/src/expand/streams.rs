//! The operations that look across elements.
//!
//! Afterward an offset's edges and a look-up's out-of-range elements are all masked in the open, so that
//! the buffers which the scheduler makes of them may hold anything there.

use smallvec::SmallVec;
use tybec_ir::{Cond, Edge, Graph, Int, Length, Op, Range, Value, bits_for};

use super::float::Floats;
use super::reduce::{Groups, reduce};
use super::{arith, carrier};
use crate::exact::{EXACT, Exact};

pub fn node(exact: &mut Exact, floats: &mut Floats, old: &Graph, value: Value, operands: &[Value]) -> Value {
    let (op, ty, length) = (old.op(value), old.ty(value), old.length(value));
    let mut source = |position: usize| exact.wrap(operands[position], Some(carrier(ty)));
    match op {
        Op::Const(id) => exact.constant(carrier(ty).wrap(old.constant(id))),
        Op::Within { from, to } => within(exact, from, to, length),
        Op::Read(_) | Op::Scalar(_) => {
            let input = exact.raw(|builder| builder.copy(old, value, ty.as_int(), &[]));
            exact.wrap(input, Some(carrier(ty)))
        }
        Op::Arith(operation) => {
            let types: SmallVec<[_; 3]> =
                old.operands(value).iter().map(|&operand| old.ty(operand)).collect();
            arith(exact, floats, operation, ty, operands, &types)
        }
        Op::Index { stride, last } => index(exact, stride, last, length),
        Op::SEAM => {
            let source = source(0);
            carry(exact, op, length, source, None)
        }
        Op::Offset { by, edge } => {
            let source = source(0);
            let moved = offset(exact, source, by, length);
            if edge == Edge::Zero { zero_past_ends(exact, moved, by, length) } else { moved }
        }
        Op::Reduce { fold, size, window } => {
            let lanes: Vec<Value> = (0..operands.len()).map(source).collect();
            let groups = Groups { size, count: length };
            let totals = reduce(exact, floats, groups, (fold, window), ty, &lanes);
            if size == 1 {
                totals
            } else {
                carry(exact, Op::Split { lanes: size, lane: size - 1 }, length, totals, None)
            }
        }
        Op::Repeat(1) | Op::Tile(1) | Op::Split { lanes: 1, .. } => source(0),
        Op::Repeat(_) | Op::Split { .. } | Op::Resize { .. } => {
            let source = source(0);
            carry(exact, op, length, source, None)
        }
        Op::Tile(_) => {
            let (source, size) = (source(0), old.operand_length(value, 0).elements(0) as u32);
            let position = index(exact, 1, size - 1, length);
            carry(exact, Op::Lookup { size }, length, source, Some(position))
        }
        Op::Lookup { size } => {
            let source = source(0);
            guarded(exact, operands[1], size, |exact, position| {
                carry(exact, op, length, source, Some(position))
            })
        }
        Op::Table(id) => guarded(exact, operands[0], old.table(id).len() as u32, |exact, position| {
            exact.entry(old.table(id).iter().map(|entry| carrier(ty).wrap(entry)), position)
        }),
        Op::Merge => {
            let lanes: Vec<Value> = (0..operands.len()).map(source).collect();
            let repeat = Op::Repeat(lanes.len() as u32);
            let held: Vec<Value> =
                lanes.iter().map(|&lane| carry(exact, repeat, length, lane, None)).collect();
            let phase = index(exact, 1, lanes.len() as u32 - 1, length);
            exact.pick(phase, &held, EXACT)
        }
    }
}

/// The new node for an offset that closes a recurrence, and what its users read.
pub fn feedback(exact: &mut Exact, old: &Graph, value: Value) -> (Value, Value) {
    let Op::Offset { by, edge } = old.op(value) else { unreachable!("only an offset closes a recurrence") };
    let feedback =
        exact.raw(|builder| builder.feedback(carrier(old.ty(value)), old.length(value), by, Edge::Unused));
    (
        feedback,
        if edge == Edge::Zero { zero_past_ends(exact, feedback, by, old.length(value)) } else { feedback },
    )
}

pub fn index(exact: &mut Exact, stride: u32, last: u32, length: Length) -> Value {
    exact.stream(Op::Index { stride, last }, length, &[], Range::new(0, last))
}

pub fn within(exact: &mut Exact, from: u32, to: u32, length: Length) -> Value {
    let end = length.count().unwrap_or(u32::MAX);
    let (is_all, is_none) = (from == 0 && to >= end, from >= to.min(end));
    exact.stream(Op::Within { from, to }, length, &[], Range::new(is_all, !is_none))
}

pub fn offset(exact: &mut Exact, source: Value, by: i32, length: Length) -> Value {
    if by == 0 { source } else { carry(exact, Op::Offset { by, edge: Edge::Unused }, length, source, None) }
}

fn zero_past_ends(exact: &mut Exact, moved: Value, by: i32, length: Length) -> Value {
    let inside = match (u32::try_from(by), length.count()) {
        (Ok(ahead), Some(count)) => within(exact, 0, count.saturating_sub(ahead), length),
        (Ok(_), None) => return moved,
        (Err(_), _) => within(exact, by.unsigned_abs(), u32::MAX, length),
    };
    exact.mask(inside, moved)
}

/// An operation that only moves elements about. Bits that are always zero go round its buffer.
fn carry(exact: &mut Exact, op: Op, length: Length, source: Value, position: Option<Value>) -> Value {
    if exact.length(source).is_uniform() {
        return source;
    }
    let zeros = exact.low_zeros(source);
    let payload = exact.shr(source, zeros);
    let operands: Vec<Value> = [payload].into_iter().chain(position).collect();
    let range = exact.range(payload).union(&Range::exactly(Int::ZERO));
    let moved = exact.stream(op, length, &operands, range);
    exact.shl(moved, zeros, EXACT)
}

/// What `read` finds at `index`, or zero unless that is below `size`.
fn guarded(
    exact: &mut Exact,
    index: Value,
    size: u32,
    read: impl FnOnce(&mut Exact, Value) -> Value,
) -> Value {
    let bits = bits_for((size - 1).into());
    let (position, excess) = (exact.field(index, 0, bits), exact.shr(index, bits));
    let (is_near, is_below) =
        (exact.compare_with(Cond::Eq, excess, 0), exact.compare_with(Cond::Lt, position, size));
    let (is_inside, entry) = (exact.and(is_near, is_below), read(exact, position));
    exact.mask(is_inside, entry)
}
