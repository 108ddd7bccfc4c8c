//! The data that `--in` names.

pub mod element;
pub mod generate;
mod market;
pub mod npy;
pub mod table;

use std::path::Path;

use tybec_driver::frontend::{Code, nearest};
use tybec_driver::ir::{Array, Column, Design, Interface, eval};
use tybec_report::grouped;

use self::element::{Reader, is_number};
use crate::Project;
use crate::failure::{Failure, Result};

/// The most elements that a run may hold in memory.
pub const MAX_ELEMENTS: u64 = 1 << 29;

/// A column, and where the user's data for it came from.
struct Given {
    column: Column,
    source: String,
    /// It is one number for every element.
    fills: bool,
}

/// A column for each input.
pub fn read(project: &mut Project, interface: &Interface, arguments: &[String]) -> Result<Vec<Column>> {
    let mut given: Vec<Option<Given>> = interface.inputs.iter().map(|_| None).collect();
    for argument in arguments {
        for (index, new) in read_argument(project, interface, argument)? {
            if let Some(Given { source, .. }) = given[index].replace(new) {
                let message = format!(
                    "`{}` is given twice: by `{source}` and by `{argument}`",
                    interface.inputs[index].name
                );
                return Err(Failure::new(Code::Data, message, "give it once"));
            }
        }
    }
    let matrix = project.solve().and_then(|solve| solve.matrix(0));
    if let Some((market, file)) = matrix.filter(|(market, _)| market.has_values && given[0].is_none()) {
        let column = market::stored(market, file, &interface.inputs[0])?;
        given[0] = Some(Given { column, source: file.path(project.compiler).into(), fills: false });
    }
    let sizes = if project.problem.is_some() { "`--count` or `--rhs`" } else { "`-D`" };
    let is_stream =
        |&index: &usize| interface.input_is_endless(index) && interface.inputs[index].size.is_some();
    let lengths = (0..given.len())
        .filter(is_stream)
        .filter_map(|index| given[index].as_ref().filter(|given| !given.fills));
    let horizon =
        lengths.map(|given| given.column.len()).next().unwrap_or(interface.nominal_horizon() as usize);
    let columns: Vec<_> = given
        .into_iter()
        .enumerate()
        .map(|(index, given)| sized(interface, index, given, horizon, sizes))
        .collect();
    let errors: Vec<_> = columns
        .iter()
        .filter_map(|column| column.as_ref().err())
        .flat_map(|failure| failure.0.clone())
        .collect();
    if !errors.is_empty() {
        return Err(errors.into());
    }
    let columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
    project.solve().iter().try_for_each(|solve| solve.check(&columns))?;
    Ok(columns)
}

pub fn require_room(design: &Design, horizon: u64) -> Result<()> {
    match eval::footprint(design, horizon) {
        ..=MAX_ELEMENTS => Ok(()),
        needed => {
            let message = format!(
                "a run would hold {} elements in memory, and the limit is {}",
                grouped(needed),
                grouped(MAX_ELEMENTS)
            );
            Err(Failure::new(Code::Limit, message, "shrink the design with `-D`, or `--count`"))
        }
    }
}

