//! What the commands that build a design from another kind of file have in common.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::Args;
use tybec_driver::ir::Type;

use super::{Bits, Poly, Products, Running, Source, Sparse, misuse, up_to};

/// What builds a design from a file that is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Eit,
    Solve,
    Poly,
    Bits,
}

/// A flag, the generators that take it, and its value if it was given. That of a switch is empty.
pub type Given = (&'static str, &'static [Generator], Option<String>);

#[derive(Args)]
pub struct Generate {
    /// What the design is built from, or - for standard input
    pub file: PathBuf,
    /// eit, solve: print the operations and the critical path of each phase, with optimisations off and on
    #[arg(long, conflicts_with_all = ["cost", "emit", "inputs"])]
    pub phases: bool,
    /// bits: set a parameter of the outermost stream
    #[arg(short = 'D', value_name = "NAME=NUMBER")]
    pub defines: Vec<String>,
    #[command(flatten)]
    pub products: Products,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
#[command(next_help_heading = "Generated designs")]
pub struct Generators {
    /// The number format [default: float64 for eit and solve; for poly, 32-bit words]
    #[arg(long = "type", global = true, value_name = "T", value_parser = ty)]
    pub ty: Option<Type>,
    /// The independent problems in a run [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = up_to(1 << 30))]
    pub count: Option<u32>,
    #[command(flatten)]
    pub sparse: Sparse,
    #[command(flatten)]
    pub poly: Poly,
    #[command(flatten)]
    pub bits: Bits,
}

impl Generator {
    /// Each with its subcommand, and the extension of its files.
    const ALL: [(Generator, &str, &str); 4] = [
        (Generator::Eit, "eit", "msh"),
        (Generator::Solve, "solve", "mtx"),
        (Generator::Poly, "poly", "toml"),
        (Generator::Bits, "bits", "str"),
    ];
}

impl Source {
    /// The file, and its generator if a word before it or its extension names one.
    pub fn resolve(&self) -> (Option<&Path>, Option<Generator>) {
        let is =
            |name: Option<&OsStr>, known: &str| name.is_some_and(|name| name.eq_ignore_ascii_case(known));
        let file = self.file.as_deref();
        let by_word = Generator::ALL.into_iter().find(|known| is(file.map(Path::as_os_str), known.1));
        let by_extension =
            Generator::ALL.into_iter().find(|known| is(file.and_then(Path::extension), known.2));
        match (&self.after_generator, by_word) {
            (None, _) => (file, by_extension.map(|known| known.0)),
            (Some(file), Some((generator, ..))) => (Some(file), Some(generator)),
            (Some(extra), None) => {
                misuse(&format!("unexpected argument '{}': give one design", extra.display()))
            }
        }
    }
}

impl Generators {
    /// The arguments that give these options again.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let given = self.given().filter_map(|(flag, _, value)| Some([flag.into(), value?]));
        given.flatten().filter(|word| !word.is_empty())
    }

    /// A flag that was given, and that means nothing to this generator or to a plain design.
    pub fn stray(&self, generator: Option<Generator>) -> Option<&'static str> {
        let is_taken = |takers: &[Generator]| generator.is_some_and(|generator| takers.contains(&generator));
        self.given().find(|(_, takers, value)| value.is_some() && !is_taken(takers)).map(|given| given.0)
    }

    fn given(&self) -> impl Iterator<Item = Given> {
        use Generator::{Bits, Eit, Poly, Solve};
        let own: [Given; 2] = [
            ("--type", &[Eit, Solve, Poly], self.ty.map(|ty| ty.to_string())),
            ("--count", &[Eit, Solve, Poly, Bits], self.count.map(|count| count.to_string())),
        ];
        own.into_iter().chain(self.sparse.given()).chain(self.poly.given()).chain(self.bits.given())
    }
}

fn ty(text: &str) -> Result<Type, &'static str> {
    Type::parse(text).unwrap_or(Err("give a type, such as float32 or float_e8m20, or for poly i16"))
}
