//! `for`, `map`, reductions, `scan` and `fold`. Over a list each is unrolled, and over an array it is traced once.

use tybec_ir::{Arith, Edge, Fold, Length, Op, Range, Type, Value, Window};

use super::value::{Kind, Shape, Sizes, Tensor, Val};
use super::{Scope, Tracer};
use crate::Code;
use crate::diagnostic::counted;
use crate::ty::syntax::{Id, List};

const MAX_LANES: u32 = 256;

impl<'db> Tracer<'db> {
    pub(super) fn loop_sizes(&mut self, scope: &mut Scope<'db>, shape: Id) -> Option<Shape> {
        let sizes = self.value(scope, shape)?;
        self.at(scope, shape);
        self.sizes(&[sizes], Shape::new())
    }

    pub(super) fn for_loop(
        &mut self,
        scope: &mut Scope<'db>,
        id: Id,
        indices: List,
        shape: Id,
        body: Id,
    ) -> Option<Val> {
        let (indices, sizes) = (scope.unit.tree.list(indices), self.loop_sizes(scope, shape)?);
        if indices.len() != sizes.len() {
            let message =
                format!("the loop has {}, for the sizes {}", counted(indices.len(), "name"), Sizes(&sizes));
            return self.error(
                Code::Length,
                message,
                "give an index for each size; to go through a list, write `[... for x in list]`",
            );
        }
        let first = self.open(&sizes)?;
        indices
            .iter()
            .zip(first..)
            .try_for_each(|(&index, axis)| self.bind(scope, index, Val::Index { axis, offset: 0 }))?;
        let element = self.value(scope, body)?;
        self.at(scope, id);
        self.close(&element, first)
    }

    /// The lanes of `par` loops multiply as they nest. `pipe` and `seq` add none.
    pub(super) fn marked(
        &mut self,
        scope: &mut Scope<'db>,
        id: Id,
        is_parallel: bool,
        count: Option<Id>,
        body: Id,
    ) -> Option<Val> {
        let (count, beside) = (
            count.map_or(Some(None), |count| self.loop_sizes(scope, count).map(Some))?,
            self.pins.lanes.take(),
        );
        let array = self.value(scope, body)?;
        self.at(scope, id);
        let own = match count.and_then(|count| count.first().copied()) {
            Some(count) => count,
            None if is_parallel && self.unrolled_size(&array).is_none() => {
                self.first_axis(std::slice::from_ref(&array))?
            }
            None => Length::ONE,
        };
        let lanes = own
            .count()
            .and_then(|own| own.checked_mul(self.pins.lanes.unwrap_or(1)))
            .filter(|&lanes| lanes <= MAX_LANES);
        let lanes = lanes.or_else(|| {
            let remedy =
                "give their number, as in `par(4) for ...`, or `reshape` so that the first axis is short";
            self.error(Code::Limit, format!("this asks for more than {MAX_LANES} lanes"), remedy)
        })?;
        self.pins.lanes = beside.max(Some(lanes));
        Some(array)
    }

    /// The size of a list, or of each list in a tuple.
    pub(super) fn unrolled_size(&self, val: &Val) -> Option<usize> {
        match val {
            Val::List(group) => Some(group.parts.len()),
            Val::Tuple(group) if group.depth <= 8 => {
                group.parts.iter().map(|part| self.unrolled_size(part)).reduce(|a, b| a.filter(|_| a == b))?
            }
            _ => None,
        }
    }

    /// What a comprehension goes through.
    pub(super) fn unrolled(&mut self, val: &Val) -> Option<Vec<Val>> {
        if let Some(count) = val.small().filter(|&count| count >= 0) {
            self.spend(count as usize)?;
            return Some((0..count).map(Val::whole).collect());
        }
        let Some(count) = self.unrolled_size(val) else {
            let remedy = if val.is_stream() {
                "stream it with `map` or `for`, or take it apart with `unstack`"
            } else {
                "give a count or a list"
            };
            return self.error(Code::Type, format!("{} cannot be unrolled", self.noun(val)), remedy);
        };
        (0..count).map(|nth| self.index(val, &[Val::whole(nth)])).collect()
    }

    /// The size that the first axes of these arrays all have.
    pub(super) fn first_axis(&mut self, arrays: &[Val]) -> Option<Length> {
        let mut common = None;
        for array in arrays {
            self.spend(1)?;
            let size = match array {
                Val::Tuple(group) => self.first_axis(&group.parts)?,
                Val::List(group) if !group.parts.is_empty() => Length::finite(group.parts.len() as u32),
                Val::Tensor(tensor) if array.is_stream() => tensor.shape[0],
                _ => {
                    return self.error(
                        Code::Type,
                        format!("{} is not an array", self.noun(array)),
                        "give one here",
                    );
                }
            };
            if let Some(other) = common.replace(size).filter(|&other| other != size) {
                let message = format!("the sizes {} and {} do not match", Sizes(&[other]), Sizes(&[size]));
                return self.error(Code::Length, message, "their first axes must be equally long");
            }
        }
        common
    }

