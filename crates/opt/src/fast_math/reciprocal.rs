//! Replaces divisions with products by a reciprocal, where that is shared or is a constant.

use tybec_ir::{Arith, Design, Op, Value, ValueMap};

pub fn share(design: &Design) -> Design {
    let graph = &design.graph;
    let is_arithmetic =
        |value: Value| matches!(graph.op(value), Op::Arith(arith) if arith.rounding().is_some());
    let (mut divisions, mut has_neighbour) = (ValueMap::<u32>::new(), ValueMap::<bool>::new());
    for &value in design.order().values().iter().filter(|&&value| is_arithmetic(value)) {
        for &operand in graph.operands(value).iter().filter(|&&operand| is_arithmetic(operand)) {
            (has_neighbour[value], has_neighbour[operand]) = (true, true);
        }
        graph.as_arith(value, Arith::Div).into_iter().for_each(|operands| divisions[operands[1]] += 1);
    }
    design.replace_some(|builder, value, operands| {
        let (format, old) = (graph.ty(value).format()?, graph.as_arith(value, Arith::Div)?);
        let (ty, dividend, divisor) = (format.ty(), operands[0], operands[1]);
        if builder.as_arith(divisor, Arith::Sqrt) == Some(&[dividend]) {
            return Some(divisor);
        }
        let one = builder.constant(ty, format.one());
        let reciprocal = builder.arith(Arith::Div, ty, &[one, divisor]);
        let pays = match builder.as_constant(reciprocal) {
            // A division on its own stays correctly rounded.
            Some(constant) => has_neighbour[value] && format.is_normal(format.bits(constant)),
            None => divisions[old[1]] > 1 && dividend != one,
        };
        pays.then(|| builder.arith(Arith::Mul, ty, &[dividend, reciprocal]))
    })
}
