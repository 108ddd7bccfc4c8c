//! Text to the syntax of each item. It recovers at each statement, so a half-typed line hides nothing else.

mod expressions;

use smallvec::SmallVec;

use super::lexer::{Infix, Token, tokens};
use super::syntax::{Form, Id, List, Node, Tree};
use crate::source::Span;
use crate::syntax::Symbol;
use crate::{Code, Diagnostic};

/// How deep brackets and prefixes may nest.
const MAX_NESTING: u32 = 200;

type Ids = SmallVec<[Id; 4]>;

/// Its methods return `None` after reporting a fault.
pub struct Parser<'a> {
    text: &'a str,
    /// The offset of the text's first byte.
    base: u32,
    /// With no comments. The last is [`Token::End`].
    tokens: Vec<(Token, Span)>,
    next: usize,
    /// Within round or square brackets, line ends mean nothing.
    in_brackets: bool,
    nesting: u32,
    tree: Tree,
    spans: Vec<Span>,
    subject: Option<Symbol>,
    pub diagnostics: Vec<Diagnostic<Span>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, base: u32) -> Parser<'a> {
        let span =
            |bytes: std::ops::Range<usize>| Span::new(base + bytes.start as u32, base + bytes.end as u32);
        let mut all = Vec::with_capacity(text.len() / 3);
        all.extend(
            tokens(text).filter(|token| token.0 != Token::Comment).map(|(token, bytes)| (token, span(bytes))),
        );
        all.push((Token::End, span(text.len()..text.len())));
        let (tree, spans, diagnostics) = Default::default();
        Parser {
            text,
            base,
            tokens: all,
            next: 0,
            in_brackets: false,
            nesting: 0,
            tree,
            spans,
            subject: None,
            diagnostics,
        }
    }

    /// The next item that has a name, and the span of each of its nodes.
    pub fn item(&mut self) -> Option<(Tree, Vec<Span>)> {
        loop {
            (self.in_brackets, self.nesting, self.subject) = (false, 0, None);
            self.skip_line_ends();
            let (faults, keyword) = (self.diagnostics.len(), self.peek());
            let outcome = match keyword {
                Token::End => return None,
                Token::Const | Token::Fn => self.definition(),
                _ => self.unexpected("`const` or `fn`"),
            };
            if outcome.is_none() {
                while !self.is_at_item() {
                    self.next += 1;
                }
                self.tree.body = self.add(Form::Invalid, self.here());
            }
            self.tree.is_broken = self.diagnostics.len() > faults;
            let (tree, spans) = (std::mem::take(&mut self.tree), std::mem::take(&mut self.spans));
            if !tree.name(Tree::NAME).is_empty() {
                return Some((tree, spans));
            }
        }
    }

    /// `#define NAME VALUE`, as `-D` gives it, but without its first word.
    pub fn define(&mut self) -> Option<(Tree, Vec<Span>)> {
        self.binder()?;
        let value = self.expression().filter(|_| self.expect(Token::End, "the end of the value").is_some());
        self.tree.body = value.unwrap_or_else(|| self.add(Form::Invalid, self.here()));
        Some((std::mem::take(&mut self.tree), std::mem::take(&mut self.spans)))
    }

    fn definition(&mut self) -> Option<()> {
        self.tree.is_function = self.bump().0 == Token::Fn;
        self.binder()?;
        if !self.tree.is_function {
            self.tree.result_type = self.annotation()?;
            self.expect(Token::Assign, "`=`")?;
            self.skip_line_ends();
            self.tree.body = self.expression()?;
            return matches!(self.peek(), Token::LineEnd | Token::End)
                .then_some(())
                .or_else(|| self.unexpected("the end of the line"));
        }
        self.expect(Token::Open, "`(` and the parameters")?;
        self.tree.parameters = self.separated(Token::Close, Parser::pattern)?.0;
        self.skip_line_ends();
        if self.eat(Token::Arrow) {
            let ahead =
                self.tokens[self.next..].iter().map(|token| token.0).filter(|&token| token != Token::LineEnd);
            if ahead.take(3).eq([Token::Open, Token::Name, Token::Colon]) {
                self.bump();
                self.tree.results = self.separated(Token::Close, Parser::result)?.0;
            } else {
                self.tree.result_type = Some(self.expression()?);
            }
        }
        self.skip_line_ends();
        self.tree.body = self.block()?;
        Some(())
    }

    fn result(&mut self) -> Option<Id> {
        let result = self.pattern()?;
        self.tree.annotation(result).map(|_| result).or_else(|| self.unexpected("`:` and the result's type"))
    }

    fn annotation(&mut self) -> Option<Option<Id>> {
        // It stops short of the `|` that ends a lambda's parameters.
        if self.eat(Token::Colon) { self.above(Infix::BitOr.precedence()).map(Some) } else { Some(None) }
    }

    /// A name, with no type.
    fn binder(&mut self) -> Option<Id> {
        let span = self.expect(Token::Name, "a name")?;
        let symbol = self.symbol(span);
        Some(self.add(Form::Bind(symbol, None), span))
    }

    fn pattern(&mut self) -> Option<Id> {
        let start = self.here();
        if self.eat(Token::Open) {
            let parts = self.separated(Token::Close, |parser| parser.nested(Parser::pattern))?.0;
            return Some(self.add(Form::Parts(parts), self.since(start)));
        }
        let (binder, annotation) = (self.binder()?, self.annotation()?);
        if let Form::Bind(_, own) = &mut self.tree.nodes[binder.0 as usize].form {
            *own = annotation;
        }
        Some(binder)
    }

    /// One pattern, or the parts of a tuple with no brackets.
    fn patterns(&mut self) -> Option<Id> {
        let (start, parts) = (self.here(), self.one_or_more(Parser::pattern)?);
        Some(if let [only] = *self.tree.list(parts) {
            only
        } else {
            self.add(Form::Parts(parts), self.since(start))
        })
    }

    fn one_or_more(&mut self, mut each: impl FnMut(&mut Self) -> Option<Id>) -> Option<List> {
        let mut ids = Ids::from_slice(&[each(self)?]);
        while self.eat(Token::Comma) {
            ids.push(each(self)?);
        }
        Some(self.tree.add_list(&ids))
    }

    fn block(&mut self) -> Option<Id> {
        let opened = self.expect(Token::OpenCurly, "`{`")?;
        let (outer, mut statements) = ((self.in_brackets, self.nesting, self.subject), Vec::new());
        loop {
            (self.in_brackets, self.nesting, self.subject) = (false, outer.1, outer.2);
            while self.eat(Token::LineEnd) || self.eat(Token::Semicolon) {}
            if self.is_at_item() {
                // Only the innermost block is blamed, as the others may well have their `}`.
                if !self.diagnostics.last().is_some_and(|last| last.message.ends_with("never closed")) {
                    self.report::<()>(opened, "this `{` is never closed", "end it with `}`");
                }
                break;
            } else if self.eat(Token::CloseCurly) {
                break;
            }
            let start = self.next;
            let (target, value) = self.statement();
            let is_over =
                matches!(self.peek(), Token::LineEnd | Token::Semicolon | Token::CloseCurly | Token::End);
            let value = value
                .and_then(|value| if is_over { Some(value) } else { self.unexpected("the end of the line") });
            let value = value.unwrap_or_else(|| {
                self.skip_statement(start);
                self.add(Form::Invalid, self.tokens[start].1)
            });
            let span =
                Span::new(self.tokens[start].1.start, self.spans[target.unwrap_or(value).0 as usize].end);
            statements.push(target.map_or(value, |target| self.add(Form::Assign(target, value), span)));
        }
        self.in_brackets = outer.0;
        let statements = self.tree.add_list(&statements);
        Some(self.add(Form::Block(statements), opened))
    }

    /// What it assigns to, even if its value does not parse.
    fn statement(&mut self) -> (Option<Id>, Option<Id>) {
        let (token, span) = self.tokens[self.next];
        let is_spaced = self.tokens.get(self.next + 1).is_some_and(|next| next.1.start > span.end);
        if matches!(token, Token::Infix(operator) if operator != Infix::BitOr && (operator != Infix::Minus || is_spaced))
        {
            let remedy =
                "to go on with the line before, end that with the operator, or put the whole in brackets";
            return (None, self.report(span, "a line starts with an operator", remedy));
        } else if token == Token::Iterate {
            return (None, self.iterate());
        } else if !self.is_at_assignment() {
            return (None, self.tuple_or_expression());
        }
        self.subject = (token == Token::Name).then(|| self.symbol(span)).or(self.subject);
        let Some(target) = self.patterns() else { return (None, None) };
        let value = self.expect(Token::Assign, "`=`").and_then(|_| {
            self.skip_line_ends();
            self.tuple_or_expression()
        });
        (Some(target), value)
    }

    fn is_at_assignment(&self) -> bool {
        let mut ahead = self.tokens[self.next..].iter().map(|token| token.0);
        let end =
            ahead.find(|token| !matches!(token, Token::Name | Token::Comma | Token::Open | Token::Close));
        matches!(end, Some(Token::Assign | Token::Colon))
    }

    fn iterate(&mut self) -> Option<Id> {
        let (span, sweeps, mut feeds) = (self.bump().1, self.expression()?, Ids::new());
        let mut has_more = self.eat_word("with");
        while has_more {
            feeds.push(self.name()?);
            self.expect(Token::Assign, "`=` and the output that feeds it")?;
            feeds.push(self.name()?);
            has_more = self.eat(Token::Comma);
        }
        let mut clause = |word| if self.eat_word(word) { self.expression().map(Some) } else { Some(None) };
        let (until, every, feeds) = (clause("until")?, clause("every")?, self.tree.add_list(&feeds));
        Some(self.add(Form::Iterate { sweeps, feeds, until, every }, span))
    }

    /// Goes on to the end of the statement that began at `start`, by way of any blocks in it.
    fn skip_statement(&mut self, start: usize) {
        let (fault, mut curlies, mut others) = (self.next, 0, 0);
        self.next = start;
        while !self.is_at_item() {
            match self.tokens[self.next].0 {
                Token::OpenCurly => curlies += 1,
                Token::CloseCurly if curlies == 0 => return,
                Token::CloseCurly => curlies -= 1,
                Token::Open | Token::OpenSquare => others += 1,
                Token::Close | Token::CloseSquare => others -= 1,
                Token::LineEnd if curlies == 0 => {
                    self.next += 1;
                    // A bracket that was left open must not swallow the statements after it.
                    if (others <= 0 && self.next > fault)
                        || (self.next > start + 1 && self.is_at_assignment())
                    {
                        return;
                    }
                    continue;
                }
                _ => {}
            }
            self.next += 1;
        }
    }

    /// After an opening bracket. Also returns whether there was a comma.
    fn separated(&mut self, close: Token, each: impl FnMut(&mut Self) -> Option<Id>) -> Option<(List, bool)> {
        self.bracketed(|parser| parser.rest_of_list(Ids::new(), close, each))
    }

    fn rest_of_list(
        &mut self,
        mut ids: Ids,
        close: Token,
        mut each: impl FnMut(&mut Self) -> Option<Id>,
    ) -> Option<(List, bool)> {
        let mut has_comma = false;
        while !self.eat(close) {
            if !ids.is_empty() {
                self.expect(Token::Comma, if close == Token::Close { "`,` or `)`" } else { "`,` or `]`" })?;
                has_comma = true;
                if self.eat(close) {
                    break;
                }
            }
            ids.push(each(self)?);
        }
        Some((self.tree.add_list(&ids), has_comma))
    }

    fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = std::mem::replace(&mut self.in_brackets, true);
        let parsed = parse(self);
        self.in_brackets = outer;
        parsed
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Option<Id>) -> Option<Id> {
        if self.nesting == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} deep");
            self.diagnostics.push(Diagnostic::new(
                Code::Limit,
                self.here(),
                message,
                "name some of the parts",
            ));
            return None;
        }
        self.nesting += 1;
        let parsed = super::with_stack(|| parse(self));
        self.nesting -= 1;
        parsed
    }

    fn is_at_item(&self) -> bool {
        matches!(self.tokens[self.next].0, Token::Const | Token::Fn | Token::End)
    }

    fn peek(&mut self) -> Token {
        if self.in_brackets {
            self.skip_line_ends();
        }
        self.tokens[self.next].0
    }

    fn skip_line_ends(&mut self) {
        while self.tokens[self.next].0 == Token::LineEnd {
            self.next += 1;
        }
    }

    fn bump(&mut self) -> (Token, Span) {
        self.peek();
        self.next += 1;
        self.tokens[self.next - 1]
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_there = self.peek() == token;
        self.next += usize::from(is_there && token != Token::End);
        is_there
    }

    /// A word that is special only here.
    fn eat_word(&mut self, word: &str) -> bool {
        self.peek() == Token::Name && self.slice(self.here()) == word && self.eat(Token::Name)
    }

    fn expect(&mut self, token: Token, wanted: &str) -> Option<Span> {
        self.peek();
        let span = self.here();
        if self.eat(token) { Some(span) } else { self.unexpected(wanted) }
    }

    fn here(&self) -> Span {
        self.tokens[self.next].1
    }

    fn since(&self, start: Span) -> Span {
        let last = self.tokens[..self.next].iter().rfind(|token| token.0 != Token::LineEnd);
        Span::new(start.start, last.map_or(start.end, |last| last.1.end))
    }

    fn slice(&self, span: Span) -> &'a str {
        &self.text[(span.start - self.base) as usize..(span.end - self.base) as usize]
    }

    fn symbol(&mut self, span: Span) -> Symbol {
        self.tree.symbols.intern(self.slice(span))
    }

    fn add(&mut self, form: Form, span: Span) -> Id {
        self.spans.push(span);
        self.tree.nodes.push(Node { form, subject: self.subject });
        Id(self.spans.len() as u32 - 1)
    }

    fn unexpected<T>(&mut self, wanted: &str) -> Option<T> {
        let (token, span) = self.tokens[self.next];
        let (found, span) = match token {
            Token::End => ("end of the file".into(), span),
            Token::LineEnd => ("end of the line".into(), Span::new(span.start, span.start)),
            _ => (crate::parse::describe_found(self.slice(span)), span),
        };
        let advice = match self.slice(span) {
            "&" | "|" | "!" => "; the logical operators are `and`, `or` and `not`",
            "//" => "; a comment starts with `#`",
            "=" => "; an array is defined whole, as in `y = for i in N { ... }`",
            text if token == Token::Stray && text.starts_with(char::is_alphabetic) => {
                "; names are in ASCII, as ports' are"
            }
            _ => "",
        };
        self.report(span, &format!("unexpected {found}"), &format!("expected {wanted}{advice}"))
    }

    fn report<T>(&mut self, span: Span, message: &str, remedy: &str) -> Option<T> {
        self.diagnostics.push(Diagnostic::new(Code::Syntax, span, message, remedy));
        None
    }
}
