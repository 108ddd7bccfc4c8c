//! Each example against a plain Rust version of the same job.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::{Named, Scratch, designs_in, example, files_in, on_every_engine, repository, stem};

on_every_engine!(biquad, center, fir, gamma, heat, matvec, prefix_sum, sobel, sor, sor_in_place, wave);

fn random(count: usize, range: std::ops::RangeInclusive<i64>) -> Vec<i64> {
    let mut rng = Rng::with_seed(count as u64 ^ *range.end() as u64);
    (0..count).map(|_| rng.i64(range.clone())).collect()
}

/// The example in each language that has it, or just the file with this name.
fn versions(name: &str) -> Vec<(String, String)> {
    let mut all = designs_in("examples");
    all.retain(|(file, _)| file == name || file.split('.').next() == Some(name));
    assert!(!all.is_empty(), "{name}");
    all
}

fn check(name: &str, engine: &str, inputs: &[Named<i64>], outputs: &[Named<i64>]) {
    for (file, text) in versions(name) {
        Scratch::with(&file, text).expect(&file, engine, inputs, outputs);
    }
}

fn biquad(engine: &str) {
    // A loud square wave makes the filter overshoot into saturation.
    let mut samples = random(4096, -32768..=32767);
    (0..400).for_each(|k| samples[k] = if k / 50 % 2 == 0 { 32767 } else { -32768 });
    let (mut x1, mut x2, mut y1, mut y2) = (0, 0, 0, 0);
    let filtered = samples.iter().map(|&x| {
        let y = ((1105 * x + 2210 * x1 + 1105 * x2 + 18727 * y1 - 6763 * y2) >> 14).clamp(-32768, 32767);
        (x2, x1, y2, y1) = (x1, x, y1, y);
        y
    });
    check("biquad", engine, &[("samples", samples.clone())], &[("filtered", filtered.collect())]);
}

fn center(engine: &str) {
    let samples = random(4096, -32768..=32767);
    let centered =
        samples.chunks(256).flat_map(|block| block.iter().map(|x| x - block.iter().sum::<i64>() / 256));
    check("center", engine, &[("samples", samples.clone())], &[("centered", centered.collect())]);
}

fn fir(engine: &str) {
    const COUNT: usize = 5003;
    let adc = random(COUNT, -32768..=32767);
    // The coefficients change while the signal flows, each at its own moments.
    let coefficient = |tap: usize| {
        random(COUNT, -32768..=32767 - tap as i64)
            .chunks(1200 + 100 * tap)
            .flat_map(|run| vec![run[0]; run.len()])
            .collect::<Vec<_>>()
    };
    let taps: Vec<Vec<i64>> = (0..8).map(coefficient).collect();
    let dac = (0..COUNT)
        .map(|k| {
            ((0..8.min(k + 1)).map(|tap| taps[tap][k] * adc[k - tap]).sum::<i64>() >> 15).clamp(-32768, 32767)
        })
        .collect();
    let inputs: Vec<_> = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"]
        .into_iter()
        .zip(taps)
        .chain([("adc", adc)])
        .collect();
    check("fir", engine, &inputs, &[("dac", dac)]);
}

fn gamma(engine: &str) {
    let linear = random(640 * 480, 0..=255);
    let encoded =
        linear.iter().map(|&x| (255.0 * (x as f64 / 255.0).powf(1.0 / 2.2)).round() as i64).collect();
    check("gamma", engine, &[("linear", linear)], &[("encoded", encoded)]);
}

fn heat(engine: &str) {
    let plate = random(64 * 64, -1_000_000..=1_000_000);
    let mut next = plate.clone();
    for k in (1..63).flat_map(|row| (1..63).map(move |column| 64 * row + column)) {
        next[k] = (plate[k] + plate[k - 1] + plate[k + 1] + plate[k - 64] + plate[k + 64]) / 5;
    }
    let change = next.iter().zip(&plate).map(|(new, old)| (new - old).abs()).max().unwrap();
    check("heat", engine, &[("plate", plate)], &[("next", next), ("change", vec![change])]);
}

