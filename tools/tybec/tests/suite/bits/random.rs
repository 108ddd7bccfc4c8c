//! Random filters agree with their meaning: on each path of the C, in the evaluator and in Verilog.

use std::fs;

use fastrand::Rng;

use super::model::Stream;
use super::{bytes, random_bits};
use crate::random::seeds;
use crate::support::Scratch;

/// `main BITS FEATURES` hides any other features from the filter, which it runs on memory with no room to spare.
const MAIN: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static const char *features;
#define __builtin_cpu_supports(name) (__builtin_cpu_supports(name) && strstr(features, name))
#include "build/f.c"

int main(int count, char **arguments) {
  const size_t bits = strtoul(arguments[1], NULL, 10), bytes = (bits + 7) / 8;
  uint8_t *in = (uint8_t *)malloc(bytes + 3) + 3, *out = (uint8_t *)malloc((f_out_bits(bits) + 7) / 8 + 5) + 5;
  features = arguments[count - 1];
  if (fread(in, 1, bytes, fopen("in.bin", "rb")) != bytes) return 1;
  const size_t written = f(in, bits, out);
  fwrite(out, 1, (written + 7) / 8, fopen("out.bin", "wb"));
  printf("%zu", written);
}
"#;

fn case(seed: u64) -> (Rng, Stream, Scratch) {
    let mut rng = Rng::with_seed(seed);
    let stream = Stream::random(&mut rng);
    let scratch = Scratch::with("f.str", stream.text("F"));
    (rng, stream, scratch)
}

#[test]
fn in_c_on_every_path() {
    for seed in seeds(0..10) {
        let (mut rng, stream, scratch) = case(seed);
        let (input, msb_first) = (random_bits(seed, 20_000), rng.bool());
        let order = if msb_first { "--msb-first" } else { "" };
        let cost = scratch.run(&format!("tybec bits f.str --emit c --cost --json {order}")).json();
        scratch.write("main.c", MAIN);
        scratch.write("in.bin", bytes(&input, msb_first));
        scratch
            .run("cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsanitize=address main.c -o main")
            .success();
        for path in cost["paths"].as_array().unwrap() {
            for bits in [rng.usize(..20), rng.usize(..2000), rng.usize(10_000..20_000)] {
                let expected = stream.run(&input[..bits]);
                let written = scratch.run(&format!("./main {bits} {}", path["features"])).success();
                let actual = (written.parse().unwrap(), fs::read(scratch.path().join("out.bin")).unwrap());
                assert!(
                    actual == (expected.len(), bytes(&expected, msb_first)),
                    "seed {seed}, {bits} bits: {path}"
                );
            }
        }
    }
}

fn in_design(seed: u64, engine: &str) {
    let (mut rng, stream, scratch) = case(seed);
    let input = random_bits(seed, 64 * rng.usize(20..30));
    let (output, lanes, msb_first) = (stream.run(&input), rng.usize(1..5), rng.bool());
    let flags = format!("{engine} --lanes {lanes} {}", if msb_first { "--msb-first" } else { "" });
    if rng.bool() {
        return scratch.expect("f.str", &flags, &[("in", input)], &[("out", output)]);
    }
    let [input, output] = [input, output].map(|bits| bytes(&bits[..bits.len() / 8 * 8], msb_first));
    scratch.expect("f.str --pack 8", &flags, &[("in", input)], &[("out", output)]);
}

#[test]
fn in_the_evaluator() {
    seeds(0..60).for_each(|seed| in_design(seed, "--engine eval"));
}

#[test]
#[ignore = "needs Icarus"]
fn in_verilog() {
    seeds(0..12).for_each(|seed| in_design(seed, "--engine verilog --simulator icarus"));
}

#[test]
#[ignore = "needs Icarus"]
fn under_stalls() {
    for seed in seeds(12..15) {
        case(seed).2.run("tybec verify f.str --isa x86-64 --lanes 2 --count 20 --simulator icarus").success();
    }
}
