//! What the grammar needs decided before it sees a token: keywords, types, keys and optional commas.

use tybec_ir::Type;

use crate::lexer::{Keyword, Token};
use crate::preprocess::{Preprocessor, Spanned};
use crate::source::Span;
use crate::{Code, Diagnostic};

/// The metadata keys that do not start with `tir.`.
pub const SHORT_KEYS: [&str; 5] = ["offset", "fi", "resources", "nearest", "saturate"];

pub struct Tokens<'p, 'db> {
    source: &'p mut Preprocessor<'db>,
    ahead: Option<(Token<'db>, Span)>,
    /// The last two tokens read, the latest last, with commas after a key left out.
    previous: [Token<'db>; 2],
    open_body: Option<Span>,
    end: u32,
}

impl<'p, 'db> Tokens<'p, 'db> {
    pub fn new(source: &'p mut Preprocessor<'db>) -> Self {
        Tokens { source, ahead: None, previous: [Token::Stray; 2], open_body: None, end: 0 }
    }

    fn read(&mut self) -> Option<(Token<'db>, Span)> {
        let (token, span) = self.classify()?;
        if token != Token::Comma || !matches!(self.previous[1], Token::Key(_)) {
            self.previous = [self.previous[1], token];
        }
        Some((token, span))
    }

    fn classify(&mut self) -> Option<(Token<'db>, Span)> {
        // No operand can follow another, so there `x` is the one in `[N x T]`.
        let after_operand = matches!(self.previous[1], Token::Number(_) | Token::Close | Token::Word(_));
        let is_label = matches!(self.previous, [Token::Key(key), Token::Bang] if key.ends_with(".type"));
        let Spanned { token, span, .. } =
            self.source.next_expanded(|word| is_label || (after_operand && word == "x"))?;
        let token = match token {
            Token::Word(label) | Token::Number(label) if is_label => Token::Text(label),
            Token::Word("x") if after_operand => Token::Keyword(Keyword::X),
            Token::Word(word) => match Type::parse(word) {
                Some(Err(reason)) => {
                    self.source.report(Code::Type, span, format!("there is no type `{word}`"), reason);
                    Token::Type(None)
                }
                Some(Ok(ty)) => Token::Type(Some(ty)),
                None => Token::reserved(word).unwrap_or(token),
            },
            Token::Bang if !self.awaits_value() => match self.source.next_raw() {
                Some(Spanned { token: Token::Word(key), span: rest, .. }) if SHORT_KEYS.contains(&key) => {
                    return Some((Token::Key(key), Span::new(span.start, rest.end)));
                }
                other => {
                    other.into_iter().for_each(|next| self.source.unread(next));
                    token
                }
            },
            Token::Directive(_) | Token::LessEqual | Token::GreaterEqual | Token::Equal | Token::NotEqual => {
                Token::Stray
            }
            Token::Ampersand | Token::Bar | Token::Caret | Token::Tilde => Token::Stray,
            Token::And | Token::Or | Token::Question | Token::Colon => Token::Stray,
            _ => token,
        };
        Some((token, span))
    }

    fn awaits_value(&self) -> bool {
        matches!(self.previous[1], Token::Key(key) if !matches!(key, "fi" | "nearest" | "saturate"))
    }

    /// Supplies a missing `}`, so that the next function is not read as statements.
    fn close_body(&mut self, opened: Span) -> (Token<'db>, Span) {
        if !self.source.gave_up {
            let error = Diagnostic::new(
                Code::Syntax,
                opened,
                "this `{` is never closed",
                "end the function with `}`",
            );
            self.source.diagnostics.push(error);
        }
        (Token::CloseCurly, Span::new(self.end, self.end))
    }
}

impl<'db> Iterator for Tokens<'_, 'db> {
    type Item = (u32, Token<'db>, u32);

    fn next(&mut self) -> Option<Self::Item> {
        let mut next = self.ahead.take().or_else(|| self.read());
        if let Some((Token::Comma, _)) = next {
            self.ahead = self.read();
            let optional = |token| {
                matches!(
                    token,
                    Token::Bang | Token::Key(_) | Token::Keyword(Keyword::Align | Keyword::AddrSpace)
                )
            };
            next = self.ahead.take_if(|(token, _)| optional(*token)).or(next);
        }
        if let (None | Some((Token::Keyword(Keyword::Define), _)), Some(opened)) = (next, self.open_body) {
            self.ahead = next.replace(self.close_body(opened));
        }
        let (token, span) = next?;
        match token {
            Token::OpenCurly => self.open_body = Some(span),
            Token::CloseCurly => self.open_body = None,
            _ => {}
        }
        self.end = span.end;
        Some((span.start, token, span.end))
    }
}
