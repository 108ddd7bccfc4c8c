use std::f64::consts::{E, PI};

use dashu_int::UBig;

use super::*;

fn range(low: &str, high: &str) -> [RBig; 2] {
    [low, high].map(|end| end.parse().unwrap())
}

fn exactly(text: &str, [low, high]: [&str; 2], degree: u32) -> Result<Fit, String> {
    fit(&Function::parse(text).unwrap(), &range(low, high), degree, |_, coefficient| coefficient.clone())
}

fn to_places(places: usize) -> impl Fn(u32, &RBig) -> RBig {
    move |_, value| RBig::from_parts((value * (UBig::ONE << places)).round(), UBig::ONE << places)
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-5 * expected.abs() + 1e-30, "{found} is not {expected}");
}

#[track_caller]
fn assert_fit(fit: Result<Fit, String>, coefficients: &[f64], error: f64) {
    let fit = fit.unwrap();
    assert_eq!(fit.coefficients.len(), coefficients.len());
    fit.coefficients.iter().zip(coefficients).for_each(|(a, &b)| assert_near(a.to_f64().value(), b));
    assert_near(fit.error, error);
}

#[test]
fn text_has_its_usual_meaning() {
    let x = 0.375f64;
    for (text, expected) in [
        ("1 - x - 2*x/4/2", 1.0 - x - x / 4.0),
        ("-x^2 + 2^-x + 2**3^2", -x * x + (-x).exp2() + 512.0),
        ("(-x)^3 * 1e-1 + 0x1p-2+.5", -x.powi(3) / 10.0 + 0.75),
        (" SIN(Pi*X) + e-1", (PI * x).sin() + E - 1.0),
        ("abs(-x) + rsqrt(x) + cbrt(-x) + exp2(x)", x + 1.0 / x.sqrt() - x.cbrt() + x.exp2()),
        ("log1p(x) * log10(x) / log2(x) - expm1(x)", x.ln_1p() * x.log10() / x.log2() - x.exp_m1()),
        ("asin(x) / acos(x) + atan(x) * tan(x)", x.asin() / x.acos() + x.atan() * x.tan()),
        ("sinh(x) / cosh(2*x) + tanh(x)", x.sinh() / (2.0 * x).cosh() + x.tanh()),
        ("asinh(x) / atanh(x)", x.asinh() / x.atanh()),
    ] {
        let value = Function::parse(text).unwrap().at(&x.try_into().unwrap(), 64).unwrap();
        assert_near(value.to_f64().value(), expected);
    }
}

#[test]
fn faults_have_their_places() {
    let deep = "(".repeat(100);
    for (text, bytes, words) in [
        ("", 0..0, "ends"),
        ("sin(x", 5..5, "`)`"),
        ("sine(x)", 0..4, "one of"),
        ("sin x", 4..5, "`(`"),
        ("2x", 0..2, "`*`"),
        ("x × 2", 2..4, "operator"),
        ("1e99999", 0..7, "digits"),
        (&deep, 64..65, "nested"),
    ] {
        let fault = Function::parse(text).unwrap_err();
        assert!(fault.bytes == bytes && fault.message.contains(words), "{text}: {fault:?}");
    }
}

#[test]
fn fits_match_closed_forms() {
    // A power's best error is Chebyshev's polynomial.
    assert_fit(exactly("x^5", ["-1", "1"], 4), &[0.0, -5.0 / 16.0, 0.0, 1.25, 0.0], 1.0 / 16.0);
    assert_near(exactly("x^25", ["10", "12"], 24).unwrap().error, 0.5f64.powi(24));
    assert_fit(exactly("abs(x)", ["-1", "1"], 2), &[0.125, 0.0, 1.0], 0.125);
    assert_fit(exactly("abs(x-1)", ["0", "3"], 1), &[1.0 / 3.0, 1.0 / 3.0], 2.0 / 3.0);
    assert_fit(exactly("sqrt(x)", ["0", "1"], 1), &[0.125, 1.0], 0.125);
    assert_fit(exactly("sin(x)", ["-1", "1"], 0), &[0.0], 1f64.sin());
    assert_fit(exactly("3*x - 1", ["0", "1"], 3), &[-1.0, 3.0, 0.0, 0.0], 0.0);
    let offset = (E - (E - 1.0) * (E - 1.0).ln()) / 2.0;
    assert_fit(exactly("exp(x)", ["0", "1"], 1), &[offset, E - 1.0], 1.0 - offset);
    // Chebyshev's result for 1/(a - x) is (a - sqrt(a^2 - 1))^n / (a^2 - 1).
    for degree in [3, 12, 24] {
        let error = exactly("1/(2-x)", ["-1", "1"], degree).unwrap().error;
        assert_near(error, (2.0 - 3f64.sqrt()).powi(degree as i32) / 3.0);
    }
}

#[test]
fn symmetry_gives_exact_zeros() {
    for (text, absent) in [("sin(x)", 0), ("sin(x)/x", 1), ("(1-cos(x))/x^2", 1)] {
        let Fit { coefficients, error } = exactly(text, ["-1/2", "1/2"], 9).unwrap();
        assert!(
            coefficients.iter().enumerate().all(|(power, value)| value.is_zero() == (power % 2 == absent))
        );
        assert!(error < 1e-13, "{text}: {error}");
    }
    // Its symmetry is about another point.
    let [shifted, plain] = [("cos(x-1)", ["0", "2"]), ("cos(x)", ["-1", "1"])];
    assert_near(exactly(shifted.0, shifted.1, 6).unwrap().error, exactly(plain.0, plain.1, 6).unwrap().error);
}

#[test]
fn singularities_are_told_apart() {
    for text in ["x*log(x)", "expm1(x)/x", "sqrt(1-x^2)", "log(3*x+1/7)/(3*x-6/7)", "x^x", "exp(-1/x)"] {
        assert!(exactly(text, ["0", "1"], 8).unwrap().error < 0.05, "{text}");
    }
    for (text, words) in [
        ("1/x", "x = 0"),
        ("log(x)", "unbounded near x = 0"),
        ("1e-9/(x-0.3)^2 + exp(x)", "unbounded near x = 0.3"),
        ("log(abs(x-0.7))", "unbounded near x = 0.7"),
        ("tan(2*x)", "unbounded near x = 0.785"),
        ("sqrt(x-1/2)", "undefined"),
        ("sqrt((x-0.3)^2-1e-12)", "undefined"),
        ("exp(exp(exp(9*x)))", "too large"),
        ("9^9^9^9", "too large"),
        ("1/0", "undefined"),
    ] {
        let message = exactly(text, ["0", "1"], 4).unwrap_err();
        assert!(message.contains(words), "{text}: {message}");
    }
    assert!(exactly("x", ["1", "1"], 1).is_err() && exactly("x", ["0", "1"], 25).is_err());
}

#[test]
fn later_coefficients_make_up_for_rounding() {
    let (function, range) = (Function::parse("exp(x)").unwrap(), range("1", "2"));
    let best = exactly("exp(x)", ["1", "2"], 8).unwrap().coefficients;
    let naive: Vec<RBig> = best.iter().map(|value| to_places(16)(0, value)).collect();
    let found = fit(&function, &range, 8, to_places(16)).unwrap();
    assert!(found.coefficients.iter().all(|value| to_places(16)(0, value) == *value));
    assert_near(error(&function, &range, &found.coefficients).unwrap(), found.error);
    assert!(found.error < error(&function, &range, &naive).unwrap() / 16.0);
}
