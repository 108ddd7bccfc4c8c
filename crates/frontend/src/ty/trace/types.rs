//! Types as values, how values take them, and both in words.

use std::rc::Rc;

use tybec_ir::number::{Number, Rounded};
use tybec_ir::{Arith, Conversion, Int, Length, Range, Type};

use super::value::{Kind, Shape, Sizes, Tensor, Val};
use super::{Scope, Tracer};
use crate::Code;
use crate::literal::literal;
use crate::ty::builtin::Builtin;
use crate::ty::syntax::Id;

/// The most parts of a tuple that are put in words.
const MAX_NAMED_PARTS: usize = 8;

impl Val {
    pub(super) fn scalar_type(ty: Type) -> Val {
        Val::Type(Rc::new(Kind::Array(ty, Shape::new())))
    }
}

impl<'db> Tracer<'db> {
    pub(super) fn kind(&mut self, scope: &mut Scope<'db>, annotation: Id) -> Option<Kind> {
        let val = self.value(scope, annotation)?;
        self.at(scope, annotation);
        self.as_kind(&val)
    }

    fn as_kind(&mut self, val: &Val) -> Option<Kind> {
        self.spend(1)?;
        match val {
            Val::Type(kind) => Some(Kind::clone(kind)),
            Val::Tuple(group) => {
                group.parts.iter().map(|part| self.as_kind(part)).collect::<Option<_>>().map(Kind::Tuple)
            }
            _ => self.error(
                Code::Type,
                format!("{} is not a type", self.noun(val)),
                "write one such as `i16` or `float32[64, 64]`",
            ),
        }
    }

    pub(super) fn as_scalar_type(&mut self, val: &Val) -> Option<Type> {
        match self.as_kind(val)? {
            Kind::Array(ty, shape) if shape.is_empty() => Some(ty),
            kind => self.error(
                Code::Type,
                format!("`{kind}` is not the type of one number"),
                "write one such as `i16`",
            ),
        }
    }

    /// Sizes that are given one by one, or in lists or tuples.
    pub(super) fn sizes(&mut self, vals: &[Val], mut shape: Shape) -> Option<Shape> {
        for val in vals {
            self.spend(1)?;
            let size = match (val, val.small().and_then(|size| u32::try_from(size).ok())) {
                (Val::Tuple(group) | Val::List(group), _) => {
                    shape = self.sizes(&group.parts, shape)?;
                    continue;
                }
                (_, Some(size @ 1..)) if size < u32::MAX => Length::finite(size),
                (Val::Builtin(Builtin::Endless), _) => Length::ENDLESS,
                (Val::Endless(rate), _) => *rate,
                _ => {
                    let remedy = match val {
                        Val::Tensor(_) if val.is_stream() => "write `shape(...)` for an array's sizes",
                        _ => "a size is a whole constant from 1 to 4,294,967,294, or `endless`",
                    };
                    return self.error(Code::Length, format!("{} is not a size", self.noun(val)), remedy);
                }
            };
            if size.is_endless() && !shape.is_empty() {
                return self.error(Code::Length, "only the first axis can be endless", "put it first");
            }
            shape.push(size);
        }
        Some(shape)
    }

    /// The type of the first of `vals` that has one.
    pub(super) fn common_type(&self, vals: &[Val]) -> Option<Type> {
        vals.iter().find_map(|val| match val {
            Val::Tensor(Tensor { value, range: None, .. }) => Some(self.builder.ty(*value)),
            Val::Truth(_) => Some(Type::BIT),
            Val::List(group) if group.depth == 1 => self.common_type(&group.parts),
            Val::List(group) => self.common_type(&group.parts[..1]),
            _ => None,
        })
    }

