//! `tybec verify`: the design as written, or as `--fast-math` leaves it, is the reference for all made from it.

use tybec_driver::frontend::Code;
use tybec_driver::ir::{Column, Design, Interface, Iteration, Solution, eval};
use tybec_driver::opt::{self, FastMath};
use tybec_report::{Errors, counted, grouped};

use super::run::ending;
use crate::Project;
use crate::arguments::Data;
use crate::data::element::to_text;
use crate::data::{self, generate};
use crate::failure::{Failure, Result, print, say};
use crate::outside::native;
use crate::outside::simulation::{self, Recorder, Stimulus};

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
    let (pipeline, iteration) = (project.pipeline()?, project.iteration()?);
    data::require_room(source, interface.nominal_horizon())?;
    let sets = match &arguments.inputs[..] {
        [] => {
            let mut sets = generate::data_sets(&pipeline.interface, interface.nominal_horizon(), seed);
            project
                .solve()
                .iter()
                .zip(sets.last_mut())
                .for_each(|(problem, set)| problem.make_plausible(set));
            sets
        }
        given => vec![data::read(&mut project, interface, given)?],
    };
    simulation::require_steady_scalars(&project, &sets[0])?;
    for held in [source, design] {
        data::require_room(held, eval::horizon(interface, &sets[0]))?;
    }
    let sweep_by_sweep =
        |iteration: &Iteration, inputs: &[Column]| iteration.unchained().evaluate(reference, inputs);
    let expected: Vec<Solution> = sets.iter().map(|inputs| sweep_by_sweep(&iteration, inputs)).collect();
    let values: usize = expected.iter().flat_map(|solution| &solution.outputs).map(Column::len).sum();
    let last = &expected[sets.len() - 1];
    let when = match iteration.sweeps {
        _ if iteration.until.is_some() => format!(", which {}", ending(last)),
        1 => String::new(),
        sweeps => format!(", after {}", counted(sweeps.into(), "sweep")),
    };
    let agree = |engine: &str, run: &mut dyn FnMut(&[Column]) -> Result<Solution>| {
        sets.iter().zip(&expected).try_for_each(|(inputs, expected)| {
            compare(engine, as_allowed, interface, &run(inputs)?, expected)
        })?;
        say(format_args!(
            "ok  {engine:<10} {} values agree with the design {as_allowed}{when}",
            grouped(values as u64)
        ))
    };
    agree("evaluator", &mut |inputs| Ok(iteration.evaluate(design, inputs)))?;
    let folder = project.folder()?;
    let program = native::Program::compile(&project, &folder, &sets[0])?;
    agree("C", &mut |inputs| iteration.run(inputs, |inputs| program.run(inputs)))?;

    let errors = errors((source, reference), &iteration, &sets[sets.len() - 1], (as_allowed, last));
    let in_hardware = project.hardware_iteration()?;
    let known =
        |inputs: &[Column]| sets.iter().position(|set| set == inputs).filter(|_| in_hardware == iteration);
    let solve = |inputs: &[Column]| {
        known(inputs).map_or_else(|| sweep_by_sweep(&in_hardware, inputs), |set| expected[set].clone())
    };
    let stimulus = Stimulus::checked(design, sets.clone(), seed, solve);
    let unit = if pipeline.shell.is_some() { "the first solve" } else { "a run" };
    for (simulator, cycles) in simulation::check(&project, &folder, &stimulus, &arguments.simulator)? {
        say(format_args!(
            "ok  {simulator:<10} they agree under stalls and across a reset; {unit} takes {} cycles",
            grouped(cycles)
        ))?;
    }
    if in_hardware.sweeps < iteration.sweeps {
        let mut recorder = Recorder::new(&project, &arguments.simulator)?;
        agree("Verilog", &mut |inputs| recorder.solve(inputs))?;
    }
    errors.map_or(Ok(()), |errors| print(|out| write!(out, "\n{errors}")))
}

/// The rounding errors of each output that has any: as written, and in the `results` if they were got otherwise.
fn errors(
    (source, reference): (&Design, &Design),
    iteration: &Iteration,
    inputs: &[Column],
    (how, solution): (&str, &Solution),
) -> Option<String> {
    let (widened, wide) = opt::widen(source)?;
    // The widened design takes inputs of the narrow types, so it cannot feed itself: only the last sweep is measured.
    let (mut inputs, earlier) =
        (inputs.to_vec(), Iteration { sweeps: solution.sweeps - 1, until: None, ..iteration.unchained() });
    if earlier.sweeps > 0 {
        let before = earlier.evaluate(reference, &inputs).outputs;
        earlier.feeds.iter().for_each(|feed| inputs[feed.input] = before[feed.output].clone());
    }
    let (inputs, results) = (&inputs, &solution.outputs[..]);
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
    actual: &Solution,
    expected: &Solution,
) -> Result<()> {
    if (actual.sweeps, actual.converged) != (expected.sweeps, expected.converged) {
        let message = format!("the {engine} {}, where the design {how} {}", ending(actual), ending(expected));
        return Err(Failure::new(Code::Mismatch, message, simulation::OUR_FAULT));
    }
    let columns = interface.outputs.iter().zip(actual.outputs.iter().zip(&expected.outputs));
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
