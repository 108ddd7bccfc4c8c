//! Runs a sketch's transformations on a filter.

mod conflict;
mod positions;
mod print;
mod solve;

use self::conflict::explain;
use self::solve::{Rule, Stage};
use crate::decomposition::{Part, Sketch};
use crate::filter::{Filter, periods_to_fill};
use crate::language::machine::{Host, Machine, Value, Variable};
use crate::language::numbers::Number;
use crate::language::parser;
use crate::language::syntax::{Command, Expression, Place, Span, Statement, Transform, Type, Word};
use crate::matrix::{Form, Matrix};
use crate::streams::too_large;
use crate::{Error, Kind, Result, limits};

struct Transformer<'f, 'a> {
    filter: &'f Filter,
    sketch: Sketch,
    /// What the loops over parts are at.
    aliases: Vec<(&'a str, Vec<usize>)>,
    solver_work: u64,
}

/// What the body of a `PermutFactor` has asked for so far.
struct Stages {
    inputs: usize,
    stages: Vec<Stage>,
    is_inside: bool,
}

impl Sketch {
    pub fn complete(text: &str, filter: &Filter) -> Result<Sketch> {
        let (statements, mut machine) = (parser::sketch(text)?, Machine::default());
        for (text, rate) in [("POP", filter.pop), ("PUSH", filter.push()), ("PEEK", filter.peek())] {
            let value = Value::Number(Number::Known(rate as i64));
            machine.variables.push(Variable { name: Word { text, at: 0..0 }, ty: Type::Int, value });
        }
        let Some(last) = statements.last() else {
            return Err(Error::new(0..0, "the sketch is empty", "`--emit tsl` prints one to start from"));
        };
        let sketch = Sketch { periods: 1, whole: Part::whole(filter.matrix.clone()) };
        let mut host = Transformer { filter, sketch, aliases: vec![("filter", Vec::new())], solver_work: 0 };
        machine.run_all(&statements, &mut host)?;
        let (pop, push) = (host.sketch.periods * filter.pop, host.sketch.periods * filter.push());
        let size = |stage: &Matrix| stage.ones() + stage.rows.len() / 4;
        let copies = periods_to_fill(8, pop, push);
        let fits = |chain: Vec<_>| chain.iter().map(size).sum::<usize>() * copies <= 4 * limits::ONES;
        if host.sketch.whole.chain().is_some_and(fits) {
            return Ok(host.sketch);
        }
        let limit = format!("{} stages and {} ones in all", limits::STAGES, 4 * limits::ONES);
        Err(limits::exceeded(
            &last.at,
            "the sketch makes too large a decomposition",
            limit,
            "split fewer parts",
        ))
    }
}

impl<'a> Host<'a> for Transformer<'_, 'a> {
    fn obey(&mut self, machine: &mut Machine<'a>, command: &'a Command<'a>, at: &Span) -> Result<()> {
        match command {
            Command::Transform(transform, sizes, place) => {
                self.transform(machine, *transform, sizes, place, at)
            }
            Command::PermutFactor(place, body) => self.factor(machine, place, body, at),
            Command::ForEach(name, place, body) => {
                let path = self.path(machine, place)?;
                (0..self.part(&path).parts.len().max(1)).try_for_each(|nth| {
                    self.require_part(&path, nth, &place.name.at)?;
                    self.aliases.push((name.text, [&path[..], &[nth]].concat()));
                    machine
                        .scoped(usize::MAX, |machine| machine.run_all(std::slice::from_ref(body), self))?;
                    self.aliases.pop();
                    Ok(())
                })
            }
            _ => Err(out_of_place(at)),
        }
    }
}

impl<'a> Transformer<'_, 'a> {
    fn part(&mut self, path: &[usize]) -> &mut Part {
        path.iter().fold(&mut self.sketch.whole, |part, &nth| &mut part.parts[nth])
    }

