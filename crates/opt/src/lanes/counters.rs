//! Counters that step by the number of lanes.
//!
//! They are plain counters of beats and a few corrections, with no loop, so they never limit the clock. Where the
//! lanes divide the counter's period, the corrections vanish.

use num_integer::Integer;
use tybec_ir::{Arith, Cond, Length, Op, Type, Value, bits_for};

use super::{Wide, Widener};
use crate::simplify::simplified;

/// A number from zero to `most`.
#[derive(Clone, Copy)]
pub struct Count {
    pub value: Value,
    most: u64,
}

impl Widener<'_> {
    /// `(k / stride) mod (last + 1)` for each element `k`.
    pub(super) fn index(&mut self, ty: Type, stride: u32, last: u32, length: Length) -> Option<Wide> {
        let lanes = self.layout.of(length);
        let (beats, common, modulus) = (length.in_lanes(lanes)?, lanes.gcd(&stride), u64::from(last) + 1);
        // In each `round` of beats, lane 0 starts a stride afresh, and the counter has gone on by `gain`.
        let (round, gain, stride) = (stride / common, u64::from(lanes / common), u64::from(stride));
        let beat = self.counter(1, round, beats);
        let elements = self.times(beat, lanes.into());
        let (steps, phase) = self.divided(elements, stride);
        let phase = Count { most: phase.most.min(stride - u64::from(common)), ..phase };
        let rounds = self.counter(round, modulus / modulus.gcd(&gain), beats);
        let gained = self.times(rounds, gain % modulus);
        let first = self.plus(gained, steps);
        let first = self.divided(first, modulus).1;
        let lane = |lane: u64| {
            let (carry, whole) =
                (self.reaches(phase, stride - lane % stride), self.count(lane / stride % modulus));
            let ahead = self.plus(whole, carry);
            let count = self.plus(first, ahead);
            let count = self.divided(count, modulus).1;
            self.convert(count.value, ty)
        };
        Some(Wide { lanes: (0..lanes.into()).map(lane).collect(), length })
    }

    pub(super) fn counter(&mut self, stride: u32, modulus: impl Into<u64>, beats: Length) -> Count {
        match modulus.into() - 1 {
            0 => self.count(0),
            most => {
                let op = Op::Index { stride, last: most as u32 };
                Count { value: self.builder.node(op, holding(most), beats, &[]), most }
            }
        }
    }

    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        simplified(&mut self.builder, Arith::CONVERT, ty, &[value])
    }

    /// The constant must fit the type of `a`.
    pub(super) fn with_constant(&mut self, arith: Arith, a: Value, constant: u64) -> Value {
        let ty = self.builder.ty(a);
        let b = self.builder.constant(ty, constant);
        simplified(
            &mut self.builder,
            arith,
            if matches!(arith, Arith::Cmp(_)) { Type::BIT } else { ty },
            &[a, b],
        )
    }

    fn count(&mut self, constant: u64) -> Count {
        Count { value: self.builder.constant(holding(constant), constant), most: constant }
    }

    fn plus(&mut self, a: Count, b: Count) -> Count {
        let most = a.most + b.most;
        let operands = [a, b].map(|count| self.convert(count.value, holding(most)));
        Count { value: simplified(&mut self.builder, Arith::Add, holding(most), &operands), most }
    }

    fn times(&mut self, a: Count, factor: u64) -> Count {
        let (most, a) = (a.most * factor, self.convert(a.value, holding(a.most * factor)));
        if most == 0 {
            self.count(0)
        } else {
            Count { value: self.with_constant(Arith::Mul, a, factor), most }
        }
    }

    /// One if `a` is at least `bound`.
    fn reaches(&mut self, a: Count, bound: u64) -> Count {
        if a.most < bound {
            return self.count(0);
        }
        let bound = self.builder.constant(self.builder.ty(a.value), bound);
        Count { value: self.builder.arith(Arith::Cmp(Cond::Le), Type::BIT, &[bound, a.value]), most: 1 }
    }

    /// The quotient and the remainder, by long division. The quotient is at most about the number of lanes.
    fn divided(&mut self, mut rest: Count, divisor: u64) -> (Count, Count) {
        let (mut quotient, most) = (self.count(0), rest.most / divisor);
        if divisor.is_power_of_two() && most > 0 {
            let value = self.with_constant(Arith::Shr, rest.value, divisor.ilog2().into());
            let low = self.with_constant(Arith::And, rest.value, divisor - 1);
            return (Count { value, most }, Count { value: low, most: divisor - 1 });
        }
        for bit in (0..u64::BITS - most.leading_zeros()).rev() {
            let (step, fits) = (divisor << bit, self.reaches(rest, divisor << bit));
            let less = self.with_constant(Arith::Sub, rest.value, step);
            let (left, gained) = (self.select(fits.value, less, rest.value), self.times(fits, 1 << bit));
            rest = Count { value: self.convert(left, holding(step - 1)), most: step - 1 };
            quotient = self.plus(quotient, gained);
        }
        (Count { most, ..quotient }, rest)
    }
}

fn holding(most: u64) -> Type {
    Type::unsigned(bits_for(most))
}
