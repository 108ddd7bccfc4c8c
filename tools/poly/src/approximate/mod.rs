//! Minimax polynomials for a function that is given as text.

mod function;
mod parse;
mod remez;
mod rounding;
mod samples;
#[cfg(test)]
mod tests;

use dashu_ratio::RBig;

pub use self::function::Function;
use self::function::ratio;
pub use self::parse::Fault;
use self::rounding::Coupling;
use self::samples::Samples;

pub const MAX_DEGREE: u32 = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// Lowest first.
    pub coefficients: Vec<RBig>,
    /// The greatest absolute error, as [`error`] finds it.
    pub error: f64,
}

/// The polynomial of this degree that is nearest to `function` over `range`.
///
/// `round(power, coefficient)` is the nearest coefficient that can be stored. An odd or an even function on a
/// symmetric range gets exact zeros for the other powers.
pub fn fit(
    function: &Function,
    range: &[RBig; 2],
    degree: u32,
    round: impl Fn(u32, &RBig) -> RBig,
) -> Result<Fit, String> {
    if degree > MAX_DEGREE {
        return Err(format!("a polynomial is fitted up to degree {MAX_DEGREE}, and not {degree}"));
    }
    let degree = degree as usize;
    let mut samples = Samples::new(function, range, degree)?;
    let parity = remez::parity(&samples);
    let rising: Vec<usize> = (0..=degree).filter(|power| parity.is_none_or(|odd| power % 2 == odd)).collect();
    if parity.is_some() {
        samples.points.retain(|point| point.place >= 0.0);
    }
    let mut wanted = if rising.is_empty() { Vec::new() } else { remez::minimax(&samples, &rising)? };
    wanted.resize(degree + 1, Default::default());

    // The last coefficient to be rounded has no others to make up for it, and either end's may matter least.
    let falling: Vec<usize> = rising.iter().rev().copied().collect();
    let coupling = Coupling::new(range, degree, samples.bits);
    let [up, down] = [&rising, &falling].map(|order| coupling.clone().round(wanted.clone(), order, &round));
    let mut alone = vec![RBig::ZERO; degree + 1];
    rising.iter().for_each(|&power| alone[power] = round(power as u32, &ratio(wanted[power].clone())));
    let measured = |coefficients: Vec<RBig>| Ok(Fit { error: samples.error(&coefficients)?, coefficients });
    let fits = [alone, up, down].into_iter().map(measured).collect::<Result<Vec<_>, String>>()?;
    Ok(fits.into_iter().min_by(|a, b| a.error.total_cmp(&b.error)).expect("there are three"))
}

/// The greatest absolute error of a polynomial, whose lowest coefficient is first.
///
/// It is found by sampling and refining each peak, so it is accurate but no proof.
pub fn error(function: &Function, range: &[RBig; 2], coefficients: &[RBig]) -> Result<f64, String> {
    Samples::new(function, range, coefficients.len().saturating_sub(1))?.error(coefficients)
}
