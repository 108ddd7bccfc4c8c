//! Instruction sets as XML, and covering a graph with their instructions, after Mouilleron, Najahi and Revy,
//! "Automated Synthesis of Target-Dependent Programs for Polynomial Evaluation in Fixed-Point Arithmetic".
//!
//! A design is read as a [`Subject`]. A [`Matcher`] finds the tiles that fit each node, [`tile`] chooses among them,
//! and the result is [`Tiled`]: a design again, with a node for each instruction.

mod blocks;
mod cover;
mod extensions;
mod figures;
mod matcher;
mod meaning;
mod noltis;
mod pattern;
mod set;
mod subject;
mod suggest;
mod tiled;
pub mod xml;

#[cfg(test)]
mod tests;

pub use blocks::pre_adders;
pub use figures::Figures;
pub use matcher::{Match, Matcher};
pub use meaning::cast;
pub use pattern::{Operator, Pattern};
pub use set::{Instruction, InstructionSet, Kind};
pub use subject::{Node, Subject};
pub use suggest::{Suggestion, as_xml, suggest};
pub use tiled::{Call, Objective, Tiled, Tiling, contract, tile};
