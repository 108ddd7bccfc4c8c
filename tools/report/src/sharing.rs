//! The part of a cost report that is about shared units.

use serde_json::{Value as Json, json};
use tybec_driver::ir::units::{Sharing, Usage};

use crate::figures::{counted, grouped, table};

const BOUNDS: [&str; 3] = ["the longest chain", "the work over the units", "the beats through a port"];

pub fn json(sharing: &Sharing, cycles: u64) -> Json {
    let pool = |Usage { function, units, latency, beats }: &Usage| json!({ "function": function.name(), "kind": function.kind().name(), "units": units, "latency": latency, "beats": beats });
    let (array, [critical_path, work, ports]) = (sharing.array.clone().unwrap_or_default(), sharing.bounds);
    json!({
        "lower_bound": sharing.lower_bound(),
        "bounds": { "critical_path": critical_path, "work": work, "ports": ports },
        "utilisation": sharing.utilisation(cycles),
        "pools": sharing.pools.iter().map(pool).collect::<Vec<_>>(),
        "program_bits": array.program_bits,
        "memory_bits": array.memory_bits,
        "buses": array.buses,
    })
}

pub fn text(sharing: &Sharing, cycles: u64) -> String {
    let pool = |pool: &Usage| {
        let busy = format!("{:.0}%", 100.0 * pool.utilisation(cycles));
        vec![pool.function.name(), pool.units.to_string(), pool.latency.to_string(), busy]
    };
    let heading = ["shared units", "count", "latency", "busy"].map(String::from).to_vec();
    let (bound, reason) = sharing.bounds.into_iter().zip(BOUNDS).max().unwrap_or_default();
    let ratio =
        format!("cycles, from {reason}; the schedule takes {:.2} times that", cycles as f64 / bound as f64);
    let mut rows = vec![vec!["lower bound".into(), grouped(bound), ratio]];
    if let Some(array) = &sharing.array {
        let share = array.transfers as f64 / (f64::from(array.buses) * sharing.occupancy.len() as f64);
        let buses = format!("of {}, {:.0}% busy", counted(array.bus_latency.into(), "cycle"), 100.0 * share);
        rows.extend([
            vec!["buses".into(), array.buses.to_string(), buses],
            vec![
                "data".into(),
                grouped(array.memory_bits),
                format!("bits; a unit has up to {}", counted(array.depth.into(), "word")),
            ],
            vec!["program".into(), grouped(array.program_bits), "bits".into()],
        ]);
    }
    format!(
        "{}\n{}\n",
        table("<>>>", &[heading].into_iter().chain(sharing.pools.iter().map(pool)).collect::<Vec<_>>()),
        table("<><", &rows)
    )
}
