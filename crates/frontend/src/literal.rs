//! How an exact constant takes a type, in either language.

use tybec_ir::number::{Number, Rounded};
use tybec_ir::{Int, Type};

use crate::{Code, Diagnostic};

/// Its bits, unless there is an error, and whatever must be said of it.
pub fn literal<At>(number: &Number, ty: Type, at: At) -> (Option<Int>, Option<Diagnostic<At>>) {
    let (bits, code, message, remedy) = match number.round(ty) {
        Rounded::InRange(bits) => return (Some(bits), None),
        Rounded::NotWhole => (
            None,
            Code::Constant,
            format!("{number} is not whole, as `{ty}` needs"),
            "`/` in a constant is exact".into(),
        ),
        Rounded::OutOfRange(bits) if ty.is_int() => {
            let (low, high) = (Type::signed(ty.bits()).lowest(), Type::unsigned(ty.bits()).highest());
            if number.whole().is_some_and(|whole| (&low..=&high).contains(&whole)) {
                return (Some(bits), None);
            }
            let remedy = format!("use a wider type, or a constant from {low} to {high}");
            (None, Code::Constant, format!("this constant does not fit `{ty}`"), remedy)
        }
        Rounded::OutOfRange(bits) => {
            let outcome =
                Number::from_bits(ty, &bits).map_or("infinite".into(), |wrapped| wrapped.to_string());
            let message = format!("this constant is too large for `{ty}`, and becomes {outcome}");
            (Some(bits), Code::Overflow, message, "use a type with more range".to_string())
        }
    };
    (bits, Some(Diagnostic::new(code, at, message, remedy)))
}
