//! The list scheduler.
//!
//! A task waits at the tile that holds its accumulator, and tasks with none are dealt out in runs. In each cycle the tiles
//! take their most urgent tasks, and send for whichever factors are not in the windows. A tile that is left idle takes
//! work from a busy one, and keeps the accumulator.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::Value;

use super::machine::Machine;
use super::memory::Memory;
use super::network::Network;
use super::problem::{Problem, Task};
use super::schedule::{Arrival, Departure, Issue, LAST, PORTS, Schedule, Source};

/// The tasks that a tile tries in a cycle, should buses or outlets be taken.
const TRIES: usize = 8;
/// A shorter queue is not worth taking from.
const LONG_QUEUE: usize = 8;
/// The tasks with no accumulator and one second factor that go to one tile.
const RUN: usize = 16;
/// A task in a tile's queue weighs as much as so many words in its memory.
const TASK_WEIGHT: usize = 4;

/// A task's urgency, its second factor, and its position. The greatest goes first.
type Rank = (u32, Reverse<Option<Value>>, Reverse<u32>);

const DONE: u8 = u8::MAX;

#[derive(Clone, Copy, Default)]
struct Word {
    bank: u16,
    address: u32,
    /// The first cycle in which it can be sent.
    ready: u32,
    readers_left: u32,
}

#[derive(Clone, Default)]
struct Tile {
    queue: BinaryHeap<Rank>,
    memory: Memory,
    /// The bus that each port last had a word from.
    buses: [u16; PORTS],
    /// The cycle after its last issue.
    free_from: u32,
}

struct Scheduler<'a> {
    problem: &'a Problem<'a>,
    machine: &'a Machine,
    network: Network<'a>,
    cycle: u32,
    urgencies: Vec<u32>,
    /// By task: how many of its operands have not been issued, or `DONE`.
    missing: Vec<u8>,
    words: Vec<Word>,
    tiles: Vec<Tile>,
    /// By pool.
    pools: Vec<Vec<usize>>,
    /// By pool and second factor: the tile of the latest run, and the tasks so far.
    runs: FxHashMap<(usize, Option<Value>), (usize, usize)>,
    /// By cycle: the tasks whose operands are there from then on.
    calendar: Vec<Vec<u32>>,
    /// Tasks that wait for room in the memories, and the first task of all that is not done.
    deferred: BinaryHeap<Reverse<u32>>,
    oldest: u32,
    alive: u32,
    schedule: Schedule,
}

/// `None` if the memories fill up.
pub fn schedule(problem: &Problem, machine: &Machine) -> Option<Schedule> {
    let mut scheduler = Scheduler::new(problem, machine);
    let mut sent = vec![0; problem.outputs.len()];
    let patience = machine.latencies.iter().max().unwrap_or(&0) + 2 * machine.lead() + 4;
    let last_arrival = scheduler.schedule.arrivals.last().map_or(0, |arrival| arrival.cycle);
    while sent.iter().zip(&problem.outputs).any(|(&sent, words)| sent < words.len() * machine.lanes as usize)
    {
        scheduler.start_cycle();
        sent.iter_mut()
            .enumerate()
            .for_each(|(port, sent)| *sent += usize::from(scheduler.depart(port, *sent).is_some()));
        scheduler.fill_tiles();
        let Schedule { issues, departures, .. } = &scheduler.schedule;
        let last =
            [issues.last().map(|issue| issue.cycle), departures.last().map(|departure| departure.cycle)];
        if scheduler.cycle > last.into_iter().flatten().fold(last_arrival, u32::max) + patience {
            return None;
        }
        scheduler.cycle += 1;
    }
    let Scheduler { mut schedule, tiles, cycle, network, .. } = scheduler;
    schedule.sends = network.sends;
    schedule.depths.iter_mut().zip(tiles).for_each(|(depth, tile)| *depth = tile.memory.depth);
    // The last beat must be on offer before the next problem's input can stall the array.
    schedule.period = (cycle + machine.lead()).max(last_arrival + 2);
    Some(schedule)
}

