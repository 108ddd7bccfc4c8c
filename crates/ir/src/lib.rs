//! The one graph that every part of tybec reads, and what it means.
//!
//! A [`Design`] is a static multi-rate dataflow graph: each [`Value`] is a stream of known [`Length`].
//! [`eval`] defines the result of every operation. Scheduling turns a design into a [`netlist`].

mod builder;
mod chain;
mod column;
mod dag;
mod design;
pub mod elementary;
pub mod eval;
mod fault;
mod float;
mod graph;
mod iteration;
mod length;
pub mod names;
pub mod netlist;
pub mod number;
mod op;
mod order;
pub mod plan;
pub mod print;
mod range;
pub mod shell;
mod shield;
pub mod target;
pub mod trace;
mod types;
pub mod units;
mod verify;

pub use builder::{Builder, Building};
pub use chain::Chain;
pub use column::Column;
pub use dag::{ConstId, Dag, Origin, Sources, TableId, Unnamed, Value};
pub use design::{Array, Design, Interface, Stream};
pub use fault::{Fault, nearest};
pub use float::{Finite, Format};
pub use graph::{Graph, Routine};
pub use iteration::{Feed, Iteration, Solution, Until};
pub use length::Length;
pub use op::{Arith, Cond, Conversion, Edge, Fold, Op, Rounding, Window};
pub use order::Components;
pub use range::Range;
pub use types::{Type, bits_for};
pub use verify::verify;

/// An integer of any width: the value of an integer, or the bits of a fixed-point or float number.
pub type Int = dashu_int::IBig;

/// A table with an entry for each value of a graph.
pub type ValueMap<T> = cranelift_entity::SecondaryMap<Value, T>;
