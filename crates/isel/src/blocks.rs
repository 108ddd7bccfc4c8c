//! Tiles a netlist with DSP blocks.
//!
//! Synthesis finds a block's accumulator by itself. Its pre-adder neither wraps nor extends by any sign but its own,
//! so a sum is let into one only where a tile shows that this is right.

use tybec_ir::netlist::{Cell, Netlist};
use tybec_ir::{Arith, Origin, Value};

use crate::cover::Tiles;
use crate::tiled::{choose, costs};
use crate::{Matcher, Node, Operator, Subject, Tiling};

/// Sums and products that only one another read, as trees.
struct Forest<'a> {
    netlist: &'a Netlist,
    readers: Vec<u32>,
    subject: Subject,
    /// By node of the subject.
    cells: Vec<Value>,
    /// By cell: its node, while no other has taken it as an operand.
    unread: Vec<Option<Value>>,
}

/// The cells that are the pre-adders of blocks, in ascending order.
pub fn pre_adders(netlist: &Netlist, tiling: &Tiling) -> Vec<Value> {
    let (cells, is_live) = (&netlist.cells, netlist.live());
    let live = || cells.values().filter(|cell| is_live[cell.position()]);
    let mut readers = vec![0; cells.len()];
    let read =
        live().flat_map(|cell| cells.operands(cell)).chain(netlist.ports.iter().map(|port| &port.cell));
    read.for_each(|cell| readers[cell.position()] += 1);
    let (subject, unread) = (Subject::default(), vec![None; cells.len()]);
    let mut forest = Forest { netlist, readers, subject, cells: Vec::new(), unread };
    live().for_each(|cell| forest.add(cell));

    let Forest { subject, cells: of_node, unread, .. } = forest;
    let tiles = Tiles::find(&subject, &vec![true; subject.len()], &Matcher::new(&tiling.set, false));
    let (costs, roots) = (costs(&subject, &tiles, tiling), unread.into_iter().flatten().collect::<Vec<_>>());
    let cover = choose(&subject, &roots, &tiles, &costs, tiling);
    let in_block = |root: Value| {
        let inner = tiles.inner(cover.chosen[root.position()]);
        let product =
            inner.iter().chain([&root]).find(|&&node| subject.op(node).operator() == Some(Operator::MUL))?;
        let &[a, b] = subject.operands(*product) else { return None };
        // Synthesis gives the wider factor the port that has the pre-adder.
        let (wider, narrower) = if subject.bits(a) > subject.bits(b) { (a, b) } else { (b, a) };
        let is_exact = matches!(subject.op(wider), Node::Exact(_));
        (inner.contains(&wider) && is_exact && subject.bits(wider) > subject.bits(narrower))
            .then(|| of_node[wider.position()])
    };
    let mut found: Vec<Value> =
        subject.values().filter(|&root| cover.is_computed(root)).filter_map(in_block).collect();
    found.sort_unstable();
    found
}

impl Forest<'_> {
    fn add(&mut self, cell: Value) {
        let cells = &self.netlist.cells;
        let Cell::Logic(arith @ (Arith::Add | Arith::Sub | Arith::Mul)) = cells.op(cell) else { return };
        let operands = [0, 1].map(|nth| self.operand(cells.operands(cell)[nth]));
        let is_narrower = operands.iter().all(|&operand| self.subject.bits(operand) < cells.bits(cell));
        let is_exact = (is_narrower || arith == Arith::Mul) && !self.netlist.may_wrap(cell);
        let node = if is_exact { Node::Exact } else { Node::Apply }(Operator::Arith(arith));
        self.unread[cell.position()] = Some(self.push(node, cell, &operands));
    }

    /// A block has one register after each of its parts.
    fn operand(&mut self, cell: Value) -> Value {
        let (cells, is_private) = (&self.netlist.cells, |cell: Value| self.readers[cell.position()] == 1);
        let source = if cells.op(cell) == Cell::Register { cells.operands(cell)[0] } else { cell };
        let is_inside = is_private(cell) && is_private(source) && cells.ty(source) == cells.ty(cell);
        self.unread[source.position()]
            .take_if(|_| is_inside)
            .unwrap_or_else(|| self.push(Node::Opaque, cell, &[]))
    }

    fn push(&mut self, node: Node, cell: Value, operands: &[Value]) -> Value {
        self.cells.push(cell);
        self.subject.push(node, self.netlist.cells.ty(cell), operands, Origin::NONE)
    }
}
