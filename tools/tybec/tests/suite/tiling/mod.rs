//! Instruction sets, and tiling with them.
