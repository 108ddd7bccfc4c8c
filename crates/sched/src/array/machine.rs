//! The units, memories and buses that a platform gives a problem.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use tybec_ir::target::{Primitive, Target};
use tybec_ir::units::Unit;
use tybec_ir::{Int, Interface, Type, bits_for};

use super::Request;
use super::problem::Problem;
use super::schedule::PORTS;

/// Its work comes in bursts, so a pool with a share of the busiest one's gets so many times that share of the units.
const BURSTS: u64 = 4;
/// One more memory for inputs, or for constants, comes with so many units.
const UNITS_PER_BANK: usize = 8;
/// With fewer places in the windows, factors are pushed out before all their readers have had them.
const ALIVE_PER_PLACE: u32 = 16;
const WINDOWS: RangeInclusive<u32> = 8..=256;
const LEAST_DEPTH: u32 = 16;

/// The banks are those of the tiles, then those of each input, and then those of the constants.
pub struct Machine {
    pub ports: Arc<Interface>,
    /// Those in a run, and those that the program steers at once.
    pub problems: u32,
    pub lanes: u32,
    pub word_bits: u32,
    /// The pool of each tile.
    pub tiles: Vec<usize>,
    /// By pool.
    pub latencies: Vec<u32>,
    pub wired: Vec<[Option<Int>; PORTS]>,
    /// By input port. Word `n` of a problem goes to each in turn.
    pub input_banks: Vec<Range<usize>>,
    /// By bank of constants: the bits of each.
    pub constants: Vec<Vec<Int>>,
    /// The most words in a tile's memory.
    pub depth: u32,
    /// Of each bank.
    pub outlets: usize,
    pub buses: u32,
    /// The last words on each bus that every tile keeps.
    pub window: u32,
    pub bus_latency: u32,
}

impl Machine {
    pub fn new(
        problem: &Problem,
        units: &[Unit],
        Request { ports, lanes, platform, .. }: Request,
        target: &Target,
    ) -> Machine {
        let (graph, most_work) = (problem.graph, problem.work.iter().copied().max().unwrap_or(1));
        let count = |(unit, &work): (&Unit, &u64)| {
            let most = u64::from(unit.pool.most);
            let chosen = platform.counts[unit.pool.function.kind() as usize].map(u64::from);
            chosen.unwrap_or((most * work * BURSTS).div_ceil(most_work).min(most)).clamp(1, work.max(1))
                as usize
        };
        let counts = units.iter().zip(&problem.work).map(count);
        let tiles: Vec<usize> =
            counts.enumerate().flat_map(|(pool, count)| std::iter::repeat_n(pool, count)).collect();
        let latency = |unit: &Unit| {
            unit.latency.max(platform.latencies[unit.pool.function.kind() as usize].unwrap_or(0))
        };
        let latencies: Vec<u32> = units.iter().map(latency).collect();

        let alive = most_alive(problem, &latencies);
        let wanted = (3 * alive / 2).div_ceil(tiles.len() as u32);
        let depth = platform.depth.unwrap_or(wanted.next_power_of_two().max(LEAST_DEPTH));
        // No bank is deeper than a tile's, as every address has as many bits.
        let banks = |words: usize, of_all: usize| {
            let for_speed = (tiles.len() * words).div_ceil(UNITS_PER_BANK * of_all.max(1));
            for_speed.max(words.div_ceil(depth.max(512) as usize)).min(words)
        };
        let (all_inputs, mut next) = (problem.inputs.iter().map(Vec::len).sum(), tiles.len());
        let place = |(words, port): (&Vec<_>, &tybec_ir::Stream)| {
            let end = next + banks(words.len(), all_inputs).next_multiple_of(port.lanes as usize);
            std::mem::replace(&mut next, end)..end
        };
        let input_banks = problem.inputs.iter().zip(&ports.reads).map(place).collect();
        let bits = |value| graph.as_constant(value).map(|constant| graph.ty(value).raw(constant));
        let mut constants = vec![Vec::new(); banks(problem.constants.len(), problem.constants.len())];
        for (&constant, bank) in problem.constants.iter().zip((0..constants.len()).cycle()) {
            constants[bank].extend(bits(constant));
        }

        let (outlets, buses) = (
            platform.read_ports.map_or(1, |ports| ports as usize - 1),
            platform.buses.unwrap_or(buses_for(tiles.len() as u32)),
        );
        let window = 1 << (alive / ALIVE_PER_PLACE / buses).clamp(*WINDOWS.start(), *WINDOWS.end()).ilog2();
        let types = units
            .iter()
            .flat_map(|unit| unit.pool.function.ports().into_iter().chain([unit.pool.function.result()]));
        let word_bits =
            types.chain(ports.streams().map(|stream| stream.ty)).map(Type::bits).max().unwrap_or(1);
        let delay =
            levels((next + constants.len()) * outlets) * target.delay(Some((Primitive::Mux4, word_bits)));
        Machine {
            ports: ports.clone(),
            problems: problem.count,
            lanes,
            word_bits,
            tiles,
            latencies,
            wired: problem.wired.iter().map(|ports| ports.map(|constant| bits(constant?))).collect(),
            input_banks,
            constants,
            depth,
            outlets,
            buses,
            window: platform.window.unwrap_or(window.max(target.memory.distributed_bank)),
            bus_latency: platform
                .bus_latency
                .unwrap_or((delay + target.memory.block_read).div_ceil(target.budget().max(1)).min(32)),
        }
    }

    pub fn first_constant_bank(&self) -> usize {
        self.input_banks.last().map_or(self.tiles.len(), |banks| banks.end)
    }

    pub fn banks(&self) -> usize {
        self.first_constant_bank() + self.constants.len()
    }

    /// The cycles from an issue to its operands being at the unit: one in a memory, some on a bus, and one in a window.
    pub fn lead(&self) -> u32 {
        2 + self.bus_latency
    }
}

/// The more tiles there are, the more of them read each word that is sent.
fn buses_for(tiles: u32) -> u32 {
    tiles.min(4).max((tiles / 2).min(16)).max(3 * tiles / 8)
}

/// Of a tree of four-way multiplexers.
pub fn levels(options: usize) -> u32 {
    bits_for(options as u64 - 1).div_ceil(2)
}

/// The most results that wait at once, if tasks go strictly by urgency.
fn most_alive(problem: &Problem, latencies: &[u32]) -> u32 {
    let heights = problem.heights(latencies);
    let mut changes = vec![0i64; heights.iter().max().map_or(0, |&most| most as usize + 1)];
    for (task, &height) in problem.tasks.iter().zip(&heights) {
        let last =
            problem.readers.of(task.result.position()).iter().map(|&reader| heights[reader as usize]).min();
        changes[height as usize] += 1;
        changes[last.unwrap_or(0) as usize] -= 1;
    }
    let alive = changes.iter().rev().scan(0, |alive, change| Some(std::mem::replace(alive, *alive + change)));
    alive.max().unwrap_or(0) as u32
}
