//! How many elements a stream has.

use std::fmt;

use num_integer::Integer;

/// A count for a finite stream, or a rate for an endless one.
///
/// Rates are relative to the endless inputs, which all have rate 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Length {
    count: u32,
    /// Zero if finite; otherwise there are `count` elements for every `per` of an endless input.
    per: u32,
}

impl Length {
    /// A constant or a scalar: it stands for a stream of whatever length its user needs.
    pub const UNIFORM: Length = Length { count: 0, per: 0 };
    pub const ONE: Length = Length::finite(1);
    pub const ENDLESS: Length = Length { count: 1, per: 1 };

    pub const fn finite(count: u32) -> Length {
        assert!(count > 0);
        Length { count, per: 0 }
    }

    pub fn is_uniform(self) -> bool {
        self.count == 0
    }

    pub fn is_endless(self) -> bool {
        self.per > 0
    }

    /// The number of elements of a finite stream.
    pub fn count(self) -> Option<u32> {
        (self.per == 0 && self.count > 0).then_some(self.count)
    }

    /// `(elements, per)`: so many elements for each `per` of an endless input, or for each run.
    pub fn rate(self) -> (u64, u64) {
        (self.count.into(), self.per.max(1).into())
    }

    /// The elements that go with `horizon` elements of each endless input.
    pub fn elements(self, horizon: u64) -> u64 {
        match self.per {
            0 => self.count.into(),
            per => (u128::from(horizon) * u128::from(self.count) / u128::from(per)) as u64,
        }
    }

    /// `None` if the result is too long to represent.
    pub fn times(self, factor: u32) -> Option<Length> {
        let common = if self.is_endless() { factor.gcd(&self.per) } else { 1 };
        Some(Length { count: self.count.checked_mul(factor / common)?, per: self.per / common })
    }

    /// `None` unless `divisor` divides the stream.
    pub fn over(self, divisor: u32) -> Option<Length> {
        let common = divisor.gcd(&self.count);
        if !self.is_endless() && common != divisor {
            return None;
        }
        Some(Length { count: self.count / common, per: self.per.checked_mul(divisor / common)? })
    }

    /// The beats that carry the stream in so many `lanes`. `None` if the rate is too low to represent.
    pub fn in_lanes(self, lanes: u32) -> Option<Length> {
        self.count().map(|count| Length::finite(count.div_ceil(lanes))).or_else(|| self.over(lanes))
    }

    /// How often each element of `shorter` must repeat to give this length.
    pub fn multiple_of(self, shorter: Length) -> Option<u32> {
        let (longer, shorter) = self.on_common_scale(shorter)?;
        longer.is_multiple_of(shorter).then(|| u32::try_from(longer / shorter).ok())?
    }

    pub fn is_longer_than(self, other: Length) -> bool {
        match self.on_common_scale(other) {
            Some((this, other)) => this > other,
            None => self.is_endless() || (other.is_uniform() && !self.is_uniform()),
        }
    }

    fn on_common_scale(self, other: Length) -> Option<(u64, u64)> {
        let comparable = self.is_endless() == other.is_endless() && !self.is_uniform() && !other.is_uniform();
        let (this, other) = (self.rate(), other.rate());
        comparable.then_some((this.0 * other.1, other.0 * this.1))
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.count, self.per) {
            (0, _) => f.write_str("no length"),
            (1, 0) => f.write_str("1 element"),
            (count, 0) => write!(f, "{count} elements"),
            (1, 1) => f.write_str("no end"),
            (count, 1) => write!(f, "no end, at {count} times the input rate"),
            (count, per) => write!(f, "no end, at {count}/{per} of the input rate"),
        }
    }
}
