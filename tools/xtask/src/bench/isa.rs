//! Support for the matrix extension: the time to generate it, and the lines that it saves.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{Bench, output, time};
use crate::repository;

const TARGETS: [&str; 5] = ["llvm", "qemu", "c", "torch", "verilog"];

impl Bench {
    pub fn isa(&self) -> Result<()> {
        let set = repository().join("examples/isa/matrix.xml");
        let written = lines(&set)? + lines(&set.with_extension("ty"))?;
        println!(
            "{:<30} {:>9} {:>9} {:>12}",
            format!("{written} lines written"),
            "ms",
            "lines",
            "for each one"
        );
        for targets in TARGETS.map(String::from).into_iter().chain([TARGETS.join(",")]) {
            let mut command = self.tybec(&format!("isa --emit {targets}"), &set);
            let printed = output(&mut command)?;
            // The scripts that patch LLVM and QEMU are nearly the same for every set.
            let is_script = |name: &&str| name.ends_with("_llvm.py") || name.ends_with("_qemu.py");
            let names = printed
                .lines()
                .filter_map(|line| line.strip_prefix("wrote "))
                .filter(|name| !is_script(name));
            let generated =
                names.map(|name| lines(&self.scratch.path().join(name))).sum::<Result<usize>>()?;
            let (milliseconds, ratio) = (1e3 * time(&mut command, 21)?, generated as f64 / written as f64);
            println!("{targets:<30} {milliseconds:>9.1} {generated:>9} {ratio:>12.1}");
        }
        Ok(())
    }
}

fn lines(path: &Path) -> Result<usize> {
    Ok(fs::read_to_string(path)?.lines().filter(|line| !line.trim().is_empty()).count())
}
