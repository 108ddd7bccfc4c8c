//! A smooth function of a fraction, as a table of short polynomials that is sized to the accuracy wanted.
//!
//! The committed polynomials are good for any format. A kernel cuts them into segments, and drops each segment's
//! high powers by Chebyshev's economisation, which leaves it close to minimax and bounds the error.

use ethnum::I256;

use super::coefficients::PLACES;
use super::integer::{Integer, Num, Table};
use crate::Range;

/// A function on [0, 1), as polynomials on equal pieces of it, each in a variable that goes from -1 to 1.
pub type Curve = &'static [&'static [i128]];

/// The bits of an index that one LUT takes, and the shape of the smallest block RAMs.
const LUT_INDEX_BITS: u32 = 6;
const RAM_INDEX_BITS: u32 = 9;
const RAM_WORD_BITS: u32 = 36;
/// Up to this accuracy, a table in LUTs needs no higher degree than one in RAM.
const LUT_ACCURACY_BITS: u32 = 16;
/// An argument of no more bits has an entry for each value.
const LISTED_BITS: u32 = 8;

pub struct Kernel {
    /// The fraction bits of a result.
    pub places: u32,
    argument_bits: u32,
    index_bits: u32,
    tables: Vec<Table>,
    /// Horner's rule in the distance from a segment's middle.
    steps: Vec<Step>,
}

struct Step {
    /// The bits of the distance by which the sum so far is multiplied, which are none at first.
    distance_bits: u32,
    /// Which table has the coefficient, and from which bit of an entry.
    table: usize,
    from: u32,
    /// What holds both the coefficient and the new sum.
    bits: u32,
    is_signed: bool,
}

type Polynomial = Vec<i128>;

impl Kernel {
    /// For arguments of so many bits, with an error below `2^-accuracy`.
    pub fn new(curve: Curve, argument_bits: u32, accuracy: u32) -> Kernel {
        let is_small = accuracy <= LUT_ACCURACY_BITS;
        let most = match argument_bits {
            ..=LISTED_BITS => argument_bits,
            _ if is_small => LUT_INDEX_BITS,
            _ => RAM_INDEX_BITS.min(argument_bits - 1),
        };
        let mut levels: Vec<Vec<Polynomial>> = vec![curve.iter().map(|piece| piece.to_vec()).collect()];
        while let Some(last) = levels.last().filter(|last| last.len().ilog2() < most) {
            levels.push(last.iter().flat_map(|whole| [-1, 1].map(|side| half(whole, side))).collect());
        }
        let finest = &levels[levels.len() - 1];
        if argument_bits <= LISTED_BITS {
            let starts = finest.iter().step_by(finest.len() >> argument_bits);
            let rows: Vec<_> =
                starts.map(|each| vec![each.iter().rfold(0, |sum, next| next - sum)]).collect();
            return Kernel::of_rows(&rows, argument_bits, accuracy);
        }
        let unit = 1 << (PLACES - accuracy);
        let fits = |level: &[Polynomial], degree: usize, guard_bits: u32| {
            // A step is off by two units of the sum at most, and each later step halves that.
            let rounding = (4 * unit - ((7 * unit) >> (degree + 1))) >> guard_bits;
            level.iter().all(|each| economise(each, degree).1 + rounding < unit)
        };
        let mut shapes = (0..).flat_map(|degree| [(degree, 2), (degree, 3)]);
        let (degree, guard_bits) =
            shapes.find(|shape| fits(finest, shape.0, shape.1)).expect("it is endless");
        // In a RAM, more segments cost nothing and make the products shorter.
        let coarsest = levels.iter().find(|level| is_small && fits(level, degree, guard_bits));
        let rows: Vec<_> = coarsest.unwrap_or(finest).iter().map(|each| economise(each, degree).0).collect();
        Kernel::of_rows(&rows, argument_bits, accuracy + guard_bits)
    }

