//! Algebraic identities. The builder adds constant folding and sharing, and rewriting drops dead code.

use tybec_ir::{Arith, Builder, Cond, Design, Edge, Finite, Fold, Format, Int, Length, Op, Type, Value};

use crate::log2_exact;

pub fn simplify(design: &Design) -> Design {
    let graph = &design.graph;
    design.replace_some(|builder, value, operands| match graph.op(value) {
        Op::Arith(arith) => Some(simplified(builder, arith, graph.ty(value), operands)),
        op => stream(builder, op, graph.ty(value), graph.length(value), operands),
    })
}

/// The operation, or something simpler with the same result. Its operands are simplified already.
pub(crate) fn simplified(builder: &mut Builder, arith: Arith, ty: Type, operands: &[Value]) -> Value {
    let all_integers = ty.is_int() && operands.iter().all(|&operand| builder.ty(operand).is_int());
    let simpler = match (arith, operands) {
        (Arith::Select, &[condition, yes, no]) => match builder.as_constant(condition) {
            Some(condition) => Some(if condition.is_zero() { no } else { yes }),
            None => (yes == no).then_some(yes),
        },
        _ if let Some(format) = ty.format() => float(builder, arith, format, operands),
        _ if !all_integers => None,
        (_, &[a]) => unary(builder, arith, ty, a),
        (_, &[a, b]) if a == b => with_itself(builder, arith, ty, a),
        (_, &[a, b]) => match (builder.as_constant(a).cloned(), builder.as_constant(b).cloned()) {
            (None, Some(constant)) => with_constant(builder, arith, ty, a, constant),
            (Some(constant), None) if arith.is_commutative() => {
                with_constant(builder, arith, ty, b, constant)
            }
            (Some(constant), None) if constant.is_zero() => match arith {
                Arith::Sub => Some(simplified(builder, Arith::Neg, ty, &[b])),
                Arith::Shl | Arith::Shr | Arith::Rem => Some(a),
                _ => None,
            },
            _ => None,
        },
        (Arith::Fma, &[a, b, c]) => {
            let product = simplified(builder, Arith::Mul, ty, &[a, b]);
            Some(simplified(builder, Arith::Add, ty, &[product, c]))
        }
        _ => None,
    };
    simpler.unwrap_or_else(|| builder.arith(arith, ty, operands))
}

/// Few identities hold for every float, as arithmetic changes a NaN's bits and zeros have signs.
fn float(builder: &mut Builder, arith: Arith, format: Format, operands: &[Value]) -> Option<Value> {
    let (ty, a) = (format.ty(), operands[0]);
    let negation_of = |value| Some(builder.as_arith(value, Arith::Neg)?[0]);
    let factor = match (arith, operands) {
        (Arith::Neg, _) => return negation_of(a),
        (Arith::Add | Arith::Sub, &[_, b]) if let Some(b) = negation_of(b) => {
            return Some(builder.arith(
                if arith == Arith::Add { Arith::Sub } else { Arith::Add },
                ty,
                &[a, b],
            ));
        }
        (Arith::Add, &[_, b]) if let Some(a) = negation_of(a) => {
            return Some(builder.arith(Arith::Sub, ty, &[b, a]));
        }
        (Arith::Add, &[_, b]) if a == b => format.nearest(2.0),
        (Arith::Div, &[_, b]) => {
            let divisor = format
                .finite(Some(format.bits(builder.as_constant(b)?)).filter(|&bits| format.is_normal(bits))?)?;
            let exponent = -divisor.exponent - format.fraction as i32;
            let reciprocal = format.round(Finite { significand: 1, exponent, ..divisor });
            (divisor.significand.is_power_of_two() && format.is_normal(reciprocal)).then_some(reciprocal)?
        }
        _ => return None,
    };
    let factor = builder.constant(ty, factor);
    Some(builder.arith(Arith::Mul, ty, &[a, factor]))
}

fn unary(builder: &mut Builder, arith: Arith, ty: Type, a: Value) -> Option<Value> {
    match arith {
        Arith::Convert(_) | Arith::Bitcast if builder.ty(a) == ty => Some(a),
        Arith::Abs if !ty.is_signed() => Some(a),
        Arith::Neg | Arith::Not => Some(builder.as_arith(a, arith)?[0]),
        _ => None,
    }
}

fn with_itself(builder: &mut Builder, arith: Arith, ty: Type, a: Value) -> Option<Value> {
    match arith {
        Arith::And | Arith::Or | Arith::Min | Arith::Max => Some(a),
        Arith::Sub | Arith::Xor | Arith::Rem | Arith::Cmp(Cond::Ne | Cond::Lt) => {
            Some(builder.constant(ty, 0))
        }
        Arith::Cmp(Cond::Eq | Cond::Le) => Some(builder.constant(ty, 1)),
        Arith::Add => Some(by_constant(builder, Arith::Shl, ty, a, Int::ONE)),
        _ => None,
    }
}

