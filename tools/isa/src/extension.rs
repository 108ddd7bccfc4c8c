//! An instruction set, with everything settled that its outputs must agree on.

use std::ops::Range;

use tybec_driver::Build;
use tybec_driver::frontend::SourceFile;
use tybec_driver::ir::Type;
use tybec_isel::InstructionSet;

use crate::{Encoding, File, Operation, joined};

pub struct Extension {
    /// As RISC-V names a vendor's extension, such as `xmatrix`. It starts every generated name.
    pub name: String,
    pub xlen: u32,
    pub files: Vec<RegisterFile>,
    /// One for each of `set`'s, in order.
    pub instructions: Vec<Instruction>,
    pub operations: Vec<Operation>,
    pub set: InstructionSet,
    /// The XML.
    pub source: SourceFile,
}

/// Each figure is a power of two.
pub struct RegisterFile {
    pub name: String,
    pub count: u32,
    pub rows: u32,
    pub row_bytes: u32,
}

pub struct Instruction {
    pub mnemonic: String,
    /// The mnemonic, as a part of a name.
    pub identifier: String,
    /// In the order of the assembly syntax.
    pub operands: Vec<Operand>,
    pub encoding: Encoding,
    /// What it computes, which takes `inputs` and gives `outputs`.
    pub build: Build,
    /// Names that design. Instructions may share one.
    pub function: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Whether its one output is its one input, as no function stands between them.
    pub is_copy: bool,
    /// The meaning or the pattern, on one line.
    pub summary: String,
    pub latency: u32,
    /// Of its name, in the XML.
    pub bytes: Range<usize>,
}

#[derive(Clone, PartialEq)]
pub struct Operand {
    pub name: String,
    pub kind: Kind,
    /// Whether it stands in brackets, and if so whether directly after the operand before it.
    pub brackets: Option<bool>,
    /// Where each bit of its field is in the instruction, lowest first.
    pub positions: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One of `x0` to `x31`.
    Integer(Slot),
    Register {
        file: usize,
        slot: Slot,
    },
    Immediate(Type),
}

/// The four places that RISC-V has for a register's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Destination,
    First,
    Second,
    Third,
}

/// Bytes that an instruction reads or writes. All numbers but `file` are positions among its operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// An integer register or an immediate.
    Word(usize),
    /// The only register of a file needs no `number`. A `row` counts modulo the rows.
    Register {
        file: usize,
        number: Option<usize>,
        row: Option<usize>,
    },
    Memory {
        base: usize,
        offset: Option<usize>,
    },
}

/// The first bytes of a place, seen as a C array.
#[derive(Clone)]
pub struct Port {
    pub place: Place,
    pub ty: Type,
    /// Empty for one number.
    pub shape: Vec<u32>,
}

impl Extension {
    pub fn uses_memory(&self) -> bool {
        self.instructions.iter().flat_map(Instruction::ports).any(Port::is_memory)
    }

    pub(crate) fn capitals(&self) -> String {
        self.name.to_uppercase()
    }

    /// A template, with the extension's own words for `$name`, `$NAME` and `$XLEN`.
    pub(crate) fn fill(&self, template: &str) -> String {
        let named = template.replace("$name", &self.name).replace("$NAME", &self.capitals());
        named.replace("$XLEN", &self.xlen.to_string())
    }

    pub(crate) fn file(&self, suffix: &str, text: String) -> File {
        File { name: format!("{}{suffix}", self.name), text }
    }
}

impl RegisterFile {
    pub fn register_bytes(&self) -> u32 {
        self.rows * self.row_bytes
    }
}

impl Instruction {
    pub fn ports(&self) -> impl Iterator<Item = &Port> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// What it writes to `rd`.
    pub fn result(&self) -> Option<&Port> {
        self.outputs.iter().find(|port| matches!(port.place, Place::Word(_)))
    }

    /// Whether it touches no state but integer registers.
    pub fn is_pure(&self) -> bool {
        self.ports().all(|port| matches!(port.place, Place::Word(_)))
    }

