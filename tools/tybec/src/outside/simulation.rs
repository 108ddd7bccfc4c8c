//! Runs the generated Verilog under its test bench.

use std::borrow::Cow;
use std::path::PathBuf;

use tybec_backend_verilog::{Testbench, Vectors};
use tybec_driver::cost::latency_and_cycles;
use tybec_driver::frontend::Code;
use tybec_driver::ir::{Column, Design, Int, eval};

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

impl Stimulus {
    pub fn expecting(
        design: &Design,
        sets: Vec<Vec<Column>>,
        expected: Vec<Vec<Column>>,
        seed: u32,
    ) -> Stimulus {
        Stimulus::new(design, sets.into_iter().zip(expected.into_iter().map(Some)).collect(), seed)
    }

    /// Expects what the evaluator gives.
    pub fn checked(design: &Design, sets: Vec<Vec<Column>>, seed: u32) -> Stimulus {
        let expected = sets.iter().map(|inputs| eval::evaluate(design, inputs)).collect();
        Stimulus::expecting(design, sets, expected, seed)
    }

    pub fn unchecked(design: &Design, inputs: Vec<Column>) -> Stimulus {
        Stimulus::new(design, vec![(inputs, None)], 1)
    }

    fn new(design: &Design, sets: Vec<(Vec<Column>, Option<Vec<Column>>)>, seed: u32) -> Stimulus {
        let horizon = eval::horizon(&design.interface, &sets[0].0);
        let padded = design.padded_horizon(horizon.max(design.interface.least_horizon()));
        let vectors = sets.into_iter().map(|(inputs, expected)| Vectors {
            inputs: eval::pad(&design.interface, &inputs, padded).into_iter().map(Cow::into_owned).collect(),
            expected,
        });
        Stimulus { vectors: vectors.collect(), horizon, seed }
    }
}

/// Writes `TOP_tb.v` and the files that it reads.
pub fn write_testbench(
    project: &Project,
    folder: &Folder,
    stimulus: &Stimulus,
    always_in_files: bool,
) -> Result<Vec<PathBuf>> {
    let (pipeline, top, &Stimulus { horizon, seed, .. }) = (project.pipeline()?, &project.top, stimulus);
    let cycles = latency_and_cycles(pipeline, horizon).1;
    let testbench =
        Testbench { pipeline, top, cycles, vectors: &stimulus.vectors, horizon, always_in_files, seed };
    let mut images = Vec::new();
    let module =
        folder.write(&format!("{top}_tb.v"), |out| testbench.print(out).map(|files| images = files))?;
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
    simulators.iter().map(|&simulator| simulate(project, folder, stimulus, simulator)).collect()
}

/// Runs once, and returns a column for each output.
pub fn record(project: &Project, stimulus: &Stimulus, chosen: &[Simulator]) -> Result<Vec<Column>> {
    let (folder, interface) = (Folder::new(None, &[])?, &project.pipeline()?.interface);
    check(project, &folder, stimulus, &chosen[..chosen.len().min(1)])?;
    let zeros = |index: usize| {
        Column::zeros(
            interface.outputs[index].ty,
            interface.output_elements(index, stimulus.horizon) as usize,
        )
    };
    let mut outputs: Vec<Column> = (0..interface.outputs.len()).map(zeros).collect();
    for (index, write) in interface.writes.iter().enumerate() {
        let beats = folder.read(&Testbench::recording(&project.top, index))?;
        for (element, beat) in String::from_utf8_lossy(&beats).lines().enumerate() {
            let bits = Int::from_str_radix(beat, 16)
                .map_err(|_| Failure::new(Code::Mismatch, format!("the Verilog gave `{beat}`"), OUR_FAULT))?;
            outputs[write.array].set(write.address(element), write.ty.wrap(&bits));
        }
    }
    Ok(outputs)
}

fn work(project: &Project, stimulus: &Stimulus) -> Result<u64> {
    let (pipeline, runs) =
        (project.pipeline()?, if stimulus.vectors[0].expected.is_some() { RUNS_IN_TRIALS } else { 1 });
    Ok(latency_and_cycles(pipeline, stimulus.horizon)
        .1
        .saturating_mul(runs * (pipeline.netlist.cells.len() as u64 + 100)))
}

fn fastest(project: &Project, stimulus: &Stimulus) -> Result<Simulator> {
    let prefers_verilator = work(project, stimulus)? > LONG_SIMULATION || !ICARUS.is_installed();
    Ok(if prefers_verilator && VERILATOR.is_installed() { Simulator::Verilator } else { Simulator::Icarus })
}

fn simulate(
    project: &Project,
    folder: &Folder,
    stimulus: &Stimulus,
    simulator: Simulator,
) -> Result<(&'static str, u64)> {
    let (bench, path) = (format!("{}_tb", project.top), folder.path());
    let sources = [format!("{bench}.v"), format!("{}.v", project.top)];
    let sources = sources.iter().map(String::as_str);
    let (name, tool, arguments) = match simulator {
        Simulator::Icarus => {
            ICARUS.run(path, ["-g2005", "-o", "tybec.vvp"].into_iter().chain(sources))?;
            ("Icarus", Tool { program: "vvp", ..ICARUS }, &["-n", "tybec.vvp"][..])
        }
        Simulator::Verilator => {
            let speed =
                if work(project, stimulus)? > 10 * LONG_SIMULATION { "OPT_FAST=-O1" } else { "OPT_FAST=-O0" };
            let options = [
                "--binary",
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
            )?;
            // Registers with no reset start as noise, not as zeros that would hide a missing one.
            ("Verilator", Tool { program: "./tybec_obj/sim", ..VERILATOR }, &["+verilator+rand+reset+2"][..])
        }
    };
    let output = tool.attempt(path, arguments)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let cycles = text.lines().find_map(|line| line.strip_prefix("cycles ")?.parse().ok());
    match (cycles, text.lines().position(|line| line.starts_with("FAIL"))) {
        (_, Some(failure)) => {
            let fault: Vec<&str> = text.lines().take(failure + 1).skip(failure.saturating_sub(1)).collect();
            Err(Failure::new(
                Code::Mismatch,
                format!("the Verilog fails in {name}: {}", fault.join("; ")),
                OUR_FAULT,
            ))
        }
        (Some(cycles), None) if text.lines().any(|line| line == "PASS") => Ok((name, cycles)),
        _ => Err(tool.failed(&output)),
    }
}
