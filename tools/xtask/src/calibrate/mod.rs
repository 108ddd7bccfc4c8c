//! Measures a device, fits its model, and checks that on designs which took no part in the fit.

mod corpus;
mod errors;
mod fit;
mod kernels;
mod plot;
mod points;
mod probes;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Args, Parser, ValueEnum};
use tybec_driver::cost::{self, Device, Mapping};
use tybec_driver::ir::Unnamed;
use tybec_driver::{Build, Compiler, Options, Variant};

use self::corpus::Sample;
pub use self::corpus::checks;
use self::errors::Row;
pub use self::points::Points;
use self::points::{Circuit, Point, TOP};
use crate::repository;

/// One device of each family. The others are `like` these.
const MEASURED: [&str; 4] = ["ecp5-85f", "xc7k325t", "ice40-up5k", "stratix-v-d5"];

#[derive(Args)]
pub struct Calibration {
    device: String,
    /// The steps to take [default: all]
    #[arg(long, value_name = "STEP", value_delimiter = ',')]
    only: Vec<Step>,
    /// How many circuits to measure at a time
    #[arg(long, default_value_t = 2)]
    jobs: usize,
    /// The folder with the original TyBEC's designs, under data
    #[arg(long, value_name = "DIR", env = "TYBEC_SHARED")]
    shared: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Step {
    /// Each primitive between registers, for the `measured` section
    Probes,
    /// Generated kernels, for the `model` section
    Fit,
    /// Real designs, for the figures and the plot in docs/
    Check,
    /// Real designs with 2, 4 and 8 lanes
    Lanes,
}

pub fn run(calibration: &Calibration) -> Result<()> {
    let (name, jobs) = (&calibration.device, calibration.jobs);
    let (path, points) = (path(name), Points::open(name)?);
    let shared =
        || calibration.shared.as_deref().context("give the original designs' folder with --shared").map(Some);
    for step in crate::chosen(&calibration.only) {
        let ((text, mut device), compiler) = (open(name)?, Compiler::default());
        // The kernels are built with no model, so that they do not change with the one that is fitted to them.
        if step == Step::Fit {
            device.model = None;
        }
        let measure = |samples: Vec<Sample>| {
            let builds =
                samples.iter().map(|sample| build(&compiler, sample, &device)).collect::<Result<Vec<_>>>()?;
            let circuits =
                samples.iter().zip(&builds).map(|(sample, &build)| circuit(&compiler, sample, build));
            anyhow::Ok((points.measure(&circuits.collect::<Result<Vec<_>>>()?, &device.flow, jobs)?, builds))
        };
        match step {
            Step::Probes => fs::write(
                &path,
                with_section(&text, "[measured]", &probes::section(&points, &device.flow, jobs)?),
            )?,
            Step::Fit => {
                let (points, builds) = measure(corpus::training())?;
                let mapping = |build: &Build| {
                    build.pipeline(&compiler).map(|pipeline| Mapping::new(&pipeline.netlist, &device))
                };
                let circuits: Vec<_> = builds.iter().flat_map(mapping).zip(points).collect();
                let text = with_section(&text, "[model]", &fit::section(&device, &circuits));
                let fitted = Device::parse(&text).map_err(|error| anyhow!(error.message))?;
                let rows = builds
                    .iter()
                    .zip(circuits)
                    .map(|(&build, (_, point))| row(&compiler, build, &fitted, point));
                print!("{}", errors::table(&rows.collect::<Vec<_>>()));
                fs::write(&path, text)?;
            }
            Step::Lanes => {
                measure(corpus::variants(shared()?)?)?;
                print!("{}", errors::table(&checked(name, corpus::variants(shared()?)?)?));
            }
            Step::Check => {
                measure(checks(shared()?)?)?;
                print!("{}", errors::table(&checked(name, checks(shared()?)?)?));
                let all = MEASURED.into_iter().map(|name| Ok((name, checked(name, checks(shared()?)?)?)));
                plot::draw(&repository().join("docs/accuracy.svg"), &all.collect::<Result<Vec<_>>>()?)?;
            }
        }
    }
    Ok(())
}

fn path(device: &str) -> PathBuf {
    repository().join(format!("crates/cost/devices/{device}.toml"))
}

/// The file as it is now, which may be newer than the one that is built in.
fn open(name: &str) -> Result<(String, Device)> {
    let text =
        fs::read_to_string(path(name)).with_context(|| format!("cannot read {}", path(name).display()))?;
    let device = Device::parse(&text).map_err(|error| anyhow!(error.message))?;
    Ok((text, device))
}

/// Today's estimate of each design that has been measured for checking.
fn checked(name: &str, samples: Vec<Sample>) -> Result<Vec<Row>> {
    let ((_, device), points, compiler) = (open(name)?, Points::open(name)?, Compiler::default());
    let measured = samples.into_iter().filter_map(|sample| Some((points.get(&sample.name)?, sample)));
    measured
        .map(|(point, sample)| Ok(row(&compiler, build(&compiler, &sample, &device)?, &device, point)))
        .collect()
}

/// Replaces the section with this `heading` and its subsections, or adds it.
fn with_section(text: &str, heading: &str, section: &str) -> String {
    let (before, rest) = text.split_once(&format!("\n{heading}\n")).unwrap_or((text, ""));
    let own = heading.replace(']', ".");
    let next = rest.match_indices("\n[").map(|found| found.0).find(|&at| !rest[at + 1..].starts_with(&own));
    format!("{before}\n{heading}\n{section}{}", next.map_or("", |at| &rest[at..]))
}

/// The sample's clock is taken as a share of the device's usual one.
fn build(compiler: &Compiler, sample: &Sample, device: &Device) -> Result<Build> {
    let arguments =
        tybec::Arguments::try_parse_from(std::iter::once(&"tybec".to_string()).chain(&sample.flags))?;
    let options = tybec::options(compiler, &arguments.shared)?;
    let clock_mhz = options.variant.clock_mhz / options.device.default_clock_mhz * device.default_clock_mhz;
    let program = compiler.open("design.tirl", sample.text.clone(), &arguments.source.defines);
    Ok(Build::new(
        compiler,
        program,
        Options { device: device.clone(), variant: Variant { clock_mhz, ..options.variant }, ..options },
    ))
}

fn row(compiler: &Compiler, build: Build, device: &Device, point: Point) -> Row {
    let estimate = cost::estimate(build.pipeline(compiler).expect("it was built"), device);
    Row { estimate, point, clock_mhz: build.options(compiler).variant.clock_mhz }
}

fn circuit(compiler: &Compiler, sample: &Sample, build: Build) -> Result<Circuit> {
    let pipeline =
        build.pipeline(compiler).map_err(|errors| anyhow!("{}: {}", sample.name, errors[0].message))?;
    let mut verilog = Vec::new();
    tybec_backend_verilog::module(pipeline, TOP, &Unnamed, &mut verilog)?;
    Ok(Circuit {
        name: sample.name.clone(),
        verilog: String::from_utf8(verilog)?,
        clock_mhz: build.options(compiler).variant.clock_mhz,
        seeds: 1,
    })
}

/// A change to the hardware or to the model that fails this needs `cargo xtask calibrate`, or a second look.
#[test]
#[ignore = "needs TYBEC_SHARED"]
fn originals_and_examples_are_estimated_as_they_were_measured() {
    let shared = PathBuf::from(std::env::var_os("TYBEC_SHARED").expect("TYBEC_SHARED is set"));
    for (name, is_held_closely) in MEASURED.into_iter().zip([true, true, false, false]) {
        let rows = checked(name, checks(Some(&shared)).unwrap()).unwrap();
        let (summary, table) = (errors::summary(&rows), errors::table(&rows));
        assert!(rows.len() >= 30 && summary.ffs.median <= 0.01, "{name}:\n{table}");
        if is_held_closely {
            assert!(summary.luts.median <= 0.05 && summary.luts.worst <= 0.21, "{name}:\n{table}");
            assert!(
                summary.ffs.worst <= 0.02 && summary.wrong_dsps + summary.wrong_brams == 0,
                "{name}:\n{table}"
            );
        } else {
            assert!(summary.luts.median <= 0.07 && summary.wrong_dsps <= 1, "{name}:\n{table}");
        }
        if name == Device::DEFAULT {
            assert!(summary.mhz.median <= 0.1 && 9 * summary.missed_clocks <= rows.len(), "{table}");
        }
    }
}

#[test]
#[ignore = "needs TYBEC_SHARED"]
fn originals_and_examples_with_lanes_are_estimated_as_they_were_measured() {
    let shared = PathBuf::from(std::env::var_os("TYBEC_SHARED").expect("TYBEC_SHARED is set"));
    for name in &MEASURED[..2] {
        let rows = checked(name, corpus::variants(Some(&shared)).unwrap()).unwrap();
        let (summary, table) = (errors::summary(&rows), errors::table(&rows));
        assert!(
            rows.len() >= 20 && summary.luts.median <= 0.024 && summary.luts.worst <= 0.15,
            "{name}:\n{table}"
        );
        assert!(
            summary.ffs.worst <= 0.05 && summary.wrong_dsps + summary.wrong_brams == 0,
            "{name}:\n{table}"
        );
    }
}

#[test]
fn a_section_is_replaced_with_its_subsections() {
    let text = "a = 1\n\n[x]\nb = 2\n\n[x.y]\nc = 3\n\n[z]\nd = 4\n";
    assert_eq!(with_section(text, "[x]", "e = 5\n"), "a = 1\n\n[x]\ne = 5\n\n[z]\nd = 4\n");
    assert_eq!(with_section("a = 1\n", "[x]", "e = 5\n"), "a = 1\n\n[x]\ne = 5\n");
}
