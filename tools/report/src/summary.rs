//! The operations in a design: what `tybec FILE` and `--phases` print.

use tybec_driver::ir::{Design, Stream};

use crate::figures::{counted, grouped, table};

/// A part of a traced algorithm.
pub struct Phase {
    pub name: String,
    /// Its operations and its critical path, with optimisations off and on.
    pub figures: [(u64, u64); 2],
}

pub fn phases(phases: &[Phase]) -> String {
    let heading = ["", "operations, -O0", "optimised", "critical path, -O0", "optimised"].map(String::from);
    let row = |Phase { name, figures: [off, on] }: &Phase| {
        [name.clone()].into_iter().chain([off.0, on.0, off.1, on.1].map(grouped)).collect()
    };
    table("<>>>>", &[heading.into()].into_iter().chain(phases.iter().map(row)).collect::<Vec<_>>())
}

pub fn summary(top: &str, design: &Design) -> String {
    let (interface, (operations, critical_path)) = (&design.interface, design.operations_and_critical_path());
    let stream = |side: &str, stream: &Stream| {
        vec![side.into(), stream.name.clone(), stream.ty.to_string(), stream.length.to_string()]
    };
    let reads = interface.reads.iter().map(|read| stream("in", read));
    let scalars = interface
        .scalars()
        .map(|(_, scalar)| vec!["in".into(), scalar.name.clone(), scalar.ty.to_string(), "scalar".into()]);
    let rows: Vec<_> =
        reads.chain(scalars).chain(interface.writes.iter().map(|write| stream("out", write))).collect();
    format!(
        "{top}: {}, of which the longest chain has {critical_path}\n{}",
        counted(operations, "operation"),
        table("<<<<", &rows)
    )
}
