//! The operations of a design. [`crate::eval`] gives their meaning.

use crate::number::Number;
use crate::{Chain, ConstId, Format, Int, TableId, Type};

/// What a node does. The comments write `y` for its result and `x` for its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(ConstId),
    /// The stream `interface.reads[n]`.
    Read(u32),
    /// The scalar `interface.inputs[n]`. In an endless design it is a stream, as it can change.
    Scalar(u32),
    Arith(Arith),
    /// `y[k] = x[k + by]`. With `by` negative, `x` may come later in the graph: the only back edge.
    Offset {
        by: i32,
        edge: Edge,
    },
    /// `y[k] = (k / stride) mod (last + 1)`.
    Index {
        stride: u32,
        last: u32,
    },
    /// `y[k] = from <= k < to`, where a `to` of `u32::MAX` is no bound.
    Within {
        from: u32,
        to: u32,
    },
    /// `y[k]` folds `x[k * size..][..size]`. Floats are added exactly, within `window`, and rounded once.
    ///
    /// In hardware with several lanes, such a sum has an operand for each.
    Reduce {
        fold: Fold,
        size: u32,
        window: Window,
    },
    /// `y[k] = x[k / n]`.
    Repeat(u32),
    /// The whole of `x`, so many times.
    Tile(u32),
    /// `y[k] = table[x[k]]`, and zero out of range.
    Table(TableId),
    /// `y[k] = x[i[k]]` for the operands `x`, of `size` elements, and `i`; zero out of range.
    Lookup {
        size: u32,
    },
    /// `y[k] = x[k * lanes + lane]`.
    Split {
        lanes: u32,
        lane: u32,
    },
    /// `y[k * n + lane] = operands[lane][k]`.
    Merge,
    /// `y[k] = x[k]` for an `x` of `from` elements. No result depends on any past those.
    Resize {
        from: u32,
    },
}

/// What an offset yields past the ends of its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    Zero,
    /// No result depends on those elements, so hardware may put anything there.
    Unused,
}

/// An element-wise operation.
///
/// On integers, each takes the exact result of its operands' values and wraps it into the node's type.
/// Operands may therefore have any widths and signs, and narrowing a value never needs an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    Pow,
    Neg,
    Abs,
    Not,
    Sqrt,
    Rsqrt,
    Sin,
    Cos,
    Exp,
    Log,
    Fma,
    Cmp(Cond),
    Select,
    Convert(Conversion),
    Bitcast,
    /// The bits from this position upward.
    Slice(u16),
    /// The operands side by side, lowest first. Each but the last is as wide as its type.
    Concat,
    /// `operands[1 + operands[0]]`; an index past the end picks the last.
    Pick,
    /// The float operation, with a zero of the same sign for each subnormal operand and result.
    Flushed(Rounding),
    Fused(Chain),
    /// The work of a unit from this [`Pool`](crate::units::Pool). The operands go to its ports, beat by beat. In a
    /// tiled design it is an instruction. Only back ends are given one, and the evaluator does not know it.
    Unit(u16),
}

/// The float operations that round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rounding {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Sqrt,
    Fma,
}

/// The exponent fields that an exact sum provides for.
///
/// A number with a field above `high` makes the sum NaN. One below `low` is first rounded toward zero, to the
/// last place that numbers with the field `low` have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Window {
    pub low: u16,
    pub high: u16,
}

/// `gt` and `ge` are `lt` and `le` with the operands exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Conversion {
    pub nearest: bool,
    pub saturate: bool,
}

/// An operation that can reduce a stream. On integers all are associative and commutative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Op {
    /// A copy that expansion does not see through. Without it, some readers would take their bits from before the
    /// value is put together, and those would need line buffers of their own.
    pub const SEAM: Op = Op::Offset { by: 0, edge: Edge::Unused };

    /// Whether element `k` of the result reads only element `k` of the operand at `position`.
    pub fn reads_in_step(self, position: usize) -> bool {
        match self {
            Op::Arith(_) | Op::Table(_) => true,
            Op::Lookup { .. } => position == 1,
            Op::Const(_) | Op::Read(_) | Op::Scalar(_) | Op::Index { .. } | Op::Within { .. } => false,
            Op::Offset { .. } | Op::Reduce { .. } | Op::Repeat(_) | Op::Tile(_) => false,
            Op::Split { .. } | Op::Merge | Op::Resize { .. } => false,
        }
    }

    pub fn is_input(self) -> bool {
        matches!(self, Op::Read(_) | Op::Scalar(_))
    }

    /// Whether the result follows from the element's position alone.
    pub fn is_positional(self) -> bool {
        matches!(self, Op::Index { .. } | Op::Within { .. })
    }
}

