//! What only a `.str` file has.

use super::{Parser, type_named};
use crate::language::syntax::{
    Command, Declaration, File, Function, Statement, Stream, StreamKind, Word, Work,
};
use crate::{Error, Result};

const KINDS: [&str; 3] = ["filter", "pipeline", "splitjoin"];

pub fn file(text: &str) -> Result<File<'_>> {
    Parser::run(text, Parser::stream_command, Parser::file)
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Result<File<'a>> {
        let mut file = File { statics: Vec::new(), streams: Vec::new(), added: Vec::new() };
        while !self.tokens.ahead(0).is_empty() || file.streams.is_empty() {
            if self.tokens.eat("static") {
                file.statics.extend(self.members(false)?.0);
            } else if !self.tokens.eat(";") {
                let stream = self.stream(true)?;
                file.added.extend(self.added.drain(..).filter(|&name| name != stream.name.text));
                file.streams.push(stream);
            }
        }
        Ok(file)
    }

    fn stream(&mut self, is_named: bool) -> Result<Stream<'a>> {
        if self.tokens.ahead(1) == "->" {
            self.stream_type()?;
            self.tokens.take();
            self.stream_type()?;
        }
        if !KINDS.contains(&self.tokens.ahead(0)) {
            return Err(self.tokens.expected("`filter`, `pipeline` or `splitjoin`"));
        }
        let keyword = self.tokens.take();
        let (name, parameters) =
            if is_named { (self.tokens.name()?, self.parameters()?) } else { (keyword.clone(), Vec::new()) };
        let (body, kind) = match keyword.text {
            "pipeline" => (self.statements()?, StreamKind::Pipeline),
            "splitjoin" => (self.statements()?, StreamKind::SplitJoin),
            _ => match self.members(true)? {
                (body, Some(work), functions) => {
                    (body, StreamKind::Filter(Work { functions, ..work }.into()))
                }
                _ => {
                    return Err(Error::new(
                        name.at,
                        "this filter has no `work`",
                        "add `work push N pop M { ... }`",
                    ));
                }
            },
        };
        Ok(Stream { name, parameters, body, kind })
    }

    fn stream_type(&mut self) -> Result<()> {
        match self.tokens.take() {
            Word { text: "bit" | "void", .. } => Ok(()),
            Word { text, at } => {
                Err(Error::new(at, format!("this is a stream of `{text:.60}`"), "write `bit->bit`"))
            }
        }
    }

    fn parameters(&mut self) -> Result<Vec<Declaration<'a>>> {
        if self.tokens.eat("(") { self.list(")", Self::declaration) } else { Ok(Vec::new()) }
    }

    /// The fields, followed by the `init`; the `work`; and the functions.
    fn members(
        &mut self,
        is_filter: bool,
    ) -> Result<(Vec<Statement<'a>>, Option<Work<'a>>, Vec<Function<'a>>)> {
        let (mut fields, mut init, mut work, mut functions) = (Vec::new(), None, None, Vec::new());
        self.tokens.expect("{")?;
        while !self.tokens.eat("}") {
            let (first, at) = (self.tokens.ahead(0), self.tokens.here());
            let result = type_named(first);
            if init.is_none() && self.tokens.eat("init") {
                init = Some(self.block()?);
            } else if is_filter && work.is_none() && first == "work" {
                work = Some(self.work()?);
            } else if is_filter && (result.is_some() || first == "void") && self.tokens.ahead(2) == "(" {
                self.tokens.take();
                let (name, parameters) = (self.tokens.name()?, self.parameters()?);
                // A function may state its rates, but only those of `work` matter.
                functions.push(Function { name, result, parameters, body: self.rates_and_body()?.body });
            } else if result.is_some() || first == ";" {
                fields.push(Statement { at, kind: self.simple()? });
            } else {
                let what =
                    if is_filter { "a field, a function, one `init` or one `work`" } else { "a constant" };
                return Err(self.tokens.expected(what));
            }
        }
        fields.extend(init);
        Ok((fields, work, functions))
    }

    fn work(&mut self) -> Result<Work<'a>> {
        Ok(Work { at: self.tokens.take().at, ..self.rates_and_body()? })
    }

    fn rates_and_body(&mut self) -> Result<Work<'a>> {
        let mut rates = [None, None, None];
        while let Some(nth) = ["push", "pop", "peek"].iter().position(|&word| word == self.tokens.ahead(0)) {
            let Word { text, at } = self.tokens.take();
            if rates[nth].replace(self.expression()?).is_some() {
                return Err(Error::new(at, format!("`{text}` is given twice"), "remove one"));
            }
        }
        let [push, pop, peek] = rates;
        Ok(Work { at: self.tokens.here(), push, pop, peek, body: self.block()?, functions: Vec::new() })
    }

    fn stream_command(&mut self) -> Result<Option<Command<'a>>> {
        let command = if self.tokens.eat("add") {
            if self.tokens.ahead(1) == "->" || KINDS.contains(&self.tokens.ahead(0)) {
                return Ok(Some(Command::AddAnonymous(self.stream(false)?)));
            }
            let name = self.tokens.name()?;
            if self.tokens.eat("<") {
                self.stream_type()?;
                self.tokens.expect(">")?;
            }
            self.added.push(name.text);
            Command::Add(name, self.arguments()?)
        } else if self.tokens.eat("split") {
            match self.tokens.eat("duplicate") {
                true => self.arguments().map(|_| Command::Duplicate)?,
                false if self.tokens.eat("roundrobin") => Command::Split(self.arguments()?),
                false => return Err(self.tokens.expected("`duplicate` or `roundrobin`")),
            }
        } else if self.tokens.eat("join") {
            self.tokens.expect("roundrobin")?;
            Command::Join(self.arguments()?)
        } else {
            return Ok(None);
        };
        self.tokens.expect(";").map(|()| Some(command))
    }
}
