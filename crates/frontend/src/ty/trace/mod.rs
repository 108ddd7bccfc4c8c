//! Runs a program with what is known at compile time, and makes a graph of the rest.
//!
//! A loop's body is traced once, with the loop's axis open. Each value in it is a stream over the open axes that it
//! varies along, so leaving the loop only relabels an axis, and values that meet are repeated or tiled to match.

mod arithmetic;
mod axes;
mod builtins;
mod calls;
mod constants;
mod expressions;
mod indexing;
mod loops;
mod ports;
mod stencil;
mod types;
mod value;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tybec_ir::{Builder, Length, Origin};

use self::stencil::{EdgeScope, Pending};
use self::value::{Group, Kind, Val};
use super::scopes::{Resolved, resolve};
use super::syntax::{Id, MAIN, Tree};
use super::{Item, Numbering, items};
use crate::{Code, Db, Diagnostic, Elaborated, Pins, Program};

/// A step is about one operation, one element of a list, or one node of the graph.
const MAX_STEPS: u64 = 10_000_000;
const MAX_GROUP_DEPTH: u32 = 200;
/// The most calls that a diagnostic shows the way through.
const MAX_SHOWN_CALLS: usize = 3;
const MAX_DESCRIPTIONS: usize = 4;

/// `None` follows a fault that has been reported, here or by an earlier stage.
struct Tracer<'db> {
    db: &'db dyn Db,
    builder: Builder,
    /// Whether a call with a signature stands for its result, and is not traced.
    trusts_signatures: bool,
    known: Vec<Known<'db>>,
    positions: FxHashMap<Item<'db>, u32>,
    numbering: Numbering,
    next_origin: u32,
    /// The size of each open loop's axis.
    axes: Vec<Length>,
    /// The last is in force. A function with typed parameters starts with `None`.
    edges: Vec<Option<EdgeScope>>,
    pending: Vec<Pending>,
    calls: Vec<Origin>,
    steps: u64,
    pins: Pins,
    has_recurrence: bool,
    /// A pattern whose values are wanted in words.
    watched: Option<(Item<'db>, Id)>,
    descriptions: Vec<String>,
    diagnostics: Vec<Diagnostic<Origin>>,
}

/// An item that has been named. Its text is read only if it is traced.
struct Known<'db> {
    item: Item<'db>,
    unit: Option<Unit<'db>>,
    /// For a constant: [`Val::Unset`] while it is being worked out.
    value: Option<Val>,
}

#[derive(Clone, Copy)]
struct Unit<'db> {
    position: u32,
    tree: &'db Tree,
    resolved: &'db Resolved<'db>,
    first_origin: u32,
}

/// One call of a function or a lambda.
struct Scope<'db> {
    unit: Unit<'db>,
    slots: Vec<Val>,
}

/// What a caller needs to know of an item.
#[derive(Debug, PartialEq)]
enum Signature {
    Constant,
    /// Only its body can tell.
    Generic,
    Typed {
        parameters: Vec<Kind>,
        result: Kind,
    },
    Faulty,
}

#[salsa::tracked]
fn signature<'db>(db: &'db dyn Db, item: Item<'db>) -> Signature {
    match item.tree(db) {
        tree if !tree.is_function => Signature::Constant,
        tree if !tree.has_signature() => Signature::Generic,
        _ => Tracer::new(db, false).signature(item).unwrap_or(Signature::Faulty),
    }
}

/// The faults that an item has whoever uses it.
#[salsa::tracked]
pub fn check<'db>(db: &'db dyn Db, item: Item<'db>) -> (Vec<Diagnostic<Origin>>, Numbering) {
    let mut tracer = Tracer::new(db, true);
    // The whole design is traced from `main` anyway.
    if item.name(db) != MAIN {
        tracer.alone(item);
    }
    let numbering = if tracer.diagnostics.is_empty() { Numbering::default() } else { tracer.numbering };
    (tracer.diagnostics, numbering)
}

pub fn elaborate(db: &dyn Db, program: Program) -> Elaborated {
    let (text, main) = program.start(db);
    let (items, mut tracer) = (items(db, text), Tracer::new(db, false));
    let ports = items.by_name.get(main).and_then(|&main| tracer.main(main));
    let shapes = ports.as_ref().map(|ports| ports.shapes.clone()).unwrap_or_default();
    let is_sound = |&item: &Item| {
        !check(db, item).0.iter().any(Diagnostic::is_error) && resolve(db, item).diagnostics.is_empty()
    };
    let is_sound = items.parses_cleanly
        && items.by_name.values().all(is_sound)
        && !tracer.diagnostics.iter().any(Diagnostic::is_error);
    let design = ports.filter(|_| is_sound).and_then(|ports| tracer.design(ports));
    Elaborated {
        design,
        shapes,
        pins: tracer.pins,
        numbering: tracer.numbering,
        diagnostics: tracer.diagnostics,
        ..Elaborated::default()
    }
}

