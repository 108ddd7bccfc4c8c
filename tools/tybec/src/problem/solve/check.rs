//! Whether data is fit for a problem. The design itself would go on, and give numbers that mean nothing.

use tybec_driver::frontend::Code;
use tybec_driver::ir::Column;
use tybec_sparse::Breakdown;

use super::{Kind, Solve, placed};
use crate::data::element::to_f64;
use crate::failure::{Failure, Result};

impl Solve {
    /// `inputs` start with the conductivities, or the stored entries.
    pub fn check(&self, inputs: &[Column]) -> Result<()> {
        let ty = self.format.ty();
        let values: Vec<f64> = inputs[0].iter().map(|element| to_f64(ty, &element)).collect();
        for (values, number) in values.chunks(values.len() / self.count as usize).zip(1..) {
            let (breakdown, noun, remedy) = match &self.kind {
                Kind::Eit(eit) => {
                    let wrong = eit
                        .elements()
                        .iter()
                        .zip(values)
                        .find(|(_, sigma)| !(sigma.is_finite() && **sigma > 0.0));
                    let cause = wrong
                        .map(|(element, sigma)| format!("element {element} has the conductivity {sigma:?}"));
                    (eit.check(values, self.format), "node", cause.unwrap_or("check `sigma`".into()))
                }
                Kind::Solve { system, .. } => {
                    let breakdown =
                        system.check(values, self.format).map_err(|fault| placed(self.file, fault))?;
                    let remedy = "check that `a` holds the stored entries, in the file's order";
                    (breakdown.map(|found| Breakdown { row: found.row + 1, ..found }), "row", remedy.into())
                }
            };
            let Some(Breakdown { row, pivot, is_lost }) = breakdown else { continue };
            let which = if self.count > 1 { format!(" of problem {number}") } else { String::new() };
            let (how, remedy) = match is_lost {
                true => (
                    format!(", as far as `{ty}` can tell"),
                    "scale the values, or give a wider `--type`".into(),
                ),
                false => (String::new(), remedy),
            };
            let message = format!(
                "the matrix{which} is not positive definite{how}: the pivot of {noun} {row} is {pivot:.3e}"
            );
            return Err(Failure::new(Code::Data, message, remedy));
        }
        Ok(())
    }

    /// Changes random data so that the matrix is positive definite, and no NaN hides a wrong result.
    pub fn make_plausible(&self, inputs: &mut [Column]) {
        let (format, column) = (self.format, &mut inputs[0]);
        for position in 0..column.len() {
            let magnitude = format.magnitude(format.bits(&column.get(position)));
            let bits = self.matrix(0).map_or(magnitude, |(market, _)| {
                let (entry, size) = (&market.entries[position % market.entries.len()], market.rows as f64);
                let dominance =
                    if entry.row == entry.column && !market.has_values { 2.0 * size } else { 1.0 };
                format.nearest(entry.value * dominance)
            });
            column.set(position, format.element(bits));
        }
    }
}
