//! `tybec eit` and `tybec solve`, against dense solves that share nothing with them.

mod faults;
pub mod originals;

use std::fs;

use crate::support::{Scratch, example, repository};

type Matrix = Vec<Vec<f64>>;

/// A strip of four triangles. Node 9 is in none, and a line marks a boundary.
const STRIP: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n7\n9 5 5 0\n1 0 0 0\n2 1 0 0\n3 2 0.2 0\n4 0 1 0\n\
    5 1.1 1 0\n60 2 1 0\n$EndNodes\n$Elements\n5\n1 1 2 1 1 1 2\n2 2 2 1 1 1 2 4\n3 2 2 1 1 2 4 5\n4 2 2 1 1 2 3 5\n\
    5 2 2 1 1 3 60 5\n$EndElements\n";
const BEAM: &str = "%%MatrixMarket matrix coordinate real symmetric\n% a beam\n3 3 5\n1 1 4\n2 1 -1\n2 2 4\n3 2 -1.5\n3 3 2\n";

const METHODS: [&str; 5] = [
    "",
    "-O0",
    "--solver inverses",
    "--factorisation cholesky --objective latency",
    "--factorisation cholesky --solver inverses",
];

fn numbers(text: &str) -> Vec<f64> {
    text.split([',', ' ', '\n']).filter_map(|word| word.parse().ok()).collect()
}

/// The largest difference, as a share of the largest expected value.
fn error(actual: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    assert!(actual.iter().all(|number| number.is_finite()));
    let worst = actual.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    worst / expected.iter().map(|number| number.abs()).fold(0.0, f64::max)
}

/// The inverse and the size of the determinant, by Gauss-Jordan elimination.
fn invert(matrix: &Matrix) -> (Matrix, f64) {
    let size = matrix.len();
    let widen = |(at, row): (usize, &Vec<f64>)| {
        row.iter().copied().chain((0..size).map(|k| f64::from(k == at))).collect()
    };
    let (mut rows, mut determinant): (Matrix, f64) = (matrix.iter().enumerate().map(widen).collect(), 1.0);
    for k in 0..size {
        let best = (k..size).max_by(|&a, &b| rows[a][k].abs().total_cmp(&rows[b][k].abs())).unwrap();
        rows.swap(k, best);
        determinant *= rows[k][k].abs();
        let pivot: Vec<f64> = rows[k].iter().map(|entry| entry / rows[k][k]).collect();
        for row in &mut rows {
            let factor = row[k];
            row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= factor * above);
        }
        rows[k] = pivot;
    }
    (rows.into_iter().map(|row| row[size..].to_vec()).collect(), determinant)
}

/// For a mesh of version 2.2. The gradients of an element's hat functions come from inverting its corners' coordinates.
fn potentials(
    mesh: &str,
    dimension: usize,
    sigma: &[f64],
    electrodes: &[usize],
    ground: usize,
    patterns: &Matrix,
) -> Vec<f64> {
    let section = |name: &str| -> Matrix {
        mesh.split(name).nth(1).unwrap().split('$').next().unwrap().lines().skip(2).map(numbers).collect()
    };
    let (nodes, elements) = (section("$Nodes"), section("$Elements"));
    let row = |tag: usize| nodes.iter().position(|node| node[0] == tag as f64).unwrap();
    let mut stiffness = vec![vec![0.0; nodes.len()]; nodes.len()];
    for (element, sigma) in
        elements.iter().filter(|element| element[1] == [2.0, 4.0][dimension - 2]).zip(sigma)
    {
        let corners: Vec<usize> =
            element[element.len() - dimension - 1..].iter().map(|&tag| row(tag as usize)).collect();
        let (hats, determinant) =
            invert(&corners.iter().map(|&at| [&[1.0], &nodes[at][1..=dimension]].concat()).collect());
        for (a, b) in (0..=dimension).flat_map(|a| (0..=dimension).map(move |b| (a, b))) {
            let product: f64 = hats[1..].iter().map(|axis| axis[a] * axis[b]).sum();
            stiffness[corners[a]][corners[b]] += sigma * product * determinant / [2.0, 6.0][dimension - 2];
        }
    }
    for (at, entries) in stiffness.iter_mut().enumerate() {
        entries[at] += if at == row(ground) || entries[at] == 0.0 { 1e30 } else { 0.0 };
    }
    let (inverse, _) = invert(&stiffness);
    let at = |currents: &[f64], here: usize| {
        electrodes
            .iter()
            .zip(currents)
            .map(|(&from, current)| inverse[row(here)][row(from)] * current)
            .sum::<f64>()
    };
    patterns.iter().flat_map(|currents| electrodes.iter().map(|&here| at(currents, here))).collect()
}

