//! Each float operation against a reference that shares nothing with tybec.
//!
//! `TYBEC_CASES=N` tries N cases of each operation, in place of the usual slice.

mod fused;
mod host;
mod rewrites;
mod small;
mod sums;

use tybec_driver::Compiler;
use tybec_driver::ir::{Column, Int, Type, eval};

use crate::random::build;
use crate::support::{Named, Scratch, kernel};

/// A statement that defines `%r` from `%a`, `%b` and `%c`, and what its bits must be for theirs.
pub struct Operation<'a> {
    pub text: String,
    pub result: Type,
    pub expected: Box<dyn Fn([u128; 3]) -> u128 + 'a>,
}

#[derive(Clone, Copy)]
pub enum Engine {
    /// The evaluator, on the design and on its expansion for hardware.
    InProcess,
    Program(&'static str),
}

pub fn cases(usual: usize) -> usize {
    std::env::var("TYBEC_CASES").map_or(usual, |count| count.parse().unwrap())
}

pub fn operation<'a>(
    result: Type,
    text: impl Into<String>,
    expected: impl Fn([u128; 3]) -> u128 + 'a,
) -> Operation<'a> {
    Operation { text: text.into(), result, expected: Box::new(expected) }
}

/// Runs one design with all the `operations`. Its ports are plain bits, so that a NaN's show.
pub fn check(ty: Type, operations: &[Operation], operands: &[[u128; 3]], flags: &str, engine: Engine) {
    let raw = |ty: Type| Type::int(ty.bits(), matches!(ty.bits(), 64 | 128));
    let (ports, port_ty) = (["pa", "pb", "pc"], raw(ty).to_string());
    let outputs: Vec<_> = operations
        .iter()
        .enumerate()
        .map(|(nth, each)| (format!("y{nth}"), raw(each.result).to_string()))
        .collect();
    let mut body = ports.map(|port| format!("{ty} %{} = bitcast {port_ty} %{port}\n", &port[1..])).concat();
    for (nth, Operation { text, result, .. }) in operations.iter().enumerate() {
        let text = text.replace('T', &ty.to_string());
        body += &format!("{result} %r{nth} = {text}\n{} %y{nth} = bitcast {result} %r{nth}\n", raw(*result));
    }
    let named: Vec<_> = outputs.iter().map(|(name, ty)| (&name[..], &ty[..])).collect();
    let text = kernel(operands.len(), &ports.map(|port| (port, &port_ty[..])), &named, &body);
    let column = |ty: Type, bits: &dyn Fn([u128; 3]) -> u128| {
        Column::collect(raw(ty), operands.iter().map(|&case| raw(ty).wrap(&bits(case).into())))
    };
    let inputs = [0, 1, 2].map(|nth| column(ty, &|case| case[nth]));
    let expected: Vec<Column> = operations.iter().map(|each| column(each.result, &each.expected)).collect();
    if let Engine::Program(engine) = engine {
        let listed = |names: &[&'static str], columns: &[Column]| -> Vec<Named<Int>> {
            names.iter().zip(columns).map(|(&name, column)| (name, column.iter().collect())).collect()
        };
        let names: Vec<&'static str> = outputs.into_iter().map(|(name, _)| &*name.leak()).collect();
        let scratch = Scratch::with("design.tirl", text);
        return scratch.expect(
            "design.tirl",
            &format!("{engine} {flags}"),
            &listed(&ports, &inputs),
            &listed(&names, &expected),
        );
    }
    let compiler = Compiler::default();
    let build = build(&compiler, &text, &flags.split_whitespace().map(String::from).collect::<Vec<_>>());
    let expanded = build.expanded(&compiler).unwrap_or_else(|errors| panic!("{text}\n{}", errors[0].message));
    for (stage, design) in [("evaluator", build.design(&compiler).unwrap()), ("expansion", &expanded)] {
        for ((each, actual), expected) in
            operations.iter().zip(eval::evaluate(design, &inputs)).zip(&expected)
        {
            if let Some(at) = (0..operands.len()).find(|&at| actual.get(at) != expected.get(at)) {
                let [actual, expected] = [&actual, expected].map(|column| each.result.raw(&column.get(at)));
                panic!(
                    "{stage} {flags}: {} = {} on {ty} {:#x?} gives {actual:#x}, not {expected:#x}",
                    each.result, each.text, operands[at]
                );
            }
        }
    }
}
