//! `rsqrt`.

use super::coefficients::TWO_OVER_ROOT;
use super::integer::{Integer, Num};
use super::kernel::Kernel;
use super::parts::{Operand, Unrounded, places, precision};
use crate::Type;

pub struct ReciprocalRoot(Kernel);

impl ReciprocalRoot {
    pub fn new(ty: Type) -> Self {
        // The least fixed-point number has the greatest result, which may leave the top bits clear.
        let reach = if ty.is_float() { u32::MAX } else { ty.places() + ty.places() / 2 + 1 };
        ReciprocalRoot(Kernel::new(TWO_OVER_ROOT, places(ty) + 1, precision(ty).min(reach) + 1))
    }

    #[inline(always)]
    pub fn of<I: Integer>(&self, bits: Num<I>, ty: Type) -> Num<I> {
        let x = Operand::positive(bits, ty);
        let result = Unrounded {
            negative: if ty.is_float() { x.negative } else { bits.constant(0) },
            magnitude: self.0.at((x.exponent.low(1) << x.places) | x.fraction()),
            places: self.0.places,
            exponent: (x.exponent >> 1) ^ -1,
            is_zero: x.is_special,
            is_infinite: x.is_zero,
            is_nan: x.is_outside_domain(),
        };
        result.round(ty)
    }
}
