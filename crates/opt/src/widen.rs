//! The same design in a wider format, as a measure of its rounding errors.

use std::sync::Arc;

use tybec_ir::{Arith, Builder, Design, Format, Interface, Op, Type, Value, Window, elementary, eval};

/// Types with up to this many significant bits are measured against binary64.
const NARROW_BITS: u32 = 40;

/// `design` with all its floats and fixed-point numbers in one format that is wider than any, if there is one.
///
/// Inputs keep their types and constants their values, so that only the arithmetic differs.
pub fn widen(design: &Design) -> Option<(Design, Format)> {
    let (graph, outputs) = (&design.graph, &design.interface.outputs);
    let types = graph.values().map(|value| graph.ty(value)).chain(outputs.iter().map(|output| output.ty));
    let needs = |ty: Type| match ty.format() {
        Some(format) if format.exponent > Format::BINARY64.exponent => {
            format.precision().max(NARROW_BITS + 1)
        }
        format => format.map_or(ty.bits(), Format::precision),
    };
    let format = match types.filter(|ty| !ty.is_int()).map(needs).max()? {
        ..=NARROW_BITS => Format::BINARY64,
        bits => Some(Format::BINARY128).filter(|widest| bits < widest.precision())?,
    };
    let wide = |ty: Type| if ty.is_int() { ty } else { format.ty() };
    let mut widened = design.rewrite(
        Builder::with_capacity(graph.len()),
        |builder, value| builder.reopen(graph, value, wide(graph.ty(value))),
        |builder, value, operands| {
            let (ty, length) = (graph.ty(value), graph.length(value));
            Some(match graph.op(value) {
                Op::Arith(Arith::Convert(conversion))
                    if conversion.saturate && !ty.is_int() && !ty.is_float() =>
                {
                    let source = convert(builder, operands[0], wide(ty));
                    [(Arith::Max, ty.lowest()), (Arith::Min, ty.highest())].into_iter().fold(
                        source,
                        |value, (arith, end)| {
                            let end = builder.constant(ty, end);
                            let end = convert(builder, end, wide(ty));
                            builder.arith(arith, wide(ty), &[value, end])
                        },
                    )
                }
                Op::Table(id) => {
                    let entry = |entry| {
                        eval::fold(Arith::CONVERT, wide(ty), &[(entry, ty)]).expect("conversions fold")
                    };
                    builder.lookup_constant(
                        wide(ty),
                        graph.table(id).iter().map(entry).collect(),
                        operands[0],
                    )
                }
                Op::Reduce { fold, size, .. } if fold.arith().accepts(wide(ty)) => {
                    builder.node(Op::Reduce { fold, size, window: Window::ALL }, wide(ty), length, operands)
                }
                op if reads_bits(op, wide(ty)) => {
                    let narrow = |(&new, &old): (&Value, &Value)| convert(builder, new, graph.ty(old));
                    let operands: Vec<Value> =
                        operands.iter().zip(graph.operands(value)).map(narrow).collect();
                    let result = builder.copy(graph, value, ty, &operands);
                    convert(builder, result, wide(ty))
                }
                _ => builder.copy(graph, value, wide(ty), operands),
            })
        },
    );
    let mut interface = Interface::clone(&design.interface);
    interface.outputs.iter_mut().for_each(|output| output.ty = wide(output.ty));
    interface.writes.iter_mut().for_each(|write| write.ty = wide(write.ty));
    widened.interface = Arc::new(interface);
    Some((widened, format))
}

/// Whether the operation needs its own types, where its result would otherwise be `wide`.
fn reads_bits(op: Op, wide: Type) -> bool {
    match op {
        Op::Arith(arith) if arith.is_elementary(wide) => !elementary::supports(wide),
        Op::Arith(arith) => arith == Arith::Bitcast || !arith.accepts(wide),
        _ => op.is_input() || matches!(op, Op::Const(_) | Op::Reduce { .. }),
    }
}

fn convert(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder.ty(value) == ty { value } else { builder.arith(Arith::CONVERT, ty, &[value]) }
}
