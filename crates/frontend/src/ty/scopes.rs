//! What each name in an item means.

use rustc_hash::FxHashMap;
use tybec_ir::Type;

use super::builtin::Builtin;
use super::syntax::{Form, Id, List, Tree};
use super::{Item, items};
use crate::syntax::Symbol;
use crate::{Code, Db, Diagnostic, nearest};

/// Beyond this many diagnostics in an item, nobody reads the suggestions, and they take time.
const MAX_SUGGESTIONS: usize = 50;

#[derive(PartialEq, salsa::SalsaValue)]
pub struct Resolved<'db> {
    /// By node: for a name, and for a pattern that binds one.
    pub meanings: Vec<Meaning>,
    /// The items that it names.
    pub items: Vec<Item<'db>>,
    /// The slots in the item's own frame.
    pub slots: u32,
    pub lambdas: FxHashMap<Id, Frame>,
    pub diagnostics: Vec<Diagnostic<Id>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    None,
    /// A slot of the innermost frame, and the pattern that introduced the name.
    Local {
        slot: u32,
        pattern: Id,
    },
    /// A position in [`Resolved::items`].
    Item(u32),
    Builtin(Builtin),
    Type(Type),
}

/// The variables of a function or a lambda.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub slots: u32,
    /// Each a slot of the frame round it, and the slot here that gets a copy.
    pub captures: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Local {
    frame: usize,
    slot: u32,
    pattern: Id,
    /// A result of the function that has no value yet.
    is_open: bool,
}

struct Resolver<'a, 'db> {
    tree: &'a Tree,
    globals: &'a FxHashMap<String, Item<'db>>,
    resolved: Resolved<'db>,
    frames: Vec<Frame>,
    /// By symbol: what it means now.
    locals: Vec<Option<Local>>,
    outer: Vec<Option<Meaning>>,
    /// What each binding in scope has hidden.
    hidden: Vec<(Symbol, Option<Local>)>,
    /// The blocks that are open.
    blocks: u32,
}

/// Checking reads other items only through this, so adding one rarely reaches it.
#[salsa::tracked]
pub fn resolve<'db>(db: &'db dyn Db, item: Item<'db>) -> Resolved<'db> {
    let (tree, globals) = (item.tree(db), &items(db, item.program(db)).by_name);
    let (items, lambdas, diagnostics) = Default::default();
    let mut resolver = Resolver {
        tree,
        globals,
        resolved: Resolved {
            meanings: vec![Meaning::None; tree.nodes.len()],
            items,
            slots: 0,
            lambdas,
            diagnostics,
        },
        frames: vec![Frame::default()],
        locals: vec![None; tree.symbols.len()],
        outer: vec![None; tree.symbols.len()],
        hidden: Vec::new(),
        blocks: 0,
    };
    let (parameters, results) = (tree.list(tree.parameters), tree.list(tree.results));
    parameters.iter().chain(results).for_each(|&pattern| resolver.annotations(pattern));
    tree.result_type.into_iter().for_each(|ty| resolver.visit(ty));
    parameters.iter().for_each(|&pattern| resolver.bind(pattern, false, false));
    results.iter().for_each(|&pattern| resolver.bind(pattern, false, true));
    resolver.visit(tree.body);
    for &result in results.iter().filter(|_| !tree.is_broken) {
        if resolver.local_of(result).is_some_and(|local| local.is_open) {
            let name = tree.name(result);
            resolver.report(
                Code::UnknownName,
                result,
                format!("the result `{name}` is never assigned"),
                format!("add `{name} = ...`"),
            );
        }
    }
    Resolved { slots: resolver.frames[0].slots, ..resolver.resolved }
}

impl Resolver<'_, '_> {
    fn visit(&mut self, id: Id) {
        super::with_stack(|| self.visit_form(id));
    }

    fn visit_all(&mut self, ids: impl IntoIterator<Item = Id>) {
        ids.into_iter().for_each(|id| self.visit(id));
    }

    fn visit_form(&mut self, id: Id) {
        let (tree, scope) = (self.tree, self.hidden.len());
        let all = |list: List| tree.list(list).iter().copied();
        match tree.form(id) {
            Form::Number(_) | Form::Invalid | Form::Bind(..) | Form::Parts(_) => {}
            Form::Name(symbol) => self.resolved.meanings[id.0 as usize] = self.look_up(symbol, id),
            Form::Prefix(_, operand) => self.visit(operand),
            Form::Infix(_, a, b) => self.visit_all([a, b]),
            Form::If(condition, yes, no) => self.visit_all([condition, yes, no]),
            Form::Call(first, rest) | Form::Index(first, rest) => {
                self.visit_all([first].into_iter().chain(all(rest)))
            }
            Form::Tuple(parts) | Form::List(parts) => self.visit_all(all(parts)),
            Form::Edge { filler: first, body, .. } | Form::Marked { count: first, body, .. } => {
                self.visit_all(first.into_iter().chain([body]))
            }
            Form::Iterate { sweeps, feeds, until, every } => {
                self.visit_all([sweeps].into_iter().chain(all(feeds)).chain(until).chain(every))
            }
            Form::Comprehension { element, pattern, source, .. } => {
                self.visit(source);
                self.bound_in(&[pattern], element);
            }
            Form::For { indices, shape, body } => {
                self.visit(shape);
                self.bound_in(tree.list(indices), body);
            }
            Form::Lambda(parameters, body) => {
                self.frames.push(Frame::default());
                self.bound_in(tree.list(parameters), body);
                self.resolved.lambdas.extend(self.frames.pop().map(|frame| (id, frame)));
            }
            Form::Block(statements) => {
                self.blocks += 1;
                self.visit_all(all(statements));
                self.blocks -= 1;
            }
            Form::Assign(pattern, value) => return self.assign(pattern, value),
        }
        self.hidden.drain(scope..).rev().for_each(|(symbol, earlier)| self.locals[symbol.index()] = earlier);
    }

