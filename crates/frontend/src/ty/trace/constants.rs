//! Arithmetic on constants that have no type. It is exact, but for functions such as `sin`, which use binary64.

use tybec_ir::number::{Number, NumberError};
use tybec_ir::{Arith, Cond, Format, Int};

use super::Tracer;
use super::value::Val;
use crate::Code;
use crate::parse::number_fault;
use crate::ty::builtin::Real;

fn to_f64(number: &Number) -> f64 {
    Format::BINARY64.to_f64(Format::BINARY64.bits(&number.to_float(Format::BINARY64)))
}

impl Tracer<'_> {
    pub(super) fn on_constants(&mut self, arith: Arith, operands: &[&Number]) -> Option<Val> {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        // Keeping a fraction in its lowest terms takes quadratic time.
        self.spend(((a.size() + b.size()) / 256).pow(2))?;
        let bitwise = |operation: fn(&Int, &Int) -> Int| {
            a.whole().zip(b.whole()).map(|(a, b)| operation(a, b).into()).ok_or(NumberError::NotWhole)
        };
        // `libm` gives the same bits on every machine.
        let function: fn(f64) -> f64 = match arith {
            Arith::Sqrt => libm::sqrt,
            Arith::Rsqrt => |real| 1.0 / libm::sqrt(real),
            Arith::Sin => libm::sin,
            Arith::Cos => libm::cos,
            Arith::Exp => libm::exp,
            Arith::Log => libm::log,
            Arith::Pow if b.whole().is_none() => return self.real(libm::pow(to_f64(a), to_f64(b))),
            Arith::Cmp(cond) => {
                let order = a.compare(b);
                let holds = [
                    (Cond::Eq, order.is_eq()),
                    (Cond::Ne, order.is_ne()),
                    (Cond::Lt, order.is_lt()),
                    (Cond::Le, order.is_le()),
                ];
                return Some(Val::Truth(holds.contains(&(cond, true))));
            }
            _ => {
                return self.exact(match arith {
                    Arith::Add => a.plus(b),
                    Arith::Sub => a.plus(&b.clone().negated()),
                    Arith::Mul => a.times(b),
                    Arith::Div => a.over(b),
                    Arith::Rem => a.remainder(b),
                    Arith::Pow => power(a, b),
                    Arith::Fma => a.times(b).and_then(|product| product.plus(operands[2])),
                    Arith::Neg => Ok(a.clone().negated()),
                    Arith::Abs => Ok(std::cmp::max_by(a.clone().negated(), a.clone(), Number::compare)),
                    Arith::Min => Ok(std::cmp::min_by(a, b, |a, b| a.compare(b)).clone()),
                    Arith::Max => Ok(std::cmp::max_by(a, b, |a, b| a.compare(b)).clone()),
                    Arith::Shl => a.shifted(b),
                    Arith::Shr => a.shifted(&b.clone().negated()),
                    Arith::And => bitwise(|a, b| a & b),
                    Arith::Or => bitwise(|a, b| a | b),
                    Arith::Xor => bitwise(|a, b| a ^ b),
                    Arith::Not => bitwise(|a, _| !a),
                    _ => unreachable!("the language has no word for `{}`", arith.name()),
                });
            }
        };
        self.real(function(to_f64(a)))
    }

    pub(super) fn real_function(&mut self, function: Real, val: &Val) -> Option<Val> {
        let number = match val {
            Val::Number(number) => number,
            Val::List(_) => return self.each(val, |tracer, _, part| tracer.real_function(function, part)),
            _ => {
                let remedy = "make a table of it, or round by converting, as in `i16(x, nearest)`";
                return self.error(
                    Code::Type,
                    format!("this works only on constants with no type, not on {}", self.noun(val)),
                    remedy,
                );
            }
        };
        match function {
            Real::Floor => Some(Val::Number(number.floor())),
            Real::Ceil => self.exact(Number::default().plus(&number.clone().negated().floor().negated())),
            Real::Round => Some(Val::Number(number.nearest(0))),
            Real::Tan => self.real(libm::tan(to_f64(number))),
            Real::Atan => self.real(libm::atan(to_f64(number))),
            Real::Log2 => self.real(libm::log2(to_f64(number))),
        }
    }

    pub(super) fn real(&mut self, real: f64) -> Option<Val> {
        let number =
            Number::from_bits(Format::BINARY64.ty(), &Format::BINARY64.element(real.to_bits().into()));
        number.map(Val::Number).or_else(|| {
            self.error(Code::Constant, "this constant is not a finite number", "check its argument")
        })
    }

    fn exact(&mut self, result: Result<Number, NumberError>) -> Option<Val> {
        result.map(Val::Number).map_err(|error| self.report(number_fault(error, self.builder.origin))).ok()
    }
}

fn power(base: &Number, exponent: &Number) -> Result<Number, NumberError> {
    let exponent =
        exponent.whole().and_then(|whole| i64::try_from(whole).ok()).ok_or(NumberError::TooLarge)?;
    let (one, size) = (Number::from(Int::ONE), exponent.unsigned_abs());
    let step = |power: Number, bit: u32| {
        let square = power.times(&power)?;
        if size >> bit & 1 == 1 { square.times(base) } else { Ok(square) }
    };
    let power = (0..u64::BITS - size.leading_zeros()).rev().try_fold(one.clone(), step)?;
    if exponent < 0 { one.over(&power) } else { Ok(power) }
}
