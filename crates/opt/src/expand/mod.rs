//! Leaves only what hardware has: adders, multiplexers, logic, DSP-sized products, and plain buffers.
//!
//! Reductions become recurrences, tiles become look-ups, and merges become multiplexers. Every value
//! is narrowed to its range on the way.

mod divide;
mod multiply;
mod shift;
mod streams;

use tybec_ir::target::Target;
use tybec_ir::{Arith, Cond, Design, Int, Range, Type, Value};

use crate::exact::{EXACT, Exact, Wrap};

pub fn expand(design: &Design, target: &Target) -> Design {
    let graph = &design.graph;
    design.rewrite(
        Exact::new(target, 2 * graph.len()),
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
        Arith::Convert(conversion) if conversion.saturate => {
            let [low, high] = [ty.lowest(), ty.highest()].map(|bound| exact.constant(bound));
            let raised = extreme(exact, false, a, low);
            extreme(exact, true, raised, high)
        }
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
    let choose = if least { Int::min } else { Int::max };
    let range = Range::new(
        choose(first.low.clone(), second.low.clone()),
        choose(first.high.clone(), second.high.clone()),
    );
    // Where the ranges only touch, `le` is decided and `lt` is not.
    let a_is_less = exact.compare(if first.high <= second.low { Cond::Le } else { Cond::Lt }, a, b);
    let (yes, no) = if least { (a, b) } else { (b, a) };
    let extreme = exact.select(a_is_less, yes, no, Some(range.ty()));
    exact.assume(extreme, range)
}

fn magnitude(exact: &mut Exact, value: Value) -> Value {
    let Range { low, high } = exact.range(value).clone();
    let (range, negative) = (Range::new(0, high.max(-low)), exact.is_negative(value));
    let magnitude = negate_if(exact, negative, value, Some(range.ty()));
    exact.assume(magnitude, range)
}

/// Inverts and increments, which is smaller than choosing between a value and its negation.
fn negate_if(exact: &mut Exact, condition: Value, value: Value, into: Wrap) -> Value {
    let fill = exact.wrap(condition, Some(Type::signed(1)));
    let inverted = exact.binary(Arith::Xor, value, fill, EXACT);
    exact.add(inverted, condition, into)
}
