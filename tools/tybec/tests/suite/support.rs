//! Running the binary and the programs around it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// What the generated C must stay clean under.
const STRICT_C: &str =
    "-Wall -Wextra -Wpedantic -Werror -fsanitize=undefined,address -fno-sanitize-recover=all";

/// An empty folder to run things in.
pub struct Scratch(TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The files of a folder that end in `.extension`, in order. There must be some.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> =
        paths.filter(|path| path.extension() == Some(OsStr::new(extension))).collect();
    paths.sort();
    assert!(!paths.is_empty(), "no .{extension} in {}", folder.display());
    paths
}

/// The designs of a folder of the repository, in both languages, each with its file's name and its text.
pub fn designs_in(folder: &str) -> Vec<(String, String)> {
    let paths =
        ["tirl", "ty"].into_iter().flat_map(|extension| files_in(&repository().join(folder), extension));
    paths
        .map(|path| (path.file_name().unwrap().to_str().unwrap().into(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// What starts a comment in this file.
pub fn comment(name: &str) -> &'static str {
    if name.ends_with(".ty") { "#" } else { ";" }
}

/// What a file's `flags:` comment asks to be run with.
pub fn stated_flags<'a>(name: &str, text: &'a str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix(comment(name))?.strip_prefix(" flags:")).unwrap_or("")
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(TempDir::new().unwrap())
    }

    /// A folder with a copy of one file in it.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Scratch {
        let scratch = Scratch::new();
        scratch.write(name, contents);
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path().join(name).parent().unwrap()).unwrap();
        fs::write(self.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command =
            Command::new(if program == "tybec" { env!("CARGO_BIN_EXE_tybec") } else { program });
        command.current_dir(self.path()).env("CFLAGS", STRICT_C).env("ASAN_OPTIONS", "detect_leaks=0");
        command
    }

    /// Runs a command whose words have no spaces in them.
    pub fn run(&self, line: &str) -> Outcome {
        let mut words = line.split_whitespace();
        Outcome::of(self.command(words.next().unwrap()).args(words))
    }

    /// Checks `DIR/TOP.v` with Verilator's lint and with Yosys, which finds loops and missing drivers.
    pub fn lint(&self, directory: &str, top: &str) -> Result<(), String> {
        self.run(&format!("verilator --lint-only -Wall {directory}/{top}.v")).result()?;
        let script = format!("read_verilog {directory}/{top}.v; hierarchy -top {top}; proc; check -assert");
        Outcome::of(self.command("yosys").args(["-q", "-p", &script])).result().map(drop)
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Outcome { status: output.status.code(), stdout, stderr }
    }

    pub fn result(self) -> Result<String, String> {
        if self.status == Some(0) {
            Ok(self.stdout)
        } else {
            Err(format!("status {:?}\n{}{}", self.status, self.stdout, self.stderr))
        }
    }

    /// Standard output.
    #[track_caller]
    pub fn success(self) -> String {
        self.result().unwrap_or_else(|failure| panic!("{failure}"))
    }

    /// Standard error, of a run that found a fault in its input.
    #[track_caller]
    pub fn fault(self) -> String {
        assert_eq!(self.status, Some(1), "{}{}", self.stdout, self.stderr);
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.success()).unwrap()
    }
}

/// A name and its values.
pub type Named<'a, T> = (&'a str, Vec<T>);

impl Scratch {
    /// Runs `design` with `arguments` on `inputs`, and requires exactly `outputs`.
    #[track_caller]
    pub fn expect(
        &self,
        design: &str,
        arguments: &str,
        inputs: &[Named<impl ToString>],
        outputs: &[Named<impl ToString>],
    ) {
        self.run(&format!("tybec run {design} -o out {arguments} {}", self.supply(inputs))).success();
        for (name, values) in outputs {
            let actual = self.read(&format!("out/{name}.csv"));
            let expected: Vec<String> =
                [name.to_string()].into_iter().chain(values.iter().map(ToString::to_string)).collect();
            let actual: Vec<&str> = actual.lines().collect();
            let wrong = expected.iter().zip(&actual).position(|(expected, actual)| expected != actual);
            assert!(
                wrong.is_none(),
                "{design} {arguments}: {name}[{}] is {}, not {}",
                wrong.unwrap() - 1,
                actual[wrong.unwrap()],
                expected[wrong.unwrap()]
            );
            assert_eq!(actual.len(), expected.len(), "{design} {arguments}: {name}");
        }
    }

    /// Writes a file for each input, and returns the arguments that name them.
    pub fn supply(&self, inputs: &[Named<impl ToString>]) -> String {
        let argument = |(name, values): &Named<_>| {
            self.write(
                &format!("{name}.txt"),
                values.iter().map(|value| ToString::to_string(value) + "\n").collect::<String>(),
            );
            format!("--in {name}={name}.txt ")
        };
        inputs.iter().map(argument).collect()
    }
}

/// Makes two tests of a function that takes `--engine` arguments: one for software, and one for Verilog.
macro_rules! on_every_engine {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn in_software() {
                ["--engine eval", "--engine c"].into_iter().for_each(super::$check);
            }

            #[test]
            #[ignore = "needs Icarus and Verilator"]
            fn in_verilog() {
                super::$check("--engine verilog");
            }
        }
    )*};
}
pub(crate) use on_every_engine;

/// The text of a design with a memory of `count` elements for each input and output, as `(name, type)`.
/// `body` reads and defines `%NAME`.
pub fn kernel(count: usize, inputs: &[(&str, &str)], outputs: &[(&str, &str)], body: &str) -> String {
    let memory = |name, ty| format!("  @{name} = alloca [{count} x {ty}]\n");
    let reads: String = inputs
        .iter()
        .map(|(name, ty)| format!("{}  %{name} = streamread {ty}, {ty}* @{name}\n", memory(name, ty)))
        .collect();
    let writes: String = outputs
        .iter()
        .map(|(name, ty)| format!("{}  streamwrite {ty} %{name}, {ty}* @{name}\n", memory(name, ty)))
        .collect();
    format!("define void @main() {{\n{reads}{writes}{body}\n}}\n")
}

/// With no extension, the one in TyTra-IR.
pub fn example(name: &str) -> String {
    let extension = if name.contains('.') { "" } else { ".tirl" };
    fs::read_to_string(repository().join(format!("examples/{name}{extension}"))).unwrap()
}
