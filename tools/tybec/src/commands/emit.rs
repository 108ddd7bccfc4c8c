//! `--emit`.

use std::path::{Path, PathBuf};

use tybec_backend_verilog::ports_json;
use tybec_driver::frontend::{Code, Diagnostic};
use tybec_driver::ir::{Column, Design, Interface, Iteration, eval, print};
use tybec_driver::opt::lanes;

use crate::Project;
use crate::arguments::{Form, misuse};
use crate::data::generate;
use crate::failure::Result;
use crate::files::Folder;
use crate::outside::simulation::{Stimulus, write_testbench};
use crate::problem::Problem;

/// A test bench comes with the Verilog unless its vectors would pass these. `verify` has no such limits.
const MAX_TESTBENCH_ELEMENTS: u64 = 1 << 24;
const MAX_TESTBENCH_STEPS: u64 = 1 << 29;

/// Returns the files written.
pub fn emit(project: &Project, forms: &[Form]) -> Result<Vec<PathBuf>> {
    let (compiler, top, mut written) = (project.compiler, &project.top, Vec::new());
    let folder = || Folder::new(project.directory.or(Some(Path::new("build"))), &project.inputs);
    let locator = || project.build.locator(compiler);
    let printable = forms.contains(&Form::Tirl).then(|| project.build.printable(compiler)).transpose()?;
    let drawn = forms.contains(&Form::Dot).then(|| project.build.in_lanes(compiler)).transpose()?;
    let only =
        |form: &str, command: &str| -> ! { misuse(&format!("only `tybec {command}` has --emit {form}")) };
    let filter = forms.contains(&Form::Tsl).then(|| project.filter().unwrap_or_else(|| only("tsl", "bits")));
    let polynomial = project.problem.as_ref().and_then(Problem::as_polynomial);
    let certified = forms.contains(&Form::Gappa).then(|| polynomial.unwrap_or_else(|| only("gappa", "poly")));
    // Those that can be refused come first, so that nothing is written unless all of it can be.
    if forms.contains(&Form::Verilog) {
        written.extend(verilog(project, folder)?);
    }
    if forms.contains(&Form::C) {
        project.build.runnable(compiler)?;
        written.extend(project.write_c(&folder()?)?);
    }
    if let Some(design) = &printable {
        written.push(folder()?.write(&format!("{top}.tirl"), |out| print::tirl(design, &locator(), out))?);
    }
    if let Some(design) = &drawn {
        written.push(folder()?.write(&format!("{top}.dot"), |out| print::dot(design, top, &locator(), out))?);
    }
    if let Some(polynomial) = certified {
        written.push(folder()?.write_bytes(&format!("{top}.gappa"), polynomial.certificate())?);
    }
    if let Some(filter) = filter {
        written.push(folder()?.write_bytes(&format!("{top}.tsl"), filter.tsl())?);
    }
    Ok(written)
}

/// The test bench's results and the estimate are worked out beside the module, as neither needs it.
fn verilog(project: &Project, folder: impl Fn() -> Result<Folder>) -> Result<Vec<PathBuf>> {
    let (compiler, build) = (project.compiler, project.build);
    let (design, iteration) = (build.runnable(compiler)?, project.hardware_iteration()?);
    let ports = lanes::ports(&design.interface, build.options(compiler).variant.lanes);
    std::thread::scope(|scope| {
        let stimulus = scope.spawn(|| stimulus(design, &ports, &iteration));
        let (pipeline, folder, estimator) = (project.pipeline()?, folder()?, compiler.clone());
        scope.spawn(move || drop(build.estimate(&estimator)));
        let mut written = project.write_verilog(&folder)?;
        written.push(
            folder.write_bytes(
                &format!("{}.json", project.top),
                ports_json(pipeline, &iteration, &project.top),
            )?,
        );
        if let Some(shell) = &pipeline.shell {
            let header = tybec_backend_c::host_header(&pipeline.interface, shell, &project.top);
            written.push(folder.write_bytes(&format!("{}_host.h", project.top), header)?);
        }
        match stimulus.join().expect("the evaluator does not panic") {
            Some(stimulus) => written.extend(write_testbench(project, &folder, &stimulus, false)?),
            None => {
                let message = "the design is too large to come with a test bench";
                let remedy =
                    "shrink it with `-D`, or let `tybec verify -o DIR` take its time and keep the test bench";
                project.terminal.report(&[Diagnostic::unplaced(Code::Unchecked, message, remedy)]);
            }
        }
        Ok(written)
    })
}

fn stimulus(design: &Design, ports: &Interface, iteration: &Iteration) -> Option<Stimulus> {
    let horizon = design.interface.nominal_horizon();
    let steps = design.graph.values().map(|value| design.graph.length(value).elements(horizon));
    let passes = u64::from(iteration.sweeps / iteration.chain);
    let is_affordable = steps.fold(0, u64::saturating_add).saturating_mul(passes) <= MAX_TESTBENCH_STEPS
        && eval::footprint(design, horizon) <= MAX_TESTBENCH_ELEMENTS;
    let solve = |inputs: &[Column]| iteration.evaluate(design, inputs);
    is_affordable.then(|| Stimulus::checked(design, generate::data_sets(ports, horizon, 1), 1, solve))
}
