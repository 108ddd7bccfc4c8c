//! The longest path through a mapped circuit, by fitted delays.

use tybec_ir::Origin;
use tybec_ir::netlist::Netlist;

use super::cover::Cover;
use super::gates::{Gates, Kind};
use super::{Delays, LUT_CLASSES, Parts};

/// Nets in a design of up to so many LUTs are as short as they get.
const SMALL_DESIGN: f64 = 64.0;

pub struct Paths {
    steps: Vec<Step>,
    edges: Vec<Edge>,
    /// Doublings of the design's LUTs, and of its DSP blocks.
    size: f64,
    dsps: f64,
}

/// A LUT, or a node other than a gate.
struct Step {
    kind: Kind,
    origin: Origin,
    /// Doublings of its readers.
    fanout: f32,
    /// Its edges end here, and start where those of the step before end.
    end: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    route: Route,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// Within a block or a slice.
    None,
    Chain,
    Net,
    Dsp,
    Memory,
    Control,
}

/// A path so far: its delay, and the slowest step on it.
#[derive(Clone, Copy)]
struct Path {
    delay: f64,
    slowest: (f64, Origin),
}

impl Paths {
    pub fn new(netlist: &Netlist, gates: &Gates, uses: &[u32], cover: &Cover, total: Parts) -> Paths {
        let is_step = |id: usize| uses[id] > 0 && cover.readers[id] > 0;
        let numbers: Vec<u32> = (0..uses.len())
            .scan(0, |next, id| Some(std::mem::replace(next, *next + u32::from(is_step(id)))))
            .collect();
        let (mut steps, mut edges) = (Vec::new(), Vec::new());
        for (id, node) in gates.nodes.iter().enumerate().filter(|&(id, _)| is_step(id)) {
            let mut edge = |slot: usize, from: usize| {
                let source = gates.nodes[from].kind;
                let route = match (source, node.kind, slot) {
                    (Kind::Pins | Kind::Write, ..) => Route::None,
                    (_, Kind::Carry, 2) => Route::Chain,
                    (_, Kind::Flop | Kind::Held, 1..) => Route::Control,
                    (Kind::Product, ..) => Route::Dsp,
                    (_, Kind::Pins, _) if netlist.cells.op(node.cell).holds_state() => Route::Memory,
                    (_, Kind::Pins, _) => Route::Dsp,
                    (_, Kind::Write, _) => Route::Memory,
                    (_, Kind::Flop, _)
                        if (source.is_gate() || source == Kind::Carry)
                            && cover.readers[from] <= 1 + u32::from(source == Kind::Carry) =>
                    {
                        Route::None
                    }
                    _ => Route::Net,
                };
                edges.push(Edge { from: numbers[from], route });
            };
            match cover.lut(gates, id) {
                Some(leaves) => leaves.iter().for_each(|&leaf| edge(0, leaf as usize)),
                None => node
                    .inputs
                    .iter()
                    .enumerate()
                    .filter(|input| !input.1.is_constant())
                    .for_each(|(slot, input)| edge(slot, input.node())),
            }
            let (origin, fanout) = (netlist.cells.origin(node.cell), (cover.readers[id] as f32).log2());
            steps.push(Step { kind: node.kind, origin, fanout, end: edges.len() as u32 });
        }
        let luts = total.fixed.luts as f64 + f64::from(total.luts[..LUT_CLASSES - 1].iter().sum::<u32>());
        Paths {
            steps,
            edges,
            size: (luts / SMALL_DESIGN).log2().max(0.0),
            dsps: (total.fixed.dsps as f64).log2().max(0.0),
        }
    }

    /// The shortest period, and the origin of the slowest step on the path that sets it.
    pub fn longest(&self, delays: &Delays) -> (f64, Origin) {
        let start = |delay| Path { delay, slowest: (delay, Origin::NONE) };
        let starts = self.steps.iter().map(|step| match step.kind {
            // A port's timing is not the core's own.
            Kind::Input | Kind::Write => start(f64::NEG_INFINITY),
            Kind::Block => Path { delay: delays.block_read, slowest: (delays.block_read, step.origin) },
            _ => start(0.0),
        });
        let (mut paths, mut longest): (Vec<Path>, _) = (starts.collect(), start(delays.net));
        // A step that holds state may read a later one, so those come after all the rest.
        for holds_state in [false, true] {
            for (id, step) in
                self.steps.iter().enumerate().filter(|(_, step)| step.kind.holds_state() == holds_state)
            {
                let edges = &self.edges[id.checked_sub(1).map_or(0, |before| self.steps[before].end as usize)
                    ..step.end as usize];
                let through = |edge: &Edge| {
                    let (before, own) =
                        (paths[edge.from as usize], self.delay(delays, edge, step.kind, edges.len()));
                    Path {
                        delay: before.delay + own,
                        slowest: if own > before.slowest.0 { (own, step.origin) } else { before.slowest },
                    }
                };
                let Some(path) = edges.iter().map(through).max_by(|a, b| a.delay.total_cmp(&b.delay)) else {
                    continue;
                };
                if !holds_state {
                    paths[id] = path;
                } else if path.delay > longest.delay {
                    longest = path;
                }
            }
        }
        (longest.delay + delays.register, longest.slowest.1)
    }

    /// Along an edge, and through the step of this kind and so many inputs that it leads to.
    fn delay(&self, delays: &Delays, edge: &Edge, kind: Kind, inputs: usize) -> f64 {
        let net = delays.net
            + delays.net_size * self.size
            + delays.net_fanout * f64::from(self.steps[edge.from as usize].fanout);
        let route = match edge.route {
            Route::Chain => return delays.carry_bit,
            Route::None => 0.0,
            Route::Net => net,
            Route::Dsp => net + delays.net_dsps * self.dsps,
            Route::Memory => net + delays.net_memory,
            Route::Control => net + delays.net_control,
        };
        route
            + match kind {
                Kind::Carry => delays.carry,
                Kind::Product => delays.dsp,
                Kind::Read => delays.distributed_read,
                _ if kind.is_gate() => delays.lut + delays.wide_lut * inputs.saturating_sub(4) as f64,
                _ => 0.0,
            }
    }
}
