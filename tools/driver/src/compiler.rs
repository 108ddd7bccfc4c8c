//! The database.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use salsa::Setter;
use tybec_frontend::{Program, SourceFile};
use tybec_ir::trace::Trace;

type Loader = dyn Fn(&Path) -> io::Result<String> + Send + Sync;

#[salsa::db]
#[derive(Clone)]
pub struct Compiler {
    storage: salsa::Storage<Self>,
    loader: Arc<Loader>,
    included: Arc<Mutex<FxHashMap<PathBuf, SourceFile>>>,
    executed: Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>,
    timings: Arc<Mutex<Vec<Timing>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub stage: &'static str,
    pub took: Duration,
}

#[salsa::db]
pub trait Db: tybec_frontend::Db {
    fn record(&self, timing: Timing);
}

impl Compiler {
    /// `loader` reads the files that `#include` names.
    pub fn new(loader: impl Fn(&Path) -> io::Result<String> + Send + Sync + 'static) -> Compiler {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = executed.clone();
        let observe = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                lock(&log).push(database_key);
            }
        };
        let (storage, loader) = (salsa::Storage::new(Some(Box::new(observe))), Arc::new(loader));
        Compiler { storage, loader, included: Arc::default(), executed, timings: Arc::default() }
    }

    /// Each of `defines` is `NAME=VALUE`, or a bare `NAME` for 1.
    pub fn open(&self, path: &str, text: String, defines: &[String]) -> Program {
        self.program(SourceFile::new(self, path.into(), text), defines)
    }

    pub fn program(&self, root: SourceFile, defines: &[String]) -> Program {
        let line = |define: &String| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {name} {value}").replace(['\n', '\r', '\\'], " ") + "\n"
        };
        let defines = SourceFile::new(self, "<command line>".into(), defines.iter().map(line).collect());
        Program::new(self, root, defines)
    }

    /// A design that was traced from whatever is at `path`.
    pub fn adopt(&self, path: &str, trace: Trace) -> Program {
        let nothing = SourceFile::new(self, path.into(), String::new());
        Program::builder(nothing, nothing).trace(Some(trace)).new(self)
    }

    pub fn edit(&mut self, file: SourceFile, text: String) {
        file.set_text(self).to(text);
    }

    /// The file at `path`, with this text from now on, wherever it is included.
    pub fn overlay(&mut self, path: &Path, text: String) -> SourceFile {
        let known = lock(&self.included).get(path).copied();
        let Some(file) = known else {
            let file = SourceFile::new(self, path.display().to_string(), text);
            return *lock(&self.included).entry(path.into()).or_insert(file);
        };
        if file.text(self) != text {
            self.edit(file, text);
        }
        file
    }

    pub fn look_for_missing_files_again(&mut self) {
        salsa::Database::synthetic_write(self, salsa::Durability::LOW);
    }

    /// The files that `#include` has read.
    pub fn included(&self) -> Vec<PathBuf> {
        lock(&self.included).keys().cloned().collect()
    }

    /// The names of the queries that have run since the last call.
    pub fn take_executed(&self) -> Vec<String> {
        let name = |key: salsa::DatabaseKeyIndex| {
            salsa::Database::ingredient_debug_name(self, key.ingredient_index()).into_owned()
        };
        std::mem::take(&mut *lock(&self.executed)).into_iter().map(name).collect()
    }

    pub fn take_timings(&self) -> Vec<Timing> {
        std::mem::take(&mut lock(&self.timings))
    }

    pub fn timed<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        timed(self, stage, work)
    }
}

pub fn timed<T>(db: &dyn Db, stage: &'static str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    db.record(Timing { stage, took: start.elapsed() });
    result
}

/// A cancelled query unwinds, which leaves these plain lists as sound as they were.
fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A compiler that reads no files.
impl Default for Compiler {
    fn default() -> Self {
        Compiler::new(|_| Err(io::ErrorKind::NotFound.into()))
    }
}

#[salsa::db]
impl salsa::Database for Compiler {}

#[salsa::db]
impl tybec_frontend::Db for Compiler {
    fn include(&self, from: SourceFile, name: &str) -> Result<SourceFile, String> {
        let path = Path::new(from.path(self)).with_file_name("").join(name);
        let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        if let Some(&known) = lock(&self.included).get(&path) {
            return Ok(known);
        }
        let text = (self.loader)(&path).map_err(|error| {
            // The file may yet be made, so this answer is not kept past the next edit.
            salsa::Database::report_untracked_read(self);
            error.to_string()
        })?;
        let file = SourceFile::new(self, path.display().to_string(), text);
        Ok(*lock(&self.included).entry(path).or_insert(file))
    }
}

#[salsa::db]
impl Db for Compiler {
    fn record(&self, timing: Timing) {
        lock(&self.timings).push(timing);
    }
}
