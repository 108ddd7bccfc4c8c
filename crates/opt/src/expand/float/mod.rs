//! Floating point in any format, as integer operations.
//!
//! Each operation finds its exact result, or enough of it, as a [`Real`], and [`round`] does the rest.

mod add;
pub mod convert;
mod exponent;
mod fused;
mod hybrid;
pub mod order;
mod product;
mod quotient;
mod round;
pub mod sum;

use rustc_hash::FxHashMap;
use tybec_ir::{Arith, Format, Rounding, Value};

use self::exponent::Exponent;
pub use self::hybrid::hybrid;
pub use self::round::normalize;
use self::round::{Real, round};
use crate::exact::Exact;

/// A format, and whether its subnormals count as zeros.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mode {
    pub format: Format,
    pub flushes: bool,
}

/// A number taken apart.
///
/// The flags win: `field` and `fraction` are arbitrary if it is special, and `fraction` is if it is flushed.
#[derive(Clone, Copy)]
pub struct Float {
    mode: Mode,
    negative: Value,
    field: Value,
    fraction: Value,
    /// `field` is not zero.
    is_normal: Value,
    /// An infinity or a NaN.
    is_special: Value,
    is_nan: Value,
}

/// The bits of a result, and its parts as they were before those were packed.
pub struct Rounded {
    pub bits: Value,
    parts: Float,
}

/// The parts of each result so far. An operation that reads only those leaves the packing dead.
#[derive(Default)]
pub struct Floats(FxHashMap<(Value, Mode), Float>);

impl Floats {
    /// An operation on the bits of floats of this `format`, other than a conversion.
    pub fn arith(&mut self, exact: &mut Exact, arith: Arith, format: Format, operands: &[Value]) -> Value {
        let mode = Mode { format, flushes: matches!(arith, Arith::Flushed(_) | Arith::Fused(_)) };
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match arith {
            Arith::Neg | Arith::Abs => return self.resign(exact, format, a, arith == Arith::Neg),
            Arith::Min | Arith::Max => return order::extreme(exact, format, arith == Arith::Min, a, b),
            Arith::Cmp(cond) => return order::compare(exact, format, cond, a, b),
            _ => {}
        }
        let parts: Vec<Float> = operands.iter().map(|&bits| self.parts(exact, mode, bits)).collect();
        let real = match (arith, arith.unflushed().rounding()) {
            (Arith::Fused(chain), _) => fused::chain(exact, chain, &parts),
            (_, Some(Rounding::Add)) => add::add(exact, parts[0], parts[1]),
            (_, Some(Rounding::Sub)) => {
                let opposite = Float { negative: exact.not(parts[1].negative), ..parts[1] };
                add::add(exact, parts[0], opposite)
            }
            (_, Some(Rounding::Mul)) => product::multiply(exact, parts[0], parts[1]),
            (_, Some(Rounding::Fma)) => product::multiply_add(exact, parts[0], parts[1], parts[2]),
            (_, Some(Rounding::Div)) => quotient::divide(exact, parts[0], parts[1]),
            (_, Some(Rounding::Rem)) => quotient::remainder(exact, parts[0], parts[1]),
            (_, Some(Rounding::Sqrt)) => quotient::square_root(exact, parts[0]),
            (_, None) => unreachable!("`{}` has no expansion on floats", arith.name()),
        };
        self.keep(round(exact, mode, real))
    }

    pub fn parts(&self, exact: &mut Exact, mode: Mode, bits: Value) -> Float {
        // Bits that turned out constant may have parts that did not, and those have a length.
        let known = self.0.get(&(bits, mode)).filter(|_| !exact.length(bits).is_uniform());
        known.copied().unwrap_or_else(|| Float::unpack(exact, mode, bits))
    }

    pub fn keep(&mut self, Rounded { bits, parts }: Rounded) -> Value {
        self.0.insert((bits, parts.mode), parts);
        bits
    }

    /// Flips the sign, or else clears it.
    fn resign(&mut self, exact: &mut Exact, format: Format, bits: Value, flips: bool) -> Value {
        let position = format.exponent + format.fraction;
        let sign = |exact: &mut Exact, negative| if flips { exact.not(negative) } else { exact.constant(0) };
        let negative = exact.bit(bits, position);
        let negative = sign(exact, negative);
        let result = exact.concat(&[(bits, position)], negative);
        for mode in [false, true].map(|flushes| Mode { format, flushes }) {
            if let Some(&parts) = self.0.get(&(bits, mode)) {
                self.0.insert((result, mode), Float { negative: sign(exact, parts.negative), ..parts });
            }
        }
        result
    }
}

impl Mode {
    pub fn ieee(format: Format) -> Mode {
        Mode { format, flushes: false }
    }
}

impl Float {
    fn unpack(exact: &mut Exact, mode: Mode, bits: Value) -> Float {
        let Format { exponent, fraction: places } = mode.format;
        let (field, fraction) = (exact.field(bits, places, exponent), exact.field(bits, 0, places));
        let (is_special, has_fraction) = (exact.has_all_bits(field, 0, exponent), exact.is_nonzero(fraction));
        Float {
            mode,
            negative: exact.bit(bits, places + exponent),
            field,
            fraction,
            is_normal: exact.is_nonzero(field),
            is_special,
            is_nan: exact.and(is_special, has_fraction),
        }
    }

    fn precision(self) -> u32 {
        self.mode.format.precision()
    }

    fn is_zero(self, exact: &mut Exact) -> Value {
        let has_fraction =
            if self.mode.flushes { exact.constant(0) } else { exact.is_nonzero(self.fraction) };
        let is_more = exact.any(&[self.is_normal, self.is_special, has_fraction]);
        exact.not(is_more)
    }

    /// The zero that [`Float::significand`] does not show.
    fn is_flushed(self, exact: &mut Exact) -> Value {
        if self.mode.flushes { exact.not(self.is_normal) } else { exact.constant(0) }
    }

    fn significand(self, exact: &mut Exact) -> Value {
        let hidden = if self.mode.flushes { exact.constant(1) } else { self.is_normal };
        exact.concat(&[(self.fraction, self.mode.format.fraction)], hidden)
    }

    /// The exponent field, except that a subnormal's is 1.
    fn scale(self, exact: &mut Exact) -> Value {
        if self.mode.flushes {
            return self.field;
        }
        let (lowest, rest, is_subnormal) =
            (exact.bit(self.field, 0), exact.shr(self.field, 1), exact.not(self.is_normal));
        let lowest = exact.or(lowest, is_subnormal);
        let scale = exact.concat(&[(lowest, 1)], rest);
        exact.assume_positive(scale)
    }

    /// The exponent of the significand's last place.
    fn exponent(self, exact: &mut Exact) -> Exponent {
        let scale = self.scale(exact);
        Exponent::last_place(exact, self.mode.format, scale)
    }

    /// The significand with its leading one on top, and the exponent to match. Both are arbitrary for zero.
    fn normalized(self, exact: &mut Exact) -> (Value, Exponent) {
        let (significand, exponent, places) =
            (self.significand(exact), self.exponent(exact), self.mode.format.fraction);
        if self.mode.flushes {
            return (significand, exponent);
        }
        let normal = normalize(exact, (significand, places + 1), places, places + 1, None);
        let (one, shift) = (exact.constant(1), Exponent::new(exact, normal.shift, 0));
        (exact.concat(&[(normal.kept, places)], one), exponent.minus(exact, shift))
    }
}
