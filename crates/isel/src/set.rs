//! Instruction sets, as `docs/instructions.md` describes their files.

use rustc_hash::FxHashMap;
use tybec_ir::{Fault, Type};

use crate::pattern::MAX_INPUTS;
use crate::xml::{Element, Text};
use crate::{Pattern, extensions, meaning};

const FORMAT: u32 = 1;
const MAX_INSTRUCTIONS: usize = 4096;
const MAX_NAME: usize = 64;
const MAX_BITS: u32 = 1 << 15;
const MAX_COST: u32 = 1 << 16;

const ELEMENTS: &[(&str, &str, &[&str])] = &[
    ("architecture", "", &["name", "format", "issue", "multipliers"]),
    ("instruction", "architecture", &["name", "type", "inputs", "output", "nodes", "rounding"]),
    ("instruction", "architecture", &["latency", "area", "macro", "gappa"]),
    ("instruction", "architecture", &["primitive", "header", "requires"]),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InstructionSet {
    pub name: String,
    /// The instructions that can start in one cycle, and how many of those may multiply.
    pub issue: u32,
    pub multipliers: u32,
    /// One for each `<instruction>` of `root`, in order.
    pub instructions: Vec<Instruction>,
    pub root: Element,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub name: String,
    pub kind: Kind,
    /// Widths in bits.
    pub inputs: Vec<u32>,
    /// Zero if it is not given, which for floats means every format.
    pub output: u32,
    /// An instruction without one is never tiled.
    pub pattern: Option<Pattern>,
    /// Whether nothing is rounded but the result, which may then differ from that of its operations.
    pub rounds_once: bool,
    pub latency: u32,
    pub area: u32,
    /// The `macro`, with `__name__` for the name of the function that it defines.
    pub c: Option<String>,
    pub gappa: Option<String>,
    /// For `tybec bits`: what it does to bits, the header that its C needs, and when that C may be used.
    pub primitive: Option<String>,
    pub header: Option<String>,
    pub requires: Option<String>,
}

/// What an instruction computes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Integer { signed: bool },
    Float,
    Only(Type),
}

impl InstructionSet {
    pub const BUILT_IN: [(&str, &str); 8] = [
        ("st231", include_str!("../sets/st231.xml")),
        ("st231-mulacc", include_str!("../sets/st231-mulacc.xml")),
        ("rv32im", include_str!("../sets/rv32im.xml")),
        ("cortex-m4", include_str!("../sets/cortex-m4.xml")),
        ("dsp48e1", include_str!("../sets/dsp48e1.xml")),
        ("sb-mac16", include_str!("../sets/sb-mac16.xml")),
        ("mult18x18d", include_str!("../sets/mult18x18d.xml")),
        ("x86-64", include_str!("../sets/x86-64.xml")),
    ];

    pub fn built_in(name: &str) -> Option<InstructionSet> {
        let (_, text) = Self::BUILT_IN.iter().find(|known| known.0 == name)?;
        Some(InstructionSet::parse(text).expect("the built-in sets are sound"))
    }

    pub fn parse(text: &str) -> Result<InstructionSet, Fault> {
        let root = Element::parse(text)?;
        if let Some(format) = root.get("format").filter(|format| format.number(FORMAT..=FORMAT).is_err()) {
            return Err(format.fault("`format` must be 1", "a later format needs a later tybec"));
        }
        root.check("", &[ELEMENTS, extensions::ELEMENTS].concat())?;
        if let Some(extra) = root.children_named("instruction").nth(MAX_INSTRUCTIONS) {
            let message = format!("a set has at most {MAX_INSTRUCTIONS} instructions");
            return Err(extra.fault(message, "leave out those that no design can use"));
        }
        let (mut instructions, mut places) = (Vec::new(), FxHashMap::default());
        for element in root.children_named("instruction") {
            let instruction = Instruction::parse(element)?;
            // One name may serve both signs and several widths, as `add` does in the paper.
            let (name, key) = (element.require("name", "")?, instruction.key());
            if let Some(first) = places.insert(key, name.bytes.clone()) {
                let message = format!("there are two instructions `{}` of this type", instruction.name);
                return Err(name.fault(message, "rename one").with(first, "the first"));
            }
            instructions.push(instruction);
        }
        let issue = root.number("issue", 1..=1024)?.unwrap_or(1);
        Ok(InstructionSet {
            name: root.require("name", "mine")?.text.trim().into(),
            issue,
            multipliers: root.number("multipliers", 1..=issue)?.unwrap_or(issue),
            instructions,
            root,
        })
    }

    /// Only its integer instructions with patterns, for words of so many `bits`. If none has that width, the widest
    /// stand in, as for a narrower or a wider processor of the same kind.
    pub fn for_words(&self, bits: u32) -> Vec<Instruction> {
        let is_usable = |each: &&Instruction| each.pattern.is_some() && each.ty().is_some_and(Type::is_int);
        let usable = self.instructions.iter().filter(is_usable);
        let own = usable.clone().map(|each| each.output).max_by_key(|&output| (output == bits, output));
        let resized = |each: &Instruction| match each.output == bits {
            true => each.clone(),
            false => {
                Instruction { output: bits, inputs: vec![bits; each.inputs.len()], c: None, ..each.clone() }
            }
        };
        let is_sound = |each: &Instruction| each.pattern.iter().all(|own| meaning::check(each, own).is_ok());
        usable.filter(|each| Some(each.output) == own).map(resized).filter(is_sound).collect()
    }

