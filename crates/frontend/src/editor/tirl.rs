//! The names in a TyTra-IR program, in the text that an `#if` leaves out too.

use logos::Logos;
use rustc_hash::{FxHashMap, FxHashSet};
use tybec_ir::{Arith, Type};

use super::{Completion, CompletionKind, Meaning, Occurrence, stream};
use crate::check::check;
use crate::elaboration::lengths;
use crate::lexer::Token;
use crate::parse::{functions, parse};
use crate::{Db, Place, Program};

const WORDS: &str = "alloca addrspace autoindex bitcast call comb convert define icmp load lookup merge offstream par pipe \
    repeat select seq split store streamread streamwrite table tile void";
const KEYS: &str = "tir.aindex.nestOver tir.aindex.range tir.reduction.range tir.reduction.size tir.stream.offset \
    tir.stream.saddr tir.stream.size tir.stream.stride";

/// Units are counted by `define`, so they need not be the program's functions.
pub fn occurrences(db: &dyn Db, program: Program) -> Vec<Occurrence<'_>> {
    let (map, mut all, mut unit, mut read) =
        (&parse(db, program).map, Vec::<Occurrence>::new(), 0, FxHashSet::default());
    for (file, _) in map.files().filter(|&(file, _)| file != program.defines(db) && read.insert(file)) {
        let mut previous = Token::LineEnd;
        for (token, bytes) in
            Token::lexer(file.text(db)).spanned().map(|(token, bytes)| (token.unwrap_or(Token::Stray), bytes))
        {
            unit += usize::from(token == Token::Word("define"));
            let found = match token {
                Token::Name(text) if text.starts_with('%') => Some((text, Meaning::Local(unit, 0), false)),
                Token::Name(text) => Some((text, Meaning::Global, previous == Token::Word("void"))),
                Token::Word(text) => Some((text, Meaning::Other, previous == Token::Directive("define"))),
                _ => None,
            };
            all.extend(found.map(|(text, meaning, is_definition)| Occurrence {
                place: Place { file, bytes },
                text,
                unit,
                meaning,
                is_definition,
            }));
            previous = token;
        }
    }
    let macros: FxHashSet<&str> =
        all.iter().filter(|each| each.is_definition).map(|each| each.text).collect();
    let mut sites = FxHashMap::<_, Vec<Place>>::default();
    for &function in functions(db, program) {
        for (symbol, (site, _)) in function.syntax(db).symbols.all().zip(&check(db, function).names) {
            let place = site.map(|site| map.place(function.spans(db)[site.0 as usize]));
            sites.entry(function.syntax(db).text(symbol)).or_default().extend(place);
        }
    }
    for each in &mut all {
        let is_site =
            |site: &Place| site.file == each.place.file && site.bytes.contains(&each.place.bytes.start);
        each.is_definition |= sites.get(each.text).is_some_and(|sites| sites.iter().any(is_site));
        if each.meaning == Meaning::Other && macros.contains(each.text) {
            each.meaning = Meaning::Global;
        }
    }
    all
}

pub fn describe(db: &dyn Db, program: Program, name: &Occurrence) -> Vec<String> {
    let (map, all) = (&parse(db, program).map, functions(db, program).iter().enumerate());
    let starts = all.map(|(position, function)| {
        (map.place(function.spans(db)[function.syntax(db).site.0 as usize]), position)
    });
    let before = starts
        .filter(|(start, _)| start.file == name.place.file && start.bytes.start <= name.place.bytes.start);
    let position = before.max_by_key(|(start, _)| start.bytes.start).map_or(0, |(_, position)| position);
    let described = || {
        let function = *functions(db, program).get(position)?;
        let symbol = function
            .syntax(db)
            .symbols
            .all()
            .find(|&symbol| function.syntax(db).text(symbol) == name.text)?;
        let (ty, lengths) =
            (check(db, function).names[symbol.index()].1?, lengths(db, program, position, symbol.0));
        let each = lengths.iter().map(|&length| format!("`{ty}`, {}", stream(length)));
        Some(if lengths.is_empty() { vec![format!("`{ty}`")] } else { each.collect() })
    };
    described().unwrap_or_default()
}

/// A name keeps its sigil, whether or not the new one is typed with it.
pub fn spell(old: &str, wanted: &str) -> Option<String> {
    let sigil = old.strip_suffix(old.trim_start_matches(['%', '@']))?;
    let new = format!("{sigil}{}", wanted.strip_prefix(sigil).unwrap_or(wanted));
    let is_free = Type::parse(&new).is_none() && Token::reserved(&new).is_none();
    let token = if sigil.is_empty() { Token::Word(&new) } else { Token::Name(&new) };
    (is_free && Token::lexer(&new).eq([Ok(token)])).then(|| new.clone())
}

pub fn completions<'a>(
    definitions: impl Iterator<Item = &'a Occurrence<'a>>,
    unit: Option<usize>,
) -> Vec<Completion> {
    let own = definitions.filter_map(|name| match name.meaning {
        Meaning::Global if name.text.starts_with('@') => {
            Some(Completion::new(CompletionKind::Function, name.text))
        }
        Meaning::Global => Some(Completion::new(CompletionKind::Constant, name.text)),
        _ => (Some(name.unit) == unit).then(|| Completion::new(CompletionKind::Variable, name.text)),
    });
    let words =
        Arith::PLAIN.iter().map(|plain| plain.0.name()).chain(WORDS.split(' ')).chain(KEYS.split(' '));
    own.chain(words.map(|word| Completion::new(CompletionKind::Keyword, word))).collect()
}
