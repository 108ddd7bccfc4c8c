//! The `.ty` language. `tests/designs` and `tests/errors` have more of it.

mod examples;

use fastrand::Rng;
use tybec_driver::ir::{Column, eval};
use tybec_driver::{Build, Compiler, Options, Variant};

use crate::support::{Outcome, Scratch, example, repository};

/// Each rule, on grids of any shape, both as line buffers and, with indices that are not plain, as look-ups.
#[test]
fn stencils_follow_their_edge_rules() {
    let mut rng = Rng::with_seed(7);
    for case in 0..600 {
        let sizes: Vec<i64> = (0..rng.usize(1..4)).map(|_| rng.i64(1..6)).collect();
        let taps: Vec<Vec<i64>> =
            (0..2).map(|_| sizes.iter().map(|_| rng.i64(-3..4) * rng.i64(0..3)).collect()).collect();
        let (rule, scale) =
            (["zero", "clamp", "wrap", "keep"][case % 4], if case % 8 < 4 { "" } else { "1 * " });
        let list = |each: &dyn Fn(usize) -> String| (0..sizes.len()).map(each).collect::<Vec<_>>().join(", ");
        let (shape, names) = (list(&|axis| sizes[axis].to_string()), list(&|axis| format!("x{axis}")));
        let [first, second] = [0, 1].map(|tap| list(&|axis| format!("{scale}x{axis} + {}", taps[tap][axis])));
        let filler =
            if rule == "keep" && !scale.is_empty() { format!("(a[{names}])") } else { String::new() };
        let text = format!(
            "fn main(a: i32[{shape}]) -> (b: i32[{shape}]) {{ b = for {names} in {shape} edge {rule}{filler} {{ 1000 * a[{first}] + a[{second}] }} }}"
        );

        let element = |at: i64| {
            let read = |tap: &[i64]| {
                let (mut found, mut stride) = (0, 1);
                for (&size, by) in sizes.iter().zip(tap).rev() {
                    let moved = at / stride % size + by;
                    found += stride
                        * match rule {
                            "clamp" => moved.clamp(0, size - 1),
                            "wrap" => moved.rem_euclid(size),
                            _ => (0..size).contains(&moved).then_some(moved)?,
                        };
                    stride *= size;
                }
                Some(found + 1)
            };
            match (read(&taps[0]), read(&taps[1])) {
                (None, _) | (_, None) if rule == "keep" => at + 1,
                (first, second) => 1000 * first.unwrap_or(0) + second.unwrap_or(0),
            }
        };
        let (compiler, count) = (Compiler::default(), sizes.iter().product::<i64>());
        let options = Options::default().with(Variant { lanes: rng.u32(1..4), ..Options::default().variant });
        let build = Build::new(&compiler, compiler.open("case.ty", text.clone(), &[]), options);
        let source =
            build.source_design(&compiler).unwrap_or_else(|errors| panic!("{text}: {}", errors[0].message));
        for design in [source, &build.expanded(&compiler).unwrap()] {
            let results = eval::evaluate(design, &[Column::Narrow((1..=count).collect())]);
            assert_eq!(results, [Column::Narrow((0..count).map(element).collect())], "{text}");
        }
    }
}

const DOUBLING: &str = "fn main(x: i16[12]) -> (y: i16[12], total: i16) {
  y = reshape(MARK map(|part| pipe map(|each| 2 * each, part), reshape(x, 4, 3)), 12)
  total = sum(y)
  iterate 20 with x = y until total >= 50 every 2
}";

#[test]
fn marks_pin_the_lanes_unless_a_flag_does() {
    let cases = [
        ("par", "--cost", 4),
        ("par(2)", "--cost", 2),
        ("seq", "--cost", 1),
        ("par", "--cost --lanes 3", 3),
        ("par", "explore", 4),
    ];
    for (mark, command, lanes) in cases {
        let report = Scratch::with("design.ty", DOUBLING.replace("MARK", mark))
            .run(&format!("tybec {command} --json"))
            .json();
        assert_eq!(report.get("best").unwrap_or(&report)["lanes"], lanes, "{mark} {command}");
    }
}

