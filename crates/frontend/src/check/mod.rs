//! Names and types, one function at a time.

mod body;
mod compute;
mod memory;
mod metadata;
mod streams;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tybec_ir::number::Number;
use tybec_ir::{Int, Type};

pub use self::body::{Body, Call, Instruction, Slot, What};
use crate::diagnostic::counted;
use crate::literal::literal;
use crate::parse::Function;
use crate::signature::{Callee, Direction, Parameter, callees};
use crate::syntax::{Atom, Form, Kind, Site, Statement, Symbol, Syntax, Term};
use crate::{Code, Db, Diagnostic, nearest};

/// Beyond this many diagnostics in a function, nobody reads the suggestions, and they take time.
const MAX_SUGGESTIONS: usize = 200;

/// Its methods return `None` after reporting a fault, or when an earlier one hides the answer.
struct Checker<'a> {
    syntax: &'a Syntax,
    callees: &'a FxHashMap<Symbol, Callee>,
    names: Vec<Binding>,
    body: Body,
    /// The position of the statement being checked.
    statement: u32,
    memories: memory::Memories,
    /// For a counter, the one that says it is nested under it.
    nested_under: FxHashMap<Symbol, Term>,
}

#[derive(Clone, Copy, Default)]
struct Binding {
    /// Where the name was introduced, as a parameter or a target.
    site: Option<Site>,
    assigned_at: Option<Site>,
    ty: Option<Type>,
    is_parameter: bool,
    is_memory: bool,
    /// Faulty text may define it.
    is_doubtful: bool,
}

#[salsa::tracked]
pub fn check<'db>(db: &'db dyn Db, function: Function<'db>) -> Body {
    let syntax = function.syntax(db);
    let mut checker = Checker {
        syntax,
        callees: callees(db, function),
        names: vec![Binding::default(); syntax.symbols.len()],
        body: Body { slots: syntax.symbols.len() as u32, ..Body::default() },
        statement: 0,
        memories: memory::Memories::default(),
        nested_under: FxHashMap::default(),
    };
    checker.header();
    // Statement order means nothing, so every name is declared before any is read.
    for pass in [Checker::declare, Checker::statement] {
        for (position, statement) in syntax.statements.iter().enumerate() {
            checker.statement = position as u32;
            pass(&mut checker, statement);
        }
    }
    checker.finish_memories();
    let names = checker.names.iter().map(|binding| (binding.assigned_at.or(binding.site), binding.ty));
    Body { names: names.collect(), ..checker.body }
}

impl<'a> Checker<'a> {
    fn header(&mut self) {
        let syntax = self.syntax;
        let parameters = syntax.terms(syntax.parameters);
        self.body.kind = syntax.kind;
        self.metadata(syntax.metadata, &[]);
        if syntax.is_main() && (syntax.kind.is_some() || !parameters.is_empty()) {
            self.error::<()>(
                Code::Main,
                syntax.site,
                "`@main` takes no parameters and no kind",
                "write `define void @main() {`",
            );
        }
        for (term, name) in parameters.iter().filter_map(|term| Some((term, term.name()?))) {
            self.body.parameters.push(name.0);
            match self.names[name.index()].site {
                Some(first) => self.duplicate(name, term.site, first),
                None => {
                    self.names[name.index()] = Binding {
                        site: Some(term.site),
                        ty: term.ty,
                        is_parameter: true,
                        ..Binding::default()
                    }
                }
            }
        }
        syntax.doubtful.iter().for_each(|name| self.names[name.index()].is_doubtful = true);
    }

