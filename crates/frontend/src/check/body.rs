//! A function after checking: typed instructions on numbered slots, in no particular order.

use std::ops::Range;
use std::sync::Arc;

use tybec_ir::{Arith, Fold, Int, Interface, Type, Window};

use crate::syntax::Kind;
use crate::syntax::Site;
use crate::{Diagnostic, Resources};

/// A value within a function. A name's slot is its symbol; literals and outputs get further ones.
pub type Slot = u32;

#[derive(Debug, Default, PartialEq)]
pub struct Body {
    pub parameters: Vec<Slot>,
    pub slots: u32,
    /// By symbol: where it gets its value, and its type.
    pub names: Vec<(Option<Site>, Option<Type>)>,
    pub instructions: Vec<Instruction>,
    pub calls: Vec<Call>,
    pub arguments: Vec<Slot>,
    pub constants: Vec<Int>,
    pub tables: Vec<Arc<[Int]>>,
    pub kind: Option<Kind>,
    pub resources: Option<Resources>,
    /// Only `@main` has one. Its origins are positions of statements.
    pub interface: Interface,
    pub diagnostics: Vec<Diagnostic<Site>>,
}

/// A statement with a fault yields none, so its slot stays undefined.
#[derive(Debug, PartialEq)]
pub struct Instruction {
    pub what: What,
    pub ty: Type,
    pub target: Slot,
    pub arguments: Range<u32>,
    pub statement: u32,
}

#[derive(Debug, PartialEq)]
pub struct Call {
    pub callee: String,
    pub kind: Option<Kind>,
    pub arguments: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    /// A position in [`Body::constants`].
    Const(u32),
    Copy,
    Arith(Arith),
    Offset(i64),
    /// Arguments: the stream to keep step with, the first value, and the counter nested inside, if any.
    Index {
        last: u64,
    },
    /// With no size, the whole stream. A `global` one is an output of its own.
    Reduce {
        fold: Fold,
        size: Option<u32>,
        window: Window,
        global: bool,
    },
    Repeat(u32),
    Tile(u32),
    /// A position in [`Body::tables`].
    Table(u32),
    Lookup,
    Split {
        lanes: u32,
        lane: u32,
    },
    Merge,
    /// Positions in the interface.
    Read(u32),
    Scalar(u32),
    /// Unless it is `sized`, the write may turn out to be endless.
    Write {
        index: u32,
        sized: bool,
    },
}

impl Body {
    pub fn arguments(&self, range: &Range<u32>) -> &[Slot] {
        &self.arguments[range.start as usize..range.end as usize]
    }
}
