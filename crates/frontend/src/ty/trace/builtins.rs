//! Calls of the functions that every file has.

use tybec_ir::{Arith, Fold, Length, Type, Window};

use super::Tracer;
use super::value::{Kind, Shape, Sizes, Tensor, Val};
use crate::Code;
use crate::ty::builtin::Builtin;

/// The most scalar inputs in one list.
const MAX_SCALARS: u32 = 4096;

impl Tracer<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, mut arguments: Vec<Val>) -> Option<Val> {
        let (entry, count) = (builtin.entry(), arguments.len());
        let misused = |tracer: &mut Self| {
            tracer.error(Code::Call, format!("this is not how `{}` is used", entry.name), entry.usage)
        };
        if !(entry.arguments.0.max(1)..=entry.arguments.1).contains(&count) {
            return misused(self);
        }
        match (builtin, &arguments[..]) {
            (Builtin::Operation(arith), _) => self.operation(arith, &arguments),
            (Builtin::Real(function), [val]) => self.real_function(function, val),
            (Builtin::Total(fold), [val]) => {
                matches!(fold, Fold::And | Fold::Or).then(|| self.require_truth(val)).unwrap_or(Some(()))?;
                self.total(fold, Window::ALL, val)
            }
            (Builtin::Total(Fold::Add), [Val::Tensor(array), Val::Number(least), Val::Number(greatest)]) => {
                let format = self.builder.ty(array.value).format();
                let Some(window) = format.and_then(|format| Window::between(format, least, greatest)) else {
                    return misused(self);
                };
                self.total(Fold::Add, window, &arguments[0])
            }
            (Builtin::Total(fold @ (Fold::Min | Fold::Max)), _) => {
                arguments.into_iter().map(Some).reduce(|a, b| self.operation(fold.arith(), &[a?, b?]))?
            }
            (Builtin::Map, _) => {
                let function = arguments.remove(0);
                self.map(&function, arguments)
            }
            (Builtin::Zip, _) => {
                self.first_axis(&arguments).and_then(|_| self.group(arguments)).map(Val::Tuple)
            }
            (Builtin::Unzip, [array]) => self.unzip(array).unwrap_or_else(|| misused(self)),
            (Builtin::Fold | Builtin::Scan, [function, first, array]) => {
                self.scan(function, first, array, builtin == Builtin::Fold)
            }
            (Builtin::Range, _) => {
                match arguments.iter().map(Val::small).collect::<Option<Vec<_>>>().as_deref() {
                    Some(&[end]) => self.range(0, end, 1),
                    Some(&[start, end]) => self.range(start, end, 1),
                    Some(&[start, end, step]) if step != 0 => self.range(start, end, step),
                    _ => misused(self),
                }
            }
            (Builtin::Shape, [array]) => {
                let size = |size: &Length| size.count().map_or(Val::Endless(*size), Val::whole);
                let sizes = self.shape(array)?.iter().map(size).collect();
                self.group(sizes).map(Val::List)
            }
            (Builtin::Reshape, [array, sizes @ ..]) => {
                self.sizes(sizes, Shape::new()).and_then(|shape| self.reshape(array, &shape))
            }
            (Builtin::Transpose, [array]) => {
                let [rows, columns, ..] = self.shape(array)?[..] else { return misused(self) };
                let first = self.open(&[columns, rows])?;
                let element =
                    self.index(array, &[first + 1, first].map(|axis| Val::Index { axis, offset: 0 }))?;
                self.close(&element, first)
            }
            (Builtin::Stack, [list @ Val::List(_)]) => self.stack(list, None).map(Val::Tensor),
            (Builtin::Unstack, [array]) => {
                let Some(count) = self.first_axis(&arguments)?.count() else { return misused(self) };
                let elements =
                    (0..count).map(|nth| self.spend(1).and_then(|()| self.index(array, &[Val::whole(nth)])));
                elements.collect::<Option<_>>().and_then(|elements| self.group(elements)).map(Val::List)
            }
            (Builtin::TypeOf, _) => self.common_type(&arguments).map(Val::scalar_type).or_else(|| {
                self.error(
                    Code::Type,
                    format!("{} has no type", self.noun(&arguments[0])),
                    "convert it first",
                )
            }),
            (Builtin::Bitcast, [ty, val]) => {
                let (ty, tensor) = (self.as_scalar_type(ty)?, self.tensor(val, None)?);
                let own = self.builder.ty(tensor.value);
                let bits = match &tensor.range {
                    Some(_) => self.tensor(val, Some(Type::unsigned(ty.bits())))?.value,
                    None if own.bits() == ty.bits() => tensor.value,
                    None => {
                        return self.error(
                            Code::Type,
                            format!("`{own}` has {} bits, and `{ty}` has {}", own.bits(), ty.bits()),
                            "convert it first",
                        );
                    }
                };
                Some(Val::Tensor(tensor.with(self.builder.arith(Arith::Bitcast, ty, &[bits]))))
            }
            (Builtin::Scalars, [ty, count]) => {
                match count.small().and_then(|count| u32::try_from(count).ok()) {
                    Some(count @ 1..=MAX_SCALARS) => {
                        Some(Val::Type(Kind::Scalars(self.as_scalar_type(ty)?, count).into()))
                    }
                    _ => self.error(
                        Code::Limit,
                        format!("there may be 1 to {MAX_SCALARS} scalars in a list"),
                        "pass more as an array",
                    ),
                }
            }
            _ => misused(self),
        }
    }

    /// `None` if it is no array of tuples.
    fn unzip(&mut self, array: &Val) -> Option<Option<Val>> {
        let Val::List(list) = array else {
            return matches!(array, Val::Tuple(_)).then(|| Some(array.clone()));
        };
        let tuples = list
            .parts
            .iter()
            .map(|part| if let Val::Tuple(tuple) = part { Some(&tuple.parts) } else { None });
        let tuples = tuples
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.iter().all(|tuple| tuple.len() == all[0].len()))?;
        let column = |tracer: &mut Self, nth: usize, _: &Val| {
            tracer.group(tuples.iter().map(|tuple| tuple[nth].clone()).collect()).map(Val::List)
        };
        Some(self.each(list.parts.first()?, column))
    }

    fn range(&mut self, start: i64, end: i64, step: i64) -> Option<Val> {
        let [start, end, step] = [start, end, step].map(i128::from);
        let count = ((end - start + step - step.signum()) / step).max(0);
        self.spend(count.min(u32::MAX.into()) as usize)?;
        self.group((0..count).map(|nth| Val::whole(start + nth * step)).collect()).map(Val::List)
    }

    fn shape(&mut self, array: &Val) -> Option<Shape> {
        match array {
            Val::Tensor(tensor) => Some(tensor.shape.clone()),
            Val::Type(kind) if let Kind::Array(_, shape) = &**kind => Some(shape.clone()),
            Val::Tuple(group) => self.shape(&group.parts[0]),
            Val::List(_) => {
                let (mut shape, leaves) = self.leaves(array)?;
                shape.extend(if leaves[0].is_stream() { self.shape(&leaves[0])? } else { Shape::new() });
                Some(shape)
            }
            _ => self.error(Code::Type, format!("{} has no shape", self.noun(array)), "give an array"),
        }
    }

    fn reshape(&mut self, array: &Val, shape: &[Length]) -> Option<Val> {
        if matches!(array, Val::Tuple(_)) {
            return self.each(array, |tracer, _, part| tracer.reshape(part, shape));
        }
        let (old, mut shape) = (self.shape(array)?, Shape::from_slice(shape));
        let elements = self.product(&old)?;
        if shape.first().is_some_and(|size| size.is_endless()) && elements.is_endless() {
            shape[0] = elements.over(self.product(&shape[1..])?.count()?).unwrap_or(shape[0]);
        }
        if self.product(&shape)? != elements {
            let message =
                format!("the sizes {} and {} hold different numbers of elements", Sizes(&old), Sizes(&shape));
            return self.error(Code::Length, message, "`reshape` neither adds nor drops any");
        }
        let (listed, mut leaves) = self.leaves(array)?;
        if listed != old || listed.is_empty() {
            return Some(Val::Tensor(Tensor { shape, ..self.tensor(array, None)? }));
        }
        for size in shape.iter().rev() {
            leaves = leaves
                .chunks(size.elements(0) as usize)
                .map(|row| self.group(row.to_vec()).map(Val::List))
                .collect::<Option<_>>()?;
        }
        leaves.pop()
    }
}
