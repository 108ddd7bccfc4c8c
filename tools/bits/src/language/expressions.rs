//! Evaluates expressions at compile time.

use std::ops::RangeInclusive;
use std::rc::Rc;

use tybec_ir::nearest;

use super::machine::{Flow, Machine, Value, stray_jump, unknown};
use super::numbers::{Bit, Number};
use super::syntax::{Declaration, Expression, ExpressionKind, Place, Span, Type, Word};
use crate::matrix::Form;
use crate::{Error, Kind, Result, limits};

impl<'a> Machine<'a> {
    pub fn value(&mut self, expression: &'a Expression<'a>) -> Result<Value> {
        let at = &expression.at;
        let value = self.deeper(at, |machine| {
            Ok(Value::Number(match &expression.kind {
                ExpressionKind::Number(number) => Number::Known(*number),
                ExpressionKind::Place(place) => return machine.read(place),
                ExpressionKind::List(items) => {
                    let items = items.iter().map(|item| {
                        let value = machine.value(item)?;
                        machine.charge(value.footprint(), at).map(|()| value)
                    });
                    return Ok(Value::Array(Rc::new(items.collect::<Result<_>>()?)));
                }
                ExpressionKind::Call(name, arguments) => machine.call(name, arguments, at)?,
                ExpressionKind::Unary(operator, operand) => {
                    machine.number(operand)?.unary(operator.text, &operator.at)
                }
                ExpressionKind::Cast(Type::Bit, operand) => Number::Bit(machine.number(operand)?.bit(0)),
                ExpressionKind::Cast(Type::Int, operand) => machine.number(operand)?.as_int(),
                ExpressionKind::Chain(first, rest) => {
                    let first = machine.number(first)?;
                    rest.iter()
                        .try_fold(first, |left, (operator, right)| machine.apply(&left, operator, right))?
                }
                ExpressionKind::Choice(parts) => {
                    let condition = machine.number(&parts[0])?.is_not_zero(&parts[0].at);
                    machine.fork(&condition, at, |machine, holds| {
                        machine.number(&parts[2 - usize::from(holds)])
                    })?
                }
                ExpressionKind::Assign { place, operator, value, gives_old } => {
                    return machine
                        .assign(place, operator, value)
                        .map(|both| both[usize::from(!gives_old)].clone());
                }
            }))
        })?;
        self.charge(value.weight() - 1, at).map(|()| value)
    }

    pub fn number(&mut self, expression: &'a Expression<'a>) -> Result<Number> {
        as_number(self.value(expression)?, &expression.at)
    }

    pub fn known(&mut self, expression: &'a Expression<'a>, what: &str) -> Result<i64> {
        let number = self.number(expression)?;
        number.known().ok_or_else(|| unknown(&number, what, &expression.at))
    }

