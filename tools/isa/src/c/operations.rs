//! A function for each variant of an operation: loops over tiles, round the intrinsics.

use tybec_backend_c::element_type;

use super::intrinsics;
use crate::operation::Variant;
use crate::{Extension, Instruction, Kind, Operand, Operation, Place, Port, joined, put};

struct Printer<'a> {
    extension: &'a Extension,
    operation: &'a Operation,
    variant: &'a Variant,
    instruction: &'a Instruction,
    text: String,
    depth: usize,
}

/// The part of a tensor that the instruction works on.
struct Tile<'a> {
    name: String,
    port: &'a Port,
    indices: &'a [char],
}

pub fn declarations(extension: &Extension, operation: &Operation) -> String {
    let shape = |indices: &[char]| joined(indices.iter().map(|index| format!("[size_{index}]")), "");
    let named = operation.tensors.iter().filter_map(|tensor| Some((tensor.name.as_ref()?, &tensor.indices)));
    let arrays = joined(named.map(|(name, indices)| format!("in_{name}{}, ", shape(indices))), "");
    let summary = tybec_driver::ir::names::comment_text(&operation.summary);
    let mut text = format!(
        "// {}: {summary}\n// The arrays are {arrays}and out{}.\n",
        operation.name,
        shape(&operation.result)
    );
    operation
        .variants
        .iter()
        .for_each(|variant| put!(text, "{};", Printer::new(extension, operation, variant).signature()));
    text + "\n"
}

pub fn definitions(extension: &Extension, operation: &Operation) -> String {
    joined(
        operation.variants.iter().map(|variant| Printer::new(extension, operation, variant).function()),
        "",
    )
}

impl<'a> Printer<'a> {
    fn new(extension: &'a Extension, operation: &'a Operation, variant: &'a Variant) -> Self {
        let instruction = &extension.instructions[variant.instruction];
        Printer { extension, operation, variant, instruction, text: String::new(), depth: 0 }
    }

