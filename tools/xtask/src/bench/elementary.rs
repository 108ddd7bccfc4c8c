//! The elementary functions: their hardware, their C beside libm, and their errors on every argument.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use tybec_driver::ir::Format;

use super::Bench;

/// The elements of a timed design, as in `elementary.c`.
const ELEMENTS: u32 = 1 << 20;

/// Each function, libm's expression for it, and the range of the arguments that are timed.
const FUNCTIONS: [(&str, &str, [i32; 2]); 6] = [
    ("rsqrt", "1 / sqrt(x[k])", [0, 100]),
    ("sin", "sin(x[k])", [-100, 100]),
    ("cos", "cos(x[k])", [-100, 100]),
    ("exp", "exp(x[k])", [-80, 80]),
    ("log", "log(x[k])", [0, 100]),
    ("pow", "pow(x[k], y[k])", [0, 100]),
];

/// The designs and the programs that try every argument, in blocks of the size that `errors.h` has.
const EVERY_UNARY: [&str; 2] = [
    "fn main(x: T[2048]) -> (a: T[2048], b: T[2048], c: T[2048], d: T[2048], e: T[2048]) {
       a, b, c, d, e = rsqrt(x), sin(x), cos(x), exp(x), log(x)
     }",
    include_str!("every_binary32.c"),
];
const EVERY_POWER: [&str; 2] = [
    "fn main(a: T[2048], b: T[2048]) -> (x: float32[2048], y: float32[2048], z: float32[2048]) {
       x, y, z = float32(a), float32(b), float32(a ** b)
     }",
    include_str!("every_power.c"),
];

impl Bench {
    pub(super) fn elementary(&self) -> Result<()> {
        self.elementary_costs()?;
        self.elementary_speeds()?;
        self.every_argument(Format::BINARY32, EVERY_UNARY)?;
        self.every_argument(Format::BINARY16, EVERY_POWER)?;
        self.every_argument(Format { exponent: 8, fraction: 7 }, EVERY_POWER)
    }

    fn every_argument(&self, format: Format, [design, program]: [&str; 2]) -> Result<()> {
        println!("\non every {}", format.ty());
        let path = self.scratch.path().join("all.ty");
        fs::write(&path, design.replace('T', &format.ty().to_string()))?;
        let macros = format!("#define FRACTION {}\n#define BIAS {}\n", format.fraction, format.bias());
        self.race(&path, "-O1", &(macros + include_str!("errors.h") + program))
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
        let (path, array) = (self.scratch.path().join("timed.ty"), format!("{ty}[{ELEMENTS}]"));
        let text = match function {
            "pow" => format!("fn main(x: {array}, y: {array}) -> (z: {array}) {{ z = x ** y }}"),
            _ => format!("fn main(x: {array}) -> (z: {array}) {{ z = {function}(x) }}"),
        };
        fs::write(&path, text)?;
        Ok(path)
    }
}
