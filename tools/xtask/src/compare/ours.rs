//! tybec's circuits, from its command line.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use tybec::Tool;

use super::kernel::Kernel;
use super::{Circuit, DEVICE, TOP};
use crate::repository;

#[derive(Clone, Copy)]
pub enum Math {
    Default,
    Fast,
}

/// The clock to pipeline for: about what the nets to and from DSP blocks allow, or else what one row of a divider allows.
fn clock_mhz(kernel: Kernel) -> u32 {
    if matches!(kernel, Kernel::Div | Kernel::Sqrt) { 150 } else { 125 }
}

/// Returns the program's path. Nothing is timed, so it shares the profile that `xtask` was built with.
pub fn build() -> Result<String> {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args(["build", "--profile", profile, "--package", "tybec"]);
    ensure!(cargo.status()?.success(), "the build failed");
    let path = std::env::current_exe()?.with_file_name("tybec");
    Ok(path.to_str().context("the repository's path is not UTF-8")?.into())
}

pub fn circuit(tybec: &str, source: &Path, kernel: Kernel, math: Math) -> Result<Circuit> {
    let (tool, flag) = match math {
        Math::Default => ("tybec", None),
        Math::Fast => ("tybec --fast-math", Some("--fast-math")),
    };
    let options = format!(
        "--emit verilog -o . --cost --json --top {TOP} --device {DEVICE} --no-stall --clock {}",
        clock_mhz(kernel)
    );
    let (scratch, source) = (tempfile::tempdir()?, source.to_string_lossy());
    let report = Tool { program: tybec, install: "cargo build" }
        .run(scratch.path(), options.split(' ').chain(flag).chain([&*source]))
        .with_context(|| format!("`{tool}` cannot build {source}"))?;
    let report: Json = serde_json::from_str(&report)?;
    Ok(Circuit {
        tool,
        verilog: fs::read_to_string(scratch.path().join(format!("{TOP}.v")))?,
        latency: report["latency"].as_u64().context("the report has no latency")?,
    })
}
