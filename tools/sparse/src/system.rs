//! `A x = b`, for a symmetric positive definite A whose entries have fixed places.

use std::collections::BTreeMap;

use tybec_ir::Format;
use tybec_ir::trace::Tracer;

use crate::factor::{Analysis, Breakdown};
use crate::market::{Entry, Market};
use crate::text::{Fault, Result};
use crate::{FACTORISATION, Method, Objective, SOLVE};

/// Mirrored entries may differ by this share of the root of their two diagonal entries, as assembly rounds.
const ASYMMETRY: f64 = 1e-12;

pub struct System {
    pub market: Market,
    analysis: Analysis,
    /// The stored entries that are read: all, or those of the lower triangle if both are stored.
    read: Vec<usize>,
}

impl System {
    pub fn new(market: Market, objective: Objective) -> Result<System> {
        let Market { rows, columns, entries, is_symmetric, .. } = &market;
        if rows != columns || *rows == 0 {
            let message = format!("a {rows} by {columns} matrix is not that of a system of equations");
            return Err(Fault::new(market.bytes, message, "give a square one"));
        }
        let mut diagonal: Vec<usize> =
            entries.iter().filter(|entry| entry.row == entry.column).map(|entry| entry.row).collect();
        diagonal.sort_unstable();
        diagonal.dedup();
        if let Some(row) = (0..*rows).find(|row| diagonal.get(*row) != Some(row)) {
            let message = format!("the matrix is not positive definite: it has no entry ({0}, {0})", row + 1);
            return Err(Fault::new(market.bytes, message, "store every entry of the diagonal"));
        }
        require_symmetry(&market, &market.values(), ASYMMETRY)?;
        let is_read = |&position: &usize| *is_symmetric || entries[position].row >= entries[position].column;
        let read: Vec<usize> = (0..entries.len()).filter(is_read).collect();
        let places: Vec<_> =
            read.iter().map(|&position| [entries[position].row, entries[position].column]).collect();
        Ok(System { analysis: Analysis::new(*rows, &places, objective), market, read })
    }

    /// About how many a problem with so many right-hand `sides` takes.
    pub fn operations(&self, sides: u32) -> u64 {
        let elimination = &self.analysis.elimination;
        let each: u64 = elimination.counts.iter().map(|count| 4 * count - 3).sum();
        elimination.operations().saturating_add(each.saturating_mul(sides.into()))
    }

    /// The inputs are `a`, the stored entries, and `b`, one right-hand side after another. The output is `x`.
    pub fn trace(&self, tracer: &Tracer, sides: u32, method: Method) {
        let size = self.market.rows;
        tracer.step(FACTORISATION);
        let (a, b) = (tracer.input("a", self.market.entries.len()), tracer.input("b", size * sides as usize));
        let factor = self.analysis.factor(&self.lower(&a), method);
        tracer.step(SOLVE);
        let sides: Vec<_> = b.chunks(size).map(<[_]>::to_vec).collect();
        tracer.output("x", &factor.with(method.solver).solve(&sides).concat());
    }

    /// Checks values for the stored entries, which have been rounded to `format`. A fault is placed in the file.
    pub fn check(&self, values: &[f64], format: Format) -> Result<Option<Breakdown>> {
        require_symmetry(&self.market, values, ASYMMETRY.max((-f64::from(format.fraction)).exp2()))?;
        Ok(self.analysis.breakdown(&self.lower(values), format))
    }

    fn lower<S: Copy>(&self, values: &[S]) -> Vec<S> {
        self.read.iter().map(|&position| values[position]).collect()
    }
}

fn require_symmetry(market: &Market, values: &[f64], tolerance: f64) -> Result<()> {
    let mut sums = BTreeMap::<(usize, usize), (f64, &Entry)>::new();
    for (entry, value) in market.entries.iter().zip(values) {
        sums.entry((entry.row, entry.column)).or_insert((0.0, entry)).0 += value;
    }
    for (&(row, column), &(value, entry)) in sums.iter().filter(|(place, _)| place.0 != place.1) {
        let (here, there) =
            (format_args!("({}, {})", row + 1, column + 1), format_args!("({}, {})", column + 1, row + 1));
        let allowed = tolerance * sums[&(row, row)].0.abs().sqrt() * sums[&(column, column)].0.abs().sqrt();
        let (lopsided, remedy) =
            ("the matrix is not symmetric", "only symmetric positive definite systems are solved");
        let fault = |message: String, remedy| Fault::new(entry.bytes.clone(), message, remedy);
        return Err(match sums.get(&(column, row)) {
            Some((_, mirror)) if market.is_symmetric => fault(
                format!("symmetric storage holds both {here} and {there}"),
                "remove one, or write `general` in the first line",
            )
            .with(mirror.bytes.clone(), "its mirror image"),
            Some((other, mirror)) if (value - other).abs() > allowed => {
                fault(format!("{lopsided}: entry {here} is {value:?}, and {there} is {other:?}"), remedy)
                    .with(mirror.bytes.clone(), "its mirror image")
            }
            None if !market.is_symmetric && value != 0.0 => fault(
                format!("{lopsided}: it has the entry {here}, but no {there}"),
                "if the file holds one triangle, write `symmetric` in its first line",
            ),
            _ => continue,
        });
    }
    Ok(())
}
