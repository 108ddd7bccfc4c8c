use fastrand::Rng;

use super::{is_within, parse, picking};
use crate::matrix::{Form, Matrix};
use crate::{Filter, Order, Sketch, Software, Target};

const ORDERS: [Order; 2] = [Order::LsbFirst, Order::MsbFirst];

#[test]
fn the_portable_path_is_no_longer_than_the_best_by_hand() {
    let des = parse(include_str!("../../../../examples/bits/des.str"));
    for order in ORDERS {
        assert!(is_within(&picking(3, &[0, 1]), None, order, [68, 192]));
        assert!(is_within(&des, None, order, [30, 64]));
    }
}

#[test]
fn any_permutation_of_a_word_takes_at_most_66_operations() {
    for seed in 0..40 {
        let (mut rng, mut from) = (Rng::with_seed(seed), (0..64).collect::<Vec<_>>());
        (0..[4, 16, 32, 999][seed as usize % 4]).for_each(|_| from.swap(rng.usize(..64), rng.usize(..64)));
        assert!(is_within(&picking(64, &from), None, ORDERS[rng.usize(..2)], [66, 64]), "{from:?}");
    }
}

#[test]
fn scattered_bits_are_gathered_by_one_multiplication() {
    let software = Software::new(&picking(8, &[0]), None, &Target::default(), Order::LsbFirst);
    assert!(software.portable().method.contains("multiplication"));
    // A mask, a product and a shift, and then a mask and an exclusive or if several words make one.
    assert!(is_within(&picking(8, &[0]), None, Order::LsbFirst, [5, 64]));
}

/// Of every kind that has a method of its own.
fn random_filter(rng: &mut Rng) -> Filter {
    let most = [8, 8, 40, 150][rng.usize(..4)];
    let (pop, push) = (rng.usize(1..=most), rng.usize(1..=most));
    let mut from: Vec<usize> = (0..pop).collect();
    match rng.u8(..5) {
        0 => from.retain(|&bit| bit == 0 || rng.bool()),
        1 => rng.shuffle(&mut from),
        2 => {
            let mut bits: Vec<usize> = (0..rng.usize(1..9)).collect();
            rng.shuffle(&mut bits);
            let (size, flips) = (1 << bits.len(), rng.usize(..1 << bits.len()));
            let moved = |index: usize| {
                bits.iter().enumerate().fold(flips, |sum, (to, bit)| sum ^ (index >> bit & 1) << to)
            };
            return picking(size, &(0..size).map(moved).collect::<Vec<_>>());
        }
        3 => {
            let to: Vec<usize> =
                from.iter().scan(0, |at, _| Some(std::mem::replace(at, *at + rng.usize(1..4)))).collect();
            return Filter::new(pop, Matrix::routing(pop, to[pop - 1] + rng.usize(1..3), &from, &to));
        }
        _ => {
            let (columns, terms) = (pop + rng.usize(..2) * rng.usize(..70), rng.usize(1..9));
            let row = |_| {
                (0..terms).fold(Form::constant(rng.u8(..9) == 0), |sum, _| {
                    sum.xor(&Form::input(rng.usize(..columns)))
                })
            };
            return Filter::new(pop, Matrix { columns, rows: (0..push).map(row).collect() });
        }
    }
    picking(pop, &from)
}

#[test]
fn a_printed_decomposition_is_a_sketch_that_does_as_well() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (filter, order) = (random_filter(&mut rng), ORDERS[rng.usize(..2)]);
        let software = Software::new(&filter, None, &Target::usual(), order);
        let sketch =
            Sketch::complete(&software.tsl(), &filter).unwrap_or_else(|error| panic!("{seed}: {error:?}"));
        let again = Software::new(&filter, Some(&sketch), &Target::default(), order);
        assert!(again.portable().cost <= software.portable().cost, "{seed}");
        assert_eq!(again.tsl().split_once('\n').unwrap().1, software.tsl().split_once('\n').unwrap().1);
    }
}
