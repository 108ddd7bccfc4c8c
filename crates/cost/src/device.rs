//! Device files. `docs/devices.md` describes the format.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tybec_ir::target::{Curve, DspShape, MemoryRules, Picos, Primitive, Target};

use crate::Area;

const FORMAT: u32 = 1;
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
    pub(crate) lut_inputs: u32,
    /// What routing in a whole design adds to each measured delay.
    #[serde(default)]
    congestion_ps: Picos,
    pub flow: Flow,
    pub capacity: Area,
    dsp: Dsp,
    pub(crate) memory: Memory,
    pub(crate) measured: Measured,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Ecp5,
    Xc7,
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

/// The part of a device file that calibration writes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    pub register_ps: Picos,
    pub block_read_ps: Picos,
    pub distributed_read_ps: Picos,
    /// By [`Primitive::name`]: points `(bits, LUTs, picoseconds)`.
    pub primitives: BTreeMap<String, Vec<(u32, u32, Picos)>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceError {
    pub message: String,
    pub bytes: Option<Range<usize>>,
}

impl Device {
    pub const DEFAULT: &str = "ecp5-85f";

    /// The name and the text of each device that is built in.
    pub const BUILT_IN: [(&str, &str); 2] = [
        ("ecp5-85f", include_str!("../devices/ecp5-85f.toml")),
        ("xc7k325t", include_str!("../devices/xc7k325t.toml")),
    ];

    pub fn built_in(name: &str) -> Option<Device> {
        let (_, text) = Device::BUILT_IN.iter().find(|known| known.0.eq_ignore_ascii_case(name))?;
        Some(Device::parse(text).expect("built-in devices are tested"))
    }

    pub fn parse(text: &str) -> Result<Device, DeviceError> {
        let device: Device = toml::from_str(text)
            .map_err(|error| DeviceError { message: error.message().into(), bytes: error.span() })?;
        let Some((key, rule)) = device.broken_rule() else { return Ok(device) };
        let at =
            text.find(&format!("\n{key} ")).map(|newline| newline + 1).or(text.starts_with(key).then_some(0));
        Err(DeviceError {
            message: format!("`{key}` must be {rule}"),
            bytes: at.map(|start| start..start + key.len()),
        })
    }

    fn broken_rule(&self) -> Option<(&str, &str)> {
        let Device { dsp, memory, measured, .. } = self;
        let is_delay = |picos: &Picos| (1..=MAX_PICOS).contains(picos);
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let rules = [
            ("format", self.format == FORMAT, "1; a later format needs a later tybec"),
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
                memory.distributed_shapes.iter().map(|shape| shape.depth.min(shape.bits)).min() > Some(0),
                "a list with no zero in it",
            ),
            (
                "block_shapes",
                memory.block_shapes.iter().map(|shape| shape.0.min(shape.1)).min() > Some(0),
                "a list with no zero in it",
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
        rules.into_iter().chain(curves).find(|rule| !rule.1).map(|rule| (rule.0, rule.2))
    }

    /// What the optimiser and the scheduler need in order to build for this clock.
    pub fn target(&self, clock_mhz: f64) -> Target {
        let Device { dsp, memory, measured, .. } = self;
        Target {
            period: (1e6 / clock_mhz) as Picos,
            register_overhead: measured.register_ps,
            delays: self.curves(|point| point.2 + self.congestion_ps),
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
        let text = Device::BUILT_IN[0].1.replace("short_bits = 18", "short_bits = 0");
        assert_eq!(&text[Device::parse(&text).unwrap_err().bytes.unwrap()], "short_bits");
    }
}
