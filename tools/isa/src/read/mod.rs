//! From the XML to an [`Extension`].

mod fields;
mod meaning;
mod operation;
mod tokens;

use rustc_hash::FxHashMap;
use tybec_driver::frontend::{self, Db, Diagnostic, Program, SourceFile};
use tybec_driver::ir::{Fault, names};
use tybec_driver::{Build, Compiler, Diagnostics, Options};
use tybec_isel::InstructionSet;
use tybec_isel::xml::{Element, Text};

use self::meaning::Meaning;
use crate::encoding::CUSTOM_OPCODES;
use crate::{Encoding, Extension, Instruction, RegisterFile, joined};

const MAX_FILES: usize = 16;
const MAX_REGISTER_BYTES: u32 = 1 << 16;
const MAX_NAME: usize = 40;
/// With a number or an operand's suffix after them, these mean something else already.
const TAKEN_FILE_NAMES: [&str; 11] = ["x", "r", "f", "v", "a", "s", "t", "fa", "fs", "ft", "memory"];

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub compiler: &'a Compiler,
    /// The XML.
    pub file: SourceFile,
    pub options: &'a Options,
    /// These win over the files' own.
    pub xlen: Option<u32>,
    pub name: Option<&'a str>,
    pub defines: &'a [String],
}

/// What is wrong: in the XML, or in what an instruction computes.
pub enum Refusal {
    Description(Fault),
    Functions(Diagnostics),
}

struct Reader<'a> {
    request: Request<'a>,
    xlen: u32,
    files: Vec<RegisterFile>,
    library: Option<Program>,
    functions: FxHashMap<String, Program>,
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Refusal {
        Refusal::Description(fault)
    }
}

impl Extension {
    /// It comes with the warnings of its functions.
    pub fn read(set: InstructionSet, request: Request) -> Result<(Extension, Diagnostics), Refusal> {
        let (root, compiler) = (&set.root, request.compiler);
        let stated = root.get("xlen").map(|xlen| power_of_two(xlen, 32, 64)).transpose()?;
        let library = root.get("functions").map(|path| library(path, request)).transpose()?;
        if library.is_none() && !request.defines.is_empty() {
            return Err(root
                .fault("`-D` has no constant to replace, as the set has no `functions`", "leave it out")
                .into());
        }
        let warnings = library.map_or(&[][..], |library| frontend::diagnostics(compiler, library)).to_vec();
        if warnings.iter().any(Diagnostic::is_error) {
            return Err(Refusal::Functions(warnings));
        }
        let (xlen, files) = (request.xlen.or(stated).unwrap_or(64), register_files(root)?);
        let mut reader = Reader { request, xlen, files, library, functions: FxHashMap::default() };
        let described =
            set.described().map(|(instruction, element)| reader.instruction(instruction, element));
        let mut instructions = described.collect::<Result<Vec<_>, _>>()?;
        check_use(root, &reader.files, &instructions)?;
        settle_encodings(root, &mut instructions)?;
        let name = request.name.map_or_else(|| vendor_name(&set.name), str::to_lowercase);
        let mut extension = Extension {
            name,
            xlen,
            files: reader.files,
            instructions,
            operations: Vec::new(),
            set,
            source: request.file,
        };
        let elements = extension.set.root.children_named("operation");
        extension.operations =
            elements.map(|element| operation::operation(element, &extension)).collect::<Result<_, _>>()?;
        check_names(&extension)?;
        Ok((extension, warnings))
    }
}

