//! `syntax` and `encoding`: an instruction's operands, and where they are in its word.

use tybec_driver::ir::{Fault, Type, nearest};
use tybec_isel::xml::Text;

use super::tokens::{Tokens, is_identifier};
use crate::encoding::{CUSTOM_OPCODES, OPCODE_BITS, place_fields};
use crate::{Encoding, Kind, Operand, RegisterFile, Slot};

/// A helper of QEMU's takes no more, beside the processor's state.
const MAX_OPERANDS: usize = 6;

/// The operands, each in its usual place.
pub fn operands(syntax: &Text, files: &[RegisterFile]) -> Result<Vec<Operand>, Fault> {
    let (mut tokens, mut operands) = (Tokens::new(syntax, "rd, offset:i12(rs1)"), Vec::new());
    let item = |tokens: &mut Tokens| {
        let is_bare = tokens.eat("(");
        if !is_bare {
            operands.push(operand(tokens, files, &operands)?);
        }
        let is_offset = matches!(operands.last(), Some(Operand { kind: Kind::Immediate(_), .. }));
        if is_bare || (is_offset && tokens.eat("(")) {
            let base = Operand { brackets: Some(!is_bare), ..operand(tokens, files, &operands)? };
            if !matches!(base.kind, Kind::Integer(_)) {
                return Err(syntax.fault("only an integer register can stand in brackets", "write `(rs1)`"));
            }
            operands.push(base);
            tokens.expect(")")?;
        }
        Ok(())
    };
    if !tokens.is_done() {
        tokens.list(item)?;
    }
    tokens.finish()?;
    let (bits, room) = (operands.iter().map(|operand| operand.ty().bits()).sum::<u32>(), 32 - OPCODE_BITS);
    if bits > room {
        let message = format!("these operands take {bits} bits, and an instruction has room for {room}");
        return Err(syntax.fault(message, "narrow an immediate, or let the destination be a source too"));
    } else if operands.len() > MAX_OPERANDS {
        let message = format!("an instruction has at most {MAX_OPERANDS} operands");
        return Err(syntax.fault(message, "join small immediates into one"));
    }
    place_fields(&mut operands);
    Ok(operands)
}

fn operand(tokens: &mut Tokens, files: &[RegisterFile], earlier: &[Operand]) -> Result<Operand, Fault> {
    let word = tokens.word("an operand")?;
    let (name, registers) = (word.text.to_lowercase(), registers(files));
    let register = registers.iter().find(|register| register.0 == name);
    let (kind, width) = if tokens.eat(":") {
        let is_taken = register.is_some() || name == "memory" || files.iter().any(|file| file.name == name);
        if is_taken || !is_identifier(&name) {
            return Err(word.fault(format!("`{name}` cannot name an immediate"), "call it `imm`"));
        }
        let written = tokens.word("a type")?;
        let Some(Ok(ty @ Type::Int { .. })) = Type::parse(&written.text.to_lowercase()) else {
            return Err(
                written.fault("an immediate's type is an integer's", "write one such as `i12` or `ui5`")
            );
        };
        (Kind::Immediate(ty), ty.bits())
    } else {
        let &(_, kind, width) = register.ok_or_else(|| {
            let otherwise = format!("write `rd` or `rs1` to `rs3`, or for an immediate `{name}:i12`");
            let remedy = nearest(&name, registers.iter().map(|register| &register.0[..]), &otherwise);
            word.fault(format!("`{name}` is no register"), remedy)
        })?;
        (kind, width)
    };
    if earlier.iter().any(|operand| operand.name == name) {
        return Err(word.fault(format!("`{name}` stands twice"), "an operand is written once"));
    }
    Ok(Operand { name, kind, brackets: None, positions: (0..width).collect() })
}