fn adjacent(count: usize) -> Matrix {
    (0..count)
        .map(|k| (0..count).map(|at| if at == k { 1.0 } else { -f64::from(at == (k + 1) % count) }).collect())
        .collect()
}

fn conductivities(scratch: &Scratch, count: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    let sigma: Vec<f64> = (0..count).map(|_| 0.5 + rng.f64()).collect();
    scratch.supply(&[("sigma", sigma.clone())]);
    sigma
}

fn strip() -> Scratch {
    let scratch = Scratch::with("strip.msh", STRIP);
    scratch.write("at.txt", "1\n60\n4\n");
    scratch
}

#[test]
fn triangles_give_the_potentials_by_every_method() {
    let scratch = strip();
    let sigma = conductivities(&scratch, 4);
    // The second ground is an electrode.
    for (ground, method) in [2, 4].into_iter().flat_map(|ground| METHODS.map(|method| (ground, method))) {
        let line = format!(
            "tybec eit strip.msh --electrodes at.txt --ground {ground} --in sigma=sigma.txt {method}"
        );
        let expected = potentials(STRIP, 2, &sigma, &[1, 60, 4], ground, &adjacent(3));
        assert!(error(&numbers(&scratch.run(&line).success()), &expected) < 1e-13, "{line}");
    }
}

#[test]
fn tetrahedra_give_the_potentials_in_both_versions() {
    let [old, new] = ["22", "41"].map(|version| {
        fs::read_to_string(repository().join(format!("tests/sparse/cube{version}.msh"))).unwrap()
    });
    let (scratch, electrodes) = (Scratch::with("at.txt", "1 2 3 5 6 7 8"), [1, 2, 3, 5, 6, 7, 8]);
    let sigma = conductivities(&scratch, old.lines().filter(|line| numbers(line).len() == 9).count());
    scratch.write("one.csv", "a,b,c,d,e,f,g\n2,0,0,-0.5,0,-1.5,0\n");
    let drives = [("", adjacent(7)), ("--patterns one.csv", vec![vec![2.0, 0.0, 0.0, -0.5, 0.0, -1.5, 0.0]])];
    for (mesh, (flag, patterns)) in
        [&old, &new].into_iter().flat_map(|mesh| drives.iter().map(move |drive| (mesh, drive)))
    {
        scratch.write("cube.msh", mesh);
        let actual = scratch
            .run(&format!("tybec run cube.msh --electrodes at.txt --ground 4 --in sigma=sigma.txt {flag}"));
        assert!(
            error(&numbers(&actual.success()), &potentials(&old, 3, &sigma, &electrodes, 4, patterns))
                < 1e-13,
            "{flag}"
        );
    }
}

#[test]
fn the_misfit_is_the_sum_of_squared_differences() {
    let scratch = strip();
    let sigma = conductivities(&scratch, 4);
    let measured: Vec<f64> = potentials(STRIP, 2, &sigma, &[1, 60, 4], 2, &adjacent(3))
        .iter()
        .zip(1..)
        .map(|(exact, k)| exact + f64::from(k))
        .collect();
    scratch.supply(&[("measured", measured)]);
    for how in ["--measured measured.txt", "--measured --in measured=measured.txt"] {
        let output = scratch
            .run(&format!(
                "tybec run eit strip.msh --electrodes at.txt --ground 2 --in sigma=sigma.txt {how}"
            ))
            .success();
        assert!(output.starts_with("misfit\n") && error(&numbers(&output), &[285.0]) < 1e-13, "{output}");
    }
}

