//! Certified polynomials: beside exact rationals, and through Gappa.

mod faults;
mod originals;

use dashu_ratio::RBig;
use serde_json::Value as Json;
use tybec_driver::ir::number::Number;
use tybec_driver::ir::{Int, Type};

use crate::support::{Scratch, example};

const SAMPLES: usize = 300;

/// A file, the flags to search it with, the range of each input, and its value at some inputs.
struct Case<'a> {
    spec: String,
    flags: &'a str,
    ranges: Vec<[&'a str; 2]>,
    value: &'a dyn Fn(&[RBig]) -> RBig,
}

fn exactly(text: &str) -> RBig {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    Number::parse(top).unwrap().value() / Number::parse(bottom).unwrap().value()
}

fn horner(coefficients: &[RBig], x: &RBig) -> RBig {
    coefficients.iter().rfold(RBig::ZERO, |sum, coefficient| sum * x + coefficient)
}

impl Case<'_> {
    /// Has Gappa prove the bound, runs samples through the C, and returns the report and the worst error seen.
    fn check(&self) -> (Json, f64) {
        let scratch = Scratch::with("p.toml", &self.spec);
        let command = format!("tybec poly p.toml --count {SAMPLES} {}", self.flags);
        let report = scratch.run(&format!("{command} --cost --json --emit gappa,tirl -o .")).json();
        let proof = scratch.run("gappa p.gappa");
        assert_eq!((proof.status, &proof.stderr[..]), (Some(0), ""), "{}\n{}", self.flags, self.spec);

        let (mut rng, design) = (fastrand::Rng::with_seed(3), scratch.read("p.tirl"));
        let memories = design.lines().filter_map(|line| line.trim().split_once(" = alloca ["));
        let sample = |((name, size), range): ((&str, &str), &[&str; 2])| {
            let ty = Type::parse(size.split([' ', ']']).nth(2).unwrap()).unwrap().unwrap();
            let [low, high] = range.map(|end| exactly(end) * RBig::from(Int::ONE << ty.places() as usize));
            let [low, high] = [low.ceil(), high.floor()].map(|end| i128::try_from(end).unwrap());
            // The first two are the ends.
            let units = (0..SAMPLES).map(|nth| *[low, high].get(nth).unwrap_or(&rng.i128(low..=high)));
            (
                name[1..].to_string(),
                units.map(|units| Number::from_bits(ty, &units.into()).unwrap()).collect(),
            )
        };
        let inputs: Vec<(String, Vec<Number>)> = memories.zip(&self.ranges).map(sample).collect();
        let named: Vec<_> = inputs.iter().map(|(name, values)| (&name[..], values.clone())).collect();
        let results = scratch.run(&format!("{command} --engine c {}", scratch.supply(&named))).success();
        assert_eq!((inputs.len(), results.lines().count()), (self.ranges.len(), SAMPLES + 1));
        let error = |(nth, result): (usize, &str)| {
            let point: Vec<RBig> = inputs.iter().map(|input| input.1[nth].value().clone()).collect();
            (exactly(result) - (self.value)(&point)).to_f64().value().abs()
        };
        let worst = results.lines().skip(1).enumerate().map(error).fold(0.0, f64::max);
        let bound = report["error_log2"].as_f64().map_or(0.0, f64::exp2);
        assert!(worst <= bound, "{worst} is past {bound}: {}\n{}", self.flags, self.spec);
        (report, worst)
    }
}

