//! Rebuilds chains of one associative operation as trees.
//!
//! Early operands are combined first, and those that a recurrence carries last, which moves all the
//! rest of a chain out of the loop. In a sum, equal terms combine and opposite ones cancel.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Builder, Building, Design, Fold, Graph, Int, Op, Type, Value, ValueMap};

use crate::simplify::simplified;
use crate::uses;

/// When an operand is ready: first how tight a recurrence carries it, then how deep it is.
type Arrival = (u32, u32);

/// An operand of a chain in the old graph, and whether it is subtracted.
type Leaf = (Value, bool);

/// Longer chains have too many pairs to count.
const MAX_PAIRED_LEAVES: usize = 16;

/// The additions by which an accumulation may be later than the best tree.
const ACCUMULATION_SLACK: u32 = 4;

struct Balancer<'a> {
    old: &'a Graph,
    uses: ValueMap<u32>,
    /// For floats: in how many chains each pair of operands meets, with like signs or not.
    meetings: FxHashMap<(Fold, Value, Value, bool), u32>,
    builder: Builder,
    /// By old value: its replacement.
    new: ValueMap<Option<Value>>,
    is_interior: ValueMap<bool>,
    carried: ValueMap<(u32, u32)>,
    /// By new value.
    depths: Vec<u32>,
}

pub fn balance(design: &Design) -> Design {
    rebuild_chains(design, exact_chain, false)
}

/// Does the same to sums and products of floats, which changes their rounding. Operands that meet in several
/// chains are combined first, so that those share the result.
///
/// A large design runs on shared units or a processor, where an accumulation takes half the steps of a tree. So
/// there, a sum of products stays as it is if it is nearly as early as a tree would be.
pub fn reorder_floats(design: &Design) -> Design {
    rebuild_chains(design, float_chain, design.is_large())
}

fn rebuild_chains(design: &Design, chain_of: fn(&Graph, Value) -> Option<Fold>, accumulates: bool) -> Design {
    let (old, uses) = (&design.graph, uses(design));
    let (is_interior, carried) = (interiors(design, &uses, chain_of), carried(design));
    let mut meetings = FxHashMap::default();
    for root in old.values().filter(|&value| old.ty(value).is_float() && !is_interior[value]) {
        let Some(fold) = chain_of(old, root) else { continue };
        for (_, pair) in pairs(fold, &leaves(old, &is_interior, root), &uses) {
            *meetings.entry(pair).or_insert(0) += 1;
        }
    }
    let builder = Builder::with_capacity(old.len());
    design.rewrite(
        Balancer {
            old,
            uses,
            meetings,
            builder,
            new: ValueMap::with_capacity(old.len()),
            is_interior,
            carried,
            depths: Vec::new(),
        },
        |balancer, value| {
            let (feedback, visible) = balancer.builder.reopen(old, value, old.ty(value));
            balancer.new[value] = Some(visible);
            (feedback, visible)
        },
        |balancer, value, operands| {
            let continues = old.operands(value).iter().any(|&operand| balancer.is_interior[operand]);
            let mut copy = || balancer.builder.copy(old, value, old.ty(value), operands);
            let as_written = accumulates.then(&mut copy);
            balancer.new[value] = match chain_of(old, value) {
                _ if balancer.is_interior[value] => as_written,
                Some(fold) if continues => as_written
                    .filter(|&sum| fold == Fold::Add && balancer.is_good_accumulation(value, sum))
                    .or_else(|| Some(balancer.rebuild(value, fold))),
                _ => as_written.or_else(|| Some(copy())),
            };
            balancer.new[value]
        },
    )
}

fn exact_chain(graph: &Graph, value: Value) -> Option<Fold> {
    let ty = graph.ty(value);
    any_chain(graph, value).filter(|&fold| ty.is_int() || (!ty.is_float() && fold != Fold::Mul))
}

fn float_chain(graph: &Graph, value: Value) -> Option<Fold> {
    any_chain(graph, value).filter(|fold| graph.ty(value).is_float() && matches!(fold, Fold::Add | Fold::Mul))
}

fn any_chain(graph: &Graph, value: Value) -> Option<Fold> {
    match graph.op(value) {
        Op::Arith(Arith::Sub | Arith::Neg) => Some(Fold::Add),
        Op::Arith(arith) => arith.fold(),
        _ => None,
    }
}

/// Whether each value's only user continues the same chain.
fn interiors(
    design: &Design,
    uses: &ValueMap<u32>,
    chain_of: fn(&Graph, Value) -> Option<Fold>,
) -> ValueMap<bool> {
    let (graph, mut is_interior) = (&design.graph, ValueMap::new());
    for value in graph.values().filter(|&value| uses[value] > 0) {
        let Some(chain) = chain_of(graph, value) else { continue };
        for &operand in graph.operands(value) {
            is_interior[operand] = uses[operand] == 1 && chain_of(graph, operand) == Some(chain);
        }
    }
    is_interior
}

