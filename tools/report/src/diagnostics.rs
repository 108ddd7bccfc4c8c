//! Diagnostics, with their source text or as JSON.

use std::ops::Range;

use codespan_reporting::diagnostic::{self, LabelStyle};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::termcolor::WriteColor;
use codespan_reporting::term::{self, Config, DisplayStyle};
use serde_json::{Value as Json, json};
use tybec_driver::Compiler;
use tybec_driver::frontend::{Diagnostic, Label, Place, Severity, SourceFile};

/// A longer line would fill the terminal, so only its position is given.
const MAX_SHOWN_LINE: usize = 1000;

struct Sources<'db>(&'db Compiler);

pub fn write_diagnostic(
    compiler: &Compiler,
    diagnostic: &Diagnostic<Place>,
    out: &mut dyn WriteColor,
) -> Result<(), files::Error> {
    let (sources, severity) = (
        Sources(compiler),
        if diagnostic.is_error() { diagnostic::Severity::Error } else { diagnostic::Severity::Warning },
    );
    let label = |(nth, Label { at, text }): (usize, &Label<Place>)| {
        let style = if nth == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
        diagnostic::Label::new(style, at.file, at.bytes.clone()).with_message(text)
    };
    let rendered = diagnostic::Diagnostic::new(severity)
        .with_code(diagnostic.code.as_str())
        .with_message(&diagnostic.message)
        .with_labels(diagnostic.labels.iter().enumerate().map(label).collect())
        .with_note(format!("help: {}", diagnostic.remedy));
    let mut config = Config::default();
    for Place { file, bytes } in diagnostic.labels.iter().map(|label| &label.at) {
        if sources.line_range(*file, sources.line_index(*file, bytes.start)?)?.len() > MAX_SHOWN_LINE {
            config.display_style = DisplayStyle::Medium;
        }
    }
    term::emit_to_write_style(
        &mut term::StylesWriter::new(out, &term::Styles::default()),
        &config,
        &sources,
        &rendered,
    )
}

pub fn diagnostic_json(compiler: &Compiler, diagnostic: &Diagnostic<Place>) -> Json {
    let position = |label: Option<&Label<Place>>| {
        let (line, column) = label.map(|label| label.at.line_and_column(compiler)).unzip();
        (label.map(|label| label.at.file.path(compiler)), line, column)
    };
    let related = diagnostic.labels.iter().skip(1).map(|label| {
        let (file, line, column) = position(Some(label));
        json!({ "message": label.text, "file": file, "line": line, "column": column })
    });
    let (file, line, column) = position(diagnostic.labels.first());
    json!({
        "severity": match diagnostic.code.severity() { Severity::Error => "error", Severity::Warning => "warning" },
        "code": diagnostic.code.as_str(),
        "message": diagnostic.message,
        "file": file,
        "line": line,
        "column": column,
        "help": diagnostic.remedy,
        "related": related.collect::<Vec<_>>(),
    })
}

impl<'a> Files<'a> for Sources<'a> {
    type FileId = SourceFile;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&self, file: SourceFile) -> Result<&'a str, files::Error> {
        Ok(file.path(self.0))
    }

    fn source(&self, file: SourceFile) -> Result<&'a str, files::Error> {
        Ok(file.text(self.0))
    }

    fn line_index(&self, file: SourceFile, byte: usize) -> Result<usize, files::Error> {
        Ok(file.lines(self.0).partition_point(|&start| start as usize <= byte) - 1)
    }

    fn line_range(&self, file: SourceFile, line: usize) -> Result<Range<usize>, files::Error> {
        let start = |line: usize| {
            file.lines(self.0).get(line).map_or(file.text(self.0).len(), |&start| start as usize)
        };
        Ok(start(line)..start(line + 1))
    }
}
