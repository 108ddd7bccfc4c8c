//! The C preprocessor, on tokens. Whatever a macro yields has the span of its use.

mod directive;
mod expand;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    condition,
    "/preprocess/condition.rs"
);

use logos::{Lexer, Logos};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lexer::Token;
use crate::source::{SourceMap, Span};
use crate::{Code, Db, Diagnostic, Program, SourceFile};

const MAX_INCLUDE_DEPTH: usize = 64;
const MAX_INCLUDES: usize = 10_000;

pub struct Preprocessor<'db> {
    db: &'db dyn Db,
    /// The files being read, the innermost last.
    files: Vec<OpenFile<'db>>,
    includes: usize,
    read_once: FxHashSet<SourceFile>,
    conditions: Vec<Conditional>,
    definitions: Vec<Macro<'db>>,
    macros: FxHashMap<&'db str, usize>,
    /// Tokens that come before the rest of the file, the next one last.
    pending: Vec<Spanned<'db>>,
    expansion: expand::State,
    /// Within a directive, the end of the line is the end of the input.
    in_directive: bool,
    /// A limit was passed, and the rest of the text is not read.
    pub gave_up: bool,
    /// The functions that inactive text defines, which helps to explain a call to one.
    pub skipped_functions: Vec<String>,
    pub map: SourceMap,
    pub diagnostics: Vec<Diagnostic<Span>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Spanned<'db> {
    pub token: Token<'db>,
    pub span: Span,
    /// The expansion that made the token, which tells which macros may not replace it again.
    context: u32,
}

struct OpenFile<'db> {
    file: SourceFile,
    lexer: Lexer<'db, Token<'db>>,
    base: u32,
    at_line_start: bool,
    /// How many conditionals were open when the file began.
    outer_conditions: usize,
    is_command_line: bool,
}

struct Conditional {
    opened_at: Span,
    active: bool,
    /// No later branch can be active.
    settled: bool,
    seen_else: bool,
}

struct Macro<'db> {
    parameters: Option<Vec<&'db str>>,
    body: Vec<Token<'db>>,
    definition: Span,
    from_command_line: bool,
}

impl<'db> Preprocessor<'db> {
    pub fn new(db: &'db dyn Db, program: Program) -> Self {
        let mut preprocessor = Preprocessor {
            db,
            files: Vec::new(),
            includes: 0,
            read_once: FxHashSet::default(),
            conditions: Vec::new(),
            definitions: Vec::new(),
            macros: FxHashMap::default(),
            pending: Vec::new(),
            expansion: expand::State::default(),
            in_directive: false,
            gave_up: false,
            skipped_functions: Vec::new(),
            map: SourceMap::default(),
            diagnostics: Vec::new(),
        };
        preprocessor.open(program.root(db), None, false);
        preprocessor.open(program.defines(db), None, true);
        preprocessor
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &'db str> {
        self.macros.keys().copied()
    }

    /// The next token of active text, with no macro expanded.
    pub fn next_raw(&mut self) -> Option<Spanned<'db>> {
        if let Some(pending) = self.pending.pop() {
            return Some(pending);
        }
        let mut previous = Token::LineEnd;
        while !self.in_directive {
            let file = self.files.last_mut()?;
            let Some(next) = file.next() else {
                self.close_file();
                continue;
            };
            let starts_line = std::mem::replace(&mut file.at_line_start, next.token == Token::LineEnd);
            match next.token {
                Token::LineEnd => {}
                Token::Directive(name) if starts_line => self.directive(name, next.span),
                _ if self.is_active() => return Some(next),
                Token::Name(name) if previous == Token::Word("void") => {
                    self.skipped_functions.push(name.into())
                }
                _ => {}
            }
            previous = next.token;
        }
        None
    }

    pub fn unread(&mut self, token: Spanned<'db>) {
        self.pending.push(token);
    }

    pub fn report(&mut self, code: Code, span: Span, message: impl Into<String>, remedy: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(code, span, message, remedy));
    }

    fn is_active(&self) -> bool {
        self.conditions.last().is_none_or(|conditional| conditional.active)
    }

    fn give_up(&mut self, at: Option<Span>, message: &str, remedy: &str) {
        let diagnostic = Diagnostic::unplaced(Code::Limit, message, remedy);
        self.diagnostics.push(at.into_iter().fold(diagnostic, |diagnostic, at| diagnostic.with(at, "")));
        self.gave_up = true;
        self.files.clear();
        self.pending.clear();
    }

    fn open(&mut self, file: SourceFile, included_at: Option<Span>, is_command_line: bool) {
        let text = file.text(self.db);
        self.includes += 1;
        if self.files.len() > MAX_INCLUDE_DEPTH || self.includes > MAX_INCLUDES {
            let message = format!(
                "more than {MAX_INCLUDES} includes, or more than {MAX_INCLUDE_DEPTH} inside each other"
            );
            return self.give_up(
                included_at,
                &message,
                "guard a file that includes itself with `#pragma once`",
            );
        }
        let Some(base) = self.map.add(file, text.len()) else {
            return self.give_up(included_at, "the design has more than 1 GiB of text", "split the design");
        };
        let (lexer, outer_conditions) = (Token::lexer(text), self.conditions.len());
        self.files.push(OpenFile {
            file,
            lexer,
            base,
            at_line_start: true,
            outer_conditions,
            is_command_line,
        });
    }

    fn close_file(&mut self) {
        let Some(file) = self.files.pop() else { return };
        for unclosed in self.conditions.split_off(file.outer_conditions) {
            self.report(Code::Directive, unclosed.opened_at, "this conditional never ends", "add `#endif`");
        }
    }
}

impl<'db> OpenFile<'db> {
    fn next(&mut self) -> Option<Spanned<'db>> {
        let token = self.lexer.find(|token| *token != Ok(Token::Comment))?.unwrap_or(Token::Stray);
        let bytes = self.lexer.span();
        let span = Span::new(self.base + bytes.start as u32, self.base + bytes.end as u32);
        Some(Spanned { token, span, context: expand::SOURCE_TEXT })
    }
}
