//! Element-wise operations, on whatever mixture of constants, indices, lists and arrays.

use smallvec::SmallVec;
use tybec_ir::{Arith, Cond, Int, Range, Type, Value};

use super::Tracer;
use super::value::{Tensor, Val};
use crate::Code;
use crate::ty::builtin::Real;
use crate::ty::syntax::Infix;

/// A larger whole power of a float or a fixed-point number is the operation `pow`.
const MAX_MULTIPLIED_POWER: i64 = 16;

type Tensors = SmallVec<[Tensor; 3]>;

impl Tracer<'_> {
    pub(super) fn infix(&mut self, operator: Infix, a: Val, b: Val) -> Option<Val> {
        let arith = match operator {
            Infix::And => return self.logical(Arith::And, [a, b]),
            Infix::Or => return self.logical(Arith::Or, [a, b]),
            Infix::Greater => return self.operation(Arith::Cmp(Cond::Lt), &[b, a]),
            Infix::GreaterEqual => return self.operation(Arith::Cmp(Cond::Le), &[b, a]),
            Infix::FloorOver => return self.floor_quotient(&[a, b]),
            Infix::Equal => Arith::Cmp(Cond::Eq),
            Infix::NotEqual => Arith::Cmp(Cond::Ne),
            Infix::Less => Arith::Cmp(Cond::Lt),
            Infix::LessEqual => Arith::Cmp(Cond::Le),
            Infix::BitOr => Arith::Or,
            Infix::BitXor => Arith::Xor,
            Infix::BitAnd => Arith::And,
            Infix::ShiftLeft => Arith::Shl,
            Infix::ShiftRight => Arith::Shr,
            Infix::Plus => Arith::Add,
            Infix::Minus => Arith::Sub,
            Infix::Times => Arith::Mul,
            Infix::Over => Arith::Div,
            Infix::Remainder => Arith::Rem,
            Infix::Power => Arith::Pow,
        };
        self.operation(arith, &[a, b])
    }

    pub(super) fn logical(&mut self, arith: Arith, operands: [Val; 2]) -> Option<Val> {
        operands.iter().try_for_each(|operand| self.require_truth(operand))?;
        self.operation(arith, &operands)
    }

    pub(super) fn require_truth(&mut self, val: &Val) -> Option<()> {
        if self.common_type(std::slice::from_ref(val)) == Some(Type::BIT) {
            return Some(());
        }
        self.error(
            Code::Type,
            format!("{} is not true or false", self.noun(val)),
            "compare it, as in `x != 0`",
        )
    }

    pub(super) fn operation(&mut self, arith: Arith, operands: &[Val]) -> Option<Val> {
        let moved =
            |axis, offset: i64, by: Option<i64>| Some(Val::Index { axis, offset: offset.checked_add(by?)? });
        let known = match (arith, operands) {
            (Arith::Add, [Val::Index { axis, offset }, by] | [by, Val::Index { axis, offset }]) => {
                moved(*axis, *offset, by.small())
            }
            (Arith::Sub, [Val::Index { axis, offset }, by]) => {
                moved(*axis, *offset, by.small().and_then(i64::checked_neg))
            }
            (Arith::And, &[Val::Truth(a), Val::Truth(b)]) => Some(Val::Truth(a && b)),
            (Arith::Or, &[Val::Truth(a), Val::Truth(b)]) => Some(Val::Truth(a || b)),
            (Arith::Xor | Arith::Cmp(Cond::Ne), &[Val::Truth(a), Val::Truth(b)]) => Some(Val::Truth(a != b)),
            (Arith::Cmp(Cond::Eq), &[Val::Truth(a), Val::Truth(b)]) => Some(Val::Truth(a == b)),
            (Arith::Cmp(cond @ (Cond::Eq | Cond::Ne)), [Val::Type(a), Val::Type(b)]) => {
                Some(Val::Truth((a == b) == (cond == Cond::Eq)))
            }
            _ => None,
        };
        let numbers = operands
            .iter()
            .map(|operand| if let Val::Number(number) = operand { Some(number) } else { None });
        if known.is_some() {
            return known;
        } else if let Some(numbers) = numbers.collect::<Option<SmallVec<[_; 3]>>>() {
            return self.on_constants(arith, &numbers);
        } else if let Some(outcome) =
            self.over_lists(operands, |tracer, operands| tracer.operation(arith, operands))
        {
            return outcome;
        }
        let is_shift = matches!(arith, Arith::Shl | Arith::Shr);
        let Some(ty) = self.common_type(&operands[..if is_shift { 1 } else { operands.len() }]) else {
            return self.on_whole_numbers(arith, operands).map(Val::Tensor);
        };
        if !arith.accepts(ty) {
            return self.error(
                Code::Type,
                format!("`{}` has no meaning on `{ty}`", arith.name()),
                "convert it, or use `bitcast`",
            );
        } else if ty == Type::BIT && matches!(arith, Arith::Add | Arith::Sub) {
            return self.error(
                Code::Type,
                "a `bool` has one bit, so its sums would wrap",
                "convert it first, as in `ui8(x)`, or use `^`",
            );
        }
        let first = self.tensor(&operands[0], Some(ty))?;
        let mut tensors = Tensors::from_iter([first.clone()]);
        match (arith, operands[operands.len() - 1].small()) {
            (Arith::Shl | Arith::Shr, _) => tensors.push(self.shift_count(&operands[1], ty)?),
            (Arith::Pow, Some(power @ 1..=MAX_MULTIPLIED_POWER)) if !ty.is_int() => {
                let product = (1..power).fold(first.value, |product, _| {
                    self.builder.arith(Arith::Mul, ty, &[product, first.value])
                });
                return Some(Val::Tensor(first.with(product)));
            }
            _ => operands[1..]
                .iter()
                .try_for_each(|operand| self.tensor(operand, Some(ty)).map(|tensor| tensors.push(tensor)))?,
        }
        self.apply(arith, if matches!(arith, Arith::Cmp(_)) { Type::BIT } else { ty }, &tensors)
            .map(Val::Tensor)
    }

    /// If there are lists and no streams among the operands: the list of what `each` makes of their elements.
    fn over_lists(
        &mut self,
        operands: &[Val],
        mut each: impl FnMut(&mut Self, &[Val]) -> Option<Val>,
    ) -> Option<Option<Val>> {
        let lists = || {
            operands.iter().filter_map(|operand| {
                if let Val::List(group) = operand { Some((operand, group)) } else { None }
            })
        };
        // As with arrays, the last axes are the ones that meet.
        let (deepest, group) =
            lists().max_by_key(|list| list.1.depth).filter(|_| !operands.iter().any(Val::is_stream))?;
        if let Some((_, other)) =
            lists().find(|list| list.1.depth == group.depth && list.1.parts.len() != group.parts.len())
        {
            let message =
                format!("the sizes [{}] and [{}] do not match", other.parts.len(), group.parts.len());
            return Some(self.error(Code::Length, message, "lists must be equally long"));
        }
        Some(self.each(deepest, |tracer, nth, _| {
            let element = |operand: &Val| match operand {
                Val::List(list) if list.depth == group.depth => list.parts[nth].clone(),
                _ => operand.clone(),
            };
            each(tracer, &operands.iter().map(element).collect::<SmallVec<[_; 3]>>())
        }))
    }

    /// Any integer may be a count. The graph's have the type of an integer that they shift.
    fn shift_count(&mut self, count: &Val, ty: Type) -> Option<Tensor> {
        let tensor = self.tensor(count, None)?;
        let own = self.builder.ty(tensor.value);
        if !own.is_int() || tensor.range.as_ref().is_some_and(|range| range.can_be_negative()) {
            return self.error(
                Code::Type,
                format!("{} is not a shift count", self.noun(count)),
                "a count is a whole number, and not negative",
            );
        }
        let unsigned = Type::unsigned(own.bits());
        let mut value = if own == ty { tensor.value } else { self.convert(tensor.value, unsigned) };
        if ty.is_int() && own.bits() > ty.bits() {
            let all_out = self.builder.constant(unsigned, ty.bits());
            value = self.builder.arith(Arith::Min, unsigned, &[value, all_out]);
        }
        Some(tensor.with(if ty.is_int() { self.convert(value, ty) } else { value }))
    }

    /// The result is as wide as its range needs.
    pub(super) fn on_whole_numbers(&mut self, arith: Arith, operands: &[Val]) -> Option<Tensor> {
        let tensors =
            operands.iter().map(|operand| self.tensor(operand, None)).collect::<Option<Tensors>>()?;
        let ranges = tensors.iter().map(|tensor| tensor.range.as_deref());
        let range =
            ranges.collect::<Option<SmallVec<[_; 3]>>>().and_then(|ranges| match (arith, &ranges[..]) {
                (Arith::Rem, [a, b]) if b.low > Int::ZERO => {
                    let most = &b.high - Int::ONE;
                    Some(Range::new(
                        a.low.clone().clamp(-&most, Int::ZERO),
                        a.high.clone().clamp(Int::ZERO, most),
                    ))
                }
                _ => Range::of_result(arith, &ranges),
            });
        let Some(range) = range else {
            let remedy = if arith == Arith::Div {
                "use `//`, or convert it, as in `float32(i)`"
            } else {
                "convert it, as in `i32(i)`"
            };
            return self.error(Code::Type, format!("`{}` needs a type here", arith.name()), remedy);
        };
        self.exactly(arith, tensors, range)
    }

    fn exactly(&mut self, arith: Arith, mut tensors: Tensors, range: Range) -> Option<Tensor> {
        let all = tensors
            .iter()
            .filter_map(|tensor| tensor.range.as_deref())
            .fold(range.clone(), |all, range| all.union(range));
        let ty = self.holding(&all)?;
        tensors.iter_mut().for_each(|tensor| tensor.value = self.convert(tensor.value, ty));
        match arith {
            Arith::Cmp(_) => self.apply(arith, Type::BIT, &tensors),
            _ => Some(Tensor { range: Some(range.into()), ..self.apply(arith, ty, &tensors)? }),
        }
    }

    fn floor_quotient(&mut self, operands: &[Val]) -> Option<Val> {
        if let [Val::Number(a), Val::Number(b)] = operands {
            let quotient = self.on_constants(Arith::Div, &[a, b])?;
            return self.real_function(Real::Floor, &quotient);
        } else if let Some(outcome) = self.over_lists(operands, Tracer::floor_quotient) {
            return outcome;
        }
        let tensors =
            operands.iter().map(|operand| self.tensor(operand, None)).collect::<Option<Tensors>>()?;
        match (&tensors[0].range, &tensors[1].range) {
            (Some(a), Some(b)) if !a.can_be_negative() && b.low > Int::ZERO => {
                let range = Range::new(&a.low / &b.high, &a.high / &b.low);
                self.exactly(Arith::Div, tensors, range).map(Val::Tensor)
            }
            _ => {
                let remedy = "on integers with a type, `/` rounds toward zero, and `>>` rounds down";
                self.error(Code::Type, "`//` is for constants, and for indices that are not negative", remedy)
            }
        }
    }

    /// `yes` where `condition` holds, and `no` elsewhere.
    pub(super) fn choose(&mut self, condition: &Val, yes: &Val, no: &Val) -> Option<Val> {
        let operands = [condition.clone(), yes.clone(), no.clone()];
        match (condition, yes, no) {
            (Val::Truth(holds), ..) => return Some(if *holds { yes } else { no }.clone()),
            (_, Val::Tuple(a), Val::Tuple(b)) if a.parts.len() == b.parts.len() => {
                return self.each(yes, |tracer, nth, part| tracer.choose(condition, part, &b.parts[nth]));
            }
            (_, Val::Tuple(_), Val::Number(_)) => {
                return self.each(yes, |tracer, _, part| tracer.choose(condition, part, no));
            }
            (_, Val::Tuple(_), _) | (_, _, Val::Tuple(_)) => {
                let message = format!("one side is {}, and the other {}", self.noun(yes), self.noun(no));
                return self.error(Code::Type, message, "give both the same parts");
            }
            _ => {}
        }
        if let Some(outcome) =
            self.over_lists(&operands, |tracer, each| tracer.choose(&each[0], &each[1], &each[2]))
        {
            return outcome;
        }
        let ty = self.common_type(&operands[1..]);
        let [condition, mut yes, mut no] =
            [self.tensor(condition, Some(Type::BIT))?, self.tensor(yes, ty)?, self.tensor(no, ty)?];
        let range = yes.range.as_ref().zip(no.range.as_ref()).map(|(yes, no)| yes.union(no));
        let ty = range.as_ref().map_or(Some(self.builder.ty(yes.value)), |range| self.holding(range))?;
        [yes.value, no.value] = [yes.value, no.value].map(|value| self.convert(value, ty));
        Some(Val::Tensor(Tensor {
            range: range.map(Into::into),
            ..self.apply(Arith::Select, ty, &[condition, yes, no])?
        }))
    }

    pub(super) fn apply(&mut self, arith: Arith, ty: Type, operands: &[Tensor]) -> Option<Tensor> {
        let (like, values) = self.broadcast(operands)?;
        Some(Tensor { value: self.builder.written(arith, ty, &values), ..like })
    }

    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.ty(value) == ty { value } else { self.builder.arith(Arith::CONVERT, ty, &[value]) }
    }
}
