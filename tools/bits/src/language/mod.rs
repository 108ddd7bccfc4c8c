//! The statements and expressions that filters and sketches share, and the machine that runs them at compile time.

pub mod expressions;
pub mod machine;
pub mod numbers;
pub mod parser;
pub mod syntax;
mod tokens;

pub use self::tokens::number;
