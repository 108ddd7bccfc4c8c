//! Turns a product that is only added or subtracted into an `fma`.

use tybec_ir::{Arith, Design, Op};

use crate::{replace_some, uses};

pub fn contract(design: &Design) -> Design {
    let (graph, uses) = (&design.graph, uses(design));
    replace_some(design, |builder, value, operands| {
        let (Op::Arith(arith @ (Arith::Add | Arith::Sub)), ty) = (graph.op(value), graph.ty(value)) else {
            return None;
        };
        let factors = |nth: usize| {
            let is_private = ty.is_float() && uses[graph.operands(value)[nth]] == 1;
            Some((
                nth,
                <[_; 2]>::try_from(builder.as_arith(operands[nth], Arith::Mul).filter(|_| is_private)?)
                    .ok()?,
            ))
        };
        let (nth, [a, b]) = factors(1).or_else(|| factors(0))?;
        let mut parts = [a, b, operands[1 - nth]];
        if arith == Arith::Sub {
            let negated = if nth == 1 { 1 } else { 2 };
            parts[negated] = builder.arith(Arith::Neg, ty, &[parts[negated]]);
        }
        Some(builder.arith(Arith::Fma, ty, &parts))
    })
}
