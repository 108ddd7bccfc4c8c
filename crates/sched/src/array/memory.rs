//! The addresses of a local memory.

use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub struct Memory {
    /// The words that it has needed so far.
    pub depth: u32,
    free: BTreeSet<u32>,
    last: u32,
}

impl Memory {
    pub fn used(&self) -> u32 {
        self.depth - self.free.len() as u32
    }

    /// Addresses that follow one another take no bits in the program, so the search goes on from the last.
    pub fn claim(&mut self) -> u32 {
        let next = self.free.range(self.last..).chain(&self.free).next().copied();
        self.last = next.unwrap_or(self.depth);
        self.depth += u32::from(!self.free.remove(&self.last));
        self.last
    }

    pub fn release(&mut self, address: u32) {
        self.free.insert(address);
    }
}
