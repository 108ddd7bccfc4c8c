//! What a filter or a sketch may ask for. `docs/bits.md` states the same figures.

use std::ops::Range;

use crate::{Error, Kind};

/// Brackets, blocks and operators inside one another, in the text.
pub const NESTING: usize = 100;
/// Statements, expressions, calls and streams inside one another, as they run.
pub const DEPTH: usize = 400;
/// Of compile-time evaluation. An operation takes one, and more for many bits or terms. So does each 16 bytes
/// that go into an array.
pub const STEPS: u64 = 1 << 25;
/// The elements of an array.
pub const ELEMENTS: usize = 1 << 20;
/// The bits that a filter pops, pushes or peeks at in one period.
pub const RATE: usize = 1 << 14;
/// The ones in a matrix, when it is unrolled to whole bytes.
pub const ONES: usize = 1 << 18;
/// Of a `PermutFactor`, and of a whole sketch.
pub const STAGES: usize = 64;
/// The splits inside one another in a sketch.
pub const SPLITS: usize = 16;
/// The operations on sets of 64 positions that go into completing a whole sketch.
pub const SOLVER_WORK: u64 = 1 << 26;

pub(crate) fn exceeded(at: &Range<usize>, what: &str, limit: impl std::fmt::Display, remedy: &str) -> Error {
    Error::new(at.clone(), format!("{what}, and the limit is {limit}"), remedy).of(Kind::Limit)
}
