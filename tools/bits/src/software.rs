//! The programs that a filter's C holds, and the choice among them.

use std::collections::BTreeSet;

use crate::decomposition::Sketch;
use crate::filter::Filter;
use crate::search::{self, Block, vectors};
use crate::target::{Primitive, Requirement, Target};
use crate::words::{self, Lowering, Op, Order};

/// A processor starts about half as many operations on vectors in a cycle as on words.
const VECTOR_COST: usize = 2;

pub struct Software {
    pub(crate) filter: Filter,
    pub(crate) target: Target,
    pub(crate) order: Order,
    /// Of the portable path.
    sketch: Sketch,
    paths: Vec<Path>,
}

/// A loop in the C. Each pass does `input_bits` in so many `operations`, loads and stores apart.
pub struct Path {
    pub method: String,
    pub input_bits: usize,
    pub operations: usize,
    pub register_bits: usize,
    pub(crate) block: Block,
    /// The blocks that share a register, side by side.
    pub(crate) copies: usize,
    pub(crate) requires: BTreeSet<Requirement>,
    /// For each bit of input.
    cost: f64,
}

impl Software {
    /// With a sketch, all paths follow it.
    ///
    /// # Panics
    /// If a program differs from the filter's matrix, which would be a fault in this crate.
    pub fn new(filter: &Filter, sketch: Option<&Sketch>, target: &Target, order: Order) -> Software {
        let blocks = |target, is_plain| {
            let how = Lowering { order, target, is_plain };
            match sketch {
                Some(sketch) => search::sketched(filter, sketch, how).into_iter().map(|block| (block, None)).collect(),
                None => search::searched(filter, how).into_iter().map(|(block, found)| (block, Some(found))).collect::<Vec<_>>(),
            }
        };
        let (none, path) = (Target::default(), |block, copies, extra| Path::new(filter, target, block, copies, extra));
        let plain = blocks(&none, false);
        let each = plain.iter().map(|(block, found)| (path(block.clone(), 1, None), found));
        let (portable, found) = each.min_by(|a, b| a.0.cost.total_cmp(&b.0.cost)).expect("some block is tried");
        let mut fast = Vec::new();
        if [Primitive::Pext, Primitive::Pdep].iter().any(|&primitive| target.find(primitive, 8).is_some()) {
            fast.extend(blocks(target, false).into_iter().map(|(block, _)| path(block, 1, None)));
        }
        // Wherever there is a shuffle there are vectors, and those can run a program for words on several blocks.
        let units: Vec<_> = [16, 32, 64].into_iter().filter_map(|bytes| Some((bytes, target.find(Primitive::Shuffle, bytes)?))).collect();
        if !units.is_empty() {
            let is_plain = plain.iter().all(|(block, _)| block.program.is_shifts_and_masks());
            for (block, _) in if is_plain { plain.clone() } else { blocks(&none, true) } {
                fast.extend(units.iter().map(|&(bytes, unit)| path(block.clone(), bytes / 8, Some(unit))));
            }
        }
        if sketch.is_none() {
            fast.extend(vectors::all(filter, target, order).into_iter().map(|(block, copies)| path(block, copies, None)));
        }
        fast.retain(|path| path.cost < portable.cost);
        fast.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut paths: Vec<Path> = Vec::new();
        for path in fast {
            // Where it could run, a faster one would.
            if !paths.iter().any(|faster| faster.requires.is_subset(&path.requires)) {
                paths.push(path);
            }
        }
        paths.push(portable);
        for Path { block, method, .. } in &paths {
            let is_right = words::computes(&block.program, &filter.unrolled(block.periods), order);
            assert!(is_right, "the program by {method} is not the filter's matrix");
        }
        let sketch = sketch.or(found.as_ref()).expect("a search gives its decomposition").clone();
        Software { filter: filter.clone(), target: target.clone(), order, sketch, paths }
    }

    /// From the fastest to the portable one. The first that the processor can run is taken.
    pub fn paths(&self) -> &[Path] {
        &self.paths
    }

    pub(crate) fn portable(&self) -> &Path {
        &self.paths[self.paths.len() - 1]
    }

    /// The portable path's decomposition, as a sketch.
    pub fn tsl(&self) -> String {
        let Path { method, operations, input_bits, .. } = self.portable();
        format!("// {}: {method}, {operations} operations for {input_bits} bits.\n{}", self.filter.name, self.sketch.text())
    }
}

impl Path {
    /// `unit` is an instruction whose registers it uses.
    fn new(filter: &Filter, target: &Target, block: Block, copies: usize, unit: Option<usize>) -> Path {
        let (program, mut method) = (&block.program, block.method.clone());
        let uses = |is_kind: fn(&Op) -> bool| program.live().any(|(_, op)| is_kind(op));
        for (is_used, name) in [
            (uses(|op| matches!(op, Op::Multiply(..))), "multiplication"),
            (uses(|op| matches!(op, Op::Lookup(..))), "tables"),
            (uses(|op| matches!(op, Op::Special(Primitive::Pext, ..))), "pext"),
            (uses(|op| matches!(op, Op::Special(Primitive::Pdep, ..))), "pdep"),
        ] {
            method += &if is_used { format!(", {name}") } else { String::new() };
        }
        let instructions: BTreeSet<usize> = program.instructions().chain(unit).collect();
        let mut requires: BTreeSet<_> = instructions.iter().flat_map(|&index| &target.instructions[index].requires).cloned().collect();
        let register_bits = 8 * program.bytes * copies;
        if register_bits > 64 {
            requires.extend(["__GNUC__", "TYBEC_LITTLE_ENDIAN"].map(|name| Requirement::Macro(name.into())));
        }
        // Blocks that do not lie end to end in a register are moved one by one.
        let moves = |bits: usize| if bits * block.periods == 8 * program.bytes && !program.is_big_endian { 1 } else { 2 * copies - 1 };
        let traffic = program.loads().count() * moves(filter.pop) + program.stores.len() * moves(filter.push());
        let (input_bits, weight) = (copies * block.periods * filter.pop, if register_bits > 64 { VECTOR_COST } else { 1 });
        let cost = (weight * (program.cost + traffic) + 1) as f64 / input_bits as f64;
        Path { method, input_bits, operations: program.operations(), register_bits, block, copies, requires, cost }
    }

    /// What the processor must have.
    pub fn features(&self) -> Vec<&str> {
        let features = self.requires.iter().map(|each| if let Requirement::Feature(name) = each { &name[..] } else { "" });
        features.filter(|name| !name.is_empty()).collect()
    }
}
