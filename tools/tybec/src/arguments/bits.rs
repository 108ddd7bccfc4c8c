//! The arguments of `bits`, as `docs/bits.md` describes them.

use clap::Args;

use super::{Generator, Given};

#[derive(Args)]
#[command(next_help_heading = "Bit filters")]
pub struct Bits {
    /// A partial decomposition, for a solver to complete [default: search]
    #[arg(long, global = true, value_name = "FILE")]
    pub sketch: Option<String>,
    /// The first bit of a byte is its highest
    #[arg(long, global = true)]
    pub msb_first: bool,
}

impl Bits {
    pub fn given(&self) -> [Given; 2] {
        [
            ("--sketch", &[Generator::Bits], self.sketch.clone()),
            ("--msb-first", &[Generator::Bits], self.msb_first.then(String::new)),
        ]
    }
}
