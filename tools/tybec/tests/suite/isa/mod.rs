//! Support for custom instructions. `tests/isa/real_tools.py` goes on to LLVM, QEMU and PyTorch themselves.

mod faults;
mod model;
mod programs;
mod toolchain;

use std::path::PathBuf;

use crate::support::{Outcome, Scratch, repository};

const MATRIX: &str = "examples/isa/matrix.xml";
const DSP: &str = "examples/isa/dsp.xml";
const CORNERS: &str = "tests/isa/corners.xml";

const CROSS: &str = "riscv64-linux-gnu-gcc -static -Wall -Wextra -Wpedantic -Werror";

fn path(file: &str) -> PathBuf {
    repository().join(file)
}

/// Runs a command whose last argument is a file of the repository.
fn run_on(scratch: &Scratch, line: &str, file: &str) -> Outcome {
    let mut words = line.split_whitespace();
    Outcome::of(scratch.command(words.next().unwrap()).args(words).arg(path(file)))
}

/// A folder with what `tybec isa` writes for a set of the repository.
fn generated(set: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    run_on(&scratch, &format!("tybec isa -o . {flags}"), set).success();
    scratch
}
