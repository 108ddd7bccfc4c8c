//! TyTra-IR text to a [`tybec_ir::Design`].
//!
//! The stages are salsa queries: `parse` for the file, `check` for each function, and `elaborate` for the
//! design. Syntax holds no positions, so an edit that only moves text stops at the parser.

mod check;
mod diagnostic;
mod elaboration;
mod lexer;
mod locate;
mod parse;
mod preprocess;
mod signature;
mod source;
mod syntax;

pub use diagnostic::{Code, Diagnostic, Label, Severity, nearest};
pub use elaboration::{Elaborated, Resources, elaborate};
pub use locate::{Locator, diagnostics};
pub use source::{Db, MAX_SOURCE_BYTES, Place, Program, SourceFile};
