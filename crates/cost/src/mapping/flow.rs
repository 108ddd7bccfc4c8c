//! What Yosys's flow does for each family, from its scripts and its cell libraries.

use crate::Family;

pub struct Flow {
    /// By number of inputs, from one: the cost that its LUT mapper works with, and the delay of each pin.
    pub luts: &'static [(f32, &'static [f32])],
    /// What it adds for the net before a LUT.
    pub wire: f32,
    /// The delays that it gives a DSP block and a block RAM.
    pub block_delays: (f32, f32),
    /// The delays that it gives a carry chain: into it and out of it, and for each bit.
    pub carry_delays: (f32, f32),
    pub chain: Chain,
    /// A narrower adder becomes plain logic.
    pub narrowest_chain: usize,
    /// Whether a flip-flop's reset works while it is not enabled.
    pub reset_wins: bool,
    /// Whether a flip-flop can be set as well as reset.
    pub can_set: bool,
    pub dsp: DspParts,
}

/// How a carry chain uses LUTs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chain {
    /// Cells of two bits, which hold nothing else.
    Pairs,
    /// A LUT for each bit that holds nothing else.
    Singles,
    /// A LUT for each sum that is read. An operand that is subtracted must be inverted first.
    Sums,
    /// The chain takes the exclusive or of the operands from plain logic.
    BesideLuts,
}

/// What a DSP block takes in from around a product.
pub struct DspParts {
    pub input_registers: usize,
    /// It has a register after the product, and an adder of so many bits with another.
    pub adder_bits: Option<usize>,
}

const BARE_MULTIPLIER: DspParts = DspParts { input_registers: 0, adder_bits: None };

pub fn of(family: Family) -> &'static Flow {
    match family {
        Family::Ecp5 => &Flow {
            luts: &[
                (1.0, &[141.0]),
                (1.0, &[141.0, 275.0]),
                (1.0, &[141.0, 275.0, 379.0]),
                (1.0, &[141.0, 275.0, 379.0, 379.0]),
                (2.0, &[151.0, 239.0, 373.0, 477.0, 477.0]),
                (4.0, &[148.0, 292.0, 380.0, 514.0, 618.0, 618.0]),
                (8.0, &[148.0, 289.0, 433.0, 521.0, 655.0, 759.0, 759.0]),
            ],
            wire: 300.0,
            block_delays: (0.0, 0.0),
            carry_delays: (730.0, 21.5),
            chain: Chain::Pairs,
            narrowest_chain: 5,
            reset_wins: true,
            can_set: true,
            dsp: BARE_MULTIPLIER,
        },
        Family::Ice40 => &Flow {
            luts: &[
                (1.0, &[316.0]),
                (1.0, &[316.0, 379.0]),
                (1.0, &[316.0, 379.0, 400.0]),
                (1.0, &[316.0, 379.0, 400.0, 449.0]),
            ],
            wire: 250.0,
            block_delays: (0.0, 2146.0),
            carry_delays: (570.0, 126.0),
            chain: Chain::Sums,
            narrowest_chain: 3,
            reset_wins: false,
            can_set: true,
            dsp: DspParts { input_registers: 1, adder_bits: Some(33) },
        },
        Family::Xc7 => &Flow {
            luts: &[
                (1.0, &[127.0]),
                (2.0, &[127.0, 238.0]),
                (3.0, &[127.0, 238.0, 407.0]),
                (3.0, &[127.0, 238.0, 407.0, 472.0]),
                (3.0, &[127.0, 238.0, 407.0, 472.0, 631.0]),
                (5.0, &[127.0, 238.0, 407.0, 472.0, 631.0, 642.0]),
                (10.0, &[470.0, 524.0, 635.0, 804.0, 869.0, 1028.0, 1039.0]),
            ],
            wire: 300.0,
            block_delays: (2500.0, 2150.0),
            carry_delays: (700.0, 28.5),
            chain: Chain::BesideLuts,
            narrowest_chain: 3,
            reset_wins: true,
            can_set: true,
            dsp: DspParts { input_registers: 2, adder_bits: Some(48) },
        },
        Family::Alm => &Flow {
            luts: &[
                (1.0, &[97.0]),
                (1.0, &[97.0, 400.0]),
                (1.0, &[97.0, 400.0, 510.0]),
                (1.0, &[97.0, 400.0, 510.0, 512.0]),
                (1.0, &[97.0, 400.0, 510.0, 512.0, 583.0]),
                (2.0, &[97.0, 400.0, 510.0, 512.0, 583.0, 605.0]),
            ],
            wire: 600.0,
            block_delays: (3500.0, 1000.0),
            carry_delays: (1400.0, 36.0),
            chain: Chain::Singles,
            narrowest_chain: 1,
            reset_wins: false,
            can_set: false,
            dsp: BARE_MULTIPLIER,
        },
    }
}
