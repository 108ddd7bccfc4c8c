//! A design in terms of instructions.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use tybec_ir::{Arith, Builder, Design, Length, Op, Routine, Type, Value};

use crate::cover::{Cover, Tiles};
use crate::meaning::{cast, literal};
use crate::noltis::Problem;
use crate::subject::{self, working_type};
use crate::{Instruction, InstructionSet, Matcher, Node, Operator, Subject};

/// An objective's own cost is worth so many instructions, which only break its ties.
const FIRST: i64 = 1 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    pub set: Arc<InstructionSet>,
    pub objective: Objective,
}

/// What is kept small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Objective {
    #[default]
    Count,
    /// With any number of instructions at once.
    Latency,
    /// The roundings; for a polynomial, the error that they cause.
    Accuracy,
    Area,
}

/// Each [`Arith::Unit`] of the design is one of `calls`, on its inputs and then its immediates.
#[derive(Clone, Debug, PartialEq)]
pub struct Tiled {
    pub design: Design,
    pub set: Arc<InstructionSet>,
    pub calls: Vec<Call>,
}

/// An instruction, by its position in the set, and the type that it computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub instruction: usize,
    pub ty: Type,
}

/// Covers a design with instructions. Those that round once are used only if it `may_change` results.
pub fn tile(design: &Design, tiling: &Tiling, may_change: bool) -> Tiled {
    let mut calls = Vec::new();
    let design = replace_tiles(design, tiling, may_change, |builder, call, ty, operands| {
        call.emit(builder, &mut calls, ty, operands)
    });
    Tiled { design, set: tiling.set.clone(), calls }
}

/// Turns a float product that is only added or subtracted into an `fma`.
pub fn contract(design: &Design) -> Design {
    static FMA: LazyLock<Tiling> = LazyLock::new(|| Tiling {
        set: InstructionSet::parse(include_str!("../sets/fma.xml")).expect("the set is sound").into(),
        objective: Objective::Area,
    });
    replace_tiles(design, &FMA, true, |builder, call, ty, operands| {
        call.build(builder, &FMA.set, ty, operands)
    })
}

fn replace_tiles(
    design: &Design,
    tiling: &Tiling,
    may_change: bool,
    mut replace: impl FnMut(&mut Builder, Call, Type, &[Value]) -> Value,
) -> Design {
    let matcher = Matcher::new(&tiling.set, may_change);
    let ((subject, is_live), graph) = (subject::of(design, &matcher), &design.graph);
    let tiles = Tiles::find(&subject, &is_live, &matcher);
    let costs = costs(&subject, &tiles, tiling);
    let cover = choose(&subject, &roots(design, &subject, &is_live), &tiles, &costs, tiling);
    // Tiles skip nodes, so the rewrite's own operands will not do.
    let (new, mut operands) = (vec![Cell::new(Value::at(0)); graph.len()], Vec::new());
    let reopen = |builder: &mut Builder, value: Value| {
        let (feedback, visible) = builder.reopen(graph, value, graph.ty(value));
        new[value.position()].set(visible);
        (feedback, visible)
    };
    design.rewrite(Builder::with_capacity(graph.len()), reopen, |builder, value, own_operands| {
        let tile = cover.chosen[value.position()];
        if !cover.is_computed(value) {
            return None;
        }
        let result = match tiles.instruction(tile) {
            Some(position) => {
                let operator = subject.op(value).operator()?;
                let own = working_type(&subject, operator, subject.ty(value), subject.operands(value));
                let ty = tiling.set.instructions[position].ty().unwrap_or(own);
                let [inputs, immediates, _] = tiles.parts(tile);
                operands.clear();
                operands.extend(inputs.iter().map(|input| new[input.position()].get()));
                operands.extend(immediates.iter().filter_map(|&constant| match subject.op(constant) {
                    Node::Constant(number) => Some(builder.constant(ty, literal(ty, number?))),
                    _ => None,
                }));
                replace(builder, Call { instruction: position, ty }, graph.ty(value), &operands)
            }
            None => builder.copy(graph, value, graph.ty(value), own_operands),
        };
        new[value.position()].set(result);
        Some(result)
    })
}

/// The results, each opaque node, and all that those read.
pub(crate) fn roots(design: &Design, subject: &Subject, is_live: &[bool]) -> Vec<Value> {
    let opaque =
        subject.values().filter(|&value| is_live[value.position()] && subject.op(value) == Node::Opaque);
    let with_operands = |value| subject.operands(value).iter().copied().chain([value]);
    opaque.flat_map(with_operands).chain(design.results.iter().copied()).collect()
}

