//! Instruction sets as XML, and covering a graph with their instructions, after Mouilleron, Najahi and Revy,
//! "Automated Synthesis of Target-Dependent Programs for Polynomial Evaluation in Fixed-Point Arithmetic".

mod extensions;
mod meaning;
mod pattern;
mod set;
pub mod xml;

pub use pattern::{Operator, Pattern};
pub use set::{Instruction, InstructionSet, Kind};
