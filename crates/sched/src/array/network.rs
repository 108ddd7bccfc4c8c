//! What is on the buses, and in their windows, as a schedule is made.

use tybec_ir::Value;

use super::machine::Machine;
use super::schedule::Send;

/// A place in a window may be read for two more cycles, in each of which its bus may send a word.
const WINDOW_MARGIN: u32 = 2;

pub struct Network<'a> {
    machine: &'a Machine,
    cycle: u32,
    /// By bus: the words that it has sent.
    counts: Vec<u32>,
    /// By value: its last trip.
    trips: Vec<Option<Trip>>,
    /// In this cycle.
    free_buses: Vec<u16>,
    used_outlets: Vec<u8>,
    pub sends: Vec<Send>,
}

#[derive(Clone, Copy)]
struct Trip {
    cycle: u32,
    bus: u16,
    /// The words that the bus had sent before.
    turn: u32,
}

impl<'a> Network<'a> {
    pub fn new(machine: &'a Machine, values: usize) -> Self {
        let (counts, trips, used_outlets) =
            (vec![0; machine.buses as usize], vec![None; values], vec![0; machine.banks()]);
        Network { machine, cycle: 0, counts, trips, free_buses: Vec::new(), used_outlets, sends: Vec::new() }
    }

    /// The buses' part of the program is a cycle ahead of the rest, so none sends in the first cycle.
    pub fn start(&mut self, cycle: u32) {
        self.cycle = cycle;
        self.free_buses = (0..self.machine.buses as u16).filter(|_| cycle > 0).collect();
        // Sharing the words out keeps each in its window for longest.
        self.free_buses.sort_by_key(|&bus| std::cmp::Reverse(self.counts[usize::from(bus)]));
        self.used_outlets.fill(0);
    }

    /// The bus that has the word in this cycle.
    pub fn bus(&self, value: Value) -> Option<u16> {
        self.trips[value.position()].filter(|trip| trip.cycle == self.cycle).map(|trip| trip.bus)
    }

    /// Where the word is in the windows.
    pub fn place(&self, value: Value) -> Option<u32> {
        let (Trip { bus, turn, .. }, window) = (self.trips[value.position()]?, self.machine.window);
        (self.counts[usize::from(bus)] - turn + WINDOW_MARGIN <= window)
            .then(|| u32::from(bus) * window + turn % window)
    }

    /// Puts a word on a bus, if one is free and so is an outlet of its bank.
    pub fn send(&mut self, value: Value, (bank, address): (u16, u32), wished: u16) -> Option<u16> {
        let used = Some(&mut self.used_outlets[usize::from(bank)])
            .filter(|used| usize::from(**used) < self.machine.outlets)?;
        let position =
            self.free_buses.iter().position(|&bus| bus == wished).or(self.free_buses.len().checked_sub(1))?;
        let (cycle, bus) = (self.cycle, self.free_buses.remove(position));
        let (outlet, count) = (
            u32::from(bank) * self.machine.outlets as u32 + u32::from(*used),
            &mut self.counts[usize::from(bus)],
        );
        self.trips[value.position()] = Some(Trip { cycle, bus, turn: *count });
        (*used, *count) = (*used + 1, *count + 1);
        self.sends.push(Send { cycle, bus, outlet, address });
        Some(bus)
    }
}
