//! Very large designs work, and absurd ones are refused.

use std::fmt::Write;

use tybec_driver::ir::{Column, Unnamed, eval, print};
use tybec_driver::{Build, Compiler, Options};

use crate::support::{Scratch, kernel};

const MILLION: usize = 1_000_000;

/// Takes a design through every stage and printer on a small stack. Returns its one result for the input 1.
fn on_a_small_stack(body: String, result: &str) -> Column {
    let text = kernel(1, &[("v0", "ui32")], &[(result, "ui32")], &body);
    let work = move || {
        let compiler = Compiler::default();
        let build = Build::new(&compiler, compiler.open("large.tirl", text, &[]), Options::default());
        let (design, mut verilog) = (build.design(&compiler).unwrap(), Vec::new());
        assert!(build.estimate(&compiler).unwrap().area.luts > MILLION as u64);
        tybec_backend_verilog::module(build.pipeline(&compiler).unwrap(), "top", &Unnamed, &mut verilog)
            .unwrap();
        assert!(verilog.split(|&byte| byte == b'\n').all(|line| line.len() < 1000));
        print::tirl(design, &Unnamed, &mut std::io::sink()).unwrap();
        tybec_backend_c::print(
            design,
            "top",
            &Unnamed,
            tybec_driver::opt::routine,
            tybec_backend_c::MAX_UNROLLED,
        );
        eval::evaluate(design, &[Column::Narrow(vec![1])]).remove(0)
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap()
}

#[test]
fn a_chain_of_a_million_operations() {
    let (mut body, mut expected) = (String::new(), 1u32);
    // Written last statement first, so that ordering them goes the whole depth too.
    for nth in (1..=MILLION).rev() {
        writeln!(
            body,
            "ui32 %v{nth} = {} ui32 %v{}, {nth}",
            if nth % 2 == 0 { "add" } else { "xor" },
            nth - 1
        )
        .unwrap();
    }
    (1..=MILLION as u32)
        .for_each(|nth| expected = if nth % 2 == 0 { expected.wrapping_add(nth) } else { expected ^ nth });
    assert_eq!(on_a_small_stack(body, &format!("v{MILLION}")), Column::Narrow(vec![expected.into()]));
}

#[test]
fn a_value_with_a_million_readers() {
    let mut body = String::from("ui32 %s0 = load ui32 0\n");
    (1..=MILLION).for_each(|nth| {
        writeln!(body, "ui32 %t{nth} = xor ui32 %v0, {nth} ui32 %s{nth} = add ui32 %s{}, %t{nth}", nth - 1)
            .unwrap()
    });
    let expected = (1..=MILLION as u32).fold(0u32, |sum, nth| sum.wrapping_add(1 ^ nth));
    assert_eq!(on_a_small_stack(body, &format!("s{MILLION}")), Column::Narrow(vec![expected.into()]));
}

#[test]
fn deep_parentheses_and_deep_calls_are_fine() {
    let constant = format!("{}7{}", "(".repeat(100_000), ")".repeat(100_000));
    let calls: String = (0..20_000)
        .map(|nth| format!("define void @f{nth}(i8 %x, i8 %y) pipe {{ call @f{}(i8 %x, i8 %y) }}\n", nth + 1))
        .collect();
    let last = format!("define void @f20000(i8 %x, i8 %y) pipe {{ i8 %y = add i8 %x, {constant} }}\n");
    let scratch = Scratch::with(
        "design.tirl",
        calls + &last + &kernel(1, &[("x", "i8")], &[("y", "i8")], "call @f0(i8 %x, i8 %y)"),
    );
    assert_eq!(scratch.run("tybec run --in x=1").success(), "y\n8\n");
}

#[test]
fn explosions_are_refused() {
    let doubling = |define: &dyn Fn(usize) -> String| (0..60).map(define).collect::<String>();
    let design = |body: &str| kernel(1, &[("x", "i8")], &[("y", "i8")], body);
    let cases = [
        doubling(&|nth| format!("#define M{nth} M{0}+M{0}\n", nth + 1))
            + "#define M60 0\n"
            + &design("i8 %y = add i8 %x, M0"),
        doubling(&|nth| {
            format!(
                "define void @f{nth}(i8 %x, i8 %y) {{ call @f{0}(i8 %x, i8 %t) call @f{0}(i8 %t, i8 %y) }}\n",
                nth + 1
            )
        }) + "define void @f60(i8 %x, i8 %y) { i8 %y = neg i8 %x }\n"
            + &design("call @f0(i8 %x, i8 %y)"),
        "#include \"design.tirl\"\n#include \"design.tirl\"\n".into(),
        design("i8 %y = add i8 %x, 1<<30000<<30000<<30000"),
        design("i8 %r = repeat %x, !4000000000  i8 %y = repeat %r, !2"),
    ];
    for text in cases {
        let errors = Scratch::with("design.tirl", &text).run("tybec").fault();
        assert!(
            errors.starts_with("error[E005]") && errors.matches("error[").count() == 1,
            "{text}\n{errors}"
        );
    }
}

#[test]
fn billions_of_elements_are_costed_but_not_run() {
    let body = "i8 %sum = add i8 %x, %sum, !tir.reduction.size !1000  i8 %y = sub i8 %x, %sum";
    let scratch = Scratch::with("design.tirl", kernel(4_000_000_000, &[("x", "i8")], &[("y", "i8")], body));
    let report = scratch.run("tybec --cost --json").json();
    assert_eq!(report["cycles"].as_u64().unwrap() - report["latency"].as_u64().unwrap(), 4_000_000_000);
    assert!(scratch.run("tybec run --in x=1").fault().contains("E005"));
    assert!(scratch.run("tybec --emit verilog").stderr.contains("too large to come with a test bench"));
}
