//! Meshes solved by pyEIT, and matrices of the SuiteSparse collection. `TYBEC_SHARED` has them.

use std::fs;

use super::{error, numbers};
use crate::originals::data;
use crate::support::Scratch;

/// Runs `tybec` on one of the meshes. `command` is `eit`, or ends with it.
pub fn on_mesh(command: &str, name: &str, flags: &str) -> String {
    let scratch = Scratch::new();
    for file in ["mesh.msh", "electrodes.txt", "ground.txt", "sigma.csv"] {
        scratch.write(file, fs::read(data().join("eit").join(name).join(file)).unwrap());
    }
    scratch
        .run(&format!("tybec {command} mesh.msh --electrodes electrodes.txt --ground ground.txt {flags}"))
        .success()
}

#[test]
#[ignore = "needs TYBEC_SHARED"]
fn potentials_match() {
    for (name, engine) in [("small", "eval"), ("paper", "c")] {
        let expected =
            numbers(&fs::read_to_string(data().join(format!("eit/{name}/potentials.csv"))).unwrap());
        let actual = on_mesh("eit", name, &format!("--in sigma=sigma.csv --engine {engine}"));
        assert!(error(&numbers(&actual), &expected) < 1e-10, "{name}");
    }
}

#[test]
#[ignore = "needs TYBEC_SHARED"]
fn the_forward_map_is_smaller_and_shorter_than_the_papers() {
    let summary = on_mesh("eit", "paper", "").replace(',', "");
    let [operations, critical_path, ..] = numbers(&summary)[..] else { panic!("{summary}") };
    assert!(operations <= 1.2e6 && critical_path <= 690.0, "{summary}");
}

#[test]
#[ignore = "needs TYBEC_SHARED"]
fn residuals_are_small() {
    for name in ["LFAT5", "bcsstk01", "bcsstk02", "494_bus"] {
        let text = fs::read_to_string(data().join(format!("mtx/{name}.mtx"))).unwrap();
        let rows: Vec<_> = text.lines().filter(|line| !line.starts_with('%')).map(numbers).collect();
        let times = |x: &[f64]| {
            let mut product = vec![0.0; x.len()];
            for entry in &rows[1..] {
                let (row, column) = (entry[0] as usize - 1, entry[1] as usize - 1);
                product[row] += entry[2] * x[column];
                product[column] += if row == column { 0.0 } else { entry[2] * x[row] };
            }
            product
        };
        let b = times(&(0..rows[0][0] as usize).map(|row| (row as f64).cos()).collect::<Vec<_>>());
        let scratch = Scratch::with("a.mtx", &text);
        let x = scratch.run(&format!("tybec solve a.mtx {}", scratch.supply(&[("b", b.clone())]))).success();
        assert!(error(&times(&numbers(&x)), &b) < 1e-12, "{name}");
    }
    let fault = Scratch::with("a.mtx", fs::read(data().join("mtx/bcsstk13.mtx")).unwrap())
        .run("tybec solve a.mtx")
        .fault();
    assert!(
        fault.contains(" operations, and the limit is 20,000,000") && fault.contains("--max-ops"),
        "{fault}"
    );
}

/// The test bench fails unless a run takes exactly the cycles that `--cost` gives.
#[test]
#[ignore = "needs TYBEC_SHARED and Verilator"]
fn arrays_solve_them_in_verilator() {
    let matrix = |name: &str, flags: &str| {
        let scratch = Scratch::with("a.mtx", fs::read(data().join(format!("mtx/{name}.mtx"))).unwrap());
        scratch.run(&format!("tybec verify a.mtx --simulator verilator {flags}")).success()
    };
    for report in [
        matrix("bcsstk01", "--units 2 --type float32 --factorisation cholesky"),
        matrix("494_bus", "--units 2 --type float24 --fast-math"),
        on_mesh(
            "verify eit",
            "small",
            "--units 4 --type float24 --fast-math --device xc7k325t --simulator verilator",
        ),
    ] {
        assert!(report.contains("ok  Verilator"), "{report}");
    }
}
