//! Device files. `docs/devices.md` describes the format.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use tybec_ir::target::{Curve, DspHazards, DspShape, MemoryRules, Picos, Primitive, Target};

use crate::file::{self, FORMAT, FileError};
use crate::{Area, Delays, Model};

/// No delay in a device file may pass a microsecond.
const MAX_PICOS: Picos = 1_000_000;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    format: u32,
    pub name: String,
    /// Where the numbers come from.
    pub source: String,
    /// Whether the delays were measured after place and route.
    pub clock_checked: bool,
    #[serde(default = "usual_clock_mhz")]
    pub default_clock_mhz: f64,
    pub lut_inputs: u32,
    /// What routing in a whole design adds to each measured delay.
    #[serde(default)]
    pub congestion_ps: Picos,
    pub flow: Flow,
    pub capacity: Area,
    dsp: Dsp,
    pub(crate) memory: Memory,
    pub(crate) measured: Measured,
    /// Without one, estimates come from `measured` alone.
    pub model: Option<Model>,
}

/// How `tybec synth` builds for the device.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    pub family: Family,
    /// The part, for nextpnr, as in `--85k --package CABGA381 --speed 6`.
    pub part: Option<Part>,
    /// What calibration adds for each net if there is no place and route.
    #[serde(default)]
    pub routing_ps: Picos,
    /// What it takes for the blocks if Yosys has no delays for them.
    pub untimed_ps: Option<Untimed>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Untimed {
    pub multiply: Picos,
    pub block_read: Picos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Ecp5,
    Ice40,
    Xc7,
    /// Intel's adaptive logic modules.
    Alm,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub size: String,
    pub package: String,
    pub speed: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Dsp {
    long_bits: u32,
    short_bits: u32,
    signed_only: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Memory {
    pub shift_register_depth: Option<u32>,
    ram_delay_from: u32,
    distributed_depth: u32,
    distributed_bits: u32,
    pub distributed_shapes: Vec<LutRam>,
    /// `(depth, bits)` of the smallest block.
    pub block_shapes: Vec<(u32, u32)>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LutRam {
    pub depth: u32,
    pub bits: u32,
    pub luts: u32,
}

impl Memory {
    /// The shape that needs the fewest LUTs, those that choose between its banks included.
    pub fn distributed_shape(&self, depth: u32, bits: u64) -> &LutRam {
        let need =
            |shape: &&LutRam| shape.cost(depth, bits) + u64::from(depth.div_ceil(shape.depth) - 1) * bits / 2;
        self.distributed_shapes.iter().min_by_key(need).expect("only a device with LUT RAM is given any")
    }
}

impl LutRam {
    /// The LUTs that hold a memory.
    pub fn cost(&self, depth: u32, bits: u64) -> u64 {
        u64::from(depth.div_ceil(self.depth)) * bits.div_ceil(self.bits.into()) * u64::from(self.luts)
    }
}

/// The delays that the scheduler works with.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    pub register_ps: Picos,
    pub block_read_ps: Picos,
    pub distributed_read_ps: Picos,
    /// By [`Primitive::name`]: points `(bits, LUTs, picoseconds)`.
    pub primitives: BTreeMap<String, Vec<(u32, u32, Picos)>>,
}

fn usual_clock_mhz() -> f64 {
    100.0
}

impl Device {
    pub const CLOCKS_MHZ: RangeInclusive<f64> = 0.1..=2000.0;
    pub const DEFAULT: &str = "ecp5-85f";

    /// The name and the text of each device that is built in.
    pub const BUILT_IN: [(&str, &str); 6] = [
        ("ecp5-25f", include_str!("../devices/ecp5-25f.toml")),
        ("ecp5-85f", include_str!("../devices/ecp5-85f.toml")),
        ("ice40-up5k", include_str!("../devices/ice40-up5k.toml")),
        ("stratix-v-d5", include_str!("../devices/stratix-v-d5.toml")),
        ("xc7a100t", include_str!("../devices/xc7a100t.toml")),
        ("xc7k325t", include_str!("../devices/xc7k325t.toml")),
    ];

    pub fn built_in(name: &str) -> Option<Device> {
        Some(Device::parse(file::built_in(&Device::BUILT_IN, name)?).expect("built-in devices are tested"))
    }

    pub fn parse(text: &str) -> Result<Device, FileError> {
        let mut table: toml::Table = text.parse()?;
        if !table.contains_key("like") {
            return toml::from_str::<Device>(text)?.checked(text);
        }
        while let Some(like) = table.remove("like") {
            let base = like.as_str().and_then(|name| file::built_in(&Device::BUILT_IN, name));
            file::check(text, [("like", base.is_some(), "the name of a built-in device")])?;
            file::inherit(&mut table, base.unwrap_or_default().parse()?);
        }
        // The merged table has no places, but its error names a key.
        let device: Device = table.try_into().map_err(|error: toml::de::Error| {
            let message = error.to_string();
            let mut keys = message.split('`').skip(1).step_by(2).filter_map(|path| path.rsplit('.').next());
            FileError { bytes: keys.find_map(|key| file::locate(text, key)), message: error.message().into() }
        })?;
        device.checked(text)
    }

    fn checked(self, text: &str) -> Result<Device, FileError> {
        let Device { dsp, memory, measured, .. } = &self;
        let is_delay = |picos: &Picos| (1..=MAX_PICOS).contains(picos);
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let rules = [
            ("format", self.format == FORMAT, file::FORMAT_RULE),
            ("default_clock_mhz", Device::CLOCKS_MHZ.contains(&self.default_clock_mhz), "from 0.1 to 2000"),
            ("lut_inputs", (3..=8).contains(&self.lut_inputs), "from 3 to 8"),
            ("congestion_ps", self.congestion_ps <= MAX_PICOS, "at most 1000000"),
            (
                "part",
                self.flow.part.iter().all(|part| is_word(&part.size) && is_word(&part.package)),
                "letters, digits and `-`",
            ),
            ("short_bits", (8..=dsp.long_bits).contains(&dsp.short_bits), "from 8 to `long_bits`"),
            ("long_bits", dsp.long_bits <= 64, "at most 64"),
            ("shift_register_depth", memory.shift_register_depth != Some(0), "at least 1"),
            ("ram_delay_from", (3..=256).contains(&memory.ram_delay_from), "from 3 to 256"),
            ("distributed_depth", memory.distributed_depth >= 4, "at least 4"),
            (
                "distributed_shapes",
                memory.distributed_shapes.iter().all(|shape| shape.depth.min(shape.bits) > 0),
                "a list with no zero in it",
            ),
            (
                "block_shapes",
                memory.block_shapes.iter().map(|shape| shape.0.min(shape.1)).min() > Some(0),
                "a list with no zero in it",
            ),
            (
                "lut_weights",
                self.model
                    .iter()
                    .flat_map(|model| model.lut_weights)
                    .all(|weight| (0.0..=100.0).contains(&weight)),
                "from 0 to 100",
            ),
            (
                "delays_ps",
                self.delays().is_none_or(|delays| delays.are_within(MAX_PICOS.into())),
                "from 0 to 1000000, and `register` at least 1",
            ),
            ("register_ps", is_delay(&measured.register_ps), "from 1 to 1000000"),
            ("block_read_ps", is_delay(&measured.block_read_ps), "from 1 to 1000000"),
            ("distributed_read_ps", is_delay(&measured.distributed_read_ps), "from 1 to 1000000"),
        ];
        let curves = Primitive::ALL.map(|primitive| {
            let points = measured.primitives.get(primitive.name()).map_or(&[][..], Vec::as_slice);
            let is_sound = !points.is_empty()
                && points.is_sorted_by(|a, b| a.0 < b.0)
                && points.iter().all(|point| is_delay(&point.2));
            (
                primitive.name(),
                is_sound,
                "a list of [bits, LUTs, picoseconds] in `[measured.primitives]`, by rising bits",
            )
        });
        file::check(text, rules.into_iter().chain(curves)).map(|()| self)
    }

    pub(crate) fn delays(&self) -> Option<&Delays> {
        self.model.as_ref()?.delays_ps.as_ref()
    }

    /// What the optimiser and the scheduler need in order to build for this clock.
    /// Of all its block RAM.
    pub fn memory_bits(&self) -> u64 {
        self.capacity.brams
            * self
                .memory
                .block_shapes
                .iter()
                .map(|&(depth, bits)| u64::from(depth) * u64::from(bits))
                .max()
                .unwrap_or(0)
    }

    pub fn target(&self, clock_mhz: f64) -> Target {
        let Device { dsp, memory, measured, .. } = self;
        let mut delays = self.curves(|point| point.2 + self.congestion_ps);
        // Flags merge into their neighbours' LUTs, each of which holds a tree of such gates.
        if let [(1, flag), _, ..] = &mut delays[Primitive::Logic as usize].0[..] {
            *flag /= f64::from(self.lut_inputs).log2();
        }
        Target {
            period: (1e6 / clock_mhz) as Picos,
            register_overhead: measured.register_ps,
            delays,
            compares_by_subtracting: self.flow.family == Family::Ecp5,
            multiplies_in_logic: false,
            hazards: DspHazards {
                cascades: self.flow.family == Family::Xc7,
                carry_bits: (self.flow.family == Family::Ice40).then_some(33),
            },
            dsp: DspShape {
                long_bits: dsp.long_bits,
                short_bits: dsp.short_bits,
                signed_only: dsp.signed_only,
            },
            memory: MemoryRules {
                ram_delay_from: memory.ram_delay_from,
                distributed_depth: memory.distributed_depth,
                distributed_bank: memory
                    .distributed_shapes
                    .iter()
                    .map(|shape| shape.depth)
                    .min()
                    .unwrap_or(0),
                distributed_bits: memory.distributed_bits,
                blocks: self.capacity.brams,
                block_shapes: memory.block_shapes.clone(),
                block_read: measured.block_read_ps + self.congestion_ps,
                distributed_read: measured.distributed_read_ps + self.congestion_ps,
            },
        }
    }

    pub(crate) fn curves(&self, figure: impl Fn(&(u32, u32, Picos)) -> u32) -> [Curve; Primitive::ALL.len()] {
        let points = |primitive: Primitive| self.measured.primitives[primitive.name()].iter();
        Primitive::ALL
            .map(|primitive| Curve(points(primitive).map(|point| (point.0, figure(point).into())).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_devices_go_by_their_own_names() {
        for (name, text) in Device::BUILT_IN {
            assert_eq!(Device::parse(text).unwrap().name, name);
        }
    }

    #[test]
    fn a_value_out_of_range_is_pointed_at() {
        let text = Device::BUILT_IN[1].1.replace("short_bits = 18", "short_bits = 0");
        assert_eq!(&text[Device::parse(&text).unwrap_err().bytes.unwrap()], "short_bits");
    }
}
