//! The shape of a factor: its elimination tree, the sizes of its columns, and its dense fronts.

/// For each row of a symmetric matrix, the others that it meets, in ascending order.
pub type Pattern = [Vec<usize>];

/// A *pivot* is a row's turn in the order. Each subtree's pivots are consecutive, and its tallest child is last.
pub struct Elimination {
    pub rows: Vec<usize>,
    pub pivots: Vec<usize>,
    pub parents: Vec<Option<usize>>,
    /// The entries in each column of the factor, its diagonal included.
    pub counts: Vec<u64>,
}

/// Consecutive columns that have the same rows below them.
pub struct Front {
    /// The pivots of its columns, and then of those rows.
    pub pivots: Vec<usize>,
    pub width: usize,
    /// How many fronts pass their updates to this one.
    pub children: usize,
}

/// Disjoint sets.
pub struct Sets(Vec<usize>);

/// The pattern in which these pairs of rows meet.
pub fn pattern(size: usize, pairs: impl Iterator<Item = [usize; 2]>) -> Vec<Vec<usize>> {
    let mut pattern = vec![Vec::new(); size];
    for [a, b] in pairs.filter(|[a, b]| a != b) {
        pattern[a].push(b);
        pattern[b].push(a);
    }
    for neighbours in &mut pattern {
        neighbours.sort_unstable();
        neighbours.dedup();
    }
    pattern
}

impl Elimination {
    /// With the same fill as taking the rows in this `order`.
    pub fn new(pattern: &Pattern, order: &[usize]) -> Elimination {
        let rows: Vec<usize> = postorder(&tree(pattern, order)).into_iter().map(|turn| order[turn]).collect();
        let mut elimination =
            Elimination { pivots: inverse(&rows), parents: tree(pattern, &rows), rows, counts: Vec::new() };
        elimination.counts = elimination.count_columns(pattern);
        elimination
    }

    /// Of the factorisation.
    pub fn operations(&self) -> u64 {
        self.counts.iter().map(|count| count * count).fold(0, u64::saturating_add)
    }

    pub fn height(&self) -> u64 {
        heights(&self.parents).into_iter().max().unwrap_or(0)
    }

    /// For each pivot, how many of these right-hand sides, each given by its nonzero rows, fill in there.
    pub fn reach<R: IntoIterator<Item = usize>>(&self, sides: impl Iterator<Item = R>) -> Vec<u64> {
        let (mut reached, mut last) = (vec![0; self.rows.len()], vec![None; self.rows.len()]);
        for (side, rows) in sides.enumerate() {
            for row in rows {
                let path = std::iter::successors(Some(self.pivots[row]), |&pivot| self.parents[pivot]);
                let new = path.take_while(|&pivot| last[pivot].replace(side) != Some(side));
                new.for_each(|pivot| reached[pivot] += 1);
            }
        }
        reached
    }

    pub fn fronts(&self, pattern: &Pattern) -> Vec<Front> {
        let columns: Vec<usize> = (0..self.rows.len()).collect();
        let continues =
            |&a: &usize, &b: &usize| self.parents[a] == Some(b) && self.counts[a] == self.counts[b] + 1;
        let (mut fronts, mut waiting) = (Vec::<Front>::new(), Vec::<usize>::new());
        for columns in columns.chunk_by(continues) {
            let (first, last) = (columns[0], columns[columns.len() - 1]);
            let own = columns.iter().flat_map(|&column| self.later(pattern, column));
            let (mut pivots, mut children) = (columns.iter().copied().chain(own).collect::<Vec<_>>(), 0);
            while let Some(child) = waiting.pop_if(|child| fronts[*child].below()[0] <= last) {
                pivots.extend(fronts[child].below());
                children += 1;
            }
            pivots.sort_unstable();
            pivots.dedup();
            debug_assert_eq!(pivots.len() as u64, self.counts[first]);
            waiting.extend(self.parents[last].map(|_| fronts.len()));
            fronts.push(Front { pivots, width: columns.len(), children });
        }
        fronts
    }

    /// The later pivots that meet this one in the matrix.
    fn later(&self, pattern: &Pattern, pivot: usize) -> impl Iterator<Item = usize> {
        pattern[self.rows[pivot]].iter().map(|&row| self.pivots[row]).filter(move |&other| other > pivot)
    }

