//! The cost report, alone or beside what synthesis found.

use std::collections::HashMap;

use serde_json::{Value as Json, json};
use tybec_driver::cost::{Area, Estimate, EwgtTerms, Home, Limit, Throughput, Traffic};
use tybec_driver::frontend::{Locator, Resources, elaborate};
use tybec_driver::ir::netlist::Pipeline;
use tybec_driver::ir::{Design, Origin, Sources};
use tybec_driver::{Build, Compiler, Diagnostics, Options, Variant};

use crate::figures::{counted, grouped, rounded, table};

const RESOURCES: [&str; 4] = ["LUTs", "flip-flops", "DSPs", "block RAMs"];
const COSTLIEST_LINES: usize = 6;
const MAX_STATEMENT_CHARS: usize = 56;
const BAR_WIDTH: usize = 20;

pub struct CostReport<'db> {
    compiler: &'db Compiler,
    top: &'db str,
    options: &'db Options,
    design: &'db Design,
    pipeline: &'db Pipeline,
    estimate: &'db Estimate,
    locator: Locator<'db>,
    stated: Option<Resources>,
    traffic: Option<Traffic>,
}

/// What synthesis found.
pub struct Actual {
    pub area: Area,
    /// `None` with no place and route.
    pub fmax_mhz: Option<f64>,
}

/// A line of the source, or the control logic, with all that it costs.
struct Line {
    origin: Origin,
    area: Area,
}

impl<'db> CostReport<'db> {
    pub fn new(compiler: &'db Compiler, build: Build, top: &'db str) -> Result<Self, Diagnostics> {
        let (options, design) = (build.options(compiler), build.design(compiler)?);
        Ok(CostReport {
            compiler,
            top,
            options,
            estimate: build.estimate(compiler)?,
            pipeline: build.pipeline(compiler)?,
            design,
            traffic: options.deployment.traffic(&design.interface),
            locator: build.locator(compiler),
            stated: elaborate(compiler, build.program(compiler)).resources,
        })
    }

    pub fn json(&self) -> Json {
        let mut object = self.figures(self.estimate.area, Some(self.estimate.fmax_mhz));
        let position = |origin| {
            let (file, line) = self.locator.line(origin).unzip();
            json!({ "file": file, "line": line })
        };
        let line = |Line { origin, area }| {
            let (file, line) = self.locator.line(origin).unzip();
            json!({ "file": file, "line": line, "luts": area.luts, "ffs": area.ffs, "dsps": area.dsps, "brams": area.brams })
        };
        object["recurrence"] = self.loop_origins().into_iter().map(position).collect();
        object["lines"] = self.costliest_lines().into_iter().map(line).collect();
        object
    }

    pub fn json_beside(&self, actual: &Actual) -> Json {
        json!({ "estimate": self.figures(self.estimate.area, Some(self.estimate.fmax_mhz)), "actual": self.figures(actual.area, actual.fmax_mhz) })
    }

    fn figures(&self, area: Area, fmax_mhz: Option<f64>) -> Json {
        let (estimate, device, (ops, critical_path)) =
            (self.estimate, &self.options.device, self.design.operations_and_critical_path());
        let (terms, variant) = (fmax_mhz.map(|mhz| self.terms(mhz)), self.options.variant);
        let stated = self.stated.map(|stated| json!({ "luts": stated.luts, "ffs": stated.ffs, "bram_bits": stated.bram_bits, "dsps": stated.dsps }));
        json!({
            "top": self.top,
            "device": device.name,
            "board": self.options.deployment.board.as_ref().map(|board| &board.name),
            "data": self.options.deployment.home().map(Home::name),
            "lanes": variant.lanes,
            "chain": variant.chain,
            "multipliers": variant.multipliers.name(),
            "luts": area.luts,
            "ffs": area.ffs,
            "dsps": area.dsps,
            "brams": area.brams,
            "fits": area.fits(device.capacity),
            "mapped": estimate.is_mapped,
            "clock_mhz": self.options.variant.clock_mhz,
            "fmax_mhz": fmax_mhz,
            "clock_checked": device.clock_checked,
            "latency": estimate.latency,
            "ii": self.pipeline.interval,
            "cycles": estimate.cycles,
            "ewgt": fmax_mhz.map(|mhz| self.throughput(mhz).ewgt),
            "ewgt_paper": terms.map(|terms| terms.ewgt()),
            "ewgt_terms": terms,
            "limit": self.throughput(fmax_mhz.unwrap_or(estimate.fmax_mhz)).limit.name(),
            "ops": ops,
            "critical_path": critical_path,
            "stated_resources": stated,
        })
    }

    fn throughput(&self, clock_mhz: f64) -> Throughput {
        self.options.deployment.throughput(
            &self.design.interface,
            self.options.variant.chain,
            self.estimate.cycles,
            clock_mhz,
        )
    }

    fn terms(&self, clock_mhz: f64) -> EwgtTerms {
        let (Options { variant, deployment, .. }, interval) = (self.options, self.pipeline.interval);
        EwgtTerms {
            lanes: variant.lanes,
            vector_width: variant.chain,
            configurations: deployment.configurations,
            reconfiguration_time: deployment.reconfiguration_time,
            instructions: 1,
            ticks_per_instruction: interval,
            period: 1e-6 / clock_mhz,
            pipeline_depth: self.estimate.latency.div_ceil(interval.into()),
            work_items: self.design.interface.work_items(),
        }
    }

