//! Numbers whose bits may depend on the stream.
//!
//! A bit that is not linear is an error only where it is used, as `(a + b) % 2` throws its carry away.

use std::rc::Rc;

use super::syntax::Span;
use crate::matrix::Form;
use crate::{Error, Kind, Result};

const WIDTH: usize = 64;

#[derive(Clone, PartialEq)]
pub enum Bit {
    Linear(Form),
    /// With the operation that made it so.
    Nonlinear(Span),
    /// What an earlier firing left in the field that is declared here.
    State(Span),
}

#[derive(Clone, PartialEq)]
pub enum Number {
    Known(i64),
    /// A value of type `bit`, which `~` keeps to one bit.
    Bit(Bit),
    /// The low bits of an `int`. The rest are zero.
    Unknown(Rc<[Bit]>),
}

impl Bit {
    pub fn constant(value: bool) -> Bit {
        Bit::Linear(Form::constant(value))
    }

    pub fn known(&self) -> Option<bool> {
        if let Bit::Linear(form) = self { form.as_constant() } else { None }
    }

    pub fn linear(&self) -> Result<&Form> {
        let (at, message, remedy) = match self {
            Bit::Linear(form) => return Ok(form),
            Bit::Nonlinear(at) => (
                at,
                "this operation makes the filter non-linear",
                "bits of the stream may be moved, inverted, combined by `^` and masked by constants",
            ),
            Bit::State(at) => (
                at,
                "this field carries state from one firing to the next",
                "a filter is one matrix: `peek` at the bits that it needs, or do a whole period in `work`",
            ),
        };
        Err(Error::new(at.clone(), message, remedy).of(Kind::NotLinear))
    }

    pub fn not(&self) -> Bit {
        self.xor(&Bit::constant(true))
    }

    /// `chosen` if it is set, and otherwise `other`.
    fn select(&self, chosen: &Bit, other: &Bit, at: &Span) -> Bit {
        if chosen == other { other.clone() } else { other.xor(&self.and(&chosen.xor(other), at)) }
    }

    fn xor(&self, other: &Bit) -> Bit {
        match (self, other) {
            (Bit::Linear(a), Bit::Linear(b)) => Bit::Linear(a.xor(b)),
            (Bit::Linear(_), spoilt) | (spoilt, _) => spoilt.clone(),
        }
    }

    fn and(&self, other: &Bit, at: &Span) -> Bit {
        match (self, other) {
            (known, bit) | (bit, known) if let Some(is_set) = known.known() => {
                if is_set {
                    bit.clone()
                } else {
                    known.clone()
                }
            }
            (Bit::Linear(a), Bit::Linear(b)) if a == b => self.clone(),
            (Bit::Linear(a), Bit::Linear(b)) if a.inputs == b.inputs => Bit::constant(false),
            (Bit::Linear(_), Bit::Linear(_)) => Bit::Nonlinear(at.clone()),
            _ => self.xor(other),
        }
    }

    fn or(&self, other: &Bit, at: &Span) -> Bit {
        self.not().and(&other.not(), at).not()
    }
}

impl Number {
    pub fn of(bits: impl IntoIterator<Item = Bit>) -> Number {
        let mut bits: Vec<Bit> = bits.into_iter().take(WIDTH).collect();
        while bits.pop_if(|bit| bit.known() == Some(false)).is_some() {}
        let known = bits.iter().rev().try_fold(0, |high: i64, bit| Some(high << 1 | i64::from(bit.known()?)));
        known.map_or_else(|| Number::Unknown(bits.into()), Number::Known)
    }

    pub fn state(field: &Span, bits: usize) -> Number {
        Number::of(vec![Bit::State(field.clone()); bits])
    }

    pub fn known(&self) -> Option<i64> {
        match self {
            Number::Known(number) => Some(*number),
            Number::Bit(bit) => bit.known().map(i64::from),
            Number::Unknown(_) => None,
        }
    }

