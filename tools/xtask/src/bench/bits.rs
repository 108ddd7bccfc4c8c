//! Bit filters: the time that they take to compile, and their C beside hand-written C.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{Bench, output, time};
use crate::repository;

/// Each function that `bits.c` calls, with its example and its flags.
const FILTERS: [(&str, &str, &str); 8] = [
    ("drop", "drop", ""),
    ("drop_fast", "drop", " --sketch fast.tsl"),
    ("des", "des", ""),
    ("des_msb", "des", " --msb-first"),
    ("des_sketch", "des", " --sketch des.tsl"),
    ("morton", "morton", ""),
    ("puncture", "puncture", ""),
    ("hamming", "hamming", ""),
];

const OPTIMISE: [&str; 2] = ["-O3", "-march=native"];
/// It lets `bits.c` hide features of the processor.
const GATE: &str = "int is_allowed(const char *);
#define __builtin_cpu_supports(feature) (__builtin_cpu_supports(feature) && is_allowed(feature))
";

impl Bench {
    pub(super) fn bits(&self, shared: Option<&Path>) -> Result<()> {
        let (folder, examples) = (self.scratch.path(), repository().join("examples/bits"));
        for sketch in ["fast.tsl", "des.tsl"] {
            fs::copy(examples.join(sketch), folder.join(sketch))?;
        }
        fs::write(folder.join("gate.h"), GATE)?;
        fs::write(folder.join("main.c"), include_str!("bits.c"))?;
        println!("{:<12} {:>9}  portable operations", "to C", "ms");
        for (top, example, flags) in FILTERS {
            let filter = examples.join(example).with_extension("str");
            let seconds = time(&mut self.tybec(&format!("--emit c -o . --top {top}{flags}"), &filter), 5)?;
            let cost = self.json(&format!("--cost --json{flags}"), &filter)?;
            println!(
                "{top:<12} {:>9.1}  {} for {} bits",
                1e3 * seconds,
                cost["word_ops"],
                cost["word_ops_input_bits"]
            );
            output(self.command("cc").args(OPTIMISE).args([
                "-include",
                "gate.h",
                "-c",
                &format!("{top}.c"),
            ]))?;
        }
        if let Some(shared) = shared {
            fs::write(folder.join("baseline.c"), fs::read(shared.join("bench/bits.c"))?)?;
        }
        let (objects, baseline) =
            (FILTERS.map(|(top, ..)| format!("{top}.o")), shared.map(|_| "-DBASELINE=\"baseline.c\""));
        output(
            self.command("cc").args(OPTIMISE).args(baseline).args(["main.c", "-o", "race"]).args(objects),
        )?;
        print!("\n{}", output(&mut self.command(folder.join("race")))?);
        Ok(())
    }
}
