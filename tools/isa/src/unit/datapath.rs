//! What joins the pipelines to their readers and writers.

use std::collections::BTreeMap;

use tybec_driver::Options;
use tybec_driver::ir::netlist::{Cell, Netlist, Role, Signal};
use tybec_driver::ir::{Arith, Origin, Type, Value};
use tybec_sched::Wires;

use super::control::{Control, Ports};
use super::flow::{self, Transfer};
use super::plan::{Passage, Plan};
use super::readers::{Answers, Reader, Source};
use super::writers::{self, Banks, Output, Writes};
use crate::{Extension, Instruction, Kind, Operand, Place};

/// What has readers and a writer of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space {
    /// The cell that holds an operand.
    Word(Value),
    File(usize),
    Memory,
}

/// A space, and which of its readers.
type ReaderKey = (Space, usize);

struct Builder<'a> {
    extension: &'a Extension,
    wires: Wires<'a>,
    ports: Ports,
    control: &'a Control,
    readers: BTreeMap<ReaderKey, Reader>,
    /// Those for `rd` are under `None`.
    outputs: BTreeMap<Option<Space>, Vec<Output>>,
    /// Whether each reader has delivered all, and each writer taken all.
    finished_readers: BTreeMap<ReaderKey, Value>,
    finished_writers: Vec<Value>,
}

/// With the names of its ports.
pub fn netlist(extension: &Extension, plans: &[Plan], options: &Options) -> (Netlist, Vec<String>) {
    let target = options.device.target(options.variant.clock_mhz);
    let cells = plans.iter().map(|plan| plan.pipeline.netlist.cells.len()).sum();
    let (mut wires, mut ports) = (Wires::new(&target, options.protocol, cells), Ports::default());
    let control = &Control::open(&mut wires, &mut ports, extension);
    let (readers, outputs, finished_readers, finished_writers) = Default::default();
    let mut builder =
        Builder { extension, wires, ports, control, readers, outputs, finished_readers, finished_writers };
    let result = builder.execute(plans);
    let Builder { mut wires, mut ports, finished_readers, finished_writers, .. } = builder;
    let [read, written] =
        [finished_readers.into_values().collect(), finished_writers].map(|flags| wires.all(&flags));
    control.close(&mut wires, &mut ports, extension, [read, written, result]);
    (wires.finish(), ports.names)
}