    /// Parameters and indices may hide the names round them, but not each other.
    fn bound_in(&mut self, patterns: &[Id], body: Id) {
        let scope = self.hidden.len();
        for bind in patterns.iter().flat_map(|&pattern| self.tree.binds(pattern)) {
            self.annotations(bind);
            let is_twin = self.hidden[scope..]
                .iter()
                .any(|hidden| self.tree.symbols.text(hidden.0) == self.tree.name(bind));
            self.bind(bind, !is_twin, false);
        }
        self.visit(body);
    }

    fn assign(&mut self, pattern: Id, value: Id) {
        self.annotations(pattern);
        // A loop may read earlier elements of the arrays that it defines.
        let is_loop = self.tree.is_loop(value);
        if !is_loop {
            self.visit(value);
        }
        for bind in self.tree.binds(pattern) {
            match (self.tree.form(bind), self.local_of(bind)) {
                (Form::Bind(symbol, _), Some(local @ Local { slot, pattern, is_open: true, .. }))
                    if self.blocks == 1 =>
                {
                    self.locals[symbol.index()] = Some(Local { is_open: false, ..local });
                    self.resolved.meanings[bind.0 as usize] = Meaning::Local { slot, pattern };
                }
                _ => self.bind(bind, false, false),
            }
        }
        if is_loop {
            self.visit(value);
        }
    }

    fn annotations(&mut self, pattern: Id) {
        let tree = self.tree;
        self.visit_all(tree.binds(pattern).into_iter().filter_map(|bind| tree.annotation(bind)));
    }

    fn local_of(&self, bind: Id) -> Option<Local> {
        if let Form::Bind(symbol, _) = self.tree.form(bind) { self.locals[symbol.index()] } else { None }
    }

    fn bind(&mut self, pattern: Id, may_hide: bool, is_open: bool) {
        let Form::Bind(symbol, _) = self.tree.form(pattern) else {
            return self.tree.binds(pattern).into_iter().for_each(|bind| self.bind(bind, may_hide, is_open));
        };
        let (name, earlier, frame) =
            (self.tree.name(pattern), self.locals[symbol.index()], self.frames.len() - 1);
        if let Some(earlier) = earlier.filter(|_| !may_hide && name != "_") {
            let remedy = "a name never changes its value; use another, or `fold` to carry one through a loop";
            let error =
                Diagnostic::new(Code::Duplicate, pattern, format!("`{name}` is defined twice"), remedy);
            self.resolved.diagnostics.push(error.with(earlier.pattern, "first defined here"));
        }
        let slot = self.frames[frame].fresh();
        self.resolved.meanings[pattern.0 as usize] = Meaning::Local { slot, pattern };
        self.hidden.push((symbol, earlier));
        self.locals[symbol.index()] = Some(Local { frame, slot, pattern, is_open });
    }

    fn look_up(&mut self, symbol: Symbol, id: Id) -> Meaning {
        if let Some(Local { frame, slot, pattern, .. }) = self.locals[symbol.index()] {
            let slot = self.frames[frame + 1..].iter_mut().fold(slot, |outer, frame| frame.capture(outer));
            return Meaning::Local { slot, pattern };
        } else if let Some(known) = self.outer[symbol.index()] {
            return known;
        }
        let name = self.tree.symbols.text(symbol);
        let meaning = match (self.globals.get(name), Type::parse(name)) {
            (Some(&item), _) => {
                self.resolved.items.push(item);
                Meaning::Item(self.resolved.items.len() as u32 - 1)
            }
            (None, Some(Ok(ty))) => Meaning::Type(ty),
            (None, Some(Err(reason))) => {
                return self.report(Code::Type, id, format!("there is no type `{name}`"), reason.into());
            }
            (None, None) if name == "bool" => Meaning::Type(Type::BIT),
            (None, None) if let Some(builtin) = Builtin::named(name) => Meaning::Builtin(builtin),
            (None, None) => return self.unknown(name, id),
        };
        *self.outer[symbol.index()].insert(meaning)
    }

    fn unknown(&mut self, name: &str, id: Id) -> Meaning {
        let locals = self.hidden.iter().rev().map(|hidden| self.tree.symbols.text(hidden.0));
        let known = locals
            .chain(Builtin::ALL.iter().map(|builtin| builtin.name))
            .chain(self.globals.keys().map(String::as_str));
        let limit = if self.resolved.diagnostics.len() < MAX_SUGGESTIONS { usize::MAX } else { 0 };
        let remedy =
            nearest(name, known.take(limit), "define it before this line, or as a `const` or a `fn`");
        self.report(Code::UnknownName, id, format!("`{name}` is not defined"), remedy)
    }

    fn report(&mut self, code: Code, at: Id, message: String, remedy: String) -> Meaning {
        self.resolved.diagnostics.push(Diagnostic::new(code, at, message, remedy));
        Meaning::None
    }
}

impl Frame {
    fn fresh(&mut self) -> u32 {
        self.slots += 1;
        self.slots - 1
    }

    fn capture(&mut self, outer: u32) -> u32 {
        if let Some(known) = self.captures.iter().find(|capture| capture.0 == outer) {
            return known.1;
        }
        let slot = self.fresh();
        self.captures.push((outer, slot));
        slot
    }
}
