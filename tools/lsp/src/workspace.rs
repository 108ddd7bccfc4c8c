//! The documents that are open, and their diagnostics.

use std::collections::BTreeMap;
use std::path::Path;

use lsp_server::Notification;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tybec_driver::frontend::{self, Diagnostic, Place, Program, SourceFile};
use tybec_driver::{Build, Compiler};

use crate::Settings;
use crate::positions::{self, Lines, Span};

/// An editor grows slow with more than this in one file.
const MAX_DIAGNOSTICS: usize = 500;

pub struct Workspace<'a> {
    pub compiler: Compiler,
    settings: Settings<'a>,
    /// By URI. Closed ones stay, so that opening them again reuses what is known.
    documents: BTreeMap<String, Document>,
    /// The URIs that have diagnostics showing.
    flagged: Vec<String>,
}

struct Document {
    program: Program,
    build: Option<Build>,
    /// `None` once it is closed.
    version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    text_document: Identifier,
    #[serde(default)]
    content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub struct Identifier {
    pub uri: String,
    version: Option<i64>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Span>,
    text: String,
}

impl<'a> Workspace<'a> {
    pub fn new(settings: Settings<'a>) -> Self {
        Workspace {
            compiler: Compiler::new(settings.read),
            settings,
            documents: BTreeMap::new(),
            flagged: Vec::new(),
        }
    }

    /// Returns whether a text may have changed.
    pub fn notice(&mut self, notification: &Notification) -> bool {
        // Nothing reads these logs here, and they would grow for ever.
        drop((self.compiler.take_executed(), self.compiler.take_timings()));
        let Ok(Notice { text_document: Identifier { uri, version, text }, content_changes }) =
            Notice::deserialize(&notification.params)
        else {
            return false;
        };
        match (&notification.method[..], text, self.documents.get_mut(&uri)) {
            ("textDocument/didOpen", Some(text), _) => {
                let file = self.compiler.overlay(&positions::path(&uri), text);
                let program = || self.compiler.program(file, self.settings.defines);
                let document = self.documents.entry(uri).or_insert_with(|| Document {
                    program: program(),
                    build: None,
                    version,
                });
                document.version = version.or(Some(0));
            }
            ("textDocument/didChange", _, Some(document)) => {
                document.version = version.or(document.version);
                let file = document.program.root(&self.compiler);
                content_changes.into_iter().for_each(|change| self.change(file, change));
                return true;
            }
            ("textDocument/didClose", _, Some(document)) => document.version = None,
            ("textDocument/didSave", ..) => {}
            _ => return false,
        }
        self.read_closed_files_again();
        true
    }

    fn change(&mut self, file: SourceFile, Change { range, text: new }: Change) {
        let lines @ Lines(old, _) = self.lines(file);
        let (start, end) =
            range.map_or((0, old.len()), |range| (lines.offset(range.start), lines.offset(range.end)));
        let text = [&old[..start], &new, &old[end.max(start)..]].concat();
        self.compiler.edit(file, text);
    }

    fn read_closed_files_again(&mut self) {
        let open: Vec<_> = self.open().map(|(uri, _)| positions::path(uri)).collect();
        for path in self.compiler.included().into_iter().filter(|path| !open.contains(path)) {
            if let Ok(text) = (self.settings.read)(&path) {
                self.compiler.overlay(&path, text);
            }
        }
        self.compiler.look_for_missing_files_again();
    }

    fn open(&self) -> impl Iterator<Item = (&String, &Document)> {
        self.documents.iter().filter(|(_, document)| document.version.is_some())
    }

    /// The file with this URI, and the design that it is part of: one that includes it, if that is open.
    pub fn find(&self, uri: &str) -> Option<(SourceFile, Program)> {
        let own = self.documents.get(uri)?.program;
        let file = own.root(&self.compiler);
        let mut programs = self.open().map(|(_, document)| document.program);
        Some((
            file,
            programs
                .find(|&program| frontend::includes(&self.compiler, program).contains(&file))
                .unwrap_or(own),
        ))
    }

