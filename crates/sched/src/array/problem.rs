//! One problem of a design, as operations on stored words.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::{Arith, Design, Graph, Length, Op, Value};

use super::schedule::{LAST, PORTS};
use crate::groups::Groups;

/// With fewer words through every port, and few operations, multiplexers are smaller than memories.
const WIDE_PORT: u32 = 32;

pub struct Problem<'a> {
    pub graph: &'a Graph,
    /// The problems in a run.
    pub count: u32,
    /// In an order in which they can be done.
    pub tasks: Vec<Task>,
    /// By value: the positions of the tasks that read it.
    pub readers: Groups<u32>,
    /// By port and word: what it is, unless nothing reads it.
    pub inputs: Vec<Vec<Option<Value>>>,
    pub outputs: Vec<Vec<Operand>>,
    /// Those that are stored, in the order in which they are first read.
    pub constants: Vec<Value>,
    /// By pool and port: the constant that is wired there.
    pub wired: Vec<[Option<Value>; PORTS]>,
    /// By pool: its tasks.
    pub work: Vec<u64>,
}

pub struct Task {
    pub result: Value,
    pub pool: usize,
    pub operands: SmallVec<[Operand; PORTS]>,
    is_wired: [bool; PORTS],
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub is_negated: bool,
}

/// How many independent problems a run has, if the design is such, and has enough in each for an array.
pub fn problems(design: &Design) -> Option<u32> {
    let (graph, interface, order) = (&design.graph, &design.interface, design.order());
    let is_arith = |value: &&Value| matches!(graph.op(**value), Op::Arith(_));
    let length = graph.length(*order.values().iter().find(is_arith)?);
    let is_word = |value: &Value| {
        graph.op(*value) != Op::Merge && [length, Length::UNIFORM].contains(&graph.length(*value))
    };
    let is_plain = |value: &Value| match (graph.op(*value), graph.operands(*value)) {
        (Op::Const(_) | Op::Read(_), _) => true,
        (Op::Split { .. }, &[whole]) => is_word(value) && matches!(graph.op(whole), Op::Read(_)),
        (Op::Arith(_), operands) => operands.len() <= PORTS && operands.iter().all(is_word),
        (Op::Merge, parts) => parts.iter().all(is_word) && graph.operand_length(*value, 0) == length,
        _ => false,
    };
    let is_given = |result: &Value| is_word(result) || graph.op(*result) == Op::Merge;
    let widths =
        interface.streams().map(|stream| stream.length.multiple_of(length)).collect::<Option<Vec<_>>>()?;
    let is_worth = design.is_large() || widths.iter().any(|&width| width >= WIDE_PORT);
    let is_such = interface.scalars().next().is_none()
        && order.values().iter().all(is_plain)
        && design.results.iter().all(is_given);
    length.count().filter(|_| is_worth && is_such)
}

impl Task {
    /// The operand at a port, unless it is wired.
    pub fn at(&self, port: usize) -> Option<Value> {
        self.operands.get(port).filter(|_| !self.is_wired[port]).map(|operand| operand.value)
    }

    /// The operands that are not wired, each with its port.
    pub fn stored(&self) -> impl Iterator<Item = (usize, Value)> {
        self.operands
            .iter()
            .map(|operand| operand.value)
            .enumerate()
            .filter(|stored| !self.is_wired[stored.0])
    }
}

