//! From a StreamIt program to the one filter that it amounts to.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::filter::{Filter, Misfit, Splitter};
use crate::language::expressions::{require_arguments, undeclared};
use crate::language::machine::{Flow, Host, Machine, Tape, Value, stray_jump};
use crate::language::numbers::Number;
use crate::language::parser;
use crate::language::syntax::{Command, Expression, File, Span, Stream, StreamKind, Type, Work};
use crate::matrix::Matrix;
use crate::{Error, Result, limits};

#[derive(Clone, Copy)]
struct Library<'l, 'a> {
    streams: &'l FxHashMap<&'a str, &'a Stream<'a>>,
    /// The variables of the `static` blocks.
    statics: usize,
}

/// What the body of a pipeline or a split-join has asked for so far.
struct Assembly<'l, 'a> {
    library: Library<'l, 'a>,
    is_pipeline: bool,
    children: Vec<(Filter, Span)>,
    splitter: Option<(Splitter, Span)>,
    joiner: Option<(Vec<usize>, Span)>,
}

impl Filter {
    /// The stream that no other adds. Of several, the one that is like the first of `names` that fits any.
    /// `defines` give its parameters.
    pub fn parse(text: &str, names: &[&str], defines: &[(&str, i64)]) -> Result<Filter> {
        let (file, mut streams) = (parser::file(text)?, FxHashMap::default());
        for stream in &file.streams {
            if let Some(first) = streams.insert(stream.name.text, stream) {
                let message = format!("`{}` is defined twice", stream.name.text);
                let fault = Error::new(stream.name.at.clone(), message, "rename one");
                return Err(fault.with(first.name.at.clone(), "the first is here"));
            }
        }
        let (top, mut machine) = (top(&file, names)?, Machine::default());
        machine.run_all(&file.statics, &mut ())?;
        let library = Library { streams: &streams, statics: machine.variables.len() };
        define(&mut machine, top, defines)?;
        let (filter, at) = (library.instantiate(&mut machine, top)?, &top.name.at);
        if filter.pop == 0 || filter.push() == 0 || filter.ready[0] == 0 {
            let message =
                format!("`{}` pops {} bits and pushes {}", top.name.text, filter.pop, filter.push());
            return Err(Error::new(
                at.clone(),
                message,
                "the whole program must make its output from its input",
            ));
        } else if filter.matrix.ones() * filter.periods_to_fill(8) > limits::ONES {
            return Err(too_large(at));
        }
        Ok(Filter { name: top.name.text.into(), ..filter })
    }
}

fn top<'a>(file: &'a File<'a>, names: &[&str]) -> Result<&'a Stream<'a>> {
    let added: FxHashSet<&str> = file.added.iter().copied().collect();
    let roots: Vec<&Stream> =
        file.streams.iter().filter(|stream| !added.contains(stream.name.text)).collect();
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let named = |name: &&str| roots.iter().find(|root| plain(root.name.text) == plain(name));
    match (&roots[..], names.iter().find_map(named)) {
        ([top], _) | (_, Some(top)) => Ok(top),
        ([], _) => Ok(&file.streams[file.streams.len() - 1]),
        ([first, second, ..], _) => {
            let message =
                format!("either `{}` or `{}` could be the program", first.name.text, second.name.text);
            let remedy = "choose with `--top NAME`, name the file after one, or add both to a pipeline";
            Err(Error::new(second.name.at.clone(), message, remedy)
                .with(first.name.at.clone(), "nor is this added"))
        }
    }
}

fn define<'a>(machine: &mut Machine<'a>, top: &'a Stream<'a>, defines: &[(&str, i64)]) -> Result<()> {
    let is_stray = |define: &&(&str, i64)| top.parameters.iter().all(|known| known.name.text != define.0);
    if let Some((name, _)) = defines.iter().find(is_stray) {
        let message = format!("`{}` has no parameter `{name}`", top.name.text);
        return Err(Error::new(top.name.at.clone(), message, "`-D` sets only those"));
    }
    top.parameters.iter().try_for_each(|parameter| {
        let (name, at) = (parameter.name.text, &parameter.name.at);
        let value = match (defines.iter().rfind(|define| define.0 == name), &parameter.value) {
            (Some(&(_, number)), _) => Value::Number(Number::Known(number)),
            (None, Some(default)) => machine.value(default)?,
            (None, None) => {
                let remedy = format!("add `-D {name}=NUMBER`, or a pipeline that adds `{}`", top.name.text);
                return Err(Error::new(at.clone(), format!("nothing gives `{name}` a value"), remedy));
            }
        };
        machine.declare(parameter, Some((value, at)))
    })
}

