//! The fixed-point operations that differ from those on the bits as integers.

use tybec_ir::{Arith, Conversion, Type, Value};

use super::multiply::multiply;
use super::{divide, integer, magnitude, saturate};
use crate::exact::{EXACT, Exact};

/// `count` is the type of the last operand, which matters to a shift.
pub fn arith(exact: &mut Exact, arith: Arith, ty: Type, operands: &[Value], count: Type) -> Value {
    let (a, b, places, into) =
        (operands[0], operands[operands.len().min(2) - 1], ty.places(), Some(ty.as_int()));
    match arith {
        Arith::Mul | Arith::Fma => {
            let product = multiply(exact, a, b, Some(Type::int(ty.bits() + places, ty.is_signed())));
            let (scaled, zero) = (exact.shr(product, places), exact.constant(0));
            exact.add(scaled, operands.get(2).copied().unwrap_or(zero), into)
        }
        Arith::Div => {
            let (a_negative, b_negative) = (exact.is_negative(a), exact.is_negative(b));
            let (dividend, negative) = (magnitude(exact, a), exact.xor(a_negative, b_negative));
            let dividend = exact.shl(dividend, places, EXACT);
            let quotient = divide::floor_quotient(exact, dividend, b, negative, into);
            let (by_zero, all_ones) = (exact.is_zero(b), exact.constant(-1));
            exact.select(by_zero, all_ones, quotient, into)
        }
        Arith::Sqrt => {
            let radicand = exact.shl(a, places, EXACT);
            let root = divide::square_root(exact, radicand);
            exact.wrap(root, into)
        }
        Arith::Shl | Arith::Shr => {
            let count = exact.field(b, 0, count.bits());
            integer(exact, arith, ty.as_int(), &[a, count])
        }
        _ => integer(exact, arith, ty.as_int(), operands),
    }
}

/// Between integers and fixed-point numbers. The source has so many `places`.
pub fn convert(exact: &mut Exact, conversion: Conversion, source: Value, places: u32, to: Type) -> Value {
    let (lifted, dropped) = (to.places().saturating_sub(places), places.saturating_sub(to.places()));
    let mut whole = exact.shr(source, dropped);
    if conversion.nearest && dropped > 0 {
        let (guard, sticky) = (exact.bit(source, dropped - 1), exact.has_bits(source, 0, dropped - 1));
        let is_odd = exact.bit(whole, 0);
        let up = exact.rounds_up(is_odd, guard, sticky);
        whole = exact.add(whole, up, EXACT);
    }
    let whole = exact.shl(whole, lifted, EXACT);
    if conversion.saturate {
        saturate(exact, whole, to.as_int())
    } else {
        exact.wrap(whole, Some(to.as_int()))
    }
}