/// The operands of the chain under `root`, in ascending order.
fn leaves(graph: &Graph, is_interior: &ValueMap<bool>, root: Value) -> Vec<Leaf> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(root, false)]);
    while let Some((value, negative)) = pending.pop() {
        for (position, &operand) in graph.operands(value).iter().enumerate() {
            let flips = matches!(
                (graph.op(value), position),
                (Op::Arith(Arith::Sub), 1) | (Op::Arith(Arith::Neg), _)
            );
            if is_interior[operand] { &mut pending } else { &mut leaves }.push((operand, negative != flips));
        }
    }
    leaves.sort_unstable();
    leaves
}

/// The positions of each two different leaves that could meet elsewhere too, and their key among the meetings.
fn pairs(
    fold: Fold,
    leaves: &[Leaf],
    uses: &ValueMap<u32>,
) -> impl Iterator<Item = ([usize; 2], (Fold, Value, Value, bool))> {
    let count = if leaves.len() <= MAX_PAIRED_LEAVES { leaves.len() } else { 0 };
    let shared = move |end: usize| (0..end).filter(move |&at| uses[leaves[at].0] > 1);
    let all = shared(count).flat_map(move |second| shared(second).map(move |first| [first, second]));
    all.map(move |both| {
        (both, (fold, leaves[both[0]].0, leaves[both[1]].0, leaves[both[0]].1 == leaves[both[1]].1))
    })
    .filter(|(_, pair)| pair.1 != pair.2)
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

/// A whole number as a constant of `ty`, unless that is fixed point or would overflow.
fn whole(ty: Type, number: i64) -> Option<Int> {
    match ty.format() {
        Some(format) => {
            Some(format.nearest(number as f64)).filter(|&bits| format.is_normal(bits)).map(Int::from)
        }
        None => ty.is_int().then(|| number.into()),
    }
}

impl Balancer<'_> {
    /// Whether `sum`, the copy of `root`, adds up products with little to gain from another order.
    fn is_good_accumulation(&mut self, root: Value, sum: Value) -> bool {
        let leaves = leaves(self.old, &self.is_interior, root);
        let repeats = leaves.windows(2).any(|pair| pair[0].0 == pair[1].0)
            || pairs(Fold::Add, &leaves, &self.uses).any(|(_, pair)| self.meetings[&pair] > 1);
        let has_product = leaves.iter().any(|leaf| self.old.as_arith(leaf.0, Arith::Mul).is_some());
        if repeats || !has_product || self.carried[root].0 > 0 {
            return false;
        }
        // A tree of some height exists if the leaves, each weighing twice as much for each level of depth, fit in it.
        let height = self.depth(sum).saturating_sub(ACCUMULATION_SLACK + 1);
        let depth = |leaf: &Leaf| self.new[leaf.0].map_or(0, |new| self.depths[new.position()]);
        leaves.iter().map(|leaf| (f64::from(depth(leaf)) - f64::from(height)).exp2()).sum::<f64>() > 1.0
    }

    fn rebuild(&mut self, root: Value, fold: Fold) -> Value {
        let ty = self.old.ty(root);
        let mut leaves = self.leaves(root, fold);
        leaves.sort_unstable();
        let mut terms = BinaryHeap::new();
        for equal in leaves.chunk_by(|a, b| a.0 == b.0) {
            let (leaf, _, tightness) = equal[0];
            let net: i64 = equal.iter().map(|&(_, negative, _)| if negative { -1 } else { 1 }).sum();
            let (term, copies) = match fold {
                Fold::Add
                    if net.abs() > 1
                        && let Some(factor) = whole(ty, net.abs()) =>
                {
                    let factor = self.builder.constant(ty, factor);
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

    /// The new operands of the chain under `root`, each with its sign and how tight the root's recurrence holds it.
    fn leaves(&mut self, root: Value, fold: Fold) -> Vec<(Value, bool, u32)> {
        let (mut old, mut new) = (leaves(self.old, &self.is_interior, root), Vec::new());
        let replaced = |balancer: &Self, (leaf, negative): Leaf| {
            let (recurrence, tightness) = balancer.carried[leaf];
            let is_held = recurrence == balancer.carried[root].0;
            (
                balancer.new[leaf].expect("a leaf comes before its chain"),
                negative,
                if is_held { tightness } else { 0 },
            )
        };
        while !self.meetings.is_empty() {
            let is_free =
                |&(both, _): &([usize; 2], _)| both.iter().all(|&at| replaced(self, old[at]).2 == 0);
            let counted = pairs(fold, &old, &self.uses)
                .filter(is_free)
                .map(|(both, pair)| (self.meetings[&pair], Reverse(both)));
            let Some((2.., Reverse([first, second]))) = counted.max() else { break };
            let [b, a] = [second, first].map(|at| replaced(self, old.remove(at)));
            let arith = if a.1 == b.1 { fold.arith() } else { Arith::Sub };
            new.push((self.builder.arith(arith, self.old.ty(root), &[a.0, b.0]), a.1, 0));
        }
        new.extend(old.into_iter().map(|leaf| replaced(self, leaf)));
        new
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
