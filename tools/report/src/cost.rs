//! The cost report, alone or beside what synthesis found.

use std::collections::HashMap;

use serde_json::{Value as Json, json};
use tybec_driver::cost::{Area, Estimate, Figures, Limit, Throughput, Traffic};
use tybec_driver::frontend::{Locator, SourceFile};
use tybec_driver::ir::netlist::Pipeline;
use tybec_driver::ir::units::Sharing;
use tybec_driver::ir::{Origin, Sources};
use tybec_driver::{Build, Compiler, Diagnostics, Options, Variant};

use crate::figures::{counted, grouped, rounded, table};
use crate::sharing;
use crate::subject::{Actual, Subject};

const COSTLIEST_LINES: usize = 6;
const MAX_STATEMENT_CHARS: usize = 56;

pub struct CostReport<'db> {
    pub(crate) compiler: &'db Compiler,
    pub(crate) subject: Subject<'db>,
    pub(crate) options: &'db Options,
    pub(crate) pipeline: &'db Pipeline,
    estimate: &'db Estimate,
    pub(crate) figures: Figures,
    pub(crate) locator: Locator<'db>,
}

/// A line of the source, or the control logic, with all that it costs.
pub(crate) struct Line {
    pub origin: Origin,
    pub area: Area,
}

impl<'db> CostReport<'db> {
    pub fn new(compiler: &'db Compiler, build: Build, top: &'db str) -> Result<Self, Diagnostics> {
        Ok(CostReport {
            compiler,
            subject: Subject::new(compiler, build, top)?,
            options: build.options(compiler),
            estimate: build.estimate(compiler)?,
            pipeline: build.pipeline(compiler)?,
            figures: build.figures(compiler)?,
            locator: build.locator(compiler),
        })
    }

    pub fn json(&self) -> Json {
        let mut object = self.subject.json(self.options.variant, self.figures);
        let position = |origin| {
            let (file, line) = self.locator.line(origin).unzip();
            json!({ "file": file, "line": line })
        };
        let line = |Line { origin, area }| {
            let (file, line) = self.locator.line(origin).unzip();
            json!({ "file": file, "line": line, "luts": area.luts, "ffs": area.ffs, "dsps": area.dsps, "brams": area.brams })
        };
        object["recurrence"] = self.loop_origins().into_iter().map(position).collect();
        object["lines"] = self.costliest_lines().map(line).collect();
        // `--units` may leave every operation a unit of its own, and then only the ports bound the cycles.
        let unshared =
            || Sharing { bounds: [0, 0, self.pipeline.interface.most_beats()], ..Sharing::default() };
        let sharing = self.pipeline.sharing.clone().or(self.options.variant.units.map(|_| unshared()));
        if let Some(Json::Object(figures)) =
            sharing.map(|sharing| sharing::json(&sharing, self.figures.cycles))
        {
            figures.into_iter().for_each(|(key, figure)| object[key] = figure);
        }
        object
    }

    pub fn json_beside(&self, actual: &Actual) -> Json {
        let estimate = self.subject.json(self.options.variant, self.figures);
        json!({ "estimate": estimate, "actual": self.subject.actual_json(self.options.variant, self.figures, actual) })
    }

    /// The whole report, on one line.
    pub fn headline(&self) -> String {
        let [clock, cycles, ewgt, _] = self.speed_rows().map(|[_, figure, _]| figure);
        let verdict = if self.estimate.fits { "fits" } else { "does NOT fit" };
        let (area, device) = (in_words(self.estimate.area), &self.options.device.name);
        format!("{area} · {clock} · {cycles} cycles · EWGT {ewgt} · {verdict} {device}")
    }

    /// What a line of the source costs, in words, if it costs anything.
    pub fn line(&self, file: SourceFile, number: u32) -> Option<String> {
        let is_there = |line: &Line| {
            self.locator.line(line.origin).is_some_and(|line| line.1 == number)
                && self.locator.place(line.origin).is_some_and(|place| place.file == file)
        };
        self.all_lines()
            .into_iter()
            .find(is_there)
            .filter(|line| line.area != Area::default())
            .map(|line| in_words(line.area))
    }

