//! The boundaries that ARCHITECTURE.md promises.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn libraries_depend_only_on_what_they_may() {
    let allowed = |name: &str| match name {
        "ir" => &[][..],
        "frontend" => &["tybec-ir", "salsa"],
        "sched" => &["tybec-ir", "tybec-cost"],
        _ => &["tybec-ir"],
    };
    for folder in fs::read_dir(repository().join("crates")).unwrap().map(|entry| entry.unwrap()) {
        let (name, manifest) = (
            folder.file_name().into_string().unwrap(),
            fs::read_to_string(folder.path().join("Cargo.toml")).unwrap(),
        );
        let dependencies = manifest.lines().filter_map(|line| line.strip_suffix(".workspace = true"));
        for dependency in
            dependencies.filter(|dependency| dependency.starts_with("tybec") || *dependency == "salsa")
        {
            assert!(allowed(&name).contains(&dependency), "{name} uses {dependency}");
        }
    }
}

#[test]
fn libraries_do_no_input_or_output() {
    for path in sources(&repository().join("crates"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
    {
        let text = fs::read_to_string(&path).unwrap();
        let forbidden = ["std::fs", "std::process", "std::env", "println!", "stdout", "stderr"]
            .into_iter()
            .find(|word| text.contains(word));
        assert_eq!(forbidden, None, "{}", path.display());
    }
}
