//! What the search for a polynomial's scheme found.

use crate::figures::{grouped, table};

pub struct PolynomialReport<'a> {
    pub degree: u32,
    /// The function, and how far the polynomial is from it.
    pub approximation: Option<&'a (String, f64)>,
    pub schemes: f64,
    /// Each as its cycles, its instructions and its error.
    pub front: &'a [(u64, u64, f64)],
    pub chosen: (u64, u64, f64),
}

/// A bound, which stays one when it is rounded.
pub fn power_of_two(bound: f64) -> String {
    if bound == 0.0 { "0".into() } else { format!("2^{:.2}", (bound.log2() * 100.0).ceil() / 100.0) }
}

impl PolynomialReport<'_> {
    pub fn text(&self) -> String {
        let row = |point: &(u64, u64, f64)| {
            let mark = if *point == self.chosen { "chosen" } else { "" };
            vec![grouped(point.0), grouped(point.1), power_of_two(point.2), mark.into()]
        };
        let heading = ["cycles", "instructions", "error"].map(String::from).into();
        let rows: Vec<Vec<String>> = [heading].into_iter().chain(self.front.iter().map(row)).collect();
        let schemes =
            if self.schemes < 1e12 { grouped(self.schemes as u64) } else { format!("{:.1e}", self.schemes) };
        let distance = self.approximation.map_or(String::new(), |(function, distance)| {
            format!("; the polynomial is {} from {function}", power_of_two(*distance))
        });
        format!(
            "degree {}: rounding adds at most {}{distance}\nthe front, of {schemes} scheme{}:\n{}",
            self.degree,
            power_of_two(self.chosen.2),
            if self.schemes == 1.0 { "" } else { "s" },
            table(">>><", &rows)
        )
    }
}
