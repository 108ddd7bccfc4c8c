//! A design as text.

mod dot;
mod tirl;

pub use dot::dot;
pub use tirl::tirl;
