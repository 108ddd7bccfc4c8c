//! Intervals of reals, rounded outward.

use std::ops::{Add, Mul, Neg, Sub};

use dashu_ratio::RBig;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// Exact from -1022 to 1023.
pub fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}

impl Interval {
    pub const ZERO: Interval = Interval { low: 0.0, high: 0.0 };
    pub const ONE: Interval = Interval { low: 1.0, high: 1.0 };

    /// Ends that were rounded to nearest. Zero stays, so that a sign is never lost.
    fn outward(low: f64, high: f64) -> Interval {
        Interval { low: low - low.abs() * f64::EPSILON, high: high + high.abs() * f64::EPSILON }
    }

    pub fn around(number: &RBig) -> Interval {
        let rounded = number.to_f64();
        let nearest = *rounded.value_ref();
        match rounded.error_ref() {
            None => Interval { low: nearest, high: nearest },
            Some(_) => Interval::outward(nearest, nearest),
        }
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn middle(self) -> f64 {
        (self.low + self.high) / 2.0
    }

    pub fn radius(self) -> f64 {
        (self.high - self.low) / 2.0
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn scaled(self, exponent: i32) -> Interval {
        Interval { low: self.low * two_to(exponent), high: self.high * two_to(exponent) }
    }

    /// Each number rounded down, to so many fraction bits.
    pub fn floor(self, fraction: i32) -> Interval {
        let Interval { low, high } = self.scaled(fraction);
        Interval { low: low.floor(), high: high.floor() }.scaled(-fraction)
    }

    pub fn negated_if(self, negated: bool) -> Interval {
        if negated { -self } else { self }
    }
}

impl Neg for Interval {
    type Output = Interval;

    fn neg(self) -> Interval {
        Interval { low: -self.high, high: -self.low }
    }
}

impl Add for Interval {
    type Output = Interval;

    fn add(self, other: Interval) -> Interval {
        Interval::outward(self.low + other.low, self.high + other.high)
    }
}

impl Sub for Interval {
    type Output = Interval;

    fn sub(self, other: Interval) -> Interval {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Interval;

    fn mul(self, other: Interval) -> Interval {
        let [a, b, c, d] =
            [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        let (least, greatest) =
            (|a: f64, b| if a < b { a } else { b }, |a: f64, b| if a > b { a } else { b });
        Interval::outward(least(least(a, b), least(c, d)), greatest(greatest(a, b), greatest(c, d)))
    }
}
