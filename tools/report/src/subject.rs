//! One variant's cost as a JSON object, and its area as a table.

use serde_json::{Value as Json, json};
use tybec_driver::cost::{Area, EwgtTerms, Figures, Home, Throughput};
use tybec_driver::frontend::{Resources, elaborate};
use tybec_driver::ir::Design;
use tybec_driver::{Build, Compiler, Diagnostics, Options, Variant};

use crate::figures::{counted, grouped, table};

const BAR_WIDTH: usize = 20;

/// What all variants of a design have in common.
pub struct Subject<'db> {
    pub top: &'db str,
    pub options: &'db Options,
    pub design: &'db Design,
    pub stated: Option<Resources>,
    operations_and_critical_path: (u64, u64),
}

/// What synthesis found.
#[derive(Clone, Copy)]
pub struct Actual {
    pub area: Area,
    /// `None` with no place and route.
    pub fmax_mhz: Option<f64>,
}

impl Actual {
    /// The `estimated` figures, with these in place of whichever were measured.
    pub fn over(self, estimated: Figures) -> Figures {
        Figures { area: self.area, fmax_mhz: self.fmax_mhz.unwrap_or(estimated.fmax_mhz), ..estimated }
    }
}

impl<'db> Subject<'db> {
    pub fn new(compiler: &'db Compiler, build: Build, top: &'db str) -> Result<Self, Diagnostics> {
        let design = build.sweep(compiler)?;
        Ok(Subject {
            top,
            options: build.options(compiler),
            design,
            stated: elaborate(compiler, build.program(compiler)).resources,
            operations_and_critical_path: design.operations_and_critical_path(),
        })
    }

    pub fn throughput(&self, variant: Variant, figures: Figures) -> Throughput {
        self.options.deployment.throughput(
            &self.design.interface,
            variant.chain,
            figures.cycles,
            figures.fmax_mhz,
        )
    }

    pub fn json(&self, variant: Variant, figures: Figures) -> Json {
        let (Options { device, deployment, .. }, area) = (self.options, figures.area);
        let ((ops, critical_path), throughput) =
            (self.operations_and_critical_path, self.throughput(variant, figures));
        let terms = EwgtTerms {
            lanes: variant.lanes,
            vector_width: variant.chain,
            configurations: deployment.configurations,
            reconfiguration_time: deployment.reconfiguration_time,
            instructions: 1,
            ticks_per_instruction: figures.interval,
            period: 1e-6 / figures.fmax_mhz,
            pipeline_depth: figures.latency.div_ceil(figures.interval.into()),
            work_items: self.design.interface.work_items(),
        };
        let stated = |Resources { luts, ffs, bram_bits, dsps }| json!({ "luts": luts, "ffs": ffs, "bram_bits": bram_bits, "dsps": dsps });
        json!({
            "top": self.top,
            "device": device.name,
            "board": deployment.board.as_ref().map(|board| &board.name),
            "data": deployment.home().map(Home::name),
            "lanes": variant.lanes,
            "chain": variant.chain,
            "units": variant.units,
            "multipliers": variant.multipliers.name(),
            "luts": area.luts,
            "ffs": area.ffs,
            "dsps": area.dsps,
            "brams": area.brams,
            "fits": area.fits(device.capacity),
            "mapped": figures.is_mapped,
            "clock_mhz": variant.clock_mhz,
            "fmax_mhz": figures.fmax_mhz,
            "clock_checked": device.clock_checked,
            "latency": figures.latency,
            "ii": figures.interval,
            "cycles": figures.cycles,
            "ewgt": throughput.ewgt,
            "ewgt_paper": terms.ewgt(),
            "ewgt_terms": terms,
            "limit": throughput.limit.name(),
            "ops": ops,
            "critical_path": critical_path,
            "stated_resources": self.stated.map(stated),
        })
    }

    pub fn resources(&self, area: Area) -> String {
        let (used, capacity) = (area.to_array(), self.options.device.capacity.to_array());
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
                Area::NAMES[nth].into(),
                grouped(used[nth]),
                "of".into(),
                grouped(capacity[nth]),
                bar,
                format!("{:.1}%", 100.0 * share),
                stated,
            ]
        };
        table("<><><><", &(0..Area::NAMES.len()).map(row).collect::<Vec<_>>())
    }

    pub fn actual_json(&self, variant: Variant, estimated: Figures, actual: &Actual) -> Json {
        let mut object = self.json(variant, actual.over(estimated));
        if actual.fmax_mhz.is_none() {
            ["fmax_mhz", "ewgt", "ewgt_paper", "ewgt_terms"]
                .into_iter()
                .for_each(|key| object[key] = Json::Null);
        }
        object
    }
}
