//! The compiler as a library. Each stage is a query, computed when asked for and kept until its inputs change.
//!
//! ```
//! use tybec_driver::{Build, Compiler, Options};
//!
//! let text = "define void @main() {
//!     %a = alloca [100 x i16]
//!     %b = alloca [100 x i16]
//!     %x = streamread i16, i16* %a
//!     i16 %y = mul i16 %x, %x
//!     streamwrite i16 %y, i16* %b
//! }";
//! let compiler = Compiler::default();
//! let build = Build::new(&compiler, compiler.open("square.tirl", text.into(), &[]), Options::default());
//! let estimate = build.estimate(&compiler).unwrap();
//! assert_eq!((estimate.area.dsps, estimate.cycles - estimate.latency), (1, 100));
//! ```

mod compiler;
mod explain;
pub mod explore;
mod fit;
mod hardware;
mod options;
mod queries;
mod repetition;
mod units;

pub use compiler::{Compiler, Timing};
pub use options::{Multipliers, Options, Pass, Variant};
pub use queries::{Build, Diagnostics};
pub use tybec_cost as cost;
pub use tybec_frontend as frontend;
pub use tybec_frontend::{Repetition, Stop};
pub use tybec_ir as ir;
pub use tybec_isel as isel;
pub use tybec_opt as opt;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sparse.md")]
struct Manual;
