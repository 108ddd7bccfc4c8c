//! Certified polynomials.
