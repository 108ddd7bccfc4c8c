//! Random programs, and what the evaluator makes of them. Nothing here is shared with the generated code.

use std::fs;

use tybec_driver::frontend::SourceFile;
use tybec_driver::ir::{Column, Type, eval};
use tybec_driver::isel::InstructionSet;
use tybec_driver::{Compiler, Options};
use tybec_isa::{Extension, Instruction, Kind, Place, Port, Request};

pub struct Program {
    compiler: Compiler,
    pub extension: Extension,
    pub steps: Vec<Step>,
    pub memory: Vec<u8>,
}

pub struct Step {
    pub instruction: usize,
    /// By operand: what an integer register holds, or else the number in the field. An address counts from the start
    /// of the program's memory.
    pub values: Vec<i64>,
}

/// What a program shows: each value for `rd`, and its memory at the end.
#[derive(PartialEq)]
pub struct Trace {
    pub results: Vec<u64>,
    pub memory: Vec<u8>,
}

impl Program {
    /// In each round, every instruction has its registers filled, runs, and has what it wrote stored.
    pub fn random(set: &str, xlen: u32, rounds: usize) -> Program {
        let (compiler, path) = (Compiler::new(|path| fs::read_to_string(path)), super::path(set));
        let text = fs::read_to_string(&path).unwrap();
        let (set, options) = (InstructionSet::parse(&text).unwrap(), &Options::default());
        let file = SourceFile::new(&compiler, path.display().to_string(), text);
        let request =
            Request { compiler: &compiler, file, options, xlen: Some(xlen), name: None, defines: &[] };
        let extension = Extension::read(set, request).ok().unwrap().0;
        let mut writer = Writer {
            extension: &extension,
            rng: fastrand::Rng::with_seed(1),
            steps: Vec::new(),
            memory: Vec::new(),
        };
        (0..rounds * extension.instructions.len())
            .for_each(|nth| writer.trial(nth % extension.instructions.len()));
        let Writer { steps, memory, .. } = writer;
        Program { compiler, extension, steps, memory }
    }

    pub fn instruction(&self, step: &Step) -> &Instruction {
        &self.extension.instructions[step.instruction]
    }

    pub fn evaluate(&self) -> Trace {
        let files = &self.extension.files;
        // The register files, then memory, then one integer register.
        let mut spaces: Vec<Vec<u8>> =
            files.iter().map(|file| vec![0; (file.count * file.register_bytes()) as usize]).collect();
        spaces.extend([self.memory.clone(), Vec::new()]);
        let mut results = Vec::new();
        for step in &self.steps {
            let instruction = self.instruction(step);
            let locate = |spaces: &mut [Vec<u8>], port: &Port| {
                let value = |nth: Option<usize>| nth.map_or(0, |nth| step.values[nth]);
                let (space, start) = match port.place {
                    Place::Register { file: nth, number, row } => {
                        let (rows, bytes) = (i64::from(files[nth].rows), i64::from(files[nth].row_bytes));
                        (nth, (value(number) * rows + value(row).rem_euclid(rows)) * bytes)
                    }
                    Place::Memory { base, offset } => (files.len(), step.values[base] + value(offset)),
                    Place::Word(nth) => {
                        spaces[files.len() + 1] = step.values[nth].to_le_bytes().into();
                        (files.len() + 1, 0)
                    }
                };
                (space, start as usize..start as usize + port.bytes() as usize)
            };
            let read = |port: &Port| {
                let (space, bytes) = locate(&mut spaces, port);
                Column::collect(
                    port.ty,
                    Column::from_bytes(port.ty, &spaces[space][bytes]).iter().map(|raw| port.ty.wrap(&raw)),
                )
            };
            let inputs: Vec<Column> = instruction.inputs.iter().map(read).collect();
            let outputs = eval::evaluate(instruction.build.source_design(&self.compiler).unwrap(), &inputs);
            for (port, column) in instruction.outputs.iter().zip(outputs) {
                let ((space, range), bytes) = (locate(&mut spaces, port), column.to_bytes(port.ty));
                spaces[space][range].copy_from_slice(&bytes);
                if let Place::Word(_) = port.place {
                    let is_signed = bytes.len() == 4 || (column.len() == 1 && port.ty.is_signed());
                    let fill = if is_signed && bytes[bytes.len() - 1] >= 128 { u64::MAX } else { 0 };
                    let word = bytes.iter().rfold(fill, |word, &byte| word << 8 | u64::from(byte));
                    results.push(word & u64::MAX >> (64 - self.extension.xlen));
                }
            }
        }
        Trace { results, memory: spaces.swap_remove(files.len()) }
    }

