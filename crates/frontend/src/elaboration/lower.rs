//! Turns each inlined instruction into nodes of the graph.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::{Arith, Builder, Edge, Fold, Interface, Length, Op, Origin, Type, Value, Window, bits_for};

use super::inline::{Inlined, Node};
use crate::check::What;
use crate::{Code, Diagnostic};

/// The longest reach of an offset into an endless stream, or into a finite one that is longer still.
const MAX_OFFSET: u64 = 1 << 30;

/// Its methods return `None` after reporting a fault, or when an earlier one hides the answer.
pub struct Lowering<'a> {
    pub(super) inlined: &'a Inlined<'a>,
    pub(super) builder: Builder,
    pub(super) lowered: Vec<Option<Stream>>,
    pub(super) interface: Interface,
    pub(super) results: Vec<Option<Value>>,
    /// Each call's contribution to each global accumulator.
    pub(super) globals: Vec<(&'a str, Fold, Stream)>,
    /// The elements after which each counter wraps.
    periods: FxHashMap<Value, u64>,
    pub(super) diagnostics: Vec<Diagnostic<Origin>>,
}

#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub value: Value,
    pub stretch: Stretch,
    pub origin: Origin,
}

/// How a stream may adapt to another of a different length. A result adapts as its least willing operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stretch {
    Never,
    /// It comes from reductions alone, so its elements repeat.
    Repeats,
    /// It comes from constants and scalars alone. In an endless design those are sampled with each input.
    Scalar,
}

impl<'a> Lowering<'a> {
    pub fn new(inlined: &'a Inlined<'a>, interface: Interface) -> Self {
        Lowering {
            inlined,
            builder: Builder::with_capacity(inlined.len()),
            lowered: vec![None; inlined.len()],
            results: vec![None; interface.writes.len()],
            interface,
            globals: Vec::new(),
            periods: FxHashMap::default(),
            diagnostics: Vec::new(),
        }
    }

    pub fn lower(&mut self, value: Value) {
        let Some(node) = self.inlined.node(value).filter(|node| !node.is_unused) else { return };
        let arguments = node.arguments().map(|argument| self.lowered[argument.position()]);
        if let Some(arguments) = arguments.collect::<Option<SmallVec<[_; 3]>>>() {
            self.lowered[value.position()] = self.instruction(value, node, &arguments);
        }
    }

    pub(super) fn instruction(&mut self, id: Value, node: Node<'a>, arguments: &[Stream]) -> Option<Stream> {
        let (ty, body) = (node.instruction.ty, node.function.body);
        self.builder.origin = node.origin;
        let mut stretch = arguments.iter().map(|argument| argument.stretch).min().unwrap_or(Stretch::Scalar);
        let value = match node.instruction.what {
            What::Const(position) => self.builder.constant(ty, body.constants[position as usize].clone()),
            What::Copy => arguments[0].value,
            What::Scalar(index) => {
                let length = if self.interface.is_endless() { Length::ENDLESS } else { Length::UNIFORM };
                self.builder.node(Op::Scalar(index), ty, length, &[])
            }
            What::Read(index) => {
                stretch = Stretch::Never;
                self.builder.node(Op::Read(index), ty, self.interface.reads[index as usize].length, &[])
            }
            What::Write { index, sized } => self.write(index as usize, sized, arguments[0])?,
            What::Arith(arith) => {
                let operands = self.meet(arguments)?;
                self.builder.written(arith, ty, &operands)
            }
            What::Offset(by) => {
                let length = self.length_to(arguments[0], "offset")?;
                let by = self.distance(by, length)?;
                self.builder.node(Op::Offset { by, edge: Edge::Zero }, ty, length, &[arguments[0].value])
            }
            What::Index { last } => {
                stretch = arguments[0].stretch;
                let length = self.length_to(arguments[0], "count")?;
                self.counter(id, node, length, last, arguments[1].value)?
            }
            What::Reduce { fold, size, window, global } => {
                stretch = Stretch::Repeats;
                let value = self.reduce(arguments[0], fold, size, window, ty)?;
                let name = node.name().filter(|_| global);
                self.globals.extend(
                    name.map(|name| (&name[1..], fold, Stream { value, stretch, origin: node.origin })),
                );
                value
            }
            What::Repeat(count) => self.lengthen(Op::Repeat(count), count, ty, arguments[0], "repeat")?,
            What::Tile(count) => {
                self.require_finite(arguments[0], "tiled")?;
                self.lengthen(Op::Tile(count), count, ty, arguments[0], "tile")?
            }
            What::Table(position) => {
                stretch = Stretch::Never;
                let entries = body.tables[position as usize].clone();
                let last = entries.len() as u32 - 1;
                let index = self.index(1, last, Length::finite(last + 1));
                self.builder.lookup_constant(ty, entries, index)
            }
            What::Lookup => {
                // Reading a table that is known at compile time is a function of the index alone.
                stretch = if self.builder.as_table(arguments[0].value).is_some() {
                    arguments[1].stretch
                } else {
                    stretch
                };
                self.length_to(arguments[0], "look into")?;
                self.require_finite(arguments[0], "held as a table")?;
                self.lookup(ty, arguments[0].value, arguments[1].value)
            }
            What::Split { lanes, lane } => {
                let length = self.length_to(arguments[0], "split")?;
                let length = self.shorten(arguments[0], length, lanes)?;
                self.builder.node(Op::Split { lanes, lane }, ty, length, &[arguments[0].value])
            }
            What::Merge if arguments.len() == 1 => arguments[0].value,
            What::Merge => {
                let lanes = self.meet(arguments)?;
                let longest = lanes.iter().copied().max_by_key(|&lane| self.builder.length(lane))?;
                let length = self.length_to(Stream { value: longest, stretch, ..arguments[0] }, "merge")?;
                let length = length.times(lanes.len() as u32).or_else(|| self.too_long())?;
                self.builder.node(Op::Merge, ty, length, &lanes)
            }
        };
        if self.builder.length(value) == Length::ONE {
            stretch = Stretch::Repeats;
        }
        Some(Stream { value, stretch, origin: node.origin })
    }

