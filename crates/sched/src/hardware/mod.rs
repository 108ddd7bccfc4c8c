//! Builds the netlist of a scheduled design.

mod control;
mod datapath;
mod handshake;
mod link;
mod storage;
mod wires;

use tybec_ir::Interface;
use tybec_ir::netlist::{Netlist, Protocol, Timetable};
use tybec_ir::target::Target;

use self::link::LinkState;
use self::wires::Wires;
use crate::channels::Channels;
use crate::region::Region;
use crate::stages::Stages;

/// Everything that was decided before any cell is made.
#[derive(Clone, Copy)]
struct Schedule<'a> {
    interface: &'a Interface,
    protocol: Protocol,
    regions: &'a [Region],
    stages: &'a [Stages],
    channels: &'a Channels,
}

pub fn build(
    interface: &Interface,
    target: &Target,
    protocol: Protocol,
    regions: &[Region],
    stages: &[Stages],
    channels: &Channels,
    timetable: &Timetable,
) -> Netlist {
    let schedule = Schedule { interface, protocol, regions, stages, channels };
    let mut wires = Wires::new(
        target,
        interface,
        protocol,
        2 * regions.iter().map(|region| region.steps.len()).sum::<usize>(),
    );
    let mut links: Vec<LinkState> =
        timetable.links.iter().map(|link| LinkState::new(&mut wires, link.capacity)).collect();
    for region in 0..regions.len() {
        let control = handshake::build(&mut wires, schedule, region, &mut links);
        datapath::build(&mut wires, schedule, region, control, &mut links);
    }
    links.iter().for_each(|link| link.finish(&mut wires));
    wires.finish()
}
