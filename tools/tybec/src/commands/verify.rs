//! `tybec verify`: the design as written, or as `--fast-math` leaves it, is the reference for all made from it.

use tybec_driver::frontend::Code;
use tybec_driver::ir::{Column, Design, Interface, eval};
use tybec_driver::opt::{self, FastMath};
use tybec_report::{Errors, grouped};

use crate::Project;
use crate::arguments::Data;
use crate::data::element::to_text;
use crate::data::{self, generate};
use crate::failure::{Failure, Result, print, say};
use crate::outside::native;
use crate::outside::simulation::{self, Stimulus};

const AS_WRITTEN: &str = "as written";

pub fn verify(mut project: Project, arguments: &Data, seed: u32) -> Result<()> {
    let compiler = project.compiler;
    let (design, source) = (project.build.runnable(compiler)?, project.build.source_design(compiler)?);
    let (interface, reference) = (&design.interface, project.build.reference(compiler)?);
    let as_allowed = match project.build.options(compiler).fast_math {
        FastMath { reassociate: true, fuse: true } => "with --fast-math",
        FastMath { reassociate: true, .. } => "with --reassociate",
        FastMath { fuse: true, .. } => "with --fuse",
        _ => AS_WRITTEN,
    };
    project.pipeline()?;
    data::require_room(source, interface.nominal_horizon())?;
    let sets = match &arguments.inputs[..] {
        [] => generate::data_sets(interface, interface.nominal_horizon(), seed),
        given => vec![data::read(&mut project, interface, given)?],
    };
    data::require_room(source, eval::horizon(interface, &sets[0]))?;
    let expected: Vec<Vec<Column>> = sets.iter().map(|inputs| eval::evaluate(reference, inputs)).collect();
    let values: usize = expected.iter().flatten().map(Column::len).sum();
    let agree = |engine: &str, run: &dyn Fn(&[Column]) -> Result<Vec<Column>>| {
        sets.iter().zip(&expected).try_for_each(|(inputs, expected)| {
            compare(engine, as_allowed, interface, &run(inputs)?, expected)
        })?;
        say(format_args!(
            "ok  {engine:<10} {} values agree with the design {as_allowed}",
            grouped(values as u64)
        ))
    };
    agree("evaluator", &|inputs| Ok(eval::evaluate(design, inputs)))?;
    let folder = project.folder()?;
    let program = native::Program::compile(&project, &folder, &sets[0])?;
    agree("C", &|inputs| program.run(inputs))?;

    let errors = errors(source, &sets[sets.len() - 1], (as_allowed, &expected[sets.len() - 1]));
    let stimulus = Stimulus::expecting(design, sets, expected, seed);
    for (simulator, cycles) in simulation::check(&project, &folder, &stimulus, &arguments.simulator)? {
        say(format_args!(
            "ok  {simulator:<10} they agree under stalls and across a reset; a run takes {} cycles",
            grouped(cycles)
        ))?;
    }
    errors.map_or(Ok(()), |errors| print(|out| write!(out, "\n{errors}")))
}

/// The rounding errors of each output that has any: as written, and in the `results` if they were got otherwise.
fn errors(source: &Design, inputs: &[Column], (how, results): (&str, &[Column])) -> Option<String> {
    let (widened, wide) = opt::widen(source)?;
    let (exact, as_written) =
        (eval::evaluate(&widened, inputs), (how != AS_WRITTEN).then(|| eval::evaluate(source, inputs)));
    let ways: Vec<_> =
        as_written.iter().map(|results| (AS_WRITTEN, &results[..])).chain([(how, results)]).collect();
    let outputs = source
        .interface
        .outputs
        .iter()
        .zip(&exact)
        .enumerate()
        .filter(|(_, (output, _))| !output.ty.is_int());
    let rows = outputs.flat_map(|(index, (output, exact))| {
        ways.iter().map(move |(how, results)| {
            (&output.name[..], *how, Errors::measure((&results[index], output.ty), (exact, wide)))
        })
    });
    let rows: Vec<_> = rows.collect();
    (!rows.is_empty()).then(|| tybec_report::accuracy(wide, &rows))
}

fn compare(
    engine: &str,
    how: &str,
    interface: &Interface,
    actual: &[Column],
    expected: &[Column],
) -> Result<()> {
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
        "the {engine} gives {} for `{}[{index}]`, where the design {how} gives {}",
        to_text(output.ty, &got),
        output.name,
        to_text(output.ty, &wanted)
    );
    Err(Failure::new(Code::Mismatch, message, simulation::OUR_FAULT))
}
