//! The inputs of the front end, and positions in them.

use std::ops::Range;

use tybec_ir::trace::Trace;

use crate::ty;
use crate::ty::syntax::MAIN;

/// The most text in a design, includes and all.
pub const MAX_SOURCE_BYTES: usize = 1 << 30;

#[salsa::db]
pub trait Db: salsa::Database {
    /// The file that `#include "name"` means in `from`, or why it cannot be read.
    fn include(&self, from: SourceFile, name: &str) -> Result<SourceFile, String>;
}

#[salsa::input(debug)]
pub struct SourceFile {
    #[returns(deref)]
    pub path: String,
    #[returns(deref)]
    pub text: String,
}

#[salsa::input(debug)]
pub struct Program {
    #[returns(copy)]
    pub root: SourceFile,
    /// `#define` lines from the command line, which win over the file's own.
    #[returns(copy)]
    pub defines: SourceFile,
    /// The design, if it is traced and not written. `root` then only names where it came from.
    #[default]
    pub trace: Option<Trace>,
    #[default]
    pub entry: Entry,
}

/// Where a design starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Entry {
    #[default]
    Main,
    /// Nowhere: the program is `.ty` functions for others to start from.
    Library,
    /// At a function of a library, which is parsed and checked once for all of them.
    Function(Program, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Tirl,
    Ty,
}

/// Bytes of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: SourceFile,
    pub bytes: Range<usize>,
}

/// Bytes in the concatenation of all files that a program reads. See [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SourceMap {
    /// Each file with the span that it covers, in ascending order.
    files: Vec<(SourceFile, Span)>,
    /// Where a macro was used, and its definition. Sorted once preprocessing ends.
    pub expansions: Vec<(u32, Span)>,
}

#[salsa::tracked(returns(deref))]
fn line_starts(db: &dyn Db, file: SourceFile) -> Vec<u32> {
    let bytes = file.text(db).as_bytes();
    let ends_line =
        |at: usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    std::iter::once(0).chain((0..bytes.len()).filter(|&at| ends_line(at)).map(|at| at as u32 + 1)).collect()
}

#[salsa::tracked(returns(copy))]
fn language(db: &dyn Db, file: SourceFile) -> Language {
    Language::of(file.path(db), file.text(db))
}

impl Language {
    /// By the extension. With neither, as for standard input, only `.ty` has a line that starts `fn`.
    pub fn of(path: &str, text: &str) -> Language {
        Language::by_extension(path).unwrap_or_else(|| {
            if text.lines().any(|line| line.trim_start().starts_with("fn ")) {
                Language::Ty
            } else {
                Language::Tirl
            }
        })
    }

    pub fn by_extension(path: &str) -> Option<Language> {
        let (_, extension) = path.rsplit_once('.')?;
        let known = [("tirl", Language::Tirl), ("ty", Language::Ty)];
        known.into_iter().find(|known| known.0.eq_ignore_ascii_case(extension)).map(|known| known.1)
    }
}

impl Program {
    pub fn language(self, db: &dyn Db) -> Language {
        if *self.entry(db) == Entry::Main { language(db, self.root(db)) } else { Language::Ty }
    }

    /// The same text as a library, which needs no `main`.
    pub fn as_library(self, db: &dyn Db) -> Program {
        Program::builder(self.root(db), self.defines(db)).entry(Entry::Library).new(db)
    }

    /// The names of a library's functions, in order.
    pub fn functions(self, db: &dyn Db) -> impl Iterator<Item = &str> {
        let functions = ty::parse(db, self).all.iter().filter(move |item| item.tree(db).is_function);
        functions.map(move |item| item.name(db))
    }

    /// The design that one of those is.
    pub fn function(self, db: &dyn Db, name: &str) -> Program {
        Program::builder(self.root(db), self.defines(db)).entry(Entry::Function(self, name.into())).new(db)
    }

    /// The program that holds the text, and the function that stands for `main`.
    pub(crate) fn start(self, db: &dyn Db) -> (Program, &str) {
        match self.entry(db) {
            Entry::Function(library, name) => (*library, name),
            Entry::Main | Entry::Library => (self, MAIN),
        }
    }
}

impl SourceFile {
    /// Where each line starts.
    pub fn lines(self, db: &dyn Db) -> &[u32] {
        line_starts(db, self)
    }
}

impl Place {
    /// The line and the character in it where the place starts, both counted from 1.
    pub fn line_and_column(&self, db: &dyn Db) -> (usize, usize) {
        let lines = self.file.lines(db);
        let line = lines.partition_point(|&start| start as usize <= self.bytes.start);
        (line, self.file.text(db)[lines[line - 1] as usize..self.bytes.start].chars().count() + 1)
    }
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }
}

impl SourceMap {
    /// Returns the offset of the file's first byte, unless the program has grown too large.
    pub fn add(&mut self, file: SourceFile, bytes: usize) -> Option<u32> {
        let start = self.files.last().map_or(0, |(_, span)| span.end + 1);
        (start as usize + bytes <= MAX_SOURCE_BYTES).then(|| {
            self.files.push((file, Span::new(start, start + bytes as u32)));
            start
        })
    }

    pub fn files(&self) -> impl Iterator<Item = (SourceFile, Span)> {
        self.files.iter().copied()
    }

    /// A span that runs on into another file is cut at the end of its first.
    pub fn place(&self, span: Span) -> Place {
        let (file, whole) =
            self.files[self.files.partition_point(|(_, whole)| whole.start <= span.start) - 1];
        let end = span.end.clamp(span.start, whole.end);
        Place { file, bytes: (span.start - whole.start) as usize..(end - whole.start) as usize }
    }

    /// The definitions of the macros used within `span`.
    pub fn definitions_behind(&self, span: Span) -> impl Iterator<Item = Span> {
        let from = self.expansions.partition_point(|&(used, _)| used < span.start);
        self.expansions[from..]
            .iter()
            .take_while(move |(used, _)| *used < span.end)
            .map(|expansion| expansion.1)
    }
}
