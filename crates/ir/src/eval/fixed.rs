//! What each element-wise operation means on fixed-point numbers, and the conversions between kinds.

use super::{Word, integer};
use crate::{Arith, Conversion, Format, Int, Type};

/// Computes a block of results of the fixed-point type `ty`.
pub fn apply<W: Word>(arith: Arith, ty: Type, operands: &[(&[W], Type)], out: &mut [W]) {
    let (places, zero) = (ty.places(), &W::default());
    let operand = |nth: usize| operands[nth.min(operands.len() - 1)].0;
    let mut each = |result: &dyn Fn(&W, &W, &W) -> W| {
        for (out, ((a, b), c)) in out.iter_mut().zip(operand(0).iter().zip(operand(1)).zip(operand(2))) {
            *out = result(a, b, c).wrap(ty);
        }
    };
    match arith {
        Arith::Mul => each(&|a, b, _| a.mul(b).shr(places as usize)),
        Arith::Fma => each(&|a, b, c| a.mul(b).shr(places as usize).add(c)),
        Arith::Div => each(&|a, b, _| if b == zero { W::from(-1) } else { floor_div(&a.shl(places), b) }),
        Arith::Sqrt => each(&|a, _, _| a.max(zero).shl(places).sqrt()),
        Arith::Shl | Arith::Shr => {
            // The count's type may be too narrow for every negative count to shift everything out.
            let (counts, count_ty) = operands[1];
            let raw = |count: &W| W::from(count_ty.raw(&count.to_int()).try_into().unwrap_or(i64::MAX));
            let counts: Vec<W> = counts.iter().map(raw).collect();
            integer::apply(arith, ty, &[operands[0], (&counts, count_ty)], out);
        }
        _ => integer::apply(arith, ty, operands, out),
    }
}

/// The width of the signed integers that [`apply`] needs.
pub fn working_bits(arith: Arith, ty: Type) -> u32 {
    match arith {
        Arith::Mul | Arith::Fma | Arith::Div | Arith::Sqrt => ty.signed_bits() + ty.places(),
        _ => ty.signed_bits(),
    }
}

fn floor_div<W: Word>(a: &W, b: &W) -> W {
    let (quotient, zero) = (a.div(b), &W::default());
    let rounded_up = (a < zero) != (b < zero) && quotient.mul(b) != *a;
    quotient.sub(&W::from(rounded_up.into()))
}

/// Converts a block by value, where either type is not an integer.
pub fn convert<W: Word>(conversion: Conversion, to: Type, (source, from): (&[W], Type), out: &mut [W]) {
    let (low, high, places) = (to.lowest(), to.highest(), to.places() as i32);
    let from_float = |format: Format, bits: u128| match format.finite(bits) {
        None if format.is_nan(bits) => Int::ZERO,
        None => if format.is_negative(bits) { &low } else { &high }.clone(),
        Some(finite) if to.is_int() && !conversion.nearest && finite.negative => {
            -scale(finite.significand.into(), finite.exponent, false)
        }
        Some(finite) => scale(finite.whole(), finite.exponent + places, conversion.nearest),
    };
    for (out, source) in out.iter_mut().zip(source) {
        let whole = match (from.format(), to.format()) {
            (from_format, Some(format)) => {
                let from_whole = || format.round_whole(&source.to_int(), -(from.places() as i32));
                let bits =
                    from_format.map_or_else(from_whole, |from| format.convert(from, source.low_bits()));
                *out = W::from_bits(bits, to);
                continue;
            }
            (Some(format), None) => from_float(format, source.low_bits()),
            (None, None) => scale(source.to_int(), places - from.places() as i32, conversion.nearest),
        };
        let saturates = conversion.saturate || from.is_float();
        *out = W::from_int(&if saturates { (&whole).clamp(&low, &high).clone() } else { to.wrap(&whole) });
    }
}

/// `whole * 2^exponent`, rounded down, or else to the `nearest` whole number and the even one of two.
fn scale(whole: Int, exponent: i32, nearest: bool) -> Int {
    let distance = exponent.unsigned_abs() as usize;
    if exponent >= 0 {
        return whole << distance;
    }
    let floor = whole.shr(distance);
    let goes_up = nearest && {
        let (twice_lost, is_odd) = ((whole - (&floor << distance)) << 1, !(&floor & Int::ONE).is_zero());
        (twice_lost, is_odd) > (Int::ONE << distance, false)
    };
    floor + Int::from(goes_up)
}
