//! From sites and origins to places in the text. Only this depends on where things are written.

use rustc_hash::{FxHashMap, FxHashSet};
use tybec_ir::{Origin, Sources};

use crate::check::check;
use crate::elaboration::{Elaborated, elaborate};
use crate::parse::{functions, parse};
use crate::source::{SourceMap, Span};
use crate::syntax::Syntax;
use crate::ty::syntax::Tree;
use crate::{Db, Diagnostic, Entry, Language, Place, Program, SourceFile, ty};

/// The most macro definitions that one diagnostic points at.
const MAX_DEFINITIONS: usize = 3;

/// Finds the statements behind a design's origins.
pub struct Locator<'db> {
    map: &'db SourceMap,
    units: Units<'db>,
    elaborated: &'db Elaborated,
    main: &'db str,
    files: Vec<File<'db>>,
    /// Of a traced design, which has no text.
    steps: &'db [String],
}

/// The syntax and the spans of each function.
enum Units<'db> {
    Tirl(Vec<(&'db Syntax, &'db [Span])>),
    Ty(FxHashMap<&'db str, (&'db Tree, &'db [Span])>),
}

struct File<'db> {
    base: u32,
    /// Without its folders.
    name: &'db str,
    text: &'db str,
    lines: &'db [u32],
}

/// All that is wrong with a program, in the order of its text. A library's own faults are not its functions'.
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, program: Program) -> Vec<Diagnostic<Place>> {
    let mut all = match program.language(db) {
        _ if program.trace(db).is_some() || matches!(program.entry(db), Entry::Function(..)) => Vec::new(),
        Language::Tirl => early_diagnostics(db, program),
        Language::Ty => ty::early_diagnostics(db, program),
    };
    let late = &elaborate(db, program).diagnostics;
    if all.is_empty() && late.is_empty() {
        return Vec::new();
    }
    let locator = Locator::new(db, program);
    all.extend(late.iter().map(|diagnostic| diagnostic.relocate(|&origin| locator.span(origin))));
    all.sort_by_key(|diagnostic| diagnostic.labels.first().map(|label| label.at.start));
    // A function's fault is found both by itself and through each caller.
    let mut seen = FxHashSet::default();
    all.retain(|diagnostic| {
        seen.insert((diagnostic.labels.first().map(|label| label.at), diagnostic.message.clone()))
    });
    all.into_iter().map(|diagnostic| locator.through_macros(diagnostic)).collect()
}

/// The files that a program reads, but for itself.
pub fn includes(db: &dyn Db, program: Program) -> Vec<SourceFile> {
    let map = (program.language(db) == Language::Tirl).then(|| &parse(db, program).map);
    let files = map.into_iter().flat_map(SourceMap::files).map(|(file, _)| file);
    files.filter(|&file| file != program.root(db) && file != program.defines(db)).collect()
}

fn early_diagnostics(db: &dyn Db, program: Program) -> Vec<Diagnostic<Span>> {
    let mut all = parse(db, program).diagnostics.clone();
    for &function in functions(db, program) {
        let span = |site: &crate::syntax::Site| Some(function.spans(db)[site.0 as usize]);
        all.extend(check(db, function).diagnostics.iter().map(|diagnostic| diagnostic.relocate(span)));
    }
    all
}

impl<'db> Locator<'db> {
    pub fn new(db: &'db dyn Db, program: Program) -> Self {
        let (text, main) = program.start(db);
        let (map, units) = match program.language(db) {
            Language::Tirl => {
                let units =
                    functions(db, program).iter().map(|function| (function.syntax(db), function.spans(db)));
                (&parse(db, program).map, Units::Tirl(units.collect()))
            }
            Language::Ty => {
                let ty::Parsed { all, map, .. } = ty::parse(db, text);
                (
                    map,
                    Units::Ty(
                        all.iter().map(|item| (item.name(db), (item.tree(db), item.spans(db)))).collect(),
                    ),
                )
            }
        };
        let file = |(file, span): (SourceFile, Span)| {
            let name = file.path(db).rsplit(['/', '\\']).next().unwrap_or_default();
            File { base: span.start, name, text: file.text(db), lines: file.lines(db) }
        };
        let steps = program.trace(db).as_ref().map_or(&[][..], |trace| &trace.steps);
        Locator {
            map,
            units,
            elaborated: elaborate(db, program),
            main,
            files: map.files().map(file).collect(),
            steps,
        }
    }

    /// The part of a traced algorithm that `origin` stands for.
    pub fn step(&self, origin: Origin) -> Option<&'db str> {
        self.steps.get(origin.0 as usize).map(String::as_str)
    }

    /// A diagnostic about statements, as one about text.
    pub fn diagnostic(&self, diagnostic: &Diagnostic<Origin>) -> Diagnostic<Place> {
        self.through_macros(diagnostic.relocate(|&origin| self.span(origin)))
    }

    /// The statement, or in `.ty`, where an origin is one operator, its whole line.
    pub fn place(&self, origin: Origin) -> Option<Place> {
        let (span, _) = self.find(origin)?;
        let place = self.map.place(span);
        let (Units::Ty(_), Some((File { text, lines, .. }, line))) = (&self.units, self.file_and_line(span))
        else {
            return Some(place);
        };
        Some(Place {
            bytes: lines[line - 1] as usize..lines.get(line).map_or(text.len(), |&end| end as usize),
            ..place
        })
    }

    /// Its span, and the name that it helps to define.
    fn find(&self, origin: Origin) -> Option<(Span, Option<&'db str>)> {
        match &self.units {
            Units::Tirl(functions) => {
                let (function, position) = self.elaborated.statement(origin)?;
                let (syntax, spans) = functions[function];
                let statement = syntax.statements.get(position)?;
                Some((spans[statement.site.0 as usize], syntax.subject(statement)))
            }
            Units::Ty(items) => {
                let (name, id) = self.elaborated.numbering.node(origin)?;
                let (tree, spans) = items[name];
                let subject = tree.nodes[id.0 as usize].subject.map(|subject| tree.symbols.text(subject));
                Some((spans[id.0 as usize], subject.or(Some(tree.name(id))).filter(|name| !name.is_empty())))
            }
        }
    }

    /// What no one statement causes is laid at the door of `main`.
    fn span(&self, origin: Origin) -> Option<Span> {
        self.find(origin).map(|found| found.0).or_else(|| match &self.units {
            Units::Tirl(functions) => functions.first().map(|(syntax, spans)| spans[syntax.site.0 as usize]),
            Units::Ty(items) => items.get(self.main).map(|(_, spans)| spans[Tree::NAME.0 as usize]),
        })
    }

    fn file_and_line(&self, span: Span) -> Option<(&File<'db>, usize)> {
        let file = self.files.iter().rfind(|file| file.base <= span.start)?;
        Some((file, file.lines.partition_point(|&start| start <= span.start - file.base)))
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
        self.find(origin)?.1
    }

    fn line(&self, origin: Origin) -> Option<(&str, u32)> {
        self.file_and_line(self.find(origin)?.0).map(|(file, line)| (file.name, line as u32))
    }
}
