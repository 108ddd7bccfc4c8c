//! The names that every `.ty` file has.

use tybec_ir::{Arith, Fold};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    /// An operation of the IR. On constants it is worked out as the file is compiled.
    Operation(Arith),
    /// A function of constants alone.
    Real(Real),
    /// Over one array, or for `min` and `max` also between several values.
    Total(Fold),
    Map,
    Zip,
    Unzip,
    Fold,
    Scan,
    Range,
    Shape,
    Reshape,
    Transpose,
    Stack,
    Unstack,
    TypeOf,
    Bitcast,
    Scalars,
    Endless,
    Nearest,
    Saturate,
    Pi,
    Truth(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Real {
    Floor,
    Ceil,
    Round,
    Tan,
    Atan,
    Log2,
}

pub struct Entry {
    pub name: &'static str,
    pub builtin: Builtin,
    /// The fewest and the most arguments.
    pub arguments: (usize, usize),
    /// How it is called, and what it gives.
    pub usage: &'static str,
}

const MANY: usize = usize::MAX;

const fn entry(
    name: &'static str,
    builtin: Builtin,
    arguments: (usize, usize),
    usage: &'static str,
) -> Entry {
    Entry { name, builtin, arguments, usage }
}

impl Builtin {
    #[rustfmt::skip]
    pub const ALL: &[Entry] = {
        use Builtin::{Operation, Total};
        &[
            entry("abs", Operation(Arith::Abs), (1, 1), "abs(x)"),
            entry("sqrt", Operation(Arith::Sqrt), (1, 1), "sqrt(x)"),
            entry("rsqrt", Operation(Arith::Rsqrt), (1, 1), "rsqrt(x): 1 / sqrt(x)"),
            entry("sin", Operation(Arith::Sin), (1, 1), "sin(x)"),
            entry("cos", Operation(Arith::Cos), (1, 1), "cos(x)"),
            entry("exp", Operation(Arith::Exp), (1, 1), "exp(x)"),
            entry("log", Operation(Arith::Log), (1, 1), "log(x): the natural logarithm"),
            entry("fma", Operation(Arith::Fma), (3, 3), "fma(a, b, c): a * b + c, rounded once"),
            entry("floor", Builtin::Real(Real::Floor), (1, 1), "floor(constant)"),
            entry("ceil", Builtin::Real(Real::Ceil), (1, 1), "ceil(constant)"),
            entry("round", Builtin::Real(Real::Round), (1, 1), "round(constant): ties go to the even number"),
            entry("tan", Builtin::Real(Real::Tan), (1, 1), "tan(constant)"),
            entry("atan", Builtin::Real(Real::Atan), (1, 1), "atan(constant)"),
            entry("log2", Builtin::Real(Real::Log2), (1, 1), "log2(constant)"),
            entry("sum", Total(Fold::Add), (1, 3), "sum(array), or sum(array, least, greatest) with the range of its floats"),
            entry("product", Total(Fold::Mul), (1, 1), "product(array)"),
            entry("min", Total(Fold::Min), (1, MANY), "min(array), or min(a, b, ...)"),
            entry("max", Total(Fold::Max), (1, MANY), "max(array), or max(a, b, ...)"),
            entry("all", Total(Fold::And), (1, 1), "all(array): whether every `bool` is true"),
            entry("any", Total(Fold::Or), (1, 1), "any(array): whether some `bool` is true"),
            entry("map", Builtin::Map, (2, MANY), "map(f, array, ...): f of each element along the first axis"),
            entry("zip", Builtin::Zip, (1, MANY), "zip(a, b, ...): an array of tuples"),
            entry("unzip", Builtin::Unzip, (1, 1), "unzip(array): a tuple of arrays"),
            entry("fold", Builtin::Fold, (3, 3), "fold(|total, x| ..., first, array): the last total"),
            entry("scan", Builtin::Scan, (3, 3), "scan(|total, x| ..., first, array): the total after each element"),
            entry("range", Builtin::Range, (1, 3), "range(end), range(start, end) or range(start, end, step): a list"),
            entry("shape", Builtin::Shape, (1, 1), "shape(array): the list of its sizes"),
            entry("reshape", Builtin::Reshape, (2, MANY), "reshape(array, size, ...): the same elements, in the same order"),
            entry("transpose", Builtin::Transpose, (1, 1), "transpose(array): with its first two axes exchanged"),
            entry("stack", Builtin::Stack, (1, 1), "stack(list): its elements, one after another, as a stream"),
            entry("unstack", Builtin::Unstack, (1, 1), "unstack(array): a list of the elements along its first axis"),
            entry("type", Builtin::TypeOf, (1, 1), "type(x): the type of its elements"),
            entry("bitcast", Builtin::Bitcast, (2, 2), "bitcast(T, x): the same bits, as another type"),
            entry("scalars", Builtin::Scalars, (2, 2), "scalars(T, count): the type of a list of scalar inputs"),
            entry("endless", Builtin::Endless, (0, 0), "endless: the size of an axis with no end"),
            entry("nearest", Builtin::Nearest, (0, 0), "T(x, nearest): converts to the nearest value"),
            entry("saturate", Builtin::Saturate, (0, 0), "T(x, saturate): converts to the closest value in range"),
            entry("pi", Builtin::Pi, (0, 0), "pi"),
            entry("true", Builtin::Truth(true), (0, 0), "true"),
            entry("false", Builtin::Truth(false), (0, 0), "false"),
        ]
    };

    pub fn named(name: &str) -> Option<Builtin> {
        Builtin::ALL.iter().find(|entry| entry.name == name).map(|entry| entry.builtin)
    }

    pub fn entry(self) -> &'static Entry {
        Builtin::ALL.iter().find(|entry| entry.builtin == self).expect("each has an entry")
    }
}
