//! Shared units: the forward map on arrays, and two small designs after place and route.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value as Json;

use super::Bench;

const ARRAY: &str = "--type float24 --fast-math --device xc7k325t --cost --json --timings";

impl Bench {
    pub(super) fn units(&self, shared: &Path) -> Result<()> {
        for (name, units) in [("small", 16), ("paper", 16), ("paper", 64), ("paper", 256), ("large", 64)] {
            let file = |file: &str| shared.join("data/eit").join(name).join(file);
            let mut command = self.tybec(&format!("eit {ARRAY} --units {units}"), &file("mesh.msh"));
            let output = command
                .arg("--electrodes")
                .arg(file("electrodes.txt"))
                .arg("--ground")
                .arg(file("ground.txt"))
                .output()?;
            let (cost, timings): (Json, _) =
                (serde_json::from_slice(&output.stdout)?, String::from_utf8(output.stderr)?);
            let scheduling = timings
                .lines()
                .find_map(|line| line.strip_suffix(" ms  schedule"))
                .context("nothing was scheduled")?;
            let keys = ["cycles", "lower_bound", "program_bits", "luts", "brams", "fits", "fmax_mhz"];
            println!("{name} on {units}: {}, scheduled in {} ms", figures(&cost, &keys), scheduling.trim());
        }
        for (flags, design) in [
            ("--fast-math --units 1", "paper/sor_point.tirl"),
            ("--fast-math --units 2 --type float24", "mtx/bcsstk01.mtx"),
        ] {
            let report = self.json(&format!("synth --json {flags}"), &shared.join("data").join(design))?;
            for side in ["estimate", "actual"] {
                println!(
                    "{design} {side}: {}",
                    figures(&report[side], &["luts", "ffs", "dsps", "brams", "fmax_mhz", "ii"])
                );
            }
        }
        Ok(())
    }
}

fn figures(object: &Json, keys: &[&str]) -> String {
    keys.iter().map(|key| format!("{key} {}", object[key])).collect::<Vec<_>>().join(", ")
}
