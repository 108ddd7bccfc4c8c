//! `tybec fmt`.

use std::io::Write;
use std::path::{Path, PathBuf};

use tybec_driver::frontend::editor;
use tybec_driver::frontend::{Code, Language};

use crate::failure::{Failure, Result, print, say};
use crate::{files, project};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn format(paths: &[PathBuf], only_checks: bool) -> Result<()> {
    let paths = if paths.is_empty() { project::designs()? } else { paths.to_vec() };
    let faults = paths.iter().filter_map(|path| format_one(path, only_checks).err());
    let faults: Vec<_> = faults.flat_map(|Failure(diagnostics)| diagnostics).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.into()) }
}

fn format_one(path: &Path, only_checks: bool) -> Result<()> {
    let bytes = files::read_bytes(path).map_err(|error| files::cannot_read(path, &error))?;
    // Reading another encoding can lose characters, which must not be saved.
    let whole = str::from_utf8(&bytes).map_err(|_| {
        Failure::new(Code::File, format!("`{}` is not UTF-8", path.display()), "save it as UTF-8")
    })?;
    let (mark, text) =
        whole.split_at(if whole.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let formatted = mark.to_string() + &editor::format(Language::of(&path.to_string_lossy(), text), text);
    if only_checks && formatted != whole {
        Err(Failure::new(
            Code::File,
            format!("`{}` is not formatted", path.display()),
            "run `tybec fmt` on it",
        ))
    } else if path == Path::new("-") && !only_checks {
        print(|out| out.write_all(formatted.as_bytes()))
    } else if formatted != whole {
        replace(path, &formatted).map_err(|error| files::cannot_write(path, &error))?;
        say(format_args!("formatted {}", path.display()))
    } else {
        Ok(())
    }
}

/// Whole or not at all, behind any link, and with the same permissions.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let real = path.canonicalize()?;
    let permissions = real.metadata()?.permissions();
    if permissions.readonly() {
        return Err(std::io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::with_prefix_in(".tybec", real.with_file_name(""))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.persist(real).map(drop).map_err(Into::into)
}
