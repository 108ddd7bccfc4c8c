//! A graph with its connections to the outside.

use std::ops::Range;
use std::sync::Arc;

use num_integer::Integer;

use crate::dag::FETCHED_AT_ONCE;
use crate::plan::Plan;
use crate::{Arith, Builder, Building, Components, Graph, Length, Op, Origin, Type, Value, ValueMap};

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub graph: Graph,
    pub interface: Arc<Interface>,
    /// What each of `interface.writes` carries.
    pub results: Vec<Value>,
    /// The origins of each call that asks for no registers inside, in ascending order.
    pub combinational: Vec<Range<Origin>>,
    /// Likewise of each that asks for one unit of each kind.
    pub sequential: Vec<Range<Origin>>,
}

/// What a design takes and gives. Only its lanes ever change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub inputs: Vec<Array>,
    pub outputs: Vec<Array>,
    pub reads: Vec<Stream>,
    pub writes: Vec<Stream>,
}

/// A memory or a run-time scalar: a parameter of the generated C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub name: String,
    pub ty: Type,
    /// `None` for a scalar.
    pub size: Option<u32>,
    pub origin: Origin,
}

/// The elements `start + k * stride` of a memory: a port of the generated Verilog.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    pub name: String,
    pub ty: Type,
    /// The memory's position among the inputs or the outputs.
    pub array: usize,
    pub start: u32,
    pub stride: i64,
    pub length: Length,
    /// The elements in a beat. With several, the graph reads or yields whole beats, as one integer each.
    pub lanes: u32,
    pub origin: Origin,
}

impl Stream {
    pub fn beats(&self) -> Length {
        self.length.in_lanes(self.lanes).expect("no stream is given lanes that it cannot have")
    }

    /// The beats that go with `horizon` elements of each endless input.
    pub fn beat_count(&self, horizon: u64) -> u64 {
        self.length.elements(horizon).div_ceil(self.lanes.into())
    }

    pub fn beat_type(&self) -> Type {
        if self.lanes == 1 { self.ty } else { Type::unsigned(self.data_bits()) }
    }

    /// The width of `tdata`.
    pub fn data_bits(&self) -> u32 {
        self.lanes * self.ty.storage_bits()
    }

    /// The lanes that the last beat of a run uses.
    pub fn last_lanes(&self) -> u32 {
        self.length.count().map_or(self.lanes, |count| (count - 1) % self.lanes + 1)
    }

    pub fn address(&self, element: usize) -> usize {
        (i64::from(self.start) + element as i64 * self.stride) as usize
    }

    /// Whether it goes through all of `array`, in order.
    pub fn covers(&self, array: &Array) -> bool {
        self.length.is_endless() || ((self.start, self.stride) == (0, 1) && self.length.count() == array.size)
    }
}

impl Interface {
    pub fn is_endless(&self) -> bool {
        self.reads.iter().any(|read| read.length.is_endless())
    }

    /// The elements in a beat of the endless inputs, for which each scalar is taken once.
    pub fn endless_lanes(&self) -> u32 {
        self.reads.iter().find(|read| read.length.is_endless()).map_or(1, |read| read.lanes)
    }

    /// Whether the data decides how many elements the input at `index` has.
    pub fn input_is_endless(&self, index: usize) -> bool {
        match self.inputs[index].size {
            None => self.is_endless(),
            Some(_) => self.reads.iter().any(|read| read.array == index && read.length.is_endless()),
        }
    }

    /// The stream that fills the output at `index`, if it is endless.
    pub fn endless_write(&self, index: usize) -> Option<&Stream> {
        self.writes.iter().find(|write| write.array == index && write.length.is_endless())
    }

    /// The elements of the output at `index`, for `horizon` elements of each endless input.
    pub fn output_elements(&self, index: usize, horizon: u64) -> u64 {
        let declared = self.outputs[index].size.map_or(1, u64::from);
        self.endless_write(index).map_or(declared, |write| write.length.elements(horizon))
    }

