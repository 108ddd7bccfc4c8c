//! Finds the instructions that a design would gain most from.

use std::cmp::Reverse;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Design, Type, Value};

use crate::matcher::is_scaled;
use crate::xml::escaped;
use crate::{InstructionSet, Matcher, Node, Objective, Operator, Pattern, Subject, Tiling, subject, tile};

const MAX_OPERATIONS: usize = 4;
/// The most registers that a RISC-V instruction reads.
const MAX_INPUTS: usize = 3;
/// The most frequent shapes are tried by tiling with each, while that takes no more nodes in all than this.
const TRIAL_NODES: usize = 2_000_000;
const TRIALS: std::ops::RangeInclusive<usize> = 3..=32;
/// In a larger design, shapes are counted at evenly spread nodes.
const MAX_SAMPLES: usize = 100_000;
const MAX_SUGGESTIONS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub name: String,
    pub ty: Type,
    pub pattern: Pattern,
    /// With this instruction as the only new one: how often it is used, and how many fewer there are in all.
    pub uses: u64,
    pub saving: u64,
}

/// A subgraph. Its inputs are values, until it is given numbers for them.
#[derive(Clone)]
struct Shape {
    pattern: Pattern,
    operations: usize,
}

/// The best first, and the instructions that the design takes without any. `base` is what the processor has.
pub fn suggest(design: &Design, base: Option<&InstructionSet>) -> (Vec<Suggestion>, u64) {
    let empty = InstructionSet::parse("<architecture name=\"none\"/>").expect("the set is sound");
    let base = base.unwrap_or(&empty);
    let count = |set: InstructionSet| {
        tile(design, &Tiling { set: set.into(), objective: Objective::Count }, false).figures(None)
    };
    let (before, (subject, is_live)) = (count(base.clone()), subject::of(design, &Matcher::new(base, false)));
    let trials = (TRIAL_NODES / subject.len().max(1)).clamp(*TRIALS.start(), *TRIALS.end());
    let trial = |(ty, pattern): (Type, Pattern)| {
        let name =
            pattern.operators().map(Operator::name).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>();
        let mut suggestion = Suggestion { name: name.join("_"), ty, pattern, uses: 0, saving: 0 };
        let alone = InstructionSet::parse(&as_xml("trial", std::slice::from_ref(&suggestion), 0)).ok()?;
        let mut set = base.clone();
        set.instructions.extend(alone.instructions);
        let after = count(set);
        (suggestion.uses, suggestion.saving) =
            (*after.uses.last()?, before.instructions.checked_sub(after.instructions)?);
        Some(suggestion).filter(|suggestion| suggestion.saving > 0)
    };
    let mut suggestions: Vec<_> =
        frequent(&subject, &is_live).into_iter().take(trials).filter_map(trial).collect();
    suggestions
        .sort_by_key(|suggestion| (Reverse(suggestion.saving), suggestion.pattern.operators().count()));
    suggestions.truncate(MAX_SUGGESTIONS);
    for position in 0..suggestions.len() {
        let stem = suggestions[position].name.clone();
        let is_taken = |name: &str| {
            suggestions[..position].iter().any(|other| other.name == name)
                || base.instructions.iter().any(|other| other.name == name)
        };
        let mut names = [stem.clone()].into_iter().chain((2..).map(|nth| format!("{stem}_{nth}")));
        suggestions[position].name = names.find(|name| !is_taken(name)).unwrap_or(stem.clone());
    }
    (suggestions, before.instructions)
}

/// An instruction set of them. The design takes `total` instructions without.
pub fn as_xml(name: &str, suggestions: &[Suggestion], total: u64) -> String {
    let mut text = format!("<architecture name=\"{}\" format=\"1\">\n", escaped(name));
    for Suggestion { name, ty, pattern, uses, saving } in suggestions {
        let kind = match *ty {
            Type::Int { signed: true, .. } => "signed".into(),
            Type::Int { .. } => "unsigned".into(),
            _ => ty.to_string(),
        };
        let (bits, inputs) = (ty.bits(), vec![ty.bits().to_string(); pattern.inputs()].join(" "));
        let multiplies = pattern.operators().any(|operator| operator.name().starts_with("mul"));
        let latency = if multiplies || ty.is_float() { 3 } else { 1 };
        writeln!(
            text,
            "  <!-- Alone, it saves {saving} of {total} instructions, in {uses} use{}. -->\n  <instruction \
             name=\"{name}\" type=\"{kind}\" inputs=\"{inputs}\" output=\"{bits}\" latency=\"{latency}\"\n    \
             nodes=\"{pattern}\"/>",
            if *uses == 1 { "" } else { "s" }
        )
        .expect("writing to memory succeeds");
    }
    text + "</architecture>\n"
}

