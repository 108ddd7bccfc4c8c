//! What an instruction does, in C. The portable emulation and QEMU's helpers are both this.

use tybec_backend_c::{element_type, library};
use tybec_driver::ir::{Design, Sources};
use tybec_driver::{Compiler, opt};

use crate::{Extension, Instruction, Place, Port, joined, put};

const LITTLE_ENDIAN: &str = "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error \"the emulation needs a little-endian host\"
#endif

";

/// The type that holds the register files.
pub fn state(extension: &Extension) -> String {
    let mut text = String::from("typedef struct {\n");
    for file in &extension.files {
        put!(text, "  uint8_t {}_file[{}][{}];", file.name, file.count, file.register_bytes());
    }
    text + &format!("}} {}_state;\n\n", extension.name)
}

/// The design of each instruction, as the C back end prints it.
pub fn functions(extension: &Extension, compiler: &Compiler) -> String {
    let mut distinct: Vec<&Instruction> = extension.instructions.iter().collect();
    distinct.sort_by_key(|instruction| &instruction.function);
    distinct.dedup_by_key(|instruction| &instruction.function);
    let parts = |instruction: &&Instruction| {
        let (build, name) = (instruction.build, function_name(extension, instruction));
        (name, build.runnable(compiler).expect("it was checked"), build.locator(compiler))
    };
    let parts: Vec<_> = distinct.iter().map(parts).collect();
    let functions: Vec<(&str, &Design, &dyn Sources)> =
        parts.iter().map(|(name, design, locator)| (&name[..], *design, locator as _)).collect();
    LITTLE_ENDIAN.to_string() + &library(&functions, &format!("tybec_{}", extension.name), opt::routine)
}

fn function_name(extension: &Extension, instruction: &Instruction) -> String {
    format!("tybec_{}_{}", extension.name, instruction.function)
}

/// The statements of a function with a parameter for each argument, where `TYBEC_LOAD` and `TYBEC_STORE` are defined
/// and the template `state` names the registers.
///
/// All is read before anything is written, and a store comes before the registers, so an instruction that faults
/// can be run again.
pub fn body(extension: &Extension, instruction: &Instruction, state: &str) -> String {
    let mut text = String::new();
    let declaration =
        |name: &str, port: &Port| format!("{} {name}[{}]", element_type(port.ty, ""), port.count());
    let address = |port: &Port| address(extension, instruction, port.place, state);
    let mut arguments = Vec::new();
    for (nth, port) in instruction.inputs.iter().enumerate() {
        let (name, copy) = (format!("in{nth}"), if port.is_memory() { "TYBEC_LOAD" } else { "memcpy" });
        put!(text, "  {};\n  {copy}({name}, {}, sizeof {name});", declaration(&name, port), address(port));
        arguments.push(if port.shape.is_empty() { name + "[0]" } else { name });
    }
    let mut outputs: Vec<_> =
        instruction.outputs.iter().zip(0..).map(|(port, nth)| (port, format!("out{nth}"))).collect();
    outputs.iter().for_each(|(port, name)| put!(text, "  {};", declaration(name, port)));
    let arguments = arguments.into_iter().chain(outputs.iter().map(|output| output.1.clone()));
    put!(text, "  {}({});", function_name(extension, instruction), joined(arguments, ", "));
    outputs.sort_by_key(|(port, _)| (!port.is_memory(), port.place.file().is_none()));
    for (port, name) in outputs {
        match port.place {
            Place::Memory { .. } => {
                put!(text, "  TYBEC_STORE({}, {name}, sizeof {name});", address(port))
            }
            Place::Register { .. } => put!(text, "  memcpy({}, {name}, sizeof {name});", address(port)),
            Place::Word(_) => {
                let sign =
                    if port.extends_sign() { format!("(int{}_t)", 8 * port.bytes()) } else { String::new() };
                put!(text, "  uint64_t result = 0;\n  memcpy(&result, {name}, sizeof {name});");
                put!(text, "  return (uint{}_t){sign}result;", extension.xlen);
            }
        }
    }
    text
}

fn address(extension: &Extension, instruction: &Instruction, place: Place, state: &str) -> String {
    let variable = |nth: usize| instruction.operands[nth].variable();
    match place {
        Place::Word(operand) => format!("&{}", variable(operand)),
        Place::Memory { .. } => joined(place.operands().map(variable), " + "),
        Place::Register { file, number, row } => {
            let file = &extension.files[file];
            let number =
                number.map_or("0".into(), |number| format!("{} & {}", variable(number), file.count - 1));
            let row =
                row.map(|row| format!(" + ({} & {}) * {}", variable(row), file.rows - 1, file.row_bytes));
            format!("{}.{}_file[{number}]{}", extension.fill(state), file.name, row.unwrap_or_default())
        }
    }
}
