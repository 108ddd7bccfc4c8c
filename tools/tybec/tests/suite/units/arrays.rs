//! Random problems on random platforms. In these builds, every schedule is also replayed by the checker.

use fastrand::Rng;

use crate::random::seeds;
use crate::support::{Scratch, example};

const BINARY: [&str; 8] = ["add", "add", "sub", "mul", "mul", "min", "max", "div"];

/// A wide split, random operations of two types, and a wide merge, with the flags and the platform to build it by.
fn case(seed: u64) -> (Scratch, String) {
    let mut rng = Rng::with_seed(seed);
    let (lanes, width, outputs) = ([1, 1, 2, 3][rng.usize(..4)], rng.usize(32..40), rng.usize(2..9));
    let (count, types) = (
        lanes * rng.usize(1..3),
        [["float_e4m3", "float16"][rng.usize(..2)], ["i7", "ui12", "fix_i3f3"][rng.usize(..3)]],
    );
    let [main, other] = types;
    let mut values = [(0..width).map(|nth| format!("%x{nth}")).collect::<Vec<_>>(), vec!["%n".into()]];
    let mut text = format!(
        "define void @main() {{\n%a = alloca [{} x {main}]\n%b = alloca [{count} x {other}]\n%unused = alloca [{} x i3]
        %y = alloca [{} x {main}]\n%z = alloca [{count} x {other}]\n%x = streamread {main}, {main}* %a
        %n = streamread {other}, {other}* %b\n%u = streamread i3, i3* %unused\n{main} <{}> = split {main} %x to <{width} x {main}>\n",
        count * width,
        count * rng.usize(1..90),
        count * outputs,
        values[0].join(", ")
    );
    for nth in 0..rng.usize(5..150) {
        let (side, kind) = (usize::from(rng.u8(..5) == 0), rng.u8(..10));
        let (ty, operation) = (types[side], BINARY[rng.usize(..BINARY.len())]);
        let mut pick = |side: usize, may_be_constant: bool| match rng.u8(..8) {
            0 if may_be_constant => rng.u8(1..4).to_string(),
            1..4 => values[side][values[side].len() - 1].clone(),
            _ => values[side][rng.usize(..values[side].len())].clone(),
        };
        let (a, b, c) = (pick(side, false), pick(side, true), pick(side, true));
        text += &match kind {
            0 => format!("{ty} %v{nth} = neg {ty} {a}\n"),
            1 => format!("{ty} %v{nth} = convert {} {}\n", types[1 - side], pick(1 - side, false)),
            2..5 => format!("{ty} %v{nth} = fma {ty} {a}, {b}, {c}\n"),
            _ => format!("{ty} %v{nth} = {operation} {ty} {a}, {b}\n"),
        };
        values[side].push(format!("%v{nth}"));
    }
    let last = values[0]
        .iter()
        .rev()
        .take(outputs - 1)
        .chain([&values[0][0]])
        .cloned()
        .collect::<Vec<_>>()
        .join(", ");
    text += &format!(
        "%s = merge <{outputs} x {main}> <{last}> to {main}\nstreamwrite {main} %s, {main}* %y
        {other} %t = mul {other} {}, %n\nstreamwrite {other} %t, {other}* %z\n}}\n",
        values[1][values[1].len() - 1]
    );
    let scratch = Scratch::with("core.tirl", text);
    let choices = [
        format!("buses = {}", rng.u8(1..7)),
        format!("window = {}", 8 << rng.u8(..3)),
        format!("read_ports = {}", rng.u8(2..4)),
        format!("bus_latency = {}", rng.u8(1..5)),
        format!("latency = {{ multiply_add = {} }}", rng.u8(1..12)),
    ];
    scratch.write(
        "platform.toml",
        choices
            .into_iter()
            .filter(|_| rng.bool())
            .fold("format = 1\n".to_string(), |all, line| all + &line + "\n"),
    );
    let extra =
        ["", "--shell onchip", "--device xc7a100t", "--device ice40-up5k", "-O0 --reset-low"][rng.usize(..5)];
    (scratch, format!("--platform platform.toml --units {} --lanes {lanes} {extra}", rng.u8(1..5)))
}

#[test]
fn random_schedules_keep_to_their_platforms_and_bounds() {
    for seed in seeds(0..40) {
        let (scratch, flags) = case(seed);
        let cost = scratch.run(&format!("tybec --cost --json {flags}")).json();
        assert!(
            cost["program_bits"].as_u64() > Some(0)
                && cost["lower_bound"].as_u64() <= cost["cycles"].as_u64(),
            "seed {seed}: {cost}"
        );
    }
}

#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn random_arrays_agree_in_icarus() {
    for seed in seeds(0..8) {
        let (scratch, flags) = case(seed);
        let outcome = scratch.run(&format!("tybec verify -o out --simulator icarus {flags}")).result();
        assert_eq!(outcome.and_then(|_| scratch.lint("out", "core")), Ok(()), "seed {seed}: {flags}");
    }
}

#[test]
fn a_platform_that_is_too_small_or_faulty_is_named() {
    let scratch = Scratch::with("disc.msh", example("eit/disc.msh"));
    scratch.write("at.txt", "1 9");
    let cost = "tybec eit disc.msh --electrodes at.txt --ground 17 --type float16 --cost --units 2 --platform p.toml";
    for (line, flags, message) in [
        ("memory_depth = 16", "", "local memories of 16 words"),
        ("program_bits = 1000", "", "has room for 1000"),
        ("window = 12", "", "p.toml:2:1"),
        ("busses = 2", "", "unknown field `busses`"),
        ("", "--count 3 --lanes 2", "2 lanes cannot share out 3 problems"),
    ] {
        scratch.write("p.toml", format!("format = 1\n{line}\n"));
        let fault = scratch.run(&format!("{cost} {flags}")).fault();
        assert!(fault.contains(message), "{fault}");
    }
}
