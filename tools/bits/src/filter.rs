//! What a stream does in one period, and how streams combine.

use num_integer::Integer;

use crate::limits;
use crate::matrix::{Form, Matrix};

/// Each period reads `matrix.columns` bits, gives a bit for each row, and moves on by `pop`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub name: String,
    pub pop: usize,
    pub(crate) matrix: Matrix,
    /// By row: the bits that must have come in before it goes out, as no part fires without all that it peeks at.
    pub(crate) ready: Vec<usize>,
}

pub enum Splitter {
    Duplicate,
    RoundRobin(Vec<usize>),
}

/// Why streams do not combine.
pub enum Misfit {
    /// This one does not keep pace with those before it.
    Rate(usize),
    TooLarge,
}

impl Filter {
    /// One that fires all at once.
    pub(crate) fn new(pop: usize, matrix: Matrix) -> Filter {
        Filter { name: String::new(), pop, ready: vec![matrix.columns; matrix.rows.len()], matrix }
    }

    pub fn push(&self) -> usize {
        self.matrix.rows.len()
    }

    pub fn peek(&self) -> usize {
        self.matrix.columns
    }

    /// The ones in its matrix.
    pub fn terms(&self) -> usize {
        self.matrix.ones()
    }

    /// The bits that come out when so many go in.
    pub fn output_bits(&self, input_bits: usize) -> usize {
        self.ready.iter().filter_map(|&ready| Some(input_bits.checked_sub(ready)? / self.pop + 1)).sum()
    }

    /// The fewest periods that pop and push a multiple of `bits`.
    pub fn periods_to_fill(&self, bits: usize) -> usize {
        periods_to_fill(bits, self.pop, self.push())
    }

    pub(crate) fn unrolled(&self, periods: usize) -> Matrix {
        self.matrix.repeated(periods, self.pop)
    }

    /// A pipeline.
    pub(crate) fn then(&self, next: &Filter) -> Result<Filter, Misfit> {
        if self.push() == 0 || next.pop == 0 {
            return Err(Misfit::Rate(1));
        }
        let between = self.push().lcm(&next.pop);
        let (pop, push) = (between / self.push() * self.pop, between / next.pop * next.push());
        let terms = |row| next.row(row).columns().map(|bit| self.weight(bit)).sum::<usize>();
        // Terms may cancel, so there is room for more of them than the result may have.
        if push > limits::RATE || (0..push).map(terms).sum::<usize>() > 16 * limits::ONES {
            return Err(Misfit::TooLarge);
        }
        let output = |row| (next.row(row).after(|bit| self.row(bit)), self.needs(next.needs(row + 1)));
        Filter::of(pop, (0..push).map(output))
    }

    /// A split-join, whose joiner takes `weights[n]` bits from each branch in turn.
    pub(crate) fn beside(
        splitter: &Splitter,
        branches: &[Filter],
        weights: &[usize],
    ) -> Result<Filter, Misfit> {
        let (shares, round) = match splitter {
            Splitter::Duplicate => (&vec![1; branches.len()], 1),
            Splitter::RoundRobin(shares) => (shares, shares.iter().sum()),
        };
        let (splits, joins) = firings(shares, branches, weights)?;
        if joins * weights.iter().sum::<usize>() > limits::RATE {
            return Err(Misfit::TooLarge);
        }
        let start = |sum: &mut usize, share| Some(std::mem::replace(sum, *sum + share) % round.max(1));
        let starts: Vec<usize> = shares.iter().copied().scan(0, start).collect();
        let joined: Vec<usize> = (0..branches.len()).filter(|&nth| weights[nth] > 0).collect();
        let outputs = (0..joins).flat_map(|join| {
            let rounds =
                |nth: usize| branches[nth].needs((join + 1) * weights[nth]).div_ceil(shares[nth].max(1));
            let ready = joined.iter().map(|&nth| rounds(nth)).max().unwrap_or(0) * round;
            let starts = &starts;
            joined.iter().flat_map(move |&nth| {
                let place = move |bit| Some(bit / shares[nth] * round + starts[nth] + bit % shares[nth]);
                let rows = join * weights[nth]..(join + 1) * weights[nth];
                rows.map(move |row| (branches[nth].row(row).moved(place), ready))
            })
        });
        Filter::of(splits * round, outputs)
    }

    fn of(pop: usize, outputs: impl Iterator<Item = (Form, usize)>) -> Result<Filter, Misfit> {
        let (mut filter, mut ones) = (Filter::new(pop, Matrix { columns: pop, rows: Vec::new() }), 0);
        for (row, ready) in outputs {
            ones += row.inputs.len();
            if ones > limits::ONES || ready > limits::RATE {
                return Err(Misfit::TooLarge);
            }
            filter.matrix.columns = filter.peek().max(ready);
            filter.matrix.rows.push(row);
            filter.ready.push(ready);
        }
        if pop > limits::RATE { Err(Misfit::TooLarge) } else { Ok(filter) }
    }

    /// An output of any period.
    fn row(&self, index: usize) -> Form {
        self.matrix.rows[index % self.push()].later(index / self.push() * self.pop)
    }

    fn weight(&self, index: usize) -> usize {
        self.matrix.rows[index % self.push()].inputs.len() + 1
    }

    /// The fewest bits that make so many come out.
    fn needs(&self, outputs: usize) -> usize {
        outputs
            .checked_sub(1)
            .map_or(0, |last| self.ready[last % self.push()] + last / self.push() * self.pop)
    }
}

pub fn periods_to_fill(bits: usize, pop: usize, push: usize) -> usize {
    bits / bits.gcd(&pop.gcd(&push))
}

/// How often the splitter and the joiner fire in a period.
fn firings(shares: &[usize], branches: &[Filter], weights: &[usize]) -> Result<(usize, usize), Misfit> {
    let (mut splits, mut joins, mut ratio) = (1, 1, None);
    let whole = |firings: usize, share: usize, rate: usize| match share {
        0 => firings,
        _ => firings.lcm(&(rate / rate.gcd(&share))),
    };
    for (nth, ((branch, &share), &weight)) in branches.iter().zip(shares).zip(weights).enumerate() {
        if (share == 0) != (branch.pop == 0) || (weight == 0) != (branch.push() == 0) {
            return Err(Misfit::Rate(nth));
        }
        if share > 0 && weight > 0 {
            let (own_splits, own_joins) = (branch.pop * weight, branch.push() * share);
            let common = own_splits.gcd(&own_joins);
            let own = (own_splits / common, own_joins / common);
            if *ratio.get_or_insert(own) != own {
                return Err(Misfit::Rate(nth));
            }
        }
        (splits, joins) = (whole(splits, share, branch.pop), whole(joins, weight, branch.push()));
        if splits.max(joins) > limits::RATE {
            return Err(Misfit::TooLarge);
        }
    }
    let Some((per_splits, per_joins)) = ratio else { return Ok((splits, joins)) };
    let times = (splits / splits.gcd(&per_splits)).lcm(&(joins / joins.gcd(&per_joins)));
    let firings = (times * per_splits, times * per_joins);
    if firings.0.max(firings.1) > limits::RATE { Err(Misfit::TooLarge) } else { Ok(firings) }
}
