//! Graph to graph. Only [`fast_math`] and [`widen`] change a result.
//!
//! [`simplify`], [`balance`] and [`hoist`] keep a design within the source language, and [`chain`] and [`lanes`]
//! make its variants. The others prepare it for
//! hardware: [`share`] hands operations to units, [`trim`] drops bits that nothing reads, [`expand`] leaves only primitives, and [`cut`]
//! splits those that are too slow for the clock.

mod balance;
mod chain;
mod cut;
mod exact;
mod expand;
mod fast_math;
mod hoist;
pub mod lanes;
mod share;
mod simplify;
mod trim;
mod widen;

pub use balance::balance;
pub use chain::chain;
pub use cut::cut;
pub use expand::{expand, routine, unit};
pub use fast_math::{FastMath, fast_math, reassociate};
pub use hoist::hoist;
pub use share::{Share, share};
pub use simplify::simplify;
pub use trim::trim;
pub use widen::widen;

use dashu_base::{BitTest, Sign};
use tybec_ir::{Design, Int, Value, ValueMap};

/// How many times each value is read, by live nodes and by outputs.
fn uses(design: &Design) -> ValueMap<u32> {
    let (order, mut uses) = (design.order(), ValueMap::new());
    let operands = order.values().iter().flat_map(|&value| design.graph.operands(value));
    operands.chain(&design.results).for_each(|&value| uses[value] += 1);
    uses
}

/// Combines at least one value, neighbours first.
fn tree(mut values: Vec<Value>, mut combine: impl FnMut(Value, Value) -> Value) -> Value {
    while values.len() > 1 {
        values = values.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&b| combine(pair[0], b))).collect();
    }
    values[0]
}

/// The exponent, if `value` is a power of two.
fn log2_exact(value: &Int) -> Option<u32> {
    let zeros = value.trailing_zeros().filter(|_| value.sign() == Sign::Positive)?;
    (value.bit_len() == zeros + 1).then_some(zeros as u32)
}
