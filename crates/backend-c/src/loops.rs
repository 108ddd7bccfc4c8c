//! The loops.
//!
//! A loop goes row by row, where a row's size divides every period in it. Counters, repeats and tiles are
//! then simple within a row, and the bounds checks of offsets are kept to the ends, so that it vectorises.

use num_integer::Integer;
use tybec_ir::plan::Loop;
use tybec_ir::{Arith, Op, TableId, Type, Value, names};

use crate::bounds::SHORT;
use crate::helper::SUM_BATCH;
use crate::scalar::{self, literal, local_type};
use crate::{Printer, emit, signature};

/// A longer body is printed once only, with all its bounds checks.
const MAX_DOUBLED_BODY: usize = 2000;
/// The row of an endless loop that has no period.
const LONG_ROW: u64 = 1 << 40;

/// Element `k` is `row * size + j`.
#[derive(Clone, Copy)]
pub struct Rows {
    pub size: u64,
}

impl Rows {
    fn quotient(self, divisor: u64) -> String {
        match divisor / self.size {
            _ if divisor == 1 => "k".into(),
            _ if !divisor.is_multiple_of(self.size) => format!("k / {divisor}u"),
            1 => "row".into(),
            rows => format!("row / {rows}u"),
        }
    }

    pub fn remainder(self, divisor: u64) -> String {
        match divisor / self.size {
            _ if !divisor.is_multiple_of(self.size) => format!("k % {divisor}u"),
            1 => "j".into(),
            rows => format!("row % {rows}u * {}u + j", self.size),
        }
    }
}

