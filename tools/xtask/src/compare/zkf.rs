//! ZKF's circuits: a core for each operation, with registers to delay the operands that are early.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use tybec_driver::ir::Arith;

use super::formula::{Formula, Step};
use super::{Circuit, TOP, python};

/// holoso accepts a range of versions of its library, so that is pinned too.
pub const PACKAGES: &[&str] = &["holoso==0.8.1", "zkf==0.9.0"];

struct Core {
    module: &'static str,
    parameters: &'static str,
    /// Without `STAGE_OUTPUT`. The core is told its latency, and fails to elaborate if that is wrong.
    latency: u64,
}

const ADD: Core = Core {
    module: "zkf_add",
    parameters: ".STAGE_DECODE(1), .STAGE_ALIGN(1), .STAGE_NORMALIZE(1), .STAGE_PACK(1)",
    latency: 8,
};
const MUL: Core = Core { module: "zkf_mul", parameters: ".STAGE_PRODUCT(2), .STAGE_PACK(1)", latency: 4 };
const DIV: Core =
    Core { module: "zkf_divsqrt", parameters: ".MODE(0), .STAGE_DECODE(1), .STAGE_PACK(1)", latency: 13 };
const SQRT: Core = Core { module: "zkf_divsqrt", parameters: ".MODE(1)", latency: 11 };

/// The module's body so far.
#[derive(Default)]
struct Wiring<'a> {
    text: String,
    /// The first and the last cycle for which each value has a net. `NAME_CYCLE` is that net.
    cycles: HashMap<&'a str, (u64, u64)>,
}

pub fn circuit(python: &str, folder: &Path, formula: &Formula) -> Result<Circuit> {
    let library = python::run(python, folder, &["-c", "import zkf; print(zkf.get_rtl_bundle())"])?;
    let (top, latency) = top_module(formula)?;
    Ok(Circuit { tool: "ZKF", verilog: top + &library, latency })
}

fn top_module(formula: &Formula) -> Result<(String, u64)> {
    let mut wiring = Wiring::default();
    for input in &formula.inputs {
        wiring.register(&format!("{input}_1"), input);
        wiring.cycles.insert(input, (1, 1));
    }
    // A lone core ends at the module's own output register. In a chain, each needs one of its own.
    let registers_results = formula.steps.len() > 1;
    for step in &formula.steps {
        wiring.instantiate(step, registers_results)?;
    }
    let latency = wiring.cycles[&formula.result[..]].0 + 1;
    let result = wiring.net(&formula.result, latency);
    let inputs: String =
        formula.inputs.iter().map(|input| format!("  input wire [31:0] {input},\n")).collect();
    let ports = format!("  input wire clk,\n{inputs}  output wire [31:0] out\n");
    Ok((
        format!("module {TOP} (\n{ports});\n{}  assign out = {result};\nendmodule\n\n", wiring.text),
        latency,
    ))
}

impl<'a> Wiring<'a> {
    fn instantiate(&mut self, step: &'a Step, registers_result: bool) -> Result<()> {
        let start = step.operands.iter().map(|operand| self.cycles[&operand[..]].0).max().unwrap_or(0);
        let nets: Vec<String> = step.operands.iter().map(|operand| self.net(operand, start)).collect();
        let (core, operands) = match (step.operation, &nets[..]) {
            (Arith::Add, [a, b]) => (ADD, format!(".a({a}), .b({b})")),
            (Arith::Sub, [a, b]) => (ADD, format!(".a({a}), .b({{~{b}[31], {b}[30:0]}})")),
            (Arith::Mul, [a, b]) => (MUL, format!(".a({a}), .b({b})")),
            (Arith::Div, [a, b]) => (DIV, format!(".op_sqrt(1'b0), .a({a}), .b({b})")),
            (Arith::Sqrt, [a]) => (SQRT, format!(".op_sqrt(1'b1), .a({a}), .b(32'd0)")),
            (operation, _) => bail!("no ZKF core is chosen for `{}`", operation.name()),
        };
        let (Core { module, parameters, .. }, name) = (&core, &step.name);
        let output_stages = u64::from(registers_result);
        let latency = core.latency + output_stages;
        let end = start + latency;
        let stages = format!("{parameters}, .STAGE_OUTPUT({output_stages}), .LATENCY({latency})");
        let ports = format!(".clk(clk), .rst(1'b0), .in_valid(1'b1), {operands}, .y({name}_{end})");
        self.text += &format!("  wire [31:0] {name}_{end};\n");
        self.text += &format!("  {module} #(.WEXP(8), .WMAN(24), {stages})\n    {name} ({ports});\n");
        self.cycles.insert(name, (end, end));
        Ok(())
    }

    /// The net that holds `value` in `cycle`. All its readers share one delay line.
    fn net(&mut self, value: &'a str, cycle: u64) -> String {
        let (first, last) = self.cycles[value];
        for held in last..cycle {
            self.register(&format!("{value}_{}", held + 1), &format!("{value}_{held}"));
        }
        self.cycles.insert(value, (first, last.max(cycle)));
        format!("{value}_{cycle}")
    }

    fn register(&mut self, name: &str, source: &str) {
        self.text += &format!("  reg [31:0] {name};\n  always @(posedge clk) {name} <= {source};\n");
    }
}