#[test]
#[ignore = "needs Gappa"]
fn bounds_hold_for_each_set_objective_and_word() {
    let coefficients = ["0", "5", "0", "-20", "0", "16"].map(exactly);
    let chebyshev = |x: &[RBig]| horner(&coefficients, &x[0]);
    for flags in
        ["", "--isa st231-mulacc --objective accuracy", "--isa rv32im --issue --type i64", "--type i16 -O0"]
    {
        let spec = example("poly/chebyshev.toml");
        Case { spec, flags, ranges: vec![["-1", "1"]], value: &chebyshev }.check();
    }
    let surface = |at: &[RBig]| {
        let rows = [&["0.125", "1/3", "-0.1"][..], &["0.7", "-0.45"], &["0.21"]];
        let row = |row: &[&str]| horner(&row.iter().map(|each| exactly(each)).collect::<Vec<_>>(), &at[1]);
        horner(&rows.map(row), &at[0])
    };
    for flags in ["--isa cortex-m4 --objective count", "--isa st231-mulacc --objective area"] {
        let ranges = vec![["0", "3/4"], ["-1/2", "1/2"]];
        Case { spec: example("poly/surface.toml"), flags, ranges, value: &surface }.check();
    }
}

#[test]
#[ignore = "needs Gappa"]
fn bounds_hold_for_sums_and_dot_products() {
    let weights = ["0.299", "0.587", "0.114"].map(exactly);
    let luma = |at: &[RBig]| at.iter().zip(&weights).fold(RBig::ZERO, |sum, (x, weight)| sum + x * weight);
    Case { spec: example("poly/luma.toml"), flags: "", ranges: vec![["0", "255"]; 3], value: &luma }.check();

    let ranges =
        vec![["-1000", "1000"], ["0", "0.001"], ["-3", "-1"], ["0", "1"], ["-0.01", "0.02"], ["5", "6"]];
    let listed = |ranges: &[[&str; 2]]| format!("{ranges:?}");
    let sum = |at: &[RBig]| at.iter().fold(RBig::ZERO, |sum, x| sum + x);
    let spec = format!("ranges = {}", listed(&ranges));
    Case { spec, flags: "--objective accuracy", ranges: ranges.clone(), value: &sum }.check();

    let dot = |at: &[RBig]| (0..3).fold(RBig::ZERO, |sum, nth| sum + &at[nth] * &at[nth + 3]);
    let spec = format!("ranges = {}\nz_ranges = {}", listed(&ranges[..3]), listed(&ranges[3..]));
    Case { spec, flags: "--isa rv32im", ranges, value: &dot }.check();
}

#[test]
#[ignore = "needs Gappa"]
fn bounds_hold_for_random_polynomials() {
    let seeds = std::env::var("TYBEC_POLYNOMIALS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let special = ["0", "1", "-1", "0.5", "-2", "1/3", "1e-7"];
        let mut coefficient = |_| match rng.u32(..3) {
            0 => rng.choice(special).unwrap().into(),
            _ => format!("{}e{}", rng.i32(-999..999), rng.i32(-5..-1)),
        };
        let mut given: Vec<String> = (0..1 + seed % 9).map(&mut coefficient).collect();
        given.push("0.37".into());
        let range =
            rng.choice([["-1", "1"], ["0", "0.7"], ["-2.5", "-0.1"], ["1", "3"], ["-0.01", "0.03"]]).unwrap();
        let set = rng.choice(["st231", "st231-mulacc", "rv32im", "cortex-m4"]).unwrap();
        let objective = rng.choice(["latency", "count", "accuracy"]).unwrap();
        let flags =
            &format!("--isa {set} --objective {objective} --type i{}", rng.choice([24, 32, 32, 64]).unwrap());
        let coefficients: Vec<RBig> = given.iter().map(|each| exactly(each)).collect();
        let spec = format!("range = {range:?}\ncoefficients = {given:?}");
        Case { spec, flags, ranges: vec![range], value: &|x| horner(&coefficients, &x[0]) }.check();
    }
}

