//! From sites and origins to places in the text. Only this depends on where things are written.

use tybec_ir::{Origin, Sources};

use crate::check::check;
use crate::elaboration::{Elaborated, elaborate};
use crate::parse::{functions, parse};
use crate::source::{SourceMap, Span};
use crate::syntax::{Statement, Syntax};
use crate::{Db, Diagnostic, Place, Program};

/// The most macro definitions that one diagnostic points at.
const MAX_DEFINITIONS: usize = 3;

/// Finds the statements behind a design's origins.
pub struct Locator<'db> {
    map: &'db SourceMap,
    functions: Vec<(&'db Syntax, &'db [Span])>,
    elaborated: &'db Elaborated,
    /// Each file's first offset, its name without folders, and where its lines start.
    files: Vec<(u32, &'db str, &'db [u32])>,
}

/// All that is wrong with a program, in the order of its text.
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, program: Program) -> Vec<Diagnostic<Place>> {
    let mut all = parse(db, program).diagnostics.clone();
    for &function in functions(db, program) {
        let span = |site: &crate::syntax::Site| Some(function.spans(db)[site.0 as usize]);
        all.extend(check(db, function).diagnostics.iter().map(|diagnostic| diagnostic.relocate(span)));
    }
    let late = &elaborate(db, program).diagnostics;
    if all.is_empty() && late.is_empty() {
        return Vec::new();
    }
    let locator = Locator::new(db, program);
    all.extend(late.iter().map(|diagnostic| diagnostic.relocate(|&origin| locator.span(origin))));
    all.sort_by_key(|diagnostic| diagnostic.labels.first().map(|label| label.at.start));
    all.dedup();
    all.into_iter().map(|diagnostic| locator.through_macros(diagnostic)).collect()
}

impl<'db> Locator<'db> {
    pub fn new(db: &'db dyn Db, program: Program) -> Self {
        let map = &parse(db, program).map;
        let file_name = |path: &'db str| path.rsplit(['/', '\\']).next().unwrap_or(path);
        Locator {
            map,
            functions: functions(db, program)
                .iter()
                .map(|function| (function.syntax(db), function.spans(db)))
                .collect(),
            elaborated: elaborate(db, program),
            files: map
                .files()
                .map(|(file, span)| (span.start, file_name(file.path(db)), file.lines(db)))
                .collect(),
        }
    }

    /// A diagnostic about statements, as one about text.
    pub fn diagnostic(&self, diagnostic: &Diagnostic<Origin>) -> Diagnostic<Place> {
        self.through_macros(diagnostic.relocate(|&origin| self.span(origin)))
    }

    pub fn place(&self, origin: Origin) -> Option<Place> {
        self.statement(origin).map(|(_, _, span)| self.map.place(span))
    }

    fn statement(&self, origin: Origin) -> Option<(&'db Syntax, &'db Statement, Span)> {
        let (function, position) = self.elaborated.statement(origin)?;
        let (syntax, spans) = self.functions[function];
        let statement = syntax.statements.get(position)?;
        Some((syntax, statement, spans[statement.site.0 as usize]))
    }

    /// What no one statement causes is laid at the door of `@main`.
    fn span(&self, origin: Origin) -> Option<Span> {
        let main = || self.functions.first().map(|(syntax, spans)| spans[syntax.site.0 as usize]);
        self.statement(origin).map(|(_, _, span)| span).or_else(main)
    }

    fn through_macros(&self, mut diagnostic: Diagnostic<Span>) -> Diagnostic<Place> {
        let fault = diagnostic.labels.first().map(|label| label.at);
        let mut definitions: Vec<Span> = Vec::new();
        for definition in fault.into_iter().flat_map(|fault| self.map.definitions_behind(fault)) {
            if definitions.len() < MAX_DEFINITIONS && !definitions.contains(&definition) {
                definitions.push(definition);
            }
        }
        diagnostic = definitions
            .into_iter()
            .fold(diagnostic, |diagnostic, span| diagnostic.with(span, "through this macro"));
        diagnostic.relocate(|&span| Some(self.map.place(span)))
    }
}

impl Sources for Locator<'_> {
    fn name(&self, origin: Origin) -> Option<&str> {
        self.statement(origin).and_then(|(syntax, statement, _)| syntax.subject(statement))
    }

    fn line(&self, origin: Origin) -> Option<(&str, u32)> {
        let (_, _, span) = self.statement(origin)?;
        let &(base, name, lines) = self.files.iter().rfind(|file| file.0 <= span.start)?;
        Some((name, lines.partition_point(|&start| start <= span.start - base) as u32))
    }
}
