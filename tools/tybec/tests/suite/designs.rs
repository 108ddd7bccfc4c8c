//! The files of `tests/designs`, which state their own data and results:
//!
//! ```text
//! ; flags: --clock 200
//! ; in a: 1 2 3
//! ; out sum: 6
//! ```

use crate::support::{Named, Scratch, comment, designs_in, on_every_engine, stated_flags};

on_every_engine!(give_their_stated_results);

fn each_design(check: impl Fn(&Scratch, &str, &str, &[Named<&str>], &[Named<&str>])) {
    for (name, text) in designs_in("tests/designs") {
        let comments = || text.lines().filter_map(|line| line.strip_prefix(comment(&name)));
        let stated = |side: &str| {
            let lines = comments().filter_map(|line| line.strip_prefix(side)?.split_once(':'));
            lines
                .map(|(name, values)| (name, values.split_whitespace().collect()))
                .collect::<Vec<Named<&str>>>()
        };
        let (flags, outputs) = (stated_flags(&name, &text), stated(" out "));
        assert!(!outputs.is_empty(), "{name} states no result");
        check(&Scratch::with(&name, &text), &name, flags, &stated(" in "), &outputs);
    }
}

fn give_their_stated_results(engine: &str) {
    each_design(|scratch, name, flags, inputs, outputs| {
        scratch.expect(name, &format!("{engine} {flags}"), inputs, outputs);
        scratch.expect(name, &format!("{engine} {flags} -O0"), inputs, outputs);
    });
}

#[test]
fn give_the_same_once_printed_and_read_back() {
    each_design(|scratch, name, flags, inputs, outputs| {
        scratch.run(&format!("tybec {name} {flags} --emit tirl --top printed")).success();
        scratch.expect("build/printed.tirl", "", inputs, outputs);
    });
}

#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn survive_stalls_and_are_clean() {
    each_design(|scratch, name, flags, _, _| {
        scratch.run(&format!("tybec verify {name} {flags} --top core -o out --simulator icarus")).success();
        scratch.lint("out", "core").unwrap();
    });
}
