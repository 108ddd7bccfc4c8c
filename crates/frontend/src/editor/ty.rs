//! The names in a `.ty` file.

use rustc_hash::FxHashMap;
use tybec_ir::Type;

use super::{Completion, CompletionKind, Meaning, Occurrence};
use crate::ty::builtin::Builtin;
use crate::ty::lexer::{KEYWORDS, Token, tokens};
use crate::ty::syntax::{Form, Id, Tree};
use crate::ty::{self, descriptions, items, parse, resolve};
use crate::{Db, Place, Program};

pub fn occurrences(db: &dyn Db, program: Program) -> Vec<Occurrence<'_>> {
    let (file, units, globals) = (program.root(db), &parse(db, program).all, &items(db, program).by_name);
    let mut known = FxHashMap::default();
    for (unit, &item) in units.iter().enumerate() {
        let (tree, spans) = (item.tree(db), item.spans(db));
        known.insert(spans[Tree::NAME.0 as usize].start as usize, (unit, Meaning::Global, true));
        for (id, meaning) in (0..).map(Id).zip(&resolve(db, item).meanings) {
            let (meaning, is_definition) = match *meaning {
                ty::Meaning::Local { pattern, .. } => (
                    Meaning::Local(unit, pattern.0),
                    pattern == id && matches!(tree.form(id), Form::Bind(..)),
                ),
                ty::Meaning::Item(_) => (Meaning::Global, false),
                ty::Meaning::Builtin(_) | ty::Meaning::Type(_) => (Meaning::Other, false),
                ty::Meaning::None => continue,
            };
            known.insert(spans[id.0 as usize].start as usize, (unit, meaning, is_definition));
        }
    }
    // In text that did not parse, a name means what it last did in its item.
    let (mut latest, mut unit) = (FxHashMap::default(), 0);
    let occurrence = |(_, bytes): (Token, std::ops::Range<usize>)| {
        let (text, found) = (&file.text(db)[bytes.clone()], known.get(&bytes.start));
        unit = found.map_or(unit, |found| found.0);
        let global = if globals.contains_key(text) { Meaning::Global } else { Meaning::Other };
        let (meaning, is_definition) =
            found.map_or((*latest.get(&(unit, text)).unwrap_or(&global), false), |found| (found.1, found.2));
        latest.insert((unit, text), meaning);
        Occurrence { place: Place { file, bytes }, text, unit, meaning, is_definition }
    };
    tokens(file.text(db)).filter(|token| token.0 == Token::Name).map(occurrence).collect()
}

pub fn describe(db: &dyn Db, program: Program, name: &Occurrence) -> Vec<String> {
    match name.meaning {
        Meaning::Local(unit, pattern) => descriptions(db, parse(db, program).all[unit], Id(pattern)),
        Meaning::Global => {
            let constant =
                items(db, program).by_name.get(name.text).filter(|item| !item.tree(db).is_function);
            constant.map_or(Vec::new(), |&item| descriptions(db, item, Tree::NAME))
        }
        Meaning::Other => Builtin::named(name.text)
            .map(|builtin| format!("`{}`", builtin.entry().usage))
            .into_iter()
            .collect(),
    }
}

pub fn spell(wanted: &str) -> Option<String> {
    let is_word = tokens(wanted).eq([(Token::Name, 0..wanted.len())]);
    (is_word && Type::parse(wanted).is_none() && !KEYWORDS.contains(&wanted)).then(|| wanted.into())
}

/// Of the `definitions` in `unit`, only those in the blocks that are open at `offset`.
pub fn completions<'a>(
    db: &dyn Db,
    program: Program,
    definitions: impl Iterator<Item = &'a Occurrence<'a>>,
    unit: Option<usize>,
    offset: usize,
) -> Vec<Completion> {
    let (mut open, mut closed) = (Vec::new(), Vec::new());
    for (token, bytes) in tokens(program.root(db).text(db)).take_while(|token| token.1.end <= offset) {
        match token {
            Token::Fn | Token::Const => (open, closed) = Default::default(),
            Token::OpenCurly => open.push(bytes.start),
            Token::CloseCurly => closed.extend(open.pop().map(|start| start..bytes.end)),
            _ => {}
        }
    }
    let is_visible = |start: &usize| *start < offset && !closed.iter().any(|block| block.contains(start));
    let own = definitions.filter_map(|name| match name.meaning {
        Meaning::Global if parse(db, program).all[name.unit].tree(db).is_function => {
            Some(Completion::new(CompletionKind::Function, name.text))
        }
        Meaning::Global => Some(Completion::new(CompletionKind::Constant, name.text)),
        _ => (Some(name.unit) == unit && is_visible(&name.place.bytes.start))
            .then(|| Completion::new(CompletionKind::Variable, name.text)),
    });
    let builtins = Builtin::ALL.iter().map(|entry| {
        let kind = if entry.arguments.1 == 0 { CompletionKind::Constant } else { CompletionKind::Function };
        Completion { detail: entry.usage, ..Completion::new(kind, entry.name) }
    });
    let words = KEYWORDS
        .into_iter()
        .chain(["zero", "clamp", "wrap"])
        .map(|word| Completion::new(CompletionKind::Keyword, word));
    own.chain(builtins).chain(words).collect()
}
