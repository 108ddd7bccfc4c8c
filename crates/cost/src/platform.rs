//! Platform files: what an array is built on. `docs/units.md` describes the format.

use serde::Deserialize;
use tybec_ir::units::Platform;

use crate::file::{self, FORMAT, FileError};

pub const MAX_UNITS: u32 = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    #[serde(default)]
    units: ByKind,
    #[serde(default)]
    latency: ByKind,
    memory_depth: Option<u32>,
    read_ports: Option<u32>,
    buses: Option<u32>,
    window: Option<u32>,
    bus_latency: Option<u32>,
    program_bits: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ByKind {
    multiply_add: Option<u32>,
    divide: Option<u32>,
    square_root: Option<u32>,
    integer: Option<u32>,
    other: Option<u32>,
}

pub fn parse(text: &str) -> Result<Platform, FileError> {
    let File { format, units, latency, memory_depth, read_ports, buses, window, bus_latency, program_bits } =
        toml::from_str(text)?;
    let [counts, latencies] =
        [units, latency].map(|by| [by.multiply_add, by.divide, by.square_root, by.integer, by.other]);
    let within =
        |number: Option<u32>, least, most| number.is_none_or(|number| (least..=most).contains(&number));
    let rules = [
        ("format", format == FORMAT, file::FORMAT_RULE),
        ("units", counts.iter().all(|&count| within(count, 1, MAX_UNITS)), "from 1 to 1024 of each kind"),
        (
            "latency",
            latencies.iter().all(|&latency| within(latency, 1, 1000)),
            "from 1 to 1000 for each kind",
        ),
        ("memory_depth", within(memory_depth, 4, 1 << 24), "from 4 to 2^24"),
        ("read_ports", within(read_ports, 2, 8), "from 2 to 8"),
        ("buses", within(buses, 1, 512), "from 1 to 512"),
        (
            "window",
            within(window, 8, 256) && window.is_none_or(u32::is_power_of_two),
            "a power of two from 8 to 256",
        ),
        ("bus_latency", within(bus_latency, 1, 32), "from 1 to 32"),
    ];
    file::check(text, rules)?;
    Ok(Platform {
        counts,
        latencies,
        depth: memory_depth,
        read_ports,
        buses,
        window,
        bus_latency,
        program_bits,
    })
}
