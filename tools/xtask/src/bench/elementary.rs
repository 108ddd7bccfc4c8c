//! The elementary functions: their hardware, their C beside libm, and their errors on all of binary32.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tybec_driver::ir::{Column, Format, eval};
use tybec_driver::{Build, Compiler};

use super::Bench;

/// The elements of a timed design, as in `elementary.c`.
const ELEMENTS: u32 = 1 << 20;
/// Those that the evaluator takes at a time, which stay in the cache.
const BLOCK: u32 = 1 << 14;

/// Each function, libm's expression for it, and the range of the arguments that are timed.
const FUNCTIONS: [(&str, &str, [i32; 2]); 6] = [
    ("rsqrt", "1 / sqrt(x[k])", [0, 100]),
    ("sin", "sin(x[k])", [-100, 100]),
    ("cos", "cos(x[k])", [-100, 100]),
    ("exp", "exp(x[k])", [-80, 80]),
    ("log", "log(x[k])", [0, 100]),
    ("pow", "pow(x[k], y[k])", [0, 100]),
];

/// A function's values at a number and at its negation, in binary64, whose own error is some 2^-29 units.
type Reference = fn(f64) -> [f64; 2];

const REFERENCES: [(&str, Reference); 5] = [
    ("rsqrt", |x| [x, -x].map(|x| 1.0 / x.sqrt())),
    ("sin", |x| [x.sin(), -x.sin()]),
    ("cos", |x| [x.cos(); 2]),
    ("exp", |x| [x.exp(), 1.0 / x.exp()]),
    ("log", |x| [x, -x].map(f64::ln)),
];

impl Bench {
    pub(super) fn elementary(&self, _: Option<&Path>) -> Result<()> {
        self.elementary_costs()?;
        self.elementary_speeds()?;
        println!(
            "\n{:<8} {:>11} {:>12} {:>13} {:>9}",
            "binary32", "worst units", "at", "% not nearest", "seconds"
        );
        REFERENCES.into_iter().try_for_each(|(function, reference)| every_binary32(function, reference))
    }

    fn elementary_costs(&self) -> Result<()> {
        let keys = ["luts", "ffs", "dsps", "brams", "latency", "fmax_mhz"];
        println!("{:<24}{}", "xc7k325t at 200 MHz", keys.map(|key| format!("{key:>9}")).concat());
        let row = |label: &str, report: &serde_json::Value| {
            println!("{label:<24}{}", keys.map(|key| format!("{:>9}", report[key].to_string())).concat());
        };
        let flags = "--json --device xc7k325t --clock 200";
        for ty in ["float16", "float32", "float64", "fix_i4f12"] {
            for (function, ..) in FUNCTIONS {
                let report = self.json(&format!("--cost {flags}"), &self.one_function(function, ty)?)?;
                row(&format!("{function} {ty}"), &report);
            }
        }
        let report = self.json(&format!("synth {flags}"), &self.one_function("exp", "float32")?)?;
        row("exp float32, by Yosys", &report["actual"]);
        Ok(())
    }

    fn elementary_speeds(&self) -> Result<()> {
        for (ty, real) in [("float32", "float"), ("float64", "double")] {
            for (function, libm, [low, high]) in FUNCTIONS {
                println!("\n{function} of 2^20 {ty}");
                let arguments = if function == "pow" { "x, y" } else { "x" };
                let macros = format!(
                    "#define REAL {real}\n#define LIBM {libm}\n#define ARGUMENTS {arguments}
                     #define LOW {low}\n#define HIGH {high}\n"
                );
                self.race(
                    &self.one_function(function, ty)?,
                    "-O1",
                    &(macros + include_str!("elementary.c")),
                )?;
            }
        }
        Ok(())
    }

    fn one_function(&self, function: &str, ty: &str) -> Result<PathBuf> {
        let path = self.scratch.path().join("timed.ty");
        fs::write(&path, design(function, ty, ELEMENTS))?;
        Ok(path)
    }
}

fn design(function: &str, ty: &str, count: u32) -> String {
    let (array, is_binary) = (format!("{ty}[{count}]"), function == "pow");
    match is_binary {
        true => format!("fn main(x: {array}, y: {array}) -> (z: {array}) {{ z = x ** y }}"),
        false => format!("fn main(x: {array}) -> (z: {array}) {{ z = {function}(x) }}"),
    }
}

fn every_binary32(function: &str, reference: Reference) -> Result<()> {
    let (compiler, start) = (Compiler::default(), Instant::now());
    let program = compiler.open("all.ty", design(function, "float32", BLOCK), &[]);
    let options =
        tybec::options(&compiler, &<tybec::Arguments as clap::Parser>::parse_from(["tybec"]).shared);
    let build = Build::new(&compiler, program, options.ok().context("the defaults are options")?);
    let design = build.runnable(&compiler).ok().context("the design has an error")?;
    // The worst error with its argument, and how many results are not the nearest.
    let join =
        |a: ((f64, u32), u64), b: ((f64, u32), u64)| (if b.0.0 > a.0.0 { b.0 } else { a.0 }, a.1 + b.1);
    let block = |nth: u32| {
        let magnitudes = nth * (BLOCK / 2)..(nth + 1) * (BLOCK / 2);
        let arguments = || magnitudes.clone().flat_map(|bits| [bits, bits | 1 << 31]);
        let Column::Narrow(results) =
            &eval::evaluate(design, &[Column::Narrow(arguments().map(i64::from).collect())])[0]
        else {
            unreachable!("binary32 is narrow")
        };
        let truths = magnitudes.clone().flat_map(|bits| reference(f32::from_bits(bits).into()));
        let errors = results.iter().zip(truths).map(|(&result, truth)| error(result as u32, truth));
        errors.zip(arguments()).map(|worst| (worst, u64::from(worst.0 > 0.5))).fold(Default::default(), join)
    };
    let ((worst, at), inexact) =
        (0..u32::MAX / BLOCK + 1).into_par_iter().map(block).reduce(Default::default, join);
    let (share, seconds) = (100.0 * inexact as f64 / 32f64.exp2(), start.elapsed().as_secs_f64());
    println!("{function:<8} {worst:>11.4} {at:>#12x} {share:>13.2} {seconds:>9.0}");
    ensure!(worst < 1.0, "`{function}` is a whole unit off");
    Ok(())
}

/// In units of the true value's last place. An infinity stands where the next binade would start.
fn error(result: u32, truth: f64) -> f64 {
    let (found, beyond, least) =
        (f64::from(f32::from_bits(result)), 2f64.powi(128), f64::from(f32::MIN_POSITIVE));
    if truth.is_nan() || found.is_nan() || truth.is_sign_negative() != found.is_sign_negative() {
        return if truth.is_nan() && u128::from(result) == Format::BINARY32.nan() {
            0.0
        } else {
            f64::INFINITY
        };
    }
    let binade = f64::from_bits(truth.abs().clamp(least, f32::MAX.into()).to_bits() >> 52 << 52);
    (found.abs().min(beyond) - truth.abs().min(beyond)).abs() / (binade * f64::from(f32::EPSILON))
}
