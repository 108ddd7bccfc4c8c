//! Estimates against measurements, as a picture for the docs.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::errors::Row;

/// Told apart by people with any common colour blindness.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];
const FONT: &str = "sans-serif";

struct Panel {
    title: &'static str,
    span: (f64, f64),
    ticks: &'static [f64],
    /// The error that the outer lines mark.
    band: f64,
    /// The measurement and the estimate.
    figures: fn(&Row) -> (f64, f64),
}

/// The first device's clock is the one that was routed.
pub fn draw(path: &Path, devices: &[(&str, Vec<Row>)]) -> Result<()> {
    const COUNTS: &[f64] = &[100.0, 300.0, 1000.0, 3000.0, 10_000.0];
    let panels = [
        Panel {
            title: "LUTs",
            span: (80.0, 25_000.0),
            ticks: COUNTS,
            band: 0.15,
            figures: |row| (row.point.luts as f64, row.estimate.area.luts as f64),
        },
        Panel {
            title: "Flip-flops",
            span: (80.0, 25_000.0),
            ticks: COUNTS,
            band: 0.15,
            figures: |row| (row.point.ffs as f64, row.estimate.area.ffs as f64),
        },
        Panel {
            title: "MHz",
            span: (55.0, 220.0),
            ticks: &[60.0, 80.0, 100.0, 150.0, 200.0],
            band: 0.1,
            figures: |row| (row.mhz(), row.estimate.fmax_mhz),
        },
    ];
    let page = SVGBackend::new(path, (1200, 420)).into_drawing_area();
    page.fill(&WHITE)?;
    for ((panel, area), shown) in
        panels.iter().zip(page.split_evenly((1, 3))).zip([devices, devices, &devices[..1]])
    {
        panel.draw(&area, shown)?;
    }
    Ok(page.present()?)
}

impl Panel {
    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, devices: &[(&str, Vec<Row>)]) -> Result<()> {
        let ((low, high), title) =
            (self.span, format!("{}; the lines mark ±{:.0}%", self.title, 100.0 * self.band));
        let axis = || (low..high).log_scale().with_key_points(self.ticks.to_vec());
        let mut chart = ChartBuilder::on(area)
            .caption(title, (FONT, 20))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(axis(), axis())?;
        let label = |tick: &f64| tybec_report::grouped(*tick as u64);
        chart
            .configure_mesh()
            .x_desc("measured")
            .y_desc("estimated")
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .label_style((FONT, 16))
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;
        for factor in [1.0 - self.band, 1.0 + self.band] {
            let ends = [low.max(low / factor), high.min(high / factor)].map(|x| (x, x * factor));
            chart.draw_series([PathElement::new(ends, BLACK.mix(0.35))])?;
        }
        for ((name, rows), colour) in devices.iter().zip(COLOURS) {
            let dots = rows.iter().map(|row| Circle::new((self.figures)(row), 3, colour.mix(0.75).filled()));
            chart
                .draw_series(dots)?
                .label(*name)
                .legend(move |(x, y)| Circle::new((x + 10, y), 4, colour.filled()));
        }
        Ok(chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .label_font((FONT, 16))
            .draw()?)
    }
}
