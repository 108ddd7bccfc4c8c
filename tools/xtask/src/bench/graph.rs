//! Random graphs of 32-bit operations, every one of which reaches the output.

use std::fmt::Write;

const INPUTS: usize = 16;
const ELEMENTS: usize = 256;

pub struct Shape {
    pub name: &'static str,
    ty: &'static str,
    operations: &'static [&'static str],
    /// How far back an operand may be.
    reach: usize,
}

const ARITHMETIC: &[&str] = &["add", "sub", "mul", "and", "or", "xor"];
const MIXED: &[&str] = &["add", "sub", "mul", "and", "or", "xor", "shl", "shr", "min", "max"];

pub const SHAPES: [Shape; 3] = [
    Shape { name: "deep", ty: "i32", operations: ARITHMETIC, reach: 64 },
    Shape { name: "wide", ty: "i32", operations: ARITHMETIC, reach: usize::MAX },
    Shape { name: "wide, with shifts", ty: "i32", operations: MIXED, reach: usize::MAX },
];

pub const FLOAT_SHAPES: [Shape; 2] = [
    Shape { name: "add sub mul", ty: "float32", operations: &["add", "sub", "mul"], reach: 64 },
    Shape { name: "add sub mul div", ty: "float32", operations: &["add", "sub", "mul", "div"], reach: 64 },
];

pub fn random(shape: &Shape, operations: usize) -> String {
    let (mut rng, mut text) =
        (fastrand::Rng::with_seed(operations as u64), String::from("define void @main() {\n"));
    let ty = shape.ty;
    let mut line =
        |line: std::fmt::Arguments| writeln!(text, "  {line}").expect("writing to memory succeeds");
    for input in 0..INPUTS {
        line(format_args!(
            "%m{input} = alloca [{ELEMENTS} x {ty}]\n  %v{input} = streamread {ty}, {ty}* %m{input}"
        ));
    }
    // Operands are taken from the values that nothing reads yet, as fast as it takes to use them all up.
    let mut unread: Vec<usize> = (0..INPUTS).collect();
    let end = INPUTS + operations;
    for value in INPUTS..end {
        let most_unread = (end - value).min(shape.reach / 2).min(operations / 16 + 1);
        let mut operand = |must_be_unread: bool| match must_be_unread && !unread.is_empty() {
            true => unread.swap_remove(rng.usize(..unread.len())),
            false => value - 1 - rng.usize(..value.min(shape.reach)),
        };
        let (a, b) = (operand(true), operand(false));
        let (a, b) = match unread.len().cmp(&most_unread.saturating_sub(1)) {
            std::cmp::Ordering::Less if rng.bool() => {
                unread.push(a);
                (value - 1 - rng.usize(..value.min(shape.reach)), b)
            }
            std::cmp::Ordering::Greater => (a, unread.swap_remove(rng.usize(..unread.len()))),
            _ => (a, b),
        };
        // With equal operands, most operations would fold away.
        let operation = if a == b { "mul" } else { shape.operations[rng.usize(..shape.operations.len())] };
        line(format_args!("{ty} %v{value} = {operation} {ty} %v{a}, %v{b}"));
        unread.push(value);
    }
    line(format_args!("%out = alloca [{ELEMENTS} x {ty}]\n  streamwrite {ty} %v{}, {ty}* %out", end - 1));
    text + "}\n"
}
