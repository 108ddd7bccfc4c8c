//! Flat storage for typed nodes, shared by designs, regions and netlists.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Int, Type};

/// See [`Dag::walk`].
pub(crate) const FETCHED_AT_ONCE: usize = 64;

/// A node, and the one value that it yields.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConstId(u32);
entity_impl!(ConstId, "const");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TableId(u32);
entity_impl!(TableId, "table");

/// The statement that a node came from. It holds no position, so moving text changes no graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin(pub u32);

/// What printers may ask about an [`Origin`].
pub trait Sources: Sync {
    /// The name that the statement defines, without its sigil.
    fn name(&self, origin: Origin) -> Option<&str>;
    /// The file's name and the line in it.
    fn line(&self, origin: Origin) -> Option<(&str, u32)>;
}

/// The [`Sources`] of a design that no text describes.
pub struct Unnamed;

/// Nodes with operations of type `O`.
#[derive(Clone, Debug)]
pub struct Dag<O> {
    nodes: PrimaryMap<Value, Node<O>>,
    operands: ListPool<Value>,
    constants: PrimaryMap<ConstId, Int>,
    constant_ids: HashTable<ConstId>,
    tables: PrimaryMap<TableId, Arc<[Int]>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Node<O> {
    op: O,
    ty: Type,
    operands: EntityList<Value>,
    origin: Origin,
}

impl Value {
    pub fn at(index: usize) -> Value {
        Value::from_u32(index as u32)
    }

    pub fn position(self) -> usize {
        self.0 as usize
    }
}

impl Origin {
    /// Control logic, and whatever else no statement asked for.
    pub const NONE: Origin = Origin(u32::MAX);
}

impl Sources for Unnamed {
    fn name(&self, _: Origin) -> Option<&str> {
        None
    }

    fn line(&self, _: Origin) -> Option<(&str, u32)> {
        None
    }
}

impl<O: Copy> Dag<O> {
    pub fn with_capacity(nodes: usize) -> Self {
        Dag {
            nodes: PrimaryMap::with_capacity(nodes),
            operands: ListPool::with_capacity(4 * nodes),
            ..Dag::default()
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + use<O> {
        (0..self.len()).map(Value::at)
    }

    /// The values at these `positions`, for a pass that looks at each one's operands.
    ///
    /// In a large graph, waiting for each operand to come from memory in turn would take most of the pass,
    /// so they are fetched a batch at a time. `also` reads whatever else the pass will of an operand.
    pub fn walk(&self, positions: Range<usize>, also: impl Fn(Value) -> u32) -> impl Iterator<Item = Value> {
        positions.map(Value::at).inspect(move |value| {
            if value.position().is_multiple_of(FETCHED_AT_ONCE) {
                let batch = (value.position()..self.len()).take(FETCHED_AT_ONCE).map(Value::at);
                let read = batch
                    .flat_map(|value| self.operands(value))
                    .map(|&operand| self.bits(operand) ^ also(operand));
                std::hint::black_box(read.fold(0, u32::wrapping_add));
            }
        })
    }

    pub fn op(&self, value: Value) -> O {
        self.nodes[value].op
    }

    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.ty(value).bits()
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.nodes[value].origin
    }

    pub fn operands(&self, value: Value) -> &[Value] {
        self.nodes[value].operands.as_slice(&self.operands)
    }

    pub fn constant(&self, id: ConstId) -> &Int {
        &self.constants[id]
    }

    pub fn table(&self, id: TableId) -> &Arc<[Int]> {
        &self.tables[id]
    }

    pub fn push(&mut self, op: O, ty: Type, operands: &[Value], origin: Origin) -> Value {
        let operands = EntityList::from_slice(operands, &mut self.operands);
        self.nodes.push(Node { op, ty, operands, origin })
    }

    /// Gives a node its operands after it was made, which is how a cycle is closed.
    pub fn connect(&mut self, value: Value, operands: &[Value]) {
        self.nodes[value].operands = EntityList::from_slice(operands, &mut self.operands);
    }

    pub fn intern(&mut self, constant: Int) -> ConstId {
        let Dag { constants, constant_ids, .. } = self;
        let entry = constant_ids.entry(
            FxBuildHasher.hash_one(&constant),
            |&id| constants[id] == constant,
            |&id| FxBuildHasher.hash_one(&constants[id]),
        );
        *entry.or_insert_with(|| constants.push(constant)).get()
    }

    pub fn intern_table(&mut self, table: Arc<[Int]>) -> TableId {
        let known = self.tables.iter().find(|(_, known)| **known == table).map(|(id, _)| id);
        known.unwrap_or_else(|| self.tables.push(table))
    }

    /// For each node, whether any of `roots` depends on it.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Value>) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        roots.into_iter().for_each(|root| reached[root.position()] = true);
        // One sweep in memory order does nearly all; only back edges need the worklist.
        let mut passed = Vec::new();
        for cursor in self.values().rev() {
            passed.extend(reached[cursor.position()].then_some(cursor));
            while let Some(value) = passed.pop() {
                for &operand in self.operands(value) {
                    if !std::mem::replace(&mut reached[operand.position()], true) && operand > cursor {
                        passed.push(operand);
                    }
                }
            }
        }
        reached
    }
}

impl<O> Default for Dag<O> {
    fn default() -> Self {
        Dag {
            nodes: PrimaryMap::new(),
            operands: ListPool::new(),
            constants: PrimaryMap::new(),
            constant_ids: HashTable::new(),
            tables: PrimaryMap::new(),
        }
    }
}

impl<O: PartialEq> PartialEq for Dag<O> {
    fn eq(&self, other: &Self) -> bool {
        (&self.nodes, &self.operands, &self.constants, &self.tables)
            == (&other.nodes, &other.operands, &other.constants, &other.tables)
    }
}

#[test]
fn a_node_stays_small() {
    assert_eq!(size_of::<Node<crate::Op>>(), 24);
}
