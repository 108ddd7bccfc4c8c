//! Devices and boards, built in and from files.

use crate::support::{Scratch, example, kernel, repository};

fn heat() -> Scratch {
    Scratch::with("design.tirl", example("heat"))
}

#[test]
fn each_listed_device_and_board_builds_as_its_own_file_does() {
    let (scratch, listing) = (heat(), heat().run("tybec devices").success());
    for (table, flag) in listing.split("\n\n").zip(["--device", "--board"]) {
        let names: Vec<&str> =
            table.lines().skip(1).filter_map(|line| line.split_whitespace().next()).collect();
        assert!(names.len() >= 5, "{listing}");
        for name in names {
            scratch.write(
                "copy.toml",
                scratch.run(&format!("tybec devices {name}")).success().replace('\n', "\r\n"),
            );
            let [built_in, copied] =
                [name, "copy.toml"].map(|which| scratch.run(&format!("tybec --cost --json {flag} {which}")));
            assert_eq!(built_in.stderr, "", "{name} misses its default clock");
            assert_eq!(built_in.json(), copied.json());
        }
    }
}

#[test]
fn the_report_says_when_a_clock_was_never_routed() {
    let says_so =
        |device| heat().run(&format!("tybec --cost --device {device}")).success().contains("never checked");
    assert_eq!(
        ["ecp5-25f", "ice40-up5k", "xc7a100t", "stratix-v-d5"].map(says_so),
        [false, true, true, true]
    );
}

#[test]
fn a_file_may_give_only_what_differs() {
    let scratch = heat();
    let cost = |text: &str| {
        scratch.write("mine.toml", format!("name = \"mine\"\nlike = \"ecp5-25f\"\n\n{text}\n"));
        scratch.run("tybec --cost --json --device mine.toml")
    };
    let (usual, tiny) = (scratch.run("tybec --cost --json").json(), cost("[capacity]\ndsps = 1").json());
    assert_eq!((&tiny["luts"], &tiny["fits"], &usual["fits"]), (&usual["luts"], &false.into(), &true.into()));
    for (text, shown) in [
        ("[capacity]\nlutz = 1", "lutz = 1"),
        ("[capacity]\nluts = \"x\"", "luts = \"x\""),
        ("[dsp]\nshort_bits = 2", "from 8"),
    ] {
        assert!(cost(text).fault().contains(shown), "{text}");
    }
}

/// Its delays are scaled here, so that an estimate which ignored them would show.
#[test]
fn a_file_with_no_model_is_priced_from_its_own_tables() {
    let (scratch, text) =
        (heat(), std::fs::read_to_string(repository().join("tests/devices/tables_only.toml")).unwrap());
    let reached = |text: &str| {
        scratch.write("old.toml", text);
        scratch.run("tybec --cost --json --clock 1 --device old.toml").json()["fmax_mhz"].as_f64().unwrap()
    };
    assert!(reached(&text) > 2.0 * reached(&text.replace("congestion_ps = 450", "congestion_ps = 9000")));
}

#[test]
fn a_boards_bandwidth_limits_the_throughput() {
    let scratch = Scratch::with(
        "design.tirl",
        kernel(1000, &[("x", "i24")], &[("y", "i16")], "i16 %y = convert i24 %x"),
    );
    let on = |rates: &str| {
        scratch.write(
            "boards/mine.toml",
            format!("format = 1\nname = \"b\"\nsource = \"\"\ndevice = \"chip.toml\"\n{rates}"),
        );
        scratch.write("boards/chip.toml", "like = \"xc7a100t\"\nname = \"chip\"");
        let report = scratch.run("tybec --cost --json --board boards/mine.toml").json();
        (report["device"].clone(), report["limit"].clone(), report["ewgt"].as_f64().unwrap().round())
    };
    // A run moves 4 + 2 bytes for each of its 1,000 elements.
    assert_eq!(on("host_gb_s = 0.006"), ("chip".into(), "host".into(), 1000.0));
    assert_eq!(on("host_gb_s = 0.006\ndram_gb_s = 0.06"), ("chip".into(), "dram".into(), 10_000.0));
    assert_eq!(on("host_gb_s = 100").1, "compute");
    assert!(scratch.run("tybec --board kc706").fault().contains("did you mean `kc705`?"));
}

#[test]
#[ignore = "needs Yosys"]
fn every_family_synthesises() {
    for device in ["ecp5-25f", "ice40-up5k", "xc7a100t", "stratix-v-d5"] {
        let scratch = Scratch::with("design.tirl", example("matvec"));
        let report = scratch.run(&format!("tybec synth --json --no-route --device {device}")).json();
        let [estimate, actual] = ["estimate", "actual"]
            .map(|side| ["luts", "ffs", "dsps"].map(|key| report[side][key].as_f64().unwrap()));
        // Other versions of Yosys count otherwise, so this only shows that each kind of cell is counted.
        assert!(
            estimate.iter().zip(actual).all(|(estimate, actual)| (0.4..2.5).contains(&(estimate / actual))),
            "{device}: {estimate:?} {actual:?}"
        );
    }
}

/// Sums and products that wrap, a subtraction of a constant, and a constant before a register, all beside products.
/// Two sums do not wrap, and go into pre-adders.
#[test]
#[ignore = "needs Yosys and Icarus"]
fn dsp_blocks_take_in_nothing_that_changes_a_result() {
    let body = "ui10 %s = add ui10 %a, %b  ui10 %d = sub ui10 %a, 252
        ui20 %wide_s = convert ui10 %s  ui20 %wide_d = convert ui10 %d  ui20 %x = mul ui20 %wide_s, %wide_d
        ui10 %p = mul ui10 %a, %b  ui20 %wide_p = convert ui10 %p  ui20 %y = add ui20 %wide_p, %c
        i1 %odd = convert ui10 %a  ui10 %q = mul ui10 %b, %b  ui10 %z = select i1 %odd, ui10 %q, ui10 1023
        i24 %wa = convert ui10 %a  i24 %wb = convert ui10 %b  i24 %we = convert i9 %e  i24 %wc = convert ui20 %c
        i24 %mixed = add i24 %wa, %we  i24 %m = mul i24 %mixed, %wb  i24 %v = add i24 %m, %wc
        i24 %unsigned = add i24 %wb, 900  i24 %w = mul i24 %unsigned, %we";
    let inputs = [("a", "ui10"), ("b", "ui10"), ("c", "ui20"), ("e", "i9")];
    let scratch = Scratch::with(
        "design.tirl",
        kernel(40, &inputs, &[("x", "ui20"), ("y", "ui20"), ("z", "ui10"), ("v", "i24"), ("w", "i24")], body),
    );
    // Yosys 0.23 drops the enable of a shift register.
    let script = "read_verilog core.v; synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -nosrl -top core; \
        setundef -zero -params; select -assert-count 5 t:DSP48E1; select -assert-count 2 r:USE_DPORT=TRUE; \
        write_verilog -noattr mapped.v; \
        write_file cells.v +/xilinx/cells_sim.v";
    for clock in [50, 200] {
        scratch
            .run(&format!("tybec --emit verilog --top core -o . --device xc7a100t --clock {clock}"))
            .success();
        crate::support::Outcome::of(scratch.command("yosys").args(["-q", "-p", script])).success();
        scratch.run("iverilog -s core_tb -o simulation core_tb.v mapped.v cells.v").success();
        assert!(scratch.run("vvp simulation").success().contains("PASS"));
    }
}