    pub fn text(&self) -> String {
        let (estimate, device) = (self.estimate, &self.options.device);
        let verdict = if estimate.fits { "fits" } else { "does NOT fit" };
        format!(
            "{} {verdict} {}{}\n\n{}\n{}\n{}{}",
            self.subject.top,
            device.name,
            if estimate.is_mapped { "" } else { ", by a rough estimate from tables" },
            self.subject.resources(estimate.area),
            self.speed(),
            self.pipeline
                .sharing
                .as_ref()
                .map_or(String::new(), |sharing| sharing::text(sharing, estimate.cycles)),
            self.lines()
        )
    }

    pub fn text_beside(&self, actual: &Actual) -> String {
        let error = |estimated: f64, actual: f64| {
            if actual > 0.0 { format!("{:+.1}%", 100.0 * (estimated / actual - 1.0)) } else { String::new() }
        };
        let mut rows = vec![["", "estimate", "actual", "error"].map(String::from).to_vec()];
        for ((name, estimated), actual) in
            Area::NAMES.iter().zip(self.estimate.area.to_array()).zip(actual.area.to_array())
        {
            rows.push(vec![
                name.to_string(),
                grouped(estimated),
                grouped(actual),
                error(estimated as f64, actual as f64),
            ]);
        }
        let (estimated, routed) = (self.estimate.fmax_mhz, actual.fmax_mhz);
        let [shown, off] = routed
            .map_or(["not routed".into(), String::new()], |mhz| [format!("{mhz:.1}"), error(estimated, mhz)]);
        rows.push(vec!["clock, MHz".into(), format!("{estimated:.1}"), shown, off]);
        format!(
            "{} on {}, built for {} MHz\n\n{}",
            self.subject.top,
            self.options.device.name,
            self.options.variant.clock_mhz,
            table("<>>>", &rows)
        )
    }

    fn speed(&self) -> String {
        table("<><", &self.speed_rows().map(Vec::from))
    }

    /// Each a name, a figure and a remark.
    pub(crate) fn speed_rows(&self) -> [[String; 3]; 4] {
        let (estimate, interval, interface) =
            (self.estimate, self.pipeline.interval, &self.subject.design.interface);
        let unchecked =
            if self.options.device.clock_checked { "" } else { "; never checked by place and route" };
        let clock = format!(
            "built for {} MHz; the slowest path is through {}{unchecked}",
            self.options.variant.clock_mhz,
            self.position(estimate.slowest)
        );
        let Variant { lanes, chain, .. } = self.options.variant;
        let is_iterated = chain > 1 || self.options.repetition.sweeps.is_some();
        let (unit, pass) = if is_iterated { ("sweep", "pass") } else { ("run", "run") };
        let run = if interface.is_endless() {
            format!("for the first {}", counted(interface.nominal_horizon(), "element"))
        } else if chain > 1 {
            format!("for a pass of {chain} sweeps")
        } else {
            format!("for a {unit}")
        };
        let Throughput { ewgt, limit, .. } = self.subject.throughput(self.options.variant, self.figures);
        let traffic = self.options.deployment.traffic(interface);
        let cause = match interval {
            _ if let Some(Traffic { bytes, gb_s, .. }) = traffic.filter(|_| limit != Limit::Compute) => {
                format!("a {pass} moves {}, at {gb_s} GB/s", counted(bytes, "byte"))
            }
            _ if let Some(sharing) =
                self.pipeline.sharing.as_ref().filter(|_| self.pipeline.slowest_loop.is_empty()) =>
            {
                format!(
                    "the schedule of the shared units repeats every {}",
                    counted(sharing.occupancy.len() as u64, "cycle")
                )
            }
            1 => {
                let widest = self
                    .pipeline
                    .interface
                    .streams()
                    .map(|stream| stream.lanes)
                    .max()
                    .filter(|&lanes| lanes > 1);
                let each = widest.map_or("one".into(), |lanes| lanes.to_string());
                format!("{}, {each} in each cycle", counted(interface.work_items(), "element"))
            }
            _ => {
                let lines: Vec<String> =
                    self.loop_origins().into_iter().map(|origin| self.position(origin)).collect();
                match lanes {
                    1 => format!(
                        "ii is {interval} cycles an element, for the recurrence through {}",
                        lines.join(", ")
                    ),
                    _ => format!(
                        "ii is {interval} cycles for {lanes} elements: the recurrence through {} cannot widen",
                        lines.join(", ")
                    ),
                }
            }
        };
        [
            ["clock".into(), format!("{:.1} MHz", estimate.fmax_mhz), clock],
            [
                "cycles".into(),
                grouped(estimate.cycles),
                format!("{run}; the first output comes after {}", grouped(estimate.latency)),
            ],
            ["EWGT".into(), rounded(ewgt), format!("{unit}s a second at that clock")],
            ["limit".into(), limit.name().into(), cause],
        ]
    }

