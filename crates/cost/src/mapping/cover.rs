//! Covers the gates with LUTs as ABC does: for the least delay, and then for the least area within that.

use super::LUT_CLASSES;
use super::flow::Flow;
use super::gates::{Bit, Gates, Kind};

const MAX_LEAVES: usize = 7;
const LANES: usize = MAX_LEAVES + 1;
/// A gate offers its readers so many of its cheapest cuts, and some that are faster.
const CHEAPEST_CUTS: usize = 4;

/// The nodes that a LUT would read, in ascending order.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    leaves: [u32; MAX_LEAVES],
    size: u8,
    /// A bit for each leaf, by its low bits. Most unions that are too large show in these.
    signature: u32,
}

pub struct Cover {
    /// By node: its LUT's inputs.
    best: Vec<Cut>,
    /// By node: how many LUTs and other nodes read it.
    pub readers: Vec<u32>,
    /// By node: whether anything but a LUT reads it as it is, and whether inverted.
    polarities: Vec<[bool; 2]>,
    is_critical: Vec<bool>,
}

struct Mapper<'a> {
    gates: &'a Gates,
    flow: &'a Flow,
    /// By a LUT's inputs, and by a leaf's rank from the latest, both from one: its delay, wire included.
    delays: [[f32; LANES]; LANES],
    /// The live nodes.
    order: Vec<usize>,
    /// All gates' cuts, and where each node's are.
    cuts: Vec<Cut>,
    ranges: Vec<(u32, u32)>,
    cover: Cover,
    arrivals: Vec<f32>,
    /// By gate: its LUT's cost and those before it, shared among its readers.
    shares: Vec<f32>,
    required: Vec<f32>,
    pending: Vec<u32>,
}

impl Cut {
    fn of(node: usize) -> Cut {
        Cut { leaves: [node as u32; MAX_LEAVES], size: 1, signature: 1 << (node % 32) }
    }

    pub fn leaves(&self) -> &[u32] {
        &self.leaves[..self.size.into()]
    }

    #[inline]
    fn union(&self, other: &Cut, most: usize) -> Option<Cut> {
        if other.size == 0 {
            return Some(*self);
        }
        let mut both = Cut { signature: self.signature | other.signature, ..Cut::default() };
        if both.signature.count_ones() as usize > most {
            return None;
        }
        let (mut a, mut b) = (0, 0);
        let head = |cut: &Cut, at: usize| cut.leaves().get(at).copied().unwrap_or(u32::MAX);
        while a < self.size.into() || b < other.size.into() {
            let least = head(self, a).min(head(other, b));
            *both.leaves[..most].get_mut(usize::from(both.size))? = least;
            both.size += 1;
            (a, b) = (a + usize::from(head(self, a) == least), b + usize::from(head(other, b) == least));
        }
        Some(both)
    }
}

impl Cover {
    /// The inputs of the LUT that yields a gate, if one does.
    pub fn lut(&self, gates: &Gates, node: usize) -> Option<&[u32]> {
        (gates.nodes[node].kind.is_gate() && self.readers[node] > 0).then(|| self.best[node].leaves())
    }

    /// The class of each LUT that the node takes, and that of a critical one besides.
    pub fn classes(&self, gates: &Gates, node: usize) -> [Option<usize>; 3] {
        let (lut, [plain, inverted]) = (self.lut(gates, node), self.polarities[node]);
        let needs_inverter = inverted && (plain || lut.is_none());
        [
            lut.map(|leaves| leaves.len() - 1),
            needs_inverter.then_some(0),
            lut.filter(|_| self.is_critical[node]).map(|_| LUT_CLASSES - 1),
        ]
    }
}