#[test]
fn every_storage_of_a_matrix_solves_alike() {
    let banner = |kind: &str| format!("%%MatrixMarket matrix {kind}\n");
    let files = [
        (BEAM.into(), ""),
        (BEAM.to_uppercase().replace('\n', "\r\n\r\n").replace("-1.5", "-0.15D+01"), ""),
        (banner("coordinate real symmetric") + "3 3 6\n3 3 2\n1 2 -1\n2 2 3\n1 1 4\n2 3 -1.5\n2 2 1\n", ""),
        (
            banner("coordinate real general")
                + "3 3 7\n1 1 4\n1 2 -1\n2 1 -1\n2 2 4\n2 3 -1.5\n3 2 -1.5\n3 3 2\n",
            "",
        ),
        (banner("array real symmetric") + "3 3\n4\n-1\n0\n4\n-1.5\n2\n", ""),
        (banner("coordinate pattern symmetric") + "3 3 5\n1 1\n2 1\n2 2\n3 2\n3 3\n", "--in a=beam.mtx"),
    ];
    let scratch = Scratch::with("b.mtx", banner("array integer general") + "3 2\n2\n1\n5\n-4\n1\n0\n");
    scratch.write("beam.mtx", BEAM);
    for (text, flags) in files {
        scratch.write("a.mtx", &text);
        let x = scratch.run(&format!("tybec solve a.mtx --rhs 2 --in b=b.mtx {flags}")).success();
        assert!(error(&numbers(&x), &[1.0, 2.0, 4.0, -1.0, 0.0, 0.0]) < 1e-15, "{text}{x}");
    }
}

/// It is large enough for tables, and the count leaves spare lanes.
#[test]
fn a_batch_of_random_systems_is_solved_alike_by_the_c() {
    const SIZE: usize = 60;
    const COUNT: usize = 11;
    let mut rng = fastrand::Rng::with_seed(2);
    let places: Vec<_> = (0..SIZE)
        .flat_map(|row| (0..=row).map(move |column| (row, column)))
        .filter(|place| place.0 == place.1 || rng.u8(..6) == 0)
        .collect();
    let listed: String = places.iter().map(|(row, column)| format!("{} {}\n", row + 1, column + 1)).collect();
    let scratch = Scratch::with(
        "a.mtx",
        format!(
            "%%MatrixMarket matrix coordinate pattern symmetric\n{SIZE} {SIZE} {}\n{listed}",
            places.len()
        ),
    );
    let a: Vec<f64> = places
        .repeat(COUNT)
        .iter()
        .map(|place| if place.0 == place.1 { 20.0 } else { -0.5 } + rng.f64())
        .collect();
    let (x, mut b): (Vec<f64>, _) =
        ((0..2 * COUNT * SIZE).map(|_| rng.f64()).collect(), vec![0.0; 2 * COUNT * SIZE]);
    for (side, (b, x)) in b.chunks_mut(SIZE).zip(x.chunks(SIZE)).enumerate() {
        for (&(row, column), entry) in places.iter().zip(&a[side / 2 * places.len()..]) {
            b[row] += entry * x[column];
            b[column] += if row == column { 0.0 } else { entry * x[row] };
        }
    }
    let line = format!("tybec solve a.mtx --rhs 2 --count {COUNT} {}", scratch.supply(&[("a", a), ("b", b)]));
    for method in METHODS {
        assert!(error(&numbers(&scratch.run(&format!("{line} {method}")).success()), &x) < 1e-13, "{method}");
    }
    for (format, tolerance) in [("float64", 1e-13), ("float24", 1e-3)] {
        let [evaluated, compiled] = ["eval", "c"]
            .map(|engine| scratch.run(&format!("{line} --type {format} --engine {engine}")).success());
        assert!(evaluated == compiled && error(&numbers(&compiled), &x) < tolerance, "{format}");
    }
}

#[test]
#[ignore = "needs Icarus"]
fn a_small_solve_is_an_ordinary_pipeline() {
    let report = Scratch::with("beam.mtx", BEAM)
        .run("tybec verify beam.mtx --type float16 --count 3 --simulator icarus")
        .success();
    assert_eq!(report.lines().filter(|line| line.starts_with("ok")).count(), 3, "{report}");
}

#[test]
fn the_sampler_finds_its_inclusion() {
    let scratch = Scratch::new();
    for name in ["disc.msh", "electrodes.txt", "sample.c"] {
        scratch.write(name, example(&format!("eit/{name}")));
    }
    let commands = scratch.read("sample.c");
    let run =
        |line: &str| scratch.run(&line.replace("./", &format!("{}/", scratch.path().display()))).success();
    let printed: Vec<String> =
        commands.lines().filter_map(|line| line.strip_prefix("//   ")).map(run).collect();
    let found = numbers(printed[2].lines().nth(1).unwrap());
    assert!(error(&found, &[0.4, 0.3, 0.27]) < 0.1, "{found:?}");
    assert!(scratch.read("inclusion.svg").matches("<polygon").count() > 700);
}
