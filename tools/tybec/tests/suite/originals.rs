//! The original TyBEC's designs and the paper's SOR, with results from a separate evaluator.
//!
//! They are not part of this project. `TYBEC_SHARED` names the folder that has them under `data`.

use std::fs;
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::support::{Outcome, Scratch, files_in, stem};

pub fn data() -> PathBuf {
    PathBuf::from(std::env::var_os("TYBEC_SHARED").expect("TYBEC_SHARED is set"))
        .join("data")
        .canonicalize()
        .unwrap()
}

fn copy(folder: &str, name: &str) -> Scratch {
    Scratch::with("design.tirl", fs::read(data().join(folder).join(format!("{name}.tirl"))).unwrap())
}

/// Each design with expected results, and their folder.
fn with_results() -> Vec<(Scratch, PathBuf)> {
    let folders = ["tirl", "paper"].iter().flat_map(|folder| {
        fs::read_dir(data().join(folder).join("expected"))
            .unwrap()
            .map(move |entry| (folder, entry.unwrap().path()))
    });
    let all: Vec<_> = folders.map(|(folder, results)| (copy(folder, stem(&results)), results)).collect();
    assert_eq!(all.len(), 17);
    all
}

#[test]
#[ignore = "needs TYBEC_SHARED"]
fn each_file_gets_its_verdict() {
    let index = fs::read_to_string(data().join("tirl/index.tsv")).unwrap();
    assert_eq!(index.lines().count() - 1, files_in(&data().join("tirl"), "tirl").len());
    for row in index.lines().skip(1) {
        let [file, verdict, note, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let outcome = copy("tirl", file.trim_end_matches(".tirl")).run("tybec --message-format json");
        if verdict == "ok" {
            outcome.success();
            continue;
        }
        let first: Json = serde_json::from_str(outcome.fault().lines().next().unwrap()).unwrap();
        match note.strip_prefix("line ").and_then(|rest| rest.split([' ', ':']).next()) {
            Some(line) => assert_eq!(first["line"].to_string(), line, "{file}"),
            None => assert!(
                first["line"].is_u64() && (note.contains("syntax") || first["code"] == "E017"),
                "{file}: {first}"
            ),
        }
    }
    copy("tirl", "branch_missing_callee").run("tybec -D MINIMAL4TEST").success();
}

/// The others are verified with their results, below.
#[test]
#[ignore = "needs TYBEC_SHARED, Icarus and Verilator"]
fn designs_with_no_expected_results_verify() {
    let index = fs::read_to_string(data().join("tirl/index.tsv")).unwrap();
    let names = index.lines().filter_map(|row| Some(row.split_once(".tirl\tok")?.0));
    let names: Vec<_> = names.filter(|name| !data().join("tirl/expected").join(name).exists()).collect();
    assert_eq!(names.len(), 4);
    names.into_iter().for_each(|name| drop(copy("tirl", name).run("tybec verify").success()));
}

#[test]
#[ignore = "needs TYBEC_SHARED and Icarus"]
fn designs_give_their_results_on_every_engine() {
    for ((scratch, results), engine) in
        with_results().iter().flat_map(|design| ["eval", "c", "verilog"].map(|engine| (design, engine)))
    {
        Outcome::of(
            scratch
                .command("tybec")
                .args(["run", "--engine", engine, "-o", engine, "--in"])
                .arg(results.join("in.csv")),
        )
        .success();
        for expected in files_in(results, "csv").iter().filter(|path| stem(path) != "in") {
            let actual = scratch.read(&format!("{engine}/{}.csv", stem(expected)));
            // The floats, all binary32, are given as binary64.
            let is_float = scratch.read("design.tirl").contains("float32") && actual.contains('.');
            let values = |text: &str| -> Vec<String> {
                let single = |line: &str| {
                    line.parse::<f64>().ok().filter(|_| is_float).map(|real| format!("{:?}", real as f32))
                };
                text.lines().map(|line| single(line).unwrap_or(line.into())).collect()
            };
            assert!(
                values(&actual) == values(&fs::read_to_string(expected).unwrap()),
                "{} on {engine}",
                expected.display()
            );
        }
    }
}

#[test]
#[ignore = "needs TYBEC_SHARED, Icarus, Verilator and Yosys"]
fn designs_survive_stalls_and_are_clean() {
    for (scratch, _) in with_results() {
        let report = scratch.run("tybec verify --top core -o out --simulator icarus,verilator").success();
        let cycles =
            tybec_report::grouped(scratch.run("tybec --cost --json").json()["cycles"].as_u64().unwrap());
        assert_eq!(report.matches(&format!("a run takes {cycles} cycles")).count(), 2);
        scratch.lint("out", "core").unwrap();
    }
}
