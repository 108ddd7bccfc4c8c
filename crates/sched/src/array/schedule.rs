//! What every part of an array does in each cycle.
//!
//! Times are those of issue. A word that is sent at `t` is read at `t`, and can be an operand from `t + lead` on. A
//! local word is read at `t + lead - 1`. The result is written at `t + lead + latency`, and can be read a cycle later.

use tybec_ir::Value;

use super::machine::Machine;

/// The most operands of a unit.
pub const PORTS: usize = 3;
/// The port that a multiply-add accumulates through.
pub const LAST: usize = PORTS - 1;

/// Each list is in order of time.
#[derive(Default)]
pub struct Schedule {
    pub issues: Vec<Issue>,
    pub sends: Vec<Send>,
    pub arrivals: Vec<Arrival>,
    pub departures: Vec<Departure>,
    /// By bank: the words that it needs.
    pub depths: Vec<u32>,
    pub period: u32,
}

pub struct Issue {
    pub cycle: u32,
    pub tile: u16,
    pub sources: [Source; PORTS],
    pub is_negated: [bool; PORTS],
    pub result: Value,
    pub address: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// For the first two ports: a bus's number times the window's length, plus a place in that bus's window.
    Window(u32),
    /// For the last port: the word that is sent on this bus in the same cycle.
    Bus(u16),
    /// For the last port.
    Local(u32),
    Wired,
}

/// It also takes the next place in its bus's window, counting from the start of the period.
pub struct Send {
    pub cycle: u32,
    pub bus: u16,
    pub outlet: u32,
    pub address: u32,
}

/// One element of an input beat, which is written a cycle after it is taken.
pub struct Arrival {
    pub cycle: u32,
    pub port: usize,
    pub part: u32,
    pub lane: u32,
    /// The bank and the address, unless nothing reads it.
    pub place: Option<(usize, u32)>,
}

/// One element of an output beat. The beat is offered `lead + 1` cycles after its last part.
pub struct Departure {
    pub cycle: u32,
    pub port: usize,
    pub part: u32,
    pub lane: u32,
    pub bus: u16,
    pub is_negated: bool,
}

impl Schedule {
    /// Those of a period's first and last output beats.
    pub fn output_cycles(&self, machine: &Machine) -> [u32; 2] {
        let mut ends = self
            .departures
            .iter()
            .filter(|departure| departure.part + 1 == machine.ports.writes[departure.port].lanes);
        let first = ends.next().expect("a design has an output");
        [first, ends.next_back().unwrap_or(first)].map(|departure| departure.cycle + machine.lead() + 1)
    }
}
