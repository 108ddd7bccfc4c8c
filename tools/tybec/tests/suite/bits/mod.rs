//! Filters on bits.
