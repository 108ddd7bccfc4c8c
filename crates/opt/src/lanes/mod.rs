//! Gives a design several lanes: element `k` of a stream of `n` lanes is in beat `k / n` of lane `k % n`.
//!
//! Each lane is a stream of the new graph, so nothing after this pass knows of lanes but the ports. The last beat
//! may have *spare* lanes, past the stream's end. They hold anything, and whatever could see them masks them.

mod counters;
mod gears;
mod groups;
mod ports;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Builder, Design, Edge, Graph, Interface, Length, Op, Type, Value, ValueMap};

pub const MAX_LANES: u32 = 256;

/// Gearboxes and banks can multiply lanes by lanes, so the result is checked as it grows.
const MAX_NODES: usize = 1 << 22;

/// How many lanes a stream has: its share of `most`, by its length beside the longest port's.
#[derive(Clone, Copy)]
struct Layout {
    most: u32,
    longest: Length,
}

/// A stream of `length` elements, as its lanes.
#[derive(Clone)]
struct Wide {
    lanes: Vec<Value>,
    length: Length,
}

/// Its methods give `None` for a rate that cannot be represented.
struct Widener<'a> {
    old: &'a Graph,
    builder: Builder,
    layout: Layout,
    /// With `None`, the ports stay as they are.
    ports: Option<&'a Interface>,
    /// By old value: its lanes, or itself alone if it is uniform.
    lanes: ValueMap<Vec<Value>>,
    /// By old look-up: the banks of its table.
    banks: FxHashMap<Value, Wide>,
}

/// `interface`, with the lanes that each stream has when the longest have `most`.
pub fn ports(interface: &Interface, most: u32) -> Interface {
    let (layout, mut ports) = (Layout::new(interface, most), interface.clone());
    ports
        .reads
        .iter_mut()
        .chain(&mut ports.writes)
        .for_each(|stream| stream.lanes = layout.of(stream.length));
    ports
}

/// The variant within the source language: it splits its inputs and merges its outputs. `None` if it is too large.
pub fn in_source(design: &Design, most: u32) -> Option<Design> {
    widen(design, most, None)
}

/// The variant that takes and gives whole beats at these `ports`. It can only be built, not run or printed.
pub fn in_hardware(design: &Design, most: u32, ports: Interface) -> Option<Design> {
    Some(Design { interface: Arc::new(ports.clone()), ..widen(design, most, Some(&ports))? })
}

fn widen(design: &Design, most: u32, ports: Option<&Interface>) -> Option<Design> {
    let (old, layout) = (&design.graph, Layout::new(&design.interface, most));
    let (builder, lanes, banks) = (Builder::with_capacity(old.len()), ValueMap::new(), FxHashMap::default());
    let mut widener = Widener { old, builder, layout, ports, lanes, banks };
    let mut is_carried = vec![false; design.combinational.len()];
    for component in design.order().iter() {
        widener.component(component).filter(|()| widener.builder.len() <= MAX_NODES)?;
        let calls = component.iter().filter_map(|&value| design.combinational_call(old.origin(value)));
        calls.for_each(|call| is_carried[call] |= component.len() > 1);
    }
    let writes = &ports.unwrap_or(&design.interface).writes;
    let results = design.results.iter().zip(writes).map(|(&result, write)| widener.write(write, result));
    // In a recurrence each lane's `comb` call waits for the last one's, so they cannot share one stage.
    let calls = design.combinational.iter().zip(is_carried).filter(|call| !call.1);
    Some(Design {
        results: results.collect::<Option<_>>()?,
        graph: widener.builder.finish(),
        interface: design.interface.clone(),
        combinational: calls.map(|call| call.0.clone()).collect(),
        sequential: design.sequential.clone(),
    })
}

impl Layout {
    fn new(interface: &Interface, most: u32) -> Layout {
        let lengths = interface.streams().map(|stream| stream.length);
        Layout { most, longest: lengths.fold(Length::ONE, |a, b| if b.is_longer_than(a) { b } else { a }) }
    }

    fn of(self, length: Length) -> u32 {
        if length.is_uniform() || length == Length::ONE || length.is_endless() != self.longest.is_endless() {
            return 1;
        }
        let ((elements, per), (longest, longest_per)) = (length.rate(), self.longest.rate());
        let share =
            (u128::from(elements * longest_per) * u128::from(self.most)).div_ceil((longest * per).into());
        share.min(self.most.into()) as u32
    }
}

impl Wide {
    fn count(&self) -> u32 {
        self.lanes.len() as u32
    }

    fn beats(&self) -> Option<Length> {
        self.length.in_lanes(self.count())
    }
}