    pub fn within(
        &mut self,
        given: &'a Expression<'a>,
        what: &str,
        range: RangeInclusive<usize>,
    ) -> Result<usize> {
        let number = self.known(given, what)?;
        usize::try_from(number).ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let remedy = format!("it may be from {} to {}", range.start(), range.end());
            Error::new(given.at.clone(), format!("{what} is {number}"), remedy)
        })
    }

    /// Declares the `parameters` of `name` with values that are found first, for `run` to see beside the
    /// first `visible` variables.
    pub fn with_arguments<T>(
        &mut self,
        (name, arguments): (&Word, &'a [Expression<'a>]),
        parameters: &'a [Declaration<'a>],
        visible: usize,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        require_arguments(name, arguments, parameters.len())?;
        let values = arguments.iter().map(|argument| Ok((self.value(argument)?, &argument.at)));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.scoped(visible, |machine| {
            parameters.iter().zip(values).try_for_each(|(to, value)| machine.declare(to, Some(value)))?;
            run(machine)
        })
    }

    /// `value`, to be kept where `shape` is.
    pub(super) fn fitted(&mut self, value: Value, shape: &Value, ty: Type, at: &Span) -> Result<Value> {
        let (message, remedy) = match (value, shape) {
            (Value::Number(number), Value::Number(_)) => return typed(number, ty, at).map(Value::Number),
            (Value::Array(given), Value::Array(wanted)) if given.len() == wanted.len() => {
                self.charge(given.iter().map(Value::footprint).sum(), at)?;
                let fit = |(given, wanted): (&Value, _)| self.fitted(given.clone(), wanted, ty, at);
                return Ok(Value::Array(Rc::new(
                    given.iter().zip(&**wanted).map(fit).collect::<Result<_>>()?,
                )));
            }
            (Value::Array(given), Value::Array(wanted)) => {
                (format!("this has {} elements, for an array of {}", given.len(), wanted.len()), "count them")
            }
            (Value::Array(_), _) => ("this has an array where a number is needed".into(), "index it"),
            _ => ("this has a number where an array is needed".into(), "list the elements in `{ ... }`"),
        };
        Err(Error::new(at.clone(), message, remedy))
    }

    fn apply(&mut self, left: &Number, operator: &Word, right: &'a Expression<'a>) -> Result<Number> {
        let at = &operator.at;
        if let "&&" | "||" = operator.text {
            return self.fork(&left.is_not_zero(at), at, |machine, holds| {
                match holds == (operator.text == "||") {
                    true => Ok(Number::Bit(Bit::constant(holds))),
                    false => Ok(Number::Bit(machine.number(right)?.is_not_zero(at))),
                }
            });
        }
        let right = self.number(right)?;
        if left.known().and(right.known()).is_none() {
            let rounds = if operator.text == "*" { right.width() } else { 1 };
            self.charge(
                rounds * (4 * (left.weight() + right.weight()) + left.width().max(right.width())),
                at,
            )?;
        }
        left.binary(operator.text, &right, at)
    }

    fn find(&mut self, name: &Word) -> Result<usize> {
        let is_visible = |index: &usize| self.hidden.iter().all(|hidden| !hidden.contains(index));
        let names = self.variables.iter().map(|variable| variable.name.text);
        let found = names.clone().enumerate().rfind(|(index, text)| *text == name.text && is_visible(index));
        let (index, _) = found.ok_or_else(|| undeclared(name, "variable", names))?;
        self.charge((self.variables.len() - index + self.hidden.len()) / 16, &name.at).map(|()| index)
    }

    fn read(&mut self, place: &'a Place<'a>) -> Result<Value> {
        let index = self.find(&place.name)?;
        let mut value = self.variables[index].value.clone();
        for index in &place.indices {
            let (number, elements) = (self.number(index)?, elements(&value, &index.at)?);
            value = self.element(elements, &number, 0, &index.at)?;
        }
        Ok(value)
    }

    /// An index from the stream picks by each of its bits, from `from` up. That is linear if the table is.
    fn element(&mut self, elements: &[Value], index: &Number, from: usize, at: &Span) -> Result<Value> {
        let Some(free) =
            index.known().is_none().then(|| (from..).find(|&bit| index.bit(bit).known().is_none())).flatten()
        else {
            return Ok(elements[position(index.known().unwrap_or_default(), elements.len(), at)?].clone());
        };
        if index.width() > elements.len().next_power_of_two().ilog2() as usize {
            return Err(unknown(index, "an index that may be past the end", at));
        }
        let [set, clear] = [true, false].map(|value| {
            let settle = |(nth, bit)| if nth == free { Bit::constant(value) } else { bit };
            self.element(elements, &Number::of(index.bits().enumerate().map(settle)), free + 1, at)
        });
        let (condition, mut steps) = (index.bit(free), index.weight());
        let picked = set?.merged(&clear?, &mut steps, &|a, b| Number::select(&condition, a, b, at));
        self.charge(steps, at).map(|()| picked)
    }

    /// Returns the old value and the new.
    fn assign(
        &mut self,
        place: &'a Place<'a>,
        operator: &Word,
        given: &'a Expression<'a>,
    ) -> Result<[Value; 2]> {
        let (variable, mut path) = (self.find(&place.name)?, Vec::new());
        let (ty, mut old) = (self.variables[variable].ty, self.variables[variable].value.clone());
        for index in &place.indices {
            let elements = elements(&old, &index.at)?;
            let position = position(self.known(index, "the element to assign")?, elements.len(), &index.at)?;
            path.push(position);
            old = elements[position].clone();
        }
        let new = match operator.text {
            "" => self.value(given)?,
            _ => Value::Number(self.apply(&as_number(old.clone(), &place.name.at)?, operator, given)?),
        };
        let new = self.fitted(new, &old, ty, &given.at)?;
        let (mut slot, mut copied) = (&mut self.variables[variable].value, 0);
        for position in path {
            let Value::Array(elements) = slot else { unreachable!("a variable keeps its shape") };
            if Rc::strong_count(elements) > 1 {
                copied += elements.iter().map(Value::footprint).sum::<usize>();
            }
            copied += new.footprint();
            slot = &mut Rc::make_mut(elements)[position];
        }
        *slot = new.clone();
        self.charge(copied, &given.at).map(|()| [old, new])
    }

    fn call(&mut self, name: &Word, arguments: &'a [Expression<'a>], at: &Span) -> Result<Number> {
        if let "push" | "pop" | "peek" = name.text {
            return self.use_tape(name, arguments, at);
        }
        let (functions, visible) = self.functions;
        self.charge(functions.len() / 16, at)?;
        let Some(function) = functions.iter().find(|function| function.name.text == name.text) else {
            let names = functions.iter().map(|function| function.name.text);
            return Err(undeclared(name, "function", names.chain(["push", "pop", "peek"])));
        };
        let run = |machine: &mut Self| machine.run(&function.body, &mut ());
        match (self.with_arguments((name, arguments), &function.parameters, visible, run)?, function.result) {
            (Flow::Return(Some(number)), Some(ty)) => typed(number, ty, at),
            (Flow::Next | Flow::Return(None), None) => Ok(Number::Known(0)),
            (Flow::Break | Flow::Continue, _) => Err(stray_jump(&function.name.at)),
            _ => {
                let message = format!("`{}` does not return what its type says", name.text);
                Err(Error::new(function.name.at.clone(), message, "check each `return`"))
            }
        }
    }

    fn use_tape(&mut self, name: &Word, arguments: &'a [Expression<'a>], at: &Span) -> Result<Number> {
        require_arguments(name, arguments, usize::from(name.text != "pop"))?;
        let (pushed, ahead) = match name.text {
            "push" => (Some(typed(self.number(&arguments[0])?, Type::Bit, &arguments[0].at)?), 0),
            "peek" => (None, self.within(&arguments[0], "the place to peek at", 0..=limits::RATE)?),
            _ => (None, 0),
        };
        self.charge(pushed.as_ref().map_or(0, Number::footprint), at)?;
        let Some(tape) = &mut self.tape else {
            return Err(Error::new(
                at.clone(),
                format!("there is no stream to `{}` here", name.text),
                "move it into `work`",
            ));
        };
        if let Some(pushed) = pushed {
            tape.pushed.push(pushed.bit(0));
            let (what, remedy) = ("one firing pushes too many bits", "look for a loop that never ends");
            let is_over = tape.pushed.len() > limits::RATE;
            return if is_over { Err(limits::exceeded(at, what, limits::RATE, remedy)) } else { Ok(pushed) };
        }
        let index = tape.popped + ahead;
        if index >= tape.peek {
            let message =
                format!("this reads bit {} of a firing, and `work` declares only {}", index + 1, tape.peek);
            return Err(Error::new(at.clone(), message, format!("raise its `{}` rate", name.text)));
        }
        tape.popped += usize::from(name.text == "pop");
        Ok(Number::Bit(Bit::Linear(Form::input(index))))
    }
}

