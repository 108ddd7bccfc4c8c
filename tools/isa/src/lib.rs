//! Compiler, simulator, application and hardware support for custom RISC-V instructions, from one description, after
//! Tu and Tan, "RGen: A Tool for Generating RISC-V Compiler, Simulator, and Application Support".
//!
//! What an instruction computes is an ordinary design, whose ports are [`Place`]s. So the back ends print all the
//! arithmetic, and this crate adds only the decoding and the moving of operands. `docs/isa.md` is the manual.

pub mod c;
mod encoding;
mod extension;
pub mod llvm;
mod operation;
mod patch;
pub mod qemu;
mod read;
pub mod torch;
pub mod unit;

pub use encoding::Encoding;
pub use extension::{Extension, Instruction, Kind, Operand, Place, Port, RegisterFile, Slot};
pub use operation::Operation;
pub use read::{Refusal, Request};

/// A generated file.
pub struct File {
    pub name: String,
    pub text: String,
}

/// Appends a line to a `String`.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        $text.push_str(&format!($($format)*));
        $text.push('\n');
    }};
}
use put;

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(separator)
}