    fn lines(&self) -> String {
        let mut rows = vec![["costliest lines", "LUTs", "FFs", "DSPs", "RAMs"].map(String::from).to_vec()];
        for Line { origin, area } in self.costliest_lines() {
            let figures = area.to_array().map(|count| if count == 0 { "-".into() } else { grouped(count) });
            rows.push(
                [self.position(origin)].into_iter().chain(figures).chain([self.statement(origin)]).collect(),
            );
        }
        table("<>>>><", &rows)
    }

    fn costliest_lines(&self) -> impl Iterator<Item = Line> {
        self.all_lines().into_iter().take(COSTLIEST_LINES)
    }

    /// By their share of the device, summed over its resources.
    pub(crate) fn all_lines(&self) -> Vec<Line> {
        let mut by_line = HashMap::new();
        for &(origin, area) in &self.estimate.area_by_origin {
            let line = by_line
                .entry((self.locator.line(origin), self.locator.step(origin)))
                .or_insert(Line { origin, area: Area::default() });
            line.area = line.area + area;
        }
        let share = |line: &Line| line.area.shares(self.options.device.capacity).iter().sum::<f64>();
        let mut lines: Vec<Line> = by_line.into_values().collect();
        lines.sort_by(|a, b| share(b).total_cmp(&share(a)).then(a.origin.cmp(&b.origin)));
        lines
    }

    /// One for each line of the slowest recurrence.
    fn loop_origins(&self) -> Vec<Origin> {
        let mut origins = self.pipeline.slowest_loop.clone();
        origins.sort_by_key(|&origin| self.locator.line(origin));
        origins.dedup_by_key(|origin| self.locator.line(*origin));
        origins
    }

    pub(crate) fn position(&self, origin: Origin) -> String {
        let unwritten = || self.locator.step(origin).unwrap_or("control logic").into();
        self.locator.line(origin).map_or_else(unwritten, |(file, line)| format!("{file}:{line}"))
    }

    pub(crate) fn statement(&self, origin: Origin) -> String {
        let Some(place) = self.locator.place(origin) else { return String::new() };
        let first_line = place.file.text(self.compiler)[place.bytes].lines().next().unwrap_or("");
        let text = first_line.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "?");
        match text.char_indices().nth(MAX_STATEMENT_CHARS) {
            Some((cut, _)) => format!("{}...", &text[..cut]),
            None => text,
        }
    }
}

fn in_words(area: Area) -> String {
    let used = Area::NAMES.iter().zip(area.to_array()).filter(|&(_, count)| count > 0);
    let parts: Vec<String> = used.map(|(name, count)| counted(count, name.trim_end_matches('s'))).collect();
    if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
}
