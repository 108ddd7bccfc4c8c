//! The test bench of the on-chip unit: a host that follows a script.

use std::io::{self, Write};

use tybec_ir::shell::{Shell, Slot};
use tybec_ir::{Array, Column, Int, Interface, Solution, Type};

use crate::Testbench;
use crate::image::{self, Image};

const HOST: &str = include_str!("shell_bench.vh");

/// The kinds of step, as the host numbers them.
#[derive(Clone, Copy)]
enum Step {
    Write = 0,
    Read = 1,
    /// Waits for `done`, which must take so many passes.
    Wait = 2,
    Reset = 3,
}

pub fn print(bench: &Testbench, shell: &Shell, out: &mut dyn Write) -> io::Result<Vec<(String, String)>> {
    let (interface, iteration, mut fields) = (&bench.pipeline.interface, &shell.iteration, Vec::new());
    let mut step = |step: Step, address: u64, data: u32| {
        fields.push((step as u128) << 64 | u128::from(address) << 32 | u128::from(data))
    };
    if !bench.is_recording() {
        // A solve that a reset cuts short must leave nothing behind.
        let inputs = &bench.vectors[bench.vectors.len() - 1].inputs;
        words(&shell.inputs, inputs).for_each(|(address, word)| step(Step::Write, address, word));
        step(Step::Write, Shell::CONTROL, Shell::BUSY);
        step(Step::Reset, 0, 0);
    }
    let zeros = |(array, slot): (&Array, &Slot)| Column::zeros(array.ty, slot.elements as usize);
    let unknown = Solution {
        outputs: interface.outputs.iter().zip(&shell.outputs).map(zeros).collect(),
        sweeps: 0,
        converged: false,
    };
    for set in bench.vectors {
        let Solution { outputs, sweeps, converged } = set.expected.as_ref().unwrap_or(&unknown);
        words(&shell.inputs, &set.inputs).for_each(|(address, word)| step(Step::Write, address, word));
        step(Step::Write, Shell::CONTROL, Shell::BUSY);
        step(Step::Wait, 0, sweeps / iteration.chain);
        step(Step::Read, Shell::CONTROL, Shell::DONE | if *converged { Shell::CONVERGED } else { 0 });
        step(Step::Read, Shell::SWEEPS, *sweeps);
        words(&shell.outputs, outputs).for_each(|(address, word)| step(Step::Read, address, word));
    }
    writeln!(
        out,
        "  localparam [63:0] CYCLES = 64'd{}, MOST_PASSES = {}, STEPS = {};",
        bench.cycles,
        iteration.sweeps / iteration.chain,
        fields.len()
    )?;
    writeln!(
        out,
        "  localparam RECORDS = {}, SEED = 32'd{};",
        u8::from(bench.is_recording()),
        bench.seed.wrapping_mul(0x9e37_79b9) | 1
    )?;
    writeln!(out, "  reg clk = 1'b0, reset = 1'b1;\n  integer file;")?;
    writeln!(out, "  initial if (RECORDS) file = $fopen(\"{}\", \"w\");", bench.recordings()[0])?;
    bench.instance(out)?;
    let script = Image { name: "script".into(), field_bits: 68, lanes: 1, fields };
    script.declare(out)?;
    writeln!(out, "{HOST}")?;
    let files = image::load(&[script], bench.top, bench.always_in_files, out)?;
    writeln!(out, "endmodule")?;
    Ok(files)
}

/// The address and the value of each word of these arrays.
fn words(slots: &[Slot], columns: &[Column]) -> impl Iterator<Item = (u64, u32)> {
    slots.iter().zip(columns).flat_map(|(slot, column)| {
        column.iter().zip(0..).flat_map(move |(element, k)| {
            (0..slot.words).map(move |word| {
                let bits = Type::unsigned(32).wrap(&(&element >> (32 * word as usize)));
                (slot.address(k) + u64::from(4 * word), bits.try_into().expect("it was wrapped"))
            })
        })
    })
}

/// The results in the `words` that the script read.
pub fn recorded(shell: &Shell, interface: &Interface, words: &[Int]) -> Option<Solution> {
    let ([status, sweeps], mut rest) = words.split_first_chunk()?;
    let mut outputs = Vec::new();
    for (array, slot) in interface.outputs.iter().zip(&shell.outputs) {
        let own = rest.split_off(..slot.elements as usize * slot.words as usize)?;
        let element =
            |words: &[Int]| array.ty.wrap(&words.iter().rfold(Int::ZERO, |high, word| (high << 32) + word));
        outputs.push(Column::collect(array.ty, own.chunks(slot.words as usize).map(element)));
    }
    let converged = u32::try_from(status).ok()? & Shell::CONVERGED != 0;
    Some(Solution { outputs, sweeps: sweeps.try_into().ok()?, converged })
}
