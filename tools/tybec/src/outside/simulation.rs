//! Runs the generated Verilog under its test bench.

use std::borrow::Cow;
use std::path::PathBuf;

use tybec_backend_verilog::{Testbench, Vectors};
use tybec_driver::cost::latency_and_cycles;
use tybec_driver::frontend::Code;
use tybec_driver::ir::{Column, Design, Solution, eval};

use super::Tool;
use crate::Project;
use crate::arguments::Simulator;
use crate::failure::{Failure, Result};
use crate::files::Folder;

pub const OUR_FAULT: &str = "this is a fault in tybec, not in the design; please report it, with the design";

const ICARUS: Tool = Tool { program: "iverilog", install: "sudo apt-get install iverilog" };
const VERILATOR: Tool = Tool { program: "verilator", install: "sudo apt-get install verilator g++ make" };

/// The cells times cycles that Icarus simulates in the time that Verilator takes to compile.
const LONG_SIMULATION: u64 = 20_000_000;
/// How many runs' worth of cycles a whole test bench takes.
const RUNS_IN_TRIALS: u64 = 16;

pub struct Stimulus {
    vectors: Vec<Vectors>,
    horizon: u64,
    seed: u32,
}

/// The Verilog, compiled once to run on any inputs of one set of lengths.
pub struct Recorder<'a> {
    project: &'a Project<'a>,
    folder: Folder,
    chosen: Option<Simulator>,
    compiled: Option<Simulator>,
}

impl Stimulus {
    /// Expects what `solve` gives for each set.
    pub fn checked(
        design: &Design,
        sets: Vec<Vec<Column>>,
        seed: u32,
        solve: impl Fn(&[Column]) -> Solution,
    ) -> Stimulus {
        let expected = |inputs: Vec<Column>| {
            let solution = solve(&inputs);
            (inputs, Some(solution))
        };
        Stimulus::new(design, sets.into_iter().map(expected).collect(), seed)
    }

    fn new(design: &Design, sets: Vec<(Vec<Column>, Option<Solution>)>, seed: u32) -> Stimulus {
        let horizon = eval::horizon(&design.interface, &sets[0].0);
        let padded = design.padded_horizon(horizon.max(design.interface.least_horizon()));
        let vectors = sets.into_iter().map(|(inputs, expected)| Vectors {
            inputs: eval::pad(&design.interface, &inputs, padded).into_iter().map(Cow::into_owned).collect(),
            expected,
        });
        Stimulus { vectors: vectors.collect(), horizon, seed }
    }

    fn testbench<'a>(&'a self, project: &'a Project, always_in_files: bool) -> Result<Testbench<'a>> {
        let (pipeline, &Stimulus { horizon, seed, .. }) = (project.pipeline()?, self);
        let cycles = latency_and_cycles(pipeline, horizon).1;
        Ok(Testbench {
            pipeline,
            top: &project.top,
            cycles,
            vectors: &self.vectors,
            horizon,
            always_in_files,
            seed,
        })
    }
}

/// Writes `TOP_tb.v` and the files that it reads.
pub fn write_testbench(
    project: &Project,
    folder: &Folder,
    stimulus: &Stimulus,
    always_in_files: bool,
) -> Result<Vec<PathBuf>> {
    let (testbench, mut images) = (stimulus.testbench(project, always_in_files)?, Vec::new());
    let module = folder
        .write(&format!("{}_tb.v", project.top), |out| testbench.print(out).map(|files| images = files))?;
    std::iter::once(Ok(module))
        .chain(images.iter().map(|(name, text)| folder.write_bytes(name, text)))
        .collect()
}

/// Runs every trial. Returns each simulator's name, and the cycles that it counted.
pub fn check(
    project: &Project,
    folder: &Folder,
    stimulus: &Stimulus,
    chosen: &[Simulator],
) -> Result<Vec<(&'static str, u64)>> {
    project.write_verilog(folder)?;
    write_testbench(project, folder, stimulus, true)?;
    let simulators = if chosen.is_empty() { &[fastest(project, stimulus)?] } else { chosen };
    let simulate = |&simulator: &Simulator| {
        compile(project, folder, stimulus, simulator)?;
        Ok((simulator.name(), execute(folder, simulator)?))
    };
    simulators.iter().map(simulate).collect()
}

/// Refuses data that the ports cannot carry.
pub fn require_steady_scalars(project: &Project, inputs: &[Column]) -> Result<()> {
    let interface = &project.pipeline()?.interface;
    let lanes = interface.endless_lanes() as usize;
    for (index, scalar) in interface.scalars() {
        let column = &inputs[index];
        if let Some(k) = (1..column.len()).find(|&k| k % lanes > 0 && column.get(k) != column.get(k - 1)) {
            let message = format!(
                "`{}` changes at element {k}, but the Verilog takes it once for each {lanes}",
                scalar.name
            );
            return Err(Failure::new(
                Code::Data,
                message,
                "change it only between beats, or make it a stream",
            ));
        }
    }
    Ok(())
}

