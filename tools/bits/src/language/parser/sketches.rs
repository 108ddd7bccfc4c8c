//! What only a `.tsl` file has.

use super::Parser;
use crate::Result;
use crate::language::syntax::{Command, Expression, Place, Statement, Transform};

pub fn sketch(text: &str) -> Result<Vec<Statement<'_>>> {
    Parser::run(text, Parser::sketch_command, |parser| parser.statements_before(""))
}

impl<'a> Parser<'a> {
    fn sketch_command(&mut self) -> Result<Option<Command<'a>>> {
        let (first, second) = (self.tokens.ahead(0), self.tokens.ahead(1));
        let is = |name: &str| first.eq_ignore_ascii_case(name);
        let command = if let Some((transform, _)) = Transform::ALL.into_iter().find(|(_, name)| is(name)) {
            self.tokens.take();
            self.tokens.expect("[")?;
            Command::Transform(transform, self.list("]", Self::expression)?, self.bracketed(Self::part)?)
        } else if is("shift") && second == "(" {
            self.tokens.take();
            self.bracketed(Self::shift)?
        } else if is("PermutFactor") {
            self.tokens.take();
            return Ok(Some(Command::PermutFactor(self.bracketed(Self::part)?, self.block()?)));
        } else if is("stage") && second == "{" {
            self.tokens.take();
            return Ok(Some(Command::Stage(self.block()?)));
        } else if first == "for" && self.tokens.ahead(3) == "in" {
            self.tokens.take();
            let (name, whole) = self.bracketed(|parser| {
                let name = parser.tokens.name()?;
                parser.tokens.take();
                Ok((name, parser.part()?))
            })?;
            return Ok(Some(Command::ForEach(name, whole, self.statement()?)));
        } else {
            return Ok(None);
        };
        self.tokens.expect(";").map(|()| Some(command))
    }

    fn part(&mut self) -> Result<Place<'a>> {
        match self.tokens.ahead(0) == "filter" || self.tokens.is_at_name() {
            true => self.place(),
            false => Err(self.tokens.expected("`filter`, or a part of it")),
        }
    }

    fn shift(&mut self) -> Result<Command<'a>> {
        let ranges = self.list("by", |parser| parser.joined(":", 3))?;
        Ok(Command::Shift(
            ranges,
            if self.tokens.eat("?") { Vec::new() } else { self.joined("||", usize::MAX)? },
        ))
    }

    fn joined(&mut self, separator: &str, most: usize) -> Result<Vec<Expression<'a>>> {
        let mut numbers = vec![self.operations(1)?];
        while numbers.len() < most && self.tokens.eat(separator) {
            numbers.push(self.operations(1)?);
        }
        Ok(numbers)
    }
}
