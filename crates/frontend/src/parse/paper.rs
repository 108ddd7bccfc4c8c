//! Rewrites the TyTra paper's declarations as `alloca`, `streamread` and `streamwrite`.
//!
//! A port names a stream object, which names a memory; one statement replaces the first two.

use rustc_hash::FxHashMap;

use crate::syntax::{Atom, Form, Site, Statement, Symbol, Syntax, Term, Terms};
use crate::{Code, Diagnostic, nearest};

const PORT: &str = "write `@main.NAME = addrSpace(12) T, !\"istream\", !\"CONT\", !0, !\"STREAM\"`, or the same with `ostream`";
const STREAM: &str = "write `@NAME = addrSpace(10), !\"source\", !\"@MEMORY\"`, or the same with `dest`";

#[derive(Clone)]
struct StreamObject {
    is_source: bool,
    memory: Term,
    addressing: Vec<Term>,
    site: Site,
}

/// `None` is an object whose fault has been reported.
type Objects = FxHashMap<Symbol, Option<StreamObject>>;

pub fn desugar(syntax: &mut Syntax) -> Vec<Diagnostic<Site>> {
    let is_declaration = |statement: &Statement| statement.form == Form::Declare;
    if !syntax.statements.iter().any(is_declaration) {
        return Vec::new();
    }
    let (mut errors, mut objects) = (Vec::new(), Objects::default());
    let (streams, others): (Vec<_>, Vec<_>) = std::mem::take(&mut syntax.statements)
        .into_iter()
        .partition(|statement| is_declaration(statement) && syntax.terms(statement.operands).is_empty());
    for statement in streams {
        let (name, object) = (declared_name(syntax, &statement), stream_object(syntax, &statement));
        if object.is_none() {
            errors.push(Diagnostic::new(
                Code::Metadata,
                statement.site,
                "this is not a stream object",
                STREAM,
            ));
        }
        if objects.insert(name, object).is_some() {
            let message = format!("`{}` is defined twice", syntax.text(name));
            errors.push(Diagnostic::new(Code::Duplicate, statement.site, message, "rename one of them"));
        }
    }
    for statement in others {
        let rewritten = match syntax.terms(statement.operands) {
            _ if !is_declaration(&statement) => Ok(statement),
            [Term { atom: Atom::Nothing, .. }] => port(syntax, &statement, &objects),
            _ => Ok(Statement { form: Form::Alloca, ..statement }),
        };
        match rewritten {
            Ok(statement) => syntax.statements.push(statement),
            Err(error) => {
                errors.extend(error);
                syntax.doubtful.push(declared_name(syntax, &statement));
            }
        }
    }
    errors
}

fn declared_name(syntax: &Syntax, statement: &Statement) -> Symbol {
    syntax.terms(statement.targets)[0].name().expect("the grammar demands a name")
}

fn quoted<'a>(syntax: &'a Syntax, term: &Term) -> Option<&'a str> {
    if let Atom::Text(text) = term.atom { Some(syntax.text(text)) } else { None }
}

/// The global that quoted text names, with or without its `@`.
fn global(syntax: &mut Syntax, term: &Term) -> Option<Symbol> {
    let name = format!("@{}", quoted(syntax, term)?.trim_start_matches('@'));
    Some(syntax.symbols.intern(&name))
}

fn stream_object(syntax: &mut Syntax, statement: &Statement) -> Option<StreamObject> {
    let metadata = syntax.terms(statement.metadata).to_vec();
    let [direction, memory, addressing @ ..] = &metadata[..] else { return None };
    let is_source = ["dest", "source"].iter().position(|&word| Some(word) == quoted(syntax, direction))? == 1;
    let memory = Term { atom: Atom::Name(global(syntax, memory)?), ..*memory };
    Some(StreamObject { is_source, memory, addressing: addressing.to_vec(), site: statement.site })
}

fn port(
    syntax: &mut Syntax,
    statement: &Statement,
    objects: &Objects,
) -> Result<Statement, Option<Diagnostic<Site>>> {
    let malformed = || Some(Diagnostic::new(Code::Metadata, statement.site, "this is not a port", PORT));
    let metadata = syntax.terms(statement.metadata).to_vec();
    let [direction, pattern, offset, stream] = &metadata[..] else { return Err(malformed()) };
    let is_zero =
        matches!(offset.atom, Atom::Number(at) if syntax.numbers[at as usize] == Default::default());
    let is_input = match (quoted(syntax, direction), quoted(syntax, pattern)) {
        (Some(direction @ ("istream" | "ostream")), Some("CONT")) if is_zero => direction == "istream",
        _ => return Err(malformed()),
    };
    let name = global(syntax, stream).ok_or_else(malformed)?;
    let Some(object) = objects.get(&name) else {
        let remedy = nearest(syntax.text(name), objects.keys().map(|&known| syntax.text(known)), STREAM);
        let message = format!("there is no stream object `{}`", syntax.text(name));
        return Err((!syntax.doubtful.contains(&name))
            .then(|| Diagnostic::new(Code::UnknownName, stream.site, message, remedy)));
    };
    let object = object.clone().ok_or(None)?;
    if object.is_source != is_input {
        let remedy = "an `istream` takes a `source`, and an `ostream` a `dest`";
        let error = Diagnostic::new(
            Code::Metadata,
            direction.site,
            "the port and its stream run opposite ways",
            remedy,
        );
        return Err(Some(error.with(object.site, "the stream")));
    }
    let element = syntax.terms(statement.operands)[0];
    let memory = Term { ty: element.ty, ..object.memory };
    let value = Term { ty: element.ty, ..syntax.terms(statement.targets)[0] };
    let (form, targets, operands) = match is_input {
        true => (Form::Read, statement.targets, syntax.add_terms([element, memory])),
        false => (Form::Write, Terms::default(), syntax.add_terms([value, memory])),
    };
    Ok(Statement {
        form,
        site: statement.site,
        targets,
        operands,
        metadata: syntax.add_terms(object.addressing),
    })
}
