//! Powers with a constant exponent that another operation gives.

use crate::{Arith, Builder, Cond, Conversion, Type, Value, number::Number};

impl Builder {
    /// An operation as a source text has it. A `pow` by 2, 1, 1/2, -1/2 or -1 becomes a cheaper operation.
    ///
    /// That is as accurate but not always the same, so no later pass may do it.
    pub fn written(&mut self, arith: Arith, ty: Type, operands: &[Value]) -> Value {
        let is_power = arith == Arith::Pow && !ty.is_int() && super::supports(ty);
        let shortcut = is_power.then(|| self.simple_power(ty, operands[0], operands[1])).flatten();
        shortcut.unwrap_or_else(|| self.arith(arith, ty, operands))
    }

    fn simple_power(&mut self, ty: Type, base: Value, exponent: Value) -> Option<Value> {
        let exponent = Number::from_bits(ty, self.as_constant(exponent)?)?;
        let halves = i8::try_from(exponent.plus(&exponent).ok()?.whole()?).ok()?;
        let root = if halves > 0 { Arith::Sqrt } else { Arith::Rsqrt };
        Some(match (halves, ty.format()) {
            (4, Some(_)) => self.arith(Arith::Mul, ty, &[base, base]),
            (2 | -2, Some(format)) => {
                let one = self.constant(ty, format.one());
                self.arith(if halves > 0 { Arith::Mul } else { Arith::Div }, ty, &[one, base])
            }
            // Unlike a root, a power takes -0 and -inf as positive.
            (1 | -1, Some(format)) => {
                let [low, high] = [true, false].map(|negative| self.constant(ty, format.infinity(negative)));
                let is_low = self.arith(Arith::Cmp(Cond::Eq), Type::BIT, &[base, low]);
                let base = self.arith(Arith::Select, ty, &[is_low, high, base]);
                let root = self.arith(root, ty, &[base]);
                self.arith(Arith::Abs, ty, &[root])
            }
            // Unlike a product, a power saturates.
            (4, None) => {
                let (bits, fraction) = (2 * ty.bits() as u8, ty.places() as u8);
                let wide = Type::Fixed { bits, fraction, signed: ty.is_signed() };
                let base = self.arith(Arith::CONVERT, wide, &[base]);
                let square = self.arith(Arith::Mul, wide, &[base, base]);
                self.arith(Arith::Convert(Conversion { nearest: false, saturate: true }), ty, &[square])
            }
            (2, None) => base,
            (1 | -1, None) => self.arith(root, ty, &[base]),
            _ => return None,
        })
    }
}
