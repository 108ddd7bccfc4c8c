//! `main`, or a library's function in its place, whose parameters and results are the design's ports.

use std::slice;
use std::sync::Arc;

use tybec_ir::{Array, Builder, Cond, Design, Interface, Length, Op, Stream, Type, Value};

use super::value::{Kind, Shape, Tensor, Val};
use super::{Scope, Tracer};
use crate::ty::Item;
use crate::ty::syntax::{Form, Id, Infix, List, MAIN, Tree};
use crate::{Code, Repetition, Stop};

/// The elements of an endless input that the cost report times.
const NOMINAL_SIZE: u32 = 1024;
const MAX_SWEEPS: i64 = 1 << 30;

#[derive(Default)]
pub struct Ports {
    interface: Interface,
    results: Vec<Value>,
    pub shapes: Vec<Vec<Length>>,
}

impl<'db> Tracer<'db> {
    pub(super) fn main(&mut self, main: Item<'db>) -> Option<Ports> {
        let position = self.position(main);
        let mut scope = self.scope(position);
        let tree =
            Some(scope.unit.tree).filter(|tree| tree.is_function && tree.form(tree.body) != Form::Invalid)?;
        let (parameters, results, mut ports) =
            (tree.list(tree.parameters), tree.list(tree.results), Ports::default());
        let name = tree.name(Tree::NAME);
        if let Some(&untyped) = parameters.iter().find(|&&parameter| tree.annotation(parameter).is_none()) {
            self.at(&scope, untyped);
            return self.error(
                Code::Main,
                format!("an input of `{name}` needs its type"),
                "write it after the name, as in `x: i16[100]`",
            );
        } else if results.is_empty() && name == MAIN {
            self.at(&scope, Tree::NAME);
            return self.error(
                Code::Main,
                "the design has no output",
                "name each after the parameters, as in `-> (y: i16[100])`",
            );
        }
        let (kinds, _) =
            (self.pattern_kinds(&mut scope, parameters)?, self.pattern_kinds(&mut scope, results)?);
        let scalar_length =
            if kinds.iter().any(Kind::is_endless) { Length::ENDLESS } else { Length::UNIFORM };
        for (&parameter, kind) in parameters.iter().zip(&kinds) {
            self.at(&scope, parameter);
            let val = self.input(&mut ports.interface, tree.name(parameter), kind, scalar_length)?;
            self.note(&scope, parameter, &val);
            scope.set(parameter, val);
            let shape = if let Kind::Array(_, shape) = kind { shape.to_vec() } else { Vec::new() };
            ports.shapes.resize(ports.interface.inputs.len(), shape);
        }
        let value = self.body(&mut scope)?;
        if results.is_empty() {
            let parts =
                if let Val::Tuple(group) = &value { &group.parts[..] } else { slice::from_ref(&value) };
            for (nth, part) in parts.iter().enumerate() {
                self.output(&mut ports, &format!("result{nth}"), part)?;
            }
        }
        for &result in results {
            self.at(&scope, result);
            self.output(&mut ports, tree.name(result), scope.get(result)?)?;
        }
        Some(ports)
    }

    fn input(
        &mut self,
        interface: &mut Interface,
        name: &str,
        kind: &Kind,
        scalar_length: Length,
    ) -> Option<Val> {
        let (ty, shape) = match kind {
            Kind::Array(ty, shape) => (*ty, shape),
            Kind::Scalars(ty, count) => {
                let scalar = |nth| {
                    self.input(
                        interface,
                        &format!("{name}{nth}"),
                        &Kind::Array(*ty, Shape::new()),
                        scalar_length,
                    )
                };
                return (0..*count)
                    .map(scalar)
                    .collect::<Option<_>>()
                    .and_then(|scalars| self.group(scalars))
                    .map(Val::List);
            }
            Kind::Tuple(_) => return self.not_a_port(),
        };
        let (array, mut shape) = (interface.inputs.len(), shape.clone());
        if interface.inputs.iter().any(|input| input.name == name) {
            return self.error(
                Code::Duplicate,
                format!("two ports would be named `{name}`"),
                "rename one of them",
            );
        } else if shape.is_empty() {
            interface.inputs.push(Array { name: name.into(), ty, size: None, origin: self.builder.origin });
            return Some(Val::Tensor(Tensor::scalar(self.builder.node(
                Op::Scalar(array as u32),
                ty,
                scalar_length,
                &[],
            ))));
        }
        // Every endless input comes at one rate, whatever its rows are.
        let row = self.product(&shape[1..])?.count()?;
        shape[0] = if shape[0].is_endless() { Length::ENDLESS.over(row)? } else { shape[0] };
        let (length, index) = (self.product(&shape)?, interface.reads.len() as u32);
        let (memory, stream) = self.port(name, ty, array, length, row);
        interface.inputs.push(memory);
        interface.reads.push(stream);
        Some(Val::Tensor(Tensor {
            shape,
            ..Tensor::scalar(self.builder.node(Op::Read(index), ty, length, &[]))
        }))
    }

