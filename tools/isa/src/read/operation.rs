//! `<operation>`.

use tybec_driver::ir::{Fault, nearest};
use tybec_isel::xml::{Element, Text};

use super::tokens::{Tokens, is_identifier};
use crate::operation::{Tensor, Variant};
use crate::{Extension, Instruction, Kind, Operation, Place};

const TENSORS: &str = "c[I, J], a[I, k], b[k, J] -> [I, J]";

pub fn operation(element: &Element, extension: &Extension) -> Result<Operation, Fault> {
    let given = element.require("name", "addmm")?;
    let name = given.text.trim().to_lowercase();
    // In PyTorch, a last `_` marks the form that works in place.
    if !is_identifier(&name) || name.ends_with('_') {
        let remedy = "use a letter, then letters, digits or `_`, but no `_` at the end";
        return Err(given.fault(format!("`{name:.70}` cannot name an operation"), remedy));
    }
    let (tensors, result) = tensors(element.require("tensors", TENSORS)?)?;
    let summary = element.get("summary").map(|summary| super::one_line(&summary.text)).unwrap_or_default();
    let mut operation =
        Operation { name, summary, tensors, result, variants: Vec::new(), bytes: given.bytes.clone() };
    let listed = element.require("instructions", "mac.w fmac.s")?;
    for word in listed.words() {
        let variant = variant(&word, &operation, extension)?;
        let types = |variant: &Variant| -> Vec<_> {
            let arguments = operation.arguments(&extension.instructions[variant.instruction]);
            arguments.map(|(_, port)| port.ty).collect()
        };
        if operation.variants.iter().any(|earlier| types(earlier) == types(&variant)) {
            let message = "an earlier instruction takes tensors of the same types";
            return Err(word.fault(message, "give this one an operation of its own"));
        }
        operation.variants.push(variant);
    }
    if operation.variants.is_empty() {
        return Err(listed.fault("the operation has no instruction", "name one for each type of element"));
    }
    Ok(operation)
}

fn tensors(given: &Text) -> Result<(Vec<Tensor>, Vec<char>), Fault> {
    let mut tokens = Tokens::new(given, TENSORS);
    let mut tensors = tokens.list(|tokens| {
        let word = tokens.word("a tensor")?;
        let name = Some(word.text.clone()).filter(|name| name != "0");
        if !name.as_deref().is_none_or(is_identifier) {
            return Err(word.fault(format!("`{}` cannot name a tensor", word.text), "start with a letter"));
        }
        let indices = if name.is_some() && tokens.eat("[") { indices(tokens)? } else { Vec::new() };
        Ok(Tensor { name, indices })
    })?;
    tokens.expect("->")?;
    tokens.expect("[")?;
    let result = indices(&mut tokens)?;
    tokens.finish()?;
    let is_known = |index: &char| tensors.iter().any(|tensor| tensor.indices.contains(index));
    let names: Vec<&String> = tensors.iter().flat_map(|tensor| &tensor.name).collect();
    if let Some(index) = result.iter().find(|index| !is_known(index)) {
        return Err(given.fault(format!("no tensor gives the size of `{index}`"), "letter case counts here"));
    } else if tensors.iter().all(|tensor| tensor.indices.is_empty()) {
        return Err(given.fault("the operation takes no tensor", format!("write it like `{TENSORS}`")));
    } else if let Some(nth) = (0..names.len()).find(|&nth| names[..nth].contains(&names[nth])) {
        return Err(given.fault(format!("there are two tensors `{}`", names[nth]), "rename one"));
    }
    tensors
        .iter_mut()
        .filter(|tensor| tensor.name.is_none())
        .for_each(|zeros| zeros.indices = result.clone());
    Ok((tensors, result))
}

fn indices(tokens: &mut Tokens) -> Result<Vec<char>, Fault> {
    let mut seen = Vec::new();
    tokens.list_until("]", |tokens| {
        let word = tokens.word("an index")?;
        let is_new = |index: &char| index.is_ascii_alphabetic() && !seen.contains(index);
        let index = word.text.parse().ok().filter(is_new);
        seen.extend(index);
        index.ok_or_else(|| {
            word.fault("an index is one letter, and stands once in a tensor", "choose another")
        })
    })
}

