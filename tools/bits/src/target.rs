//! The instructions that a program may use beyond those of plain C.

use tybec_ir::{Fault, nearest};
use tybec_isel::xml::Element;
use tybec_isel::{Instruction, InstructionSet};

type Result<T> = std::result::Result<T, Fault>;

/// With none, only the portable path is made.
#[derive(Clone, Default)]
pub struct Target {
    pub(crate) instructions: Vec<Special>,
}

#[derive(Clone)]
pub struct Special {
    pub name: String,
    pub primitive: Primitive,
    pub bytes: usize,
    pub cost: usize,
    pub definition: String,
    pub header: Option<String>,
    pub requires: Vec<Requirement>,
}

/// Each takes data and a control of the same width. `words::check` gives their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Pext,
    Pdep,
    Shuffle,
    Permute,
    Multishift,
    Affine,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    /// The preprocessor must have it defined.
    Macro(String),
    /// The processor is asked for it at run time.
    Feature(String),
    /// A processor on which the instruction is slow.
    Not(String),
}

const PRIMITIVES: [(&str, Primitive, &[u32]); 6] = [
    ("pext", Primitive::Pext, &[64]),
    ("pdep", Primitive::Pdep, &[64]),
    ("shuffle", Primitive::Shuffle, &[128, 256, 512]),
    ("permute", Primitive::Permute, &[128, 256, 512]),
    ("multishift", Primitive::Multishift, &[128, 256, 512]),
    ("affine", Primitive::Affine, &[128, 256, 512]),
];

impl Target {
    /// Instructions with no `primitive` are passed over.
    pub fn new(set: &InstructionSet) -> Result<Target> {
        let primitives = set.described().filter(|(instruction, _)| instruction.primitive.is_some());
        let instructions = primitives.map(|(instruction, element)| Special::new(instruction, element));
        Ok(Target { instructions: instructions.collect::<Result<_>>()? })
    }

    /// What is worth having when no processor is named. Each path is built only where it can be.
    pub fn usual() -> Target {
        let set = InstructionSet::built_in("x86-64").expect("it is built in");
        Target::new(&set).expect("the built-in set is sound")
    }

    /// The index of the cheapest such instruction.
    pub(crate) fn find(&self, primitive: Primitive, bytes: usize) -> Option<usize> {
        let all = self.instructions.iter().enumerate();
        let fitting = all.filter(|(_, special)| (special.primitive, special.bytes) == (primitive, bytes));
        fitting.min_by_key(|(_, special)| special.cost).map(|(index, _)| index)
    }
}

impl Requirement {
    pub fn feature(&self) -> Option<&str> {
        if let Requirement::Feature(name) = self { Some(name) } else { None }
    }
}

impl Special {
    fn new(instruction: &Instruction, element: &Element) -> Result<Special> {
        let given = element.require("primitive", "pext")?;
        let wanted = given.text.trim().to_lowercase();
        let Some(&(name, primitive, widths)) = PRIMITIVES.iter().find(|known| known.0 == wanted) else {
            let names = PRIMITIVES.map(|known| known.0);
            let remedy = nearest(&wanted, names, &format!("the primitives are {}", names.join(", ")));
            return Err(given.fault(format!("there is no primitive `{wanted:.40}`"), remedy));
        };
        let bits = instruction.output;
        if !widths.contains(&bits) || !(instruction.inputs.is_empty() || instruction.inputs == [bits, bits]) {
            let remedy = format!("give `output` a width of {widths:?}, and `inputs` that width twice");
            return Err(element.fault(format!("`{name}` cannot have these widths"), remedy));
        }
        let is_made_of = |text: &str, marks: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        if let Some(header) = element.get("header").filter(|header| !is_made_of(header.text.trim(), "_./-")) {
            return Err(header.fault("this is no header's name", "write one such as `immintrin.h`"));
        }
        let requirement =
            |word: tybec_isel::xml::Text| match word.text.strip_prefix('!') {
                Some(processor) if is_made_of(processor, "_-") => Ok(Requirement::Not(processor.into())),
                None if word.text.starts_with(|c: char| c.is_ascii_lowercase())
                    && is_made_of(&word.text, "_.-") =>
                {
                    Ok(Requirement::Feature(word.text))
                }
                None if is_made_of(&word.text, "_") => Ok(Requirement::Macro(word.text)),
                _ => Err(word
                    .fault("this is no requirement", "list macros, features and `!processor`, with spaces")),
            };
        Ok(Special {
            name: instruction.name.clone(),
            primitive,
            bytes: bits as usize / 8,
            // One that takes longer is taken to have fewer units, too.
            cost: instruction.latency.div_ceil(2).max(1) as usize,
            definition: element.require("macro", "#define __name__(x, mask) ...")?.text.trim().into(),
            header: instruction.header.clone(),
            requires: element
                .get("requires")
                .into_iter()
                .flat_map(|all| all.words())
                .map(requirement)
                .collect::<Result<_>>()?,
        })
    }
}
