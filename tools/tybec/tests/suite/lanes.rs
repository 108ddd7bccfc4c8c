//! `--lanes`. The random designs check its results at large; these check its shape, and corners that they seldom meet.

use serde_json::Value as Json;
use tybec_driver::Compiler;
use tybec_driver::ir::{Column, Int, eval};

use crate::random::build;
use crate::support::{Scratch, example, kernel};

fn cost(name: &str, flags: &str) -> Json {
    Scratch::with("design.tirl", example(name)).run(&format!("tybec --cost --json {flags}")).json()
}

#[test]
fn counters_step_by_any_number_of_lanes() {
    const COUNT: usize = 211;
    for (stride, period) in [1, 2, 3, 4, 6, 7, 12, 30]
        .into_iter()
        .flat_map(|stride| [2, 3, 4, 5, 8, 18].map(|period| (stride, period)))
    {
        let body = format!(
            "i8 %inner = autoindex %x, !tir.aindex.range !1 !{stride}
             i8 %y = autoindex %x, !tir.aindex.range !0 !{period}-1, !tir.aindex.nestOver !%inner"
        );
        let (compiler, text) = (Compiler::default(), kernel(COUNT, &[("x", "i8")], &[("y", "i8")], &body));
        for lanes in (2..=13).chain([24, 64, 255]) {
            let wide = build(&compiler, &text, &[format!("--lanes={lanes}")]).expanded(&compiler).unwrap();
            let counts = eval::evaluate(&wide, &[Column::Narrow(vec![0; COUNT])]).remove(0);
            assert!(
                counts.iter().eq((0..COUNT).map(|k| Int::from(k / stride % period))),
                "{stride} {period} {lanes}"
            );
        }
    }
}

#[test]
fn lanes_share_the_line_buffers_and_divide_the_cycles() {
    let [one, four] = ["--lanes 1", "--lanes 4"].map(|flags| cost("sobel", flags));
    assert_eq!((&one["brams"], &four["brams"], &four["ii"]), (&2.into(), &2.into(), &1.into()));
    // A frame, a line to drain, and a few stages.
    assert!(four["cycles"].as_u64() < Some((1920 * 1080 + 1920) / 4 + 20), "{four}");
}

#[test]
fn reductions_and_running_sums_take_a_beat_in_every_cycle() {
    for (name, flags) in
        [("heat", ""), ("matvec", ""), ("center", ""), ("prefix_sum", ""), ("sor", "-D T=float16")]
    {
        assert_eq!(cost(name, &format!("--lanes 7 {flags}"))["ii"], 1, "{name}");
    }
}

#[test]
fn a_recurrence_that_cannot_widen_is_named() {
    let body = "i32 %before = offstream %y, !tir.stream.offset !-1\n i32 %mixed = xor i32 %before, %x\n i32 %y = mul i32 %mixed, %mixed";
    let scratch = Scratch::with("design.tirl", kernel(400, &[("x", "i32")], &[("y", "i32")], body));
    let report = scratch.run("tybec --cost --lanes 4").success();
    assert!(report.contains("design.tirl:7, design.tirl:8 cannot widen"), "{report}");
}

#[test]
fn ports_have_their_share_of_the_lanes() {
    let scratch = Scratch::with("design.tirl", example("matvec"));
    scratch.run("tybec --emit verilog --top core --lanes 100").success();
    let ports: Json = serde_json::from_str(&scratch.read("build/core.json")).unwrap();
    let streams = ["inputs", "outputs"].into_iter().flat_map(|side| ports[side].as_array().unwrap());
    let shapes: Vec<_> =
        streams.map(|port| (port["lanes"].as_u64().unwrap(), port["ports"].get("tkeep").is_some())).collect();
    // There are 3,072, 64 and 48 elements.
    assert_eq!(shapes, [(100, false), (3, false), (2, true)]);
}

#[test]
fn the_printed_variant_has_a_copy_for_each_lane() {
    let scratch = Scratch::with("design.tirl", example("heat"));
    scratch.run("tybec --emit tirl --top wide --lanes 3").success();
    let text = scratch.read("build/wide.tirl");
    assert_eq!([" = div ", " = split ", " = merge "].map(|word| text.matches(word).count()), [3, 1, 1]);
}

#[test]
fn what_lanes_cannot_do_is_refused() {
    let fault =
        |name, flags| Scratch::with("design.tirl", example(name)).run(&format!("tybec {flags}")).fault();
    assert!(fault("sobel", "--cost --frame 1920 --lanes 7").contains("would end within a beat"));
    assert!(fault("sor", "--cost --lanes 256 --chain 256 --feed next=p").contains("65536 copies"));
    let endless =
        "define void @main() { %x = alloca [4 x i8] %y = alloca [4 x i8] %gain = alloca i8, addrspace(3)
        %s = streamread i8, i8* %x, !tir.stream.size !endless  i8 %p = mul i8 %s, %gain
        streamwrite i8 %p, i8* %y, !tir.stream.size !endless }";
    let scratch = Scratch::with("design.tirl", endless);
    scratch.write("in.csv", "x,gain\n1,2\n1,2\n1,2\n1,3\n");
    let refusal = scratch.run("tybec run --engine verilog --lanes 2 --in in.csv").fault();
    assert!(refusal.contains("`gain` changes at element 3"), "{refusal}");
}

/// Groups that are shorter than a beat, longer, and the whole stream, with carries between all the lanes' digits.
#[test]
#[ignore = "needs Icarus"]
fn exact_sums_do_not_depend_on_the_lanes() {
    for (size, lanes) in [(2, 5), (7, 3), (14, 4), (42, 8)] {
        let body = format!("float16 %y = add float16 %x, %y, !tir.reduction.size !{size}");
        let scratch =
            Scratch::with("design.tirl", kernel(42, &[("x", "float16")], &[("y", "float16")], &body));
        scratch.run(&format!("tybec verify --simulator icarus --lanes {lanes}")).success();
    }
}
