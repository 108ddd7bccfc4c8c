//! Places operations in time, and builds the hardware that keeps to that schedule.
//!
//! A design is cut into single-rate *regions* (`partition`). A region is a pipeline that starts one
//! *tick* at a time. An operation that looks ahead works on an element some ticks after that element's
//! input arrived: its *skew* (`align`). Within a tick, each operation has a *stage* (`stages`). Regions
//! pass data through *channels*, sized from a periodic schedule (`channels`). `hardware` builds all that.
//!
//! The steps of a region may take turns at shared units. With too many for multiplexers to steer, the design goes to an
//! [`array`] instead.

mod align;
pub mod array;
mod channels;
mod groups;
mod hardware;
mod partition;
mod region;
mod sharing;
mod solve;
mod stages;

use tybec_ir::netlist::{Exit, Pace, Pipeline, Protocol, Span, Timetable};
use tybec_ir::shell::Shell;
use tybec_ir::target::Target;
use tybec_ir::units::Unit;
use tybec_ir::{Design, Origin, Stream, Value};

use crate::hardware::Schedule;
pub use crate::hardware::{Access, Wires, address_type, narrow_ports};
use crate::region::{Region, Step};
use crate::stages::Stages;

/// Why a design cannot be built as asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// With no back-pressure, these two inputs would have to arrive together.
    UnequalInputs(Origin, Origin),
    /// With no back-pressure, this work cannot keep up with the inputs.
    TooSlow { origin: Origin, cycles: u64, allowed: u64 },
    /// With no back-pressure, this offset would look past the next run.
    LooksTooFar(Origin),
    /// With no back-pressure, an endless input cannot wait for this finite stream to be ready.
    WaitsForTable(Origin),
    /// A buffer would have more entries than [`MAX_BUFFER`].
    BufferTooDeep(Origin, u64),
    /// No output is a whole number of video lines.
    NoFrame,
    /// A video line would end within a beat of this port, which has so many lanes.
    SplitLine(Origin, u32),
    /// An array's lanes do not divide its problems.
    UnevenLanes { problems: u32 },
    /// An array's values do not fit in local memories of this depth.
    MemoriesTooShallow(u32),
    /// An array's program has more bits than its platform allows.
    ProgramTooLong { bits: u64, allowed: u64 },
}

pub const MAX_BUFFER: u64 = 1 << 31;

/// Builds an expanded design as pipelines.
pub fn pipeline(
    design: &Design,
    units: &[Unit],
    target: &Target,
    protocol: Protocol,
    shell: Option<Shell>,
) -> Result<Pipeline, Refusal> {
    let interface = &design.interface;
    if protocol.line.is_some() && interface.writes.iter().all(|write| protocol.line_of(write).is_none()) {
        return Err(Refusal::NoFrame);
    }
    let splits_line =
        |port: &&Stream| protocol.line_of(port).is_some_and(|line| !line.is_multiple_of(port.lanes));
    if let Some(port) = interface.streams().find(splits_line) {
        return Err(Refusal::SplitLine(port.origin, port.lanes));
    }
    let (regions, transfers) = partition::partition(design, units, protocol)?;
    let is_endless = |region: usize| regions[region].length.is_endless();
    let table = transfers.iter().find(|transfer| is_endless(transfer.to) && !is_endless(transfer.from));
    if let Some(table) = table.filter(|_| protocol.no_stall) {
        return Err(Refusal::WaitsForTable(table.origin));
    }
    let regions =
        regions.into_iter().map(|region| align::align(region, &transfers)).collect::<Result<Vec<_>, _>>()?;
    let mut channels = channels::group(&regions, &transfers, target);
    let place =
        |region, channels: &channels::Channels| stages::place(region, design, units, target, channels);
    let mut stages: Vec<Stages> = regions.iter().map(|region| place(region, &channels)).collect();
    // A channel that turns out to need block RAM is slower to read, which moves its readers.
    let links = loop {
        let (links, slower) = channels.size(&regions, &stages, target, protocol)?;
        if slower.is_empty() {
            break links;
        }
        slower.into_iter().for_each(|region| stages[region] = place(&regions[region], &channels));
    };

    let mut exits = vec![Exit { region: 0, first: 0, latency: 0 }; interface.writes.len()];
    for (index, region) in regions.iter().enumerate() {
        for &sink in &region.ends {
            if let Step::Output { write, skew } = region.steps.op(sink) {
                exits[write as usize] =
                    Exit { region: index, first: skew.into(), latency: stages[index].depth };
            }
        }
    }
    let paces = regions.iter().zip(&stages).map(|(region, stages)| Pace {
        ticks: region.ticks(),
        interval: stages.interval,
        rounds: stages.rounds,
    });
    let timetable = Timetable { regions: paces.collect(), links, exits };
    let (interval, slowest) = bottleneck(&regions, &stages);
    let schedule =
        Schedule { interface, protocol, units, regions: &regions, stages: &stages, channels: &channels };
    Ok(Pipeline {
        netlist: hardware::build(schedule, target, &timetable, shell.as_ref()),
        shell,
        spans: spans(&regions, &stages),
        copies: 1,
        sharing: sharing::summary(interface, units, &regions, &stages),
        interface: interface.clone(),
        protocol,
        timetable,
        interval,
        slowest_loop: if interval > 1 {
            std::mem::take(&mut stages[slowest].slowest_loop)
        } else {
            Vec::new()
        },
    })
}

fn spans(regions: &[Region], stages: &[Stages]) -> Vec<Span> {
    const MAX_STEPS: usize = 1 << 19;
    if regions.iter().map(|region| region.steps.len()).sum::<usize>() > MAX_STEPS {
        return Vec::new();
    }
    let mut busy = Vec::new();
    for ((Region { steps, .. }, stages), region) in regions.iter().zip(stages).zip(0u32..) {
        let works = |&step: &Value| match steps.op(step) {
            Step::Logic(arith) => !arith.is_wiring(),
            step => !matches!(step, Step::Const(_)),
        };
        busy.extend(
            steps.values().filter(works).map(|step| (region, steps.origin(step), stages.of[step.position()])),
        );
    }
    busy.sort_unstable();
    let runs = busy.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1) && b.2 <= a.2 + 1);
    runs.map(|run| Span { region: run[0].0, origin: run[0].1, first: run[0].2, last: run[run.len() - 1].2 })
        .collect()
}

/// The cycles for each beat of the longest stream, and the region that sets them.
fn bottleneck(regions: &[Region], stages: &[Stages]) -> (u32, usize) {
    let is_endless = regions.iter().any(|region| region.length.is_endless());
    let elements = |index: usize| {
        let (length, (elements, per)) = (regions[index].length, regions[index].length.rate());
        if length.is_endless() == is_endless { elements as f64 / per as f64 } else { 0.0 }
    };
    let cycles = |index: usize| elements(index) * f64::from(stages[index].interval);
    let longest = (0..regions.len()).map(elements).fold(0.0, f64::max);
    let slowest = (0..regions.len()).max_by(|&a, &b| cycles(a).total_cmp(&cycles(b))).unwrap_or(0);
    ((cycles(slowest) / longest - 1e-9).ceil() as u32, slowest)
}
