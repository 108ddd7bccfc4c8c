//! The steps that a processor does best in another way than hardware: a word at a time, and with no comparison.

use dashu_base::BitTest;
use tybec_ir::elementary::Num;
use tybec_ir::{Arith, Range, Routine};

use super::Node;

/// A shift by a count of so many bits takes each half of a word from one word.
const FINE_BITS: u32 = (Routine::WORD_BITS / 2).ilog2();

type Whole<'a, 't> = Num<Node<'a, 't>>;

/// GCC does not vectorise a loop that mixes a comparison's result with a bit from elsewhere.
pub fn is_zero<'a, 't>(value: Whole<'a, 't>) -> Whole<'a, 't> {
    (value.low(value.0.bits()) - 1).is_negative()
}

pub fn shr_by<'a, 't>(value: Whole<'a, 't>, count: Whole<'a, 't>) -> Whole<'a, 't> {
    let (bits, half) = (value.0.bits(), 1 << FINE_BITS);
    let steps = bits.next_power_of_two().ilog2();
    let shifted = if bits <= Routine::WORD_BITS {
        shr_word(value, count.low(steps))
    } else {
        let coarse =
            (FINE_BITS..steps).fold(value, |value, step| count.bit(step).choose(value >> (1 << step), value));
        let limb =
            |from: u32| shr_word((coarse >> from).low(2 * half), count.low(FINE_BITS)).low(half) << from;
        (0..bits).step_by(half as usize).fold(value.constant(0), |low, from| low | limb(from))
    };
    shifted.unless(!(count >> steps).is_zero())
}

/// `steps` is the width of the count.
pub fn normalize<'a, 't>(value: Whole<'a, 't>, width: u32, steps: u32, keep: u32) -> [Whole<'a, 't>; 2] {
    let (mut window, mut coarse) = (value.rescale(width, keep + (1 << steps) - 1), value.constant(0));
    for step in (FINE_BITS..steps).rev() {
        let rest = keep + (1 << step) - 1;
        let moves = (window >> rest).is_zero();
        (window, coarse) = (moves.choose(window.low(rest), window >> (1 << step)), coarse | moves << step);
    }
    let excess = log2((window >> keep) << 1 | 1);
    [(window >> excess).low(keep), coarse | (excess ^ ((1 << steps.min(FINE_BITS)) - 1))]
}

fn shr_word<'a, 't>(value: Whole<'a, 't>, count: Whole<'a, 't>) -> Whole<'a, 't> {
    Num(value.0.then(|exact, value| {
        let range = exact.range(value).union(&Range::new(0, 0));
        exact.native(Arith::Shr, &[value, count.0.value], range)
    }))
}

/// The position of the leading one. In a routine, that is what `Log` means.
fn log2<'a, 't>(value: Whole<'a, 't>) -> Whole<'a, 't> {
    Num(value.0.then(|exact, value| match exact.as_constant(value) {
        Some(constant) => exact.constant(constant.bit_len() - 1),
        None => exact.native(Arith::Log, &[value], Range::new(0, exact.bits(value) - 1)),
    }))
}
