//! Every instruction on random operands, in each thing that can run it, beside the evaluator.

use std::fs;

use tybec_driver::ir::Format;
use tybec_isa::{Kind, Place, Port, Slot};

use super::model::{Program, Step, Trace, base};
use super::{CORNERS, CROSS, DSP, MATRIX, generated, run_on};
use crate::support::{Outcome, Scratch};

/// The C of a program that takes its memory from a file, prints each result, and writes the memory to another.
fn c(program: &Program) -> String {
    let (name, bytes) = (&program.extension.name, program.memory.len());
    let is_float = |port: &Port| port.ty == Format::BINARY32.ty();
    let statement = |step: &Step| {
        let instruction = program.instruction(step);
        let argument = |(nth, operand): (usize, &tybec_isa::Operand)| match step.values[nth] {
            value if instruction.ports().any(|port| base(port.place) == Some(nth)) => {
                format!("(uintptr_t)memory + {value}")
            }
            value if !matches!(operand.kind, Kind::Integer(_)) => value.to_string(),
            value
                if instruction.inputs.iter().any(|port| port.place == Place::Word(nth) && is_float(port)) =>
            {
                format!("(Both){{.bits = {}u}}.number", value as u32)
            }
            value => format!("{}u", value as u64),
        };
        let arguments: Vec<String> = instruction.arguments().map(argument).collect();
        let call = format!("{name}_{}({})", instruction.identifier, arguments.join(", "));
        match instruction.result() {
            Some(result) if is_float(result) => {
                format!("  show((int32_t)(Both){{.number = {call}}}.bits);\n")
            }
            Some(result) if result.bytes() == 4 => format!("  show((int32_t){call});\n"),
            Some(_) => format!("  show({call});\n"),
            None => format!("  {call};\n"),
        }
    };
    format!(
        r#"#include <stdio.h>
#include "{name}.h"
typedef union {{ uint32_t bits; float number; }} Both;
static uint8_t memory[{bytes}];
static void show({name}_word word) {{ printf("%llx\n", (unsigned long long)word); }}
int main(void) {{
  if (fread(memory, {bytes}, 1, fopen("before", "rb")) != 1) return 1;
{}  return fwrite(memory, {bytes}, 1, fopen("after", "wb")) != 1;
}}
"#,
        program.steps.iter().map(statement).collect::<String>()
    )
}

fn hex(line: &str) -> u64 {
    u64::from_str_radix(line, 16).unwrap_or_else(|_| panic!("`{line}` is no number"))
}

/// Builds the program with `compiler`, and starts it with `runner`.
fn in_c(set: &str, xlen: u32, rounds: usize, compiler: &str, runner: &str) {
    let (program, scratch) =
        (Program::random(set, xlen, rounds), generated(set, &format!("--emit c --xlen {xlen}")));
    let name = &program.extension.name;
    scratch.write("program.c", c(&program));
    scratch.write("before", &program.memory);
    scratch.run(&format!("{compiler} program.c {name}.c -lm -o program")).success();
    let results = scratch.run(&format!("{runner} ./program")).success().lines().map(hex).collect();
    program.check(&Trace { results, memory: fs::read(scratch.path().join("after")).unwrap() });
}

#[test]
fn the_emulation_agrees_with_the_evaluator() {
    let compiler =
        "cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsanitize=undefined -fno-sanitize-recover=all";
    for (set, xlen, rounds) in [(MATRIX, 64, 1), (CORNERS, 32, 8)] {
        in_c(set, xlen, rounds, compiler, "env");
    }
}

/// `tests/isa/real_tools.py` names a QEMU that has the instructions, and then there is no handler.
#[test]
#[ignore = "needs GCC for RISC-V, and QEMU"]
fn real_encodings_agree_with_the_evaluator_under_qemu() {
    let patched = std::env::var("TYBEC_PATCHED_QEMU").ok();
    for (set, rounds, level) in [(MATRIX, 2, "-O0"), (DSP, 20, "-O0"), (CORNERS, 8, "-O1")] {
        let handler = format!("x{}_trap.c", crate::support::stem(set.as_ref()));
        let (runner, handler) = patched.as_ref().map_or(("qemu-riscv64", &handler[..]), |qemu| (qemu, ""));
        in_c(set, 64, rounds, &format!("{CROSS} {level} {handler}"), runner);
    }
}

