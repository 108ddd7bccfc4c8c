//! What happens where streams of different lengths meet.

use smallvec::SmallVec;
use tybec_ir::{Length, Op, Origin, Value};

use super::lower::{Lowering, Stream, Stretch};
use crate::{Code, Diagnostic};

impl Lowering<'_> {
    /// The streams, all at the length of the longest.
    pub(super) fn meet(&mut self, streams: &[Stream]) -> Option<SmallVec<[Value; 3]>> {
        let longest = self.longest(streams.iter().copied())?;
        let length = self.builder.length(longest.value);
        let fitted = streams.iter().map(|&stream| {
            self.fit(stream, length).or_else(|| {
                let error = self.mismatch(stream, length, "another operand");
                self.diagnostics.push(error.with(longest.origin, format!("this has {length}")));
                None
            })
        });
        fitted.collect()
    }

    /// Scalars follow the other streams, whatever their own rate.
    pub(super) fn longest(&self, streams: impl Iterator<Item = Stream>) -> Option<Stream> {
        streams.reduce(|best, next| {
            let (best_length, next_length) =
                (self.builder.length(best.value), self.builder.length(next.value));
            let is_better = match (best.stretch == Stretch::Scalar, next.stretch == Stretch::Scalar) {
                (true, false) => next_length != Length::ONE || best_length.is_uniform(),
                (false, true) => best_length == Length::ONE && !next_length.is_uniform(),
                _ => next_length.is_longer_than(best_length),
            };
            if is_better { next } else { best }
        })
    }

    /// `stream` at `length`, if it may be stretched to that.
    pub(super) fn fit(&mut self, stream: Stream, length: Length) -> Option<Value> {
        let (ty, own) = (self.builder.ty(stream.value), self.builder.length(stream.value));
        if own.is_uniform() || own == length {
            return Some(stream.value);
        }
        if own == Length::ONE && length.is_endless() {
            let first = self.zeros(length);
            return Some(self.lookup(ty, stream.value, first));
        }
        match (stream.stretch, length.multiple_of(own)) {
            (Stretch::Never, _) => None,
            (_, Some(factor)) => Some(self.builder.node(Op::Repeat(factor), ty, length, &[stream.value])),
            // Each element sees the scalar as it was with the last input that went into it.
            (Stretch::Scalar, None) if length.is_endless() => {
                let (elements, per) = length.rate();
                let (elements, lanes) = (elements as u32, per as u32);
                let repeated = self.fit(stream, own.times(elements)?)?;
                Some(self.builder.node(Op::Split { lanes, lane: lanes - 1 }, ty, length, &[repeated]))
            }
            _ => None,
        }
    }

    pub(super) fn mismatch(&self, stream: Stream, length: Length, other: &str) -> Diagnostic<Origin> {
        let own = self.builder.length(stream.value);
        let remedy = match length.multiple_of(own) {
            _ if stream.stretch == Stretch::Scalar => {
                "beside endless streams a scalar changes with each element, so no finite stream can use it"
                    .into()
            }
            Some(factor) if own.is_endless() => format!("lengthen it with `repeat %x, !{factor}`"),
            Some(factor) => {
                format!("lengthen it with `repeat %x, !{factor}` (a a b b) or `tile %x, !{factor}` (a b a b)")
            }
            None if own.is_endless() != length.is_endless() => {
                "read a finite stream beside an endless one with `lookup`".into()
            }
            None => "give both one length; `repeat` and `tile` lengthen a stream by a whole factor".into(),
        };
        Diagnostic::new(
            Code::Length,
            self.builder.origin,
            format!("a stream with {own} meets {other} with {length}"),
            remedy,
        )
        .with(stream.origin, format!("this has {own}"))
    }

    /// The length of a stream, which something needs in order to `verb` it.
    pub(super) fn length_to(&mut self, stream: Stream, verb: &str) -> Option<Length> {
        if stream.stretch != Stretch::Scalar {
            return Some(self.builder.length(stream.value));
        }
        self.error(
            Code::Length,
            format!("constants and scalars have no length to {verb}"),
            "use a stream, or a `table`",
        )
    }

    pub(super) fn require_finite(&mut self, stream: Stream, participle: &str) -> Option<()> {
        if !self.builder.length(stream.value).is_endless() || stream.stretch == Stretch::Scalar {
            return Some(());
        }
        self.error(
            Code::Length,
            format!("an endless stream cannot be {participle}"),
            "give the stream a size",
        )
    }

    pub(super) fn shorten(&mut self, stream: Stream, length: Length, divisor: u32) -> Option<Length> {
        if length.is_endless() {
            return length.over(divisor).or_else(|| self.too_long());
        }
        length.over(divisor).or_else(|| {
            let message = format!("a stream with {length} does not divide into groups of {divisor}");
            let error = Diagnostic::new(
                Code::Length,
                self.builder.origin,
                message,
                "use a number that divides the length",
            );
            self.diagnostics.push(error.with(stream.origin, format!("this has {length}")));
            None
        })
    }
}
