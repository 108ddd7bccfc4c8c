//! Board files: a device, and how fast data reaches it. `docs/devices.md` describes the format.

use serde::Deserialize;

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
    /// The least that one access moves.
    #[serde(default = "usual_burst")]
    pub burst_bytes: u32,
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
            ("burst_bytes", board.burst_bytes > 0, "at least 1"),
        ];
        file::check(text, rules).map(|()| board)
    }
}

fn usual_burst() -> u32 {
    64
}

#[test]
fn built_in_boards_go_by_their_own_names_and_have_devices() {
    for (name, text) in Board::BUILT_IN {
        let board = Board::parse(text).unwrap();
        assert!(board.name == name && crate::Device::built_in(&board.device).is_some(), "{name}");
    }
}
