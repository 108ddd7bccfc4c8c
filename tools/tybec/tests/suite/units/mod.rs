//! Shared units: in pipelines, and as arrays.

mod arrays;

use crate::support::{Scratch, example, kernel};

const PRODUCTS: &str =
    "float32 %p = mul float32 %a, %b  float32 %q = mul float32 %p, %a  float32 %r = mul float32 %q, %b
    float32 %y = mul float32 %r, %p";

fn products(body: &str) -> String {
    kernel(100, &[("a", "float32"), ("b", "float32")], &[("y", "float32")], body)
}

#[test]
fn fewer_units_trade_rate_for_area() {
    let scratch = Scratch::with("design.tirl", products(PRODUCTS));
    for (units, interval) in [(1, 4), (2, 2), (3, 2), (4, 1)] {
        let cost = scratch.run(&format!("tybec --cost --json --units {units}")).json();
        assert_eq!(
            [&cost["ii"], &cost["dsps"], &cost["lower_bound"]],
            [interval, 16 / interval, 100 * interval],
            "{units}"
        );
        assert_eq!(cost["cycles"], cost["latency"].as_u64().unwrap() + 99 * interval + 1);
    }
}

#[test]
fn seq_is_one_unit_for_each_call() {
    let function = format!("define void @f(float32 %a, float32 %b, float32 %y) seq {{ {PRODUCTS} }}\n");
    let calls = "call @f(float32 %a, float32 %b, float32 %t)  call @f(float32 %t, float32 %b, float32 %y)";
    let scratch = Scratch::with("design.tirl", function + &products(calls));
    scratch.write(
        "loop.ty",
        "fn main(a: float32[9]) -> (y: float32[9]) { y = seq for i in 9 { a[i] * a[i] * a[i] * a[i] } }\n",
    );
    for (arguments, interval, dsps) in
        [("design.tirl", 4, 8), ("design.tirl --no-stall", 1, 32), ("loop.ty", 3, 4)]
    {
        let cost = scratch.run(&format!("tybec --cost --json {arguments}")).json();
        assert_eq!([&cost["ii"], &cost["dsps"]], [interval, dsps], "{arguments}");
    }
}

#[test]
fn a_design_that_is_too_large_is_told_the_units_that_fit() {
    let scratch = Scratch::with("design.tirl", products(PRODUCTS));
    let cost = scratch.run("tybec --cost --json --device ice40-up5k").json();
    assert_eq!(cost["fits"], false);
    let flags = format!("--device ice40-up5k --units {}", cost["units_that_fit"]);
    assert_eq!(scratch.run(&format!("tybec --cost --json {flags}")).json()["fits"], true);
    assert!(
        scratch.run("tybec explore --json --device ice40-up5k --max-lanes 2").json()["best"]["units"]
            .is_number()
    );
}

#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn the_hybrid_unit_gives_the_bits_of_fused_sums() {
    let body = "y = ((a * b + c * d - a + b * d + c) * a - b) * d + c * a\n  z = a * c - b * d + a * d";
    for (format, units) in [("float32", 1), ("float_e3m4", 1), ("float16", 2)] {
        let text = format!("fn main(a: T, b: T, c: T, d: T) -> (y: T, z: T) {{\n  {body}\n}}\n")
            .replace('T', &format!("{format}[150]"));
        let scratch = Scratch::with("design.ty", text);
        assert!(scratch.run(&format!("tybec --cost --fuse --units {units}")).success().contains("hybrid"));
        scratch.run(&format!("tybec verify --fuse --units {units} -o out --simulator icarus")).success();
        scratch.lint("out", "k_design").unwrap();
    }
}

#[test]
#[ignore = "needs Icarus"]
fn stencils_and_recurrences_share_units() {
    for (name, flags) in
        [("biquad.tirl", ""), ("fir.tirl", "--lanes 2"), ("sor.tirl", "-D NX=4 -D NY=4 -D NZ=4 --fast-math")]
    {
        let scratch = Scratch::with(name, example(name));
        assert!(
            scratch.run(&format!("tybec --cost --units 1 {flags}")).success().contains("shared units"),
            "{name}"
        );
        scratch.run(&format!("tybec verify --units 1 --simulator icarus {flags}")).success();
    }
}
