//! Making programs, and trying several ways to.

use rustc_hash::FxHashMap;

use super::{Op, Program, Value, shifted};
use crate::target::{Primitive, Target};

/// Beside a shift or a mask, which costs 1.
const MULTIPLY_COST: usize = 2;
const LOOKUP_COST: usize = 1;

/// The words of all tables, past which they are unlikely to stay in a cache.
const MAX_TABLE_WORDS: usize = 1 << 16;

/// It shares equal operations, and keeps count of their cost.
pub struct Builder<'t> {
    pub target: &'t Target,
    /// Of a register, and of the target's instructions on several registers at once.
    pub bytes: usize,
    pub instruction_bytes: usize,
    ops: Vec<Op>,
    /// By value: the bits of a word that may be set.
    supports: Vec<u64>,
    known: FxHashMap<Op, Value>,
    cost: usize,
    table_words: usize,
}

impl<'t> Builder<'t> {
    pub fn new(target: &'t Target, bytes: usize, instruction_bytes: usize) -> Builder<'t> {
        let (ops, supports, known, cost, table_words) = Default::default();
        Builder { target, bytes, instruction_bytes, ops, supports, known, cost, table_words }
    }

    pub fn finish(self, stores: Vec<(usize, Value)>, is_big_endian: bool) -> Program {
        Program { bytes: self.bytes, is_big_endian, ops: self.ops, stores, cost: self.cost }
    }

    /// Builds the way that adds least to the cost; the first, of equals. At least one must work.
    pub fn cheapest<W: Copy, T>(
        &mut self,
        ways: &[W],
        mut build: impl FnMut(&mut Self, W) -> Option<T>,
    ) -> T {
        let (size, before) = (self.ops.len(), (self.cost, self.table_words));
        let price = |&way: &W| {
            let built = build(self, way).map(|_| (self.cost, way));
            for op in self.ops.drain(size..) {
                self.known.remove(&op);
            }
            self.supports.truncate(size);
            (self.cost, self.table_words) = before;
            built
        };
        let best = match ways {
            [only] => Some(*only),
            _ => ways.iter().filter_map(price).min_by_key(|priced| priced.0).map(|priced| priced.1),
        };
        best.and_then(|way| build(self, way)).expect("one way always works")
    }

    pub fn support(&self, value: Value) -> u64 {
        self.supports[value]
    }

    pub fn load(&mut self, byte: usize) -> Value {
        self.add(Op::Load(byte), !0, 0)
    }

    pub fn word(&mut self, word: u64) -> Value {
        self.add(Op::Constant(std::iter::repeat_n(word, self.bytes / 8).collect()), word, 0)
    }

    /// A register of these bytes, and then zeros.
    pub fn vector(&mut self, bytes: impl IntoIterator<Item = u8>) -> Value {
        let mut words = smallvec::smallvec![0; self.bytes / 8];
        bytes
            .into_iter()
            .enumerate()
            .for_each(|(nth, byte)| words[nth / 8] |= u64::from(byte) << (nth % 8 * 8));
        self.add(Op::Constant(words), !0, 0)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.add(Op::And(a, b), self.support(a) & self.support(b), 1)
    }

    /// It is zero outside `mask`, wherever that is in `care`.
    pub fn keep(&mut self, value: Value, mask: u64, care: u64) -> Value {
        if self.support(value) & care & !mask == 0 {
            return value;
        }
        let mask = self.word(mask);
        self.and(value, mask)
    }

    pub fn xor(&mut self, a: Value, b: Value) -> Value {
        match (self.support(a), self.support(b)) {
            (0, _) => b,
            (_, 0) => a,
            (left, right) => self.add(Op::Xor(a.min(b), a.max(b)), left | right, 1),
        }
    }

    /// The exclusive or of what `term` makes of each item.
    pub fn sum<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut term: impl FnMut(&mut Self, T) -> Option<Value>,
    ) -> Option<Value> {
        let zero = self.word(0);
        items.into_iter().try_fold(zero, |sum, item| term(self, item).map(|term| self.xor(sum, term)))
    }

    pub fn shift(&mut self, value: Value, by: i32) -> Value {
        if by == 0 { value } else { self.add(Op::Shift(value, by), shifted(self.support(value), by), 1) }
    }

    pub fn multiply(&mut self, value: Value, factor: u64) -> Value {
        let factor = self.word(factor);
        self.add(Op::Multiply(value, factor), !0, MULTIPLY_COST)
    }

    /// The widest index that a new table should have.
    pub fn index_bits(&self) -> usize {
        if self.table_words < MAX_TABLE_WORDS { 8 } else { 4 }
    }

    /// The exclusive or of the `terms` that the bits of `index` pick.
    pub fn lookup(&mut self, terms: &[u64], index: Value) -> Value {
        let (mut entries, support) = (smallvec::smallvec![0], terms.iter().fold(0, |all, term| all | term));
        for term in terms {
            (0..entries.len()).for_each(|nth| entries.push(entries[nth] ^ term));
        }
        let (size, known) = (entries.len(), self.ops.len());
        let table = self.add(Op::Constant(entries), support, 0);
        self.table_words += if table == known { size } else { 0 };
        self.add(Op::Lookup(table, index), support, LOOKUP_COST)
    }

    /// `None` if the target lacks it.
    pub fn special(&mut self, primitive: Primitive, data: Value, control: Value) -> Option<Value> {
        let index = self.target.find(primitive, self.instruction_bytes)?;
        let support = match (primitive, self.support(control)) {
            (Primitive::Pext, mask) => !0 >> mask.count_zeros(),
            (Primitive::Pdep, mask) => mask,
            _ => !0,
        };
        Some(self.add(
            Op::Special(primitive, index, [data, control]),
            support,
            self.target.instructions[index].cost,
        ))
    }

    fn add(&mut self, op: Op, support: u64, cost: usize) -> Value {
        *self.known.entry(op).or_insert_with_key(|op| {
            self.ops.push(op.clone());
            self.supports.push(support);
            self.cost += cost;
            self.ops.len() - 1
        })
    }
}
