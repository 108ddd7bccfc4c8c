//! Support for custom instructions.
