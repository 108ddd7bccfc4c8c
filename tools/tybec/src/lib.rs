//! The command line: arguments, files, the terminal and outside programs.
//!
//! This is a library only so that `xtask` and the tests can share its parts. Programs should use `tybec-driver`.

mod arguments;
mod commands;
mod data;
mod failure;
mod files;
mod outside;
mod platform;
mod problem;
mod project;
mod tiling;

use std::process::ExitCode;

pub use arguments::Arguments;
pub use data::element::to_text;
pub use data::generate::{data_sets, edgy_float};
pub use failure::Failure;
pub use outside::{Tool, synthesis};
pub use project::options;

use crate::project::Project;

pub fn main(arguments: Arguments) -> ExitCode {
    let terminal = failure::Terminal::new(arguments.shared.message_format);
    let outcome = commands::dispatch(&arguments, &terminal);
    outcome.as_ref().err().into_iter().for_each(|failure| terminal.report(&failure.0));
    if arguments.shared.timings {
        terminal.timings();
    }
    // The process is about to end, and freeing a large design first only takes time.
    std::mem::forget(terminal);
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
