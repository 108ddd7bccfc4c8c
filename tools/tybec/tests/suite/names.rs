//! Users' names stay text, and never collide with a language's words or with ours.

use crate::support::{Outcome, Scratch, kernel, on_every_engine};

on_every_engine!(awkward_names_for_values_and_memories, awkward_file_stems);

const AWKWARD: [&str; 28] = [
    "module",
    "wire",
    "logic",
    "bit",
    "int",
    "for",
    "restrict",
    "sin",
    "y0",
    "NULL",
    "errno",
    "0",
    "1.5",
    "a.b",
    "clk",
    "rst",
    "n1",
    "v1",
    "k",
    "row",
    "state",
    "count",
    "unused",
    "s_axis_x_tdata",
    "cfg_x",
    "tybec_table1",
    "verilator",
    "_",
];

fn awkward_names_for_values_and_memories(engine: &str) {
    let (inputs, outputs) = AWKWARD.split_at(AWKWARD.len() / 2);
    for (inputs, outputs) in [(inputs, outputs), (outputs, inputs)] {
        let body: String = inputs
            .iter()
            .zip(outputs)
            .map(|(input, output)| format!("i8 %{output} = mul i8 %{input}, %{input}\n"))
            .collect();
        let [reads, writes] =
            [inputs, outputs].map(|names| names.iter().map(|&name| (name, "i8")).collect::<Vec<_>>());
        let scratch = Scratch::with("design.tirl", kernel(2, &reads, &writes, &body));
        let columns = |names: &[&'static str], power| {
            names.iter().zip(-7i64..).map(|(&name, x)| (name, vec![x.pow(power), 1])).collect::<Vec<_>>()
        };
        scratch.expect("design.tirl", engine, &columns(inputs, 1), &columns(outputs, 2));
    }
}

fn awkward_file_stems(engine: &str) {
    let hostile = [
        "main",
        "2d",
        "my filter",
        "a*b??",
        "x\"; $(touch pwned) `id`\\",
        "synopsys translate_off",
        "line\nbreak",
        "größe",
        "core",
        "free",
    ];
    for stem in AWKWARD.into_iter().chain(hostile) {
        let (file, scratch) = (format!("./{stem}.tirl"), Scratch::new());
        scratch.write(&file, kernel(1, &[("x", "i8")], &[("y", "i8")], "i8 %y = add i8 %x, 1"));
        let mut command = scratch.command("tybec");
        assert_eq!(
            Outcome::of(command.args(["run", &file, "--in", "x=4"]).args(engine.split(' '))).success(),
            "y\n5\n",
            "{stem}"
        );
        assert!(!scratch.path().join("pwned").exists());
    }
}

#[test]
#[ignore = "needs Verilator and Yosys"]
fn awkward_names_are_clean_as_systemverilog() {
    let body: String =
        AWKWARD.windows(2).map(|pair| format!("i8 %{} = mul i8 %{}, %module\n", pair[1], pair[0])).collect();
    let scratch = Scratch::with("logic.tirl", kernel(2, &[("module", "i8")], &[("_", "i8")], &body));
    scratch.run("tybec --emit verilog -O0").success();
    scratch.lint("build", "k_logic").unwrap();
    assert!(scratch.read("build/k_logic.v").contains("s_axis_module_tdata"));
}

#[test]
fn a_top_name_that_is_taken_is_refused_not_changed() {
    let scratch =
        Scratch::with("design.tirl", kernel(1, &[("x", "i8")], &[("y", "i8")], "i8 %y = load i8 %x"));
    assert!(scratch.run("tybec --emit c --top module").fault().contains("`k_module`"));
}