/// The name, the kind and the width of each operand that needs no declaration.
fn registers(files: &[RegisterFile]) -> Vec<(String, Kind, u32)> {
    let integers = Slot::ALL.map(|slot| (format!("r{}", slot.suffix()), Kind::Integer(slot), 5));
    let others = files.iter().enumerate().filter(|(_, own)| own.count > 1).flat_map(|(file, own)| {
        let name = |slot: Slot| format!("{}{}", own.name, slot.suffix());
        Slot::ALL.map(|slot| (name(slot), Kind::Register { file, slot }, own.count.ilog2()))
    });
    integers.into_iter().chain(others).collect()
}

/// The position of the operand that `word` names.
pub fn find(word: &Text, operands: &[Operand]) -> Result<usize, Fault> {
    operands.iter().position(|operand| operand.name.eq_ignore_ascii_case(&word.text)).ok_or_else(|| {
        let remedy =
            nearest(&word.text, operands.iter().map(|operand| &operand.name[..]), "add it to `syntax`");
        word.fault(format!("this instruction has no operand `{}`", word.text), remedy)
    })
}

/// Reads an encoding, top bit first, and moves the operands to where it has them.
pub fn encoding(given: &Text, operands: &mut [Operand]) -> Result<Encoding, Fault> {
    /// A bit of an instruction.
    #[derive(Clone, Copy, PartialEq)]
    enum Bit {
        Fixed(bool),
        Field { operand: usize, nth: u32 },
    }
    let (mut tokens, mut all) = (Tokens::new(given, "0000001 rs2 rs1 000 rd 0001011"), Vec::new());
    while !tokens.is_done() {
        let word = tokens.word("bits or an operand")?;
        if word.text.bytes().all(|byte| matches!(byte, b'0' | b'1')) {
            all.extend(word.text.bytes().map(|byte| Bit::Fixed(byte == b'1')));
            continue;
        }
        let operand = find(&word, operands)?;
        let (mut high, mut low) = (operands[operand].ty().bits() - 1, 0);
        if tokens.eat("[") {
            high = tokens.word("a bit's number")?.number(0..=high)?;
            low = if tokens.eat(":") { tokens.word("a bit's number")?.number(0..=high)? } else { high };
            tokens.expect("]")?;
        }
        all.extend((low..=high).rev().map(|nth| Bit::Field { operand, nth }));
    }
    if all.len() != 32 {
        let remedy = "a register's field is as wide as its file's numbers, and an immediate's as its type";
        return Err(given.fault(format!("this encoding has {} bits, not 32", all.len()), remedy));
    }
    all.reverse();
    let where_is = |bit: Bit| (0..32).filter(|&at| all[at as usize] == bit).collect::<Vec<u32>>();
    for (operand, Operand { name, kind, positions, .. }) in operands.iter_mut().enumerate() {
        for (position, nth) in positions.iter_mut().zip(0..) {
            let [only] = where_is(Bit::Field { operand, nth })[..] else {
                let message = format!("bit {nth} of `{name}` must stand exactly once");
                return Err(given.fault(message, "give each operand whole, or in pieces such as `imm[11:5]`"));
            };
            *position = only;
        }
        if let Kind::Integer(slot) = kind
            && !positions.iter().copied().eq(slot.lowest_bit()..slot.lowest_bit() + 5)
        {
            let message = format!("`{name}` must be bits {} to {}", slot.lowest_bit() + 4, slot.lowest_bit());
            return Err(given.fault(message, "cores and assemblers expect it there"));
        }
    }
    let [zeros, bits] =
        [false, true].map(|value| where_is(Bit::Fixed(value)).iter().fold(0, |all, at| all | 1 << at));
    let encoding = Encoding { mask: zeros | bits, bits };
    if encoding.mask.trailing_ones() < OPCODE_BITS || !CUSTOM_OPCODES.contains(&encoding.opcode()) {
        let message = "this encoding is outside the custom opcodes, where standard instructions overlap it";
        return Err(given.fault(message, "end it with 0001011, 0101011, 1011011 or 1111011"));
    }
    Ok(encoding)
}
