//! The arguments of `eit` and `solve`, as `docs/sparse.md` describes them.

use clap::Args;
use tybec_sparse::{Factorisation, Solver};

use super::{Generator, Given, one_of, up_to};

#[derive(Args)]
#[command(next_help_heading = "Meshes and matrices")]
pub struct Sparse {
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

impl Sparse {
    pub const DEFAULT_OPERATIONS: u32 = 20_000_000;
    /// A graph's ids have 32 bits.
    pub const MOST_OPERATIONS: u32 = 500_000_000;

    pub fn given(&self) -> [Given; 8] {
        use Generator::{Eit, Solve};
        let text = |number: Option<u32>| number.map(|number| number.to_string());
        [
            ("--measured", &[Eit], self.measured.clone().map(Option::unwrap_or_default)),
            ("--electrodes", &[Eit], self.electrodes.clone()),
            ("--ground", &[Eit], self.ground.clone()),
            ("--patterns", &[Eit], self.patterns.clone()),
            ("--rhs", &[Solve], text(self.rhs)),
            ("--factorisation", &[Eit, Solve], self.factorisation.map(|chosen| factorisation(chosen).into())),
            ("--solver", &[Eit, Solve], self.solver.map(|chosen| solver(chosen).into())),
            ("--max-ops", &[Eit, Solve], text(self.max_ops)),
        ]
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