    pub fn writes(&self, operand: usize) -> bool {
        self.outputs.iter().any(|port| port.place.holder() == Some(operand))
    }

    /// Whether it needs the operand's value. A register's is needed if some of it may stay.
    pub fn reads(&self, operand: usize) -> bool {
        let is_mentioned = |port: &Port| port.place.operands().any(|nth| nth == operand);
        let is_replaced = |port: &Port| port.place == Place::Word(operand);
        self.inputs.iter().any(is_mentioned)
            || self.outputs.iter().any(|port| is_mentioned(port) && !is_replaced(port))
    }

    /// The operands that it reads, with their positions.
    pub fn arguments(&self) -> impl Iterator<Item = (usize, &Operand)> {
        self.operands.iter().enumerate().filter(|&(nth, _)| self.reads(nth))
    }

    /// Its operands as an assembler takes them, given the text of each.
    pub fn syntax(&self, mut text: impl FnMut(usize, &Operand) -> String) -> String {
        let written = self.operands.iter().enumerate().map(|(nth, operand)| {
            let comma = if nth == 0 || operand.brackets == Some(true) { "" } else { ", " };
            let (open, close) = if operand.brackets.is_some() { ("(", ")") } else { ("", "") };
            format!("{comma}{open}{}{close}", text(nth, operand))
        });
        joined(written, "")
    }

    /// The mnemonic and the operands' names.
    pub fn assembly(&self) -> String {
        format!("{} {}", self.mnemonic, self.syntax(|_, operand| operand.name.clone())).trim_end().into()
    }
}

impl Operand {
    /// What generated code calls it, which is no word of any language.
    pub(crate) fn variable(&self) -> String {
        format!("op_{}", self.name)
    }

    /// The numbers that its field can hold.
    pub fn ty(&self) -> Type {
        if let Kind::Immediate(ty) = self.kind { ty } else { Type::unsigned(self.positions.len() as u32) }
    }

    /// The unbroken pieces of its field, lowest first: the first bit of each in the field and in the instruction, and
    /// its width.
    pub(crate) fn pieces(&self) -> impl DoubleEndedIterator<Item = (u32, u32, u32)> {
        let runs = self.positions.chunk_by(|low, high| low + 1 == *high);
        let pieces = runs.scan(0, |from, run| {
            *from += run.len() as u32;
            Some((*from - run.len() as u32, run[0], run.len() as u32))
        });
        pieces.collect::<Vec<_>>().into_iter()
    }
}

impl Slot {
    pub const ALL: [Slot; 4] = [Slot::Destination, Slot::First, Slot::Second, Slot::Third];

    /// What follows `r`, or the name of a register file.
    pub fn suffix(self) -> &'static str {
        ["d", "s1", "s2", "s3"][self as usize]
    }

    pub fn lowest_bit(self) -> u32 {
        [7, 15, 20, 27][self as usize]
    }
}

impl Place {
    /// The operand that names the register.
    pub fn holder(self) -> Option<usize> {
        match self {
            Place::Word(operand) => Some(operand),
            Place::Register { number, .. } => number,
            Place::Memory { .. } => None,
        }
    }

    pub fn operands(self) -> impl Iterator<Item = usize> {
        let both = match self {
            Place::Word(operand) => [Some(operand), None],
            Place::Register { number, row, .. } => [number, row],
            Place::Memory { base, offset } => [Some(base), offset],
        };
        both.into_iter().flatten()
    }

    pub fn file(self) -> Option<usize> {
        if let Place::Register { file, .. } = self { Some(file) } else { None }
    }
}

impl Port {
    pub fn count(&self) -> u32 {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> u32 {
        self.count() * self.ty.storage_bits() / 8
    }

    pub fn is_memory(&self) -> bool {
        matches!(self.place, Place::Memory { .. })
    }

    /// Whether, as a result, it fills `rd` with its top bit. RV64 does so with any 32 bits.
    pub fn extends_sign(&self) -> bool {
        (self.count() == 1 && self.ty.is_signed()) || self.bytes() == 4
    }
}