    /// Gilbert, Ng and Peyton's method, whose time goes with the matrix and not the factor. A row of the factor is a
    /// subtree, which adds one at each leaf and takes one away wherever two paths from leaves join, and above its root.
    fn count_columns(&self, pattern: &Pattern) -> Vec<u64> {
        let size = self.rows.len();
        let (mut first_below, mut counts) = ((0..size).collect::<Vec<_>>(), vec![0i64; size]);
        let (mut last_leaves, mut sets) = (vec![None; size], Sets::new(size));
        for column in 0..size {
            counts[column] += i64::from(first_below[column] == column);
            for row in self.later(pattern, column) {
                if last_leaves[row].is_none_or(|leaf| leaf < first_below[column]) {
                    counts[column] += 1;
                    last_leaves[row]
                        .replace(column)
                        .into_iter()
                        .for_each(|leaf| counts[sets.find(leaf)] -= 1);
                }
            }
            if let Some(parent) = self.parents[column] {
                first_below[parent] = first_below[parent].min(first_below[column]);
                counts[parent] += counts[column] - 1;
                sets.join(column, parent);
            }
        }
        counts.into_iter().map(|count| count as u64).collect()
    }
}

impl Front {
    pub fn below(&self) -> &[usize] {
        &self.pivots[self.width..]
    }
}

impl Sets {
    pub fn new(size: usize) -> Sets {
        Sets((0..size).collect())
    }

    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// The union goes by the name that `into`'s set had.
    pub fn join(&mut self, member: usize, into: usize) {
        let root = self.find(member);
        self.0[root] = self.find(into);
    }
}

fn inverse(order: &[usize]) -> Vec<usize> {
    let mut turns = vec![0; order.len()];
    order.iter().enumerate().for_each(|(turn, &row)| turns[row] = turn);
    turns
}

fn tree(pattern: &Pattern, order: &[usize]) -> Vec<Option<usize>> {
    let (turns, mut parents, mut sets) = (inverse(order), vec![None; order.len()], Sets::new(order.len()));
    for (turn, &row) in order.iter().enumerate() {
        for earlier in pattern[row].iter().map(|&other| turns[other]).filter(|&other| other < turn) {
            let root = sets.find(earlier);
            if root != turn {
                parents[root] = Some(turn);
                sets.join(root, turn);
            }
        }
    }
    parents
}

fn heights(parents: &[Option<usize>]) -> Vec<u64> {
    let mut heights = vec![1; parents.len()];
    for (child, parent) in parents.iter().enumerate() {
        parent.iter().for_each(|&parent| heights[parent] = heights[parent].max(heights[child] + 1));
    }
    heights
}

fn postorder(parents: &[Option<usize>]) -> Vec<usize> {
    let (heights, mut by_height) = (heights(parents), (0..parents.len()).collect::<Vec<_>>());
    by_height.sort_by_key(|&node| heights[node]);
    let (mut children, mut pending, mut order) = (vec![Vec::new(); parents.len()], Vec::new(), Vec::new());
    for node in by_height {
        parents[node].map_or(&mut pending, |parent| &mut children[parent]).push(node);
    }
    while let Some(node) = pending.pop() {
        order.push(node);
        pending.append(&mut children[node]);
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares with the definition: eliminating a row joins all its later neighbours.
    #[test]
    fn fronts_hold_exactly_the_fill() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let size = rng.usize(1..30);
            let pattern =
                pattern(size, (0..rng.usize(..2 * size)).map(|_| [rng.usize(..size), rng.usize(..size)]));
            let mut order: Vec<usize> = (0..size).collect();
            rng.shuffle(&mut order);
            let elimination = Elimination::new(&pattern, &order);
            let bits =
                |pivots: &mut dyn Iterator<Item = usize>| pivots.fold(0u32, |all, pivot| all | 1 << pivot);
            let mut columns: Vec<u32> =
                (0..size).map(|pivot| bits(&mut elimination.later(&pattern, pivot))).collect();
            for (pivot, other) in (0..size).flat_map(|pivot| (0..size).map(move |other| (pivot, other))) {
                if columns[pivot] >> other & 1 == 1 {
                    columns[other] |= columns[pivot] >> (other + 1) << (other + 1);
                }
            }
            for front in elimination.fronts(&pattern) {
                for (nth, &pivot) in front.pivots[..front.width].iter().enumerate() {
                    assert_eq!(bits(&mut front.pivots[nth + 1..].iter().copied()), columns[pivot]);
                    assert_eq!(elimination.counts[pivot], u64::from(columns[pivot].count_ones()) + 1);
                }
            }
        }
    }
}
