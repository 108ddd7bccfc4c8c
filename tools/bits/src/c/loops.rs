//! One path, as a C function.

use tybec_ir::names::{comment_text, identifier_part};

use crate::software::{Path, Software};
use crate::words::{Op, Program, Value};

pub struct Loop<'s> {
    software: &'s Software,
    pub path: &'s Path,
    program: &'s Program,
    pub name: String,
    /// In bytes, of the input and of the output: from one block to the next, and as far as a pass goes.
    pub steps: [usize; 2],
    pub reaches: [usize; 2],
}

impl<'s> Loop<'s> {
    pub fn new(software: &'s Software, path: &'s Path, nth: usize) -> Loop<'s> {
        let (program, filter) = (&path.block.program, &software.filter);
        let steps = [filter.pop, filter.push()].map(|rate| rate * path.block.periods / 8);
        let lasts = [program.loads().max(), program.stores.iter().map(|store| store.0).max()];
        let reach = |side: usize| {
            (path.copies - 1) * steps[side] + lasts[side].map_or(0, |last| last + program.bytes).max(steps[side])
        };
        let name = if nth + 1 == software.paths().len() { "tybec_portable".into() } else { format!("tybec_path{}", nth + 1) };
        Loop { software, path, program, name, steps, reaches: [0, 1].map(reach) }
    }

    pub fn instruction(&self, index: usize) -> String {
        format!("{}_{}_{index}", self.name, identifier_part(&self.software.target.instructions[index].name))
    }

    pub fn text(&self) -> String {
        let (Path { method, operations, input_bits, register_bits, copies, .. }, name) = (self.path, &self.name);
        let method = comment_text(&method.replace('š', "s"));
        let mut text = format!("// {input_bits} bits in {operations} operations: {method}.\n");
        if *register_bits > 64 {
            text += &format!("typedef uint64_t {} __attribute__((vector_size({})));\n", self.ty(), register_bits / 8);
        }
        if self.has_parts() {
            text += &format!("typedef uint64_t {name}_part __attribute__((vector_size({})));\n", self.program.bytes);
        }
        let attribute = match self.path.features().join(",") {
            features if features.is_empty() => features,
            features if *register_bits > 256 => format!("{}\n", wide_target(&features)),
            features => format!("__attribute__((target(\"{features}\")))\n"),
        };
        text += &format!("{attribute}static void {name}_blocks(const uint8_t *restrict in, uint8_t *restrict out, size_t count) {{\n");
        for (value, words) in self.program.live().filter_map(|(value, op)| self.named_constant(op).map(|words| (value, words))) {
            let (kind, size) = if *register_bits > 64 { ("const", String::new()) } else { ("static const", format!("[{}]", words.len())) };
            let words: Vec<String> = words.repeat(*copies).iter().map(|word| format!("{word:#018x}u")).collect();
            let lines: Vec<String> = words.chunks(4).map(|line| line.join(", ")).collect();
            text += &format!("  {kind} {} v{value}{size} = {{\n    {}}};\n", self.ty(), lines.join(",\n    "));
        }
        let ([in_step, out_step], [in_reach, out_reach]) = (self.steps.map(|step| step * copies), self.reaches);
        text += &format!("  for (; count > 0; count--, in += {in_step}, out += {out_step}) {{\n");
        text.extend(self.program.live().filter_map(|(value, op)| self.statement(value, op)));
        text + &self.stores()
            + &format!(
                "  }}
}}

