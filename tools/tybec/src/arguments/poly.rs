//! The arguments of `poly`, as `docs/polynomials.md` describes them.

use clap::Args;
use tybec_poly::Schemes;

use super::{Generator, Given, one_of, up_to};

#[derive(Args)]
#[command(next_help_heading = "Polynomials")]
pub struct Poly {
    /// The schemes to search [default: any]
    #[arg(long, global = true, value_parser = one_of(Schemes::ALL, Schemes::name))]
    pub scheme: Option<Schemes>,
    /// The most that rounding may add, as in 2^-24 [default: a quarter of the result's bits]
    #[arg(long, global = true, value_name = "BOUND", value_parser = bound)]
    pub max_error: Option<f64>,
    /// The most cycles
    #[arg(long, global = true, value_name = "N", value_parser = up_to(1 << 30))]
    pub max_latency: Option<u32>,
}

impl Poly {
    pub fn given(&self) -> [Given; 3] {
        [
            ("--scheme", &[Generator::Poly], self.scheme.map(|scheme| scheme.name().into())),
            ("--max-error", &[Generator::Poly], self.max_error.map(|bound| format!("{bound:e}"))),
            ("--max-latency", &[Generator::Poly], self.max_latency.map(|cycles| cycles.to_string())),
        ]
    }
}

fn bound(text: &str) -> Result<f64, &'static str> {
    tybec_poly::parse_error(text).ok_or("give a number above zero, such as 1e-6 or 2^-20")
}
