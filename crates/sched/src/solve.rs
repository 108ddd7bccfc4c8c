//! Minimises storage over difference constraints.
//!
//! Regions, skews, stages and channel depths are all this one linear program. Its dual is a flow:
//! the variables that a maximum flow cannot drain are the set that gains most by moving later. Every
//! move keeps the solution feasible, so the search may stop when its work is spent.

use std::collections::VecDeque;

use crate::groups::Groups;

/// Arcs looked at before the search settles for what it has.
const WORK: u64 = 40_000_000;

pub type Variable = u32;

pub struct Problem {
    /// A feasible solution.
    times: Vec<i64>,
    weights: Vec<i64>,
    arcs: Vec<Arc>,
}

struct Arc {
    from: Variable,
    to: Variable,
    gap: i64,
    flow: i64,
}

/// By variable, each arc seen from both its ends: its position, times two, plus one from the far end.
type Ends = Groups<u32>;

impl Problem {
    /// The variables are the positions in `times`, which must meet every constraint that is added.
    pub fn new(times: Vec<i64>) -> Problem {
        Problem { weights: vec![0; times.len()], times, arcs: Vec::new() }
    }

    pub fn variable(&mut self, time: i64) -> Variable {
        self.times.push(time);
        self.weights.push(0);
        self.times.len() as Variable - 1
    }

    /// `to` is at least `gap` after `from`.
    pub fn require(&mut self, from: Variable, to: Variable, gap: i64) {
        debug_assert!(
            self.times[to as usize] - self.times[from as usize] >= gap,
            "the start is not feasible"
        );
        self.arcs.push(Arc { from, to, gap, flow: 0 });
    }

    /// `variable` is from `low` to `high` after `anchor`.
    pub fn bound(&mut self, anchor: Variable, variable: Variable, low: i64, high: i64) {
        self.require(anchor, variable, low);
        self.require(variable, anchor, -high);
    }

    /// Costs `weight` for each unit of time from `value` to the last of its `users`, each plus its extra.
    pub fn hold(&mut self, value: Variable, users: &[(Variable, i64)], weight: i64) {
        let last = match *users {
            [] => return,
            [(only, _)] => only,
            _ => {
                let latest = users.iter().map(|&(user, extra)| self.times[user as usize] + extra).max();
                let last = self.variable(latest.unwrap_or(0));
                users.iter().for_each(|&(user, extra)| self.require(user, last, extra));
                last
            }
        };
        self.weights[last as usize] += weight;
        self.weights[value as usize] -= weight;
    }

    /// The times, measured from `anchor`'s.
    pub fn minimize(mut self, anchor: Variable) -> Vec<i64> {
        let (ends, mut work) = (self.ends(), 0);
        let mut levels = vec![0; self.times.len()];
        while work < WORK {
            work += (self.arcs.len() + levels.len()) as u64;
            if self.label(&ends, &mut levels) {
                self.augment(&ends, &mut levels);
                continue;
            }
            let is_reached = |variable: Variable| levels[variable as usize] > 0;
            let leaving = self.arcs.iter().filter(|arc| is_reached(arc.from) && !is_reached(arc.to));
            let Some(step) = leaving.map(|arc| self.slack(arc)).min() else { break };
            self.times
                .iter_mut()
                .zip(&levels)
                .filter(|(_, level)| **level > 0)
                .for_each(|(time, _)| *time += step);
        }
        let zero = self.times[anchor as usize];
        self.times.iter().map(|time| time - zero).collect()
    }

    fn slack(&self, arc: &Arc) -> i64 {
        self.times[arc.to as usize] - self.times[arc.from as usize] - arc.gap
    }

    fn ends(&self) -> Ends {
        let both = |(position, arc): (usize, &Arc)| {
            [(arc.from as usize, 2 * position as u32), (arc.to as usize, 2 * position as u32 + 1)]
        };
        Groups::new(self.times.len(), || self.arcs.iter().enumerate().flat_map(both))
    }

