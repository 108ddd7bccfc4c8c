//! Numbers and lists, as people write them.

use std::ops::RangeInclusive;

use dashu_ratio::RBig;
use toml::Spanned;
use toml::de::DeValue;
use tybec_ir::Fault;
use tybec_ir::number::Number;

use crate::approximate::Function;
use crate::polynomial::dyadic;

pub type Item<'a> = Spanned<DeValue<'a>>;

/// A positive bound, such as `2^-20` or `1e-6`.
pub fn parse_error(text: &str) -> Option<f64> {
    Some(parse_number(text)?.to_f64().value()).filter(|bound| *bound > 0.0 && bound.is_finite())
}

/// A literal, `MbE` for M times two to the E, a quotient of those, or else any expression with no variable.
fn parse_number(text: &str) -> Option<RBig> {
    let literal = |text: &str| {
        let (text, plain) =
            (text.trim(), |text| Number::parse(text).ok().map(|number| number.value().clone()));
        plain(text).or_else(|| {
            let (units, exponent) = text.split_once(['b', 'B'])?;
            Some(plain(units)? * dyadic(1, -i32::from(exponent.parse::<i16>().ok()?)))
        })
    };
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    let quotient = literal(top).zip(literal(bottom).filter(|bottom| !bottom.is_zero()));
    quotient.map(|(top, bottom)| top / bottom).or_else(|| {
        let function = Function::parse(text).ok()?;
        let [here, there] = [dyadic(3, 3), dyadic(11, 4)].map(|x| function.at(&x, 128));
        here.filter(|here| Some(here) == there.as_ref())
    })
}

pub fn list<'a>(item: &'a Item<'a>, sizes: RangeInclusive<usize>, of: &str) -> Result<&'a [Item<'a>], Fault> {
    let wanted = match (sizes.start(), sizes.end()) {
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    };
    let items =
        item.get_ref().as_array().map(|items| &items[..]).filter(|items| sizes.contains(&items.len()));
    items.ok_or_else(|| {
        Fault::new(item.span(), format!("this is not a list of {wanted} {of}"), "write them in [ ]")
    })
}

pub fn number(item: &Item) -> Result<RBig, Fault> {
    let parsed = match item.get_ref() {
        DeValue::String(text) => parse_number(text),
        DeValue::Float(float) => parse_number(float.as_str()),
        DeValue::Integer(whole) => i128::from_str_radix(whole.as_str(), whole.radix()).ok().map(RBig::from),
        _ => None,
    };
    parsed.ok_or_else(|| {
        Fault::new(item.span(), "this is no number", "write one such as 0.25, \"1/3\" or \"-5b-8\"")
    })
}

pub fn whole(item: &Item, range: RangeInclusive<u32>) -> Result<u32, Fault> {
    let whole = Some(number(item)?).filter(RBig::is_int).and_then(|whole| u32::try_from(whole.floor()).ok());
    whole.filter(|whole| range.contains(whole)).ok_or_else(|| {
        let remedy = format!("write a whole number from {} to {}", range.start(), range.end());
        Fault::new(item.span(), "this number cannot stand here", remedy)
    })
}

pub fn error(item: &Item) -> Result<f64, Fault> {
    let bound = Some(number(item)?.to_f64().value()).filter(|bound| *bound > 0.0);
    bound.ok_or_else(|| Fault::new(item.span(), "an error must be above zero", "write one such as \"2^-20\""))
}
