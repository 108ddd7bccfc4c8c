//! Users' names as identifiers in C and Verilog.

/// Words that C, C++, Verilog or SystemVerilog reserve, and names that the C library or our own output declare.
const TAKEN: &str = include_str!("taken_names.txt");

/// Functions of libm, each of which also exists with the suffixes `f` and `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt \
    ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan ctanh \
    drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf \
    isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint \
    nextafter nexttoward pow pow10 remainder remquo rint round roundeven scalb scalbln scalbn signbit \
    significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn";

/// Starts of names that belong to our ports, or to families of macros in the C library.
const TAKEN_PREFIXES: [&str; 9] = ["_", "s_axis_", "m_axis_", "cfg_", "tybec_", "FLT_", "DBL_", "FP_", "M_"];

/// `name` with every character that an identifier cannot hold replaced by `_`.
pub fn identifier_part(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// Whether `name` can be both a C function and a Verilog module as it is.
pub fn is_free(name: &str) -> bool {
    let listed = |list: &str, name| list.split_ascii_whitespace().any(|word| word == name);
    let is_math = listed(MATH, name) || name.strip_suffix(['f', 'l']).is_some_and(|stem| listed(MATH, stem));
    let is_limit = ["_t", "_MAX", "_MIN", "_C"].iter().any(|suffix| name.ends_with(suffix));
    let is_net = name.strip_prefix('n').is_some_and(|rest| {
        let number = rest.split('_').next().unwrap_or(rest);
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    });
    name == identifier_part(name)
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !TAKEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && !(listed(TAKEN, name) || is_math || is_limit || is_net)
}

/// The name of the top module and function, for a file with this stem.
pub fn top(stem: &str) -> String {
    let name = identifier_part(stem);
    if is_free(&name) { name } else { format!("k_{name}") }
}

/// `text` made safe for a `//` comment: it can neither end the comment nor continue it on the next line.
pub fn comment_text(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || " ._-+,:/()".contains(c);
    text.chars().map(|c| if is_safe(c) { c } else { '_' }).collect()
}

#[test]
fn only_taken_stems_get_a_prefix() {
    for stem in ["sum", "map", "stencil", "sor_point", "nbody"] {
        assert_eq!(top(stem), stem);
    }
    for stem in
        ["main", "2d", "module", "logic", "int", "sinf", "y0", "memcpy", "clk", "n12_x", "uint8_t", ""]
    {
        assert_eq!(top(stem), format!("k_{stem}"));
    }
    assert_eq!(top("my filter-v2"), "my_filter_v2");
}
