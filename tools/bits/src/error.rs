//! What is wrong with a filter or a sketch.

use std::ops::Range;

use tybec_ir::Fault;

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    /// Boxed, as every step of evaluation returns room for one.
    pub fault: Box<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Syntax,
    Limit,
    UnknownName,
    NotLinear,
    Other,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(at: Range<usize>, message: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error { kind: Kind::Other, fault: Fault::new(at, message, remedy).into() }
    }

    /// Gives it a kind, unless it has one.
    pub(crate) fn of(self, kind: Kind) -> Error {
        if self.kind == Kind::Other { Error { kind, ..self } } else { self }
    }

    /// Gives it a second place, unless it has one.
    pub(crate) fn with(mut self, at: Range<usize>, what: &'static str) -> Error {
        if self.fault.bytes != at {
            self.fault.related.get_or_insert((at, what));
        }
        self
    }
}