    /// The same one for as long as the options are, so that its schedule is kept.
    pub fn build(&mut self, program: Program) -> Build {
        let (compiler, documents) = (&self.compiler, self.documents.values_mut());
        let options = (self.settings.options)(&frontend::elaborate(compiler, program).pins);
        let known = &mut documents
            .into_iter()
            .find(|document| document.program == program)
            .expect("it is a document's")
            .build;
        let build = known.filter(|build| *build.options(compiler) == options);
        *known.insert(build.unwrap_or_else(|| Build::new(compiler, program, options)))
    }

    /// One for each file that has diagnostics, had some, or is open.
    pub fn diagnose(&mut self) -> Vec<Notification> {
        let uris = self.flagged.iter().chain(self.open().map(|(uri, _)| uri));
        let mut by_uri: BTreeMap<String, Vec<Json>> = uris.map(|uri| (uri.clone(), Vec::new())).collect();
        let designs = self.open().map(|(uri, document)| (self.find(uri), document.program));
        let designs: Vec<Program> =
            designs.filter_map(|(found, own)| (found?.1 == own).then_some(own)).collect();
        for program in designs {
            let (build, compiler) = (self.build(program), &self.compiler);
            let misfits = build
                .source_design(compiler)
                .ok()
                .and_then(|_| build.iteration(compiler).err())
                .unwrap_or_default();
            for diagnostic in build.diagnostics(compiler).iter().chain(&misfits).take(MAX_DIAGNOSTICS) {
                // What is in no file, or on the command line, shows at the start of the design.
                let place = diagnostic
                    .labels
                    .first()
                    .map(|label| label.at.clone())
                    .filter(|place| place.file != program.defines(compiler));
                let place = place.unwrap_or(Place { file: program.root(compiler), bytes: 0..0 });
                let (shown, all) =
                    (self.diagnostic(diagnostic, &place), by_uri.entry(self.uri(place.file)).or_default());
                all.extend((!all.contains(&shown)).then_some(shown));
            }
        }
        self.flagged = by_uri
            .iter()
            .filter(|(_, diagnostics)| !diagnostics.is_empty())
            .map(|(uri, _)| uri.clone())
            .collect();
        let publish = |(uri, diagnostics): (String, Vec<Json>)| {
            let mut parameters = json!({ "uri": uri, "diagnostics": diagnostics });
            if let Some(version) = self.documents.get(&uri).and_then(|document| document.version) {
                parameters["version"] = version.into();
            }
            Notification::new("textDocument/publishDiagnostics".into(), parameters)
        };
        by_uri.into_iter().map(publish).collect()
    }

    fn diagnostic(&self, diagnostic: &Diagnostic<Place>, place: &Place) -> Json {
        let related = diagnostic
            .labels
            .iter()
            .skip(1)
            .map(|label| json!({ "location": self.location(&label.at), "message": label.text }));
        json!({
            "range": self.span(place),
            "severity": if diagnostic.is_error() { 1 } else { 2 },
            "code": diagnostic.code.as_str(),
            "source": "tybec",
            "message": format!("{}\nhelp: {}", diagnostic.message, diagnostic.remedy),
            "relatedInformation": related.collect::<Vec<_>>(),
        })
    }

    pub fn lines(&self, file: SourceFile) -> Lines<'_> {
        Lines(file.text(&self.compiler), file.lines(&self.compiler))
    }

    pub fn span(&self, place: &Place) -> Span {
        self.lines(place.file).span(&place.bytes)
    }

    pub fn location(&self, place: &Place) -> Json {
        json!({ "uri": self.uri(place.file), "range": self.span(place) })
    }

    /// As the editor spells it, if it has opened the file.
    pub fn uri(&self, file: SourceFile) -> String {
        let document =
            self.documents.iter().find(|(_, document)| document.program.root(&self.compiler) == file);
        document.map_or_else(|| positions::uri(Path::new(file.path(&self.compiler))), |(uri, _)| uri.clone())
    }
}
