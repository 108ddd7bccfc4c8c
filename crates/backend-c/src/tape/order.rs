//! Orders tasks into runs of one shape, and puts accumulations that share their factors into blocks.

use rustc_hash::FxHashMap;
use tybec_ir::{Value, ValueMap};

use super::shapes::{Shape, Task, Tasks};

/// Tasks move only among so many neighbours, so the source's order still decides what is in the cache.
const WINDOW: usize = 8192;
/// Eight accumulators fill a processor's pipelines, and leave registers for the factors.
const BLOCK_ROWS: [usize; 3] = [4, 2, 1];

/// One tree, or accumulations that pair each of some rows of factors with each of some columns.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block {
    pub shape: Shape,
    pub rows: usize,
    pub columns: usize,
    /// Which factors belong to the columns: the first or the second.
    pub column_side: usize,
}

/// Blocks of one kind that do not read one another. Each block's tasks go column by column.
pub struct Run<'a> {
    pub block: Block,
    pub tasks: Vec<&'a Task>,
}

pub fn runs(tasks: &Tasks) -> Vec<Run<'_>> {
    let (mut runs, mut levels, mut floor) = (Vec::new(), ValueMap::<u32>::new(), 0);
    for window in tasks.all.chunks(WINDOW) {
        for task in window {
            levels[task.result] =
                tasks.inputs(task).iter().map(|&input| levels[input]).fold(floor, u32::max) + 1;
        }
        let key = |task: &&Task| (levels[task.result], task.shape);
        let mut sorted: Vec<&Task> = window.iter().collect();
        sorted.sort_by_key(key);
        floor = key(&sorted[sorted.len() - 1]).0;
        for alike in sorted.chunk_by(|a, b| key(a) == key(b)) {
            match alike[0].shape {
                Shape::Dot { terms, .. } => runs.extend(blocks(tasks, alike, terms as usize)),
                shape => runs.push(Run {
                    block: Block { shape, rows: 1, columns: 1, column_side: 0 },
                    tasks: alike.into(),
                }),
            }
        }
    }
    runs
}

fn blocks<'a>(tasks: &Tasks, dots: &[&'a Task], terms: usize) -> impl Iterator<Item = Run<'a>> {
    let numbered = [0, 1].map(|side| {
        let mut numbers = FxHashMap::<&[Value], usize>::default();
        let number = |dot: &&Task| {
            let next = numbers.len();
            *numbers.entry(&tasks.inputs(dot)[side * terms..][..terms]).or_insert(next)
        };
        (dots.iter().map(number).collect::<Vec<_>>(), numbers.len())
    });
    let column_side = usize::from(numbered[1].1 < numbered[0].1);
    let mut cells: Vec<(usize, usize, &Task)> = (0..dots.len())
        .map(|nth| (numbered[column_side].0[nth], numbered[1 - column_side].0[nth], dots[nth]))
        .collect();
    cells.sort_by_key(|cell| (cell.0, cell.1));

    let mut runs: Vec<Run> = [2, 1]
        .into_iter()
        .flat_map(|columns| BLOCK_ROWS.map(|rows| Block { shape: dots[0].shape, rows, columns, column_side }))
        .map(|block| Run { block, tasks: Vec::new() })
        .collect();
    let mut place = |columns: &[Vec<&'a Task>]| {
        let mut row = 0;
        for Run { block, tasks } in runs.iter_mut().filter(|run| run.block.columns == columns.len()) {
            while row + block.rows <= columns[0].len() {
                tasks.extend(columns.iter().flat_map(|column| &column[row..row + block.rows]));
                row += block.rows;
            }
        }
    };
    let mut columns = cells.chunk_by(|a, b| a.0 == b.0).peekable();
    while let Some(first) = columns.next() {
        let has_row =
            |column: &[(usize, usize, &Task)], row| column.binary_search_by_key(&row, |cell| cell.1).is_ok();
        let second =
            columns.next_if(|second| second.iter().any(|cell| has_row(first, cell.1))).unwrap_or_default();
        let (mut both, mut alone, mut others) =
            ([vec![], vec![]], [vec![], vec![]], second.iter().peekable());
        for &(_, row, dot) in first {
            alone[1]
                .extend(std::iter::from_fn(|| others.next_if(|other| other.1 < row)).map(|other| other.2));
            match others.next_if(|other| other.1 == row) {
                Some(other) => both.iter_mut().zip([dot, other.2]).for_each(|(column, dot)| column.push(dot)),
                None => alone[0].push(dot),
            }
        }
        alone[1].extend(others.map(|other| other.2));
        place(&both);
        alone.chunks(1).for_each(&mut place);
    }
    runs.into_iter().filter(|run| !run.tasks.is_empty())
}
