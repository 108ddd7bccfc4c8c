//! Data in Matrix Market files.

use std::path::Path;

use tybec_driver::Compiler;
use tybec_driver::frontend::SourceFile;
use tybec_driver::ir::{Array, Column};
use tybec_sparse::{Fault, Market};

use super::element::Reader;
use crate::failure::Result;
use crate::files;
use crate::problem::placed;

pub fn is_market(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mtx"))
}

/// The stored entries if they must be in the places of a `pattern`'s, and otherwise every element, column by column.
pub fn read(compiler: &Compiler, path: &str, input: &Array, pattern: Option<&Market>) -> Result<Column> {
    let text =
        files::read_text(Path::new(path)).map_err(|error| files::cannot_read(Path::new(path), &error))?;
    let file = SourceFile::new(compiler, path.into(), text);
    let market = Market::parse(file.text(compiler)).map_err(|fault| placed(file, fault))?;
    let fault = |bytes: &std::ops::Range<usize>, message: String, remedy| {
        placed(file, Fault::new(bytes.clone(), message, remedy))
    };
    if !market.has_values {
        return Err(fault(
            &market.bytes,
            "this is a pattern, with no values".into(),
            "give a file that has them",
        ));
    }
    if let Some(pattern) = pattern {
        let mut pairs = market.entries.iter().zip(&pattern.entries);
        let Some((entry, wanted)) = pairs.find(|(a, b)| (a.row, a.column) != (b.row, b.column)) else {
            return stored(&market, file, input);
        };
        let message = format!("the design has the entry ({}, {}) here", wanted.row + 1, wanted.column + 1);
        return Err(fault(&entry.bytes, message, "build it for this file, with `tybec solve`"));
    }
    let (Market { rows, columns, .. }, wanted) = (&market, input.size.unwrap_or(1));
    if rows * columns != wanted as usize {
        let message = format!("this is {rows} by {columns}, and `{}` has {wanted} elements", input.name);
        return Err(fault(
            &market.bytes,
            message,
            "for several right-hand sides, give their number with `--rhs`",
        ));
    }
    let reader = Reader::new(input.ty);
    let element = |real| {
        reader
            .real(real)
            .map_err(|(message, remedy)| placed(file, Fault::new(market.bytes.clone(), message, remedy)))
    };
    Ok(Column::collect(input.ty, market.dense().into_iter().map(element).collect::<Result<Vec<_>>>()?))
}

/// The stored entries, again for each problem.
pub fn stored(market: &Market, file: SourceFile, input: &Array) -> Result<Column> {
    let (reader, size) = (Reader::new(input.ty), input.size.unwrap_or(1) as usize);
    let times = if size.is_multiple_of(market.entries.len()) { size / market.entries.len() } else { 1 };
    let elements = market.entries.iter().map(|entry| {
        reader
            .real(entry.value)
            .map_err(|(message, remedy)| placed(file, Fault::new(entry.bytes.clone(), message, remedy)))
    });
    Ok(Column::collect(input.ty, std::iter::repeat_n(elements.collect::<Result<Vec<_>>>()?, times).flatten()))
}
