//! The operations that look across elements.
//!
//! Afterward an offset's edges and a look-up's out-of-range elements are all masked in the open, so that
//! the buffers which the scheduler makes of them may hold anything there.

use tybec_ir::{Building, Cond, Edge, Fold, Graph, Int, Length, Op, Range, Type, Value, bits_for};

use super::arith;
use crate::exact::{EXACT, Exact};

pub fn node(exact: &mut Exact, old: &Graph, value: Value, operands: &[Value]) -> Value {
    let (op, ty, length) = (old.op(value), old.ty(value), old.length(value));
    let mut source = |position: usize| exact.wrap(operands[position], Some(ty));
    match op {
        Op::Const(id) => exact.constant(old.constant(id).clone()),
        Op::Read(_) | Op::Scalar(_) | Op::Within { .. } => {
            exact.raw(|builder| builder.copy(old, value, ty, &[]))
        }
        Op::Arith(operation) => arith(exact, operation, Some(ty), ty, operands),
        Op::Index { stride, last } => index(exact, stride, last, length),
        Op::Offset { by, .. } => {
            let source = source(0);
            let moved = offset(exact, source, by, length);
            zero_past_ends(exact, moved, by, length)
        }
        Op::Reduce { fold, size } => {
            let source = source(0);
            reduce(exact, fold, ty, source, size, length)
        }
        Op::Repeat(1) | Op::Tile(1) | Op::Split { lanes: 1, .. } => source(0),
        Op::Repeat(_) | Op::Split { .. } => {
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
            let reachable = usize::try_from(&exact.range(position).high).map_or(usize::MAX, |high| high + 1);
            let entries = &old.table(id)[..reachable.min(old.table(id).len())];
            let range = Range::around(entries.iter().cloned().chain([Int::ZERO]));
            let entry = exact.raw(|builder| builder.lookup_constant(range.ty(), entries.into(), position));
            exact.assume(entry, range)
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
    let Op::Offset { by, .. } = old.op(value) else { unreachable!("only an offset closes a recurrence") };
    let feedback = exact.raw(|builder| builder.feedback(old.ty(value), old.length(value), by, Edge::Unused));
    (feedback, zero_past_ends(exact, feedback, by, old.length(value)))
}

fn index(exact: &mut Exact, stride: u32, last: u32, length: Length) -> Value {
    exact.stream(Op::Index { stride, last }, length, &[], Range::new(0, last))
}

fn within(exact: &mut Exact, from: u32, to: u32, length: Length) -> Value {
    let end = length.count().unwrap_or(u32::MAX);
    let (is_all, is_none) = (from == 0 && to >= end, from >= to.min(end));
    exact.stream(Op::Within { from, to }, length, &[], Range::new(is_all, !is_none))
}

fn offset(exact: &mut Exact, source: Value, by: i32, length: Length) -> Value {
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

/// A running total that restarts with each group, of which the last is kept.
///
/// If one step takes several cycles, the loop carries that many interleaved totals instead, and each
/// element is first combined with its predecessors by doubling, so an element still enters every cycle.
fn reduce(exact: &mut Exact, fold: Fold, ty: Type, source: Value, size: u32, groups: Length) -> Value {
    let length = groups.times(size).expect("that is the operand's length");
    let Range { low, high } = exact.range(source).clone();
    let (total_ty, identity) = match fold {
        Fold::Add => {
            let sums = Range::around([low * size, high * size, Int::ZERO]).ty();
            (if ty.holds(sums) { sums } else { ty }, Int::ZERO)
        }
        Fold::Mul => (ty, Int::ONE),
        Fold::Min => (exact.ty(source), high),
        Fold::Max => (exact.ty(source), low),
        Fold::And | Fold::Or | Fold::Xor => (exact.ty(source), fold.identity(exact.ty(source))),
    };
    let identity = exact.constant(identity);
    let extend = |exact: &mut Exact, total: Value, earlier: Value, distance: u32| {
        let is_in_group = if groups == Length::ONE {
            within(exact, distance, u32::MAX, length)
        } else {
            let (phase, distance) = (index(exact, 1, size - 1, length), exact.constant(distance));
            exact.compare(Cond::Le, distance, phase)
        };
        let earlier = exact.select(is_in_group, earlier, identity, EXACT);
        arith(exact, fold.arith(), Some(total_ty), total_ty, &[total, earlier])
    };
    let (mut total, mut distance, ways) = (source, 1, cycles_per_step(exact, fold, total_ty));
    while distance < ways.min(size) {
        let earlier = offset(exact, total, -(distance as i32), length);
        total = extend(exact, total, earlier, distance);
        distance *= 2;
    }
    if distance < size {
        let earlier =
            exact.raw(|builder| builder.feedback(total_ty, length, -(distance as i32), Edge::Unused));
        total = extend(exact, total, earlier, distance);
        exact.builder().close(earlier, total);
    }
    if size == 1 {
        total
    } else {
        carry(exact, Op::Split { lanes: size, lane: size - 1 }, groups, total, None)
    }
}

/// A safe estimate, from a trial build: stages are never packed full.
fn cycles_per_step(exact: &Exact, fold: Fold, ty: Type) -> u32 {
    const MOST: u32 = 64;
    let mut trial = Exact::new(exact.target, 0);
    let [restart, element, total] = [(0, Type::BIT), (1, ty), (2, ty)]
        .map(|(port, ty)| trial.raw(|builder| builder.node(Op::Read(port), ty, Length::ONE, &[])));
    let earlier = trial.mask(restart, total);
    let next = arith(&mut trial, fold.arith(), Some(ty), ty, &[element, earlier]);
    let (delay, budget) = (trial.arrival(next), exact.target.budget().max(1));
    if delay <= budget {
        1
    } else {
        (2 * delay + exact.target.memory.distributed_read).div_ceil(budget).min(MOST)
    }
}
