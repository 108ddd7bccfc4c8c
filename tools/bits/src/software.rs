//! The programs that a filter's C holds, and the choice among them.

use std::collections::BTreeSet;

use crate::decomposition::Sketch;
use crate::filter::Filter;
use crate::search::{self, Block, vectors};
use crate::target::{Primitive, Requirement, Target};
use crate::words::{self, Lowering, Means, Op, Order};

/// A processor starts about two operations on words in the time of one on vectors.
const VECTOR_COST: f64 = 2.0;
/// What a compiler makes of a plain loop with the 128-bit vectors that all usual processors have.
const PLAIN_COST: f64 = 0.625;

/// A path of more operations would wait for its instructions, whatever they are. A matrix of more ones gets no
/// search for one.
const MAX_FAST: usize = 1 << 14;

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
    pub(crate) requires: BTreeSet<Requirement>,
    /// Whether it is on words, and simple enough for the C compiler to put on vectors.
    pub(crate) is_plain: bool,
    /// For each bit of input.
    pub(crate) cost: f64,
}

impl Software {
    /// With a sketch, all paths follow it.
    ///
    /// # Panics
    /// If a program differs from the filter's matrix, which would be a fault in this crate.
    pub fn new(filter: &Filter, sketch: Option<&Sketch>, target: &Target, order: Order) -> Software {
        // A table's timing could betray a key, and permutations are what ciphers are made of.
        let is_permutation = filter.pop == filter.push() && filter.matrix.routes().is_ok();
        let on_words = |means| {
            let how = Lowering { order, target, means, has_tables: !is_permutation };
            sketch
                .map_or_else(|| search::searched(filter, how), |sketch| search::sketched(filter, sketch, how))
        };
        let path = |block, bytes| Path::new(filter, target, block, bytes);
        let is_small = filter.terms() * filter.periods_to_fill(8) <= MAX_FAST;
        let plain = if is_small { on_words(Means::Shifts) } else { Vec::new() };
        let portable = plain.iter().cloned().chain(on_words(Means::Portable)).map(|block| path(block, 8));
        let portable = portable.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("some block is tried");
        let (has, mut fast) =
            (|primitive, bytes| is_small && target.find(primitive, bytes).is_some(), Vec::new());
        if has(Primitive::Pext, 8) || has(Primitive::Pdep, 8) {
            fast.extend(on_words(Means::Target).into_iter().map(|block| path(block, 8)));
        }
        for bytes in [32, 64].into_iter().filter(|&bytes| has(Primitive::Shuffle, bytes)) {
            fast.extend(plain.iter().map(|block| path(block.clone(), bytes)).filter(|path| path.is_plain));
        }
        if is_small && sketch.is_none() {
            fast.extend(
                vectors::all(filter, target, order).into_iter().map(|(block, bytes)| path(block, bytes)),
            );
        }
        fast.retain(|path| path.cost < portable.cost && path.operations <= MAX_FAST);
        fast.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut paths: Vec<Path> = Vec::new();
        for path in fast {
            // Wherever it could run, a faster one would.
            if !paths.iter().any(|faster| faster.requires.is_subset(&path.requires)) {
                paths.push(path);
            }
        }
        let sketch =
            sketch.or(portable.block.found.as_deref()).expect("a search gives its decomposition").clone();
        paths.push(portable);
        for Path { block, method, .. } in &paths {
            let is_right = words::computes(&block.program, &filter.unrolled(block.periods), order);
            assert!(is_right, "the program by {method} is not the filter's matrix");
        }
        Software { filter: filter.clone(), target: target.clone(), order, sketch, paths }
    }

    /// From the fastest to the portable one. The first that the processor can run is taken.
    pub fn paths(&self) -> &[Path] {
        &self.paths
    }

    pub fn portable(&self) -> &Path {
        &self.paths[self.paths.len() - 1]
    }

    /// The portable path's decomposition, as a sketch.
    pub fn tsl(&self) -> String {
        let (name, Path { method, operations, input_bits, .. }) = (&self.filter.name, self.portable());
        format!("// {name}: {method}. {operations} operations for {input_bits} bits.\n{}", self.sketch.text())
    }
}

impl Path {
    /// On registers of so many `bytes`, which may hold several blocks side by side.
    fn new(filter: &Filter, target: &Target, block: Block, bytes: usize) -> Path {
        let (program, copies) = (&block.program, bytes / block.program.bytes);
        let extras = program.live().filter_map(|(_, op)| match op {
            Op::Multiply(..) => Some("multiplication"),
            Op::Lookup(..) => Some("tables"),
            Op::Special(Primitive::Pext, ..) => Some("pext"),
            Op::Special(Primitive::Pdep, ..) => Some("pdep"),
            _ => None,
        });
        let extras: BTreeSet<&str> = extras.collect();
        let method =
            extras.iter().fold(block.method.to_string(), |method, extra| format!("{method}, {extra}"));
        // Compilers take only some numbers of words apart.
        let sides = [filter.pop, filter.push()].map(|rate| rate * block.periods);
        let is_plain = program.bytes == 8
            && extras.is_empty()
            && sides.iter().all(|bits| [64, 128, 192, 256, 512].contains(bits));
        // Wherever there is a shuffle there are vectors of its width.
        let unit = target.find(Primitive::Shuffle, bytes).filter(|_| program.bytes == 8);
        let instructions: BTreeSet<usize> = program.instructions().chain(unit).collect();
        let mut requires: BTreeSet<_> =
            instructions.iter().flat_map(|&index| &target.instructions[index].requires).cloned().collect();
        if bytes > 8 {
            requires.extend(["__GNUC__", "TYBEC_LITTLE_ENDIAN"].map(|name| Requirement::Macro(name.into())));
        }
        // Blocks that do not lie end to end in a register must be taken apart and put together.
        let apart = if is_plain { 3 } else { 2 * copies - 1 };
        let moves = |bits: usize| if bits == 8 * program.bytes { 1 } else { apart };
        let traffic = program.loads().count() * moves(sides[0]) + program.stores.len() * moves(sides[1]);
        let weight = if bytes > 8 {
            VECTOR_COST
        } else if is_plain {
            PLAIN_COST
        } else {
            1.0
        };
        let (input_bits, operations) = (copies * sides[0], program.operations());
        let cost = (weight * (program.cost + traffic) as f64 + 1.0) / input_bits as f64;
        Path { method, input_bits, operations, register_bits: 8 * bytes, block, requires, is_plain, cost }
    }

    /// What the processor must have.
    pub fn features(&self) -> Vec<&str> {
        self.requires.iter().filter_map(Requirement::feature).collect()
    }
}
