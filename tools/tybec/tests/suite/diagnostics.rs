//! The files of `tests/errors`. A comment `;~ CODE words` marks each line that has a diagnostic, whose
//! message or remedy holds those words. There must be no others.

use std::fs;

use serde_json::Value as Json;
use tybec_driver::frontend::editor::{Names, format};
use tybec_driver::frontend::{Code, Language};

use crate::support::{Scratch, comment, designs_in, repository, stated_flags};

#[test]
fn each_file_gets_exactly_its_marked_diagnostics() {
    let mut faults = Vec::new();
    for (name, text) in designs_in("tests/errors") {
        let marker = format!("{}~ ", comment(&name));
        let flags = stated_flags(&name, &text);
        let outcome = Scratch::with(&name, &text).run(&format!("tybec {name} --message-format json {flags}"));
        let mut found: Vec<Json> =
            outcome.stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(
            outcome.status,
            Some(found.iter().any(|diagnostic| diagnostic["severity"] == "error").into()),
            "{name}"
        );
        for (mark, line) in text
            .lines()
            .zip(1..)
            .flat_map(|(text, line)| text.split(&marker).skip(1).map(move |mark| (mark.trim(), line)))
        {
            let (code, words) = mark.split_once(' ').unwrap();
            let says = |diagnostic: &Json| {
                ["message", "help"].iter().any(|key| diagnostic[key].as_str().unwrap().contains(words))
            };
            match found.iter().position(|diagnostic| {
                diagnostic["line"] == line && diagnostic["code"] == code && says(diagnostic)
            }) {
                Some(position) => drop(found.remove(position)),
                None => faults.push(format!("{name}:{line}: missing {mark}")),
            }
        }
        faults.extend(found.iter().map(|extra| {
            format!(
                "{}:{}: extra {} {} ({})",
                name, extra["line"], extra["code"], extra["message"], extra["help"]
            )
        }));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_error_is_shown_through_its_macros_and_includes() {
    let scratch = Scratch::with("sizes/types.h", "#define WORD i8\n#define LIMIT (4*SCALE)\n");
    scratch.write("design.tirl", "#include \"sizes/types.h\"\ndefine void @main() {\n  ; café\n  %out = alloca [1 x WORD]\n  streamwrite WORD LIMIT, WORD* %out\n}\n");
    insta::assert_snapshot!(scratch.run("tybec -D SCALE=100").fault());
}

#[test]
fn a_cycle_is_shown_whole() {
    let text = "define void @main() {\n  %out = alloca [1 x i8]\n  i8 %a = add i8 %c, 1\n  i8 %b = neg i8 %a\n  i8 %c = not i8 %b\n  streamwrite i8 %c, i8* %out\n}\n";
    insta::assert_snapshot!(Scratch::with("design.tirl", text).run("tybec").fault());
}

#[test]
fn the_manual_lists_every_code() {
    let manual = fs::read_to_string(repository().join("docs/diagnostics.md")).unwrap();
    assert_eq!(Code::ALL.iter().find(|code| !manual.contains(&format!("| {} |", code.as_str()))), None);
}

/// However a valid file is damaged, the answer is a design or a diagnostic, and an editor gets its answers.
#[test]
fn damaged_files_never_panic() {
    let (mut rng, scraps) = (
        fastrand::Rng::with_seed(6),
        [
            "{",
            "}",
            "(",
            ")",
            "!",
            ",",
            "=",
            "#if",
            "#endif\n",
            "\"",
            "/*",
            "é",
            "\n#define ",
            "@main",
            "0",
            "-1",
            "1e400",
            "[",
            "]",
            "|",
            "endless",
        ],
    );
    let mut rejected = 0;
    let rounds = std::env::var("TYBEC_CASES").map_or(100, |cases| cases.parse().unwrap());
    let designs = ["examples", "tests/designs", "tests/errors"].into_iter().flat_map(designs_in);
    // Reaching the limit on steps takes a second each time.
    for (name, original) in designs.filter(|(name, _)| name != "steps.ty") {
        for _ in 0..rounds {
            let mut words: Vec<&str> = original.split_inclusive([' ', '\n', '(', '[']).collect();
            for _ in 0..rng.usize(1..4) {
                let (at, other) = (rng.usize(..words.len()), words[rng.usize(..words.len())]);
                words[at] = ["", other, other, scraps[rng.usize(..scraps.len())]][rng.usize(..4)];
            }
            let (compiler, text) = (tybec_driver::Compiler::default(), words.concat());
            let cursor = text.floor_char_boundary(rng.usize(..=text.len()));
            let build = tybec_driver::Build::new(
                &compiler,
                compiler.open(&name, text.clone(), &[]),
                Default::default(),
            );
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                let errors = build.estimate(&compiler).err().unwrap_or_default();
                errors.iter().for_each(|error| {
                    tybec_report::write_diagnostic(
                        &compiler,
                        error,
                        &mut codespan_reporting::term::termcolor::NoColor::new(std::io::sink()),
                    )
                    .unwrap()
                });
                assert_eq!(build.estimate(&compiler).is_err(), !errors.is_empty());
                let (program, language) = (build.program(&compiler), Language::of(&name, ""));
                let (names, file) = (Names::new(&compiler, program), program.root(&compiler));
                drop((
                    names.describe(file, cursor),
                    names.completions(file, cursor),
                    names.rename(file, cursor, "other"),
                ));
                let formatted = format(language, &text);
                assert_eq!(format(language, &formatted), formatted);
                errors.len().min(1)
            }));
            rejected += outcome.unwrap_or_else(|_| panic!("{text}"));
        }
    }
    assert!(rejected > 1000);
}
