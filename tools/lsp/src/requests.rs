//! The answer to each request.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{ErrorCode, Request, Response};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tybec_driver::frontend::editor::{self, CompletionKind, Names};
use tybec_driver::frontend::{Language, Place, Program, SourceFile, diagnostics};
use tybec_report::CostReport;

use crate::positions::Position;
use crate::workspace::{Identifier, Workspace};

type Answer = Result<Json, (ErrorCode, String)>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parameters {
    text_document: Identifier,
    position: Option<Position>,
    new_name: Option<String>,
    #[serde(default)]
    context: Json,
}

#[derive(Clone, Copy)]
struct Cursor {
    program: Program,
    file: SourceFile,
    offset: usize,
}

pub fn needs_cost(request: &Request) -> bool {
    matches!(&request.method[..], "textDocument/hover" | "textDocument/codeLens")
}

impl Workspace<'_> {
    pub fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        // A fault of ours costs one answer, and not the session.
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)));
        match answer.unwrap_or_else(|_| {
            Err((ErrorCode::InternalError, "this is a fault in tybec; please report it".into()))
        }) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn answer(&mut self, method: &str, parameters: Json) -> Answer {
        let handler: fn(&mut Self, Cursor, &Parameters) -> Answer = match method.strip_prefix("textDocument/")
        {
            Some("hover") => |workspace, cursor, _| Ok(workspace.hover(cursor).into()),
            Some("codeLens") => |workspace, cursor, _| Ok(workspace.lens(cursor).into_iter().collect()),
            Some("definition") => |workspace, cursor, _| Ok(workspace.definition(cursor).into()),
            Some("references") => {
                |workspace, cursor, parameters| Ok(workspace.references(cursor, &parameters.context))
            }
            Some("rename") => |workspace, cursor, parameters| {
                workspace
                    .rename(cursor, parameters.new_name.as_deref().unwrap_or_default())
                    .map_err(|why| (ErrorCode::RequestFailed, why))
            },
            Some("completion") => |workspace, cursor, _| Ok(workspace.completion(cursor)),
            Some("formatting") => |workspace, cursor, _| Ok(workspace.formatting(cursor)),
            _ => return Err((ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        };
        let parameters = Parameters::deserialize(parameters)
            .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
        let Some((file, program)) = self.find(&parameters.text_document.uri) else { return Ok(Json::Null) };
        let offset = parameters.position.map_or(0, |position| self.lines(file).offset(position));
        handler(self, Cursor { program, file, offset }, &parameters)
    }

    fn names(&self, cursor: Cursor) -> Names<'_> {
        Names::new(&self.compiler, cursor.program)
    }

    fn hover(&mut self, cursor @ Cursor { program, file, offset }: Cursor) -> Option<Json> {
        let (build, compiler, names) = (self.build(program), &self.compiler, self.names(cursor));
        let (code, mut paragraphs) = names.describe(file, offset).unwrap_or_default();
        let language = if program.language(compiler) == Language::Ty { "ty" } else { "tirl" };
        // The fence is longer than any that a comment on the line could close it with.
        let fenced =
            |code: String| format!("{0}{language}\n{code}\n{0}", "`".repeat(3 + code.matches('`').count()));
        paragraphs.splice(..0, code.map(fenced));
        let line = Place { file, bytes: offset..offset }.line_and_column(compiler).0 as u32;
        let cost = CostReport::new(compiler, build, "").ok().and_then(|report| report.line(file, line));
        paragraphs.extend(cost.map(|cost| format!("This line costs {cost}.")));
        let mut hover = json!({ "contents": { "kind": "markdown", "value": paragraphs.join("\n\n") } });
        if let Some(name) = names.name_at(file, offset) {
            hover["range"] = json!(self.span(&name));
        }
        (!paragraphs.is_empty()).then_some(hover)
    }

    fn lens(&mut self, cursor: Cursor) -> Option<Json> {
        let main = self.names(cursor).main().filter(|main| main.file == cursor.file)?;
        let (build, compiler) = (self.build(cursor.program), &self.compiler);
        build.source_design(compiler).ok()?;
        let title = CostReport::new(compiler, build, "")
            .map_or_else(|errors| format!("no cost: {}", errors[0].message), |report| report.headline());
        Some(json!({ "range": self.span(&main), "command": { "title": title, "command": "" } }))
    }

    fn definition(&self, cursor: Cursor) -> Option<Json> {
        self.names(cursor).definition(cursor.file, cursor.offset).map(|place| self.location(&place))
    }

    fn references(&self, cursor @ Cursor { file, offset, .. }: Cursor, context: &Json) -> Json {
        let names = self.names(cursor);
        let left_out = names.definition(file, offset).filter(|_| context["includeDeclaration"] == false);
        names
            .references(file, offset)
            .iter()
            .filter(|&place| Some(place) != left_out.as_ref())
            .map(|place| self.location(place))
            .collect()
    }

    /// A macro or a string can use a name where no search finds it, so the change is tried first.
    fn rename(
        &mut self,
        cursor @ Cursor { program, file, offset }: Cursor,
        wanted: &str,
    ) -> Result<Json, String> {
        let (places, new) = self.names(cursor).rename(file, offset, wanted)?;
        let (mut changes, mut originals) = (BTreeMap::<String, Vec<Json>>::new(), Vec::new());
        for place in &places {
            changes
                .entry(self.uri(place.file))
                .or_default()
                .push(json!({ "range": self.span(place), "newText": new }));
        }
        let faults = diagnostics(&self.compiler, program).len();
        for places in places.chunk_by(|a, b| a.file == b.file) {
            let (file, original) = (places[0].file, places[0].file.text(&self.compiler).to_string());
            let mut text = original.clone();
            places.iter().rev().for_each(|place| text.replace_range(place.bytes.clone(), &new));
            self.compiler.edit(file, text);
            originals.push((file, original));
        }
        let after = diagnostics(&self.compiler, program);
        let fault = after
            .first()
            .filter(|_| after.len() > faults)
            .map(|fault| format!("that would break the design: {}", fault.message));
        originals.into_iter().for_each(|(file, text)| self.compiler.edit(file, text));
        fault.map_or(Ok(json!({ "changes": changes })), Err)
    }

    fn completion(&self, cursor @ Cursor { program, file, offset }: Cursor) -> Json {
        // Editors differ on whether a sigil or a dot is part of a word, so the range to replace is stated.
        let inside = if program.language(&self.compiler) == Language::Ty { "_" } else { "_.%@" };
        let start = file.text(&self.compiler)[..offset]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || inside.contains(c))
            .len();
        let range = self.span(&Place { file, bytes: start..offset });
        let item = |editor::Completion { kind, text, detail }| {
            let number = match kind {
                CompletionKind::Function => 3,
                CompletionKind::Variable => 6,
                CompletionKind::Keyword => 14,
                CompletionKind::Constant => 21,
                CompletionKind::Type => 25,
            };
            json!({ "label": text, "kind": number, "detail": detail, "sortText": format!("{}{text}", kind as u8), "textEdit": { "range": range, "newText": text } })
        };
        self.names(cursor).completions(file, offset).into_iter().map(item).collect()
    }

    fn formatting(&self, Cursor { program, file, .. }: Cursor) -> Json {
        let text = file.text(&self.compiler);
        let (formatted, range) = (
            editor::format(program.language(&self.compiler), text),
            self.span(&Place { file, bytes: 0..text.len() }),
        );
        (formatted != text).then(|| json!({ "range": range, "newText": formatted })).into_iter().collect()
    }
}