    fn declare(&mut self, statement: &'a Statement) {
        let operands = self.syntax.terms(statement.operands);
        for target in self.syntax.terms(statement.targets) {
            self.assign(target, self.result_type(statement, target));
        }
        match statement.form {
            Form::Call(callee, ..) => {
                let parameters =
                    self.parameters(callee).filter(|parameters| parameters.len() == operands.len());
                for (nth, (argument, name)) in operands.iter().map(|term| (term, term.name())).enumerate() {
                    match (parameters.map(|parameters| &parameters[nth]), name) {
                        (Some(Parameter { direction: Direction::Out, ty, .. }), _) => {
                            self.assign(argument, argument.ty.or(*ty))
                        }
                        (Some(Parameter { direction: Direction::In, .. }), _) | (_, None) => {}
                        (_, Some(name)) => self.names[name.index()].is_doubtful = true,
                    }
                }
            }
            Form::Alloca => self.declare_memory(statement),
            Form::Index => self.declare_nesting(statement),
            _ => {}
        }
    }

    /// The type written before the name, or else the one that the right side makes plain.
    fn result_type(&self, statement: &Statement, target: &Term) -> Option<Type> {
        let operands = self.syntax.terms(statement.operands);
        target.ty.or(match statement.form {
            Form::Plain(op, _) => match self.syntax.text(op) {
                "convert" | "bitcast" => None,
                "select" => operands.get(1).and_then(|operand| operand.ty),
                _ => operands[0].ty,
            },
            Form::Compare(..) => Some(Type::BIT),
            Form::Index => None,
            _ => operands.first().and_then(|operand| operand.ty),
        })
    }

    fn assign(&mut self, target: &Term, ty: Option<Type>) {
        let Some(name) = target.name() else { return };
        let binding = self.names[name.index()];
        if let Some(first) = binding.assigned_at {
            return self.duplicate(name, target.site, first);
        }
        if binding.is_parameter {
            self.check_type(name, target.site, ty);
        }
        let (site, ty) = (binding.site.or(Some(target.site)), binding.ty.or(ty));
        self.names[name.index()] = Binding { site, ty, assigned_at: Some(target.site), ..binding };
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement.form {
            Form::Plain(op, site) => self.plain(statement, self.syntax.text(op), site),
            Form::Compare(condition, site) => self.compare(statement, self.syntax.text(condition), site),
            Form::Offset => self.offset(statement),
            Form::Index => self.index(statement),
            Form::Repeat => self.replicate(statement, What::Repeat),
            Form::Tile => self.replicate(statement, What::Tile),
            Form::Lookup => self.lookup(statement),
            Form::Table => self.table(statement),
            Form::Split => self.split(statement),
            Form::Merge => self.merge(statement),
            Form::Alloca => self.metadata(statement.metadata, &[]).map(drop),
            Form::Read | Form::Write => self.access(statement),
            Form::Store => self.store(statement),
            Form::Call(callee, site, kind) => self.call(statement, callee, site, kind),
            Form::Declare => self.error(
                Code::Memory,
                statement.site,
                "this declaration is inside a function",
                "move it to `launch()`",
            ),
        };
    }