fn variant(word: &Text, operation: &Operation, extension: &Extension) -> Result<Variant, Fault> {
    let (name, all) = (word.text.to_lowercase(), &extension.instructions);
    let position = all.iter().position(|instruction| instruction.mnemonic == name).ok_or_else(|| {
        let remedy = nearest(&name, all.iter().map(|known| &known.mnemonic[..]), "describe it in this file");
        word.fault(format!("there is no instruction `{name:.70}`"), remedy)
    })?;
    let instruction = &all[position];
    let unfit = |(reason, remedy): (String, &str)| word.fault(format!("`{name}` {reason}"), remedy);
    check_places(instruction, extension).map_err(unfit)?;
    Ok(Variant { instruction: position, tile: tile(instruction, operation).map_err(unfit)? })
}

/// What is wrong with an instruction, and the remedy.
type Unfit = (String, &'static str);

/// Generated code must be able to fill each input by itself, and to fetch the output.
fn check_places(instruction: &Instruction, extension: &Extension) -> Result<(), Unfit> {
    let is_register = |place| match place {
        Place::Word(nth) => matches!(instruction.operands[nth].kind, Kind::Integer(_)),
        Place::Register { row, .. } => row.is_none(),
        Place::Memory { .. } => false,
    };
    let inputs = &instruction.inputs;
    let is_repeated = |nth: usize| inputs[..nth].iter().any(|earlier| earlier.place == inputs[nth].place);
    if instruction.outputs.len() != 1
        || !instruction.ports().all(|port| is_register(port.place))
        || (0..inputs.len()).any(is_repeated)
    {
        let remedy = "an operation's instruction reads distinct registers, and writes one";
        return Err(("works on more than whole registers".into(), remedy));
    }
    for (nth, port) in instruction.ports().enumerate() {
        let (Some(file), is_store) = (port.place.file(), nth == inputs.len()) else { continue };
        let own = &extension.files[file];
        let is_here = |operand: &&crate::Operand| matches!(operand.kind, Kind::Register { file: own, .. } if own == file);
        if extension.mover(file, is_store).is_none() {
            let reason =
                format!("needs an instruction to {} `{}`", if is_store { "store" } else { "load" }, own.name);
            return Err((reason, "add one whose meaning is a plain copy, such as `vrd = memory[rs1]`"));
        } else if instruction.operands.iter().filter(is_here).count() > own.count as usize {
            return Err((format!("needs more registers than `{}` has", own.name), "raise its `count`"));
        }
    }
    Ok(())
}

fn tile(instruction: &Instruction, operation: &Operation) -> Result<Vec<(char, u32)>, Unfit> {
    let (Operation { tensors, result, .. }, inputs) = (operation, &instruction.inputs);
    if tensors.len() != inputs.len() {
        return Err((
            format!("takes {} operands, not {}", inputs.len(), tensors.len()),
            "give a tensor for each",
        ));
    }
    let mut tile: Vec<(char, u32)> = Vec::new();
    for (tensor, port) in tensors.iter().zip(inputs) {
        let (capitals, name) = (capitals(&tensor.indices), tensor.name.as_deref().unwrap_or("0"));
        if capitals.clone().count() != port.shape.len() {
            let reason = format!("takes tiles of the shape {:?} from `{name}`", port.shape);
            return Err((reason, "write a capital index for each axis of a tile, and small ones otherwise"));
        }
        for (index, &size) in capitals.zip(&port.shape) {
            match tile.iter().find(|axis| axis.0 == index) {
                None => tile.push((index, size)),
                Some(&(_, first)) if first == size => {}
                Some((_, first)) => {
                    return Err((
                        format!("takes both {first} and {size} along `{index}`"),
                        "use two indices",
                    ));
                }
            }
        }
    }
    let sizes = tile.iter().filter(|axis| result.contains(&axis.0)).map(|axis| axis.1);
    let (elements, output) = (sizes.fold(1, u32::saturating_mul), &instruction.outputs[0]);
    let accumulates = |nth: usize| tensors[nth].indices == *result && inputs[nth].ty == output.ty;
    if elements != output.count() {
        let reason = format!("gives {} elements, where the result's tile has {elements}", output.count());
        Err((reason, "check the result's indices"))
    } else if !instruction.accumulator().map_or(operation.indices() == *result, accumulates) {
        let remedy =
            "to accumulate, it must read its destination, as a tensor of the result's type and indices";
        Err(("cannot accumulate this result".into(), remedy))
    } else {
        Ok(tile)
    }
}

fn capitals(indices: &[char]) -> impl Iterator<Item = char> + Clone {
    indices.iter().copied().filter(char::is_ascii_uppercase)
}