    fn line(&mut self, line: String) {
        self.depth -= usize::from(line.starts_with('}'));
        put!(self.text, "{:1$}{line}", "", 2 * self.depth);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn signature(&self) -> String {
        let (operation, instruction) = (self.operation, self.instruction);
        let sizes = operation.indices().into_iter().map(|index| format!("size_t size_{index}"));
        let input = |(name, port): (&str, &Port)| format!("const {} *in_{name}", element_type(port.ty, ""));
        let output = format!("{} *out", element_type(instruction.outputs[0].ty, ""));
        let parameters =
            joined(sizes.chain(operation.arguments(instruction).map(input)).chain([output]), ", ");
        format!("void {}_{}({parameters})", self.extension.name, operation.function(instruction))
    }

    /// The accumulator stays in its register while the indices that the result lacks go round.
    fn function(mut self) -> String {
        let (operation, instruction) = (self.operation, self.instruction);
        let (indices, accumulator) = (operation.indices(), instruction.accumulator());
        let (outer, inner) = indices.split_at(operation.result.len());
        let tile = |nth: usize| Tile {
            name: format!("tile{nth}"),
            port: &instruction.inputs[nth],
            indices: &operation.tensors[nth].indices,
        };
        let fresh =
            || Tile { name: "result".into(), port: &instruction.outputs[0], indices: &operation.result };
        let (tiles, result): (Vec<Tile>, _) =
            ((0..instruction.inputs.len()).map(tile).collect(), accumulator.map_or_else(fresh, tile));
        self.line(format!("{} {{", self.signature()));
        outer.iter().for_each(|&index| self.open(index));
        self.declare(&result);
        accumulator.into_iter().for_each(|nth| self.fill(&tiles[nth], nth));
        inner.iter().for_each(|&index| self.open(index));
        for (nth, tile) in tiles.iter().enumerate().filter(|&(nth, _)| Some(nth) != accumulator) {
            self.declare(tile);
            self.fill(tile, nth);
        }
        let call = self.call(instruction, |nth, _| {
            match tiles.iter().find(|tile| tile.port.place == Place::Word(nth)) {
                Some(tile) => tile.word(),
                None => self.register(nth).to_string(),
            }
        });
        self.line(if instruction.result().is_some() {
            format!("{} = {call};", result.word())
        } else {
            call + ";"
        });
        inner.iter().for_each(|_| self.line("}".into()));
        self.transfer(&result, true);
        self.each_element(&result, |element, at| format!("out[{at}] = {element};"));
        (0..=outer.len()).for_each(|_| self.line("}".into()));
        self.text + "\n"
    }

    fn open(&mut self, index: char) {
        let step = self.variant.step(index);
        self.line(format!("for (size_t at_{index} = 0; at_{index} < size_{index}; at_{index} += {step}) {{"));
    }

    /// It starts as zeros, which is what stands past a tensor's edge, and has room for whole loads and stores.
    fn declare(&mut self, Tile { name, port, .. }: &Tile) {
        let movers = [false, true].map(|is_store| self.extension.mover(port.place.file()?, is_store));
        let moved = movers.into_iter().flatten().map(|mover| mover.inputs[0].bytes()).fold(1, u32::max);
        let (element, room) = (element_type(port.ty, ""), port.bytes().next_multiple_of(moved).max(8));
        let views = format!("{element} at[{}]; {}_word word;", port.count(), self.extension.name);
        self.line(format!("union {{ uint8_t bytes[{room}]; {views} }} {name} = {{{{0}}}};"));
    }

    fn fill(&mut self, tile: &Tile, tensor: usize) {
        if let Some(name) = &self.operation.tensors[tensor].name {
            self.each_element(tile, |element, at| format!("{element} = in_{name}[{at}];"));
        }
        self.transfer(tile, false);
    }

    /// A statement for each element of a tile that is inside its tensor, given it and its position there.
    fn each_element(&mut self, tile: &Tile, statement: impl Fn(&str, &str) -> String) {
        let (mut within, mut position, depth) = (String::new(), String::new(), self.depth);
        let nest = |outer: &str, size: String, inner: String| {
            if outer.is_empty() { inner } else { format!("({outer}) * {size} + {inner}") }
        };
        for &index in tile.indices {
            let mut at = format!("at_{index}");
            if index.is_ascii_uppercase() {
                let (own, step) = (format!("by_{index}"), self.variant.step(index));
                at = format!("{at} + {own}");
                self.line(format!("for (size_t {own} = 0; {own} < {step} && {at} < size_{index}; {own}++)"));
                self.depth += 1;
                within = nest(&within, step.to_string(), own);
            }
            position = nest(&position, format!("size_{index}"), at);
        }
        let [within, position] =
            [within, position].map(|text| if text.is_empty() { "0".into() } else { text });
        self.line(statement(&format!("{}.at[{within}]", tile.name), &position));
        self.depth = depth;
    }

    /// Loads a tile's register or stores it, unless that is an integer register.
    fn transfer(&mut self, Tile { name, port, .. }: &Tile, is_store: bool) {
        let Some(mover) = port.place.file().and_then(|file| self.extension.mover(file, is_store)) else {
            return;
        };
        let (bytes, number) = (mover.inputs[0].bytes(), port.place.holder().map(|nth| self.register(nth)));
        let is_base =
            |nth| mover.ports().any(|port| matches!(port.place, Place::Memory { base, .. } if base == nth));
        let call = self.call(mover, |nth, operand| match operand.kind {
            Kind::Integer(_) if is_base(nth) => format!("{name}.bytes + {bytes} * row"),
            Kind::Integer(_) => "row".into(),
            Kind::Register { .. } => number.unwrap_or(0).to_string(),
            Kind::Immediate(_) => "0".into(),
        });
        self.line(format!("for (size_t row = 0; row < {}; row++) {call};", port.bytes().div_ceil(bytes)));
    }

    /// The operands of a file take its first registers.
    fn register(&self, operand: usize) -> usize {
        let file = |operand: &Operand| {
            if let Kind::Register { file, .. } = operand.kind { Some(file) } else { None }
        };
        let operands = &self.instruction.operands;
        operands[..operand].iter().filter(|earlier| file(earlier) == file(&operands[operand])).count()
    }

    fn call(&self, instruction: &Instruction, argument: impl Fn(usize, &Operand) -> String) -> String {
        let arguments = joined(instruction.arguments().map(|(nth, operand)| argument(nth, operand)), ", ");
        format!("{}({arguments})", intrinsics::name(self.extension, instruction))
    }
}

impl Tile<'_> {
    /// As an intrinsic takes or gives it in an integer register.
    fn word(&self) -> String {
        format!("{}.{}", self.name, if self.port.count() == 1 { "at[0]" } else { "word" })
    }
}
