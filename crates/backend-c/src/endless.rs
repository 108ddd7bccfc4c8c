//! Designs whose input never ends: a state structure, and a step function that takes any amount of it.
//!
//! Each loop runs as far as its operands allow. Arrays are windows that slide along their streams.

use rustc_hash::FxHashMap;
use tybec_ir::plan::{Loop, Plan};
use tybec_ir::{Design, Length, Op, Value, names};

use crate::loops::address;
use crate::signature::{self, Part};
use crate::{Printer, emit};

/// The elements that the fastest loop handles at a time.
const BLOCK: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Window {
    /// The old elements that a reader may still need.
    pub history: u64,
    /// The new elements that fit after those.
    room: u64,
}

/// The input elements that one pass over the loops takes.
fn block(plan: &Plan) -> u64 {
    let fastest =
        plan.loops.iter().filter(|each| each.length.is_endless()).map(|each| at_most(each.length, 1)).max();
    (BLOCK / fastest.unwrap_or(1)).max(1)
}

/// The most elements of a stream that go with so many of the input.
fn at_most(length: Length, inputs: u64) -> u64 {
    (u128::from(inputs) * u128::from(length.rate().0)).div_ceil(length.rate().1.into()) as u64
}

pub fn windows(design: &Design, plan: &Plan) -> FxHashMap<Value, Window> {
    let (graph, lag) = (&design.graph, plan.lookahead(&design.graph));
    let mut reaches = FxHashMap::<Value, u64>::default();
    for each in plan.loops.iter().filter(|each| each.length.is_endless()) {
        // A scalar that is only read at once is the parameter itself.
        for &value in each.loads.iter().filter(|&&value| lag > 0 || !matches!(graph.op(value), Op::Scalar(_)))
        {
            reaches.entry(value).or_insert(0);
        }
        for &value in &each.body {
            let (op, operands) = (graph.op(value), graph.operands(value));
            let reach = match op {
                Op::Offset { by, .. } => by.min(0).unsigned_abs(),
                Op::Split { lanes, .. } => lanes,
                Op::Repeat(_) | Op::Merge => 0,
                _ => continue,
            };
            for &operand in operands.iter().filter(|&&operand| graph.length(operand).is_endless()) {
                reaches
                    .entry(operand)
                    .and_modify(|known| *known = u64::from(reach).max(*known))
                    .or_insert(reach.into());
            }
        }
    }
    let window = |(value, reach): (Value, u64)| {
        let history = at_most(graph.length(value), lag) + reach + 2;
        (value, Window { history, room: history + at_most(graph.length(value), block(plan) + lag) })
    };
    reaches.into_iter().map(window).collect()
}

