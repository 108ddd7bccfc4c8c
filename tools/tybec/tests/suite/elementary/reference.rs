//! How far a result is from the true value, by the host's libm for narrow types and by dashu for wide ones.

use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpError};
use tybec_driver::ir::{Arith, Int, Type};

type Real = FBig<HalfEven>;

/// Past this precision, binary64 has too few bits to spare.
const NARROW_BITS: u32 = 30;
const WIDE_BITS: usize = 128;

/// A number, or `None` for a NaN, and its sign.
type Signed = (Option<Real>, bool);

/// In units of the true value's last place. It is infinite for a wrong sign or a wrong kind of number.
pub fn error(function: Arith, ty: Type, operands: [u128; 2], result: u128) -> f64 {
    let ((truth, is_negative), (found, found_negative)) = (truth(function, ty, operands), decode(ty, result));
    let power = |exponent: i32| Real::from_parts(Int::ONE, exponent as isize);
    let (truth, found, last_place) = match (ty.format(), truth, found) {
        (Some(format), None, _) => return if result == format.nan() { 0.0 } else { f64::INFINITY },
        (Some(format), Some(truth), Some(found)) if is_negative == found_negative => {
            // An infinity stands where the next binade would start.
            let beyond = power(format.bias() + 1);
            let [truth, found] = [truth, found].map(|value| value.clamp(-&beyond, beyond.clone()));
            let lead = truth.repr().exponent() + truth.repr().digits() as isize - 1;
            let field = if truth == Real::ZERO { 0 } else { (lead + format.bias() as isize).max(0) };
            (truth, found, format.last_place((field as u32).min(format.special_field() - 1)))
        }
        (None, truth, Some(found)) => {
            let [low, high] =
                [ty.lowest(), ty.highest()].map(|end| Real::from_parts(end, -(ty.places() as isize)));
            (truth.unwrap_or_default().clamp(low, high), found, -(ty.places() as i32))
        }
        _ => return f64::INFINITY,
    };
    ((found.with_precision(WIDE_BITS).value() - truth) >> last_place as isize).to_f64().value().abs()
}

fn decode(ty: Type, bits: u128) -> Signed {
    match ty.format() {
        Some(format) => from_host(format.to_f64(bits)),
        None => {
            let whole = ty.wrap(&bits.into());
            (Some(Real::from_parts(whole.clone(), -(ty.places() as isize))), whole < Int::ZERO)
        }
    }
}

fn from_host(value: f64) -> Signed {
    (Real::try_from(value).ok(), value.is_sign_negative())
}

fn truth(function: Arith, ty: Type, operands: [u128; 2]) -> Signed {
    let operands = [operands[0], operands[usize::from(function == Arith::Pow)]].map(|bits| decode(ty, bits));
    let is_wide = ty.format().map_or(ty.bits(), |format| format.precision()) > NARROW_BITS;
    match &operands {
        [(Some(x), _), (Some(y), _)]
            if is_wide && [x, y].iter().all(|z| z.repr().is_finite() && **z != Real::ZERO) =>
        {
            precisely(function, x, y)
        }
        _ => {
            let [x, y] = operands.map(|(value, is_negative)| {
                value.map_or(f64::NAN, |value| value.to_f64().value()).copysign(if is_negative {
                    -1.0
                } else {
                    1.0
                })
            });
            from_host(match function {
                Arith::Rsqrt => 1.0 / x.sqrt(),
                Arith::Sin => x.sin(),
                Arith::Cos => x.cos(),
                Arith::Exp => x.exp(),
                Arith::Log => x.ln(),
                _ => x.powf(y),
            })
        }
    }
}

fn precisely(function: Arith, x: &Real, y: &Real) -> Signed {
    let (to, x, y) = (Context::<HalfEven>::new(WIDE_BITS), x.repr(), y.repr());
    let result = match function {
        Arith::Rsqrt => to.sqrt(x).and_then(|root| to.inv(root.value().repr())),
        Arith::Sin => to.sin(x, None),
        Arith::Cos => to.cos(x, None),
        Arith::Exp => to.exp(x, None),
        Arith::Log => to.ln(x, None),
        _ => to.powf(x, y, None),
    };
    match result.map(|value| value.value()) {
        Ok(value) => (Some(value.clone()), value < Real::ZERO),
        Err(FpError::Overflow(sign)) => from_host(sign * f64::INFINITY),
        Err(FpError::Underflow(sign)) => from_host(sign * 0.0f64),
        Err(FpError::OutOfDomain) => (None, false),
        Err(other) => panic!("{other}"),
    }
}
