//! Builds the netlist of a scheduled design.

mod banks;
mod control;
mod datapath;
mod handshake;
mod instance;
mod link;
mod shell;
mod storage;
mod wires;

use tybec_ir::Interface;
use tybec_ir::netlist::{Netlist, Protocol, Timetable};
use tybec_ir::shell::Shell;
use tybec_ir::target::Target;
use tybec_ir::units::Unit;

pub use self::instance::Instance;
use self::link::LinkState;
pub use self::shell::narrow_ports;
pub use self::storage::{Access, address_type};
pub use self::wires::Wires;
use crate::channels::Channels;
use crate::region::Region;
use crate::stages::Stages;

/// Everything that was decided before any cell is made.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub interface: &'a Interface,
    pub protocol: Protocol,
    pub units: &'a [Unit],
    pub regions: &'a [Region],
    pub stages: &'a [Stages],
    pub channels: &'a Channels,
}

pub fn build(schedule: Schedule, target: &Target, timetable: &Timetable, shell: Option<&Shell>) -> Netlist {
    let Schedule { interface, protocol, regions, .. } = schedule;
    let wires =
        Wires::new(target, protocol, 2 * regions.iter().map(|region| region.steps.len()).sum::<usize>());
    let netlist = enclose(wires, interface, protocol, shell, |wires| core(wires, schedule, timetable));
    if interface.streams().any(|stream| stream.lanes > 1) { banks::join(netlist) } else { netlist }
}

/// Gives a core its ports, or puts it in a shell.
pub fn enclose(
    mut wires: Wires,
    interface: &Interface,
    protocol: Protocol,
    shell: Option<&Shell>,
    core: impl FnOnce(&mut Wires),
) -> Netlist {
    match shell {
        Some(shell) => shell::build(&mut wires, interface, shell, core),
        None => {
            wires.open_streams(interface, protocol);
            core(&mut wires);
        }
    }
    wires.finish()
}

fn core(wires: &mut Wires, schedule: Schedule, timetable: &Timetable) {
    let mut links: Vec<LinkState> =
        timetable.links.iter().map(|link| LinkState::new(wires, link.capacity)).collect();
    for region in 0..schedule.regions.len() {
        let control = handshake::build(wires, schedule, region, &mut links);
        datapath::build(wires, schedule, region, control, &mut links);
    }
    links.iter().for_each(|link| link.finish(wires));
}