fn with_constant(builder: &mut Builder, arith: Arith, ty: Type, a: Value, constant: Int) -> Option<Value> {
    let (raw, all_ones) = (ty.raw(&constant), ty.wrap(&Int::NEG_ONE));
    if let Some(fold) = arith.fold() {
        let absorbing = match fold {
            Fold::Add | Fold::Xor => None,
            Fold::Mul | Fold::And => Some(Int::ZERO),
            Fold::Or => Some(all_ones.clone()),
            Fold::Min => Some(ty.lowest()),
            Fold::Max => Some(ty.highest()),
        };
        if constant == fold.identity(ty) {
            return Some(a);
        } else if Some(&constant) == absorbing.as_ref() {
            return Some(builder.constant(ty, constant));
        }
    }
    Some(match arith {
        Arith::Sub => by_constant(builder, Arith::Add, ty, a, -constant),
        Arith::Xor if constant == all_ones => simplified(builder, Arith::Not, ty, &[a]),
        Arith::Mul if constant == all_ones => simplified(builder, Arith::Neg, ty, &[a]),
        Arith::Mul => by_constant(builder, Arith::Shl, ty, a, log2_exact(&raw)?.into()),
        Arith::Div if constant.is_zero() => builder.constant(ty, all_ones),
        Arith::Rem | Arith::Shl | Arith::Shr if constant.is_zero() => a,
        Arith::Div | Arith::Pow if constant.is_one() => a,
        Arith::Rem if constant.is_one() => builder.constant(ty, 0),
        Arith::Div if !ty.is_signed() => by_constant(builder, Arith::Shr, ty, a, log2_exact(&raw)?.into()),
        Arith::Rem if !ty.is_signed() => {
            by_constant(builder, Arith::And, ty, a, log2_exact(&raw).map(|_| raw - 1)?)
        }
        Arith::Pow if constant.is_zero() => builder.constant(ty, 1),
        Arith::Pow if constant == Int::from(2) => builder.arith(Arith::Mul, ty, &[a, a]),
        Arith::Shl | Arith::Shr => return shift(builder, arith, ty, a, raw),
        _ => return None,
    })
}

/// Counts are added as exact numbers, so that two shifts never merge into one that wraps.
fn shift(builder: &mut Builder, arith: Arith, ty: Type, a: Value, count: Int) -> Option<Value> {
    let inner =
        builder.as_arith(a, arith).and_then(|inner| Some((inner[0], ty.raw(builder.as_constant(inner[1])?))));
    let (source, count) = inner.map_or((a, count.clone()), |(source, earlier)| (source, earlier + count));
    let last = Int::from(ty.bits() - 1);
    if count > last && (arith == Arith::Shl || !ty.is_signed()) {
        return Some(builder.constant(ty, 0));
    }
    let count = builder.constant(ty, count.min(last));
    Some(builder.arith(arith, ty, &[source, count]))
}

fn by_constant(builder: &mut Builder, arith: Arith, ty: Type, a: Value, constant: Int) -> Value {
    let constant = builder.constant(ty, constant);
    match builder.as_constant(constant).cloned().and_then(|bits| with_constant(builder, arith, ty, a, bits)) {
        Some(simpler) => simpler,
        None => builder.arith(arith, ty, &[a, constant]),
    }
}

/// Identities of the operations that look across elements.
fn stream(builder: &mut Builder, op: Op, ty: Type, length: Length, operands: &[Value]) -> Option<Value> {
    let Some(&source) = operands.first() else {
        return matches!(op, Op::Index { last: 0, .. }).then(|| builder.constant(ty, 0));
    };
    let is_zero = builder.as_constant(source).is_some_and(Int::is_zero);
    let inner = builder.operands(source).first().copied();
    match (op, builder.op(source)) {
        (Op::Offset { by: 0, .. } | Op::Repeat(1) | Op::Tile(1) | Op::Split { lanes: 1, .. }, _) => {
            Some(source)
        }
        (Op::Reduce { size: 1, .. }, _) if ty.is_int() => Some(source),
        (Op::Repeat(_) | Op::Tile(_) | Op::Split { .. }, _) if builder.length(source).is_uniform() => {
            Some(source)
        }
        (Op::Offset { by, .. }, _)
            if is_zero || length.count().is_some_and(|count| by.unsigned_abs() >= count) =>
        {
            Some(builder.constant(ty, 0))
        }
        // Offsets in opposite directions do not cancel: the first has put zeros at one end.
        (Op::Offset { by, edge: Edge::Zero }, Op::Offset { by: earlier, edge: Edge::Zero })
            if by.signum() == earlier.signum() =>
        {
            let by = by.checked_add(earlier).filter(|by| by.unsigned_abs() <= 1 << 30)?;
            Some(builder.node(Op::Offset { by, edge: Edge::Zero }, ty, length, &[inner?]))
        }
        (Op::Repeat(factor), Op::Repeat(earlier)) => {
            Some(builder.node(Op::Repeat(factor.checked_mul(earlier)?), ty, length, &[inner?]))
        }
        (Op::Repeat(_) | Op::Tile(_), Op::Index { .. }) => lengthened_index(builder, op, length, source),
        (Op::Repeat(_) | Op::Tile(_), Op::Table(id)) => {
            let index = lengthened_index(builder, op, length, inner?)?;
            Some(builder.lookup_constant(ty, builder.table(id).clone(), index))
        }
        (Op::Split { lanes, lane }, Op::Merge) => {
            let merged = builder.operands(source);
            (merged.len() == lanes as usize).then(|| merged[lane as usize])
        }
        (Op::Merge, Op::Split { lanes, .. }) => {
            let is_lane = |(&part, lane)| {
                builder.op(part) == Op::Split { lanes, lane } && Some(builder.operands(part)[0]) == inner
            };
            inner.filter(|_| operands.len() == lanes as usize && operands.iter().zip(0..).all(is_lane))
        }
        _ => None,
    }
}

/// A repeated or tiled counter is another counter, which needs no buffer.
fn lengthened_index(builder: &mut Builder, op: Op, length: Length, index: Value) -> Option<Value> {
    let Op::Index { stride, last } = builder.op(index) else { return None };
    let period = u64::from(stride) * (u64::from(last) + 1);
    let stride = match op {
        Op::Repeat(factor) => stride.checked_mul(factor)?,
        _ => builder.length(index).elements(0).is_multiple_of(period).then_some(stride)?,
    };
    Some(builder.node(Op::Index { stride, last }, builder.ty(index), length, &[]))
}
