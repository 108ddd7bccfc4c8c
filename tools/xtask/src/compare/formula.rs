//! A design as the plain list of operations that the peers are given, so that all tools build one kernel.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use tybec::Failure;
use tybec_driver::ir::{Arith, Design, Op, Type, Value};
use tybec_driver::{Build, Compiler, Options};

const BINARY32: Type = Type::Float { exponent: 8, fraction: 23 };

pub struct Formula {
    pub inputs: Vec<String>,
    /// In the order of the source, with nothing rearranged.
    pub steps: Vec<Step>,
    pub result: String,
}

pub struct Step {
    pub name: String,
    pub operation: Arith,
    pub operands: Vec<String>,
}

impl Formula {
    pub fn read(path: &Path) -> Result<Formula> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let compiler = Compiler::new(|included| fs::read_to_string(included));
        let program = compiler.open(&path.to_string_lossy(), text, &[]);
        let design = Build::new(&compiler, program, Options::default()).source_design(&compiler);
        let formula = design.map_err(|errors| Failure(errors).into()).and_then(Formula::of);
        formula.with_context(|| format!("cannot give {} to the peers", path.display()))
    }

    fn of(design: &Design) -> Result<Formula> {
        let graph = &design.graph;
        let name = |value: Value| match graph.op(value) {
            Op::Read(stream) => format!("in{stream}"),
            _ => format!("v{}", value.position()),
        };
        let [result] = design.results[..] else { bail!("it must have one output") };
        let mut formula = Formula { inputs: Vec::new(), steps: Vec::new(), result: name(result) };
        for value in graph.values() {
            ensure!(graph.ty(value) == BINARY32, "it has a value of type {}", graph.ty(value));
            match graph.op(value) {
                Op::Read(_) => formula.inputs.push(name(value)),
                Op::Arith(operation) => {
                    let operands = graph.operands(value).iter().copied().map(name).collect();
                    formula.steps.push(Step { name: name(value), operation, operands });
                }
                _ => bail!("it may have only streams, and arithmetic on them"),
            }
        }
        Ok(formula)
    }
}
