//! What a design takes on a processor.

use std::cmp::Reverse;

use tybec_driver::isel::{Figures, InstructionSet};

use crate::figures::{counted, grouped};

/// `issue` is what the latency was scheduled for.
pub fn tiling(set: &InstructionSet, figures: &Figures, issue: Option<u32>) -> String {
    let mut used: Vec<(u64, &str)> = Vec::new();
    for (instruction, &uses) in set.instructions.iter().zip(&figures.uses).filter(|each| *each.1 > 0) {
        match used.iter_mut().find(|known| known.1 == instruction.name) {
            Some(known) => known.0 += uses,
            None => used.push((uses, &instruction.name)),
        }
    }
    used.sort_by_key(|used| Reverse(used.0));
    used.extend((figures.lacking > 0).then_some((figures.lacking, "that the set lacks, at a cycle each")));
    let listed: Vec<String> = used.iter().map(|(uses, name)| format!("{} {name}", grouped(*uses))).collect();
    format!(
        "on {}: {}, in {} with {} at a time\n{}",
        set.name,
        counted(figures.instructions, "instruction"),
        counted(figures.latency, "cycle"),
        issue.map_or("any number".into(), |issue| issue.to_string()),
        if listed.is_empty() { String::new() } else { format!("  {}\n", listed.join(", ")) }
    )
}