impl<'a> Library<'_, 'a> {
    /// Its parameters are declared already.
    fn instantiate(self, machine: &mut Machine<'a>, stream: &'a Stream<'a>) -> Result<Filter> {
        let (at, is_pipeline) = (&stream.name.at, matches!(stream.kind, StreamKind::Pipeline));
        if let StreamKind::Filter(work) = &stream.kind {
            for member in &stream.body {
                machine.functions = (&work.functions, machine.variables.len());
                machine.run_all(std::slice::from_ref(member), &mut ())?;
            }
            machine.functions = (&work.functions, machine.variables.len());
            return steady_firing(machine, work).inspect(|_| machine.functions = (&[], 0));
        }
        let mut assembly =
            Assembly { library: self, is_pipeline, children: Vec::new(), splitter: None, joiner: None };
        machine.run_all(&stream.body, &mut assembly)?;
        match (assembly.children.is_empty(), is_pipeline) {
            (true, _) => {
                Err(Error::new(at.clone(), "this adds no stream", "use `add Identity<bit>;` to pass bits on"))
            }
            (false, true) => Ok(assembly.children.remove(0).0),
            (false, false) => assembly.split_join(at),
        }
    }
}

/// A field that `work` changes is taken to hold anything, and so may serve only as scratch.
fn steady_firing<'a>(machine: &mut Machine<'a>, work: &'a Work<'a>) -> Result<Filter> {
    let mut rate = |given: &'a Option<Expression<'a>>| {
        given.as_ref().map_or(Ok(0), |given| machine.within(given, "this rate", 0..=limits::RATE))
    };
    let (push, pop, peek) = (rate(&work.push)?, rate(&work.pop)?, rate(&work.peek)?);
    let outer = machine.variables.clone();
    loop {
        let (before, mut steps) = (machine.variables.clone(), 0);
        let filter = fire(machine, work, push, pop, if pop == 0 { 0 } else { peek.max(pop) })?;
        let is_steady = std::cell::Cell::new(true);
        for (field, before) in machine.variables.iter_mut().zip(before) {
            let state = || Number::state(&field.name.at, if field.ty == Type::Bit { 1 } else { 64 });
            let forget = |old: &Number, _: &Number| {
                is_steady.set(is_steady.get() && *old == state());
                state()
            };
            field.value = before.value.merged(&field.value, &mut steps, &forget);
        }
        machine.charge(steps, &work.at)?;
        if is_steady.get() {
            machine.variables = outer;
            return Ok(filter);
        }
    }
}

fn fire<'a>(
    machine: &mut Machine<'a>,
    work: &'a Work<'a>,
    push: usize,
    pop: usize,
    peek: usize,
) -> Result<Filter> {
    machine.tape = Some(Tape { peek, popped: 0, pushed: Vec::new() });
    if let Flow::Break | Flow::Continue = machine.run(&work.body, &mut ())? {
        return Err(stray_jump(&work.at));
    }
    let Tape { popped, pushed, .. } = machine.tape.take().expect("nothing else takes the tape");
    for (word, given, declared, done) in
        [("push", &work.push, push, pushed.len()), ("pop", &work.pop, pop, popped)]
    {
        if declared != done {
            let message =
                format!("`work` declares `{word} {declared}`, but a firing calls `{word}` {done} times");
            let at = given.as_ref().map_or(&work.at, |given| &given.at);
            return Err(Error::new(at.clone(), message, "make the two agree"));
        }
    }
    let rows = pushed.iter().map(|bit| bit.linear().cloned()).collect::<Result<_>>()?;
    let matrix = Matrix { columns: peek, rows };
    if matrix.ones() > limits::ONES { Err(too_large(&work.at)) } else { Ok(Filter::new(pop, matrix)) }
}

