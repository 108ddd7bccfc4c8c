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
}

impl Kernel {
    pub fn name(self) -> &'static str {
        match self {
            Kernel::Add => "add",
            Kernel::Mul => "mul",
            Kernel::Div => "div",
            Kernel::Sqrt => "sqrt",
            Kernel::Sor => "sor",
        }
    }

    /// The path of its design. That of a lone operator is written to `folder`.
    pub fn source(self, folder: &Path, shared: Option<&Path>) -> Result<PathBuf> {
        let inputs: &[&str] = match self {
            Kernel::Add | Kernel::Mul | Kernel::Div => &["a", "b"],
            Kernel::Sqrt => &["a"],
            Kernel::Sor => {
                let shared = shared.context("give the folder with the SOR point with --shared")?;
                let path = shared.join("data/paper/sor_point.tirl");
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
