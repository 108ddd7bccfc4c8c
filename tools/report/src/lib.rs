//! What tybec tells people and scripts: summaries, cost reports and diagnostics.

mod accuracy;
mod cost;
mod devices;
mod diagnostics;
mod figures;
mod summary;

pub use accuracy::{Errors, accuracy};
pub use cost::{Actual, CostReport};
pub use devices::devices;
pub use diagnostics::{diagnostic_json, write_diagnostic};
pub use figures::{counted, grouped};
pub use summary::summary;
