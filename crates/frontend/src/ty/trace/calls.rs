//! Calls of functions and lambdas.

use tybec_ir::{Length, Op};

use super::value::{Kind, Tensor, Val};
use super::{Scope, Signature, Tracer, signature};
use crate::Code;
use crate::diagnostic::counted;
use crate::ty::Item;
use crate::ty::syntax::{Form, Id, Tree};

const MAX_CALL_DEPTH: usize = 1000;

impl<'db> Tracer<'db> {
    pub(super) fn call(&mut self, callee: &Val, arguments: Vec<Val>) -> Option<Val> {
        let site = self.builder.origin;
        let result = match callee {
            Val::Builtin(builtin) => return self.builtin(*builtin, arguments),
            Val::Type(kind) => return self.conversion(kind, &arguments),
            _ if self.calls.len() >= MAX_CALL_DEPTH => {
                let remedy = "recursion must end on a condition that is known at compile time";
                self.error::<()>(Code::Limit, format!("calls nest more than {MAX_CALL_DEPTH} deep"), remedy);
                // Each level could try again, which would take for ever.
                self.steps = u64::MAX;
                return None;
            }
            Val::Closure { unit, lambda, captured } => {
                let unit = self.unit(*unit);
                let (Form::Lambda(parameters, body), frame) =
                    (unit.tree.form(*lambda), &unit.resolved.lambdas[lambda])
                else {
                    unreachable!("a closure is made from a lambda")
                };
                let mut scope = Scope { unit, slots: vec![Val::Unset; frame.slots as usize] };
                frame
                    .captures
                    .iter()
                    .zip(&captured.parts)
                    .for_each(|(capture, val)| scope.slots[capture.1 as usize] = val.clone());
                self.require_count("the lambda", unit.tree.list(parameters).len(), arguments.len())?;
                self.calls.push(site);
                unit.tree
                    .list(parameters)
                    .iter()
                    .zip(arguments)
                    .try_for_each(|(&pattern, val)| self.bind(&mut scope, pattern, val))?;
                self.value(&mut scope, body)
            }
            Val::Function(position) => {
                let item = self.known[*position as usize].item;
                match self.trusts_signatures.then(|| signature(self.db, item)) {
                    Some(Signature::Faulty) => return None,
                    Some(Signature::Typed { parameters, result }) => {
                        self.require_count(
                            &format!("`{}`", item.name(self.db)),
                            parameters.len(),
                            arguments.len(),
                        )?;
                        let typed =
                            arguments.iter().zip(parameters).map(|(val, kind)| self.coerce(val, kind, false));
                        typed.collect::<Option<Vec<_>>>()?;
                        return self.unknown(result);
                    }
                    _ => self.function(*position, arguments),
                }
            }
            _ => {
                let remedy = if callee.is_stream() {
                    "index an array with square brackets"
                } else {
                    "only a function or a type can be"
                };
                return self.error(Code::Call, format!("{} cannot be called", self.noun(callee)), remedy);
            }
        }?;
        self.calls.pop();
        self.builder.origin = site;
        Some(result)
    }

    fn require_count(&mut self, callee: &str, wanted: usize, given: usize) -> Option<()> {
        if wanted == given {
            return Some(());
        }
        self.error(
            Code::Call,
            format!("{callee} takes {}, not {given}", counted(wanted, "argument")),
            "arguments go by position",
        )
    }

    fn function(&mut self, position: u32, arguments: Vec<Val>) -> Option<Val> {
        let (mut scope, site) = (self.scope(position), self.builder.origin);
        let (tree, parameters) = (scope.unit.tree, scope.unit.tree.list(scope.unit.tree.parameters));
        if tree.form(tree.body) == Form::Invalid {
            return None;
        } else if parameters.len() != arguments.len() {
            self.require_count(&format!("`{}`", tree.name(Tree::NAME)), parameters.len(), arguments.len())?;
        }
        for (&pattern, val) in parameters.iter().zip(arguments) {
            let Some(annotation) = tree.annotation(pattern) else {
                self.bind(&mut scope, pattern, val)?;
                continue;
            };
            let kind = self.kind(&mut scope, annotation)?;
            self.builder.origin = site;
            let val = self.coerce(&val, &kind, false)?;
            self.note(&scope, pattern, &val);
            scope.set(pattern, val);
        }
        self.calls.push(site);
        self.body(&mut scope)
    }