pub fn cover(gates: &Gates, uses: &[u32], outputs: &[Bit], flow: &Flow) -> Cover {
    let (count, order) = (gates.nodes.len(), (0..uses.len()).filter(|&id| uses[id] > 0).collect::<Vec<_>>());
    let mut polarities = vec![[false; 2]; count];
    let others = order.iter().map(|&id| &gates.nodes[id]).filter(|node| !node.kind.is_gate());
    let roots: Vec<Bit> = others
        .flat_map(|node| node.variables())
        .chain(outputs.iter().copied().filter(|bit| !bit.is_constant()))
        .collect();
    roots.iter().for_each(|root| polarities[root.node()][usize::from(root.is_inverted())] = true);
    let cover = Cover {
        best: vec![Cut::default(); count],
        readers: vec![0; count],
        polarities,
        is_critical: Vec::new(),
    };
    let [arrivals, shares, required] = [(); 3].map(|()| vec![0.0; count]);
    let (cuts, ranges) = (Vec::with_capacity(3 * order.len()), vec![(0, 0); count]);
    let mut delays = [[0.0; LANES]; LANES];
    for (by_rank, (_, pins)) in delays[1..].iter_mut().zip(flow.luts) {
        by_rank[1..].iter_mut().zip(*pins).for_each(|(delay, pin)| *delay = pin + flow.wire);
    }
    let mut mapper = Mapper {
        gates,
        flow,
        delays,
        order,
        cuts,
        ranges,
        cover,
        arrivals,
        shares,
        required,
        pending: Vec::new(),
    };
    mapper.enumerate(uses);
    let deadline = mapper.arrivals.iter().copied().fold(0.0, f32::max);
    for is_exact in [false, true] {
        mapper.settle(&roots, deadline);
        mapper.recover(uses, is_exact);
    }
    mapper.settle(&roots, deadline);
    let slacks = mapper.required.iter().zip(&mapper.arrivals).map(|(required, arrival)| required - arrival);
    Cover { is_critical: slacks.map(|slack| slack < flow.wire).collect(), ..mapper.cover }
}

