//! Certified fixed-point polynomials.

pub mod approximate;
