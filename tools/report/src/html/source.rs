//! One variant, line by line: where each works in the pipeline, and what it costs.

use std::collections::{BTreeMap, HashMap};

use tybec_driver::cost::Area;
use tybec_driver::ir::netlist::Span;
use tybec_driver::ir::{Origin, Sources};

use super::escape;
use crate::CostReport;
use crate::cost::Line;
use crate::figures::{counted, grouped};

/// Past these, a drawing keeps its longest statements, and a listing only its lines that cost something.
const MAX_ROWS: usize = 150;
const MAX_REGIONS: usize = 12;
const MAX_LISTED_LINES: usize = 5000;
const MAX_LINE_CHARS: usize = 400;

/// For each region, a bar for each statement over the stages that it works in.
pub fn pipeline(report: &CostReport) -> String {
    let (spans, paces) = (&report.pipeline.spans, &report.pipeline.timetable.regions);
    let regions: Vec<&[Span]> = spans.chunk_by(|a, b| a.region == b.region).collect();
    let mut html = String::new();
    for spans in regions.iter().take(MAX_REGIONS) {
        let (pace, depth) =
            (paces[spans[0].region as usize], spans.iter().map(|span| span.last + 1).max().unwrap_or(1));
        let mut by_line = BTreeMap::<_, Vec<Span>>::new();
        for span in spans.iter().filter(|span| span.origin != Origin::NONE) {
            by_line.entry(report.locator.line(span.origin)).or_default().push(*span);
        }
        let mut rows: Vec<Vec<Span>> = by_line.into_values().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.iter().map(|span| span.last - span.first).max()));
        let left_out = rows.split_off(rows.len().min(MAX_ROWS)).len();
        rows.sort_by_key(|row| {
            (row.iter().map(|span| (span.last, span.first)).max(), report.locator.line(row[0].origin))
        });
        let ticks = pace.ticks.map_or("no end".into(), |ticks| counted(ticks, "tick"));
        let every =
            if pace.interval > 1 { format!(", one in {} cycles", pace.interval) } else { String::new() };
        let step = depth.div_ceil(24).next_multiple_of(if depth > 48 { 5 } else { 1 });
        let share = |stages: u32| 100.0 * f64::from(stages) / f64::from(depth);
        let scale: String = (0..depth)
            .step_by(step as usize)
            .map(|stage| format!(r#"<u style="left:{:.2}%">{stage}</u>"#, share(stage)))
            .collect();
        html += &format!(
            "<table class=\"stages\" style=\"--step:{:.3}%\"><tr><th colspan=\"2\">Region {}: {}, {ticks}{every}</th><td class=\"scale\">{scale}</td></tr>\n",
            share(step),
            spans[0].region + 1,
            counted(depth.into(), "stage")
        );
        for row in rows {
            let class =
                if report.pipeline.slowest_loop.contains(&row[0].origin) { " class=\"loop\"" } else { "" };
            let bar = |Span { first, last, .. }: &Span| {
                format!(
                    r#"<b{class} style="left:{:.2}%;width:{:.2}%" title="stages {first} to {last}"></b>"#,
                    share(*first),
                    share(last - first + 1)
                )
            };
            html += &format!(
                "<tr><td class=\"place\">{}</td><td><code>{}</code></td><td class=\"track\">{}</td></tr>\n",
                escape(&report.position(row[0].origin)),
                escape(&report.statement(row[0].origin)),
                row.iter().map(bar).collect::<String>()
            );
        }
        html += "</table>\n";
        html += &omitted(left_out, "shorter statement");
    }
    if spans.is_empty() {
        "<p>It is too large to draw.</p>\n".into()
    } else {
        html + &omitted(regions.len().saturating_sub(MAX_REGIONS), "more region")
    }
}

fn omitted(count: usize, noun: &str) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("<p class=\"note\">Not drawn: {}.</p>\n", counted(count as u64, noun))
    }
}

/// Each file that costs anything, and then the control logic.
pub fn listing(report: &CostReport) -> String {
    let (lines, capacity) = (report.all_lines(), report.options.device.capacity);
    let weight = |area: Area| area.shares(capacity).iter().sum::<f64>();
    let heaviest = lines.first().map_or(1.0, |line| weight(line.area)).max(f64::MIN_POSITIVE);
    let row = |number: String, area: Area, text: &str| {
        let cells = area
            .to_array()
            .map(|count| format!("<td>{}</td>", if count == 0 { String::new() } else { grouped(count) }));
        let text = escape(&text.chars().take(MAX_LINE_CHARS).collect::<String>());
        format!(
            "<tr style=\"--heat:{:.2}\">{}<td class=\"place\">{number}</td><td><code>{text}</code></td></tr>\n",
            weight(area) / heaviest,
            cells.concat()
        )
    };
    let (mut files, mut control) = (BTreeMap::<&str, (&str, HashMap<u32, Area>)>::new(), Area::default());
    for &Line { origin, area } in &lines {
        match report.locator.place(origin).zip(report.locator.line(origin)) {
            Some((place, (_, number))) => {
                let (path, text) = (place.file.path(report.compiler), place.file.text(report.compiler));
                files.entry(path).or_insert((text, HashMap::new())).1.insert(number, area);
            }
            None => control = control + area,
        }
    }
    let mut html = String::from("<div class=\"scroll\"><table class=\"source\">\n");
    for (path, (text, costs)) in files {
        html += &format!(
            "<tr><th>LUTs</th><th>FFs</th><th>DSPs</th><th>RAMs</th><th></th><th>{}</th></tr>\n",
            escape(path)
        );
        let is_whole = text.lines().nth(MAX_LISTED_LINES).is_none();
        let shown = text.lines().zip(1u32..).filter(|(_, number)| is_whole || costs.contains_key(number));
        html.extend(shown.take(MAX_LISTED_LINES).map(|(text, number)| {
            row(number.to_string(), costs.get(&number).copied().unwrap_or_default(), text)
        }));
    }
    html + &row(String::new(), control, "(control logic)") + "</table></div>\n"
}
