//! Affine maps over bits.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;

/// The exclusive or of some inputs, or its complement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    /// In ascending order.
    pub inputs: SmallVec<[u32; 4]>,
    pub inverted: bool,
}

/// A row for each output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub columns: usize,
    pub rows: Vec<Form>,
}

/// Where each of some bits is. Layers that belong together list the same bits in the same order.
pub type Layer = Vec<usize>;

impl Form {
    pub fn constant(inverted: bool) -> Form {
        Form { inputs: SmallVec::new(), inverted }
    }

    pub fn input(index: usize) -> Form {
        Form { inputs: [index as u32].into_iter().collect(), inverted: false }
    }

    pub fn as_constant(&self) -> Option<bool> {
        self.inputs.is_empty().then_some(self.inverted)
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> + Clone {
        self.inputs.iter().map(|&input| input as usize)
    }

    pub fn xor(&self, other: &Form) -> Form {
        let (mut left, mut right, mut inputs) = (&self.inputs[..], &other.inputs[..], SmallVec::new());
        while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
            let order = a.cmp(&b);
            if order != Ordering::Equal {
                inputs.push(a.min(b));
            }
            (left, right) = (&left[usize::from(order.is_le())..], &right[usize::from(order.is_ge())..]);
        }
        inputs.extend_from_slice(left);
        inputs.extend_from_slice(right);
        Form { inputs, inverted: self.inverted != other.inverted }
    }

    /// The same form of other inputs. `place` must keep their order, and gives `None` for one to leave out.
    pub fn moved(&self, place: impl Fn(usize) -> Option<usize>) -> Form {
        let inputs = self.columns().filter_map(place).map(|input| input as u32).collect();
        Form { inputs, inverted: self.inverted }
    }

    pub fn later(&self, by: usize) -> Form {
        self.moved(|input| Some(input + by))
    }

    /// The form with each input replaced by a form of other inputs.
    pub fn after(&self, input: impl Fn(usize) -> Form) -> Form {
        let mut sum = Form::constant(self.inverted);
        let mut all = Vec::new();
        for term in self.columns().map(input) {
            all.extend_from_slice(&term.inputs);
            sum.inverted ^= term.inverted;
        }
        all.sort_unstable();
        sum.inputs.extend(all.chunk_by(|a, b| a == b).filter(|run| run.len() % 2 == 1).map(|run| run[0]));
        sum
    }
}

impl Matrix {
    /// It takes the bits at `from` to `to`. Other outputs are zero.
    pub fn routing(columns: usize, rows: usize, from: &[usize], to: &[usize]) -> Matrix {
        let mut rows = vec![Form::default(); rows];
        from.iter().zip(to).for_each(|(&from, &to)| rows[to] = Form::input(from));
        Matrix { columns, rows }
    }

    pub fn identity(size: usize) -> Matrix {
        Matrix { columns: size, rows: (0..size).map(Form::input).collect() }
    }

    pub fn ones(&self) -> usize {
        self.rows.iter().map(|row| row.inputs.len()).sum()
    }

    /// The larger of its sides.
    pub fn width(&self) -> usize {
        self.columns.max(self.rows.len())
    }

    /// Where the bits start and end, in the order of the inputs, if it only moves and drops them.
    /// Otherwise an output that mixes bits or repeats one.
    pub fn routes(&self) -> Result<[Layer; 2], usize> {
        let mut ends = vec![None; self.columns];
        for (to, row) in self.rows.iter().enumerate() {
            if row.inputs.len() > 1 || row.columns().any(|from| ends[from].replace(to).is_some()) {
                return Err(to);
            }
        }
        let routes = ends.into_iter().enumerate().filter_map(|(from, to)| Some((from, to?)));
        Ok(<(Layer, Layer)>::into(routes.unzip()))
    }

    /// Copies of it down the diagonal, each `stride` inputs after the last.
    pub fn repeated(&self, times: usize, stride: usize) -> Matrix {
        let rows = (0..times).flat_map(|copy| self.rows.iter().map(move |row| row.later(copy * stride)));
        Matrix { columns: (times - 1) * stride + self.columns, rows: rows.collect() }
    }

    /// The rectangle at these rows and columns, or as much of it as there is.
    pub fn window(&self, rows: Range<usize>, columns: Range<usize>) -> Matrix {
        let inside = |input| columns.contains(&input).then(|| input - columns.start);
        Matrix {
            columns: columns.end.min(self.columns).saturating_sub(columns.start),
            rows: self.rows.iter().take(rows.end).skip(rows.start).map(|row| row.moved(inside)).collect(),
        }
    }

    /// Adds `part` to it, with its corner at this row and column, and grows to hold it.
    pub fn add(&mut self, part: &Matrix, row: usize, column: usize) {
        self.columns = self.columns.max(column + part.columns);
        self.rows.resize(self.rows.len().max(row + part.rows.len()), Form::default());
        for (sum, term) in self.rows[row..].iter_mut().zip(&part.rows) {
            *sum = sum.xor(&term.later(column));
        }
    }
}
