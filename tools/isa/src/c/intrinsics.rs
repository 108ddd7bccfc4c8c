//! A macro for each instruction. It cannot be a function, as `.insn` needs constants even at `-O0`.

use tybec_backend_c::element_type;

use super::{emulation_name, emulation_signature};
use crate::{Extension, Instruction, Kind, Operand, Place, Port, Slot, joined, put};

pub fn name(extension: &Extension, instruction: &Instruction) -> String {
    format!("{}_{}", extension.name, instruction.identifier)
}

pub fn definition(extension: &Extension, instruction: &Instruction) -> String {
    let (capitals, mut text) = (extension.capitals(), String::new());
    put!(text, "// {}: {}", instruction.assembly(), instruction.summary);
    put!(text, "{};", emulation_signature(extension, instruction));
    let constants =
        || instruction.operands.iter().filter(|operand| !matches!(operand.kind, Kind::Integer(_)));
    let variables = joined(instruction.arguments().map(|(_, operand)| operand.variable()), ", ");
    put!(text, "#define {}({variables}) ( \\", name(extension, instruction));
    for operand in constants() {
        let (low, high) = (operand.ty().lowest(), operand.ty().highest());
        put!(text, "  {capitals}_IN_RANGE({}, {low}, {high}), \\", operand.variable());
    }
    let fields = constants().flat_map(|operand| {
        operand.pieces().map(|(from, at, width)| {
            format!(" | ((unsigned)({}) >> {from} & {}u) << {at}", operand.variable(), (1 << width) - 1)
        })
    });
    let word = format!("{:#010x}u{}", instruction.encoding.bits, joined(fields, ""));
    let (native, emulated) = (assembly(extension, instruction, &word), emulation(extension, instruction));
    let choice = format!("{capitals}_CHOOSE( \\\n    {native}, \\\n    {emulated})");
    text + &format!("  {})\n\n", typed(extension, instruction, choice))
}

/// A call with the macro's parameters.
pub fn emulation(extension: &Extension, instruction: &Instruction) -> String {
    let arguments = instruction.arguments().map(|(nth, _)| argument(extension, instruction, nth));
    format!("{}({})", emulation_name(extension, instruction), joined(arguments, ", "))
}

/// The `word` in `rd` as the result's own type, if that is one number.
pub fn typed(extension: &Extension, instruction: &Instruction, word: String) -> String {
    match instruction.result().filter(|result| result.count() == 1) {
        Some(result) if is_float(result) => format!("{}({word})", caster(extension, result, "from_bits")),
        Some(result) => format!("({}){word}", element_type(result.ty, "")),
        None => word,
    }
}

/// Functions between C's floats and their bits, if an integer register ever holds one.
pub fn casters(extension: &Extension) -> String {
    let ports = extension.instructions.iter().flat_map(Instruction::ports);
    let mut floats: Vec<&Port> =
        ports.filter(|port| matches!(port.place, Place::Word(_)) && is_float(port)).collect();
    floats.sort_by_key(|port| port.ty);
    floats.dedup_by_key(|port| port.ty);
    let mut text = String::new();
    for port in floats {
        let (float, bits) = (element_type(port.ty, ""), format!("uint{}_t", port.ty.bits()));
        for (verb, to, from) in [("to_bits", &bits, &float), ("from_bits", &float, &bits)] {
            put!(text, "static inline {to} {}({from} from) {{", caster(extension, port, verb));
            put!(text, "  const union {{ {from} from; {to} to; }} both = {{from}};\n  return both.to;\n}}\n");
        }
    }
    text
}

fn caster(extension: &Extension, port: &Port, verb: &str) -> String {
    format!("tybec_{}_{}_{verb}", extension.name, port.ty)
}

/// Whether it is one `float` or one `double`.
fn is_float(port: &Port) -> bool {
    port.count() == 1 && !element_type(port.ty, "").contains("int")
}

/// A parameter of the macro, as a whole number.
fn argument(extension: &Extension, instruction: &Instruction, nth: usize) -> String {
    let operand = &instruction.operands[nth];
    let is_base = |port: &Port| matches!(port.place, Place::Memory { base, .. } if base == nth);
    let input = instruction.inputs.iter().find(|port| port.place == Place::Word(nth));
    let cast = match (operand.kind, input) {
        _ if instruction.ports().any(is_base) => "(uintptr_t)".into(),
        (Kind::Integer(_), Some(input)) if is_float(input) => caster(extension, input, "to_bits"),
        (Kind::Integer(_), _) => format!("({}_word)", extension.name),
        _ => "(uint64_t)".into(),
    };
    format!("{cast}({})", operand.variable())
}

/// Statements whose value is the result. Whatever an instruction's own format, it is written as R or R4, with
/// constants for the fields that hold no integer register.
fn assembly(extension: &Extension, instruction: &Instruction, word: &str) -> String {
    let operands = &instruction.operands;
    let integer = |slot: Slot| operands.iter().position(|operand| operand.kind == Kind::Integer(slot));
    let field = |slot: Slot| {
        integer(slot).map_or(format!("x%[{}]", slot.suffix()), |nth| format!("%[{}]", operands[nth].name))
    };
    let registers = joined(Slot::ALL[..3].iter().copied().map(field), ", ");
    let line = match integer(Slot::Third) {
        Some(_) => format!(".insn r4 %[opcode], %[funct3], %[funct2], {registers}, %[rs3]"),
        None => format!(".insn r %[opcode], %[funct3], %[funct7], {registers}"),
    };
    let value = |nth: usize| format!("({}_word){}", extension.name, argument(extension, instruction, nth));
    let is_source = |&(nth, operand): &(usize, &Operand)| {
        matches!(operand.kind, Kind::Integer(_)) && !instruction.writes(nth)
    };
    let sources = instruction.arguments().filter(is_source);
    let inputs =
        joined(sources.map(|(nth, operand)| format!(", [{}] \"r\"({})", operand.name, value(nth))), "");
    let (before, output, after) = match integer(Slot::Destination).filter(|&nth| instruction.writes(nth)) {
        Some(nth) => {
            let (first, mode) = if instruction.reads(nth) {
                (format!(" = {}", value(nth)), '+')
            } else {
                (String::new(), '=')
            };
            (
                format!("{}_word tybec_rd{first}; ", extension.name),
                format!(" [rd] \"{mode}r\"(tybec_rd)"),
                "; tybec_rd",
            )
        }
        None => Default::default(),
    };
    let volatile = if instruction.is_pure() { "" } else { " __volatile__" };
    let clobbers = if instruction.ports().any(Port::is_memory) { " : \"memory\"" } else { "" };
    let fields = format!("{}_FIELDS({word})", extension.capitals());
    format!("{before}__asm__{volatile}(\"{line}\" :{output} : \\\n      {fields}{inputs}{clobbers}){after}")
}
