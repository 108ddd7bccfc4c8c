//! Intervals of integers.

use dashu_base::{BitTest, Sign};

use crate::{Arith, Cond, Int, Type};

/// The integers from `low` to `high`, both included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub low: Int,
    pub high: Int,
}

impl Range {
    pub fn new(low: impl Into<Int>, high: impl Into<Int>) -> Range {
        Range { low: low.into(), high: high.into() }
    }

    pub fn exactly(value: Int) -> Range {
        Range { low: value.clone(), high: value }
    }

    pub fn of(ty: Type) -> Range {
        Range { low: ty.lowest(), high: ty.highest() }
    }

    /// The least range with all of `values` in it. There must be at least one.
    pub fn around(values: impl IntoIterator<Item = Int>) -> Range {
        values.into_iter().map(Range::exactly).reduce(|all, next| all.union(&next)).expect("a value")
    }

    /// The range of an integer operation's exact result, before it wraps, if that is easily known.
    pub fn of_result(arith: Arith, operands: &[&Range]) -> Option<Range> {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let count = || u8::try_from(b.single()?).ok().map(usize::from);
        Some(match arith {
            Arith::Add => Range::new(&a.low + &b.low, &a.high + &b.high),
            Arith::Sub => Range::new(&a.low - &b.high, &a.high - &b.low),
            Arith::Mul => {
                Range::around([&a.low * &b.low, &a.low * &b.high, &a.high * &b.low, &a.high * &b.high])
            }
            Arith::Not => Range::new(!&a.high, !&a.low),
            Arith::And => {
                match [a, b]
                    .into_iter()
                    .filter(|range| !range.can_be_negative())
                    .map(|range| &range.high)
                    .min()
                {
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
            Arith::Neg => Range::new(-&a.high, -&a.low),
            Arith::Abs => Range::new(0, a.high.clone().max(-&a.low)),
            Arith::Min => Range::new((&a.low).min(&b.low).clone(), (&a.high).min(&b.high).clone()),
            Arith::Max => Range::new((&a.low).max(&b.low).clone(), (&a.high).max(&b.high).clone()),
            Arith::Shl => count().map(|count| Range::new(&a.low << count, &a.high << count))?,
            Arith::Shr => count().map(|count| Range::new(&a.low >> count, &a.high >> count))?,
            Arith::Convert(_) | Arith::Bitcast => a.clone(),
            Arith::Div | Arith::Rem | Arith::Pow | Arith::Sqrt | Arith::Fma | Arith::Concat => return None,
            Arith::Rsqrt | Arith::Sin | Arith::Cos | Arith::Exp | Arith::Log => return None,
            Arith::Flushed(_) | Arith::Fused(_) | Arith::Unit(_) => return None,
        })
    }

    pub fn union(&self, other: &Range) -> Range {
        Range { low: (&self.low).min(&other.low).clone(), high: (&self.high).max(&other.high).clone() }
    }

    pub fn contains(&self, value: &Int) -> bool {
        self.low <= *value && *value <= self.high
    }

    pub fn single(&self) -> Option<&Int> {
        (self.low == self.high).then_some(&self.low)
    }

    pub fn can_be_negative(&self) -> bool {
        self.low.sign() == Sign::Negative
    }

    /// The narrowest integer type that holds the range.
    pub fn ty(&self) -> Type {
        let magnitude = |value: &Int| match value.sign() {
            Sign::Negative => (!value).bit_len() as u32,
            Sign::Positive => value.bit_len() as u32,
        };
        if self.can_be_negative() {
            Type::signed(magnitude(&self.low).max(magnitude(&self.high)) + 1)
        } else {
            Type::unsigned(magnitude(&self.high).max(1))
        }
    }
}
