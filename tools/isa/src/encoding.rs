//! The 32 bits of an instruction, and finding room for them among the custom opcodes.

use crate::{Instruction, Kind, Operand, Slot, joined};

/// The major opcodes that RISC-V leaves to vendors, `custom-0` to `custom-3`.
pub const CUSTOM_OPCODES: [u32; 4] = [0x0b, 0x2b, 0x5b, 0x7b];
pub const OPCODE_BITS: u32 = 7;

/// The words that have `bits` wherever `mask` is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    pub mask: u32,
    pub bits: u32,
}

impl Encoding {
    pub fn opcode(self) -> u32 {
        self.bits % (1 << OPCODE_BITS)
    }

    /// A word that is both.
    pub fn overlap(self, other: Encoding) -> Option<u32> {
        ((self.bits ^ other.bits) & self.mask & other.mask == 0).then_some(self.bits | other.bits)
    }

    /// The first encoding for these operands that overlaps none of `taken`.
    ///
    /// It counts through `funct7`, then `funct3`, then the opcodes, and only then through spare register fields. So
    /// encodings look like the standard ones, and small ones leave whole values of `funct3` to the large.
    pub fn first_free(operands: &[Operand], opcodes: &[u32], taken: &[Encoding]) -> Option<Encoding> {
        let mask = !occupied(operands);
        let fixed = |bits: &mut dyn Iterator<Item = u32>| -> Vec<u32> {
            bits.filter(|bit| mask >> bit & 1 == 1).collect()
        };
        let functs = fixed(&mut (12..15).rev().chain((25..32).rev()));
        let spare = fixed(&mut (7..12).rev().chain((15..25).rev()));
        let usual = mask & !functs.iter().fold(0, |all, bit| all | 1 << bit);
        let attempts = [(usual, functs.clone()), ((1 << OPCODE_BITS) - 1, [functs, spare].concat())];
        attempts.iter().find_map(|(decided, open)| {
            opcodes.iter().find_map(|&bits| Encoding { mask: *decided, bits }.complete(open, taken))
        })
    }

    /// Decides the `open` bits, in order.
    fn complete(self, open: &[u32], taken: &[Encoding]) -> Option<Encoding> {
        let whole = open.iter().fold(self.mask, |all, bit| all | 1 << bit);
        let rivals: Vec<_> = taken.iter().copied().filter(|&other| self.overlap(other).is_some()).collect();
        if rivals.is_empty() {
            return Some(Encoding { mask: whole, ..self });
        } else if rivals.iter().any(|rival| rival.mask & whole & !self.mask == 0) {
            return None;
        }
        let (bit, rest) = open.split_first()?;
        let with = |value: u32| Encoding { mask: self.mask | 1 << bit, bits: self.bits | value << bit };
        // Both values fare alike at a bit that no rival looks at.
        let matters = rivals.iter().any(|rival| rival.mask >> bit & 1 == 1);
        with(0).complete(rest, &rivals).or_else(|| matters.then(|| with(1).complete(rest, &rivals))?)
    }
}

impl Instruction {
    /// The word with these numbers in its operands' fields.
    pub fn encode(&self, fields: &[i64]) -> u32 {
        let bits = self.operands.iter().zip(fields).flat_map(|(operand, field)| {
            operand.positions.iter().enumerate().map(move |(nth, at)| (*field as u32 >> nth & 1) << at)
        });
        bits.fold(self.encoding.bits, |word, bit| word | bit)
    }

    /// As the XML gives an encoding.
    pub fn layout(&self) -> String {
        let mut words: Vec<(u32, String)> = Vec::new();
        for operand in &self.operands {
            words.extend(operand.pieces().map(|(from, at, width)| match width == operand.ty().bits() {
                true => (at, operand.name.clone()),
                false => (at, format!("{}[{}:{from}]", operand.name, from + width - 1)),
            }));
        }
        let fixed: Vec<u32> = (0..32).rev().filter(|bit| self.encoding.mask >> bit & 1 == 1).collect();
        for run in fixed.chunk_by(|high, low| *high == low + 1 && ![7, 12, 15, 20, 25].contains(high)) {
            words.push((
                run[0],
                joined(run.iter().map(|bit| (self.encoding.bits >> bit & 1).to_string()), ""),
            ));
        }
        words.sort();
        joined(words.into_iter().rev().map(|word| word.1), " ")
    }
}

