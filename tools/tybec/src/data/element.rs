//! Single values, from and to the numbers that people and other programs write.

use std::io::Write;

use tybec_driver::ir::number::{Number, Rounded};
use tybec_driver::ir::{Format, Int, Range, Type};

/// Turns numbers into elements of one type. They round as the literals of a design do.
pub struct Reader {
    ty: Type,
    range: Range,
}

/// What is wrong with a value, and the remedy.
pub type Fault = (String, String);

/// Whether `text` is a number, an infinity or a NaN.
pub fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok() || Number::parse(text).is_ok()
}

/// Whether `text` is a number with one comma that cannot mark thousands.
fn has_decimal_comma(text: &str) -> bool {
    text.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(whole, rest)| {
        let could_group = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3;
        !could_group && Number::parse(&format!("{whole}.{rest}")).is_ok()
    })
}

impl Reader {
    pub fn new(ty: Type) -> Reader {
        Reader { ty, range: Range::of(ty) }
    }

    pub fn text(&self, text: &str) -> Result<Int, Fault> {
        let quickly = match self.ty.format() {
            Some(Format::BINARY32) => text.parse().ok().filter(|real: &f32| real.is_finite()).map(f64::from),
            Some(Format::BINARY64) => text.parse().ok().filter(|real: &f64| real.is_finite()),
            None if let Ok(whole) = text.parse::<i64>() => return self.whole(whole.into()),
            _ => None,
        };
        if let Some(real) = quickly {
            return self.real(real);
        }
        let (shown, text) = (format!("{text:.40}"), text.replace('\u{2212}', "-"));
        match (Number::parse(&text), text.parse::<f64>()) {
            (Ok(number), _) => self.number(&number, &shown),
            (_, Ok(special)) if self.ty.is_float() && !text.contains(|c: char| c.is_ascii_digit()) => {
                self.real(special)
            }
            _ if !self.ty.is_int() && has_decimal_comma(&text) => self.text(&text.replace(',', ".")),
            _ if text.contains(',') => Err((
                format!("`{shown}` is not a number"),
                "a comma could mark thousands or decimals; write the number without one".into(),
            )),
            _ => Err((format!("`{shown}` is not a number"), "write it like `-12`, `0x1f` or `1e3`".into())),
        }
    }

    pub fn whole(&self, whole: Int) -> Result<Int, Fault> {
        if self.ty.is_int() && self.range.contains(&whole) {
            return Ok(whole);
        }
        self.number(&whole.clone().into(), &format!("{:.60}", whole.to_string()))
    }

    pub fn real(&self, real: f64) -> Result<Int, Fault> {
        // Scaling by a power of two is exact, so only large fixed-point numbers need exact arithmetic.
        let scaled = (real * f64::from(self.ty.places()).exp2()).floor();
        let quickly = match self.ty.format() {
            Some(format) if real.is_nan() => {
                Some(format.element(format.nan() | format.sign(real.is_sign_negative())))
            }
            Some(format) => {
                let bits = Some(format.nearest(real));
                bits.filter(|&bits| format.finite(bits).is_some() == real.is_finite())
                    .map(|bits| format.element(bits))
            }
            None if self.ty.is_int() && scaled != real => None,
            None => (scaled.abs() < 1e18)
                .then(|| Int::from(scaled as i64))
                .filter(|whole| self.range.contains(whole)),
        };
        match (quickly, || {
            Number::from_bits(Format::BINARY64.ty(), &Format::BINARY64.element(real.to_bits().into()))
        }) {
            (Some(element), _) => Ok(element),
            (None, exact) => exact().map_or_else(
                || self.text(&real.to_string()),
                |number| self.number(&number, &format!("{real:?}")),
            ),
        }
    }

    fn number(&self, number: &Number, shown: &str) -> Result<Int, Fault> {
        let (ty, quote) = (self.ty, if self.ty.is_int() { "" } else { "`" });
        match number.round(ty) {
            Rounded::InRange(element) => Ok(element),
            Rounded::NotWhole => {
                Err((format!("`{shown}` is not whole, as `{ty}` needs"), "round the data first".into()))
            }
            Rounded::OutOfRange(_) => {
                let largest = |format: Format, negative| format.element(format.infinity(negative) - 1);
                let Range { low, high } = ty.format().map_or(self.range.clone(), |format| {
                    Range::new(largest(format, true), largest(format, false))
                });
                Err((
                    format!("{quote}{shown}{quote} does not fit `{ty}`"),
                    format!("its values are {} to {}", to_text(ty, &low), to_text(ty, &high)),
                ))
            }
        }
    }
}

pub fn to_text(ty: Type, element: &Int) -> String {
    let mut text = Vec::new();
    write(ty, element, &mut text);
    String::from_utf8(text).expect("a number is ASCII")
}

/// Appends decimal text that reads back to the same bits, but for a NaN's payload.
pub fn write(ty: Type, element: &Int, text: &mut Vec<u8>) {
    let exact = || Number::from_bits(ty, element).expect("it is finite");
    let written = match ty.format().map(|format| (format, format.bits(element))) {
        None if ty.is_int() => write!(text, "{element}"),
        None => write!(text, "{}", exact()),
        Some((format, bits)) if format.finite(bits).is_none() => {
            write!(
                text,
                "{}{}",
                if format.is_negative(bits) { "-" } else { "" },
                if format.is_nan(bits) { "nan" } else { "inf" }
            )
        }
        Some((Format::BINARY32, bits)) => {
            text.write_all(zmij::Buffer::new().format_finite(f32::from_bits(bits as u32)).as_bytes())
        }
        Some((format, bits))
            if format.nearest(format.to_f64(bits)) == bits
                && format.fraction <= Format::BINARY64.fraction =>
        {
            text.write_all(zmij::Buffer::new().format_finite(format.to_f64(bits)).as_bytes())
        }
        // A decimal digit is worth more than three bits.
        Some((format, _)) => write!(text, "{}", exact().scientific(format.precision() as usize / 3 + 2)),
    };
    written.expect("writing to memory succeeds");
}

/// The element as a binary64 number, or the nearest one.
pub fn to_f64(ty: Type, element: &Int) -> f64 {
    let whole = || Format::BINARY64.round_whole(element, -(ty.places() as i32));
    ty.format().map_or_else(|| f64::from_bits(whole() as u64), |format| format.to_f64(format.bits(element)))
}
