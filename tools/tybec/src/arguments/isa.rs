//! The arguments of `isa`, as `docs/isa.md` describes them.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

#[derive(Args)]
#[command(after_help = "Examples:
  tybec isa matrix.xml                    check it, and print each encoding
  tybec isa matrix.xml --emit llvm,qemu   write their patches to build/
  tybec isa matrix.xml --cost --lanes 4   estimate the execution unit")]
pub struct Isa {
    /// The instruction set
    pub file: PathBuf,
    /// Write support for these
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    pub emit: Vec<Target>,
    /// Estimate the execution unit's resources, clock and cycles
    #[arg(long)]
    pub cost: bool,
    /// Print the cost as JSON
    #[arg(long, requires = "cost")]
    pub json: bool,
    /// The bits of an integer register [default: the file's, or 64]
    #[arg(long, value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|bits| bits.parse::<u32>()))]
    pub xlen: Option<u32>,
    /// Replace a constant of the file of functions
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    pub defines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// TableGen, and a script that adds it to LLVM's source
    Llvm,
    /// A decoder, translators and helpers, and a script that adds them to QEMU's source
    Qemu,
    /// Intrinsics, an emulation and a trap handler, for stock tools
    C,
    /// PyTorch operators, with that C
    Torch,
    /// A co-processor
    Verilog,
}
