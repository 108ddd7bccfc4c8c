//! The `.ty` language, which `docs/kernels.md` describes.
//!
//! Types and sizes are found by running the program with whatever is known, and tracing the rest into a graph
//! (`trace`). A function with typed parameters is also run by itself, against only the signatures of those that it
//! calls, so that an edit checks little again.

pub mod builtin;
pub mod lexer;
mod parser;
mod scopes;
pub mod syntax;
mod trace;

use rustc_hash::FxHashMap;
use tybec_ir::Origin;

use self::parser::Parser;
pub use self::scopes::{Meaning, resolve};
use self::syntax::{Id, MAIN, Tree};
pub use self::trace::{check, descriptions, elaborate};
use crate::source::{SourceMap, Span};
use crate::{Code, Db, Diagnostic, Entry, Program, nearest};

/// A `const` or a `fn`.
#[salsa::tracked]
pub(crate) struct Item<'db> {
    #[returns(copy)]
    pub program: Program,
    #[returns(deref)]
    pub name: String,
    #[tracked]
    pub tree: Tree,
    /// The span of each node.
    #[tracked]
    #[returns(deref)]
    pub spans: Vec<Span>,
}

#[derive(PartialEq, salsa::SalsaValue)]
pub struct Parsed<'db> {
    /// In the order of the text, with those of `-D` last. Of two with one name, the later counts.
    pub all: Vec<Item<'db>>,
    pub map: SourceMap,
    pub diagnostics: Vec<Diagnostic<Span>>,
}

#[derive(PartialEq, salsa::SalsaValue)]
pub struct Items<'db> {
    pub by_name: FxHashMap<String, Item<'db>>,
    pub parses_cleanly: bool,
}

/// The origins of a trace: for each item that it met, the origin of its first node. Those of the others follow.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbering(Vec<(Origin, String)>);

/// Unlike [`parse`], this is unchanged when text only moves.
#[salsa::tracked]
pub fn items(db: &dyn Db, program: Program) -> Items<'_> {
    let Parsed { all, diagnostics, .. } = parse(db, program);
    Items {
        by_name: all.iter().map(|&item| (item.name(db).into(), item)).collect(),
        parses_cleanly: !diagnostics.iter().any(Diagnostic::is_error),
    }
}

#[salsa::tracked]
pub fn parse(db: &dyn Db, program: Program) -> Parsed<'_> {
    let (files, mut map) = ([program.root(db), program.defines(db)], SourceMap::default());
    let [Some(base), Some(mut defines_at)] = files.map(|file| map.add(file, file.text(db).len())) else {
        let error =
            Diagnostic::unplaced(Code::Limit, "the design has more than 1 GiB of text", "split the design");
        return Parsed { all: Vec::new(), map, diagnostics: vec![error] };
    };
    let mut parser = Parser::new(files[0].text(db), base);
    let mut units: Vec<(Tree, Vec<Span>)> = std::iter::from_fn(|| parser.item()).collect();
    let (mut diagnostics, mut first) = (parser.diagnostics, FxHashMap::default());
    for (tree, spans) in &units {
        let name = tree.name(Tree::NAME);
        if let Some((earlier, _)) = first.insert(name, (spans[0], tree.is_function)) {
            let error = Diagnostic::new(
                Code::Duplicate,
                spans[0],
                format!("`{name}` is defined twice"),
                "rename one of them",
            );
            diagnostics.push(error.with(earlier, "first defined here"));
        }
    }
    let needs_main = *program.entry(db) == Entry::Main && diagnostics.is_empty();
    if needs_main && !first.get(MAIN).is_some_and(|main| main.1) {
        let remedy =
            "add `fn main(x: i16[100]) -> (y: i16[100]) { ... }`, whose parameters and results are the ports";
        diagnostics.push(Diagnostic::new(
            Code::Main,
            Span::new(base, base),
            "the design has no `main`",
            remedy,
        ));
    }
    let mut overrides = Vec::new();
    for line in files[1].text(db).split_inclusive('\n') {
        let definition = line.trim_start_matches("#define ").trim_end_matches('\n');
        let mut parser = Parser::new(definition, defines_at + "#define ".len() as u32);
        defines_at += line.len() as u32;
        if let Some((tree, spans)) = parser.define() {
            let (name, constants) =
                (tree.name(Tree::NAME), first.iter().filter(|item| !item.1.1).map(|item| *item.0));
            if first.get(name).is_none_or(|item| item.1) {
                let remedy = nearest(name, constants, "`-D` only replaces the value of a `const`");
                diagnostics.push(Diagnostic::new(
                    Code::UnknownName,
                    spans[0],
                    format!("the design has no constant `{name}`"),
                    remedy,
                ));
            } else {
                overrides.push((tree, spans));
            }
        }
        diagnostics.append(&mut parser.diagnostics);
    }
    units.extend(overrides);
    let item = |(tree, spans): (Tree, _)| Item::new(db, program, tree.name(Tree::NAME).into(), tree, spans);
    Parsed { all: units.into_iter().map(item).collect(), map, diagnostics }
}

/// All that is wrong with each item by itself.
pub fn early_diagnostics(db: &dyn Db, program: Program) -> Vec<Diagnostic<Span>> {
    let (parsed, mut all) = (parse(db, program), Vec::new());
    let by_name = &items(db, program).by_name;
    for &item in parsed.all.iter().filter(|&item| by_name[item.name(db)] == *item) {
        let (faults, numbering) = check(db, item);
        let own = |id: &Id| Some(item.spans(db)[id.0 as usize]);
        let traced = |&origin: &Origin| {
            numbering.node(origin).map(|(name, id)| by_name[name].spans(db)[id.0 as usize])
        };
        all.extend(resolve(db, item).diagnostics.iter().map(|diagnostic| diagnostic.relocate(own)));
        all.extend(faults.iter().map(|diagnostic| diagnostic.relocate(traced)));
    }
    all.extend(parsed.diagnostics.iter().cloned());
    all
}

impl Numbering {
    /// The name of the item, and the node in it.
    pub fn node(&self, origin: Origin) -> Option<(&str, Id)> {
        let (first, name) = self.0[..self.0.partition_point(|item| item.0 <= origin)].last()?;
        (origin != Origin::NONE).then(|| (&name[..], Id(origin.0 - first.0)))
    }
}

/// Syntax is walked by recursion, as deep as a chain of operators is long.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, work)
}
