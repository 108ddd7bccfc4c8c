//! Prints a netlist as Verilog-2005, with a description of its ports and a test bench.

mod image;
mod module;
mod nets;
mod ports;
mod shell_bench;
mod testbench;

pub use image::images;
pub use module::{circuit, module};
pub use ports::ports_json;
pub use testbench::{Testbench, Vectors};
