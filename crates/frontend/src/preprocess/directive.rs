//! The lines that start with `#`.

use super::condition::ConditionParser;
use super::{Conditional, Macro, Preprocessor, Spanned};
use crate::lexer::Token;
use crate::source::Span;
use crate::{Code, Diagnostic, nearest};

const DIRECTIVES: [&str; 11] =
    ["define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error", "pragma"];

impl<'db> Preprocessor<'db> {
    pub(super) fn directive(&mut self, name: &str, at: Span) {
        let Some(file) = self.files.last_mut() else { return };
        let line: Vec<_> =
            std::iter::from_fn(|| file.next()).take_while(|next| next.token != Token::LineEnd).collect();
        file.at_line_start = true;
        let whole = Span::new(at.start, line.last().map_or(at.end, |last| last.span.end));
        let rest = line.first().map_or("", |first| {
            &file.lexer.source()[(first.span.start - file.base) as usize..(whole.end - file.base) as usize]
        });
        let (current, from_command_line) = (file.file, file.is_command_line);
        match name {
            "if" | "ifdef" | "ifndef" => {
                let outer = self.is_active();
                let active = outer && self.test(name, line, whole);
                self.conditions.push(Conditional {
                    opened_at: whole,
                    active,
                    settled: active || !outer,
                    seen_else: false,
                });
            }
            "elif" | "else" | "endif" => self.next_branch(name, line, whole),
            _ if !self.is_active() => {}
            "define" => self.define(&line, whole, from_command_line),
            "undef" => {
                if let Some(name) = self.macro_name(&line, whole)
                    && self.macros.get(name).is_some_and(|&known| !self.definitions[known].from_command_line)
                {
                    self.macros.remove(name);
                }
            }
            "include" => {
                let quoted = |open, close| rest.strip_prefix(open)?.strip_suffix(close);
                let Some(path) = quoted('"', '"').or(quoted('<', '>')) else {
                    return self.report(
                        Code::Include,
                        whole,
                        "no file is named",
                        "write `#include \"FILE\"`",
                    );
                };
                match self.db.include(current, path) {
                    Ok(file) if self.read_once.contains(&file) => {}
                    Ok(file) => self.open(file, Some(whole), false),
                    Err(cause) => {
                        let remedy = "the path is relative to the file that includes it";
                        self.report(Code::Include, whole, format!("cannot read `{path}`: {cause}"), remedy);
                    }
                }
            }
            "error" => {
                self.report(Code::Directive, whole, format!("#error {rest}"), "see the condition around it")
            }
            "pragma" => self.read_once.extend((rest == "once").then_some(current)),
            "" if line.is_empty() => {}
            _ => {
                let remedy = nearest(name, DIRECTIVES, "a comment starts with `;`");
                self.report(Code::Directive, at, format!("unknown directive `#{name}`"), remedy);
            }
        }
    }

    fn next_branch(&mut self, name: &str, line: Vec<Spanned<'db>>, whole: Span) {
        let outer_conditions = self.files.last().map_or(0, |file| file.outer_conditions);
        let own = self.conditions.len() > outer_conditions;
        let Some(mut conditional) = self.conditions.pop_if(|_| own) else {
            return self.report(
                Code::Directive,
                whole,
                format!("`#{name}` has no `#if`"),
                "remove it, or add the `#if`",
            );
        };
        if name == "endif" {
            return;
        }
        if conditional.seen_else {
            self.report(
                Code::Directive,
                whole,
                format!("`#{name}` comes after `#else`"),
                "make `#else` the last branch",
            );
        }
        conditional.active = !conditional.settled && (name == "else" || self.test("if", line, whole));
        conditional.settled |= conditional.active;
        conditional.seen_else |= name == "else";
        self.conditions.push(conditional);
    }