impl Arith {
    pub const CONVERT: Arith = Arith::Convert(Conversion { nearest: false, saturate: false });

    /// The operations that are written `OP T a, ...`, with their operand counts.
    pub const PLAIN: [(Arith, usize); 23] = {
        use Arith::*;
        [
            (Add, 2),
            (Sub, 2),
            (Mul, 2),
            (Div, 2),
            (Rem, 2),
            (And, 2),
            (Or, 2),
            (Xor, 2),
            (Shl, 2),
            (Shr, 2),
            (Min, 2),
            (Max, 2),
            (Pow, 2),
            (Neg, 1),
            (Abs, 1),
            (Not, 1),
            (Sqrt, 1),
            (Rsqrt, 1),
            (Sin, 1),
            (Cos, 1),
            (Exp, 1),
            (Log, 1),
            (Fma, 3),
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Arith::Add => "add",
            Arith::Sub => "sub",
            Arith::Mul => "mul",
            Arith::Div => "div",
            Arith::Rem => "rem",
            Arith::And => "and",
            Arith::Or => "or",
            Arith::Xor => "xor",
            Arith::Shl => "shl",
            Arith::Shr => "shr",
            Arith::Min => "min",
            Arith::Max => "max",
            Arith::Pow => "pow",
            Arith::Neg => "neg",
            Arith::Abs => "abs",
            Arith::Not => "not",
            Arith::Sqrt => "sqrt",
            Arith::Rsqrt => "rsqrt",
            Arith::Sin => "sin",
            Arith::Cos => "cos",
            Arith::Exp => "exp",
            Arith::Log => "log",
            Arith::Fma => "fma",
            Arith::Cmp(Cond::Eq) => "icmp eq",
            Arith::Cmp(Cond::Ne) => "icmp ne",
            Arith::Cmp(Cond::Lt) => "icmp lt",
            Arith::Cmp(Cond::Le) => "icmp le",
            Arith::Select => "select",
            Arith::Convert(_) => "convert",
            Arith::Bitcast => "bitcast",
            Arith::Slice(_) => "slice",
            Arith::Concat => "concat",
            Arith::Pick => "pick",
            Arith::Flushed(operation) => operation.arith().name(),
            Arith::Fused(_) => "fused",
            Arith::Unit(_) => "unit",
        }
    }

    /// Whether the operation has a meaning for operands of type `ty`.
    pub fn accepts(self, ty: Type) -> bool {
        use Arith::*;
        match self {
            Add | Sub | Mul | Div | Rem | Min | Max | Pow | Neg | Abs | Sqrt | Fma => true,
            Cmp(_) | Select | Convert(_) | Bitcast | Unit(_) => true,
            And | Or | Xor | Not | Shl | Shr => !ty.is_float(),
            Rsqrt | Sin | Cos | Exp | Log => !ty.is_int(),
            Slice(_) | Concat | Pick => ty.is_int(),
            Flushed(_) | Fused(_) => ty.is_float(),
        }
    }

    /// Whether on `ty` it is one of the functions that are approximated.
    pub fn is_elementary(self, ty: Type) -> bool {
        use Arith::*;
        matches!(self, Pow | Rsqrt | Sin | Cos | Exp | Log) && !ty.is_int()
    }

    pub fn rounding(self) -> Option<Rounding> {
        use Rounding::*;
        [Add, Sub, Mul, Div, Rem, Sqrt, Fma].into_iter().find(|rounding| rounding.arith() == self)
    }

    /// The operation apart from any flushing.
    pub fn unflushed(self) -> Arith {
        if let Arith::Flushed(operation) = self { operation.arith() } else { self }
    }

