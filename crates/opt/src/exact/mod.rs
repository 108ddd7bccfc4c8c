//! Building integer hardware from exact arithmetic.
//!
//! [`Exact`] knows the range of every value and its low zero bits. Each node that it makes is as narrow as
//! those allow, and whatever they decide is folded, so an expansion is written once, with no widths,
//! and specialises itself.

mod bits;
mod wiring;

use std::ops::Deref;

use smallvec::SmallVec;
use tybec_ir::target::{Picos, Primitive, Target};
use tybec_ir::{Arith, Builder, Building, Cond, Graph, Int, Length, Op, Range, Routine, Type, Value};

use crate::log2_exact;

/// The type that a result wraps into, or [`EXACT`] to keep all of it.
pub type Wrap = Option<Type>;
pub const EXACT: Wrap = None;

/// A comparison of no more bits is plain logic.
const SHORT_COMPARISON_BITS: u32 = 4;

pub struct Exact<'t> {
    builder: Builder,
    /// `None` builds for a processor.
    pub target: Option<&'t Target>,
    facts: Vec<Facts>,
}

struct Facts {
    range: Range,
    /// The delay from the inputs, were there no registers.
    arrival: Picos,
}

impl<'t> Exact<'t> {
    pub fn new(target: Option<&'t Target>, capacity: usize) -> Self {
        Exact { builder: Builder::with_capacity(capacity), target, facts: Vec::with_capacity(capacity) }
    }

    pub fn finish(self) -> Graph {
        self.builder.finish()
    }

    pub fn range(&self, value: Value) -> &Range {
        &self.facts[value.position()].range
    }

    pub fn arrival(&self, value: Value) -> Picos {
        self.facts[value.position()].arrival
    }

    /// Makes a node with the builder itself. All that is known of it is its type, or its constant value.
    pub fn raw(&mut self, make: impl FnOnce(&mut Builder) -> Value) -> Value {
        self.record(make, None)
    }

    /// A node of another kind than arithmetic, whose elements are known to be within `range`.
    pub fn stream(&mut self, op: Op, length: Length, operands: &[Value], range: Range) -> Value {
        if let Some(only) = range.single() {
            return self.constant(only.clone());
        }
        let ty = range.ty();
        self.record(|builder| builder.node(op, ty, length, operands), Some(range))
    }

    pub fn constant(&mut self, value: impl Into<Int>) -> Value {
        let range = Range::exactly(value.into());
        self.raw(|builder| builder.constant(range.ty(), range.low))
    }

    /// `value`, which the caller knows to be within `range` for every input.
    pub fn assume(&mut self, value: Value, range: Range) -> Value {
        let value = self.wrap(value, Some(range.ty()));
        let known = &mut self.facts[value.position()].range;
        *known = Range::new(range.low.max(known.low.clone()), range.high.min(known.high.clone()));
        value
    }

    /// `value`, which the caller knows to be above zero for every input.
    pub fn assume_positive(&mut self, value: Value) -> Value {
        self.assume(value, Range::new(1, self.range(value).high.clone()))
    }

    /// Whether this is for a processor, and that can take values of so many `bits` in one instruction.
    pub fn is_native(&self, bits: u32) -> bool {
        self.target.is_none() && bits <= Routine::WORD_BITS
    }

    /// An operation that only a processor has, whose results are within `range`.
    pub fn native(&mut self, arith: Arith, operands: &[Value], range: Range) -> Value {
        let ty = range.ty();
        self.record(|builder| builder.arith(arith, ty, operands), Some(range))
    }

    pub fn add(&mut self, a: Value, b: Value, into: Wrap) -> Value {
        self.binary(Arith::Add, a, b, into)
    }

    pub fn sub(&mut self, a: Value, b: Value, into: Wrap) -> Value {
        self.binary(Arith::Sub, a, b, into)
    }