/// Runs the program and an illegal instruction in `tests/isa/bench.v`. Returns the cycles of each step.
fn in_verilog(scratch: &Scratch, program: &Program, lanes: u32, stalls: bool) -> Vec<u64> {
    let extension = &program.extension;
    let command = |step: &Step| {
        let instruction = program.instruction(step);
        let held = |slot| instruction.operands.iter().position(|operand| operand.kind == Kind::Integer(slot));
        let values = Slot::ALL.map(|slot| format!("{:016x}", held(slot).map_or(0, |nth| step.values[nth])));
        format!("{:08x}{}\n", instruction.encode(&step.values), values.into_iter().rev().collect::<String>())
    };
    scratch.write(
        "commands.hex",
        program.steps.iter().map(command).collect::<String>() + &format!("00000013{:064}\n", 0),
    );
    scratch
        .write("memory.hex", program.memory.iter().map(|byte| format!("{byte:02x}\n")).collect::<String>());
    let (name, xlen, commands, bytes) =
        (&extension.name, extension.xlen, program.steps.len() + 1, program.memory.len());
    let verilog = scratch.read(&format!("{name}.v"));
    let width = verilog
        .split_once(":0] memory_request_data")
        .unwrap()
        .0
        .rsplit('[')
        .next()
        .unwrap()
        .parse::<u32>()
        .unwrap()
        + 1;
    assert!(width <= lanes * 64);
    let line = format!(
        "iverilog -o bench -DUNIT={name} {} -Pbench.XLEN={xlen} -Pbench.WIDTH={width} -Pbench.COMMANDS={commands} \
         -Pbench.BYTES={bytes} -Pbench.STALLS={} {name}.v",
        if verilog.contains("command_rd") { "-DREADS_ALL" } else { "" },
        u8::from(stalls)
    );
    run_on(scratch, &line, "tests/isa/bench.v").success();
    let printed = Outcome::of(scratch.command("vvp").args(["-n", "bench"])).success();
    let (cycles, mut results): (Vec<&str>, Vec<&str>) =
        printed.lines().partition(|line| line.starts_with("cycles "));
    assert_eq!((cycles.len(), results.pop()), (commands, Some("illegal")));
    let memory = scratch.read("after.hex").lines().map(|line| hex(line) as u8).collect();
    program.check(&Trace { results: results.into_iter().map(hex).collect(), memory });
    cycles.iter().map(|line| line["cycles ".len()..].parse().unwrap()).collect()
}

/// With no stalls, it also checks the cycles that `--cost` gives.
fn unit(set: &str, xlen: u32, lanes: u32, rounds: usize, stalls: bool) -> Scratch {
    let (program, flags) = (Program::random(set, xlen, rounds), format!("--xlen {xlen} --lanes {lanes}"));
    let scratch = generated(set, &format!("--emit verilog {flags}"));
    let cycles = in_verilog(&scratch, &program, lanes, stalls);
    if !stalls {
        let cost = run_on(&scratch, &format!("tybec isa --cost --json {flags}"), set).json();
        for (step, taken) in program.steps.iter().zip(cycles) {
            let own = &cost["instructions"][step.instruction];
            assert!((taken..taken + 10).contains(&own["cycles"].as_u64().unwrap()), "{own} takes {taken}");
        }
    }
    scratch
}

#[test]
#[ignore = "needs Icarus"]
fn the_matrix_unit_agrees_with_the_evaluator() {
    unit(MATRIX, 64, 1, 1, false);
}

#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn units_of_each_width_agree_with_the_evaluator_under_stalls() {
    for (xlen, lanes, stalls) in [(32, 1, true), (64, 4, true), (64, 1, false), (32, 2, false)] {
        unit(CORNERS, xlen, lanes, if stalls { 8 } else { 1 }, stalls).lint(".", "xcorners").unwrap();
    }
}