impl Printer<'_> {
    pub(crate) fn rows(&self, each: &Loop) -> Rows {
        let count = each.length.count().map(u64::from);
        let period = |&value: &Value| match self.graph.op(value) {
            Op::Index { stride: 1, last } => Some(u64::from(last) + 1),
            Op::Index { stride: period, .. } | Op::Reduce { size: period, .. } | Op::Repeat(period) => {
                Some(period.into())
            }
            Op::Tile(_) => Some(self.graph.operand_length(value, 0).elements(0)),
            Op::Merge => Some(self.graph.operands(value).len() as u64),
            _ => None,
        };
        let periods = each.body.iter().filter_map(period).chain(count);
        let size = periods.reduce(|a, b| a.gcd(&b)).unwrap_or(LONG_ROW);
        // A row must fit in the batch of an exact sum.
        let most = if self.totals(each).iter().any(|total| total.sum.is_some()) { SUM_BATCH } else { size };
        Rows { size: (1..=most.min(size)).rfind(|&part| size.is_multiple_of(part)).unwrap_or(1) }
    }

    pub(crate) fn finite_loop(&mut self, each: &Loop) {
        let (rows, count) = (self.rows(each), each.length.elements(0));
        self.open_totals(each);
        let offsets = each.body.iter().filter_map(|&value| {
            if let Op::Offset { by, .. } = self.graph.op(value) { Some(i64::from(by)) } else { None }
        });
        let (behind, ahead) = offsets.fold((0, 0), |(behind, ahead), by| (behind.max(-by), ahead.max(by)));
        let (first, end) = (behind as u64, count.saturating_sub(ahead as u64));
        emit!(self, "for (size_t row = 0; row < {}u; row++) {{", count / rows.size);
        if let Some(tape) = self.tape(each) {
            self.taped_elements(tape, each, rows, ["0", &format!("{}u", rows.size)]);
        } else if (behind, ahead) == (0, 0) || first >= end || each.body.len() > MAX_DOUBLED_BODY {
            emit!(self, "for (uint32_t j = 0; j < {}u; j++) {{", rows.size);
            self.body(each, rows, true);
            emit!(self, "}}");
        } else {
            emit!(
                self,
                "const size_t start = row * {0}u, left = start < {end}u ? {end}u - start : 0;",
                rows.size
            );
            emit!(self, "const uint32_t end = left < {0}u ? (uint32_t)left : {0}u;", rows.size);
            emit!(self, "for (uint32_t j = 0; j < {}u; j++) {{", rows.size);
            emit!(
                self,
                "{}for (; j < end; j++) {{",
                if first > 0 { format!("if (start + j >= {first}u) ") } else { String::new() }
            );
            self.body(each, rows, false);
            emit!(self, "}}");
            emit!(self, "if (j == {}u) break;", rows.size);
            self.body(each, rows, true);
            emit!(self, "}}");
        }
        self.advance_batches(each, &format!("+= {}u", rows.size));
        self.end_row(each, rows);
        emit!(self, "}}");
    }

    /// One element. Unless it `checks`, every offset is known to be within its stream.
    pub(crate) fn body(&mut self, each: &Loop, rows: Rows, checks: bool) {
        self.position(each, rows);
        each.loads.iter().for_each(|&value| self.load(value));
        for &value in &each.body {
            self.statement(value, rows, checks);
            self.keep_if_stored(value);
        }
        self.writes(each);
    }

    pub(crate) fn position(&mut self, each: &Loop, rows: Rows) {
        let index_type = if each.length.is_endless() { "uint64_t" } else { "size_t" };
        emit!(self, "const {index_type} k = row * {}u + j;", rows.size);
        emit!(self, "(void)k;");
    }

    pub(crate) fn load(&mut self, value: Value) {
        emit!(self, "const {} = {};", self.declaration(value), self.element(value, "k"));
    }

    pub(crate) fn keep_if_stored(&mut self, value: Value) {
        if self.plan.stored[value] && !matches!(self.graph.op(value), Op::Reduce { .. }) {
            self.keep(value, "k", &self.name(value));
        }
    }

    pub(crate) fn writes(&mut self, each: &Loop) {
        for &index in &each.writes {
            let write = &self.design.interface.writes[index];
            let address = if write.length.is_endless() {
                format!("sent{index} + (size_t)(k - from)")
            } else {
                address(write, "k")
            };
            let value = scalar::store(write.ty, &self.name(self.design.results[index]));
            emit!(
                self,
                "{}[{address}] = {value};",
                signature::output_name(&self.design.interface.outputs[write.array])
            );
        }
    }

    /// Constants are variables, so that no compiler warns of a comparison or a division that they decide.
    pub(crate) fn uniform(&mut self, value: Value) {
        self.statement(value, Rows { size: 1 }, false);
    }

    pub(crate) fn statement(&mut self, value: Value, rows: Rows, checks: bool) {
        let graph = self.graph;
        let (ty, operands, name) = (graph.ty(value), graph.operands(value), self.name(value));
        let source = |index: &str| self.element(operands[0], index);
        let expression = match graph.op(value) {
            Op::Const(id) => literal(ty, graph.constant(id)),
            Op::Scalar(index) => {
                scalar::load(ty, &signature::input_name(&self.design.interface.inputs[index as usize]), false)
            }
            Op::Arith(arith) => self.arith(arith, value, operands),
            Op::Offset { by, .. } => {
                let (distance, count) = (by.unsigned_abs(), graph.length(value).count());
                let element = source(&format!("k {} {distance}u", if by < 0 { '-' } else { '+' }));
                // An endless window starts as zeros, but a uniform value has none.
                match count {
                    _ if by == 0 || !checks => element,
                    None if by > 0 || !graph.length(operands[0]).is_uniform() => element,
                    Some(count) if by > 0 => format!("k + {distance}u < {count}u ? {element} : 0"),
                    _ => format!("k >= {distance}u ? {element} : 0"),
                }
            }
            Op::Index { stride, last } => {
                let count = u64::from(last) + 1;
                let index = if stride == 1 {
                    rows.remainder(count)
                } else {
                    format!("{} % {count}u", rows.quotient(stride.into()))
                };
                format!("({})({index})", local_type(ty))
            }
            Op::Reduce { .. } => return self.accumulate(value, rows),
            Op::Repeat(factor) => source(&rows.quotient(factor.into())),
            Op::Tile(_) => source(&rows.remainder(graph.operand_length(value, 0).elements(0))),
            Op::Split { lanes, lane } => source(&format!("k * {lanes}u + {lane}u")),
            Op::Table(id) => self.entry(value, id, &self.name(operands[0])),
            Op::Lookup { size } => {
                let index = self.name(operands[1]);
                scalar::guarded(
                    graph.ty(operands[1]),
                    &index,
                    size.into(),
                    &source(&format!("(size_t){index}")),
                )
            }
            Op::Merge if self.filled_merges().any(|merge| merge == value) => self.element(value, "k"),
            Op::Merge => return self.merge(value, rows),
            Op::Read(_) | Op::Within { .. } | Op::Resize { .. } => unreachable!("no loop computes it"),
        };
        let place = self.sources.line(graph.origin(value)).filter(|_| graph.as_constant(value).is_none());
        let comment =
            place.map_or(String::new(), |(file, line)| format!("  // {}:{line}", names::comment_text(file)));
        let qualifier = if graph.length(value).is_uniform() { "" } else { "const " };
        emit!(self, "{qualifier}{} = {expression};{comment}", self.declaration(value));
        if graph.as_constant(value).is_some() {
            // A shift may have taken it in as a literal.
            emit!(self, "(void){name};");
        }
    }

    /// The result of the table `value` for the local `index`.
    pub(crate) fn entry(&self, value: Value, id: TableId, index: &str) -> String {
        let (graph, entry) = (self.graph, format!("tybec_table{}[(size_t){index}]", value.position()));
        scalar::guarded(graph.ty(graph.operands(value)[0]), index, graph.table(id).len() as u64, &entry)
    }

    /// An operation on the current elements of `operands`, whose result is to be `value`.
    pub(crate) fn arith(&mut self, arith: Arith, value: Value, operands: &[Value]) -> String {
        let (graph, ty) = (self.graph, self.graph.ty(value));
        let names: Vec<String> = operands.iter().map(|&operand| self.name(operand)).collect();
        if !graph.is_on_integers(value) || matches!(arith, Arith::Unit(_)) {
            let types: Vec<_> = operands.iter().map(|&operand| graph.ty(operand)).collect();
            // A call whose result fits need only be cast to its local.
            let whole = || Type::int(ty.storage_bits().max(32), ty.is_signed());
            let ty = if self.bounds[value].never_wraps { whole() } else { ty };
            return self.operation(arith, ty, (&names, &types), self.is_exposed[value]);
        }
        let is_short = self.bounds[operands[0]].is_short && graph.ty(operands[0]).is_signed();
        let source = if is_short { SHORT } else { graph.ty(operands[0]) };
        let count = graph.as_constant(operands[operands.len() - 1]);
        let exact = self.bounds[value].never_wraps.then(|| scalar::exact(arith, ty, &names, count)).flatten();
        exact.unwrap_or_else(|| scalar::arith(arith, ty, source, &names, &mut self.helpers))
    }

    fn merge(&mut self, value: Value, rows: Rows) {
        let (lanes, name) = (self.graph.operands(value), self.name(value));
        emit!(self, "{} {name};", local_type(self.graph.ty(value)));
        emit!(self, "switch ({}) {{", rows.remainder(lanes.len() as u64));
        for (lane, &source) in lanes.iter().enumerate() {
            let label = if lane + 1 == lanes.len() { "default".into() } else { format!("case {lane}") };
            emit!(
                self,
                "{label}: {name} = {}; break;",
                self.element(source, &rows.quotient(lanes.len() as u64))
            );
        }
        emit!(self, "}}");
    }

    /// Element `index` of an input, a stored value or a uniform one.
    pub(crate) fn element(&self, value: Value, index: &str) -> String {
        let (ty, interface) = (self.graph.ty(value), &self.design.interface);
        match self.graph.op(value) {
            _ if self.graph.length(value).is_uniform() => self.name(value),
            Op::Read(read) if !interface.is_endless() => {
                let read = &interface.reads[read as usize];
                scalar::load(
                    ty,
                    &format!(
                        "{}[{}]",
                        signature::input_name(&interface.inputs[read.array]),
                        address(read, index)
                    ),
                    false,
                )
            }
            Op::Scalar(input) if !self.windows.contains_key(&value) => {
                scalar::load(ty, &signature::input_name(&interface.inputs[input as usize]), false)
            }
            op => scalar::load(ty, &self.slot(value, index), !op.is_input()),
        }
    }

    pub(crate) fn slot(&self, value: Value, index: &str) -> String {
        match self.windows.get(&value) {
            Some(window) => {
                format!("state->a{0}[{index} - base{0} + {1}u]", value.position(), window.history)
            }
            None => format!("state->a{}[{index}]", value.position()),
        }
    }

    pub(crate) fn keep(&mut self, value: Value, index: &str, local: &str) {
        emit!(self, "{} = {};", self.slot(value, index), scalar::store(self.graph.ty(value), local));
    }
}

pub fn address(stream: &tybec_ir::Stream, index: &str) -> String {
    match (stream.start, stream.stride) {
        (0, 1) => index.into(),
        (start, 1) => format!("{start}u + ({index})"),
        (start, stride) => {
            format!("{start}u {} ({index}) * {}u", if stride < 0 { '-' } else { '+' }, stride.unsigned_abs())
        }
    }
}
