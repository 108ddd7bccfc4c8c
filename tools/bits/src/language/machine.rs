//! Runs statements at compile time.

use std::ops::Range;
use std::rc::Rc;

use super::numbers::{Bit, Number};
use super::syntax::{
    Command, Declaration, Expression, Function, Loop, Span, Statement, StatementKind, Type, Word,
};
use crate::{Error, Kind, Result, limits};

#[derive(Default)]
pub struct Machine<'a> {
    pub variables: Vec<Variable<'a>>,
    /// The variables of callers.
    pub hidden: Vec<Range<usize>>,
    /// Those of the filter that is running, and the end of the variables that they see.
    pub functions: (&'a [Function<'a>], usize),
    pub tape: Option<Tape>,
    steps: u64,
    depth: usize,
}

#[derive(Clone)]
pub struct Variable<'a> {
    pub name: Word<'a>,
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Number(Number),
    Array(Rc<Vec<Value>>),
}

/// One firing's view of its streams.
pub struct Tape {
    pub peek: usize,
    pub popped: usize,
    pub pushed: Vec<Bit>,
}

/// How a statement ends.
pub enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Number>),
}

/// What commands act on.
pub trait Host<'a> {
    fn obey(&mut self, _machine: &mut Machine<'a>, _command: &'a Command<'a>, at: &Span) -> Result<()> {
        Err(Error::new(at.clone(), "this cannot be done here", "it belongs in a pipeline or a split-join"))
    }
}

impl Host<'_> for () {}

impl<'a> Machine<'a> {
    pub fn charge(&mut self, steps: usize, at: &Span) -> Result<()> {
        self.steps += steps as u64;
        let (what, remedy) = ("evaluation takes too many steps", "look for a loop that never ends");
        if self.steps > limits::STEPS {
            Err(limits::exceeded(at, what, limits::STEPS, remedy))
        } else {
            Ok(())
        }
    }

    pub fn deeper<T>(&mut self, at: &Span, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.charge(1, at)?;
        if self.depth == limits::DEPTH {
            let remedy = "look for a stream or a function that uses itself with no end";
            return Err(limits::exceeded(at, "evaluation goes too deep", limits::DEPTH, remedy));
        }
        self.depth += 1;
        run(self).inspect(|_| self.depth -= 1)
    }

    /// What `run` declares ends with it, and it sees only the first `visible` variables from before.
    pub fn scoped<T>(&mut self, visible: usize, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (variables, hidden) = (self.variables.len(), self.hidden.len());
        self.hidden.extend((visible < variables).then_some(visible..variables));
        let result = run(self);
        self.variables.truncate(variables);
        self.hidden.truncate(hidden);
        result
    }