impl<'a> Printer<'a> {
    fn endless_loops(&self) -> Vec<&'a Loop> {
        self.plan.loops.iter().filter(|each| each.length.is_endless()).collect()
    }

    fn sorted_windows(&self) -> Vec<(Value, Window)> {
        let mut windows: Vec<_> = self.windows.iter().map(|(&value, &window)| (value, window)).collect();
        windows.sort_by_key(|window| window.0);
        windows
    }

    fn finite_reads(&self) -> Vec<(Value, u32)> {
        let finite_read = |&value: &Value| match self.graph.op(value) {
            Op::Read(index) if !self.graph.length(value).is_endless() => Some((value, index)),
            _ => None,
        };
        self.design.order().values().iter().filter_map(finite_read).collect()
    }

    pub(crate) fn endless_declarations(&mut self) {
        let (top, interface, loops) = (self.top, &self.design.interface, self.endless_loops());
        emit!(self, "typedef struct {{");
        emit!(
            self,
            "// The elements that the last step wrote to each endless output, in order. The rest is private."
        );
        emit!(self, "size_t written[{}];", signature::outputs(interface, Part::Step).count().max(1));
        emit!(self, "uint64_t taken, done[{}];", loops.len().max(1));
        for value in self.finite_reads().into_iter().map(|read| read.0).chain(self.stored()) {
            self.declare_array(value, self.graph.length(value).elements(0));
        }
        for (value, window) in self.sorted_windows() {
            emit!(self, "uint64_t base{};", value.position());
            self.declare_array(value, window.history + window.room);
        }
        loops.iter().for_each(|each| self.declare_totals(each));
        emit!(self, "}} {top}_state;\n");
        emit!(self, "// Starts the streams from their beginning.");
        self.text += &signature::comment(interface, Part::Init);
        emit!(
            self,
            "void {top}_init({});\n",
            signature::parameters(interface, top, Part::Init, false).join(", ")
        );
        emit!(self, "// Takes `count` more elements of each input, and returns `state->written[0]`.");
        self.text += &signature::comment(interface, Part::Step);
        emit!(
            self,
            "size_t {top}_step({});\n",
            signature::parameters(interface, top, Part::Step, false).join(", ")
        );
        emit!(self, "// The most elements that a step writes to each output.");
        let is_single_rate = loops.iter().all(|each| each.length == Length::ENDLESS);
        for write in interface.writes.iter().filter(|write| write.length.is_endless()) {
            let ((elements, per), lag) = (write.length.rate(), self.plan.lookahead(self.graph));
            let room = if is_single_rate {
                "(count)".into()
            } else {
                format!("((size_t)(((uint64_t)(count) + {lag}u) * {elements}u / {per}u + 1))")
            };
            emit!(
                self,
                "#define {top}_room_{}(count) {room}",
                names::identifier_part(&interface.outputs[write.array].name)
            );
        }
    }

    pub(crate) fn init_function(&mut self) {
        let (top, interface) = (self.top, &self.design.interface);
        emit!(
            self,
            "void {top}_init({}) {{",
            signature::parameters(interface, top, Part::Init, true).join(", ")
        );
        emit!(self, "memset(state, 0, sizeof *state);");
        for (value, index) in self.finite_reads() {
            let read = &interface.reads[index as usize];
            let source =
                format!("{}[{}]", signature::input_name(&interface.inputs[read.array]), address(read, "k"));
            emit!(
                self,
                "for (size_t k = 0; k < {}u; k++) {} = {source};",
                read.length.elements(0),
                self.slot(value, "k")
            );
        }
        self.endless_loops().iter().for_each(|each| self.reset_totals(each));
        self.finite_loops(Part::Init);
        emit!(self, "}}\n");
    }

    pub(crate) fn step_function(&mut self) {
        let (top, interface, loops) = (self.top, &self.design.interface, self.endless_loops());
        let writes: Vec<usize> = (0..interface.writes.len())
            .filter(|&index| interface.writes[index].length.is_endless())
            .collect();
        emit!(
            self,
            "size_t {top}_step({}) {{",
            signature::parameters(interface, top, Part::Step, true).join(", ")
        );
        self.prologue(&loops, Part::Step);
        writes.iter().for_each(|index| emit!(self, "size_t sent{index} = 0;"));
        emit!(self, "for (size_t used = 0; used < count;) {{");
        emit!(self, "const size_t block = count - used < {0}u ? count - used : {0}u;", block(self.plan));
        emit!(self, "const uint64_t taken = state->taken + block;");
        for (value, _) in self.sorted_windows() {
            let source = match self.graph.op(value) {
                Op::Read(index) => format!(
                    "{}[used + j]",
                    signature::input_name(&interface.inputs[interface.reads[index as usize].array])
                ),
                Op::Scalar(index) => signature::input_name(&interface.inputs[index as usize]),
                _ => continue,
            };
            self.slide(value, "state->taken", "taken");
            emit!(
                self,
                "for (size_t j = 0; j < block; j++) {} = {source};",
                self.slot(value, "taken - block + j")
            );
        }
        let mut available = FxHashMap::default();
        loops.iter().enumerate().for_each(|(number, each)| self.endless_loop(each, number, &mut available));
        emit!(self, "state->taken = taken;");
        emit!(self, "used += block;");
        emit!(self, "}}");
        writes
            .iter()
            .enumerate()
            .for_each(|(nth, index)| emit!(self, "state->written[{nth}] = sent{index};"));
        emit!(self, "return state->written[0];");
        emit!(self, "}}");
    }

    /// Makes room for the elements from `from` up to `to`.
    fn slide(&mut self, value: Value, from: &str, to: &str) {
        let (id, Window { history, room }) = (value.position(), self.windows[&value]);
        emit!(self, "if ({to} - state->base{id} > {room}u) {{");
        emit!(
            self,
            "memmove(state->a{id}, state->a{id} + ({from} - state->base{id}), {history}u * sizeof *state->a{id});"
        );
        emit!(self, "state->base{id} = {from};");
        emit!(self, "}}");
        emit!(self, "const uint64_t base{id} = state->base{id};");
    }

    /// `available` has, for each stored value, an expression for how many of its elements exist.
    fn endless_loop(&mut self, each: &Loop, number: usize, available: &mut FxHashMap<Value, String>) {
        let (graph, rows, (elements, per)) = (self.graph, self.rows(each), each.length.rate());
        let (to, done) = (format!("to{number}"), format!("state->done[{number}]"));
        emit!(self, "uint64_t {to} = taken / {per}u * {elements}u + taken % {per}u * {elements}u / {per}u;");
        let mut limits: Vec<String> =
            each.loads.iter().filter_map(|value| available.get(value).cloned()).collect();
        for &value in &each.body {
            let operands = if graph.op(value).reads_in_step(0) { &[] } else { graph.operands(value) };
            for operand in operands
                .iter()
                .filter(|&&operand| graph.length(operand).is_endless() && !each.body.contains(&operand))
            {
                let have = available.get(operand).map_or("taken", String::as_str);
                limits.push(match graph.op(value) {
                    Op::Offset { by: by @ 1.., .. } => format!("({have} > {by}u ? {have} - {by}u : 0)"),
                    Op::Offset { .. } => have.into(),
                    Op::Repeat(factor) => format!("{have} * {factor}u"),
                    Op::Merge => format!("{have} * {}u", operands.len()),
                    Op::Split { lanes, .. } => format!("{have} / {lanes}u"),
                    _ => continue,
                });
            }
        }
        limits.sort();
        limits.dedup();
        limits.iter().for_each(|limit| emit!(self, "if ({to} > {limit}) {to} = {limit};"));
        for &value in each
            .body
            .iter()
            .filter(|&&value| self.plan.stored[value] && !available.contains_key(&value))
            .collect::<Vec<_>>()
        {
            let per = if let Op::Reduce { size, .. } = graph.op(value) {
                format!(" / {size}u")
            } else {
                String::new()
            };
            self.slide(value, &format!("{done}{per}"), &format!("{to}{per}"));
            available.insert(value, format!("{to}{per}"));
        }
        emit!(self, "{{");
        emit!(self, "const uint64_t from = {done};");
        self.open_totals(each);
        emit!(
            self,
            "for (uint64_t row = from / {0}u; from < {to} && row * {0}u < {to}; row++) {{",
            rows.size
        );
        emit!(
            self,
            "const uint64_t start = row * {0}u, end = {to} - start < {0}u ? {to} - start : {0}u;",
            rows.size
        );
        emit!(self, "const uint64_t first = from > start ? from - start : 0;");
        self.advance_batches(each, "-= (size_t)first");
        if let Some(tape) = self.tape(each) {
            self.taped_elements(tape, each, rows, ["first", "end"]);
        } else {
            emit!(self, "for (uint64_t j = first; j < end; j++) {{");
            self.body(each, rows, true);
            emit!(self, "}}");
        }
        self.advance_batches(each, "+= (size_t)end");
        emit!(self, "if (end < {}u) break;", rows.size);
        self.end_row(each, rows);
        emit!(self, "}}");
        self.close_totals(each);
        each.writes.iter().for_each(|index| emit!(self, "sent{index} += (size_t)({to} - from);"));
        emit!(self, "{done} = {to};");
        emit!(self, "}}");
    }
}
