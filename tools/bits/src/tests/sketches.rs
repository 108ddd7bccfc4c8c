use fastrand::Rng;

use super::{assert_fault, is_within, parse, picking};
use crate::Kind::{Limit, Other, Syntax, UnknownName};
use crate::{Filter, Order, Sketch, Software, Target};

const FAST: &str = include_str!("../../../../examples/bits/fast.tsl");

fn complete(text: &str, filter: &Filter) -> Sketch {
    Sketch::complete(text, filter).unwrap_or_else(|error| panic!("{error:?} in {text}"))
}

#[test]
fn one_sketch_serves_several_filters() {
    let (fourth, wide) = (FAST.replace("WORDS = 3", "WORDS = 4"), FAST.replace("W = 16", "W = 64"));
    // Each word takes three stages of four operations, or five; joining their pieces takes the rest.
    for (text, filter, most) in [
        (FAST, picking(3, &[0, 1]), [68, 192]),
        (FAST, picking(3, &[0, 2]), [80, 192]),
        (&fourth, picking(4, &[0, 1, 2]), [24, 64]),
        (&wide, picking(3, &[0, 1]), [68, 192]),
    ] {
        assert!(is_within(&filter, Some(&complete(text, &filter)), Order::LsbFirst, most), "{text}");
    }
    let des = parse(include_str!("../../../../examples/bits/des.str"));
    let sketch = complete(include_str!("../../../../examples/bits/des.tsl"), &des);
    assert!(sketch.text().contains("shift(1:2:31 by -33);"));
    assert!(is_within(&des, Some(&sketch), Order::LsbFirst, [30, 64]));
}

#[test]
fn any_splits_keep_the_meaning() {
    for seed in 0..60 {
        let (mut rng, mut from) = (Rng::with_seed(seed), (0..12).collect::<Vec<_>>());
        rng.shuffle(&mut from);
        let filter = picking(12, &from[..rng.usize(1..=12)]);
        let (mut text, mut part) = (format!("Unroll[{}](filter);", rng.usize(1..9)), "filter".to_string());
        if rng.bool() {
            text += &format!("DiagSplit[POP, PUSH]({part}); for (each in {part})");
            part = "each".into();
        }
        text += "{";
        for level in 0..rng.usize(1..3) {
            let split = ["RowSplit", "ColSplit"][rng.usize(..2)];
            text += &format!("{split}[{}]({part}); for (p{level} in {part}) {{", rng.usize(3..20));
            part = format!("p{level}");
        }
        let stages = ["stage { shift(1:999 by -3); }", "stage { shift(1:999 by 0 || 1); }"][rng.usize(..2)];
        text += &format!("if (k++ % 3 < 2) PermutFactor({part}) {{ {stages} stage {{ }} }}");
        text += &"}".repeat(text.matches('{').count() - text.matches('}').count());
        match Sketch::complete(&format!("int k = 0; {text}"), &filter) {
            Ok(sketch) => assert_eq!(
                Software::new(&filter, Some(&sketch), &Target::default(), Order::MsbFirst).paths().len(),
                1
            ),
            Err(error) => {
                assert!(text.contains("-3") && error.fault.message.contains("no completion"), "{error:?}")
            }
        }
    }
}

/// Tries every choice of moves. A stage is a list of amounts, or else a `?` for each half of the bits.
fn has_completion(places: &[i64], ends: &[i64], stages: &[Vec<i64>]) -> bool {
    let [amounts, rest @ ..] = stages else { return places == ends };
    let (all, choosers) =
        if amounts.is_empty() { (&(-20..=20).collect(), 2) } else { (amounts, places.len()) };
    (0..all.len().pow(choosers as u32)).any(|choice| {
        let amount =
            |bit: usize| all[choice / all.len().pow((bit * choosers / places.len()) as u32) % all.len()];
        let next: Vec<i64> = places.iter().enumerate().map(|(bit, place)| place - amount(bit)).collect();
        (0..next.len()).all(|bit| next[bit] >= 0 && !next[..bit].contains(&next[bit]))
            && has_completion(&next, ends, rest)
    })
}

