//! `meaning` and `nodes`: what an instruction computes, and from where to where.

use std::sync::Arc;

use tybec_driver::frontend::{self, Diagnostic, Program};
use tybec_driver::ir::trace::Trace;
use tybec_driver::ir::{
    Arith, Array, Builder, Design, Fault, Interface, Length, Op, Origin, Range, Stream, Type, Value, nearest,
};
use tybec_isel::Pattern;
use tybec_isel::xml::Text;

use super::fields::find;
use super::tokens::Tokens;
use super::{Reader, Refusal};
use crate::{Kind, Operand, Place, Port, Slot};

/// The most that an instruction loads or stores.
const MAX_MEMORY_BYTES: u32 = 1 << 16;
/// With more, an instruction has no `funct3`, and takes much of an opcode.
const USUAL_OPERAND_BITS: u32 = 22;

pub struct Meaning {
    pub program: Program,
    pub function: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub is_copy: bool,
}

/// A place, and the word that starts it.
type Written = (Place, Text);

impl Reader<'_> {
    pub(super) fn meaning(&mut self, given: &Text, operands: &[Operand]) -> Result<Meaning, Refusal> {
        let mut tokens = Tokens::new(given, "rd = function(rs1, memory[rs2 + offset])");
        let place = |tokens: &mut Tokens| {
            let word = tokens.word("an operand")?;
            self.place(word, tokens, operands)
        };
        let targets = tokens.list(place)?;
        tokens.expect("=")?;
        let word = tokens.word("a function or an operand")?;
        let (function, sources) = match tokens.eat("(") {
            true => (Some(word), tokens.list_until(")", place)?),
            false => (None, vec![self.place(word, &mut tokens, operands)?]),
        };
        tokens.finish()?;
        check_places(&sources, &targets, operands)?;
        let program = match &function {
            Some(name) => self.function(name)?,
            None => self.copy(given, sources[0].0, targets[0].0)?,
        };
        let compiler = self.request.compiler;
        let Interface { inputs, outputs, .. } =
            &*frontend::design(compiler, program).expect("it has no errors").interface;
        let name = function.as_ref().map_or("a copy".into(), |name| format!("`{}`", name.text));
        for (noun, places, arrays) in [("parameters", &sources, inputs), ("results", &targets, outputs)] {
            if places.len() != arrays.len() {
                let message = format!("the {noun} of {name} are {}, not {}", arrays.len(), places.len());
                return Err(given.fault(message, "give a place for each, in order").into());
            }
        }
        let shapes = &frontend::elaborate(compiler, program).shapes;
        let flat = |size: Option<u32>| Vec::from_iter(size.map(Length::finite));
        let input = |(nth, (written, array)): (usize, (_, &Array))| {
            self.port(written, array, shapes.get(nth).unwrap_or(&flat(array.size)))
        };
        let output = |(written, array): (_, &Array)| {
            self.port(written, array, &flat(array.size.filter(|&size| size > 1)))
        };
        let inputs: Vec<Port> =
            sources.iter().zip(inputs).enumerate().map(input).collect::<Result<_, _>>()?;
        let outputs = targets.iter().zip(outputs).map(output);
        Ok(Meaning {
            program,
            is_copy: function.is_none(),
            function: function
                .map_or_else(|| format!("copy_{}", inputs[0].bytes()), |name| format!("fn_{}", name.text)),
            outputs: outputs.collect::<Result<_, _>>()?,
            inputs,
        })
    }

    fn place(&self, word: Text, tokens: &mut Tokens, operands: &[Operand]) -> Result<Written, Fault> {
        let operand = |tokens: &mut Tokens, what: &str, fits: fn(Kind) -> bool| {
            let word = tokens.word(what)?;
            let nth = Some(find(&word, operands)?).filter(|&nth| fits(operands[nth].kind));
            nth.ok_or_else(|| word.fault(format!("{what} should stand here"), "choose another operand"))
        };
        let name = word.text.to_lowercase();
        if name == "memory" {
            tokens.expect("[")?;
            let base = operand(tokens, "an integer register", |kind| matches!(kind, Kind::Integer(_)))?;
            let is_immediate = |kind| matches!(kind, Kind::Immediate(_));
            let offset =
                tokens.eat("+").then(|| operand(tokens, "an immediate", is_immediate)).transpose()?;
            return tokens.expect("]").map(|()| (Place::Memory { base, offset }, word));
        }
        let (file, number) = match self.files.iter().position(|file| file.name == name && file.count == 1) {
            Some(file) => (file, None),
            None => match find(&word, operands).map(|nth| (nth, operands[nth].kind))? {
                (nth, Kind::Register { file, .. }) => (file, Some(nth)),
                (nth, _) => return Ok((Place::Word(nth), word)),
            },
        };
        let mut row = None;
        if tokens.eat("[") {
            let is_word = |kind| !matches!(kind, Kind::Register { .. });
            row = Some(operand(tokens, "an integer register or an immediate", is_word)?);
            tokens.expect("]")?;
        }
        Ok((Place::Register { file, number, row }, word))
    }

    fn capacity(&self, place: Place) -> u32 {
        match place {
            Place::Word(_) => self.xlen / 8,
            Place::Register { file, row: None, .. } => self.files[file].register_bytes(),
            Place::Register { file, .. } => self.files[file].row_bytes,
            Place::Memory { .. } => MAX_MEMORY_BYTES,
        }
    }

    fn port(&self, (place, word): &Written, array: &Array, shape: &[Length]) -> Result<Port, Fault> {
        let bytes = u64::from(array.size.unwrap_or(1)) * u64::from(array.ty.storage_bits() / 8);
        let (name, room) = (&array.name, self.capacity(*place));
        match shape.iter().map(|size| size.count()).collect() {
            None => Err(word.fault(format!("`{name}` is endless"), "give it a size")),
            _ if array.ty.bits() > 64 => Err(word.fault(
                format!("`{name}` has elements of over 64 bits"),
                "make it an array of narrower ones",
            )),
            _ if bytes > room.into() => {
                let message = format!("`{name}` takes {bytes} bytes, and `{}` has {room}", word.text);
                Err(word.fault(message, "give the function a smaller type"))
            }
            Some(shape) => Ok(Port { place: *place, ty: array.ty, shape }),
        }
    }

    fn function(&mut self, name: &Text) -> Result<Program, Refusal> {
        let compiler = self.request.compiler;
        let Some(library) = self.library else {
            let remedy = "name a `.ty` file in `<architecture functions=\"...\">`";
            return Err(name.fault(format!("there is no function `{}`", name.text), remedy).into());
        };
        if let Some(&known) = self.functions.get(&name.text) {
            return Ok(known);
        } else if !library.functions(compiler).any(|known| known == name.text) {
            let remedy =
                nearest(&name.text, library.functions(compiler), "define it in the file of functions");
            return Err(name.fault(format!("there is no function `{}`", name.text), remedy).into());
        }
        let program = library.function(compiler, &name.text);
        let diagnostics = frontend::diagnostics(compiler, program);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Refusal::Functions(diagnostics.to_vec()));
        }
        self.functions.insert(name.text.clone(), program);
        Ok(program)
    }

    /// A copy moves words, as many as the smaller place holds.
    fn copy(&self, given: &Text, from: Place, to: Place) -> Result<Program, Fault> {
        if [from, to].iter().all(|place| matches!(place, Place::Memory { .. })) {
            return Err(given.fault("nothing says how much this copies", "let a function's types say so"));
        }
        let bytes = self.capacity(from).min(self.capacity(to));
        let ty = Type::unsigned(self.xlen.min(8 * bytes));
        let (count, mut builder) = (8 * bytes / ty.bits(), Builder::with_capacity(1));
        let words = builder.node(Op::Read(0), ty, Length::finite(count), &[]);
        let (array, stream) = whole("from", ty, count);
        Ok(self.adopt(builder, vec![array], vec![stream], words))
    }

    /// The syntax of an instruction that has only a pattern. Where bits are short, the last input is its destination.
    pub(super) fn usual_syntax(pattern: &Pattern, nodes: &Text) -> Text {
        let types: Vec<Type> = pattern.immediates().map(|(low, high)| narrowest(low, high)).collect();
        let bits = 5 * (1 + pattern.inputs() as u32) + types.iter().map(|ty| ty.bits()).sum::<u32>();
        let count = (pattern.inputs() + usize::from(bits <= USUAL_OPERAND_BITS)).max(1);
        let registers = Slot::ALL.iter().take(count).map(|slot| format!("r{}", slot.suffix()));
        let immediates = types.iter().zip(1..).map(|(ty, nth)| format!("imm{nth}:{ty}"));
        // With a length of its own, no part of it is mistaken for a part of the pattern.
        let text = crate::joined(registers.chain(immediates), ", ");
        Text { text: format!("{text:0$}", nodes.bytes.len() + 1), bytes: nodes.bytes.clone() }
    }

    /// Inputs and immediates go to the operands of their kinds, in order, with `rd` last.
    pub(super) fn pattern(
        &self,
        (described, pattern): (&tybec_isel::Instruction, &Pattern),
        identifier: &str,
        nodes: &Text,
        operands: &[Operand],
    ) -> Result<Meaning, Fault> {
        let Some(ty) = described.ty().filter(|ty| ty.bits() <= self.xlen) else {
            let message = format!("the result must have one width, of at most {} bits", self.xlen);
            return Err(nodes.fault(message, "set `output`, and `xlen=\"64\"` if it is over 32"));
        };
        let having =
            |fits: fn(Kind) -> bool| (0..operands.len()).filter(move |&nth| fits(operands[nth].kind));
        let is_destination = |kind| kind == Kind::Integer(Slot::Destination);
        let sources = having(|kind| matches!(kind, Kind::Integer(slot) if slot != Slot::Destination));
        let sources: Vec<usize> = sources.chain(having(is_destination)).take(pattern.inputs()).collect();
        let holds = |&(nth, (low, high)): &(usize, _)| operands[nth].ty().holds(narrowest(low, high));
        let immediates = having(|kind| matches!(kind, Kind::Immediate(_))).zip(pattern.immediates());
        let immediates: Vec<usize> = immediates.filter(holds).map(|pair| pair.0).collect();
        let is_whole = (sources.len(), immediates.len()) == (pattern.inputs(), pattern.immediates().count());
        let Some(destination) = having(is_destination).next().filter(|_| is_whole) else {
            let remedy = "it needs `rd`, a register for each input, of which `rd` may be the last of at most four, \
                and an immediate that holds each range";
            return Err(nodes.fault("the instruction's operands do not fit this pattern", remedy));
        };
        let input_type = |&bits: &u32| if ty.is_int() { Type::int(bits, ty.is_signed()) } else { ty };
        let immediate_type = if ty.is_float() { Type::signed(32) } else { ty };
        let types = described.inputs.iter().map(input_type).chain(immediates.iter().map(|_| immediate_type));
        let port = |nth: usize, ty| Port { place: Place::Word(nth), ty, shape: Vec::new() };
        let inputs: Vec<Port> =
            sources.iter().chain(&immediates).zip(types).map(|(&nth, ty)| port(nth, ty)).collect();

        let (mut builder, mut arrays, mut values) = (Builder::with_capacity(0), Vec::new(), Vec::new());
        for (&Port { ty: own, .. }, &nth) in inputs.iter().zip(sources.iter().chain(&immediates)) {
            let scalar = builder.node(Op::Scalar(arrays.len() as u32), own, Length::UNIFORM, &[]);
            let is_number = ty.is_float() && !own.is_float();
            values.push(if is_number { builder.arith(Arith::CONVERT, ty, &[scalar]) } else { scalar });
            arrays.push(Array {
                name: operands[nth].name.clone(),
                ty: own,
                size: None,
                origin: Origin::NONE,
            });
        }
        let (registers, constants) = values.split_at(sources.len());
        let result = described.build(&mut builder, ty, registers, constants);
        Ok(Meaning {
            program: self.adopt(builder, arrays, Vec::new(), result),
            function: format!("nodes_{identifier}"),
            inputs,
            outputs: vec![port(destination, ty)],
            is_copy: false,
        })
    }

    fn adopt(&self, builder: Builder, inputs: Vec<Array>, reads: Vec<Stream>, result: Value) -> Program {
        let (array, stream) =
            whole("result", builder.ty(result), builder.length(result).count().unwrap_or(1));
        let interface = Interface { inputs, outputs: vec![array], reads, writes: vec![stream] };
        let design = Design::new(builder.finish(), Arc::new(interface), vec![result]);
        let compiler = self.request.compiler;
        compiler.adopt(self.request.file.path(compiler), Trace { design, steps: Vec::new() })
    }
}