    #[track_caller]
    pub fn check(&self, actual: &Trace) {
        let expected = self.evaluate();
        assert_eq!(actual.results, expected.results);
        if let Some(at) = expected.memory.iter().zip(&actual.memory).position(|(a, b)| a != b) {
            let passed = self.steps.iter().take_while(|step| {
                let bases = self.instruction(step).ports().filter_map(|port| base(port.place));
                bases.into_iter().all(|nth| step.values[nth] <= at as i64 + 2048)
            });
            let mut names: Vec<_> = passed.map(|step| &self.instruction(step).mnemonic).collect();
            names.dedup();
            panic!(
                "byte {at} of memory is wrong, somewhere in {:?}",
                &names[names.len().saturating_sub(8)..]
            );
        }
        assert_eq!(actual.memory.len(), expected.memory.len());
        assert!(
            !expected.results.is_empty() && (expected.memory != self.memory) == self.extension.uses_memory()
        );
    }
}

pub fn base(place: Place) -> Option<usize> {
    if let Place::Memory { base, .. } = place { Some(base) } else { None }
}

struct Writer<'a> {
    extension: &'a Extension,
    rng: fastrand::Rng,
    steps: Vec<Step>,
    memory: Vec<u8>,
}

impl Writer<'_> {
    fn trial(&mut self, nth: usize) {
        let instruction = &self.extension.instructions[nth];
        let mut values = self.operands(instruction);
        // A load and a store overlap, and neither is aligned.
        let start = self.data(Type::unsigned(8), instruction.ports().map(Port::bytes).max().unwrap() + 8);
        for port in instruction.ports() {
            match port.place {
                Place::Word(nth) if port.ty.is_float() => values[nth] = self.element(port.ty) as i64,
                Place::Memory { base, offset } => {
                    values[base] = start + self.rng.i64(0..8) - offset.map_or(0, |nth| values[nth])
                }
                _ => {}
            }
        }
        let is_replaced = |output: &&Port| instruction.inputs.iter().all(|input| input.place != output.place);
        for port in instruction.outputs.iter().filter(is_replaced).chain(&instruction.inputs) {
            self.transfer(port, &values, false);
        }
        self.steps.push(Step { instruction: nth, values: values.clone() });
        instruction.outputs.iter().for_each(|port| self.transfer(port, &values, true));
    }

    fn operands(&mut self, instruction: &Instruction) -> Vec<i64> {
        let random = |operand: &tybec_isa::Operand| match operand.kind {
            Kind::Integer(_) => self.rng.i64(..),
            _ => operand.ty().wrap(&self.rng.i64(..).into()).try_into().unwrap(),
        };
        instruction.operands.iter().map(random).collect()
    }

    /// Fills the register of a port with elements of its type, or stores it.
    fn transfer(&mut self, port: &Port, values: &[i64], is_store: bool) {
        let Place::Register { file, number, row } = port.place else { return };
        let mover = self.extension.mover(file, is_store).unwrap();
        let instruction =
            self.extension.instructions.iter().position(|known| std::ptr::eq(known, mover)).unwrap();
        let (bytes, whole) = (mover.inputs[0].bytes(), self.extension.files[file].register_bytes());
        // Of a large register, the rows in use and one more are enough.
        let first = row.map_or(0, |nth| values[nth]);
        for part in 0..(whole / bytes).min(port.bytes().div_ceil(bytes) + 1) {
            let (mut own, address) = (self.operands(mover), self.data(port.ty, bytes));
            for place in mover.ports().map(|port| port.place) {
                match place {
                    Place::Memory { base, offset } => own[base] = address - offset.map_or(0, |nth| own[nth]),
                    Place::Register { number: own_number, row, .. } => {
                        own_number.zip(number).into_iter().for_each(|(to, from)| own[to] = values[from]);
                        row.into_iter().for_each(|row| own[row] = first.wrapping_add(part.into()));
                    }
                    Place::Word(_) => {}
                }
            }
            self.steps.push(Step { instruction, values: own });
        }
    }

    /// Adds elements to memory, and returns their address.
    fn data(&mut self, ty: Type, bytes: u32) -> i64 {
        let (start, size) = (self.memory.len(), ty.storage_bits() as usize / 8);
        for _ in 0..bytes as usize / size {
            let element = self.element(ty);
            self.memory.extend(&element.to_le_bytes()[..size]);
        }
        start as i64
    }

    /// Most floats are near 1, or every sum would be infinite.
    fn element(&mut self, ty: Type) -> u64 {
        match ty.format() {
            Some(format) if self.rng.u8(..) < 4 => tybec::edgy_float(&mut self.rng, format) as u64,
            Some(format) => format.nearest(8.0 * self.rng.f64() - 4.0) as u64,
            None => self.rng.u64(..),
        }
    }
}
