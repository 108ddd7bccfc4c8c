//! Moves negations into the products and quotients before them, until they meet a constant or one another.

use tybec_ir::{Arith, Builder, Design, Graph, Op, Value, ValueMap};

use crate::simplify::simplified;
use crate::uses;

/// Whether `-value` may cost no more than `value`.
fn absorbs_sign(graph: &Graph, value: Value) -> bool {
    matches!(graph.op(value), Op::Const(_) | Op::Arith(Arith::Mul | Arith::Div | Arith::Neg))
}

/// To subtract a product is to add its negation, so that too may go.
pub fn absorb(design: &Design) -> Design {
    let (graph, uses) = (&design.graph, uses(design));
    let (mut negated_uses, mut passed_to) = (ValueMap::<u32>::new(), ValueMap::<Option<u8>>::new());
    for value in graph.values().rev().filter(|&value| uses[value] > 0 && graph.ty(value).is_float()) {
        let operands = graph.operands(value);
        let taker = match graph.op(value) {
            Op::Arith(Arith::Neg) => 0,
            Op::Arith(Arith::Sub) => 1,
            Op::Arith(Arith::Div) if negated_uses[value] > 0 && graph.as_constant(operands[0]).is_some() => {
                passed_to[value] = Some(0);
                continue;
            }
            Op::Arith(Arith::Mul | Arith::Div) if 2 * negated_uses[value] > uses[value] => {
                // An operand that is negated already takes the sign for nothing, and a shared one shares the cost.
                let merit = |operand: Value| {
                    let is_constant = graph.as_constant(operand).is_some();
                    (is_constant, absorbs_sign(graph, operand), negated_uses[operand] > 0, operand)
                };
                let taker = usize::from(merit(operands[1]) >= merit(operands[0]));
                if !absorbs_sign(graph, operands[taker]) {
                    continue;
                }
                passed_to[value] = Some(taker as u8);
                taker
            }
            _ => continue,
        };
        negated_uses[operands[taker]] += 1;
    }
    // Such a value becomes the negation of its opposite, which `simplified` then takes into most of its users.
    design.replace_some(|builder, value, operands| {
        let (Op::Arith(arith), ty) = (graph.op(value), graph.ty(value)) else { return None };
        let Some(taker) = passed_to[value].map(usize::from) else {
            return Some(simplified(builder, arith, ty, operands));
        };
        let negate = |builder: &mut Builder, value| simplified(builder, Arith::Neg, ty, &[value]);
        let mut operands = [operands[0], operands[1]];
        operands[taker] = negate(builder, operands[taker]);
        let opposite = builder.arith(arith, ty, &operands);
        Some(negate(builder, opposite))
    })
}
