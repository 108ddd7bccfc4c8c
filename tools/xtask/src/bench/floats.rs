//! Floats through the compiler, the evaluator and the generated C.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{Bench, graph, output, time};
use crate::repository;

const POINT_INPUTS: &str = "omega cn1 a1 a2 a3 a4 a5 a6 p1 p2 p3 p4 p5 p6 rhs p";

impl Bench {
    pub(super) fn floats(&self, shared: &Path) -> Result<()> {
        let folder = self.scratch.path();
        let design = folder.join("graph.tirl");
        for (shape, flags) in
            graph::FLOAT_SHAPES.iter().flat_map(|shape| [(shape, ""), (shape, " --fast-math")])
        {
            fs::write(&design, graph::random(shape, 1000))?;
            let mut command = self.tybec(&format!("--emit verilog{flags}"), &design);
            output(&mut command)?;
            println!("{:>7.3} s  1,000 of {} to Verilog{flags}", time(&mut command, 5)?, shape.name);
        }
        // A design that copies its input turns text into an array.
        let mut rng = fastrand::Rng::with_seed(1);
        fs::write(
            folder.join("x.txt"),
            (0..1_000_000).map(|_| format!("{}\n", rng.f32())).collect::<String>(),
        )?;
        let copy =
            "define void @main() { %x = alloca [1000000 x float32] %s = streamread float32, float32* %x
            streamwrite float32 %s, float32* %x }";
        fs::write(&design, copy)?;
        output(&mut self.tybec("run --in x=x.txt -o . --out-format npy", &design))?;
        let kernels = [
            (
                repository().join("examples/sor.tirl"),
                "-D NX=100 -D NY=100 -D NZ=100",
                "p rhs",
                include_str!("sor.c"),
            ),
            (
                shared.join("data/paper/sor_point.tirl"),
                "-D N=1000000",
                POINT_INPUTS,
                include_str!("sor_point.c"),
            ),
        ];
        for ((design, sizes, inputs, plain), flags) in
            kernels.iter().flat_map(|kernel| [(kernel, ""), (kernel, " --fast-math")])
        {
            let data: String = inputs.split(' ').map(|name| format!(" --in {name}=x.npy")).collect();
            let mut command =
                self.tybec(&format!("run -o out --out-format npy {sizes}{data}{flags}"), design);
            output(&mut command)?;
            println!(
                "{:>7.3} s  run on a million elements of {}{flags}",
                time(&mut command, 7)?,
                super::stem(design)
            );
            self.race(design, &format!("{sizes}{flags}"), plain)?;
        }
        Ok(())
    }
}
