//! Expressions, by precedence climbing.

use tybec_ir::number::Number;

use super::{Ids, Parser};
use crate::parse::number_fault;
use crate::ty::lexer::{Infix, Token};
use crate::ty::syntax::{Form, Id, Prefix, Rule};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Id> {
        self.above(0)
    }

    pub(super) fn tuple_or_expression(&mut self) -> Option<Id> {
        let (start, parts) = (self.here(), self.one_or_more(Parser::expression)?);
        Some(if let [only] = *self.tree.list(parts) {
            only
        } else {
            self.add(Form::Tuple(parts), self.since(start))
        })
    }

    /// An expression whose operators all bind more tightly than `precedence`. An operation's span is its operator's.
    pub(super) fn above(&mut self, precedence: u8) -> Option<Id> {
        let (mut left, mut has_compared) = (self.nested(Parser::prefixed)?, false);
        while let Token::Infix(operator) = self.peek()
            && operator.precedence() > precedence
        {
            let (span, own) = (self.bump().1, operator.precedence());
            if own == Infix::COMPARISON && std::mem::replace(&mut has_compared, true) {
                return self.report(span, "comparisons do not chain", "write `a < b and b < c`");
            }
            self.skip_to_operand();
            let right = match operator {
                Infix::Power => self.nested(|parser| parser.above(Infix::SIGN))?,
                _ => self.above(own)?,
            };
            left = self.add(Form::Infix(operator, left, right), span);
        }
        Some(left)
    }

    /// An operand may be on the next line, unless that is plainly another statement.
    fn skip_to_operand(&mut self) {
        let before = self.next;
        self.skip_line_ends();
        if !self.in_brackets
            && self.next > before
            && (self.is_at_assignment() || self.peek() == Token::CloseCurly)
        {
            self.next = before;
        }
    }

    fn prefixed(&mut self) -> Option<Id> {
        let (prefix, precedence) = match self.peek() {
            Token::Infix(Infix::Minus) => (Some(Prefix::Minus), Infix::SIGN),
            Token::Infix(Infix::Plus) => (None, Infix::SIGN),
            Token::Tilde => (Some(Prefix::Invert), Infix::SIGN),
            Token::Not => (Some(Prefix::Not), Infix::NOT),
            _ => return self.suffixed(),
        };
        let (span, operand) = (self.bump().1, self.above(precedence)?);
        Some(prefix.map_or(operand, |prefix| self.add(Form::Prefix(prefix, operand), span)))
    }

    fn suffixed(&mut self) -> Option<Id> {
        let (start, mut id) = (self.here(), self.atom()?);
        loop {
            let form = if self.eat(Token::Open) {
                Form::Call(id, self.separated(Token::Close, Parser::expression)?.0)
            } else if self.eat(Token::OpenSquare) {
                Form::Index(id, self.separated(Token::CloseSquare, Parser::expression)?.0)
            } else {
                return Some(id);
            };
            id = self.add(form, self.since(start));
        }
    }

    pub(super) fn name(&mut self) -> Option<Id> {
        let span = self.expect(Token::Name, "a name")?;
        let symbol = self.symbol(span);
        Some(self.add(Form::Name(symbol), span))
    }

    fn atom(&mut self) -> Option<Id> {
        let (token, start) = (self.peek(), self.here());
        let form = match token {
            Token::Name => return self.name(),
            Token::OpenCurly => return self.block(),
            Token::Edge => return self.edge(),
            Token::Number => {
                self.bump();
                match Number::parse(&self.slice(start).replace('_', "")) {
                    Ok(number) => {
                        self.tree.numbers.push(number);
                        Form::Number(self.tree.numbers.len() as u32 - 1)
                    }
                    Err(error) => {
                        self.diagnostics.push(number_fault(error, start));
                        Form::Invalid
                    }
                }
            }
            Token::Open => {
                self.bump();
                let (parts, has_comma) = self.separated(Token::Close, Parser::expression)?;
                match *self.tree.list(parts) {
                    [] => {
                        return self.report(
                            self.since(start),
                            "these brackets are empty",
                            "put a value in them",
                        );
                    }
                    [only] if !has_comma => return Some(only),
                    _ => return Some(self.add(Form::Tuple(parts), self.since(start))),
                }
            }
            Token::OpenSquare => {
                self.bump();
                let list = self.bracketed(Parser::list)?;
                return Some(self.add(list, self.since(start)));
            }
            Token::Infix(Infix::BitOr) => {
                self.bump();
                let parameters = self.one_or_more(Parser::pattern)?;
                self.expect(token, "`,` or `|`")?;
                Form::Lambda(parameters, self.expression()?)
            }
            Token::If => self.conditional()?,
            Token::For => {
                self.bump();
                let indices = self.one_or_more(Parser::binder)?;
                self.expect(Token::In, "`,` or `in`")?;
                let shape = self.tuple_or_expression()?;
                Form::For {
                    indices,
                    shape,
                    body: if self.peek() == Token::Edge { self.edge()? } else { self.block()? },
                }
            }
            Token::Pipe | Token::Par | Token::Seq => {
                self.bump();
                let mut count = None;
                if token == Token::Par && self.eat(Token::Open) {
                    count = Some(self.bracketed(Parser::expression)?);
                    self.expect(Token::Close, "`)`")?;
                }
                let is_map = self.peek() == Token::Name && self.slice(self.here()) == "map";
                if !is_map && self.peek() != Token::For {
                    return self.unexpected("`for` or `map`");
                }
                Form::Marked {
                    is_parallel: token == Token::Par,
                    is_sequential: token == Token::Seq,
                    count,
                    body: self.suffixed()?,
                }
            }
            _ => return self.unexpected("a value"),
        };
        Some(self.add(form, start))
    }

    fn list(&mut self) -> Option<Form> {
        let element = self.expression()?;
        if !self.eat(Token::For) {
            return Some(Form::List(
                self.rest_of_list(Ids::from_slice(&[element]), Token::CloseSquare, Parser::expression)?.0,
            ));
        }
        let form = self.comprehension(element)?;
        self.expect(Token::CloseSquare, "`]`")?;
        Some(form)
    }

    /// What follows a `for` in a list. Each further `for` is a comprehension inside this one.
    fn comprehension(&mut self, element: Id) -> Option<Form> {
        let pattern = self.patterns()?;
        self.expect(Token::In, "`in`")?;
        let (source, start) = (self.expression()?, self.here());
        let is_joined = self.eat(Token::For);
        let inner = |parser: &mut Self| {
            let form = parser.comprehension(element)?;
            Some(parser.add(form, parser.since(start)))
        };
        let element = if is_joined { self.nested(inner)? } else { element };
        Some(Form::Comprehension { element, pattern, source, is_joined })
    }

    fn conditional(&mut self) -> Option<Form> {
        self.bump();
        let (condition, yes, before) = (self.expression()?, self.block()?, self.next);
        self.skip_line_ends();
        if !self.eat(Token::Else) {
            self.next = before;
            return self.unexpected("`else`, as an `if` always has a value");
        }
        Some(Form::If(
            condition,
            yes,
            if self.peek() == Token::If { self.nested(Parser::atom)? } else { self.block()? },
        ))
    }

    fn edge(&mut self) -> Option<Id> {
        let start = self.bump().1;
        let rules =
            [("zero", Rule::Zero), ("clamp", Rule::Clamp), ("wrap", Rule::Wrap), ("keep", Rule::Keep)];
        let Some((_, rule)) = rules.into_iter().find(|(word, _)| self.eat_word(word)) else {
            return self.unexpected("`zero`, `clamp`, `wrap` or `keep`");
        };
        let span = self.since(start);
        let filler = if rule == Rule::Keep && self.peek() == Token::Open { Some(self.atom()?) } else { None };
        let body = self.block()?;
        Some(self.add(Form::Edge { rule, filler, body }, span))
    }
}
