//! Data as text: a table with named columns, or a bare list of values.

use std::io::{self, Write};
use std::path::Path;

use csv::StringRecord;
use tybec_driver::Compiler;
use tybec_driver::frontend::{Code, Diagnostic, Place, SourceFile};
use tybec_driver::ir::{Array, Column, Int, Type};

use super::element::{self, Fault, Reader, is_number};
use super::{find, listing};
use crate::failure::{Failure, Result};
use crate::files;

/// A space stands for any run of spaces and tabs.
const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
/// The header may follow this many lines of titles.
const MAX_TITLE_ROWS: usize = 50;

struct Text<'a> {
    compiler: &'a Compiler,
    path: &'a str,
    text: String,
}

/// The rows of a text, one at a time.
struct Rows<'a> {
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    separator: u8,
}

/// The row that names the columns.
struct Header {
    separator: u8,
    row: usize,
    width: usize,
    /// The position of each column that names an input, and that input's.
    columns: Vec<(usize, usize)>,
}

/// A column that is being read.
struct Filling {
    input: usize,
    reader: Reader,
    column: Column,
    /// The start of the first row in which it had no value.
    ended_at: Option<usize>,
}

/// The columns that name `inputs`, each with its position among those.
pub fn read(compiler: &Compiler, path: &str, inputs: &[Array]) -> Result<Vec<(usize, Column)>> {
    let text = Text::open(compiler, path)?;
    let Some(header) = text.header(inputs) else {
        let remedy = format!("{}; for a file of bare values, write `--in NAME={path}`", listing(inputs));
        return Err(text.error(0, "", ("no header in this file names an input".into(), remedy)));
    };
    text.columns(&header, inputs)
}

/// The column that names `input`, or else all the values in the file, row by row.
pub fn read_one(compiler: &Compiler, path: &str, input: &Array, length_is_known: bool) -> Result<Column> {
    let (text, inputs) = (Text::open(compiler, path)?, std::slice::from_ref(input));
    match text.header(inputs) {
        Some(header) => Ok(text.columns(&header, inputs)?.remove(0).1),
        None => text.bare_values(input, length_is_known),
    }
}

/// Gives `take` each row of values, and the number of cells in the title above them all.
pub fn read_rows(
    compiler: &Compiler,
    path: &str,
    ty: Type,
    take: impl FnMut(&[Int], usize) -> std::result::Result<(), Fault>,
) -> Result<()> {
    Text::open(compiler, path)?.bare_rows(ty, take)
}

pub fn write(arrays: &[Array], columns: &[Column], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", arrays.iter().map(|array| &array.name[..]).collect::<Vec<_>>().join(","))?;
    let mut line = Vec::new();
    for row in 0..columns.iter().map(Column::len).max().unwrap_or(0) {
        for (array, column) in arrays.iter().zip(columns) {
            match column {
                _ if row >= column.len() => {}
                Column::Narrow(elements) if array.ty.is_int() => {
                    line.extend(itoa::Buffer::new().format(elements[row]).bytes())
                }
                _ => element::write(array.ty, &column.get(row), &mut line),
            }
            line.push(b',');
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)?;
        line.clear();
    }
    Ok(())
}

