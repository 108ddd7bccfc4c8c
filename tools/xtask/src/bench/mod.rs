//! Benchmarks of the release build, each timed as a whole process.

mod bits;
mod editor;
mod eit;
mod elementary;
mod estimate;
mod explore;
mod floats;
mod graph;
mod isa;
mod poly;
mod units;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::Value as Json;

use crate::repository;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Name {
    /// `--cost` on each of the original TyBEC's designs
    Cost,
    /// Random graphs of growing size, from text to Verilog
    Scale,
    /// Yosys's counts for four designs, beside the original TyBEC's
    Area,
    /// `--cost` on the designs that the model is checked on, beside their place and route
    Estimate,
    /// A 1080p frame through `run`, and through the generated C beside a plain loop
    Frame,
    /// Floats to Verilog, through `run`, and through the generated C beside a plain loop
    Floats,
    /// The time that `explore` takes
    Explore,
    /// `explore`'s pick beside its rivals, after place and route
    Pick,
    /// The time from an edit to its diagnostics, through `tybec lsp`
    Editor,
    /// The EIT forward map: from mesh to C, its errors, and the C beside CHOLMOD
    Eit,
    /// The forward map on arrays, and shared units after place and route
    Units,
    /// Tiling large graphs, and the polynomial search with tiling off and on
    Poly,
    /// The elementary functions: their errors on all of binary32, their cost, and their C beside libm
    Elementary,
    /// Bit filters beside hand-written C
    Bits,
    /// Generating support for the matrix extension: the time, and the lines
    Isa,
}

/// The original TyBEC's LUTs and flip-flops on 7-series, by the same flow.
const ORIGINAL: [(&str, u64, u64); 4] = [
    ("map", 38, 147),
    ("parallel_paths", 103, 378),
    ("stencil_unguarded", 231, 1130),
    ("stencil", 274, 1981),
];

struct Bench {
    tybec: PathBuf,
    scratch: tempfile::TempDir,
}

pub fn run(names: &[Name], shared: Option<&Path>) -> Result<()> {
    ensure!(
        Command::new(env!("CARGO")).args(["build", "--release", "--package", "tybec"]).status()?.success(),
        "the build failed"
    );
    let bench =
        Bench { tybec: std::env::current_exe()?.with_file_name("tybec"), scratch: tempfile::tempdir()? };
    let given = shared.map(Path::canonicalize).transpose()?;
    let shared = || given.clone().context("give the original designs' folder with --shared");
    let originals = || anyhow::Ok(shared()?.join("data/tirl"));
    for name in if names.is_empty() { Name::value_variants() } else { names } {
        match name {
            Name::Cost => bench.cost(&originals()?),
            Name::Scale => bench.scale(),
            Name::Area => bench.area(&originals()?),
            Name::Estimate => bench.estimate(&shared()?),
            Name::Explore => bench.explore(),
            Name::Pick => bench.pick(),
            Name::Editor => bench.editor(),
            Name::Eit => bench.eit(&shared()?),
            Name::Units => bench.units(&shared()?),
            Name::Poly => bench.poly(&shared()?),
            Name::Elementary => bench.elementary(),
            Name::Bits => bench.bits(given.as_deref()),
            Name::Isa => bench.isa(),
            Name::Frame => bench.frame(),
            Name::Floats => bench.floats(&shared()?),
        }?;
        println!();
    }
    Ok(())
}

fn designs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "tirl"));
    paths.sort();
    Ok(paths)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// The median of so many `runs`, in seconds.
fn time(command: &mut Command, runs: usize) -> Result<f64> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut once = || {
        let start = Instant::now();
        command.status().map(|_| start.elapsed().as_secs_f64())
    };
    let mut times = (0..runs).map(|_| once()).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