impl Reader<'_> {
    fn instruction(
        &mut self,
        described: &tybec_isel::Instruction,
        element: &Element,
    ) -> Result<Instruction, Refusal> {
        let mnemonic = described.name.to_lowercase().replace('-', ".");
        let identifier = names::identifier_part(&mnemonic);
        let (mut operands, meaning, stated) =
            match (element.get("meaning"), described.pattern.as_ref().zip(element.get("nodes"))) {
                (Some(meaning), None) => {
                    let operands = fields::operands(element.require("syntax", "rd, rs1, rs2")?, &self.files)?;
                    let parsed = self.meaning(meaning, &operands)?;
                    (operands, parsed, meaning)
                }
                (None, Some((pattern, nodes))) => {
                    let usual = Self::usual_syntax(pattern, nodes);
                    let operands = fields::operands(element.get("syntax").unwrap_or(&usual), &self.files)?;
                    let parsed = self.pattern((described, pattern), &identifier, nodes, &operands)?;
                    (operands, parsed, nodes)
                }
                _ => {
                    let message = format!("`{mnemonic}` must say once what it computes");
                    return Err(element.fault(message, "give it either `nodes` or `meaning`").into());
                }
            };
        let given =
            element.get("encoding").map(|given| fields::encoding(given, &mut operands)).transpose()?;
        let (Meaning { program, function, inputs, outputs, is_copy }, compiler) =
            (meaning, self.request.compiler);
        let is_used =
            |nth| inputs.iter().chain(&outputs).any(|port| port.place.operands().any(|own| own == nth));
        if let Some(idle) = (0..operands.len()).find(|&nth| !is_used(nth)) {
            let message = format!("this makes no use of the operand `{}`", operands[idle].name);
            return Err(stated.fault(message, "use it, or take it out of `syntax`").into());
        }
        let build = Build::new(
            compiler,
            program,
            Options { protocol: Default::default(), ..self.request.options.clone() },
        );
        build.runnable(compiler).map_err(Refusal::Functions)?;
        Ok(Instruction {
            mnemonic,
            identifier,
            operands,
            encoding: given.unwrap_or_default(),
            build,
            function,
            inputs,
            outputs,
            is_copy,
            summary: one_line(&stated.text),
            latency: described.latency,
            bytes: element.require("name", "")?.bytes.clone(),
        })
    }
}

fn one_line(text: &str) -> String {
    joined(text.split_whitespace().map(String::from), " ")
}

fn vendor_name(name: &str) -> String {
    let plain: String =
        name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).take(MAX_NAME).collect();
    let name = format!("x{}", plain.strip_prefix('x').unwrap_or(&plain));
    if names::is_free(&name) && name.len() > 1 { name } else { name + "ext" }
}

fn power_of_two(given: &Text, least: u32, most: u32) -> Result<u32, Fault> {
    let number = given.number(least..=most)?;
    if number.is_power_of_two() {
        return Ok(number);
    }
    Err(given.fault(format!("{number} is no power of two"), format!("write {}", number.next_power_of_two())))
}

fn library(path: &Text, Request { compiler, file, defines, .. }: Request) -> Result<Program, Fault> {
    let name = path.text.trim();
    let unread = |error| {
        path.fault(format!("cannot read `{name:.200}`: {error}"), "its path starts at this file's folder")
    };
    Ok(compiler.program(compiler.include(file, name).map_err(unread)?, defines).as_library(compiler))
}

fn register_files(root: &Element) -> Result<Vec<RegisterFile>, Fault> {
    let mut files: Vec<RegisterFile> = Vec::new();
    for element in root.children_named("registers") {
        let given = element.require("name", "vr")?;
        let name = given.text.trim().to_lowercase();
        let is_word =
            (1..=MAX_NAME).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_lowercase());
        let clashes = |other: &str| {
            [(other, &name[..]), (&name, other)]
                .iter()
                .any(|(a, b)| matches!(a.strip_prefix(b), Some("" | "d")))
        };
        if !is_word
            || TAKEN_FILE_NAMES.into_iter().chain(files.iter().map(|file| &file.name[..])).any(clashes)
        {
            let remedy =
                "use only letters, and a name that neither RISC-V nor another file has, such as `vr`";
            return Err(given.fault(format!("`{name:.50}` cannot name a register file"), remedy));
        } else if files.len() == MAX_FILES {
            return Err(element.fault(format!("there are at most {MAX_FILES} register files"), "join some"));
        }
        let row_bytes = power_of_two(element.require("bits", "512")?, 8, 8 * MAX_REGISTER_BYTES)? / 8;
        let optional = |name, most| element.get(name).map_or(Ok(1), |given| power_of_two(given, 1, most));
        let (count, rows) = (optional("count", 32)?, optional("rows", MAX_REGISTER_BYTES / row_bytes)?);
        files.push(RegisterFile { name, count, rows, row_bytes });
    }
    Ok(files)
}

