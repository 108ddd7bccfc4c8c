//! Independent problems, each of very many operations, on a fixed set of units that a program steers.
//!
//! A *tile* is a unit with a local memory, which takes all its results. Inputs and constants have *banks* of memory
//! too. In each cycle, a bank's *outlet* can put one word on a *bus*. Every tile keeps each bus's last few words in a
//! *window*, from which it reads its first two operands. The last comes from its own memory, or is *tapped* off a bus.
//!
//! `problem` finds the operations, `list` schedules them, `check` replays that, `program` encodes it, and `hardware`
//! builds the machine that plays it.

mod check;
mod hardware;
mod list;
mod machine;
mod memory;
mod network;
mod problem;
mod program;
mod schedule;

use std::sync::Arc;

use tybec_ir::netlist::{Pipeline, Protocol, Timetable};
use tybec_ir::shell::Shell;
use tybec_ir::target::Target;
use tybec_ir::units::{Array, Platform, Sharing, Unit, Usage};
use tybec_ir::{Design, Interface};

use self::machine::Machine;
use self::problem::Problem;
pub use self::problem::problems;
use self::program::Program;
use crate::Refusal;
use crate::hardware::{Wires, enclose};

/// What an array is asked to be.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Each has one lane, or one for each problem that the program steers at once.
    pub ports: &'a Arc<Interface>,
    pub lanes: u32,
    pub platform: &'a Platform,
    pub protocol: Protocol,
    pub shell: Option<&'a Shell>,
}

/// The design has [`problems`], and each of its operations is one of the `units`' or a negation.
pub fn build(
    design: &Design,
    units: &[Unit],
    request: Request,
    target: &Target,
) -> Result<Pipeline, Refusal> {
    let Request { ports, lanes, platform, protocol, shell } = request;
    let problem = Problem::new(design, units.len());
    if !problem.count.is_multiple_of(lanes) {
        return Err(Refusal::UnevenLanes { problems: problem.count });
    }
    let mut machine = Machine::new(&problem, units, request, target);
    let schedule = loop {
        match list::schedule(&problem, &machine) {
            Some(schedule) => break schedule,
            None if platform.depth.is_none() && (machine.depth as usize) < problem.tasks.len() => {
                machine.depth *= 2
            }
            None => return Err(Refusal::MemoriesTooShallow(machine.depth)),
        }
    };
    debug_assert_eq!(check::faults(design, &machine, &schedule), Vec::<String>::new());
    let program = Program::new(&machine, &schedule);
    if let Some(allowed) = platform.program_bits.filter(|&allowed| program.bits() > allowed) {
        return Err(Refusal::ProgramTooLong { bits: program.bits(), allowed });
    }

    let periods = u64::from(problem.count / lanes);
    let usage = |(unit, pool): (&Unit, usize)| Usage {
        function: unit.pool.function.clone(),
        units: machine.tiles.iter().filter(|&&tile| tile == pool).count() as u32 * lanes,
        latency: machine.latencies[pool],
        beats: problem.work[pool] * u64::from(problem.count),
    };
    let pools: Vec<Usage> = units.iter().zip(0..).map(usage).collect();
    let work = pools.iter().map(|pool| pool.beats.div_ceil(pool.units.into())).max().unwrap_or(0);
    let mut occupancy = vec![0; schedule.period as usize];
    schedule.issues.iter().for_each(|issue| occupancy[issue.cycle as usize] += lanes);
    // In a shell, each pass starts with a reset.
    let wait = if shell.is_some() { hardware::PRIMING } else { 0 };
    let [first, last] = schedule.output_cycles(&machine).map(|cycle| u64::from(cycle + wait));
    let array = Array {
        buses: machine.buses,
        bus_latency: machine.bus_latency,
        transfers: schedule.sends.len() as u64,
        depth: schedule.depths[..machine.tiles.len()].iter().copied().max().unwrap_or(0),
        memory_bits: schedule
            .depths
            .iter()
            .map(|&depth| u64::from(depth) * u64::from(machine.word_bits * lanes))
            .sum(),
        program_bits: program.bits(),
        output_cycles: [first, last + (periods - 1) * u64::from(schedule.period)],
    };
    // Beats that nothing reads may come after the last output.
    let needed = schedule.arrivals.iter().filter(|arrival| arrival.place.is_some());
    let needed = needed.map(|arrival| {
        ports.reads[arrival.port].beat_count(0) / periods * (periods - 1) + u64::from(arrival.cycle) + 1
    });
    let beats = needed.chain(ports.writes.iter().map(|write| write.beat_count(0))).max().unwrap_or(0);
    let bounds = [problem.longest_chain(&machine.latencies).into(), work, beats];
    let core = |wires: &mut Wires| hardware::build(wires, units, &machine, &schedule, &program);
    Ok(Pipeline {
        netlist: enclose(Wires::new(target, protocol, 0), ports, protocol, shell, core),
        interface: ports.clone(),
        protocol,
        shell: shell.cloned(),
        timetable: Timetable::default(),
        interval: (periods * u64::from(schedule.period)).div_ceil(ports.most_beats()) as u32,
        slowest_loop: Vec::new(),
        spans: Vec::new(),
        copies: machine.tiles.len() as u32 * lanes,
        sharing: Some(Sharing { pools, bounds, occupancy, array: Some(array) }),
    })
}