impl<'a> Scheduler<'a> {
    fn new(problem: &'a Problem, machine: &'a Machine) -> Self {
        let steps: Vec<u32> = machine.latencies.iter().map(|latency| latency + machine.lead()).collect();
        let word = |value: Value| Word {
            ready: u32::MAX,
            readers_left: problem.readers.of(value.position()).len() as u32,
            ..Word::default()
        };
        let mut scheduler = Scheduler {
            problem,
            machine,
            network: Network::new(machine, problem.graph.len()),
            cycle: 0,
            urgencies: problem.urgencies(&steps),
            missing: problem.tasks.iter().map(|task| task.stored().count() as u8).collect(),
            words: problem.graph.values().map(word).collect(),
            tiles: vec![Tile::default(); machine.tiles.len()],
            pools: (0..steps.len())
                .map(|pool| (0..machine.tiles.len()).filter(|&tile| machine.tiles[tile] == pool).collect())
                .collect(),
            runs: FxHashMap::default(),
            calendar: Vec::new(),
            deferred: BinaryHeap::new(),
            oldest: 0,
            alive: 0,
            schedule: Schedule { depths: vec![0; machine.banks()], ..Schedule::default() },
        };
        problem
            .outputs
            .iter()
            .flatten()
            .for_each(|operand| scheduler.words[operand.value.position()].readers_left += machine.lanes);
        scheduler.place_inputs();
        scheduler
    }

    fn place_inputs(&mut self) {
        let (problem, machine) = (self.problem, self.machine);
        let in_turn = |banks: std::ops::Range<usize>, nth: usize| {
            (banks.start + nth % banks.len(), (nth / banks.len()) as u32)
        };
        for (nth, &constant) in problem.constants.iter().enumerate() {
            self.store(constant, in_turn(machine.first_constant_bank()..machine.banks(), nth), 0);
        }
        for (port, (words, stream)) in problem.inputs.iter().zip(&machine.ports.reads).enumerate() {
            let elements =
                (0..machine.lanes).flat_map(|lane| words.iter().enumerate().map(move |word| (lane, word)));
            for ((lane, (nth, word)), element) in elements.zip(0..) {
                let (cycle, place) =
                    (element / stream.lanes, word.map(|_| in_turn(machine.input_banks[port].clone(), nth)));
                self.schedule.arrivals.push(Arrival {
                    cycle,
                    port,
                    part: element % stream.lanes,
                    lane,
                    place,
                });
                if let Some((value, place)) = word.zip(place).filter(|_| lane + 1 == machine.lanes) {
                    self.store(value, place, cycle + 2);
                }
            }
        }
        self.schedule.arrivals.sort_by_key(|arrival| arrival.cycle);
    }

    /// Puts a word in its place, and lets its readers know.
    fn store(&mut self, value: Value, (bank, address): (usize, u32), ready: u32) {
        let word = &mut self.words[value.position()];
        (word.bank, word.address, word.ready) = (bank as u16, address, ready);
        self.schedule.depths[bank] = self.schedule.depths[bank].max(address + 1);
        for &reader in self.problem.readers.of(value.position()) {
            self.missing[reader as usize] -= 1;
            if self.missing[reader as usize] == 0 {
                let task = &self.problem.tasks[reader as usize];
                let sooner = |port| {
                    if port == LAST && self.home(task).is_some() { self.machine.lead() - 1 } else { 0 }
                };
                let due = task
                    .stored()
                    .map(|(port, value)| self.words[value.position()].ready - sooner(port))
                    .fold(self.cycle, u32::max) as usize;
                self.calendar.resize_with(self.calendar.len().max(due + 1), Vec::new);
                self.calendar[due].push(reader);
            }
        }
    }

