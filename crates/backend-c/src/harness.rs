//! A `main` that runs the generated C on raw arrays in files.

use tybec_ir::{Interface, names};

use crate::scalar::element_type;
use crate::signature::{self, Part};

const SUPPORT: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *tybec_allocate(size_t bytes) {
  void *memory = malloc(bytes + 1);
  if (!memory) exit(3);
  return memset(memory, 0xa5, bytes);
}

static void *tybec_file(const char *path, int writes, void *memory, size_t bytes) {
  FILE *file = fopen(path, writes ? "wb" : "rb");
  if (!file || (writes ? fwrite(memory, 1, bytes, file) : fread(memory, 1, bytes, file)) != bytes || fclose(file)) {
    perror(path);
    exit(3);
  }
  return memory;
}
"#;

/// The program reads `inN.bin`, of `inputs[N]` elements, and writes `outN.bin`, of `outputs[N]`.
///
/// Endless input goes in blocks of many sizes, which are also cut wherever a scalar changes.
pub fn harness(interface: &Interface, top: &str, inputs: &[usize], outputs: &[usize]) -> String {
    let mut text = format!("#include \"{top}.h\"\n{SUPPORT}\nint main(void) {{\n");
    for (index, (input, count)) in interface.inputs.iter().zip(inputs).enumerate() {
        let (ty, bytes) = (element_type(input.ty, top), count * input.ty.storage_bits() as usize / 8);
        text += &format!(
            "  const {ty} *tybec_in{index} = tybec_file(\"in{index}.bin\", 0, tybec_allocate({bytes}u), {bytes}u);\n"
        );
    }
    let total = signature::inputs(interface, Part::Step).map(|(index, _)| inputs[index]).max().unwrap_or(0);
    for (index, (output, count)) in interface.outputs.iter().zip(outputs).enumerate() {
        let room = interface.endless_write(index).map_or(format!("{count}u"), |_| {
            format!("{top}_room_{}({total}u)", names::identifier_part(&output.name))
        });
        text += &format!(
            "  {0} *tybec_out{index} = tybec_allocate({room} * sizeof({0}));\n",
            element_type(output.ty, top)
        );
    }
    let arguments = |part, at: &str| {
        let inputs = signature::inputs(interface, part).map(|(index, input)| {
            format!("{}tybec_in{index}[{at}]", if input.size.is_some() { "&" } else { "" })
        });
        let outputs = signature::outputs(interface, part).map(|(index, _)| match part {
            Part::Step => format!("tybec_out{index} + tybec_sent{index}"),
            _ => format!("tybec_out{index}"),
        });
        inputs.chain(outputs).map(|argument| format!(", {argument}")).collect::<String>()
    };
    if interface.is_endless() {
        text += &format!(
            "  {top}_state *tybec_state = tybec_allocate(sizeof({top}_state));\n  {top}_init(tybec_state{});\n",
            arguments(Part::Init, "0")
        );
        signature::outputs(interface, Part::Step)
            .for_each(|(index, _)| text += &format!("  size_t tybec_sent{index} = 0;\n"));
        let steady = |(index, _)| {
            format!(
                " && !memcmp(tybec_in{index} + tybec_at, tybec_in{index} + tybec_at + tybec_count, sizeof *tybec_in{index})"
            )
        };
        text += &format!(
            "  for (size_t tybec_at = 0, tybec_call = 0; tybec_at < {total}u; tybec_call++) {{
    size_t tybec_count = 0;
    const size_t tybec_most = (size_t)1 << tybec_call * 5 % 13;
    while (tybec_count + 1 < tybec_most + tybec_call % 3 && tybec_at + tybec_count < {total}u{}) tybec_count++;
    {top}_step(tybec_state, tybec_count{});
    tybec_at += tybec_count;
",
            interface.scalars().map(steady).collect::<String>(),
            arguments(Part::Step, "tybec_at")
        );
        for (nth, (index, _)) in signature::outputs(interface, Part::Step).enumerate() {
            text += &format!("    tybec_sent{index} += tybec_state->written[{nth}];\n");
        }
        text += "  }\n";
    } else {
        text += &format!("  {top}({});\n", &arguments(Part::Whole, "0")[2..]);
    }
    for (index, count) in outputs.iter().enumerate() {
        text += &format!(
            "  tybec_file(\"out{index}.bin\", 1, tybec_out{index}, {count}u * sizeof *tybec_out{index});\n"
        );
    }
    text + "  return 0;\n}\n"
}