/// By tile. An operation that the set lacks counts as one instruction.
pub(crate) fn costs(subject: &Subject, tiles: &Tiles, Tiling { set, objective }: &Tiling) -> Vec<i64> {
    let cost = |area: u32, roundings: usize| match objective {
        Objective::Count | Objective::Latency => FIRST,
        Objective::Area => i64::from(area) * FIRST + 1,
        Objective::Accuracy => roundings as i64 * FIRST + 1,
    };
    let rounds = |value: &Value| {
        let (operator, is_float) = (subject.op(*value).operator(), subject.ty(*value).is_float());
        let is_inexact = |operator| matches!(operator, Operator::Arith(arith) if arith.rounding().is_some());
        operator.is_some_and(|operator| operator.truncates() || (is_float && is_inexact(operator)))
    };
    let of = |value: Value, tile: u32| match tiles.instruction(tile).map(|nth| &set.instructions[nth]) {
        Some(Instruction { area, rounds_once: true, .. }) => cost(*area, 1),
        Some(Instruction { area, .. }) => {
            cost(*area, tiles.inner(tile).iter().chain([&value]).filter(|value| rounds(value)).count())
        }
        None if subject.op(value).operator().is_some() => cost(1, rounds(&value).into()),
        None => 0,
    };
    subject
        .values()
        .flat_map(|value| tiles.of(value).map(move |tile| (value, tile)))
        .map(|(v, t)| of(v, t))
        .collect()
}

pub(crate) fn choose<'a>(
    subject: &Subject,
    roots: &[Value],
    tiles: &'a Tiles,
    costs: &'a [i64],
    Tiling { set, objective }: &Tiling,
) -> Cover<'a> {
    let problem = Problem { tiles, nodes: subject.len(), roots, costs };
    if *objective != Objective::Latency {
        return problem.cheapest();
    }
    problem.fastest(
        |tile| {
            tiles
                .instruction(tile)
                .map_or((costs[tile as usize] > 0).into(), |nth| set.instructions[nth].latency)
        },
        |value, tile| {
            if subject.op(value) == Node::Opaque { subject.operands(value) } else { tiles.inputs(tile) }
        },
    )
}

impl Objective {
    pub const ALL: [Objective; 4] =
        [Objective::Count, Objective::Latency, Objective::Accuracy, Objective::Area];

    pub fn name(self) -> &'static str {
        match self {
            Objective::Count => "count",
            Objective::Latency => "latency",
            Objective::Accuracy => "accuracy",
            Objective::Area => "area",
        }
    }
}

impl Call {
    /// The node for this call, which joins `calls` if it is new. Its result is cut to `ty`.
    pub fn emit(self, builder: &mut Builder, calls: &mut Vec<Call>, ty: Type, operands: &[Value]) -> Value {
        let position = calls.iter().position(|&known| known == self).unwrap_or_else(|| {
            calls.push(self);
            calls.len() - 1
        });
        let mut lengths = operands.iter().map(|&operand| builder.length(operand));
        let length = lengths.find(|length| !length.is_uniform()).unwrap_or(Length::UNIFORM);
        builder.node(Op::Arith(Arith::Unit(position as u16)), ty, length, operands)
    }

    fn build(self, builder: &mut Builder, set: &InstructionSet, ty: Type, operands: &[Value]) -> Value {
        let instruction = &set.instructions[self.instruction];
        let (inputs, immediates) = operands.split_at(instruction.inputs.len());
        let word = instruction.build(builder, self.ty, inputs, immediates);
        cast(builder, word, ty)
    }
}

impl Tiled {
    pub fn instruction(&self, call: Call) -> &Instruction {
        &self.set.instructions[call.instruction]
    }

    /// The call that `value` is, if it is one.
    pub fn call(&self, value: Value) -> Option<Call> {
        let Op::Arith(Arith::Unit(nth)) = self.design.graph.op(value) else { return None };
        Some(self.calls[usize::from(nth)])
    }

    /// The design with plain operations in place of all calls but those that it `keeps`.
    pub fn inlined(&self, keeps: impl Fn(&Instruction) -> bool) -> Design {
        self.design.replace_some(|builder, value, operands| {
            let call = self.call(value).filter(|&call| !keeps(self.instruction(call)))?;
            Some(call.build(builder, &self.set, self.design.graph.ty(value), operands))
        })
    }

    /// What a call computes from its inputs and its immediates, which all have its type.
    pub fn routine(&self, call: Call) -> Routine {
        let (mut builder, instruction) = (Builder::with_capacity(0), self.instruction(call));
        let count =
            instruction.inputs.len() + instruction.pattern.iter().flat_map(|own| own.immediates()).count();
        let parameter = |nth| builder.node(Op::Read(nth), call.ty, Length::ONE, &[]);
        let parameters: Vec<Value> = (0..count as u32).map(parameter).collect();
        let result = call.build(&mut builder, &self.set, call.ty, &parameters);
        Routine { graph: builder.finish(), result }
    }
}