impl<'a> Recorder<'a> {
    pub fn new(project: &'a Project<'a>, chosen: &[Simulator]) -> Result<Recorder<'a>> {
        Ok(Recorder {
            project,
            folder: Folder::new(None, &[])?,
            chosen: chosen.first().copied(),
            compiled: None,
        })
    }

    /// A shell iterates by itself. A core is run once for each pass.
    pub fn solve(&mut self, inputs: &[Column]) -> Result<Solution> {
        require_steady_scalars(self.project, inputs)?;
        match self.project.pipeline()?.shell {
            Some(_) => self.record(inputs),
            None => self.project.iteration()?.run(inputs, |inputs| Ok(self.record(inputs)?.outputs)),
        }
    }

    fn record(&mut self, inputs: &[Column]) -> Result<Solution> {
        let (project, folder) = (self.project, &self.folder);
        let stimulus =
            Stimulus::new(project.build.design(project.compiler)?, vec![(inputs.to_vec(), None)], 1);
        write_testbench(project, folder, &stimulus, true)?;
        let simulator = self.compiled.or(self.chosen).map_or_else(|| fastest(project, &stimulus), Ok)?;
        if self.compiled.replace(simulator).is_none() {
            project.write_verilog(folder)?;
            compile(project, folder, &stimulus, simulator)?;
        }
        execute(folder, simulator)?;
        let testbench = stimulus.testbench(project, true)?;
        let text = |name: &String| Ok(String::from_utf8_lossy(&folder.read(name)?).into_owned());
        testbench
            .recorded(&testbench.recordings().iter().map(text).collect::<Result<Vec<_>>>()?)
            .ok_or_else(|| Failure::new(Code::Mismatch, "the Verilog gave an unknown value", OUR_FAULT))
    }
}

impl Simulator {
    fn name(self) -> &'static str {
        match self {
            Simulator::Icarus => "Icarus",
            Simulator::Verilator => "Verilator",
        }
    }
}

fn work(project: &Project, stimulus: &Stimulus) -> Result<u64> {
    let (pipeline, iteration) = (project.pipeline()?, project.iteration()?);
    let passes = u64::from(iteration.sweeps / iteration.chain);
    let runs = match (&stimulus.vectors[0].expected, &pipeline.shell) {
        (None, _) => passes,
        (Some(_), None) => RUNS_IN_TRIALS,
        (Some(_), Some(_)) => RUNS_IN_TRIALS + 2 * passes,
    };
    Ok(latency_and_cycles(pipeline, stimulus.horizon)
        .1
        .saturating_mul(runs * (pipeline.netlist.cells.len() as u64 + 100)))
}

fn fastest(project: &Project, stimulus: &Stimulus) -> Result<Simulator> {
    let prefers_verilator = work(project, stimulus)? > LONG_SIMULATION || !ICARUS.is_installed();
    Ok(if prefers_verilator && VERILATOR.is_installed() { Simulator::Verilator } else { Simulator::Icarus })
}

fn compile(project: &Project, folder: &Folder, stimulus: &Stimulus, simulator: Simulator) -> Result<String> {
    let (bench, path) = (format!("{}_tb", project.top), folder.path());
    let sources = [format!("{bench}.v"), format!("{}.v", project.top)];
    let sources = sources.iter().map(String::as_str);
    match simulator {
        Simulator::Icarus => ICARUS.run(path, ["-g2005", "-o", "tybec.vvp"].into_iter().chain(sources)),
        Simulator::Verilator => {
            let speed =
                if work(project, stimulus)? > 10 * LONG_SIMULATION { "OPT_FAST=-O1" } else { "OPT_FAST=-O0" };
            let options = [
                "--binary",
                // In Verilator 5.006, that optimiser gets some large networks of exclusive ors wrong.
                "-fno-dfg",
                "-j",
                "0",
                "--x-initial",
                "unique",
                "--Mdir",
                "tybec_obj",
                "-o",
                "sim",
                "--top-module",
                &bench,
            ];
            VERILATOR.run(
                path,
                options
                    .into_iter()
                    .chain(["-MAKEFLAGS", speed, "-MAKEFLAGS", "OPT_GLOBAL=-O0"])
                    .chain(sources),
            )
        }
    }
}

/// Returns the cycles that the test bench counted.
fn execute(folder: &Folder, simulator: Simulator) -> Result<u64> {
    let (tool, arguments) = match simulator {
        Simulator::Icarus => (Tool { program: "vvp", ..ICARUS }, &["-n", "tybec.vvp"][..]),
        // Registers with no reset start as noise, not as zeros that would hide a missing one.
        Simulator::Verilator => {
            (Tool { program: "./tybec_obj/sim", ..VERILATOR }, &["+verilator+rand+reset+2"][..])
        }
    };
    let output = tool.attempt(folder.path(), arguments)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let cycles = text.lines().find_map(|line| line.strip_prefix("cycles ")?.parse().ok());
    match (cycles, text.lines().position(|line| line.starts_with("FAIL"))) {
        (_, Some(failure)) => {
            let fault: Vec<&str> = text.lines().take(failure + 1).skip(failure.saturating_sub(1)).collect();
            Err(Failure::new(
                Code::Mismatch,
                format!("the Verilog fails in {}: {}", simulator.name(), fault.join("; ")),
                OUR_FAULT,
            ))
        }
        (Some(cycles), None) if text.lines().any(|line| line == "PASS") => Ok(cycles),
        _ => Err(tool.failed(&output)),
    }
}
