//! Text to the syntax of each function.

mod context;
mod errors;
mod paper;
mod tokens;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    grammar,
    "/parse/grammar.rs"
);

use rustc_hash::FxHashMap;

use self::context::{Context, MAIN_UNIT, Unit};
pub(crate) use self::errors::{COMMON_TYPES, describe_found, number_fault};
use crate::preprocess::Preprocessor;
use crate::source::{SourceMap, Span};
use crate::syntax::Syntax;
use crate::{Code, Db, Diagnostic, Program, nearest};

#[salsa::tracked]
pub(crate) struct Function<'db> {
    #[returns(copy)]
    pub program: Program,
    #[returns(deref)]
    pub name: String,
    #[tracked]
    pub syntax: Syntax,
    /// The span of each site.
    #[tracked]
    #[returns(deref)]
    pub spans: Vec<Span>,
}

#[derive(PartialEq, salsa::SalsaValue)]
pub(crate) struct Parsed<'db> {
    functions: Vec<Function<'db>>,
    /// Some text was lost to an error, so a function that seems to be missing may not be.
    incomplete: bool,
    skipped_functions: Vec<String>,
    pub map: SourceMap,
    pub diagnostics: Vec<Diagnostic<Span>>,
}

/// The functions of a program. Unlike [`parse`], this is unchanged when text only moves.
#[salsa::tracked(returns(deref))]
pub(crate) fn functions(db: &dyn Db, program: Program) -> Vec<Function<'_>> {
    parse(db, program).functions.clone()
}

#[salsa::tracked(returns(deref))]
pub(crate) fn skipped_functions(db: &dyn Db, program: Program) -> Vec<String> {
    parse(db, program).skipped_functions.clone()
}

#[salsa::tracked(returns(copy))]
pub(crate) fn is_incomplete(db: &dyn Db, program: Program) -> bool {
    parse(db, program).incomplete
}

#[salsa::tracked(returns(copy))]
pub(crate) fn parses_cleanly(db: &dyn Db, program: Program) -> bool {
    !parse(db, program).diagnostics.iter().any(Diagnostic::is_error)
}

#[salsa::tracked]
pub(crate) fn parse(db: &dyn Db, program: Program) -> Parsed<'_> {
    let (mut source, mut cx) = (Preprocessor::new(db, program), Context::new());
    let outcome = grammar::FileParser::new().parse(&mut cx, tokens::Tokens::new(&mut source));
    if let Err(error) = &outcome {
        cx.diagnostics.push(errors::unexpected(error, |_| ""));
    }
    errors::explain(db, &mut cx, &source);
    let Context { mut units, mut diagnostics, .. } = cx;
    let main = &mut units[MAIN_UNIT];
    let desugaring = paper::desugar(&mut main.syntax);
    diagnostics
        .extend(desugaring.iter().map(|error| error.relocate(|site| Some(main.spans[site.0 as usize]))));

    let lost_header = units.iter().any(|unit| unit.syntax.name.is_empty() && unit.syntax.broken_header);
    let lost_file = source.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::Include);
    let incomplete = source.gave_up || outcome.is_err() || lost_header || lost_file;
    if !units[MAIN_UNIT].syntax.is_main() {
        units.remove(MAIN_UNIT);
        diagnostics.extend((!incomplete).then(|| missing_main(&units, &source.map)));
    }
    // What a limit cut short would only add errors that are not there.
    units.retain(|_| !source.gave_up);
    diagnostics.extend(duplicates(&units));
    diagnostics.append(&mut source.diagnostics);
    source.map.expansions.sort_by_key(|expansion| expansion.0);
    let function = |Unit { syntax, spans }| Function::new(db, program, syntax.name.clone(), syntax, spans);
    Parsed {
        functions: units.into_iter().map(function).collect(),
        incomplete,
        skipped_functions: source.skipped_functions,
        map: source.map,
        diagnostics,
    }
}

fn missing_main(units: &[Unit], map: &SourceMap) -> Diagnostic<Span> {
    let otherwise = "add `define void @main() { ... }` to declare the memories and call the kernel";
    let remedy = nearest("@main", units.iter().map(|unit| &unit.syntax.name[..]), otherwise);
    let root = map.files().next().map_or(Span::default(), |(_, span)| span);
    let at = units.last().map_or(Span::new(root.start, root.start), name_span);
    Diagnostic::new(Code::Main, at, "the design has no `@main`", remedy)
}

fn name_span(unit: &Unit) -> Span {
    unit.spans[unit.syntax.site.0 as usize]
}

fn duplicates(units: &[Unit]) -> Vec<Diagnostic<Span>> {
    let mut first = FxHashMap::default();
    let named = units.iter().filter(|unit| !unit.syntax.name.is_empty());
    let again = named.filter_map(|unit| {
        let earlier = *first.entry(&unit.syntax.name).or_insert(unit);
        let message = format!("`{}` is defined twice", unit.syntax.name);
        let error = Diagnostic::new(Code::Duplicate, name_span(unit), message, "rename one of them");
        (!std::ptr::eq(earlier, unit)).then(|| error.with(name_span(earlier), "first defined here"))
    });
    again.collect()
}
