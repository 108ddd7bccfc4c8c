//! The whole designs that the model is fitted to, and the others that it is checked on.

use std::path::Path;

use anyhow::{Context, Result};

use super::kernels;
use crate::repository;

const TRAINING_KERNELS: u64 = 56;

/// A path from the repository, or from the shared folder if it starts with `data`, and then its flags.
const CHECKS: [&str; 37] = [
    "examples/biquad.tirl",
    "examples/center.tirl",
    "examples/fir.tirl",
    "examples/heat.tirl",
    "examples/heat.tirl -D ROWS=300 -D COLS=1000 --clock 120",
    "examples/sobel.tirl",
    "examples/sor_in_place.tirl",
    "examples/sor.tirl",
    "examples/sor.tirl --fast-math",
    "examples/sor.tirl -D T=float16 --clock 80",
    "examples/sor.tirl -D T=fix_i6f18",
    "examples/wave.tirl --fast-math --clock 120",
    "examples/wave.tirl -D T=bfloat16",
    "examples/wave.tirl -D T=fix_i4f14 --clock 120",
    "examples/wave.tirl -D T=fix_i12f28",
    "examples/wave.tirl -D T=float64 --fast-math --clock 80",
    "data/paper/sor.tirl",
    "data/paper/sor_point.tirl -D T=ui18 --no-stall --clock 120",
    "data/paper/sor_point.tirl -D T=fix_i8f24",
    "data/paper/sor_point.tirl -D T=float16",
    "data/paper/sor_point.tirl -D T=float24 --fast-math --clock 80",
    "data/paper/sor_point.tirl -D T=float_e4m3 --clock 150",
    "data/paper/sor_point.tirl --fast-math --no-stall",
    "data/paper/sor_point.tirl -D T=float64 --clock 80",
    "data/tirl/coriolis.tirl",
    "data/tirl/coriolis.tirl --fast-math",
    "data/tirl/float_map_a.tirl --clock 150",
    "data/tirl/float_map_b.tirl",
    "data/tirl/float_unbalanced.tirl --clock 60",
    "data/tirl/illustration.tirl",
    "data/tirl/illustration_split.tirl",
    "data/tirl/map_with_sum.tirl",
    "data/tirl/shapiro.tirl --fast-math",
    "data/tirl/sor_flat.tirl --fast-math",
    "data/tirl/sor_staged.tirl --reassociate --clock 80",
    "data/tirl/stencil.tirl",
    "data/tirl/stencil_unguarded.tirl --clock 150",
];

/// The same, with lanes.
const VARIANTS: [&str; 21] = [
    "examples/center.tirl --lanes 8",
    "examples/fir.tirl --lanes 2",
    "examples/fir.tirl --lanes 4",
    "examples/heat.tirl --lanes 2",
    "examples/heat.tirl --lanes 4",
    "examples/heat.tirl --lanes 8",
    "examples/heat.tirl --lanes 2 --chain 4",
    "examples/heat.tirl --lanes 4 --iterations 100 --until change<2 --shell onchip",
    "examples/matvec.tirl --lanes 4",
    "examples/sobel.tirl --lanes 2",
    "examples/sobel.tirl --lanes 8",
    "examples/sor_in_place.tirl --lanes 2",
    "examples/sor.tirl --fast-math --lanes 2",
    "examples/sor.tirl -D T=float16 --lanes 4",
    "examples/sor.tirl -D T=fix_i6f18 --lanes 8",
    "examples/wave.tirl -D T=fix_i4f14 --lanes 4 --multipliers lut",
    "examples/wave.tirl -D T=fix_i4f14 --lanes 8",
    "data/paper/sor.tirl --lanes 4",
    "data/tirl/float_map_a.tirl --lanes 8",
    "data/tirl/float_map_b.tirl --lanes 2",
    "data/tirl/stencil.tirl --lanes 8",
];

pub struct Sample {
    pub name: String,
    pub text: String,
    pub flags: Vec<String>,
}

pub fn training() -> Vec<Sample> {
    (0..TRAINING_KERNELS).map(kernels::random).collect()
}

/// With no `shared` folder, only the examples.
pub fn checks(shared: Option<&Path>) -> Result<Vec<Sample>> {
    samples(&CHECKS, shared)
}

pub fn variants(shared: Option<&Path>) -> Result<Vec<Sample>> {
    samples(&VARIANTS, shared)
}

fn samples(lines: &[&str], shared: Option<&Path>) -> Result<Vec<Sample>> {
    let sample = |line: &str| {
        let mut words = line.split(' ');
        let file = words.next()?;
        let path = if file.starts_with("data") { shared? } else { repository() }.join(file);
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()));
        let name =
            line.replace(".tirl", "").replace("data/tirl/", "").replace("data/", "").replace("examples/", "");
        Some(text.map(|text| Sample { name, text, flags: words.map(String::from).collect() }))
    };
    lines.iter().copied().filter_map(sample).collect()
}