fn check_use(root: &Element, files: &[RegisterFile], instructions: &[Instruction]) -> Result<(), Fault> {
    if instructions.is_empty() {
        return Err(root.fault("the set has no instruction", "add one; docs/isa.md has examples"));
    }
    let written = instructions.iter().flat_map(|instruction| &instruction.outputs);
    let is_written = |file: usize| written.clone().any(|port| port.place.file() == Some(file));
    match root.children_named("registers").enumerate().find(|(file, _)| !is_written(*file)) {
        Some((file, element)) => {
            Err(element
                .fault(format!("no instruction writes to `{}`", files[file].name), "add one that does"))
        }
        None => Ok(()),
    }
}

/// Those that are given come first. Of the rest, the largest choose first, as they are the hardest to fit.
fn settle_encodings(root: &Element, instructions: &mut [Instruction]) -> Result<(), Fault> {
    let opcode = |word: Text| {
        let nth = (0..4).find(|nth| word.text.eq_ignore_ascii_case(&format!("custom-{nth}")));
        let unknown =
            || word.fault(format!("`{:.40}` is no opcode", word.text), "write `custom-0` to `custom-3`");
        nth.map(|nth| CUSTOM_OPCODES[nth]).ok_or_else(unknown)
    };
    let listed = root.get("opcodes").map(|given| given.words().map(opcode).collect::<Result<Vec<_>, _>>());
    let mut opcodes = listed.transpose()?.unwrap_or(CUSTOM_OPCODES.into());
    opcodes.sort_unstable();
    opcodes.dedup();
    let given: Vec<Option<&Text>> =
        root.children_named("instruction").map(|element| element.get("encoding")).collect();
    let mut order: Vec<usize> = (0..instructions.len()).collect();
    let field_bits =
        |nth: usize| instructions[nth].operands.iter().map(|operand| operand.ty().bits()).sum::<u32>();
    order.sort_by_key(|&nth| {
        (given[nth].is_none(), std::cmp::Reverse(given[nth].map_or(field_bits(nth), |_| 0)))
    });
    let mut taken: Vec<Encoding> = Vec::new();
    for &nth in &order {
        let Instruction { mnemonic, operands, encoding, bytes, .. } = &instructions[nth];
        let rival =
            || order.iter().zip(&taken).find_map(|(&rival, other)| Some((rival, encoding.overlap(*other)?)));
        let encoding = match given[nth].map(|given| (given, rival())) {
            Some((given, Some((rival, word)))) => {
                let Instruction { mnemonic: other, bytes, .. } = &instructions[rival];
                let message = format!("`{mnemonic}` overlaps `{other}`: {word:#010x} would be both");
                let remedy = "change a bit that both have fixed, or leave `encoding` out";
                return Err(given.fault(message, remedy).with(bytes.clone(), "the other"));
            }
            Some(_) => *encoding,
            None => Encoding::first_free(operands, &opcodes, &taken).ok_or_else(|| {
                let remedy = "list more `opcodes`, narrow an immediate, or leave an instruction out";
                Fault::new(bytes.clone(), format!("no encoding is left for `{mnemonic}`"), remedy)
            })?,
        };
        taken.push(encoding);
        instructions[nth].encoding = encoding;
    }
    Ok(())
}

/// C has no `.` in a name, and PyTorch one operator for each.
fn check_names(Extension { instructions, operations, .. }: &Extension) -> Result<(), Fault> {
    let intrinsics =
        instructions.iter().map(|instruction| (instruction.identifier.clone(), &instruction.bytes));
    let functions = operations.iter().flat_map(|operation| {
        let names =
            operation.variants.iter().map(|variant| operation.function(&instructions[variant.instruction]));
        names.chain([format!("operation {}", operation.name)]).map(|name| (name, &operation.bytes))
    });
    let mut seen = FxHashMap::default();
    for (name, bytes) in intrinsics.chain(functions) {
        if let Some(first) = seen.insert(name.clone(), bytes) {
            let fault =
                Fault::new(bytes.clone(), format!("generated code would have `{name}` twice"), "rename one");
            return Err(fault.with(first.clone(), "the first"));
        }
    }
    Ok(())
}