    /// Each instruction with the element that describes it.
    pub fn described(&self) -> impl Iterator<Item = (&Instruction, &Element)> {
        self.instructions.iter().zip(self.root.children_named("instruction"))
    }
}

impl Instruction {
    fn parse(element: &Element) -> Result<Instruction, Fault> {
        let text = |name| element.get(name).map(|given| given.text.trim().to_string());
        let kind = element.get("type").map_or(Ok(Kind::Integer { signed: true }), Kind::parse)?;
        let widths = element.get("inputs").into_iter().flat_map(Text::words);
        let mut instruction = Instruction {
            name: name(element.require("name", "mac")?)?,
            kind,
            inputs: widths.map(|width| width.number(1..=MAX_BITS)).collect::<Result<_, _>>()?,
            output: element.number("output", 1..=MAX_BITS)?.unwrap_or(0),
            pattern: None,
            rounds_once: element.get("rounding").map_or(Ok(false), rounds_once)?,
            latency: element.number("latency", 0..=MAX_COST)?.unwrap_or(1),
            area: element.number("area", 0..=MAX_COST)?.unwrap_or(1),
            c: text("macro"),
            gappa: text("gappa"),
            primitive: text("primitive"),
            header: text("header"),
            requires: text("requires"),
        };
        if let Some(c) = element.get("macro").filter(|c| !c.text.contains("__name__")) {
            let remedy = "write `__name__` where the function's name goes";
            return Err(c.fault("this macro does not define the instruction", remedy));
        }
        if let Some(nodes) = element.get("nodes") {
            instruction.pattern = Some(instruction.read_pattern(element, nodes)?);
        }
        Ok(instruction)
    }

    fn read_pattern(&mut self, element: &Element, nodes: &Text) -> Result<Pattern, Fault> {
        match self.kind {
            Kind::Integer { .. } => drop(element.require("output", "32")?.number(1..=Type::MAX_SOURCE_BITS)?),
            Kind::Only(ty) => self.output = ty.bits(),
            Kind::Float if self.output > 0 && self.ty().is_none() => {
                let remedy = "use 16, 32 or 64, or name the format in `type`, as in `float24`";
                return Err(element.require("output", "")?.fault("no usual float has this width", remedy));
            }
            Kind::Float => {}
        }
        let given = element.get("inputs");
        let pattern = Pattern::parse(nodes, given.map_or(MAX_INPUTS, |_| self.inputs.len()))?;
        if given.is_none() {
            self.inputs = vec![self.output; pattern.inputs()];
        }
        let is_read = |nth| pattern.parts().any(|part| *part == Pattern::Input(nth));
        if let Some(nth) = (0..self.inputs.len()).find(|&nth| !is_read(nth)) {
            let remedy = "number the inputs from 1, and give `inputs` a width for each";
            return Err(nodes.fault(format!("the pattern never reads input {}", nth + 1), remedy));
        }
        if let Some(wide) =
            given.filter(|_| self.output > 0 && self.inputs.iter().any(|&bits| bits > self.output))
        {
            let remedy = "a pattern computes in the width of `output`; `mulh` gives a product's upper half";
            return Err(wide.fault("an input is wider than the output", remedy));
        }
        meaning::check(self, &pattern).map_err(|(message, remedy)| nodes.fault(message, remedy))?;
        Ok(pattern)
    }

    fn key(&self) -> (String, Kind, u32) {
        (self.name.clone(), self.kind, self.output)
    }

    /// The type of its result, unless it serves every float format or has no type at all.
    pub fn ty(&self) -> Option<Type> {
        match (self.kind, self.output) {
            (Kind::Only(ty), _) => Some(ty),
            (Kind::Integer { signed }, bits @ 1..) => Some(Type::int(bits, signed)),
            (Kind::Float, bits @ (16 | 32 | 64)) => Type::parse(&format!("float{bits}"))?.ok(),
            _ => None,
        }
    }
}

impl Kind {
    fn parse(given: &Text) -> Result<Kind, Fault> {
        let remedy = "write `signed`, `unsigned`, `float`, or a type such as `fix_i4f12`";
        match &given.text.trim().to_lowercase()[..] {
            "signed" => Ok(Kind::Integer { signed: true }),
            "unsigned" => Ok(Kind::Integer { signed: false }),
            "float" => Ok(Kind::Float),
            word => match Type::parse(word) {
                Some(Ok(ty)) => Ok(Kind::Only(ty)),
                Some(Err(reason)) => Err(given.fault(reason, remedy)),
                None => Err(given.fault(format!("`{word:.40}` is no type"), remedy)),
            },
        }
    }
}

fn name(given: &Text) -> Result<String, Fault> {
    let name = given.text.trim();
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-'));
    if is_plain && name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.len() <= MAX_NAME {
        return Ok(name.into());
    }
    let remedy = format!("use a letter, then letters, digits, `_`, `.` or `-`, up to {MAX_NAME} in all");
    Err(given.fault(format!("`{name:.70}` cannot name an instruction"), remedy))
}

fn rounds_once(given: &Text) -> Result<bool, Fault> {
    match &given.text.trim().to_lowercase()[..] {
        "once" => Ok(true),
        "each" => Ok(false),
        word => Err(given.fault(format!("`{word:.40}` is no way to round"), "write `once` or `each`")),
    }
}
