//! Seeded kernels to fit the model to: a few operations of one type on streams, their neighbours and constants.

use std::fmt::Write;

use fastrand::Rng;

use super::corpus::Sample;

/// Each with its operations, of which the first few are the likeliest, and how many a kernel may have.
const KINDS: [(&[&str], &[&str], usize); 4] = [
    (
        &["i12", "ui16", "i20", "i32", "i48"],
        &["add", "sub", "mul", "max", "select", "abs", "xor", "min", "shr", "and", "div"],
        22,
    ),
    (
        &["fix_i4f12", "fix_i8f16", "ufix_i2f8", "fix_i10f20"],
        &["add", "mul", "sub", "max", "select", "abs", "sqrt", "div"],
        16,
    ),
    (
        &["float16", "bfloat16", "float_e6m12", "float_e5m6"],
        &["add", "mul", "sub", "max", "select", "sqrt", "div"],
        7,
    ),
    (&["float32", "float24", "float_e9m30"], &["add", "mul", "sub", "fma", "min", "div"], 6),
];

pub fn random(seed: u64) -> Sample {
    let mut rng = Rng::with_seed(seed);
    let (types, operations, most) = KINDS[seed as usize % KINDS.len()];
    let (ty, row) = (types[rng.usize(..types.len())], [12, 30, 100, 640][rng.usize(..4)]);
    let (count, is_float, is_real) = (row * 24, ty.contains("float"), ty.contains('f'));
    let mut text = String::from("define void @main() {\n");
    let mut line = |line: String| writeln!(text, "  {line}").expect("writing to memory succeeds");
    let (inputs, mut values) = (rng.usize(2..5), Vec::new());
    for input in 0..inputs {
        line(format!("%m{input} = alloca [{count} x {ty}]  %x{input} = streamread {ty}, {ty}* %m{input}"));
        values.push(format!("%x{input}"));
    }
    for (nth, by) in [1, -1, row, -row].into_iter().enumerate().take([0, 0, 2, 4][rng.usize(..4)]) {
        line(format!("{ty} %n{nth} = offstream %x0, !tir.stream.offset !{by}"));
        values.push(format!("%n{nth}"));
    }
    // The oldest unread value is always an operand, so that nearly all of them count.
    for nth in 0..rng.usize(most / 3..=most) {
        let (a, mut b) = (values[nth].clone(), values[rng.usize(nth + 1..values.len())].clone());
        if rng.u8(..4) == 0 {
            b = if is_real { format!("{:.4}", 0.1 + 1.8 * rng.f64()) } else { rng.u32(3..2000).to_string() };
        }
        let right = match operations[rng.usize(..operations.len()).min(rng.usize(..operations.len()))] {
            "select" => {
                line(format!("i1 %c{nth} = icmp lt {ty} {b}, {}", values[values.len() - 1]));
                format!("select i1 %c{nth}, {ty} {a}, {ty} {b}")
            }
            unary @ ("abs" | "sqrt") => format!("{unary} {ty} {a}"),
            "fma" => format!("fma {ty} {a}, {b}, {}", values[values.len() - 1]),
            binary => format!("{binary} {ty} {a}, {b}"),
        };
        line(format!("{ty} %v{nth} = {right}"));
        values.push(format!("%v{nth}"));
    }
    for (nth, value) in values.iter().rev().take(rng.usize(1..4)).enumerate() {
        let (mut value, mut size) = (value.clone(), count);
        if nth > 0 && rng.u8(..3) == 0 {
            line(format!(
                "{ty} %r{nth} = {} {ty} {value}, %r{nth}, !tir.reduction.size !{row}",
                ["add", "max"][rng.usize(..2)]
            ));
            (value, size) = (format!("%r{nth}"), count / row);
        }
        line(format!("%y{nth} = alloca [{size} x {ty}]  streamwrite {ty} {value}, {ty}* %y{nth}"));
    }
    let mut flags = vec![format!("--clock={}", [60, 80, 100, 100, 100, 120][rng.usize(..6)])];
    flags.extend((rng.u8(..3) == 0).then(|| "--no-stall".into()));
    flags.extend((is_float && rng.bool()).then(|| "--fast-math".into()));
    Sample { name: format!("kernel {seed}"), text: text + "}\n", flags }
}
