//! The examples that are only in `.ty`, each against a plain Rust version.

use crate::examples::{check_floats, random_floats};
use crate::support::{Scratch, example, on_every_engine};

on_every_engine!(cordic, coriolis, nbody, shallow_water, sor_paper, sor_red_black);

/// Rounded once. Every term must be a whole number of these units.
fn exact_sum(terms: impl Iterator<Item = f32>) -> f32 {
    let unit = 2f32.powi(-90);
    terms.map(|term| (term / unit) as i128).sum::<i128>() as f32 * unit
}

fn sor_paper(engine: &str) {
    let (km, jm, im) = (4, 5, 6);
    let [start, rhs, cn1] = [1, 2, 3].map(|seed| random_floats(km * jm * im, seed));
    let [cn2l, cn2s, cn3l, cn3s, cn4l, cn4s] =
        [(im, 4), (im, 5), (jm, 6), (jm, 7), (km, 8), (km, 9)].map(|(count, seed)| {
            random_floats(count, seed).iter().map(|weight| weight / 4.0).collect::<Vec<_>>()
        });
    let (mut p, mut error, mut sweeps) = (start.clone(), f32::MAX, 0);
    while error >= 1e-6 {
        let (old, mut squares) = (p.clone(), Vec::new());
        for (k, j, i) in
            (1..km - 1).flat_map(|k| (1..jm - 1).flat_map(move |j| (1..im - 1).map(move |i| (k, j, i))))
        {
            let at = (k * jm + j) * im + i;
            let around = cn2l[i] * old[at + 1]
                + cn2s[i] * old[at - 1]
                + cn3l[j] * old[at + im]
                + cn3s[j] * old[at - im];
            let around = around + cn4l[k] * old[at + jm * im] + cn4s[k] * old[at - jm * im];
            let step = 0.9 * (cn1[at] * (around - rhs[at]) - old[at]);
            p[at] += step;
            squares.push(step * step);
        }
        (error, sweeps) = (exact_sum(squares.into_iter()), sweeps + 1);
    }
    assert!((3..100).contains(&sweeps));
    let names = ["p", "rhs", "cn1", "cn2l", "cn2s", "cn3l", "cn3s", "cn4l", "cn4s"];
    let inputs: Vec<_> =
        names.into_iter().zip([start, rhs, cn1, cn2l, cn2s, cn3l, cn3s, cn4l, cn4s]).collect();
    let flags = format!("{engine} -D KM={km} -D JM={jm} -D IM={im} --clock 30");
    check_floats("sor_paper", &flags, &inputs, &[("next", p), ("error", vec![error])]);
}

fn sor_red_black(engine: &str) {
    let (rows, columns) = (7, 10);
    let [start, rhs] = [1, 2].map(|seed| random_floats(rows * columns, seed));
    let mut p = start.clone();
    for (colour, r) in [0, 1].into_iter().flat_map(|colour| (1..rows - 1).map(move |r| (colour, r))) {
        for at in (1..columns - 1).filter(|c| (r + c) % 2 == colour).map(|c| r * columns + c) {
            p[at] +=
                1.5 * ((p[at - columns] + p[at + columns] + p[at - 1] + p[at + 1] - rhs[at]) / 4.0 - p[at]);
        }
    }
    let change = p.iter().zip(&start).map(|(new, old)| (new - old).abs()).fold(0.0, f32::max);
    let flags = format!("{engine} -D ROWS={rows} -D COLS={columns}");
    check_floats(
        "sor_red_black",
        &flags,
        &[("p", start), ("rhs", rhs)],
        &[("next", p), ("change", vec![change])],
    );
}

fn shallow_water(engine: &str) {
    let (rows, columns) = (5, 7);
    let start = [1, 2, 3].map(|seed| random_floats(rows * columns, seed));
    let [mut eta, mut u, mut v] = start.clone();
    let beside = |at: usize, by: usize| at - at % columns + (at + by) % columns;
    for _ in 0..4 {
        for at in 0..rows * columns {
            u[at] -= 0.0981 * (eta[beside(at, 1)] - eta[at]);
            v[at] = eta.get(at + columns).map_or(0.0, |south| v[at] - 0.0981 * (south - eta[at]));
        }
        for at in 0..rows * columns {
            let north = at.checked_sub(columns).map_or(0.0, |north| v[north]);
            eta[at] -= 0.1 * ((u[at] - u[beside(at, columns - 1)]) + (v[at] - north));
        }
    }
    let inputs: Vec<_> = ["eta", "u", "v"].into_iter().zip(start).collect();
    let flags = format!("{engine} -D ROWS={rows} -D COLS={columns} --iterations 4 --clock 30");
    check_floats("shallow_water", &flags, &inputs, &[("next_eta", eta), ("next_u", u), ("next_v", v)]);
}

fn coriolis(engine: &str) {
    let [u, v, x, y] = [1, 2, 3, 4].map(|seed| random_floats(64, seed));
    let each = |formula: &dyn Fn(usize) -> f32| (0..64).map(formula).collect::<Vec<_>>();
    let un = each(&|k| (u[k] * 0.999013 - v[k] * 0.062832) / 1.000987);
    let vn = each(&|k| (v[k] * 0.999013 + u[k] * 0.062832) / 1.000987);
    let (xn, yn) = (each(&|k| x[k] + un[k] * 432.0 / 1000.0), each(&|k| y[k] + vn[k] * 432.0 / 1000.0));
    check_floats(
        "coriolis",
        engine,
        &[("u", u), ("v", v), ("x", x), ("y", y)],
        &[("un", un), ("vn", vn), ("xn", xn), ("yn", yn)],
    );
}

fn nbody(engine: &str) {
    let [x, y, mass] = [1, 2, 3].map(|seed| random_floats(9, seed));
    let along = |axis: &[f32]| -> Vec<f32> {
        let pull = |i: usize, j: usize| {
            let square = (x[j] - x[i]).powi(2) + (y[j] - y[i]).powi(2) + 0.01;
            mass[j] / (square * square.sqrt()) * (axis[j] - axis[i])
        };
        (0..9).map(|i| exact_sum((0..9).map(|j| pull(i, j)))).collect()
    };
    let outputs = [("ax", along(&x)), ("ay", along(&y))];
    check_floats("nbody", &format!("{engine} -D N=9"), &[("x", x), ("y", y), ("mass", mass)], &outputs);
}

/// Each of 16 steps may lose a last place, and the angle is left within 2^-15.
fn cordic(engine: &str) {
    let [x, y, angle] = [(1, 1.0), (2, 1.0), (3, 1.57)]
        .map(|(seed, scale)| random_floats(256, seed).iter().map(|value| value * scale).collect::<Vec<_>>());
    let scratch = Scratch::with("cordic.ty", example("cordic.ty"));
    let data = scratch.supply(&[("x", x.clone()), ("y", y.clone()), ("angle", angle.clone())]);
    let table = scratch.run(&format!("tybec run {engine} {data}")).success();
    assert_eq!(table.lines().count(), 257);
    for (k, row) in table.lines().skip(1).enumerate() {
        let (sin, cos) = angle[k].sin_cos();
        let errors = row
            .split(',')
            .zip([x[k] * cos - y[k] * sin, x[k] * sin + y[k] * cos])
            .map(|(got, wanted)| got.parse::<f32>().unwrap() - wanted);
        assert!(errors.map(f32::abs).fold(0.0, f32::max) < 2e-4, "{k}: {row}");
    }
}
