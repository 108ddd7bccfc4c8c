//! Minimises storage over difference constraints.
//!
//! Regions, skews, stages and channel depths are all this one linear program. Its dual is a flow:
//! the variables that a maximum flow cannot drain are the set that gains most by moving later. Every
//! move keeps the solution feasible, so the search may stop when its work is spent.

use std::collections::VecDeque;

use crate::groups::Groups;

/// Arcs looked at before the search settles for what it has.
const WORK: u64 = 40_000_000;

/// In place of a parent: the variable has lost its own, has flow to give, or is in no tree.
const ORPHAN: u32 = u32::MAX - 2;
const ROOT: u32 = u32::MAX - 1;
const FREE: u32 = u32::MAX;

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
    pub fn minimize(self, anchor: Variable) -> Vec<i64> {
        let both = |(position, arc): (usize, &Arc)| {
            [(arc.from as usize, 2 * position as u32), (arc.to as usize, 2 * position as u32 + 1)]
        };
        let ends = Groups::new(self.times.len(), || self.arcs.iter().enumerate().flat_map(both));
        let mut search = Search::new(self, &ends);
        while search.grow() && search.advance() {}
        let Problem { times, .. } = search.problem;
        times.iter().map(|time| time - times[anchor as usize]).collect()
    }

    fn slack(&self, arc: &Arc) -> i64 {
        self.times[arc.to as usize] - self.times[arc.from as usize] - arc.gap
    }

    /// Where an end leads.
    fn far(&self, end: u32) -> usize {
        let arc = &self.arcs[end as usize / 2];
        (if end.is_multiple_of(2) { arc.to } else { arc.from }) as usize
    }

    /// How much more can flow that way.
    fn room(&self, end: u32) -> i64 {
        let arc = &self.arcs[end as usize / 2];
        match end % 2 {
            0 if self.slack(arc) == 0 => i64::MAX,
            0 => 0,
            _ => arc.flow,
        }
    }
}

/// Boykov and Kolmogorov's maximum flow, with trees from the sources only. They outlast each augmentation and each
/// move, so little is searched twice. What flows is taken off the weights.
struct Search<'a> {
    problem: Problem,
    ends: &'a Ends,
    /// By variable: the end by which its tree reaches it, or one of the marks above.
    parents: Vec<u32>,
    /// By variable: the last round of adoptions in which it was seen to have a root.
    rooted: Vec<u64>,
    round: u64,
    /// The variables to grow from, and whether each is among them.
    active: VecDeque<usize>,
    is_active: Vec<bool>,
    /// Arcs with slack that may lead out of the trees, and whether each is among them.
    frontier: Vec<u32>,
    is_frontier: Vec<bool>,
    work: u64,
}

