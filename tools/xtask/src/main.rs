//! Chores for developing tybec. Run them with `cargo xtask`.

mod bench;
mod calibrate;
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
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Calibrate { device } => calibrate::calibrate(&device),
        Task::Bench { names, shared } => bench::run(&names, shared.as_deref()),
    }
}

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}
