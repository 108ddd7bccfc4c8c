//! Ordering a graph that has cycles.

use crate::{Dag, Value};

/// Strongly connected components, each after all that it depends on, its members in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Components {
    members: Vec<Value>,
    ends: Vec<u32>,
}

impl Components {
    /// The components of the nodes that `roots` depend on.
    pub fn of<O: Copy>(dag: &Dag<O>, roots: &[Value]) -> Components {
        let live = dag.reachable(roots.iter().copied());
        let members: Vec<Value> = dag.values().filter(|value| live[value.position()]).collect();
        if members.iter().all(|&value| dag.operands(value).iter().all(|&operand| operand < value)) {
            return Components { ends: (1..=members.len() as u32).collect(), members };
        }
        Components::search(dag.len(), members, |value, nth| dag.operands(value).get(nth).copied())
    }

    /// Tarjan's algorithm, with no recursion. `dependency(value, n)` is the `n`th that `value` needs.
    pub fn search(
        nodes: usize,
        roots: impl IntoIterator<Item = Value>,
        dependency: impl Fn(Value, usize) -> Option<Value>,
    ) -> Components {
        const UNSEEN: u32 = 0;
        const PLACED: u32 = u32::MAX;
        struct Visit {
            value: Value,
            next: u32,
            /// The height of `open` once this node was on it, which serves as Tarjan's index.
            height: u32,
        }
        let mut lowest = vec![UNSEEN; nodes];
        let (mut components, mut open, mut path) = (Components::default(), Vec::new(), Vec::<Visit>::new());
        for root in roots {
            let mut enter = (lowest[root.position()] == UNSEEN).then_some(root);
            loop {
                if let Some(value) = enter.take() {
                    open.push(value);
                    lowest[value.position()] = open.len() as u32;
                    path.push(Visit { value, next: 0, height: open.len() as u32 });
                }
                let Some(visit) = path.last_mut() else { break };
                let here = visit.value.position();
                match dependency(visit.value, visit.next as usize) {
                    Some(needed) if lowest[needed.position()] == UNSEEN => enter = Some(needed),
                    Some(needed) => {
                        lowest[here] = lowest[here].min(lowest[needed.position()]);
                        visit.next += 1;
                    }
                    None => {
                        if lowest[here] == visit.height {
                            let members = &mut open[visit.height as usize - 1..];
                            members.sort_unstable();
                            members.iter().for_each(|member| lowest[member.position()] = PLACED);
                            components.members.extend(open.drain(visit.height as usize - 1..));
                            components.ends.push(components.members.len() as u32);
                        }
                        path.pop();
                    }
                }
            }
        }
        components
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[Value]> {
        (0..self.ends.len()).map(|index| {
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            &self.members[start as usize..self.ends[index] as usize]
        })
    }

    /// Every member, in order.
    pub fn values(&self) -> &[Value] {
        &self.members
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares with the definition: two nodes are together when each reaches the other.
    #[test]
    fn components_match_the_transitive_closure() {
        const NODES: usize = 9;
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let edges: Vec<Vec<usize>> =
                (0..NODES).map(|_| (0..rng.usize(..3)).map(|_| rng.usize(..NODES)).collect()).collect();
            let mut reaches: Vec<u32> = (0..NODES).map(|node| 1 << node).collect();
            for node in (0..NODES).cycle().take(NODES * NODES) {
                reaches[node] |= edges[node].iter().fold(0, |all, &next| all | reaches[next]);
            }
            let found = Components::search(NODES, (0..NODES).map(Value::at), |value, nth| {
                edges[value.position()].get(nth).map(|&next| Value::at(next))
            });
            let place = |node| found.iter().position(|members| members.contains(&Value::at(node))).unwrap();
            for (a, b) in (0..NODES).flat_map(|a| (0..NODES).map(move |b| (a, b))) {
                let (forward, backward) = (reaches[a] >> b & 1 == 1, reaches[b] >> a & 1 == 1);
                assert_eq!(place(a) == place(b), forward && backward);
                assert!(!forward || place(b) <= place(a));
            }
        }
    }
}
