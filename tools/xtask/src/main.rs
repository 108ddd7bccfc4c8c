//! Chores for developing tybec. Run them with `cargo xtask`.

mod bench;
mod calibrate;
mod compare;
mod probes;

use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Measure each primitive, and rewrite the last section of a built-in device's file
    Calibrate { device: String },
    /// Time the release build, and synthesise, as docs/benchmarks.md describes
    Bench {
        /// The benchmarks to run [default: all]
        names: Vec<bench::Name>,
        /// The folder with the original TyBEC's designs, in data/tirl
        #[arg(long, env = "TYBEC_SHARED")]
        shared: Option<PathBuf>,
    },
    /// Place and route binary32 kernels from XLS, ZKF and tybec, as docs/benchmarks.md describes
    Compare(compare::Comparison),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Calibrate { device } => calibrate::calibrate(&device),
        Task::Bench { names, shared } => bench::run(&names, shared.as_deref()),
        Task::Compare(comparison) => compare::run(&comparison),
    }
}

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}
