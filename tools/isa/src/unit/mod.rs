//! A co-processor: a decoder, the register files, and a pipeline for each instruction.
//!
//! It runs one instruction at a time. *Readers* stream its operands into its pipeline, and *writers* take the results.
//! All instructions share those. A pipeline is held in reset while it is not in use, so it needs no signal to start.
//! The unit is one netlist, so what is priced is what is printed.

mod control;
mod datapath;
mod flow;
mod plan;
mod readers;
mod writers;

use std::io;

use rayon::prelude::*;
use tybec_driver::cost::{self, Area, Estimate};
use tybec_driver::frontend::Place;
use tybec_driver::ir::netlist::{Pipeline, Role};
use tybec_driver::ir::{Origin, Sources};
use tybec_driver::{Compiler, Diagnostics, Options};

use self::plan::Plan;
use crate::{Extension, File};

pub struct Unit<'a> {
    extension: &'a Extension,
    whole: Pipeline,
    port_names: Vec<String>,
    /// By instruction: the most from the cycle that takes the command to the first with the response, if nothing
    /// stalls and memory answers in the next cycle.
    pub cycles: Vec<u64>,
}

/// The origin of a cell is the position of its instruction.
struct Lines<'a> {
    extension: &'a Extension,
    file: &'a str,
    lines: Vec<u32>,
}

impl<'a> Unit<'a> {
    pub fn new(
        extension: &'a Extension,
        compiler: &Compiler,
        options: &Options,
    ) -> Result<Unit<'a>, Diagnostics> {
        let builds: Vec<_> = extension
            .instructions
            .iter()
            .map(|own| plan::as_part(own.build, extension.instructions.len(), compiler))
            .collect();
        let jobs: Vec<_> = builds.iter().map(|&build| (build, compiler.clone())).collect();
        jobs.into_par_iter().with_max_len(1).for_each(|(build, compiler)| drop(build.pipeline(&compiler)));
        let plan = |(instruction, &build)| Plan::new(instruction, build, compiler);
        let plans = extension.instructions.iter().zip(&builds).map(plan).collect::<Result<Vec<_>, _>>()?;
        let (netlist, port_names) =
            compiler.timed("assemble", || datapath::netlist(extension, &plans, options));
        let whole = Pipeline {
            netlist,
            interface: Default::default(),
            protocol: options.protocol,
            shell: None,
            timetable: Default::default(),
            interval: 1,
            slowest_loop: Vec::new(),
            spans: Vec::new(),
            copies: plans.len() as u32,
            sharing: None,
        };
        Ok(Unit { extension, whole, port_names, cycles: plans.iter().map(Plan::cycles).collect() })
    }

    pub fn verilog(&self, compiler: &Compiler) -> File {
        let extension = self.extension;
        let line = |bytes| Place { file: extension.source, bytes }.line_and_column(compiler).0 as u32;
        let lines =
            extension.instructions.iter().map(|instruction| line(instruction.bytes.clone())).collect();
        let file = extension.source.path(compiler).rsplit(['/', '\\']).next().unwrap_or_default();
        let port_name = |role: Role| match role {
            Role::Read(nth, _) | Role::Write(nth, _) => self.port_names[nth as usize].clone(),
            reset => reset.name(&self.whole.interface, self.whole.protocol),
        };
        let (sources, mut text) = (Lines { extension, file, lines }, Vec::new());
        tybec_backend_verilog::circuit(&self.whole.netlist, &extension.name, &port_name, &sources, &mut text)
            .and_then(|()| String::from_utf8(text).map_err(io::Error::other))
            .map(|text| extension.file(".v", text))
            .expect("writing to memory succeeds")
    }

    /// Of the whole unit, and the area of each instruction's pipeline.
    pub fn estimate(&self, options: &Options) -> (Estimate, Vec<Area>) {
        let estimate = cost::estimate(&self.whole, &options.device);
        let mut areas = vec![Area::default(); self.cycles.len()];
        for &(origin, area) in estimate.area_by_origin.iter().filter(|part| part.0 != Origin::NONE) {
            areas[origin.0 as usize] = area;
        }
        (estimate, areas)
    }
}

impl Sources for Lines<'_> {
    fn name(&self, origin: Origin) -> Option<&str> {
        Some(&self.extension.instructions.get(origin.0 as usize)?.identifier)
    }

    fn line(&self, origin: Origin) -> Option<(&str, u32)> {
        Some((self.file, *self.lines.get(origin.0 as usize)?))
    }
}