    /// Where an end leads, and how much more can flow that way.
    fn residual(&self, end: u32) -> (usize, i64) {
        let arc = &self.arcs[end as usize / 2];
        match end % 2 {
            0 => (arc.to as usize, if self.slack(arc) == 0 { i64::MAX } else { 0 }),
            _ => (arc.from as usize, arc.flow),
        }
    }

    /// Numbers what the variables with flow to give can reach, from 1. Returns whether any can take it.
    fn label(&self, ends: &Ends, levels: &mut [u32]) -> bool {
        levels.iter_mut().zip(&self.weights).for_each(|(level, &weight)| *level = (weight < 0).into());
        let mut queue: VecDeque<usize> = (0..levels.len()).filter(|&variable| levels[variable] > 0).collect();
        let mut can_drain = false;
        while let Some(here) = queue.pop_front() {
            can_drain |= self.weights[here] > 0;
            for &end in ends.of(here) {
                let (there, room) = self.residual(end);
                if room > 0 && levels[there] == 0 {
                    levels[there] = levels[here] + 1;
                    queue.push_back(there);
                }
            }
        }
        can_drain
    }

    /// One phase of Dinic's algorithm. What flows is taken off the weights.
    fn augment(&mut self, ends: &Ends, levels: &mut [u32]) {
        let (mut next, mut path) = (vec![0; levels.len()], Vec::new());
        for source in 0..levels.len() {
            let mut here = source;
            while self.weights[source] < 0 {
                if self.weights[here] > 0 {
                    let rooms = path.iter().map(|&end| self.residual(end).1);
                    let amount = rooms.fold(self.weights[here].min(-self.weights[source]), i64::min);
                    path.drain(..).for_each(|end: u32| {
                        self.arcs[end as usize / 2].flow +=
                            if end.is_multiple_of(2) { amount } else { -amount }
                    });
                    self.weights[source] += amount;
                    self.weights[here] -= amount;
                    here = source;
                } else if let Some(&end) = ends.of(here).get(next[here]) {
                    match self.residual(end) {
                        (there, 1..) if levels[there] == levels[here] + 1 => {
                            path.push(end);
                            here = there;
                        }
                        _ => next[here] += 1,
                    }
                } else {
                    levels[here] = 0;
                    let Some(end) = path.pop() else { break };
                    here = self.residual(end ^ 1).0;
                }
            }
        }
    }
}

#[test]
fn the_optimum_matches_trying_every_schedule() {
    const NODES: usize = 5;
    const LAST: i64 = 4;
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let edges: Vec<(usize, usize, i64)> =
            (1..NODES).flat_map(|to| [to; 2]).map(|to| (rng.usize(..to), to, rng.i64(0..2))).collect();
        let widths: Vec<i64> = (0..NODES).map(|_| rng.i64(1..20)).collect();
        let users = |node| edges.iter().filter(move |edge| edge.0 == node).map(|edge| edge.1);
        let cost = |times: &[i64]| -> Option<i64> {
            let is_feasible = edges.iter().all(|&(from, to, gap)| times[to] - times[from] >= gap);
            let held =
                |node| users(node).map(|user| widths[node] * (times[user] - times[node])).max().unwrap_or(0);
            (is_feasible && times[0] == 0 && times[NODES - 1] == LAST).then(|| (0..NODES).map(held).sum())
        };
        let schedule = |code: i64| {
            (0..NODES as u32).map(|node| code / (LAST + 1).pow(node) % (LAST + 1)).collect::<Vec<_>>()
        };
        let best = (0..(LAST + 1).pow(NODES as u32)).filter_map(|code| cost(&schedule(code))).min();

        let mut problem = Problem::new((0..NODES as i64).collect());
        edges.iter().for_each(|&(from, to, gap)| problem.require(from as u32, to as u32, gap));
        for (node, &width) in widths.iter().enumerate() {
            problem.bound(0, node as u32, if node == NODES - 1 { LAST } else { 0 }, LAST);
            problem.hold(node as u32, &users(node).map(|user| (user as u32, 0)).collect::<Vec<_>>(), width);
        }
        assert_eq!(cost(&problem.minimize(0)[..NODES]), best);
    }
}
