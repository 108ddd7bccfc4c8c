//! What tybec tells people and scripts: summaries, cost reports and diagnostics.

mod accuracy;
mod cost;
mod devices;
mod diagnostics;
mod explore;
mod figures;
mod html;
mod oversize;
mod polynomial;
mod sharing;
mod subject;
mod summary;
mod tiling;

pub use accuracy::{Errors, accuracy};
pub use cost::CostReport;
pub use devices::devices;
pub use diagnostics::{diagnostic_json, write_diagnostic};
pub use explore::{ExploreReport, variant_flags};
pub use figures::{counted, grouped, table};
pub use html::page;
pub use oversize::OversizeReport;
pub use polynomial::{PolynomialReport, power_of_two};
pub use subject::Actual;
pub use summary::{Phase, phases, summary};
pub use tiling::tiling;