/// Patterns, by the operations that they would absorb if none overlapped.
fn frequent(subject: &Subject, is_live: &[bool]) -> Vec<(Type, Pattern)> {
    let mut readers = vec![0u32; subject.len()];
    let live = || subject.values().filter(|value| is_live[value.position()]);
    live().flat_map(|value| subject.operands(value)).for_each(|operand| readers[operand.position()] += 1);
    let mut weights = FxHashMap::<(Type, Pattern), usize>::default();
    for root in live().step_by(subject.len().div_ceil(MAX_SAMPLES).max(1)) {
        for Shape { mut pattern, operations } in shapes(subject, &readers, root, MAX_OPERATIONS) {
            let mut inputs = Vec::new();
            number_inputs(&mut pattern, &mut inputs);
            if operations > 1 && inputs.len() <= MAX_INPUTS {
                *weights.entry((word(subject.ty(root), &pattern), pattern)).or_default() += operations - 1;
            }
        }
    }
    let mut ranked: Vec<_> = weights.into_iter().map(|(shape, weight)| (Reverse(weight), shape)).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|ranked| ranked.1).collect()
}

/// Every tree of up to `most` operations at `root`. A node that others read too saves nothing, so none is inside.
fn shapes(subject: &Subject, readers: &[u32], root: Value, most: usize) -> Vec<Shape> {
    let Some(operator) = subject.op(root).operator().filter(|_| most > 0) else { return Vec::new() };
    let mut partial = vec![(Vec::new(), 1)];
    for (nth, &operand) in subject.operands(root).iter().enumerate() {
        let leaf = match (operator, subject.op(operand)) {
            (Operator::SHL | Operator::SHR, Node::Constant(_)) if nth == 1 => {
                Pattern::Immediate { low: 0, high: i64::from(subject.bits(root)) - 1 }
            }
            _ => Pattern::Input(operand.position()),
        };
        let mut options = vec![Shape { pattern: leaf, operations: 0 }];
        if readers[operand.position()] == 1 {
            options.extend(shapes(subject, readers, operand, most - 1));
        }
        let extend = |(operands, operations): &(Vec<Pattern>, usize)| {
            let fitting = options.iter().filter(|option| operations + option.operations <= most);
            let longer = |option: &Shape| [&operands[..], std::slice::from_ref(&option.pattern)].concat();
            fitting.map(|option| (longer(option), operations + option.operations)).collect::<Vec<_>>()
        };
        partial = partial.iter().flat_map(extend).collect();
    }
    let whole = |(mut operands, operations): (Vec<Pattern>, usize)| {
        if operator.is_commutative() {
            operands[..2].sort_by_key(|operand| Reverse(operand.operators().collect::<Vec<_>>()));
        }
        Shape { pattern: Pattern::Apply(operator, operands), operations }
    };
    partial.into_iter().map(whole).collect()
}

fn number_inputs(pattern: &mut Pattern, seen: &mut Vec<usize>) {
    match pattern {
        Pattern::Input(value) => {
            let nth = seen.iter().position(|known| known == value).unwrap_or(seen.len());
            seen.extend((nth == seen.len()).then_some(*value));
            *value = nth;
        }
        Pattern::Apply(_, operands) => operands.iter_mut().for_each(|operand| number_inputs(operand, seen)),
        _ => {}
    }
}

/// A register's type where that serves, and otherwise the design's own.
fn word(ty: Type, pattern: &Pattern) -> Type {
    let all = |holds: &dyn Fn(Arith) -> bool| {
        pattern.operators().all(|operator| matches!(operator, Operator::Arith(arith) if holds(arith)))
    };
    match ty.is_int() || (!ty.is_float() && all(&|arith| !is_scaled(arith))) {
        true if all(&|arith| arith.low_bits_read(0, 1).is_some()) => Type::signed(ty.storage_bits().max(32)),
        true => ty.as_int(),
        false => ty,
    }
}