    /// The tile that holds a task's last operand, if it is one of the task's pool.
    fn home(&self, task: &Task) -> Option<usize> {
        let value = task.at(LAST)?;
        Some(usize::from(self.words[value.position()].bank))
            .filter(|&bank| self.machine.tiles.get(bank) == Some(&task.pool))
    }

    fn start_cycle(&mut self) {
        self.network.start(self.cycle);
        while self.missing.get(self.oldest as usize) == Some(&DONE) {
            self.oldest += 1;
        }
        for task in self.calendar.get_mut(self.cycle as usize).map(std::mem::take).unwrap_or_default() {
            if self.is_admitted(task) { self.enqueue(task) } else { self.deferred.push(Reverse(task)) }
        }
        for _ in 0..self.tiles.len() {
            let Some(&Reverse(task)) = self.deferred.peek().filter(|task| self.is_admitted(task.0)) else {
                break;
            };
            self.deferred.pop();
            self.enqueue(task);
        }
    }

    /// As the memories fill, only the next few tasks in the source's order may take more room. That order needs little.
    fn is_admitted(&self, position: u32) -> bool {
        let capacity = self.machine.depth.saturating_mul(self.tiles.len() as u32);
        let frees = |(_, value): (usize, Value)| {
            let word = &self.words[value.position()];
            word.readers_left == 1 && usize::from(word.bank) < self.tiles.len()
        };
        self.alive < capacity / 4 * 3
            || position - self.oldest <= capacity - self.alive
            || self.problem.tasks[position as usize].stored().any(frees)
    }

    fn enqueue(&mut self, position: u32) {
        let task = &self.problem.tasks[position as usize];
        let tile = self.home(task).unwrap_or_else(|| {
            let load = |&tile: &usize| {
                self.tiles[tile].queue.len() * TASK_WEIGHT + self.tiles[tile].memory.used() as usize
            };
            let lightest =
                || self.pools[task.pool].iter().copied().min_by_key(load).expect("a pool has a unit");
            let (tile, count) = self.runs.entry((task.pool, task.at(1))).or_default();
            if count.is_multiple_of(RUN) {
                *tile = lightest();
            }
            *count += 1;
            *tile
        });
        self.tiles[tile].queue.push((
            self.urgencies[position as usize],
            Reverse(task.at(1)),
            Reverse(position),
        ));
    }

    fn fill_tiles(&mut self) {
        let mut busy: Vec<usize> =
            (0..self.tiles.len()).filter(|&tile| !self.tiles[tile].queue.is_empty()).collect();
        busy.sort_unstable_by_key(|&tile| Reverse(self.tiles[tile].queue.peek().copied()));
        for &tile in &busy {
            self.take_from(tile, tile);
        }
        let mut idle: Vec<Vec<usize>> = self
            .pools
            .iter()
            .map(|tiles| {
                tiles.iter().copied().filter(|&tile| self.tiles[tile].free_from <= self.cycle).collect()
            })
            .collect();
        idle.iter_mut().for_each(|tiles| tiles.sort_by_key(|&tile| Reverse(self.tiles[tile].memory.used())));
        while !busy.is_empty() {
            busy.retain(|&victim| {
                let (thieves, Tile { queue, memory, .. }) =
                    (&mut idle[self.machine.tiles[victim]], &self.tiles[victim]);
                let is_worth = queue.len() >= LONG_QUEUE || memory.used() == self.machine.depth;
                is_worth && thieves.pop_if(|&mut thief| self.take_from(victim, thief)).is_some()
            });
        }
    }

    /// Gives `tile` one of the first few tasks that wait at `owner`.
    fn take_from(&mut self, owner: usize, tile: usize) -> bool {
        let (mut passed, mut is_taken) = (SmallVec::<[Rank; TRIES]>::new(), false);
        while !is_taken
            && passed.len() < TRIES
            && let Some(rank) = self.tiles[owner].queue.pop()
        {
            is_taken = self.issue(rank.2.0, tile).is_some();
            passed.extend((!is_taken).then_some(rank));
        }
        self.tiles[owner].queue.extend(passed);
        is_taken
    }

