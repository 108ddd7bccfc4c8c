//! A design as TyTra-IR that reads back to the same meaning and the same interface.

use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::number::Number;
use crate::{Arith, Array, Design, Int, Length, Op, Sources, Stream, Type, Value, ValueMap, Window};

/// Prints a design that has been neither fused nor expanded.
pub fn tirl(design: &Design, sources: &dyn Sources, out: &mut dyn Write) -> io::Result<()> {
    let interface = &design.interface;
    // Our names all start with dots, more of them than any port's name does.
    let ports = interface.reads.iter().chain(&interface.writes).map(|stream| &stream.name);
    let dots = ports.map(|name| name.len() - name.trim_start_matches('.').len()).max().unwrap_or(0);
    let prefix = format!("%{}", ".".repeat(dots + 1));
    let (guides, splits, has_length) = Default::default();
    let mut printer = Printer { design, sources, out, prefix, temporaries: 0, guides, splits, has_length };
    writeln!(printer.out, "define void @main() {{")?;
    printer.memories()?;
    for (index, read) in interface.reads.iter().enumerate() {
        let (name, memory) = (printer.read_name(index), &interface.inputs[read.array].name);
        writeln!(printer.out, "  {name} = streamread {0}, {0}* @{memory}{1}", read.ty, addressing(read))?;
    }
    for component in design.order().iter() {
        printer.note_lengths(component);
        component.iter().try_for_each(|&value| printer.statement(value))?;
    }
    for (write, &result) in interface.writes.iter().zip(&design.results) {
        let (ty, memory) = (write.ty, &interface.outputs[write.array].name);
        let mut name = printer.at_length(result, write.length)?;
        if write.name != *memory {
            // The port is named after its stream, which may be an input's too.
            let source = std::mem::replace(&mut name, format!("%{}", write.name));
            if (0..interface.reads.len()).all(|read| printer.read_name(read) != name) {
                writeln!(printer.out, "  {ty} {name} = load {ty} {source}")?;
            }
        }
        writeln!(printer.out, "  streamwrite {ty} {name}, {ty}* @{memory}{}", addressing(write))?;
    }
    writeln!(printer.out, "}}")
}

struct Printer<'a> {
    design: &'a Design,
    sources: &'a dyn Sources,
    out: &'a mut dyn Write,
    prefix: String,
    temporaries: usize,
    /// A stream of zeros for each length that some statement needed to be in step with.
    guides: FxHashMap<Length, String>,
    splits: FxHashSet<String>,
    /// Whether the text gives a value its length. It gives none to what comes from constants and scalars alone.
    has_length: ValueMap<bool>,
}