    fn of_rows(rows: &[Polynomial], argument_bits: u32, places: u32) -> Kernel {
        let (index_bits, terms) = (rows.len().ilog2(), rows[0].len());
        let mut kernel = Kernel { places, argument_bits, index_bits, tables: Vec::new(), steps: Vec::new() };
        let mut magnitude = 0i128;
        for power in (0..terms).rev() {
            // Half a unit more makes up for the product that is rounded down and added to it.
            let lift = i128::from(power + 1 < terms) << (PLACES - places - 1);
            let column = rows.iter().map(|row| nearest((row[power] << power) + lift, PLACES - places));
            let [low, high] = [column.clone().min(), column.clone().max()].map(Option::unwrap_or_default);
            let reach = (magnitude + 1) / 2;
            let ty = Range::new(low - reach, high + reach).ty();
            let distance_bits = (i128::BITS - magnitude.leading_zeros()).min(argument_bits - index_bits);
            magnitude = high.max(-low) + reach;

            // Coefficients share a RAM's words where they can, which also saves a processor loads.
            let end = kernel.steps.last().map(|last| last.from + last.bits);
            let from = end
                .filter(|end| index_bits > LUT_INDEX_BITS && end + ty.bits() <= RAM_WORD_BITS)
                .unwrap_or(0);
            if from == 0 {
                kernel.tables.push(Table(vec![I256::ZERO; rows.len()]));
            }
            let table = kernel.tables.len() - 1;
            for (entry, coefficient) in kernel.tables[table].0.iter_mut().zip(column) {
                *entry |= (coefficient & ((1 << ty.bits()) - 1)) << from;
            }
            kernel.steps.push(Step {
                distance_bits,
                table,
                from,
                bits: ty.bits(),
                is_signed: ty.is_signed(),
            });
        }
        kernel
    }

    #[inline(always)]
    pub fn at<I: Integer>(&self, argument: Num<I>) -> Num<I> {
        let rest = self.argument_bits - self.index_bits;
        let (index, mut sum) = (argument >> rest, argument.constant(0));
        for &Step { distance_bits: kept, table, from, bits, is_signed } in &self.steps {
            let mut next = index.entry(&self.tables[table]) >> from;
            if kept > 0 {
                let distance = (argument >> (rest - kept)).low(kept) ^ (1 << (kept - 1));
                next = next.low(bits) + ((sum * distance.signed(kept)) >> kept);
            }
            sum = Num(next.0.wrap(bits, is_signed));
        }
        sum
    }
}

/// Drops so many `bits`, to the nearest.
pub fn nearest(value: i128, bits: u32) -> i128 {
    ((value >> (bits - 1)) + 1) >> 1
}

/// `whole((t + side) / 2)`.
fn half(whole: &[i128], side: i128) -> Polynomial {
    let mut half: Polynomial =
        whole.iter().zip(0..).map(|(coefficient, power)| coefficient >> power).collect();
    for done in 1..half.len() {
        (done..half.len()).rev().for_each(|power| half[power - 1] += side * half[power]);
    }
    half
}

/// The polynomial without its powers above `degree`, and a bound on the error of that.
fn economise(whole: &[i128], degree: usize) -> (Polynomial, i128) {
    let (mut rest, mut error) = (whole.to_vec(), 0);
    for order in (degree as i64 + 1..whole.len() as i64).rev() {
        let weight = rest[order as usize] >> (order - 1);
        error += weight.abs();
        let mut chebyshev = 1 << (order - 1);
        // Short segments have no high powers left.
        for power in (2..=order).rev().step_by(2).take_while(|_| weight.abs() > 1) {
            chebyshev = -chebyshev * power * (power - 1) / ((order - power + 2) * (order + power - 2));
            rest[power as usize - 2] -= weight * i128::from(chebyshev);
        }
    }
    rest.truncate(degree + 1);
    (rest, error)
}
