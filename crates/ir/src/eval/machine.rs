//! Runs the loops of a [`Plan`], a block of elements for each visit to a node.

use std::borrow::Cow;
use std::mem::take;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sum::Sum;
use super::{Word, apply};
use crate::plan::{Loop, Plan};
use crate::{Column, Design, Fold, Graph, Length, Op, Type, Value, ValueMap, Window};

/// Elements in a block: few enough that the live blocks stay in the cache.
const BLOCK: usize = 512;
/// The most elements that all live blocks may hold together.
const BLOCK_BUDGET: usize = 1 << 24;

struct Machine<'a, W: Word> {
    design: &'a Design,
    plan: &'a Plan,
    horizon: u64,
    inputs: Vec<Cow<'a, [W]>>,
    outputs: Vec<Vec<W>>,
    /// All elements of inputs and stored values, and the one element of each uniform value.
    arrays: FxHashMap<Value, Cow<'a, [W]>>,
    tables: FxHashMap<Value, Vec<W>>,
    sums: FxHashMap<Value, Sum>,
    /// Where in `blocks` each value of the current loop is.
    slots: ValueMap<u32>,
    blocks: Vec<Vec<W>>,
}

pub fn run<W: Word>(design: &Design, inputs: &[Cow<'_, Column>], horizon: u64) -> Vec<Column> {
    let (interface, plan) = (&design.interface, &Plan::new(design));
    let zeros = |index| vec![W::default(); interface.output_elements(index, horizon) as usize];
    let mut machine = Machine {
        design,
        plan,
        horizon,
        inputs: inputs.iter().map(|column| W::borrow_column(column)).collect(),
        outputs: (0..interface.outputs.len()).map(zeros).collect(),
        arrays: FxHashMap::default(),
        tables: FxHashMap::default(),
        sums: FxHashMap::default(),
        slots: ValueMap::with_capacity(design.graph.len()),
        blocks: Vec::new(),
    };
    machine.prepare();
    plan.loops.iter().for_each(|each| machine.run_loop(each));
    let outputs = machine.outputs.into_iter().zip(&interface.outputs);
    outputs.map(|(elements, output)| W::into_column(elements, output.ty)).collect()
}

impl<W: Word> Machine<'_, W> {
    fn elements(&self, length: Length) -> usize {
        length.elements(self.horizon) as usize
    }

    fn prepare(&mut self) {
        let graph = &self.design.graph;
        for value in graph.values() {
            let count = self.elements(graph.length(value));
            match graph.op(value) {
                Op::Table(id) => {
                    drop(self.tables.insert(value, graph.table(id).iter().map(W::from_int).collect()))
                }
                Op::Read(index) => {
                    let read = &self.design.interface.reads[index as usize];
                    let memory = &self.inputs[read.array];
                    let elements = match read.covers(&self.design.interface.inputs[read.array]) {
                        true => memory.clone(),
                        false => (0..count).map(|k| memory[read.address(k)].clone()).collect(),
                    };
                    self.arrays.insert(value, elements);
                }
                Op::Scalar(index) => drop(self.arrays.insert(value, self.inputs[index as usize].clone())),
                _ => {}
            }
            if self.plan.stored[value] {
                self.arrays.insert(value, vec![W::default(); count].into());
            }
        }
        for &value in &self.plan.uniform {
            let mut element = vec![W::default()];
            self.compute(value, 0, &mut element, |operand| &self.arrays[&operand]);
            self.arrays.insert(value, element.into());
        }
    }

    fn run_loop(&mut self, each: &Loop) {
        let (graph, count) = (&self.design.graph, self.elements(each.length));
        let (broadcast, slot_count) = self.assign_slots(each);
        let distance = each.recurrence.map_or(BLOCK, |distance| distance as usize);
        let block = BLOCK.min(distance).min(count).min(BLOCK_BUDGET / slot_count.max(1)).max(1);
        self.blocks = vec![vec![W::default(); block]; slot_count];
        for value in broadcast {
            self.blocks[self.slots[value] as usize].fill(self.arrays[&value][0].clone());
        }
        for start in (0..count).step_by(block) {
            let size = block.min(count - start);
            for &value in &each.loads {
                self.blocks[self.slots[value] as usize][..size]
                    .clone_from_slice(&self.arrays[&value][start..][..size]);
            }
            for &value in &each.body {
                if let Op::Reduce { fold, size: group, window } = graph.op(value) {
                    self.reduce(value, (fold, window), group as usize, start..start + size);
                    continue;
                }
                let slot = self.slots[value] as usize;
                let mut out = take(&mut self.blocks[slot]);
                self.compute(value, start, &mut out[..size], |operand| {
                    &self.blocks[self.slots[operand] as usize]
                });
                if self.plan.stored[value] {
                    let array = self.arrays.get_mut(&value).expect("a stored value has an array");
                    array.to_mut()[start..][..size].clone_from_slice(&out[..size]);
                }
                self.blocks[slot] = out;
            }
            for &index in &each.writes {
                let write = &self.design.interface.writes[index];
                let elements = &self.blocks[self.slots[self.design.results[index]] as usize][..size];
                let output = &mut self.outputs[write.array];
                for (k, element) in elements.iter().enumerate() {
                    output[write.address(start + k)] = element.wrap(write.ty);
                }
            }
        }
    }

    /// Gives each value a block, reusing those of values that are dead.
    /// Returns the uniform values that need one, and the number of blocks.
    fn assign_slots(&mut self, each: &Loop) -> (Vec<Value>, usize) {
        const NONE: u32 = u32::MAX;
        let graph = &self.design.graph;
        let results = each.writes.iter().map(|&index| self.design.results[index]);
        let all_read = || each.body.iter().flat_map(|&value| in_step(graph, value)).chain(results.clone());
        all_read().chain(each.body.iter().copied()).for_each(|value| self.slots[value] = NONE);
        let (mut broadcast, mut free, mut count) = (Vec::new(), Vec::new(), 0);
        let mut claim = |slot: &mut u32, free: &mut Vec<u32>| {
            if *slot == NONE {
                *slot = free.pop().unwrap_or(count);
                count = count.max(*slot + 1);
            }
        };
        for value in all_read().filter(|&value| graph.length(value).is_uniform()) {
            broadcast.extend((self.slots[value] == NONE).then_some(value));
            claim(&mut self.slots[value], &mut free);
        }
        results.clone().for_each(|value| claim(&mut self.slots[value], &mut free));
        // Backward, a value's life starts at its last reader and ends where it is made.
        for &value in each.body.iter().rev() {
            claim(&mut self.slots[value], &mut free);
            in_step(graph, value).for_each(|operand| claim(&mut self.slots[operand], &mut free));
            free.push(self.slots[value]);
        }
        (broadcast, count as usize)
    }

    /// Fills `out` with the elements of `value` from `start` on. `block` finds operands that are in step.
    fn compute<'s>(&'s self, value: Value, start: usize, out: &mut [W], block: impl Fn(Value) -> &'s [W]) {
        let graph = &self.design.graph;
        let (ty, operands) = (graph.ty(value), graph.operands(value));
        let whole = |nth: usize| {
            let (array, is_uniform) =
                (&self.arrays[&operands[nth]][..], graph.length(operands[nth]).is_uniform());
            move |k: usize| array[if is_uniform { 0 } else { k }].wrap(ty)
        };
        let operand_elements = || self.elements(graph.operand_length(value, 0));
        match graph.op(value) {
            Op::Const(id) => out.fill(W::from_int(graph.constant(id))),
            Op::Scalar(index) => out.clone_from_slice(&self.inputs[index as usize]),
            Op::Arith(arith) => {
                let blocks: SmallVec<[(&[W], Type); 3]> =
                    operands.iter().map(|&operand| (block(operand), graph.ty(operand))).collect();
                apply(arith, ty, &blocks, out);
            }
            op @ (Op::Offset { .. } | Op::Resize { .. }) => {
                let by = if let Op::Offset { by, .. } = op { by } else { 0 };
                let (source, count) = (whole(0), operand_elements());
                fill(out, start.wrapping_add_signed(by as isize), |k| {
                    if k < count { source(k) } else { W::default() }
                });
            }
            Op::Index { stride, last } => {
                let (stride, count) = (stride as usize, last as usize + 1);
                let (mut phase, mut index) = (start % stride, start / stride % count);
                for element in out {
                    *element = W::from(index as i64).wrap(ty);
                    phase += 1;
                    if phase == stride {
                        (phase, index) = (0, if index + 1 == count { 0 } else { index + 1 });
                    }
                }
            }
            Op::Within { from, to } => {
                let within = |k| k >= from as usize && (to == u32::MAX || k < to as usize);
                fill(out, start, |k| W::from(within(k).into()));
            }
            Op::Repeat(factor) => {
                let source = whole(0);
                fill(out, start, |k| source(k / factor as usize));
            }
            Op::Tile(_) => {
                let (source, count) = (whole(0), operand_elements());
                fill(out, start, |k| source(k % count));
            }
            Op::Split { lanes, lane } => {
                let source = whole(0);
                fill(out, start, |k| source(k * lanes as usize + lane as usize));
            }
            Op::Merge => fill(out, start, |k| whole(k % operands.len())(k / operands.len())),
            Op::Table(_) => {
                let (table, indices) = (&self.tables[&value], block(operands[0]));
                look_up(out, indices, table.len(), |k| table[k].clone());
            }
            Op::Lookup { size } => {
                look_up(out, block(operands[1]), size as usize, whole(0));
            }
            Op::Read(_) | Op::Reduce { .. } => unreachable!("it is an array, not a block"),
        }
    }

    fn reduce(&mut self, value: Value, (fold, window): (Fold, Window), group: usize, block: Range<usize>) {
        let graph = &self.design.graph;
        let ty = graph.ty(value);
        let totals = self.arrays.get_mut(&value).expect("a reduction has an array").to_mut();
        let mut elements = &self.blocks[self.slots[graph.operands(value)[0]] as usize][..block.len()];
        let mut position = block.start;
        while !elements.is_empty() {
            let (part, rest) = elements.split_at((group - position % group).min(elements.len()));
            let total = &mut totals[position / group];
            // Starting from its identity gives a float that is alone in its group the one NaN, too.
            let identity = || ty.is_float().then(|| W::from_int(&fold.identity(ty)));
            let before = if position.is_multiple_of(group) { identity() } else { Some(take(total)) };
            (position, elements) = (position + part.len(), rest);
            match (fold, ty.format()) {
                (Fold::Add, Some(format)) => {
                    let sum = self.sums.entry(value).or_insert_with(|| Sum::new(format, window));
                    part.iter().for_each(|element| sum.add(element.low_bits()));
                    if position.is_multiple_of(group) {
                        *total = W::from_bits(sum.take(), ty);
                    }
                }
                // Each product rounds, so the order matters.
                (Fold::Mul, _) if !ty.is_int() => {
                    let factors = before.into_iter().chain(part.iter().cloned());
                    *total =
                        factors.reduce(|a, b| fold_block(fold, ty, &[a, b])).expect("a part has elements");
                }
                _ => {
                    let subtotal = fold_block(fold, ty, part);
                    *total =
                        before.map_or(subtotal.clone(), |before| fold_block(fold, ty, &[before, subtotal]));
                }
            }
        }
    }
}