    /// `val` in hardware. What has no type takes `ty`; with none, a whole number stays exact.
    pub(super) fn tensor(&mut self, val: &Val, ty: Option<Type>) -> Option<Tensor> {
        let tensor = match (val, ty) {
            (Val::Tensor(tensor), _) => tensor.clone(),
            (Val::Truth(truth), _) => Tensor::scalar(self.builder.constant(Type::BIT, *truth)),
            (Val::Number(number), Some(ty)) => {
                let bits = self.literal(number, ty)?;
                Tensor::scalar(self.builder.constant(ty, bits))
            }
            (Val::Number(number), None) => {
                let range = Range::exactly(self.untyped(number)?);
                let ty = self.holding(&range)?;
                let value = self.builder.constant(ty, range.low.clone());
                Tensor { range: Some(range.into()), ..Tensor::scalar(value) }
            }
            (&Val::Index { axis, offset }, _) => self.position_on(axis, offset)?,
            (Val::List(_), _) => self.stack(val, ty)?,
            _ => {
                return self.error(
                    Code::Type,
                    format!("{} is not a number or an array", self.noun(val)),
                    "use one here",
                );
            }
        };
        let (own, Some(ty)) = (self.builder.ty(tensor.value), ty) else { return Some(tensor) };
        let fits = |end: &Int| matches!(Number::from(end.clone()).round(ty), Rounded::InRange(_));
        match &tensor.range {
            None if own == ty => Some(tensor),
            None => {
                let remedy = format!("nothing converts implicitly; write `{ty}(...)` round it");
                self.error(Code::Type, format!("a value of `{own}` stands where `{ty}` is needed"), remedy)
            }
            Some(range) if fits(&range.low) && fits(&range.high) => {
                Some(tensor.with(self.convert(tensor.value, ty)))
            }
            Some(range) => {
                let message =
                    format!("this runs from {} to {}, which does not fit `{ty}`", range.low, range.high);
                self.error(
                    Code::Type,
                    message,
                    format!("use a wider type, or write `{ty}(...)` to let it wrap"),
                )
            }
        }
    }

    pub(super) fn literal(&mut self, number: &Number, ty: Type) -> Option<Int> {
        let (bits, fault) = literal(number, ty, self.builder.origin);
        fault.into_iter().for_each(|fault| self.report(fault));
        bits
    }

    pub(super) fn untyped(&mut self, number: &Number) -> Option<Int> {
        number.whole().cloned().or_else(|| {
            let message = format!("nothing here gives {} a type", number.brief());
            self.error(Code::Type, message, "convert it, or the index that it meets, as in `float32(...)`")
        })
    }

    pub(super) fn holding(&mut self, range: &Range) -> Option<Type> {
        Some(range.ty()).filter(|ty| ty.bits() <= Type::MAX_SOURCE_BITS).or_else(|| {
            self.error(
                Code::Limit,
                "this whole number needs more than 128 bits",
                "convert it to a type, in which it wraps",
            )
        })
    }

    /// `val` as a `kind`. Lists become streams, unless it `keeps_lists`.
    pub(super) fn coerce(&mut self, val: &Val, kind: &Kind, keeps_lists: bool) -> Option<Val> {
        let count = if let Val::Tuple(group) | Val::List(group) = val {
            Some(group.parts.len() as u32)
        } else {
            None
        };
        let (ty, shape) = match (kind, val) {
            (Kind::Tuple(kinds), Val::Tuple(_)) if count == Some(kinds.len() as u32) => {
                return self.each(val, |tracer, nth, part| tracer.coerce(part, &kinds[nth], keeps_lists));
            }
            (&Kind::Scalars(ty, wanted), Val::List(_)) if count == Some(wanted) => {
                return self
                    .each(val, |tracer, _, part| tracer.coerce(part, &Kind::Array(ty, Shape::new()), true));
            }
            (Kind::Array(ty, shape), Val::List(_))
                if keeps_lists && count == shape.first().and_then(|size| size.count()) =>
            {
                let element = Kind::Array(*ty, shape[1..].into());
                return self.each(val, |tracer, _, part| tracer.coerce(part, &element, true));
            }
            (Kind::Array(ty, shape), _)
                if self.common_type(std::slice::from_ref(val)).is_none_or(|own| own == *ty) =>
            {
                (*ty, shape)
            }
            _ => return self.mismatch(val, kind),
        };
        let tensor = self.tensor(val, Some(ty))?;
        let is_same =
            |(own, wanted): (&Length, &Length)| own == wanted || (own.is_endless() && wanted.is_endless());
        match val {
            Val::Number(_) => Some(Val::Tensor(Tensor { shape: shape.clone(), ..tensor })),
            _ if tensor.shape.len() == shape.len() && tensor.shape.iter().zip(shape).all(is_same) => {
                Some(Val::Tensor(tensor))
            }
            _ => self.mismatch(&Val::Tensor(tensor), kind),
        }
    }

    fn mismatch<T>(&mut self, val: &Val, kind: &Kind) -> Option<T> {
        let (code, remedy) = match (val, kind) {
            (Val::Tensor(tensor), Kind::Array(ty, _)) if self.builder.ty(tensor.value) != *ty => {
                (Code::Type, format!("nothing converts implicitly; write `{ty}(...)` round it"))
            }
            (_, Kind::Array(_, shape)) if val.is_stream() && shape.is_empty() => {
                (Code::Length, "index it, reduce it, or apply the function with `map`".into())
            }
            (Val::Tensor(_), Kind::Array(..)) => {
                (Code::Length, "the sizes must be the same; `reshape` keeps the order".into())
            }
            _ => (Code::Type, "change one to match the other".into()),
        };
        self.error(code, format!("this is {}, where `{kind}` is needed", self.noun(val)), remedy)
    }

