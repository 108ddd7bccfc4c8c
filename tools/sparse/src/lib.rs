//! Sparse symmetric solves whose shape is fixed, after Suggate, Molteno and Fox, "FPGA-based Electrical
//! Impedance Tomography".
//!
//! The numeric code is ordinary code, generic over [`tybec_ir::trace::Scalar`]. On `f64` it solves a problem; traced,
//! it leaves a design with no indirection in it.

mod eit;
mod elimination;
mod factor;
mod gmsh;
mod market;
mod mesh;
mod ordering;
mod system;
mod text;

pub use eit::{Eit, Measured, Setup};
pub use factor::Breakdown;
pub use market::Market;
pub use mesh::Mesh;
pub use system::System;
pub use text::Fault;

/// The names of a trace's steps.
pub const ASSEMBLY: &str = "assembly";
pub const FACTORISATION: &str = "factorisation";
pub const SOLVE: &str = "solve";
pub const MISFIT: &str = "misfit";

/// How to solve. Each choice changes only the rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Method {
    pub objective: Objective,
    pub factorisation: Factorisation,
    pub solver: Solver,
}

/// What the order of elimination should keep small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    #[default]
    Operations,
    /// The height of the elimination tree, which sets the critical path.
    Latency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Factorisation {
    /// It needs no square roots.
    #[default]
    Ldl,
    Cholesky,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    #[default]
    Triangular,
    /// Partitioned inverses: each block of columns is inverted, which adds no fill, and is then applied as a product.
    Inverses,
}
