//! One page with no script and nothing to fetch.

mod chart;
mod occupancy;
mod source;
mod variants;

use tybec_driver::cost::Area;

use crate::figures::grouped;
use crate::{CostReport, ExploreReport};

const STYLE: &str = include_str!("style.css");

/// About the variant in `cost`, among those of `explored`.
pub fn page(cost: &CostReport, explored: &ExploreReport) -> String {
    let (top, device, shown) = (escape(cost.subject.top), &cost.options.device, cost.options.variant);
    let (area, shares) = (cost.figures.area.to_array(), cost.figures.area.shares(device.capacity));
    let resource = |nth: usize| {
        format!(
            r#"<div class="tile"><h3>{}</h3><strong>{}</strong><div class="meter"><i class="r{nth}" style="width:{:.1}%"></i></div><p>{:.1}% of {}</p></div>"#,
            Area::NAMES[nth],
            grouped(area[nth]),
            100.0 * shares[nth].min(1.0),
            100.0 * shares[nth],
            grouped(device.capacity.to_array()[nth])
        )
    };
    let speed = |row: [String; 3]| {
        let [name, figure, remark] = row.map(|text| escape(&text));
        format!(r#"<div class="tile"><h3>{name}</h3><strong>{figure}</strong><p>{remark}</p></div>"#)
    };
    let [(_, best), (_, wall)] = explored.verdict();
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{top}: cost</title><style>
{STYLE}</style></head><body><main>
<h1>{top} <span class="{}">{} {}</span></h1>
<p class="flags"><code>{}</code></p>
<div class="tiles">{}{}</div>
<h2>Lanes</h2>
{}<h2>Pareto front</h2>
<p>{}. Best: <code>{}</code>. Wall: {}.</p>
{}{}{}<h2>Cost by line</h2>
{}</main></body></html>
"#,
        if cost.figures.area.fits(device.capacity) { "fits" } else { "overflows" },
        if cost.figures.area.fits(device.capacity) { "fits" } else { "does not fit" },
        escape(&device.name),
        escape(&explored.command(shown)),
        [0, 1, 2, 3].map(resource).concat(),
        cost.speed_rows().map(speed).concat(),
        variants::against_lanes(explored, shown),
        escape(&explored.headline()),
        escape(&best),
        prose(&wall),
        variants::front(explored, shown),
        cost.pipeline.sharing.as_ref().map_or(String::new(), |sharing| format!(
            "<h2>Shared units</h2>\n{}",
            occupancy::occupancy(sharing)
        )),
        cost.pipeline
            .array()
            .map_or_else(|| format!("<h2>Pipeline</h2>\n{}", source::pipeline(cost)), |_| String::new()),
        source::listing(cost),
    )
}

/// Our own words, in which backquotes mark code.
fn prose(text: &str) -> String {
    let part =
        |(nth, part): (usize, &str)| if nth % 2 == 1 { format!("<code>{part}</code>") } else { part.into() };
    escape(text).split('`').enumerate().map(part).collect()
}

/// Safe both between tags and in a quoted attribute.
fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.into_iter().fold(text.into(), |text: String, (special, entity)| text.replace(special, entity))
}
