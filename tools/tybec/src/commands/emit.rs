//! `--emit`.

use std::path::{Path, PathBuf};

use tybec_backend_verilog::ports_json;
use tybec_driver::frontend::{Code, Diagnostic};
use tybec_driver::ir::{Design, eval, print};

use crate::Project;
use crate::arguments::Form;
use crate::data::generate;
use crate::failure::Result;
use crate::files::Folder;
use crate::outside::simulation::{Stimulus, write_testbench};

/// A test bench comes with the Verilog unless its vectors would pass these. `verify` has no such limits.
const MAX_TESTBENCH_ELEMENTS: u64 = 1 << 24;
const MAX_TESTBENCH_STEPS: u64 = 1 << 31;

/// Returns the files written.
pub fn emit(project: &Project, forms: &[Form]) -> Result<Vec<PathBuf>> {
    let (compiler, top, mut written) = (project.compiler, &project.top, Vec::new());
    // Nothing is written unless all of it can be.
    for form in forms {
        match form {
            Form::Verilog => drop(project.pipeline()?),
            Form::C => drop(project.build.runnable(compiler)?),
            Form::Tirl | Form::Dot => {}
        }
    }
    for form in forms {
        let folder = Folder::new(project.directory.or(Some(Path::new("build"))), &project.inputs)?;
        let (design, locator) = (project.build.design(compiler)?, || project.build.locator(compiler));
        match form {
            Form::Verilog => written.extend(verilog(project, design, &folder)?),
            Form::C => written.extend(project.write_c(&folder)?),
            Form::Tirl => written
                .push(folder.write(&format!("{top}.tirl"), |out| print::tirl(design, &locator(), out))?),
            Form::Dot => written
                .push(folder.write(&format!("{top}.dot"), |out| print::dot(design, top, &locator(), out))?),
        }
    }
    Ok(written)
}

fn verilog(project: &Project, design: &Design, folder: &Folder) -> Result<Vec<PathBuf>> {
    let (compiler, horizon) = (project.compiler, design.interface.nominal_horizon());
    let stimulus = || {
        let steps = design
            .graph
            .values()
            .map(|value| design.graph.length(value).elements(horizon))
            .fold(0, u64::saturating_add);
        let is_affordable =
            steps <= MAX_TESTBENCH_STEPS && eval::footprint(design, horizon) <= MAX_TESTBENCH_ELEMENTS;
        is_affordable
            .then(|| Stimulus::checked(design, generate::data_sets(&design.interface, horizon, 1), 1))
    };
    let (module, stimulus) = std::thread::scope(|scope| {
        let stimulus = scope.spawn(stimulus);
        (project.write_verilog(folder), stimulus.join().expect("the evaluator does not panic"))
    });
    let mut written = vec![
        module?,
        folder
            .write_bytes(&format!("{}.json", project.top), ports_json(project.pipeline()?, &project.top))?,
    ];
    match stimulus {
        Some(stimulus) => written.extend(
            compiler.timed("print test bench", || write_testbench(project, folder, &stimulus, false))?,
        ),
        None => {
            let remedy =
                "shrink it with `-D`, or let `tybec verify -o DIR` take its time and keep the test bench";
            project.terminal.report(&[Diagnostic::unplaced(
                Code::Unchecked,
                "the design is too large to come with a test bench",
                remedy,
            )]);
        }
    }
    Ok(written)
}
