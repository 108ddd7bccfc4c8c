//! The variants round the one that a page is about.

use tybec_driver::Variant;
use tybec_driver::cost::Area;
use tybec_driver::explore::Candidate;

use super::chart::{Axis, Chart};
use super::escape;
use crate::explore::{ExploreReport, HEADINGS, row};
use crate::figures::rounded;

/// More dots than this only make the page slow.
const MAX_DOTS: usize = 1500;
const FEWEST_LANES: u32 = 8;

/// Speed and size against lanes, with all else as in `shown`.
pub fn against_lanes(report: &ExploreReport, shown: Variant) -> String {
    let (candidates, capacity) =
        (report.exploration.candidates.iter(), report.subject.options.device.capacity);
    let mut slice: Vec<&Candidate> =
        candidates.filter(|each| Variant { lanes: shown.lanes, ..each.variant } == shown).collect();
    slice.sort_by_key(|each| each.variant.lanes);
    let Some(&own) = slice.iter().find(|each| each.variant == shown) else { return String::new() };
    // The charts go on a little past the last wall that matters.
    let too_many = slice.iter().rev().take_while(|each| !each.fits()).last().map(|each| each.variant.lanes);
    let saturated = slice
        .iter()
        .find(|each| each.throughput.compute_wall > each.throughput.ewgt)
        .map(|each| 2 * each.variant.lanes);
    let last = too_many
        .into_iter()
        .chain(saturated)
        .min()
        .map_or(u32::MAX, |wall| (wall.max(shown.lanes) * 3 / 2).max(FEWEST_LANES));
    slice.retain(|each| each.variant.lanes <= last);
    let lanes = |each: &Candidate| f64::from(each.variant.lanes);
    let across = || Axis::linear("lanes", lanes(slice[slice.len() - 1]), 1.0, |lanes| lanes.to_string());

    let walls =
        [("dram", "DRAM wall", own.throughput.dram_wall), ("host", "host wall", own.throughput.host_wall)];
    let rates = slice.iter().flat_map(|each| [each.throughput.compute_wall, each.throughput.ewgt]);
    let mut speed = Chart::new(
        across(),
        Axis::logarithmic("EWGT, per second", rates.chain(walls.iter().filter_map(|wall| wall.2)), short),
    );
    let most = slice.iter().map(|each| 100.0 * each.share).fold(1.0, f64::max);
    let mut size = Chart::new(across(), Axis::linear("share of the device", most.min(150.0), 0.0, percent));
    if let Some(too_many) = too_many.filter(|&too_many| too_many <= last) {
        [&mut speed, &mut size]
            .into_iter()
            .for_each(|chart| chart.beyond("compute wall", f64::from(too_many) - 0.5));
    }
    if saturated.is_some() {
        speed.line(
            "compute",
            "unlimited bandwidth",
            slice.iter().map(|each| (lanes(each), each.throughput.compute_wall)),
        );
    }
    if most > 100.0 {
        size.level("full", "capacity", 100.0);
    }
    walls
        .into_iter()
        .filter_map(|(class, name, rate)| Some((class, name, rate?)))
        .for_each(|(class, name, rate)| speed.level(class, name, rate));
    speed.line("ewgt", "EWGT", slice.iter().map(|each| (lanes(each), each.throughput.ewgt)));
    slice.iter().for_each(|each| speed.dot("ewgt", 2.0, (lanes(each), each.throughput.ewgt), &tip(each)));
    speed.dot("shown", 5.0, (lanes(own), own.throughput.ewgt), &tip(own));
    for (nth, name) in Area::NAMES.into_iter().enumerate() {
        let (class, point) = (format!("r{nth}"), |each: &Candidate| {
            (lanes(each), 100.0 * each.figures.area.shares(capacity)[nth])
        });
        size.line(&class, name, slice.iter().map(|each| point(each)));
        size.dot(&class, 4.0, point(own), &tip(own));
    }
    format!(
        "<div class=\"pair\">{}{}</div>\n",
        speed.figure("Throughput against lanes"),
        size.figure("Resources against lanes")
    )
}

pub fn front(report: &ExploreReport, shown: Variant) -> String {
    let (candidates, front) = (&report.exploration.candidates, report.exploration.front());
    let fitting: Vec<&Candidate> = candidates.iter().filter(|each| each.fits()).collect();
    if fitting.is_empty() {
        return "<p>No variant fits.</p>\n".into();
    }
    let point = |each: &Candidate| ((100.0 * each.share).max(0.01), each.throughput.ewgt);
    let mut chart = Chart::new(
        Axis::logarithmic("share of the fullest resource", fitting.iter().map(|each| point(each).0), percent),
        Axis::logarithmic("EWGT, per second", fitting.iter().map(|each| point(each).1), short),
    );
    fitting
        .iter()
        .step_by(fitting.len().div_ceil(MAX_DOTS))
        .for_each(|each| chart.dot("other", 2.0, point(each), &tip(each)));
    chart.line("ewgt", "Pareto front", front.iter().map(|&nth| point(&candidates[nth])));
    front.iter().for_each(|&nth| chart.dot("ewgt", 2.5, point(&candidates[nth]), &tip(&candidates[nth])));
    fitting
        .iter()
        .filter(|each| each.variant == shown)
        .for_each(|each| chart.dot("shown", 5.0, point(each), &tip(each)));
    chart.key("other", "other variants that fit");
    chart.key("shown", "this variant");
    let table_row = |&nth: &usize| {
        let cells: String =
            row(&candidates[nth]).iter().map(|cell| format!("<td>{}</td>", escape(cell))).collect();
        format!("<tr{}>{cells}</tr>\n", if candidates[nth].variant == shown { " class=\"this\"" } else { "" })
    };
    format!(
        "<div class=\"pair uneven\">{}<div class=\"scroll\"><table class=\"front\"><tr>{}</tr>\n{}</table>\
         <p class=\"note\">~ is screened from smaller variants, not built.</p></div></div>\n",
        chart.figure("Throughput against size"),
        HEADINGS.map(|heading| format!("<th>{heading}</th>")).concat(),
        report.thinned_front().iter().map(table_row).collect::<String>()
    )
}

fn tip(candidate: &Candidate) -> String {
    HEADINGS
        .iter()
        .zip(row(candidate))
        .map(|(name, cell)| format!("{name} {cell}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// A round number, with no zeros after the point.
fn short(number: f64) -> String {
    let text = rounded(number);
    let (digits, unit) = text.split_once(' ').unwrap_or((&text, ""));
    format!(
        "{}{unit}",
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
    )
}

fn percent(share: f64) -> String {
    format!("{}%", short(share))
}
