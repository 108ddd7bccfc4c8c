//! How long `explore` takes, and how good its pick is.

use std::fs;

use anyhow::{Context, Result};
use serde_json::Value as Json;

use super::{Bench, time};
use crate::repository;

/// Small enough that every contender can be placed and routed.
const SMALL_DEVICE: &str =
    "name = 'small'\nlike = 'ecp5-25f'\n[capacity]\nluts = 4000\nffs = 4000\ndsps = 20";
const CONTENDERS: usize = 12;

fn flags(variant: &Json) -> String {
    let [lanes, chain, clock, multipliers] =
        ["lanes", "chain", "clock_mhz", "multipliers"].map(|key| &variant[key]);
    format!("lanes {lanes}, chain {chain}, {clock} MHz, {multipliers}")
}

impl Bench {
    pub(super) fn explore(&self) -> Result<()> {
        let grid = "-D ROWS=1024 -D COLS=1024 --board arty-a7 --iterations 120";
        let cases = [
            ("sor", "--confirm 0".to_string()),
            ("sor", "--confirm 1".into()),
            ("sor", "--fast-math --iterations 60 --feed next=p --confirm 0".into()),
            ("sor", "--fast-math --iterations 60 --feed next=p".into()),
            ("wave", "--device xc7k325t".into()),
            ("heat", format!("{grid} --chain 1")),
            ("heat", grid.into()),
        ];
        for (name, options) in cases {
            let design = repository().join(format!("examples/{name}.tirl"));
            let report = self.json(&format!("explore --json {options}"), &design)?;
            let (count, best) = (report["variants"].as_array().map_or(0, Vec::len), &report["best"]);
            let seconds = time(&mut self.tybec(&format!("explore {options}"), &design), 3)?;
            println!(
                "{seconds:>6.2} s {count:>6} variants  {name} {options}\n{:>26}{}: EWGT {}",
                "",
                flags(best),
                best["ewgt"]
            );
        }
        Ok(())
    }

    pub(super) fn pick(&self) -> Result<()> {
        fs::write(self.scratch.path().join("small.toml"), SMALL_DEVICE)?;
        for (name, options) in
            [("heat", " -D ROWS=256 -D COLS=256 --iterations 12"), ("sobel", ""), ("fir", "")]
        {
            let command = format!("explore --json --device small.toml{options}");
            let design = repository().join(format!("examples/{name}.tirl"));
            let pick = self.json(&command, &design)?["best"].clone();
            let report = self.json(&format!("{command} --synth {CONTENDERS}"), &design)?;
            let best = report["best"]["actual"]["ewgt"].as_f64().context("nothing fits")?;
            for variant in report["variants"].as_array().into_iter().flatten() {
                let (Some(actual), Some(estimate)) =
                    (variant["actual"]["ewgt"].as_f64(), variant["ewgt"].as_f64())
                else {
                    continue;
                };
                let remark = [
                    (variant["flags"] == pick["flags"], "  the pick"),
                    (variant["actual"]["fits"] == false, "  does not fit"),
                ];
                let remark: String =
                    remark.into_iter().filter(|remark| remark.0).map(|remark| remark.1).collect();
                println!(
                    "{name:<6}{:<40} estimated {:>5.1}%, routed {:>5.1}% of the best{remark}",
                    flags(variant),
                    100.0 * estimate / best,
                    100.0 * actual / best
                );
            }
        }
        Ok(())
    }
}