    fn require_part(&mut self, path: &[usize], nth: usize, at: &Span) -> Result<()> {
        let (message, remedy) = match self.part(path).parts.len() {
            0 => (format!("`{}` has no parts", print::name(path)), "split it first"),
            count if nth >= count => {
                (format!("`{}` has only {count} parts", print::name(path)), "they count from 1")
            }
            _ => return Ok(()),
        };
        Err(Error::new(at.clone(), message, remedy))
    }

    fn path(&mut self, machine: &mut Machine<'a>, place: &'a Place<'a>) -> Result<Vec<usize>> {
        let Some((_, path)) = self.aliases.iter().rfind(|alias| alias.0 == place.name.text) else {
            let (message, remedy) =
                ("there is no such part", "the whole is `filter`, and its first part `filter[1]`");
            return Err(Error::new(place.name.at.clone(), message, remedy).of(Kind::UnknownName));
        };
        let mut path = path.clone();
        for index in &place.indices {
            let nth = machine.within(index, "the number of a part", 1..=limits::RATE)? - 1;
            self.require_part(&path, nth, &index.at)?;
            path.push(nth);
        }
        Ok(path)
    }

    /// The path of a part that is still whole.
    fn target(&mut self, machine: &mut Machine<'a>, place: &'a Place<'a>) -> Result<Vec<usize>> {
        let (path, at) = (self.path(machine, place)?, &place.name.at);
        if self.part(&path).split.is_some() {
            let name = print::name(&path);
            let remedy = format!("transform one of its parts, such as `{name}[1]`");
            return Err(Error::new(at.clone(), format!("`{name}` is split already"), remedy));
        } else if path.len() == limits::SPLITS {
            return Err(limits::exceeded(at, "splits go too deep", limits::SPLITS, "use more stages in one"));
        }
        Ok(path)
    }

    fn transform(
        &mut self,
        machine: &mut Machine<'a>,
        transform: Transform,
        sizes: &'a [Expression<'a>],
        place: &'a Place<'a>,
        at: &Span,
    ) -> Result<()> {
        let path = self.target(machine, place)?;
        let sizes = sizes.iter().map(|size| machine.within(size, "this size", 1..=8 * limits::RATE));
        let [inputs, outputs] = match (transform, &sizes.collect::<Result<Vec<_>>>()?[..]) {
            (Transform::DiagSplit | Transform::RateSplit, &[inputs, outputs]) => [inputs, outputs],
            (_, &[size]) if transform != Transform::RateSplit => [size, size],
            _ => {
                let remedy = "`RateSplit` takes two, `DiagSplit` one or two, and the others one";
                return Err(Error::new(at.clone(), "this has the wrong number of sizes", remedy));
            }
        };
        if transform == Transform::Unroll {
            return self.unroll(machine, &path, inputs, at);
        }
        let matrix = &self.part(&path).matrix;
        let strays = |(row, form): (usize, &Form)| {
            Some((form.columns().find(|column| column / inputs != row / outputs)?, row))
        };
        let crossing =
            matrix.rows.iter().enumerate().find_map(strays).filter(|_| transform == Transform::DiagSplit);
        if let Some((from, to)) = crossing {
            let message = format!(
                "bit {} of `{}` goes to bit {}, in another block",
                from + 1,
                print::name(&path),
                to + 1
            );
            return Err(Error::new(
                at.clone(),
                message,
                "factor it first, so that one stage keeps to the blocks",
            ));
        }
        let copies = match transform {
            Transform::ColSplit => matrix.columns.div_ceil(inputs),
            Transform::RateSplit => inputs.max(outputs).div_ceil(inputs.min(outputs)),
            _ => 1,
        };
        machine.charge((copies + 1) * (8 * matrix.width() + matrix.ones()), at)?;
        *self.part(&path) = Part::split_by(matrix, transform, [inputs, outputs]);
        Ok(())
    }

    fn unroll(&mut self, machine: &mut Machine<'a>, path: &[usize], times: usize, at: &Span) -> Result<()> {
        let (filter, periods) = (self.filter, self.sketch.periods * times);
        if !path.is_empty() {
            return Err(Error::new(
                at.clone(),
                "only the whole filter can be unrolled",
                "unroll it before it is split",
            ));
        } else if periods * filter.pop.max(filter.push()) > 8 * limits::RATE
            || periods * filter.matrix.ones() > limits::ONES
        {
            return Err(too_large(at));
        }
        machine.charge(periods * (filter.push() + filter.matrix.ones()), at)?;
        self.sketch = Sketch { periods, whole: Part::whole(filter.unrolled(periods)) };
        Ok(())
    }

    fn factor(
        &mut self,
        machine: &mut Machine<'a>,
        place: &'a Place<'a>,
        body: &'a Statement<'a>,
        at: &Span,
    ) -> Result<()> {
        let path = self.target(machine, place)?;
        let (matrix, name) = (self.part(&path).matrix.clone(), print::name(&path));
        let ends = matrix.routes().map_err(|row| {
            let message =
                format!("`{name}` does more than move bits: its output {} mixes or repeats them", row + 1);
            Error::new(at.clone(), message, "split it first, by `RowSplit`, `ColSplit` or `RateSplit`")
        })?;
        let mut host = Stages { inputs: matrix.columns, stages: Vec::new(), is_inside: false };
        machine.run_all(std::slice::from_ref(body), &mut host)?;
        if host.stages.is_empty() {
            return Err(Error::new(at.clone(), "this has no stages", "add one: `stage { }` may do anything"));
        }
        machine.charge(host.stages.len() * 8 * matrix.width(), at)?;
        let width = matrix.width().next_power_of_two().max(64);
        let layers = solve::complete(&ends, &host.stages, width, &mut self.solver_work);
        *self.part(&path) =
            Part::staged(&matrix, &layers.map_err(|conflict| explain(conflict, &name, &host.stages))?);
        Ok(())
    }
}

