//! Splits carry chains and comparisons that alone would take more than a clock period.

use tybec_ir::target::{Primitive, Target};
use tybec_ir::{Arith, Cond, Design, Op, Type, Value};

use crate::exact::{EXACT, Exact, Wrap, delay};

/// Narrower segments cost many registers and gain almost no time.
const NARROWEST: u32 = 4;

/// `None` if every operation of the expanded `design` fits already.
pub fn cut(design: &Design, target: &Target) -> Option<Design> {
    let graph = &design.graph;
    let fits = |primitive, bits| target.delay(Some((primitive, bits))) <= target.budget();
    // A segment also has a carry in and a carry out.
    let segment =
        (NARROWEST..4096).take_while(|&bits| fits(Primitive::Add, bits + 2)).last().unwrap_or(NARROWEST);
    let is_too_slow = |value: Value| {
        let widest = graph.operands(value).iter().map(|&operand| graph.bits(operand)).max();
        matches!(graph.op(value), Op::Arith(Arith::Add | Arith::Sub | Arith::Cmp(_)))
            && widest > Some(segment)
            && delay(graph, target, value) > target.budget()
    };
    if !design.order().values().iter().any(|&value| is_too_slow(value)) {
        return None;
    }
    Some(design.rewrite(
        Exact::new(Some(target), graph.len()),
        |exact, value| {
            let feedback = exact.raw(|builder| builder.reopen(graph, value, graph.ty(value)).0);
            (feedback, feedback)
        },
        |exact, value, operands| {
            let ty = graph.ty(value);
            let pieces = match (graph.op(value), operands) {
                (Op::Arith(arith), &[a, b]) if is_too_slow(value) => split(exact, arith, a, b, ty, segment),
                (Op::Arith(Arith::Concat), _) => {
                    let (&top, lower) = operands.split_last()?;
                    let fields: Vec<_> = lower.iter().map(|&part| (part, exact.bits(part))).collect();
                    let whole = exact.concat(&fields, top);
                    exact.wrap(whole, Some(ty))
                }
                _ => return Some(exact.raw(|builder| builder.copy(graph, value, ty, operands))),
            };
            // A concatenation that uses the value counts on its width.
            Some(if exact.ty(pieces) == ty {
                pieces
            } else {
                exact.raw(|builder| builder.arith(Arith::Slice(0), ty, &[pieces]))
            })
        },
    ))
}

fn split(exact: &mut Exact, arith: Arith, a: Value, b: Value, ty: Type, segment: u32) -> Value {
    let mut is_less = |a, b| {
        let difference = ripple(exact, Arith::Sub, a, b, EXACT, segment);
        exact.is_negative(difference)
    };
    let (result, inverted) = match arith {
        Arith::Cmp(Cond::Lt) => (is_less(a, b), false),
        Arith::Cmp(Cond::Le) => (is_less(b, a), true),
        Arith::Cmp(cond) => (differs(exact, a, b, segment), cond == Cond::Eq),
        _ => (ripple(exact, arith, a, b, Some(ty), segment), false),
    };
    if inverted { exact.not(result) } else { result }
}

/// An `Add` or a `Sub`, a segment at a time. The carry enters as an extra lowest bit of the operands.
fn ripple(exact: &mut Exact, arith: Arith, a: Value, b: Value, into: Wrap, segment: u32) -> Value {
    let bits = exact.bits(a).max(exact.bits(b)).min(into.map_or(u32::MAX, Type::bits));
    let (filler, mut carry) = (exact.constant(arith == Arith::Add), None);
    let (mut fields, mut from) = (Vec::new(), 0);
    loop {
        let is_top = from + segment >= bits;
        let [a, b] =
            [a, b].map(|operand| exact.slice(operand, from, (!is_top).then_some(Type::unsigned(segment))));
        let rest = into.filter(|_| is_top).map(|ty| Type::int(ty.bits() - from, ty.is_signed()));
        let part = match carry {
            None => exact.binary(arith, a, b, rest),
            Some(carry) => {
                let (a, b) = (exact.concat(&[(filler, 1)], a), exact.concat(&[(carry, 1)], b));
                let doubled =
                    exact.binary(arith, a, b, rest.map(|ty| Type::int(ty.bits() + 1, ty.is_signed())));
                exact.shr(doubled, 1)
            }
        };
        if is_top {
            return exact.concat(&fields, part);
        }
        fields.push((part, segment));
        (carry, from) = (Some(exact.field(part, segment, 1)), from + segment);
    }
}

fn differs(exact: &mut Exact, a: Value, b: Value, segment: u32) -> Value {
    let bits = exact.ty(a).join(exact.ty(b)).bits();
    let part = |from| {
        let [a, b] = [a, b].map(|operand| exact.field(operand, from, segment.min(bits - from)));
        (exact.compare(Cond::Ne, a, b), 1)
    };
    let parts: Vec<(Value, u32)> = (0..bits).step_by(segment as usize).map(part).collect();
    let zero = exact.constant(0);
    let flags = exact.concat(&parts, zero);
    if exact.bits(flags) > segment {
        differs(exact, flags, zero, segment)
    } else {
        exact.compare(Cond::Ne, flags, zero)
    }
}