/// What `pattern` stands for in each call, in words.
pub fn descriptions<'db>(db: &'db dyn Db, item: Item<'db>, pattern: Id) -> Vec<String> {
    let mut tracer = Tracer { watched: Some((item, pattern)), ..Tracer::new(db, false) };
    items(db, item.program(db)).by_name.get(MAIN).and_then(|&main| tracer.main(main));
    if tracer.descriptions.is_empty() {
        tracer = Tracer { watched: tracer.watched, ..Tracer::new(db, true) };
        tracer.alone(item);
    }
    tracer.descriptions
}

impl<'db> Tracer<'db> {
    fn new(db: &'db dyn Db, trusts_signatures: bool) -> Self {
        let (known, positions, numbering, axes, edges, pending, calls, pins, descriptions, diagnostics) =
            Default::default();
        Tracer {
            db,
            builder: Builder::with_capacity(0),
            trusts_signatures,
            known,
            positions,
            numbering,
            next_origin: 0,
            axes,
            edges,
            pending,
            calls,
            steps: 0,
            pins,
            has_recurrence: false,
            watched: None,
            descriptions,
            diagnostics,
        }
    }

    fn position(&mut self, item: Item<'db>) -> u32 {
        *self.positions.entry(item).or_insert_with(|| {
            self.known.push(Known { item, unit: None, value: None });
            self.known.len() as u32 - 1
        })
    }

    fn unit(&mut self, position: u32) -> Unit<'db> {
        let Known { item, unit, .. } = &mut self.known[position as usize];
        *unit.get_or_insert_with(|| {
            let (tree, first_origin) = (item.tree(self.db), self.next_origin);
            self.next_origin += tree.nodes.len() as u32;
            self.numbering.0.push((Origin(first_origin), item.name(self.db).into()));
            Unit { position, tree, resolved: resolve(self.db, *item), first_origin }
        })
    }

    fn scope(&mut self, position: u32) -> Scope<'db> {
        let unit = self.unit(position);
        Scope { unit, slots: vec![Val::Unset; unit.resolved.slots as usize] }
    }

    /// Makes `id` the origin of new nodes and of diagnostics.
    fn at(&mut self, scope: &Scope, id: Id) {
        self.builder.origin = Origin(scope.unit.first_origin + id.0);
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        let was_within = self.steps <= MAX_STEPS;
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps.saturating_add(self.builder.len() as u64) <= MAX_STEPS {
            return Some(());
        }
        self.steps = self.steps.max(MAX_STEPS + 1);
        let message = format!("compiling this takes more than {MAX_STEPS} steps");
        was_within.then(|| {
            self.error(
                Code::Limit,
                message,
                "a list is unrolled; to stream its elements, write `for i in N { ... }`",
            )
        })?
    }

    fn group(&mut self, parts: Vec<Val>) -> Option<Rc<Group>> {
        self.spend(parts.len())?;
        match parts.iter().map(Val::depth).max().unwrap_or(0) {
            MAX_GROUP_DEPTH.. => self.error(
                Code::Limit,
                format!("values nest more than {MAX_GROUP_DEPTH} deep here"),
                "use a flat list",
            ),
            depth => Some(Rc::new(Group { parts, depth: depth + 1 })),
        }
    }

    /// The same kind of group as `like`, of what `each` makes of its parts.
    fn each(
        &mut self,
        like: &Val,
        mut each: impl FnMut(&mut Self, usize, &Val) -> Option<Val>,
    ) -> Option<Val> {
        let (Val::Tuple(group) | Val::List(group)) = like else { unreachable!("only a group has parts") };
        let parts =
            group.parts.iter().enumerate().map(|(nth, part)| each(self, nth, part)).collect::<Option<_>>()?;
        self.group(parts).map(if matches!(like, Val::List(_)) { Val::List } else { Val::Tuple })
    }

    fn note(&mut self, scope: &Scope, pattern: Id, val: &Val) {
        let item = self.known[scope.unit.position as usize].item;
        if self.watched == Some((item, pattern))
            && self.descriptions.len() < MAX_DESCRIPTIONS
            && !matches!(val, Val::Failed)
        {
            let description = self.description(val);
            self.descriptions.extend((!self.descriptions.contains(&description)).then_some(description));
        }
    }

    fn error<T>(&mut self, code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Option<T> {
        self.report(Diagnostic::new(code, self.builder.origin, message, remedy));
        None
    }

    /// A function that is called many times has its fault in each call.
    fn report(&mut self, diagnostic: Diagnostic<Origin>) {
        let is_repeat = |known: &Diagnostic<Origin>| {
            (known.code, known.labels[0].at) == (diagnostic.code, diagnostic.labels[0].at)
        };
        if !self.diagnostics.iter().rev().take(100).any(is_repeat) {
            let mut calls: Vec<Origin> = self.calls.iter().rev().copied().collect();
            calls.dedup();
            calls.retain(|&call| call != diagnostic.labels[0].at);
            let shown = calls.into_iter().take(MAX_SHOWN_CALLS);
            self.diagnostics
                .push(shown.fold(diagnostic, |diagnostic, call| diagnostic.with(call, "in this call")));
        }
    }
}
