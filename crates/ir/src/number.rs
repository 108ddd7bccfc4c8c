//! Numbers as people write them: exact until they are rounded, once, to a type.

use std::fmt;

use dashu_base::{BitTest, DivRem, Sign, UnsignedAbs};
use dashu_int::UBig;
use dashu_ratio::RBig;

use crate::{Format, Int, Type};

/// The most bits in a numerator or a denominator. The widest float needs about half as many.
const MAX_BITS: usize = 1 << 16;

/// An exact rational, whose zero has a sign.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Number {
    value: RBig,
    negative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    Malformed,
    TooLarge,
    DivisionByZero,
    NotWhole,
}

/// How a number fared on its way into a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rounded {
    InRange(Int),
    /// The bits after wrapping, or of an infinity.
    OutOfRange(Int),
    /// The type is an integer and the number is not.
    NotWhole,
}

impl Number {
    /// Reads a decimal or hex literal, with an optional sign, fraction and exponent.
    pub fn parse(text: &str) -> Result<Number, NumberError> {
        if let Ok(whole) = text.parse::<i64>()
            && whole != 0
        {
            return Ok(Int::from(whole).into());
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (digits, radix, markers) = match unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
            Some(hex) => (hex, 16, &['p', 'P'][..]),
            None => (unsigned, 10, &['e', 'E', 'd', 'D'][..]),
        };
        let (mantissa, exponent) = digits.split_once(markers).unwrap_or((digits, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let all_digits = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
        if !all_digits(&digits, radix) || !all_digits(exponent_digits, 10) {
            return Err(NumberError::Malformed);
        }
        let exponent = exponent.parse::<i16>().ok().filter(|_| digits.len() < MAX_BITS / 2);
        let exponent = isize::from(exponent.ok_or(NumberError::TooLarge)?);
        let (base, exponent) = match radix {
            16 => (2u8, exponent - 4 * fraction.len() as isize),
            _ => (10, exponent - fraction.len() as isize),
        };
        let mantissa = Int::from_str_radix(&digits, radix).map_err(|_| NumberError::Malformed)?;
        let scale = UBig::from(base).pow(exponent.unsigned_abs());
        let value =
            if exponent < 0 { RBig::from_parts(mantissa, scale) } else { RBig::from(mantissa * scale) };
        let number = Number::checked(value, false)?;
        Ok(if text.starts_with('-') { number.negated() } else { number })
    }

    /// The value that `bits` have in `ty`, unless they are an infinity or a NaN.
    pub fn from_bits(ty: Type, bits: &Int) -> Option<Number> {
        let scaled = |mantissa: Int, exponent: isize| match usize::try_from(exponent) {
            Ok(up) => RBig::from(mantissa << up),
            Err(_) => RBig::from_parts(mantissa, UBig::ONE << exponent.unsigned_abs()),
        };
        let negative =
            if ty.is_float() { ty.raw(bits).bit(ty.bits() as usize - 1) } else { *bits < Int::ZERO };
        let value = match ty {
            Type::Int { .. } => bits.clone().into(),
            Type::Fixed { fraction, .. } => scaled(bits.clone(), -isize::from(fraction)),
            Type::Float { exponent, fraction } => {
                let field = Type::unsigned(exponent.into()).wrap(&(bits >> usize::from(fraction)));
                let field = isize::try_from(field).ok().filter(|&field| field != (1 << exponent) - 1)?;
                let hidden = Int::from(field != 0) << usize::from(fraction);
                let mantissa = (hidden + Type::unsigned(fraction.into()).wrap(bits)) * Sign::from(negative);
                scaled(mantissa, field.max(1) - bias(exponent) - isize::from(fraction))
            }
        };
        Some(Number { value, negative })
    }

    pub fn value(&self) -> &RBig {
        &self.value
    }

    pub fn whole(&self) -> Option<&Int> {
        self.value.denominator().is_one().then(|| self.value.numerator())
    }

    pub fn negated(self) -> Number {
        Number { value: -self.value, negative: !self.negative }
    }

    pub fn plus(&self, other: &Number) -> Result<Number, NumberError> {
        Number::checked(&self.value + &other.value, self.negative && other.negative)
    }

    pub fn times(&self, other: &Number) -> Result<Number, NumberError> {
        Number::checked(&self.value * &other.value, self.negative != other.negative)
    }

    pub fn over(&self, other: &Number) -> Result<Number, NumberError> {
        if other.value.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        Number::checked(&self.value / &other.value, self.negative != other.negative)
    }

    /// The remainder of whole numbers, with the sign of the dividend.
    pub fn remainder(&self, other: &Number) -> Result<Number, NumberError> {
        let (a, b) = self.whole().zip(other.whole()).ok_or(NumberError::NotWhole)?;
        if b.is_zero() { Err(NumberError::DivisionByZero) } else { Ok((a % b).into()) }
    }

    /// Shifts a whole number left by a positive count, or right by a negative one.
    pub fn shifted(&self, count: &Number) -> Result<Number, NumberError> {
        let (a, count) = self.whole().zip(count.whole()).ok_or(NumberError::NotWhole)?;
        let count = i16::try_from(count).map_err(|_| NumberError::TooLarge)?;
        let distance = usize::from(count.unsigned_abs());
        Number::checked(RBig::from(if count < 0 { a >> distance } else { a << distance }), false)
    }

    /// Fixed point rounds down and floats to nearest-even.
    pub fn round(&self, ty: Type) -> Rounded {
        let wrapped = |exact: &Int| match ty.wrap(exact) {
            bits if bits == *exact => Rounded::InRange(bits),
            bits => Rounded::OutOfRange(bits),
        };
        match ty {
            Type::Int { .. } => self.whole().map_or(Rounded::NotWhole, wrapped),
            Type::Fixed { fraction, .. } => {
                wrapped(&(&self.value * (Int::ONE << usize::from(fraction))).floor())
            }
            Type::Float { exponent, fraction } => {
                let infinity = ((UBig::ONE << usize::from(exponent)) - 1u8) << usize::from(fraction);
                let magnitude = self.float_magnitude(exponent, fraction.into());
                let sign = UBig::from(self.negative) << (ty.bits() - 1) as usize;
                match magnitude < infinity {
                    true => Rounded::InRange(ty.wrap(&(sign + magnitude).into())),
                    false => Rounded::OutOfRange(ty.wrap(&(sign + infinity).into())),
                }
            }
        }
    }

    /// The nearest float, which may be an infinity.
    pub fn to_float(&self, format: Format) -> Int {
        match self.round(format.ty()) {
            Rounded::InRange(bits) | Rounded::OutOfRange(bits) => bits,
            Rounded::NotWhole => unreachable!("a float need not be whole"),
        }
    }

    pub fn floor(&self) -> Number {
        self.value.floor().into()
    }

    /// The nearest multiple of `2^-places`, or the even one of two.
    pub fn nearest(&self, places: u32) -> Number {
        let unit = UBig::ONE << places as usize;
        let doubled = &self.value * RBig::from(&unit << 1);
        let up = (doubled.floor() + Int::ONE) >> 1;
        let is_tie = doubled.denominator().is_one() && doubled.numerator().bit(0);
        let value = RBig::from_parts(if is_tie && up.bit(0) { up - Int::ONE } else { up }, unit);
        Number { negative: value.sign() == Sign::Negative, value }
    }

    /// The bits that it takes to hold.
    pub fn size(&self) -> usize {
        self.value.numerator().bit_len() + self.value.denominator().bit_len()
    }

    /// For people: exact if that is short, and otherwise to nine digits or so.
    pub fn brief(&self) -> String {
        let (exact, rounded) = (self.to_string(), self.scientific(9));
        let plain = rounded.parse::<f64>().ok().filter(|real| (1e-5..1e12).contains(&real.abs()));
        match plain {
            _ if self.whole().is_some() && exact.len() <= 40 => exact,
            Some(real) => real.to_string(),
            None => rounded,
        }
    }

    pub fn compare(&self, other: &Number) -> std::cmp::Ordering {
        self.value.cmp(&other.value)
    }

    /// Rounded to at least so many significant `digits`, with a decimal exponent.
    pub fn scientific(&self, digits: usize) -> String {
        let (numerator, denominator) = (self.value.numerator().unsigned_abs(), self.value.denominator());
        if numerator.is_zero() {
            return self.to_string();
        }
        let binades = numerator.bit_len() as f64 - denominator.bit_len() as f64 - 1.0;
        let places = digits as isize - 1 - (binades * std::f64::consts::LOG10_2).floor() as isize;
        let scale = RBig::from(UBig::from(10u8).pow(places.unsigned_abs()));
        let text = if places < 0 { &self.value / scale } else { &self.value * scale }
            .round()
            .unsigned_abs()
            .to_string();
        let (sign, (first, rest)) = (if self.negative { "-" } else { "" }, text.split_at(1));
        format!("{sign}{first}.{:0<1}e{}", rest.trim_end_matches('0'), rest.len() as isize - places)
    }

    /// The exponent and fraction fields, with no upper bound on the exponent.
    fn float_magnitude(&self, exponent_bits: u8, fraction: isize) -> UBig {
        let (numerator, denominator) = (self.value.numerator().unsigned_abs(), self.value.denominator());
        if numerator.is_zero() {
            return UBig::ZERO;
        }
        let in_units_of = |exponent: isize| match usize::try_from(exponent) {
            Ok(up) => (numerator.clone(), denominator << up),
            Err(_) => (&numerator << exponent.unsigned_abs(), denominator.clone()),
        };
        let guess = numerator.bit_len() as isize - denominator.bit_len() as isize;
        let (top, bottom) = in_units_of(guess);
        let least = 1 - bias(exponent_bits);
        let exponent = (guess - isize::from(top < bottom)).max(least);
        let (top, bottom) = in_units_of(exponent - fraction);
        let (mantissa, rest) = top.div_rem(&bottom);
        let up = (rest << 1, mantissa.bit(0)) > (bottom, false);
        // The hidden bit, and any carry from rounding, add into the exponent field.
        (UBig::from((exponent - least) as usize) << fraction as usize) + mantissa + UBig::from(up)
    }

    fn checked(value: RBig, zero_is_negative: bool) -> Result<Number, NumberError> {
        if value.numerator().bit_len().max(value.denominator().bit_len()) > MAX_BITS {
            return Err(NumberError::TooLarge);
        }
        let negative = if value.is_zero() { zero_is_negative } else { value.sign() == Sign::Negative };
        Ok(Number { value, negative })
    }
}

fn bias(exponent_bits: u8) -> isize {
    (1 << (exponent_bits - 1)) - 1
}

impl From<Int> for Number {
    fn from(whole: Int) -> Number {
        Number { negative: whole.sign() == Sign::Negative, value: whole.into() }
    }
}

/// Exact: in decimal if the denominator is a power of two, and as a fraction otherwise.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (numerator, denominator) = (self.value.numerator().unsigned_abs(), self.value.denominator());
        let sign = if self.negative { "-" } else { "" };
        let places = denominator.bit_len() - 1;
        if self.negative && numerator.is_zero() {
            f.write_str("-0.0")
        } else if places == 0 {
            write!(f, "{sign}{numerator}")
        } else if denominator.trailing_zeros() == Some(places) {
            let digits = (numerator * UBig::from(5u8).pow(places)).to_string();
            let digits = format!("{digits:0>width$}", width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            write!(f, "{sign}{whole}.{fraction}")
        } else {
            write!(f, "{sign}{numerator}/{denominator}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOAT32: Type = Type::Float { exponent: 8, fraction: 23 };

    /// The standard library's parser is the reference: it rounds correctly, once.
    #[test]
    fn decimals_round_as_the_standard_library_does() {
        let mut rng = fastrand::Rng::with_seed(2);
        let edges =
            ["-0.0", "16777217", "16777219", "3.4028235677973366e38", "7.006492321624085e-46", "1e39"];
        let random = (0..5000).map(|_| format!("{}.{}e{}", rng.i32(-99..99), rng.u32(..), rng.i32(-50..40)));
        for text in edges.map(String::from).into_iter().chain(random) {
            let expected = text.parse::<f32>().unwrap();
            let bits = Int::from(expected.to_bits());
            let rounded = if expected.is_finite() { Rounded::InRange } else { Rounded::OutOfRange };
            assert_eq!(Number::parse(&text).unwrap().round(FLOAT32), rounded(bits.clone()), "{text}");
            let printed =
                Number::from_bits(FLOAT32, &bits).map(|exact| exact.to_string().parse::<f32>().unwrap());
            assert_eq!(printed.map(f32::to_bits), expected.is_finite().then_some(expected.to_bits()));
        }
    }

    #[test]
    fn spellings_of_one_number_agree() {
        for text in ["1000.0", "1e3", "0x3e8", "0x1.f4p9", "1.0D+03", "+1000", "10000e-1"] {
            assert_eq!(Number::parse(text).unwrap().whole(), Some(&Int::from(1000)), "{text}");
        }
        for text in ["", "-", "1e", "0x", "1.2.3", "1_000", "--1", "."] {
            assert_eq!(Number::parse(text), Err(NumberError::Malformed), "{text}");
        }
        assert_eq!(Number::parse("1e999999999"), Err(NumberError::TooLarge));
    }

    #[test]
    fn fixed_point_rounds_down() {
        let ty = Type::Fixed { bits: 8, fraction: 4, signed: true };
        assert_eq!(Number::parse("-0.1").unwrap().round(ty), Rounded::InRange(Int::from(-2)));
        assert_eq!(Number::parse("8").unwrap().round(ty), Rounded::OutOfRange(Int::from(-128)));
    }
}