    /// Starts a task on a free tile, if its operands can be there. Factors that are sent in vain wait in the windows.
    fn issue(&mut self, position: u32, tile: usize) -> Option<()> {
        let (task, cycle, mut sources) =
            (&self.problem.tasks[position as usize], self.cycle, [Source::Wired; PORTS]);
        let ends_here = |value: Value| {
            let word = &self.words[value.position()];
            usize::from(word.bank) == tile && word.readers_left == 1
        };
        let is_kept = task.at(LAST).is_some_and(ends_here);
        (self.tiles[tile].memory.used() < self.machine.depth
            || task.stored().any(|stored| ends_here(stored.1)))
        .then_some(())?;
        for (port, value) in task.stored() {
            let (word, wished) = (self.words[value.position()], self.tiles[tile].buses[port]);
            sources[port] = match port {
                LAST if usize::from(word.bank) == tile => Source::Local(word.address),
                LAST => Source::Bus(self.send(value, wished)?),
                _ => Source::Window(
                    self.network
                        .place(value)
                        .or_else(|| self.send(value, wished).and(self.network.place(value)))?,
                ),
            };
        }
        for (port, value) in task.stored() {
            self.tiles[tile].buses[port] = match sources[port] {
                Source::Window(place) => (place / self.machine.window) as u16,
                Source::Bus(bus) => bus,
                Source::Local(_) | Source::Wired => self.tiles[tile].buses[port],
            };
            if !(is_kept && port == LAST) {
                self.release(value);
            }
        }
        // An accumulator keeps its address, which then takes no bits.
        let address = match sources[LAST] {
            Source::Local(address) if is_kept => address,
            _ => self.tiles[tile].memory.claim(),
        };
        (self.missing[position as usize], self.tiles[tile].free_from) = (DONE, cycle + 1);
        self.alive += u32::from(!is_kept);
        let is_negated =
            std::array::from_fn(|port| task.operands.get(port).is_some_and(|operand| operand.is_negated));
        self.schedule.issues.push(Issue {
            cycle,
            tile: tile as u16,
            sources,
            is_negated,
            result: task.result,
            address,
        });
        self.store(
            task.result,
            (tile, address),
            cycle + self.machine.lead() + self.machine.latencies[task.pool] + 1,
        );
        Some(())
    }

    /// Sends the output's next element, if it is ready.
    fn depart(&mut self, port: usize, element: usize) -> Option<()> {
        let (words, lanes) = (&self.problem.outputs[port], self.machine.lanes as usize);
        let (operand, lane) =
            (words[element % words.len()], Some(element / words.len()).filter(|&lane| lane < lanes)? as u32);
        let (bus, part) =
            (self.send(operand.value, 0)?, element as u32 % self.machine.ports.writes[port].lanes);
        self.release(operand.value);
        self.schedule.departures.push(Departure {
            cycle: self.cycle,
            port,
            part,
            lane,
            bus,
            is_negated: operand.is_negated,
        });
        Some(())
    }

    fn release(&mut self, value: Value) {
        let word = &mut self.words[value.position()];
        word.readers_left -= 1;
        if let Some(tile) = self.tiles.get_mut(usize::from(word.bank)).filter(|_| word.readers_left == 0) {
            tile.memory.release(word.address);
            self.alive -= 1;
        }
    }

    /// The bus that has the word in this cycle, if one can. A port that stays with its `wished` bus takes fewer bits.
    fn send(&mut self, value: Value, wished: u16) -> Option<u16> {
        let Word { bank, address, ready, .. } = self.words[value.position()];
        self.network
            .bus(value)
            .or_else(|| (ready <= self.cycle).then(|| self.network.send(value, (bank, address), wished))?)
    }
}
