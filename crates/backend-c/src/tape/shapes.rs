//! Finds the shapes that a large body repeats: accumulations, and small trees of operations.

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Graph, Op, Type, Value, ValueMap};

use crate::real;

/// Trees of so much [`weight`] are tried in turn, each on what the last one left.
const TREE_WEIGHTS: [u32; 3] = [8, 3, 0];
/// A rarer tree is not worth its code, or the breaks that it makes in the runs of others.
const MIN_REPEATS: usize = 64;
const MAX_TREES: usize = 32;
const MAX_TERMS: usize = 4096;
/// An accumulation is what the source wrote in one go. Joining its parts would keep their factors alive for longer.
const MAX_GAP: usize = 4;

/// A tree is its parts, each after its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Slot(Type),
    Constant(Type),
    Arith { arith: Arith, ty: Type, operands: u16, is_exposed: bool },
    Table(Value),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Shape {
    /// The inputs are its leaves.
    Tree(u32),
    /// Fused multiply-adds. The inputs are the first factors, the second factors, and any start.
    Dot { ty: Type, terms: u32 },
}

pub struct Task {
    pub result: Value,
    pub shape: Shape,
    inputs: std::ops::Range<u32>,
}

/// In an order in which they can run.
#[derive(Default)]
pub struct Tasks {
    pub all: Vec<Task>,
    pub trees: Vec<Vec<Part>>,
    inputs: Vec<Value>,
}

struct Finder<'a> {
    graph: &'a Graph,
    is_exposed: &'a ValueMap<bool>,
    /// Whether the value has only one reader, and could be part of that one's task.
    is_private: ValueMap<bool>,
    tasks: Tasks,
}

/// About how long an operation's code is, where one of C's own is 1.
pub fn weight(graph: &Graph, value: Value) -> u32 {
    match graph.op(value) {
        Op::Arith(_) if graph.is_on_integers(value) => 1,
        Op::Arith(arith) if arith.is_elementary(graph.ty(value)) => 64,
        Op::Arith(Arith::Fused(chain)) => 16 * chain.sizes().sum::<usize>() as u32,
        Op::Arith(Arith::Mul | Arith::Div | Arith::Sqrt | Arith::Fma) if !graph.ty(value).is_float() => 4,
        Op::Arith(_) if graph.ty(value).is_float() && real::native(graph.ty(value)).is_none() => 16,
        Op::Arith(_) | Op::Table(_) => 1,
        _ => 0,
    }
}

/// Whether the value can be in a table of constants. C has no constant expression for a particular NaN.
pub fn is_listed(graph: &Graph, value: Value) -> bool {
    let is_nan =
        |constant| graph.ty(value).format().is_some_and(|format| format.is_nan(format.bits(constant)));
    graph.as_constant(value).is_some_and(|constant| !is_nan(constant))
}

/// `nodes` are in ascending order, and `exports` are read by others.
pub fn find(graph: &Graph, nodes: &[Value], exports: &[Value], is_exposed: &ValueMap<bool>) -> Tasks {
    let (mut uses, mut is_private) = (ValueMap::<u8>::new(), ValueMap::new());
    let operands = nodes.iter().flat_map(|&node| graph.operands(node));
    operands.chain(exports).for_each(|&value| uses[value] = uses[value].saturating_add(1));
    nodes.iter().for_each(|&node| is_private[node] = uses[node] == 1);
    let mut finder = Finder { graph, is_exposed, is_private, tasks: Tasks::default() };
    let mut left = finder.dots(nodes);
    for most in TREE_WEIGHTS {
        left = finder.trees(&left, most);
    }
    finder.tasks.all.sort_unstable_by_key(|task| task.result);
    finder.tasks
}

impl Tasks {
    pub fn inputs(&self, task: &Task) -> &[Value] {
        &self.inputs[task.inputs.start as usize..task.inputs.end as usize]
    }

    fn push(&mut self, result: Value, shape: Shape, inputs: impl IntoIterator<Item = Value>) {
        let start = self.inputs.len() as u32;
        self.inputs.extend(inputs);
        self.all.push(Task { result, shape, inputs: start..self.inputs.len() as u32 });
    }
}

