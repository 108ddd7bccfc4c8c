//! Matrix Market files.

use std::ops::Range;

use crate::text::{Fault, Line, Lines, Result};

pub struct Market {
    pub rows: usize,
    pub columns: usize,
    /// Only one triangle is stored.
    pub is_symmetric: bool,
    /// A pattern has none, and its entries hold 1.
    pub has_values: bool,
    /// In the file's order.
    pub entries: Vec<Entry>,
    /// The line that gives the size.
    pub bytes: Range<usize>,
}

/// Rows and columns count from 0.
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
    pub bytes: Range<usize>,
}

impl Market {
    pub fn parse(text: &str) -> Result<Market> {
        let mut lines = Lines::new(text);
        let is_banner = |mut line: Line<'_>| line.takes("%%MatrixMarket") || line.takes("%MatrixMarket");
        let banner = Lines::new(text).position(is_banner).and_then(|position| lines.nth(position));
        let mut banner = banner.ok_or_else(|| {
            let remedy = "start it with a line like `%%MatrixMarket matrix coordinate real symmetric`";
            Fault::new(0..0, "this is not a Matrix Market file", remedy)
        })?;
        banner.word();
        choose(&mut banner, "object", &["matrix"])?;
        let is_array = choose(&mut banner, "layout", &["coordinate", "array"])? == "array";
        let fields = &["real", "double", "integer", "pattern"][..4 - usize::from(is_array)];
        let has_values = choose(&mut banner, "field", fields)? != "pattern";
        let is_symmetric = choose(&mut banner, "symmetry", &["general", "symmetric"])? == "symmetric";

        let mut data = std::iter::from_fn(|| lines.find(|line| !line.rest.starts_with('%')));
        let Some(mut size) = data.next() else { return Err(lines.ended("the matrix's size")) };
        let (rows, columns) = (size.whole("the number of rows")?, size.whole("the number of columns")?);
        let count = match (is_array, is_symmetric) {
            (false, _) => size.whole("the number of entries")?,
            (true, false) => rows * columns,
            (true, true) => rows * (rows + 1) / 2,
        };
        size.finish("the size")?;
        if is_symmetric && rows != columns {
            return Err(
                size.fault(format!("a {rows} by {columns} matrix cannot be symmetric"), "check the size")
            );
        }
        let (mut entries, mut next) = (Vec::new(), (0, 0));
        for mut line in data {
            if entries.len() == count {
                let fault = line.fault(format!("there are more than {count} entries"), "correct the size");
                return Err(fault.with(size.bytes, "the size"));
            }
            let (row, column) = match is_array {
                true => next,
                false => (index(&mut line, "row", rows)?, index(&mut line, "column", columns)?),
            };
            next = if row + 1 < rows {
                (row + 1, column)
            } else {
                (usize::from(is_symmetric) * (column + 1), column + 1)
            };
            let value = if has_values { line.real("the entry's value")? } else { 1.0 };
            line.finish("the entry")?;
            entries.push(Entry { row, column, value, bytes: line.bytes });
        }
        if entries.len() < count {
            return Err(lines
                .ended(&format!("entry {} of {count}", entries.len() + 1))
                .with(size.bytes, "the size"));
        }
        Ok(Market { rows, columns, is_symmetric, has_values, entries, bytes: size.bytes })
    }

    /// Every element, column by column. Entries for one place add up.
    pub fn dense(&self) -> Vec<f64> {
        let mut elements = vec![0.0; self.rows * self.columns];
        for &Entry { row, column, value, .. } in &self.entries {
            elements[column * self.rows + row] += value;
            if self.is_symmetric && row != column {
                elements[row * self.rows + column] += value;
            }
        }
        elements
    }

    pub fn values(&self) -> Vec<f64> {
        self.entries.iter().map(|entry| entry.value).collect()
    }
}

fn choose<'a>(banner: &mut Line, what: &str, known: &[&'a str]) -> Result<&'a str> {
    known.iter().copied().find(|word| banner.takes(word)).ok_or_else(|| {
        let message = match banner.word() {
            Some(word) => format!("the {what} `{word:.40}` cannot be read"),
            None => format!("the line ends before the {what}"),
        };
        banner.fault(message, format!("it must be one of: {}", known.join(", ")))
    })
}

fn index(line: &mut Line, what: &str, count: usize) -> Result<usize> {
    let number = line.whole(&format!("the entry's {what}"))?;
    number.checked_sub(1).filter(|&index| index < count).ok_or_else(|| {
        line.fault(format!("the matrix has no {what} {number}"), format!("{what}s count from 1 to {count}"))
    })
}
