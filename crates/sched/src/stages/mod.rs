//! Gives each step of a region a pipeline stage.
//!
//! Operations chain within a clock period. The depth is the least possible, a recurrence is modulo
//! scheduled at the shortest interval that fits it, and within those the register bits are minimised.

mod check;
mod earliest;
mod registers;
mod turns;

use std::collections::BTreeMap;

use tybec_ir::target::{MemoryKind, Picos, Primitive, Target};
use tybec_ir::units::Unit;
use tybec_ir::{Dag, Design, Origin, Range, Value};

pub use self::turns::Turn;
use crate::channels::Channels;
use crate::region::{Region, Step, Tap};

pub struct Stages {
    /// By step. Stage 0 is the cycle in which a tick starts.
    pub of: Vec<u32>,
    /// The stage that outputs leave from.
    pub depth: u32,
    /// The cycles between ticks.
    pub interval: u32,
    /// The statements on the recurrence that sets `interval`.
    pub slowest_loop: Vec<Origin>,
    /// Of the steps that share units.
    pub turns: BTreeMap<Value, Turn>,
    /// See [`tybec_ir::netlist::Pace`].
    pub rounds: u32,
}

/// The timing of a region's steps.
struct Model<'a> {
    steps: &'a Dag<Step>,
    budget: Picos,
    timings: Vec<Timing>,
}

#[derive(Clone, Copy, Default)]
struct Timing {
    /// What the step adds to a path through it, or that ends in it.
    delay: Picos,
    /// If paths start afresh at its result: how late in the cycle that is ready.
    restart: Option<Picos>,
    /// The `comb` call whose steps all share one stage.
    group: Option<u32>,
}

pub fn place(
    region: &Region,
    design: &Design,
    units: &[Unit],
    target: &Target,
    channels: &Channels,
) -> Stages {
    let (steps, budget) = (&region.steps, target.budget().max(1));
    let timing = |value| timing(steps, value, design, target, channels, budget);
    let mut model = Model { steps, budget, timings: steps.walk(0..steps.len(), |_| 0).map(timing).collect() };
    let mut stages = earliest::schedule(&mut model, units);
    registers::minimize(&model, &mut stages);
    debug_assert_eq!(check::faults(&model, units, &stages), Vec::<String>::new());
    stages
}

/// The cycles from a step's stage to the first in which its result can be read.
pub fn latency(step: Step) -> u32 {
    match step {
        Step::Unit { latency, .. } => latency,
        _ => matches!(step, Step::Rom(_) | Step::Receive { .. } | Step::Scalar { every_tick: false, .. })
            .into(),
    }
}

/// The kind of memory that holds a constant table.
pub fn rom_kind(entries: &[tybec_ir::Int], target: &Target) -> MemoryKind {
    target.memory.kind(entries.len() as u64, Range::around(entries.iter().cloned()).ty().bits())
}

fn timing(
    steps: &Dag<Step>,
    value: Value,
    design: &Design,
    target: &Target,
    channels: &Channels,
    budget: Picos,
) -> Timing {
    // LUT RAM is read before the register that holds its result; block RAM is read after.
    let memory = |kind| match kind {
        MemoryKind::Registers | MemoryKind::Distributed => (target.memory.distributed_read, 0),
        MemoryKind::Block => (0, target.memory.block_read),
    };
    let (delay, restart) = match steps.op(value) {
        Step::Logic(arith) => {
            let operands = steps
                .operands(value)
                .iter()
                .map(|&operand| (steps.ty(operand), matches!(steps.op(operand), Step::Const(_))));
            let delay = target.delay(Primitive::of(arith, steps.ty(value), operands));
            return Timing {
                delay,
                restart: None,
                group: design.combinational_call(steps.origin(value)).map(|call| call as u32),
            };
        }
        // Ports and control signals come late in their cycle, so only a register can take them.
        Step::Input { .. }
        | Step::Scalar { every_tick: true, .. }
        | Step::Counter { .. }
        | Step::Window { .. } => (0, budget),
        Step::Past { distance: 2.., tap: Tap::Carried } => (0, target.memory.distributed_read),
        Step::Const(_) | Step::Scalar { .. } | Step::Past { .. } | Step::Send { .. } => (0, 0),
        Step::Rom(table) => memory(rom_kind(steps.table(table), target)),
        Step::Receive { transfer, .. } => memory(channels.of(transfer).kind),
        // It leaves a whole cycle to the next module, or to the multiplexers before the unit.
        Step::Output { .. } | Step::Unit { .. } => (budget, 0),
        Step::Offset(_) => unreachable!("the region is aligned"),
    };
    Timing { delay, restart: Some(restart), group: None }
}

impl Model<'_> {
    fn timing(&self, value: Value) -> Timing {
        self.timings[value.position()]
    }

    /// Whether a path of these two parts needs a register between them. One slow step alone never does.
    fn overruns(&self, before: Picos, after: Picos) -> bool {
        before > 0 && after > 0 && before.saturating_add(after) > self.budget
    }

    /// The operands that exist in a stage. A constant is in all of them.
    fn inputs(&self, value: Value) -> impl Iterator<Item = Value> + Clone {
        self.steps
            .operands(value)
            .iter()
            .copied()
            .filter(|&operand| !matches!(self.steps.op(operand), Step::Const(_)))
    }

    /// How many stages before its operand's a step that closes a recurrence may be.
    fn allowance(&self, value: Value, interval: u32) -> Option<u32> {
        match self.steps.op(value) {
            Step::Past { distance, tap: Tap::Carried } => Some(distance.saturating_mul(interval) - 1),
            _ => None,
        }
    }

    /// The stages that a step may have, in a pipeline of this `depth`.
    fn bounds(&self, value: Value, depth: u32) -> (u32, u32) {
        match self.steps.op(value) {
            Step::Input { .. }
            | Step::Scalar { .. }
            | Step::Counter { .. }
            | Step::Window { .. }
            | Step::Const(_) => (0, 0),
            Step::Receive { .. } if self.steps.operands(value).is_empty() => (0, 0),
            Step::Output { .. } => (depth, depth),
            Step::Send { .. } | Step::Unit { .. } => (1, depth),
            Step::Logic(_) | Step::Past { .. } | Step::Rom(_) | Step::Receive { .. } | Step::Offset(_) => {
                (0, depth)
            }
        }
    }
}