impl<'a> Problem<'a> {
    pub fn new(design: &'a Design, pools: usize) -> Problem<'a> {
        let (graph, interface, order) = (&design.graph, &design.interface, design.order());
        let operand = |&value: &Value| {
            let mut operand = Operand { value, is_negated: false };
            while let Some(&[value]) = graph.as_arith(operand.value, Arith::Neg) {
                operand = Operand { value, is_negated: !operand.is_negated };
            }
            operand
        };
        let task = |&result: &Value| {
            let Op::Arith(Arith::Unit(pool)) = graph.op(result) else { return None };
            Some(Task {
                result,
                pool: pool.into(),
                operands: graph.operands(result).iter().map(operand).collect(),
                is_wired: [false; PORTS],
            })
        };
        let mut tasks: Vec<Task> = order.values().iter().filter_map(task).collect();
        let count = graph.length(tasks[0].result).count().expect("the design has problems");
        let width = |length: Length| (length.elements(0) / u64::from(count)) as usize;
        let mut inputs: Vec<_> = interface.reads.iter().map(|read| vec![None; width(read.length)]).collect();
        for &value in order.values() {
            match (graph.op(value), graph.operands(value).first().map(|&whole| graph.op(whole))) {
                (Op::Read(port), _) if inputs[port as usize].len() == 1 => {
                    inputs[port as usize][0] = Some(value)
                }
                (Op::Split { lane, .. }, Some(Op::Read(port))) => {
                    inputs[port as usize][lane as usize] = Some(value)
                }
                _ => {}
            }
        }
        let words = |(&result, write): (&Value, &tybec_ir::Stream)| match graph.op(result) {
            Op::Merge => graph.operands(result).iter().map(operand).collect(),
            _ => vec![operand(&result); width(write.length)],
        };
        let outputs: Vec<Vec<Operand>> = design.results.iter().zip(&interface.writes).map(words).collect();

        let wired = wired(graph, &tasks, pools);
        for Task { pool, operands, is_wired, .. } in &mut tasks {
            *is_wired = std::array::from_fn(|port| {
                operands.get(port).is_some_and(|operand| wired[*pool][port] == Some(operand.value))
            });
        }
        let readers = Groups::new(graph.len(), || {
            tasks
                .iter()
                .zip(0..)
                .flat_map(|(task, nth)| task.stored().map(move |(_, value)| (value.position(), nth)))
        });
        let (mut is_listed, mut work) = (vec![false; graph.len()], vec![0; pools]);
        let read = tasks
            .iter()
            .flat_map(Task::stored)
            .map(|stored| stored.1)
            .chain(outputs.iter().flatten().map(|operand| operand.value));
        let constants = read
            .filter(|&value| {
                graph.as_constant(value).is_some()
                    && !std::mem::replace(&mut is_listed[value.position()], true)
            })
            .collect();
        tasks.iter().for_each(|task| work[task.pool] += 1);
        Problem { graph, count, tasks, readers, inputs, outputs, constants, wired, work }
    }

    /// By task: the cycles from its start to the last output, if each takes its pool's of these `latencies`.
    pub fn heights(&self, latencies: &[u32]) -> Vec<u32> {
        let mut above = vec![0; self.graph.len()];
        let mut heights = vec![0; self.tasks.len()];
        for (task, height) in self.tasks.iter().zip(&mut heights).rev() {
            *height = above[task.result.position()] + latencies[task.pool];
            for operand in &task.operands {
                above[operand.value.position()] = above[operand.value.position()].max(*height);
            }
        }
        heights
    }

    /// Gives the tasks of an outer product one urgency, the greatest of their heights. They then go together, while
    /// their factors are in the windows.
    pub fn urgencies(&self, latencies: &[u32]) -> Vec<u32> {
        let mut urgencies = self.heights(latencies);
        for port in 0..LAST {
            let mut greatest = vec![0; self.graph.len()];
            let factor = |task: &Task| task.at(port).map(Value::position);
            for (task, &urgency) in self.tasks.iter().zip(&urgencies) {
                factor(task).into_iter().for_each(|factor| greatest[factor] = urgency.max(greatest[factor]));
            }
            for (task, urgency) in self.tasks.iter().zip(&mut urgencies) {
                *urgency = factor(task).map_or(*urgency, |factor| greatest[factor]);
            }
        }
        urgencies
    }

    pub fn longest_chain(&self, latencies: &[u32]) -> u32 {
        self.heights(latencies).into_iter().max().unwrap_or(0)
    }
}

/// The commonest constant at each port, if it is common.
fn wired(graph: &Graph, tasks: &[Task], pools: usize) -> Vec<[Option<Value>; PORTS]> {
    let mut counts = FxHashMap::<_, u32>::default();
    for task in tasks {
        let constants = task
            .operands
            .iter()
            .enumerate()
            .filter(|(_, operand)| graph.as_constant(operand.value).is_some());
        constants
            .for_each(|(port, operand)| *counts.entry((task.pool, port, operand.value)).or_default() += 1);
    }
    let (mut commonest, mut wired) =
        (counts.into_iter().filter(|count| count.1 > 1).collect::<Vec<_>>(), vec![[None; PORTS]; pools]);
    commonest.sort_unstable_by_key(|&(place, count)| (count, place));
    commonest.into_iter().for_each(|((pool, port, value), _)| wired[pool][port] = Some(value));
    wired
}