fn narrowest(low: i64, high: i64) -> Type {
    // The type `i1` holds 0 and 1.
    Some(Range::new(low, high).ty()).filter(|&ty| ty != Type::signed(1)).unwrap_or(Type::signed(2))
}

/// The only array of its direction, and the stream through all of it.
fn whole(name: &str, ty: Type, count: u32) -> (Array, Stream) {
    let (length, origin) = (Length::finite(count), Origin::NONE);
    let stream = Stream { name: name.into(), ty, array: 0, start: 0, stride: 1, length, lanes: 1, origin };
    (Array { name: name.into(), ty, size: Some(count), origin }, stream)
}

/// Hardware has one port to write each register file, and one each way to memory.
fn check_places(sources: &[Written], targets: &[Written], operands: &[Operand]) -> Result<(), Fault> {
    if let Some((_, second)) = sources.iter().filter(|source| matches!(source.0, Place::Memory { .. })).nth(1)
    {
        return Err(
            second.fault("an instruction loads from one address", "load the other into a register first")
        );
    }
    for (nth, (place, word)) in targets.iter().enumerate() {
        let is_destination = |operand: usize| match operands[operand].kind {
            Kind::Integer(slot) | Kind::Register { slot, .. } => slot == Slot::Destination,
            Kind::Immediate(_) => false,
        };
        let space = |place: &Place| (std::mem::discriminant(place), place.file());
        if !place.holder().is_none_or(is_destination) {
            let remedy = "a result goes to `rd`, or to the like operand of another register file";
            return Err(word.fault(format!("`{}` cannot be written", word.text), remedy));
        } else if let Some((_, first)) = targets[..nth].iter().find(|first| space(&first.0) == space(place)) {
            let message = "an instruction writes once to each register file, and once to memory";
            return Err(word.fault(message, "split it in two").with(first.bytes.clone(), "the first"));
        }
    }
    Ok(())
}
