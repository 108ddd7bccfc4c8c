//! A program as a design.

use std::sync::Arc;

use tybec_ir::{Array, Builder, Design, Interface, Length, Op as Node, Origin, Stream, Type, Value};
use tybec_isel::{Call, InstructionSet, Tiled, cast};

use crate::Polynomial;
use crate::program::{Op, Program};

/// It has an input for each variable and the output `y`, of `count` elements each.
pub fn tiled(polynomial: &Polynomial, program: &Program, set: &Arc<InstructionSet>, count: u32) -> Tiled {
    let (mut builder, mut calls) = (Builder::with_capacity(2 * program.steps.len()), Vec::new());
    let (bits, length, origin) = (polynomial.bits, Length::finite(count), Origin(0));
    builder.origin = origin;
    let port = |array: usize, name: &str, ty| {
        let stream = Stream { name: name.into(), ty, array, start: 0, stride: 1, length, lanes: 1, origin };
        (Array { name: name.into(), ty, size: Some(count), origin }, stream)
    };
    // All of `x`, then all of `z`.
    let mut variables: Vec<_> =
        polynomial.variables.iter().flat_map(|group| group.iter().enumerate()).collect();
    variables.sort_by_key(|(nth, _)| *nth);
    let (inputs, reads) =
        variables.iter().enumerate().map(|(at, (_, each))| port(at, &each.name, each.ty)).unzip();

    let mut values: Vec<Value> = Vec::new();
    for step in &program.steps {
        let (ty, of) = (step.ty(bits), |value: &Value| values[value.position()]);
        let value = match (step.op, &step.tile) {
            (Op::Variable(group, nth), _) => {
                let read = Node::Read((nth * polynomial.variables.len() + group) as u32);
                let input = builder.node(read, polynomial.variables[group][nth].ty, length, &[]);
                cast(&mut builder, input, ty)
            }
            (Op::Constant { units, .. }, _) => builder.constant(ty, units),
            (_, None) => of(&step.operands[0]),
            (_, Some((tile, _))) => {
                let call = Call {
                    instruction: tile.instruction,
                    ty: set.instructions[tile.instruction].ty().unwrap_or(ty),
                };
                let word = |value| cast(&mut builder, of(value), call.ty);
                let operands: Vec<Value> = tile.inputs.iter().chain(&tile.immediates).map(word).collect();
                call.emit(&mut builder, &mut calls, ty, &operands)
            }
        };
        values.push(value);
    }
    let result = program.result();
    let ty = Type::Fixed { bits: bits as u8, fraction: result.fraction as u8, signed: result.signed };
    let ((output, write), y) = (port(0, "y", ty), cast(&mut builder, values[values.len() - 1], ty));
    let interface = Interface { inputs, reads, outputs: vec![output], writes: vec![write] };
    Tiled { design: Design::new(builder.finish(), interface.into(), vec![y]), set: set.clone(), calls }
}