    pub(super) fn map(&mut self, function: &Val, arrays: Vec<Val>) -> Option<Val> {
        let (size, arrays) = (self.first_axis(&arrays)?, Val::Tuple(self.group(arrays)?));
        let apply = |tracer: &mut Self, index: Val| {
            let Val::Tuple(elements) = tracer.index(&arrays, &[index])? else {
                unreachable!("indexing keeps a tuple")
            };
            tracer.call(function, elements.parts.clone())
        };
        if let Some(count) = self.unrolled_size(&arrays) {
            let results = (0..count).map(|nth| apply(self, Val::whole(nth))).collect::<Option<_>>()?;
            return self.group(results).map(Val::List);
        }
        let axis = self.open(&[size])?;
        let element = apply(self, Val::Index { axis, offset: 0 })?;
        self.close(&element, axis)
    }

    /// Over every axis. A list's floats are added in order, and an array's exactly.
    pub(super) fn total(&mut self, fold: Fold, window: Window, val: &Val) -> Option<Val> {
        let counts = fold == Fold::Add && self.common_type(std::slice::from_ref(val)) == Some(Type::BIT);
        let counted = if counts { Some(self.choose(val, &Val::whole(1), &Val::whole(0))?) } else { None };
        let tensor = match counted.as_ref().unwrap_or(val) {
            list @ Val::List(_) => {
                let leaves = self.leaves(list)?.1;
                let own =
                    |leaf: Val| if leaf.is_stream() { self.total(fold, window, &leaf) } else { Some(leaf) };
                let leaves = leaves.into_iter().map(own).collect::<Option<Vec<_>>>()?;
                return leaves
                    .into_iter()
                    .map(Some)
                    .reduce(|a, b| self.operation(fold.arith(), &[a?, b?]))?;
            }
            Val::Tensor(tensor) if !tensor.shape.is_empty() => tensor,
            other => {
                return self.error(
                    Code::Type,
                    format!("{} is not an array", self.noun(other)),
                    "reduce an array or a list",
                );
            }
        };
        let Some(size) = self.product(&tensor.shape)?.count() else {
            return self.error(
                Code::Length,
                "an endless stream has no total",
                "reduce it in blocks: `map(sum, reshape(x, endless, 256))`",
            );
        };
        let range = match (fold, &tensor.range) {
            (Fold::Add, Some(range)) => Some(Range::new(&range.low * size, &range.high * size).union(range)),
            (Fold::Min | Fold::Max, Some(range)) => Some(Range::clone(range)),
            (_, Some(_)) => {
                return self.error(
                    Code::Type,
                    "this reduction needs a type",
                    "convert the array, as in `i32(...)`",
                );
            }
            (_, None) => None,
        };
        let ty = range.as_ref().map_or(Some(self.builder.ty(tensor.value)), |range| self.holding(range))?;
        let (source, length) =
            (self.convert(tensor.value, ty), self.product(&self.dimensions(tensor.frame, &[]))?);
        let value = self.builder.node(Op::Reduce { fold, size, window }, ty, length, &[source]);
        Some(Val::Tensor(Tensor {
            value,
            frame: tensor.frame,
            shape: Shape::new(),
            range: range.map(Into::into),
        }))
    }

    /// The total after each element, or if it is a `fold` only after the last.
    pub(super) fn scan(&mut self, function: &Val, first: &Val, array: &Val, is_fold: bool) -> Option<Val> {
        if self.unrolled_size(array).is_some() {
            let (mut total, mut totals) = (first.clone(), Vec::new());
            for element in self.unrolled(array)? {
                total = self.call(function, vec![total, element])?;
                totals.extend((!is_fold).then(|| total.clone()));
            }
            return if is_fold { Some(total) } else { self.group(totals).map(Val::List) };
        }
        let size = self.first_axis(std::slice::from_ref(array))?;
        if is_fold && size.is_endless() {
            return self.error(
                Code::Length,
                "an endless stream has no last total",
                "use `scan`, or `reshape` it into blocks",
            );
        }
        let axis = self.open(&[size])?;
        let (element, mut carried) = (self.index(array, &[Val::Index { axis, offset: 0 }])?, Vec::new());
        let earlier = self.carry(first, &element, &mut carried)?;
        let total = self.call(function, vec![earlier.clone(), element])?;
        let total = self.feed_back(&total, &earlier, &mut carried.into_iter())?;
        if is_fold && let Some((fold, terms)) = self.as_reduction(&earlier, &total) {
            let terms = self.close(&Val::Tensor(terms), axis)?;
            let reduced = self.total(fold, Window::ALL, &terms)?;
            return self.operation(fold.arith(), &[first.clone(), reduced]);
        }
        let totals = self.close(&total, axis)?;
        if is_fold { self.index(&totals, &[Val::whole(size.elements(0) - 1)]) } else { Some(totals) }
    }