impl<'a> Text<'a> {
    fn open(compiler: &'a Compiler, path: &'a str) -> Result<Text<'a>> {
        let text =
            files::read_text(Path::new(path)).map_err(|error| files::cannot_read(Path::new(path), &error))?;
        Ok(Text { compiler, path, text })
    }

    fn rows(&self, separator: u8) -> Rows<'_> {
        let mut builder = csv::ReaderBuilder::new();
        let reader =
            builder.delimiter(separator).has_headers(false).flexible(true).from_reader(self.text.as_bytes());
        Rows { reader, record: StringRecord::new(), separator }
    }

    /// The early row that names the most inputs, with the separator that makes it do so.
    fn header(&self, inputs: &[Array]) -> Option<Header> {
        let mut best: Option<Header> = None;
        for separator in SEPARATORS {
            let mut rows = self.rows(separator);
            for row in 0..MAX_TITLE_ROWS {
                if !rows.advance() || rows.is_numeric() {
                    break;
                }
                // NumPy writes its header as a comment.
                let names = rows
                    .cells()
                    .enumerate()
                    .map(|(column, cell)| (column, cell.trim_start_matches(['#', ' '])));
                let columns: Vec<_> =
                    names.filter_map(|(column, name)| Some((column, find(inputs, name)?))).collect();
                let is_better = best.as_ref().map_or(!columns.is_empty(), |best| {
                    (columns.len(), row) > (best.columns.len(), best.row)
                });
                if is_better {
                    best = Some(Header { separator, row, width: rows.cells().count(), columns });
                }
            }
        }
        best
    }

    fn columns(&self, header: &Header, inputs: &[Array]) -> Result<Vec<(usize, Column)>> {
        let mut rows = self.rows(header.separator);
        for _ in 0..=header.row {
            rows.advance();
        }
        let mut wanted: Vec<Option<Filling>> = (0..header.width).map(|_| None).collect();
        for &(position, index) in &header.columns {
            if wanted.iter().flatten().any(|column| column.input == index) {
                return Err(self.error(
                    rows.start(),
                    "",
                    (format!("two columns are named `{}`", inputs[index].name), "remove one".into()),
                ));
            }
            wanted[position] = Some(Filling {
                input: index,
                reader: Reader::new(inputs[index].ty),
                column: Column::zeros(inputs[index].ty, 0),
                ended_at: None,
            });
        }
        while rows.advance() {
            if rows.is_comment() {
                continue;
            }
            let mut cells = rows.cells();
            for (slot, cell) in wanted.iter_mut().map(|slot| (slot, cells.next().unwrap_or(""))) {
                let Some(Filling { input: index, reader, column, ended_at }) = slot else { continue };
                match (cell, *ended_at) {
                    ("", _) => *ended_at = ended_at.or(Some(rows.start())),
                    (_, Some(gap)) => {
                        let message = format!(
                            "`{}` has no value in this row, but has one further down",
                            inputs[*index].name
                        );
                        return Err(self.error(gap, "", (message, "fill the gap".into())));
                    }
                    _ => column.push(reader.text(cell).map_err(|(message, remedy)| {
                        self.error(
                            rows.start(),
                            cell,
                            (format!("in the column `{}`, {message}", inputs[*index].name), remedy),
                        )
                    })?),
                }
            }
            if cells.any(|cell| !cell.is_empty()) {
                let remedy = "name every column, and write numbers with no commas in them";
                return Err(self.error(
                    rows.start(),
                    "",
                    (format!("this row has more than the header's {} cells", header.width), remedy.into()),
                ));
            }
        }
        Ok(wanted.into_iter().flatten().map(|filled| (filled.input, filled.column)).collect())
    }

    /// The data's `length_is_known` unless it is endless, and then no miscount would show a misreading.
    fn bare_values(&self, input: &Array, length_is_known: bool) -> Result<Column> {
        let (mut column, mut widest) = (Column::zeros(input.ty, 0), 0);
        self.bare_rows(input.ty, |row, title_width| {
            widest = widest.max(row.len());
            if row.len() > 1 && title_width == row.len() {
                let remedy = "rename one, or give a file with one column";
                return Err((format!("this table has no column `{}`", input.name), remedy.into()));
            }
            if !length_is_known && widest > 1 && !column.is_empty() {
                let message = "these could be rows of a table, or numbers with separators in them".into();
                let remedy =
                    format!("give one value on each line, or a header with a column `{}`", input.name);
                return Err((message, remedy));
            }
            row.iter().for_each(|element| column.push(element.clone()));
            Ok(())
        })?;
        Ok(column)
    }

    fn bare_rows(
        &self,
        ty: Type,
        mut take: impl FnMut(&[Int], usize) -> std::result::Result<(), Fault>,
    ) -> Result<()> {
        let first = self.text.split(['\n', '\r']).find(|line| is_value(line)).unwrap_or("");
        let separator =
            [b';', b'\t', b'|', b','].into_iter().find(|separator| first.as_bytes().contains(separator));
        let (mut rows, reader) = (self.rows(separator.unwrap_or(b' ')), Reader::new(ty));
        let (mut row, mut title_width, mut suspect) = (Vec::new(), 0, None);
        while rows.advance() {
            let cells = || rows.cells().filter(|cell| !cell.is_empty());
            if rows.is_comment() || (row.is_empty() && !cells().next().is_some_and(is_value)) {
                title_width = if rows.is_comment() { 0 } else { cells().count() };
                let is_mostly_values = title_width > 1 && cells().skip(1).all(is_value);
                suspect =
                    cells().next().filter(|_| is_mostly_values).map(|first| (rows.start(), first.to_owned()));
                continue;
            }
            // A title that is otherwise like the rows under it is one of them, with a bad first cell.
            if let Some((start, first)) = suspect.take().filter(|_| title_width == cells().count()) {
                reader.text(&first).map_err(|fault| self.error(start, &first, fault))?;
            }
            row.clear();
            for cell in cells() {
                row.push(reader.text(cell).map_err(|fault| self.error(rows.start(), cell, fault))?);
            }
            take(&row, title_width).map_err(|fault| self.error(rows.start(), "", fault))?;
        }
        Ok(())
    }

    /// Points at `cell` in the row that starts at byte `start`, or at the whole row if `cell` is empty.
    fn error(&self, start: usize, cell: &str, (message, remedy): Fault) -> Failure {
        let start = self.text.len() - self.text[start..].trim_start_matches(['\n', '\r']).len();
        let row = self.text[start..].split(['\n', '\r']).next().unwrap_or("");
        let bytes = row
            .find(cell)
            .filter(|_| !cell.is_empty())
            .map_or(start..start + row.len(), |at| start + at..start + at + cell.len());
        let file = SourceFile::new(self.compiler, self.path.into(), self.text.clone());
        Diagnostic::new(Code::Data, Place { file, bytes }, message, remedy).into()
    }
}

/// Whether `text` is meant as a value, even a missing one, rather than as a title.
fn is_value(text: &str) -> bool {
    let bare = text.trim_start_matches([' ', '\t', '"', '-', '+', '.', '\u{2212}']);
    bare.starts_with(char::is_numeric)
        || (bare.starts_with('#') && bare.ends_with(['!', '?']) && !bare.contains(' '))
        || ["nan", "inf", "infinity", "na", "n/a", "#n/a", "null"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(bare))
}

impl Rows<'_> {
    /// Moves to the next row that is not blank. Reading text from memory cannot fail.
    fn advance(&mut self) -> bool {
        while self.reader.read_record(&mut self.record).unwrap_or(false) {
            if self.cells().any(|cell| !cell.is_empty()) {
                return true;
            }
        }
        false
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        let is_spaced = self.separator == b' ';
        self.record.iter().map(str::trim).filter(move |cell| !(is_spaced && matches!(*cell, "" | "#")))
    }

    fn is_comment(&self) -> bool {
        self.record.as_slice().trim_start().starts_with("# ") || self.record.get(0) == Some("#")
    }

    fn is_numeric(&self) -> bool {
        self.cells()
            .all(|cell| cell.is_empty() || (is_number(cell) && cell.contains(|c: char| c.is_ascii_digit())))
    }

    fn start(&self) -> usize {
        self.record.position().map_or(0, |position| position.byte() as usize)
    }
}
