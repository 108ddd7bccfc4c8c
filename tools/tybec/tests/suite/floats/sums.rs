//! The exact sum against a sum of big integers, rounded by the standard library's parser.

use fastrand::Rng;
use tybec::edgy_float;
use tybec_driver::ir::{Format, Int};

use crate::support::{Scratch, on_every_engine};

on_every_engine!(is_exact_and_rounded_once);

/// Every binary64 is a whole number of units of 2^-1074.
const PLACES: usize = 1074;

/// As decimal text with every digit.
fn exact_sum(group: &[f64]) -> String {
    let special: f64 = group.iter().filter(|x| !x.is_finite()).sum();
    if special != 0.0 {
        return special.to_string();
    }
    let units = |x: &f64| format!("{x:.PLACES$}").replace('.', "").parse::<Int>().unwrap();
    format!("{}e-{PLACES}", group.iter().map(units).sum::<Int>())
}

fn is_exact_and_rounded_once(engine: &str) {
    let mut rng = Rng::with_seed(3);
    let shapes = [
        (Format::BINARY32, 1, 100),
        (Format::BINARY32, 5, 400),
        (Format::BINARY32, 1500, 20),
        (Format::BINARY64, 6, 100),
    ];
    for (format, size, clock) in shapes {
        let (ty, count) = (format.ty(), if size > 100 { 2 * size } else { 150 * size });
        let mut values: Vec<f64> = Vec::new();
        while values.len() < count {
            let next = match values[values.len() / size * size..] {
                // Large terms that cancel leave only the small ones.
                [.., earlier, _] if rng.u8(..3) == 0 => -earlier,
                _ => format.to_f64(edgy_float(&mut rng, format)),
            };
            values.extend(Some(next).filter(|next| size < 100 || next.abs() < 1e30));
        }
        let design = format!(
            "define void @main() {{
              @x = alloca [{count} x {ty}]  %x = streamread {ty}, {ty}* @x
              {ty} %s = add {ty} %x, %s, !tir.reduction.size !{size}
              @s = alloca [{} x {ty}]  streamwrite {ty} %s, {ty}* @s }}",
            count / size
        );
        let scratch = Scratch::with("design.tirl", design);
        let data = scratch.supply(&[("x", values.iter().map(|x| format!("{x:e}")).collect())]);
        let printed = scratch.run(&format!("tybec run {data} {engine} --clock {clock}")).success();
        let bits = |text: &str| {
            let real = if format == Format::BINARY32 {
                text.parse::<f32>().unwrap().into()
            } else {
                text.parse::<f64>().unwrap()
            };
            (!real.is_nan()).then(|| real.to_bits())
        };
        assert_eq!(printed.lines().count(), 1 + count / size);
        for (line, group) in printed.lines().skip(1).zip(values.chunks(size)) {
            assert_eq!(bits(line), bits(&exact_sum(group)), "{engine}: {ty} {group:?} gives {line}");
        }
    }
}