impl Builder<'_> {
    /// Builds all that is between the command and the response. Returns the value for `rd`.
    fn execute(&mut self, plans: &[Plan]) -> Value {
        let mut transfers = BTreeMap::<ReaderKey, Vec<Transfer>>::new();
        let keys: Vec<Vec<Option<ReaderKey>>> = plans.iter().map(|plan| self.reader_keys(plan)).collect();
        for (nth, (plan, keys)) in plans.iter().zip(&keys).enumerate() {
            for (input, key) in plan.inputs.iter().zip(keys).filter_map(|(input, key)| Some((input, (*key)?)))
            {
                transfers.entry(key).or_default().push(self.transfer(nth, input));
            }
        }
        self.readers =
            transfers.into_iter().map(|(key, all)| (key, Reader::open(&mut self.wires, all))).collect();
        let mut waits = Vec::new();
        for (nth, (plan, keys)) in plans.iter().zip(&keys).enumerate() {
            let scalars =
                plan.inputs.iter().zip(keys).filter(|(input, _)| matches!(input.role, Role::Scalar(_)));
            let scalars: Vec<ReaderKey> = scalars.filter_map(|(_, key)| *key).collect();
            let runs = if scalars.is_empty() {
                self.control.active[nth]
            } else {
                self.wires.state(Type::BIT, 0, "has_scalars")
            };
            self.embed(nth, plan, keys, runs);
            waits.extend((!scalars.is_empty()).then_some((runs, self.control.active[nth], scalars)));
        }
        (0..self.extension.files.len()).for_each(|file| self.register_file(file));
        self.memory();
        for (&key, reader) in &self.readers {
            if let Space::Word(word) = key.0 {
                self.finished_readers
                    .insert(key, reader.close(&mut self.wires, Source::Word(word), self.control.start));
            }
        }
        for (runs, active, scalars) in waits {
            let fetched =
                scalars.iter().map(|key| self.finished_readers[key]).chain([active, self.control.running]);
            let next = self.wires.all(&fetched.collect::<Vec<_>>());
            self.wires.drive(runs, next, self.wires.one);
        }
        let outputs = self.outputs.remove(&None).unwrap_or_default();
        let (value, is_finished) =
            writers::result(&mut self.wires, &outputs, self.extension.xlen, self.control.start);
        self.finished_writers.push(is_finished);
        value
    }

    /// An instruction's inputs in a space take its readers in turn.
    fn reader_keys(&mut self, plan: &Plan) -> Vec<Option<ReaderKey>> {
        let mut keys: Vec<Option<ReaderKey>> = Vec::new();
        for input in &plan.inputs {
            let space = self.space(plan.instruction, input.port.place);
            let earlier = keys.iter().flatten().filter(|key| key.0 == space).count();
            keys.push(input.needs_reader().then_some((space, earlier)));
        }
        keys
    }

    fn space(&mut self, instruction: &Instruction, place: Place) -> Space {
        match place {
            Place::Word(operand) => Space::Word(self.operand(&instruction.operands[operand])),
            Place::Register { file, .. } => Space::File(file),
            Place::Memory { .. } => Space::Memory,
        }
    }

    /// What an integer register holds, or else the number in the operand's field, as a word.
    fn operand(&mut self, operand: &Operand) -> Value {
        if let Kind::Integer(slot) = operand.kind {
            return self.control.integers[&slot];
        }
        let pieces: Vec<Value> =
            operand.pieces().map(|(_, at, width)| self.wires.field(self.control.word, at, width)).collect();
        let field = self.wires.concat(&pieces);
        let number = self.wires.logic(Arith::Slice(0), operand.ty(), &[field]);
        self.wires.field(number, 0, self.extension.xlen)
    }

    fn transfer(&mut self, nth: usize, &Passage { port, beat_bytes, beats, .. }: &Passage) -> Transfer {
        let (extension, operands) = (self.extension, &self.extension.instructions[nth].operands);
        let address = match port.place {
            Place::Word(_) => self.wires.constant(Type::unsigned(extension.xlen.ilog2()), 0),
            Place::Memory { base, offset } => {
                let (base, offset) =
                    (self.operand(&operands[base]), offset.map(|nth| self.operand(&operands[nth])));
                offset.map_or(base, |offset| {
                    self.wires.logic(Arith::Add, Type::unsigned(extension.xlen), &[base, offset])
                })
            }
            Place::Register { file, number, row } => {
                let file = &extension.files[file];
                // A bit on top keeps an address from having none.
                let parts = [(None, file.row_bytes), (row, file.rows), (number, file.count), (None, 2)];
                let parts = parts.into_iter().filter(|part| part.1 > 1).map(|(operand, size)| {
                    let whole = operand.map_or(self.wires.zero, |nth| self.operand(&operands[nth]));
                    self.wires.field(whole, 0, size.ilog2())
                });
                let parts: Vec<Value> = parts.collect();
                self.wires.concat(&parts)
            }
        };
        Transfer { active: self.control.active[nth], address, beat_bytes, beats }
    }

    /// Copies an instruction's pipeline in, which is reset unless it `runs`.
    fn embed(&mut self, nth: usize, plan: &Plan, keys: &[Option<ReaderKey>], runs: Value) {
        let (body, active) = (&plan.pipeline.netlist, self.control.active[nth]);
        let mut supplied = BTreeMap::from([(Role::Reset, self.wires.not(runs))]);
        for (input, key) in plan.inputs.iter().zip(keys) {
            let data = match (key, self.space(plan.instruction, input.port.place)) {
                (None, Space::Word(word)) => word,
                _ => self.readers[&key.expect("it needs a reader")].data,
            };
            supplied.insert(input.role, data);
            if let (Role::Read(index, _), Some(key)) = (input.role, key) {
                supplied.insert(Role::Read(index, Signal::Valid), self.readers[key].valid);
            }
        }
        let copies = copy(&mut self.wires, body, &supplied, Origin(nth as u32));
        let port = |role: Role| {
            copies[body.ports.iter().find(|port| port.role == role).expect("it has the port").cell.position()]
        };
        for (input, key) in plan.inputs.iter().zip(keys) {
            let ready = if let Role::Read(index, _) = input.role {
                self.wires.and(runs, port(Role::Read(index, Signal::Ready)))
            } else {
                self.wires.one
            };
            key.and_then(|key| self.readers.get_mut(&key))
                .into_iter()
                .for_each(|reader| reader.readiness.push((active, ready)));
        }
        for (passage, index) in plan.outputs.iter().zip(0..) {
            let [valid, data] = [Signal::Valid, Signal::Data].map(|signal| port(Role::Write(index, signal)));
            let (place, extends_sign) = (passage.port.place, passage.port.extends_sign());
            let output = Output {
                transfer: self.transfer(nth, passage),
                valid,
                data,
                is_held: passage.is_held,
                extends_sign,
            };
            let space = (!matches!(place, Place::Word(_))).then(|| self.space(plan.instruction, place));
            self.outputs.entry(space).or_default().push(output);
        }
    }

    /// The widest beat that goes to or from a space.
    fn word_bytes(&self, space: Space) -> u32 {
        let read =
            self.readers.iter().filter(|(key, _)| key.0 == space).flat_map(|(_, reader)| &reader.transfers);
        let written = self.outputs.get(&Some(space)).into_iter().flatten().map(|output| &output.transfer);
        read.chain(written).map(|transfer| transfer.beat_bytes).fold(1, u32::max)
    }

    fn queue(&mut self, space: Space, ready: Option<Value>) -> Option<Writes> {
        let (outputs, word_bytes) = (self.outputs.get(&Some(space))?, self.word_bytes(space));
        let writes = writers::queue(&mut self.wires, outputs, word_bytes, ready, self.control);
        self.finished_writers.push(writes.is_finished);
        Some(writes)
    }

    fn register_file(&mut self, nth: usize) {
        let (space, file, start) = (Space::File(nth), &self.extension.files[nth], self.control.start);
        let writes = self.queue(space, None).expect("every file is written");
        let banks = Banks::new(
            &mut self.wires,
            &self.outputs[&Some(space)],
            &writes,
            file.count * file.register_bytes(),
            start,
        );
        for (&key, reader) in self.readers.iter().filter(|(key, _)| key.0 == space) {
            self.finished_readers.insert(key, reader.close(&mut self.wires, Source::File(&banks), start));
        }
    }

    /// A store waits for its instruction's loads, so the two never ask at once.
    fn memory(&mut self) {
        if !self.extension.uses_memory() {
            return;
        }
        let (bits, key) = (8 * self.word_bytes(Space::Memory), (Space::Memory, 0));
        let [request_ready, valid, data] =
            [("request_ready", 1), ("response_valid", 1), ("response_data", bits)]
                .map(|(name, bits)| self.ports.input(&mut self.wires, &format!("memory_{name}"), bits));
        let stores = self.queue(Space::Memory, Some(request_ready));
        let (wires, reader) = (&mut self.wires, self.readers.get(&key));
        let loads = reader.map(|reader| {
            reader.close_on_memory(wires, Answers { request_ready, valid, data }, self.control.start)
        });
        self.finished_readers.extend(loads.as_ref().map(|loads| (key, loads.is_finished)));

        let stored: Vec<_> = self
            .outputs
            .get(&Some(Space::Memory))
            .into_iter()
            .flatten()
            .map(|output| output.transfer)
            .collect();
        let sides = [
            loads.as_ref().zip(reader).map(|(loads, reader)| (loads.valid, loads.address, &reader.transfers)),
            stores.as_ref().map(|stores| (stores.valid, stores.address, &stored)),
        ];
        let (mut addresses, mut sizes) = (Vec::new(), Vec::new());
        for (valid, address, transfers) in sides.into_iter().flatten() {
            let size = flow::chosen(wires, transfers, |each| each.beat_bytes.ilog2());
            addresses.push((valid, address));
            sizes.push((valid, wires.register(size, self.control.start)));
        }
        let asks = wires.any(addresses.iter().map(|side| side.0));
        let nothing = wires.constant(Type::unsigned(bits), 0);
        let outputs = [
            ("request_valid", wires.and_not(asks, wires.reset)),
            ("request_write", stores.as_ref().map_or(wires.zero, |stores| stores.valid)),
            ("request_address", wires.one_of(Type::unsigned(self.extension.xlen), &addresses)),
            ("request_size", wires.one_of(Type::unsigned(4), &sizes)),
            ("request_data", stores.map_or(nothing, |stores| stores.data)),
            ("response_ready", loads.map_or(wires.one, |loads| loads.answer_ready)),
        ];
        outputs
            .into_iter()
            .for_each(|(name, cell)| self.ports.output(wires, &format!("memory_{name}"), cell));
    }
}

