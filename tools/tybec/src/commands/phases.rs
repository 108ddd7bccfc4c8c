//! `--phases`: the paper's Table I.

use tybec_driver::{Build, Compiler, Options, Pass, opt};
use tybec_report::Phase;
use tybec_sparse::{Method, SOLVE, Solver};

use crate::Project;
use crate::failure::{Result, print};
use crate::problem::Solve;

pub fn phases(project: &Project, problem: &Solve) -> Result<()> {
    let given = project.build.options(project.compiler);
    let off = Options { skipped: Pass::ALL.into(), fast_math: opt::FastMath::default(), ..given.clone() };
    let on = Options {
        skipped: Vec::new(),
        fast_math: opt::FastMath { reassociate: true, ..given.fast_math },
        ..given.clone()
    };
    let (mut rows, mut totals) = (Vec::<Phase>::new(), Vec::new());
    for (solver, solve) in
        [(Solver::Triangular, "triangular solve"), (Solver::Inverses, "partitioned inverses")]
    {
        // A compiler of its own frees each design before the next is made.
        let (compiler, trace) = (Compiler::default(), problem.trace(Method { solver, ..problem.method }));
        let (steps, program) = (trace.steps.clone(), compiler.adopt(&project.top, trace));
        let [off, on] =
            [&off, &on].map(|options| Build::new(&compiler, program, options.clone()).sweep(&compiler));
        let designs = [off?, on?];
        for (step, origin) in steps.into_iter().zip(0..) {
            let figures = || designs.map(|design| design.operations_from(|from| from.0 == origin));
            match (solver, step == SOLVE) {
                (Solver::Triangular, false) => rows.push(Phase { name: step, figures: figures() }),
                (_, true) => rows
                    .insert(origin as usize + totals.len(), Phase { name: solve.into(), figures: figures() }),
                (Solver::Inverses, false) => {}
            }
        }
        let figures = designs.map(|design| design.operations_and_critical_path());
        totals.push(Phase { name: format!("in all, by {solve}"), figures });
    }
    rows.extend(totals);
    print(|out| out.write_all(tybec_report::phases(&rows).as_bytes()))
}
