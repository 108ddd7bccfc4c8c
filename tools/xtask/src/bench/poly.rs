//! Tiling, and the three experiments of CGPE's authors.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Bench, graph, time};

const NAMES: [&str; 8] = ["expm1", "exp", "sin", "cos", "tan", "log2_1p_over_x", "sqrt1p", "cos_0_2"];
/// With tiling off, with the ST231's own shift-and-add, and with the two instructions that the paper proposes.
const TILINGS: [&str; 3] = ["--isa st231 -O0", "--isa st231", "--isa st231-mulacc"];

impl Bench {
    pub fn poly(&self, shared: &Path) -> Result<()> {
        self.tiling()?;
        let spec = |name: &str| shared.join(format!("data/poly/{name}.toml"));
        let figures = |flags: &str, key: &str, spec: &Path| -> Result<Vec<f64>> {
            let of = |tiling| {
                let report = self.json(&format!("poly --cost --json {tiling} {flags}"), spec)?;
                report[key].as_f64().context("a figure is missing")
            };
            TILINGS.into_iter().map(of).collect()
        };

        println!("\nlog2 of the least error, for {TILINGS:?}, and the seconds for the last two");
        for name in NAMES {
            let errors = figures("--objective accuracy", "error_log2", &spec(name))?;
            let seconds = |tiling| {
                time(&mut self.tybec(&format!("poly --objective accuracy {tiling}"), &spec(name)), 3)
            };
            println!("{name:<16} {errors:.2?} {:.2} {:.2}", seconds(TILINGS[1])?, seconds(TILINGS[2])?);
        }

        println!("\ncycles for cos_0_2 within 2^-21, and log2 of the error");
        for scheme in ["horner", "estrin", "any"] {
            let of = |key| figures(&format!("--scheme {scheme} --max-error 2^-21"), key, &spec("cos_0_2"));
            println!("{scheme:<16} {:?} {:.2?}", of("isa_latency")?, of("error_log2")?);
        }

        println!("\nthe fewest instructions within 2^-27, averaged over degrees 5 to 12");
        for name in &NAMES[..7] {
            let (text, fitted) = (fs::read_to_string(spec(name))?, self.scratch.path().join("fitted.toml"));
            let (function, _) = text.split_once("coefficients =").context("there are no coefficients")?;
            let mut means = [0.0; 3];
            for degree in 5..=12 {
                fs::write(&fitted, format!("{function}degree = {degree}"))?;
                let counts = figures("--objective count --max-error 2^-27", "instructions", &fitted)?;
                means.iter_mut().zip(counts).for_each(|(mean, count)| *mean += count / 8.0);
            }
            println!("{name:<16} {means:.1?}");
        }
        Ok(())
    }

    /// The stage alone, as `--timings` gives it.
    fn tiling(&self) -> Result<()> {
        println!("seconds to tile a million operations for cortex-m4: count, latency");
        let design = self.scratch.path().join("graph.tirl");
        for shape in &graph::SHAPES {
            fs::write(&design, graph::random(shape, 1_000_000))?;
            let seconds = |objective: &str| -> Result<f64> {
                let command = &mut self
                    .tybec(&format!("-O0 --isa cortex-m4 --timings --objective {objective}"), &design);
                let timings = String::from_utf8(command.output()?.stderr)?;
                let tile = timings.lines().find_map(|line| line.trim().strip_suffix(" ms  tile"));
                Ok(tile.context("nothing was tiled")?.parse::<f64>()? / 1e3)
            };
            println!("{:<20} {:.2} {:.2}", shape.name, seconds("count")?, seconds("latency")?);
        }
        Ok(())
    }
}
