//! A script that adds generated files to another project's source.

use serde_json::json;

use crate::{Extension, File};

pub struct Patch {
    /// The project, and the version whose lines the edits look for.
    pub tool: &'static str,
    /// Where its RISC-V target may be.
    pub folders: &'static [&'static str],
    pub script: &'static str,
}

/// A file, some text that one line of it holds, and a template of what goes above that line, or with none at the end.
pub type Edit = (&'static str, Option<&'static str>, &'static str);

impl Patch {
    /// The `files`, and the script that copies them and makes the `edits`.
    pub fn of(&self, extension: &Extension, mut files: Vec<File>, edits: &[Edit]) -> Vec<File> {
        let edit = |(file, before, addition): &Edit| json!([file, before, extension.fill(addition)]);
        let plan = json!({
            "name": extension.name,
            "tool": self.tool,
            "folders": self.folders,
            "copies": files.iter().map(|file| &file.name).collect::<Vec<_>>(),
            "edits": edits.iter().map(edit).collect::<Vec<_>>(),
        });
        files.push(
            extension.file(self.script, include_str!("patch.py").replace("$PLAN", &format!("{plan:#}"))),
        );
        files
    }
}
