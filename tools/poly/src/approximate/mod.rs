//! Functions of `x`, and the polynomials nearest to them.
