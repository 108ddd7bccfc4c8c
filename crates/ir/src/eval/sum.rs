//! The exact sum of floats.

use crate::{Format, Int, Window};

/// The bits between one digit and the next. A digit has room for 2^32 additions without a carry.
const DIGIT_BITS: u32 = 32;

pub struct Sum {
    format: Format,
    window: Window,
    digits: Vec<i128>,
    /// The sum of the infinities and NaNs alone.
    special: f64,
}

impl Sum {
    pub fn new(format: Format, window: Window) -> Sum {
        let window = window.within(format);
        let digits = vec![0; (window.bits(format) / DIGIT_BITS) as usize + 1];
        Sum { format, window, digits, special: 0.0 }
    }

    pub fn add(&mut self, bits: u128) {
        let (format, lowest) = (self.format, self.format.last_place(self.window.low.into()));
        let finite = match format.finite(bits) {
            _ if format.field(bits) > self.window.high.into() => return self.special = f64::NAN,
            None => return self.special += format.to_f64(bits),
            Some(finite) => finite,
        };
        let position = (finite.exponent - lowest).max(0) as u32;
        let mut rest = finite.significand.unbounded_shr((lowest - finite.exponent).max(0) as u32);
        for digit in &mut self.digits[(position / DIGIT_BITS) as usize..] {
            if rest == 0 {
                break;
            }
            let piece = i128::from(rest as u32) << (position % DIGIT_BITS);
            *digit += if finite.negative { -piece } else { piece };
            rest >>= DIGIT_BITS;
        }
    }

    /// Rounds the sum, and starts the next.
    pub fn take(&mut self) -> u128 {
        let append = |high: Int, digit: &mut i128| (high << DIGIT_BITS as usize) + std::mem::take(digit);
        let whole = self.digits.iter_mut().rfold(Int::ZERO, append);
        match std::mem::take(&mut self.special) {
            0.0 => self.format.round_whole(&whole, self.format.last_place(self.window.low.into())),
            special => self.format.nearest(special),
        }
    }
}
