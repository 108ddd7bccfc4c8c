//! From a chain of matrices to operations on 64-bit words.
//!
//! Each word that a stage gives is a sum of *diagonals*: one of its input words, shifted and masked. That is the
//! naive lowering, and the other ways here do several diagonals at once. A bit that no later stage reads may hold
//! anything, which saves masks.

use std::collections::BTreeMap;

use super::bundles::{self, Bundling};
use super::{Builder, Order, Program, Value, ones, shifted};
use crate::matrix::{Form, Matrix};
use crate::target::{Primitive, Target};

#[derive(Clone, Copy)]
pub struct Lowering<'t> {
    pub order: Order,
    pub target: &'t Target,
    pub means: Means,
    pub has_tables: bool,
}

/// What a program may use. Each allows all that those before it do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Means {
    /// And masks, which is what compilers put on vectors.
    Shifts,
    Portable,
    Target,
}

/// `shifted(inputs[source], by) & mask`.
#[derive(Clone, Copy)]
pub struct Diagonal {
    pub source: usize,
    pub by: i32,
    pub mask: u64,
}

struct Word {
    /// In order of source.
    diagonals: Vec<Diagonal>,
    /// The bits that are read later.
    care: u64,
}

#[derive(Clone, Copy)]
enum Way {
    Bundles(Bundling),
    Tables,
    Extracts,
}

/// The program is right for the outputs of `whole` that are `wanted`. Its constant terms come from `whole`, too.
pub fn lower(chain: &[Matrix], whole: &Matrix, wanted: impl Fn(usize) -> bool, how: Lowering) -> Program {
    let place = |nth: usize| (nth / 64, how.order.place(nth % 64, 64));
    let mut is_read: Vec<bool> = (0..whole.rows.len()).map(wanted).collect();
    let mut stages: Vec<Vec<Word>> =
        chain.iter().rev().map(|stage| words(stage, &mut is_read, place)).collect();
    let mut builder = Builder::new(how.target, 8, 8);
    let mut values: Vec<Value> = (0..whole.columns.div_ceil(64)).map(|word| builder.load(8 * word)).collect();
    while let Some(words) = stages.pop() {
        // A swap's work is shared by two words, so it pays only if the whole stage uses it.
        let ways: &[bool] =
            if words.iter().any(|word| word.is_exchange()) { &[false, true] } else { &[false] };
        values = builder.cheapest(ways, |builder, swaps| {
            let each = |word: &Word| match swaps && word.is_exchange() {
                true => word.by_swaps(builder, &values),
                false => word.by_best_way(builder, &values, how),
            };
            Some(words.iter().map(each).collect())
        });
    }
    let store = |(nth, (value, rows)): (usize, (Value, &[Form]))| {
        let inverted = (0..rows.len()).filter(|&row| rows[row].inverted).map(|row| 1 << place(row).1).sum();
        let inverted = builder.word(inverted);
        (8 * nth, builder.xor(value, inverted))
    };
    let stores = values.into_iter().zip(whole.rows.chunks(64)).enumerate().map(store).collect();
    builder.finish(stores, how.order == Order::MsbFirst)
}

/// `is_read` goes from the stage's outputs to its inputs.
fn words(stage: &Matrix, is_read: &mut Vec<bool>, place: impl Fn(usize) -> (usize, usize)) -> Vec<Word> {
    let outputs = std::mem::replace(is_read, vec![false; stage.columns]);
    let word = |first: usize| {
        let (mut masks, mut care) = (BTreeMap::<_, u64>::new(), 0);
        for row in (first..outputs.len().min(first + 64)).filter(|&row| outputs[row]) {
            let to = place(row).1;
            care |= 1 << to;
            for column in stage.rows.get(row).into_iter().flat_map(|row| row.columns()) {
                let (source, from) = place(column);
                is_read[column] = true;
                *masks.entry((source, to as i32 - from as i32)).or_default() |= 1 << to;
            }
        }
        Word {
            diagonals: masks.into_iter().map(|((source, by), mask)| Diagonal { source, by, mask }).collect(),
            care,
        }
    };
    (0..outputs.len()).step_by(64).map(word).collect()
}