    /// The input elements that stand for one run of an endless design: its first memory's size,
    /// or more if some output would have no element by then. Zero for a finite design.
    pub fn nominal_horizon(&self) -> u64 {
        let Some(read) = self.reads.iter().find(|read| read.length.is_endless()) else { return 0 };
        self.least_horizon().max(self.inputs[read.array].size.map_or(1, u64::from))
    }

    /// The fewest elements of each endless input that give every output one.
    pub fn least_horizon(&self) -> u64 {
        self.writes
            .iter()
            .map(|write| write.length.rate())
            .map(|(elements, per)| per.div_ceil(elements))
            .fold(1, u64::max)
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> + Clone {
        self.reads.iter().chain(&self.writes)
    }

    /// The elements of the longest stream in a run.
    pub fn work_items(&self) -> u64 {
        self.streams().map(|stream| stream.length.elements(self.nominal_horizon())).max().unwrap_or(0)
    }

    /// The beats through the busiest port in a run.
    pub fn most_beats(&self) -> u64 {
        self.streams().map(|stream| stream.beat_count(self.nominal_horizon())).max().unwrap_or(0)
    }

    pub fn scalars(&self) -> impl Iterator<Item = (usize, &Array)> {
        self.inputs.iter().enumerate().filter(|(_, input)| input.size.is_none())
    }
}

fn call_of(calls: &[Range<Origin>], origin: Origin) -> Option<usize> {
    let call = calls.partition_point(|call| call.end <= origin);
    calls.get(call)?.contains(&origin).then_some(call)
}

impl Design {
    pub fn new(graph: Graph, interface: Arc<Interface>, results: Vec<Value>) -> Design {
        Design { graph, interface, results, combinational: Vec::new(), sequential: Vec::new() }
    }

    /// The nodes that a result depends on, in an order in which they can be built.
    pub fn order(&self) -> Components {
        Components::of(&self.graph, &self.results)
    }

    /// Whether it has more operations than any device could give hardware of their own.
    pub fn is_large(&self) -> bool {
        const MOST: usize = 4096;
        self.graph.values().filter(|&value| matches!(self.graph.op(value), Op::Arith(_))).nth(MOST).is_some()
    }

    /// Builds a new design, node by node. Dead nodes are left out.
    ///
    /// `replace` gets a value and the replacements of its operands, and returns its replacement. It is
    /// not called for an offset that closes a recurrence: `reopen` gets that, and returns the new
    /// [`Builder::feedback`] node and the value that users of the offset should read.
    pub fn rewrite<B: Building>(
        &self,
        mut builder: B,
        reopen: impl FnMut(&mut B, Value) -> (Value, Value),
        replace: impl FnMut(&mut B, Value, &[Value]) -> Option<Value>,
    ) -> Design {
        Design {
            results: self.rewrite_into(&mut builder, reopen, replace),
            graph: std::mem::replace(builder.builder(), Builder::with_capacity(0)).finish(),
            interface: self.interface.clone(),
            combinational: self.combinational.clone(),
            sequential: self.sequential.clone(),
        }
    }

    /// A copy, with whatever `replace` makes of a value and its new operands in that value's place.
    pub fn replace_some(
        &self,
        mut replace: impl FnMut(&mut Builder, Value, &[Value]) -> Option<Value>,
    ) -> Design {
        let graph = &self.graph;
        self.rewrite(
            Builder::with_capacity(graph.len()),
            |builder, value| builder.reopen(graph, value, graph.ty(value)),
            |builder, value, operands| {
                replace(builder, value, operands)
                    .or_else(|| Some(builder.copy(graph, value, graph.ty(value), operands)))
            },
        )
    }

