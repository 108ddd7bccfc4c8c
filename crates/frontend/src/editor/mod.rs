//! What an editor asks about a text. Names are found from tokens, so a half-typed line has them too.

mod format;
mod tirl;
mod ty;

use tybec_ir::Length;

pub use self::format::format;
use crate::{Db, Language, Place, Program, SourceFile};

/// Every place where a program has a name.
pub struct Names<'db> {
    db: &'db dyn Db,
    program: Program,
    all: Vec<Occurrence<'db>>,
}

#[derive(Clone)]
struct Occurrence<'db> {
    place: Place,
    text: &'db str,
    /// The position of the function or the constant that it is in.
    unit: usize,
    meaning: Meaning,
    is_definition: bool,
}

/// Occurrences with the same text and meaning are of one thing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    /// The unit, and what tells it from others of its name there.
    Local(usize, u32),
    Global,
    /// A word of the language, or a name that nothing defines.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Completion {
    pub kind: CompletionKind,
    pub text: String,
    pub detail: &'static str,
}

/// The likeliest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CompletionKind {
    Variable,
    Constant,
    Function,
    Type,
    Keyword,
}

impl<'db> Names<'db> {
    pub fn new(db: &'db dyn Db, program: Program) -> Self {
        let all = match program.language(db) {
            Language::Tirl => tirl::occurrences(db, program),
            Language::Ty => ty::occurrences(db, program),
        };
        Names { db, program, all }
    }

    /// A cursor just after a name is on it too.
    fn at(&self, file: SourceFile, offset: usize) -> Option<&Occurrence<'db>> {
        self.all.iter().rfind(|each| {
            each.place.file == file && (each.place.bytes.start..=each.place.bytes.end).contains(&offset)
        })
    }

    fn alike<'a>(&'a self, name: &'a Occurrence) -> impl Iterator<Item = &'a Occurrence<'db>> + Clone {
        self.all.iter().filter(move |each| {
            (each.text, each.meaning) == (name.text, name.meaning) && name.meaning != Meaning::Other
        })
    }

    pub fn name_at(&self, file: SourceFile, offset: usize) -> Option<Place> {
        self.at(file, offset).map(|name| name.place.clone())
    }

    pub fn definition(&self, file: SourceFile, offset: usize) -> Option<Place> {
        self.alike(self.at(file, offset)?).find(|each| each.is_definition).map(|each| each.place.clone())
    }

    /// With the definition.
    pub fn references(&self, file: SourceFile, offset: usize) -> Vec<Place> {
        self.at(file, offset)
            .into_iter()
            .flat_map(|name| self.alike(name))
            .map(|each| each.place.clone())
            .collect()
    }

    /// Where `main` is defined.
    pub fn main(&self) -> Option<Place> {
        let is_main = |each: &&Occurrence| {
            each.is_definition
                && each.meaning == Meaning::Global
                && each.text.trim_start_matches('@') == "main"
        };
        self.all.iter().find(is_main).map(|main| main.place.clone())
    }

    /// A line of code, if one says what the name is, and what it stands for in each call, in Markdown.
    pub fn describe(&self, file: SourceFile, offset: usize) -> Option<(Option<String>, Vec<String>)> {
        let name = self.at(file, offset)?;
        let definition =
            self.alike(name).find(|each| each.is_definition).filter(|_| name.meaning == Meaning::Global);
        let line = definition.map(|Occurrence { place, .. }| {
            let start = place.file.lines(self.db)[place.line_and_column(self.db).0 - 1];
            place.file.text(self.db)[start as usize..]
                .split(['\r', '\n'])
                .next()
                .unwrap_or_default()
                .trim()
                .to_string()
        });
        let values = match self.program.language(self.db) {
            Language::Tirl => tirl::describe(self.db, self.program, name),
            Language::Ty => ty::describe(self.db, self.program, name),
        };
        Some((line, values))
    }

    /// The places to change, and their new text; or why the name cannot be changed so.
    pub fn rename(
        &self,
        file: SourceFile,
        offset: usize,
        wanted: &str,
    ) -> Result<(Vec<Place>, String), String> {
        let name = self
            .at(file, offset)
            .filter(|name| name.meaning != Meaning::Other)
            .ok_or("there is no name of the design's own here")?;
        let new = match self.program.language(self.db) {
            Language::Tirl => tirl::spell(name.text, wanted),
            Language::Ty => ty::spell(wanted),
        };
        let (new, uses) = (new.ok_or_else(|| format!("`{wanted}` cannot be a name"))?, self.alike(name));
        let meets = |other: &Occurrence| name.meaning == Meaning::Global || other.unit == name.unit;
        if name.meaning == Meaning::Global && name.text.trim_start_matches('@') == "main" {
            Err("the design starts from `main`, so that keeps its name".into())
        } else if new != name.text && self.all.iter().any(|other| other.text == new && meets(other)) {
            Err(format!("`{new}` is in use here already"))
        } else {
            Ok((uses.map(|each| each.place.clone()).collect(), new))
        }
    }

    pub fn completions(&self, file: SourceFile, offset: usize) -> Vec<Completion> {
        // What is being typed is no suggestion.
        let others = self.all.iter().filter(|each| {
            each.place.file != file || !(each.place.bytes.start..=each.place.bytes.end).contains(&offset)
        });
        let before = others.clone().rfind(|each| each.place.file == file && each.place.bytes.start < offset);
        let (unit, others) = (before.map(|each| each.unit), others.filter(|each| each.is_definition));
        let mut completions = match self.program.language(self.db) {
            Language::Tirl => tirl::completions(others, unit),
            Language::Ty => ty::completions(self.db, self.program, others, unit, offset),
        };
        completions.extend(crate::parse::COMMON_TYPES.map(|ty| Completion::new(CompletionKind::Type, ty)));
        completions.sort();
        completions.dedup();
        completions
    }
}

impl Completion {
    fn new(kind: CompletionKind, text: &str) -> Completion {
        Completion { kind, text: text.into(), detail: "" }
    }
}

/// What a value of this length is, in words.
pub(crate) fn stream(length: Length) -> String {
    if length.is_uniform() { "the same throughout a run".into() } else { format!("a stream with {length}") }
}
