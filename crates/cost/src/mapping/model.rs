//! The figures that calibration fits.

use serde::{Deserialize, Serialize};

/// LUTs of one to seven inputs, and then those, of any size, that are on a critical path.
pub const LUT_CLASSES: usize = 8;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// What synthesis makes of a LUT of each class, on average.
    pub lut_weights: [f64; LUT_CLASSES],
    /// They can be fitted only where there is place and route.
    pub delays_ps: Option<Delays>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Delays {
    /// From the clock to a flip-flop's output, and its setup time.
    pub register: f64,
    pub lut: f64,
    /// For each input of a LUT past the fourth.
    pub wide_lut: f64,
    /// Into a carry chain and out of it, and along it for each bit.
    pub carry: f64,
    pub carry_bit: f64,
    pub dsp: f64,
    pub block_read: f64,
    pub distributed_read: f64,
    /// A net, and more for each doubling of its readers and of the design's LUTs.
    pub net: f64,
    pub net_fanout: f64,
    pub net_size: f64,
    /// More for a net to or from a DSP block, for each doubling of their number.
    pub net_dsps: f64,
    /// More for a net to a memory, and to a flip-flop's enable or reset.
    pub net_memory: f64,
    pub net_control: f64,
}

impl Model {
    pub fn logic_luts(&self, counts: &[u32; LUT_CLASSES]) -> f64 {
        counts.iter().zip(self.lut_weights).map(|(&count, weight)| f64::from(count) * weight).sum()
    }
}

impl Delays {
    pub(crate) fn are_within(mut self, most: f64) -> bool {
        self.register >= 1.0 && self.each_mut().iter().all(|delay| (0.0..=most).contains(&**delay))
    }

    pub fn each_mut(&mut self) -> [&mut f64; 14] {
        [
            &mut self.register,
            &mut self.lut,
            &mut self.wide_lut,
            &mut self.carry,
            &mut self.carry_bit,
            &mut self.dsp,
            &mut self.block_read,
            &mut self.distributed_read,
            &mut self.net,
            &mut self.net_fanout,
            &mut self.net_size,
            &mut self.net_dsps,
            &mut self.net_memory,
            &mut self.net_control,
        ]
    }
}
