//! A circuit of single bits, in which constants are folded and equal nodes shared.

use std::ops::Not;

use rustc_hash::FxHashMap;
use tybec_ir::Value;

/// A node's output, or the opposite of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

pub const FALSE: Bit = Bit(0);
pub const TRUE: Bit = Bit(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A port, or the constant.
    Input,
    And,
    Xor,
    /// `[select, yes, no]`.
    Mux,
    /// `[select, yes]`: a multiplexer whose other arm is zero, which a flip-flop may take as its reset.
    Clear,
    /// One bit of a carry chain: two operands, and the bit before.
    Carry,
    /// Joins the inputs of a block, at no cost.
    Pins,
    /// An output of a DSP block or of a LUT RAM, which follows its inputs.
    Product,
    Read,
    /// `[next, enable, reset]`.
    Flop,
    /// A flip-flop inside a DSP block or a shift register.
    Held,
    /// A memory's write port, or all the ports of a block RAM, whose outputs it is too.
    Write,
    Block,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    /// Those that it does not have are constants. Only a node that holds state may read a later one.
    pub inputs: [Bit; 3],
    /// The cell that it was first made for.
    pub cell: Value,
}

pub struct Gates {
    pub nodes: Vec<Node>,
    /// The cell that new nodes are for.
    pub cell: Value,
    shared: FxHashMap<(Kind, [Bit; 3]), Bit>,
}

impl Bit {
    pub fn of(node: usize) -> Bit {
        Bit(2 * node as u32)
    }

    pub fn constant(value: bool) -> Bit {
        Bit(value.into())
    }

    pub fn node(self) -> usize {
        (self.0 / 2) as usize
    }

    pub fn is_inverted(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn is_constant(self) -> bool {
        self.node() == 0
    }

    pub fn inverted_if(self, condition: bool) -> Bit {
        Bit(self.0 ^ u32::from(condition))
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.inverted_if(true)
    }
}

impl Kind {
    /// Whether LUTs are made of it.
    pub fn is_gate(self) -> bool {
        matches!(self, Kind::And | Kind::Xor | Kind::Mux | Kind::Clear)
    }

    pub fn holds_state(self) -> bool {
        matches!(self, Kind::Flop | Kind::Held | Kind::Write | Kind::Block)
    }
}

impl Node {
    pub fn variables(&self) -> impl Iterator<Item = Bit> + use<> {
        self.inputs.into_iter().filter(|input| !input.is_constant())
    }
}

impl Gates {
    pub fn with_capacity(nodes: usize) -> Gates {
        let shared = FxHashMap::with_capacity_and_hasher(nodes, Default::default());
        let mut gates = Gates { nodes: Vec::with_capacity(nodes), cell: Value::at(0), shared };
        gates.push(Kind::Input, [FALSE; 3]);
        gates
    }

    pub fn push(&mut self, kind: Kind, inputs: [Bit; 3]) -> Bit {
        self.nodes.push(Node { kind, inputs, cell: self.cell });
        Bit::of(self.nodes.len() - 1)
    }

    pub fn share(&mut self, kind: Kind, inputs: [Bit; 3]) -> Bit {
        let Gates { nodes, cell, shared } = self;
        // Resets are found while cells are whole, when two that only overlap are still apart.
        let key = if kind == Kind::Clear { [inputs[0], inputs[1], Bit(cell.as_u32())] } else { inputs };
        *shared.entry((kind, key)).or_insert_with(|| {
            nodes.push(Node { kind, inputs, cell: *cell });
            Bit::of(nodes.len() - 1)
        })
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (TRUE, other) => other,
            (a, b) if a.node() == b.node() => {
                if a == b {
                    a
                } else {
                    FALSE
                }
            }
            (a, b) => self.share(Kind::And, [a, b, FALSE]),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.node().min(b.node()), a.node().max(b.node())) {
            (a, b) if a == b => FALSE,
            (0, other) => Bit::of(other),
            (a, b) => self.share(Kind::Xor, [Bit::of(a), Bit::of(b), FALSE]),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub fn mux(&mut self, select: Bit, yes: Bit, no: Bit) -> Bit {
        match (yes.is_constant(), no.is_constant()) {
            _ if select == TRUE || yes == no => yes,
            _ if select == FALSE => no,
            (true, true) => select.inverted_if(no == TRUE),
            (false, true) => {
                self.share(Kind::Clear, [select, yes.inverted_if(no == TRUE), FALSE]).inverted_if(no == TRUE)
            }
            (true, false) => self.mux(!select, no, yes),
            (false, false) if select.is_inverted() => self.mux(!select, no, yes),
            (false, false) => self.share(Kind::Mux, [select, yes, no]),
        }
    }

    /// As a tree that LUTs of so many `inputs` cover with none to spare.
    pub fn any(&mut self, bits: &[Bit], inputs: usize) -> Bit {
        let mut pending: std::collections::VecDeque<Bit> =
            bits.iter().copied().filter(|&bit| bit != FALSE).collect();
        while pending.len() > 1 {
            let group: Vec<Bit> = pending.drain(..inputs.min(pending.len())).collect();
            pending.push_back(group.into_iter().fold(FALSE, |all, next| self.or(all, next)));
        }
        pending.pop_front().unwrap_or(FALSE)
    }

    /// `options[index]`, as a tree of multiplexers.
    pub fn pick(&mut self, index: &[Bit], options: &[Bit]) -> Bit {
        let mut level = options.to_vec();
        for &select in index {
            level = level.chunks(2).map(|pair| self.mux(select, pair[pair.len() - 1], pair[0])).collect();
        }
        level[0]
    }

    /// One node that stands for all these inputs of a block.
    pub fn pins(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let variables: Vec<Bit> = bits.into_iter().filter(|bit| !bit.is_constant()).collect();
        variables.chunks(2).fold(FALSE, |rest, pair| {
            self.push(Kind::Pins, [pair[0], pair.get(1).copied().unwrap_or(FALSE), rest])
        })
    }

    /// By node: how many times the `outputs`, and the nodes that they depend on, read it.
    pub fn uses(&self, outputs: &[Bit]) -> Vec<u32> {
        let (mut uses, mut pending) = (vec![0; self.nodes.len()], outputs.to_vec());
        while let Some(bit) = pending.pop() {
            uses[bit.node()] += 1;
            if uses[bit.node()] == 1 {
                pending.extend(self.nodes[bit.node()].variables());
            }
        }
        uses[0] = 0;
        uses
    }
}
