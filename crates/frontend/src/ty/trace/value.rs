//! What an expression can be while a file is compiled.

use std::fmt;
use std::rc::Rc;

use smallvec::SmallVec;
use tybec_ir::number::Number;
use tybec_ir::{Int, Length, Range, Type, Value};

use crate::ty::builtin::Builtin;
use crate::ty::syntax::Id;

/// The size of each axis, outermost first. Only the first may be endless.
pub type Shape = SmallVec<[Length; 3]>;

#[derive(Clone)]
pub enum Val {
    /// Exact, and of no type until it meets one.
    Number(Number),
    Truth(bool),
    /// The index of an open loop, plus a constant. It is kept so because such an index is a mere offset.
    Index {
        axis: u32,
        offset: i64,
    },
    Tensor(Tensor),
    /// An array of tuples is a tuple of arrays.
    Tuple(Rc<Group>),
    /// Elements side by side in space, where a tensor's come one after another.
    List(Rc<Group>),
    Type(Rc<Kind>),
    /// A lambda, with the values that it has captured.
    Closure {
        unit: u32,
        lambda: Id,
        captured: Rc<Group>,
    },
    Function(u32),
    Builtin(Builtin),
    /// The size of an endless axis, as `shape` gives it.
    Endless(Length),
    /// An array whose loop is still being traced.
    Pending(u32),
    Unset,
    /// Its fault has been reported.
    Failed,
}

/// A scalar or an array in hardware. Its stream runs over the axes of `frame`, and within those over `shape`.
#[derive(Clone)]
pub struct Tensor {
    pub value: Value,
    /// A bit for each open loop's axis that it varies along, the outermost lowest.
    pub frame: u64,
    pub shape: Shape,
    /// For a whole number that has no type yet, such as an index. Its arithmetic never wraps.
    pub range: Option<Rc<Range>>,
}

pub struct Group {
    pub parts: Vec<Val>,
    /// How deep groups nest within it. Dropping and walking it recurse so far.
    pub depth: u32,
}

/// A type, as the language has them.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// With no shape, a scalar.
    Array(Type, Shape),
    Scalars(Type, u32),
    Tuple(Vec<Kind>),
}

/// Prints as `[4, 64]`.
pub struct Sizes<'a>(pub &'a [Length]);

impl Val {
    pub fn depth(&self) -> u32 {
        match self {
            Val::Tuple(group) | Val::List(group) | Val::Closure { captured: group, .. } => group.depth,
            _ => 0,
        }
    }

    pub fn whole(number: impl Into<Int>) -> Val {
        Val::Number(number.into().into())
    }

    pub fn small(&self) -> Option<i64> {
        if let Val::Number(number) = self { number.whole()?.try_into().ok() } else { None }
    }

    /// Whether it has axes of its own, which come one element after another.
    pub fn is_stream(&self) -> bool {
        matches!(self, Val::Tensor(tensor) if !tensor.shape.is_empty())
    }
}

impl Tensor {
    pub fn scalar(value: Value) -> Tensor {
        Tensor { value, frame: 0, shape: Shape::new(), range: None }
    }

    /// Its range once zeros may stand in for some elements.
    pub fn range_with_zero(&self) -> Option<Rc<Range>> {
        self.range.as_ref().map(|range| range.union(&Range::default()).into())
    }

    /// Another value with the same axes.
    pub fn with(&self, value: Value) -> Tensor {
        Tensor { value, frame: self.frame, shape: self.shape.clone(), range: None }
    }
}

impl Kind {
    pub fn is_endless(&self) -> bool {
        match self {
            Kind::Array(_, shape) => shape.iter().any(|size| size.is_endless()),
            Kind::Scalars(..) => false,
            Kind::Tuple(parts) => parts.iter().any(Kind::is_endless),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Kind::Array(ty, shape) if shape.is_empty() => write!(f, "{ty}"),
            Kind::Array(ty, shape) => write!(f, "{ty}{}", Sizes(shape)),
            Kind::Scalars(ty, count) => write!(f, "scalars({ty}, {count})"),
            Kind::Tuple(parts) => {
                write!(f, "({})", parts.iter().map(Kind::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl fmt::Display for Sizes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |size: &Length| match (size.count(), size.rate()) {
            (Some(count), _) => count.to_string(),
            (None, (1, 1)) => "endless".into(),
            (None, (elements, per)) => format!("endless at {elements}/{per}"),
        };
        write!(f, "[{}]", self.0.iter().map(size).collect::<Vec<_>>().join(", "))
    }
}
