//! One path, as a C function.

use tybec_ir::names::identifier_part;

use crate::software::{Path, Software};
use crate::words::{Op, Program, Value};

pub struct Loop<'s> {
    software: &'s Software,
    pub path: &'s Path,
    program: &'s Program,
    pub name: String,
    /// The blocks that are written side by side in a vector. Those on words are left to the C compiler.
    copies: usize,
    /// In bytes, of the input and of the output: from one block to the next, and as far as a pass goes.
    pub steps: [usize; 2],
    pub reaches: [usize; 2],
}

impl<'s> Loop<'s> {
    pub fn new(software: &'s Software, path: &'s Path, name: String) -> Loop<'s> {
        let (program, filter) = (&path.block.program, &software.filter);
        let copies = if program.bytes > 8 { path.register_bits / 8 / program.bytes } else { 1 };
        let steps = [filter.pop, filter.push()].map(|rate| rate * path.block.periods / 8);
        let lasts = [program.loads().max(), program.stores.iter().map(|store| store.0).max()];
        let reach = |side: usize| {
            (copies - 1) * steps[side] + lasts[side].map_or(0, |last| last + program.bytes).max(steps[side])
        };
        Loop { software, path, program, name, copies, steps, reaches: [0, 1].map(reach) }
    }

    pub fn instruction(&self, index: usize) -> String {
        format!("{}_{}_{index}", self.name, identifier_part(&self.software.target.instructions[index].name))
    }

    pub fn text(&self) -> String {
        let (Path { method, operations, input_bits, register_bits, .. }, name) = (self.path, &self.name);
        let mut text = format!("// {input_bits} bits in {operations} operations: {method}.\n");
        let vector =
            |kind, bytes| format!("typedef uint64_t {name}_{kind} __attribute__((vector_size({bytes})));\n");
        text.extend(self.is_on_vectors().then(|| vector("vector", register_bits / 8)));
        text.extend((self.copies > 1).then(|| vector("part", self.program.bytes)));
        text.extend(self.path.is_plain.then_some("TYBEC_VECTORIZE\n"));
        text.extend((*register_bits == 512).then_some("TYBEC_WIDE\n"));
        let features = self.path.features().join(",");
        text.extend((!features.is_empty()).then(|| format!("__attribute__((target(\"{features}\")))\n")));
        let ([in_step, out_step], [in_reach, out_reach]) =
            (self.steps.map(|step| step * self.copies), self.reaches);
        let constants: String =
            self.program.live().filter_map(|(value, op)| self.constant(value, op)).collect();
        let statements: String =
            self.program.live().filter_map(|(value, op)| self.statement(value, op)).collect();
        let stores = self.stores();
        text + &format!(
            "static void {name}_blocks(const uint8_t *restrict in, uint8_t *restrict out, size_t count) {{
{constants}  for (; count > 0; count--, in += {in_step}, out += {out_step}) {{
{statements}{stores}  }}
}}

static void {name}(tybec_cursor *at) {{
  const tybec_cursor start = *at;
  {name}_blocks(start.in, start.out, tybec_take(at, {in_step}, {in_reach}, {out_step}, {out_reach}));
}}
"
        )
    }

    fn is_on_vectors(&self) -> bool {
        self.program.bytes > 8
    }

    fn ty(&self) -> String {
        if self.is_on_vectors() { format!("{}_vector", self.name) } else { "uint64_t".into() }
    }

    /// Whether a vector is one run of the input (0) or of the output (1), as it lies in memory.
    fn is_contiguous(&self, side: usize) -> bool {
        self.copies == 1 || self.steps[side] == self.program.bytes
    }

    /// Tables and vectors have names. Words are written where they are used.
    fn constant(&self, value: Value, op: &Op) -> Option<String> {
        let Op::Constant(words) = op else { return None };
        let (storage, size) = if self.is_on_vectors() { ("", "") } else { ("static ", "[]") };
        let words: Vec<String> =
            words.repeat(self.copies).iter().map(|word| format!("{word:#018x}u")).collect();
        let lines = words.chunks(4).map(|line| line.join(", ")).collect::<Vec<_>>().join(",\n    ");
        (words.len() > 1)
            .then(|| format!("  {storage}const {} v{value}{size} = {{\n    {lines}}};\n", self.ty()))
    }

    fn operand(&self, value: Value) -> String {
        match &self.program.ops[value] {
            Op::Constant(words) if let [word] = words[..] => format!("UINT64_C({word:#018x})"),
            _ => format!("v{value}"),
        }
    }

    fn statement(&self, value: Value, op: &Op) -> Option<String> {
        let (ty, binary) =
            (self.ty(), |a, operator, b| format!("{} {operator} {}", self.operand(a), self.operand(b)));
        let result = match *op {
            Op::Constant(_) => return None,
            Op::Load(at) if self.is_on_vectors() => return Some(self.vector_load(value, at)),
            Op::Load(at) => format!("tybec_load(in + {at})"),
            Op::And(a, b) => binary(a, "&", b),
            Op::Xor(a, b) => binary(a, "^", b),
            Op::Multiply(a, b) => binary(a, "*", b),
            Op::Shift(a, by) => {
                format!("{} {} {}", self.operand(a), if by < 0 { ">>" } else { "<<" }, by.abs())
            }
            Op::Lookup(table, index) => format!("v{table}[{}]", self.operand(index)),
            Op::Special(_, index, [a, b]) => {
                format!("({ty}){}({}, {})", self.instruction(index), self.operand(a), self.operand(b))
            }
        };
        Some(format!("    const {ty} v{value} = {result};\n"))
    }

    fn vector_load(&self, value: Value, at: usize) -> String {
        let read = |ty: &str, name: &str, at| {
            format!("    {ty} {name};\n    memcpy(&{name}, in + {at}, sizeof {name});\n")
        };
        if self.is_contiguous(0) {
            return read(&self.ty(), &format!("v{value}"), at);
        }
        let parts: Vec<String> = (0..self.copies).map(|copy| format!("v{value}_{copy}")).collect();
        let ty = format!("{}_part", self.name);
        let reads: String =
            parts.iter().enumerate().map(|(copy, part)| read(&ty, part, at + copy * self.steps[0])).collect();
        let words: Vec<String> = parts.iter().map(|part| format!("{part}[0], {part}[1]")).collect();
        format!("{reads}    const {} v{value} = {{{}}};\n", self.ty(), words.join(", "))
    }

    /// In the order of memory, as each may write over the start of the next.
    fn stores(&self) -> String {
        let store = |copy: usize, &(at, value): &(usize, Value)| {
            let (at, value, name) = (at + copy * self.steps[1], self.operand(value), &self.name);
            match (self.is_on_vectors(), self.is_contiguous(1)) {
                (false, _) => format!("    tybec_store(out + {at}, {value});\n"),
                (true, true) => format!("    memcpy(out + {at}, &{value}, sizeof {value});\n"),
                (true, false) => {
                    let words = format!("{value}[{}], {value}[{}]", 2 * copy, 2 * copy + 1);
                    format!("    memcpy(out + {at}, &({name}_part){{{words}}}, sizeof({name}_part));\n")
                }
            }
        };
        let copies = if self.is_contiguous(1) { 1 } else { self.copies };
        (0..copies).flat_map(|copy| self.program.stores.iter().map(move |each| store(copy, each))).collect()
    }
}
