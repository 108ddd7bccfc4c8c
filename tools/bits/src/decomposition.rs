//! A filter as a tree of simpler ones. A sketch builds one, and so does the search.

use crate::language::syntax::Transform;
use crate::limits;
use crate::matrix::{Form, Layer, Matrix};

/// A sketch with nothing left open.
#[derive(Clone)]
pub struct Sketch {
    /// The periods of the filter that `whole` does at once.
    pub(crate) periods: usize,
    pub(crate) whole: Part,
}

#[derive(Clone)]
pub struct Part {
    pub matrix: Matrix,
    pub split: Option<Split>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    /// The parts are stages, each of which only moves bits.
    Stages,
    /// By so many inputs, and so many outputs.
    By(Transform, [usize; 2]),
}

impl Part {
    pub fn whole(matrix: Matrix) -> Part {
        Part { matrix, split: None, parts: Vec::new() }
    }

    /// With a stage from each layer to the next.
    pub fn staged(matrix: &Matrix, layers: &[Layer]) -> Part {
        let width = |nth: usize| match nth {
            0 => matrix.columns,
            _ if nth == layers.len() - 1 => matrix.rows.len(),
            _ => layers[nth].iter().map(|position| position + 1).fold(matrix.width(), usize::max),
        };
        let stage = |nth| Matrix::routing(width(nth - 1), width(nth), &layers[nth - 1], &layers[nth]);
        let parts = (1..layers.len()).map(stage).map(Part::whole).collect();
        Part { matrix: matrix.clone(), split: Some(Split::Stages), parts }
    }

    /// A `DiagSplit` loses whatever is off the diagonal, so its caller checks that nothing is.
    pub fn split_by(matrix: &Matrix, transform: Transform, [inputs, outputs]: [usize; 2]) -> Part {
        let (across, down) = (matrix.columns.div_ceil(inputs), matrix.rows.len().div_ceil(outputs));
        let (nth, all) = (|nth: usize, size: usize| nth * size..(nth + 1) * size, || 0..usize::MAX);
        let parts: Vec<Matrix> = match transform {
            Transform::RowSplit => (0..down).map(|row| matrix.window(nth(row, outputs), all())).collect(),
            Transform::ColSplit => {
                (0..across).map(|column| matrix.window(all(), nth(column, inputs))).collect()
            }
            Transform::DiagSplit => (0..across.max(down))
                .map(|block| matrix.window(nth(block, outputs), nth(block, inputs)))
                .collect(),
            Transform::RateSplit => at_one_rate(matrix, inputs, outputs).into(),
            Transform::Unroll => unreachable!("it splits nothing"),
        };
        let split = Some(Split::By(transform, [inputs, outputs]));
        Part { matrix: matrix.clone(), split, parts: parts.into_iter().map(Part::whole).collect() }
    }

    /// Matrices whose product it is, in the order in which they apply. `None` if they would be too large.
    ///
    /// Parts that lie side by side share their stages, so that narrow ones share a word.
    pub fn chain(&self) -> Option<Vec<Matrix>> {
        let chains: Vec<Vec<Matrix>> = self.parts.iter().map(Part::chain).collect::<Option<_>>()?;
        let chain = match self.split {
            Some(Split::Stages | Split::By(Transform::RateSplit, _)) => chains.concat(),
            Some(Split::By(transform, sizes)) if chains.iter().any(|chain| chain.len() > 1) => {
                side_by_side(chains, transform, sizes)?
            }
            _ => vec![self.matrix.clone()],
        };
        (chain.len() <= limits::STAGES).then_some(chain)
    }
}

/// Spreads the bits and then mixes them, or mixes them and then packs them.
fn at_one_rate(matrix: &Matrix, inputs: usize, outputs: usize) -> [Matrix; 2] {
    let (narrow, wide) = (inputs.min(outputs), inputs.max(outputs));
    let spread = |bit: usize| bit / narrow * wide + bit % narrow;
    let count = if inputs <= outputs { matrix.columns } else { matrix.rows.len() };
    let (packed, apart): (Layer, Layer) = (0..count).map(|bit| (bit, spread(bit))).unzip();
    let width = apart.last().map_or(0, |last| last + 1);
    if inputs <= outputs {
        let rows = matrix.rows.iter().map(|row| row.moved(|bit| Some(spread(bit)))).collect();
        return [Matrix::routing(count, width, &packed, &apart), Matrix { columns: width, rows }];
    }
    let mut rows = vec![Form::default(); width];
    apart.iter().zip(&matrix.rows).for_each(|(&to, row)| rows[to] = row.clone());
    [Matrix { columns: matrix.columns, rows }, Matrix::routing(width, count, &apart, &packed)]
}

fn side_by_side(
    chains: Vec<Vec<Matrix>>,
    transform: Transform,
    [inputs, outputs]: [usize; 2],
) -> Option<Vec<Matrix>> {
    let depth = chains.iter().map(Vec::len).max()?;
    let widest = chains.iter().flatten().map(|stage| stage.rows.len()).max()?;
    let slot = widest.next_multiple_of(inputs.max(outputs));
    if slot * chains.len() > 8 * limits::RATE {
        return None;
    }
    let first = if transform == Transform::RowSplit { 0 } else { inputs };
    let last = if transform == Transform::ColSplit { 0 } else { outputs };
    let mut stages = vec![Matrix { columns: 0, rows: Vec::new() }; depth];
    for (nth, mut chain) in chains.into_iter().enumerate() {
        chain.resize(depth, Matrix::identity(chain.last()?.rows.len()));
        for (index, (stage, part)) in stages.iter_mut().zip(&chain).enumerate() {
            let (row, column) =
                (if index + 1 == depth { last } else { slot }, if index == 0 { first } else { slot });
            // A part past the end of a matrix that is not square has no rows, or no columns.
            let within = |offset: usize, size: usize| if size == 0 { 0 } else { nth * offset };
            stage.add(part, within(row, part.rows.len()), within(column, part.columns));
        }
    }
    Some(stages)
}
