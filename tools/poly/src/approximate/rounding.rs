//! Rounding coefficients one at a time, while the rest make up for it.
//!
//! This is Babai's nearest plane, in the norm for which Chebyshev's polynomials are orthogonal.

use dashu_ratio::RBig;

use super::function::{Real, ratio, real};

/// The inverse of the Gram matrix of the powers of `x`: how the others best follow a change in one.
#[derive(Clone)]
pub struct Coupling {
    rows: Vec<Vec<Real>>,
    bits: usize,
}

impl Coupling {
    pub fn new([low, high]: &[RBig; 2], degree: usize, bits: usize) -> Coupling {
        let zeros = vec![real(&RBig::ZERO, bits); degree + 1];
        // The range goes from -1 to 1 in `slope * x + offset`.
        let [slope, offset] = [RBig::from(2), -(low + high)].map(|part| real(&(part / (high - low)), bits));
        let (mut rows, mut before, mut chebyshev) = (vec![zeros.clone(); degree + 1], zeros.clone(), zeros);
        chebyshev[0] = real(&RBig::ONE, bits);
        for order in 0..=degree {
            let doubling = isize::from(order > 0);
            for (row, a) in rows.iter_mut().zip(&chebyshev).take(order + 1) {
                row.iter_mut().zip(&chebyshev).for_each(|(entry, b)| *entry += (a * b) << doubling);
            }
            for (power, next) in before.iter_mut().enumerate() {
                let raised = power.checked_sub(1).map_or(Real::ZERO, |lower| &slope * &chebyshev[lower]);
                *next = ((raised + &offset * &chebyshev[power]) << doubling) - &*next;
            }
            std::mem::swap(&mut before, &mut chebyshev);
        }
        Coupling { rows, bits }
    }

    /// Rounds the coefficients of the powers in `order`. The rest are zero.
    pub fn round(
        mut self,
        mut wanted: Vec<Real>,
        order: &[usize],
        round: impl Fn(u32, &RBig) -> RBig,
    ) -> Vec<RBig> {
        let mut rounded = vec![RBig::ZERO; wanted.len()];
        for (nth, &power) in order.iter().enumerate() {
            rounded[power] = round(power as u32, &ratio(wanted[power].clone()));
            let (change, pivot) =
                (real(&rounded[power], self.bits) - &wanted[power], self.rows[power].clone());
            let rest = &order[nth + 1..];
            for &other in rest {
                let share = &pivot[other] / &pivot[power];
                wanted[other] += &share * &change;
                rest.iter().for_each(|&column| self.rows[other][column] -= &share * &pivot[column]);
            }
        }
        rounded
    }
}
