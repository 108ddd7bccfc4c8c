//! Inlines every call, giving one flat list of instructions that may read each other in any order.

use std::ops::Range;

use tybec_ir::{Origin, Value};

use crate::Resources;
use crate::check::{Body, Instruction, Slot};
use crate::signature::CallGraph;
use crate::syntax::{Kind, Syntax};

/// The most names and statements in a design once every call is inlined.
pub const MAX_SIZE: u64 = 1 << 26;

#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub syntax: &'a Syntax,
    pub body: &'a Body,
}

/// Each value here is a slot of one call of a function. A parameter shares the value of its argument.
pub struct Inlined<'a> {
    functions: &'a [Checked<'a>],
    /// In ascending order of origin.
    pub calls: Vec<Instance>,
    /// The value of each slot of each call.
    values: Vec<Value>,
    /// For each value, the call and the instruction that define it. A fault may leave it undefined.
    definitions: Vec<Option<(u32, u32)>>,
    pub combinational: Vec<Range<Origin>>,
    pub sequential: Vec<Range<Origin>>,
    pub resources: Option<Resources>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    pub function: usize,
    /// The origin of its first statement; those of the others, and then of its calls, follow.
    pub origin: Origin,
    first_slot: u32,
    /// It is there only to be checked, as `@main` does not lead to it.
    is_unused: bool,
}

/// An instruction within one call.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub function: Checked<'a>,
    pub instruction: &'a Instruction,
    pub origin: Origin,
    pub is_unused: bool,
    slots: &'a [Value],
}

impl<'a> Inlined<'a> {
    /// `None` if the result would pass [`MAX_SIZE`].
    pub fn new(functions: &'a [Checked<'a>], graph: &CallGraph) -> Option<Inlined<'a>> {
        let callees = |function: usize| {
            functions[function].body.calls.iter().map(|call| (call, graph.by_name[&call.callee]))
        };
        let (mut origins, mut sizes) = (vec![0u64; functions.len()], vec![0u64; functions.len()]);
        let mut is_root = vec![true; functions.len()];
        for &function in &graph.order {
            let Checked { syntax, body } = functions[function];
            let total = |of: &[u64], own: u64| {
                callees(function).fold(own, |sum, (_, callee)| sum.saturating_add(of[callee]))
            };
            origins[function] = total(&origins, syntax.statements.len() as u64);
            sizes[function] = total(&sizes, u64::from(body.slots).max(syntax.statements.len() as u64));
            callees(function).for_each(|(_, callee)| is_root[callee] = false);
        }
        // `@main`, if there is one, is the first function, so its origins are its statements' positions.
        let roots: Vec<usize> = (0..functions.len()).filter(|&function| is_root[function]).collect();
        if roots.iter().fold(0u64, |sum, &root| sum.saturating_add(sizes[root])) > MAX_SIZE {
            return None;
        }
        let (calls, values, definitions, combinational, sequential) = Default::default();
        let mut inlined =
            Inlined { functions, calls, values, definitions, combinational, sequential, resources: None };
        let mut next_origin = 0;
        for root in roots {
            let is_unused = root > 0 || !functions[root].syntax.is_main();
            let mut pending = vec![(root, Vec::new(), None)];
            while let Some((function, arguments, asked)) = pending.pop() {
                let (Checked { syntax, body }, origin) = (functions[function], Origin(next_origin));
                let first_slot = inlined.add(function, &arguments, origin, is_unused);
                next_origin += syntax.statements.len() as u32;
                for (kind, calls) in
                    [(Kind::Comb, &mut inlined.combinational), (Kind::Seq, &mut inlined.sequential)]
                {
                    let is_inside = calls.last().is_some_and(|outer| outer.contains(&origin));
                    if [asked, body.kind].contains(&Some(kind)) && !is_inside && !is_unused {
                        calls.push(origin..Origin(origin.0 + origins[function] as u32));
                    }
                }
                let value = |&slot: &Slot| inlined.values[(first_slot + slot) as usize];
                pending.extend(callees(function).rev().map(|(call, callee)| {
                    (callee, body.arguments(&call.arguments).iter().map(value).collect(), call.kind)
                }));
            }
        }
        Some(inlined)
    }

    fn add(&mut self, function: usize, arguments: &[Value], origin: Origin, is_unused: bool) -> u32 {
        let (body, first_slot) = (self.functions[function].body, self.values.len());
        self.values.extend((first_slot..first_slot + body.slots as usize).map(Value::at));
        self.definitions.resize(self.values.len(), None);
        for (&parameter, &argument) in body.parameters.iter().zip(arguments) {
            self.values[first_slot + parameter as usize] = argument;
        }
        for (position, instruction) in body.instructions.iter().enumerate() {
            let target = self.values[first_slot + instruction.target as usize];
            self.definitions[target.position()] = Some((self.calls.len() as u32, position as u32));
        }
        self.resources = Resources::sum(self.resources, body.resources.filter(|_| !is_unused));
        self.calls.push(Instance { function, origin, first_slot: first_slot as u32, is_unused });
        first_slot as u32
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// A slot's value in each call of a function.
    pub fn values_of(&self, function: usize, slot: Slot) -> impl Iterator<Item = Value> {
        let calls = self.calls.iter().filter(move |call| call.function == function);
        calls.map(move |call| self.values[(call.first_slot + slot) as usize])
    }

    pub fn defined(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).filter(|&value| self.definitions[value].is_some()).map(Value::at)
    }

    pub fn node(&self, value: Value) -> Option<Node<'_>> {
        let (call, position) = self.definitions[value.position()]?;
        let Instance { function, origin, first_slot, is_unused } = self.calls[call as usize];
        let function = self.functions[function];
        let instruction = &function.body.instructions[position as usize];
        let (origin, slots) = (Origin(origin.0 + instruction.statement), &self.values[first_slot as usize..]);
        Some(Node { function, instruction, origin, is_unused, slots })
    }
}

impl<'a> Node<'a> {
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Value> + use<'a> {
        let slots = self.slots;
        self.function
            .body
            .arguments(&self.instruction.arguments)
            .iter()
            .map(move |&slot| slots[slot as usize])
    }

    pub fn argument(&self, nth: usize) -> Option<Value> {
        self.function
            .body
            .arguments(&self.instruction.arguments)
            .get(nth)
            .map(|&slot| self.slots[slot as usize])
    }

    /// The name that the instruction defines, with its sigil. Literals and writes have none.
    pub fn name(&self) -> Option<&'a str> {
        let (syntax, slot) = (self.function.syntax, self.instruction.target);
        ((slot as usize) < syntax.symbols.len()).then(|| syntax.text(crate::syntax::Symbol(slot)))
    }
}