fn occupied(operands: &[Operand]) -> u32 {
    operands.iter().flat_map(|operand| &operand.positions).fold(0, |all, bit| all | 1 << bit)
}

/// Moves each field, of which only the width is set, to a place of its own. All of them must fit in 25 bits.
///
/// A register goes to its slot if that is free. Anything else goes where the I and S formats have their immediates.
pub fn place_fields(operands: &mut [Operand]) {
    let widths: Vec<usize> = operands.iter_mut().map(|operand| operand.positions.drain(..).len()).collect();
    let mut order: Vec<usize> = (0..operands.len()).collect();
    order.sort_by_key(|&nth| match operands[nth].kind {
        Kind::Integer(_) => 0,
        Kind::Register { .. } => 1,
        Kind::Immediate(_) => 2,
    });
    for nth in order {
        let own = match operands[nth].kind {
            Kind::Integer(slot) | Kind::Register { slot, .. } => Some(slot),
            Kind::Immediate(_) => None,
        };
        let slot = own.map(Slot::lowest_bit).map(|bit| bit..bit + 5);
        let (taken, others) = (occupied(operands), [20..32, 7..12, 15..20, 12..15]);
        let is_free = |bits: &std::ops::Range<u32>| bits.clone().all(|bit| taken >> bit & 1 == 0);
        let choices = slot.filter(is_free).map_or(others.to_vec(), |slot| vec![slot]);
        let free = choices.into_iter().flatten().filter(|bit| taken >> bit & 1 == 0);
        operands[nth].positions = free.take(widths[nth]).collect();
        operands[nth].positions.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use tybec_driver::ir::Type;

    use super::*;

    fn placed(kinds: &[Kind]) -> Vec<Operand> {
        let operand = |&kind: &Kind| {
            let width = if let Kind::Immediate(ty) = kind { ty.bits() } else { 5 };
            Operand { name: String::new(), kind, brackets: None, positions: (0..width).collect() }
        };
        let mut operands: Vec<Operand> = kinds.iter().map(operand).collect();
        place_fields(&mut operands);
        operands
    }

    #[test]
    fn immediates_stand_as_in_the_standard_formats() {
        let ([rd, rs1, rs2, _], offset) = (Slot::ALL.map(Kind::Integer), Kind::Immediate(Type::signed(12)));
        assert_eq!(placed(&[rd, offset, rs1])[1].pieces().collect::<Vec<_>>(), [(0, 20, 12)]);
        assert_eq!(placed(&[rs2, offset, rs1])[1].pieces().collect::<Vec<_>>(), [(0, 7, 5), (5, 25, 7)]);
    }

    #[test]
    fn an_opcode_is_filled_to_the_last_word_without_overlap() {
        let [rd, rs1, rs2, rs3] = Slot::ALL.map(Kind::Integer);
        let formats =
            [&[rd, rs1, Kind::Immediate(Type::signed(12))][..], &[rd, rs1, rs2, rs3], &[rd, rs1, rs2]];
        let (formats, mut rng, mut taken) = (formats.map(placed), fastrand::Rng::with_seed(1), Vec::new());
        let some: Vec<usize> = (0..12).map(|_| rng.usize(..3)).collect();
        for format in some.into_iter().chain([2; 1024]) {
            let Some(next) = Encoding::first_free(&formats[format], &[0x2b], &taken) else { continue };
            assert_eq!((next.mask, next.opcode()), (!occupied(&formats[format]), 0x2b));
            assert!(taken.iter().all(|&other| next.overlap(other).is_none()));
            taken.push(next);
        }
        assert_eq!(taken.iter().map(|taken| 1 << taken.mask.count_zeros()).sum::<u32>(), 1 << 25);
    }
}
