//! A design as a Graphviz picture.

use std::io::{self, Write};

use crate::number::Number;
use crate::{Design, Op, Sources, Value};

pub fn dot(design: &Design, top: &str, sources: &dyn Sources, out: &mut dyn Write) -> io::Result<()> {
    let graph = &design.graph;
    writeln!(out, "digraph \"{}\" {{", escape(top))?;
    writeln!(out, "  node [fontname=\"Helvetica\", fontsize=11, shape=box, style=\"rounded,filled\"];")?;
    writeln!(out, "  edge [fontname=\"Helvetica\", fontsize=9];")?;
    for &value in design.order().values() {
        let (op, operands) = (graph.op(value), graph.operands(value));
        let colour = match op {
            Op::Const(_) => "white",
            Op::Read(_) | Op::Scalar(_) => "lightblue",
            Op::Arith(_) | Op::Table(_) => "whitesmoke",
            _ => "khaki",
        };
        let name = sources.name(graph.origin(value)).filter(|_| !operands.is_empty());
        let name = name.map_or(String::new(), |name| format!("%{name} = "));
        let label = escape(&format!("{name}{}", describe(design, value)));
        writeln!(out, "  {value} [label=\"{label}\\n{}\", fillcolor={colour}];", graph.ty(value))?;
        let order_matters = operands.len() > 1 && !matches!(op, Op::Arith(arith) if arith.is_commutative());
        for (position, &operand) in operands.iter().enumerate() {
            write!(out, "  {operand} -> {value}")?;
            if operand >= value {
                write!(out, " [style=dashed, constraint=false]")?;
            } else if order_matters {
                write!(out, " [label={position}]")?;
            }
            writeln!(out, ";")?;
        }
    }
    for (index, (write, result)) in design.interface.writes.iter().zip(&design.results).enumerate() {
        let label = escape(&write.name);
        writeln!(out, "  out{index} [label=\"{label}: {}\", fillcolor=palegreen];", write.length)?;
        writeln!(out, "  {result} -> out{index};")?;
    }
    writeln!(out, "}}")
}

fn describe(design: &Design, value: Value) -> String {
    let graph = &design.graph;
    match graph.op(value) {
        Op::Const(id) => Number::from_bits(graph.ty(value), graph.constant(id))
            .map_or("not finite".into(), |number| number.to_string()),
        Op::Read(index) => {
            format!("{}: {}", design.interface.reads[index as usize].name, graph.length(value))
        }
        Op::Scalar(index) => design.interface.inputs[index as usize].name.clone(),
        Op::Arith(arith) => arith.name().into(),
        Op::Offset { by, .. } => format!("offset {by:+}"),
        Op::Index { stride, last } => format!("index 0 to {last}, every {stride}"),
        Op::Within { from, to } => format!("within {from} to {to}"),
        Op::Reduce { fold, size, .. } => format!("{} of each {size}", fold.arith().name()),
        Op::Repeat(factor) => format!("repeat {factor}"),
        Op::Tile(factor) => format!("tile {factor}"),
        Op::Table(id) => format!("table of {}", graph.table(id).len()),
        Op::Lookup { .. } => "lookup".into(),
        Op::Split { lanes, lane } => format!("lane {lane} of {lanes}"),
        Op::Merge => "merge".into(),
        Op::Resize { .. } => format!("resize to {}", graph.length(value)),
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