    fn test(&mut self, name: &str, line: Vec<Spanned<'db>>, whole: Span) -> bool {
        if name != "if" {
            let defined = self.macro_name(&line, whole).is_some_and(|name| self.macros.contains_key(name));
            return defined == (name == "ifdef");
        }
        self.pending.extend(line.into_iter().rev());
        // A macro's arguments may be being gathered around this line.
        let outer = std::mem::take(&mut self.expansion);
        self.in_directive = true;
        let mut tokens = Vec::new();
        while let Some(next) = self.next_expanded(|word| word == "defined") {
            match next.token {
                Token::Word("defined") => tokens.push(self.defined()),
                // With no space after it, the remainder operator reads as the start of a name.
                Token::Name(name) if name.starts_with('%') => {
                    let is_number = name[1..].starts_with(|c: char| c.is_ascii_digit());
                    let token = if is_number { Token::Number(&name[1..]) } else { Token::Word(&name[1..]) };
                    self.unread(Spanned { token, ..next });
                    tokens.push(Token::Percent);
                }
                token => tokens.push(token),
            }
        }
        (self.in_directive, self.expansion) = (false, outer);
        let (message, remedy) =
            match ConditionParser::new().parse(tokens.into_iter().map(|token| ((), token, ()))) {
                Ok(Some(value)) => return value != 0,
                Ok(None) => {
                    ("this condition has no value", "use 64-bit integers only, and do not divide by zero")
                }
                Err(_) => ("this is not a condition", "write an integer expression, as in C"),
            };
        self.report(Code::Directive, whole, message, remedy);
        false
    }

    /// Reads the `NAME` or `(NAME)` after `defined`.
    fn defined(&mut self) -> Token<'db> {
        let mut next = || self.pending.pop().map(|next| next.token);
        let name = match next() {
            Some(Token::Open) => next().filter(|_| next() == Some(Token::Close)),
            name => name,
        };
        match name {
            Some(Token::Word(name)) => Token::Number(if self.macros.contains_key(name) { "1" } else { "0" }),
            _ => Token::Stray,
        }
    }

    fn macro_name(&mut self, line: &[Spanned<'db>], whole: Span) -> Option<&'db str> {
        if let Some(Token::Word(name)) = line.first().map(|first| first.token) {
            return Some(name);
        }
        self.report(Code::Directive, whole, "a macro's name is missing", "a name is letters, digits and `_`");
        None
    }

    fn define(&mut self, line: &[Spanned<'db>], whole: Span, from_command_line: bool) {
        let Some(name) = self.macro_name(line, whole) else { return };
        let mut body: Vec<Token> = line[1..].iter().map(|next| next.token).collect();
        let mut parameters = None;
        if body.first() == Some(&Token::Open) && line[1].span.start == line[0].span.end {
            let close = body.iter().position(|&token| token == Token::Close);
            parameters = close.and_then(|close| parameter_names(&body[1..close]));
            let Some(close) = close.filter(|_| parameters.is_some()) else {
                let remedy = "write `NAME(A, B)`, or put a space before a `(` that starts the value";
                return self.report(Code::Directive, whole, "these are not a macro's parameters", remedy);
            };
            body.drain(..=close);
        }
        if let Some(earlier) = self.macros.get(name).map(|&earlier| &self.definitions[earlier]) {
            if earlier.from_command_line && !from_command_line {
                return;
            }
            if !from_command_line && (&earlier.parameters, &earlier.body) != (&parameters, &body) {
                let message = format!("`{name}` is defined again, and the later value is used");
                let warning =
                    Diagnostic::new(Code::Redefined, whole, message, format!("put `#undef {name}` first"));
                self.diagnostics.push(warning.with(earlier.definition, "first defined here"));
            }
        }
        self.macros.insert(name, self.definitions.len());
        self.definitions.push(Macro { parameters, body, definition: whole, from_command_line });
    }
}

fn parameter_names<'db>(tokens: &[Token<'db>]) -> Option<Vec<&'db str>> {
    let name = |tokens: &[Token<'db>]| if let [Token::Word(name)] = tokens { Some(*name) } else { None };
    if tokens.is_empty() {
        Some(Vec::new())
    } else {
        tokens.split(|&token| token == Token::Comma).map(name).collect()
    }
}

pub(super) fn integer(text: &str) -> Option<i64> {
    let number = tybec_ir::number::Number::parse(text.trim_end_matches(['u', 'U', 'l', 'L'])).ok()?;
    number.whole()?.try_into().ok()
}
