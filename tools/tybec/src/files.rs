//! Reading and writing files.

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tybec_driver::frontend::{Code, MAX_SOURCE_BYTES};

use crate::failure::{Failure, Result};

/// A folder to write to. Each file appears whole or not at all, and never in the place of an input.
pub struct Folder {
    path: PathBuf,
    inputs: Vec<PathBuf>,
    /// Removes the folder when it is dropped.
    _temporary: Option<TempDir>,
}

/// `-` is standard input.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}

pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other("it is larger than 1 GiB");
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = fs::File::open(path)?;
        bytes.reserve(
            Some(file.metadata()?.len() as usize)
                .filter(|&size| size <= MAX_SOURCE_BYTES)
                .ok_or_else(too_large)?,
        );
        Box::new(file)
    };
    if source.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_SOURCE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

pub fn cannot_read(path: &Path, error: &dyn std::fmt::Display) -> Failure {
    Failure::new(Code::File, format!("cannot read `{}`: {error}", path.display()), "check the path")
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::new(
        Code::File,
        format!("cannot write `{}`: {error}", path.display()),
        "choose another folder with `-o`",
    )
}

impl Folder {
    /// With no `path`, the folder is temporary.
    pub fn new(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Folder> {
        let inputs = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let Some(path) = path else {
            let temporary =
                TempDir::with_prefix("tybec").map_err(|error| cannot_write(&std::env::temp_dir(), &error))?;
            return Ok(Folder { path: temporary.path().into(), inputs, _temporary: Some(temporary) });
        };
        fs::create_dir_all(path).map_err(|error| cannot_write(path, &error))?;
        Ok(Folder { path: path.into(), inputs, _temporary: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(
        &self,
        name: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<PathBuf> {
        let path = self.path.join(name);
        if path.canonicalize().is_ok_and(|real| self.inputs.contains(&real)) {
            let message = format!("writing `{}` would destroy an input", path.display());
            return Err(Failure::new(Code::File, message, "choose another folder with `-o`"));
        }
        let write = || {
            // Made as an ordinary file is, it gets the user's usual permissions.
            let draft = tempfile::Builder::new()
                .prefix(".tybec")
                .make_in(&self.path, |path| fs::File::create_new(path))?;
            let mut out = BufWriter::with_capacity(1 << 16, draft.as_file());
            contents(&mut out)?;
            out.into_inner()?;
            draft.persist(&path)?;
            Ok(())
        };
        write().map_err(|error| cannot_write(&path, &error))?;
        Ok(path)
    }

    pub fn write_bytes(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        self.write(name, |out| out.write_all(contents.as_ref()))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path.join(name);
        fs::read(&path).map_err(|error| cannot_read(&path, &error))
    }
}
