//! One form of syntax at a time.

use std::mem::{replace, take};

use tybec_ir::Arith;

use super::value::Val;
use super::{Scope, Signature, Tracer, signature};
use crate::Code;
use crate::ty::builtin::Builtin;
use crate::ty::scopes::Meaning;
use crate::ty::syntax::{Form, Id, Infix, List, Prefix, Tree};
use crate::ty::{Item, with_stack};

impl<'db> Tracer<'db> {
    pub(super) fn value(&mut self, scope: &mut Scope<'db>, id: Id) -> Option<Val> {
        self.at(scope, id);
        self.spend(1)?;
        match scope.unit.tree.form(id) {
            Form::Number(position) => Some(Val::Number(scope.unit.tree.numbers[position as usize].clone())),
            Form::Name(_) => self.name(scope, id),
            form => with_stack(|| self.compound(scope, id, form)),
        }
    }

    pub(super) fn values(&mut self, scope: &mut Scope<'db>, ids: List) -> Option<Vec<Val>> {
        let tree = scope.unit.tree;
        tree.list(ids).iter().map(|&id| self.value(scope, id)).collect()
    }

    fn compound(&mut self, scope: &mut Scope<'db>, id: Id, form: Form) -> Option<Val> {
        match form {
            Form::Prefix(prefix, operand) => {
                let operand = self.value(scope, operand)?;
                self.at(scope, id);
                match prefix {
                    Prefix::Minus => self.operation(Arith::Neg, &[operand]),
                    Prefix::Invert => self.operation(Arith::Not, &[operand]),
                    Prefix::Not => self.logical(Arith::Xor, [operand, Val::Truth(true)]),
                }
            }
            Form::Infix(operator, a, b) => {
                let a = self.value(scope, a)?;
                if let (Infix::And, Val::Truth(false)) | (Infix::Or, Val::Truth(true)) = (operator, &a) {
                    return Some(a);
                }
                let b = self.value(scope, b)?;
                self.at(scope, id);
                self.infix(operator, a, b)
            }
            Form::Call(callee, arguments) => {
                let (callee, arguments) = (self.value(scope, callee)?, self.values(scope, arguments)?);
                self.at(scope, id);
                self.call(&callee, arguments)
            }
            Form::Index(array, indices) => {
                let array = match scope.get(array) {
                    Some(pending @ Val::Pending(_)) => pending.clone(),
                    _ => self.value(scope, array)?,
                };
                let indices = self.values(scope, indices)?;
                self.at(scope, id);
                self.index(&array, &indices)
            }
            Form::Tuple(parts) => {
                self.values(scope, parts).and_then(|parts| self.group(parts)).map(Val::Tuple)
            }
            Form::List(parts) => self.values(scope, parts).and_then(|parts| self.group(parts)).map(Val::List),
            Form::Comprehension { element, pattern, source, is_joined } => {
                let elements = self.value(scope, source)?;
                self.at(scope, source);
                let elements = self.unrolled(&elements)?;
                let trace =
                    |each: Val| self.bind(scope, pattern, each).and_then(|()| self.value(scope, element));
                let mut parts: Vec<Val> = elements.into_iter().map(trace).collect::<Option<_>>()?;
                if is_joined {
                    parts =
                        parts.iter().map(|list| self.unrolled(list)).collect::<Option<Vec<_>>>()?.concat();
                }
                self.group(parts).map(Val::List)
            }
            Form::Lambda(..) => {
                let captures = &scope.unit.resolved.lambdas[&id].captures;
                let captured = self.group(
                    captures.iter().map(|capture| scope.slots[capture.0 as usize].clone()).collect(),
                )?;
                Some(Val::Closure { unit: scope.unit.position, lambda: id, captured })
            }
            Form::If(condition, yes, no) => match self.value(scope, condition)? {
                Val::Truth(holds) => self.value(scope, if holds { yes } else { no }),
                holds => {
                    self.at(scope, condition);
                    self.require_truth(&holds)?;
                    let (yes, no) = (self.value(scope, yes)?, self.value(scope, no)?);
                    self.at(scope, id);
                    self.choose(&holds, &yes, &no)
                }
            },
            Form::For { indices, shape, body } => self.for_loop(scope, id, indices, shape, body),
            Form::Edge { rule, filler, body } => self.edge(scope, id, rule, filler, body),
            Form::Marked { is_parallel, is_sequential, count, body } => {
                self.pins.units = self.pins.units.or(is_sequential.then_some(1));
                self.marked(scope, id, is_parallel, count, body)
            }
            Form::Block(statements) => self.block(scope, id, statements),
            _ => None,
        }
    }

