//! Filters on bits.

mod model;
mod originals;
mod random;

use fastrand::Rng;

use crate::support::{Scratch, example, on_every_engine};

on_every_engine!(wifi, packed);

fn random_bits(seed: u64, count: usize) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| rng.u8(..2)).collect()
}

fn bytes(bits: &[u8], msb_first: bool) -> Vec<u8> {
    let byte = |bits: &[u8]| {
        bits.iter().enumerate().map(|(nth, bit)| bit << if msb_first { 7 - nth } else { nth }).sum()
    };
    bits.chunks(8).map(byte).collect()
}

fn with_example(name: &str) -> Scratch {
    Scratch::with(name, example(&format!("bits/{name}")))
}

/// By the formulas of the standard: a shift register, the stolen bits, and the first permutation.
fn wifi(engine: &str) {
    let data = random_bits(1, 72 * 5 + 50);
    let (mut register, mut coded) = (0u32, Vec::new());
    for (nth, &bit) in data.iter().enumerate() {
        register = register >> 1 | u32::from(bit) << 6;
        let [a, b] = [0o133, 0o171].map(|taps| (register & taps).count_ones() as u8 % 2);
        coded.extend([&[a, b][..], &[a], &[b]][nth % 3]);
    }
    let interleave = |symbol: &[u8]| {
        let mut sent = [0; 96];
        (0..96).for_each(|k| sent[6 * (k % 16) + k / 16] = symbol[k]);
        sent
    };
    let (input, output) =
        ([vec![0; 6], data].concat(), coded.chunks_exact(96).flat_map(interleave).collect());
    with_example("wifi.str").expect("wifi.str", engine, &[("in", input)], &[("out", output)]);
}

fn packed(engine: &str) {
    let bits = random_bits(2, 8 * 100);
    let kept: Vec<u8> = bits.chunks_exact(5).flat_map(|five| [five[0], five[2], five[3], five[4]]).collect();
    let (input, output) = ([("in", bytes(&bits, true))], [("out", bytes(&kept, true))]);
    with_example("drop.str").expect(
        "drop.str -D N=5 -D K=2 --pack 8 --msb-first --lanes 4",
        engine,
        &input,
        &output,
    );
}

/// The worked example that textbooks use.
#[test]
fn des_gives_the_known_answer_from_raw_bytes() {
    let scratch = with_example("des.str");
    scratch.write("des.tsl", example("bits/des.tsl"));
    scratch.write("block.BIN", 0x0123_4567_89ab_cdef_u64.to_be_bytes());
    let expected: String = 0xcc00_ccff_f0aa_f0aa_u64.to_be_bytes().map(|byte| format!("{byte}\n")).concat();
    for flags in ["", "--engine c --sketch des.tsl"] {
        let printed =
            scratch.run(&format!("tybec bits des.str --msb-first --pack 8 --in in=block.BIN {flags}"));
        assert_eq!(printed.success(), format!("out\n{expected}"));
    }
}

