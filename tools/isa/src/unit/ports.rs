//! The unit's wires to the core and to memory.

use tybec_driver::ir::Value;
use tybec_driver::ir::netlist::{Role, Signal};
use tybec_sched::Wires;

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
