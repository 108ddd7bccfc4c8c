//! Random designs, on which every way of computing a result must agree.
//!
//! `TYBEC_SEEDS=FROM..TO` tries other seeds. A failure is shrunk, and printed as a file for `tests/designs`.

mod generate;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::Parser;
use tybec_driver::ir::{Arith, Array, Column, Design, Unnamed, eval, print};
use tybec_driver::{Build, Compiler, Options, opt};

use self::generate::Case;
use crate::hardware::protocol_fault;
use crate::support::Scratch;

/// What became of a case that showed no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Agrees,
    /// It cannot be built with its `--no-stall` or `--frame`, and was checked without.
    Refused,
    Invalid,
}

type Check = fn(&Case) -> Result<Verdict, String>;

#[test]
fn every_pass_keeps_the_meaning() {
    try_seeds(0..1200, passes_agree);
}

#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn the_c_and_the_verilog_agree_in_icarus() {
    try_seeds(0..75, |case| engines_agree(case, "icarus"));
}

/// As one test, these would keep one core busy long after all others have ended.
#[test]
#[ignore = "needs Icarus, Verilator and Yosys"]
fn further_designs_agree_in_icarus() {
    try_seeds(75..150, |case| engines_agree(case, "icarus"));
}

#[test]
#[ignore = "needs Verilator and Yosys"]
fn the_c_and_the_verilog_agree_in_verilator() {
    try_seeds(250..270, |case| engines_agree(case, "verilator"));
}

#[test]
fn c_that_is_driven_by_tables_agrees() {
    try_seeds(400..420, |case| c_agrees(case, |_| Ok("--max-unrolled 0".into())));
}

/// A design's own suggestions give tiles of every type and operation.
#[test]
fn c_that_calls_instructions_agrees() {
    fn tiled(scratch: &Scratch) -> Result<String, String> {
        let suggested = scratch.run("tybec design.tirl --suggest-instructions").result()?;
        scratch.write("own.xml", &suggested);
        Ok(format!("--isa {}", if suggested.contains("<instruction") { "own.xml" } else { "cortex-m4" }))
    }
    try_seeds(420..432, |case| c_agrees(case, tiled));
}

#[test]
fn the_seeds_cover_every_form() {
    let all: String = (0..150).map(generate::case).map(|case| case.text + &case.flags.join(" ")).collect();
    let integer = Arith::PLAIN
        .iter()
        .filter(|plain| plain.0.accepts(tybec_driver::ir::Type::BIT))
        .map(|plain| plain.0.name());
    let others = "icmp select convert !saturate bitcast offstream nestOver reduction repeat tile lookup table split merge \
        --lanes --chain --until --shell --multipliers .loop !endless addrspace(3) comb i128 --no-stall --frame --reset-low -O0 \
        float32 float_e fix_i ufix_i !nearest reduction.range --fast-math --fuse --reassociate --max-unrolled --units seq";
    for form in integer.chain(others.split_whitespace()) {
        assert!(all.matches(form).count() >= 5, "too few uses of `{form}`");
    }
    assert!(["rsqrt", "sin", "cos", "exp", "log"].iter().all(|name| all.contains(&format!("= {name} "))));
}

#[test]
fn shrinking_keeps_only_what_a_fault_needs() {
    let has_fault = |case: &Case| case.text.contains("= rem") && passes_agree(case) != Ok(Verdict::Invalid);
    let case =
        (0..).map(generate::case).find(|case| case.text.lines().count() > 25 && has_fault(case)).unwrap();
    let small = shrink(case, has_fault);
    assert!(has_fault(&small) && small.flags.is_empty() && small.text.lines().count() < 12, "{}", small.text);
}

