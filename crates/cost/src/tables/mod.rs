//! An estimate from the measured primitives alone: rough, but as quick as a walk over the cells.
//!
//! It serves for netlists too large to map, and for devices with no fitted model.

mod area;
mod packing;
mod timing;

pub use area::by_origin;
pub use packing::pack;
pub use timing::longest_path;

/// Synthesis leaves a shorter delay as flip-flops.
pub const SHORTEST_SHIFT_REGISTER: u32 = 3;
