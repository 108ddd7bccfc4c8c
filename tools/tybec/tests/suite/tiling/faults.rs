//! Faulty instruction sets, and sound ones as people save them.

use super::{PAPERS, architecture};
use crate::support::{Scratch, example};

#[test]
fn each_fault_has_its_place_and_cause() {
    let with = |attributes: &str| format!("<instruction name=\"i\" output=\"32\"\n{attributes}/>");
    let cases = [
        (with("nodes=\"addd dag 1 dag 2\""), "3:8", "did you mean `add`"),
        (with("nodes=\"add dag 1\""), "3:8", "ends before an operand"),
        (with("nodes=\"neg dag 1 dag 2\""), "3:18", "has ended before this"),
        (with("nodes=\"add dag 1 dag 3\""), "3:8", "never reads input 2"),
        (with("inputs=\"32\" nodes=\"add dag 1 dag 2\""), "3:34", "no input 2"),
        (with("inputs=\"64\" nodes=\"neg dag 1\""), "3:9", "wider than the output"),
        (with("nodes=\"add dag 1 imm 4 1\""), "3:18", "range is empty"),
        (with("nodes=\"sin dag 1\""), "3:8", "cannot have `sin`"),
        (with(&format!("nodes=\"{}dag 1\"", "neg ".repeat(5000))), "3:56", "at most 12 operations"),
        (with("rounding=\"once\" nodes=\"div dag 1 dag 2\""), "3:24", "cannot round once"),
        (with("latancy=\"2\""), "3:1", "did you mean `latency`"),
        (with("latency=\"-1\""), "3:10", "a whole number"),
        (with("type=\"int\""), "3:7", "is no type"),
        (with("macro=\"int f(void);\""), "3:8", "__name__"),
        (with("latency=2"), "3:9", "not XML"),
        ("<instruction name=\"a b\"/>".into(), "2:20", "cannot name an instruction"),
        ("<instruction/>".into(), "2:2", "has no `name`"),
        ("<instuction/>".into(), "2:2", "did you mean `instruction`"),
        (with("").repeat(2), "3:22", "two instructions `i`"),
        ("<a>".repeat(100_000), "2:190", "over 64 deep"),
    ];
    let scratch = Scratch::with("fir.ty", example("fir.ty"));
    for (instructions, place, cause) in cases {
        scratch.write("set.xml", architecture(&instructions));
        let message = scratch.run("tybec --isa set.xml").fault();
        assert!(message.contains(cause) && message.contains(&format!("set.xml:{place}")), "{message:.600}");
    }
    assert!(scratch.run("tybec --isa st321").fault().contains("did you mean `st231`"));
}

#[test]
fn line_ends_case_and_escapes_change_nothing() {
    let clean = architecture(&PAPERS.replace("(a + b)", "a + (b &lt;&lt; 0 &amp; b)"));
    let saved =
        clean.replace("&lt;", "<").replace("&amp;", "&").replace("nodes=\"add dag", "Nodes=\"ADD Dag");
    let saved =
        format!("\u{feff}\n<?xml version=\"1.0\"?>\n<!-- café's -->\n\n{saved}").replace('\n', "\r\n");
    let [clean, other] = [clean, saved].map(|text| {
        let scratch = Scratch::with("sobel.ty", example("sobel.ty"));
        scratch.write("set.xml", text);
        scratch.run("tybec --isa set.xml --emit c -o .").success();
        scratch.read("sobel.c")
    });
    assert!(clean.contains("(b << 0 & b)"));
    assert_eq!(clean, other);
}