impl Printer<'_> {
    /// Declares inputs and outputs, each in their order. A memory that is both stands once.
    fn memories(&mut self) -> io::Result<()> {
        let interface = &self.design.interface;
        let mut outputs = interface.outputs.iter();
        for input in &interface.inputs {
            if let Some(shared) = outputs.as_slice().iter().position(|output| output.name == input.name) {
                outputs.by_ref().take(shared).try_for_each(|output| self.memory(output))?;
                outputs.next();
            }
            self.memory(input)?;
        }
        outputs.try_for_each(|output| self.memory(output))
    }

    fn memory(&mut self, Array { name, ty, size, .. }: &Array) -> io::Result<()> {
        match size {
            Some(size) => writeln!(self.out, "  @{name} = alloca [{size} x {ty}], addrspace(1)"),
            None => writeln!(self.out, "  @{name} = alloca {ty}, addrspace(3)"),
        }
    }

    fn note_lengths(&mut self, component: &[Value]) {
        let graph = &self.design.graph;
        let gives_length = |value: Value, position: usize, operand: Value| {
            self.has_length[operand] && (position > 0 || !matches!(graph.op(value), Op::Lookup { .. }))
        };
        let inherits = component.iter().any(|&value| {
            graph.operands(value).iter().enumerate().any(|(nth, &operand)| gives_length(value, nth, operand))
        });
        for &value in component {
            let is_own =
                !matches!(graph.op(value), Op::Const(_) | Op::Scalar(_) | Op::Arith(_) | Op::Table(_));
            self.has_length[value] =
                inherits || (is_own && component.len() == 1 && !graph.operands(value).contains(&value));
        }
    }

    fn statement(&mut self, value: Value) -> io::Result<()> {
        let graph = &self.design.graph;
        let (ty, operands, name) = (graph.ty(value), graph.operands(value), self.name(value));
        let right = match graph.op(value) {
            // No literal is a NaN.
            Op::Const(id) if is_nan(ty, graph.constant(id)) => {
                format!("bitcast ui{} {:#x}", ty.bits(), ty.raw(graph.constant(id)))
            }
            Op::Const(_) | Op::Read(_) | Op::Scalar(_) => return Ok(()),
            // A written constant could make it another operation, whose last bit may differ.
            Op::Arith(Arith::Pow) if !ty.is_int() && graph.as_constant(operands[1]).is_some() => {
                let [base, constant] = [0, 1].map(|nth| self.operand(operands[nth]));
                let flag = self.temporary(Type::BIT, &format!("icmp eq {ty} {base}, {constant}"))?;
                let exponent =
                    self.temporary(ty, &format!("select i1 {flag}, {ty} {constant}, {ty} {constant}"))?;
                format!("pow {ty} {base}, {exponent}")
            }
            Op::Arith(arith) => self.arith(arith, operands),
            Op::Offset { by, .. } => {
                format!("offstream {}, !tir.stream.offset !{by:+}", self.stream(value, 0)?)
            }
            Op::Index { stride, last } => {
                let guide = self.guide(graph.length(value))?;
                let mut counter = format!("autoindex {guide}, !tir.aindex.range !0 !{last}");
                if stride > 1 {
                    let inner = format!("autoindex {guide}, !tir.aindex.range !1 !{stride}");
                    counter +=
                        &format!(", !tir.aindex.nestOver !{}", self.temporary(Type::unsigned(32), &inner)?);
                }
                counter
            }
            Op::Reduce { fold, size, window } => {
                let (fold, stream) = (fold.arith().name(), self.stream(value, 0)?);
                format!("{fold} {ty} {stream}, {name}, !tir.reduction.size !{size}{}", range(ty, window))
            }
            Op::Repeat(factor) => format!("repeat {}, !{factor}", self.stream(value, 0)?),
            Op::Tile(factor) => format!("tile {}, !{factor}", self.stream(value, 0)?),
            Op::Table(id) => {
                let entries = graph.table(id).iter().map(|entry| literal(ty, entry));
                let table =
                    self.temporary(ty, &format!("table {ty} [{}]", entries.collect::<Vec<_>>().join(", ")))?;
                format!("lookup {table}, {} {}", graph.ty(operands[0]), self.operand(operands[0]))
            }
            Op::Lookup { .. } => {
                format!(
                    "lookup {}, {} {}",
                    self.stream(value, 0)?,
                    graph.ty(operands[1]),
                    self.stream(value, 1)?
                )
            }
            Op::Split { lanes, .. } => return self.split(value, lanes),
            Op::Merge => {
                let mut lanes = vec![self.stream(value, 0)?];
                lanes.extend(operands[1..].iter().map(|&lane| self.operand(lane)));
                format!("merge <{} x {ty}> <{}> to {ty}", lanes.len(), lanes.join(", "))
            }
            Op::Within { from: 0, to } => format!("icmp lt ui32 {}, {to}", self.positions(value)?),
            Op::Within { .. } => unreachable!("only expansion makes it"),
            Op::Resize { .. } => {
                format!("lookup {}, ui32 {}", self.stream(value, 0)?, self.positions(value)?)
            }
        };
        write!(self.out, "  {ty} {name} = {right}")?;
        match self.sources.line(graph.origin(value)) {
            Some((_, line)) => writeln!(self.out, "  ; line {line}"),
            None => writeln!(self.out),
        }
    }

    /// Counts the elements of a finite `value`.
    fn positions(&mut self, value: Value) -> io::Result<String> {
        let length = self.design.graph.length(value);
        let (guide, last) = (self.guide(length)?, length.elements(0) - 1);
        self.temporary(Type::unsigned(32), &format!("autoindex {guide}, !tir.aindex.range !0 !{last}"))
    }

    /// Prints all lanes of a split when the first of them comes up.
    fn split(&mut self, value: Value, lanes: u32) -> io::Result<()> {
        let stem = self.split_stem(value, lanes);
        if !self.splits.insert(stem.clone()) {
            return Ok(());
        }
        let (ty, stream) = (self.design.graph.ty(value), self.stream(value, 0)?);
        let names: Vec<String> = (0..lanes).map(|lane| format!("{stem}{lane}")).collect();
        writeln!(self.out, "  {ty} <{}> = split {ty} {stream} to <{lanes} x {ty}>", names.join(", "))
    }

    /// What the lanes of one split have in common. A uniform operand may be split at several lengths.
    fn split_stem(&self, value: Value, lanes: u32) -> String {
        let graph = &self.design.graph;
        let (source, length) = (graph.operands(value)[0], graph.length(value));
        let (elements, per) = (length.rate().0, if length.is_endless() { length.rate().1 } else { 0 });
        let rate =
            if graph.length(source).is_uniform() { format!(".{elements}.{per}") } else { String::new() };
        format!("{}split{}.{lanes}{rate}.lane", self.prefix, source.position())
    }

    fn arith(&self, arith: Arith, operands: &[Value]) -> String {
        let mut text = arith.name().to_string();
        for (position, &operand) in operands.iter().enumerate() {
            text += if position == 0 { " " } else { ", " };
            let differs = self.design.graph.ty(operand) != self.design.graph.ty(operands[0]);
            if position == 0 || differs || arith == Arith::Select {
                text += &format!("{} ", self.design.graph.ty(operand));
            }
            text += &self.operand(operand);
        }
        if let Arith::Convert(conversion) = arith {
            text += if conversion.nearest { ", !nearest" } else { "" };
            text += if conversion.saturate { ", !saturate" } else { "" };
        }
        text
    }

    fn name(&self, value: Value) -> String {
        let graph = &self.design.graph;
        match graph.op(value) {
            Op::Read(index) => self.read_name(index as usize),
            Op::Scalar(index) => format!("@{}", self.design.interface.inputs[index as usize].name),
            Op::Split { lanes, lane } => format!("{}{lane}", self.split_stem(value, lanes)),
            _ => match self.sources.name(graph.origin(value)) {
                Some(name) => format!("{}{}.{name}", self.prefix, value.position()),
                None => format!("{}{}", self.prefix, value.position()),
            },
        }
    }

    fn read_name(&self, index: usize) -> String {
        let interface = &self.design.interface;
        let read = &interface.reads[index];
        let is_named_after_memory = read.name == interface.inputs[read.array].name;
        format!(
            "{}{}",
            if is_named_after_memory { format!("{}in.", self.prefix) } else { "%".into() },
            read.name
        )
    }

    fn operand(&self, value: Value) -> String {
        let graph = &self.design.graph;
        let bits = graph.as_constant(value).filter(|bits| !is_nan(graph.ty(value), bits));
        bits.map_or_else(|| self.name(value), |bits| literal(graph.ty(value), bits))
    }

    /// An operand of `value`, given a length if it has none.
    fn stream(&mut self, value: Value, position: usize) -> io::Result<String> {
        let graph = &self.design.graph;
        self.at_length(graph.operands(value)[position], graph.operand_length(value, position))
    }

    fn at_length(&mut self, operand: Value, length: Length) -> io::Result<String> {
        let (ty, text) = (self.design.graph.ty(operand), self.operand(operand));
        if self.has_length[operand] {
            return Ok(text);
        }
        let guide = self.guide(length)?;
        self.temporary(ty, &format!("select i1 {guide}, {ty} {text}, {ty} {text}"))
    }

    /// A stream of one-bit zeros with this length. Whatever had it in the source may be optimised away.
    fn guide(&mut self, length: Length) -> io::Result<String> {
        if let Some(known) = self.guides.get(&length) {
            return Ok(known.clone());
        }
        let reads = &self.design.interface.reads;
        let same = reads.iter().position(|read| read.length == length);
        let endless = reads.iter().position(|read| read.length.is_endless() && length.is_endless());
        let seed = match same.or(endless) {
            Some(read) => format!("autoindex {}, !tir.aindex.range !0 !0", self.read_name(read)),
            None => "table i1 [0]".into(),
        };
        let mut guide = self.temporary(Type::BIT, &seed)?;
        let (elements, per) = if same.is_some() { (1, 1) } else { length.rate() };
        if per > 1 {
            writeln!(self.out, "  i1 {guide}.all = or i1 {guide}, {guide}.all, !tir.reduction.size !{per}")?;
            guide += ".all";
        }
        if elements > 1 {
            guide = self.temporary(Type::BIT, &format!("repeat {guide}, !{elements}"))?;
        }
        self.guides.insert(length, guide.clone());
        Ok(guide)
    }

    fn temporary(&mut self, ty: Type, right: &str) -> io::Result<String> {
        self.temporaries += 1;
        let name = format!("{}t{}", self.prefix, self.temporaries);
        writeln!(self.out, "  {ty} {name} = {right}")?;
        Ok(name)
    }
}

fn addressing(stream: &Stream) -> String {
    let size = stream.length.count().map_or("endless".into(), |count| count.to_string());
    let mut text = format!(", !tir.stream.size !{size}");
    if (stream.start, stream.stride) != (0, 1) {
        text += &format!(", !tir.stream.saddr !{}, !tir.stream.stride !{}", stream.start, stream.stride);
    }
    text
}

/// The annotation that gives a sum this window.
fn range(ty: Type, window: Window) -> String {
    let Some(format) = ty.format().filter(|_| window != Window::ALL) else { return String::new() };
    let [low, high] = [window.low, window.high]
        .map(|field| literal(ty, &format.element(u128::from(field) << format.fraction)));
    format!(", !tir.reduction.range !{low} !{high}")
}

fn is_nan(ty: Type, bits: &Int) -> bool {
    ty.format().is_some_and(|format| format.is_nan(format.bits(bits)))
}

/// A literal that is too large for a float rounds to its infinity.
fn literal(ty: Type, bits: &Int) -> String {
    let infinity = if Type::signed(ty.bits()).wrap(bits) < Int::ZERO { "-1e5000" } else { "1e5000" };
    Number::from_bits(ty, bits).map_or(infinity.into(), |number| number.to_string())
}
