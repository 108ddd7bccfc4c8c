//! Descriptions that are wrong, and ones that are only untidy.

use std::fs;

use super::{CORNERS, MATRIX, generated, path};
use crate::support::Scratch;

const FUNCTIONS: &str = "fn same(x: i32) { x }
fn wide(x: i64[9]) { x }
fn both(x: i32) { (x, x) }
fn any(x) { x }
fn dot(a: i8[4], b: i8[4]) { sum(a * b) }
fn live(x: i8[endless]) { x }
";

/// Elements, the text at which the error must point, and some of its message.
const FAULTS: &[(&str, &str, &str)] = &[
    (r#"<instruction name="a"/>"#, "instruction", "must say once what it computes"),
    (r#"<instruction name="a" syntx="rd"/>"#, "syntx", "has no `syntx`"),
    (r#"<instruction name="a" meaning="rd = rs1"/>"#, "instruction", "has no `syntax`"),
    (r#"<instruction name="a" syntax="rd, rs4" meaning="rd = rs4"/>"#, "rs4", "is no register"),
    (r#"<instruction name="a" syntax="rd rs1" meaning="rd = rs1"/>"#, "rs1", "nothing more should stand"),
    (r#"<instruction name="a" syntax="rd, k:i21" meaning="rd = k"/>"#, "rd, k", "take 26 bits"),
    (r#"<instruction name="a" syntax="rd, k:float16" meaning="rd = k"/>"#, "float16", "an integer's"),
    (
        r#"<instruction name="a" syntax="rd, rs1, rs2" meaning="rd = rs1"/>"#,
        "rd = ",
        "no use of the operand `rs2`",
    ),
    (r#"<instruction name="a" syntax="rd, rs1" meaning="rs1 = rd"/>"#, "rs1 = ", "cannot be written"),
    (r#"<instruction name="a" syntax="rd, rs1" meaning="rd = sane(rs1)"/>"#, "sane", "no function `sane`"),
    (r#"<instruction name="a" syntax="rd, rs1" meaning="rd = same(rs1, rd)"/>"#, "rd = ", "are 1, not 2"),
    (r#"<instruction name="a" syntax="rd, rs1" meaning="rd = wide(rs1)"/>"#, "rs1)", "takes 72 bytes"),
    (r#"<instruction name="a" syntax="rd, rs1" meaning="rd = live(rs1)"/>"#, "rs1)", "is endless"),
    (r#"<instruction name="a" syntax="rd" meaning="rd, rd = both(rd)"/>"#, "rd = ", "writes once"),
    (r#"<instruction name="a" syntax="rs1" meaning="memory[rs1] = memory[rs1]"/>"#, "memory", "how much"),
    (r#"<instruction name="a" output="65" nodes="neg dag 1"/>"#, "neg", "at most 64 bits"),
    (
        r#"<instruction name="a" output="8" nodes="add add dag 1 dag 2 add dag 3 add dag 4 dag 5"/>"#,
        "add",
        "do not fit this pattern",
    ),
    (
        r#"<instruction name="a" output="8" nodes="neg dag 1" encoding="rs1 000 rd 0001011"/>"#,
        "rs1",
        "20 bits",
    ),
    (
        r#"<instruction name="a" output="8" nodes="neg dag 1" encoding="000000000000 rs1 000 rd 0110011"/>"#,
        "0000",
        "outside the custom opcodes",
    ),
    (
        r#"<instruction name="a" output="8" nodes="neg dag 1" encoding="rs1 000000000000000 rd 0001011"/>"#,
        "rs1",
        "must be bits 19 to 15",
    ),
    (
        r#"<instruction name="a" syntax="rd, k:i20" meaning="rd = k" encoding="k rd 0001011"/>
           <instruction name="b" output="8" nodes="neg dag 1" encoding="100000000001 rs1 000 rd 0001011"/>"#,
        "1000",
        "`b` overlaps `a`: 0x8010000b would be both",
    ),
    (
        r#"<instruction name="a" syntax="rd, k:i20" meaning="rd = k"/> <instruction name="b" output="8" nodes="neg dag 1"/>"#,
        "b\"",
        "no encoding is left for `b`",
    ),
    (
        r#"<instruction name="a.b" output="8" nodes="neg dag 1"/> <instruction name="A_b" output="8" nodes="not dag 1"/>"#,
        "A_b",
        "`a_b` twice",
    ),
    (
        r#"<instruction name="move" output="8" nodes="neg dag 1"/>"#,
        "move",
        "has an instruction `move` already",
    ),
    (r#"<registers name="v" bits="64"/>"#, "v\"", "cannot name a register file"),
    (r#"<registers name="q" bits="48"/>"#, "48", "no power of two"),
    (
        r#"<registers name="q" bits="8"/> <instruction name="a" syntax="rd" meaning="rd = q"/>"#,
        "registers",
        "writes to `q`",
    ),
    (
        r#"<instruction name="a" syntax="rd, rs1, rs2" meaning="rd = dot(rs1, rs2)"/>
           <operation name="o" tensors="x[i, K], y[K] -> [i]" instructions="a"/>"#,
        "a\"/>",
        "cannot accumulate",
    ),
    (
        r#"<instruction name="a" syntax="rd, rs1, rs2" meaning="rd = dot(rs1, rs2)"/>
           <operation name="o" tensors="x[i], y[i] -> [i]" instructions="a"/>"#,
        "a\"/>",
        "takes tiles of the shape [4] from `x`",
    ),
];

fn described(elements: &str) -> Scratch {
    let scratch = Scratch::with("own.ty", FUNCTIONS);
    let text = format!(
        "<architecture name=\"own\" functions=\"own.ty\" opcodes=\"custom-0\">\n{elements}\n</architecture>\n"
    );
    scratch.write("own.xml", text);
    scratch
}

#[test]
fn each_fault_is_placed_and_nothing_is_written() {
    for (elements, place, message) in FAULTS {
        let scratch = described(elements);
        let printed = scratch.run("tybec isa own.xml --emit c,llvm --message-format json").fault();
        let error: serde_json::Value = serde_json::from_str(&printed).unwrap();
        let [line, column] = ["line", "column"].map(|key| error[key].as_u64().unwrap() as usize - 1);
        let is_placed = scratch.read("own.xml").lines().nth(line).unwrap()[column..].starts_with(place);
        assert!(is_placed && error["message"].as_str().unwrap().contains(message), "{elements}\n{printed}");
        assert!(!scratch.path().join("build").exists());
    }
}

#[test]
fn a_fault_in_a_function_is_placed_in_its_file() {
    let printed = described(r#"<instruction name="a" syntax="rd" meaning="rd = any(rd)"/>"#)
        .run("tybec isa own.xml")
        .fault();
    assert!(
        printed.contains("an input of `any` needs its type") && printed.contains("own.ty:4:8"),
        "{printed}"
    );
}

#[test]
fn printed_encodings_can_be_given_back() {
    let scratch = Scratch::with("corners.ty", fs::read(path("tests/isa/corners.ty")).unwrap());
    let mut text = fs::read_to_string(path(CORNERS)).unwrap();
    scratch.write("first.xml", &text);
    let table = scratch.run("tybec isa first.xml").success();
    for row in table.split("\n\n").nth(1).unwrap().lines().filter(|row| !row.contains("q.store")) {
        let (name, layout) = (row.split_whitespace().next().unwrap(), row.rsplit("  ").next().unwrap());
        text =
            text.replace(&format!("n name=\"{name}\""), &format!("n name=\"{name}\" encoding=\"{layout}\""));
    }
    // Were any assigned again, it would move to this opcode.
    scratch.write("second.xml", text.replace("custom-2 custom-3", "custom-0"));
    assert_eq!(scratch.run("tybec isa second.xml").success(), table);
}

#[test]
fn line_ends_and_letter_case_change_nothing() {
    let all = "--emit llvm,qemu,c,torch";
    let (tidy, scratch) = (generated(MATRIX, all), Scratch::new());
    for name in ["matrix.xml", "matrix.ty"] {
        let text = fs::read_to_string(path("examples/isa").join(name)).unwrap();
        let text =
            text.replace("syntax=\"mrd, vrs1", "Syntax=\" MRD ,VRS1").replace("name=\"fmacc", "name=\"FMACC");
        scratch.write(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    scratch.run(&format!("tybec isa matrix.xml -o . {all}")).success();
    for name in ["xmatrix.td", "xmatrix.decode", "xmatrix.h", "xmatrix.c", "xmatrix_torch.py"] {
        assert!(scratch.read(name) == tidy.read(name), "{name}");
    }
}
