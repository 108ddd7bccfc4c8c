//! The choices that a file may make, which the command line can override.

use tybec_ir::Cond;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pins {
    pub lanes: Option<u32>,
    pub units: Option<u32>,
    pub repetition: Repetition,
}

/// An [`Iteration`](tybec_ir::Iteration), by the names in the design.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repetition {
    /// With `None`, one pass.
    pub sweeps: Option<u32>,
    /// Each an output and the input that it feeds. With none, the only pairs that can be meant.
    pub feeds: Vec<(String, String)>,
    pub until: Option<Stop>,
}

/// An [`Until`](tybec_ir::Until), as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub output: String,
    pub cond: Cond,
    pub above: bool,
    pub bound: String,
    pub every: u32,
}

impl Repetition {
    /// With whatever `other` says in place of its own.
    pub fn under(self, other: Repetition) -> Repetition {
        let feeds = if other.feeds.is_empty() { self.feeds } else { other.feeds };
        Repetition { sweeps: other.sweeps.or(self.sweeps), feeds, until: other.until.or(self.until) }
    }
}