    fn output(&mut self, ports: &mut Ports, name: &str, val: &Val) -> Option<()> {
        if matches!(val, Val::Tuple(_)) {
            return self.not_a_port();
        }
        let tensor = self.tensor(val, None)?;
        let length = self.product(&tensor.shape)?;
        if length.is_endless() && !ports.interface.is_endless() {
            return self.error(Code::Length, "an output is endless, but no input is", "give it a size");
        }
        let (memory, stream) = self.port(name, self.builder.ty(tensor.value), ports.results.len(), length, 1);
        ports.results.push(self.exactly_over(&tensor, 0, length)?);
        ports.interface.outputs.push(memory);
        ports.interface.writes.push(stream);
        Some(())
    }

    fn not_a_port<T>(&mut self) -> Option<T> {
        self.error(Code::Main, "a port cannot be a tuple", "give each part a name of its own")
    }

    fn port(&self, name: &str, ty: Type, array: usize, length: Length, row: u32) -> (Array, Stream) {
        let (origin, size) =
            (self.builder.origin, length.count().or(NOMINAL_SIZE.checked_next_multiple_of(row)));
        let stream = Stream { name: name.into(), ty, array, start: 0, stride: 1, length, lanes: 1, origin };
        (Array { name: name.into(), ty, size, origin }, stream)
    }

    /// A loop in the graph may pass only through element-wise work, and through offsets that look back.
    pub(super) fn design(&mut self, Ports { interface, results, .. }: Ports) -> Option<Design> {
        let graph = std::mem::replace(&mut self.builder, Builder::with_capacity(0)).finish();
        let design = Design::new(graph, Arc::new(interface), results);
        let order = if self.has_recurrence { design.order() } else { Default::default() };
        for component in order.iter() {
            let is_illegal = |&&value: &&Value| {
                let (op, operands) = (design.graph.op(value), design.graph.operands(value));
                let mut carried =
                    (0..operands.len()).filter(|&nth| component.binary_search(&operands[nth]).is_ok());
                !matches!(op, Op::Offset { by: ..0, .. }) && carried.any(|nth| !op.reads_in_step(nth))
            };
            if let Some(&value) = component.iter().find(is_illegal) {
                self.builder.origin = design.graph.origin(value);
                let remedy =
                    "carry a list or a tuple in place of the array, so that its elements are side by side";
                return self.error(
                    Code::Cycle,
                    "a recurrence cannot reduce, reorder or look ahead in what it carries",
                    remedy,
                );
            }
        }
        Some(design)
    }

    pub(super) fn iterate(
        &mut self,
        scope: &mut Scope<'db>,
        sweeps: Id,
        feeds: List,
        until: Option<Id>,
        every: Option<Id>,
    ) -> Option<()> {
        let tree = scope.unit.tree;
        if tree.name(Tree::NAME) != MAIN
            || !self.calls.is_empty()
            || !self.axes.is_empty()
            || self.pins.repetition.sweeps.is_some()
        {
            return self.error(
                Code::Main,
                "`iterate` stands once, in the body of `main`",
                "move it there, or use `fold` for a loop in hardware",
            );
        }
        let pair = |names: &[Id]| {
            Some((
                self.port_name(scope, names[1], tree.results)?,
                self.port_name(scope, names[0], tree.parameters)?,
            ))
        };
        let feeds = tree.list(feeds).chunks(2).map(pair).collect::<Option<_>>()?;
        let every = every.map_or(Some(1), |every| self.sweeps(scope, every))?;
        let until = until.map_or(Some(None), |test| self.stop(scope, test, every).map(Some))?;
        self.pins.repetition = Repetition { sweeps: Some(self.sweeps(scope, sweeps)?), feeds, until };
        Some(())
    }

    fn port_name(&mut self, scope: &Scope, name: Id, among: List) -> Option<String> {
        let tree = scope.unit.tree;
        self.at(scope, name);
        if !tree.list(among).contains(&scope.introduction(name)) {
            let side = if among == tree.results { "an output" } else { "an input" };
            return self.error(
                Code::Main,
                format!("this must be {side} of `main`"),
                "write `iterate 100 with input = output until output < 1e-6`",
            );
        }
        Some(tree.name(name).into())
    }

    fn sweeps(&mut self, scope: &mut Scope<'db>, id: Id) -> Option<u32> {
        let count = self.value(scope, id)?.small().filter(|count| (1..=MAX_SWEEPS).contains(count));
        self.at(scope, id);
        count.map(|count| count as u32).or_else(|| {
            self.error(
                Code::Constant,
                "this is no number of sweeps",
                format!("give a constant from 1 to {MAX_SWEEPS}"),
            )
        })
    }

    fn stop(&mut self, scope: &mut Scope<'db>, test: Id, every: u32) -> Option<Stop> {
        let tree = scope.unit.tree;
        let comparisons = [
            (Infix::Less, Cond::Lt, false),
            (Infix::LessEqual, Cond::Le, false),
            (Infix::Greater, Cond::Lt, true),
            (Infix::GreaterEqual, Cond::Le, true),
        ];
        if let Form::Infix(operator, output, bound) = tree.form(test)
            && let Some(&(_, cond, above)) = comparisons.iter().find(|comparison| comparison.0 == operator)
            && let Val::Number(bound) = self.value(scope, bound)?
        {
            // No type has so many digits that the rest could matter.
            return Some(Stop {
                output: self.port_name(scope, output, tree.results)?,
                cond,
                above,
                bound: bound.scientific(200),
                every,
            });
        }
        self.at(scope, test);
        self.error(Code::Main, "`until` compares an output with a constant", "write `until error < 1e-6`")
    }
}
