//! XLS's circuits: a DSLX function over its `float32` library, pipelined by its own scheduler.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use tybec_driver::ir::Arith;

use super::formula::{Formula, Step};
use super::kernel::Kernel;
use super::{Circuit, TOP, python};

pub const PACKAGES: &[&str] = &["xls-python==0.1.9934"];

/// `None` for a kernel that the library cannot express.
pub fn circuit(python: &str, folder: &Path, kernel: Kernel, formula: &Formula) -> Result<Option<Circuit>> {
    let stages: u64 = match kernel {
        Kernel::Add | Kernel::Mul => 7,
        Kernel::Sor => 64,
        Kernel::Div | Kernel::Sqrt | Kernel::Coriolis | Kernel::Wave => return Ok(None),
    };
    let file = format!("{}.x", kernel.name());
    fs::write(folder.join(&file), dslx(formula)?)?;
    let script = include_str!("xls_pipeline.py");
    let verilog = python::run(python, folder, &["-c", script, &file, TOP, &stages.to_string()])?;
    // There is a register between each two stages, and one at each end.
    Ok(Some(Circuit { tool: "XLS", verilog, latency: stages + 1 }))
}

fn dslx(formula: &Formula) -> Result<String> {
    let parameters: Vec<String> = formula.inputs.iter().map(|input| format!("{input}: u32")).collect();
    let mut text = format!("import float32;\n\npub fn {TOP}({}) -> u32 {{\n", parameters.join(", "));
    for input in &formula.inputs {
        text += &format!("    let {input} = float32::unflatten({input});\n");
    }
    for Step { name, operation, operands } in &formula.steps {
        let function = operation.name();
        ensure!(matches!(operation, Arith::Add | Arith::Sub | Arith::Mul), "XLS has no float `{function}`");
        text += &format!("    let {name} = float32::{function}({});\n", operands.join(", "));
    }
    Ok(text + &format!("    float32::flatten({})\n}}\n", formula.result))
}
