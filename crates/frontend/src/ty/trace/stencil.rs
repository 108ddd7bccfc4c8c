//! Indices that are a loop's own plus a constant: line buffers, edge rules and recurrences.

use smallvec::SmallVec;
use tybec_ir::{Arith, Cond, Edge, Length, Op, Type, Value};

use super::axes::Dimensions;
use super::value::{Kind, Shape, Tensor, Val};
use super::{Scope, Tracer};
use crate::Code;
use crate::ty::syntax::{Form, Id, Rule};

const MAX_OFFSET: u64 = 1 << 30;

/// An `edge` block that is being traced. All but the rule is for `keep`.
pub struct EdgeScope {
    rule: Rule,
    /// The axes that were open at its start.
    axes: usize,
    /// Each an axis and how far along it something reads.
    reaches: Vec<(u32, i64)>,
    guards: Vec<Val>,
    /// The first array that is read past its edge, at the loop's own indices.
    centre: Option<Tensor>,
}

/// An array that its own loop may read.
pub struct Pending {
    ty: Type,
    frame: u64,
    shape: Shape,
    /// The reads so far, with their distances and edges.
    reads: Vec<(i32, Edge, Value)>,
}

/// For each index: its axis, and how far it moves along that.
pub type Moves = SmallVec<[(u32, i64); 4]>;

#[derive(Clone, Copy)]
enum Source {
    Known(Value),
    Pending(u32),
}

/// A stream that is being read at a distance.
struct Walk {
    source: Source,
    ty: Type,
    dimensions: Dimensions,
    length: Length,
}

impl<'db> Tracer<'db> {
    pub(super) fn edge(
        &mut self,
        scope: &mut Scope<'db>,
        id: Id,
        rule: Rule,
        filler: Option<Id>,
        body: Id,
    ) -> Option<Val> {
        let filler = filler.map_or(Some(None), |filler| self.value(scope, filler).map(Some))?;
        self.edges.push(Some(EdgeScope {
            rule,
            axes: self.axes.len(),
            reaches: Vec::new(),
            guards: Vec::new(),
            centre: None,
        }));
        let inside = self.value(scope, body)?;
        let EdgeScope { mut reaches, mut guards, centre, .. } = self.edges.pop()??;
        self.at(scope, id);
        reaches.sort_unstable();
        for axis in reaches.chunk_by(|a, b| (a.0, a.1 < 0) == (b.0, b.1 < 0)) {
            let (axis, by) = if axis[0].1 < 0 { axis[0] } else { axis[axis.len() - 1] };
            let flag = self.stays_inside(&self.axes.clone(), axis as usize, by)?;
            guards.push(Val::Tensor(Tensor { frame: self.open_frame(), ..Tensor::scalar(flag) }));
        }
        let Some(is_inside) =
            guards.into_iter().map(Some).reduce(|a, b| self.operation(Arith::And, &[a?, b?]))
        else {
            return Some(inside);
        };
        let Some(filler) = filler.or(centre.map(Val::Tensor)) else {
            return self.error(
                Code::Type,
                "there is no input here to keep",
                "say what stands at the edges, as in `edge keep(0)`",
            );
        };
        if filler.is_stream() && !inside.is_stream() && !matches!(inside, Val::List(_)) {
            let message =
                format!("this keeps the whole of {} in place of {}", self.noun(&filler), self.noun(&inside));
            return self.error(Code::Length, message, "index it, as in `keep(a[i, j])`");
        }
        self.choose(&is_inside?, &inside, &filler)
    }

    pub(super) fn rule(&self) -> Option<Rule> {
        self.edges.last()?.as_ref().map(|edge| edge.rule)
    }

    pub(super) fn required_rule(&mut self) -> Option<Rule> {
        self.rule().or_else(|| {
            let remedy = "say what it finds there: put `edge zero`, `edge clamp`, `edge wrap` or `edge keep` before the loop's `{`";
            self.error(Code::Length, "this index can pass the edge of the array", remedy)
        })
    }

    /// The `keep` block in force, which must be inside the loops of `frame`.
    fn keeping(&mut self, frame: u64) -> Option<&mut EdgeScope> {
        if frame >> self.edges.last()?.as_ref()?.axes != 0 {
            return self.error(
                Code::Length,
                "this loop is inside the `edge keep` that it passes the edge of",
                "give the loop a rule of its own",
            );
        }
        self.edges.last_mut()?.as_mut()
    }

    pub(super) fn keep_unless(&mut self, is_inside: Val) -> Option<()> {
        let frame = self.tensor(&is_inside, None)?.frame;
        self.keeping(frame).map(|edge| edge.guards.push(is_inside))
    }

    /// The moves, if the indices take the array's first axes in the order and at the sizes that the loops have.
    pub(super) fn relative(&self, mut frame: u64, shape: &[Length], indices: &[Val]) -> Option<Moves> {
        let each = |(index, size): (&Val, &Length)| match *index {
            Val::Index { axis, offset } if frame >> axis == 0 && self.axes[axis as usize] == *size => {
                frame |= 1 << axis;
                Some((axis, offset))
            }
            _ => None,
        };
        indices.iter().zip(shape).map(each).collect()
    }

