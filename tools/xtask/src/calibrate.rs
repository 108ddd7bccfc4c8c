//! Measures the delay and the area of each primitive.

use std::fs;

use anyhow::{Context, Result, anyhow};
use tybec::synthesis;
use tybec_driver::cost::{Device, Flow};
use tybec_driver::ir::target::{Picos, Primitive};

use crate::probes::{Probe, TOP, widths};
use crate::repository;

const SECTION: &str = "[measured]";
/// Out of reach, so that the router tries its hardest on every probe.
const CLOCK_MHZ: f64 = 400.0;
const SEEDS: [u32; 3] = [1, 2, 3];
const TIMING_ANALYSIS: &str =
    "read_verilog -overwrite -lib -specify +/xilinx/cells_sim.v; tee -q -o sta.txt sta";

pub fn calibrate(name: &str) -> Result<()> {
    let path = repository().join(format!("crates/cost/devices/{name}.toml"));
    let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let flow = &Device::parse(&text).map_err(|error| anyhow!(error.message))?.flow;
    let (_, register) = measure(Probe::Register, flow)?;
    let added =
        |probe| measure(probe, flow).map(|(luts, period)| (luts, period.saturating_sub(register).max(1)));
    let mut section = format!("{SECTION}\n");
    synthesis::versions(flow.family)?.iter().for_each(|version| section += &format!("# {version}\n"));
    section += &format!("register_ps = {register}\nblock_read_ps = {}\n", added(Probe::BlockRead)?.1);
    // Yosys has no delays for some LUT RAMs. Reading one takes at least as long as a LUT of that many inputs.
    let distributed_read = added(Probe::DistributedRead)?.1.max(if flow.part.is_some() {
        0
    } else {
        added(Probe::Primitive(Primitive::Mux4, 1))?.1
    });
    section += &format!(
        "distributed_read_ps = {distributed_read}\n\n# [bits, LUTs, picoseconds]\n[measured.primitives]\n"
    );
    for primitive in Primitive::ALL {
        // A wider primitive that happened to route better is still taken to be no faster.
        let (mut points, mut slowest) = (Vec::new(), 0);
        for &bits in widths(primitive) {
            let (luts, delay) = added(Probe::Primitive(primitive, bits))?;
            slowest = delay.max(slowest);
            points.push(format!("[{bits}, {luts}, {slowest}]"));
        }
        section += &format!("{} = [{}]\n", primitive.name(), points.join(", "));
    }
    let (head, _) = text.split_once(&format!("\n{SECTION}")).context("the file has no measured section")?;
    Ok(fs::write(path, format!("{head}\n{section}"))?)
}

/// The probe's LUTs, and its clock period.
fn measure(probe: Probe, flow: &Flow) -> Result<(u64, Picos)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path();
    fs::write(path.join(format!("{TOP}.v")), probe.verilog())?;
    let cells =
        synthesis::yosys(path, TOP, flow.family, if flow.part.is_some() { "" } else { TIMING_ANALYSIS })?;
    probe.check(&cells)?;
    let period = match &flow.part {
        Some(part) => {
            let route = |seed| {
                synthesis::place_and_route(path, part, CLOCK_MHZ, seed)?
                    .context("the probe has no timed path")
            };
            let mut periods = SEEDS
                .into_iter()
                .map(|seed| Ok((1e6 / route(seed)?) as Picos))
                .collect::<Result<Vec<_>>>()?;
            periods.sort_unstable();
            periods[periods.len() / 2]
        }
        None => unrouted_period(&fs::read_to_string(path.join("sta.txt"))?, flow.routing_ps)
            .context("Yosys reported no path")?,
    };
    let luts = synthesis::area(&cells).luts;
    eprintln!("{probe:?}: {luts} LUTs, {period} ps");
    Ok((luts, period))
}

/// The cell delays on the longest path, and an allowance for each net that leaves a slice.
fn unrouted_period(report: &str, routing: Picos) -> Option<Picos> {
    let (_, path) = report.split_once(" is ")?;
    let (arrival, path) = path.split_once(':')?;
    let is_routed_to = |line: &&str| {
        ["(LUT", "(INV", "(RAM", "(DSP", "(CARRY4.DI", "(CARRY4.CYINIT"]
            .iter()
            .any(|cell| line.contains(cell))
    };
    Some(arrival.parse::<Picos>().ok()? + routing * (1 + path.lines().filter(is_routed_to).count() as Picos))
}
