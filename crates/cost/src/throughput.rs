//! Sweeps a second, and the wall that stops them.

use tybec_ir::{Interface, Stream};

use crate::Board;

/// The system round the core.
#[derive(Clone, Debug, PartialEq)]
pub struct Deployment {
    pub board: Option<Board>,
    /// With `None`, the board's DRAM, or the host if it has none.
    pub home: Option<Home>,
    /// How many configurations of the device a pass needs, and the seconds to load each.
    pub configurations: u32,
    pub reconfiguration_time: f64,
}

/// Where the data lives between passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Host,
    Dram,
    Chip,
}

/// What sets the time that a pass takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Compute,
    Dram,
    Host,
}

/// The data of one pass, on its way between the core and where it lives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traffic {
    pub through: Limit,
    pub bytes: u64,
    pub gb_s: f64,
}

/// Rates are in sweeps a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Throughput {
    pub ewgt: f64,
    pub limit: Limit,
    /// What each would allow by itself, wherever the data lives.
    pub compute_wall: f64,
    pub dram_wall: Option<f64>,
    pub host_wall: Option<f64>,
}

/// The terms of the TyTra paper's formula for throughput, under its names. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct EwgtTerms {
    #[serde(rename = "L")]
    pub lanes: u32,
    #[serde(rename = "DV")]
    pub vector_width: u32,
    #[serde(rename = "NR")]
    pub configurations: u32,
    #[serde(rename = "TR")]
    pub reconfiguration_time: f64,
    #[serde(rename = "NI")]
    pub instructions: u32,
    #[serde(rename = "Nto")]
    pub ticks_per_instruction: u32,
    #[serde(rename = "T")]
    pub period: f64,
    #[serde(rename = "P")]
    pub pipeline_depth: u64,
    #[serde(rename = "I")]
    pub work_items: u64,
}

impl Default for Deployment {
    fn default() -> Self {
        Deployment { board: None, home: None, configurations: 1, reconfiguration_time: 0.0 }
    }
}

impl Deployment {
    /// `None` with no board, unless the data is on the chip.
    pub fn home(&self) -> Option<Home> {
        self.home.or(self.board.as_ref().map(|board| board.dram_gb_s.map_or(Home::Host, |_| Home::Dram)))
    }

    pub fn traffic(&self, interface: &Interface) -> Option<Traffic> {
        self.traffic_from(self.home()?, interface)
    }

    fn traffic_from(&self, home: Home, interface: &Interface) -> Option<Traffic> {
        let (board, horizon) = (self.board.as_ref()?, interface.nominal_horizon());
        let (through, gb_s) = match home {
            Home::Host => (Limit::Host, board.host_gb_s),
            Home::Dram => (Limit::Dram, board.dram_gb_s?),
            Home::Chip => return None,
        };
        // A burst brings the elements that a stride skips, too.
        let bytes = |stream: &Stream| {
            let size = u64::from(stream.ty.storage_bits() / 8);
            let each = (size * stream.stride.unsigned_abs()).min(board.burst_bytes.into()).max(size);
            stream.length.elements(horizon) * each
        };
        Some(Traffic { through, bytes: interface.streams().map(bytes).sum(), gb_s })
    }

    /// For a core that does so many `sweeps` in a pass of so many `cycles`. Data moves while it computes.
    pub fn throughput(&self, interface: &Interface, sweeps: u32, cycles: u64, clock_mhz: f64) -> Throughput {
        let rate = |seconds: f64| {
            f64::from(sweeps) / (f64::from(self.configurations) * (self.reconfiguration_time + seconds))
        };
        let moved = |traffic: Traffic| rate(traffic.bytes as f64 / (traffic.gb_s * 1e9));
        let compute_wall = rate(cycles as f64 / (clock_mhz * 1e6));
        let fed = self.traffic(interface).map(|traffic| (moved(traffic), traffic.through));
        let (ewgt, limit) = fed.filter(|fed| fed.0 < compute_wall).unwrap_or((compute_wall, Limit::Compute));
        let [dram_wall, host_wall] =
            [Home::Dram, Home::Host].map(|home| self.traffic_from(home, interface).map(moved));
        Throughput { ewgt, limit, compute_wall, dram_wall, host_wall }
    }
}

impl Home {
    pub const ALL: [Home; 3] = [Home::Host, Home::Dram, Home::Chip];

    pub fn name(self) -> &'static str {
        match self {
            Home::Host => "host",
            Home::Dram => "dram",
            Home::Chip => "onchip",
        }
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

impl EwgtTerms {
    pub fn ewgt(&self) -> f64 {
        let cycles = f64::from(self.instructions)
            * f64::from(self.ticks_per_instruction)
            * (self.pipeline_depth + self.work_items) as f64;
        f64::from(self.lanes * self.vector_width)
            / (f64::from(self.configurations) * (self.reconfiguration_time + cycles * self.period))
    }
}

/// Table I gives 1,746 cycles for one lane. It states no clock, but its figures imply a period of 3 ns.
#[test]
fn the_papers_terms_give_its_estimates() {
    let one_lane = EwgtTerms {
        lanes: 1,
        vector_width: 1,
        configurations: 1,
        reconfiguration_time: 0.0,
        instructions: 1,
        ticks_per_instruction: 1,
        period: 3e-9,
        pipeline_depth: 18,
        work_items: 1728,
    };
    let thousands = |terms: EwgtTerms| (terms.ewgt() / 1e3) as u32;
    assert_eq!([one_lane, EwgtTerms { lanes: 4, ..one_lane }].map(thousands), [190, 763]);
    // 2 * 3 / (4 * (0.001 + 5 * 2 * 3e-9 * 1746)) is 1,425.3.
    let every_term = EwgtTerms {
        lanes: 2,
        vector_width: 3,
        configurations: 4,
        reconfiguration_time: 1e-3,
        instructions: 5,
        ticks_per_instruction: 2,
        ..one_lane
    };
    assert_eq!(every_term.ewgt() as u32, 1425);
}
