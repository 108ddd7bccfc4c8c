//! Estimates beside measurements.

use std::fmt::Write;

use tybec_driver::cost::Estimate;

use super::points::Point;

pub struct Row {
    pub estimate: Estimate,
    pub point: Point,
    pub clock_mhz: f64,
}

/// Of the errors' sizes, as shares of the measured figures.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub median: f64,
    pub worst: f64,
}

#[derive(Debug)]
pub struct Summary {
    pub luts: Spread,
    pub ffs: Spread,
    pub mhz: Spread,
    /// How many designs have each.
    pub wrong_dsps: usize,
    pub wrong_brams: usize,
    pub missed_clocks: usize,
}

impl Row {
    pub fn mhz(&self) -> f64 {
        1e6 / f64::from(self.point.period_ps)
    }

    fn errors(&self) -> [f64; 3] {
        let (area, point) = (self.estimate.area, &self.point);
        [
            area.luts as f64 / point.luts as f64,
            area.ffs as f64 / point.ffs as f64,
            self.estimate.fmax_mhz / self.mhz(),
        ]
        .map(|ratio| ratio - 1.0)
    }
}

pub fn summary(rows: &[Row]) -> Summary {
    let [luts, ffs, mhz] = [0, 1, 2].map(|figure| {
        let mut sizes: Vec<f64> = rows.iter().map(|row| row.errors()[figure].abs()).collect();
        sizes.sort_by(f64::total_cmp);
        Spread {
            median: sizes[sizes.len() / 2].midpoint(sizes[(sizes.len() - 1) / 2]),
            worst: sizes[sizes.len() - 1],
        }
    });
    let count = |holds: fn(&Row) -> bool| rows.iter().filter(|row| holds(row)).count();
    Summary {
        luts,
        ffs,
        mhz,
        wrong_dsps: count(|row| row.estimate.area.dsps != row.point.dsps),
        wrong_brams: count(|row| row.estimate.area.brams != row.point.brams),
        missed_clocks: count(|row| row.mhz() < row.clock_mhz),
    }
}

/// A line for each design, as estimate/actual, and then the summary.
pub fn table(rows: &[Row]) -> String {
    let mut text = format!(
        "{:<56}{:>21}{:>21}{:>8}{:>8}{:>21}{:>7}\n",
        "", "LUTs", "flip-flops", "DSPs", "RAMs", "MHz", "asked"
    );
    for row in rows {
        let ([luts, ffs, mhz], estimated, actual) = (
            row.errors().map(|error| 100.0 * error),
            row.estimate.area.to_array(),
            row.point.area().to_array(),
        );
        let [both_luts, both_ffs, dsps, brams] =
            [0, 1, 2, 3].map(|nth| format!("{}/{}", estimated[nth], actual[nth]));
        let (name, both_mhz) = (&row.point.name, format!("{:.0}/{:.0}", row.estimate.fmax_mhz, row.mhz()));
        writeln!(text, "{name:<56}{both_luts:>14}{luts:>+6.1}%{both_ffs:>14}{ffs:>+6.1}%{dsps:>8}{brams:>8}{both_mhz:>14}{mhz:>+6.1}%{:>7}", row.clock_mhz)
            .expect("writing to memory succeeds");
    }
    let Summary { luts, ffs, mhz, wrong_dsps, wrong_brams, missed_clocks } = summary(rows);
    let [luts, ffs, mhz] = [luts, ffs, mhz]
        .map(|Spread { median, worst }| format!("{:.1}% / {:.1}%", 100.0 * median, 100.0 * worst));
    text + &format!(
        "{} designs; median / worst error: LUTs {luts}, flip-flops {ffs}, clock {mhz}\n\
         wrong DSPs in {wrong_dsps}, wrong block RAMs in {wrong_brams}; {missed_clocks} miss their clock\n",
        rows.len()
    )
}
