//! A body that would be unrolled past the cache, as a table that a few small loops work through.
//!
//! Values live in *slots*, which are used again once they are dead. A slot has a lane for each of several elements.
//! The *tape* is a list of runs: a kernel's number, how many times it repeats, and the slots for each time.

mod kernels;
mod order;
mod ports;
mod shapes;

use rustc_hash::FxHashMap;
use tybec_ir::plan::{Loop, Plan};
use tybec_ir::{Design, Graph, Op, Type, Value, ValueMap};

use self::order::{Block, Run};
use self::shapes::{Part, Shape, Tasks, is_listed, weight};
use crate::scalar::local_type;

const VECTOR_BYTES: u32 = 64;

pub struct Tape {
    /// The position of the body's first value, which tells the names of tapes apart.
    id: usize,
    lanes: u32,
    /// What is put in slots before the tape runs, in order, and what is taken out afterward.
    imports: Vec<Value>,
    exports: Vec<Value>,
    /// The merges whose operands go straight into one array.
    pub merges: Vec<Value>,
    slots: ValueMap<u32>,
    pools: Vec<Pool>,
    kernels: Vec<Kernel>,
    words: Vec<u32>,
}

/// The slots and the constants of one C type.
struct Pool {
    ty: Type,
    size: u32,
    free: Vec<u32>,
    /// In the order in which the tape takes them.
    constants: Vec<Value>,
    /// A slot that holds -0. Adding a product to it gives exactly the product.
    zero: Option<u32>,
}

#[derive(Clone, PartialEq)]
enum Kernel {
    Tree(Vec<Part>),
    Dots { ty: Type, rows: usize, columns: usize },
}

/// A tape for each loop that needs one, by its first value. The `plan` is changed to store their merges.
pub fn tapes(
    design: &Design,
    plan: &mut Plan,
    is_exposed: &ValueMap<bool>,
    max_unrolled: u32,
) -> FxHashMap<Value, Tape> {
    let graph = &design.graph;
    let needs_tape = |each: &&Loop| {
        let total: u64 = each.body.iter().map(|&value| u64::from(weight(graph, value))).sum();
        total > max_unrolled.into()
            && !each.body.iter().any(|&value| matches!(graph.op(value), Op::Lookup { .. }))
    };
    let Plan { loops, stored, .. } = plan;
    let make = |each: &Loop| {
        let merges = take_merges(graph, loops, each, stored);
        let results = each.writes.iter().map(|&index| design.results[index]);
        let outside = |&value: &Value| match graph.op(value) {
            Op::Reduce { .. } => Some(graph.operands(value)[0]),
            _ => stored[value].then_some(value),
        };
        let mut exports: Vec<Value> = each.body.iter().filter_map(outside).chain(results).collect();
        exports.sort_unstable();
        exports.dedup();
        exports.retain(|&value| !graph.length(value).is_uniform());
        (each.body[0], Tape::new(graph, each, exports, merges, is_exposed))
    };
    loops.iter().filter(needs_tape).map(make).collect()
}

/// The finite merges of only what `each` makes. Their operands are no longer `stored` for their sake.
fn take_merges(graph: &Graph, loops: &[Loop], each: &Loop, stored: &mut ValueMap<bool>) -> Vec<Value> {
    let (mut is_made, mut is_read_later, mut merges) =
        (ValueMap::<bool>::new(), ValueMap::<bool>::new(), Vec::new());
    for &value in &each.body {
        is_made[value] = !matches!(graph.op(value), Op::Reduce { .. }) && !graph.op(value).is_positional();
    }
    loops.iter().flat_map(|other| &other.loads).for_each(|&value| is_read_later[value] = true);
    for &value in loops.iter().flat_map(|other| &other.body) {
        let (op, operands) = (graph.op(value), graph.operands(value));
        let is_there = |&operand: &Value| is_made[operand] || graph.length(operand).is_uniform();
        if op == Op::Merge
            && !each.length.is_endless()
            && graph.operand_length(value, 0) == each.length
            && operands.iter().all(is_there)
            && operands.iter().any(|&operand| is_made[operand])
        {
            merges.push(value);
        } else if !op.reads_in_step(0) && !matches!(op, Op::Reduce { .. }) {
            operands.iter().for_each(|&operand| is_read_later[operand] = true);
        }
    }
    for &merge in &merges {
        graph.operands(merge).iter().for_each(|&operand| stored[operand] &= is_read_later[operand]);
    }
    merges
}

