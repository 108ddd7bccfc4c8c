//! Certified fixed-point evaluation of polynomials, sums and dot products, after Mouilleron, Najahi and Revy,
//! "Automated Synthesis of Target-Dependent Programs for Polynomial Evaluation in Fixed-Point Arithmetic".
//!
//! A [`Spec`] gives a [`Polynomial`]. [`synthesise`] lists the ways to take it apart, finds formats, shifts and
//! instructions for those together, and bounds the error of the best. A [`Solution`] is a design and a certificate.

mod analysis;
pub mod approximate;
mod design;
mod gappa;
mod goal;
mod interval;
mod polynomial;
mod program;
mod schemes;
mod search;
mod spec;

pub use goal::{Goal, Outcome, Refusal, Solution, synthesise};
pub use polynomial::Polynomial;
pub use schemes::{Schemes, count_schemes};
pub use spec::{Spec, WORD_BITS, parse_error};
