//! Making graphs.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::{Arith, Edge, Graph, Int, Length, Op, Origin, Type, Value, eval};

/// Adds nodes to a [`Graph`]. It folds operations on constants and shares equal nodes.
pub struct Builder {
    graph: Graph,
    /// By value: the first few nodes that have it as their newest operand. Most nodes are found here,
    /// close to where the builder is working, and never reach a hash table.
    readers: Vec<[PackedOption<Value>; 3]>,
    /// The rest, each with half of its hash, so that growing the table touches no node.
    others: HashTable<(Value, u32)>,
    /// The origin that new nodes get.
    pub origin: Origin,
}

/// A [`Builder`], or something that makes its nodes with one.
pub trait Building {
    fn builder(&mut self) -> &mut Builder;

    /// Reads what building on `value` will, and returns any digest of it. See [`crate::Dag::walk`].
    fn fetch(&self, value: Value) -> u32;
}

impl Builder {
    pub fn with_capacity(nodes: usize) -> Builder {
        let (graph, readers) = (Graph::with_capacity(nodes), Vec::with_capacity(nodes));
        Builder { graph, readers, others: HashTable::new(), origin: Origin::NONE }
    }

    pub fn finish(self) -> Graph {
        self.graph
    }

    /// The constant of type `ty` with the low bits of `value`.
    pub fn constant(&mut self, ty: Type, value: impl Into<Int>) -> Value {
        let id = self.graph.dag.intern(ty.wrap(&value.into()));
        self.node(Op::Const(id), ty, Length::UNIFORM, &[])
    }

    /// The operands must all have one length, or be uniform.
    pub fn arith(&mut self, arith: Arith, ty: Type, operands: &[Value]) -> Value {
        let mut lengths = operands.iter().map(|&operand| self.length(operand));
        let length = lengths.find(|length| !length.is_uniform()).unwrap_or(Length::UNIFORM);
        if length.is_uniform()
            && let Some(folded) = self.fold(arith, ty, operands)
        {
            return self.constant(ty, folded);
        }
        match *operands {
            // A constant goes second, so that rewrites need look in only one place.
            [a, b] if arith.is_commutative() && self.rank(a) > self.rank(b) => {
                self.node(Op::Arith(arith), ty, length, &[b, a])
            }
            _ => self.node(Op::Arith(arith), ty, length, operands),
        }
    }

    /// `entries[index]`, and zero out of range.
    pub fn lookup_constant(&mut self, ty: Type, entries: Arc<[Int]>, index: Value) -> Value {
        if let Some(index) = self.as_constant(index) {
            let entry = usize::try_from(index).ok().and_then(|index| entries.get(index));
            return self.constant(ty, entry.cloned().unwrap_or_default());
        }
        let id = self.graph.dag.intern_table(entries);
        self.node(Op::Table(id), ty, self.length(index), &[index])
    }

    /// An offset of a value that does not exist yet. [`Builder::close`] must supply it.
    pub fn feedback(&mut self, ty: Type, length: Length, by: i32, edge: Edge) -> Value {
        assert!(by < 0, "a recurrence reads earlier elements");
        self.push(Op::Offset { by, edge }, ty, length, &[])
    }

    /// The offset `value`, which closes a recurrence in `from`, as a feedback node of type `ty` that its users read too.
    pub fn reopen(&mut self, from: &Graph, value: Value, ty: Type) -> (Value, Value) {
        let Op::Offset { by, edge } = from.op(value) else {
            unreachable!("only an offset closes a recurrence")
        };
        let feedback = self.feedback(ty, from.length(value), by, edge);
        (feedback, feedback)
    }

    pub fn close(&mut self, feedback: Value, source: Value) {
        self.graph.dag.connect(feedback, &[source]);
    }

    /// The node `value` of another graph, with a type and operands from this one.
    pub fn copy(&mut self, from: &Graph, value: Value, ty: Type, operands: &[Value]) -> Value {
        match from.op(value) {
            Op::Const(id) => self.constant(ty, from.constant(id).clone()),
            Op::Arith(arith) => self.arith(arith, ty, operands),
            Op::Table(id) if ty == from.ty(value) => {
                self.lookup_constant(ty, from.table(id).clone(), operands[0])
            }
            Op::Table(id) => {
                let entries = from.table(id).iter().map(|entry| ty.wrap(entry)).collect();
                self.lookup_constant(ty, entries, operands[0])
            }
            op => self.node(op, ty, from.length(value), operands),
        }
    }

    /// Adds a node as it is given, unless an equal one exists.
    pub fn node(&mut self, op: Op, ty: Type, length: Length, operands: &[Value]) -> Value {
        let graph = &self.graph;
        let is_same = |&known: &Value| {
            (graph.op(known), graph.ty(known), graph.length(known)) == (op, ty, length)
                && graph.operands(known) == operands
        };
        let newest = operands.iter().max().map(|newest| newest.position());
        if let Some(newest) = newest {
            let mut listed = self.readers[newest].iter().map_while(|reader| reader.expand());
            if let Some(known) = listed.find(is_same) {
                return known;
            }
            if let Some(free) = self.readers[newest].iter().position(PackedOption::is_none) {
                let value = self.push(op, ty, length, operands);
                self.readers[newest][free] = value.into();
                return value;
            }
        }
        let half = FxBuildHasher.hash_one((op, ty, length, operands)) as u32;
        let spread = |half: u32| u64::from(half).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
        if let Some(known) = self.others.find(spread(half), |known| known.1 == half && is_same(&known.0)) {
            return known.0;
        }
        let value = self.push(op, ty, length, operands);
        self.others.insert_unique(spread(half), (value, half), |known| spread(known.1));
        value
    }

    fn push(&mut self, op: Op, ty: Type, length: Length, operands: &[Value]) -> Value {
        self.readers.push(Default::default());
        self.graph.lengths.push(length);
        self.graph.dag.push(op, ty, operands, self.origin)
    }

    fn rank(&self, value: Value) -> (bool, Value) {
        (self.as_constant(value).is_some(), value)
    }

    fn fold(&self, arith: Arith, ty: Type, operands: &[Value]) -> Option<Int> {
        let constants = operands.iter().map(|&operand| Some((self.as_constant(operand)?, self.ty(operand))));
        eval::fold(arith, ty, &constants.collect::<Option<SmallVec<[_; 3]>>>()?)
    }
}

impl Deref for Builder {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl Building for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }

    fn fetch(&self, value: Value) -> u32 {
        let listed = self.readers[value.position()][0].is_some();
        self.operands(value).len() as u32 + u32::from(self.length(value).is_endless()) + u32::from(listed)
    }
}
