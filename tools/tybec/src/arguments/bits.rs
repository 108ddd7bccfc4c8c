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
    /// The stream's bits in each element of the ports and the data: 1, 8, 16, 32 or 64 [default: 1]
    #[arg(long, global = true, value_name = "BITS", value_parser = element_bits)]
    pub pack: Option<usize>,
}

impl Bits {
    pub fn given(&self) -> [Given; 3] {
        [
            ("--sketch", &[Generator::Bits], self.sketch.clone()),
            ("--msb-first", &[Generator::Bits], self.msb_first.then(String::new)),
            ("--pack", &[Generator::Bits], self.pack.map(|bits| bits.to_string())),
        ]
    }
}

fn element_bits(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|bits| [1, 8, 16, 32, 64].contains(bits)).ok_or("give 1, 8, 16, 32 or 64")
}
