//! The electrodes, the ground, the patterns and the measurements that go with a mesh.

use std::path::PathBuf;

use tybec_driver::Compiler;
use tybec_driver::frontend::Code;
use tybec_driver::ir::Format;
use tybec_sparse::{Measured, Mesh, Setup};

use crate::arguments::Sparse;
use crate::data::element::{Fault, to_f64};
use crate::data::table;
use crate::failure::{Failure, Result};

const MAX_ELECTRODES: usize = 4096;

/// The files that it reads are added to `inputs`.
pub fn read(compiler: &Compiler, mesh: &Mesh, flags: &Sparse, inputs: &mut Vec<PathBuf>) -> Result<Setup> {
    let (Some(electrodes), Some(ground)) = (&flags.electrodes, &flags.ground) else {
        let remedy = "add `--electrodes FILE`, with a node on each line, and `--ground NODE`";
        return Err(Failure::new(Code::Option, "a mesh needs electrodes and a ground", remedy));
    };
    let measured = flags.measured.as_ref().map(Option::as_deref);
    inputs.extend([electrodes, ground].into_iter().chain(&flags.patterns).map(PathBuf::from));
    inputs.extend(measured.flatten().map(PathBuf::from));
    let electrodes =
        nodes(compiler, mesh, electrodes, 2..=MAX_ELECTRODES, |number| format!("electrode {number}"))?;
    let ground = match ground.parse() {
        Ok(number) => node(mesh, number, "the ground")
            .map_err(|(message, remedy)| Failure::new(Code::Option, message, remedy))?,
        Err(_) => nodes(compiler, mesh, ground, 1..=1, |_| "the ground".into())?[0],
    };
    let patterns = match &flags.patterns {
        Some(path) => patterns(compiler, path, electrodes.len())?,
        None => Setup::adjacent_drive(electrodes.len()),
    };
    let known = |path| measurements(compiler, path, patterns.len(), electrodes.len()).map(Measured::Known);
    let measured = measured.map(|path| path.map_or(Ok(Measured::AtRunTime), known)).transpose()?;
    Ok(Setup { electrodes, ground, patterns, measured })
}

fn node(mesh: &Mesh, number: f64, what: &str) -> std::result::Result<usize, Fault> {
    mesh.node(number as usize).filter(|_| number.fract() == 0.0 && number >= 0.0).ok_or_else(|| {
        let message = format!("{what} is off the mesh: no element has a node {number}");
        (message, "give a node's number as the mesh's file has it; those start at 1".into())
    })
}

fn nodes(
    compiler: &Compiler,
    mesh: &Mesh,
    path: &str,
    allowed: std::ops::RangeInclusive<usize>,
    name: fn(usize) -> String,
) -> Result<Vec<usize>> {
    let (mut nodes, mut widest) = (Vec::new(), 0);
    rows(compiler, path, |row| {
        widest = row.len().max(widest);
        if widest > 1 && !nodes.is_empty() {
            return Err((
                "these could be nodes, or a table with other columns".into(),
                "give one node on each line".into(),
            ));
        }
        for &number in row {
            let (name_here, most) = (name(nodes.len() + 1), *allowed.end());
            let node = node(mesh, number, &name_here)?;
            match nodes.iter().position(|&earlier| earlier == node) {
                _ if nodes.len() == most => {
                    return Err((format!("there are more nodes than {most}"), "remove some".into()));
                }
                Some(earlier) => {
                    return Err((
                        format!("{name_here} is on the node of {}", name(earlier + 1)),
                        "remove one".into(),
                    ));
                }
                None => nodes.push(node),
            }
        }
        Ok(())
    })?;
    if !allowed.contains(&nodes.len()) {
        let message = format!("`{path}` has no node for {}", name(nodes.len() + 1));
        return Err(Failure::new(Code::Data, message, "give one node on each line"));
    }
    Ok(nodes)
}

fn patterns(compiler: &Compiler, path: &str, electrodes: usize) -> Result<Vec<Vec<f64>>> {
    let (mut patterns, remedy) =
        (Vec::new(), "give a row for each pattern, with the current into each electrode");
    rows(compiler, path, |row| {
        patterns.push(row.to_vec());
        let message =
            || format!("pattern {} has {} currents, for {electrodes} electrodes", patterns.len(), row.len());
        if row.len() == electrodes { Ok(()) } else { Err((message(), remedy.into())) }
    })?;
    if patterns.is_empty() {
        Err(Failure::new(Code::Data, format!("`{path}` has no patterns"), remedy))
    } else {
        Ok(patterns)
    }
}

fn measurements(compiler: &Compiler, path: &str, patterns: usize, electrodes: usize) -> Result<Vec<f64>> {
    let (mut all, remedy) = (Vec::new(), "give a row for each pattern, with the potential at each electrode");
    rows(compiler, path, |row| {
        all.extend(row);
        let message = || format!("this row has {} potentials, for {electrodes} electrodes", row.len());
        if [1, electrodes, patterns * electrodes].contains(&row.len()) {
            Ok(())
        } else {
            Err((message(), remedy.into()))
        }
    })?;
    let message =
        format!("`{path}` has {} potentials, for {patterns} patterns of {electrodes} electrodes", all.len());
    if all.len() == patterns * electrodes { Ok(all) } else { Err(Failure::new(Code::Data, message, remedy)) }
}

fn rows(
    compiler: &Compiler,
    path: &str,
    mut take: impl FnMut(&[f64]) -> std::result::Result<(), Fault>,
) -> Result<()> {
    let ty = Format::BINARY64.ty();
    table::read_rows(compiler, path, ty, |row, _| {
        let row: Vec<f64> = row.iter().map(|element| to_f64(ty, element)).collect();
        match row.iter().find(|number| !number.is_finite()) {
            Some(number) => Err((format!("{number} is not a finite number"), "correct it".into())),
            None => take(&row),
        }
    })
}