    /// The value of a function whose parameters are set.
    pub(super) fn body(&mut self, scope: &mut Scope<'db>) -> Option<Val> {
        let (tree, edges) = (scope.unit.tree, self.edges.len());
        self.edges.extend(tree.has_typed_parameters().then_some(None));
        let mut value = self.value(scope, tree.body)?;
        self.edges.truncate(edges);
        if !tree.list(tree.results).is_empty() {
            let assigned = |&result: &Id| {
                scope.get(result).filter(|val| !matches!(val, Val::Unset | Val::Failed)).cloned()
            };
            let mut results = tree.list(tree.results).iter().map(assigned).collect::<Option<Vec<_>>>()?;
            value = if results.len() == 1 { results.remove(0) } else { Val::Tuple(self.group(results)?) };
        }
        let Some(kind) = self.result_kind(scope)? else { return Some(value) };
        let last = if let Form::Block(statements) = tree.form(tree.body) {
            tree.list(statements).last()
        } else {
            None
        };
        self.at(scope, *last.unwrap_or(&tree.body));
        self.coerce(&value, &kind, false)
    }

    fn result_kind(&mut self, scope: &mut Scope<'db>) -> Option<Option<Kind>> {
        let tree = scope.unit.tree;
        let mut kinds = self.pattern_kinds(scope, tree.list(tree.results))?;
        match tree.result_type {
            Some(written) => self.kind(scope, written).map(Some),
            None if kinds.len() > 1 => Some(Some(Kind::Tuple(kinds))),
            None => Some(kinds.pop()),
        }
    }

    pub(super) fn pattern_kinds(&mut self, scope: &mut Scope<'db>, patterns: &[Id]) -> Option<Vec<Kind>> {
        let tree = scope.unit.tree;
        patterns.iter().map(|&pattern| self.kind(scope, tree.annotation(pattern)?)).collect()
    }

    pub(super) fn signature(&mut self, item: Item<'db>) -> Option<Signature> {
        let position = self.position(item);
        let mut scope = self.scope(position);
        let tree = scope.unit.tree;
        let (parameters, result) =
            (self.pattern_kinds(&mut scope, tree.list(tree.parameters))?, self.result_kind(&mut scope)??);
        // The rate of an endless axis is not written, so only a call can tell it.
        let is_endless = parameters.iter().chain([&result]).any(Kind::is_endless);
        Some(if is_endless { Signature::Generic } else { Signature::Typed { parameters, result } })
    }

    /// Traces a constant, or a function whose parameters' types stand for any arguments.
    pub(super) fn alone(&mut self, item: Item<'db>) -> Option<Val> {
        let (position, tree) = (self.position(item), item.tree(self.db));
        if !tree.is_function {
            return self.item(item);
        }
        let mut scope = self.scope(position);
        let parameters = tree.list(tree.parameters);
        let kinds =
            self.pattern_kinds(&mut scope, parameters).filter(|kinds| !kinds.iter().any(Kind::is_endless))?;
        for (&pattern, kind) in parameters.iter().zip(&kinds) {
            self.at(&scope, pattern);
            let val = self.unknown(kind)?;
            self.note(&scope, pattern, &val);
            scope.set(pattern, val);
        }
        self.body(&mut scope)
    }

    /// A value of which only the type is known.
    fn unknown(&mut self, kind: &Kind) -> Option<Val> {
        let parts = match kind {
            Kind::Array(ty, shape) => {
                let length = if shape.is_empty() { Length::UNIFORM } else { self.product(shape)? };
                let value = self.builder.node(Op::Scalar(self.builder.len() as u32), *ty, length, &[]);
                return Some(Val::Tensor(Tensor { shape: shape.clone(), ..Tensor::scalar(value) }));
            }
            Kind::Scalars(ty, count) => &vec![Kind::Array(*ty, Default::default()); *count as usize],
            Kind::Tuple(parts) => parts,
        };
        let parts = parts.iter().map(|part| self.unknown(part)).collect::<Option<_>>()?;
        self.group(parts).map(if matches!(kind, Kind::Tuple(_)) { Val::Tuple } else { Val::List })
    }
}