    /// `T(x)`, with any of `nearest` and `saturate`.
    pub(super) fn conversion(&mut self, kind: &Rc<Kind>, arguments: &[Val]) -> Option<Val> {
        let ty = self.as_scalar_type(&Val::Type(kind.clone()))?;
        let has = |flag| {
            arguments
                .iter()
                .skip(1)
                .filter(|val| matches!(val, Val::Builtin(builtin) if *builtin == flag))
                .count()
        };
        let [nearest, saturate] = [Builtin::Nearest, Builtin::Saturate].map(has);
        if arguments.len() != 1 + nearest + saturate {
            return self.error(
                Code::Call,
                "a conversion takes one value",
                format!("write `{ty}(x)`, or add `nearest` or `saturate`"),
            );
        }
        self.converted(&arguments[0], ty, Conversion { nearest: nearest > 0, saturate: saturate > 0 })
    }

    fn converted(&mut self, val: &Val, ty: Type, conversion: Conversion) -> Option<Val> {
        let tensor = match val {
            Val::List(_) | Val::Tuple(_) => {
                return self.each(val, |tracer, _, part| tracer.converted(part, ty, conversion));
            }
            Val::Number(number) if !ty.is_float() => {
                let mut number =
                    if conversion.nearest { number.nearest(ty.places()) } else { number.clone() };
                if conversion.saturate {
                    let [low, high] = [ty.lowest(), ty.highest()]
                        .map(|bits| Number::from_bits(ty, &bits).expect("it is no float"));
                    number = std::cmp::min_by(
                        std::cmp::max_by(number, low, Number::compare),
                        high,
                        Number::compare,
                    );
                }
                return self.tensor(&Val::Number(number), Some(ty)).map(Val::Tensor);
            }
            Val::Number(_) => return self.tensor(val, Some(ty)).map(Val::Tensor),
            _ => self.tensor(val, None)?,
        };
        let is_same = self.builder.ty(tensor.value) == ty;
        let value = if is_same {
            tensor.value
        } else {
            self.builder.arith(Arith::Convert(conversion), ty, &[tensor.value])
        };
        Some(Val::Tensor(tensor.with(value)))
    }

    /// What to call `val` in a sentence.
    pub(super) fn noun(&self, val: &Val) -> String {
        match val {
            Val::Number(number) => format!("the constant {}", number.brief()),
            Val::Truth(truth) => format!("`{truth}`"),
            Val::Index { .. } => "an index".into(),
            Val::Tensor(Tensor { range: Some(range), shape, .. }) => {
                let each = format!("from {} to {}", range.low, range.high);
                if shape.is_empty() {
                    format!("a whole number {each}")
                } else {
                    format!("{} whole numbers {each}", Sizes(shape))
                }
            }
            Val::Tensor(tensor) => {
                format!("`{}`", Kind::Array(self.builder.ty(tensor.value), tensor.shape.clone()))
            }
            Val::Tuple(group) if group.parts.len() <= MAX_NAMED_PARTS && group.depth == 1 => {
                format!(
                    "a tuple of {}",
                    group.parts.iter().map(|part| self.noun(part)).collect::<Vec<_>>().join(", ")
                )
            }
            Val::Tuple(group) => format!("a tuple of {}", group.parts.len()),
            Val::List(group) => {
                let ty = self
                    .common_type(std::slice::from_ref(val))
                    .map_or(String::new(), |ty| format!(" `{ty}`"));
                format!("a list of {}{ty}", group.parts.len())
            }
            Val::Type(kind) => format!("the type `{kind}`"),
            Val::Closure { .. } | Val::Function(_) => "a function".into(),
            Val::Builtin(builtin) => format!("`{}`", builtin.entry().name),
            Val::Endless(_) => "`endless`".into(),
            Val::Pending(_) | Val::Unset | Val::Failed => "an array that is not complete".into(),
        }
    }

    /// For an editor: the noun, and what it is in hardware.
    pub(super) fn description(&self, val: &Val) -> String {
        let hardware = match val {
            Val::Tensor(Tensor { value, .. }) => {
                match (self.builder.as_constant(*value), self.builder.length(*value)) {
                    (Some(bits), _) => Number::from_bits(self.builder.ty(*value), bits)
                        .map_or("a constant".into(), |number| format!("the constant {}", number.brief())),
                    (None, length) => crate::editor::stream(length),
                }
            }
            Val::Index { axis, .. } => format!("over {}", Sizes(&self.axes[*axis as usize..][..1])),
            _ => return self.noun(val),
        };
        format!("{}, {hardware}", self.noun(val))
    }
}
