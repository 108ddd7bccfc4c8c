//! What `--fast-math` costs in accuracy, against the host's binary64.

use std::ops::{Add, Div, Mul, Sub};

use fastrand::Rng;
use tybec_driver::Compiler;
use tybec_driver::ir::{Column, eval};

use crate::random::build;
use crate::support::kernel;

const COUNT: usize = 20_000;
const NAMES: [&str; 16] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p"];

trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {}
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>> Real for T {}

/// In postfix: a point of SOR, Horner's rule, a complex quotient, a Laplacian, and differences that are exact.
const KERNELS: [&str; 6] = [
    "p a b c i * d j * + e k * + f l * + g m * + h n * + o - * p - * +",
    "a e * b + e * c + e * d + e * f + e * g + e * h + e * i +",
    "a c * b d * + c c * d d * + / b c * a d * - c c * d d * + / +",
    "e f a b + c + d + e - e - e - e - * +",
    "a b - c * d e - f * +",
    "a b * c * d e * f * -",
];

fn run<T: Clone>(kernel: &str, inputs: &[T], mut apply: impl FnMut(&str, T, T) -> T) -> T {
    let mut stack = Vec::new();
    for word in kernel.split(' ') {
        let next =
            NAMES.iter().position(|name| *name == word).map(|input| inputs[input].clone()).unwrap_or_else(
                || {
                    let (b, a) = (stack.pop().unwrap(), stack.pop().unwrap());
                    apply(word, a, b)
                },
            );
        stack.push(next);
    }
    stack.pop().unwrap()
}

fn on_host<T: Real>(operator: &str, a: T, b: T) -> T {
    match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        _ => a / b,
    }
}

fn design(postfix: &str) -> String {
    let mut lines = Vec::new();
    let last = run(postfix, &NAMES.map(|name| format!("%{name}")), |operator, a, b| {
        let name = ["add", "sub", "mul", "div"]["+-*/".find(operator).unwrap()];
        lines.push(format!("float32 %t{} = {name} float32 {a}, {b}\n", lines.len()));
        format!("%t{}", lines.len() - 1)
    });
    kernel(
        COUNT,
        &NAMES.map(|name| (name, "float32")),
        &[("y", "float32")],
        &format!("{}float32 %y = load float32 {last}", lines.concat()),
    )
}

#[test]
fn errors_are_at_most_twice_those_of_the_source_order() {
    let mut rng = Rng::with_seed(5);
    let distributions: [fn(&mut Rng) -> f32; 3] = [
        |rng| 2.0 * rng.f32() - 1.0,
        |rng| 1.0 + rng.f32() / 64.0,
        |rng| (8.0 * rng.f32() - 4.0).exp2() * if rng.bool() { 1.0 } else { -1.0 },
    ];
    for (postfix, draw) in KERNELS.iter().flat_map(|kernel| distributions.map(|draw| (kernel, draw))) {
        let cases: Vec<[f32; 16]> = (0..COUNT).map(|_| [(); 16].map(|()| draw(&mut rng))).collect();
        let errors = |results: Vec<f32>| {
            let errors = results
                .iter()
                .zip(&cases)
                .map(|(&y, case)| (f64::from(y) - run(postfix, &case.map(f64::from), on_host)).abs());
            let (worst, squares) = errors
                .fold((0.0, 0.0), |(worst, squares), error| (error.max(worst), squares + error * error));
            [worst, (squares / COUNT as f64).sqrt()]
        };
        let inputs: Vec<Column> = (0..16)
            .map(|nth| Column::Narrow(cases.iter().map(|case| case[nth].to_bits().into()).collect()))
            .collect();
        let in_source_order = errors(cases.iter().map(|case| run(postfix, case, on_host)).collect());
        for flag in ["--fuse", "--fast-math"] {
            let compiler = Compiler::default();
            let design = build(&compiler, &design(postfix), &[flag.into()]).design(&compiler).unwrap();
            let results = eval::evaluate(design, &inputs)[0]
                .iter()
                .map(|bits| f32::from_bits(bits.try_into().unwrap()))
                .collect();
            let fused = errors(results);
            println!(
                "{flag} {postfix}: {:.2} {:.2}",
                fused[0] / in_source_order[0],
                fused[1] / in_source_order[1]
            );
            assert!(
                fused.iter().zip(in_source_order).all(|(&fused, plain)| fused <= 2.0 * plain),
                "{flag} {postfix}: {fused:?} for {in_source_order:?}"
            );
        }
    }
}
