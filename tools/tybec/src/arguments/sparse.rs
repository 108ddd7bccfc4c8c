//! The arguments of `eit` and `solve`, as `docs/sparse.md` describes them.

use std::path::{Path, PathBuf};

use clap::Args;
use tybec_driver::ir::{Format, Type};
use tybec_sparse::{Factorisation, Method, Objective, Solver};

use super::{Products, Running, Source, misuse, one_of, up_to};

/// What builds a design from a file that is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Eit,
    Solve,
}

#[derive(Args)]
pub struct Generate {
    /// The mesh or the matrix, or - for standard input
    pub file: PathBuf,
    /// Print the operations and the critical path of each phase, with optimisations off and on
    #[arg(long, conflicts_with_all = ["cost", "emit", "inputs"])]
    pub phases: bool,
    #[command(flatten)]
    pub products: Products,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
#[command(next_help_heading = "Meshes and matrices")]
pub struct Sparse {
    /// The float format [default: float64]
    #[arg(long = "type", global = true, value_name = "T", value_parser = format)]
    pub format: Option<Format>,
    /// The independent problems in a run [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = up_to(1 << 30))]
    pub count: Option<u32>,
    /// eit: the node of each electrode
    #[arg(long, global = true, value_name = "FILE")]
    pub electrodes: Option<String>,
    /// eit: the node that is held at zero, or a file with its number
    #[arg(long, global = true, value_name = "NODE")]
    pub ground: Option<String>,
    /// eit: a row for each pattern, with the current into each electrode [default: adjacent drive]
    #[arg(long, global = true, value_name = "FILE")]
    pub patterns: Option<String>,
    /// eit: give the sum of squared differences from these potentials, or with no FILE, from an input
    #[arg(long, global = true, value_name = "FILE")]
    pub measured: Option<Option<String>>,
    /// solve: the right-hand sides in a problem [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = up_to(1 << 20))]
    pub rhs: Option<u32>,
    /// What the order of elimination keeps small: the operations, or the critical path [default: count]
    #[arg(long, global = true, value_parser = one_of([Objective::Operations, Objective::Latency], objective))]
    pub objective: Option<Objective>,
    /// [default: ldl]
    #[arg(long, alias = "factorization", global = true, value_name = "KIND", value_parser = one_of([Factorisation::Ldl, Factorisation::Cholesky], factorisation))]
    pub factorisation: Option<Factorisation>,
    /// Substitution, or partitioned inverses [default: triangular]
    #[arg(long, global = true, value_name = "KIND", value_parser = one_of([Solver::Triangular, Solver::Inverses], solver))]
    pub solver: Option<Solver>,
    /// Refuse a problem of more operations; each takes about 200 bytes to compile [default: 20000000]
    #[arg(long, global = true, value_name = "N", value_parser = up_to(Sparse::MOST_OPERATIONS))]
    pub max_ops: Option<u32>,
}

impl Source {
    /// The file, and its generator if a word before it or its extension names one.
    pub fn resolve(&self) -> (Option<&Path>, Option<Generator>) {
        let named = |name: Option<&std::ffi::OsStr>, [eit, solve]: [&str; 2]| {
            let all = [(eit, Generator::Eit), (solve, Generator::Solve)];
            all.into_iter()
                .find(|known| name.is_some_and(|name| name.eq_ignore_ascii_case(known.0)))
                .map(|known| known.1)
        };
        let file = self.file.as_deref();
        match (&self.after_generator, named(file.map(Path::as_os_str), ["eit", "solve"])) {
            (None, _) => (file, named(file.and_then(Path::extension), ["msh", "mtx"])),
            (Some(file), Some(generator)) => (Some(file), Some(generator)),
            (Some(extra), None) => {
                misuse(&format!("unexpected argument '{}': give one design", extra.display()))
            }
        }
    }
}

impl Sparse {
    pub const DEFAULT_OPERATIONS: u32 = 20_000_000;
    /// A graph's ids have 32 bits.
    pub const MOST_OPERATIONS: u32 = 500_000_000;

    pub fn method(&self) -> Method {
        Method {
            objective: self.objective.unwrap_or_default(),
            factorisation: self.factorisation.unwrap_or_default(),
            solver: self.solver.unwrap_or_default(),
        }
    }

    /// The arguments that give these options again.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        self.given().flat_map(|(flag, _, value)| [flag.into(), value]).filter(|word| !word.is_empty())
    }

    /// A flag that was given, and that means nothing to this generator or to a plain design.
    pub fn stray(&self, generator: Option<Generator>) -> Option<&'static str> {
        self.given()
            .find(|(_, only, _)| generator.is_none() || (only.is_some() && *only != generator))
            .map(|given| given.0)
    }

    /// Each flag, the one generator that takes it, and its value.
    fn given(&self) -> impl Iterator<Item = (&'static str, Option<Generator>, String)> {
        let (text, eit) =
            (|number: Option<u32>| number.map(|number| number.to_string()), Some(Generator::Eit));
        let all = [
            ("--measured", eit, self.measured.clone().map(Option::unwrap_or_default)),
            ("--electrodes", eit, self.electrodes.clone()),
            ("--ground", eit, self.ground.clone()),
            ("--patterns", eit, self.patterns.clone()),
            ("--rhs", Some(Generator::Solve), text(self.rhs)),
            ("--type", None, self.format.map(|format| format.ty().to_string())),
            ("--count", None, text(self.count)),
            ("--objective", None, self.objective.map(|chosen| objective(chosen).into())),
            ("--factorisation", None, self.factorisation.map(|chosen| factorisation(chosen).into())),
            ("--solver", None, self.solver.map(|chosen| solver(chosen).into())),
            ("--max-ops", None, text(self.max_ops)),
        ];
        all.into_iter().filter_map(|(flag, only, value)| Some((flag, only, value?)))
    }
}

fn format(text: &str) -> Result<Format, &'static str> {
    let advice = "give a float format, such as float32, float24 or float_e8m20";
    Type::parse(text).unwrap_or(Err(advice))?.format().ok_or(advice)
}

fn objective(objective: Objective) -> &'static str {
    match objective {
        Objective::Operations => "count",
        Objective::Latency => "latency",
    }
}

fn factorisation(factorisation: Factorisation) -> &'static str {
    match factorisation {
        Factorisation::Ldl => "ldl",
        Factorisation::Cholesky => "cholesky",
    }
}

fn solver(solver: Solver) -> &'static str {
    match solver {
        Solver::Triangular => "triangular",
        Solver::Inverses => "inverses",
    }
}
