//! The elementary functions: within one unit in the last place, and the same bits on every engine.
//!
//! `TYBEC_CASES=N` tries N cases of each function on each type that is sampled.

mod designs;
mod reference;
mod written;

use std::f64::consts::{FRAC_PI_2, LN_2};

use fastrand::Rng;
use tybec_driver::ir::{Arith, Format, Int, Type, eval};

use crate::floats::{Engine, Operation, cases, check, operation};
use crate::support::on_every_engine;

const UNARY: [Arith; 5] = [Arith::Rsqrt, Arith::Sin, Arith::Cos, Arith::Exp, Arith::Log];

fn named(name: &str) -> Type {
    Type::parse(name).unwrap().unwrap()
}

fn raw(ty: Type, element: &Int) -> u128 {
    ty.raw(element).try_into().unwrap()
}

/// The folded result, once the reference has accepted it.
fn accurate(function: Arith, ty: Type, operands: [u128; 2]) -> u128 {
    let elements = operands.map(|bits| ty.wrap(&bits.into()));
    let typed = &elements.each_ref().map(|element| (element, ty))[..1 + usize::from(function == Arith::Pow)];
    let result = raw(ty, &eval::fold(function, ty, typed).unwrap());
    let error = reference::error(function, ty, operands, result);
    assert!(error < 1.0, "{} {ty} {operands:#x?} gives {result:#x}, {error} units off", function.name());
    result
}

/// The unary functions of `%a`, and then `%b` to the power `%c`.
fn functions(ty: Type) -> Vec<Operation<'static>> {
    let unary =
        |f: Arith| operation(ty, format!("{} T %a", f.name()), move |[a, ..]| accurate(f, ty, [a, 0]));
    let power = operation(ty, "pow T %b, %c", move |[_, b, c]| accurate(Arith::Pow, ty, [b, c]));
    UNARY.into_iter().map(unary).chain([power]).collect()
}

/// A number of the type near `value`, and then so many `steps` along.
fn near(ty: Type, value: f64, steps: i32) -> u128 {
    let source = (&Format::BINARY64.element(value.to_bits().into()), Format::BINARY64.ty());
    raw(ty, &(eval::fold(Arith::CONVERT, ty, &[source]).unwrap() + steps))
}

fn value(ty: Type, bits: u128) -> f64 {
    let whole = || ty.wrap(&bits.into()).to_f64().value() / f64::from(ty.places()).exp2();
    ty.format().map_or_else(whole, |format| format.to_f64(bits))
}

/// Every pair of IEEE's special cases and their neighbours, and then `count` cases that favour the hard ones.
fn samples(ty: Type, count: usize) -> Vec<[u128; 3]> {
    let special = [(0.0, 0), (0.0, 1), (0.5, 0), (1.0, -1), (1.0, 0), (1.0, 1), (2.0, 0), (3.0, 0)]
        .into_iter()
        .chain([(f64::INFINITY, -1), (f64::INFINITY, 0), (f64::INFINITY, 1)])
        .flat_map(|(value, steps)| [near(ty, value, steps), near(ty, -value, steps)]);
    let pairs = special.clone().flat_map(|x| special.clone().map(move |y| [x, x, y]));
    let octaves = ty.format().map_or(ty.bits(), |format| format.bias() as u32 + format.precision());
    let mut rng = Rng::with_seed(ty.bits().into());
    let number = |rng: &mut Rng| match (rng.u8(..6), rng.i32(-2..=2), 2.0 * rng.f64() - 1.0) {
        (0, steps, _) => near(ty, FRAC_PI_2 * f64::from(rng.u32(..) >> rng.u32(..32)), steps),
        (1, steps, share) => near(ty, 1.0 + share * f64::from(rng.i32(-64..0)).exp2(), steps),
        (2, steps, share) => near(ty, share * f64::from(octaves) * LN_2, steps),
        (3, ..) => raw(ty, &rng.u64(..).into()) >> rng.u32(..ty.bits()),
        _ => raw(ty, &rng.u64(..).into()),
    };
    let case = |_| {
        let [a, b, any] = [(); 3].map(|()| number(&mut rng));
        // An exponent that keeps the power in range.
        let fitting = (2.0 * rng.f64() - 1.0) * f64::from(octaves) / value(ty, b).abs().log2();
        [
            a,
            b,
            [any, near(ty, fitting, 0), near(ty, fitting, 1), near(ty, fitting.round(), 0)][rng.usize(..4)],
        ]
    };
    pairs.chain((0..count).map(case)).collect()
}