    /// An offset as the graph holds it. Any that reaches past the stream gives the same zeros.
    pub(super) fn distance(&mut self, by: i64, length: Length) -> Option<i32> {
        let reach = by.unsigned_abs().min(length.count().map_or(u64::MAX, u64::from));
        if reach > MAX_OFFSET {
            return self.error(
                Code::Limit,
                format!("an offset reaches at most {MAX_OFFSET} elements"),
                "no device has such a buffer",
            );
        }
        Some(reach as i32 * by.signum() as i32)
    }

    pub(super) fn counter(
        &mut self,
        id: Value,
        node: Node<'a>,
        length: Length,
        last: u64,
        first: Value,
    ) -> Option<Value> {
        let stride = match node.argument(2).map(|inner| self.periods.get(&inner)) {
            None => 1,
            Some(Some(&period)) => period,
            Some(None) => {
                return self.error(
                    Code::Metadata,
                    "`nestOver` does not name a counter",
                    "name an `autoindex`",
                );
            }
        };
        self.periods.insert(id, stride.saturating_mul(last.saturating_add(1)));
        // A finite stream ends before a larger counter could show.
        let (stride, last) = match length.count().map(u64::from) {
            Some(count) => (stride.min(count), last.min((count - 1) / stride)),
            None => (stride, last),
        };
        let (Ok(stride), Ok(last)) = (stride.try_into(), last.try_into()) else {
            let remedy = "count with a recurrence instead: add 1 to an `offstream` of the result";
            return self.error(Code::Limit, "a counter on an endless stream has at most 32 bits", remedy);
        };
        let (ty, index) = (node.instruction.ty, self.index(stride, last, length));
        let steps = self.builder.arith(Arith::CONVERT, ty, &[index]);
        Some(self.builder.arith(Arith::Add, ty, &[steps, first]))
    }

    fn index(&mut self, stride: u32, last: u32, length: Length) -> Value {
        self.builder.node(Op::Index { stride, last }, Type::unsigned(bits_for(last.into())), length, &[])
    }

    fn reduce(
        &mut self,
        stream: Stream,
        fold: Fold,
        size: Option<u32>,
        window: Window,
        ty: Type,
    ) -> Option<Value> {
        let length = self.length_to(stream, "reduce")?;
        let Some(size) = size.or(length.count()) else {
            return self.error(
                Code::Length,
                "an endless stream has no total",
                "add `, !tir.reduction.size !N` to reduce each N elements",
            );
        };
        let length = self.shorten(stream, length, size)?;
        Some(self.builder.node(Op::Reduce { fold, size, window }, ty, length, &[stream.value]))
    }

    fn lengthen(&mut self, op: Op, factor: u32, ty: Type, stream: Stream, verb: &str) -> Option<Value> {
        let length = self.length_to(stream, verb)?.times(factor).or_else(|| self.too_long())?;
        Some(self.builder.node(op, ty, length, &[stream.value]))
    }

    pub(super) fn lookup(&mut self, ty: Type, table: Value, index: Value) -> Value {
        if let Some(entries) = self.builder.as_table(table) {
            return self.builder.lookup_constant(ty, entries, index);
        }
        // One fixed index gives one element, which repeats wherever it is needed.
        let length =
            Some(self.builder.length(index)).filter(|length| !length.is_uniform()).unwrap_or(Length::ONE);
        let size = self.builder.length(table).elements(0) as u32;
        self.builder.node(Op::Lookup { size }, ty, length, &[table, index])
    }

    pub(super) fn zeros(&mut self, length: Length) -> Value {
        self.index(1, 0, length)
    }

    pub(super) fn too_long<T>(&mut self) -> Option<T> {
        self.error(
            Code::Limit,
            format!("a stream has at most {} elements, and no wider ratio of rates", u32::MAX),
            "use a smaller factor",
        )
    }

    pub(super) fn error<T>(
        &mut self,
        code: Code,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Option<T> {
        self.diagnostics.push(Diagnostic::new(code, self.builder.origin, message, remedy));
        None
    }
}