/// Returns the copy of each cell. An input that is not supplied, as an output's `tready`, is one.
fn copy(wires: &mut Wires, body: &Netlist, supplied: &BTreeMap<Role, Value>, origin: Origin) -> Vec<Value> {
    let (cells, is_live) = (&body.cells, body.live());
    let mut copies = vec![wires.zero; cells.len()];
    let operands = |cell: Value, copies: &[Value]| -> Vec<Value> {
        cells.operands(cell).iter().map(|operand| copies[operand.position()]).collect()
    };
    let live = || cells.values().filter(|cell| is_live[cell.position()]);
    wires.origin = origin;
    for cell in live() {
        copies[cell.position()] = match cells.op(cell) {
            Cell::Input(role) => wires.fit(supplied.get(&role).copied().unwrap_or(wires.one), cells.ty(cell)),
            Cell::Const(id) => wires.constant(cells.ty(cell), cells.constant(id).clone()),
            Cell::Logic(arith) => wires.logic(arith, cells.ty(cell), &operands(cell, &copies)),
            _ => {
                let state = wires.netlist.adopt(body, cell);
                wires.push(state, cells.ty(cell), &[])
            }
        };
    }
    for state in live().filter(|&cell| cells.op(cell).holds_state()) {
        wires.netlist.cells.connect(copies[state.position()], &operands(state, &copies));
    }
    wires.origin = Origin::NONE;
    copies
}
