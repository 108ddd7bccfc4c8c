//! A function of `x`, and its values to any precision.

use dashu_base::BitTest;
use dashu_float::round::mode::HalfEven;
use dashu_float::{FBig, FpResult, Repr};
use dashu_ratio::RBig;

pub(super) type Real = FBig<HalfEven>;
type Context = dashu_float::Context<HalfEven>;

/// No value on the way to a result is above two to this power, so each is a finite `f64`.
const MAX_EXPONENT: isize = 1000;
/// A value below two to this power is zero, which keeps exact sums and fractions short.
const MIN_EXPONENT: isize = -(1 << 16);

/// A real function of one variable.
#[derive(Clone, Debug)]
pub struct Function {
    /// Operands come before their users, and the result is last.
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(super) enum Node {
    X,
    Pi,
    E,
    Number(RBig),
    Negated(usize),
    Unary(&'static Unary, usize),
    Binary(Binary, usize, usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
}

#[derive(Debug)]
pub(super) struct Unary {
    pub name: &'static str,
    value: fn(&Context, &Repr<2>) -> FpResult<Real>,
    /// Of the argument: something that is zero wherever the function is not smooth.
    clearance: Option<fn(&Real) -> Real>,
}

const AT_ZERO: Option<fn(&Real) -> Real> = Some(Real::clone);
const AT_UNITS: Option<fn(&Real) -> Real> = Some(|a| a.sqr() - Real::ONE);

pub(super) static UNARY: [Unary; 23] = {
    const fn unary(
        name: &'static str,
        clearance: Option<fn(&Real) -> Real>,
        value: fn(&Context, &Repr<2>) -> FpResult<Real>,
    ) -> Unary {
        Unary { name, value, clearance }
    }
    [
        unary("abs", AT_ZERO, |to, a| to.mul(a, &Repr::new(a.significand().signum(), 0))),
        unary("sqrt", AT_ZERO, |to, a| to.sqrt(a)),
        unary("rsqrt", AT_ZERO, |to, a| to.inv(to.sqrt(a)?.value().repr())),
        unary("cbrt", AT_ZERO, |to, a| to.cbrt(a)),
        unary("exp", None, |to, a| to.exp(a, None)),
        unary("exp2", None, |to, a| to.powf(&Repr::new(1.into(), 1), a, None)),
        unary("expm1", None, |to, a| to.exp_m1(a, None)),
        unary("log", AT_ZERO, |to, a| to.ln(a, None)),
        unary("ln", AT_ZERO, |to, a| to.ln(a, None)),
        unary("log2", AT_ZERO, |to, a| to.log2(a, None)),
        unary("log10", AT_ZERO, |to, a| to.log10(a, None)),
        unary("log1p", Some(|a| a + Real::ONE), |to, a| to.ln_1p(a, None)),
        unary("sin", None, |to, a| to.sin(a, None)),
        unary("cos", None, |to, a| to.cos(a, None)),
        unary("tan", Some(Real::cos), |to, a| to.tan(a, None)),
        unary("asin", AT_UNITS, |to, a| to.asin(a, None)),
        unary("acos", AT_UNITS, |to, a| to.acos(a, None)),
        unary("atan", None, |to, a| to.atan(a, None)),
        unary("sinh", None, |to, a| to.sinh(a, None)),
        unary("cosh", None, |to, a| to.cosh(a, None)),
        unary("tanh", None, |to, a| to.tanh(a, None)),
        unary("asinh", None, |to, a| to.asinh(a, None)),
        unary("atanh", AT_UNITS, |to, a| to.atanh(a, None)),
    ]
};

impl Function {
    /// The value at `x`, with each step rounded to so many `bits`. `None` if it is undefined or too large.
    pub fn at(&self, x: &RBig, bits: usize) -> Option<RBig> {
        self.value(&real(x, bits)).map(ratio)
    }

    /// It has the precision of `x`.
    pub(super) fn value(&self, x: &Real) -> Option<Real> {
        let mut steps = self.steps(x);
        (steps.len() == self.nodes.len()).then(|| steps.pop()).flatten()
    }

    /// The value of each node, up to the first that has none.
    pub(super) fn steps(&self, x: &Real) -> Vec<Real> {
        let (to, mut steps) = (x.context(), Vec::<Real>::with_capacity(self.nodes.len()));
        for node in &self.nodes {
            let value = match *node {
                Node::X => Some(x.clone()),
                Node::Pi => Some(to.pi(None).value()),
                Node::E => Some(to.e().value()),
                Node::Number(ref number) => Some(real(number, to.precision())),
                Node::Negated(a) => Some(-&steps[a]),
                Node::Unary(unary, a) => finite((unary.value)(&to, steps[a].repr())),
                Node::Binary(binary, a, b) => {
                    let (a, b) = (steps[a].repr(), steps[b].repr());
                    finite(match binary {
                        Binary::Add => to.add(a, b),
                        Binary::Sub => to.sub(a, b),
                        Binary::Mul => to.mul(a, b),
                        Binary::Div => to.div(a, b),
                        Binary::Pow => to.powf(a, b, None),
                    })
                }
            };
            match value.filter(|value| exponent(value) <= MAX_EXPONENT) {
                Some(value) if exponent(&value) < MIN_EXPONENT => {
                    steps.push(real(&RBig::ZERO, to.precision()))
                }
                Some(value) => steps.push(value.with_precision(to.precision()).value()),
                None => break,
            }
        }
        steps
    }

    /// From [`Function::steps`]: a magnitude that is zero wherever this node is not smooth, if it has such places.
    pub(super) fn clearance(&self, node: usize, steps: &[Real]) -> Option<f64> {
        let is_natural = |power: &Real| power.repr().is_int() && *power >= Real::ZERO;
        let clearance = match self.nodes[node] {
            Node::Unary(unary, a) => unary.clearance?(steps.get(a)?),
            Node::Binary(Binary::Div, _, divisor) => steps.get(divisor)?.clone(),
            Node::Binary(Binary::Pow, base, power) if !is_natural(steps.get(power)?) => steps[base].clone(),
            _ => return None,
        };
        Some(roughly(&clearance).abs())
    }
}

fn finite(result: FpResult<Real>) -> Option<Real> {
    match result {
        Err(dashu_float::FpError::Underflow(_)) => Some(Real::ZERO),
        _ => Some(result.ok()?.value()).filter(|value| value.repr().is_finite()),
    }
}

/// That of the least power of two above the magnitude.
pub(super) fn exponent(value: &Real) -> isize {
    value.repr().exponent().saturating_add(value.repr().significand().bit_len() as isize)
}

pub(super) fn real(value: &RBig, bits: usize) -> Real {
    value.to_float(bits).value()
}

pub(super) fn ratio(value: Real) -> RBig {
    RBig::try_from(value).expect("it is finite")
}

pub(super) fn roughly(value: &Real) -> f64 {
    value.to_f64().value()
}
