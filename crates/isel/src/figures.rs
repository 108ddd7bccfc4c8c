//! What a tiled design takes on a processor, for one element of each stream.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tybec_ir::{Op, Value};

use crate::{Operator, Tiled, subject};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub instructions: u64,
    /// Those of them that stand for an operation that the set lacks. Each is taken to need a cycle.
    pub lacking: u64,
    pub latency: u64,
    pub area: u64,
    /// How often each instruction of the set is used.
    pub uses: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Work {
    latency: u32,
    multiplies: bool,
}

impl Tiled {
    /// The latency is that of a list schedule with `issue` instructions in a cycle, or else with any number.
    pub fn figures(&self, issue: Option<u32>) -> Figures {
        let graph = &self.design.graph;
        let mut figures = Figures { uses: vec![0; self.set.instructions.len()], ..Figures::default() };
        let is_product = |operator| matches!(operator, Operator::MUL | Operator::High | Operator::MixedHigh);
        let multiplies: Vec<bool> = (self.set.instructions.iter())
            .map(|instruction| instruction.pattern.iter().flat_map(|own| own.operators()).any(is_product))
            .collect();
        let is_live = graph.reachable(self.design.results.iter().copied());
        let work = |value: Value| match (self.call(value), graph.op(value)) {
            _ if !is_live[value.position()] || graph.length(value).is_uniform() => None,
            (Some(call), _) => {
                figures.uses[call.instruction] += 1;
                figures.area += u64::from(self.instruction(call).area);
                Some(Work {
                    latency: self.instruction(call).latency,
                    multiplies: multiplies[call.instruction],
                })
            }
            (_, Op::Arith(_) | Op::Reduce { .. } | Op::Table(_)) if !subject::is_free(graph, value) => {
                figures.lacking += 1;
                figures.area += 1;
                Some(Work { latency: 1, multiplies: false })
            }
            _ => None,
        };
        let work: Vec<Option<Work>> = graph.values().map(work).collect();
        figures.instructions = work.iter().flatten().count() as u64;
        let remaining = self.remaining(&work);
        figures.latency = match issue {
            None => remaining.iter().copied().fold(0, u64::max),
            Some(issue) => self.schedule(&work, &remaining, issue),
        };
        figures
    }

    /// What a value waits for. An earlier element of a recurrence is already there.
    fn awaited(&self, value: Value) -> impl Iterator<Item = usize> {
        let operands = self.design.graph.operands(value).iter();
        operands.filter(move |&&operand| operand < value).map(|operand| operand.position())
    }

    /// By value: the cycles from its start to the end, along the longest path.
    fn remaining(&self, work: &[Option<Work>]) -> Vec<u64> {
        let mut remaining = vec![0; work.len()];
        for value in self.design.graph.values().rev() {
            let own = remaining[value.position()]
                + work[value.position()].map_or(0, |work| u64::from(work.latency));
            remaining[value.position()] = own;
            self.awaited(value).for_each(|operand| remaining[operand] = remaining[operand].max(own));
        }
        remaining
    }

    /// In each cycle, starts the ready instructions that have the longest way to go.
    fn schedule(&self, work: &[Option<Work>], remaining: &[u64], issue: u32) -> u64 {
        let values = self.design.graph.values();
        let mut edges: Vec<(usize, usize)> = values
            .clone()
            .flat_map(|user| self.awaited(user).map(move |read| (read, user.position())))
            .collect();
        edges.sort_unstable();
        let mut missing: Vec<usize> = values.map(|value| self.awaited(value).count()).collect();
        // Those that may multiply wait apart, so that a full multiplier holds up nothing else.
        let mut ready = [BinaryHeap::new(), BinaryHeap::new()];
        let (mut running, mut now) = (BinaryHeap::new(), 0);
        let mut released: Vec<usize> = (0..work.len()).filter(|&node| missing[node] == 0).collect();
        loop {
            for node in released.drain(..) {
                match work[node] {
                    Some(work) => ready[usize::from(work.multiplies)].push((remaining[node], Reverse(node))),
                    None => running.push(Reverse((now, node))),
                }
            }
            if let Some(&Reverse((_, done))) = running.peek().filter(|next| next.0.0 <= now) {
                running.pop();
                let users = edges[edges.partition_point(|edge| edge.0 < done)..].iter();
                for &(_, user) in users.take_while(|edge| edge.0 == done) {
                    missing[user] -= 1;
                    released.extend((missing[user] == 0).then_some(user));
                }
                continue;
            }
            let mut multipliers = self.set.multipliers;
            for _ in 0..issue {
                let multiplies = multipliers > 0 && ready[1].peek() > ready[0].peek();
                let Some((_, Reverse(node))) = ready[usize::from(multiplies)].pop() else { break };
                multipliers -= u32::from(multiplies);
                running.push(Reverse((now + work[node].map_or(0, |work| u64::from(work.latency)), node)));
            }
            now = match running.peek() {
                _ if ready.iter().any(|ready| !ready.is_empty()) => now + 1,
                Some(&Reverse((end, _))) => end.max(now + 1),
                None => return now,
            };
        }
    }
}