    /// The bits below those that are surely zero.
    pub fn width(&self) -> usize {
        match self {
            Number::Known(number) => WIDTH - number.leading_zeros() as usize,
            Number::Bit(_) => 1,
            Number::Unknown(bits) => bits.len(),
        }
    }

    pub fn bit(&self, index: usize) -> Bit {
        match self {
            _ if index >= self.width() => Bit::constant(false),
            Number::Known(number) => Bit::constant(number >> index & 1 == 1),
            Number::Bit(bit) => bit.clone(),
            Number::Unknown(bits) => bits[index].clone(),
        }
    }

    pub fn bits(&self) -> impl Iterator<Item = Bit> {
        (0..self.width()).map(|index| self.bit(index))
    }

    /// The steps that it takes to copy.
    pub fn weight(&self) -> usize {
        self.heap_bytes() / 256
    }

    /// The steps that it takes to keep. They bound the memory in use.
    pub fn footprint(&self) -> usize {
        (size_of::<Number>() + self.heap_bytes()) / 16
    }

    fn heap_bytes(&self) -> usize {
        let terms = |bit: &Bit| if let Bit::Linear(form) = bit { size_of_val(&form.inputs[..]) } else { 0 };
        match self {
            Number::Known(_) => 0,
            Number::Bit(bit) => terms(bit),
            Number::Unknown(bits) => size_of_val(&bits[..]) + bits.iter().map(terms).sum::<usize>(),
        }
    }

    pub fn is_not_zero(&self, at: &Span) -> Bit {
        match self.known() {
            Some(number) => Bit::constant(number != 0),
            None => self.bits().fold(Bit::constant(false), |any, bit| any.or(&bit, at)),
        }
    }

    pub fn select(condition: &Bit, chosen: &Number, other: &Number, at: &Span) -> Number {
        chosen.zip(other, |a, b| condition.select(a, b, at))
    }

    pub fn unary(&self, operator: &str, at: &Span) -> Number {
        match (operator, self) {
            ("!", _) => Number::Bit(self.is_not_zero(at).not()),
            ("~", Number::Bit(bit)) => Number::Bit(bit.not()),
            ("~", Number::Known(number)) => Number::Known(!number),
            ("~", _) => self.zip(&Number::Known(-1), Bit::xor),
            ("-", Number::Known(number)) => Number::Known(number.wrapping_neg()),
            ("-", _) => Number::Known(0).sum(&self.as_int().unary("~", at), true, at),
            _ => self.clone(),
        }
    }

    pub fn as_int(&self) -> Number {
        if let Number::Bit(bit) = self { Number::of([bit.clone()]) } else { self.clone() }
    }

    pub fn binary(&self, operator: &str, other: &Number, at: &Span) -> Result<Number> {
        let right = other.known();
        if ["/", "%"].contains(&operator) && right == Some(0) {
            return Err(Error::new(at.clone(), "this divides by zero", "check the divisor"));
        } else if ["<<", ">>", ">>>"].contains(&operator) && right.is_some_and(|by| !(0..64).contains(&by)) {
            let message = format!("this shifts by {}", right.unwrap_or_default());
            return Err(Error::new(at.clone(), message, "an `int` has 64 bits, so shift by 0 to 63"));
        }
        let keeps_type = ["&", "|", "^"].contains(&operator) && (self.is_bit() || other.is_bit());
        if let (Some(a), Some(b), false) = (self.known(), right, keeps_type) {
            return Ok(of_known(a, operator, b));
        }
        let power =
            right.filter(|&by| by > 0 && by.count_ones() == 1 && self.width() < WIDTH).map(i64::ilog2);
        let differs = || self.zip(other, Bit::xor).is_not_zero(at);
        Ok(match (operator, right, power) {
            ("^", ..) => self.zip(other, Bit::xor),
            ("&", ..) => self.zip(other, |a, b| a.and(b, at)),
            ("|", ..) => self.zip(other, |a, b| a.or(b, at)),
            ("!=", ..) => Number::Bit(differs()),
            ("==", ..) => Number::Bit(differs().not()),
            ("+", ..) => self.sum(other, false, at),
            ("-", ..) => self.sum(&other.as_int().unary("~", at), true, at),
            ("*", ..) => other.bits().enumerate().fold(Number::Known(0), |sum, (by, factor)| {
                sum.sum(&Number::of(self.raised(by).bits().map(|bit| bit.and(&factor, at))), false, at)
            }),
            ("<<", Some(by), _) => self.raised(by as usize),
            (">>>", Some(by), _) => Number::of(self.bits().skip(by as usize)),
            (">>", Some(by), _) => {
                Number::of((0..WIDTH).map(|bit| self.bit((bit + by as usize).min(WIDTH - 1))))
            }
            ("/", _, Some(power)) => Number::of(self.bits().skip(power as usize)),
            ("%", _, Some(power)) => Number::of(self.bits().take(power as usize)),
            _ => self.by_cases(operator, other, at)?,
        })
    }