pub fn undeclared<'k>(name: &Word, kind: &str, known: impl Iterator<Item = &'k str>) -> Error {
    let remedy = nearest(name.text, known, "check its spelling, and where it is declared");
    Error::new(name.at.clone(), format!("there is no {kind} `{:.60}`", name.text), remedy)
        .of(Kind::UnknownName)
}

pub fn require_arguments(name: &Word, arguments: &[Expression], wanted: usize) -> Result<()> {
    let message =
        || format!("`{}` takes {wanted} in its brackets, and is given {}", name.text, arguments.len());
    if arguments.len() == wanted {
        Ok(())
    } else {
        Err(Error::new(name.at.clone(), message(), "count the arguments"))
    }
}

fn typed(number: Number, ty: Type, at: &Span) -> Result<Number> {
    match ty {
        Type::Int => Ok(number.as_int()),
        Type::Bit if number.width() <= 1 => Ok(Number::Bit(number.bit(0))),
        Type::Bit => {
            number.bits().try_for_each(|bit| bit.linear().map(drop))?;
            let value = number.known().map_or("may be more than 1".into(), |known| format!("is {known}"));
            Err(Error::new(
                at.clone(),
                format!("a bit is 0 or 1, and this {value}"),
                "take its lowest bit with `& 1`",
            ))
        }
    }
}

fn as_number(value: Value, at: &Span) -> Result<Number> {
    match value {
        Value::Number(number) => Ok(number),
        Value::Array(_) => {
            Err(Error::new(at.clone(), "this is an array, and a number is needed", "index it"))
        }
    }
}

fn elements<'v>(value: &'v Value, at: &Span) -> Result<&'v [Value]> {
    match value {
        Value::Array(elements) => Ok(elements),
        Value::Number(_) => Err(Error::new(at.clone(), "this indexes a number", "remove the index")),
    }
}

fn position(index: i64, size: usize, at: &Span) -> Result<usize> {
    usize::try_from(index).ok().filter(|&index| index < size).ok_or_else(|| {
        Error::new(
            at.clone(),
            format!("this index is {index}, in an array of {size}"),
            "indices count from 0",
        )
    })
}
