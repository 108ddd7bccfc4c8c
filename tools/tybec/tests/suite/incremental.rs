//! Which queries run again after an edit.

use tybec_driver::cost::Device;
use tybec_driver::explore::{Space, explore};
use tybec_driver::ir::Sources;
use tybec_driver::{Build, Compiler, Options, Repetition, Variant};

use crate::support::example;

/// The queries that run for a cost estimate once `from` has become `to`.
fn rerun_after(from: &str, to: &str) -> Vec<String> {
    rerun_in(("heat.tirl", &example("heat")), from, to)
}

fn rerun_in((name, text): (&str, &str), from: &str, to: &str) -> Vec<String> {
    let mut compiler = Compiler::default();
    let program = compiler.open(name, text.into(), &[]);
    let (build, root) = (Build::new(&compiler, program, Options::default()), program.root(&compiler));
    build.estimate(&compiler).unwrap();
    compiler.take_executed();
    assert!(text.contains(from));
    compiler.edit(root, text.replace(from, to));
    build.diagnostics(&compiler);
    let _ = build.estimate(&compiler);
    compiler.take_executed()
}

const LAYERS: &str = "const SCALE = 3
fn generic(a) { a + 1 }
fn inner(a: i16) -> i16 { a * SCALE }
fn middle(a: i16) -> i16 { generic(inner(a)) }
fn outer(a: i16) -> i16 { middle(a) - a }
fn apart(a: i16) -> i16 { a ^ 5 }
fn main(x: i16[8]) -> (y: i16[8]) { y = map(|a| outer(a) + apart(a), x) }
";

#[test]
fn an_edit_to_a_kernel_checks_only_what_depends_on_it() {
    let checks =
        |from, to| rerun_in(("layers.ty", LAYERS), from, to).iter().filter(|query| *query == "check").count();
    assert_eq!(checks("a * SCALE", "a - SCALE"), 1, "callers see only the signature");
    assert_eq!(checks("inner(a: i16)", "inner(a: i8)"), 2, "and that has changed for `middle`");
    assert_eq!(checks("a + 1", "a + 2"), 2, "a function with no types is part of its caller");
    assert_eq!(checks("SCALE = 3", "SCALE = 4"), 2);
    assert_eq!(checks("fn apart", "fn extra(a: i8) -> i8 { a }\nfn apart"), 1);
}

#[test]
fn a_comment_in_a_kernel_reschedules_nothing() {
    let rerun = rerun_in(("layers.ty", LAYERS), "{ middle(a) - a }", "{\n  # A remark.\n  middle(a)-a\n}");
    assert_eq!(rerun, ["diagnostics", "language", "parse", "items"]);
    assert!(rerun_in(("layers.ty", LAYERS), "a ^ 5", "a ^ 6").contains(&"built".into()));
}

#[test]
fn a_comment_stops_at_the_parser() {
    let mut rerun = rerun_after("  i24 %south", "  ; A remark.\n\n   i24   %south");
    rerun.retain(|query| {
        !["language", "functions", "is_incomplete", "parses_cleanly", "diagnostics"].contains(&&query[..])
    });
    assert_eq!(rerun, ["parse"]);
}

#[test]
fn an_edit_checks_only_its_own_function_again() {
    let rerun = rerun_after("%all, 5", "%all, 4");
    assert_eq!(rerun.iter().filter(|query| *query == "check").count(), 1);
    assert!(rerun.contains(&"built".into()));
}

#[test]
fn another_clock_reuses_the_optimised_design() {
    let compiler = Compiler::default();
    let program = compiler.open("heat.tirl", example("heat"), &[]);
    Build::new(&compiler, program, Options::default()).estimate(&compiler).unwrap();
    compiler.take_executed();
    Build::new(
        &compiler,
        program,
        Options::default().with(Variant { clock_mhz: 50.0, ..Options::default().variant }),
    )
    .estimate(&compiler)
    .unwrap();
    assert_eq!(compiler.take_executed(), ["chained", "built", "estimate"]);
}

#[test]
fn a_thousand_variants_are_parsed_and_optimised_once() {
    let compiler = Compiler::default();
    let repetition = Repetition { sweeps: Some(4), feeds: vec![("next".into(), "p".into())], until: None };
    let program = compiler.open("sor.tirl", example("sor"), &["T=float16".into()]);
    let device = Device::built_in("ecp5-25f").unwrap();
    let build = Build::new(&compiler, program, Options { repetition, device, ..Options::default() });
    let space = Space::up_to(40, 4, build.sweep(&compiler).unwrap(), build.options(&compiler));
    assert!(explore(&compiler, build, &space, &[], 1).unwrap().candidates.len() >= 1000);
    let executed = compiler.take_executed();
    let runs = |name: &str| executed.iter().filter(|query| *query == name).count();
    assert_eq!(["parse", "elaborate", "optimized"].map(runs), [1; 3]);
    assert!(runs("chained") > 10, "{executed:?}");
}

#[test]
fn lines_follow_the_text_though_nothing_is_scheduled_again() {
    let mut compiler = Compiler::default();
    let program = compiler.open("heat.tirl", example("heat"), &[]);
    let (build, root) = (Build::new(&compiler, program, Options::default()), program.root(&compiler));
    let line = |compiler: &Compiler| {
        build.locator(compiler).line(build.estimate(compiler).unwrap().slowest).unwrap().1
    };
    let before = line(&compiler);
    compiler.edit(root, format!("\n\n{}", example("heat")));
    assert_eq!(line(&compiler), before + 2);
}