    pub fn neg(&mut self, a: Value, into: Wrap) -> Value {
        let zero = self.constant(0);
        self.sub(zero, a, into)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Arith::And, a, b, EXACT)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Arith::Or, a, b, EXACT)
    }

    pub fn xor(&mut self, a: Value, b: Value) -> Value {
        self.binary(Arith::Xor, a, b, EXACT)
    }

    /// `Add`, `Sub`, `And`, `Or` or `Xor`. Low bits that pass straight through become wires.
    pub fn binary(&mut self, arith: Arith, mut a: Value, mut b: Value, into: Wrap) -> Value {
        if arith.is_commutative()
            && (self.as_constant(a).is_some(), self.low_zeros(a))
                > (self.as_constant(b).is_some(), self.low_zeros(b))
        {
            (a, b) = (b, a);
        }
        let (a_zeros, b_zeros) = (self.low_zeros(a), self.low_zeros(b));
        let mask = self.as_constant(b).and_then(|mask| log2_exact(&(mask + Int::ONE)));
        let zeros = match arith {
            Arith::And if a == b || self.as_constant(b) == Some(&Int::NEG_ONE) => return self.wrap(a, into),
            Arith::And if mask.is_some() => {
                let low = self.field(a, 0, mask.unwrap_or(0));
                return self.wrap(low, into);
            }
            Arith::And => a_zeros.max(b_zeros),
            Arith::Or if a == b => return self.wrap(a, into),
            Arith::Or if self.is_covered(a, b) => return self.wrap(b, into),
            Arith::Xor if mask == Some(1) && self.ty(a) == Type::BIT => {
                let opposite = self.not(a);
                return self.wrap(opposite, into);
            }
            Arith::Sub | Arith::Xor if a == b => return self.constant(0),
            _ if mask == Some(0) => return self.wrap(a, into),
            _ if self.as_constant(b).is_some() => a_zeros.min(b_zeros),
            _ => b_zeros,
        };
        if zeros == 0 {
            return self.primitive(arith, &[a, b], into);
        }
        let low = if arith == Arith::And { self.constant(0) } else { a };
        self.above(low, zeros, into, |exact, into| {
            let (a, b) = (exact.shr(a, zeros), exact.shr(b, zeros));
            exact.binary(arith, a, b, into)
        })
    }

    /// Whether `ones` is a constant of all ones, as wide as `value`.
    fn is_covered(&self, value: Value, ones: Value) -> bool {
        let covers = |bits| Type::unsigned(bits).holds(self.ty(value));
        self.as_constant(ones).is_some_and(|ones| {
            *ones == Int::NEG_ONE
                || log2_exact(&(ones + Int::ONE)).is_some_and(|bits| bits > 0 && covers(bits))
        })
    }

    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        let is_zero = |value| self.as_constant(value).is_some_and(Int::is_zero);
        let zeros = self.low_zeros(a).min(self.low_zeros(b));
        match cond {
            _ if a == b => self.constant(matches!(cond, Cond::Eq | Cond::Le)),
            Cond::Lt if is_zero(b) => self.is_negative(a),
            Cond::Le if is_zero(a) => {
                let negative = self.is_negative(b);
                self.not(negative)
            }
            Cond::Ne if is_zero(b) && self.ty(a) == Type::BIT => a,
            Cond::Eq if is_zero(b) && self.ty(a) == Type::BIT => self.not(a),
            _ => {
                let operands = [self.shr(a, zeros), self.shr(b, zeros)];
                let is_open = self.exact_range(Arith::Cmp(cond), &operands).single().is_none();
                let is_long = operands.iter().any(|&operand| self.bits(operand) > SHORT_COMPARISON_BITS);
                let subtracts =
                    is_open && is_long && self.target.is_some_and(|target| target.compares_by_subtracting);
                let mut is_less = |a, b| {
                    let difference = self.sub(a, b, EXACT);
                    self.is_negative(difference)
                };
                match cond {
                    Cond::Lt if subtracts => is_less(operands[0], operands[1]),
                    Cond::Le if subtracts => {
                        let is_greater = is_less(operands[1], operands[0]);
                        self.not(is_greater)
                    }
                    _ => self.primitive(Arith::Cmp(cond), &operands, EXACT),
                }
            }
        }
    }

    pub fn compare_with(&mut self, cond: Cond, a: Value, constant: impl Into<Int>) -> Value {
        let constant = self.constant(constant);
        self.compare(cond, a, constant)
    }

    /// `condition` is one bit.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value, into: Wrap) -> Value {
        match self.as_arith(condition, Arith::Not) {
            Some(&[opposite]) if self.ty(opposite) == Type::BIT => self.pick(opposite, &[yes, no], into),
            _ => self.pick(condition, &[no, yes], into),
        }
    }

    /// `options[index]`, as a tree of multiplexers. The result is arbitrary for an index past the end.
    pub fn pick(&mut self, index: Value, options: &[Value], into: Wrap) -> Value {
        let reachable =
            usize::try_from(&self.range(index).high).map_or(options.len(), |high| high.saturating_add(1));
        let options = &options[..options.len().min(reachable)];
        if self.range(index).single().is_some() || options.iter().all(|&option| option == options[0]) {
            return self.wrap(options[options.len() - 1], into);
        }
        if options.len() > 4 {
            let (low, high) = (self.field(index, 0, 2), self.shr(index, 2));
            let groups: Vec<Value> = options.chunks(4).map(|group| self.pick(low, group, into)).collect();
            return self.pick(high, &groups, into);
        }
        let zeros = options.iter().map(|&option| self.low_zeros(option)).min().unwrap_or(0);
        let zero = self.constant(0);
        self.above(zero, zeros, into, |exact, into| {
            let mut operands: SmallVec<[Value; 5]> =
                options.iter().map(|&option| exact.shr(option, zeros)).collect();
            let is_select = options.len() == 2;
            let index = exact.field(index, 0, if is_select { 1 } else { 2 });
            if is_select {
                operands.reverse();
            }
            match operands[..] {
                [yes, no] if no == zero && exact.as_constant(yes).is_some_and(Int::is_one) => {
                    exact.wrap(index, into)
                }
                _ => {
                    operands.insert(0, index);
                    exact.primitive(if is_select { Arith::Select } else { Arith::Pick }, &operands, into)
                }
            }
        })
    }

    /// `entries[index]`, and zero past the end. The index is not negative.
    pub fn entry(&mut self, entries: impl Iterator<Item = Int>, index: Value) -> Value {
        let reachable = usize::try_from(&self.range(index).high).map_or(usize::MAX, |high| high + 1);
        let entries: Vec<Int> = entries.take(reachable).collect();
        let beyond = (entries.len() < reachable).then_some(Int::ZERO);
        let range = Range::around(entries.iter().cloned().chain(beyond));
        let ty = range.ty();
        self.record(|builder| builder.lookup_constant(ty, entries.into(), index), Some(range))
    }

    /// One node, as narrow as its range allows.
    pub fn primitive(&mut self, arith: Arith, operands: &[Value], into: Wrap) -> Value {
        let mut range = self.exact_range(arith, operands);
        if arith == Arith::Mul && operands[0] == operands[1] {
            range.low = range.low.max(Int::ZERO);
        }
        if let Some(into) = into.filter(|into| !into.holds(range.ty())) {
            // A range that crosses no multiple of the modulus wraps as a whole.
            let wrapped = Range::new(into.wrap(&range.low), into.wrap(&range.high));
            let is_whole = &wrapped.high - &wrapped.low == &range.high - &range.low;
            range = if is_whole { wrapped } else { Range::of(into) };
        }
        if let Some(only) = range.single() {
            return self.constant(only.clone());
        }
        let ty = range.ty();
        self.record(|builder| builder.arith(arith, ty, operands), Some(range))
    }

    pub fn exact_range(&self, arith: Arith, operands: &[Value]) -> Range {
        let ranges: SmallVec<[_; 5]> = operands.iter().map(|&operand| self.range(operand)).collect();
        Range::of_result(arith, &ranges).expect("it is an operation with a range")
    }

    fn record(&mut self, make: impl FnOnce(&mut Builder) -> Value, range: Option<Range>) -> Value {
        let value = make(&mut self.builder);
        if value.position() == self.facts.len() {
            let constant = self.as_constant(value).map(|constant| Range::exactly(constant.clone()));
            let range = constant.or(range).unwrap_or_else(|| Range::of(self.ty(value)));
            let before = self.operands(value).iter().map(|&operand| self.arrival(operand)).max().unwrap_or(0);
            let own = self.target.map_or(0, |target| delay(self, target, value));
            self.facts.push(Facts { range, arrival: before.saturating_add(own) });
        }
        value
    }
}

/// What `value`, which must be a primitive or not arithmetic at all, adds to a path.
pub fn delay(graph: &Graph, target: &Target, value: Value) -> Picos {
    let Op::Arith(arith) = graph.op(value) else { return 0 };
    let operands = graph
        .operands(value)
        .iter()
        .map(|&operand| (graph.ty(operand), graph.as_constant(operand).is_some()));
    target.delay(Primitive::of(arith, graph.ty(value), operands))
}

impl Deref for Exact<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.builder
    }
}

impl Building for Exact<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn fetch(&self, value: Value) -> u32 {
        let parts = self.operands(value).iter().map(|&part| self.builder.fetch(part) ^ self.arrival(part));
        parts.fold(
            self.builder.fetch(value) ^ u32::from(self.range(value).can_be_negative()),
            u32::wrapping_add,
        )
    }
}
