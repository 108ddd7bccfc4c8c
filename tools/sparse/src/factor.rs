//! The multifrontal factorisation `L D L'`, and its solves. Cholesky's is the one in which D is 1.
//!
//! Each entry takes a front's products in one run, so that a trace holds long accumulations that share their factors.

use std::sync::OnceLock;

use tybec_ir::Format;
use tybec_ir::trace::Scalar;

use crate::elimination::{Elimination, Front, pattern};
use crate::{Factorisation, Method, Objective, Solver, ordering};

/// All that the places of a matrix's entries decide.
pub struct Analysis {
    pub elimination: Elimination,
    pattern: Vec<Vec<usize>>,
    /// By pivot: the pivot of each entry from the diagonal down, and its position among the values.
    columns: Vec<Vec<(usize, usize)>>,
    /// They may be far larger than the matrix, so they wait until the caller has seen the count of operations.
    fronts: OnceLock<Vec<Front>>,
}

pub struct Factor<'a, S> {
    analysis: &'a Analysis,
    solver: Solver,
    /// For each front, its columns of L, row by row; or their inverse, with a unit diagonal.
    panels: Vec<Vec<S>>,
    /// By pivot: the diagonals of L and of D.
    diagonals: Vec<[S; 2]>,
}

/// Where a matrix turns out not to be positive definite, as far as a number format can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Breakdown {
    pub row: usize,
    pub pivot: f64,
    /// The pivot is positive, but beyond the format's range, or no greater than its rounding error.
    pub is_lost: bool,
}

impl Analysis {
    /// Each entry is a row and a column, in either order. Those for one place add up.
    pub fn new(size: usize, entries: &[[usize; 2]], objective: Objective) -> Analysis {
        let pattern = pattern(size, entries.iter().copied());
        let (elimination, mut columns) = (ordering::best(&pattern, objective), vec![Vec::new(); size]);
        for (position, entry) in entries.iter().enumerate() {
            let [a, b] = entry.map(|row| elimination.pivots[row]);
            columns[a.min(b)].push((a.max(b), position));
        }
        Analysis { elimination, pattern, columns, fronts: OnceLock::new() }
    }

    pub fn factor<S: Scalar>(&self, values: &[S], method: Method) -> Factor<'_, S> {
        let (zero, one) = (S::from(0.0), S::from(1.0));
        let (mut panels, mut diagonals) = (Vec::new(), Vec::new());
        let (mut places, mut updates) = (vec![0; self.columns.len()], Vec::<(&[usize], Vec<S>)>::new());
        for front in self.fronts() {
            let (size, width) = (front.pivots.len(), front.width);
            front.pivots.iter().enumerate().for_each(|(place, &pivot)| places[pivot] = place);
            // Both are row by row. The first `width` columns of `matrix` end up as those of L D.
            let (mut matrix, mut panel) = (vec![zero; size * size], vec![zero; size * width]);
            for (column, &pivot) in front.pivots[..width].iter().enumerate() {
                for &(row, position) in &self.columns[pivot] {
                    matrix[places[row] * size + column] += values[position];
                }
            }
            for (pivots, update) in updates.drain(updates.len() - front.children..) {
                for ((row, column), entry) in triangle(0, pivots.len()).zip(update) {
                    matrix[places[pivots[row]] * size + places[pivots[column]]] += entry;
                }
            }
            for column in 0..size {
                for row in column..size {
                    for k in 0..column.min(width) {
                        let product = matrix[column * size + k] * panel[row * width + k];
                        matrix[row * size + column] -= product;
                    }
                }
                if column < width {
                    let pivot = matrix[column * size + column];
                    let [l, d] = match method.factorisation {
                        Factorisation::Ldl => [one, pivot],
                        Factorisation::Cholesky => [pivot.sqrt(), one],
                    };
                    diagonals.push([l, d]);
                    for row in column + 1..size {
                        matrix[row * size + column] = matrix[row * size + column] / l;
                        panel[row * width + column] = matrix[row * size + column] / d;
                    }
                }
            }
            if size > width {
                let update = triangle(width, size).map(|(row, column)| matrix[row * size + column]);
                updates.push((front.below(), update.collect()));
            }
            panels.push(panel);
        }
        Factor { analysis: self, solver: Solver::Triangular, panels, diagonals }
    }

    /// The first pivot that is not positive, or that `format` would lose.
    pub fn breakdown(&self, values: &[f64], format: Format) -> Option<Breakdown> {
        let diagonals = self.factor(values, Method::default()).diagonals;
        diagonals.iter().enumerate().find_map(|(turn, &[_, pivot])| {
            let on_diagonal = self.columns[turn].iter().filter(|entry| entry.0 == turn);
            let original: f64 = on_diagonal.map(|entry| values[entry.1]).sum();
            let error = original * (-f64::from(format.fraction.min(Format::BINARY64.fraction))).exp2();
            let is_sound = pivot > error.abs()
                && [pivot, original].iter().all(|&real| format.is_normal(format.nearest(real)));
            (!is_sound).then(|| Breakdown { row: self.elimination.rows[turn], pivot, is_lost: pivot > 0.0 })
        })
    }

    fn fronts(&self) -> &[Front] {
        self.fronts.get_or_init(|| self.elimination.fronts(&self.pattern))
    }
}