impl<'a> Search<'a> {
    fn new(problem: Problem, ends: &'a Ends) -> Search<'a> {
        let is_active: Vec<bool> = problem.weights.iter().map(|&weight| weight < 0).collect();
        Search {
            ends,
            parents: is_active.iter().map(|&gives| if gives { ROOT } else { FREE }).collect(),
            rooted: vec![0; is_active.len()],
            round: 0,
            active: (0..is_active.len()).filter(|&variable| is_active[variable]).collect(),
            is_active,
            frontier: Vec::new(),
            is_frontier: vec![false; problem.arcs.len()],
            work: 0,
            problem,
        }
    }

    fn activate(&mut self, variable: usize) {
        if !std::mem::replace(&mut self.is_active[variable], true) {
            self.active.push_back(variable);
        }
    }

    /// Drains what it can, and leaves the trees holding all that the rest can reach, unless the work is spent.
    fn grow(&mut self) -> bool {
        while let Some(here) = self.active.pop_front().filter(|_| self.work < WORK) {
            while self.parents[here] != FREE && self.problem.weights[here] > 0 {
                self.augment(here);
            }
            self.is_active[here] = false;
            if self.parents[here] == FREE {
                continue;
            }
            for &end in self.ends.of(here) {
                let there = self.problem.far(end);
                self.work += 1;
                if self.parents[there] == FREE && self.problem.room(end) > 0 {
                    self.parents[there] = end;
                    self.activate(there);
                } else if self.parents[there] == FREE
                    && end.is_multiple_of(2)
                    && !std::mem::replace(&mut self.is_frontier[end as usize / 2], true)
                {
                    self.frontier.push(end / 2);
                }
            }
        }
        self.work < WORK
    }

    /// Moves the trees later, until an arc out of them is tight. Returns whether there was one.
    fn advance(&mut self) -> bool {
        let Search { problem, parents, frontier, is_frontier, .. } = self;
        self.work += (frontier.len() + parents.len() / 4) as u64;
        frontier.retain(|&position| {
            let arc = &problem.arcs[position as usize];
            is_frontier[position as usize] =
                parents[arc.from as usize] != FREE && parents[arc.to as usize] == FREE;
            is_frontier[position as usize]
        });
        let leaving = || frontier.iter().map(|&position| &problem.arcs[position as usize]);
        let Some(step) = leaving().map(|arc| problem.slack(arc)).min() else { return false };
        let tight: Vec<Variable> =
            leaving().filter(|arc| problem.slack(arc) == step).map(|arc| arc.from).collect();
        problem
            .times
            .iter_mut()
            .zip(parents)
            .for_each(|(time, parent)| *time += if *parent == FREE { 0 } else { step });
        tight.into_iter().for_each(|from| self.activate(from as usize));
        true
    }

    /// The variables from this one up to its root, or to an orphan.
    fn ancestry(&self, variable: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(variable), |&here| {
            (self.parents[here] < ORPHAN).then(|| self.problem.far(self.parents[here] ^ 1))
        })
    }

    fn augment(&mut self, sink: usize) {
        let mut path: Vec<usize> = self.ancestry(sink).collect();
        let root = path.pop().expect("a path has a root");
        let rooms = path.iter().map(|&here| self.problem.room(self.parents[here]));
        let amount = rooms.fold(self.problem.weights[sink].min(-self.problem.weights[root]), i64::min);
        self.problem.weights[root] += amount;
        self.problem.weights[sink] -= amount;
        self.work += path.len() as u64;
        path.retain(|&here| {
            let end = self.parents[here];
            self.problem.arcs[end as usize / 2].flow += if end.is_multiple_of(2) { amount } else { -amount };
            self.problem.room(end) == 0
        });
        path.extend((self.problem.weights[root] == 0).then_some(root));
        path.iter().for_each(|&orphan| self.parents[orphan] = ORPHAN);
        self.round += 1;
        while let Some(orphan) = path.pop() {
            self.adopt(orphan, &mut path);
        }
    }

    /// Finds an orphan another parent, or else frees it and makes `orphans` of its children.
    fn adopt(&mut self, orphan: usize, orphans: &mut Vec<usize>) {
        let ends = self.ends.of(orphan);
        self.work += ends.len() as u64;
        for &end in ends {
            if self.problem.room(end ^ 1) > 0 && self.has_root(self.problem.far(end)) {
                self.parents[orphan] = end ^ 1;
                return;
            }
        }
        self.parents[orphan] = FREE;
        for &end in ends {
            let neighbour = self.problem.far(end);
            if self.parents[neighbour] == end {
                self.parents[neighbour] = ORPHAN;
                orphans.push(neighbour);
            }
            // An arc from it may be one to grow along, or one of the frontier.
            if self.parents[neighbour] != FREE && (end % 2 == 1 || self.problem.room(end ^ 1) > 0) {
                self.activate(neighbour);
            }
        }
    }

    fn has_root(&mut self, variable: usize) -> bool {
        let is_known = |&here: &usize| self.parents[here] == ROOT || self.rooted[here] == self.round;
        let Some(distance) = self.ancestry(variable).position(|here| is_known(&here)) else { return false };
        self.work += distance as u64;
        (0..distance).fold(variable, |here, _| {
            self.rooted[here] = self.round;
            self.problem.far(self.parents[here] ^ 1)
        });
        true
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