    pub fn is_commutative(self) -> bool {
        self.unflushed().fold().is_some() || matches!(self, Arith::Cmp(Cond::Eq | Cond::Ne))
    }

    /// Whether it only rearranges bits.
    pub fn is_wiring(self) -> bool {
        matches!(self, Arith::Slice(_) | Arith::Concat | Arith::Bitcast)
    }

    pub fn fold(self) -> Option<Fold> {
        Fold::ALL.into_iter().find(|fold| fold.arith() == self)
    }

    /// The low bits of the operand at `position` that decide the low `bits` of an integer result,
    /// or `None` if all of them may. A `Concat` is not covered: its answer needs the operands' widths.
    pub fn low_bits_read(self, position: usize, bits: u32) -> Option<u32> {
        use Arith::*;
        match self {
            Add | Sub | Mul | And | Or | Xor | Neg | Not | Fma | Bitcast => Some(bits),
            Convert(conversion) => (!conversion.saturate).then_some(bits),
            Shl => (position == 0).then_some(bits),
            Select | Pick => (position > 0).then_some(bits),
            Slice(from) => Some(u32::from(from) + bits),
            Div | Rem | Shr | Min | Max | Pow | Abs | Sqrt | Cmp(_) | Concat => None,
            Rsqrt | Sin | Cos | Exp | Log | Flushed(_) | Fused(_) | Unit(_) => None,
        }
    }
}

impl Rounding {
    pub fn arith(self) -> Arith {
        match self {
            Rounding::Add => Arith::Add,
            Rounding::Sub => Arith::Sub,
            Rounding::Mul => Arith::Mul,
            Rounding::Div => Arith::Div,
            Rounding::Rem => Arith::Rem,
            Rounding::Sqrt => Arith::Sqrt,
            Rounding::Fma => Arith::Fma,
        }
    }
}

impl Window {
    pub const ALL: Window = Window { low: 0, high: u16::MAX };

    /// For values whose magnitudes matter from `least` to `greatest`, if that is a range.
    pub fn between(format: Format, least: &Number, greatest: &Number) -> Option<Window> {
        let [least, greatest] = [least, greatest].map(|number| format.bits(&number.to_float(format)));
        let is_range = least <= greatest && !format.is_negative(greatest) && format.finite(least).is_some();
        is_range.then(|| Window { low: format.field(least) as u16, high: format.field(greatest) as u16 })
    }

    /// The same window, with fields that `format` has. Subnormals have the last place of field 1.
    pub fn within(self, format: Format) -> Window {
        Window { low: self.low.max(1), high: self.high.clamp(1, format.special_field() as u16) }
    }

    /// The bits that any finite number within the window needs, in units of its last place.
    pub fn bits(self, format: Format) -> u32 {
        let Window { low, high } = self.within(format);
        u32::from(high).min(format.special_field() - 1) - u32::from(low) + format.precision()
    }
}

impl Fold {
    pub const ALL: [Fold; 7] = [Fold::Add, Fold::Mul, Fold::Min, Fold::Max, Fold::And, Fold::Or, Fold::Xor];

    pub fn arith(self) -> Arith {
        match self {
            Fold::Add => Arith::Add,
            Fold::Mul => Arith::Mul,
            Fold::Min => Arith::Min,
            Fold::Max => Arith::Max,
            Fold::And => Arith::And,
            Fold::Or => Arith::Or,
            Fold::Xor => Arith::Xor,
        }
    }

    /// The value that leaves the other operand as it is. A fixed-point product has none.
    pub fn identity(self, ty: Type) -> Int {
        match self {
            Fold::Mul if let Some(format) = ty.format() => format.element(format.one()),
            Fold::Min | Fold::Max if let Some(format) = ty.format() => format.element(format.nan()),
            Fold::Add | Fold::Or | Fold::Xor => Int::ZERO,
            Fold::Mul => ty.wrap(&Int::ONE),
            Fold::Min => ty.highest(),
            Fold::Max => ty.lowest(),
            Fold::And => ty.wrap(&Int::NEG_ONE),
        }
    }
}
