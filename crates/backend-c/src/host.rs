//! The header with which a processor drives the on-chip unit.

use tybec_ir::shell::{Shell, Slot};
use tybec_ir::{Array, Interface, names};

use crate::scalar::element_type;
use crate::signature::{input_name, output_name};

const COMMON: &str = include_str!("host.h");

pub fn host_header(interface: &Interface, shell: &Shell, top: &str) -> String {
    let constants = [
        ("CONTROL", Shell::CONTROL),
        ("ITERATIONS", Shell::ITERATIONS),
        ("SWEEPS", Shell::SWEEPS),
        ("BUSY", Shell::BUSY.into()),
        ("DONE", Shell::DONE.into()),
        ("CONVERGED", Shell::CONVERGED.into()),
        ("SPAN", 1 << shell.address_bits),
    ];
    let constants: String =
        constants.map(|(name, value)| format!("#define {top}_{name} {value:#x}u\n")).concat();
    let (mut functions, mut parameters, mut puts, mut gets) =
        (String::new(), String::new(), String::new(), String::new());
    let inputs = interface.inputs.iter().zip(&shell.inputs).map(|array| (array, true));
    for ((array, slot), is_input) in
        inputs.chain(interface.outputs.iter().zip(&shell.outputs).map(|array| (array, false)))
    {
        let (verb, action, name) =
            if is_input { ("put", "write", input_name(array)) } else { ("get", "read", output_name(array)) };
        let (declared, is_by_value) = parameter(array, is_input, &name);
        let (function, Slot { base, elements, lanes, .. }) =
            (format!("{top}_{verb}_{}", names::identifier_part(&array.name)), slot);
        let (size, row) = (array.ty.storage_bits() / 8, slot.address(*lanes) - base);
        functions += &format!(
            "/* [{elements} x {}] */\nstatic inline void {function}(volatile void *unit, {declared}) {{\n  \
             {top}_{action}_array(unit, {base:#x}u, {lanes}, {row}, {}{name}, {size}, {elements}u);\n}}\n\n",
            array.ty,
            if is_by_value { "&" } else { "" },
        );
        parameters += &format!(", {declared}");
        *(if is_input { &mut puts } else { &mut gets }) += &format!("  {function}(unit, {name});\n");
    }
    let parts = [
        ("@CONSTANTS", constants),
        ("@FUNCTIONS", functions),
        ("@PARAMETERS", parameters),
        ("@PUTS", puts),
        ("@GETS", gets),
    ];
    parts.iter().fold(COMMON.replace("TOP", top), |text, (mark, part)| text.replace(mark, part))
}

/// Its declaration, and whether it is no pointer. An element of over 64 bits is two words, low first.
fn parameter(array: &Array, is_input: bool, name: &str) -> (String, bool) {
    let is_wide = array.ty.storage_bits() > 64;
    let ty = if is_wide { "uint64_t".into() } else { element_type(array.ty, "") };
    match (is_input, array.size.is_none() && !is_wide) {
        (true, true) => (format!("{ty} {name}"), true),
        (true, false) => (format!("const {ty} *{name}"), false),
        (false, _) => (format!("{ty} *{name}"), false),
    }
}
