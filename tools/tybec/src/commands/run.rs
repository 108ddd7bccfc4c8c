//! `tybec run`.

use tybec_driver::frontend::Code;
use tybec_driver::ir::{Array, Solution, eval};
use tybec_report::counted;

use crate::arguments::{DataFormat, Engine, Running};
use crate::failure::{Failure, Result, print, say};
use crate::files::Folder;
use crate::outside::native;
use crate::outside::simulation::Recorder;
use crate::{Project, data};

pub fn run(mut project: Project, running: &Running) -> Result<()> {
    let &Running { data: ref arguments, engine, out_format: format } = running;
    let (compiler, design) = (project.compiler, project.build.runnable(project.compiler)?);
    data::require_room(design, 0)?;
    let arrays = &design.interface.outputs;
    if let Some(Array { name, ty, .. }) =
        arrays.iter().find(|array| format == DataFormat::Npy && !data::npy::holds(array.ty))
    {
        let message = format!("`{name}` is `{ty}`, and no NumPy type holds all of that");
        return Err(Failure::new(Code::Option, message, "leave out `--out-format npy`: text is exact"));
    }
    let inputs =
        compiler.timed("read data", || data::read(&mut project, &design.interface, &arguments.inputs))?;
    data::require_room(design, eval::horizon(&design.interface, &inputs))?;
    let iteration = project.iteration()?;
    let solution = compiler.timed("run", || match engine {
        Engine::Eval => Ok(iteration.evaluate(design, &inputs)),
        Engine::C => {
            let folder = Folder::new(None, &[])?;
            let program = native::Program::compile(&project, &folder, &inputs)?;
            iteration.run(&inputs, |inputs| program.run(inputs))
        }
        Engine::Verilog => Recorder::new(&project, &arguments.simulator)?.solve(&inputs),
    })?;
    if iteration.until.is_some() {
        // Standard output may be the results.
        project.terminal.note(&ending(&solution));
    }
    let mut outputs = solution.outputs;
    project.filter().iter().for_each(|filter| filter.trim(&inputs[0], &mut outputs[0]));
    if project.directory.is_none() {
        return print(|out| data::table::write(arrays, &outputs, out));
    }
    let folder = project.folder()?;
    for (array, column) in arrays.chunks(1).zip(outputs.chunks(1)) {
        let path = compiler.timed("write data", || match format {
            DataFormat::Csv => {
                folder.write(&format!("{}.csv", array[0].name), |out| data::table::write(array, column, out))
            }
            DataFormat::Npy => folder.write(&format!("{}.npy", array[0].name), |out| {
                data::npy::write(array[0].ty, &column[0], out)
            }),
        })?;
        say(format_args!("wrote {}", path.display()))?;
    }
    Ok(())
}

pub fn ending(Solution { sweeps, converged, .. }: &Solution) -> String {
    let how = if *converged { "converged after" } else { "did not converge in" };
    format!("{how} {}", counted((*sweeps).into(), "sweep"))
}
