//! The evaluator: the definition of what a design computes. The constant folder is the same code.

mod elementary;
mod fixed;
mod float;
mod fused;
mod integer;
mod machine;
mod sum;
mod word;

use std::borrow::Cow;

use smallvec::SmallVec;

pub(crate) use self::word::Word;
use crate::plan::Plan;
use crate::{Arith, Column, Design, Int, Interface, Op, Type};

/// Runs a design once. There is a column for each input, and one comes back for each output.
///
/// A memory's column has its declared size and a scalar's has one element. Endless inputs have any one
/// length, and are taken to go on as zeros; beside them, a scalar may have a value for each element.
pub fn evaluate(design: &Design, inputs: &[Column]) -> Vec<Column> {
    let interface = &design.interface;
    let horizon = horizon(interface, inputs);
    let padded_horizon = design.padded_horizon(horizon);
    let inputs = pad(interface, inputs, padded_horizon);
    let arrays = interface.inputs.iter().chain(&interface.outputs).map(|array| array.ty);
    let working_bits = |value| match (design.graph.op(value), design.graph.ty(value)) {
        (Op::Arith(arith), ty) => fixed::working_bits(arith, ty),
        (Op::Reduce { fold, .. }, ty) => fixed::working_bits(fold.arith(), ty),
        (_, ty) => ty.signed_bits(),
    };
    let mut outputs =
        match design.graph.values().map(working_bits).chain(arrays.map(Type::signed_bits)).max().unwrap_or(0)
        {
            ..=64 => machine::run::<i64>(design, &inputs, padded_horizon),
            65..=128 => machine::run::<i128>(design, &inputs, padded_horizon),
            _ => machine::run::<Int>(design, &inputs, padded_horizon),
        };
    for (index, output) in outputs.iter_mut().enumerate() {
        output.resize(interface.output_elements(index, horizon) as usize, Int::ZERO);
    }
    outputs
}

/// The elements that [`evaluate`] holds in memory at once.
pub fn footprint(design: &Design, horizon: u64) -> u64 {
    let (interface, plan, horizon) = (&design.interface, Plan::new(design), design.padded_horizon(horizon));
    let stored =
        design.graph.values().filter(|&value| plan.stored[value]).map(|value| design.graph.length(value));
    let streams = stored.chain(interface.reads.iter().chain(&interface.writes).map(|stream| stream.length));
    let memories =
        interface.inputs.iter().chain(&interface.outputs).map(|array| array.size.map_or(1, u64::from));
    streams.map(|length| length.elements(horizon)).chain(memories).fold(0, u64::saturating_add)
}

/// The length of the endless inputs' data, or zero if there is none.
pub fn horizon(interface: &Interface, inputs: &[Column]) -> u64 {
    let endless = interface.reads.iter().find(|read| read.length.is_endless());
    endless.map_or(0, |read| inputs[read.array].len() as u64)
}

/// Lengthens the endless inputs: streams with zeros, and scalars with their last value.
pub fn pad<'a>(interface: &Interface, inputs: &'a [Column], horizon: u64) -> Vec<Cow<'a, Column>> {
    let mut padded: Vec<_> = inputs.iter().map(Cow::Borrowed).collect();
    for (index, column) in padded.iter_mut().enumerate() {
        if interface.input_is_endless(index) && column.len() as u64 != horizon {
            let is_scalar = interface.inputs[index].size.is_none();
            let filler = if is_scalar { column.get(column.len() - 1) } else { Int::ZERO };
            column.to_mut().resize(horizon as usize, filler);
        }
    }
    padded
}

/// The result of an operation on constants, unless it has no definition.
pub fn fold(arith: Arith, ty: Type, operands: &[(&Int, Type)]) -> Option<Int> {
    if (arith.is_elementary(ty) && !crate::elementary::supports(ty)) || matches!(arith, Arith::Unit(_)) {
        return None;
    }
    let blocks: SmallVec<[_; 3]> =
        operands.iter().map(|&(value, ty)| (std::slice::from_ref(value), ty)).collect();
    let mut result = Int::ZERO;
    apply(arith, ty, &blocks, std::slice::from_mut(&mut result));
    Some(result)
}

/// Computes a block of results. Each operand is a block of the same size, with its type.
fn apply<W: Word>(arith: Arith, ty: Type, operands: &[(&[W], Type)], out: &mut [W]) {
    let source = operands[0].1;
    match (arith, source) {
        (Arith::Select | Arith::Bitcast, _) => integer::apply(arith, ty, operands, out),
        (Arith::Convert(conversion), _) if !(source.is_int() && ty.is_int()) => {
            fixed::convert(conversion, ty, operands[0], out)
        }
        _ if arith.is_elementary(ty) => elementary::apply(arith, ty, operands, out),
        (_, Type::Int { .. }) => integer::apply(arith, ty, operands, out),
        (_, Type::Fixed { .. }) => fixed::apply(arith, ty, operands, out),
        (_, Type::Float { .. }) => {
            float::apply(arith, source.format().expect("it is a float"), operands, out)
        }
    }
}
