//! The polynomials of the paper's experiments, with Sollya's coefficients.

use std::path::Path;

use dashu_ratio::RBig;

use super::{Case, exactly, horner};

/// What Gappa proves of Horner's rule, with signed high products and shifts both ways.
const HORNER: [(&str, f64); 8] = [
    ("expm1", -29.63),
    ("exp", -25.91),
    ("sin", -28.42),
    ("cos", -29.78),
    ("tan", -28.42),
    ("log2_1p_over_x", -26.19),
    ("sqrt1p", -26.19),
    ("cos_0_2", -21.00),
];

/// The latency and the error.
fn search(name: &str, flags: &str) -> (u64, f64) {
    let path = Path::new(&std::env::var("TYBEC_SHARED").unwrap()).join(format!("data/poly/{name}.toml"));
    let spec = std::fs::read_to_string(path).unwrap();
    // The function, the two ends, and then the coefficients.
    let quoted: Vec<&str> = spec.split('"').skip(1).step_by(2).collect();
    let coefficient = |text: &&str| {
        let (units, places) = text.split_once("b-").unwrap_or((text, "0"));
        exactly(units) / RBig::from(1u64 << places.parse::<u32>().unwrap())
    };
    let coefficients: Vec<RBig> = quoted[3..].iter().map(coefficient).collect();
    let (ranges, value) = (vec![[quoted[1], quoted[2]]], &|x: &[RBig]| horner(&coefficients, &x[0]));
    let (report, _) = Case { spec: spec.clone(), flags, ranges, value }.check();
    (report["isa_latency"].as_u64().unwrap(), report["error_log2"].as_f64().unwrap())
}

#[test]
#[ignore = "needs Gappa and TYBEC_SHARED"]
fn each_gains_a_bit_on_horners_rule() {
    for (name, horner) in HORNER {
        let (_, error) = search(name, "--objective accuracy");
        assert!(error <= horner - 1.0, "{name}: {error}");
    }
}

#[test]
#[ignore = "needs Gappa and TYBEC_SHARED"]
fn the_cosine_is_as_fast_as_the_papers() {
    for flags in ["--objective latency", "--objective latency --isa st231-mulacc"] {
        let (latency, error) = search("cos_0_2", flags);
        assert!(latency <= 13 && error <= -21.0, "{flags}: {latency}, {error}");
    }
}
