//! Rebuilds chains of one associative integer operation as trees.
//!
//! Early operands are combined first, and those that a recurrence carries last, which moves all the
//! rest of a chain out of the loop. In a sum, equal terms combine and opposite ones cancel.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tybec_ir::{Arith, Builder, Building, Design, Fold, Graph, Int, Op, Type, Value, ValueMap};

use crate::reopen;
use crate::simplify::simplified;

/// When an operand is ready: first how tight a recurrence carries it, then how deep it is.
type Arrival = (u32, u32);

struct Balancer<'a> {
    old: &'a Graph,
    builder: Builder,
    /// By old value: its replacement.
    new: ValueMap<Option<Value>>,
    is_interior: ValueMap<bool>,
    carried: ValueMap<(u32, u32)>,
    /// By new value.
    depths: Vec<u32>,
}

pub fn balance(design: &Design) -> Design {
    let old = &design.graph;
    let (is_interior, carried) = (interiors(design), carried(design));
    let builder = Builder::with_capacity(old.len());
    design.rewrite(
        Balancer {
            old,
            builder,
            new: ValueMap::with_capacity(old.len()),
            is_interior,
            carried,
            depths: Vec::new(),
        },
        |balancer, value| {
            let (feedback, visible) = reopen(&mut balancer.builder, old, value, old.ty(value));
            balancer.new[value] = Some(visible);
            (feedback, visible)
        },
        |balancer, value, operands| {
            let continues = old.operands(value).iter().any(|&operand| balancer.is_interior[operand]);
            balancer.new[value] = match chain_of(old, value) {
                _ if balancer.is_interior[value] => None,
                Some(fold) if continues => Some(balancer.rebuild(value, fold)),
                _ => Some(balancer.builder.copy(old, value, old.ty(value), operands)),
            };
            balancer.new[value]
        },
    )
}

fn chain_of(graph: &Graph, value: Value) -> Option<Fold> {
    match graph.op(value) {
        _ if !graph.ty(value).is_int() => None,
        Op::Arith(Arith::Sub | Arith::Neg) => Some(Fold::Add),
        Op::Arith(arith) => arith.fold(),
        _ => None,
    }
}

/// Whether each value's only user continues the same chain.
fn interiors(design: &Design) -> ValueMap<bool> {
    let (graph, mut is_used, mut is_interior) = (&design.graph, ValueMap::<bool>::new(), ValueMap::new());
    design.results.iter().for_each(|&result| is_used[result] = true);
    for &value in design.order().values() {
        let chain = chain_of(graph, value);
        for &operand in graph.operands(value) {
            let is_first_use = !std::mem::replace(&mut is_used[operand], true);
            is_interior[operand] = is_first_use && chain.is_some() && chain == chain_of(graph, operand);
        }
    }
    is_interior
}

/// Each value's recurrence, counted from 1, and how tightly that holds it: the more, the nearer it reads.
pub(crate) fn carried(design: &Design) -> ValueMap<(u32, u32)> {
    let (graph, mut carried) = (&design.graph, ValueMap::<(u32, u32)>::new());
    for (component, number) in design.order().iter().filter(|component| component.len() > 1).zip(1..) {
        for &value in component {
            let inherited = graph.operands(value).iter().map(|&operand| carried[operand]);
            carried[value] = match graph.op(value) {
                Op::Offset { by, .. } => (number, u32::MAX - by.unsigned_abs()),
                _ => inherited.filter(|held| held.0 == number).max().unwrap_or((number, 1)),
            };
        }
    }
    carried
}

impl Balancer<'_> {
    fn rebuild(&mut self, root: Value, fold: Fold) -> Value {
        let ty = self.old.ty(root);
        let mut leaves = self.leaves(root);
        leaves.sort_unstable();
        let mut terms = BinaryHeap::new();
        for equal in leaves.chunk_by(|a, b| a.0 == b.0) {
            let (leaf, _, tightness) = equal[0];
            let net: i64 = equal.iter().map(|&(_, negative, _)| if negative { -1 } else { 1 }).sum();
            let (term, copies) = match fold {
                Fold::Add if net.abs() > 1 => {
                    let factor = self.builder.constant(ty, net.abs());
                    (simplified(&mut self.builder, Arith::Mul, ty, &[leaf, factor]), 1)
                }
                Fold::Add | Fold::Mul => (leaf, net.abs()),
                Fold::Xor => (leaf, net % 2),
                Fold::And | Fold::Or | Fold::Min | Fold::Max => (leaf, 1),
            };
            let arrival = (tightness, self.depth(term));
            terms.extend((0..copies).map(|_| Reverse((arrival, term, net < 0))));
        }
        self.combine(fold, ty, terms)
    }

    /// The operands of the chain under `root`, each with its sign and how tight the root's recurrence holds it.
    fn leaves(&self, root: Value) -> Vec<(Value, bool, u32)> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(root, false)]);
        while let Some((value, negative)) = pending.pop() {
            for (position, &operand) in self.old.operands(value).iter().enumerate() {
                let flips = matches!(
                    (self.old.op(value), position),
                    (Op::Arith(Arith::Sub), 1) | (Op::Arith(Arith::Neg), _)
                );
                let (recurrence, tightness) = self.carried[operand];
                match self.new[operand] {
                    Some(leaf) => leaves.push((
                        leaf,
                        negative != flips,
                        if recurrence == self.carried[root].0 { tightness } else { 0 },
                    )),
                    None => pending.push((operand, negative != flips)),
                }
            }
        }
        leaves
    }

    fn combine(
        &mut self,
        fold: Fold,
        ty: Type,
        mut terms: BinaryHeap<Reverse<(Arrival, Value, bool)>>,
    ) -> Value {
        loop {
            let Some(Reverse((early, a, a_negative))) = terms.pop() else {
                return self.builder.constant(ty, Int::ZERO);
            };
            let Some(Reverse((late, b, b_negative))) = terms.pop() else {
                return if a_negative { simplified(&mut self.builder, Arith::Neg, ty, &[a]) } else { a };
            };
            let (arith, operands) = match (a_negative, b_negative) {
                (false, true) => (Arith::Sub, [a, b]),
                (true, false) => (Arith::Sub, [b, a]),
                _ => (fold.arith(), [a, b]),
            };
            let both = simplified(&mut self.builder, arith, ty, &operands);
            terms.push(Reverse(((early.0.max(late.0), self.depth(both)), both, a_negative && b_negative)));
        }
    }

    /// Constants come first, so that they meet and fold.
    fn depth(&mut self, value: Value) -> u32 {
        for next in (self.depths.len()..=value.position()).map(Value::at) {
            let operands = self.builder.operands(next).iter().filter(|&&operand| operand < next);
            let before = operands.map(|operand| self.depths[operand.position()]).max().unwrap_or(0);
            self.depths.push(match self.builder.op(next) {
                Op::Const(_) => 0,
                Op::Arith(Arith::Mul | Arith::Div | Arith::Rem | Arith::Pow | Arith::Sqrt) => before + 3,
                Op::Arith(_) => before + 1,
                _ => before.max(1 + u32::from(!self.builder.length(next).is_uniform())),
            });
        }
        self.depths[value.position()]
    }
}

impl Building for Balancer<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn fetch(&self, value: Value) -> u32 {
        self.builder.fetch(value)
    }
}