impl Tape {
    fn new(
        graph: &Graph,
        each: &Loop,
        exports: Vec<Value>,
        merges: Vec<Value>,
        is_exposed: &ValueMap<bool>,
    ) -> Tape {
        let mut nodes: Vec<Value> =
            each.body.iter().copied().filter(|&value| weight(graph, value) > 0).collect();
        nodes.sort_unstable();
        let kept: Vec<Value> =
            merges.iter().flat_map(|&merge| graph.operands(merge)).chain(&exports).copied().collect();
        let tasks = shapes::find(graph, &nodes, &kept, is_exposed);

        let (mut readers, mut is_made) = (ValueMap::<u32>::new(), ValueMap::<bool>::new());
        let inputs =
            tasks.all.iter().flat_map(|task| tasks.inputs(task)).filter(|&&input| !is_listed(graph, input));
        inputs.chain(&kept).for_each(|&value| readers[value] += 1);
        nodes.iter().for_each(|&node| is_made[node] = true);
        let imports: Vec<Value> =
            graph.values().filter(|&value| readers[value] > 0 && !is_made[value]).collect();
        let (slots, pools, kernels, words) = Default::default();
        let id = each.body[0].position();
        let mut tape = Tape { id, lanes: 1, imports, exports, merges, slots, pools, kernels, words };
        for task in tasks.all.iter().filter(|task| matches!(task.shape, Shape::Dot { .. })) {
            let pool = tape.pool(graph.ty(task.result));
            pool.zero = pool.zero.or_else(|| Some(pool.claim()));
        }
        for import in tape.imports.clone() {
            tape.slots[import] = tape.pool(graph.ty(import)).claim();
        }
        order::runs(&tasks).iter().for_each(|run| tape.record(graph, &tasks, run, &mut readers));
        let widest = tape.pools.iter().map(|pool| pool.ty.storage_bits().max(32) / 8).max().unwrap_or(4);
        let independent = each.recurrence.into_iter().chain(each.length.count()).fold(u32::MAX, u32::min);
        let lanes = independent.min(VECTOR_BYTES / widest);
        tape.lanes = if each.recurrence.is_some() { 1 << lanes.ilog2() } else { lanes.next_power_of_two() };
        tape
    }

    /// The uniform values that it needs a variable for.
    pub fn imports(&self) -> &[Value] {
        &self.imports
    }

    fn record(
        &mut self,
        graph: &Graph,
        tasks: &Tasks,
        Run { block, tasks: members }: &Run,
        readers: &mut ValueMap<u32>,
    ) {
        let Block { shape, rows, columns, column_side } = *block;
        let kernel = match shape {
            Shape::Tree(tree) => Kernel::Tree(tasks.trees[tree as usize].clone()),
            Shape::Dot { ty, .. } => Kernel::Dots { ty, rows, columns },
        };
        let known = self.kernels.iter().position(|known| *known == kernel);
        self.words
            .extend([known.unwrap_or(self.kernels.len()) as u32, (members.len() / (rows * columns)) as u32]);
        self.kernels.extend(known.is_none().then_some(kernel));
        self.words.extend(if let Shape::Dot { terms, .. } = shape { Some(terms) } else { None });
        for block in members.chunks(rows * columns) {
            let inputs = |nth: usize| tasks.inputs(block[nth]);
            if let Shape::Dot { ty, terms } = shape {
                let (terms, zero) = (terms as usize, self.pool(ty).zero);
                let starts = (0..block.len())
                    .filter_map(|nth| inputs(nth).get(2 * terms).map(|&start| self.slots[start]).or(zero));
                let factors = (0..terms).flat_map(|term| {
                    let down = (0..rows).map(move |row| inputs(row)[(1 - column_side) * terms + term]);
                    down.chain(
                        (0..columns).map(move |column| inputs(column * rows)[column_side * terms + term]),
                    )
                });
                self.words.extend(starts.chain(factors.map(|factor| self.slots[factor])));
            } else {
                for &input in inputs(0) {
                    match is_listed(graph, input) {
                        true => self.pool(graph.ty(input)).constants.push(input),
                        false => self.words.push(self.slots[input]),
                    }
                }
            }
            // A kernel reads all its inputs first, so a result may take the place of one.
            for &input in (0..block.len()).rev().flat_map(inputs).filter(|&&input| !is_listed(graph, input)) {
                readers[input] -= 1;
                let slot = (readers[input] == 0).then(|| self.slots[input]);
                self.pool(graph.ty(input)).free.extend(slot);
            }
            for task in block {
                self.slots[task.result] = self.pool(graph.ty(task.result)).claim();
                self.words.push(self.slots[task.result]);
            }
        }
    }

    fn pool(&mut self, ty: Type) -> &mut Pool {
        let known = self.pools.iter().position(|pool| pool.ty == ty || local_type(pool.ty) == local_type(ty));
        let position = known.unwrap_or(self.pools.len());
        self.pools.extend(known.is_none().then(|| Pool {
            ty,
            size: 0,
            free: Vec::new(),
            constants: Vec::new(),
            zero: None,
        }));
        &mut self.pools[position]
    }
}

impl Pool {
    fn claim(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.size += 1;
            self.size - 1
        })
    }
}
