//! The rewrites of floats that may change a result. None looks at a device, so no device changes one.

mod contract;
mod fuse;
mod reciprocal;
mod signs;

use tybec_ir::Design;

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
        design = simplify(&reorder_floats(&signs::absorb(&reciprocal::share(&design))));
    }
    Some(match allowed.fuse {
        // A large design's sums are spread over time and over units, so no one place sees all their exponents.
        true if design.is_large() => fuse::flush(&contract::contract(&design)),
        true => fuse::fuse(&design),
        false => contract::contract(&design),
    })
}
