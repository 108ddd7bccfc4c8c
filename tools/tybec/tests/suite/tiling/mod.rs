//! Instruction sets, and tiling with them.

mod faults;

use serde_json::Value as Json;

use crate::support::{Scratch, example, kernel};

/// The paper's element. Strictly, XML forbids its `<`.
const PAPERS: &str = r#"<instruction
  name="add" type="unsigned" inputs="32 32" output="32"
  nodes="add dag 1 dag 2" latency="1"
  macro="static uint32_t __name__(uint32_t a, uint32_t b){
        return (a + b);
      }"
  gappa="_r_ fixed<_Fr_, dn>= _1_ + _2_;
        _Mr_ = _M1_ + _M2_;"
/>"#;

fn architecture(instructions: &str) -> String {
    format!("<architecture name=\"mine\">\n{instructions}\n</architecture>\n")
}

fn figures(report: &Json) -> [u64; 2] {
    ["instructions", "isa_latency"].map(|key| report[key].as_u64().unwrap())
}

#[test]
fn the_papers_instruction_works_as_it_is_written() {
    let design = kernel(2, &[("a", "ui32"), ("b", "ui32")], &[("y", "ui32")], "ui32 %y = add ui32 %a, %b");
    let scratch = Scratch::with("sum.tirl", design);
    let inputs = [("a", vec![1u32, u32::MAX]), ("b", vec![2, 7])];
    scratch.write("set.xml", architecture(PAPERS));
    scratch.expect("sum.tirl", "--isa set.xml --engine c", &inputs, &[("y", vec![3, 6])]);
    // It is the macro that runs, and a comment in it ends with its line.
    scratch.write(
        "set.xml",
        architecture(&PAPERS.replace("b){", "b){ // odd").replace("(a + b)", "a << b & 255")),
    );
    scratch.expect("sum.tirl", "--isa set.xml --engine c", &inputs, &[("y", vec![4, 128])]);
}

/// `a0 + (a1 x + ((a2 (x x)) << 1))`, with products of three cycles.
#[test]
fn the_papers_example_takes_its_shift_into_a_sum() {
    let body = "i32 %xx = mul i32 %x, %x  i32 %p2 = mul i32 %a2, %xx  i32 %s = shl i32 %p2, 1
        i32 %p1 = mul i32 %a1, %x  i32 %t = add i32 %p1, %s  i32 %y = add i32 %a0, %t";
    let inputs = ["x", "a0", "a1", "a2"].map(|name| (name, "i32"));
    let scratch = Scratch::with("p.tirl", kernel(4, &inputs, &[("y", "i32")], body));
    let on = |flags: &str| {
        figures(&scratch.run(&format!("tybec -O0 --cost --json --objective latency {flags}")).json())
    };
    assert_eq!(on("--isa rv32im"), [6, 9]);
    assert_eq!(on("--isa st231"), [5, 8]);
    assert_eq!(on("--isa st231 --issue=1"), [5, 8]);
}

#[test]
fn a_narrow_issue_lengthens_the_schedule() {
    let body: String = (0..6).map(|nth| format!("i32 %y{nth} = mul i32 %x, {}\n", 1001 + 2 * nth)).collect();
    let names: Vec<String> = (0..6).map(|nth| format!("y{nth}")).collect();
    let outputs: Vec<_> = names.iter().map(|name| (&name[..], "i32")).collect();
    let scratch = Scratch::with("p.tirl", kernel(4, &[("x", "i32")], &outputs, &body));
    let latency =
        |flags| figures(&scratch.run(&format!("tybec --cost --json --isa st231 {flags}")).json())[1];
    // It has two multipliers, of three cycles.
    assert_eq!(["", "--issue", "--issue=1"].map(latency), [3, 5, 8]);
}

#[test]
fn a_tile_changes_a_result_only_under_fast_math() {
    let body = "i64 %wa = convert i32 %a  i64 %wb = convert i32 %b  i64 %p = mul i64 %wa, %wb  i64 %h = shr i64 %p, 32
        i32 %high = convert i64 %h  i32 %low = shr i32 %c, 3  i32 %y = add i32 %high, %low";
    let scratch = Scratch::with(
        "mac.tirl",
        kernel(64, &["a", "b", "c"].map(|name| (name, "i32")), &[("y", "i32")], body),
    );
    let mut rng = fastrand::Rng::with_seed(1);
    let inputs =
        ["a", "b", "c"].map(|name| (name, (0..64).map(|_| i64::from(rng.i32(..))).collect::<Vec<_>>()));
    let with = |result: fn(i64, i64) -> i64| -> Vec<i32> {
        (0..64).map(|k| result(inputs[0].1[k] * inputs[1].1[k], inputs[2].1[k]) as i32).collect()
    };
    let (twice, once) =
        (with(|product, c| (product >> 32) + (c >> 3)), with(|product, c| (product + (c << 29)) >> 32));
    assert_ne!(twice, once);
    for engine in ["eval", "c"] {
        let expect = |flags: &str, y: &[i32]| {
            scratch.expect("mac.tirl", &format!("--engine {engine} {flags}"), &inputs, &[("y", y.to_vec())]);
        };
        expect("--isa st231-mulacc", &twice);
        expect("--isa st231 --fast-math", &twice);
        expect("--isa st231-mulacc --fast-math", &once);
    }
    assert_eq!(figures(&scratch.run("tybec --cost --json --isa st231-mulacc --fast-math").json()), [1, 3]);
}

#[test]
#[ignore = "needs Icarus"]
fn the_engines_agree_on_tiled_examples() {
    let cases = [
        ("sobel.ty", "-D HEIGHT=6 -D WIDTH=8 --isa cortex-m4"),
        ("biquad.tirl", "--isa st231 --objective latency"),
        ("fir.ty", "--isa dsp48e1 --max-unrolled 0"),
    ];
    for (name, flags) in cases {
        Scratch::with(name, example(name)).run(&format!("tybec verify {flags}")).success();
    }
    let body =
        "float32 %p = mul float32 %a, %b  float32 %d = sub float32 %c, %p  float32 %y = neg float32 %d";
    let inputs = ["a", "b", "c"].map(|name| (name, "float32"));
    let scratch = Scratch::with("mac.tirl", kernel(64, &inputs, &[("y", "float32")], body));
    for flags in ["", "--fast-math --objective accuracy"] {
        scratch.run(&format!("tybec verify --isa cortex-m4 {flags}")).success();
    }
}

#[test]
fn a_suggestion_saves_what_it_says() {
    let scratch = Scratch::with("fir.ty", example("fir.ty"));
    let suggested = scratch.run("tybec --suggest-instructions").success();
    let best = suggested.split("<!-- ").nth(1).unwrap();
    // The eight products are added in pairs, and each of those sums takes one in.
    assert!(best.contains("saves 4 of") && best.contains("add mul dag 1 dag 2 dag 3"), "{suggested}");
    scratch.write("best.xml", architecture(&format!("<!-- {best}")));
    scratch.write("none.xml", architecture(""));
    let [with, without] =
        ["best", "none"].map(|set| scratch.run(&format!("tybec --isa {set}.xml --cost --json")).json());
    assert_eq!(figures(&without)[0] - figures(&with)[0], 4);
    assert!(
        !scratch
            .run("tybec --suggest-instructions --isa best.xml")
            .success()
            .contains("\"add mul dag 1 dag 2 dag 3")
    );
}
