//! Work on whole tensors of any size, which an instruction does a tile at a time.

use std::ops::Range;

use crate::{Extension, Instruction, Kind, Place, Port};

pub struct Operation {
    pub name: String,
    pub summary: String,
    /// One for each input of its instructions.
    pub tensors: Vec<Tensor>,
    /// The result's indices.
    pub result: Vec<char>,
    /// One for each choice of element types.
    pub variants: Vec<Variant>,
    /// Of its name, in the XML.
    pub bytes: Range<usize>,
}

pub struct Tensor {
    /// `None` for one that is all zeros.
    pub name: Option<String>,
    /// A capital runs along an axis of the instruction's own. A small letter takes one element at a time.
    pub indices: Vec<char>,
}

pub struct Variant {
    pub instruction: usize,
    /// The elements that the instruction takes along each capital index.
    pub tile: Vec<(char, u32)>,
}

impl Operation {
    /// The result's, and then those that it accumulates over.
    pub fn indices(&self) -> Vec<char> {
        let mut all = self.result.clone();
        for &index in self.tensors.iter().flat_map(|tensor| &tensor.indices) {
            all.extend((!all.contains(&index)).then_some(index));
        }
        all
    }

    /// The tensors that a caller gives, each with the port that it goes to.
    pub fn arguments<'a>(&self, instruction: &'a Instruction) -> impl Iterator<Item = (&str, &'a Port)> {
        let pairs = self.tensors.iter().zip(&instruction.inputs);
        pairs.filter_map(|(tensor, port)| Some((tensor.name.as_deref()?, port)))
    }

    /// The C function, without the extension's name.
    pub fn function(&self, instruction: &Instruction) -> String {
        format!("{}_{}", self.name, instruction.identifier)
    }
}

impl Variant {
    pub fn step(&self, index: char) -> u32 {
        self.tile.iter().find(|axis| axis.0 == index).map_or(1, |axis| axis.1)
    }
}

impl Instruction {
    /// The input that its one output replaces.
    pub fn accumulator(&self) -> Option<usize> {
        self.inputs.iter().position(|input| input.place == self.outputs[0].place)
    }
}

impl Extension {
    /// An instruction that copies memory to a register of `file`, or with `is_store` the other way: whole, or by a
    /// row that a loop can choose.
    pub fn mover(&self, file: usize, is_store: bool) -> Option<&Instruction> {
        self.instructions.iter().filter(|instruction| instruction.is_copy).find(|instruction| {
            let (from, to) = (&instruction.inputs[0], &instruction.outputs[0]);
            let (memory, register) = if is_store { (to, from) } else { (from, to) };
            let (Place::Memory { base, .. }, Place::Register { file: own, row, .. }) =
                (memory.place, register.place)
            else {
                return false;
            };
            let is_variable = |row: usize| matches!(instruction.operands[row].kind, Kind::Integer(_));
            own == file && row.is_none_or(|row| row != base && is_variable(row))
        })
    }
}