#[test]
fn every_16_bit_number_is_accurate() {
    for ty in ["float16", "bfloat16", "fix_i4f12"].map(named) {
        // Each is also a base and an exponent once. `cargo xtask bench elementary` tries every pair.
        let all: Vec<[u128; 3]> = (0..1 << 16).map(|a| [a, a, a * 40503 % (1 << 16)]).collect();
        check(ty, &functions(ty), &all, "", Engine::InProcess);
    }
}

#[test]
fn every_pair_of_small_numbers_is_accurate() {
    let floats =
        (2..=5).flat_map(|exponent| (1..=6 - exponent).map(move |fraction| Format { exponent, fraction }));
    let fixed = (1..=4).flat_map(|bits| {
        (0..=bits)
            .flat_map(move |fraction| [true, false].map(|signed| Type::Fixed { bits, fraction, signed }))
    });
    for ty in floats.map(Format::ty).chain(fixed).chain([named("float_e4m3")]) {
        let all: Vec<[u128; 3]> = (0..1 << (2 * ty.bits())).map(|n| [n, n, n >> ty.bits()]).collect();
        let all: Vec<_> = all.iter().map(|case| case.map(|bits| raw(ty, &bits.into()))).collect();
        check(ty, &functions(ty), &all, "", Engine::InProcess);
    }
}

#[test]
fn samples_are_accurate() {
    let types = "float16 bfloat16 float24 float32 float64 float_e2m52 float_e11m1 float_e10m30 \
        fix_i16f16 fix_i1f31 ufix_i0f24 fix_i20f0 fix_i32f32 ufix_i64f0 fix_i0f64 ufix_i1f63";
    for ty in types.split(' ').map(named) {
        check(ty, &functions(ty), &samples(ty, cases(1000)), "", Engine::InProcess);
    }
}

#[test]
fn random_types_are_accurate() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..cases(1000) / 150 {
        let (float, bits) = (Format { exponent: rng.u32(2..=11), fraction: rng.u32(1..=52) }, rng.u8(1..=64));
        for ty in [float.ty(), Type::Fixed { bits, fraction: rng.u8(..=bits), signed: rng.bool() }] {
            check(ty, &functions(ty), &samples(ty, 300), "", Engine::InProcess);
        }
    }
}

/// The numbers nearest to a multiple of π/2 in their formats, from Muller's "Elementary Functions".
#[test]
fn the_hardest_reductions_are_accurate() {
    for (name, hardest) in
        [("float32", 16367173.0 * 72f64.exp2()), ("float64", 6381956970095103.0 * 797f64.exp2())]
    {
        let ty = named(name);
        assert!(hardest.cos().abs() < 2e-9);
        check(ty, &functions(ty), &[[near(ty, hardest, 0); 3]], "", Engine::InProcess);
    }
}

#[test]
fn the_reference_refuses_a_result_that_is_one_unit_off() {
    for ty in ["float16", "float64", "fix_i8f8", "fix_i32f32"].map(named) {
        let error = |steps| {
            reference::error(Arith::Pow, ty, [near(ty, 9.0, 0), near(ty, 1.5, 0)], near(ty, 27.0, steps))
        };
        assert_eq!([-1, 0, 1].map(error), [1.0, 0.0, 1.0], "{ty}");
    }
}

on_every_engine!(engines_agree);

fn engines_agree(engine: &'static str) {
    for ty in ["float16", "float32", "float64", "fix_i8f16"].map(named) {
        check(ty, &functions(ty), &samples(ty, 100), "", Engine::Program(engine));
    }
}
