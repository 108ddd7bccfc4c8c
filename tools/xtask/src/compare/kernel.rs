//! The kernels, each as the design that every tool starts from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

/// As in the SOR point. Only tybec's `tlast` counter depends on it.
const ELEMENTS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Kernel {
    Add,
    Mul,
    Div,
    Sqrt,
    /// One point of successive over-relaxation, from --shared
    Sor,
    /// A particle under the Coriolis force, from --shared; tybec only
    Coriolis,
    /// The stencil of examples/wave.tirl; tybec only
    Wave,
}

impl Kernel {
    pub fn name(self) -> &'static str {
        match self {
            Kernel::Add => "add",
            Kernel::Mul => "mul",
            Kernel::Div => "div",
            Kernel::Sqrt => "sqrt",
            Kernel::Sor => "sor",
            Kernel::Coriolis => "coriolis",
            Kernel::Wave => "wave",
        }
    }

    /// The peers are wired up for one result from streams alone, with no constants and no offsets.
    pub fn suits_peers(self) -> bool {
        !matches!(self, Kernel::Coriolis | Kernel::Wave)
    }

    /// The path of its design. That of a lone operator is written to `folder`.
    pub fn source(self, folder: &Path, shared: Option<&Path>) -> Result<PathBuf> {
        let inputs: &[&str] = match self {
            Kernel::Add | Kernel::Mul | Kernel::Div => &["a", "b"],
            Kernel::Sqrt => &["a"],
            Kernel::Wave => return Ok(crate::repository().join("examples/wave.tirl")),
            Kernel::Sor | Kernel::Coriolis => {
                let shared = shared.context("give the folder with the original designs with --shared")?;
                let path = shared.join(if self == Kernel::Sor {
                    "data/paper/sor_point.tirl"
                } else {
                    "data/tirl/coriolis.tirl"
                });
                return path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
            }
        };
        let path = folder.join(format!("{}.tirl", self.name()));
        fs::write(&path, lone_operator(self.name(), inputs))?;
        Ok(path)
    }
}

fn lone_operator(operation: &str, inputs: &[&str]) -> String {
    let mut text = String::from("define void @main() {\n");
    for input in inputs {
        text += &format!("  %{input} = alloca [{ELEMENTS} x float32]\n");
        text += &format!("  %{input}_s = streamread float32, float32* %{input}\n");
    }
    let operands: Vec<String> = inputs.iter().map(|input| format!("%{input}_s")).collect();
    text += &format!("  float32 %y_s = {operation} float32 {}\n", operands.join(", "));
    text + &format!("  %y = alloca [{ELEMENTS} x float32]\n  streamwrite float32 %y_s, float32* %y\n}}\n")
}
