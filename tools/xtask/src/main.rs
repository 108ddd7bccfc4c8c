//! Chores for developing tybec. Run them with `cargo xtask`.

mod bench;
mod calibrate;
mod coefficients;
mod compare;

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};

#[derive(Parser)]
enum Task {
    /// Measure a built-in device, fit its model and check it, as docs/devices.md describes
    Calibrate(calibrate::Calibration),
    /// Time the release build, and synthesise, as docs/benchmarks.md describes
    Bench {
        /// The benchmarks to run [default: all]
        names: Vec<bench::Name>,
        /// The folder with the original TyBEC's designs, in data/tirl
        #[arg(long, env = "TYBEC_SHARED")]
        shared: Option<PathBuf>,
    },
    /// Write the elementary functions' tables and coefficients again
    Coefficients,
    /// Place and route binary32 kernels from XLS, ZKF and tybec, as docs/benchmarks.md describes
    Compare(compare::Comparison),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Calibrate(calibration) => calibrate::run(&calibration),
        Task::Bench { names, shared } => bench::run(&names, shared.as_deref()),
        Task::Coefficients => coefficients::run(),
        Task::Compare(comparison) => compare::run(&comparison),
    }
}

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// Each of those named, once and in the usual order, or all if none is.
fn chosen<T: ValueEnum + PartialEq>(named: &[T]) -> impl Iterator<Item = T> {
    T::value_variants().iter().filter(|variant| named.is_empty() || named.contains(variant)).cloned()
}
