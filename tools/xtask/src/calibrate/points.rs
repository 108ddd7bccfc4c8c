//! The raw measurements of a device, kept in a file as each is made.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tybec::synthesis;
use tybec_driver::cost::{Area, Family, Flow};
use tybec_driver::ir::target::Picos;

use crate::repository;

pub const TOP: &str = "top";

/// One circuit, after synthesis and perhaps place and route.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Point {
    pub name: String,
    /// A hash of the Verilog, which tells whether the point is still that of today's circuit.
    pub circuit: String,
    pub luts: u64,
    pub ffs: u64,
    pub dsps: u64,
    pub brams: u64,
    pub period_ps: Picos,
    /// What the tools took, with one seed.
    pub seconds: f64,
    pub tools: String,
}

/// A module named [`TOP`] to be measured.
pub struct Circuit {
    pub name: String,
    pub verilog: String,
    /// What the router is asked for, and with how many seeds. The period is their median.
    pub clock_mhz: f64,
    pub seeds: u32,
}

pub struct Points {
    path: PathBuf,
    all: Mutex<Vec<Point>>,
}

impl Point {
    pub fn area(&self) -> Area {
        Area { luts: self.luts, ffs: self.ffs, dsps: self.dsps, brams: self.brams }
    }
}

impl Circuit {
    pub fn hash(&self) -> String {
        format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(&self.verilog))
    }
}

impl Points {
    pub fn open(device: &str) -> Result<Points> {
        let path = repository().join(format!("crates/cost/measurements/{device}.csv"));
        let all = if path.exists() {
            csv::Reader::from_path(&path)?.deserialize().collect::<Result<_, _>>()?
        } else {
            Vec::new()
        };
        Ok(Points { path, all: Mutex::new(all) })
    }

    pub fn get(&self, name: &str) -> Option<Point> {
        self.all.lock().expect("no thread panics").iter().find(|point| point.name == name).cloned()
    }

    /// The point of each circuit. Those that are missing or outdated are measured, so many at a time.
    pub fn measure(&self, circuits: &[Circuit], flow: &Flow, jobs: usize) -> Result<Vec<Point>> {
        let current =
            |circuit: &Circuit| self.get(&circuit.name).filter(|point| point.circuit == circuit.hash());
        let missing: Vec<&Circuit> = circuits.iter().filter(|circuit| current(circuit).is_none()).collect();
        let tools =
            if missing.is_empty() { String::new() } else { synthesis::versions(flow.family)?.join("; ") };
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(circuit) = missing.get(next.fetch_add(1, Ordering::Relaxed)) {
                let point = measure(circuit, flow, &tools)
                    .with_context(|| format!("cannot measure `{}`", circuit.name))?;
                eprintln!("{}: {} LUTs, {} ps", point.name, point.luts, point.period_ps);
                self.keep(point)?;
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no thread panics"))
        })?;
        Ok(circuits.iter().filter_map(current).collect())
    }

    /// The file is replaced whole, so that an interruption loses only the points in progress.
    fn keep(&self, point: Point) -> Result<()> {
        let mut all = self.all.lock().expect("no thread panics");
        all.retain(|known| known.name != point.name);
        all.push(point);
        all.sort_by(|a, b| a.name.cmp(&b.name));
        let draft = self.path.with_extension("draft");
        let mut writer = csv::Writer::from_path(&draft)?;
        all.iter().try_for_each(|point| writer.serialize(point))?;
        writer.flush()?;
        Ok(std::fs::rename(draft, &self.path)?)
    }
}

fn measure(circuit: &Circuit, flow: &Flow, tools: &str) -> Result<Point> {
    let (folder, start) = (tempfile::tempdir()?, Instant::now());
    let path = folder.path();
    std::fs::write(path.join(format!("{TOP}.v")), &circuit.verilog)?;
    let analysis = if flow.part.is_some() { String::new() } else { timing_analysis(flow.family) };
    let Area { luts, ffs, dsps, brams } =
        synthesis::area(&synthesis::yosys(path, TOP, flow.family, &analysis)?);
    let (mut periods, mut seconds) = (Vec::new(), None);
    for seed in 1..=if flow.part.is_some() { circuit.seeds } else { 1 } {
        periods.push(period(path, flow, circuit.clock_mhz, seed)?);
        seconds.get_or_insert((10.0 * start.elapsed().as_secs_f64()).round() / 10.0);
    }
    periods.sort_unstable();
    let (name, period_ps, seconds) =
        (circuit.name.clone(), periods[periods.len() / 2], seconds.unwrap_or(0.0));
    Ok(Point {
        name,
        circuit: circuit.hash(),
        luts,
        ffs,
        dsps,
        brams,
        period_ps,
        seconds,
        tools: tools.into(),
    })
}

fn period(folder: &Path, flow: &Flow, clock_mhz: f64, seed: u32) -> Result<Picos> {
    match &flow.part {
        Some(part) => Ok((1e6
            / synthesis::place_and_route(folder, part, clock_mhz, seed)?.context("no path is timed")?)
            as Picos),
        None => unrouted_period(&std::fs::read_to_string(folder.join("sta.txt"))?, flow.routing_ps)
            .context("Yosys reported no path"),
    }
}

/// The Yosys commands that write the longest path, by the delays of the family's cell library, to `sta.txt`.
fn timing_analysis(family: Family) -> String {
    let library = match family {
        Family::Ecp5 => "+/ecp5/cells_sim.v",
        Family::Ice40 => "-D ICE40_U +/ice40/cells_sim.v",
        Family::Xc7 => "+/xilinx/cells_sim.v",
        Family::Alm => {
            "-D cyclonev +/intel_alm/common/alm_sim.v +/intel_alm/common/dff_sim.v +/intel_alm/common/dsp_sim.v +/intel_alm/common/mem_sim.v"
        }
    };
    // The analysis skips a cell whose parameters differ from the library's.
    let plain = "setparam -unset LUT0 -unset LUT1 t:MISTRAL_ALUT_ARITH";
    format!("{plain}; read_verilog -overwrite -lib -specify {library}; tee -q -o sta.txt sta")
}

/// The cell delays on the longest path, and an allowance for each net that leaves a slice or a carry chain.
fn unrouted_period(report: &str, routing: Picos) -> Option<Picos> {
    const ROUTED_TO: [&str; 16] = [
        "LUT",
        "INV",
        "RAM",
        "DSP",
        "CARRY4.DI",
        "CARRY4.CYINIT",
        "SB_LUT4",
        "SB_CARRY.I",
        "SB_MAC16",
        "MISTRAL_ALUT2",
        "MISTRAL_ALUT3",
        "MISTRAL_ALUT4",
        "MISTRAL_ALUT5",
        "MISTRAL_ALUT6",
        "MISTRAL_M",
        "MISTRAL_NOT",
    ];
    let (arrival, path) = report.split_once(" is ")?.1.split_once(':')?;
    let enters_chain =
        |pin: &str| pin.starts_with("MISTRAL_ALUT_ARITH.") && !pin.starts_with("MISTRAL_ALUT_ARITH.CI");
    let pins = path.lines().filter_map(|line| line.rsplit_once(" (")).map(|line| line.1);
    let nets =
        pins.filter(|pin| enters_chain(pin) || ROUTED_TO.iter().any(|cell| pin.starts_with(cell))).count();
    Some(arrival.parse::<Picos>().ok()? + routing * (1 + nets as Picos))
}
