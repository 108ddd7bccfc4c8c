//! `array[...]`, by the cheapest means that its indices allow, and lists as streams.

use std::sync::Arc;

use tybec_ir::{Arith, Cond, Fold, Int, Length, Op, Range, Type, Value, Window};

use super::Tracer;
use super::value::{Kind, Shape, Sizes, Tensor, Val};
use crate::Code;
use crate::ty::syntax::Rule;

/// One element of each group of more than so many is picked by a reduction, which needs no buffer.
const MAX_SPLIT: u32 = 64;

impl Tracer<'_> {
    pub(super) fn index(&mut self, array: &Val, indices: &[Val]) -> Option<Val> {
        match (array, indices) {
            (Val::Type(kind), [_, ..]) if let Kind::Array(ty, inner) = &**kind => {
                let mut shape = self.sizes(indices, Shape::new())?;
                shape.extend(inner.iter().copied());
                self.product(&shape)?;
                Some(Val::Type(Kind::Array(*ty, shape).into()))
            }
            (Val::Tuple(_), [_, ..]) => self.each(array, |tracer, _, part| tracer.index(part, indices)),
            (Val::List(group), [first @ Val::Number(_), rest @ ..]) => {
                let element = &group.parts[self.constant_index(first, group.parts.len() as u32)? as usize];
                if rest.is_empty() { Some(element.clone()) } else { self.index(element, rest) }
            }
            (Val::List(_), [_, ..]) => self.pick(array, indices),
            (Val::Pending(pending), [_, ..]) => self.earlier_element(*pending, indices).map(Val::Tensor),
            (Val::Tensor(tensor), [_, ..]) if indices.len() <= tensor.shape.len() => {
                self.element(tensor.clone(), indices)
            }
            _ => {
                let remedy = if matches!(array, Val::Tensor(_)) {
                    "give at most an index for each axis"
                } else {
                    "index an array or a list; a tuple is taken apart by `a, b = ...`"
                };
                self.error(
                    Code::Length,
                    format!(
                        "{} cannot take {}",
                        self.noun(array),
                        if indices.len() == 1 {
                            "an index".into()
                        } else {
                            format!("{} indices", indices.len())
                        }
                    ),
                    remedy,
                )
            }
        }
    }

    fn constant_index(&mut self, index: &Val, size: u32) -> Option<u32> {
        index.small().and_then(|index| u32::try_from(index).ok()).filter(|&index| index < size).or_else(
            || {
                let message = format!("{} is no index into {size} elements", self.noun(index));
                self.error(Code::Length, message, "indices are whole, and count from 0")
            },
        )
    }

    fn element(&mut self, mut tensor: Tensor, mut indices: &[Val]) -> Option<Val> {
        while let ([others @ .., last @ Val::Number(_)], Some(size)) =
            (indices, tensor.shape.last().and_then(|size| size.count()))
            && indices.len() == tensor.shape.len()
        {
            let position = self.constant_index(last, size)?;
            (tensor, indices) = (self.along_last(&tensor, position)?, others);
        }
        match self.relative(tensor.frame, &tensor.shape, indices) {
            Some(moves) => self.neighbour(&tensor, moves).map(Val::Tensor),
            None => self.anywhere(&tensor, indices),
        }
    }

    /// The elements with this `position` along the last axis, which is finite.
    pub(super) fn along_last(&mut self, tensor: &Tensor, position: u32) -> Option<Tensor> {
        let (dimensions, ty) = (self.dimensions(tensor.frame, &tensor.shape), self.builder.ty(tensor.value));
        let (last, mut picked) = (dimensions.len() - 1, tensor.clone());
        let (size, length) = (picked.shape.pop()?.count()?, self.product(&dimensions[..last])?);
        picked.value = match size {
            _ if size == 1 || self.builder.length(tensor.value).is_uniform() => tensor.value,
            ..=MAX_SPLIT => {
                self.builder.node(Op::Split { lanes: size, lane: position }, ty, length, &[tensor.value])
            }
            _ => {
                let (is_it, bits) = (self.is_at(&dimensions, last, Cond::Eq, position)?, ty.as_int());
                let (raw, zero) = (
                    self.builder.arith(Arith::Bitcast, bits, &[tensor.value]),
                    self.builder.constant(bits, 0),
                );
                let masked = self.builder.arith(Arith::Select, bits, &[is_it, raw, zero]);
                let only = self.builder.node(
                    Op::Reduce { fold: Fold::Or, size, window: Window::ALL },
                    bits,
                    length,
                    &[masked],
                );
                self.builder.arith(Arith::Bitcast, ty, &[only])
            }
        };
        Some(picked)
    }

    /// Any indices at all, from a copy of the whole array.
    fn anywhere(&mut self, tensor: &Tensor, indices: &[Val]) -> Option<Val> {
        let dimensions = self.dimensions(tensor.frame, &tensor.shape);
        let (size, first) = (self.product(&dimensions)?, self.open(&tensor.shape[indices.len()..])?);
        let own = |axis| Val::Index { axis, offset: 0 };
        let outer = (0..first).filter(|axis| tensor.frame >> axis & 1 == 1).map(own);
        let all: Vec<Val> =
            outer.chain(indices.iter().cloned()).chain((first..self.axes.len() as u32).map(own)).collect();
        let (mut address, mut guards) = (Val::whole(0), Vec::new());
        for (index, size) in all.iter().zip(&dimensions) {
            let size = size.count().or_else(|| self.cannot_hold())?;
            let (index, guard) = self.bounded(index, size)?;
            let scaled = self.operation(Arith::Mul, &[address, Val::whole(size)])?;
            address = self.operation(Arith::Add, &[scaled, index])?;
            // A look-up gives zero past its ends by itself.
            guards.extend(guard.filter(|_| dimensions.len() > 1));
        }
        let address = self.tensor(&address, None)?;
        let length = self.product(&self.dimensions(address.frame, &address.shape))?;
        let found = address.with(self.look_up(tensor.value, size, address.value, length)?);
        let found = Val::Tensor(Tensor { range: tensor.range_with_zero(), ..found });
        let found =
            guards.iter().try_fold(found, |found, guard| self.choose(guard, &found, &Val::whole(0)))?;
        if self.axes.len() as u32 == first { Some(found) } else { self.close(&found, first) }
    }

    /// An index as a whole number, moved within `size` if the edge rule does that, and where it is zero if it does not.
    fn bounded(&mut self, index: &Val, size: u32) -> Option<(Val, Option<Val>)> {
        if matches!(index, Val::Number(_)) {
            return self.constant_index(index, size).map(|index| (Val::whole(index), None));
        }
        let mut tensor = self.tensor(index, None)?;
        let (ty, has_type) = (self.builder.ty(tensor.value), tensor.range.is_none());
        if !ty.is_int() {
            return self.error(
                Code::Type,
                format!("an index is an integer, not {}", self.noun(index)),
                "convert it, as in `i32(x)`",
            );
        }
        let range = tensor.range.get_or_insert_with(|| Range::of(ty).into()).clone();
        let (index, [zero, last, size]) = (Val::Tensor(tensor), [0, size - 1, size].map(Val::whole));
        if !range.can_be_negative() && range.high <= last.small()?.into() {
            return Some((index, None));
        }
        let mut with = |arith, a: &Val, b: &Val| self.operation(arith, &[a.clone(), b.clone()]);
        let (is_past_start, is_before_end) =
            (with(Arith::Cmp(Cond::Le), &zero, &index)?, with(Arith::Cmp(Cond::Le), &index, &last)?);
        let is_inside = with(Arith::And, &is_past_start, &is_before_end)?;
        match if has_type { self.rule().unwrap_or(Rule::Zero) } else { self.required_rule()? } {
            Rule::Zero => Some((index, Some(is_inside))),
            Rule::Keep => self.keep_unless(is_inside).map(|()| (index, None)),
            Rule::Clamp => {
                let raised = self.operation(Arith::Max, &[index, zero])?;
                Some((self.operation(Arith::Min, &[raised, last])?, None))
            }
            Rule::Wrap => {
                let rest = self.operation(Arith::Rem, &[index, size.clone()])?;
                let raised = self.operation(Arith::Add, &[rest.clone(), size])?;
                let is_negative = self.operation(Arith::Cmp(Cond::Lt), &[rest.clone(), zero])?;
                Some((self.choose(&is_negative, &raised, &rest)?, None))
            }
        }
    }

    /// A list's element, by an index that is known only at run time.
    fn pick(&mut self, list: &Val, indices: &[Val]) -> Option<Val> {
        let Val::List(group) = list else { unreachable!("only a list is picked from") };
        if self.leaves(list)?.1.iter().all(|leaf| self.is_constant(leaf)) {
            let table = self.stack(list, None)?;
            return if indices.len() <= table.shape.len() {
                self.anywhere(&table, indices)
            } else {
                self.index(&Val::Tensor(table), indices)
            };
        }
        let (index, guard) = self.bounded(&indices[0], group.parts.len() as u32)?;
        let element = |part: &Val| {
            if indices.len() == 1 { Some(part.clone()) } else { self.index(part, &indices[1..]) }
        };
        let mut options = group.parts.iter().map(element).collect::<Option<Vec<_>>>()?;
        for bit in 0..options.len().next_power_of_two().ilog2() {
            let masked = self.operation(Arith::And, &[index.clone(), Val::whole(1u64 << bit)])?;
            let is_odd = self.operation(Arith::Cmp(Cond::Ne), &[masked, Val::whole(0)])?;
            options = options
                .chunks(2)
                .map(|pair| self.choose(&is_odd, &pair[pair.len() - 1], &pair[0]))
                .collect::<Option<_>>()?;
        }
        self.choose(&guard.unwrap_or(Val::Truth(true)), &options[0], &Val::whole(0))
    }

    /// `table[address]` for a table of this `size`, as a stream of this `length`.
    pub(super) fn look_up(
        &mut self,
        table: Value,
        size: Length,
        address: Value,
        length: Length,
    ) -> Option<Value> {
        let (ty, size) = (self.builder.ty(table), size.count().or_else(|| self.cannot_hold())?);
        if let Some(entries) = self.builder.as_table(table) {
            return Some(self.builder.lookup_constant(ty, entries, address));
        }
        let own = self.builder.length(address);
        Some(self.builder.node(
            Op::Lookup { size },
            ty,
            if own.is_uniform() { length } else { own },
            &[table, address],
        ))
    }

    fn cannot_hold<T>(&mut self) -> Option<T> {
        let remedy = "index it with its loops' own indices, in their order, each plus a constant at most";
        self.error(Code::Length, "this would hold the whole of an endless stream", remedy)
    }

    fn is_constant(&self, val: &Val) -> bool {
        match val {
            Val::Tensor(tensor) => {
                tensor.shape.is_empty() && self.builder.as_constant(tensor.value).is_some()
            }
            _ => matches!(val, Val::Number(_) | Val::Truth(_)),
        }
    }

    /// The sizes of lists within lists, and what is in the innermost.
    pub(super) fn leaves(&mut self, list: &Val) -> Option<(Shape, Vec<Val>)> {
        let (mut shape, mut leaves) = (Shape::new(), vec![list.clone()]);
        while let Some(Val::List(first)) = leaves.first() {
            let size = first.parts.len();
            self.spend(leaves.len() * size)?;
            let parts = leaves.iter().map(|leaf| match leaf {
                Val::List(group) if group.parts.len() == size => Ok(&group.parts[..]),
                other => Err(format!("a list of {size} stands beside {}", self.noun(other))),
            });
            leaves = match parts.collect::<Result<Vec<_>, _>>() {
                Ok(_) if size == 0 => {
                    return self.error(Code::Length, "this list is empty", "give it an element");
                }
                Ok(parts) => parts.concat(),
                Err(message) => {
                    return self.error(Code::Length, message, "the rows of an array are equally long");
                }
            };
            shape.push(Length::finite(size as u32));
        }
        Some((shape, leaves))
    }

    /// A list as a stream. Its elements take `ty` if none has a type.
    pub(super) fn stack(&mut self, list: &Val, ty: Option<Type>) -> Option<Tensor> {
        let (mut shape, leaves) = self.leaves(list)?;
        let ty = self.common_type(&leaves).or(ty);
        let mut tensors = leaves.iter().map(|leaf| self.tensor(leaf, ty)).collect::<Option<Vec<_>>>()?;
        let range = tensors
            .iter()
            .filter_map(|tensor| tensor.range.as_deref())
            .cloned()
            .reduce(|all, range| all.union(&range));
        let ty = range.as_ref().map_or(ty, |range| self.holding(range))?;
        tensors.iter_mut().for_each(|tensor| tensor.value = self.convert(tensor.value, ty));
        if let Some(other) = tensors.iter().find(|tensor| tensor.shape != tensors[0].shape) {
            let message =
                format!("the sizes {} and {} do not match", Sizes(&tensors[0].shape), Sizes(&other.shape));
            return self.error(Code::Length, message, "the rows of an array are equally long");
        }
        let (like, count) = (self.broadcast(&tensors)?.0, Length::finite(tensors.len() as u32));
        let constants = leaves.iter().zip(&tensors).map(|(leaf, tensor)| {
            self.builder.as_constant(tensor.value).filter(|_| self.is_constant(leaf)).cloned()
        });
        let (value, frame) = if let Some(entries) = constants.collect::<Option<Arc<[Int]>>>() {
            let counter = self.counter(&[count], 0)?;
            (self.builder.lookup_constant(ty, entries, counter), 0)
        } else if like.shape.is_empty() {
            let each = self.product(&self.dimensions(like.frame, &[]))?;
            let lanes = tensors
                .iter()
                .map(|tensor| self.exactly_over(tensor, like.frame, each))
                .collect::<Option<Vec<_>>>()?;
            let length = self.product(&[each, count])?;
            (
                if let [only] = lanes[..] { only } else { self.builder.node(Op::Merge, ty, length, &lanes) },
                like.frame,
            )
        } else {
            // Whole rows take turns, so each is held until its own.
            let (axis, rows) = (
                self.open(&[count])?,
                Val::List(self.group(tensors.into_iter().map(Val::Tensor).collect())?),
            );
            let row = self.pick(&rows, &[Val::Index { axis, offset: 0 }])?;
            let all = self.close(&row, axis)?;
            self.tensor(&all, None).map(|all| (all.value, all.frame))?
        };
        shape.extend(like.shape);
        Some(Tensor { value, frame, shape, range: range.map(Into::into) })
    }
}
