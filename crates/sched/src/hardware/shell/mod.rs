//! The on-chip unit: memories round the core, a sequencer that runs its passes, and a port for the host.
//!
//! The core is held in reset between passes. In one it never stalls, so a pass takes a fixed number of cycles.

mod bus;
mod sequencer;
mod store;

use rustc_hash::FxHashMap;
use tybec_ir::netlist::{Role, Signal};
use tybec_ir::shell::Shell;
use tybec_ir::{Feed, Interface, Origin, Stream, Type, Value};

use self::bus::Request;
use self::sequencer::Phases;
use self::store::Store;
use super::wires::Wires;

/// The core's outputs, which are no ports here.
type Core = FxHashMap<Role, Value>;

/// Leaves lanes only to the memories whose streams all take whole rows of them, in order.
pub fn narrow_ports(interface: &mut Interface, feeds: &[Feed]) {
    for (input, output) in store::pairs(interface, feeds) {
        let reads = interface.reads.iter_mut().filter(|read| Some(read.array) == input);
        let writes = interface.writes.iter_mut().filter(|write| Some(write.array) == output);
        let streams: Vec<&mut Stream> = reads.chain(writes).collect();
        let lanes = streams.first().map_or(1, |stream| stream.lanes);
        if !streams.iter().all(|stream| (stream.lanes, stream.stride, stream.start % lanes) == (lanes, 1, 0))
        {
            streams.into_iter().for_each(|stream| stream.lanes = 1);
        }
    }
}

pub fn build(wires: &mut Wires, interface: &Interface, shell: &Shell, core: impl FnOnce(&mut Wires)) {
    let phases = Phases::new(wires, shell);
    let request = Request::new(wires, shell, phases.busy);
    let pairs = store::pairs(interface, &shell.iteration.feeds);
    let stores: Vec<Store> = pairs.iter().map(|&pair| Store::new(wires, interface, shell, pair)).collect();
    (0..interface.reads.len() as u32)
        .for_each(|read| wires.supply(Role::Read(read, Signal::Valid), wires.one));
    (0..interface.writes.len() as u32)
        .for_each(|write| wires.supply(Role::Write(write, Signal::Ready), wires.one));

    let ports = wires.netlist.ports.len();
    under(wires, phases.resting, core);
    let mut core: Core = wires.netlist.ports.drain(ports..).map(|port| (port.role, port.cell)).collect();
    wires.origin = Origin::NONE;
    // The core goes on into another run while its slowest output ends, so each output's beats stop at its last.
    let finish = |write: u32| {
        let [valid, last] = [Signal::Valid, Signal::Last].map(|signal| Role::Write(write, signal));
        let has_ended = wires.state(Type::BIT, 0, "has_ended");
        core.insert(valid, wires.and_not(core[&valid], has_ended));
        let ends = wires.and(core[&valid], core[&last]);
        under(wires, phases.resting, |wires| wires.drive(has_ended, wires.one, ends));
        has_ended
    };
    let ended: Vec<Value> = (0..interface.writes.len() as u32).map(finish).collect();
    let all_ended = wires.all(&ended);

    let mut words = vec![phases.sequence(wires, shell, interface, &request, &core, all_ended)];
    let contents: Vec<Value> =
        stores.iter().map(|store| store.connect(wires, &phases, &request, &core)).collect();
    let inputs = (0..interface.inputs.len()).map(|index| pairs.iter().position(|pair| pair.0 == Some(index)));
    let outputs =
        (0..interface.outputs.len()).map(|index| pairs.iter().position(|pair| pair.1 == Some(index)));
    words.extend(inputs.chain(outputs).map(|store| contents[store.expect("each array has a store")]));
    request.respond(wires, shell, &words);
}

/// Builds with another signal as the reset.
fn under(wires: &mut Wires, reset: Value, build: impl FnOnce(&mut Wires)) {
    let outer = std::mem::replace(&mut wires.reset, reset);
    build(wires);
    wires.reset = outer;
}

impl Wires<'_> {
    /// A flag, a cycle later.
    fn later(&mut self, flag: Value, label: &'static str) -> Value {
        let state = self.state(Type::BIT, 0, label);
        self.drive(state, flag, self.one);
        state
    }

    /// Drives a flag that stays as it was last set or cleared.
    fn latch(&mut self, flag: Value, sets: Value, clears: Value) {
        let changes = self.or(sets, clears);
        self.drive(flag, sets, changes);
    }
}