fn in_step(graph: &Graph, value: Value) -> impl Iterator<Item = Value> {
    let op = graph.op(value);
    let operands = graph.operands(value).iter().enumerate();
    operands
        .filter(move |&(nth, _)| op.reads_in_step(nth) || matches!(op, Op::Reduce { .. }))
        .map(|(_, &operand)| operand)
}

fn fill<W>(out: &mut [W], start: usize, element: impl Fn(usize) -> W) {
    out.iter_mut().enumerate().for_each(|(k, out)| *out = element(start.wrapping_add(k)));
}

fn look_up<W: Word>(out: &mut [W], indices: &[W], size: usize, entry: impl Fn(usize) -> W) {
    fill(out, 0, |k| indices[k].to_index().filter(|&index| index < size).map_or_else(W::default, &entry));
}

/// Folds by halves, so that the element-wise definition of the operation serves here too.
fn fold_block<W: Word>(fold: Fold, ty: Type, elements: &[W]) -> W {
    let mut partial = SmallVec::<[W; 16]>::from(elements);
    while partial.len() > 1 {
        let half = partial.len() / 2;
        let mut next = SmallVec::<[W; 16]>::from(&partial[half..]);
        apply(fold.arith(), ty, &[(&partial[..half], ty), (&partial[half..], ty)], &mut next[..half]);
        partial = next;
    }
    partial[0].wrap(ty)
}
