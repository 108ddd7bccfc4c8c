//! What a caller needs to know of a function.
//!
//! A parameter is an output if the body assigns it, perhaps through a call, so this follows the call graph.

use rustc_hash::{FxHashMap, FxHashSet};
use tybec_ir::{Components, Type, Value};

use crate::parse::{Function, functions, is_incomplete, skipped_functions};
use crate::syntax::{Form, Symbol, Syntax, Term};
use crate::{Db, Program, nearest};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub ty: Option<Type>,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    In,
    /// An error elsewhere hides whether it is assigned.
    Unknown,
    Out,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Known(Vec<Parameter>),
    /// It leads back to the caller.
    Recursive,
    Missing {
        remedy: String,
    },
    /// An error elsewhere hides what it is.
    Unknown,
}

#[derive(Debug, PartialEq)]
pub struct CallGraph {
    /// Positions in [`functions`]. Of two with one name, the first counts.
    pub by_name: FxHashMap<String, usize>,
    /// Every function after those that it calls.
    pub order: Vec<usize>,
    component: Vec<usize>,
    signatures: Vec<Option<Vec<Parameter>>>,
}

/// The functions that `function` calls. Checking reads only this, so an edit elsewhere rarely reaches it.
#[salsa::tracked]
pub fn callees<'db>(db: &'db dyn Db, function: Function<'db>) -> FxHashMap<Symbol, Callee> {
    let (program, syntax) = (function.program(db), function.syntax(db));
    let graph = call_graph(db, program);
    let own = graph.by_name.get(&syntax.name).map(|&own| graph.component[own]);
    let describe = |name: &str| match graph.by_name.get(name) {
        Some(&callee) if Some(graph.component[callee]) == own => Callee::Recursive,
        Some(&callee) => graph.signatures[callee].clone().map_or(Callee::Unknown, Callee::Known),
        None if skipped_functions(db, program).iter().any(|skipped| skipped == name) => Callee::Missing {
            remedy: "an `#if` leaves its definition out; `-D` can choose that branch".into(),
        },
        None if is_incomplete(db, program) => Callee::Unknown,
        None => {
            let otherwise = "define it, or include the file that does";
            let names = functions(db, program).iter().map(|function| function.name(db));
            Callee::Missing { remedy: nearest(name, names, otherwise) }
        }
    };
    let called: FxHashSet<Symbol> = calls(syntax).map(|(callee, _)| callee).collect();
    called.into_iter().map(|callee| (callee, describe(syntax.text(callee)))).collect()
}

#[salsa::tracked]
pub fn call_graph(db: &dyn Db, program: Program) -> CallGraph {
    let all: Vec<&Syntax> = functions(db, program).iter().map(|function| function.syntax(db)).collect();
    let by_name: FxHashMap<_, _> =
        all.iter().enumerate().rev().map(|(index, syntax)| (syntax.name.clone(), index)).collect();
    let resolve = |syntax: &Syntax, callee| by_name.get(syntax.text(callee)).copied();
    let called =
        |&syntax: &&Syntax| calls(syntax).filter_map(|(callee, _)| resolve(syntax, callee)).collect();
    let edges: Vec<Vec<usize>> = all.iter().map(called).collect();
    let components = Components::search(all.len(), (0..all.len()).map(Value::at), |caller, nth| {
        edges[caller.position()].get(nth).copied().map(Value::at)
    });
    let (mut component, mut signatures) = (vec![0; all.len()], vec![None; all.len()]);
    for (number, members) in components.iter().enumerate() {
        for index in members.iter().map(|member| member.position()) {
            component[index] = number;
            signatures[index] =
                signature(all[index], |callee| signatures[resolve(all[index], callee)?].as_deref());
        }
    }
    let order = components.values().iter().map(|function| function.position()).collect();
    CallGraph { by_name, order, component, signatures }
}

fn calls(syntax: &Syntax) -> impl Iterator<Item = (Symbol, &[Term])> {
    syntax.statements.iter().filter_map(|statement| match statement.form {
        Form::Call(callee, ..) => Some((callee, syntax.terms(statement.operands))),
        _ => None,
    })
}

fn signature<'a>(
    syntax: &Syntax,
    callee: impl Fn(Symbol) -> Option<&'a [Parameter]>,
) -> Option<Vec<Parameter>> {
    if syntax.broken_header {
        return None;
    }
    let mut directions = vec![Direction::In; syntax.symbols.len()];
    let mut note = |name: Option<Symbol>, direction: Direction| {
        if let Some(name) = name {
            directions[name.index()] = direction.max(directions[name.index()]);
        }
    };
    syntax.doubtful.iter().for_each(|&name| note(Some(name), Direction::Unknown));
    for statement in &syntax.statements {
        syntax.terms(statement.targets).iter().for_each(|target| note(target.name(), Direction::Out));
        if statement.form == Form::Store {
            note(syntax.terms(statement.operands)[1].name(), Direction::Unknown);
        }
    }
    for (name, arguments) in calls(syntax) {
        let parameters = callee(name).filter(|parameters| parameters.len() == arguments.len());
        for (nth, argument) in arguments.iter().enumerate() {
            note(
                argument.name(),
                parameters.map_or(Direction::Unknown, |parameters| parameters[nth].direction),
            );
        }
    }
    let parameter = |term: &Term| {
        let name = term.name()?;
        Some(Parameter { name: syntax.text(name).into(), ty: term.ty, direction: directions[name.index()] })
    };
    syntax.terms(syntax.parameters).iter().map(parameter).collect()
}
