//! How far results are from those of a wider format.

use tybec_driver::ir::{Arith, Column, Format, Int, Type, eval};

use crate::figures::{counted, table};

/// The errors of one output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Errors {
    pub worst: f64,
    pub rms: f64,
    /// The RMS of the wider results themselves.
    pub size: f64,
    /// The elements that are an infinity or a NaN on one side only. The other figures leave them out.
    pub unlike: u64,
}

impl Errors {
    /// `exact` is the same output in the format `wide`.
    pub fn measure((actual, ty): (&Column, Type), (exact, wide): (&Column, Format)) -> Errors {
        let on_wide =
            |arith, operands: &[(&Int, Type)]| eval::fold(arith, wide.ty(), operands).expect("it is defined");
        let (mut errors, mut sizes, mut unlike) = (Vec::new(), Vec::new(), 0);
        for (actual, exact) in actual.iter().zip(exact.iter()) {
            let actual = on_wide(Arith::CONVERT, &[(&actual, ty)]);
            let error = on_wide(Arith::Sub, &[(&actual, wide.ty()), (&exact, wide.ty())]);
            let [actual, exact, error] =
                [actual, exact, error].map(|element| wide.to_f64(wide.bits(&element)));
            if error.is_finite() && exact.is_finite() {
                errors.push(error);
                sizes.push(exact);
            } else {
                unlike += u64::from(actual != exact && !(actual.is_nan() && exact.is_nan()));
            }
        }
        Errors { worst: largest(&errors), rms: rms(&errors), size: rms(&sizes), unlike }
    }
}

fn largest(numbers: &[f64]) -> f64 {
    numbers.iter().fold(0.0, |largest, number| number.abs().max(largest))
}

/// Scaled, so that no square overflows.
fn rms(numbers: &[f64]) -> f64 {
    match largest(numbers) {
        0.0 => 0.0,
        scale => {
            scale
                * (numbers.iter().map(|number| (number / scale).powi(2)).sum::<f64>() / numbers.len() as f64)
                    .sqrt()
        }
    }
}

/// A row for each output's name, the way in which it was computed, and its errors.
pub fn accuracy(wide: Format, rows: &[(&str, &str, Errors)]) -> String {
    let header = ["output", "computed", "worst", "RMS", "RMS / RMS of values", ""].map(String::from).to_vec();
    let figure = |number: f64| if number == 0.0 { "0".into() } else { format!("{number:.2e}") };
    let row = |&(name, how, Errors { worst, rms, size, unlike }): &(&str, &str, Errors)| {
        let note = if unlike == 0 {
            String::new()
        } else {
            format!("and {} finite on one side only", counted(unlike, "value"))
        };
        vec![
            name.into(),
            how.into(),
            figure(worst),
            figure(rms),
            figure(if rms == 0.0 { 0.0 } else { rms / size }),
            note,
        ]
    };
    let rows: Vec<_> = [header].into_iter().chain(rows.iter().map(row)).collect();
    format!("error against the design as written, in {}:\n{}", wide.ty(), table("<<>>><", &rows))
}
