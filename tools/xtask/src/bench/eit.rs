//! The EIT forward map, beside CHOLMOD.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Bench, output, time};

const BATCH: u32 = 32;
const ELECTRODES: usize = 16;
const EIT: &str = "eit --electrodes electrodes.txt --ground ground.txt";

impl Bench {
    pub(super) fn eit(&self, shared: &Path) -> Result<()> {
        let (folder, mesh) = (self.scratch.path(), Path::new("mesh.msh"));
        let flags = "-O3 -march=native -DNDEBUG -I/usr/include/eigen3 -I/usr/include/suitesparse -o cholmod";
        output(
            self.command("g++").args(flags.split(' ')).arg(shared.join("bench/cholmod.cpp")).arg("-lcholmod"),
        )?;
        fs::write(folder.join("main.c"), include_str!("eit.c"))?;
        for name in ["small", "paper", "large", "plate"] {
            match fs::read_dir(shared.join("data/eit").join(name)) {
                Ok(files) => {
                    for file in files.flatten() {
                        fs::write(folder.join(file.file_name()), fs::read(file.path())?)?;
                    }
                    self.eit_errors(name)?;
                }
                Err(_) => write_plate(folder)?,
            }
            let mut emit = self.tybec(&format!("{EIT} --emit c -o ."), mesh);
            let (seconds, peak) = (time(&mut emit, 3)?, self.peak_megabytes(&emit)?);
            let compiling = time(self.command("cc").args(["-O2", "-c", "mesh.c"]), 1)?;
            print!("{name}: {}", output(&mut self.tybec(EIT, mesh))?.lines().next().unwrap_or_default());
            println!("\n  to C in {seconds:.2} s and {peak} MB; cc -O2 in {compiling:.1} s");
            for count in [1, BATCH] {
                output(&mut self.tybec(&format!("{EIT} --emit c -o . --count {count}"), mesh))?;
                output(self.command("cc").args([
                    "-O2",
                    &format!("-DCOUNT={count}"),
                    "mesh.c",
                    "main.c",
                    "-o",
                    "main",
                    "-lm",
                ]))?;
                let (ours, theirs) =
                    (output(&mut self.command(folder.join("main")))?.trim().parse::<f64>()?, self.cholmod()?);
                println!(
                    "  --count {count:<2}  {ours:7.1} us a problem, CHOLMOD {theirs:7.1}: {:.1} times",
                    theirs / ours
                );
            }
        }
        Ok(())
    }

    /// The median microseconds of its best mode and order.
    fn cholmod(&self) -> Result<f64> {
        let mut command = self.command(self.scratch.path().join("cholmod"));
        let report = output(
            command.args(["K.mtx", "B.mtx"]).env("OMP_NUM_THREADS", "1").env("OPENBLAS_NUM_THREADS", "1"),
        )?;
        let total = |line: &str| line.split("total").nth(1)?.split_whitespace().next()?.parse::<f64>().ok();
        report
            .lines()
            .filter(|line| line.contains("cholmod"))
            .filter_map(total)
            .reduce(f64::min)
            .context("CHOLMOD gave no time")
    }

    fn eit_errors(&self, name: &str) -> Result<()> {
        let numbers =
            |text: String| text.split([',', '\n']).filter_map(|word| word.parse().ok()).collect::<Vec<f64>>();
        let expected = numbers(fs::read_to_string(self.scratch.path().join("potentials.csv"))?);
        let largest = expected.iter().map(|number| number.abs()).fold(0.0, f64::max);
        print!("{name}: error over the largest potential:");
        for format in ["float64", "float32", "float24", "float24 --fast-math"] {
            let actual = numbers(output(
                &mut self
                    .tybec(&format!("{EIT} --in sigma=sigma.csv --type {format}"), Path::new("mesh.msh")),
            )?);
            let worst = actual.iter().zip(&expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            print!("  {format} {:.1e}", worst / largest);
        }
        println!();
        Ok(())
    }
}

/// A problem unlike the discs: a jittered grid with random diagonals, and electrodes down its long sides.
fn write_plate(folder: &Path) -> Result<()> {
    const ROWS: usize = 70;
    const COLUMNS: usize = 36;
    let (mut rng, size) = (fastrand::Rng::with_seed(1), ROWS * COLUMNS);
    let nodes: Vec<[f64; 2]> = (0..size)
        .map(|node| [node / COLUMNS, node % COLUMNS].map(|at| at as f64 + 0.4 * rng.f64()))
        .collect();
    let cells = (0..size - COLUMNS)
        .filter(|node| node % COLUMNS + 1 < COLUMNS)
        .map(|node| [node, node + 1, node + COLUMNS + 1, node + COLUMNS]);
    let halves =
        |[a, b, c, d]: [usize; 4]| if rng.bool() { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] };
    let triangles: Vec<[usize; 3]> = cells.flat_map(halves).collect();
    let electrodes: Vec<usize> =
        (0..ELECTRODES).map(|k| (k / 2 * 9 + 3) * COLUMNS + k % 2 * (COLUMNS - 1) + 1).collect();
    let mut stiffness = BTreeMap::from([((0, 0), 1.0)]);
    for corners in &triangles {
        let sides = [0, 1, 2].map(|k| {
            [0, 1].map(|axis| nodes[corners[(k + 1) % 3]][axis] - nodes[corners[(k + 2) % 3]][axis])
        });
        let area = (sides[0][0] * sides[1][1] - sides[0][1] * sides[1][0]).abs() / 2.0;
        for (a, b) in (0..9)
            .map(|pair| (pair / 3, pair % 3))
            .filter(|&(a, b)| corners[a] >= corners[b] && corners[b] > 0)
        {
            *stiffness.entry((corners[a], corners[b])).or_default() +=
                (sides[a][0] * sides[b][0] + sides[a][1] * sides[b][1]) / (4.0 * area);
        }
    }
    let points: String = nodes.iter().zip(1..).map(|([x, y], tag)| format!("{tag} {x} {y} 0\n")).collect();
    let elements: String = triangles
        .iter()
        .zip(1..)
        .map(|([a, b, c], tag)| format!("{tag} 2 0 {} {} {}\n", a + 1, b + 1, c + 1))
        .collect();
    let entries: String = stiffness
        .iter()
        .map(|((row, column), value)| format!("{} {} {value}\n", row + 1, column + 1))
        .collect();
    let drives: String = (0..ELECTRODES)
        .map(|k| format!("{} {2} 1\n{} {2} -1\n", electrodes[k], electrodes[(k + 1) % ELECTRODES], k + 1))
        .collect();
    let banner = "%%MatrixMarket matrix coordinate real";
    let files = [
        (
            "mesh.msh",
            format!(
                "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{size}\n{points}$EndNodes\n$Elements\n{}\n{elements}$EndElements\n",
                triangles.len()
            ),
        ),
        ("K.mtx", format!("{banner} symmetric\n{size} {size} {}\n{entries}", stiffness.len())),
        ("B.mtx", format!("{banner} general\n{size} {ELECTRODES} {}\n{drives}", 2 * ELECTRODES)),
        ("electrodes.txt", electrodes.iter().map(|node| format!("{node}\n")).collect()),
        ("ground.txt", "1\n".into()),
    ];
    Ok(files.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}