    /// As [`Design::rewrite`], into a graph that may hold more. Returns the new results.
    pub fn rewrite_into<B: Building>(
        &self,
        builder: &mut B,
        mut reopen: impl FnMut(&mut B, Value) -> (Value, Value),
        mut replace: impl FnMut(&mut B, Value, &[Value]) -> Option<Value>,
    ) -> Vec<Value> {
        let graph = &self.graph;
        let mut new: Vec<Option<Value>> = vec![None; graph.len()];
        let (mut operands, mut open) = (Vec::new(), Vec::new());
        let order = self.order();
        let mut upcoming = order.values().chunks(FETCHED_AT_ONCE);
        for (position, component) in order.iter().enumerate() {
            if position % FETCHED_AT_ONCE == 0 {
                let read = upcoming.next().into_iter().flatten().flat_map(|&value| graph.operands(value));
                let warm = |operand: &Value| Some(builder.fetch(new[operand.position()]?));
                std::hint::black_box(read.filter_map(warm).fold(0, u32::wrapping_add));
            }
            for &value in component {
                builder.builder().origin = graph.origin(value);
                let old_operands = graph.operands(value);
                let closes_loop = matches!(graph.op(value), Op::Offset { .. })
                    && old_operands[0] >= value
                    && component.binary_search(&old_operands[0]).is_ok();
                new[value.position()] = if closes_loop {
                    let (feedback, visible) = reopen(builder, value);
                    open.push((feedback, old_operands[0]));
                    Some(visible)
                } else {
                    operands.clear();
                    operands.extend(old_operands.iter().filter_map(|operand| new[operand.position()]));
                    replace(builder, value, &operands)
                };
            }
            for (feedback, source) in open.drain(..) {
                let source = new[source.position()].expect("a recurrence keeps its source");
                builder.builder().close(feedback, source);
            }
        }
        self.results.iter().map(|result| new[result.position()].expect("results are kept")).collect()
    }

    /// Which of the `combinational` calls a statement is in.
    pub fn combinational_call(&self, origin: Origin) -> Option<usize> {
        call_of(&self.combinational, origin)
    }

    pub fn sequential_call(&self, origin: Origin) -> Option<usize> {
        call_of(&self.sequential, origin)
    }

    /// The number of arithmetic operations, a fused multiply-add being two, and the longest chain of them.
    pub fn operations_and_critical_path(&self) -> (u64, u64) {
        self.operations_from(|_| true)
    }

    /// As [`Design::operations_and_critical_path`], if only the operations of some origins took any time.
    pub fn operations_from(&self, counts: impl Fn(Origin) -> bool) -> (u64, u64) {
        let mut depth = ValueMap::<u32>::with_capacity(self.graph.len());
        let (mut operations, mut longest) = (0, 0);
        for &value in self.order().values() {
            let count = match self.graph.op(value) {
                _ if !counts(self.graph.origin(value)) => 0,
                Op::Arith(arith) if arith.unflushed() == Arith::Fma => 2,
                Op::Arith(Arith::Fused(_)) => self.fused_operations(value),
                Op::Arith(Arith::Convert(_) | Arith::Bitcast) => 0,
                Op::Arith(_) | Op::Reduce { .. } => 1,
                _ => 0,
            };
            let before = self.graph.operands(value).iter().map(|&operand| depth[operand]).max();
            depth[value] = before.unwrap_or(0) + count.min(1);
            operations += u64::from(count);
            longest = longest.max(depth[value]);
        }
        (operations, longest.into())
    }

    /// There is a sum or a product between any two factors, and a term that is no product has a factor of one.
    fn fused_operations(&self, value: Value) -> u32 {
        let one = self.graph.ty(value).format().map(|format| format.element(format.one()));
        let factors = self.graph.operands(value).iter();
        (factors.filter(|&&factor| self.graph.as_constant(factor) != one.as_ref()).count() as u32).max(2) - 1
    }

    /// How many elements of each endless input, zeros after the data, settle all results up to `horizon`.
    pub fn padded_horizon(&self, horizon: u64) -> u64 {
        if !self.interface.is_endless() {
            return 0;
        }
        let order = self.order();
        let periods = order.values().iter().map(|&value| self.graph.length(value).rate().1);
        let period = periods.fold(1, |all: u64, period| (all / all.gcd(&period)).saturating_mul(period));
        horizon.saturating_add(Plan::new(self).lookahead(&self.graph)).div_ceil(period).saturating_mul(period)
    }
}
