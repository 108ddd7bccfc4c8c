//! Powers with a constant exponent, and the measure of a wide function's error.

use tybec_driver::Compiler;
use tybec_driver::ir::{Arith, Column, eval};

use super::{named, near, raw, reference, samples};
use crate::random::build;
use crate::support::{Scratch, kernel};

const EXPONENTS: [f64; 5] = [2.0, 1.0, 0.5, -0.5, -1.0];

#[test]
fn simple_powers_are_accurate() {
    for (ty, exponent) in
        ["float16", "float64", "fix_i4f12"].into_iter().flat_map(|ty| EXPONENTS.map(|y| (named(ty), y)))
    {
        let compiler = Compiler::default();
        let (name, cases) = (ty.to_string(), samples(ty, 300));
        let text = kernel(
            cases.len(),
            &[("x", &name)],
            &[("y", &name)],
            &format!("{ty} %y = pow {ty} %x, {exponent}"),
        );
        let design = build(&compiler, &text, &[]).design(&compiler).unwrap();
        let bases = Column::collect(ty, cases.iter().map(|case| ty.wrap(&case[0].into())));
        for (case, result) in cases.iter().zip(eval::evaluate(design, &[bases])[0].iter()) {
            let error = reference::error(Arith::Pow, ty, [case[0], near(ty, exponent, 0)], raw(ty, &result));
            assert!(error < 1.0, "{ty} {:#x} to the power {exponent} is {error} units off", case[0]);
        }
    }
}

#[test]
fn simple_powers_need_no_logarithm() {
    let dsps = |exponent: f64| {
        let text = format!("fn main(x: float32[8]) -> (y: float32[8]) {{ y = x ** {exponent} }}");
        Scratch::with("power.ty", text).run("tybec --cost --json").json()["dsps"].as_u64().unwrap()
    };
    let general = dsps(0.3);
    EXPONENTS.into_iter().for_each(|exponent| assert!(2 * dsps(exponent) < general, "{exponent}"));
}

/// The exponent is a constant only after simplifying, when a power must stay one.
#[test]
fn a_printed_power_reads_back_to_the_same_results() {
    let body = "i1 %c = icmp lt float16 %x, 3  float16 %e = select i1 %c, float16 0.5, float16 0.5
        float16 %y = pow float16 %x, %e";
    let scratch = Scratch::with("power.tirl", kernel(2000, &[("x", "float16")], &[("y", "float16")], body));
    let data = scratch.supply(&[("x", (1..=2000).collect())]);
    scratch.run("tybec --emit tirl").success();
    let [before, after] =
        ["power", "build/power"].map(|stem| scratch.run(&format!("tybec run {stem}.tirl {data}")).success());
    assert_eq!(before, after);
}

/// `verify` measures binary64 against binary128, which has no sine.
#[test]
#[ignore = "needs Icarus"]
fn a_binary64_sine_is_measured() {
    let scratch = Scratch::with("sine.ty", "fn main(x: float64[4]) -> (y: float64[4]) { y = sin(x) * x }");
    assert!(scratch.run("tybec verify --simulator icarus").success().contains("error against"));
}
