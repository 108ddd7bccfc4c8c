//! Proves that a program is its matrix, by running it on symbols. It shares no logic with what made the program.

use super::{Op, Order, Program};
use crate::matrix::{Form, Matrix};
use crate::target::Primitive;

/// `None` is a bit that is not linear, which nothing stored may depend on.
type Bit = Option<Form>;

pub fn computes(program: &Program, matrix: &Matrix, order: Order) -> bool {
    let width = 8 * program.bytes;
    let in_stream = |at: usize, bit: usize| {
        let byte = if program.is_big_endian { program.bytes - 1 - bit / 8 } else { bit / 8 };
        8 * (at + byte) + if order == Order::MsbFirst { 7 - bit % 8 } else { bit % 8 }
    };
    let mut last_use = vec![0; program.ops.len()];
    program.live().for_each(|(value, op)| op.operands().for_each(|operand| last_use[operand] = value));
    program.stores.iter().for_each(|&(_, value)| last_use[value] = usize::MAX);
    let mut values: Vec<Vec<Bit>> = vec![Vec::new(); program.ops.len()];
    for (value, op) in program.live() {
        let words =
            |operand: usize| if let Op::Constant(words) = &program.ops[operand] { &words[..] } else { &[] };
        let bit = |index: usize| match *op {
            Op::Load(at) => Some(Form::input(in_stream(at, index))),
            Op::Constant(ref words) => constant(words.get(index / 64)? >> (index % 64) & 1 == 1),
            Op::And(a, b) => and(&values[a][index], &values[b][index]),
            Op::Xor(a, b) => xor(&values[a][index], &values[b][index]),
            Op::Shift(a, by) => match (index % 64) as i32 - by {
                from @ 0..64 => values[a][index / 64 * 64 + from as usize].clone(),
                _ => constant(false),
            },
            Op::Special(primitive, _, [data, control]) => {
                special(primitive, &values[data], &values[control], index)
            }
            Op::Multiply(..) | Op::Lookup(..) => unreachable!("those make whole words"),
        };
        values[value] = match *op {
            Op::Multiply(a, b) => product(&values[a], &values[b]),
            Op::Lookup(table, index) => entry(words(table), &values[index]).unwrap_or(vec![None; 64]),
            _ => (0..width).map(bit).collect(),
        };
        op.operands()
            .filter(|&operand| last_use[operand] == value)
            .for_each(|operand| values[operand] = Vec::new());
    }
    let mut output = vec![&None; matrix.rows.len()];
    for &(at, value) in &program.stores {
        for (index, bit) in values[value].iter().enumerate() {
            output.get_mut(in_stream(at, index)).into_iter().for_each(|slot| *slot = bit);
        }
    }
    output.into_iter().zip(&matrix.rows).all(|(bit, row)| bit.as_ref() == Some(row))
}

fn constant(value: bool) -> Bit {
    Some(Form::constant(value))
}

fn known(bit: &Bit) -> Option<bool> {
    bit.as_ref()?.as_constant()
}

fn number(bits: &[Bit]) -> Option<usize> {
    bits.iter().rev().try_fold(0, |high, bit| Some(2 * high + usize::from(known(bit)?)))
}

fn xor(a: &Bit, b: &Bit) -> Bit {
    Some(a.as_ref()?.xor(b.as_ref()?))
}

fn and(a: &Bit, b: &Bit) -> Bit {
    match (known(a), known(b)) {
        (Some(false), _) | (_, Some(false)) => constant(false),
        (Some(true), _) => b.clone(),
        (_, Some(true)) => a.clone(),
        _ => None,
    }
}

/// Long multiplication. A column's sum is the exclusive or of its terms only if nothing can carry into it.
fn product(a: &[Bit], b: &[Bit]) -> Vec<Bit> {
    let mut most_carried = 0;
    let column = |index: usize| {
        let terms = (0..=index).map(|low| and(&a[low], &b[index - low]));
        let terms: Vec<Bit> = terms.filter(|term| known(term) != Some(false)).collect();
        let sum =
            terms.iter().fold(constant(false), |sum, term| xor(&sum, term)).filter(|_| most_carried == 0);
        most_carried = (most_carried + terms.len()) / 2;
        sum
    };
    (0..64).map(column).collect()
}

