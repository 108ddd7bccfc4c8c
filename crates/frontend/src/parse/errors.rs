//! Syntax errors in words.

use lalrpop_util::ParseError;
use logos::Logos;
use tybec_ir::number::NumberError;

use super::context::{Broken, Context, Expected, SyntaxError};
use super::tokens::SHORT_KEYS;
use crate::lexer::Token;
use crate::preprocess::Preprocessor;
use crate::source::Span;
use crate::{Code, Db, Diagnostic, nearest};

pub const COMMON_TYPES: [&str; 12] =
    ["i1", "i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "float16", "float32", "float64"];
const STATEMENT_WORDS: [&str; 5] = ["call", "define", "ret", "store", "streamwrite"];

/// Reports what did not parse, and notes the names in it, so that their uses raise no further errors.
pub fn explain(db: &dyn Db, cx: &mut Context<'_>, source: &Preprocessor<'_>) {
    let text = |span| {
        let place = source.map.place(span);
        place.file.text(db).get(place.bytes).unwrap_or("")
    };
    let starts_line = |span| {
        let place = source.map.place(span);
        let before = place.file.text(db)[..place.bytes.start].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    };
    let mut skipped = Vec::new();
    for Broken { unit, span, error, follows_another } in std::mem::take(&mut cx.broken) {
        let syntax = &mut cx.units[unit].syntax;
        for token in Token::lexer(text(span)) {
            if let Ok(Token::Name(name)) = token {
                syntax.doubtful.push(syntax.symbols.intern(name));
            }
        }
        skipped.push(span);
        // The parser may resume in the middle of a bad statement, and stumble over the rest of it.
        let in_list =
            matches!(error, ParseError::UnrecognizedToken { token: (_, Token::Comma | Token::Close, _), .. });
        let is_echo = follows_another && (in_list || !starts_line(span));
        if !is_echo && !source.gave_up {
            let mut diagnostic = unexpected(&error, text);
            if let Some(Ok(Token::Word(first))) = Token::lexer(text(span)).next() {
                diagnostic.remedy = nearest(first, STATEMENT_WORDS, &diagnostic.remedy);
            }
            let line = |span| source.map.place(span).line_and_column(db).0;
            if span.start < diagnostic.labels[0].at.start && line(span) != line(diagnostic.labels[0].at) {
                let first_word = text(span).split_whitespace().next().map_or(0, str::len);
                diagnostic = diagnostic
                    .with(Span::new(span.start, span.start + first_word as u32), "in what starts here");
            }
            cx.diagnostics.push(diagnostic);
        }
    }
    skipped.sort_by_key(|span| span.start);
    for &(word, span, expected) in &cx.unknown_words {
        let after = skipped.partition_point(|skipped| skipped.start <= span.start);
        if skipped[..after].last().is_none_or(|skipped| skipped.end <= span.start) {
            cx.diagnostics.push(unknown_word(word, span, expected, source));
        }
    }
}

pub fn unexpected<'a>(error: &SyntaxError<'_>, text: impl Fn(Span) -> &'a str) -> Diagnostic<Span> {
    let (span, found, expected) = match error {
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            let span = Span::new(*start, *end);
            (span, describe_found(text(span)), &expected[..])
        }
        ParseError::UnrecognizedEof { location, expected } => {
            (Span::new(*location, *location), "end of the file".into(), &expected[..])
        }
        ParseError::ExtraToken { token: (start, _, end) } => {
            (Span::new(*start, *end), "text".into(), &[][..])
        }
        ParseError::InvalidToken { location } => (Span::new(*location, *location), "text".into(), &[][..]),
        ParseError::User { error } => match *error {},
    };
    Diagnostic::new(Code::Syntax, span, format!("unexpected {found}"), describe_expected(expected))
}

pub fn number_fault<At>(error: NumberError, at: At) -> Diagnostic<At> {
    let (code, message, remedy) = match error {
        NumberError::Malformed => {
            (Code::Constant, "this is not a number", "write it like `12`, `0xff` or `1.5e-3`")
        }
        NumberError::TooLarge => {
            (Code::Limit, "this constant needs more than 65,536 bits", "use fewer digits")
        }
        NumberError::DivisionByZero => (Code::Constant, "this constant divides by zero", "check the divisor"),
        NumberError::NotWhole => {
            (Code::Constant, "this operation needs whole numbers", "`/` is exact: 7/2 is 3.5")
        }
    };
    Diagnostic::new(code, at, message, remedy)
}

pub fn describe_found(text: &str) -> String {
    match text.chars().next() {
        _ if text.starts_with("/*") => "comment with no end".into(),
        Some(first) if !first.is_ascii_graphic() => format!("character U+{:04X}", u32::from(first)),
        _ => format!("`{}`", text.chars().take(40).collect::<String>()),
    }
}

fn describe_expected(terminals: &[String]) -> String {
    let has = |terminal: &str| terminals.iter().any(|known| known == terminal);
    let mut wanted = Vec::new();
    for terminal in terminals {
        let words = match terminal.trim_matches('"') {
            "Name" | "Type" | "Word" | "[" | "<" | "store" | "streamwrite" | "ret" | "}"
                if has("\"call\"") =>
            {
                continue;
            }
            "call" => "the next statement",
            "Word" if has("\"icmp\"") => "an operation such as `add`",
            _ if has("\"icmp\"") => continue,
            "Word" if has("Number") || has("Type") => continue,
            "(" | "+" | "-" if has("Number") => continue,
            "+" | "-" | "*" | "/" | "%" | "<<" | ">>" if has("\"/\"") => continue,
            "!" if has("Key") => continue,
            "Name" => "a name such as `%a`",
            "Word" => "a condition such as `lt`",
            "Number" => "a constant",
            "Text" => "quoted text",
            "Key" => "metadata",
            "Kind" => "a kind such as `pipe`",
            "Type" => "a type such as `i32`",
            literal => &format!("`{literal}`"),
        };
        wanted.push(words.to_string());
    }
    match wanted.split_last() {
        None => "remove it".into(),
        Some((only, [])) => format!("expected {only}"),
        Some((last, others)) => format!("expected {} or {last}", others.join(", ")),
    }
}

fn unknown_word(word: &str, span: Span, expected: Expected, source: &Preprocessor<'_>) -> Diagnostic<Span> {
    match expected {
        Expected::Type => {
            let otherwise = "the types are `iN`, `uiN`, `float32`, `float_eEmM`, `fix_iIfF` and their like";
            let remedy = nearest(word, COMMON_TYPES.into_iter().chain(source.macro_names()), otherwise);
            Diagnostic::new(Code::Type, span, format!("unknown type `{word}`"), remedy)
        }
        Expected::Constant => {
            let otherwise = format!("add `#define {word} ...`, or write `%{word}` for a value");
            let remedy = nearest(
                word,
                SHORT_KEYS.into_iter().chain(["endless"]).chain(source.macro_names()),
                &otherwise,
            );
            Diagnostic::new(Code::UnknownName, span, format!("`{word}` is not defined"), remedy)
        }
    }
}