fn read_argument(
    project: &mut Project,
    interface: &Interface,
    argument: &str,
) -> Result<Vec<(usize, Given)>> {
    let inputs = &interface.inputs;
    let from_file = |path: &str, column| Given { column, source: path.into(), fills: false };
    let Some((name, value)) = argument.split_once('=').filter(|_| !Path::new(argument).is_file()) else {
        if npy::is_npy(argument) || market::is_market(argument) {
            return Err(Failure::new(
                Code::Data,
                format!("`{argument}` does not say which input it is for"),
                format!("write `--in NAME={argument}`"),
            ));
        }
        project.inputs.push(argument.into());
        let columns = table::read(project.compiler, argument, inputs)?;
        return Ok(columns.into_iter().map(|(index, column)| (index, from_file(argument, column))).collect());
    };
    let Some(index) = find(inputs, name) else {
        let remedy = nearest(name, inputs.iter().map(|input| &input.name[..]), &listing(inputs));
        return Err(Failure::new(Code::Data, format!("the design has no input `{name}`"), remedy));
    };
    let input = &inputs[index];
    if (is_number(value) && (value.contains(|c: char| c.is_ascii_digit()) || !Path::new(value).exists()))
        || (input.size.is_none() && !Path::new(value).exists())
    {
        let element = Reader::new(input.ty).text(value).map_err(|(message, remedy)| {
            Failure::new(Code::Data, format!("in `--in {argument}`, {message}"), remedy)
        })?;
        return Ok(vec![(
            index,
            Given { column: Column::collect(input.ty, [element]), source: argument.into(), fills: true },
        )]);
    }
    project.inputs.push(value.into());
    let is_raw = Path::new(value).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"));
    let column = if let Some(filter) = project.filter().filter(|_| is_raw) {
        filter.read_raw(Path::new(value))?
    } else if npy::is_npy(value) {
        npy::read(value, input.ty)?
    } else if market::is_market(value) {
        let pattern = project.solve().and_then(|problem| Some(problem.matrix(index)?.0));
        market::read(project.compiler, value, input, pattern)?
    } else {
        table::read_one(project.compiler, value, input, !interface.input_is_endless(index))?
    };
    Ok(vec![(index, from_file(value, column))])
}

/// The input with this name, or else the only one that has it in another letter case.
fn find(inputs: &[Array], name: &str) -> Option<usize> {
    let name = name.trim().trim_start_matches(['%', '@']);
    let mut alike = (0..inputs.len()).filter(|&index| inputs[index].name.eq_ignore_ascii_case(name));
    inputs.iter().position(|input| input.name == name).or(alike.next().filter(|_| alike.next().is_none()))
}

fn listing(inputs: &[Array]) -> String {
    let names: Vec<String> = inputs.iter().map(|input| format!("`{}`", input.name)).collect();
    if names.is_empty() {
        "the design has no inputs".into()
    } else {
        format!("the inputs are {}", names.join(", "))
    }
}

/// `sizes` names the flags that change how many values there should be.
fn sized(
    interface: &Interface,
    index: usize,
    given: Option<Given>,
    horizon: usize,
    sizes: &str,
) -> Result<Column> {
    let (Array { name, size, .. }, is_endless) =
        (&interface.inputs[index], interface.input_is_endless(index));
    let Some(Given { mut column, source, fills }) = given else {
        let example = if size.is_some() { "FILE" } else { "NUMBER" };
        let remedy = format!("add `--in {name}={example}`, or a column `{name}` to the table");
        return Err(Failure::new(Code::Data, format!("there is no data for `{name}`"), remedy));
    };
    let wanted = if is_endless { horizon } else { size.map_or(1, |size| size as usize) };
    // A table may give a scalar once, or on every row.
    let is_one_value =
        size.is_none() && !column.is_empty() && column.iter().all(|element| element == column.get(0));
    if fills || is_one_value {
        column.resize(wanted, column.get(0));
    }
    if is_endless && (horizon as u64) < interface.least_horizon() && size.is_some() {
        let remedy =
            format!("give at least {}, so that every output gets one", grouped(interface.least_horizon()));
        return Err(Failure::new(
            Code::Data,
            format!("`{source}` has only {} values for `{name}`", column.len()),
            remedy,
        ));
    }
    if column.len() != wanted {
        let reason = if is_endless { "the first endless input has" } else { "the design takes" };
        let message = format!(
            "`{source}` has {} values for `{name}`, but {reason} {}",
            grouped(column.len() as u64),
            grouped(wanted as u64)
        );
        return Err(Failure::new(
            Code::Data,
            message,
            format!("check the file, or change the design's sizes with {sizes}"),
        ));
    }
    Ok(column)
}
