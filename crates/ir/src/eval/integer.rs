//! What each element-wise operation means on integers.

use super::Word;
use crate::{Arith, Cond, Type};

/// Computes a block of results. Each operand is a block of the same size, with its type.
pub fn apply<W: Word>(arith: Arith, ty: Type, operands: &[(&[W], Type)], out: &mut [W]) {
    let (zero, one) = (&W::from(0), &W::from(1));
    macro_rules! each {
        (|$a:ident| $result:expr) => {
            for (out, $a) in out.iter_mut().zip(operands[0].0) {
                *out = $result.wrap(ty);
            }
        };
        (|$a:ident, $b:ident| $result:expr) => {
            for ((out, $a), $b) in out.iter_mut().zip(operands[0].0).zip(operands[1].0) {
                *out = $result.wrap(ty);
            }
        };
        (|$a:ident, $b:ident, $c:ident| $result:expr) => {
            for (((out, $a), $b), $c) in
                out.iter_mut().zip(operands[0].0).zip(operands[1].0).zip(operands[2].0)
            {
                *out = $result.wrap(ty);
            }
        };
    }
    // A negative count, read as unsigned, is at least the width.
    let count = |count: &W| count.to_index().unwrap_or(usize::MAX);
    let truth = |holds: bool| W::from(holds.into());
    match arith {
        Arith::Add => each!(|a, b| a.add(b)),
        Arith::Sub => each!(|a, b| a.sub(b)),
        Arith::Mul => each!(|a, b| a.mul(b)),
        Arith::Div => each!(|a, b| if b == zero { W::from(-1) } else { a.div(b) }),
        Arith::Rem => each!(|a, b| if b == zero { a.clone() } else { a.sub(&a.div(b).mul(b)) }),
        Arith::And => each!(|a, b| a.and(b)),
        Arith::Or => each!(|a, b| a.or(b)),
        Arith::Xor => each!(|a, b| a.xor(b)),
        Arith::Shl => {
            each!(|a, b| if count(b) < ty.bits() as usize { a.shl(count(b) as u32) } else { zero.clone() })
        }
        Arith::Shr => each!(|a, b| a.shr(count(b))),
        Arith::Min => each!(|a, b| a.min(b)),
        Arith::Max => each!(|a, b| a.max(b)),
        Arith::Pow => each!(|a, b| power(a, b, ty)),
        Arith::Neg => each!(|a| zero.sub(a)),
        Arith::Abs => each!(|a| if a < zero { zero.sub(a) } else { a.clone() }),
        Arith::Not => each!(|a| zero.sub(a).sub(one)),
        Arith::Sqrt => each!(|a| a.max(zero).sqrt()),
        Arith::Fma => each!(|a, b, c| a.mul(b).add(c)),
        Arith::Cmp(Cond::Eq) => each!(|a, b| truth(a == b)),
        Arith::Cmp(Cond::Ne) => each!(|a, b| truth(a != b)),
        Arith::Cmp(Cond::Lt) => each!(|a, b| truth(a < b)),
        Arith::Cmp(Cond::Le) => each!(|a, b| truth(a <= b)),
        Arith::Select => each!(|condition, a, b| if condition != zero { a } else { b }),
        Arith::Convert(conversion) if conversion.saturate => {
            let (low, high) = (W::from_int(&ty.lowest()), W::from_int(&ty.highest()));
            each!(|a| a.clamp(&low, &high))
        }
        Arith::Convert(_) | Arith::Bitcast => each!(|a| a),
        Arith::Slice(from) => each!(|a| a.shr(from.into())),
        Arith::Concat => {
            let ((top, _), lower) = operands.split_last().expect("a concatenation has parts");
            for (k, out) in out.iter_mut().enumerate() {
                let append = |high: W, &(part, part_ty): &(&[W], Type)| {
                    high.shl(part_ty.bits() - 1).shl(1).or(&part[k].wrap(Type::unsigned(part_ty.bits())))
                };
                *out = lower.iter().rfold(top[k].clone(), append).wrap(ty);
            }
        }
        Arith::Pick => {
            for (k, out) in out.iter_mut().enumerate() {
                *out = operands[1 + count(&operands[0].0[k]).min(operands.len() - 2)].0[k].wrap(ty);
            }
        }
        Arith::Rsqrt
        | Arith::Sin
        | Arith::Cos
        | Arith::Exp
        | Arith::Log
        | Arith::Flushed(_)
        | Arith::Fused(_)
        | Arith::Unit(_) => {
            unreachable!("`{}` has no meaning on integers", arith.name())
        }
    }
}

fn power<W: Word>(base: &W, exponent: &W, ty: Type) -> W {
    let (zero, one) = (W::from(0), W::from(1));
    if *exponent < zero {
        let is_unit = *base == one || *base == W::from(-1);
        return match (is_unit, exponent.and(&one) == one) {
            (false, _) => zero,
            (true, false) => one,
            (true, true) => base.clone(),
        };
    }
    let (mut result, mut square, mut rest) = (one.clone(), base.clone(), exponent.clone());
    while rest != zero {
        if rest.and(&one) == one {
            result = result.mul(&square).wrap(ty);
        }
        square = square.mul(&square).wrap(ty);
        rest = rest.shr(1);
    }
    result
}