#[test]
fn a_files_iteration_yields_to_each_flag() {
    let scratch = Scratch::with("design.ty", DOUBLING.replace("MARK", "par"));
    for (flags, sweeps) in
        [("", 4), ("--chain 2", 4), ("--check-every 1", 3), ("--iterations 1", 1), ("--until total>500", 6)]
    {
        scratch.expect("design.ty", flags, &[("x", vec![1; 12])], &[("total", vec![12 << sweeps])]);
    }
}

#[test]
fn it_is_taken_wherever_a_tirl_is() {
    let scratch = Scratch::with("heat.TY", format!("\u{feff}{}", example("heat.ty").replace('\n', "\r\n")));
    let clean = Scratch::with("heat.ty", example("heat.ty")).run("tybec").success();
    assert_eq!(scratch.run("tybec").success(), clean);
    let piped = std::fs::File::open(scratch.path().join("heat.TY")).unwrap();
    assert_eq!(
        Outcome::of(scratch.command("tybec").args(["-", "--top", "heat"]).stdin(piped)).success(),
        clean
    );
    assert!(scratch.run("tybec -D ROW=3").fault().contains("did you mean `ROWS`?"));
    assert!(scratch.run("tybec -D ROWS=3+").fault().contains("expected a value"));
}

#[test]
fn a_fault_in_a_function_shows_the_call() {
    let text = "fn dot(a, b) {\n  sum(a * b)\n}\n\nfn main(x: i8[4], y: i8[2, 5]) -> (z: i8) {\n  z = dot(x, y)\n}\n";
    insta::assert_snapshot!(Scratch::with("design.ty", text).run("tybec").fault());
}

#[test]
fn depth_is_no_danger() {
    let design = |value: String| {
        Scratch::with("design.ty", format!("fn main(x: i32[4]) -> (y: i32[4]) {{ y = {value} }}"))
            .run("tybec")
    };
    assert!(design(vec!["x * x"; 100_000].join(" ^ ") + " ^ x").success().contains("0 operations"));
    for deep in ["(", "[", "-", "{", "|a| ", "x ** ", "if x > 0 { x } else "] {
        assert!(design(deep.repeat(100_000)).fault().contains("nested more than 200 deep"), "{deep}");
    }
    assert!(
        design("fold(|inner, _| [inner], x, range(100000))".into()).fault().contains("nest more than 200")
    );
}

/// A block is a file if the line before it names one. Each line after `$` is run, and must print the lines below it.
#[test]
#[ignore = "needs Icarus"]
fn the_tutorial_does_what_it_says() {
    let (scratch, manual) =
        (Scratch::new(), std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap());
    let (parts, mut commands) = (manual.split("```").collect::<Vec<_>>(), 0);
    for [prose, block] in parts.as_chunks().0 {
        let (language, body) = block.split_once('\n').unwrap();
        if language != "console" {
            scratch.write(prose.trim_end().strip_suffix("`:").unwrap().rsplit('`').next().unwrap(), body);
            continue;
        }
        for (command, shown) in body.split("$ ").skip(1).map(|each| each.split_once('\n').unwrap()) {
            let script = format!("tybec() {{ \"$TYBEC\" \"$@\"; }}; exec 2>&1; {command}");
            let outcome = Outcome::of(
                scratch.command("sh").args(["-c", &script]).env("TYBEC", env!("CARGO_BIN_EXE_tybec")),
            );
            assert_eq!(
                outcome.status == Some(0),
                !shown.starts_with("error["),
                "{command}: {}",
                outcome.stdout
            );
            let mut printed = outcome.stdout.lines();
            for line in shown.lines().filter(|&line| line != "...") {
                assert!(
                    printed.any(|each| each == line),
                    "`{command}` does not print `{line}`:\n{}",
                    outcome.stdout
                );
            }
            commands += 1;
        }
    }
    assert!(commands >= 8);
}
