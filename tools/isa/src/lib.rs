//! Toolchain support for custom instructions.