    /// An operation with no rule for its bits is still linear if only one bit of its operands is unknown.
    fn by_cases(&self, operator: &str, other: &Number, at: &Span) -> Result<Number> {
        let unknown: Vec<Bit> = self.bits().chain(other.bits()).filter(|bit| bit.known().is_none()).collect();
        let [only] = &unknown[..] else {
            let state = unknown.into_iter().find(|bit| matches!(bit, Bit::State(_)));
            let width = if ["<", "<=", ">", ">="].contains(&operator) { 1 } else { WIDTH };
            return Ok(Number::of(vec![state.unwrap_or(Bit::Nonlinear(at.clone())); width]));
        };
        let [set, clear] = [true, false].map(|value| {
            let settled = |number: &Number| {
                Number::of(number.bits().map(|bit| Bit::constant(bit.known().unwrap_or(value))))
            };
            settled(self).binary(operator, &settled(other), at)
        });
        Ok(Number::select(only, &set?, &clear?, at))
    }

    fn is_bit(&self) -> bool {
        matches!(self, Number::Bit(_))
    }

    fn zip(&self, other: &Number, combine: impl Fn(&Bit, &Bit) -> Bit) -> Number {
        let (width, bit) =
            (self.width().max(other.width()), |index| combine(&self.bit(index), &other.bit(index)));
        if width == 1 && (self.is_bit() || other.is_bit()) {
            Number::Bit(bit(0))
        } else {
            Number::of((0..width).map(bit))
        }
    }

    fn raised(&self, by: usize) -> Number {
        Number::of(std::iter::repeat_n(Bit::constant(false), by).chain(self.bits()))
    }

    fn sum(&self, other: &Number, carry: bool, at: &Span) -> Number {
        let mut carry = Bit::constant(carry);
        Number::of((0..=self.width().max(other.width())).map(|index| {
            let (a, b) = (self.bit(index), other.bit(index));
            let (differ, carried) = (a.xor(&b), carry.clone());
            let agreed = b.known().is_some() && b == carried;
            carry = if agreed { b } else { a.xor(&differ.and(&a.xor(&carried), at)) };
            differ.xor(&carried)
        }))
    }
}

fn of_known(a: i64, operator: &str, b: i64) -> Number {
    let truth = |holds| Number::Bit(Bit::constant(holds));
    Number::Known(match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << b,
        ">>" => a >> b,
        ">>>" => (a as u64 >> b) as i64,
        "==" => return truth(a == b),
        "!=" => return truth(a != b),
        "<" => return truth(a < b),
        "<=" => return truth(a <= b),
        ">" => return truth(a > b),
        ">=" => return truth(a >= b),
        _ => unreachable!("the parser has no other operator"),
    })
}
