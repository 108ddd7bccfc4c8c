//! The resources that a design takes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    /// Logic, carry, shift registers and LUT RAM.
    pub luts: u64,
    pub ffs: u64,
    pub dsps: u64,
    /// In the family's smallest block.
    pub brams: u64,
}

impl Area {
    pub const NAMES: [&str; 4] = ["LUTs", "flip-flops", "DSPs", "block RAMs"];

    pub fn to_array(self) -> [u64; 4] {
        [self.luts, self.ffs, self.dsps, self.brams]
    }

    pub fn from_array([luts, ffs, dsps, brams]: [u64; 4]) -> Area {
        Area { luts, ffs, dsps, brams }
    }

    /// Of each resource.
    pub fn shares(self, capacity: Area) -> [f64; 4] {
        std::array::from_fn(|nth| self.to_array()[nth] as f64 / (capacity.to_array()[nth] as f64).max(0.5))
    }

    pub fn fits(self, capacity: Area) -> bool {
        self.to_array().iter().zip(capacity.to_array()).all(|(&used, available)| used <= available)
    }
}

impl std::ops::Add for Area {
    type Output = Area;

    fn add(self, other: Area) -> Area {
        Area {
            luts: self.luts + other.luts,
            ffs: self.ffs + other.ffs,
            dsps: self.dsps + other.dsps,
            brams: self.brams + other.brams,
        }
    }
}
