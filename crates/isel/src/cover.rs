//! Every tile that fits a subject, and a choice among them that knows its cost.

use std::ops::Range;

use tybec_ir::Value;

use crate::{Matcher, Node, Subject};

/// A trial gives up once it has touched so many nodes, as a change can ripple down a whole chain.
const MAX_RIPPLE: usize = 48;

pub struct Tiles {
    /// By value: where its tiles start.
    starts: Vec<u32>,
    tiles: Vec<Tile>,
    values: Vec<Value>,
}

/// Its inputs, its immediates and its inner nodes stand in this order in [`Tiles::values`].
pub struct Tile {
    /// `None` is the node as it is: one that is no operation, or one that the set lacks.
    pub instruction: Option<u16>,
    start: u32,
    inputs: u8,
    immediates: u8,
    inner: u16,
}

/// The tile of each node, and the nodes that are computed.
pub struct Cover<'a> {
    tiles: &'a Tiles,
    /// By tile.
    costs: &'a [i64],
    pub chosen: Vec<u32>,
    /// By value: the tiles in use that read it, and one more if it is needed in any case.
    readers: Vec<u32>,
    pub cost: i64,
    /// What a trial must undo.
    log: Vec<(Value, u32)>,
    pending: Vec<Value>,
}

impl Tiles {
    pub fn find(subject: &Subject, is_live: &[bool], matcher: &Matcher) -> Tiles {
        let (mut starts, mut tiles, mut values) = (vec![0], Vec::with_capacity(subject.len()), Vec::new());
        for value in subject.values() {
            let (node, operands, mut stands_alone) = (subject.op(value), subject.operands(value), false);
            let mut push = |instruction, [inputs, immediates, inner]: [&[Value]; 3]| {
                let start = values.len() as u32;
                [inputs, immediates, inner].into_iter().for_each(|part| values.extend_from_slice(part));
                let (inputs, immediates, inner) =
                    (inputs.len() as u8, immediates.len() as u8, inner.len() as u16);
                tiles.push(Tile { instruction, start, inputs, immediates, inner });
            };
            if let Some(operator) = node.operator().filter(|_| is_live[value.position()]) {
                matcher.each(subject, (operator, subject.ty(value), operands), |found| {
                    stands_alone |= found.inner.is_empty();
                    push(Some(found.instruction as u16), [&found.inputs, &found.immediates, &found.inner]);
                });
            }
            if !stands_alone {
                push(None, [if node == Node::Opaque { &[] } else { operands }, &[], &[]]);
            }
            starts.push(tiles.len() as u32);
        }
        Tiles { starts, tiles, values }
    }

    pub fn of(&self, value: Value) -> Range<u32> {
        self.starts[value.position()]..self.starts[value.position() + 1]
    }

    pub fn instruction(&self, tile: u32) -> Option<usize> {
        self.tiles[tile as usize].instruction.map(usize::from)
    }

    pub fn inputs(&self, tile: u32) -> &[Value] {
        self.parts(tile)[0]
    }

    pub fn inner(&self, tile: u32) -> &[Value] {
        self.parts(tile)[2]
    }

    pub fn parts(&self, tile: u32) -> [&[Value]; 3] {
        let tile = &self.tiles[tile as usize];
        let (inputs, rest) = self.values[tile.start as usize..].split_at(tile.inputs.into());
        let (immediates, rest) = rest.split_at(tile.immediates.into());
        [inputs, immediates, &rest[..tile.inner.into()]]
    }
}

impl<'a> Cover<'a> {
    /// The top-down selection: the `chosen` tiles that `roots` need.
    pub fn select(tiles: &'a Tiles, costs: &'a [i64], chosen: Vec<u32>, roots: &[Value]) -> Cover<'a> {
        let (mut readers, mut cost) = (vec![0; chosen.len()], 0);
        roots.iter().for_each(|root| readers[root.position()] = 1);
        for (position, &tile) in chosen.iter().enumerate().rev() {
            if readers[position] > 0 {
                cost += costs[tile as usize];
                tiles.inputs(tile).iter().for_each(|input| readers[input.position()] += 1);
            }
        }
        Cover { tiles, costs, chosen, readers, cost, log: Vec::new(), pending: Vec::new() }
    }

    pub fn is_computed(&self, value: Value) -> bool {
        self.readers[value.position()] > 0
    }

    /// Gives these nodes other tiles, unless all of that together raises the cost. A change
    /// that gains nothing often makes way for one that does.
    pub fn improve(&mut self, changes: &[(Value, u32)]) -> bool {
        let (before, old) = (self.cost, changes.iter().map(|change| self.chosen[change.0.position()]));
        let old: smallvec::SmallVec<[u32; 8]> = old.collect();
        self.log.clear();
        let is_done = changes.iter().all(|&(value, tile)| {
            let old = std::mem::replace(&mut self.chosen[value.position()], tile);
            !self.is_computed(value)
                || (self.count(tile, 1, changes.len()) && self.count(old, -1, changes.len()))
        });
        if is_done && self.cost <= before {
            return true;
        }
        self.undo(before);
        changes.iter().zip(old).for_each(|(change, tile)| self.chosen[change.0.position()] = tile);
        false
    }

    /// Gives a node the tile that adds least to the cover, or would if it were needed.
    pub fn reconsider(&mut self, value: Value) {
        let (tiles, before) = (self.tiles.of(value), self.cost);
        if self.is_computed(value) {
            let current = self.chosen[value.position()];
            return tiles.filter(|&tile| tile != current).for_each(|tile| _ = self.improve(&[(value, tile)]));
        }
        let cheapest = tiles.min_by_key(|&tile| {
            self.log.clear();
            let cost = if self.count(tile, 1, 1) { self.cost } else { i64::MAX };
            self.undo(before);
            cost
        });
        self.chosen[value.position()] = cheapest.expect("every node has a tile");
    }

    fn undo(&mut self, cost: i64) {
        self.log.iter().rev().for_each(|&(value, readers)| self.readers[value.position()] = readers);
        self.cost = cost;
    }

    /// Adds a tile, or with a `step` of -1 removes it, with all that only it needs.
    fn count(&mut self, tile: u32, step: i32, changes: usize) -> bool {
        self.cost += i64::from(step) * self.costs[tile as usize];
        self.pending.clear();
        self.pending.extend(self.tiles.inputs(tile));
        while let Some(value) = self.pending.pop() {
            let readers = &mut self.readers[value.position()];
            self.log.push((value, *readers));
            let before = std::mem::replace(readers, readers.wrapping_add_signed(step));
            if before.min(*readers) == 0 {
                let tile = self.chosen[value.position()];
                self.cost += i64::from(step) * self.costs[tile as usize];
                self.pending.extend(self.tiles.inputs(tile));
            }
            if self.log.len() > MAX_RIPPLE * changes {
                return false;
            }
        }
        true
    }
}