#[test]
fn the_solver_agrees_with_trying_everything() {
    let mut verdicts = [0; 2];
    for seed in 0..300 {
        let (mut rng, mut from) = (Rng::with_seed(seed), vec![0, 1, 2, 3]);
        rng.shuffle(&mut from);
        let mut stages: Vec<Vec<i64>> =
            (0..3).map(|_| vec![0, rng.i64(-3..0), rng.i64(1..3)][..rng.usize(2..4)].into()).collect();
        stages.get_mut(rng.usize(..6)).into_iter().for_each(Vec::clear);
        let stage =
            |amounts: &Vec<i64>| match amounts.iter().map(i64::to_string).collect::<Vec<_>>().join(" || ") {
                none if none.is_empty() => "stage { shift(1:2 by ?); shift(3, 4 by ?); }".into(),
                amounts => format!("stage {{ shift(1:4 by {amounts}); }}"),
            };
        let text = format!("PermutFactor(filter) {{ {} }}", stages.iter().map(stage).collect::<String>());
        let ends: Vec<i64> =
            (0..4).map(|bit| from.iter().position(|&from| from == bit).unwrap() as i64).collect();
        let outcome = Sketch::complete(&text, &picking(4, &from));
        assert_eq!(outcome.is_ok(), has_completion(&[0, 1, 2, 3], &ends, &stages), "{text} {from:?}");
        for (part, amounts) in outcome.iter().flat_map(|sketch| &sketch.whole.parts).zip(&stages) {
            let [from, to] = part.matrix.routes().unwrap();
            let is_allowed = |(&from, to): (&usize, usize)| {
                amounts.is_empty() || amounts.contains(&(from as i64 - to as i64))
            };
            assert!(from.len() == 4 && from.iter().zip(to).all(is_allowed), "{text}");
        }
        verdicts[usize::from(outcome.is_ok())] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 50), "{verdicts:?}");
}

#[test]
fn the_solver_sets_the_switches_of_a_network() {
    let text = "PermutFactor(filter) { for (int s = -5; s <= 5; s++) stage {
        int d = 1 << (s < 0 ? -s : s); shift(1:64 by 0 || d || -d); } }";
    for seed in 0..4 {
        let mut from: Vec<usize> = (0..64).collect();
        Rng::with_seed(seed).shuffle(&mut from);
        let filter = picking(64, &from);
        assert!(is_within(&filter, Some(&complete(text, &filter)), Order::LsbFirst, [66, 64]));
    }
}

#[test]
fn a_conflict_names_its_stage_and_its_bits() {
    let factor = |stages: &str| format!("Unroll[4](filter); PermutFactor(filter) {{ {stages} }}");
    for (text, kind, message) in [
        (
            factor("stage { shift(1:12 by 0 || 1); } «stage» { shift(1:12 by 0 || 1); }"),
            Other,
            "stage 2 cannot take bits 10 and 11",
        ),
        (
            factor("«stage» { shift(1:12 by 0 || 2); } stage { shift(1:12 by 0 || 1); }"),
            Other,
            "after stage 1, bits 5 and 7 both need place 5",
        ),
        (
            factor("stage { «shift»(1:5 by ?); }"),
            Other,
            "in stage 1, bits 1 and 4 cannot shift by one amount",
        ),
        (factor("«shift»(1 by 0);"), Other, "out of place"),
        (factor("stage { shift(«5»:1 by 0); }"), Other, "no range"),
        (factor("stage { shift(«0»:5 by 0); }"), Other, "this bit is 0"),
        (factor("stage { shift(1:5 «0»); }"), Syntax, "expected `by`"),
        (factor("for (;;) stage { }"), Limit, "too many stages"),
        ("Unroll[4](filter); «DiagSplit»[4](filter);".into(), Other, "bit 5 of `filter` goes to bit 4"),
        ("RowSplit[1](filter); RowSplit[1](«filter»);".into(), Other, "split already"),
        ("RowSplit[1](filter); RowSplit[1](filter[«3»]);".into(), Other, "only 2 parts"),
        ("// Nothing.".into(), Other, "is empty"),
        ("RowSplit[1](«f»);".into(), UnknownName, "no such part"),
        ("for (;;) Unroll[2](filter);".into(), Limit, "too large"),
        (
            "Unroll[4096](filter); PermutFactor(filter) { stage { } stage { } stage { } }".into(),
            Limit,
            "too much open",
        ),
    ] {
        assert_fault(&text, kind, message, |text| Sketch::complete(text, &picking(3, &[0, 1])));
    }
    let hamming = parse(include_str!("../../../../examples/bits/hamming.str"));
    assert_fault("«PermutFactor»(filter) { stage { } }", Other, "output 1 mixes", |text| {
        Sketch::complete(text, &hamming)
    });
}
