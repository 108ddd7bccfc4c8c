//! A graph as tiling sees it.

use tybec_ir::{Arith, Dag, Design, Graph, Op, Range, Type, Value};

use crate::{Matcher, Operator};

/// Operands come before their users, but for those of an opaque node.
pub type Subject = Dag<Node>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// No pattern has it, and it needs all its operands.
    Opaque,
    /// Its bits, or for a float its value, if that is a small whole number.
    Constant(Option<i64>),
    /// Its operand's bits, as another type of the same width.
    Cast,
    Apply(Operator),
    /// An operation on integers that never wraps.
    Exact(Operator),
}

impl Node {
    pub fn operator(self) -> Option<Operator> {
        if let Node::Apply(operator) | Node::Exact(operator) = self { Some(operator) } else { None }
    }
}

/// Each value keeps its position. Also says, by position, which of them a result depends on.
pub fn of(design: &Design, matcher: &Matcher) -> (Subject, Vec<bool>) {
    let graph = &design.graph;
    let mut subject = Subject::with_capacity(graph.len());
    for value in graph.values() {
        let (origin, operands) = (graph.origin(value), graph.operands(value));
        let high =
            high_product(graph, value).map(|(high, factors)| (high, graph.ty(factors[0]).as_int(), factors));
        match high.filter(|(high, ty, factors)| matcher.has(&subject, (*high, *ty, factors))) {
            Some((operator, ty, factors)) => subject.push(Node::Apply(operator), ty, &factors, origin),
            None => subject.push(node(graph, value), graph.ty(value), operands, origin),
        };
    }
    let is_live = subject.reachable(design.results.iter().copied());
    (subject, is_live)
}

fn node(graph: &Graph, value: Value) -> Node {
    let (ty, operands) = (graph.ty(value), graph.operands(value));
    match graph.op(value) {
        Op::Const(_) => Node::Constant(small(graph, value)),
        // It is computed once, and a tile would do it again for each element.
        _ if graph.length(value).is_uniform() => Node::Opaque,
        _ if is_cast(graph, value) => Node::Cast,
        Op::Arith(Arith::Shl | Arith::Shr) if !ty.is_int() => {
            let is_plain =
                small(graph, operands[1]).is_some_and(|count| (0..ty.bits().into()).contains(&count));
            graph_operator(graph, value).filter(|_| is_plain).map_or(Node::Opaque, Node::Apply)
        }
        Op::Arith(arith) => match graph_operator(graph, value) {
            Some(operator) if never_wraps(graph, value, arith) => Node::Exact(operator),
            operator => operator.map_or(Node::Opaque, Node::Apply),
        },
        _ => Node::Opaque,
    }
}

fn graph_operator(graph: &Graph, value: Value) -> Option<Operator> {
    use Arith::*;
    match graph.op(value) {
        Op::Arith(Convert(_) | Bitcast | Slice(_) | Concat | Pick | Flushed(_) | Fused(_) | Unit(_)) => None,
        Op::Arith(arith) => Some(Operator::Arith(arith)),
        _ => None,
    }
}

fn never_wraps(graph: &Graph, value: Value, arith: Arith) -> bool {
    let is_narrower = |&operand: &Value| graph.bits(operand) < graph.bits(value);
    let range = |&operand: &Value| {
        graph.as_constant(operand).cloned().map_or_else(|| Range::of(graph.ty(operand)), Range::exactly)
    };
    match (arith, graph.operands(value)) {
        (Arith::Cmp(_), _) => true,
        (Arith::Add | Arith::Sub | Arith::Mul, [a, b]) if is_narrower(a) && is_narrower(b) => {
            let exact = Range::of_result(arith, &[&range(a), &range(b)]);
            graph.is_on_integers(value) && exact.is_some_and(|exact| graph.ty(value).holds(exact.ty()))
        }
        _ => false,
    }
}

fn small(graph: &Graph, value: Value) -> Option<i64> {
    let bits = graph.as_constant(value)?;
    let Some(format) = graph.ty(value).format() else { return bits.try_into().ok() };
    let whole = format.to_f64(format.bits(bits)) as i32;
    (format.element(format.nearest(whole.into())) == *bits).then_some(whole.into())
}

/// The operand of a conversion that keeps the binary point, and as many bits as it can.
fn converted(graph: &Graph, value: Value) -> Option<Value> {
    let (source, ty) = (*graph.operands(value).first()?, graph.ty(value));
    let from = graph.ty(source);
    let keeps_bits = match graph.op(value) {
        Op::Arith(Arith::Convert(conversion)) => !conversion.saturate && from.places() == ty.places(),
        op => op == Op::Arith(Arith::Bitcast),
    };
    (keeps_bits && !ty.is_float() && !from.is_float()).then_some(source)
}

fn is_cast(graph: &Graph, value: Value) -> bool {
    converted(graph, value).is_some_and(|source| graph.bits(source) == graph.bits(value))
}

/// Whether it leaves a register as it is.
pub fn is_free(graph: &Graph, value: Value) -> bool {
    converted(graph, value).is_some_and(|source| graph.bits(source) <= graph.bits(value))
}

/// The language has no word for the upper half of a product. It is a product of fractions, or is spelt out.
fn high_product(graph: &Graph, value: Value) -> Option<(Operator, [Value; 2])> {
    let (ty, pair) = (graph.ty(value), |operands: &[Value]| <[Value; 2]>::try_from(operands).ok());
    if ty.is_float() || graph.length(value).is_uniform() {
        return None;
    }
    if let Some(factors) = graph.as_arith(value, Arith::Mul).filter(|_| ty.places() == ty.bits()) {
        return Some((Operator::High, pair(factors)?));
    }
    let shifted = converted(graph, value).filter(|&wide| graph.ty(wide).is_int())?;
    let [product, count] = pair(graph.as_arith(shifted, Arith::Shr)?)?;
    if graph.bits(shifted) < 2 * ty.bits() || small(graph, count)? != ty.bits().into() {
        return None;
    }
    let word = |factor| converted(graph, factor).filter(|&word| graph.bits(word) == ty.bits());
    let [a, b] = pair(graph.as_arith(product, Arith::Mul)?)?.map(word);
    let is_signed = |factor: Value| graph.ty(factor).is_signed();
    let (operator, factors) = match (a?, b?) {
        (a, b) if is_signed(a) == is_signed(b) => (Operator::High, [a, b]),
        (a, b) => (Operator::MixedHigh, if is_signed(a) { [a, b] } else { [b, a] }),
    };
    // The node's one type tells both how it reads its factors and how it is read.
    (is_signed(factors[0]) == ty.is_signed()).then_some((operator, factors))
}

/// The type that an instruction for the integer or float operation `root` computes in.
pub fn working_type(subject: &Subject, operator: Operator, ty: Type, operands: &[Value]) -> Type {
    if let Operator::Arith(Arith::Cmp(_)) = operator { subject.ty(operands[0]) } else { ty }
}