fn matvec(engine: &str) {
    let (matrix, vector) = (random(48 * 64, -32768..=32767), random(64, -32768..=32767));
    let product = matrix.chunks(64).map(|row| row.iter().zip(&vector).map(|(a, x)| a * x).sum()).collect();
    check("matvec", engine, &[("A", matrix), ("x", vector)], &[("y", product)]);
}

fn prefix_sum(engine: &str) {
    let counts = random(65536, 0..=65535);
    let totals = counts.iter().scan(0, |total, count| {
        *total += count;
        Some(*total)
    });
    check("prefix_sum", engine, &[("counts", counts.clone())], &[("totals", totals.collect())]);
}

fn sobel(engine: &str) {
    const KERNEL: [[i64; 3]; 3] = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];
    let (width, height) = (1920, 1080);
    let image: Vec<i64> = random(width * height, 0..=255)
        .into_iter()
        .enumerate()
        .map(|(k, x)| if k / width % 7 < 4 { x / 8 } else { x })
        .collect();
    let mut edges = vec![0; image.len()];
    for (y, x) in (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| (y, x))) {
        let (mut across, mut down) = (0, 0);
        for (row, column) in (0..9).map(|cell| (cell / 3, cell % 3)) {
            let pixel = image[(y + row - 1) * width + x + column - 1];
            (across, down) = (across + KERNEL[row][column] * pixel, down + KERNEL[column][row] * pixel);
        }
        edges[y * width + x] = (across.abs() + down.abs()).min(255);
    }
    check("sobel", engine, &[("image", image)], &[("edges", edges)]);
}

fn sor_in_place(engine: &str) {
    let (old, rhs) = (random(4096, -100_000..=100_000), random(4096, -5000..=5000));
    let (mut p, mut error) = (old.clone(), 0);
    for at in (1..15).flat_map(|k| (1..15).flat_map(move |j| (1..15).map(move |i| 256 * k + 16 * j + i))) {
        let neighbours: i64 = [1, 16, 256].iter().map(|step| p[at - step] + p[at + step]).sum();
        let step = (1.5 * (neighbours - rhs[at] - 6 * p[at]) as f64 / 6.0).floor() as i64;
        p[at] += step;
        error += step.abs();
    }
    for (file, output) in [("sor_in_place.tirl", "p"), ("sor_in_place.ty", "next")] {
        check(
            file,
            engine,
            &[("p", old.clone()), ("rhs", rhs.clone())],
            &[(output, p.clone()), ("error", vec![error])],
        );
    }
}

pub fn random_floats(count: usize, seed: u64) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| 2.0 * rng.f32() - 1.0).collect()
}

pub fn check_floats(name: &str, engine: &str, inputs: &[Named<f32>], outputs: &[Named<f32>]) {
    for (file, text) in versions(name) {
        let scratch = Scratch::with(&file, text);
        scratch.run(&format!("tybec run -o out {engine} {}", scratch.supply(inputs))).success();
        for (output, expected) in outputs {
            let text = scratch.read(&format!("out/{output}.csv"));
            let actual = text.lines().skip(1).map(|line| line.parse::<f32>().unwrap().to_bits());
            assert!(actual.eq(expected.iter().map(|x| x.to_bits())), "{file} {engine}: {output}");
        }
    }
}

fn sor(engine: &str) {
    let (p, rhs) = (random_floats(4096, 1), random_floats(4096, 2));
    // Every square is a whole number of these units.
    let (mut next, mut error, unit) = (p.clone(), 0u128, 2f32.powi(-100));
    for at in
        (0..4096).filter(|at| [at % 16, at / 16 % 16, at / 256].iter().all(|index| (1..15).contains(index)))
    {
        let pair = |step: usize| p[at - step] + p[at + step];
        let change = (pair(1) * 0.15 + pair(16) * 0.15 + pair(256) * 0.2 - rhs[at] - p[at]) * 0.9;
        next[at] += change;
        error += (change * change / unit) as u128;
    }
    check_floats(
        "sor",
        engine,
        &[("p", p), ("rhs", rhs)],
        &[("next", next), ("error", vec![error as f32 * unit])],
    );
}

