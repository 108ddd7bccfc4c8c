//! The state that the grammar's actions build.

use std::convert::Infallible;

use lalrpop_util::{ErrorRecovery, ParseError};
use smallvec::SmallVec;
use tybec_ir::Type;
use tybec_ir::number::{Number, NumberError};

use crate::Diagnostic;
use crate::lexer::Token;
use crate::source::Span;
use crate::syntax::{Atom, Form, Kind, MAIN, Site, Statement, Symbol, Syntax, Term};

pub type List = SmallVec<[Term; 3]>;
/// `None` once a fault in it has been reported.
pub type Constant = Option<Number>;
pub type SyntaxError<'db> = ParseError<u32, Token<'db>, Infallible>;
type Recovery<'db> = ErrorRecovery<u32, Token<'db>, Infallible>;

/// `@main`'s position among the units. The paper's `launch()` and global declarations go there too.
pub const MAIN_UNIT: usize = 0;

pub struct Context<'db> {
    pub units: Vec<Unit>,
    current: usize,
    in_launch: bool,
    /// No statement has parsed since the last syntax error.
    recovering: bool,
    pub diagnostics: Vec<Diagnostic<Span>>,
    pub broken: Vec<Broken<'db>>,
    /// Words where a constant or a type should be. Their remedies need the macros, so they wait.
    pub unknown_words: Vec<(&'db str, Span, Expected)>,
}

/// A function with the span of each of its sites.
#[derive(Default)]
pub struct Unit {
    pub syntax: Syntax,
    pub spans: Vec<Span>,
}

/// Text that did not parse.
pub struct Broken<'db> {
    pub unit: usize,
    pub span: Span,
    pub error: SyntaxError<'db>,
    pub follows_another: bool,
}

#[derive(Clone, Copy)]
pub enum Expected {
    Type,
    Constant,
}

impl<'db> Context<'db> {
    pub fn new() -> Self {
        Context {
            units: vec![Unit::default()],
            current: MAIN_UNIT,
            in_launch: false,
            recovering: false,
            diagnostics: Vec::new(),
            broken: Vec::new(),
            unknown_words: Vec::new(),
        }
    }

    fn syntax(&mut self) -> &mut Syntax {
        &mut self.units[self.current].syntax
    }

    pub fn site(&mut self, start: u32, end: u32) -> Site {
        let spans = &mut self.units[self.current].spans;
        spans.push(Span::new(start, end));
        Site(spans.len() as u32 - 1)
    }

    pub fn symbol(&mut self, text: &str) -> Symbol {
        self.syntax().symbols.intern(text)
    }

    pub fn term(&mut self, atom: Atom, ty: Option<Type>, start: u32, end: u32) -> Term {
        Term { atom, ty, site: self.site(start, end) }
    }

    pub fn begin_function(&mut self, name: &str, start: u32, end: u32) {
        self.current = MAIN_UNIT;
        if name != MAIN || self.syntax().is_main() {
            self.current = self.units.len();
            self.units.push(Unit::default());
        }
        let site = self.site(start, end);
        (self.syntax().name, self.syntax().site) = (name.into(), site);
        (self.in_launch, self.recovering) = (false, false);
    }

    pub fn begin_launch(&mut self) {
        (self.current, self.in_launch) = (MAIN_UNIT, true);
    }

    pub fn begin_nameless(&mut self, error: Recovery<'db>, start: u32, end: u32) {
        self.begin_function("", start, end);
        self.broken_header(error, start, end);
    }

    pub fn end_function(&mut self) {
        (self.current, self.in_launch) = (MAIN_UNIT, false);
    }

    pub fn header(&mut self, parameters: List, kind: Option<Kind>, metadata: List) {
        if !self.in_launch {
            let syntax = self.syntax();
            (syntax.parameters, syntax.metadata) = (syntax.add_terms(parameters), syntax.add_terms(metadata));
            syntax.kind = kind;
        }
    }

    pub fn statement(
        &mut self,
        form: Form,
        targets: List,
        operands: List,
        metadata: List,
        start: u32,
        end: u32,
    ) {
        self.recovering = false;
        if self.in_launch && matches!(form, Form::Call(callee, ..) if self.syntax().text(callee) == MAIN) {
            return;
        }
        let (site, syntax) = (self.site(start, end), self.syntax());
        let [targets, operands, metadata] = [targets, operands, metadata].map(|list| syntax.add_terms(list));
        syntax.statements.push(Statement { form, site, targets, operands, metadata });
    }

    pub fn broken_item(&mut self, error: Recovery<'db>, start: u32, end: u32) {
        self.end_function();
        self.broken_statement(error, start, end);
    }

    pub fn broken_header(&mut self, error: Recovery<'db>, start: u32, end: u32) {
        self.syntax().broken_header = true;
        self.broken_statement(error, start, end);
    }

    pub fn broken_statement(&mut self, Recovery { error, .. }: Recovery<'db>, start: u32, end: u32) {
        let follows_another = std::mem::replace(&mut self.recovering, true);
        self.broken.push(Broken { unit: self.current, span: Span::new(start, end), error, follows_another });
    }

    pub fn unknown_type(&mut self, word: &'db str, start: u32, end: u32) -> Option<Type> {
        self.unknown_words.push((word, Span::new(start, end), Expected::Type));
        self.written_type(None)
    }

    pub fn written_type(&mut self, ty: Option<Type>) -> Option<Type> {
        self.syntax().has_unknown_type |= ty.is_none();
        ty
    }

    pub fn unknown_constant(&mut self, word: &'db str, start: u32, end: u32) -> Constant {
        self.unknown_words.push((word, Span::new(start, end), Expected::Constant));
        None
    }

    pub fn literal(&mut self, constant: Constant) -> Atom {
        let numbers = &mut self.syntax().numbers;
        constant.map_or(Atom::Invalid, |number| {
            numbers.push(number);
            Atom::Number(numbers.len() as u32 - 1)
        })
    }

    pub fn number(&mut self, text: &str, start: u32, end: u32) -> Constant {
        self.checked(Number::parse(text), Span::new(start, end))
    }

    pub fn combine(
        &mut self,
        a: Constant,
        b: Constant,
        operation: fn(&Number, &Number) -> Result<Number, NumberError>,
        start: u32,
        end: u32,
    ) -> Constant {
        self.checked(operation(&a?, &b?), Span::new(start, end))
    }

    fn checked(&mut self, result: Result<Number, NumberError>, span: Span) -> Constant {
        result.map_err(|error| self.diagnostics.push(super::number_fault(error, span))).ok()
    }
}