    pub(super) fn neighbour(&mut self, array: &Tensor, moves: Moves) -> Option<Tensor> {
        let frame = moves.iter().fold(array.frame, |frame, (axis, _)| frame | 1 << axis);
        let centre = Tensor { frame, shape: array.shape[moves.len()..].into(), ..array.clone() };
        if moves.iter().all(|&(_, by)| by == 0) {
            return Some(centre);
        }
        if let Some(Some(edge)) = self.edges.last_mut() {
            edge.centre.get_or_insert_with(|| centre.clone());
        }
        let value = self.moved(
            Source::Known(array.value),
            self.builder.ty(array.value),
            (frame, &centre.shape),
            &moves,
        )?;
        Some(Tensor { value, range: centre.range_with_zero(), ..centre })
    }

    pub(super) fn earlier_element(&mut self, position: u32, indices: &[Val]) -> Option<Tensor> {
        let Pending { ty, frame, shape, .. } = &self.pending[position as usize];
        let Some(moves) = self.relative(*frame, shape, indices).filter(|moves| moves.len() == indices.len())
        else {
            let remedy = "index it with the loop's own indices, in their order, each plus a constant at most";
            return self.error(Code::Cycle, "an array can read itself only at a fixed distance", remedy);
        };
        let (ty, shape) = (*ty, Shape::from_slice(&shape[moves.len()..]));
        let frame = moves.iter().fold(*frame, |frame, (axis, _)| frame | 1 << axis);
        Some(Tensor {
            value: self.moved(Source::Pending(position), ty, (frame, &shape), &moves)?,
            frame,
            shape,
            range: None,
        })
    }

    fn moved(
        &mut self,
        source: Source,
        ty: Type,
        (frame, shape): (u64, &[Length]),
        moves: &[(u32, i64)],
    ) -> Option<Value> {
        let dimensions = self.dimensions(frame, shape);
        let walk = &Walk { source, ty, length: self.product(&dimensions)?, dimensions };
        let moves = moves.iter().copied().filter(|&(_, by)| by != 0);
        // Here an axis is counted among those that the stream has.
        let steps: Moves =
            moves.clone().map(|(axis, by)| ((frame & ((1 << axis) - 1)).count_ones(), by)).collect();
        let rule = if steps.is_empty() { Rule::Keep } else { self.required_rule()? };
        if rule == Rule::Keep {
            moves.into_iter().try_for_each(|(axis, by)| {
                self.keeping(1 << axis).map(|edge| edge.reaches.push((axis, by)))
            })?;
        }
        self.walk(walk, rule, &steps, 0, Edge::Unused)
    }

    fn walk(
        &mut self,
        walk: &Walk,
        rule: Rule,
        steps: &[(u32, i64)],
        so_far: i64,
        edge: Edge,
    ) -> Option<Value> {
        self.spend(1)?;
        let Some((&(axis, by), rest)) = steps.split_first() else { return self.offset(walk, so_far, edge) };
        let (axis, dimensions) = (axis as usize, &walk.dimensions);
        let (stride, size) =
            (i64::from(self.stride(dimensions, axis)?), dimensions[axis].count().map(i64::from));
        let go = |tracer: &mut Self, by: i64, edge| {
            tracer.walk(walk, rule, rest, so_far.saturating_add(by.saturating_mul(stride)), edge)
        };
        let (by, outside) = match (rule, size) {
            (Rule::Keep, _) => return go(self, by, edge),
            // The stream's own ends are those of its first axis, and a move along another is masked by itself.
            (Rule::Zero, _) if axis == 0 => return go(self, by, Edge::Zero),
            (Rule::Zero, _) => (by, self.builder.constant(walk.ty, 0)),
            (Rule::Clamp, None) if by > 0 => return go(self, by, Edge::Zero),
            (Rule::Clamp, _) => {
                let reach = by.saturating_abs().min(size.map_or(i64::MAX, |size| size - 1));
                let own = go(self, 0, edge)?;
                let further = |nearer, distance: i64| {
                    let (is_inside, value) = (
                        self.stays_inside(dimensions, axis, by.signum() * distance)?,
                        go(self, by.signum() * distance, edge)?,
                    );
                    Some(self.builder.arith(Arith::Select, walk.ty, &[is_inside, value, nearer]))
                };
                return (1..=reach).try_fold(own, further);
            }
            (Rule::Wrap, Some(size)) if by % size == 0 => return go(self, 0, edge),
            (Rule::Wrap, Some(size)) => (by % size, go(self, by % size - by.signum() * size, edge)?),
            (Rule::Wrap, None) => {
                return self.error(Code::Length, "an endless axis cannot wrap", "use another edge rule");
            }
        };
        let (is_inside, value) = (self.stays_inside(dimensions, axis, by)?, go(self, by, edge)?);
        Some(self.builder.arith(Arith::Select, walk.ty, &[is_inside, value, outside]))
    }