    fn name(&mut self, scope: &Scope<'db>, id: Id) -> Option<Val> {
        let name = scope.unit.tree.name(id);
        match scope.unit.resolved.meanings[id.0 as usize] {
            Meaning::Local { slot, .. } => match &scope.slots[slot as usize] {
                Val::Failed => None,
                Val::Unset => {
                    let remedy = format!(
                        "assign it first; for a loop to read its own earlier elements, write `{name}: T[N] = for ...`"
                    );
                    self.error(Code::Cycle, format!("`{name}` has no value yet"), remedy)
                }
                Val::Pending(_) => self.error(
                    Code::Cycle,
                    format!("`{name}` is not complete yet"),
                    format!("read one earlier element, as in `{name}[i-1]`"),
                ),
                val => Some(val.clone()),
            },
            Meaning::Item(nth) => self.item(scope.unit.resolved.items[nth as usize]),
            Meaning::Builtin(Builtin::Truth(truth)) => Some(Val::Truth(truth)),
            Meaning::Builtin(Builtin::Pi) => self.real(std::f64::consts::PI),
            Meaning::Builtin(builtin) => Some(Val::Builtin(builtin)),
            Meaning::Type(ty) => Some(Val::scalar_type(ty)),
            Meaning::None => None,
        }
    }

    pub(super) fn item(&mut self, item: Item<'db>) -> Option<Val> {
        let position = self.position(item);
        match &self.known[position as usize].value {
            Some(Val::Failed) => return None,
            Some(Val::Unset) => {
                return self.error(
                    Code::Cycle,
                    format!("`{}` depends on itself", item.name(self.db)),
                    "break the circle",
                );
            }
            Some(known) => return Some(known.clone()),
            None => {}
        }
        let is_function = match self.trusts_signatures {
            true => *signature(self.db, item) != Signature::Constant,
            false => item.tree(self.db).is_function,
        };
        self.known[position as usize].value = Some(Val::Unset);
        let value = if is_function { Some(Val::Function(position)) } else { self.constant_item(position) };
        self.known[position as usize].value = Some(value.clone().unwrap_or(Val::Failed));
        value
    }

    /// It is the same wherever it is first used.
    fn constant_item(&mut self, position: u32) -> Option<Val> {
        let mut scope = self.scope(position);
        let outer = (
            take(&mut self.axes),
            take(&mut self.edges),
            take(&mut self.calls),
            replace(&mut self.trusts_signatures, false),
        );
        let (tree, origin) = (scope.unit.tree, self.builder.origin);
        let value = self
            .value(&mut scope, tree.body)
            .and_then(|value| self.annotated(&mut scope, tree.result_type, value, tree.body));
        (self.axes, self.edges, self.calls, self.trusts_signatures) = outer;
        self.builder.origin = origin;
        value.inspect(|value| self.note(&scope, Tree::NAME, value))
    }

    fn block(&mut self, scope: &mut Scope<'db>, id: Id, statements: List) -> Option<Val> {
        let tree = scope.unit.tree;
        let (statements, has_results) =
            (tree.list(statements), id == tree.body && !tree.list(tree.results).is_empty());
        let (statements, last) = match statements.split_last() {
            Some((&last, others))
                if !has_results && !matches!(tree.form(last), Form::Assign(..) | Form::Iterate { .. }) =>
            {
                (others, Some(last))
            }
            _ => (statements, None),
        };
        statements.iter().for_each(|&statement| self.statement(scope, statement));
        match last {
            Some(last) => self.value(scope, last),
            None if has_results => Some(Val::Unset),
            None if tree.is_broken => None,
            None => {
                self.at(scope, id);
                self.error(
                    Code::Syntax,
                    "this block has no value",
                    "end it with an expression on a line of its own",
                )
            }
        }
    }

