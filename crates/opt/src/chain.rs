//! Lays sweeps one after another, so that what one would write streams straight into the next.

use tybec_ir::{Arith, Builder, Cond, Design, Feed, Int, Op, Stream, Type, Value};

use crate::simplify::simplified;

/// Holds any address, and any distance between two.
const ADDRESS: Type = Type::signed(34);

/// A design that does so many `sweeps` in one run. Its outputs are those of the last.
pub fn chain(design: &Design, feeds: &[Feed], sweeps: u32) -> Design {
    let (graph, interface) = (&design.graph, &design.interface);
    let (mut builder, mut results) =
        (Builder::with_capacity(graph.len() * sweeps as usize), None::<Vec<Value>>);
    for _ in 0..sweeps {
        let fed = |builder: &mut Builder, value| {
            let Op::Read(index) = graph.op(value) else { return None };
            let read = &interface.reads[index as usize];
            let feed = feeds.iter().find(|feed| feed.input == read.array)?;
            let written = interface.writes.iter().zip(results.as_ref()?.iter().copied());
            Some(read_back(builder, read, written.filter(|(write, _)| write.array == feed.output)))
        };
        results = Some(design.rewrite_into(
            &mut builder,
            |builder, value| builder.reopen(graph, value, graph.ty(value)),
            |builder, value, operands| {
                fed(builder, value).or_else(|| Some(builder.copy(graph, value, graph.ty(value), operands)))
            },
        ));
    }
    // The copies of a `comb` call share its origins, and cannot share one stage.
    let results = results.expect("there is a sweep");
    Design {
        sequential: design.sequential.clone(),
        ..Design::new(builder.finish(), interface.clone(), results)
    }
}

/// What `read` would find in a memory after these writes. In another order than theirs, it must wait for all of them.
fn read_back<'a>(
    builder: &mut Builder,
    read: &Stream,
    written: impl Iterator<Item = (&'a Stream, Value)> + Clone,
) -> Value {
    let walk = |stream: &Stream| (stream.start, stream.stride, stream.length);
    if let Some((_, value)) = written.clone().find(|(write, _)| walk(write) == walk(read)) {
        let is_uniform = builder.length(value).is_uniform();
        return if is_uniform { value } else { builder.node(Op::SEAM, read.ty, read.length, &[value]) };
    }
    let last = read.length.count().expect("an endless design is not iterated") - 1;
    let position = builder.node(Op::Index { stride: 1, last }, ADDRESS, read.length, &[]);
    let with = |builder: &mut Builder, arith, ty, a, b: i64| {
        let b = builder.constant(ADDRESS, b);
        simplified(builder, arith, ty, &[a, b])
    };
    let (travelled, bits) = (with(builder, Arith::Mul, ADDRESS, position, read.stride), read.ty.as_int());
    let mut found = builder.constant(bits, Int::ZERO);
    for (write, value) in written {
        let distance =
            with(builder, Arith::Add, ADDRESS, travelled, i64::from(read.start) - i64::from(write.start));
        let stride = if write.length.elements(0) == 1 { 1 } else { write.stride };
        let [index, rest] =
            [Arith::Div, Arith::Rem].map(|arith| with(builder, arith, ADDRESS, distance, stride));
        let size = write.length.elements(0) as u32;
        let entry = builder.node(Op::Lookup { size }, read.ty, read.length, &[value, index]);
        let (entry, zero) = (simplified(builder, Arith::Bitcast, bits, &[entry]), builder.constant(bits, 0));
        let is_written = with(builder, Arith::Cmp(Cond::Eq), Type::BIT, rest, 0);
        let entry = simplified(builder, Arith::Select, bits, &[is_written, entry, zero]);
        // Writes never overlap, so the others find zero here.
        found = simplified(builder, Arith::Or, bits, &[found, entry]);
    }
    simplified(builder, Arith::Bitcast, read.ty, &[found])
}
