//! Exponents whose constant part is kept aside, so that biases cost one adder at most.

use tybec_ir::{Format, Value};

use crate::exact::{EXACT, Exact};

/// `value + offset`.
#[derive(Clone, Copy)]
pub struct Exponent {
    pub value: Value,
    pub offset: i32,
}

impl Exponent {
    pub fn new(exact: &mut Exact, value: Value, offset: i32) -> Exponent {
        match exact.as_constant(value).and_then(|constant| i32::try_from(constant).ok()) {
            Some(constant) => Exponent::constant(exact, constant + offset),
            None => Exponent { value, offset },
        }
    }

    pub fn constant(exact: &mut Exact, offset: i32) -> Exponent {
        Exponent { value: exact.constant(0), offset }
    }

    /// That of the last place of a number whose exponent field, or 1 for a subnormal, is `scale`.
    pub fn last_place(exact: &mut Exact, format: Format, scale: Value) -> Exponent {
        Exponent::new(exact, scale, format.last_place(1) - 1)
    }

    pub fn plus(self, exact: &mut Exact, other: Exponent) -> Exponent {
        let sum = exact.add(self.value, other.value, EXACT);
        Exponent::new(exact, sum, self.offset + other.offset)
    }

    pub fn minus(self, exact: &mut Exact, other: Exponent) -> Exponent {
        let difference = exact.sub(self.value, other.value, EXACT);
        Exponent::new(exact, difference, self.offset - other.offset)
    }

    pub fn moved(self, by: i32) -> Exponent {
        Exponent { offset: self.offset + by, ..self }
    }

    /// How far it is above `base`.
    pub fn above(self, exact: &mut Exact, base: i32) -> Value {
        let rest = exact.constant(self.offset - base);
        exact.add(self.value, rest, EXACT)
    }

    /// The least and the greatest that it can be.
    pub fn bounds(self, exact: &Exact) -> (i32, i32) {
        let range = exact.range(self.value);
        let [low, high] =
            [&range.low, &range.high].map(|end| i32::try_from(end).expect("an exponent is small"));
        (low + self.offset, high + self.offset)
    }

    /// The values of several exponents against one offset, which comes last.
    pub fn alike(exact: &mut Exact, exponents: &[Exponent]) -> (Vec<Value>, i32) {
        let least = exponents.iter().map(|exponent| exponent.offset).min().unwrap_or(0);
        (exponents.iter().map(|exponent| exponent.above(exact, least)).collect(), least)
    }
}
