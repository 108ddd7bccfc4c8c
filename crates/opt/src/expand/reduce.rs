//! Reductions, as running totals that restart with each group.

use tybec_ir::{Arith, Building, Cond, Edge, Fold, Int, Length, Op, Range, Type, Value, Window};

use super::float::{Floats, Mode, order, sum};
use super::streams::{index, offset, within};
use super::{arith, carrier, integer};
use crate::exact::{EXACT, Exact};

/// How a stream is divided.
#[derive(Clone, Copy)]
pub struct Groups {
    pub size: u32,
    pub count: Length,
}

/// A stream in which the last element of each group is that group's result.
pub fn reduce(
    exact: &mut Exact,
    floats: &mut Floats,
    groups: Groups,
    (fold, window): (Fold, Window),
    ty: Type,
    lanes: &[Value],
) -> Value {
    let source = lanes[0];
    match (fold, ty.format()) {
        (Fold::Add, Some(format)) => {
            let parts: Vec<_> =
                lanes.iter().map(|&lane| floats.parts(exact, Mode::ieee(format), lane)).collect();
            sum::running(exact, groups, &parts, window).bits
        }
        (Fold::Min | Fold::Max, Some(format)) => {
            let rank = order::rank(exact, format, fold == Fold::Min, source);
            let best = groups.running(exact, fold, Type::signed(ty.bits()), rank);
            order::of_rank(exact, format, best)
        }
        // Each product rounds, so it must wait for the one before.
        (Fold::Mul, format) if !ty.is_int() => {
            groups.carry(exact, carrier(ty), |exact, earlier, is_later| {
                let one = format.map(|format| exact.constant(format.one()));
                let earlier = one.map_or(earlier, |one| exact.select(is_later, earlier, one, EXACT));
                let product = arith(exact, floats, Arith::Mul, ty, &[earlier, source], &[ty, ty]);
                // A fixed-point type need not have a one to start from.
                if one.is_some() { product } else { exact.select(is_later, product, source, EXACT) }
            })
        }
        _ => groups.running(exact, fold, ty.as_int(), source),
    }
}

impl Groups {
    fn length(self) -> Length {
        self.count.times(self.size).expect("that is the operand's length")
    }

    /// Whether the element `distance` back is in the same group.
    fn reaches_back(self, exact: &mut Exact, distance: u32) -> Value {
        if self.count == Length::ONE {
            return within(exact, distance, u32::MAX, self.length());
        }
        let (phase, distance) = (index(exact, 1, self.size - 1, self.length()), exact.constant(distance));
        exact.compare(Cond::Le, distance, phase)
    }

    /// A recurrence. `next` gets the element before, and whether that is in the same group.
    pub fn carry(
        self,
        exact: &mut Exact,
        ty: Type,
        next: impl FnOnce(&mut Exact, Value, Value) -> Value,
    ) -> Value {
        self.carry_over(exact, ty, 1, next)
    }

    fn carry_over(
        self,
        exact: &mut Exact,
        ty: Type,
        distance: u32,
        next: impl FnOnce(&mut Exact, Value, Value) -> Value,
    ) -> Value {
        let earlier =
            exact.raw(|builder| builder.feedback(ty, self.length(), -(distance as i32), Edge::Unused));
        let is_in_group = self.reaches_back(exact, distance);
        let total = next(exact, earlier, is_in_group);
        exact.builder().close(earlier, total);
        total
    }

    /// The running total of integers.
    ///
    /// If one step takes several cycles, the loop carries that many interleaved totals instead, and each
    /// element is first combined with its predecessors by doubling, so an element still enters every cycle.
    pub fn running(self, exact: &mut Exact, fold: Fold, ty: Type, source: Value) -> Value {
        let (Range { low, high }, size) = (exact.range(source).clone(), self.size);
        let (total_ty, identity) = match fold {
            Fold::Add => {
                let sums = Range::around([low * size, high * size, Int::ZERO]).ty();
                (if ty.holds(sums) { sums } else { ty }, Int::ZERO)
            }
            Fold::Mul => (ty, Int::ONE),
            Fold::Min => (exact.ty(source), high),
            Fold::Max => (exact.ty(source), low),
            Fold::And | Fold::Or | Fold::Xor => (exact.ty(source), fold.identity(exact.ty(source))),
        };
        let identity = exact.constant(identity);
        let extend = |exact: &mut Exact, total: Value, earlier: Value, is_in_group: Value| {
            let earlier = exact.select(is_in_group, earlier, identity, EXACT);
            integer(exact, fold.arith(), total_ty, &[total, earlier])
        };
        let (mut total, mut distance, ways) = (source, 1, cycles_per_step(exact, fold, total_ty));
        while distance < ways.min(size) {
            let earlier = offset(exact, total, -(distance as i32), self.length());
            let is_in_group = self.reaches_back(exact, distance);
            total = extend(exact, total, earlier, is_in_group);
            distance *= 2;
        }
        if distance >= size {
            return total;
        }
        self.carry_over(exact, total_ty, distance, |exact, earlier, is_in_group| {
            extend(exact, total, earlier, is_in_group)
        })
    }
}

/// A safe estimate, from a trial build: stages are never packed full.
fn cycles_per_step(exact: &Exact, fold: Fold, ty: Type) -> u32 {
    const MOST: u32 = 64;
    let target = exact.target.expect("only hardware has cycles");
    let mut trial = Exact::new(exact.target, 0);
    let [restart, element, total] = [(0, Type::BIT), (1, ty), (2, ty)]
        .map(|(port, ty)| trial.raw(|builder| builder.node(Op::Read(port), ty, Length::ONE, &[])));
    let earlier = trial.mask(restart, total);
    let next = integer(&mut trial, fold.arith(), ty, &[element, earlier]);
    let (delay, budget) = (trial.arrival(next), target.budget().max(1));
    if delay <= budget { 1 } else { (2 * delay + target.memory.distributed_read).div_ceil(budget).min(MOST) }
}