    fn parameters(&self, callee: Symbol) -> Option<&'a [Parameter]> {
        if let Callee::Known(parameters) = &self.callees[&callee] { Some(parameters) } else { None }
    }

    fn call(&mut self, statement: &Statement, callee: Symbol, site: Site, kind: Option<Kind>) -> Option<()> {
        let (name, arguments) = (self.syntax.text(callee), self.syntax.terms(statement.operands));
        self.metadata(statement.metadata, &[]);
        let parameters = match &self.callees[&callee] {
            _ if name == crate::syntax::MAIN => {
                return self.error(Code::Call, site, "`@main` is called", "only `launch()` calls `@main`");
            }
            Callee::Known(parameters) => parameters,
            Callee::Unknown => return None,
            Callee::Missing { remedy } => {
                return self.error(Code::UnknownName, site, format!("there is no function `{name}`"), remedy);
            }
            Callee::Recursive => {
                let remedy =
                    "hardware cannot recurse; to use earlier results, read them with a negative `offstream`";
                return self.error(
                    Code::Call,
                    site,
                    format!("calling `{name}` leads back to this function"),
                    remedy,
                );
            }
        };
        if parameters.len() != arguments.len() {
            let message =
                format!("`{name}` takes {}, not {}", counted(parameters.len(), "argument"), arguments.len());
            let names: Vec<&str> = parameters.iter().map(|parameter| &parameter.name[..]).collect();
            return self.error(
                Code::Call,
                site,
                message,
                format!("its parameters are ({})", names.join(", ")),
            );
        }
        let slots: Vec<_> = arguments
            .iter()
            .zip(parameters)
            .map(|(term, parameter)| self.argument(term, parameter, name))
            .collect();
        let arguments = self.push_arguments(slots)?;
        self.body.calls.push(Call { callee: name.into(), kind, arguments });
        Some(())
    }

    fn argument(&mut self, term: &Term, parameter: &Parameter, callee: &str) -> Option<Slot> {
        let Parameter { name, ty, direction } = parameter;
        if let (Some(written), Some(wanted)) = (term.ty, ty)
            && written != *wanted
        {
            let message = format!("`{name}` of `{callee}` is `{wanted}`, but this argument is `{written}`");
            return self.error(
                Code::Type,
                term.site,
                message,
                "arguments go by position, and nothing converts implicitly",
            );
        }
        match (direction, term.name()) {
            (Direction::Out, Some(name)) => self.is_assigned_by(term).then_some(name.0),
            (Direction::Out, None) => {
                let message = format!("`{callee}` assigns `{name}`, so this argument must be a name");
                self.error(Code::Call, term.site, message, "write a new name for the result")
            }
            _ => self.value(term, *ty),
        }
    }

    /// The slot of an operand, which must be of its written type, or else of `implied`.
    fn value(&mut self, term: &Term, implied: Option<Type>) -> Option<Slot> {
        let ty = term.ty.or(implied);
        let Some(name) = term.name() else {
            let bits = self.constant(term, ty?)?;
            return Some(self.constant_slot(ty?, bits));
        };
        if self.binding(name, term.site)?.is_memory {
            let message = format!("`{}` is a memory, not a value", self.syntax.text(name));
            return self.error(Code::Memory, term.site, message, "read it with `streamread`");
        }
        self.check_type(name, term.site, ty)?;
        Some(name.0)
    }

    /// The type of an operand that need not have one written.
    fn type_of(&self, term: &Term) -> Option<Type> {
        term.name().and_then(|name| self.names[name.index()].ty).or(term.ty)
    }

    fn binding(&mut self, name: Symbol, site: Site) -> Option<Binding> {
        let (binding, syntax) = (self.names[name.index()], self.syntax);
        if binding.site.is_none() && !binding.is_doubtful && !syntax.broken_header {
            let limit = if self.body.diagnostics.len() < MAX_SUGGESTIONS { usize::MAX } else { 0 };
            let defined =
                syntax.symbols.all().take(limit).filter(|known| self.names[known.index()].site.is_some());
            let otherwise = "assign it, get it from a call, or make it a parameter";
            let remedy = nearest(syntax.text(name), defined.map(|known| syntax.text(known)), otherwise);
            return self.error(
                Code::UnknownName,
                site,
                format!("`{}` is not defined", syntax.text(name)),
                remedy,
            );
        }
        binding.site.map(|_| binding)
    }

    fn check_type(&mut self, name: Symbol, site: Site, used_as: Option<Type>) -> Option<()> {
        let binding = self.names[name.index()];
        let Some((actual, used_as)) = binding.ty.zip(used_as).filter(|(actual, used_as)| actual != used_as)
        else {
            return Some(());
        };
        let text = self.syntax.text(name);
        let remedy =
            format!("write `{actual}`, or convert it first: `{used_as} %new = convert {actual} {text}`");
        let error = Diagnostic::new(
            Code::Type,
            site,
            format!("`{text}` is `{actual}`, but is used as `{used_as}`"),
            remedy,
        );
        self.body.diagnostics.push(error.with(binding.site?, format!("it is `{actual}` here")));
        None
    }

    fn number(&mut self, term: &Term) -> Option<&'a Number> {
        match term.atom {
            Atom::Number(position) => Some(&self.syntax.numbers[position as usize]),
            Atom::Invalid => None,
            _ => self.error(
                Code::Constant,
                term.site,
                "this must be a constant",
                "write a number, or an expression of macros",
            ),
        }
    }

    /// The bits of a literal.
    fn constant(&mut self, term: &Term, ty: Type) -> Option<Int> {
        let (bits, fault) = literal(self.number(term)?, ty, term.site);
        self.body.diagnostics.extend(fault);
        bits
    }

    fn fresh_slot(&mut self) -> Slot {
        self.body.slots += 1;
        self.body.slots - 1
    }

    fn constant_slot(&mut self, ty: Type, bits: Int) -> Slot {
        let slot = self.fresh_slot();
        self.push_constant(ty, bits, slot);
        slot
    }

    fn push_constant(&mut self, ty: Type, bits: Int, target: Slot) {
        self.body.constants.push(bits);
        self.push(What::Const(self.body.constants.len() as u32 - 1), ty, target, []);
    }

    fn push_arguments(&mut self, slots: impl IntoIterator<Item = Option<Slot>>) -> Option<Range<u32>> {
        let (start, slots) =
            (self.body.arguments.len() as u32, slots.into_iter().collect::<Option<SmallVec<[_; 4]>>>()?);
        self.body.arguments.extend(slots);
        Some(start..self.body.arguments.len() as u32)
    }

    fn push(
        &mut self,
        what: What,
        ty: Type,
        target: Slot,
        arguments: impl IntoIterator<Item = Option<Slot>>,
    ) -> Option<()> {
        let arguments = self.push_arguments(arguments)?;
        self.body.instructions.push(Instruction { what, ty, target, arguments, statement: self.statement });
        Some(())
    }

    /// Whether `target` is the one definition of its name that counts.
    fn is_assigned_by(&self, target: &Term) -> bool {
        target.name().is_some_and(|name| self.names[name.index()].assigned_at == Some(target.site))
    }

    fn target(&self, statement: &Statement) -> &'a Term {
        &self.syntax.terms(statement.targets)[0]
    }

    /// The type that a statement's result is declared to have.
    fn declared_type(&mut self, statement: &Statement) -> Option<Type> {
        let target = self.target(statement);
        let ty = self.result_type(statement, target);
        if ty.is_none() && !self.syntax.has_unknown_type {
            return self.error(
                Code::Type,
                target.site,
                "this result has no type",
                "write its type before its name",
            );
        }
        ty
    }

    /// Defines `target` as the result of `what`, which has type `ty`.
    fn define(
        &mut self,
        target: &Term,
        what: What,
        ty: Type,
        arguments: impl IntoIterator<Item = Option<Slot>>,
    ) -> Option<()> {
        let name = target.name().filter(|_| self.is_assigned_by(target))?;
        match target.ty.or(self.names[name.index()].ty) {
            Some(declared) if declared != ty => {
                let message = format!("the result is `{ty}`, but is declared as `{declared}`");
                self.error(Code::Type, target.site, message, "nothing converts implicitly; use `convert`")
            }
            _ if self.names[name.index()].ty != Some(ty) => None,
            _ => self.push(what, ty, name.0, arguments),
        }
    }

    fn duplicate(&mut self, name: Symbol, site: Site, first: Site) {
        let message = format!("`{}` is defined twice", self.syntax.text(name));
        let error =
            Diagnostic::new(Code::Duplicate, site, message, "each name is defined once; rename one of them");
        self.body.diagnostics.push(error.with(first, "first defined here"));
    }

    fn error<T>(
        &mut self,
        code: Code,
        site: Site,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Option<T> {
        self.body.diagnostics.push(Diagnostic::new(code, site, message, remedy));
        None
    }
}
