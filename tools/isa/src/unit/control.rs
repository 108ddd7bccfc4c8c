//! The decoder, and the way from a command to its response.

use std::collections::BTreeMap;

use tybec_driver::ir::netlist::{Role, Signal};
use tybec_driver::ir::{Arith, Type, Value};
use tybec_sched::Wires;

use crate::{Extension, Instruction, Kind, Slot};

/// The unit is `idle`, then in `start` for a cycle, then `running`, then `responding`.
pub struct Control {
    idle: Value,
    pub start: Value,
    pub running: Value,
    responding: Value,
    /// Whether the running instruction has read all that it will.
    pub all_read: Value,
    accepts: Value,
    /// The instruction, and the integer registers that came with it.
    pub word: Value,
    pub integers: BTreeMap<Slot, Value>,
    /// By instruction: whether it is the one that runs.
    pub active: Vec<Value>,
}

/// A role says only which way a wire goes. Its number is that of its name.
#[derive(Default)]
pub struct Ports {
    pub names: Vec<String>,
}

impl Ports {
    pub fn input(&mut self, wires: &mut Wires, name: &str, bits: u32) -> Value {
        wires.add_input(Role::Read(self.number(name), Signal::Data), bits)
    }

    pub fn output(&mut self, wires: &mut Wires, name: &str, cell: Value) {
        wires.output(Role::Write(self.number(name), Signal::Data), cell);
    }

    fn number(&mut self, name: &str) -> u32 {
        self.names.push(name.into());
        self.names.len() as u32 - 1
    }
}

impl Control {
    pub fn open(wires: &mut Wires, ports: &mut Ports, extension: &Extension) -> Control {
        let [idle, start, running, responding, all_read] =
            [("idle", 1), ("start", 0), ("running", 0), ("responding", 0), ("all_read", 0)]
                .map(|(label, first)| wires.state(Type::BIT, first, label));
        let (offered, command) =
            (ports.input(wires, "command_valid", 1), ports.input(wires, "command_instruction", 32));
        let (accepts, is_ready) = (wires.and(offered, idle), wires.and_not(idle, wires.reset));
        ports.output(wires, "command_ready", is_ready);
        let is_read = |slot: &Slot| {
            let mut arguments = extension.instructions.iter().flat_map(Instruction::arguments);
            matches!(slot, Slot::First | Slot::Second)
                || arguments.any(|(_, operand)| operand.kind == Kind::Integer(*slot))
        };
        // Loading in every idle cycle keeps `command_valid` off the enables of all these.
        let integers = Slot::ALL.into_iter().filter(is_read).map(|slot| {
            let value = ports.input(wires, &format!("command_r{}", slot.suffix()), extension.xlen);
            (slot, wires.register(value, idle))
        });
        let (integers, word, is_between) =
            (integers.collect(), wires.register(command, idle), wires.or(idle, responding));
        let decode = |instruction: &Instruction| {
            let mask = wires.constant(wires.ty(command), instruction.encoding.mask);
            let fixed = wires.logic(Arith::And, wires.ty(command), &[command, mask]);
            let matches = wires.equals(fixed, instruction.encoding.bits.into());
            let (active, next) = (wires.state(Type::BIT, 0, "active"), wires.and(accepts, matches));
            wires.drive(active, next, is_between);
            active
        };
        let active = extension.instructions.iter().map(decode).collect();
        Control { idle, start, running, responding, all_read, accepts, word, integers, active }
    }

    /// Responds with `result`, once the readers have `read` all and the writers have `written` all.
    pub fn close(
        &self,
        wires: &mut Wires,
        ports: &mut Ports,
        extension: &Extension,
        [read, written, result]: [Value; 3],
    ) {
        let &Control { idle, start, running, responding, all_read, accepts, .. } = self;
        let (taken, is_read) = (ports.input(wires, "response_ready", 1), wires.and(running, read));
        let (finishes, releases) = (wires.all(&[running, all_read, written]), wires.and(responding, taken));
        wires.drive(start, accepts, wires.one);
        wires.drive(all_read, is_read, wires.one);
        for (state, enters, leaves) in
            [(idle, releases, accepts), (running, start, finishes), (responding, finishes, releases)]
        {
            let changes = wires.or(enters, leaves);
            wires.drive(state, enters, changes);
        }
        let with_results =
            self.active.iter().zip(&extension.instructions).filter(|(_, own)| own.result().is_some());
        let (writes, is_known) =
            (wires.any(with_results.map(|(&active, _)| active)), wires.any(self.active.iter().copied()));
        let [writes, is_illegal] = [writes, wires.not(is_known)].map(|flag| wires.register(flag, start));
        let valid = wires.and_not(responding, wires.reset);
        for (name, cell) in [("valid", valid), ("illegal", is_illegal), ("writes", writes), ("value", result)]
        {
            ports.output(wires, &format!("response_{name}"), cell);
        }
    }
}
