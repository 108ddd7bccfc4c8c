//! The types of stream elements.

use std::fmt;

use crate::eval::Word;
use crate::{Format, Int};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Int { bits: u16, signed: bool },
    Fixed { bits: u8, fraction: u8, signed: bool },
    Float { exponent: u8, fraction: u8 },
}

const NAMED_FLOATS: [(&str, u8, u8); 5] =
    [("float16", 5, 10), ("bfloat16", 8, 7), ("float24", 8, 15), ("float32", 8, 23), ("float64", 11, 52)];

/// The bits that an unsigned number needs to reach `largest`.
pub fn bits_for(largest: u64) -> u32 {
    (u64::BITS - largest.leading_zeros()).max(1)
}

impl Type {
    pub const BIT: Type = Type::unsigned(1);
    /// The widest type that a source file can name. Expansions go wider.
    pub const MAX_SOURCE_BITS: u32 = 128;

    pub const fn int(bits: u32, signed: bool) -> Type {
        assert!(bits > 0 && bits <= u16::MAX as u32);
        Type::Int { bits: bits as u16, signed }
    }

    pub const fn unsigned(bits: u32) -> Type {
        Type::int(bits, false)
    }

    pub const fn signed(bits: u32) -> Type {
        Type::int(bits, true)
    }

    /// Reads a type name. `None` is a word that names no type; `Err` says why a type cannot exist.
    pub fn parse(word: &str) -> Option<Result<Type, &'static str>> {
        let number = |text: &str| {
            let digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
            digits.then(|| text.parse::<u16>().map_or(u32::from(u16::MAX), u32::from))
        };
        let pair = |text: &str, separator| {
            let (first, second) = text.split_once(separator)?;
            Some((number(first)?, number(second)?))
        };
        let (signed, rest) = word.strip_prefix('u').map_or((true, word), |rest| (false, rest));
        if let Some(bits) = rest.strip_prefix('i').and_then(number) {
            return Some(match bits {
                1..=Self::MAX_SOURCE_BITS => Ok(Type::int(bits, signed && bits > 1)),
                _ => Err("an integer has 1 to 128 bits"),
            });
        }
        if let Some((whole, fraction)) = rest.strip_prefix("fix_i").and_then(|rest| pair(rest, 'f')) {
            return Some(match whole + fraction {
                bits @ 1..=Self::MAX_SOURCE_BITS => {
                    Ok(Type::Fixed { bits: bits as u8, fraction: fraction as u8, signed })
                }
                _ => Err("a fixed-point number has 1 to 128 bits in all"),
            });
        }
        if let Some(format) = word.strip_prefix("float_e").and_then(|rest| pair(rest, 'm')) {
            return Some(match format {
                (exponent @ 2..=15, fraction @ 1..=112) => {
                    Ok(Type::Float { exponent: exponent as u8, fraction: fraction as u8 })
                }
                _ => Err("a float has 2 to 15 exponent bits and 1 to 112 fraction bits"),
            });
        }
        let &(_, exponent, fraction) = NAMED_FLOATS.iter().find(|named| named.0 == word)?;
        Some(Ok(Type::Float { exponent, fraction }))
    }

    pub const fn bits(self) -> u32 {
        match self {
            Type::Int { bits, .. } => bits as u32,
            Type::Fixed { bits, .. } => bits as u32,
            Type::Float { exponent, fraction } => 1 + exponent as u32 + fraction as u32,
        }
    }

    /// Whether the top bit counts as negative when the bits are held in an [`Int`].
    ///
    /// A float is padded with zeros. One that fills a machine word has no padding, and is held in a signed word.
    pub const fn is_signed(self) -> bool {
        match self {
            Type::Int { signed, .. } | Type::Fixed { signed, .. } => signed,
            Type::Float { .. } => matches!(self.bits(), 64 | 128),
        }
    }

    pub const fn is_int(self) -> bool {
        matches!(self, Type::Int { .. })
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Type::Float { .. })
    }

    pub const fn format(self) -> Option<Format> {
        match self {
            Type::Float { exponent, fraction } => {
                Some(Format { exponent: exponent as u32, fraction: fraction as u32 })
            }
            _ => None,
        }
    }

    /// The fraction bits of a fixed-point type, and zero for any other.
    pub const fn places(self) -> u32 {
        if let Type::Fixed { fraction, .. } = self { fraction as u32 } else { 0 }
    }

    /// The integer type that holds an element as this type does.
    pub const fn as_int(self) -> Type {
        Type::int(self.bits(), self.is_signed())
    }

    /// The width of the smallest signed integer that holds every value.
    pub const fn signed_bits(self) -> u32 {
        self.bits() + !self.is_signed() as u32
    }

    /// The width of an element in a C array or in a beat.
    pub fn storage_bits(self) -> u32 {
        self.bits().next_power_of_two().max(8)
    }

    /// The narrowest integer type that holds every value of both.
    pub fn join(self, other: Type) -> Type {
        if self.is_signed() || other.is_signed() {
            Type::signed(self.signed_bits().max(other.signed_bits()))
        } else {
            Type::unsigned(self.bits().max(other.bits()))
        }
    }

    /// Whether every value of `other` is a value of this type.
    pub fn holds(self, other: Type) -> bool {
        if self.is_signed() {
            self.bits() >= other.signed_bits()
        } else {
            !other.is_signed() && self.bits() >= other.bits()
        }
    }

    pub fn lowest(self) -> Int {
        if self.is_signed() { -self.highest() - 1 } else { Int::ZERO }
    }

    pub fn highest(self) -> Int {
        match self.signed_bits() - 1 {
            bits @ ..64 => Int::from((1u64 << bits) - 1),
            bits => (Int::ONE << bits as usize) - 1,
        }
    }

    /// The value of this type that has the same low bits as `value`.
    pub fn wrap(self, value: &Int) -> Int {
        value.wrap(self)
    }

    /// The bits of `value` as a number that is not negative.
    pub fn raw(self, value: &Int) -> Int {
        Type::unsigned(self.bits()).wrap(value)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.is_signed() { "" } else { "u" };
        match *self {
            Type::BIT => f.write_str("i1"),
            Type::Int { bits, .. } => write!(f, "{prefix}i{bits}"),
            Type::Fixed { bits, fraction, .. } => write!(f, "{prefix}fix_i{}f{fraction}", bits - fraction),
            Type::Float { exponent, fraction } => {
                match NAMED_FLOATS.iter().find(|named| (named.1, named.2) == (exponent, fraction)) {
                    Some(named) => f.write_str(named.0),
                    None => write!(f, "float_e{exponent}m{fraction}"),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_back() {
        for name in ["i1", "i32", "ui128", "fix_i4f12", "ufix_i0f8", "float24", "bfloat16", "float_e4m3"] {
            assert_eq!(Type::parse(name).unwrap().unwrap().to_string(), name);
        }
    }

    #[test]
    fn impossible_types_differ_from_other_words() {
        for name in ["i0", "ui129", "i99999999999", "float_e1m3", "fix_i100f29"] {
            assert!(Type::parse(name).unwrap().is_err(), "{name}");
        }
        for word in ["i", "icmp", "i3x", "ufloat32", "float"] {
            assert_eq!(Type::parse(word), None, "{word}");
        }
    }
}