impl Widener<'_> {
    /// An old value as a stream of `length`.
    fn wide(&self, value: Value, length: Length) -> Wide {
        Wide { lanes: (0..self.layout.of(length)).map(|lane| self.lane(value, lane)).collect(), length }
    }

    fn operand(&self, value: Value, position: usize) -> Wide {
        self.wide(self.old.operands(value)[position], self.old.operand_length(value, position))
    }

    fn lane(&self, value: Value, lane: u32) -> Value {
        self.lanes[value][if self.old.length(value).is_uniform() { 0 } else { lane as usize }]
    }

    fn component(&mut self, component: &[Value]) -> Option<()> {
        let (old, first) = (self.old, component[0]);
        let (length, count) = (old.length(first), self.layout.of(old.length(first)));
        self.builder.origin = old.origin(first);
        let whole = match old.op(first) {
            Op::Read(index) => self.read(first, index)?,
            Op::Scalar(_) if length.is_endless() => self.changing_scalar(first)?,
            Op::Index { stride, last } => self.index(old.ty(first), stride, last, length)?,
            Op::Reduce { fold, size, window } => self.reduce(first, fold, size, window)?,
            Op::Repeat(factor) => self.repeat(first, factor)?,
            Op::Tile(factor) => self.tile(first, factor)?,
            Op::Split { lanes, lane } => {
                let source = self.regear(self.operand(first, 0), count.checked_mul(lanes)?)?;
                Wide {
                    lanes: source.lanes.into_iter().skip(lane as usize).step_by(lanes as usize).collect(),
                    length,
                }
            }
            Op::Merge => {
                let parts: Vec<Wide> =
                    (0..old.operands(first).len()).map(|nth| self.operand(first, nth)).collect();
                let lanes =
                    (0..parts[0].lanes.len()).flat_map(|lane| parts.iter().map(move |part| part.lanes[lane]));
                Wide { lanes: lanes.collect(), length }
            }
            _ => return self.lane_by_lane(component, count),
        };
        self.lanes[first] = self.regear(whole, count)?.lanes;
        Some(())
    }

    /// In a recurrence a lane reads those before it in the same beat, so all of one is built before the next.
    fn lane_by_lane(&mut self, component: &[Value], count: u32) -> Option<()> {
        let (old, mut open) = (self.old, Vec::new());
        for (lane, &value) in (0..count).flat_map(|lane| component.iter().map(move |value| (lane, value))) {
            let (ty, length, operands) = (old.ty(value), old.length(value), old.operands(value));
            self.builder.origin = old.origin(value);
            let new = match old.op(value) {
                Op::SEAM => self.moved(Op::SEAM, self.lane(operands[0], lane), length.in_lanes(count)?),
                Op::Offset { by, edge } => {
                    let (position, lanes) = (i64::from(lane) + i64::from(by), i64::from(count));
                    let (ahead, from) =
                        (position.div_euclid(lanes) as i32, position.rem_euclid(lanes) as u32);
                    if ahead < 0 && component.binary_search(&operands[0]).is_ok() {
                        let feedback = self.builder.feedback(ty, length.in_lanes(count)?, ahead, edge);
                        open.push((feedback, operands[0], from));
                        feedback
                    } else {
                        self.offset(
                            self.lane(operands[0], from),
                            length,
                            ahead,
                            edge,
                            (by > 0).then_some(position),
                        )?
                    }
                }
                Op::Lookup { .. } => self.look_up(value, self.lane(operands[1], lane))?,
                _ => {
                    let operands: Vec<Value> =
                        operands.iter().map(|&operand| self.lane(operand, lane)).collect();
                    self.builder.copy(old, value, ty, &operands)
                }
            };
            self.lanes[value].push(new);
        }
        for (feedback, source, lane) in open {
            self.builder.close(feedback, self.lane(source, lane));
        }
        Some(())
    }

    /// A lane, so many beats `ahead`. A forward offset gives the `first` element that it reads, as it may meet the end.
    fn offset(
        &mut self,
        source: Value,
        length: Length,
        ahead: i32,
        edge: Edge,
        first: Option<i64>,
    ) -> Option<Value> {
        let (ty, count) = (self.builder.ty(source), self.layout.of(length));
        let (beats, first) =
            (length.in_lanes(count)?, first.filter(|_| !length.is_endless() && edge == Edge::Zero));
        let edge = if first.is_some() { Edge::Unused } else { edge };
        let moved = match ahead {
            0 => source,
            by => self.builder.node(Op::Offset { by, edge }, ty, beats, &[source]),
        };
        let zero = self.builder.constant(ty, 0);
        first.map_or(Some(moved), |first| self.while_inside(moved, zero, length, count, first as u64))
    }

    /// `value` while the elements `first + beat * count` are within `length`, and then `filler`.
    fn while_inside(
        &mut self,
        value: Value,
        filler: Value,
        length: Length,
        count: u32,
        first: u64,
    ) -> Option<Value> {
        let (beats, Some(elements)) = (length.in_lanes(count)?, length.count()) else { return Some(value) };
        Some(match u64::from(elements).saturating_sub(first).div_ceil(count.into()) as u32 {
            0 => filler,
            to if beats.count() == Some(to) => value,
            to => {
                let is_inside = self.builder.node(Op::Within { from: 0, to }, Type::BIT, beats, &[]);
                self.select(is_inside, value, filler)
            }
        })
    }

    fn zero_spare_lanes(&mut self, mut wide: Wide) -> Option<Wide> {
        let (count, zero) = (wide.count(), self.builder.constant(self.builder.ty(wide.lanes[0]), 0));
        for (lane, first) in wide.lanes.iter_mut().zip(0..) {
            *lane = self.while_inside(*lane, zero, wide.length, count, first)?;
        }
        Some(wide)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let ty = self.builder.ty(yes);
        crate::simplify::simplified(&mut self.builder, Arith::Select, ty, &[condition, yes, no])
    }
}
