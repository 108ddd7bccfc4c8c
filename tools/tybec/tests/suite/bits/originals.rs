//! The filters of the slides, which `TYBEC_SHARED` has under `data/bits`.

use super::random_bits;
use crate::support::{Scratch, example};

fn copy(name: &str) -> Scratch {
    let scratch =
        Scratch::with(name, std::fs::read(crate::originals::data().join("bits").join(name)).unwrap());
    ["fast.tsl", "des.tsl"]
        .into_iter()
        .for_each(|name| scratch.write(name, example(&format!("bits/{name}"))));
    scratch
}

#[test]
#[ignore = "needs TYBEC_SHARED"]
fn they_take_their_sketches_and_beat_the_best_by_hand() {
    let thirds = random_bits(1, 3000);
    let kept = thirds.chunks(3).flat_map(|three| [three[0], three[1]]).collect();
    let bits = |block: u64| (0..64).rev().map(|bit| (block >> bit & 1) as u8).collect();
    for (name, sketch, most, input, output) in [
        ("drop_third.str", "fast.tsl", [68, 192], thirds, kept),
        ("des_ip.str", "des.tsl", [30, 64], bits(0x0123_4567_89ab_cdef), bits(0xcc00_ccff_f0aa_f0aa)),
    ] {
        let (scratch, sketched) = (copy(name), format!("{name} --sketch {sketch}"));
        scratch.expect(&sketched, "--engine c", &[("in", input)], &[("out", output)]);
        for arguments in [name, &sketched] {
            let cost = scratch.run(&format!("tybec bits {arguments} --cost --json")).json();
            let [operations, bits] =
                ["word_ops", "word_ops_input_bits"].map(|key| cost[key].as_u64().unwrap());
            assert!(operations * most[1] <= most[0] * bits, "{arguments}: {operations} for {bits}");
        }
    }
}
