//! `tybec verify`: the design as written is the reference for everything made from it.

use tybec_driver::frontend::Code;
use tybec_driver::ir::{Column, Interface, eval};
use tybec_report::grouped;

use crate::Project;
use crate::arguments::Data;
use crate::data::{self, generate};
use crate::failure::{Failure, Result, say};
use crate::outside::native;
use crate::outside::simulation::{self, Stimulus};

pub fn verify(mut project: Project, arguments: &Data, seed: u32) -> Result<()> {
    let compiler = project.compiler;
    let (design, source) = (project.build.runnable(compiler)?, project.build.source_design(compiler)?);
    let interface = &design.interface;
    project.pipeline()?;
    data::require_room(source, interface.nominal_horizon())?;
    let sets = match &arguments.inputs[..] {
        [] => generate::data_sets(interface, interface.nominal_horizon(), seed),
        given => vec![data::read(&mut project, interface, given)?],
    };
    data::require_room(source, eval::horizon(interface, &sets[0]))?;
    let expected: Vec<Vec<Column>> = sets.iter().map(|inputs| eval::evaluate(source, inputs)).collect();
    let values: usize = expected.iter().flatten().map(Column::len).sum();
    let agree = |engine: &str, run: &dyn Fn(&[Column]) -> Result<Vec<Column>>| {
        sets.iter()
            .zip(&expected)
            .try_for_each(|(inputs, expected)| compare(engine, interface, &run(inputs)?, expected))?;
        say(format_args!(
            "ok  {engine:<10} {} values agree with the design as written",
            grouped(values as u64)
        ))
    };
    agree("evaluator", &|inputs| Ok(eval::evaluate(design, inputs)))?;
    let folder = project.folder()?;
    let program = native::Program::compile(&project, &folder, &sets[0])?;
    agree("C", &|inputs| program.run(inputs))?;

    let stimulus = Stimulus::expecting(design, sets, expected, seed);
    for (simulator, cycles) in simulation::check(&project, &folder, &stimulus, &arguments.simulator)? {
        say(format_args!(
            "ok  {simulator:<10} they agree under stalls and across a reset; a run takes {} cycles",
            grouped(cycles)
        ))?;
    }
    Ok(())
}

fn compare(engine: &str, interface: &Interface, actual: &[Column], expected: &[Column]) -> Result<()> {
    let columns = interface.outputs.iter().zip(actual.iter().zip(expected));
    let Some((output, (actual, expected))) =
        columns.into_iter().find(|(_, (actual, expected))| actual != expected)
    else {
        return Ok(());
    };
    let (index, (got, wanted)) = actual
        .iter()
        .zip(expected.iter())
        .enumerate()
        .find(|(_, (got, wanted))| got != wanted)
        .unwrap_or_default();
    let message = format!(
        "the {engine} gives {got} for `{}[{index}]`, where the design as written gives {wanted}",
        output.name
    );
    Err(Failure::new(Code::Mismatch, message, simulation::OUR_FAULT))
}
