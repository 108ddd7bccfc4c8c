//! The rewrites of floats that may change a result. None looks at a device, so no device changes one.

mod contract;
mod fuse;
mod reciprocal;

use tybec_ir::{Design, ValueMap};

use crate::balance::reorder_floats;
use crate::simplify;

/// What the user allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FastMath {
    /// Trees, shared reciprocals, and `fma`.
    pub reassociate: bool,
    /// Fused sums of products, and flushed subnormals.
    pub fuse: bool,
}

/// `None` if nothing is allowed.
pub fn fast_math(design: &Design, allowed: FastMath) -> Option<Design> {
    if allowed == FastMath::default() {
        return None;
    }
    let mut design = simplify(design);
    if allowed.reassociate {
        design = simplify(&reorder_floats(&reciprocal::share(&design)));
    }
    Some(if allowed.fuse { fuse::fuse(&design) } else { contract::contract(&design) })
}

/// How many times each value is read, by live nodes and by outputs.
fn uses(design: &Design) -> ValueMap<u32> {
    let (order, mut uses) = (design.order(), ValueMap::new());
    let operands = order.values().iter().flat_map(|&value| design.graph.operands(value));
    operands.chain(&design.results).for_each(|&value| uses[value] += 1);
    uses
}