impl<'a> Host<'a> for Stages {
    fn obey(&mut self, machine: &mut Machine<'a>, command: &'a Command<'a>, at: &Span) -> Result<()> {
        match (command, self.stages.last_mut().filter(|_| self.is_inside)) {
            (Command::Stage(body), None) => {
                if self.stages.len() == limits::STAGES {
                    return Err(limits::exceeded(
                        at,
                        "there are too many stages",
                        limits::STAGES,
                        "merge some",
                    ));
                }
                self.stages.push(Stage { at: at.clone(), rules: Vec::new() });
                self.is_inside = true;
                machine.run_all(std::slice::from_ref(body), self)?;
                self.is_inside = false;
            }
            (Command::Shift(ranges, amounts), Some(stage)) => {
                let mut bits = Vec::new();
                for range in ranges {
                    let mut number = |nth: usize, what| machine.within(&range[nth], what, 1..=1 << 30);
                    let (first, last) = (number(0, "this bit")?, number(range.len() - 1, "this bit")?);
                    let step = if range.len() == 3 { number(1, "this step")? } else { 1 };
                    if last < first {
                        let remedy = "write `FIRST:LAST`, or `FIRST:STEP:LAST`";
                        return Err(Error::new(
                            range[0].at.clone(),
                            format!("{first} to {last} is no range"),
                            remedy,
                        ));
                    }
                    // Bits past the end are as good as dropped, so that a sketch outlives a change of size.
                    let before = bits.len();
                    bits.extend((first - 1..last.min(self.inputs)).step_by(step));
                    machine.charge(8 + 4 * (bits.len() - before), at)?;
                }
                let amounts = amounts.iter().map(|amount| machine.known(amount, "an amount"));
                stage.rules.push(Rule { at: at.clone(), bits, amounts: amounts.collect::<Result<_>>()? });
            }
            _ => return Err(out_of_place(at)),
        }
        Ok(())
    }
}

fn out_of_place(at: &Span) -> Error {
    Error::new(
        at.clone(),
        "this is out of place",
        "a `PermutFactor` holds only stages, and a `stage` only shifts",
    )
}