static void {name}(tybec_cursor *at) {{
  const tybec_cursor start = *at;
  {name}_blocks(start.in, start.out, tybec_take(at, {in_step}, {in_reach}, {out_step}, {out_reach}));
}}
"
            )
    }

    fn ty(&self) -> String {
        if self.path.register_bits > 64 { format!("{}_vector", self.name) } else { "uint64_t".into() }
    }

    /// Whether a register holds several blocks, each wider than a word.
    fn has_parts(&self) -> bool {
        self.path.copies > 1 && self.program.bytes > 8
    }

    /// Whether a vector is one run of the input (0) or of the output (1), as it lies in memory.
    fn is_contiguous(&self, side: usize) -> bool {
        let lie_end_to_end = self.steps[side] == self.program.bytes && (side == 0 || self.program.stores.len() == 1);
        self.path.register_bits > 64 && !self.program.is_big_endian && (self.path.copies == 1 || lie_end_to_end)
    }

    /// Tables and vectors have names, and words are written where they are used.
    fn named_constant(&self, op: &'s Op) -> Option<&'s [u64]> {
        let Op::Constant(words) = op else { return None };
        (words.len() > 1 || self.path.register_bits > 64).then_some(words)
    }

    fn operand(&self, value: Value) -> String {
        match &self.program.ops[value] {
            op @ Op::Constant(words) if self.named_constant(op).is_none() => format!("UINT64_C({:#018x})", words[0]),
            _ => format!("v{value}"),
        }
    }

    fn statement(&self, value: Value, op: &Op) -> Option<String> {
        let (ty, binary) = (self.ty(), |a, operator, b| format!("{} {operator} {}", self.operand(a), self.operand(b)));
        let result = match *op {
            Op::Constant(_) => return None,
            Op::Load(at) => return Some(self.load(value, at)),
            Op::And(a, b) => binary(a, "&", b),
            Op::Xor(a, b) => binary(a, "^", b),
            Op::Multiply(a, b) => binary(a, "*", b),
            Op::Shift(a, by) => format!("{} {} {}", self.operand(a), if by < 0 { ">>" } else { "<<" }, by.abs()),
            Op::Lookup(table, index) => format!("v{table}[{}]", self.operand(index)),
            Op::Special(_, index, [a, b]) => format!("({ty}){}({}, {})", self.instruction(index), self.operand(a), self.operand(b)),
        };
        Some(format!("    const {ty} v{value} = {result};\n"))
    }

    fn load(&self, value: Value, at: usize) -> String {
        let (ty, size) = (self.ty(), self.program.bytes);
        if self.is_contiguous(0) {
            return format!("    {ty} v{value};\n    memcpy(&v{value}, in + {at}, sizeof v{value});\n");
        }
        let (mut text, mut words) = (String::new(), Vec::new());
        for (copy, at) in (0..self.path.copies).map(|copy| (copy, at + copy * self.steps[0])) {
            if self.has_parts() {
                text += &format!("    {}_part v{value}_{copy};\n    memcpy(&v{value}_{copy}, in + {at}, {size});\n", self.name);
                words.extend((0..size / 8).map(|word| format!("v{value}_{copy}[{word}]")));
            } else {
                words.push(format!("tybec_load(in + {at})"));
            }
        }
        let words = if let [only] = &words[..] { only.clone() } else { format!("{{{}}}", words.join(", ")) };
        text + &format!("    const {ty} v{value} = {words};\n")
    }

    /// In the order of memory, as each may write over the start of the next.
    fn stores(&self) -> String {
        let (size, copies) = (self.program.bytes, if self.is_contiguous(1) { 1 } else { self.path.copies });
        let store = |copy: usize, &(at, value): &(usize, Value)| {
            let (at, value) = (at + copy * self.steps[1], self.operand(value));
            match (self.is_contiguous(1), self.has_parts(), copies) {
                (true, ..) => format!("    memcpy(out + {at}, &{value}, sizeof {value});\n"),
                (_, true, _) => {
                    let (first, name) = (copy * size / 8, &self.name);
                    format!("    memcpy(out + {at}, &({name}_part){{{value}[{first}], {value}[{}]}}, {size});\n", first + 1)
                }
                (.., 1) => format!("    tybec_store(out + {at}, {value});\n"),
                _ => format!("    tybec_store(out + {at}, {value}[{copy}]);\n"),
            }
        };
        (0..copies).flat_map(|copy| self.program.stores.iter().map(move |each| store(copy, each))).collect()
    }
}

/// Clang splits vectors wider than it prefers, unless it is told otherwise.
fn wide_target(features: &str) -> String {
    format!("#ifdef __clang__\n__attribute__((min_vector_width(512)))\n#endif\n__attribute__((target(\"{features}\")))")
}
