//! Leaves only what hardware has: adders, multiplexers, logic, DSP-sized products, and plain buffers.
//!
//! Reductions become recurrences, tiles become look-ups, and merges become multiplexers. Every value
//! is narrowed to its range on the way.

mod divide;
mod multiply;
mod shift;
mod streams;

use tybec_ir::target::Target;
use tybec_ir::{Arith, Cond, Design, Range, Type, Value};

use crate::exact::{EXACT, Exact, Wrap};

pub fn expand(design: &Design, target: &Target) -> Design {
    let graph = &design.graph;
    design.rewrite(
        Exact::new(target, 4 * graph.len()),
        |exact, value| streams::feedback(exact, graph, value),
        |exact, value, operands| Some(streams::node(exact, graph, value, operands)),
    )
}

fn arith(exact: &mut Exact, arith: Arith, into: Wrap, ty: Type, operands: &[Value]) -> Value {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    match arith {
        Arith::Add | Arith::Sub | Arith::And | Arith::Or | Arith::Xor => exact.binary(arith, a, b, into),
        Arith::Mul => multiply::multiply(exact, a, b, into),
        Arith::Div => divide::quotient(exact, a, b, ty),
        Arith::Rem => divide::remainder(exact, a, b, into),
        Arith::Shl => shift::left(exact, a, b, ty),
        Arith::Shr => shift::right(exact, a, b, into),
        Arith::Min | Arith::Max => {
            let extreme = extreme(exact, arith == Arith::Min, a, b);
            exact.wrap(extreme, into)
        }
        Arith::Pow => multiply::power(exact, a, b, ty),
        Arith::Neg => exact.neg(a, into),
        Arith::Abs => {
            let magnitude = magnitude(exact, a);
            exact.wrap(magnitude, into)
        }
        Arith::Not => exact.primitive(Arith::Not, &[a], into),
        Arith::Sqrt => {
            let root = divide::square_root(exact, a);
            exact.wrap(root, into)
        }
        Arith::Fma => {
            let product = multiply::multiply(exact, a, b, into);
            exact.add(product, operands[2], into)
        }
        Arith::Cmp(cond) => exact.compare(cond, a, b),
        Arith::Select => {
            let condition = exact.compare_with(Cond::Ne, a, 0);
            exact.select(condition, b, operands[2], into)
        }
        Arith::Convert(conversion) if conversion.saturate => saturate(exact, a, ty),
        Arith::Convert(_) | Arith::Bitcast => exact.wrap(a, into),
        Arith::Slice(_) | Arith::Concat | Arith::Pick => unreachable!("only expansion makes it"),
        Arith::Rsqrt | Arith::Sin | Arith::Cos | Arith::Exp | Arith::Log => {
            unreachable!("it is not an integer operation")
        }
    }
}

/// The `least` of two values, or else the greatest.
fn extreme(exact: &mut Exact, least: bool, a: Value, b: Value) -> Value {
    let (first, second) = (exact.range(a).clone(), exact.range(b).clone());
    let range = exact.exact_range(if least { Arith::Min } else { Arith::Max }, &[a, b]);
    // Where the ranges only touch, `le` is decided and `lt` is not.
    let a_is_less = exact.compare(if first.high <= second.low { Cond::Le } else { Cond::Lt }, a, b);
    let (yes, no) = if least { (a, b) } else { (b, a) };
    let extreme = exact.select(a_is_less, yes, no, Some(range.ty()));
    exact.assume(extreme, range)
}

/// A value fits if its upper bits only repeat the sign that `ty` would give it, so no comparator is needed.
fn saturate(exact: &mut Exact, value: Value, ty: Type) -> Value {
    let (Range { low, high }, bounds) = (exact.range(value).clone(), Range::of(ty));
    let range = Range::around([low, high].map(|end| end.clamp(bounds.low.clone(), bounds.high.clone())));
    let (negative, excess) = (exact.is_negative(value), exact.shr(value, ty.signed_bits() - 1));
    let fill = if ty.is_signed() { exact.shr(value, exact.bits(value)) } else { exact.constant(0) };
    let (fits, [low, high]) =
        (exact.compare(Cond::Eq, excess, fill), [bounds.low, bounds.high].map(|end| exact.constant(end)));
    let bound = exact.select(negative, low, high, EXACT);
    let clamped = exact.select(fits, value, bound, Some(ty));
    exact.assume(clamped, range)
}

fn magnitude(exact: &mut Exact, value: Value) -> Value {
    let (range, negative) = (exact.exact_range(Arith::Abs, &[value]), exact.is_negative(value));
    let magnitude = negate_if(exact, negative, value, Some(range.ty()));
    exact.assume(magnitude, range)
}

/// Inverts and increments, which is smaller than choosing between a value and its negation.
fn negate_if(exact: &mut Exact, condition: Value, value: Value, into: Wrap) -> Value {
    let fill = exact.wrap(condition, Some(Type::signed(1)));
    let inverted = exact.binary(Arith::Xor, value, fill, EXACT);
    exact.add(inverted, condition, into)
}
