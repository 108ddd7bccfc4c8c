//! What `--reassociate` and `--fuse` do to a design, and what `verify` says of it.

use crate::support::{Scratch, kernel};

fn design(outputs: &[&str], body: &str) -> Scratch {
    let typed = |names: &[&'static str]| names.iter().map(|&name| (name, "T")).collect::<Vec<_>>();
    let outputs: Vec<_> = outputs.iter().map(|&name| (name, "T")).collect();
    let text = kernel(64, &typed(&["a", "b", "c", "d", "e"]), &outputs, body);
    Scratch::with("design.tirl", format!("#define T float32\n{text}"))
}

/// How many statements of each operation are left.
fn left<const N: usize>(scratch: &Scratch, flags: &str, operations: [&str; N]) -> [usize; N] {
    scratch.run(&format!("tybec --emit tirl --top out {flags}")).success();
    operations.map(|operation| scratch.read("build/out.tirl").matches(&format!("= {operation} ")).count())
}

fn figure(scratch: &Scratch, flags: &str, key: &str) -> u64 {
    scratch.run(&format!("tybec --cost --json {flags}")).json()[key].as_u64().unwrap()
}

#[test]
fn a_chain_becomes_a_tree_that_takes_its_late_operand_last() {
    let scratch = design(
        &["y"],
        "T %r = sqrt T %a  T %s = sub T %r, %b  T %t = add T %s, %c  T %u = sub T %t, %d  T %y = add T %u, %e",
    );
    assert_eq!(["", "--reassociate"].map(|flags| figure(&scratch, flags, "critical_path")), [5, 3]);
    assert_eq!(left(&scratch, "--reassociate", ["neg"]), [0]);
}

#[test]
fn chains_share_the_pairs_that_they_have_in_common() {
    let scratch = design(
        &["y", "z"],
        "T %s = add T %a, %c  T %y = sub T %s, %b  T %t = sub T %d, %b  T %z = add T %t, %a",
    );
    assert_eq!(["", "--reassociate"].map(|flags| figure(&scratch, flags, "ops")), [4, 3]);
}

#[test]
fn divisions_by_one_root_share_its_reciprocal() {
    let body =
        "T %r = sqrt T %a  T %x = div T %b, %r  T %y = div T %c, %r  T %z = div T %a, %r  T %w = div T %d, 3";
    let scratch = design(&["w", "x", "y", "z"], body);
    assert_eq!(left(&scratch, "", ["div", "mul", "sqrt"]), [4, 0, 1]);
    assert_eq!(left(&scratch, "--reassociate", ["div", "mul", "sqrt"]), [2, 2, 1]);
}

#[test]
fn a_product_that_is_only_added_is_contracted() {
    let scratch = design(&["y"], "T %p = mul T %a, %b  T %y = sub T %c, %p");
    assert_eq!(left(&scratch, "--reassociate", ["fma", "mul", "sub"]), [1, 0, 0]);
    // 1 - (1 + 2^-12)^2 keeps its last term only if the product is not rounded.
    let data = "--in a=0x1.001p0 --in b=0x1.001p0 --in c=1 --in d=0 --in e=0";
    let first = |flags| {
        scratch
            .run(&format!("tybec run {data} {flags}"))
            .success()
            .lines()
            .nth(1)
            .unwrap()
            .parse::<f32>()
            .unwrap()
    };
    let (rounded, exact) = (-(2f32.powi(-11)), -(2f32.powi(-11) + 2f32.powi(-24)));
    assert_eq!(["", "--reassociate", "--fuse"].map(first), [rounded, exact, exact]);
}

#[test]
fn known_signs_squares_and_constants_make_smaller_hardware() {
    let area = |body: &str, key| figure(&design(&["y"], body), "", key);
    assert!(
        area("T %p = abs T %a  T %q = abs T %b  T %y = add T %p, %q", "luts") + 100
            < area("T %y = add T %a, %b", "luts")
    );
    assert_eq!(
        ["%b", "%a", "1.5"].map(|factor| area(&format!("T %y = mul T %a, {factor}"), "dsps")),
        [4, 3, 0]
    );
    let sum = |range| area(&format!("T %y = add T %a, %y, !tir.reduction.size !8 {range}"), "luts");
    assert!(2 * sum("!tir.reduction.range !0.001 !1000") < sum(""));
}

#[test]
#[ignore = "needs Icarus"]
fn verify_reports_the_rounding_error() {
    let scratch = design(&["y"], "T %s = add T %a, %b  T %y = sub T %s, %a");
    let report =
        scratch.run("tybec verify --in a=1e8 --in b=3 --in c=0 --in d=0 --in e=0 --reassociate").success();
    // 1e8 + 3 rounds to 1e8, so all of the 3 is lost unless the sum is reordered.
    let rows: Vec<Vec<&str>> =
        report.lines().rev().take(2).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(
        rows,
        [["y", "with", "--reassociate", "0", "0", "0"], ["y", "as", "written", "3.00e0", "3.00e0", "1.00e0"]]
    );
}
