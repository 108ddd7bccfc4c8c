//! Files that describe no polynomial, and files as people save them.

use crate::support::{Scratch, example};

#[test]
fn each_fault_has_its_place_and_cause() {
    let long = format!("range = [0, 1]\ncoefficients = [{}]", "1, ".repeat(26));
    let cases = [
        ("range = [0, 1]\ncoeficients = [1]", "2:1", "did you mean `coefficients`"),
        ("range = [0, 1]\ncoefficients = [1, 1/3]", "2:20", "in quotes"),
        ("range = [0, 1]\ncoefficients = [1, \"x\"]", "2:20", "this is no number"),
        ("range = [0, 1]\ncoefficients = [1, \"1/0\"]", "2:20", "this is no number"),
        ("range = [0, 1]\ncoefficients = [0, 0]", "2:16", "every coefficient is zero"),
        ("range = [0, 1]\ncoefficients = [1, 1e-200]", "2:16", "factors past"),
        (&long, "2:16", "1 to 25 coefficients"),
        ("range = [1, 0]\ncoefficients = [1, 1]", "1:9", "lower end first"),
        ("range = [0, 4]\nx_fraction_bits = 30\ncoefficients = [1, 1]", "1:9", "may be up to 29"),
        ("range = [0, 1]\nRange = [0, 2]", "", "given twice"),
        ("coefficients = [1, 1]", "1:1", "no range"),
        ("range = [0, 1]\nfunction = \"sine(x)\"\ndegree = 3", "2:13", "sine"),
        ("range = [-1, 1]\nfunction = \"log(x)\"\ndegree = 3", "2:12", "check the function and its range"),
        ("range = [0, 1]\nfunction = \"exp(x)\"", "2:12", "add `degree`"),
        ("range = [0, 1]\nfunction = \"exp(x)\"\ndegree = 2\nerror = 1e-6", "4:9", "the polynomial itself"),
        ("ranges = [[0, 1], [0, 1]]\nz_ranges = [[0, 1]]", "2:12", "a list of 2 ranges"),
        ("format = 2", "1:10", "a later tybec"),
        ("range = [0, 1e5]\ncoefficients = [0, 0, 1]", "", "does not fit 32 bits"),
        ("range = [0, 1]\ncoefficients = [0.1, 0.3]\nerror = 1e-15", "", "the best has 2^-3"),
    ];
    for (text, place, cause) in cases {
        let message = Scratch::with("p.toml", text).run("tybec poly p.toml").fault();
        assert!(
            message.contains(cause) && (place.is_empty() || message.contains(&format!("p.toml:{place}"))),
            "{message}"
        );
    }
}

#[test]
fn a_set_with_no_product_is_named() {
    let scratch = Scratch::with("p.toml", example("poly/chebyshev.toml"));
    assert!(
        scratch.run("tybec poly p.toml --isa mult18x18d").fault().contains("`mult18x18d` cannot evaluate")
    );
    assert!(scratch.run("tybec poly p.toml --max-latency 2").fault().contains("use `--max-latency"));
}

#[test]
fn line_ends_case_and_spellings_change_nothing() {
    let saved = "\u{feff}# Tchebycheff, degré 5\r\n\r\nRange = [\"-1\", 1.0]\r\n\
        COEFFICIENTS = [0.0, \"5.0D+00\", 0, \"-5b2\", \"0/3\", \"2^4\"]\r\n";
    let [clean, other] = [&example("poly/chebyshev.toml"), saved].map(|text| {
        let scratch = Scratch::with("p.toml", text);
        scratch.run("tybec poly p.toml --emit c -o .").success();
        scratch.read("p.c")
    });
    assert_eq!(clean, other);
}
