//! Builds an array. With several lanes, each word holds one for every problem.

mod buses;
mod decoder;
mod ports;

use tybec_ir::netlist::Cell;
use tybec_ir::target::{Blocks, MemoryKind};
use tybec_ir::units::Unit;
use tybec_ir::{Arith, Int, Type, Value};

use self::buses::Buses;
pub use self::decoder::PRIMING;
use self::decoder::{Decoded, Decoder};
use self::ports::Handshakes;
use super::machine::Machine;
use super::program::{self, Program, Track};
use super::schedule::{LAST, Schedule};
use crate::hardware::{Instance, Wires, address_type};

/// What every part is built with.
struct Parts<'a, 'w> {
    wires: &'a mut Wires<'w>,
    enable: Value,
    /// The block RAMs that the program leaves for data.
    spare_blocks: u64,
}

#[derive(Clone, Copy)]
struct Write {
    enable: Value,
    address: Value,
    data: Value,
}

/// A unit for each lane, and the write port of the memory that takes their results.
struct Tile<'a> {
    units: Vec<Instance<'a>>,
    write: Write,
}

pub fn build(wires: &mut Wires, units: &[Unit], machine: &Machine, schedule: &Schedule, program: &Program) {
    let handshakes = Handshakes::new(wires, machine);
    let mut parts = Parts { enable: handshakes.enable, spare_blocks: wires.target.memory.blocks, wires };
    let mut decoder = Decoder::new(&mut parts, program);
    let mut decode = |tracks: &[Track]| -> Vec<Decoded> {
        tracks.iter().map(|track| decoder.next(&mut parts, track)).collect()
    };
    let [tracks, buses, outputs] =
        [&program.tiles, &program.buses, &program.outputs].map(|tracks| decode(tracks));
    let inputs: Vec<_> = program.inputs.iter().map(|tracks| decode(tracks)).collect();
    let orders = buses::orders(machine, &buses);
    let address =
        |outlet| buses::address(&mut parts, &orders, outlet, schedule.depths[outlet / machine.outlets]);
    let addresses: Vec<Value> = (0..machine.banks() * machine.outlets).map(address).collect();
    let addresses = |bank: usize| addresses[bank * machine.outlets..][..machine.outlets].iter().copied();

    // The memories that cannot be LUT RAM, or that are read only once, have the first claim on blocks.
    let mut sources = vec![Vec::new(); machine.banks()];
    for (constants, bank) in machine.constants.iter().zip(machine.first_constant_bank()..) {
        let mut read = |address| {
            let word = parts.rom(constants.clone(), machine.word_bits, address, parts.enable, None);
            parts.wires.concat(&vec![word; machine.lanes as usize])
        };
        sources[bank] = addresses(bank).map(&mut read).collect();
    }
    for (port, tracks) in inputs.iter().enumerate() {
        for (writes, bank) in handshakes
            .input(&mut parts, machine, port, tracks)
            .into_iter()
            .zip(machine.input_banks[port].clone())
        {
            let mut read = |address| {
                let lanes: Vec<Value> =
                    writes.iter().map(|&write| parts.ram(schedule.depths[bank], write, address)).collect();
                parts.word_of(&lanes, machine)
            };
            sources[bank] = addresses(bank).map(&mut read).collect();
        }
    }
    let tiles: Vec<Tile> = machine
        .tiles
        .iter()
        .zip(&tracks)
        .map(|(&pool, track)| parts.open_tile(machine, pool, &units[pool], track))
        .collect();
    for (bank, tile) in tiles.iter().enumerate() {
        sources[bank] =
            addresses(bank).map(|address| parts.ram(schedule.depths[bank], tile.write, address)).collect();
    }

    let word_type = Type::unsigned(machine.word_bits * machine.lanes);
    let sources: Vec<Value> =
        sources.concat().into_iter().map(|source| parts.wires.fit(source, word_type)).collect();
    let buses = Buses::new(&mut parts, machine, &orders, &sources, decoder.restarts);
    for (bank, (tile, track)) in tiles.into_iter().zip(&tracks).enumerate() {
        let (pool, mut operands) = (machine.tiles[bank], vec![Vec::new(); machine.lanes as usize]);
        for (port, ty) in units[pool].pool.function.ports().into_iter().enumerate() {
            let flags = [program::IS_LOCAL, program::IS_WIRED + port, program::IS_NEGATED + port];
            let [is_local, is_wired, is_negated] =
                flags.map(|flag| parts.later(track.flag(flag), machine.lead()));
            let word = if port == LAST {
                let address = parts.later(track.fields[program::LOCAL_FIELD], machine.lead() - 1);
                let (local, far) = (
                    parts.ram(schedule.depths[bank], tile.write, address),
                    buses.tap(&mut parts, track.fields[port]),
                );
                parts.wires.select(is_local, local, far)
            } else {
                buses.window(&mut parts, track.fields[port])
            };
            for (lane, operands) in parts.lanes_of(word, machine).into_iter().zip(&mut operands) {
                let wired = machine.wired[pool][port]
                    .clone()
                    .map(|bits| parts.wires.constant(parts.wires.ty(lane), bits));
                let lane = wired.map_or(lane, |wired| parts.wires.select(is_wired, wired, lane));
                operands.push(parts.operand(lane, ty, is_negated));
            }
        }
        tile.units
            .into_iter()
            .zip(operands)
            .for_each(|(unit, operands)| unit.close(parts.wires, &operands, parts.enable));
    }
    for (port, track) in outputs.iter().enumerate() {
        let tap = buses.tap(&mut parts, track.fields[0]);
        handshakes.output(&mut parts, machine, port, track, tap);
    }
}