/// Right-hand sides are in the order of the pivots, but for those of [`Factor::solve`].
impl<S: Scalar> Factor<'_, S> {
    pub fn with(mut self, solver: Solver) -> Self {
        if solver == Solver::Inverses {
            for (front, panel) in self.analysis.fronts().iter().zip(&mut self.panels) {
                *panel = inverse(front, panel, &self.diagonals[front.pivots[0]..]);
            }
        }
        Factor { solver, ..self }
    }

    pub fn solve(&self, sides: &[Vec<S>]) -> Vec<Vec<S>> {
        let Elimination { rows, pivots, .. } = &self.analysis.elimination;
        let permuted = |sides: &[Vec<S>], order: &[usize]| -> Vec<Vec<S>> {
            sides.iter().map(|side| order.iter().map(|&from| side[from]).collect()).collect()
        };
        let mut sides = permuted(sides, rows);
        self.forward(&mut sides);
        self.scale(&mut sides);
        self.backward(&mut sides);
        permuted(&sides, pivots)
    }

    /// Divides by L.
    pub fn forward(&self, sides: &mut [Vec<S>]) {
        for (Front { pivots, width, .. }, panel) in self.analysis.fronts().iter().zip(&self.panels) {
            for side in &mut *sides {
                // Substitution reads the new values of the front's own rows, and a product with the inverse the old.
                let mut known = side[pivots[0]..][..*width].to_vec();
                for (row, (&pivot, entries)) in pivots.iter().zip(panel.chunks(*width)).enumerate() {
                    entries.iter().zip(&known[..row.min(*width)]).for_each(|(&l, &y)| side[pivot] -= l * y);
                    if row < *width {
                        side[pivot] = side[pivot] / self.diagonals[pivot][0];
                        known[row] = if self.solver == Solver::Triangular { side[pivot] } else { known[row] };
                    }
                }
            }
        }
    }

    /// Divides by D.
    pub fn scale(&self, sides: &mut [Vec<S>]) {
        for side in sides {
            side.iter_mut().zip(&self.diagonals).for_each(|(y, &[_, d])| *y = *y / d);
        }
    }

    /// Divides by L's transpose.
    fn backward(&self, sides: &mut [Vec<S>]) {
        for (Front { pivots, width, .. }, panel) in self.analysis.fronts().iter().zip(&self.panels).rev() {
            for side in &mut *sides {
                let mut known: Vec<S> = pivots.iter().map(|&pivot| side[pivot]).collect();
                for (column, &pivot) in pivots[..*width].iter().enumerate().rev() {
                    let divided = |y: S| y / self.diagonals[pivot][0];
                    let less_rest = |y: S| {
                        (column + 1..pivots.len())
                            .rfold(y, |y, row| y - panel[row * width + column] * known[row])
                    };
                    (known[column], side[pivot]) = match self.solver {
                        Solver::Triangular => [divided(less_rest(side[pivot])); 2].into(),
                        Solver::Inverses => (divided(side[pivot]), less_rest(divided(side[pivot]))),
                    };
                }
            }
        }
    }
}

/// The rows and columns of a lower triangle, column by column.
fn triangle(first: usize, end: usize) -> impl Iterator<Item = (usize, usize)> {
    (first..end).flat_map(move |column| (column..end).map(move |row| (row, column)))
}

/// What each row loses for each of the front's own rows, when those are substituted in one step.
fn inverse<S: Scalar>(front: &Front, panel: &[S], diagonals: &[[S; 2]]) -> Vec<S> {
    let (width, mut inverse) = (front.width, panel.to_vec());
    // Of the front's own rows, over their diagonals.
    let mut solved = vec![S::from(0.0); width * width];
    for (row, entries) in inverse.chunks_mut(width).enumerate() {
        let (own, known) = (&panel[row * width..], row.min(width));
        for column in 0..known {
            let direct = own[column] / diagonals[column][0];
            entries[column] =
                (column + 1..known).fold(direct, |sum, k| sum - own[k] * solved[k * width + column]);
            if row < width {
                solved[row * width + column] = entries[column] / diagonals[row][0];
            }
        }
    }
    inverse
}
