//! Binary32 kernels from XLS, from ZKF and from tybec, all through one flow.

mod formula;
mod kernel;
mod ours;
mod python;
mod table;
mod xls;
mod zkf;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use tybec::synthesis;
use tybec_driver::cost::Device;

use crate::{chosen, repository};
use formula::Formula;
use kernel::Kernel;
use ours::Math;

const DEVICE: &str = "ecp5-85f";
/// What the router is asked for, whatever a design was pipelined for, so that it treats them all alike.
const ROUTER_CLOCK_MHZ: f64 = 200.0;
const TOP: &str = "top";

#[derive(Args)]
pub struct Comparison {
    /// The kernels to build [default: all]
    kernels: Vec<Kernel>,
    /// The tools to build them with [default: all]
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    only: Vec<Contender>,
    /// The folder with the SOR point and the original designs, under data
    #[arg(long, value_name = "DIR", env = "TYBEC_SHARED")]
    shared: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Contender {
    /// XLS and its float library, which has no division or square root
    Xls,
    /// The float library of holoso
    Zkf,
    /// tybec, both by default and with --fast-math
    Tybec,
}

/// A module named [`TOP`] that takes an element every cycle, with its inputs and its output registered.
struct Circuit {
    tool: &'static str,
    verilog: String,
    /// In cycles, the registers at both ends included.
    latency: u64,
}

pub fn run(comparison: &Comparison) -> Result<()> {
    let flow = Device::built_in(DEVICE).context("the device is not built in")?.flow;
    let versions = synthesis::versions(flow.family)?;
    let home = repository().canonicalize()?.join("target/compare");
    // Routing takes minutes, so every tool gets its chance to fail before any is started.
    let circuits = generate(comparison, &home)?;
    println!("{DEVICE}, with {}\n\n{}", versions.join(" and "), table::HEAD);
    for (kernel, circuit) in circuits {
        let folder = home.join(kernel.name()).join(circuit.tool.replace(" --", "-").to_lowercase());
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{TOP}.v")), &circuit.verilog)?;
        let actual = synthesis::synthesize(&folder, TOP, &flow, Some(ROUTER_CLOCK_MHZ))
            .with_context(|| format!("cannot synthesise {}", folder.display()))?;
        let mhz = actual.fmax_mhz.with_context(|| format!("{} has no timed path", folder.display()))?;
        println!("{}", table::row(kernel, &circuit, actual.area, mhz));
    }
    Ok(())
}

fn generate(comparison: &Comparison, home: &Path) -> Result<Vec<(Kernel, Circuit)>> {
    let source = |kernel: Kernel| {
        let folder = home.join(kernel.name());
        fs::create_dir_all(&folder)?;
        Ok((kernel, kernel.source(&folder, comparison.shared.as_deref())?, folder))
    };
    let sources = chosen(&comparison.kernels).map(source).collect::<Result<Vec<_>>>()?;
    let mut circuits = Vec::new();
    for contender in chosen(&comparison.only) {
        let program = match contender {
            Contender::Xls => python::with_packages(home, xls::PACKAGES),
            Contender::Zkf => python::with_packages(home, zkf::PACKAGES),
            Contender::Tybec => ours::build(),
        }?;
        for (kernel, source, folder) in
            sources.iter().filter(|source| source.0.suits_peers() || contender == Contender::Tybec)
        {
            let made: Vec<Circuit> = match contender {
                Contender::Xls => {
                    Vec::from_iter(xls::circuit(&program, folder, *kernel, &Formula::read(source)?)?)
                }
                Contender::Zkf => vec![zkf::circuit(&program, folder, &Formula::read(source)?)?],
                Contender::Tybec => vec![
                    ours::circuit(&program, source, *kernel, Math::Default)?,
                    ours::circuit(&program, source, *kernel, Math::Fast)?,
                ],
            };
            circuits.extend(made.into_iter().map(|circuit| (*kernel, circuit)));
        }
    }
    circuits.sort_by_key(|&(kernel, _)| kernel);
    Ok(circuits)
}