impl Finder<'_> {
    /// Returns the nodes that are in none.
    fn dots(&mut self, nodes: &[Value]) -> Vec<Value> {
        let (graph, mut is_taken, mut terms) = (self.graph, vec![false; nodes.len()], Vec::new());
        let term = |value: Value, arith| {
            let is_plain = real::native(graph.ty(value)).is_some() && !self.is_exposed[value];
            let is_constant = |&operand: &Value| graph.as_constant(operand).is_some();
            graph.as_arith(value, arith).filter(|operands| is_plain && !operands.iter().any(is_constant))
        };
        for (position, &root) in nodes.iter().enumerate().rev() {
            let Some(mut operands) = term(root, Arith::Fma).filter(|_| !is_taken[position]) else { continue };
            let mut at = position;
            let start = loop {
                is_taken[at] = true;
                terms.push([operands[0], operands[1]]);
                let Some(&sum) = operands.get(2) else { break None };
                let before = (at.saturating_sub(MAX_GAP)..at).find(|&before| nodes[before] == sum);
                let next = before.zip(term(sum, Arith::Fma).or_else(|| term(sum, Arith::Mul)));
                let Some(next) = next.filter(|_| self.is_private[sum] && terms.len() < MAX_TERMS) else {
                    break Some(sum);
                };
                (at, operands) = next;
            };
            let factors = [0, 1].into_iter().flat_map(|side| terms.iter().rev().map(move |term| term[side]));
            self.tasks.push(
                root,
                Shape::Dot { ty: graph.ty(root), terms: terms.len() as u32 },
                factors.chain(start),
            );
            self.is_private[root] = false;
            terms.clear();
        }
        nodes.iter().zip(is_taken).filter(|node| !node.1).map(|node| *node.0).collect()
    }

    /// Returns the nodes that are in none. With no weight to spare, each node is a tree, however rare.
    fn trees(&mut self, nodes: &[Value], most: u32) -> Vec<Value> {
        let (mut roots, mut ids, mut found) =
            (ValueMap::<Option<Value>>::new(), FxHashMap::default(), Tasks::default());
        let (mut parts, mut leaves, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
        for &root in nodes.iter().rev() {
            if roots[root].is_some() {
                continue;
            }
            let mut take = |value| roots[value] = Some(root);
            self.grow(root, &mut { most }, &mut take, &mut parts, &mut leaves);
            let id = ids.get(&parts).copied().unwrap_or_else(|| {
                ids.insert(parts.clone(), repeats.len());
                found.trees.push(parts.clone());
                repeats.push(0);
                repeats.len() - 1
            });
            repeats[id] += 1;
            found.push(root, Shape::Tree(id as u32), leaves.drain(..));
            parts.clear();
        }
        let mut chosen: Vec<usize> =
            (0..repeats.len()).filter(|&id| most == 0 || repeats[id] >= MIN_REPEATS).collect();
        chosen.sort_by_key(|&id| std::cmp::Reverse(repeats[id]));
        chosen.truncate(if most == 0 { usize::MAX } else { MAX_TREES });
        let (mut shapes, mut is_done) = (FxHashMap::default(), ValueMap::<bool>::new());
        for id in chosen {
            let (trees, tree) = (&mut self.tasks.trees, &found.trees[id]);
            let known = trees.iter().position(|known| known == tree);
            shapes.insert(Shape::Tree(id as u32), Shape::Tree(known.unwrap_or(trees.len()) as u32));
            trees.extend(known.is_none().then(|| tree.clone()));
        }
        for task in &found.all {
            let Some(&shape) = shapes.get(&task.shape) else { continue };
            self.tasks.push(task.result, shape, found.inputs(task).iter().copied());
            (is_done[task.result], self.is_private[task.result]) = (true, false);
        }
        nodes.iter().copied().filter(|&node| roots[node].is_none_or(|root| !is_done[root])).collect()
    }

    /// It recurses no deeper than there is `room`.
    fn grow(
        &self,
        value: Value,
        room: &mut u32,
        take: &mut impl FnMut(Value),
        parts: &mut Vec<Part>,
        leaves: &mut Vec<Value>,
    ) {
        let (graph, operands) = (self.graph, self.graph.operands(value));
        *room = room.saturating_sub(weight(graph, value));
        take(value);
        for &operand in operands {
            if self.is_private[operand] && weight(graph, operand) <= *room {
                self.grow(operand, room, take, parts, leaves);
            } else {
                parts.push(if is_listed(graph, operand) { Part::Constant } else { Part::Slot }(
                    graph.ty(operand),
                ));
                leaves.push(operand);
            }
        }
        parts.push(match graph.op(value) {
            Op::Arith(arith) => Part::Arith {
                arith,
                ty: graph.ty(value),
                operands: operands.len() as u16,
                is_exposed: self.is_exposed[value],
            },
            _ => Part::Table(value),
        });
    }
}
