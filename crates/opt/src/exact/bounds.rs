//! The range of a primitive's exact result, from the ranges of its operands.

use tybec_ir::{Arith, Cond, Int, Range};

/// A `Concat` is not covered: it also needs the widths of its parts.
pub fn bounds(arith: Arith, operands: &[&Range]) -> Range {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    match arith {
        Arith::Add => Range::new(&a.low + &b.low, &a.high + &b.high),
        Arith::Sub => Range::new(&a.low - &b.high, &a.high - &b.low),
        Arith::Mul => Range::around([&a.low * &b.low, &a.low * &b.high, &a.high * &b.low, &a.high * &b.high]),
        Arith::Not => Range::new(!&a.high, !&a.low),
        Arith::And => {
            match [a, b].into_iter().filter(|range| !range.can_be_negative()).map(|range| &range.high).min() {
                Some(high) => Range::new(0, high.clone()),
                None => Range::of(a.union(b).ty()),
            }
        }
        Arith::Or | Arith::Xor => Range::of(a.union(b).ty()),
        Arith::Slice(from) => Range::new(&a.low >> usize::from(from), &a.high >> usize::from(from)),
        Arith::Select | Arith::Pick => operands[2..].iter().fold(b.clone(), |all, next| all.union(next)),
        Arith::Cmp(cond) => {
            let (same, apart) = (a.single().is_some() && a == b, a.high < b.low || b.high < a.low);
            let (always, never) = match cond {
                Cond::Eq => (same, apart),
                Cond::Ne => (apart, same),
                Cond::Lt => (a.high < b.low, a.low >= b.high),
                Cond::Le => (a.high <= b.low, a.low > b.high),
            };
            Range::new(Int::from(always), Int::from(!never))
        }
        _ => unreachable!("`{}` is not a primitive", arith.name()),
    }
}