    /// Runs statements that nothing may jump out of. Their variables stay.
    pub fn run_all(&mut self, statements: &'a [Statement<'a>], host: &mut dyn Host<'a>) -> Result<()> {
        statements.iter().try_for_each(|statement| match self.run(statement, host)? {
            Flow::Next => Ok(()),
            _ => Err(stray_jump(&statement.at)),
        })
    }

    pub fn run(&mut self, statement: &'a Statement<'a>, host: &mut dyn Host<'a>) -> Result<Flow> {
        self.deeper(&statement.at, |machine| {
            match &statement.kind {
                StatementKind::Declare(declarations) => {
                    for declaration in declarations {
                        let value =
                            declaration.value.as_ref().map(|value| Ok((machine.value(value)?, &value.at)));
                        machine.declare(declaration, value.transpose()?)?;
                    }
                }
                StatementKind::Evaluate(all) => {
                    all.iter().try_for_each(|each| machine.value(each).map(drop))?
                }
                StatementKind::Block(statements) => return machine.block(statements, host),
                StatementKind::If(arms, otherwise) => {
                    return machine.choose(arms, otherwise.as_deref(), host);
                }
                StatementKind::Loop(repeated) => return machine.repeat(repeated, host),
                StatementKind::Break => return Ok(Flow::Break),
                StatementKind::Continue => return Ok(Flow::Continue),
                StatementKind::Return(value) => {
                    return Ok(Flow::Return(value.as_ref().map(|value| machine.number(value)).transpose()?));
                }
                StatementKind::Command(command) => host.obey(machine, command, &statement.at)?,
            }
            Ok(Flow::Next)
        })
    }

    /// With no value, it is all zeros.
    pub fn declare(&mut self, declaration: &'a Declaration<'a>, value: Option<(Value, &Span)>) -> Result<()> {
        let (Declaration { ty, name, .. }, mut elements) = (declaration, 1);
        let mut shape = Value::Number(Number::Known(0));
        for size in declaration.sizes.iter().rev() {
            let count = self.within(size, "the size of an array", 1..=limits::ELEMENTS)?;
            elements *= count;
            if elements > limits::ELEMENTS {
                return Err(limits::exceeded(
                    &name.at,
                    "this has too many elements",
                    limits::ELEMENTS,
                    "shrink it",
                ));
            }
            shape = Value::Array(vec![shape; count].into());
        }
        let (value, at) = value.unwrap_or((shape.clone(), &name.at));
        let value = self.fitted(value, &shape, *ty, at)?;
        self.variables.push(Variable { name: name.clone(), ty: *ty, value });
        Ok(())
    }

    /// Runs both ways, and leaves in each variable and on the tape whichever `condition` picks.
    pub(super) fn fork(
        &mut self,
        condition: &Bit,
        at: &Span,
        mut run: impl FnMut(&mut Self, bool) -> Result<Number>,
    ) -> Result<Number> {
        if let Some(holds) = condition.known() {
            return run(self, holds);
        }
        self.charge(self.variables.iter().map(|variable| variable.value.weight()).sum(), at)?;
        let before = self.variables.clone();
        let (popped, pushed) = self.tape.as_ref().map_or((0, 0), |tape| (tape.popped, tape.pushed.len()));
        let rewind = |machine: &mut Self| {
            let tape = machine.tape.as_mut().expect("only a firing has unknown bits");
            (std::mem::replace(&mut tape.popped, popped), tape.pushed.split_off(pushed))
        };
        let chosen = (run(self, true)?, rewind(self), std::mem::replace(&mut self.variables, before));
        let other = (run(self, false)?, rewind(self));
        let ((popped, chosen_bits), (other_popped, other_bits)) = (chosen.1, other.1);
        if (popped, chosen_bits.len()) != (other_popped, other_bits.len()) {
            condition.linear()?;
            let message = "this condition on the stream decides how many bits are pushed or popped";
            return Err(Error::new(at.clone(), message, "a linear filter has the same rates for all data")
                .of(Kind::NotLinear));
        }
        let select = |a: &Number, b: &Number| Number::select(condition, a, b, at);
        let mut steps = 0;
        for (variable, chosen) in self.variables.iter_mut().zip(chosen.2) {
            variable.value = chosen.value.merged(&variable.value, &mut steps, &select);
        }
        if let Some(tape) = &mut self.tape {
            let bits = chosen_bits.into_iter().zip(other_bits);
            tape.pushed.extend(bits.map(|(a, b)| select(&Number::Bit(a), &Number::Bit(b)).bit(0)));
            tape.popped = popped;
        }
        self.charge(steps, at).map(|()| select(&chosen.0, &other.0))
    }

    fn block(&mut self, statements: &'a [Statement<'a>], host: &mut dyn Host<'a>) -> Result<Flow> {
        self.scoped(usize::MAX, |machine| {
            let mut flows = statements.iter().map(|statement| machine.run(statement, host));
            flows.find(|flow| !matches!(flow, Ok(Flow::Next))).unwrap_or(Ok(Flow::Next))
        })
    }

    fn choose(
        &mut self,
        arms: &'a [(Expression<'a>, Statement<'a>)],
        otherwise: Option<&'a Statement<'a>>,
        host: &mut dyn Host<'a>,
    ) -> Result<Flow> {
        for (nth, (test, body)) in arms.iter().enumerate() {
            let (condition, body) = (self.number(test)?.is_not_zero(&test.at), std::slice::from_ref(body));
            match condition.known() {
                Some(true) => return self.block(body, host),
                Some(false) => continue,
                None => {}
            }
            let either = |machine: &mut Self, holds| {
                let rest = |machine: &mut Self| machine.choose(&arms[nth + 1..], otherwise, host);
                match if holds { machine.block(body, &mut ()) } else { machine.deeper(&test.at, rest) }? {
                    Flow::Next => Ok(Number::Known(0)),
                    _ => Err(unknown(&Number::Bit(condition.clone()), "whether to jump", &test.at)),
                }
            };
            return self.fork(&condition, &test.at, either).map(|_| Flow::Next);
        }
        self.block(otherwise.map_or(&[], std::slice::from_ref), host)
    }

    fn repeat(&mut self, repeated: &'a Loop<'a>, host: &mut dyn Host<'a>) -> Result<Flow> {
        let mut tests = repeated.tests_first;
        loop {
            if let Some(condition) = repeated.condition.as_ref().filter(|_| tests)
                && self.known(condition, "the condition of a loop")? == 0
            {
                return Ok(Flow::Next);
            }
            match self.block(std::slice::from_ref(&repeated.body), host)? {
                Flow::Next | Flow::Continue => tests = true,
                Flow::Break => return Ok(Flow::Next),
                returned => return Ok(returned),
            }
            repeated.steps.iter().try_for_each(|step| self.value(step).map(drop))?;
        }
    }
}

impl Value {
    /// The steps that it takes to copy.
    pub fn weight(&self) -> usize {
        if let Value::Number(number) = self { 1 + number.weight() } else { 1 }
    }

    /// The steps that it takes to keep in an array.
    pub fn footprint(&self) -> usize {
        if let Value::Number(number) = self { number.footprint() } else { Number::Known(0).footprint() }
    }

    /// Combines the elements in which two values of one shape differ, and counts the `steps` that this takes.
    pub fn merged(
        &self,
        other: &Value,
        steps: &mut usize,
        merge: &impl Fn(&Number, &Number) -> Number,
    ) -> Value {
        *steps += self.footprint();
        match (self, other) {
            (Value::Number(a), Value::Number(b)) if a != b => {
                *steps += a.width().max(b.width()) + b.footprint();
                Value::Number(merge(a, b))
            }
            (Value::Array(a), Value::Array(b)) if !Rc::ptr_eq(a, b) => {
                Value::Array(Rc::new(a.iter().zip(&**b).map(|(a, b)| a.merged(b, steps, merge)).collect()))
            }
            _ => self.clone(),
        }
    }
}

pub fn stray_jump(at: &Span) -> Error {
    Error::new(at.clone(), "a `break`, `continue` or `return` in this has nothing to leave", "remove it")
}

/// For a number that must be known, and is not.
pub(super) fn unknown(number: &Number, what: &str, at: &Span) -> Error {
    let state = number.bits().find(|bit| matches!(bit, Bit::State(_))).and_then(|bit| bit.linear().err());
    state.map(|fault| fault.with(at.clone(), "it is used here")).unwrap_or_else(|| {
        let message = format!("{what} depends on the stream, which makes the filter non-linear");
        Error::new(at.clone(), message, "use only constants, parameters and counters here")
            .of(Kind::NotLinear)
    })
}
