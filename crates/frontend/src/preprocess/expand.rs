//! Macro expansion.

use super::{Preprocessor, Spanned};
use crate::Code;
use crate::diagnostic::counted;
use crate::lexer::Token;
use crate::source::Span;

/// The context of a token that no macro made.
pub(super) const SOURCE_TEXT: u32 = u32::MAX;

const MAX_DEPTH: usize = 256;
/// Macros may yield this many tokens, and `TOKENS_PER_USE` more for each use in the text.
const MAX_TOKENS: usize = 1 << 22;
const TOKENS_PER_USE: usize = 64;
/// Diagnostics show no more of the macros behind one use.
const RECORDED_PER_USE: usize = 4;

#[derive(Default)]
pub(super) struct State {
    /// The expansions within the current use: each macro, and the context of the word that named it.
    contexts: Vec<(usize, u32)>,
    uses: usize,
    tokens: usize,
}

impl<'db> Preprocessor<'db> {
    /// The next token after expansion. Words that `is_exempt` accepts are left alone.
    pub fn next_expanded(&mut self, is_exempt: impl Fn(&str) -> bool) -> Option<Spanned<'db>> {
        loop {
            let next = self.next_raw()?;
            let Token::Word(word) = next.token else { return Some(next) };
            match self.macros.get(word).copied() {
                Some(definition) if !is_exempt(word) && self.expand(word, definition, next) => {}
                _ => return Some(next),
            }
        }
    }

    /// Puts the macro's replacement in front of the input, unless `word` is not a use of it.
    fn expand(&mut self, name: &str, definition: usize, word: Spanned<'db>) -> bool {
        if word.context == SOURCE_TEXT && self.pending.is_empty() {
            self.expansion.contexts.clear();
            self.expansion.uses += 1;
        }
        let contexts = &self.expansion.contexts;
        let enclosing = std::iter::successors(contexts.get(word.context as usize), |inner| {
            contexts.get(inner.1 as usize)
        });
        if enclosing.clone().any(|&(open, _)| open == definition) {
            return false;
        }
        if enclosing.count() >= MAX_DEPTH
            || self.expansion.tokens > MAX_TOKENS + self.expansion.uses * TOKENS_PER_USE
        {
            let message = format!(
                "macros nest more than {MAX_DEPTH} deep here, or yield more than {MAX_TOKENS} tokens"
            );
            self.give_up(Some(word.span), &message, "use a function for what repeats");
            return true;
        }
        let (mut span, mut arguments) = (word.span, Vec::new());
        if let Some(expected) = self.definitions[definition].parameters.as_ref().map(Vec::len) {
            match self.next_raw() {
                Some(next) if next.token == Token::Open => arguments = self.arguments(&mut span),
                other => {
                    self.pending.extend(other);
                    return false;
                }
            }
            if arguments.len() != expected
                && !(expected == 0 && matches!(&arguments[..], [only] if only.is_empty()))
            {
                let remedy = format!("give it {}, between `(` and `)`", counted(expected, "argument"));
                self.report(Code::Directive, span, format!("wrong arguments for the macro `{name}`"), remedy);
                arguments.resize(expected, vec![Spanned { token: Token::Number("1"), ..word }]);
            }
        }
        let (found, context) = (&self.definitions[definition], self.expansion.contexts.len() as u32);
        if (context as usize) < RECORDED_PER_USE {
            self.map.expansions.push((span.start, found.definition));
        }
        self.expansion.contexts.push((definition, word.context));
        let before = self.pending.len();
        for &token in found.body.iter().rev() {
            match found.parameters.iter().flatten().position(|&name| token == Token::Word(name)) {
                // An argument keeps its own context, so that a macro may be an argument of itself.
                Some(nth) => {
                    self.pending.extend(arguments[nth].iter().rev().map(|&part| Spanned { span, ..part }))
                }
                None => self.pending.push(Spanned { token, span, context }),
            }
        }
        self.expansion.tokens += 1 + self.pending.len() - before;
        true
    }

    /// Reads up to the closing parenthesis, and lengthens `span` to it. With none, there are no arguments.
    fn arguments(&mut self, span: &mut Span) -> Vec<Vec<Spanned<'db>>> {
        let (mut done, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        while let Some(next) = self.next_raw() {
            self.expansion.tokens += 1;
            match next.token {
                Token::Comma | Token::Close if depth == 0 => done.push(std::mem::take(&mut current)),
                _ => current.push(next),
            }
            depth += i32::from(next.token == Token::Open) - i32::from(next.token == Token::Close);
            if depth < 0 {
                span.end = span.end.max(next.span.end);
                return done;
            }
        }
        Vec::new()
    }
}