    /// The total before each element. If `first` has no type, it takes that of the `element`.
    fn carry(&mut self, first: &Val, element: &Val, carried: &mut Vec<Value>) -> Option<Val> {
        if matches!(first, Val::Tuple(_) | Val::List(_)) {
            return self.each(first, |tracer, _, part| tracer.carry(part, element, carried));
        }
        let Some(ty) = self.common_type(&[first.clone(), element.clone()]) else {
            return self.error(
                Code::Type,
                "nothing here gives the total a type",
                "give the first one a type, as in `i32(0)`",
            );
        };
        let mut start = self.tensor(first, Some(ty))?;
        if let (Val::Number(_), Val::Tensor(element)) = (first, element) {
            start.shape = element.shape.clone();
        }
        let (axis, dimensions) = (self.axes.len() - 1, self.dimensions(self.open_frame(), &start.shape));
        let (length, stride) = (self.product(&dimensions)?, self.stride(&dimensions, axis)?);
        let starts_by_itself =
            axis == 0 && self.builder.as_constant(start.value).is_some_and(|bits| bits.is_zero());
        let by = i32::try_from(stride).ok().filter(|&by| by <= 1 << 30).or_else(|| {
            self.error(Code::Limit, "this total is too large to carry", "make its rows shorter")
        })?;
        carried.push(self.builder.feedback(
            ty,
            length,
            -by,
            if starts_by_itself { Edge::Zero } else { Edge::Unused },
        ));
        let earlier = Tensor { frame: self.open_frame(), ..start.with(carried[carried.len() - 1]) };
        if starts_by_itself {
            return Some(Val::Tensor(earlier));
        }
        let is_later = earlier.with(self.stays_inside(&dimensions, axis, -1)?);
        self.apply(Arith::Select, ty, &[is_later, earlier, start]).map(Val::Tensor)
    }

    /// Closes the loops that [`Tracer::carry`] opened. Returns `total`, with the type of the `earlier` one.
    fn feed_back(
        &mut self,
        total: &Val,
        earlier: &Val,
        carried: &mut impl Iterator<Item = Value>,
    ) -> Option<Val> {
        match (total, earlier) {
            (Val::Tuple(new) | Val::List(new), Val::Tuple(old) | Val::List(old))
                if new.parts.len() == old.parts.len() =>
            {
                self.each(earlier, |tracer, nth, part| tracer.feed_back(&new.parts[nth], part, carried))
            }
            (_, Val::Tensor(old)) => {
                let ty = self.builder.ty(old.value);
                let new = self.coerce(total, &Kind::Array(ty, old.shape.clone()), false)?;
                let new = self.tensor(&new, Some(ty))?;
                let value = self.spread(&new, old.frame, &old.shape)?;
                self.builder.close(carried.next()?, value);
                self.has_recurrence = true;
                Some(Val::Tensor(old.with(value)))
            }
            _ => {
                let message =
                    format!("the total starts as {}, and becomes {}", self.noun(earlier), self.noun(total));
                self.error(Code::Type, message, "give both the same parts")
            }
        }
    }

    /// If the step is one operation whose order cannot matter, on the total and on a term without it: both of those.
    fn as_reduction(&self, earlier: &Val, total: &Val) -> Option<(Fold, Tensor)> {
        let (Val::Tensor(earlier), Val::Tensor(total)) = (earlier, total) else { return None };
        let Op::Arith(arith) = self.builder.op(total.value) else { return None };
        let (fold, ty) = (arith.fold()?, self.builder.ty(total.value));
        let is_exact =
            ty.is_int() || matches!(fold, Fold::Min | Fold::Max) || (!ty.is_float() && fold != Fold::Mul);
        let term = match *self.builder.operands(total.value) {
            [a, term] | [term, a] if a == earlier.value => term,
            _ => return None,
        };
        let is_free = !self.builder.reachable([term])[earlier.value.position()];
        (is_exact && ty != Type::BIT && total.shape.is_empty() && is_free).then(|| (fold, total.with(term)))
    }
}