/// The samples show that the new bound is false, so this is no mere failure to find a proof.
#[test]
#[ignore = "needs Gappa"]
fn gappa_rejects_a_bound_that_is_too_tight() {
    let coefficients = ["0", "5", "0", "-20", "0", "16"].map(exactly);
    let (spec, value) = (example("poly/chebyshev.toml"), &|x: &[RBig]| horner(&coefficients, &x[0]));
    let (report, worst) = Case { spec: spec.clone(), flags: "", ranges: vec![["-1", "1"]], value }.check();
    assert!(worst.log2() > report["error_log2"].as_f64().unwrap() - 2.0, "the bound is loose");
    let scratch = Scratch::with("p.toml", spec);
    scratch.run("tybec poly p.toml --emit gappa -o .").success();
    let script = scratch.read("p.gappa");
    let (before, after) = script.split_once(" - p| <= ").unwrap();
    scratch.write(
        "tight.gappa",
        format!("{before} - p| <= {:e}\n{}", worst * 0.99, after.split_once('\n').unwrap().1),
    );
    let refusal = scratch.run("gappa tight.gappa").fault();
    assert!(
        ["were not satisfied", "no contradiction was found"].iter().any(|words| refusal.contains(words)),
        "{refusal}"
    );
}

#[test]
#[ignore = "needs Gappa"]
fn an_instructions_own_gappa_text_is_used() {
    let scratch = Scratch::with("p.toml", example("poly/chebyshev.toml"));
    let set = scratch.run("tybec devices rv32im").success();
    let with = |gappa: &str| set.replace(r#"name="add""#, &format!(r#"name="add" gappa="{gappa}""#));
    for (gappa, status) in [
        ("_r_ fixed&lt;_Fr_, dn>= _1_ + _2_;\n_Mr_ = _M1_ + _M2_;", 0),
        ("_r_ = _1_; _Mr_ = _M1_ + _M2_;", 1),
    ] {
        scratch.write("set.xml", with(gappa));
        scratch
            .run("tybec poly p.toml --isa set.xml --scheme horner --objective accuracy --emit gappa -o .")
            .success();
        assert_eq!(scratch.run("gappa p.gappa").status, Some(status), "{gappa}");
    }
}

#[test]
fn a_function_is_met_to_the_error_that_is_asked() {
    let scratch = Scratch::with("sigmoid.toml", example("poly/sigmoid.toml"));
    let xs: Vec<f64> = (0..=256).map(|step| f64::from(step) / 64.0).collect();
    let inputs = scratch.supply(&[("x", xs.clone())]);
    let results = scratch.run(&format!("tybec poly sigmoid.toml --count 257 {inputs}")).success();
    let errors =
        results.lines().skip(1).zip(xs).map(|(y, x)| y.parse::<f64>().unwrap() - 1.0 / (1.0 + (-x).exp()));
    let worst = errors.map(f64::abs).fold(0.0, f64::max);
    assert!((-24.0..=-20.0).contains(&worst.log2()), "{worst}");
}

#[test]
#[ignore = "needs Icarus"]
fn the_engines_agree_on_a_polynomial() {
    let scratch = Scratch::with("surface.toml", example("poly/surface.toml"));
    for flags in
        ["--count 40 --isa st231-mulacc", "--count 12 --lanes 2 --type i18 --fast-math --isa cortex-m4"]
    {
        scratch.run(&format!("tybec verify surface.toml {flags}")).success();
    }
}

#[test]
fn limits_choose_from_the_front() {
    let scratch = Scratch::with("p.toml", example("poly/chebyshev.toml"));
    let report = |flags: &str| scratch.run(&format!("tybec poly p.toml --cost --json {flags}")).json();
    let figures =
        |report: &Json| (report["isa_latency"].as_u64().unwrap(), report["error_log2"].as_f64().unwrap());
    let front: Vec<_> = report("")["front"].as_array().unwrap().iter().map(figures).collect();
    assert!(front.len() > 2 && front.is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1), "{front:?}");
    let (latency, error) = front[1];
    assert_eq!(figures(&report(&format!("--max-error {:e}", error.exp2() * 1.001))).0, latency);
    assert_eq!(figures(&report(&format!("--max-latency {latency} --objective accuracy"))), front[1]);
    let narrow = report("--issue=1");
    assert!(figures(&narrow).0 >= narrow["instructions"].as_u64().unwrap().max(front[0].0));
}
