//! Values that depend on themselves: recurrences if a negative offset breaks every cycle, errors if not.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use tybec_ir::{Components, Edge, Origin, Value};

use super::inline::Node;
use super::lower::{Lowering, Stream, Stretch};
use crate::check::What;
use crate::{Code, Diagnostic};

/// The most statements of a cycle that an error points at.
const MAX_SHOWN: usize = 8;

/// Values that all depend on each other, in ascending order. Its methods speak of positions among them.
struct Knot<'a> {
    values: &'a [Value],
    nodes: Vec<Node<'a>>,
    /// The members whose data each needs, at some element or other.
    needs: Vec<Vec<usize>>,
}

impl<'a> Lowering<'a> {
    pub fn lower_cycle(&mut self, values: &[Value]) {
        let nodes: Vec<Node> = values.iter().filter_map(|&value| self.inlined.node(value)).collect();
        let needs = |node: &Node| {
            // A counter reads no data of the stream that it keeps step with.
            let data = node.arguments().skip(matches!(node.instruction.what, What::Index { .. }).into());
            data.filter_map(|argument| values.binary_search(&argument).ok()).collect()
        };
        let knot = Knot { values, needs: nodes.iter().map(needs).collect(), nodes };
        match knot.order() {
            Ok(order) if !knot.nodes[0].is_unused => drop(self.recurrence(&knot, &order)),
            Ok(_) => {}
            Err(error) => self.diagnostics.push(error),
        }
    }

    fn recurrence(&mut self, knot: &Knot<'_>, order: &[usize]) -> Option<()> {
        self.builder.origin = knot.nodes[0].origin;
        let mut outside = Vec::new();
        for node in &knot.nodes {
            let is_table = |nth| nth == 0 && node.instruction.what == What::Lookup;
            let is_nested = |nth| nth == 2 && matches!(node.instruction.what, What::Index { .. });
            for (nth, argument) in node
                .arguments()
                .enumerate()
                .filter(|(_, argument)| knot.values.binary_search(argument).is_err())
            {
                let stream = self.lowered[argument.position()]?;
                outside.extend((!is_table(nth) && !is_nested(nth)).then_some(stream));
            }
        }
        let Some(guide) =
            self.longest(outside.iter().copied()).filter(|guide| guide.stretch != Stretch::Scalar)
        else {
            let remedy = "make it depend on a stream, if only on an `autoindex` of one";
            return self.error(Code::Length, "nothing gives this recurrence a length", remedy);
        };
        let (length, stretch) =
            (self.builder.length(guide.value), outside.iter().map(|stream| stream.stretch).min()?);
        let mut open = Vec::new();
        for &member in order {
            let (id, node) = (knot.values[member], self.inlined.node(knot.values[member])?);
            let (ty, origin) = (node.instruction.ty, node.origin);
            self.builder.origin = origin;
            let value = match node.instruction.what {
                What::Offset(by @ ..0) => self.distance(by, length).map(|by| {
                    let feedback = self.builder.feedback(ty, length, by, Edge::Zero);
                    open.push((feedback, node));
                    feedback
                }),
                What::Index { last } => {
                    let first = self.lowered[node.argument(1)?.position()]?.value;
                    self.counter(id, node, length, last, first)
                }
                _ => {
                    self.lower(id);
                    continue;
                }
            };
            self.lowered[id.position()] = value.map(|value| Stream { value, stretch, origin });
        }
        for (feedback, node) in open {
            self.builder.origin = node.origin;
            let source = self.lowered[node.argument(0)?.position()]?;
            if self.builder.length(source.value) != length {
                self.diagnostics.push(self.mismatch(source, length, "the rest of its recurrence"));
                return None;
            }
            self.builder.close(feedback, source.value);
        }
        Some(())
    }
}

impl Knot<'_> {
    /// An order in which each member follows those whose current element it needs.
    fn order(&self) -> Result<Vec<usize>, Diagnostic<Origin>> {
        let is_delay = |member: usize| matches!(self.nodes[member].instruction.what, What::Offset(..0));
        let now = self.components(is_delay);
        if let Some(member) = self.on_cycles(&now, is_delay).next() {
            let remedy = match self.nodes[member].instruction.what {
                What::Arith(arith) if arith.fold().is_some() && self.needs[member] == [member] => {
                    "to reduce, add `, !tir.reduction.size !N`; for a running total, read it through `offstream` with offset -1"
                }
                _ => "read an earlier element instead, with `offstream` and a negative offset",
            };
            return Err(self.show(member, is_delay, "depends on itself with no delay", remedy));
        }
        let ever = self.components(|_| false);
        let is_out_of_step = |&member: &usize| match self.nodes[member].instruction.what {
            What::Copy | What::Arith(_) | What::Index { .. } | What::Offset(..=0) => false,
            What::Lookup => self.nodes[member].argument(0).is_some_and(|table| self.values.contains(&table)),
            _ => true,
        };
        if let Some(member) = self.on_cycles(&ever, |_| false).find(is_out_of_step) {
            let remedy =
                "a recurrence may hold only element-wise operations, `lookup` indices and negative offsets";
            return Err(self.show(
                member,
                |_| false,
                "looks ahead or changes the rate inside a recurrence",
                remedy,
            ));
        }
        Ok(now.values().iter().map(|member| member.position()).collect())
    }

    /// The components that remain if the members that `is_cut` picks need nothing.
    fn components(&self, is_cut: impl Fn(usize) -> bool) -> Components {
        Components::search(self.nodes.len(), (0..self.nodes.len()).map(Value::at), |member, nth| {
            self.needs[member.position()]
                .get(nth)
                .filter(|_| !is_cut(member.position()))
                .copied()
                .map(Value::at)
        })
    }

    fn on_cycles(
        &self,
        components: &Components,
        is_cut: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        let loops_alone = move |member: usize| !is_cut(member) && self.needs[member].contains(&member);
        let cyclic =
            components.iter().filter(move |members| members.len() > 1 || loops_alone(members[0].position()));
        cyclic.flatten().map(|member| member.position())
    }

    /// An error that walks a shortest cycle through `start`.
    fn show(
        &self,
        start: usize,
        is_cut: impl Fn(usize) -> bool,
        fault: &str,
        remedy: &str,
    ) -> Diagnostic<Origin> {
        let (mut needed_by, mut queue) = (FxHashMap::default(), VecDeque::from([start]));
        while let Some(member) = queue.pop_front().filter(|_| !needed_by.contains_key(&start)) {
            for &needed in self.needs[member].iter().filter(|_| !is_cut(member)) {
                needed_by.entry(needed).or_insert_with(|| {
                    queue.push_back(needed);
                    member
                });
            }
        }
        let rest: Vec<usize> =
            std::iter::successors(Some(needed_by[&start]), |member| Some(needed_by[member]))
                .take_while(|&member| member != start)
                .collect();
        let name = |member: usize| self.nodes[member].name().unwrap_or("a value");
        let mut path: Vec<&str> =
            [start].iter().chain(rest.iter().take(MAX_SHOWN)).map(|&member| name(member)).collect();
        path.extend((rest.len() > MAX_SHOWN).then_some("..."));
        let message = format!("`{}` {fault}: {} -> {0}", name(start), path.join(" -> "));
        let error = Diagnostic::new(Code::Cycle, self.nodes[start].origin, message, remedy);
        rest.iter()
            .take(MAX_SHOWN)
            .fold(error, |error, &member| error.with(self.nodes[member].origin, "on the cycle"))
    }
}