pub fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("TYBEC_SEEDS").map_or(usual, |range| {
        let (from, to) = range.split_once("..").expect("FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

fn try_seeds(usual: Range<u64>, check: Check) {
    let mut tally = BTreeMap::<Verdict, usize>::new();
    for seed in seeds(usual) {
        let case = generate::case(seed);
        match attempt(check, &case) {
            Ok(Verdict::Invalid) => panic!("seed {seed} is not a valid design:\n{}", case.text),
            Ok(verdict) => *tally.entry(verdict).or_default() += 1,
            Err(_) => {
                let small = shrink(case, |case| attempt(check, case).is_err());
                panic!(
                    "seed {seed} fails:\n; flags: {}\n{}\n{}",
                    small.flags.join(" "),
                    small.text,
                    attempt(check, &small).unwrap_err()
                );
            }
        }
    }
    println!("{tally:?}");
    assert!(tally.get(&Verdict::Agrees) > tally.get(&Verdict::Refused));
}

fn attempt(check: Check, case: &Case) -> Result<Verdict, String> {
    catch_unwind(AssertUnwindSafe(|| check(case))).unwrap_or_else(|_| Err("it panics".into()))
}

/// Drops flags and lines, and bypasses statements, for as long as the case still `fails`.
fn shrink(mut case: Case, fails: impl Fn(&Case) -> bool) -> Case {
    loop {
        let lines: Vec<&str> = case.text.lines().collect();
        let without = |nth: usize| [&lines[..nth], &lines[nth + 1..]].concat().join("\n") + "\n";
        let bypassing = |nth: usize| {
            let mut names = lines[nth].split([' ', ',']).filter(|word| word.starts_with("%v"));
            let (result, operand) = (names.next()?, names.next()?);
            Some([" ", ",", "\n"].iter().fold(without(nth), |text, end| {
                text.replace(&format!("{result}{end}"), &format!("{operand}{end}"))
            }))
        };
        let texts = (0..lines.len()).rev().flat_map(|nth| [Some(without(nth)), bypassing(nth)]).flatten();
        let fewer_flags = (0..case.flags.len()).map(|nth| Case {
            text: case.text.clone(),
            flags: [&case.flags[..nth], &case.flags[nth + 1..]].concat(),
        });
        let fewer_flags = fewer_flags.filter(|case| options(&Compiler::default(), &case.flags).is_some());
        let smaller =
            texts.map(|text| Case { text, flags: case.flags.clone() }).chain(fewer_flags).find(&fails);
        match smaller {
            Some(smaller) => case = smaller,
            None => return case,
        }
    }
}

fn options(compiler: &Compiler, flags: &[String]) -> Option<Options> {
    let arguments = tybec::Arguments::parse_from(std::iter::once(&"tybec".to_string()).chain(flags));
    tybec::options(compiler, &arguments.shared).ok()
}

pub fn build(compiler: &Compiler, text: &str, flags: &[String]) -> Build {
    Build::new(compiler, compiler.open("case.tirl", text.into(), &[]), options(compiler, flags).unwrap())
}

/// Compares the design as written with itself optimised, hoisted, expanded for hardware, and printed and read back.
fn passes_agree(case: &Case) -> Result<Verdict, String> {
    let compiler = Compiler::default();
    let first = build(&compiler, &case.text, &case.flags);
    let Ok(source) = first.source_design(&compiler) else { return Ok(Verdict::Invalid) };
    if first.iteration(&compiler).is_err() {
        return Ok(Verdict::Invalid);
    }
    let (widened, source) = (opt::widen(source), first.reference(&compiler).unwrap());
    let (optimized, expanded) = (first.design(&compiler).unwrap(), first.expanded(&compiler).unwrap());
    let mut printed = Vec::new();
    let printable = first.printable(&compiler).unwrap();
    print::tirl(&printable, &Unnamed, &mut printed).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    let reread = build(&compiler, &printed, &[])
        .source_design(&compiler)
        .map_err(|errors| format!("{printed}\n{}", errors[0].message))?;
    let sets = tybec::data_sets(&source.interface, source.interface.nominal_horizon(), 1);
    let results = |design: &Design| -> Vec<Vec<Column>> {
        sets.iter().map(|inputs| eval::evaluate(design, inputs)).collect()
    };
    let sweeps = first.iteration(&compiler).unwrap().one_pass().unchained();
    let expected: Vec<_> = sets.iter().map(|inputs| sweeps.evaluate(source, inputs).outputs).collect();
    if widened.is_some_and(|(widened, _)| {
        !tybec_driver::ir::verify(&widened).is_empty() || results(&widened)[0].len() != expected[0].len()
    }) {
        return Err("the widened design is malformed".into());
    }
    if results(reread) != results(&printable) {
        return Err("the printed design differs".into());
    }
    let wide = first.in_lanes(&compiler).unwrap();
    for (stage, design) in [
        ("optimised", optimized),
        ("widened", &wide),
        ("hoisted", &opt::hoist(&wide)),
        ("expanded", &expanded),
    ] {
        if results(design) != expected {
            return Err(format!("the {stage} design differs"));
        }
    }
    // This also runs the schedule checker, and plays the timetable to its end.
    if first.estimate(&compiler).is_err() {
        return Ok(Verdict::Refused);
    }
    protocol_fault(&first.pipeline(&compiler).unwrap().netlist)
        .map_or(Ok(Verdict::Agrees), |fault| Err(fault.into()))
}

/// With the further `flags` that are made in the design's folder.
fn c_agrees(case: &Case, flags: fn(&Scratch) -> Result<String, String>) -> Result<Verdict, String> {
    let (compiler, scratch) = (Compiler::default(), Scratch::with("design.tirl", &case.text));
    let Ok(design) = build(&compiler, &case.text, &case.flags).design(&compiler) else {
        return Ok(Verdict::Invalid);
    };
    let interface = &design.interface;
    let columns = tybec::data_sets(interface, interface.nominal_horizon(), 1).remove(0);
    let texts = |(input, column): (&Array, &Column)| {
        column.iter().map(|element| tybec::to_text(input.ty, &element)).collect()
    };
    let inputs: Vec<_> =
        interface.inputs.iter().zip(&columns).map(|pair| (&pair.0.name[..], texts(pair))).collect();
    let line = format!(
        "tybec run design.tirl {} {} {}",
        flags(&scratch)?,
        case.flags.join(" "),
        scratch.supply(&inputs)
    );
    let [evaluated, compiled] =
        ["eval", "c"].map(|engine| scratch.run(&format!("{line} --engine {engine}")).result());
    if evaluated? == compiled? { Ok(Verdict::Agrees) } else { Err("the C differs".into()) }
}

fn engines_agree(case: &Case, simulator: &str) -> Result<Verdict, String> {
    let (compiler, scratch) = (Compiler::default(), Scratch::with("design.tirl", &case.text));
    let (built, mut flags) = (build(&compiler, &case.text, &case.flags), case.flags.clone());
    let verdict = match built.pipeline(&compiler) {
        Ok(_) => Verdict::Agrees,
        Err(_) if built.iteration(&compiler).is_err() => return Ok(Verdict::Invalid),
        Err(_) => Verdict::Refused,
    };
    flags.retain(|flag| verdict == Verdict::Agrees || !(flag == "--no-stall" || flag.starts_with("--frame")));
    scratch
        .run(&format!(
            "tybec verify design.tirl --top core -o out --simulator {simulator} {}",
            flags.join(" ")
        ))
        .result()?;
    scratch.lint("out", "core").map(|()| verdict)
}
