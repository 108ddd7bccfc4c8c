//! Outside programs. They get their arguments as a list, with no shell, and run in the folder of their files.

pub mod native;
pub mod simulation;
pub mod synthesis;

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tybec_driver::frontend::Code;

use crate::failure::{Failure, Result};

/// The last lines of a failed program's output that are shown.
const SHOWN_LINES: usize = 20;

#[derive(Clone, Copy)]
pub struct Tool<'a> {
    pub program: &'a str,
    /// The command that installs it.
    pub install: &'a str,
}

impl Tool<'_> {
    pub fn is_installed(self) -> bool {
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(self.program).is_file())
    }

    /// Returns what it printed, or an error if it fails.
    pub fn run(
        self,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String> {
        let output = self.attempt(folder, arguments)?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into())
        } else {
            Err(self.failed(&output))
        }
    }

    /// Leaves the exit status to the caller.
    pub fn attempt(
        self,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Output> {
        // A relative path with a folder in it is ours, and is relative to `folder`.
        let program = match self.program.strip_prefix("./") {
            Some(made) => std::path::absolute(folder.join(made)).unwrap_or_default(),
            None => self.program.into(),
        };
        Command::new(program).args(arguments).current_dir(folder).stdin(Stdio::null()).output().map_err(
            |error| match error.kind() {
                std::io::ErrorKind::NotFound => self.missing(),
                _ => Failure::new(
                    Code::Program,
                    format!("cannot start `{}`: {error}", self.program),
                    "check that it can be run",
                ),
            },
        )
    }

    pub fn missing(self) -> Failure {
        Failure::new(
            Code::Program,
            format!("`{}` is not installed", self.program),
            format!("install it with `{}`", self.install),
        )
    }

    pub fn failed(self, output: &Output) -> Failure {
        let text = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
        let lines: Vec<&str> = text.lines().collect();
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        Failure::new(
            Code::Program,
            format!("`{}` failed ({})", self.program, output.status),
            format!("it said:\n{last}"),
        )
    }
}
