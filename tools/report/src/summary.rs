//! What `tybec FILE` prints.

use tybec_driver::ir::{Design, Stream};

use crate::figures::{counted, table};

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