#[test]
fn the_instruction_set_decides_the_paths() {
    let scratch = with_example("drop.str");
    let set = |attributes| {
        format!(
            r#"<architecture name="mine"><instruction name="squeeze" output="64" {attributes}
               macro="static uint64_t __name__(uint64_t x, uint64_t mask) {{ uint64_t y = 0;
                 for (int i = 64; i-- > 0;) if (mask >> i &amp; 1) y = 2 * y + (x >> i &amp; 1);
                 return y; }}"/>
               </architecture>"#
        )
    };
    let methods = |flags: &str| {
        let paths =
            scratch.run(&format!("tybec bits drop.str --cost --json {flags}")).json()["paths"].clone();
        paths
            .as_array()
            .unwrap()
            .iter()
            .map(|path| path["method"].as_str().unwrap().into())
            .collect::<Vec<String>>()
    };
    scratch.write("mine.xml", set(r#"primitive="pext""#));
    scratch.write("none.xml", r#"<architecture name="none"/>"#);
    assert_eq!(methods("--isa mine.xml"), ["direct, pext", "log-shifter"]);
    assert_eq!(methods("--isa none.xml"), ["log-shifter"]);
    assert_eq!(methods("--isa x86-64"), methods(""));
    let bits = random_bits(3, 999);
    let kept = bits.chunks(3).flat_map(|three| [three[0], three[1]]).collect();
    scratch.expect("drop.str", "--isa mine.xml --engine c", &[("in", bits)], &[("out", kept)]);
    for (attributes, message) in [
        (r#"primitive="pexr""#, "did you mean `pext`?"),
        (r#"primitive="shuffle""#, "cannot have these widths"),
        (r#"primitive="pext" requires="a&quot;b""#, "no requirement"),
        (r#"primitive="pext" header="a>b""#, "no header's name"),
    ] {
        scratch.write("mine.xml", set(attributes));
        let fault = scratch.run("tybec bits drop.str --isa mine.xml").fault();
        assert!(fault.contains(message) && fault.contains("mine.xml:1:"), "{fault}");
    }
}

#[test]
fn faults_are_placed_in_their_own_files() {
    let scratch = with_example("drop.str");
    scratch.write(
        "and.str",
        "\u{feff}// é\r\nfilter And {\r\n  work pop 2 push 1 { push(pop() & pop()); }\r\n}\r\n",
    );
    scratch.write("fast.tsl", example("bits/fast.tsl"));
    scratch.write("short.tsl", "PermutFactor(filter) {\n  stage { shift(1:3 by 1); }\n}\n");
    for (arguments, code, file, line) in
        [("and.str", "E030", "and.str", 3), ("drop.str --sketch short.tsl", "E041", "short.tsl", 2)]
    {
        let fault = scratch.run(&format!("tybec {arguments} --message-format json")).fault();
        let fault: serde_json::Value = serde_json::from_str(&fault).unwrap();
        assert!(fault["code"] == code && fault["file"] == file && fault["line"] == line, "{fault}");
    }
    let fault = scratch.run("tybec bits drop.str --sketch fast.tsl --top fast --emit tsl -o .").fault();
    assert!(scratch.read("fast.tsl") == example("bits/fast.tsl"), "{fault}");
}

#[test]
fn the_design_can_be_printed_and_read_again() {
    let (scratch, bits) = (with_example("morton.str"), random_bits(4, 640));
    scratch.run("tybec bits morton.str --pack 8 --msb-first --emit tirl -o .").success();
    let mixed: Vec<u8> =
        bits.chunks(64).flat_map(|pair| (0..64).map(|nth| pair[nth % 2 * 32 + nth / 2])).collect();
    scratch.expect("morton.tirl", "", &[("in", bytes(&bits, true))], &[("out", bytes(&mixed, true))]);
}

#[test]
fn a_beat_of_whole_periods_needs_no_gearbox() {
    let cost = with_example("des.str").run("tybec bits des.str --pack 64 --cost --json").json();
    assert!(cost["luts"].as_u64().unwrap() < 8 && cost["latency"] == 1 && cost["ii"] == 1, "{cost}");
}

/// Each output is a sum of its own, so each needs a LUT at least.
#[test]
fn a_large_filter_is_costed_as_it_is_built() {
    let filter = "bit->bit filter Mix { work pop 128 push 128 {
        for (int i = 0; i < 128; i++) {
          bit sum = 0;
          for (int k = 0; k < 128; k++) if ((k * k * (2 * i + 1) + k * i) % 131 < 64) sum = sum ^ peek(k);
          push(sum);
        }
        for (int k = 0; k < 128; k++) pop();
      } }";
    let report = Scratch::with("mix.str", filter).run("tybec bits mix.str --pack 64 --cost --json").json();
    assert!(report["ops"].as_u64() > Some(1000) && report["luts"].as_u64() >= Some(128), "{report}");
}
