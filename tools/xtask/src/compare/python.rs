//! The Python that the peers run in, installed in a folder of our own.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use tybec::Tool;

/// The oldest that holoso runs on.
const VERSION: &str = "3.14";
const ENVIRONMENT: &str = "python";

/// Returns the interpreter's path. With `packages` already there, nothing is downloaded.
pub fn with_packages(home: &Path, packages: &[&str]) -> Result<String> {
    let path = home.join(ENVIRONMENT).join("bin/python");
    let python = path.to_str().context("the repository's path is not UTF-8")?;
    // An install that was cut short can leave an interpreter with no pip.
    if run(python, home, &["-m", "pip", "--version"]).is_err() {
        create_environment(home)?;
    }
    run(python, home, &[&["-m", "pip", "install", "--only-binary", ":all:"], packages].concat())
        .with_context(|| format!("cannot install {}", packages.join(" and ")))?;
    Ok(python.into())
}

/// Returns what it printed. `-I` keeps the user's own packages and `PYTHONPATH` out.
pub fn run(python: &str, folder: &Path, arguments: &[&str]) -> Result<String> {
    let tool = Tool { program: python, install: "cargo xtask compare" };
    Ok(tool.run(folder, [&["-I"], arguments].concat())?)
}

fn create_environment(home: &Path) -> Result<()> {
    let (folder, name) = (home.join(ENVIRONMENT), format!("python{VERSION}"));
    let [micromamba, python] = ["micromamba", &name].map(|program| Tool { program, install: "" });
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    if micromamba.is_installed() {
        eprintln!("installing Python {VERSION} in {}", folder.display());
        let options = format!("--yes --override-channels --channel conda-forge python={VERSION} pip");
        let prefix = folder.to_string_lossy();
        micromamba.run(home, ["create", "--prefix", &prefix].into_iter().chain(options.split(' ')))?;
    } else if python.is_installed() {
        python.run(home, ["-m", "venv", ENVIRONMENT])?;
    } else {
        bail!(
            "the peers need Python {VERSION}, and neither `micromamba` nor `{name}` is installed\n\
             help: install one of them, or leave the peers out with `--only tybec`"
        );
    }
    Ok(())
}
