//! The time for an estimate, beside that of the synthesis which it stands in for.

use std::path::Path;

use anyhow::{Context, Result};
use tybec_driver::cost::Device;

use super::{Bench, time};
use crate::calibrate::{Points, checks};

impl Bench {
    pub(super) fn estimate(&self, shared: &Path) -> Result<()> {
        let (points, design, mut ratios) =
            (Points::open(Device::DEFAULT)?, self.scratch.path().join("design.tirl"), Vec::new());
        println!("{:<56} {:>7} {:>9} {:>9} {:>7}", "", "LUTs", "--cost ms", "routed s", "ratio");
        for sample in checks(Some(shared))? {
            let point =
                points.get(&sample.name).with_context(|| format!("`{}` was never measured", sample.name))?;
            std::fs::write(&design, &sample.text)?;
            let seconds = time(self.tybec("--cost", &design).args(&sample.flags), 11)?;
            ratios.push(point.seconds / seconds);
            println!(
                "{:<56} {:>7} {:>9.1} {:>9.1} {:>7.0}",
                sample.name,
                point.luts,
                1e3 * seconds,
                point.seconds,
                point.seconds / seconds
            );
        }
        ratios.sort_by(f64::total_cmp);
        println!(
            "least {:.0}, median {:.0}, greatest {:.0}",
            ratios[0],
            ratios[ratios.len() / 2],
            ratios[ratios.len() - 1]
        );
        Ok(())
    }
}
