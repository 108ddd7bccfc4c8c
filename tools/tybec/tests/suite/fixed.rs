//! Every pair of small fixed-point numbers, against the host's binary64, which holds all their results closely enough.

use tybec_driver::ir::Type;

use crate::floats::{Engine, Operation, check, operation};
use crate::support::on_every_engine;

const TYPES: [&str; 6] = ["fix_i3f4", "ufix_i2f5", "fix_i0f5", "ufix_i0f4", "fix_i6f0", "fix_i1f1"];

fn operations(ty: Type) -> Vec<Operation<'static>> {
    let scale = |ty: Type| f64::from(1 << ty.places());
    let real = move |bits: u128| i32::try_from(ty.wrap(&bits.into())).map(f64::from).unwrap() / scale(ty);
    let last_place = 1.0 / scale(ty);
    let define = |text: String, result: Box<dyn Fn([f64; 3]) -> f64>| {
        operation(ty, text, move |case| (result(case.map(real)) * scale(ty)).floor() as i128 as u128)
    };
    let quotient = move |a: f64, b: f64| if b == 0.0 { -last_place } else { a / b };
    let mut all = vec![
        define("add T %a, %b".into(), Box::new(|[a, b, _]| a + b)),
        define("mul T %a, %b".into(), Box::new(|[a, b, _]| a * b)),
        define("div T %a, %b".into(), Box::new(move |[a, b, _]| quotient(a, b))),
        define("rem T %a, %b".into(), Box::new(|[a, b, _]| if b == 0.0 { a } else { a % b })),
        define("fma T %a, %b, %c".into(), Box::new(|[a, b, c]| a * b + c)),
        define("min T %a, %b".into(), Box::new(|[a, b, _]| a.min(b))),
        define("sqrt T %a".into(), Box::new(|[a, ..]| a.max(0.0).sqrt())),
        define("abs T %a".into(), Box::new(|[a, ..]| a.abs())),
        define("shr T %a, 1".into(), Box::new(|[a, ..]| a / 2.0)),
        operation(Type::BIT, "icmp lt T %a, %b", move |[a, b, _]| (real(a) < real(b)).into()),
    ];
    for constant in [0, 1, 3, 4, 0x7d, 0x7c].map(real) {
        all.push(define(format!("div T %a, {constant}"), Box::new(move |[a, ..]| quotient(a, constant))));
        all.push(define(format!("mul T %a, {constant}"), Box::new(move |[a, ..]| a * constant)));
    }
    for to in TYPES.into_iter().chain(["i3", "ui9"]).map(|name| Type::parse(name).unwrap().unwrap()) {
        for options in ["", ", !nearest", ", !saturate", ", !nearest, !saturate"] {
            let rounding = if options.contains("nearest") { f64::round_ties_even } else { f64::floor };
            let [low, high] = [to.lowest(), to.highest()].map(|end| i128::try_from(end).unwrap());
            all.push(operation(to, format!("convert T %a{options}"), move |[a, ..]| {
                let whole = rounding(real(a) * scale(to)) as i128;
                (if options.contains("saturate") { whole.clamp(low, high) } else { whole }) as u128
            }));
        }
    }
    all
}

fn check_all(name: &str, engine: Engine) {
    let ty = Type::parse(name).unwrap().unwrap();
    let count = 1 << ty.bits();
    let operands: Vec<_> =
        (0..count * count).map(|pair| [pair / count, pair % count, pair * 7 / 3 % count]).collect();
    check(ty, &operations(ty), &operands, "", engine);
}

#[test]
fn every_operation_rounds_down_and_wraps() {
    TYPES.into_iter().for_each(|name| check_all(name, Engine::InProcess));
}

on_every_engine!(agrees_in_one_type);

fn agrees_in_one_type(engine: &'static str) {
    check_all("fix_i0f5", Engine::Program(engine));
}
