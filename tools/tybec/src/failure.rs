//! Errors, and the terminal that shows them.

use std::fmt;
use std::io::{self, IsTerminal, Write};

use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};
use tybec_driver::frontend::{Code, Diagnostic, Place};
use tybec_driver::{Compiler, Diagnostics, Timing};

use crate::arguments::MessageFormat;
use crate::files;

/// Why a command did not finish.
#[derive(Debug)]
pub struct Failure(pub Diagnostics);

pub type Result<T> = std::result::Result<T, Failure>;

/// The compiler holds the text that diagnostics quote, so it lives here.
pub struct Terminal {
    pub compiler: Compiler,
    format: MessageFormat,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Failure {
        Diagnostic::unplaced(code, message, remedy).into()
    }
}

impl From<Diagnostic<Place>> for Failure {
    fn from(diagnostic: Diagnostic<Place>) -> Failure {
        Failure(vec![diagnostic])
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Failure {
        Failure(diagnostics)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|diagnostic| writeln!(f, "{}\nhelp: {}", diagnostic.message, diagnostic.remedy))
    }
}

impl std::error::Error for Failure {}

impl Terminal {
    pub fn new(format: MessageFormat) -> Terminal {
        Terminal { compiler: Compiler::new(files::read_text), format }
    }

    /// If standard error itself fails, there is nowhere left to say so.
    pub fn report(&self, diagnostics: &[Diagnostic<Place>]) {
        let mut out = BufferedStandardStream::stderr(if io::stderr().is_terminal() {
            ColorChoice::Auto
        } else {
            ColorChoice::Never
        });
        for diagnostic in diagnostics {
            match self.format {
                MessageFormat::Human => {
                    drop(tybec_report::write_diagnostic(&self.compiler, diagnostic, &mut out))
                }
                MessageFormat::Json => {
                    drop(writeln!(out, "{}", tybec_report::diagnostic_json(&self.compiler, diagnostic)))
                }
            }
        }
        drop(out.flush());
    }

    /// Tells a person something that is neither a result nor a fault.
    pub fn note(&self, text: &str) {
        if self.format == MessageFormat::Human {
            drop(writeln!(io::stderr(), "{text}"));
        }
    }

    pub fn timings(&self) {
        for Timing { stage, took } in self.compiler.take_timings() {
            drop(writeln!(io::stderr(), "{:>10.2} ms  {stage}", took.as_secs_f64() * 1e3));
        }
    }
}

/// Writes to standard output. A reader that has gone away wanted no more, which is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            Code::File,
            format!("cannot write to standard output: {error}"),
            "check where it is redirected",
        )),
        _ => Ok(()),
    }
}

pub fn say(text: impl fmt::Display) -> Result<()> {
    print(|out| writeln!(out, "{text}"))
}