    /// A fault ends only its own statement.
    fn statement(&mut self, scope: &mut Scope<'db>, id: Id) {
        let (tree, depths) = (scope.unit.tree, (self.axes.len(), self.edges.len(), self.calls.len()));
        self.at(scope, id);
        let outcome = match tree.form(id) {
            Form::Assign(pattern, value) if tree.is_loop(value) => self.recurrence(scope, pattern, value),
            Form::Assign(pattern, value) => {
                self.value(scope, value).and_then(|value| self.bind(scope, pattern, value))
            }
            Form::Iterate { sweeps, feeds, until, every } => self.iterate(scope, sweeps, feeds, until, every),
            _ if tree.is_broken => None,
            _ => self.error(Code::Syntax, "nothing uses this value", "give it a name, as in `x = ...`"),
        };
        self.axes.truncate(depths.0);
        self.edges.truncate(depths.1);
        self.calls.truncate(depths.2);
        if let (None, Form::Assign(pattern, _)) = (outcome, tree.form(id)) {
            tree.binds(pattern).into_iter().for_each(|bind| scope.set(bind, Val::Failed));
        }
    }

    pub(super) fn bind(&mut self, scope: &mut Scope<'db>, pattern: Id, val: Val) -> Option<()> {
        let tree = scope.unit.tree;
        let Form::Parts(patterns) = tree.form(pattern) else {
            let val = self.annotated(scope, scope.annotation(pattern), val, pattern)?;
            self.note(scope, scope.introduction(pattern), &val);
            scope.set(pattern, val);
            return Some(());
        };
        match (tree.list(patterns), &val) {
            (patterns, Val::Tuple(group) | Val::List(group)) if patterns.len() == group.parts.len() => {
                patterns
                    .iter()
                    .zip(&group.parts)
                    .try_for_each(|(&pattern, part)| self.bind(scope, pattern, part.clone()))
            }
            (patterns, _) => {
                self.at(scope, pattern);
                let remedy = if val.is_stream() {
                    "`unstack` takes an array apart"
                } else {
                    "write a name for each part"
                };
                self.error(
                    Code::Type,
                    format!("there are {} names here, for {}", patterns.len(), self.noun(&val)),
                    remedy,
                )
            }
        }
    }

    /// `val`, with the type that is written for it, if one is. A fault is laid at `place`.
    pub(super) fn annotated(
        &mut self,
        scope: &mut Scope<'db>,
        annotation: Option<Id>,
        val: Val,
        place: Id,
    ) -> Option<Val> {
        let Some(annotation) = annotation else { return Some(val) };
        let kind = self.kind(scope, annotation)?;
        self.at(scope, place);
        self.coerce(&val, &kind, true)
    }
}

impl Scope<'_> {
    pub(super) fn get(&self, id: Id) -> Option<&Val> {
        match self.unit.resolved.meanings[id.0 as usize] {
            Meaning::Local { slot, .. } => Some(&self.slots[slot as usize]),
            _ => None,
        }
    }

    pub(super) fn set(&mut self, bind: Id, val: Val) {
        if let Meaning::Local { slot, .. } = self.unit.resolved.meanings[bind.0 as usize] {
            self.slots[slot as usize] = val;
        }
    }

    /// The pattern that first gave the name: for a function's result, the one in its header.
    pub(super) fn introduction(&self, id: Id) -> Id {
        if let Meaning::Local { pattern, .. } = self.unit.resolved.meanings[id.0 as usize] {
            pattern
        } else {
            id
        }
    }

    pub(super) fn annotation(&self, bind: Id) -> Option<Id> {
        self.unit.tree.annotation(self.introduction(bind)).or(self.unit.tree.annotation(bind))
    }
}