    fn offset(&mut self, &Walk { source, ty, length, .. }: &Walk, by: i64, edge: Edge) -> Option<Value> {
        if length.count().is_some_and(|count| by.unsigned_abs() >= count.into()) {
            return Some(self.builder.constant(ty, 0));
        } else if by.unsigned_abs() > MAX_OFFSET {
            return self.error(
                Code::Limit,
                format!("an offset reaches at most {MAX_OFFSET} elements"),
                "no device has such a buffer",
            );
        }
        match (source, by as i32) {
            (Source::Known(value), 0) => Some(value),
            (Source::Known(value), by) => {
                Some(self.builder.node(Op::Offset { by, edge }, ty, length, &[value]))
            }
            (Source::Pending(_), 0..) => {
                let remedy = "read an earlier one, under `edge zero` or `edge keep(...)`; later ones come from the input";
                self.error(Code::Cycle, "this reads an element that is not worked out yet", remedy)
            }
            (Source::Pending(position), by) => {
                let reads = &mut self.pending[position as usize].reads;
                if reads.iter().all(|read| (read.0, read.1) != (by, edge)) {
                    reads.push((by, edge, self.builder.feedback(ty, length, by, edge)));
                }
                reads.iter().find(|read| (read.0, read.1) == (by, edge)).map(|read| read.2)
            }
        }
    }

    /// Whether a move `by` so much along an axis ends inside the array.
    pub(super) fn stays_inside(&mut self, dimensions: &[Length], axis: usize, by: i64) -> Option<Value> {
        let one = self.builder.constant(Type::BIT, 1);
        match (dimensions[axis].count().map(i64::from), by) {
            (None, 0..) => Some(one),
            (None, _) => {
                let walk = Walk {
                    source: Source::Known(one),
                    ty: Type::BIT,
                    length: self.product(dimensions)?,
                    dimensions: dimensions.into(),
                };
                self.walk(&walk, Rule::Zero, &[(0, by)], 0, Edge::Zero)
            }
            (Some(size), _) if by.saturating_abs() >= size => Some(self.builder.constant(Type::BIT, 0)),
            // A test for equality is the smaller.
            (Some(size), -1 | 1) => {
                self.is_at(dimensions, axis, Cond::Ne, if by < 0 { 0 } else { size as u32 - 1 })
            }
            (Some(size), 0..) => self.is_at(dimensions, axis, Cond::Le, (size - 1 - by) as u32),
            (Some(_), _) => {
                let is_outside = self.is_at(dimensions, axis, Cond::Lt, -by as u32)?;
                Some(self.builder.arith(Arith::Not, Type::BIT, &[is_outside]))
            }
        }
    }

    /// How the index along an axis compares with a `position` on it.
    pub(super) fn is_at(
        &mut self,
        dimensions: &[Length],
        axis: usize,
        cond: Cond,
        position: u32,
    ) -> Option<Value> {
        let counter = self.counter(dimensions, axis)?;
        let position = self.builder.constant(self.builder.ty(counter), position);
        Some(self.builder.arith(Arith::Cmp(cond), Type::BIT, &[counter, position]))
    }

    /// `pattern = for ...`, in which each array whose type is written may read itself.
    pub(super) fn recurrence(&mut self, scope: &mut Scope<'db>, pattern: Id, value: Id) -> Option<()> {
        let (tree, first, mut arrays) = (scope.unit.tree, self.pending.len(), Vec::new());
        for bind in tree.binds(pattern) {
            scope.set(bind, Val::Unset);
            if let Some(annotation) = scope.annotation(bind)
                && let Kind::Array(ty, mut shape) = self.kind(scope, annotation)?
            {
                if let Some(size) = shape.first_mut().filter(|size| size.is_endless()) {
                    *size = self.first_size(scope, value)?;
                }
                scope.set(bind, Val::Pending(self.pending.len() as u32));
                self.pending.push(Pending { ty, frame: self.open_frame(), shape, reads: Vec::new() });
                arrays.push(bind);
            }
        }
        self.value(scope, value).and_then(|val| self.bind(scope, pattern, val))?;
        for (bind, Pending { frame, reads, .. }) in arrays.into_iter().zip(self.pending.split_off(first)) {
            if let Some(Val::Tensor(array)) = scope.get(bind).filter(|_| !reads.is_empty()) {
                let whole = self.spread(array, frame, &array.shape)?;
                reads.into_iter().for_each(|read| self.builder.close(read.2, whole));
                self.has_recurrence = true;
            }
        }
        Some(())
    }

    /// The rate of an endless axis is not in its type, so it comes from the loop.
    fn first_size(&mut self, scope: &mut Scope<'db>, id: Id) -> Option<Length> {
        match scope.unit.tree.form(id) {
            Form::Marked { body, .. } => self.first_size(scope, body),
            Form::For { shape, .. } => self.loop_sizes(scope, shape)?.first().copied(),
            _ => None,
        }
    }
}
