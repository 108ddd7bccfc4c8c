//! The arguments of `isa`, as `docs/isa.md` describes them.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
#[command(after_help = "Example:\n  tybec isa matrix.xml --emit llvm,qemu")]
pub struct Isa {
    /// The instruction set
    pub file: PathBuf,
}
