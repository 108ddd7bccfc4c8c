//! A mesh or a matrix that a design is traced from.

mod check;
mod setup;

use std::path::PathBuf;

use tybec_driver::Compiler;
use tybec_driver::frontend::{Code, SourceFile};
use tybec_driver::ir::Format;
use tybec_driver::ir::trace::{Trace, Tracer};
use tybec_report::grouped;
use tybec_sparse::{Eit, Market, Mesh, Method, System};

use super::placed;
use crate::arguments::{Generator, Objective, Shared, Sparse, misuse};
use crate::failure::{Failure, Result};

pub struct Solve {
    kind: Kind,
    file: SourceFile,
    format: Format,
    count: u32,
    pub method: Method,
}

enum Kind {
    Eit(Eit),
    Solve { system: System, sides: u32 },
}

impl Solve {
    /// Any other files that it reads are added to `inputs`.
    pub fn open(
        compiler: &Compiler,
        generator: Generator,
        file: SourceFile,
        shared: &Shared,
        inputs: &mut Vec<PathBuf>,
    ) -> Result<Solve> {
        let (flags, method) = (&shared.generators.sparse, method(shared));
        let (text, objective, placed) = (file.text(compiler), method.objective, |fault| placed(file, fault));
        let advice = "--type needs a float format here, such as float32, float24 or float_e8m20";
        let format = shared.generators.ty.map(|ty| ty.format().unwrap_or_else(|| misuse(advice)));
        let (kind, operations, widest) = match generator {
            Generator::Eit => {
                let mesh = Mesh::parse(text).map_err(placed)?;
                let setup = setup::read(compiler, &mesh, flags, inputs)?;
                let eit = Eit::new(mesh, setup, objective);
                let (operations, widest) =
                    (eit.operations(), eit.elements().len().max(eit.potential_count()));
                (Kind::Eit(eit), operations, widest)
            }
            _ => {
                let system =
                    Market::parse(text).and_then(|market| System::new(market, objective)).map_err(placed)?;
                let (sides, Market { entries, rows, .. }) = (flags.rhs.unwrap_or(1), &system.market);
                let (operations, widest) =
                    (system.operations(sides), entries.len().max(rows * sides as usize));
                (Kind::Solve { system, sides }, operations, widest)
            }
        };
        let (limit, count) =
            (flags.max_ops.unwrap_or(Sparse::DEFAULT_OPERATIONS), shared.generators.count.unwrap_or(1));
        if operations > limit.into() {
            let message = format!(
                "`{}` takes about {} operations, and the limit is {}",
                file.path(compiler),
                grouped(operations),
                grouped(limit.into())
            );
            let remedy = match operations <= Sparse::MOST_OPERATIONS.into() {
                true => {
                    format!("`--max-ops {operations}` raises it; compiling takes about 200 bytes for each")
                }
                false => "that is too many to unroll; use a smaller problem".into(),
            };
            return Err(Failure::new(Code::Limit, message, remedy));
        }
        let most = u64::from(i32::MAX.unsigned_abs()) / widest as u64;
        if u64::from(count) > most {
            let message = format!("{} problems need a memory of over 2^31 elements", grouped(count.into()));
            return Err(Failure::new(Code::Limit, message, format!("`--count` may be up to {most}")));
        }
        Ok(Solve { kind, file, format: format.unwrap_or(Format::BINARY64), count, method })
    }

    pub fn trace(&self, method: Method) -> Trace {
        let tracer = Tracer::new(self.format, self.count);
        match &self.kind {
            Kind::Eit(eit) => eit.trace(&tracer, method),
            Kind::Solve { system, sides } => system.trace(&tracer, *sides, method),
        }
        tracer.finish()
    }

    /// The matrix whose stored entries the input at `index` holds, and its file.
    pub fn matrix(&self, index: usize) -> Option<(&Market, SourceFile)> {
        match &self.kind {
            Kind::Solve { system, .. } if index == 0 => Some((&system.market, self.file)),
            _ => None,
        }
    }
}

fn method(shared: &Shared) -> Method {
    let flags = &shared.generators.sparse;
    let objective = match shared.objective {
        None | Some(Objective::Count) => tybec_sparse::Objective::Operations,
        Some(Objective::Latency) => tybec_sparse::Objective::Latency,
        Some(Objective::Accuracy | Objective::Area) => {
            misuse("an order of elimination is for count or latency")
        }
    };
    Method {
        objective,
        factorisation: flags.factorisation.unwrap_or_default(),
        solver: flags.solver.unwrap_or_default(),
    }
}
