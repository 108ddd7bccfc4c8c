//! binary32 and binary64 against this machine's own, and other formats against LLVM's software floats.

use fastrand::Rng;
use rustc_apfloat::ieee::{BFloat, Half, Quad};
use rustc_apfloat::{Float, Round};
use tybec::edgy_float;
use tybec_driver::ir::{Format, Type};

use super::{Engine, Operation, cases, check, operation};
use crate::support::on_every_engine;

const BATCH: usize = 100_000;

/// A statement, and its result for three operands.
type Rounding<F> = (&'static str, fn(F, F, F) -> F);

/// Edge cases, with many whose sum cancels or whose product is near the ends of the range.
fn operands(rng: &mut Rng, format: Format, count: usize) -> Vec<[u128; 3]> {
    let all = u128::MAX >> (128 - format.ty().bits());
    let case = |_| {
        let [a, mut b, mut c] = [(); 3].map(|()| edgy_float(rng, format));
        let mut near =
            |bits: u128| bits.wrapping_add_signed(rng.i128(-2..=2) << rng.u32(..=format.fraction)) & all;
        let (x, y) = (format.to_f64(a), format.to_f64(b));
        let least_normal = format.to_f64(1 << format.fraction);
        match c % 11 {
            0 => b = near(a) ^ format.sign(b % 2 == 0),
            1 => b = near(format.nearest(least_normal / x)),
            2 => b = near(format.nearest(x / least_normal)),
            3 => b = near(format.nearest(format.to_f64(format.infinity(false) - 1) / x)),
            4 | 5 => c = near(format.nearest(-x * y)),
            _ => {}
        }
        [a, b, c]
    };
    (0..count).map(case).collect()
}

macro_rules! on_host {
    ($name:ident, $float:ty, $format:expr, $other:ty, $other_format:expr) => {
        fn $name(flushed: bool) -> Vec<Operation<'static>> {
            let real = |bits: u128| <$float>::from_bits(bits as _);
            let flush = move |x: $float| if flushed && x.is_subnormal() { x * 0.0 } else { x };
            let rounding: [Rounding<$float>; 12] = [
                ("add T %a, %b", |a, b, _| a + b),
                ("sub T %a, %b", |a, b, _| a - b),
                ("mul T %a, %b", |a, b, _| a * b),
                ("div T %a, %b", |a, b, _| a / b),
                ("rem T %a, %b", |a, b, _| a % b),
                ("sqrt T %a", |a, _, _| a.sqrt()),
                ("fma T %a, %b, %c", |a, b, c| a.mul_add(b, c)),
                ("mul T %a, %a", |a, _, _| a * a),
                ("mul T %a, 0.1", |a, _, _| a * 0.1),
                ("mul T %a, -1000", |a, _, _| a * -1000.0),
                ("div T %a, 3", |a, _, _| a / 3.0),
                ("div T %a, 9.81", |a, _, _| a / 9.81),
            ];
            let define = |(text, result): Rounding<$float>| {
                operation($format.ty(), text, move |case| {
                    let [a, b, c] = case.map(|bits| flush(real(bits)));
                    Some(flush(result(a, b, c)))
                        .filter(|x| !x.is_nan())
                        .unwrap_or(<$float>::NAN.abs())
                        .to_bits()
                        .into()
                })
            };
            let extreme = move |name: &str, winner| {
                operation($format.ty(), format!("{name} T %a, %b"), move |[a, b, _]| {
                    match (real(a), real(b)) {
                        (x, y) if x.is_nan() => {
                            if y.is_nan() {
                                <$float>::NAN.abs().to_bits().into()
                            } else {
                                b
                            }
                        }
                        (x, y) => {
                            if y.is_nan() || x.total_cmp(&y) == winner {
                                a
                            } else {
                                b
                            }
                        }
                    }
                })
            };
            let others = [
                extreme("min", std::cmp::Ordering::Less),
                extreme("max", std::cmp::Ordering::Greater),
                operation($format.ty(), "neg T %a", move |[a, ..]| (-real(a)).to_bits().into()),
                operation($format.ty(), "abs T %a", move |[a, ..]| real(a).abs().to_bits().into()),
                operation(Type::BIT, "icmp lt T %a, %b", move |[a, b, _]| (real(a) < real(b)).into()),
                operation(Type::BIT, "icmp ge T %a, %b", move |[a, b, _]| (real(a) >= real(b)).into()),
                operation(Type::BIT, "icmp ne T %a, %b", move |[a, b, _]| (real(a) != real(b)).into()),
                operation(Type::signed(32), "convert T %a", move |[a, ..]| real(a) as i32 as u128),
                operation(Type::unsigned(8), "convert T %a", move |[a, ..]| real(a) as u8 as u128),
                operation(Type::signed(64), "convert T %a, !nearest", move |[a, ..]| {
                    real(a).round_ties_even() as i64 as u128
                }),
                operation($other_format.ty(), "convert T %a", move |[a, ..]| {
                    if real(a).is_nan() { <$other>::NAN.abs() } else { real(a) as $other }.to_bits().into()
                }),
            ];
            rounding.into_iter().map(define).chain(others.into_iter().filter(|_| !flushed)).collect()
        }
    };
}

