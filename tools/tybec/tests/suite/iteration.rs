//! `--iterations`, `--chain` and `--until`, and where the data lives.

use crate::support::{Scratch, example, kernel, on_every_engine};

on_every_engine!(heat_settles_as_a_plain_loop_does);

const ROWS: usize = 6;
const COLS: usize = 7;

/// The plate and its largest change, after each sweep.
fn sweeps(plate: Vec<i64>) -> impl Iterator<Item = (Vec<i64>, i64)> {
    let sweep = |(plate, _): &(Vec<i64>, i64)| {
        let mut next = plate.clone();
        for k in (1..ROWS - 1).flat_map(|row| (1..COLS - 1).map(move |column| COLS * row + column)) {
            next[k] = (plate[k] + plate[k - 1] + plate[k + 1] + plate[k - COLS] + plate[k + COLS]) / 5;
        }
        let change = next.iter().zip(plate).map(|(new, old)| (new - old).abs()).max()?;
        Some((next, change))
    };
    std::iter::successors(Some((plate, 0)), sweep)
}

fn heat_settles_as_a_plain_loop_does(engine: &str) {
    let scratch = Scratch::with("design.tirl", example("heat"));
    let plate: Vec<i64> = (0..(ROWS * COLS) as i64).map(|k| k * k * 7919 % 100_000 - 50_000).collect();
    let history: Vec<_> = sweeps(plate.clone()).take(61).collect();
    let settled = (6..60).step_by(6).find(|&sweep| history[sweep].1 <= 200).unwrap();
    assert!(history[settled - 1].1 <= 200, "a test after every sweep would stop sooner");
    let until = "--iterations 60 --until change<200.5 --check-every 6";
    let cases = [
        ("--iterations 5".to_string(), 5),
        ("--chain 3 --lanes 4".into(), 3),
        ("--iterations 6 --until change<0 --check-every 2 --chain 2".into(), 6),
        (until.into(), settled),
        (format!("{until} --chain 3 --lanes 2"), settled),
        (format!("{until} --chain 2 --lanes 5 --shell onchip"), settled),
    ];
    for (flags, sweeps) in cases {
        let (next, change) = history[sweeps].clone();
        let arguments = format!("-D ROWS={ROWS} -D COLS={COLS} {engine} {flags}");
        scratch.expect(
            "design.tirl",
            &arguments,
            &[("plate", plate.clone())],
            &[("next", next), ("change", vec![change])],
        );
    }
}

#[test]
fn the_test_is_on_the_number_as_written_and_run_says_how_it_ended() {
    let body = "fix_i4f4 %y = add fix_i4f4 %x, 0.25";
    let scratch = Scratch::with("design.tirl", kernel(1, &[("x", "fix_i4f4")], &[("y", "fix_i4f4")], body));
    let cases = [("y>1", 5), ("y>=1", 4), ("y>=1.01", 5), ("y>0.99", 4), ("y<0.251", 1), ("y<=0.25", 1)];
    let ending =
        |test: &str| scratch.run(&format!("tybec run --in x=0 --iterations 9 --until {test}")).stderr;
    for (test, sweeps) in cases {
        assert!(ending(test).starts_with(&format!("converged after {sweeps} sweep")), "{test}");
    }
    assert_eq!(ending("y<0.25"), "did not converge in 9 sweeps\n");
}

#[test]
fn options_that_cannot_hold_are_refused() {
    let cases = [
        ("sor", "--iterations 2", "as in `--feed next=p`"),
        ("sor", "--feed nxt=p", "did you mean `next`?"),
        ("sor", "--feed error=p", "cannot feed `p`"),
        ("sor", "--feed next=p,next=rhs", "names `next` twice"),
        ("heat", "--iterations 10 --chain 4", "make `--iterations` a multiple"),
        ("heat", "--iterations 8 --chain 4 --until change<1", "make `--check-every` a multiple"),
        ("heat", "--iterations 8 --until next<1", "`next` has 4096"),
        ("heat", "--iterations 8 --until change<1e9", "outside the range"),
        ("heat", "--iterations 8 --until change<small", "`small` is not a number"),
        ("matvec", "--chain 2", "nothing can feed"),
        ("fir", "--iterations 2", "endless stream cannot be iterated"),
        ("fir", "--shell onchip", "cannot be kept on chip"),
        ("heat", "--shell onchip --no-stall", "no stream ports"),
        ("heat", "--shell onchip --data host --board kc705", "keeps the data on the chip"),
        ("heat", "--data dram", "needs a board"),
        ("heat", "--data dram --board icebreaker", "has no DRAM"),
    ];
    for (name, flags, words) in cases {
        let fault = Scratch::with("design.tirl", example(name)).run(&format!("tybec --cost {flags}")).fault();
        assert!(fault.contains(words), "{flags}: {fault}");
    }
}

#[test]
fn throughput_follows_from_where_the_data_lives() {
    let text = "define void @main() { %x = alloca [100000 x i32] %y = alloca [100000 x i32]
        %s = streamread i32, i32* %x, !tir.stream.stride !STRIDE, !tir.stream.size !1000  i32 %t = not i32 %s
        streamwrite i32 %t, i32* %y, !tir.stream.stride !STRIDE, !tir.stream.size !1000 }";
    let scratch = Scratch::with("design.tirl", text);
    let board = "format = 1\nname = 'b'\nsource = ''\ndevice = 'xc7k325t'\nhost_gb_s = 0.008\ndram_gb_s = 0.08\nburst_bytes = 32";
    scratch.write("board.toml", board);
    let rate = |stride: u32, flags: &str| {
        let report =
            scratch.run(&format!("tybec --cost --json --board board.toml -D STRIDE={stride} {flags}")).json();
        (report["limit"].as_str().unwrap().to_string(), report["ewgt"].as_f64().unwrap().round())
    };
    // A pass moves 8,000 bytes, or as many times more as the stride is, up to a burst for each element.
    assert_eq!(rate(1, ""), ("dram".into(), 10_000.0));
    assert_eq!(rate(1, "--data host"), ("host".into(), 1000.0));
    assert_eq!(rate(1, "--chain 5"), ("dram".into(), 50_000.0));
    assert_eq!([2, 8, 100].map(|stride| rate(stride, "").1), [5000.0, 1250.0, 1250.0]);
    assert_eq!(rate(1, "--configurations 2 --reconfiguration-time 0.0009").1, 500.0);
    assert_eq!(rate(1, "--data onchip").0, "compute");
}