impl Parts<'_, '_> {
    fn open_tile<'u>(&mut self, machine: &Machine, pool: usize, unit: &'u Unit, track: &Decoded) -> Tile<'u> {
        let units: Vec<Instance> =
            (0..machine.lanes).map(|_| Instance::open(self.wires, &unit.body)).collect();
        let ty = Type::unsigned(unit.pool.function.result().bits());
        let results: Vec<Value> = units.iter().map(|unit| self.wires.fit(unit.result, ty)).collect();
        let data = self.word_of(&results, machine);
        let [kept, new] = [program::LOCAL_FIELD, program::RESULT_FIELD].map(|field| track.fields[field]);
        let address_type = self.wires.ty(kept).join(self.wires.ty(new));
        let [kept, new] = [kept, new].map(|address| self.wires.fit(address, address_type));
        let address = self.wires.select(track.flag(program::ACCUMULATES), kept, new);
        let [writes, address] = [track.flag(program::WRITES), address]
            .map(|cell| self.later(cell, machine.lead() + machine.latencies[pool]));
        let data = self.later(data, machine.latencies[pool] - unit.latency);
        Tile { units, write: Write { enable: self.wires.and(self.enable, writes), address, data } }
    }

    fn later(&mut self, cell: Value, cycles: u32) -> Value {
        self.wires.stage_delay(cell, cycles, self.enable)
    }

    /// A flag that a reset clears on its way.
    fn control_later(&mut self, flag: Value, cycles: u32) -> Value {
        (0..if flag == self.wires.zero { 0 } else { cycles }).fold(flag, |flag, _| {
            let next = self.wires.state(Type::BIT, 0, "flag");
            self.wires.drive(next, flag, self.enable);
            next
        })
    }

    /// Up to so many `bits` of a number, from position `from` upward.
    fn digits(&mut self, number: Value, from: u32, bits: u32) -> Value {
        self.wires.field(number, from, self.wires.ty(number).bits().saturating_sub(from).min(bits))
    }

    fn word_of(&mut self, lanes: &[Value], machine: &Machine) -> Value {
        let lanes: Vec<Value> =
            lanes.iter().map(|&lane| self.wires.fit(lane, Type::unsigned(machine.word_bits))).collect();
        self.wires.concat(&lanes)
    }

    fn lanes_of(&mut self, word: Value, machine: &Machine) -> Vec<Value> {
        (0..machine.lanes)
            .map(|lane| self.wires.field(word, lane * machine.word_bits, machine.word_bits))
            .collect()
    }

    /// The low bits of a word, with a float's sign flipped if it `is_negated`.
    fn operand(&mut self, word: Value, ty: Type, is_negated: Value) -> Value {
        if is_negated == self.wires.zero {
            return self.wires.field(word, 0, ty.bits());
        }
        let (magnitude, sign) =
            (self.wires.field(word, 0, ty.bits() - 1), self.wires.field(word, ty.bits() - 1, 1));
        let sign = self.wires.logic(Arith::Xor, Type::BIT, &[sign, is_negated]);
        self.wires.concat(&[magnitude, sign])
    }

    /// A copy of a memory, with one read port.
    fn ram(&mut self, depth: u32, write: Write, address: Value) -> Value {
        let (ty, depth) = (self.wires.ty(write.data), depth.max(2));
        let rules = &self.wires.target.memory;
        let has_room = Blocks::new(&rules.block_shapes, depth.into(), ty.bits(), false).count
            <= self.spare_blocks
            || rules.distributed_bank == 0;
        let kind = if has_room { self.claim(depth, ty.bits(), false) } else { MemoryKind::Distributed };
        let [write_at, read_at] =
            [write.address, address].map(|address| self.wires.fit(address, address_type(depth)));
        self.wires.push(
            Cell::Ram { depth, kind },
            ty,
            &[write.enable, write_at, write.data, read_at, self.enable],
        )
    }

    fn rom(
        &mut self,
        entries: Vec<Int>,
        bits: u32,
        address: Value,
        enable: Value,
        kind: Option<MemoryKind>,
    ) -> Value {
        let (ty, depth) = (Type::unsigned(bits.max(1)), entries.len() as u32);
        if entries.iter().all(|entry| *entry == entries[0]) {
            return self.wires.constant(ty, entries[0].clone());
        }
        let (kind, address) = (
            kind.unwrap_or_else(|| self.claim(depth, bits, true)),
            self.wires.fit(address, address_type(depth)),
        );
        let table = self.wires.netlist.cells.intern_table(entries.into());
        self.wires.push(Cell::Rom { table, kind }, ty, &[address, enable])
    }

    fn claim(&mut self, depth: u32, bits: u32, is_rom: bool) -> MemoryKind {
        let rules = &self.wires.target.memory;
        let kind = rules.kind(depth.into(), bits);
        let blocks = if kind == MemoryKind::Block {
            Blocks::new(&rules.block_shapes, depth.into(), bits, is_rom).count
        } else {
            0
        };
        self.spare_blocks = self.spare_blocks.saturating_sub(blocks);
        kind
    }
}
