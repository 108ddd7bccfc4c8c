//! The rewrites of floats that may change a result. None looks at a device, so no device changes one.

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

/// `None` if nothing is allowed. `contract` tiles a design with `fma`.
pub fn fast_math(design: &Design, allowed: FastMath, contract: fn(&Design) -> Design) -> Option<Design> {
    if allowed == FastMath::default() {
        return None;
    }
    let design = if allowed.reassociate { reassociate(design) } else { simplify(design) };
    Some(match allowed.fuse {
        // A large design's sums are spread over time and over units, so no one place sees all their exponents.
        true if design.is_large() => fuse::flush(&contract(&design)),
        true => fuse::fuse(&design),
        false => contract(&design),
    })
}

/// All that [`FastMath::reassociate`] allows, short of contraction.
pub fn reassociate(design: &Design) -> Design {
    simplify(&reorder_floats(&signs::absorb(&reciprocal::share(&simplify(design)))))
}