/// The table must be linear, and the index within it.
fn entry(table: &[u64], index: &[Bit]) -> Option<Vec<Bit>> {
    let (low, high) = index.split_at_checked(table.len().checked_ilog2()? as usize)?;
    let is_sum = |nth: usize| table[nth] == table[nth & (nth.max(1) - 1)] ^ table[nth & nth.wrapping_neg()];
    let bit = |bit: usize| {
        let terms = low.iter().enumerate().filter(|(nth, _)| table[1 << nth] >> bit & 1 == 1);
        terms.fold(constant(false), |sum, (_, term)| xor(&sum, term))
    };
    ((0..table.len()).all(is_sum) && number(high)? == 0).then(|| (0..64).map(bit).collect())
}

/// One bit of the result.
fn special(primitive: Primitive, data: &[Bit], control: &[Bit], index: usize) -> Bit {
    let (byte, bit, word, lane) = (index / 8 * 8, index % 8, index / 64 * 64, index / 128 * 128);
    let picks = &control[byte..byte + 8];
    match primitive {
        Primitive::Pext => {
            let mask = number(control)?;
            (0..64)
                .filter(|from| mask >> from & 1 == 1)
                .nth(index)
                .map_or(constant(false), |from| data[from].clone())
        }
        Primitive::Pdep if !known(&control[index])? => constant(false),
        Primitive::Pdep => data[number(&control[..index])?.count_ones() as usize].clone(),
        Primitive::Permute => data[number(picks)? * 8 % data.len() + bit].clone(),
        Primitive::Multishift => data[word + (number(picks)? + bit) % 64].clone(),
        Primitive::Affine => {
            let terms = (0..8).map(|nth| and(&data[byte + nth], &control[word + 8 * (7 - bit) + nth]));
            terms.fold(constant(false), |sum, term| xor(&sum, &term))
        }
        // Processors differ on the indices between these.
        Primitive::Shuffle => match number(picks) {
            Some(255) => constant(false),
            Some(from @ 0..16) => data[lane + 8 * from + bit].clone(),
            Some(_) => None,
            None => {
                let table = data[lane..lane + 128].chunks(8).map(|entry| Some(number(entry)? as u64));
                entry(&table.collect::<Option<Vec<_>>>()?, picks)?.swap_remove(bit)
            }
        },
    }
}

#[test]
fn a_program_with_any_part_changed_is_refused() {
    use crate::{Filter, Software, Target};

    let text = "filter F { work pop 8 push 1 { push(peek(0)); for (int i = 0; i < 8; i++) pop(); } }";
    let others = [
        include_str!("../../../../examples/bits/hamming.str"),
        include_str!("../../../../examples/bits/drop.str"),
    ];
    let mut refused = 0;
    for filter in others.into_iter().chain([text]).map(|text| Filter::parse(text, &[], &[]).unwrap()) {
        for path in Software::new(&filter, None, &Target::usual(), Order::LsbFirst).paths() {
            let (program, matrix) = (&path.block.program, filter.unrolled(path.block.periods));
            for (value, op) in program.live().take(40) {
                let mut changed = program.clone();
                changed.ops[value] = match op.clone() {
                    Op::Load(at) => Op::Load(at + 1),
                    Op::Constant(words) => Op::Constant(words.iter().map(|word| !word).collect()),
                    Op::And(a, b) | Op::Multiply(a, b) | Op::Special(_, _, [a, b]) => Op::Xor(a, b),
                    Op::Xor(a, b) => Op::And(a, b),
                    Op::Shift(a, by) => Op::Shift(a, -by),
                    Op::Lookup(_, index) => Op::Shift(index, 1),
                };
                assert!(!computes(&changed, &matrix, Order::LsbFirst), "{}: {op:?}", path.method);
                refused += 1;
            }
        }
    }
    assert!(refused > 200);
}

#[test]
fn a_carry_spoils_a_product() {
    let [x, y] = [0, 1].map(|index| Some(Form::input(index)));
    let word = |low: [Bit; 2]| low.into_iter().chain(vec![constant(false); 62]).collect::<Vec<_>>();
    let thrice = product(&word([x.clone(), y.clone()]), &word([constant(true), constant(true)]));
    assert_eq!(thrice[..5], [x.clone(), xor(&x, &y), None, None, constant(false)]);
}