impl<'a> Host<'a> for Assembly<'_, 'a> {
    fn obey(&mut self, machine: &mut Machine<'a>, command: &'a Command<'a>, at: &Span) -> Result<()> {
        let mut weights = |given: &'a [Expression<'a>]| {
            given
                .iter()
                .map(|weight| machine.within(weight, "this weight", 0..=limits::RATE))
                .collect::<Result<_>>()
        };
        let may_split = !self.is_pipeline && self.splitter.is_none();
        let is_open = self.is_pipeline || (self.splitter.is_some() && self.joiner.is_none());
        match command {
            Command::Duplicate if may_split => self.splitter = Some((Splitter::Duplicate, at.clone())),
            Command::Split(given) if may_split => {
                self.splitter = Some((Splitter::RoundRobin(weights(given)?), at.clone()));
            }
            Command::Join(given) if is_open && !self.is_pipeline => {
                self.joiner = Some((weights(given)?, at.clone()))
            }
            Command::AddAnonymous(stream) if is_open => {
                let child =
                    machine.scoped(usize::MAX, |machine| self.library.instantiate(machine, stream))?;
                self.add(machine, child, at)?;
            }
            Command::Add(name, arguments) if is_open => {
                let Library { streams, statics } = self.library;
                let child = match streams.get(name.text) {
                    Some(stream) => {
                        let run = |machine: &mut _| self.library.instantiate(machine, stream);
                        let child =
                            machine.with_arguments((name, arguments), &stream.parameters, statics, run);
                        child.map_err(|error| error.with(name.at.clone(), "in the stream added here"))?
                    }
                    None if name.text == "Identity" => {
                        require_arguments(name, arguments, 0).map(|()| Filter::new(1, Matrix::identity(1)))?
                    }
                    None => {
                        return Err(undeclared(name, "stream", streams.keys().copied().chain(["Identity"])));
                    }
                };
                self.add(machine, child, &name.at)?;
            }
            _ => return Err(Error::new(at.clone(), "this is out of place", ORDER)),
        }
        Ok(())
    }
}

const ORDER: &str =
    "a split-join has one `split`, then each `add`, then one `join`; a pipeline has only `add`";

impl<'a> Assembly<'_, 'a> {
    /// A pipeline is multiplied out as it grows.
    fn add(&mut self, machine: &mut Machine<'a>, mut child: Filter, at: &Span) -> Result<()> {
        if let Some((before, _)) = self.children.pop_if(|_| self.is_pipeline) {
            let (given, taken, terms) =
                (before.push(), child.pop, before.matrix.ones() / before.push().max(1));
            machine.charge(terms * child.matrix.ones() / 4, at)?;
            child = before.then(&child).map_err(|misfit| match misfit {
                Misfit::TooLarge => too_large(at),
                Misfit::Rate(_) => {
                    let message = format!("this pops {taken} bits, after a stream that pushes {given}");
                    Error::new(at.clone(), message, "bits must flow between the streams of a pipeline")
                }
            })?;
        }
        machine.charge(8 + 2 * child.push() + child.matrix.ones(), at)?;
        self.children.push((child, at.clone()));
        Ok(())
    }

    fn split_join(self, at: &Span) -> Result<Filter> {
        let (Some((splitter, split_at)), Some((weights, join_at))) = (self.splitter, self.joiner) else {
            return Err(Error::new(at.clone(), "this split-join has no `join`", ORDER));
        };
        let (branches, places): (Vec<Filter>, Vec<Span>) = self.children.into_iter().unzip();
        let for_each = |weights: Vec<usize>, at: Span| match weights[..] {
            [] | [_] => Ok(vec![weights.first().copied().unwrap_or(1); branches.len()]),
            _ if weights.len() == branches.len() => Ok(weights),
            _ => {
                let message = format!("this has {} weights, for {} branches", weights.len(), branches.len());
                Err(Error::new(at, message, "give one for each, or one for all"))
            }
        };
        let splitter = match splitter {
            Splitter::RoundRobin(shares) => Splitter::RoundRobin(for_each(shares, split_at)?),
            duplicate => duplicate,
        };
        Filter::beside(&splitter, &branches, &for_each(weights, join_at.clone())?).map_err(|misfit| {
            let Misfit::Rate(nth) = misfit else { return too_large(at) };
            let (pop, push) = (branches[nth].pop, branches[nth].push());
            let message =
                format!("branch {}, which pops {pop} and pushes {push}, does not keep pace", nth + 1);
            let remedy = "the weights of `join` must be in the ratio of what the branches push";
            Error::new(places[nth].clone(), message, remedy).with(join_at, "it is joined here")
        })
    }
}

pub fn too_large(at: &Span) -> Error {
    let limit = format!("{} bits a period and {} ones in whole bytes", limits::RATE, limits::ONES);
    limits::exceeded(at, "the matrix is too large", limit, "compile the parts one by one")
}
