//! Which queries run again after an edit.

use tybec_driver::cost::Device;
use tybec_driver::explore::{Space, explore};
use tybec_driver::ir::Sources;
use tybec_driver::{Build, Compiler, Options, Repetition, Variant};

use crate::support::example;

/// The queries that run for a cost estimate once `from` has become `to`.
fn rerun_after(from: &str, to: &str) -> Vec<String> {
    let (mut compiler, text) = (Compiler::default(), example("heat"));
    let program = compiler.open("heat.tirl", text.clone(), &[]);
    let (build, root) = (Build::new(&compiler, program, Options::default()), program.root(&compiler));
    build.estimate(&compiler).unwrap();
    compiler.take_executed();
    assert!(text.contains(from));
    compiler.edit(root, text.replace(from, to));
    build.estimate(&compiler).unwrap();
    compiler.take_executed()
}

#[test]
fn a_comment_stops_at_the_parser() {
    let mut rerun = rerun_after("  i24 %south", "  ; A remark.\n\n   i24   %south");
    rerun.retain(|query| !["functions", "is_incomplete", "parses_cleanly"].contains(&&query[..]));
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
    let space = Space::up_to(40, 4, &build.sweep(&compiler).unwrap().interface, build.options(&compiler));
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
