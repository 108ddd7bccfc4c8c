//! The functions within designs: in each shape of hardware and of C, and in the example.

use std::f32::consts::TAU;

use crate::examples::random_floats;
use crate::support::{Scratch, example, on_every_engine};

on_every_engine!(gaussian);

fn gaussian(engine: &str) {
    let [u, v] = [1, 2].map(|seed| random_floats(64, seed).iter().map(|x| x.abs()).collect::<Vec<_>>());
    let scratch = Scratch::with("gaussian.ty", example("gaussian.ty"));
    let inputs = scratch.supply(&[("u", u.clone()), ("v", v.clone())]);
    scratch.run(&format!("tybec run -D N=64 -o out {engine} {inputs}")).success();
    for (output, turn) in [("x", f32::cos as fn(f32) -> f32), ("y", f32::sin)] {
        let text = scratch.read(&format!("out/{output}.csv"));
        let found: Vec<f32> = text.lines().skip(1).map(|line| line.parse().unwrap()).collect();
        for k in 0..u.len() {
            let expected = (-2.0 * u[k].ln()).sqrt() * turn(TAU * v[k]);
            assert!((found[k] - expected).abs() <= 1e-6 * expected.abs(), "{output}[{k}] is {}", found[k]);
        }
    }
}

#[test]
fn hardware_is_sized_to_the_format() {
    let luts = |ty: &str| {
        let text = format!("fn main(x: {ty}[8]) -> (y: {ty}[8]) {{ y = sin(x) }}");
        Scratch::with("sine.ty", text).run("tybec --cost --json").json()["luts"].as_u64().unwrap()
    };
    assert!(4 * luts("float16") < luts("float64"));
}

/// Every function, with two calls of one to share, one of a scalar, and one in a recurrence.
const MIXED: &str = "define void @main() {
  @x = alloca [12 x T]  @y = alloca [12 x T]  @k = alloca T, addrspace(3)
  %x = streamread T, T* @x SIZE
  T %a = sin T %x    T %b = cos T @k     T %c = exp T %a    T %d = pow T %c, %b
  T %e = log T %d    T %f = rsqrt T %x   T %g = sin T %f    T %h = add T %e, %g
  T %last = offstream T %sum, !tir.stream.offset !-1
  T %damped = cos T %last
  T %sum = add T %h, %damped
  streamwrite T %sum, T* @y SIZE
}";

#[test]
#[ignore = "needs Icarus"]
fn an_array_has_a_unit_for_each_function() {
    let words = (0..32).map(|nth| format!("%x{nth}")).collect::<Vec<_>>().join(", ");
    let text = format!(
        "define void @main() {{ @x = alloca [64 x T]  @y = alloca [2 x T]  %x = streamread T, T* @x
           T <{words}> = split T %x to <32 x T>
           T %a = sin T %x0  T %b = sin T %x9  T %c = log T %x31  T %d = pow T %a, %c  T %y = add T %b, %d
           streamwrite T %y, T* @y }}"
    );
    let scratch = Scratch::with("design.tirl", text.replace('T', "float16"));
    assert!(scratch.run("tybec --cost --json --units 1").json()["program_bits"].as_u64() > Some(0));
    scratch.run("tybec verify --simulator icarus --units 1").success();
}

#[test]
#[ignore = "needs Icarus"]
fn every_variant_verifies() {
    for (ty, size, flags) in [
        ("float16", "", "--lanes 2 --max-unrolled 0"),
        ("float16", ", !tir.stream.size !endless", "--device ice40-up5k --clock 20"),
        ("float32", "", "--units 1 --fast-math --device xc7k325t"),
        ("fix_i4f10", "", "--units 1 --multipliers lut -O0"),
    ] {
        let scratch = Scratch::with("design.tirl", MIXED.replace('T', ty).replace(" SIZE", size));
        scratch.run(&format!("tybec verify --simulator icarus {flags}")).success();
    }
}
