//! Text, in TyTra-IR or in the `.ty` language, to a [`tybec_ir::Design`].
//!
//! The stages are salsa queries: `parse` for the file, `check` for each function, and `elaborate` for the
//! design. Syntax holds no positions, so an edit that only moves text stops at the parser.

mod check;
mod diagnostic;
pub mod editor;
mod elaboration;
mod lexer;
mod literal;
mod locate;
mod parse;
mod pins;
mod preprocess;
mod signature;
mod source;
mod syntax;
mod ty;

pub use diagnostic::{Code, Diagnostic, Label, Severity, nearest};
pub use elaboration::{Elaborated, Resources, design, elaborate};
pub use locate::{Locator, diagnostics, includes};
pub use pins::{Pins, Repetition, Stop};
pub use source::{Db, Entry, Language, MAX_SOURCE_BYTES, Place, Program, SourceFile};
