//! Reductions and repeats, whose groups need not start with a beat.

use num_integer::Integer;
use tybec_ir::{Arith, Cond, Fold, Length, Op, Type, Value, Window};

use super::{Wide, Widener};
use crate::tree;

/// A stream in *frames*: the shortest stretches that hold both whole beats and whole groups, or else all of it.
#[derive(Clone, Copy)]
struct Frames {
    lanes: u32,
    group_size: u32,
    /// In each frame.
    beats: u32,
    groups: u32,
    count: Length,
    /// The beats of all frames.
    length: Length,
}

impl Frames {
    fn new(length: Length, lanes: u32, group_size: u32) -> Option<Frames> {
        let (common, all_groups) = (lanes.gcd(&group_size), length.over(group_size)?);
        let at_most = |count: u32, all: Length| count.min(all.count().unwrap_or(u32::MAX));
        let (beats, groups) =
            (at_most(group_size / common, length.in_lanes(lanes)?), at_most(lanes / common, all_groups));
        let count = all_groups.in_lanes(groups)?;
        Some(Frames { lanes, group_size, beats, groups, count, length: count.times(beats)? })
    }

    /// The beats of a frame in which `lane` has elements of `group`.
    fn span(self, group: u32, lane: u32) -> (u32, u32) {
        let start = |group: u32| {
            let first = (u64::from(group) * u64::from(self.group_size)).saturating_sub(lane.into());
            first.div_ceil(self.lanes.into()).min(self.beats.into()) as u32
        };
        (start(group), start(group + 1))
    }
}

impl Widener<'_> {
    /// Each group of a frame has its own total, over a tree of the lanes.
    pub(super) fn reduce(&mut self, value: Value, fold: Fold, size: u32, window: Window) -> Option<Wide> {
        let (ty, source) = (self.old.ty(value), self.operand(value, 0));
        // Each product rounds, so a group's must come in order. The source language has no exact sum over lanes.
        let is_exact_sum = fold == Fold::Add && ty.is_float();
        let is_serial =
            (fold == Fold::Mul && !ty.is_int() && size > 1) || (is_exact_sum && self.ports.is_none());
        let source = if is_serial { self.regear(source, 1)? } else { source };
        let (frames, beats) = (Frames::new(source.length, source.count(), size)?, source.beats()?);
        let lanes: Vec<Value> =
            source.lanes.iter().map(|&lane| self.resize(lane, beats, frames.length)).collect();
        let identity = self.builder.constant(ty, fold.identity(ty));
        let total = |group: u32| {
            let spans = lanes.iter().zip(0..).map(|(&value, lane)| (value, frames.span(group, lane)));
            let term = |(value, (from, to))| {
                let value = self.before(frames, to, value, identity);
                self.before(frames, from, identity, value)
            };
            let mut terms: Vec<Value> = spans.filter(|(_, (from, to))| from < to).map(term).collect();
            if !is_exact_sum {
                terms = vec![tree(terms, |a, b| self.builder.arith(fold.arith(), ty, &[a, b]))];
            }
            self.builder.node(Op::Reduce { fold, size: frames.beats, window }, ty, frames.count, &terms)
        };
        Some(Wide { lanes: (0..frames.groups).map(total).collect(), length: self.old.length(value) })
    }

    /// The elements for a frame are held throughout it, and each lane steps through them.
    pub(super) fn repeat(&mut self, value: Value, factor: u32) -> Option<Wide> {
        let length = self.old.length(value);
        let frames = Frames::new(length, self.layout.of(length), factor)?;
        let (source, beats) =
            (self.regear(self.operand(value, 0), frames.groups)?, length.in_lanes(frames.lanes)?);
        let hold = |lane| match frames.beats {
            1 => lane,
            factor => self.moved(Op::Repeat(factor), lane, frames.length),
        };
        let held: Vec<Value> = source.lanes.into_iter().map(hold).collect();
        let lane = |lane: u32| {
            let spans = held.iter().zip(0..).map(|(&value, group)| (value, frames.span(group, lane)));
            let used = spans.filter(|(_, (from, to))| from < to);
            let stepped =
                used.fold(held[0], |earlier, (value, (from, _))| self.before(frames, from, earlier, value));
            self.resize(stepped, frames.length, beats)
        };
        Some(Wide { lanes: (0..frames.lanes).map(lane).collect(), length })
    }

    /// `early` in the beats of each frame before `beat`, and `late` from there on.
    fn before(&mut self, frames: Frames, beat: u32, early: Value, late: Value) -> Value {
        let is_early = match beat {
            0 => return late,
            _ if beat == frames.beats => return early,
            _ if frames.count == Length::ONE => {
                self.builder.node(Op::Within { from: 0, to: beat }, Type::BIT, frames.length, &[])
            }
            _ => {
                let phase = self.counter(1, frames.beats, frames.length).value;
                self.with_constant(Arith::Cmp(Cond::Lt), phase, beat.into())
            }
        };
        self.select(is_early, early, late)
    }
}