impl Mapper<'_> {
    fn cost(&self, cut: &Cut) -> f32 {
        self.flow.luts[usize::from(cut.size) - 1].0
    }

    /// Each leaf with its delay. The latest get the fastest pins.
    fn pins(&self, cut: Cut) -> impl Iterator<Item = (usize, f32)> + use<> {
        let (_, delays) = self.pin_delays(&cut);
        cut.leaves.into_iter().map(|leaf| leaf as usize).zip(delays).take(cut.size.into())
    }

    /// The arrival and the delay of each leaf, in whole vectors.
    #[inline]
    fn pin_delays(&self, cut: &Cut) -> ([f32; LANES], [f32; LANES]) {
        let (mut arrivals, mut ranks) = ([f32::NEG_INFINITY; LANES], [0u32; LANES]);
        for (arrival, &leaf) in arrivals.iter_mut().zip(cut.leaves()) {
            *arrival = self.arrivals[leaf as usize];
        }
        for other in &arrivals[..MAX_LEAVES] {
            for (rank, arrival) in ranks.iter_mut().zip(&arrivals) {
                *rank += u32::from(other >= arrival);
            }
        }
        let by_rank = &self.delays[usize::from(cut.size)];
        (arrivals, ranks.map(|rank| by_rank[rank as usize % LANES]))
    }

    fn arrival(&self, cut: &Cut) -> f32 {
        let (arrivals, delays) = self.pin_delays(cut);
        (0..LANES)
            .map(|nth| arrivals[nth] + delays[nth])
            .fold(0.0, |latest, next| if next > latest { next } else { latest })
    }

    fn flow_cost(&self, cut: &Cut) -> f32 {
        cut.leaves().iter().map(|&leaf| self.shares[leaf as usize]).sum::<f32>() + self.cost(cut)
    }

    fn cuts_of(&self, node: usize) -> &[Cut] {
        &self.cuts[self.ranges[node].0 as usize..self.ranges[node].1 as usize]
    }

    /// The inputs that a path goes on from, of a node other than a gate, each with its delay.
    fn timed_inputs(&self, node: usize) -> impl Iterator<Item = (usize, f32)> + use<> {
        let (node, (entry, step)) = (self.gates.nodes[node], self.flow.carry_delays);
        let delays = match node.kind {
            Kind::Carry => Some([entry, entry, step]),
            Kind::Pins => Some([0.0; 3]),
            Kind::Product => Some([self.flow.block_delays.0; 3]).filter(|delays| delays[0] > 0.0),
            _ => None,
        };
        let inputs = node.inputs.into_iter().zip(delays.into_iter().flatten());
        inputs.filter(|(bit, _)| !bit.is_constant()).map(|(bit, delay)| (bit.node(), delay))
    }

    fn time_other(&mut self, node: usize) {
        let start = if self.gates.nodes[node].kind == Kind::Block { self.flow.block_delays.1 } else { 0.0 };
        self.arrivals[node] =
            self.timed_inputs(node).map(|(input, delay)| self.arrivals[input] + delay).fold(start, f32::max);
    }

    /// Finds each gate's cheapest cuts and its fastest, and takes the fastest.
    fn enumerate(&mut self, uses: &[u32]) {
        let (mut partial, mut next, mut scored) = (Vec::new(), Vec::new(), Vec::<(f32, f32, Cut)>::new());
        for position in 0..self.order.len() {
            let id = self.order[position];
            if !self.gates.nodes[id].kind.is_gate() {
                self.time_other(id);
                continue;
            }
            partial.clear();
            partial.push(Cut::default());
            for input in self.gates.nodes[id].variables() {
                let itself = Cut::of(input.node());
                let offered = self.cuts_of(input.node()).iter().chain([&itself]);
                next.clear();
                for cut in offered {
                    for both in partial.iter().filter_map(|so_far| cut.union(so_far, self.flow.luts.len())) {
                        if !next.iter().any(|known: &Cut| {
                            known.signature == both.signature && known.leaves() == both.leaves()
                        }) {
                            next.push(both);
                        }
                    }
                }
                std::mem::swap(&mut partial, &mut next);
            }
            scored.clear();
            scored.extend(partial.iter().map(|cut| (self.flow_cost(cut), self.arrival(cut), *cut)));
            scored.sort_unstable_by(|a, b| {
                a.0.total_cmp(&b.0).then(a.2.size.cmp(&b.2.size)).then(a.2.leaves.cmp(&b.2.leaves))
            });
            let fastest = (0..scored.len())
                .min_by(|&a, &b| scored[a].1.total_cmp(&scored[b].1))
                .expect("its inputs are a cut");
            // After the cheapest come those that are faster than all that are cheaper.
            let (start, mut soonest) = (self.cuts.len() as u32, f32::INFINITY);
            for (rank, &(_, arrival, cut)) in scored.iter().enumerate() {
                self.cuts.extend((rank < CHEAPEST_CUTS || arrival < soonest).then_some(cut));
                soonest = soonest.min(arrival);
            }
            self.ranges[id] = (start, self.cuts.len() as u32);
            (self.cover.best[id], self.arrivals[id], self.shares[id]) =
                (scored[fastest].2, scored[fastest].1, scored[0].0 / uses[id] as f32);
        }
    }

    /// Counts the readers in the cover as it stands, and finds when each node must be ready.
    fn settle(&mut self, roots: &[Bit], deadline: f32) {
        self.cover.readers.fill(0);
        self.required.fill(deadline);
        roots.iter().for_each(|root| self.cover.readers[root.node()] += 1);
        for &id in self.order.iter().rev() {
            for (input, delay) in self.timed_inputs(id) {
                self.required[input] = self.required[input].min(self.required[id] - delay);
            }
            let cut = self.cover.best[id];
            if self.cover.lut(self.gates, id).is_some() {
                for (leaf, delay) in self.pins(cut) {
                    self.cover.readers[leaf] += 1;
                    self.required[leaf] = self.required[leaf].min(self.required[id] - delay);
                }
            }
        }
    }

    /// Gives each gate its cheapest cut that is in time: by shared cost, or by the LUTs that it alone needs.
    fn recover(&mut self, uses: &[u32], is_exact: bool) {
        for position in 0..self.order.len() {
            let id = self.order[position];
            if !self.gates.nodes[id].kind.is_gate() {
                self.time_other(id);
                continue;
            }
            let (current, readers) = (self.cover.best[id], self.cover.readers[id]);
            // Most gates that read only registers have no choice.
            let is_counted = is_exact && readers > 0 && self.cuts_of(id).len() > 1;
            if is_counted {
                self.reference(&current, false);
            }
            let (mut best, limit) =
                ((f32::INFINITY, 0.0, current), self.required[id].max(self.arrival(&current)) + 0.5);
            for at in self.ranges[id].0..self.ranges[id].1 {
                let cut = self.cuts[at as usize];
                let arrival = self.arrival(&cut);
                if arrival <= limit {
                    let cost = if is_counted {
                        (self.reference(&cut, true), self.reference(&cut, false)).0
                    } else {
                        self.flow_cost(&cut)
                    };
                    best = if (cost, arrival) < (best.0, best.1) { (cost, arrival, cut) } else { best };
                }
            }
            if is_counted {
                self.reference(&best.2, true);
            }
            let expected = (uses[id] + 2 * readers.max(1)) as f32 / 3.0;
            (self.cover.best[id], self.arrivals[id], self.shares[id]) =
                (best.2, best.1, self.flow_cost(&best.2) / expected);
        }
    }

    /// Adds a cut to the cover or takes it out, and returns the cost of the LUTs that come or go with it.
    fn reference(&mut self, cut: &Cut, adds: bool) -> f32 {
        let mut cost = self.cost(cut);
        self.pending.extend(cut.leaves());
        while let Some(leaf) = self.pending.pop().map(|leaf| leaf as usize) {
            let readers = &mut self.cover.readers[leaf];
            *readers = if adds { *readers + 1 } else { *readers - 1 };
            if *readers == u32::from(adds) && self.gates.nodes[leaf].kind.is_gate() {
                cost += self.cost(&self.cover.best[leaf]);
                self.pending.extend(self.cover.best[leaf].leaves());
            }
        }
        cost
    }
}
