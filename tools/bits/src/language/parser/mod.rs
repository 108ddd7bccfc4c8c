//! Statements and expressions.

mod sketches;
mod streams;

use std::rc::Rc;

pub use self::sketches::sketch;
pub use self::streams::file;
use super::syntax::{
    Command, Declaration, Expression, ExpressionKind, Loop, Place, Span, Statement, StatementKind, Type, Word,
};
use super::tokens::Tokens;
use crate::{Error, Kind, Result};

/// From the loosest to the tightest, as in C.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Parses a statement that only one language has, if it comes next.
type CommandParser<'a> = fn(&mut Parser<'a>) -> Result<Option<Command<'a>>>;

struct Parser<'a> {
    tokens: Tokens<'a>,
    command: CommandParser<'a>,
    added: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn run<T>(text: &'a str, command: CommandParser<'a>, parse: fn(&mut Self) -> Result<T>) -> Result<T> {
        let parsed =
            Tokens::new(text).and_then(|tokens| parse(&mut Parser { tokens, command, added: Vec::new() }));
        parsed.map_err(|error| error.of(Kind::Syntax))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.tokens.enter()?;
        parse(self).inspect(|_| self.tokens.leave())
    }

    /// Items with commas between them, and then `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.tokens.ahead(0) != close {
            items.push(item(self)?);
            if !self.tokens.eat(",") {
                break;
            }
        }
        self.tokens.expect(close).map(|()| items)
    }

    /// Those in round brackets, if any come next.
    fn arguments(&mut self) -> Result<Vec<Expression<'a>>> {
        if self.tokens.eat("(") { self.list(")", Self::expression) } else { Ok(Vec::new()) }
    }

    fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.tokens.expect("(")?;
        let inside = parse(self)?;
        self.tokens.expect(")").map(|()| inside)
    }

    fn statements(&mut self) -> Result<Vec<Statement<'a>>> {
        self.tokens.expect("{")?;
        self.statements_before("}")
    }

    fn statements_before(&mut self, close: &str) -> Result<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while ![close, ""].contains(&self.tokens.ahead(0)) {
            statements.push(self.statement()?);
        }
        self.tokens.expect(close).map(|()| statements)
    }

    fn block(&mut self) -> Result<Statement<'a>> {
        Ok(Statement { at: self.tokens.here(), kind: StatementKind::Block(self.statements()?) })
    }

    fn statement(&mut self) -> Result<Statement<'a>> {
        Ok(Statement { at: self.tokens.here(), kind: self.nested(Self::statement_kind)? })
    }

    fn statement_kind(&mut self) -> Result<StatementKind<'a>> {
        if let Some(command) = (self.command)(self)? {
            return Ok(StatementKind::Command(command.into()));
        }
        let kind = match self.tokens.ahead(0) {
            "{" => return Ok(self.block()?.kind),
            "if" => return self.conditional(),
            "for" | "while" | "do" => return self.repetition(),
            _ if self.tokens.eat("break") => StatementKind::Break,
            _ if self.tokens.eat("continue") => StatementKind::Continue,
            _ if self.tokens.eat("return") => StatementKind::Return(self.expression_before(";")?),
            _ => return self.simple(),
        };
        self.tokens.expect(";").map(|()| kind)
    }

    /// Declarations or expressions, up to a semicolon.
    fn simple(&mut self) -> Result<StatementKind<'a>> {
        if type_named(self.tokens.ahead(0)).is_none() {
            return Ok(StatementKind::Evaluate(self.list(";", Self::expression)?));
        }
        let (ty, sizes) = self.ty()?;
        Ok(StatementKind::Declare(self.list(";", |parser| parser.declared(ty, sizes.clone()))?))
    }

    fn ty(&mut self) -> Result<(Type, Rc<[Expression<'a>]>)> {
        let ty = type_named(self.tokens.ahead(0)).ok_or_else(|| self.tokens.expected("`bit` or `int`"))?;
        self.tokens.take();
        Ok((ty, self.indices()?.into()))
    }

    fn declaration(&mut self) -> Result<Declaration<'a>> {
        let (ty, sizes) = self.ty()?;
        self.declared(ty, sizes)
    }

    /// The sizes may follow the name, as in C.
    fn declared(&mut self, ty: Type, sizes: Rc<[Expression<'a>]>) -> Result<Declaration<'a>> {
        let name = self.tokens.name()?;
        let sizes = if sizes.is_empty() { self.indices()?.into() } else { sizes };
        let value = self.tokens.eat("=").then(|| self.expression()).transpose()?;
        Ok(Declaration { ty, sizes, name, value })
    }

    fn conditional(&mut self) -> Result<StatementKind<'a>> {
        let mut arms = Vec::new();
        while self.tokens.eat("if") {
            arms.push((self.bracketed(Self::expression)?, self.statement()?));
            if !self.tokens.eat("else") {
                return Ok(StatementKind::If(arms, None));
            }
        }
        Ok(StatementKind::If(arms, Some(self.statement()?.into())))
    }

    fn repetition(&mut self) -> Result<StatementKind<'a>> {
        let Word { text: keyword, at } = self.tokens.take();
        let (mut block, mut steps) = (Vec::new(), Vec::new());
        let (condition, body) = match keyword {
            "while" => (Some(self.bracketed(Self::expression)?), self.statement()?),
            "do" => {
                let body = self.statement()?;
                self.tokens.expect("while")?;
                (Some(self.bracketed(Self::expression)?), body)
            }
            _ => {
                self.tokens.expect("(")?;
                block.push(Statement { at: self.tokens.here(), kind: self.simple()? });
                let condition = self.expression_before(";")?;
                self.tokens.expect(";")?;
                steps = self.list(")", Self::expression)?;
                (condition, self.statement()?)
            }
        };
        if keyword == "do" {
            self.tokens.expect(";")?;
        }
        let repeated = Loop { condition, steps, body, tests_first: keyword != "do" };
        block.push(Statement { at, kind: StatementKind::Loop(repeated.into()) });
        Ok(StatementKind::Block(block))
    }

    fn expression_before(&mut self, end: &str) -> Result<Option<Expression<'a>>> {
        (self.tokens.ahead(0) != end).then(|| self.expression()).transpose()
    }

    fn expression(&mut self) -> Result<Expression<'a>> {
        self.nested(|parser| {
            let first = parser.operations(0)?;
            let (start, next) = (first.at.clone(), parser.tokens.ahead(0));
            if parser.tokens.eat("?") {
                let chosen = parser.expression()?;
                parser.tokens.expect(":")?;
                let kind = ExpressionKind::Choice([first, chosen, parser.expression()?].into());
                return Ok(parser.spanning(&start, kind));
            }
            let Some(text) = next.strip_suffix('=') else { return Ok(first) };
            let (operator, value) = (Word { text, ..parser.tokens.take() }, parser.expression()?);
            Ok(parser.spanning(&start, assignment(first, operator, value, false)?))
        })
    }

    /// With operators of this level in `OPERATORS`, and tighter ones.
    fn operations(&mut self, loosest: usize) -> Result<Expression<'a>> {
        let (first, mut rest) = (self.operand()?, Vec::new());
        let level = |text| OPERATORS.iter().position(|level| level.contains(&text));
        while let Some(level) = level(self.tokens.ahead(0)).filter(|&level| level >= loosest) {
            rest.push((self.tokens.take(), self.nested(|parser| parser.operations(level + 1))?));
        }
        let start = first.at.clone();
        Ok(if rest.is_empty() {
            first
        } else {
            self.spanning(&start, ExpressionKind::Chain(first.into(), rest))
        })
    }

    fn operand(&mut self) -> Result<Expression<'a>> {
        let start = self.tokens.here();
        let kind = match self.tokens.ahead(0) {
            "-" | "+" | "~" | "!" => {
                ExpressionKind::Unary(self.tokens.take(), self.nested(Self::operand)?.into())
            }
            "++" | "--" => {
                let operator = self.tokens.take();
                step(self.nested(Self::operand)?, operator, false)?
            }
            "(" if let Some(ty) = type_named(self.tokens.ahead(1)) => {
                self.bracketed(|parser| Ok(parser.tokens.take()))?;
                ExpressionKind::Cast(ty, self.nested(Self::operand)?.into())
            }
            "(" => self.bracketed(Self::expression)?.kind,
            "true" | "false" => ExpressionKind::Number((self.tokens.take().text == "true").into()),
            text if text.starts_with(|c: char| c.is_ascii_digit()) => {
                ExpressionKind::Number(self.tokens.number()?)
            }
            _ if self.tokens.eat("{") => ExpressionKind::List(self.list("}", Self::expression)?),
            _ if !self.tokens.is_at_name() => return Err(self.tokens.expected("a value")),
            _ if self.tokens.ahead(1) == "(" => ExpressionKind::Call(self.tokens.take(), self.arguments()?),
            _ => ExpressionKind::Place(self.place()?),
        };
        let operand = self.spanning(&start, kind);
        if !["++", "--"].contains(&self.tokens.ahead(0)) {
            return Ok(operand);
        }
        let kind = step(operand, self.tokens.take(), true)?;
        Ok(self.spanning(&start, kind))
    }

    fn place(&mut self) -> Result<Place<'a>> {
        Ok(Place { name: self.tokens.take(), indices: self.indices()? })
    }

    fn indices(&mut self) -> Result<Vec<Expression<'a>>> {
        let mut indices = Vec::new();
        while self.tokens.eat("[") {
            // An array of many dimensions is as deep as they are many.
            self.tokens.enter()?;
            indices.push(self.expression()?);
            self.tokens.expect("]")?;
        }
        indices.iter().for_each(|_| self.tokens.leave());
        Ok(indices)
    }

    fn spanning(&self, start: &Span, kind: ExpressionKind<'a>) -> Expression<'a> {
        Expression { at: self.tokens.since(start), kind }
    }
}

fn type_named(text: &str) -> Option<Type> {
    match text {
        "bit" | "boolean" => Some(Type::Bit),
        "int" => Some(Type::Int),
        _ => None,
    }
}

fn step<'a>(
    target: Expression<'a>,
    Word { text, at }: Word<'a>,
    gives_old: bool,
) -> Result<ExpressionKind<'a>> {
    let one = Expression { at: at.clone(), kind: ExpressionKind::Number(1) };
    assignment(target, Word { text: &text[1..], at }, one, gives_old)
}

fn assignment<'a>(
    target: Expression<'a>,
    operator: Word<'a>,
    value: Expression<'a>,
    gives_old: bool,
) -> Result<ExpressionKind<'a>> {
    match target.kind {
        ExpressionKind::Place(place) => {
            Ok(ExpressionKind::Assign { place, operator, value: value.into(), gives_old })
        }
        _ => Err(Error::new(target.at, "this cannot be assigned to", "name a variable or an element")),
    }
}
