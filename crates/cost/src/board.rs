//! Board files: a device, and how fast data reaches it. `docs/devices.md` describes the format.

use serde::Deserialize;
use tybec_ir::{Interface, Stream};

use crate::file::{self, FORMAT, FileError};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    format: u32,
    pub name: String,
    /// A built-in device's name, or a path from the board's file.
    pub device: String,
    /// Where the numbers come from.
    pub source: String,
    pub host_gb_s: f64,
    pub dram_gb_s: Option<f64>,
}

/// What sets the time that a run takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Compute,
    Dram,
    Host,
}

/// The data of one run, on its way between the core and where it lives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traffic {
    pub through: Limit,
    pub bytes: u64,
    pub gb_s: f64,
}

impl Board {
    /// The name and the text of each board that is built in.
    pub const BUILT_IN: [(&str, &str); 5] = [
        ("arty-a7", include_str!("../boards/arty-a7.toml")),
        ("icebreaker", include_str!("../boards/icebreaker.toml")),
        ("kc705", include_str!("../boards/kc705.toml")),
        ("pcie-385n", include_str!("../boards/pcie-385n.toml")),
        ("ulx3s", include_str!("../boards/ulx3s.toml")),
    ];

    pub fn built_in(name: &str) -> Option<Board> {
        Some(Board::parse(file::built_in(&Board::BUILT_IN, name)?).expect("built-in boards are tested"))
    }

    pub fn parse(text: &str) -> Result<Board, FileError> {
        let board: Board = toml::from_str(text)?;
        let is_rate = |rate: f64| (1e-9..=1e6).contains(&rate);
        let rules = [
            ("format", board.format == FORMAT, file::FORMAT_RULE),
            ("host_gb_s", is_rate(board.host_gb_s), "from 1e-9 to 1e6"),
            ("dram_gb_s", board.dram_gb_s.is_none_or(is_rate), "from 1e-9 to 1e6"),
        ];
        file::check(text, rules).map(|()| board)
    }

    /// The data lives in the board's DRAM, or on the host if there is none.
    pub fn traffic(&self, interface: &Interface) -> Traffic {
        let horizon = interface.nominal_horizon();
        let size =
            |stream: &Stream| stream.length.elements(horizon) * u64::from(stream.ty.storage_bits() / 8);
        let (through, gb_s) =
            self.dram_gb_s.map_or((Limit::Host, self.host_gb_s), |rate| (Limit::Dram, rate));
        Traffic { through, bytes: interface.reads.iter().chain(&interface.writes).map(size).sum(), gb_s }
    }
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Limit::Compute => "compute",
            Limit::Dram => "dram",
            Limit::Host => "host",
        }
    }
}

#[test]
fn built_in_boards_go_by_their_own_names_and_have_devices() {
    for (name, text) in Board::BUILT_IN {
        let board = Board::parse(text).unwrap();
        assert!(board.name == name && crate::Device::built_in(&board.device).is_some(), "{name}");
    }
}
