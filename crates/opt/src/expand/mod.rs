//! Leaves only what hardware has: adders, multiplexers, logic, DSP-sized products, and plain buffers.
//!
//! Floats become integers, reductions become recurrences, tiles become look-ups, and merges become multiplexers. Every value
//! is narrowed to its range on the way.

mod divide;
mod elementary;
mod fixed;
mod float;
mod multiply;
mod reduce;
mod shift;
mod streams;

use tybec_ir::target::Target;
use tybec_ir::units::Function;
use tybec_ir::{
    Arith, Array, Building, Cond, Design, Interface, Length, Op, Origin, Range, Routine, Stream, Type, Value,
};

use self::float::{Floats, Mode};
use crate::exact::{EXACT, Exact, Wrap};

pub fn expand(design: &Design, target: &Target) -> Design {
    let (graph, mut floats) = (&design.graph, Floats::default());
    design.rewrite(
        Exact::new(Some(target), 4 * graph.len()),
        |exact, value| streams::feedback(exact, graph, value),
        |exact, value, operands| Some(streams::node(exact, &mut floats, graph, value, operands)),
    )
}

/// One operation, for a processor that lacks it.
pub fn routine(operation: Arith, ty: Type, types: &[Type]) -> Routine {
    let mut exact = Exact::new(None, 0);
    let parameter = |(&ty, nth): (&Type, u32)| {
        exact.raw(|builder| builder.node(Op::Read(nth), carrier(ty), Length::ONE, &[]))
    };
    let operands: Vec<Value> = types.iter().zip(0..).map(parameter).collect();
    let result = arith(&mut exact, &mut Floats::default(), operation, ty, &operands, types);
    Routine { graph: exact.finish(), result }
}

/// A shared unit, as a design with an endless input for each port.
pub fn unit(function: &Function, origin: Origin, target: &Target) -> Design {
    let (mut exact, ports) = (Exact::new(Some(target), 0), function.ports());
    exact.builder().origin = origin;
    let read = |(&ty, nth): (&Type, u32)| {
        exact.raw(|builder| builder.node(Op::Read(nth), carrier(ty), Length::ENDLESS, &[]))
    };
    let operands: Vec<Value> = ports.iter().zip(0..).map(read).collect();
    let result = match *function {
        Function::Plain { arith: operation, ty, .. } => {
            arith(&mut exact, &mut Floats::default(), operation, ty, &operands, &ports)
        }
        Function::Hybrid(hybrid) => float::hybrid(&mut exact, hybrid, &operands),
    };
    let port = |(array, &ty): (usize, &Type)| {
        let (name, ty) = (array.to_string(), carrier(ty));
        let stream = Stream {
            name: name.clone(),
            ty,
            array,
            start: 0,
            stride: 1,
            length: Length::ENDLESS,
            lanes: 1,
            origin,
        };
        (Array { name, ty, size: Some(1), origin }, stream)
    };
    let ((inputs, reads), (output, write)) =
        (ports.iter().enumerate().map(port).unzip(), port((0, &function.result())));
    Design::new(
        exact.finish(),
        Interface { inputs, reads, outputs: vec![output], writes: vec![write] }.into(),
        vec![result],
    )
}

/// The integer type that stands for `ty`. A float's bits are unsigned, so that a known sign narrows them.
fn carrier(ty: Type) -> Type {
    Type::int(ty.bits(), ty.is_signed() && !ty.is_float())
}

/// An operation with the result type `ty`, on operands that stand for these `types`.
fn arith(
    exact: &mut Exact,
    floats: &mut Floats,
    arith: Arith,
    ty: Type,
    operands: &[Value],
    types: &[Type],
) -> Value {
    let (a, source) = (operands[0], types[0]);
    match (arith, source.format(), ty.format()) {
        (Arith::Unit(_), ..) => exact.raw(|builder| builder.arith(arith, carrier(ty), operands)),
        (Arith::Concat, ..) => {
            let fields: Vec<_> = operands.iter().zip(types).map(|(&part, ty)| (part, ty.bits())).collect();
            let whole = exact.concat(&fields[..fields.len() - 1], operands[fields.len() - 1]);
            exact.wrap(whole, Some(ty))
        }
        (Arith::Select | Arith::Bitcast, ..) => integer(exact, arith, carrier(ty), operands),
        (Arith::Convert(conversion), None, None) => fixed::convert(exact, conversion, a, source.places(), ty),
        (Arith::Convert(_), None, Some(to)) => {
            floats.keep(float::convert::from_whole(exact, a, source.places(), to))
        }
        (Arith::Convert(conversion), Some(from), to) => {
            let parts = floats.parts(exact, Mode::ieee(from), a);
            match to {
                Some(to) => floats.keep(float::convert::between(exact, parts, to)),
                None => float::convert::to_whole(exact, parts, ty, conversion.nearest),
            }
        }
        _ if arith.is_elementary(ty) => elementary::apply(exact, arith, ty, operands),
        (_, Some(format), _) => floats.arith(exact, arith, format, operands),
        _ if ty.is_int() => integer(exact, arith, ty, operands),
        _ => fixed::arith(exact, arith, ty, operands, types[types.len() - 1]),
    }
}

fn integer(exact: &mut Exact, arith: Arith, ty: Type, operands: &[Value]) -> Value {
    let (a, b, into) = (operands[0], operands[operands.len().min(2) - 1], Some(ty));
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
        Arith::Bitcast => exact.wrap(a, into),
        Arith::Slice(from) => exact.slice(a, from.into(), into),
        Arith::Concat | Arith::Pick | Arith::Unit(_) => unreachable!("no operation is made of it"),
        Arith::Rsqrt
        | Arith::Sin
        | Arith::Cos
        | Arith::Exp
        | Arith::Log
        | Arith::Convert(_)
        | Arith::Flushed(_)
        | Arith::Fused(_) => {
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
    let inverted = exact.invert_if(condition, value, EXACT);
    exact.add(inverted, condition, into)
}
