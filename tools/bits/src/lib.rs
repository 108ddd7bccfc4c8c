//! Bitstream filters, after Solar-Lezama and Bodik, "Sketching high-performance implementations of bitstream
//! programs".
//!
//! A StreamIt program is run at compile time, which leaves a [`Filter`]: a matrix over bits. As hardware, that is
//! wiring. For software it is factored into a chain of simpler matrices, by a [`Sketch`] or by a search, and
//! each of those becomes operations on words. Every such program is checked against the matrix.
//!
//! ```
//! use tybec_bits::{Filter, Order, Software, Target};
//!
//! let text = "bit->bit filter Keep { work push 2 pop 3 { push(pop()); push(pop()); pop(); } }";
//! let filter = Filter::parse(text, &[], &[]).unwrap();
//! let software = Software::new(&filter, None, &Target::default(), Order::LsbFirst);
//! let portable = software.portable();
//! assert!(portable.operations * 192 <= 68 * portable.input_bits);
//! ```

mod c;
mod decomposition;
mod design;
mod error;
mod filter;
mod language;
pub mod limits;
mod matrix;
mod search;
mod sketch;
mod software;
mod streams;
mod target;
#[cfg(test)]
mod tests;
mod words;

pub use c::harness;
pub use decomposition::Sketch;
pub use error::{Error, Kind, Result};
pub use filter::Filter;
pub use language::number;
pub use software::{Path, Software};
pub use target::Target;
pub use words::Order;