fn wave(engine: &str) {
    let [now, before, courant] = [1, 2, 3].map(|seed| random_floats(48 * 64, seed));
    let step = |at: usize| {
        let u = |by: isize| now.get(at.wrapping_add_signed(by)).copied().unwrap_or(0.0);
        let ring = |d: isize| (u(-d) + u(d)) + (u(-64 * d) + u(64 * d));
        (u(0) * 2.0 - before[at])
            + courant[at] * (ring(1) * (4.0 / 3.0) - ring(2) * (1.0 / 12.0) - u(0) * 5.0)
    };
    let after = (0..now.len()).map(step).collect();
    check_floats(
        "wave",
        engine,
        &[("now", now), ("before", before), ("courant", courant)],
        &[("after", after)],
    );
}

#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn every_example_verifies_and_is_clean() {
    for path in files_in(&repository().join("examples"), "tirl") {
        let scratch = Scratch::with("design.tirl", example(stem(&path)));
        // Icarus, which alone can see an X, gets a size that it can finish.
        let (small, frame) = match stem(&path) {
            "sobel" => ("-D WIDTH=160 -D HEIGHT=5 --frame 160", "--frame 1920"),
            "gamma" | "prefix_sum" | "biquad" => ("-D N=500", ""),
            "sor" => ("-D NX=4 -D NY=3 -D NZ=5", "--fast-math"),
            "wave" => ("-D ROWS=6 -D COLS=7 --fast-math", ""),
            _ => ("", ""),
        };
        scratch.run(&format!("tybec verify design.tirl --top core --simulator icarus {small}")).success();
        scratch
            .run(&format!("tybec verify design.tirl --top core --simulator verilator -o out {frame}"))
            .success();
        scratch.lint("out", "core").unwrap();
    }
}

#[test]
fn a_kernel_costs_no_more_than_its_twin_in_the_ir() {
    let all = designs_in("examples");
    let twins =
        all.iter().filter_map(|(file, _)| file.strip_suffix(".ty")).filter(|name| versions(name).len() == 2);
    assert!(twins.clone().count() >= 8);
    for (name, device) in twins.flat_map(|name| [(name, "ecp5-85f"), (name, "xc7k325t")]) {
        let cost = |(file, text): &(String, String)| {
            Scratch::with(file, text).run(&format!("tybec --cost --json --device {device}")).json()
        };
        let [by_hand, compiled] = [0, 1].map(|nth| cost(&versions(name)[nth]));
        // A float design's stages fall a little differently with any change, which trades LUTs for flip-flops.
        let slack = if name == "sor" { 1.015 } else { 1.0 };
        for (key, slack) in
            [("luts", slack), ("ffs", slack), ("dsps", 1.0), ("brams", 1.0), ("cycles", 1.0), ("ii", 1.0)]
        {
            assert!(
                compiled[key].as_f64().unwrap() <= slack * by_hand[key].as_f64().unwrap(),
                "{name} on {device}: {key}"
            );
        }
    }
}

/// These are our own figures, kept so that a change for the worse is seen. They are not expected values.
#[test]
fn quality_is_frozen() {
    let keys = ["ii", "latency", "cycles", "luts", "ffs", "dsps", "brams"];
    let mut table =
        format!("{:<20}{:<10}{}\n", "example", "device", keys.map(|key| format!("{key:>9}")).concat());
    for ((file, text), device) in
        designs_in("examples").iter().flat_map(|each| [(each, "ecp5-85f"), (each, "xc7k325t")])
    {
        let outcome = Scratch::with(file, text).run(&format!("tybec --cost --json --device {device}"));
        assert_eq!(outcome.stderr, "", "{file}");
        let report = outcome.json();
        writeln!(
            table,
            "{file:<20}{device:<10}{}",
            keys.map(|key| format!("{:>9}", report[key].to_string())).concat()
        )
        .unwrap();
    }
    insta::assert_snapshot!(table);
}