on_host!(binary32, f32, Format::BINARY32, f64, Format::BINARY64);
on_host!(binary64, f64, Format::BINARY64, f32, Format::BINARY32);

/// Each operation is a design of its own, so that the narrow ones are evaluated in machine words.
fn check_in_batches(format: Format, operations: &[Operation], usual: usize, flags: &str) {
    let (mut rng, count) = (Rng::with_seed(format.fraction.into()), cases(usual));
    for start in (0..count).step_by(BATCH) {
        let operands = operands(&mut rng, format, BATCH.min(count - start));
        operations.chunks(1).for_each(|one| check(format.ty(), one, &operands, flags, Engine::InProcess));
    }
}

#[test]
fn binary32_is_the_hosts() {
    check_in_batches(Format::BINARY32, &binary32(false), 50_000, "");
}

#[test]
fn binary64_is_the_hosts() {
    check_in_batches(Format::BINARY64, &binary64(false), 10_000, "");
}

#[test]
fn a_lone_operation_loses_only_subnormals_to_fusing() {
    check_in_batches(Format::BINARY32, &binary32(true), 50_000, "--fast-math");
}

#[test]
fn whole_numbers_convert_as_on_the_host() {
    let (mut rng, count) = (Rng::with_seed(64), cases(50_000));
    let operations = [
        operation(Format::BINARY32.ty(), "convert T %a", |[a, ..]| (a as i64 as f32).to_bits().into()),
        operation(Format::BINARY64.ty(), "convert T %a", |[a, ..]| (a as i64 as f64).to_bits().into()),
    ];
    for start in (0..count).step_by(BATCH) {
        // Low zeros make ties.
        let mut whole =
            |_| [((rng.i64(..) >> rng.u32(..64) << rng.u32(..40)) + rng.i64(0..=1)) as u64 as u128; 3];
        let operands: Vec<_> = (0..BATCH.min(count - start)).map(&mut whole).collect();
        check(Type::signed(64), &operations, &operands, "", Engine::InProcess);
    }
}

fn in_software<F: Float + 'static>(format: Format) -> Vec<Operation<'static>> {
    let rounding: [Rounding<F>; 5] = [
        ("add T %a, %b", |a, b, _| (a + b).value),
        ("mul T %a, %b", |a, b, _| (a * b).value),
        ("div T %a, %b", |a, b, _| (a / b).value),
        ("rem T %a, %b", |a, b, _| a.c_fmod(b).value),
        ("fma T %a, %b, %c", |a, b, c| a.mul_add_r(b, c, Round::NearestTiesToEven).value),
    ];
    let define = |(text, result): Rounding<F>| {
        operation(format.ty(), text, move |case| {
            let [a, b, c] = case.map(F::from_bits);
            Some(result(a, b, c)).filter(|x| !x.is_nan()).unwrap_or(F::NAN).to_bits()
        })
    };
    rounding.into_iter().map(define).collect()
}

#[test]
fn other_formats_are_llvms() {
    let bfloat = Format { exponent: 8, fraction: 7 };
    check_in_batches(Format::BINARY16, &in_software::<Half>(Format::BINARY16), 20_000, "");
    check_in_batches(bfloat, &in_software::<BFloat>(bfloat), 20_000, "");
    check_in_batches(Format::BINARY128, &in_software::<Quad>(Format::BINARY128), 300, "");
}

on_every_engine!(agrees_in_wide_formats);

fn agrees_in_wide_formats(engine: &'static str) {
    let mut rng = Rng::with_seed(1);
    // The remainder's rows would take most of the simulation.
    let quick = |mut all: Vec<Operation<'static>>| {
        all.retain(|each| !each.text.starts_with("rem") || !engine.contains("verilog"));
        all
    };
    let designs = [
        (Format::BINARY32, binary32(false), ""),
        (Format::BINARY32, quick(binary32(true)), "--fuse"),
        (Format::BINARY64, quick(binary64(false)), ""),
        (Format::BINARY128, quick(in_software::<Quad>(Format::BINARY128)), ""),
    ];
    for (format, operations, flags) in designs {
        check(format.ty(), &operations, &operands(&mut rng, format, 150), flags, Engine::Program(engine));
    }
}