impl Bench {
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.scratch.path());
        command
    }

    fn tybec(&self, arguments: &str, design: &Path) -> Command {
        let mut command = self.command(&self.tybec);
        command.args(arguments.split(' ')).arg(design);
        command
    }

    fn json(&self, arguments: &str, design: &Path) -> Result<Json> {
        Ok(serde_json::from_str(&output(&mut self.tybec(arguments, design))?)?)
    }

    fn peak_megabytes(&self, command: &Command) -> Result<u64> {
        output(
            self.command("time")
                .args(["-f", "%M", "-o", "peak"])
                .arg(command.get_program())
                .args(command.get_args()),
        )?;
        Ok(fs::read_to_string(self.scratch.path().join("peak"))?.trim().parse::<u64>()? * 1024 / 1_000_000)
    }

    fn cost(&self, originals: &Path) -> Result<()> {
        println!("{:<30} {:>9}", "--cost", "ms");
        for design in designs_in(originals)? {
            let outcome =
                if self.tybec("--cost", &design).output()?.status.success() { "" } else { "  (an error)" };
            println!(
                "{:<30} {:>9.1}{outcome}",
                stem(&design),
                1e3 * time(&mut self.tybec("--cost", &design), 21)?
            );
        }
        Ok(())
    }

    fn scale(&self) -> Result<()> {
        println!(
            "{:<30} {:>9} {:>9} {:>9} {:>11}",
            "text to Verilog", "seconds", "peak MB", "text MB", "Verilog MB"
        );
        for (shape, operations) in graph::SHAPES
            .iter()
            .flat_map(|shape| [10_000, 100_000, 1_000_000].map(|operations| (shape, operations)))
        {
            let design = self.scratch.path().join("graph.tirl");
            fs::write(&design, graph::random(shape, operations))?;
            let mut command = self.tybec("--emit verilog", &design);
            let (peak, seconds) = (self.peak_megabytes(&command)?, time(&mut command, 3)?);
            let [text, verilog] = [design, self.scratch.path().join("build/graph.v")]
                .map(|path| fs::metadata(path).map_or(0, |file| file.len() / 1_000_000));
            println!("{:<20} {operations:>9} {seconds:>9.2} {peak:>9} {text:>9} {verilog:>11}", shape.name);
        }
        Ok(())
    }

    fn area(&self, originals: &Path) -> Result<()> {
        println!("{:<20} {:>6} {:>9} {:>6} {:>9}", "7-series", "LUTs", "original", "FFs", "original");
        let mut totals = [0; 4];
        for (name, luts, ffs) in ORIGINAL {
            let actual = &self
                .json("synth --json --device xc7k325t", &originals.join(format!("{name}.tirl")))?["actual"];
            let row = [
                actual["luts"].as_u64().context("no LUTs")?,
                luts,
                actual["ffs"].as_u64().context("no FFs")?,
                ffs,
            ];
            totals.iter_mut().zip(row).for_each(|(total, figure)| *total += figure);
            println!("{name:<20} {:>6} {:>9} {:>6} {:>9}", row[0], row[1], row[2], row[3]);
        }
        println!("{:<20} {:>6} {:>9} {:>6} {:>9}", "total", totals[0], totals[1], totals[2], totals[3]);
        Ok(())
    }

    fn frame(&self) -> Result<()> {
        let (design, folder) = (repository().join("examples/sobel.tirl"), self.scratch.path());
        let mut rng = fastrand::Rng::with_seed(1);
        let pixels: String = (0..1920 * 1080).map(|_| format!("{}\n", rng.u8(..))).collect();
        fs::write(folder.join("frame.csv"), pixels)?;
        // A frame of edges is as good a frame as any, and it comes as an array.
        output(&mut self.tybec("run --in image=frame.csv -o . --out-format npy", &design))?;
        for arguments in [
            "--in image=edges.npy --out-format npy",
            "--in image=edges.npy",
            "--in image=frame.csv",
            "--in image=edges.npy --out-format npy --engine c",
        ] {
            println!(
                "{:>7.3} s  run -o out {arguments}",
                time(&mut self.tybec(&format!("run -o out {arguments}"), &design), 7)?
            );
        }
        self.race(&design, "-O1", include_str!("sobel.c"))
    }

    /// Builds the design's C with the program `plain`, which times it beside a hand-written loop.
    fn race(&self, design: &Path, flags: &str, plain: &str) -> Result<()> {
        let (folder, source) = (self.scratch.path(), format!("{}.c", stem(design)));
        output(&mut self.tybec(&format!("--emit c -o . {flags}"), design))?;
        fs::write(folder.join("plain.c"), plain)?;
        fs::write(folder.join("race.h"), include_str!("race.h"))?;
        output(self.command("cc").args(["-O3", "-march=native", &source, "plain.c", "-o", "race", "-lm"]))?;
        print!("{}", output(&mut self.command(folder.join("race")))?);
        Ok(())
    }
}
