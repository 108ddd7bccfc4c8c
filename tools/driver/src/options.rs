//! Everything about a build but its text.

use std::sync::Arc;

use tybec_cost::{Deployment, Device, Home};
use tybec_frontend::{Pins, Repetition};
use tybec_ir::netlist::Protocol;
use tybec_ir::target::Target;
use tybec_ir::units::Platform;
use tybec_isel::{InstructionSet, Objective, Tiling};
use tybec_opt::FastMath;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The optional passes to leave out. None of them changes a result.
    pub skipped: Vec<Pass>,
    pub fast_math: FastMath,
    pub device: Device,
    /// The instructions that the C uses, and what the choice among them keeps small.
    pub isa: Option<Arc<InstructionSet>>,
    pub objective: Objective,
    pub deployment: Deployment,
    pub variant: Variant,
    pub platform: Platform,
    pub protocol: Protocol,
    pub repetition: Repetition,
}

/// The shape of the hardware. No choice here changes a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    pub lanes: u32,
    /// The sweeps in one pass over memory.
    pub chain: u32,
    /// The most units of each function in a lane. With `None`, only `seq` calls share any.
    pub units: Option<u32>,
    pub clock_mhz: f64,
    pub multipliers: Multipliers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Multipliers {
    Dsp,
    Lut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Simplify,
    Balance,
    Hoist,
    Trim,
}

impl Pass {
    pub const ALL: [Pass; 4] = [Pass::Simplify, Pass::Balance, Pass::Hoist, Pass::Trim];

    pub fn name(self) -> &'static str {
        match self {
            Pass::Simplify => "simplify",
            Pass::Balance => "balance",
            Pass::Hoist => "hoist",
            Pass::Trim => "trim",
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        let device = Device::built_in(Device::DEFAULT).expect("the default device is built in");
        Options {
            skipped: Vec::new(),
            fast_math: FastMath::default(),
            variant: Variant {
                lanes: 1,
                chain: 1,
                units: None,
                clock_mhz: device.default_clock_mhz,
                multipliers: Multipliers::Dsp,
            },
            device,
            isa: None,
            objective: Objective::default(),
            deployment: Deployment::default(),
            repetition: Repetition::default(),
            platform: Platform::default(),
            protocol: Protocol::default(),
        }
    }
}

impl Options {
    pub fn has_shell(&self) -> bool {
        self.deployment.home == Some(Home::Chip)
    }

    /// With the lanes that a file pins, and its units and iteration wherever these options say nothing.
    pub fn pinned(self, pins: &Pins) -> Options {
        let units = self.variant.units.or(pins.units.filter(|_| !self.protocol.no_stall));
        let variant = Variant { lanes: pins.lanes.unwrap_or(self.variant.lanes), units, ..self.variant };
        Options { variant, repetition: pins.repetition.clone().under(self.repetition), ..self }
    }

    pub(crate) fn tiling(&self) -> Option<Tiling> {
        Some(Tiling { set: self.isa.clone()?, objective: self.objective })
    }

    /// The tiling, if it is allowed to change results.
    pub(crate) fn fusing(&self) -> Option<Tiling> {
        let rounds_once = |tiling: &Tiling| tiling.set.instructions.iter().any(|each| each.rounds_once);
        self.tiling().filter(|_| self.fast_math.reassociate && self.fast_math.fuse).filter(rounds_once)
    }

    pub fn with(&self, variant: Variant) -> Options {
        Options { variant, ..self.clone() }
    }

    pub(crate) fn target(&self, clock_mhz: f64) -> Target {
        Target {
            multiplies_in_logic: self.variant.multipliers == Multipliers::Lut,
            ..self.device.target(clock_mhz)
        }
    }
}

impl Variant {
    pub const MAX_LANES: u32 = tybec_opt::lanes::MAX_LANES;
    pub const MAX_UNITS: u32 = tybec_cost::platform::MAX_UNITS;
    pub const MAX_CHAIN: u32 = 256;
}

impl Multipliers {
    pub const ALL: [Multipliers; 2] = [Multipliers::Dsp, Multipliers::Lut];

    pub fn name(self) -> &'static str {
        match self {
            Multipliers::Dsp => "dsp",
            Multipliers::Lut => "lut",
        }
    }
}