    pub fn text(&self) -> String {
        let (estimate, device) = (self.estimate, &self.options.device);
        let verdict = if estimate.fits { "fits" } else { "does NOT fit" };
        format!(
            "{} {verdict} {}{}\n\n{}\n{}\n{}",
            self.top,
            device.name,
            if estimate.is_mapped { "" } else { ", by a rough estimate from tables" },
            self.resources(),
            self.speed(),
            self.lines()
        )
    }

    pub fn text_beside(&self, actual: &Actual) -> String {
        let error = |estimated: f64, actual: f64| {
            if actual > 0.0 { format!("{:+.1}%", 100.0 * (estimated / actual - 1.0)) } else { String::new() }
        };
        let mut rows = vec![["", "estimate", "actual", "error"].map(String::from).to_vec()];
        for ((name, estimated), actual) in
            RESOURCES.iter().zip(self.estimate.area.to_array()).zip(actual.area.to_array())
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
            self.top,
            self.options.device.name,
            self.options.variant.clock_mhz,
            table("<>>>", &rows)
        )
    }

    fn resources(&self) -> String {
        let (used, capacity) = (self.estimate.area.to_array(), self.options.device.capacity.to_array());
        let stated = self.stated.map(|stated| {
            [
                grouped(stated.luts),
                grouped(stated.ffs),
                grouped(stated.dsps),
                counted(stated.bram_bits, "bit"),
            ]
        });
        let row = |nth: usize| {
            let share = used[nth] as f64 / capacity[nth].max(1) as f64;
            let filled = ((share * BAR_WIDTH as f64).ceil() as usize).min(BAR_WIDTH);
            let bar = "#".repeat(filled) + &".".repeat(BAR_WIDTH - filled);
            let stated = stated
                .as_ref()
                .map_or(String::new(), |stated| format!("`!resources` states {}", stated[nth]));
            vec![
                RESOURCES[nth].into(),
                grouped(used[nth]),
                "of".into(),
                grouped(capacity[nth]),
                bar,
                format!("{:.1}%", 100.0 * share),
                stated,
            ]
        };
        table("<><><><", &(0..RESOURCES.len()).map(row).collect::<Vec<_>>())
    }

    fn speed(&self) -> String {
        let (estimate, interval, interface) = (self.estimate, self.pipeline.interval, &self.design.interface);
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
        let Throughput { ewgt, limit, .. } = self.throughput(estimate.fmax_mhz);
        let cause = match interval {
            _ if let Some(Traffic { bytes, gb_s, .. }) = self.traffic.filter(|_| limit != Limit::Compute) => {
                format!("a {pass} moves {}, at {gb_s} GB/s", counted(bytes, "byte"))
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
        let rows = [
            ["clock".into(), format!("{:.1} MHz", estimate.fmax_mhz), clock],
            [
                "cycles".into(),
                grouped(estimate.cycles),
                format!("{run}; the first output comes after {}", grouped(estimate.latency)),
            ],
            ["EWGT".into(), rounded(ewgt), format!("{unit}s a second at that clock")],
            ["limit".into(), limit.name().into(), cause],
        ];
        table("<><", &rows.map(Vec::from))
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

    /// By their share of the device, summed over its resources.
    fn costliest_lines(&self) -> Vec<Line> {
        let mut by_line = HashMap::new();
        for &(origin, area) in &self.estimate.area_by_origin {
            let line =
                by_line.entry(self.locator.line(origin)).or_insert(Line { origin, area: Area::default() });
            line.area = line.area + area;
        }
        let capacity = self.options.device.capacity.to_array();
        let share = |line: &Line| {
            line.area
                .to_array()
                .iter()
                .zip(capacity)
                .map(|(&used, all)| used as f64 / all.max(1) as f64)
                .sum::<f64>()
        };
        let mut lines: Vec<Line> = by_line.into_values().collect();
        lines.sort_by(|a, b| share(b).total_cmp(&share(a)).then(a.origin.cmp(&b.origin)));
        lines.truncate(COSTLIEST_LINES);
        lines
    }

    /// One for each line of the slowest recurrence.
    fn loop_origins(&self) -> Vec<Origin> {
        let mut origins = self.pipeline.slowest_loop.clone();
        origins.sort_by_key(|&origin| self.locator.line(origin));
        origins.dedup_by_key(|origin| self.locator.line(*origin));
        origins
    }

    fn position(&self, origin: Origin) -> String {
        self.locator.line(origin).map_or("control logic".into(), |(file, line)| format!("{file}:{line}"))
    }

    fn statement(&self, origin: Origin) -> String {
        let Some(place) = self.locator.place(origin) else { return String::new() };
        let first_line = place.file.text(self.compiler)[place.bytes].lines().next().unwrap_or("");
        let text = first_line.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "?");
        match text.char_indices().nth(MAX_STATEMENT_CHARS) {
            Some((cut, _)) => format!("{}...", &text[..cut]),
            None => text,
        }
    }
}
