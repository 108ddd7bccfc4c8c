//! Opening and closing the axes of loops, and giving a stream those that it lacks.

use smallvec::SmallVec;
use tybec_ir::{Arith, Length, Op, Range, Type, Value, bits_for};

use super::Tracer;
use super::value::{Shape, Sizes, Tensor, Val};
use crate::Code;

/// A frame has a bit for each.
const MAX_AXES: usize = 63;

/// The sizes of all the axes that a stream runs over.
pub type Dimensions = SmallVec<[Length; 6]>;

impl Tracer<'_> {
    /// Returns the first of the new axes.
    pub(super) fn open(&mut self, sizes: &[Length]) -> Option<u32> {
        if self.axes.len() + sizes.len() > MAX_AXES {
            return self.error(
                Code::Limit,
                format!("loops nest more than {MAX_AXES} axes deep"),
                "join some with `reshape`",
            );
        }
        self.axes.extend(sizes);
        self.product(&self.axes.clone())?;
        Some((self.axes.len() - sizes.len()) as u32)
    }

    /// Ends the axes from `first` on, which become the outermost of `val`'s own.
    pub(super) fn close(&mut self, val: &Val, first: u32) -> Option<Val> {
        let closed = self.relabelled(val, first);
        self.axes.truncate(first as usize);
        closed
    }

    fn relabelled(&mut self, val: &Val, first: u32) -> Option<Val> {
        if matches!(val, Val::Tuple(_)) {
            return self.each(val, |tracer, _, part| tracer.relabelled(part, first));
        }
        let (tensor, outer) = (self.tensor(val, None)?, (1 << first) - 1);
        let value = self.spread(&tensor, tensor.frame | (self.open_frame() & !outer), &tensor.shape)?;
        let shape = self.axes[first as usize..].iter().chain(&tensor.shape).copied().collect();
        Some(Val::Tensor(Tensor { value, frame: tensor.frame & outer, shape, range: tensor.range }))
    }

    pub(super) fn open_frame(&self) -> u64 {
        (1 << self.axes.len()) - 1
    }

    pub(super) fn dimensions(&self, frame: u64, shape: &[Length]) -> Dimensions {
        self.axes
            .iter()
            .enumerate()
            .filter(|(axis, _)| frame >> axis & 1 == 1)
            .map(|(_, size)| size)
            .chain(shape)
            .copied()
            .collect()
    }

    pub(super) fn product(&mut self, sizes: &[Length]) -> Option<Length> {
        let (first, rest) = sizes.split_first().unwrap_or((&Length::ONE, &[]));
        if rest.iter().any(|size| size.is_endless()) {
            let remedy = "index the endless array with its loop's index, and make that loop the outermost";
            return self.error(Code::Length, "an endless axis is inside another here", remedy);
        }
        let product = rest.iter().try_fold(*first, |product, size| product.times(size.count()?));
        product.filter(|product| product.count() != Some(u32::MAX)).or_else(|| {
            let message = format!("{} has too many elements; the limit is {}", Sizes(sizes), u32::MAX - 1);
            self.error(Code::Limit, message, "make it smaller, or `endless`")
        })
    }

    /// The index along one axis of a stream with these `dimensions`, whose product is known to exist.
    pub(super) fn counter(&mut self, dimensions: &[Length], axis: usize) -> Option<Value> {
        let Some(size) = dimensions[axis].count() else {
            let remedy = "use it only as an index, perhaps plus a constant; to count, `scan` over the stream";
            return self.error(Code::Length, "the index of an endless axis is no number", remedy);
        };
        let (stride, length) = (self.stride(dimensions, axis)?, self.product(dimensions)?);
        Some(self.builder.node(
            Op::Index { stride, last: size - 1 },
            Type::unsigned(bits_for((size - 1).into())),
            length,
            &[],
        ))
    }

    pub(super) fn stride(&mut self, dimensions: &[Length], axis: usize) -> Option<u32> {
        self.product(&dimensions[axis + 1..])?.count()
    }

    /// An open loop's index as a number. It runs over every open axis, as a counter is cheaper made again than stored.
    pub(super) fn position_on(&mut self, axis: u32, offset: i64) -> Option<Tensor> {
        let (value, last) =
            (self.counter(&self.axes.clone(), axis as usize)?, self.axes[axis as usize].elements(0) - 1);
        let counter = Tensor {
            frame: self.open_frame(),
            range: Some(Range::new(0, last).into()),
            ..Tensor::scalar(value)
        };
        if offset == 0 {
            Some(counter)
        } else {
            self.on_whole_numbers(Arith::Add, &[Val::Tensor(counter), Val::whole(offset)])
        }
    }

    /// A tensor with the axes of all `operands`, and each of them as a stream over those.
    pub(super) fn broadcast(&mut self, operands: &[Tensor]) -> Option<(Tensor, SmallVec<[Value; 3]>)> {
        let mut like = operands[0].with(operands[0].value);
        for operand in &operands[1..] {
            like.frame |= operand.frame;
            if operand.shape != like.shape {
                like.shape = self.common_shape(&like.shape, &operand.shape)?;
            }
        }
        let dimensions = self.dimensions(like.frame, &like.shape);
        // Beside endless streams a scalar changes, and a single value is held to meet it.
        let changes = dimensions.is_empty()
            && operands.iter().any(|operand| self.builder.length(operand.value).is_endless());
        let spread = |operand: &Tensor| match changes {
            true => self.stretch(operand.value, &[(Length::ENDLESS, false)]),
            false => self.spread(operand, like.frame, &like.shape),
        };
        let values = operands.iter().map(spread).collect::<Option<_>>()?;
        Some((like, values))
    }

    /// By NumPy's rule: the last axes meet, and one of a single element takes any size.
    fn common_shape(&mut self, a: &[Length], b: &[Length]) -> Option<Shape> {
        let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        let mut shape = Shape::from_slice(longer);
        for (size, &other) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
            if *size == Length::ONE {
                *size = other;
            } else if other != Length::ONE && other != *size {
                let remedy =
                    "the last axes must be equal, or 1; to meet along another axis, index both in a `for`";
                return self.error(
                    Code::Length,
                    format!("the sizes {} and {} do not match", Sizes(a), Sizes(b)),
                    remedy,
                );
            }
        }
        Some(shape)
    }

    /// `tensor` as a stream over `frame` and `shape`, which have all of its own axes.
    pub(super) fn spread(&mut self, tensor: &Tensor, frame: u64, shape: &[Length]) -> Option<Value> {
        let length = self.builder.length(tensor.value);
        if length.is_uniform() || (tensor.frame == frame && tensor.shape[..] == *shape) {
            return Some(tensor.value);
        }
        let open = self.axes.iter().enumerate().filter(|(axis, _)| frame >> axis & 1 == 1);
        let missing = shape.len() - tensor.shape.len();
        let own = shape
            .iter()
            .enumerate()
            .map(|(nth, &size)| (size, nth >= missing && tensor.shape[nth - missing] == size));
        let axes: SmallVec<[_; 6]> =
            open.map(|(axis, &size)| (size, tensor.frame >> axis & 1 == 1)).chain(own).collect();
        self.stretch(tensor.value, &axes)
    }

    /// As [`Tracer::spread`] with its own shape, where the result must have this `length` even if that is of no axis.
    pub(super) fn exactly_over(&mut self, tensor: &Tensor, frame: u64, length: Length) -> Option<Value> {
        let value = self.spread(tensor, frame, &tensor.shape)?;
        let own = self.builder.length(value);
        if own.is_endless() && own != length { self.sample(value, length) } else { Some(value) }
    }

    /// Each of `axes` is a size, and whether `value` varies along it.
    fn stretch(&mut self, value: Value, axes: &[(Length, bool)]) -> Option<Value> {
        let axes: SmallVec<[_; 6]> = axes.iter().copied().filter(|axis| axis.0 != Length::ONE).collect();
        let sizes: Dimensions = axes.iter().map(|axis| axis.0).collect();
        let (ty, own, length) = (self.builder.ty(value), self.builder.length(value), self.product(&sizes)?);
        let kept = axes.iter().rposition(|axis| axis.1).map_or(0, |last| last + 1);
        if own.is_uniform() || own == length {
            return Some(value);
        } else if own.is_endless() && kept == 0 {
            return self.sample(value, length);
        }
        // The axes that it lacks are a repeat if they are inside all of its own, and need it held otherwise.
        let kept = if length.is_endless() { kept.max(1) } else { kept };
        let (outer, inner) = (self.product(&sizes[..kept])?, self.product(&sizes[kept..])?.count()?);
        let is_tiled =
            axes[..kept].iter().skip_while(|axis| !axis.1).all(|axis| axis.1) && !outer.is_endless();
        let held = match outer.multiple_of(own) {
            Some(1) => value,
            Some(times) if is_tiled => self.builder.node(Op::Tile(times), ty, outer, &[value]),
            _ => self.gather(value, &axes[..kept])?,
        };
        Some(if inner == 1 { held } else { self.builder.node(Op::Repeat(inner), ty, length, &[held]) })
    }

    fn gather(&mut self, value: Value, axes: &[(Length, bool)]) -> Option<Value> {
        let (sizes, word): (Dimensions, _) = (axes.iter().map(|axis| axis.0).collect(), Type::unsigned(32));
        let length = self.product(&sizes)?;
        let mut address = self.builder.node(Op::Index { stride: 1, last: 0 }, word, length, &[]);
        for (axis, (size, _)) in axes.iter().enumerate().filter(|axis| axis.1.1 && !axis.1.0.is_endless()) {
            let (counter, size) =
                (self.counter(&sizes, axis)?, self.builder.constant(word, size.elements(0)));
            let counter = self.convert(counter, word);
            address = self.builder.arith(Arith::Fma, word, &[address, size, counter]);
        }
        self.look_up(value, self.builder.length(value), address, length)
    }

    /// Each element sees a changing scalar as it was with the last input that went into it.
    fn sample(&mut self, scalar: Value, length: Length) -> Option<Value> {
        let (ty, (elements, per)) = (self.builder.ty(scalar), length.rate());
        if !length.is_endless() {
            let message =
                "beside endless streams a scalar changes with each element, so no finite array can use it";
            return self.error(Code::Length, message, "pass it as an array of one element");
        }
        let repeated = match elements as u32 {
            1 => scalar,
            times => self.builder.node(Op::Repeat(times), ty, Length::ENDLESS.times(times)?, &[scalar]),
        };
        let lanes = per as u32;
        Some(if lanes == 1 {
            repeated
        } else {
            self.builder.node(Op::Split { lanes, lane: lanes - 1 }, ty, length, &[repeated])
        })
    }
}