impl Word {
    fn by_best_way(&self, builder: &mut Builder, inputs: &[Value], how: Lowering) -> Value {
        let by_source = self.diagonals.chunk_by(|a, b| a.source == b.source);
        let sum = builder.sum(by_source, |builder, diagonals| {
            let (is_pair, is_many) = (diagonals.len() > 1, diagonals.len() > 2 && how.means > Means::Shifts);
            let ways = [
                (Way::Bundles(Bundling::Raw), true),
                (Way::Bundles(Bundling::Masked), is_pair),
                (Way::Bundles(Bundling::Multiplied), is_many),
                (Way::Tables, is_many && how.has_tables),
                (Way::Extracts, is_pair && how.means == Means::Target),
            ];
            let ways: Vec<Way> =
                ways.into_iter().filter_map(|(way, is_open)| is_open.then_some(way)).collect();
            let source = inputs[diagonals[0].source];
            Some(builder.cheapest(&ways, |builder, way| match way {
                Way::Bundles(bundling) => bundles::lower(builder, source, diagonals, self.care, bundling),
                Way::Tables => by_tables(builder, source, diagonals),
                Way::Extracts => by_extracts(builder, source, diagonals),
            }))
        });
        sum.expect("each source has a way")
    }

    /// Whether some bits stay where they are, and each of the others has one source.
    fn is_exchange(&self) -> bool {
        let count: u32 = self.diagonals.iter().map(|diagonal| diagonal.mask.count_ones()).sum();
        let covered = self.diagonals.iter().fold(0, |all, diagonal| all | diagonal.mask);
        (2..=3).contains(&self.diagonals.len())
            && (covered, count) == (self.care, self.care.count_ones())
            && self.diagonals.iter().any(|diagonal| diagonal.by == 0)
    }

    /// Delta swaps. Both sides of one work out the same difference, so the builder shares it.
    fn by_swaps(&self, builder: &mut Builder, inputs: &[Value]) -> Value {
        let kept = self.diagonals.iter().position(|diagonal| diagonal.by == 0).expect("it is an exchange");
        let (home, mut moved) = (self.diagonals[kept].source, self.diagonals.clone());
        moved.remove(kept);
        if let [down, up] = &mut moved[..]
            && (down.source, up.source, down.by) == (home, home, -up.by)
        {
            // A bit may as well change places with one that nobody reads.
            let low = down.mask | up.mask >> up.by;
            if low & low << up.by == 0 && (low ^ down.mask | low << up.by ^ up.mask) & self.care == 0 {
                (down.mask, up.mask) = (low, low << up.by);
            }
        }
        moved.into_iter().fold(inputs[home], |word, Diagonal { source, by, mask }| {
            let (high, low) = if by > 0 { (home, source) } else { (source, home) };
            let lowered = builder.shift(inputs[high], -by.abs());
            let difference = builder.xor(lowered, inputs[low]);
            let difference = builder.keep(difference, shifted(mask, -by.max(0)), !0);
            let correction = builder.shift(difference, by.max(0));
            builder.xor(word, correction)
        })
    }
}

/// By bit of the source: the bits that it goes to.
fn columns(diagonals: &[Diagonal]) -> [u64; 64] {
    let mut columns = [0; 64];
    for &Diagonal { by, mask, .. } in diagonals {
        ones(mask).for_each(|to| columns[(to as i32 - by) as usize] |= 1 << to);
    }
    columns
}

fn by_tables(builder: &mut Builder, source: Value, diagonals: &[Diagonal]) -> Option<Value> {
    let (columns, mut pieces, mut done) = (columns(diagonals), Vec::new(), 0);
    while let Some(first) = (done..64).find(|&bit| columns[bit] != 0) {
        done = (first..64.min(first + builder.index_bits())).rfind(|&bit| columns[bit] != 0)? + 1;
        pieces.push(first..done);
    }
    builder.sum(pieces, |builder, piece| {
        let lowered = builder.shift(source, -(piece.start as i32));
        let index = builder.keep(lowered, (1 << piece.len()) - 1, !0);
        Some(builder.lookup(&columns[piece], index))
    })
}

/// Bits that keep their order are gathered by `pext`, and scattered by `pdep`.
fn by_extracts(builder: &mut Builder, source: Value, diagonals: &[Diagonal]) -> Option<Value> {
    let mut runs: Vec<[u64; 2]> = Vec::new();
    for (from, targets) in columns(diagonals).into_iter().enumerate() {
        for to in ones(targets) {
            match runs.iter_mut().find(|[taken, given]| taken >> from == 0 && given >> to == 0) {
                Some(run) => *run = [run[0] | 1 << from, run[1] | 1 << to],
                None => runs.push([1 << from, 1 << to]),
            }
        }
    }
    let start = |mask: u64| {
        Some(mask.trailing_zeros()).filter(|start| (mask >> start).trailing_ones() == mask.count_ones())
    };
    builder.sum(runs, |builder, [taken, given]| {
        let [from, to] = [taken, given].map(|mask| builder.word(mask));
        let packed = match (start(taken), start(given)) {
            (Some(start), None) => builder.shift(source, -(start as i32)),
            _ => builder.special(Primitive::Pext, source, from)?,
        };
        match start(given) {
            Some(start) => Some(builder.shift(packed, start as i32)),
            None => builder.special(Primitive::Pdep, packed, to),
        }
    })
}
