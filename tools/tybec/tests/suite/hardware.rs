//! Properties of the hardware beyond its results.

use tybec_driver::ir::netlist::{Cell, Netlist, Role, Signal};
use tybec_driver::ir::{Value, ValueMap};

use crate::support::{Scratch, example, kernel};

/// What breaks the rules for ports and resets, if anything does.
pub fn protocol_fault(netlist: &Netlist) -> Option<&'static str> {
    let cells = &netlist.cells;
    // Whether each cell follows some kind of port within a cycle.
    let follows = |is_source: &dyn Fn(Role) -> bool| {
        let mut follows = ValueMap::<bool>::new();
        for cell in cells.values() {
            follows[cell] = match cells.op(cell) {
                Cell::Input(role) => is_source(role),
                Cell::Logic(_) => cells.operands(cell).iter().any(|&operand| follows[operand]),
                _ => false,
            };
        }
        follows
    };
    let (any_port, outputs) =
        (follows(&|role| role != Role::Reset), netlist.ports.iter().filter(|port| port.role.is_output()));
    if outputs.into_iter().any(|port| matches!(port.role, Role::Write(..)) && any_port[port.cell]) {
        return Some("an output follows an input within a cycle");
    }
    let has_reset = |cell: &Value| matches!(cells.op(*cell), Cell::ResetRegister(_));
    let behind_resets = cells.reachable(cells.values().filter(has_reset));
    let is_data =
        |cell: Value| matches!(cells.op(cell), Cell::Input(Role::Read(_, Signal::Data) | Role::Scalar(_)));
    cells
        .values()
        .any(|cell| is_data(cell) && behind_resets[cell.position()])
        .then_some("data reaches a register with a reset")
}

fn cost(text: &str, flags: &str) -> serde_json::Value {
    Scratch::with("design.tirl", text).run(&format!("tybec --cost --json {flags}")).json()
}

fn two_in_one_out(count: usize, ty: &str, body: &str) -> String {
    kernel(count, &[("a", ty), ("b", ty)], &[("y", ty)], &body.replace('T', ty))
}

#[test]
fn a_divider_is_cut_into_stages() {
    let report = cost(&two_in_one_out(100, "i32", "T %y = div T %a, %b"), "");
    assert!(
        report["fmax_mhz"].as_f64() >= Some(100.0)
            && report["ii"] == 1
            && report["latency"].as_u64() > Some(8),
        "{report}"
    );
}

#[test]
fn a_wide_adder_is_cut_for_a_fast_clock() {
    assert!(
        cost(&two_in_one_out(100, "ui128", "T %y = add T %a, %b"), "--clock 200")["fmax_mhz"].as_f64()
            >= Some(200.0)
    );
}

#[test]
fn cheap_operations_share_a_cycle() {
    assert_eq!(
        cost(&two_in_one_out(100, "i8", "T %s = add T %a, %b  T %t = xor T %s, %a  T %y = sub T %t, %b"), "")
            ["latency"],
        2
    );
}

#[test]
fn a_chain_of_sums_becomes_a_tree() {
    let names: Vec<String> = (0..16).map(|nth| format!("x{nth}")).collect();
    let body: String = (1..16)
        .map(|nth| {
            format!("i32 %s{nth} = add i32 %{}{}, %x{nth}\n", if nth == 1 { 'x' } else { 's' }, nth - 1)
        })
        .collect();
    let text =
        kernel(4, &names.iter().map(|name| (&name[..], "i32")).collect::<Vec<_>>(), &[("s15", "i32")], &body);
    assert_eq!(
        [cost(&text, "-O0"), cost(&text, "")].map(|report| report["critical_path"].as_u64().unwrap()),
        [15, 4]
    );
}

#[test]
fn known_ranges_and_constants_save_multipliers() {
    let dsps = |body| cost(&two_in_one_out(4, "ui64", body), "")["dsps"].as_u64().unwrap();
    assert_eq!(dsps("T %y = mul T %a, %b"), 10);
    assert_eq!(dsps("T %p = and T %a, 0xffff00  T %q = shr T %b, 50  T %y = mul T %p, %q"), 1);
    assert_eq!(dsps("T %y = mul T %a, 1023"), 0);
}

#[test]
fn comb_has_no_registers_inside_and_says_what_that_costs() {
    let text = |kind| {
        format!("define void @f(i32 %a, i32 %b, i32 %y) {kind} {{ i32 %y = div i32 %a, %b }}\n")
            + &two_in_one_out(9, "i32", "call @f(T %a, T %b, T %y)")
    };
    let outcome = Scratch::with("design.tirl", text("comb")).run("tybec --cost --json");
    assert!(outcome.stderr.contains("this `comb` function limits the clock"), "{}", outcome.stderr);
    assert_eq!(outcome.json()["latency"], 2);
    assert_eq!(
        cost(&text("seq"), "")["latency"],
        cost(&text("pipe"), "")["latency"],
        "one division has nothing to share with"
    );
}

#[test]
fn a_clock_out_of_reach_names_the_culprit_and_one_that_works() {
    let scratch = Scratch::with("design.tirl", two_in_one_out(9, "i16", "T %y = mul T %a, %b"));
    let warning = scratch.run("tybec --cost --clock 400").stderr;
    assert!(warning.contains("%y = mul"), "{warning}");
    let works = warning.split('`').find(|part| part.starts_with("--clock")).unwrap();
    assert_eq!(scratch.run(&format!("tybec --cost {works}")).stderr, "");
}

#[test]
fn offsets_share_one_line_buffer_and_a_late_input_needs_none() {
    let taps = "T %n = offstream %a, !offset !-1000  T %s = offstream %a, !offset !1000  T %t = xor T %n, %s  T %u = add T %t, %a  T %y = sub T %u, %b";
    assert_eq!(cost(&two_in_one_out(10_000, "ui18", taps), "")["brams"], 2);
    assert_eq!(cost(&example("sobel"), "")["brams"], 2);
}

#[test]
fn a_slow_recurrence_is_reported_with_its_lines_and_distance_hides_it() {
    let text = |distance| {
        two_in_one_out(
            64,
            "i16",
            &format!(
                "T %far = mul T %a, %a\nT %e = offstream %y, !offset !-{distance}\nT %m = mul T %e, %b\nT %n = mul T %m, %m\nT %y = add T %n, %far"
            ),
        )
    };
    let report = cost(&text(1), "");
    let lines: Vec<u64> = report["recurrence"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["line"].as_u64().unwrap())
        .collect();
    assert_eq!((report["ii"].as_u64() > Some(1), &lines[..]), (true, &[9, 10, 11, 12][..]));
    assert_eq!(cost(&text(4), "")["ii"], 1);
}

#[test]
fn what_a_recurrence_does_not_carry_leaves_its_loop() {
    let sums: String = (1..12)
        .map(|nth| {
            format!("T %x{nth} = offstream %a, !offset !{nth}  T %s{nth} = add T %s{}, %x{nth}\n", nth - 1)
        })
        .collect();
    let text = two_in_one_out(
        64,
        "i32",
        &format!("T %s0 = offstream %y, !offset !-1\n{sums} T %y = sub T %s11, %b"),
    );
    assert_eq!(
        (cost(&text, "-O0")["ii"].as_u64() > Some(3), cost(&text, "")["ii"].as_u64()),
        (true, Some(1))
    );
}

#[test]
fn products_are_distributed_out_of_a_slow_recurrence() {
    let body = "T %e = offstream %y, !offset !-1  T %p = fma T %e, %a, %b  T %q = fma T %p, %b, %a  T %y = fma T %q, %a, 7";
    let [before, after] = ["--skip hoist", ""]
        .map(|flag| cost(&two_in_one_out(64, "i16", body), &format!("--clock 70 {flag}")));
    assert_eq!((before["ii"].as_u64(), after["ii"].as_u64()), (Some(3), Some(1)));
}

#[test]
fn a_slow_reduction_still_takes_an_element_every_cycle() {
    let report = cost(&two_in_one_out(64, "ui64", "T %y = mul T %a, %y, !tir.reduction.size !64"), "");
    assert!(report["ii"] == 1 && report["fmax_mhz"].as_f64() >= Some(100.0), "{report}");
}

#[test]
fn the_verilog_keeps_names_and_lines_and_describes_its_ports() {
    let scratch = Scratch::with(
        "scale.tirl",
        kernel(6, &[("x", "i12")], &[("y", "i12")], "  %gain = alloca i12\n  i12 %y = mul i12 %x, %gain"),
    );
    scratch.run("tybec --emit verilog --reset-low --frame 3").success();
    insta::assert_snapshot!(scratch.read("build/scale.v") + &scratch.read("build/scale.json"));
}

fn run_testbench(scratch: &Scratch) -> crate::support::Outcome {
    scratch.run("iverilog -o bench build/core_tb.v build/core.v").success();
    scratch.run("vvp bench")
}

#[test]
#[ignore = "needs Icarus"]
fn runs_that_reuse_a_vector_follow_each_other_with_no_gap() {
    let scratch = Scratch::with("design.tirl", example("matvec"));
    scratch.run("tybec --emit verilog --top core -D ROWS=8 -D COLS=16").success();
    let output = run_testbench(&scratch).success();
    let cycles: Vec<u64> = output.lines().filter_map(|line| line.rsplit(' ').next()?.parse().ok()).collect();
    assert_eq!(cycles[1] - cycles[0], 8 * 16, "{output}");
}

/// Each edit puts into the core a fault that other tools have shipped.
#[test]
#[ignore = "needs Icarus"]
fn the_test_bench_catches_faulty_cores() {
    let scratch = Scratch::with("design.tirl", two_in_one_out(20, "i8", "T %y = add T %a, %b"));
    scratch.run("tybec --emit verilog --top core").success();
    assert!(run_testbench(&scratch).success().ends_with("PASS\n"));
    let core = scratch.read("build/core.v");
    let faults = [
        ("a wrong value", " + ", " - "),
        ("a missing reset", "if (rst) ", "if (1'b0) "),
        (
            "one input taken while the other is empty",
            "assign s_axis_a_tready = ",
            "assign s_axis_a_tready = !s_axis_b_tvalid | ",
        ),
        (
            "tvalid that waits for tready",
            "assign m_axis_y_tvalid = ",
            "assign m_axis_y_tvalid = m_axis_y_tready & ",
        ),
        ("back-pressure ignored", "= m_axis_y_tready |", "= 1'b1 |"),
        ("no tlast", "assign m_axis_y_tlast = ", "assign m_axis_y_tlast = 1'b0 & "),
    ];
    for (fault, from, to) in faults {
        scratch.write("build/core.v", core.replace(from, to));
        assert!(run_testbench(&scratch).stdout.contains("FAIL"), "{fault}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn synthesis_finds_the_blocks_that_were_estimated() {
    for (name, device) in [("sobel", "ecp5-85f"), ("matvec", "xc7k325t")] {
        let report = Scratch::with("design.tirl", example(name))
            .run(&format!("tybec synth --json --no-route --device {device}"))
            .json();
        let [estimate, actual] = ["estimate", "actual"].map(|side| report[side].as_object().unwrap());
        assert!(estimate.keys().eq(actual.keys()) && actual["luts"].as_u64() > Some(0));
        assert_eq!((&estimate["dsps"], &estimate["brams"]), (&actual["dsps"], &actual["brams"]), "{name}");
    }
}

#[test]
#[ignore = "needs Yosys and nextpnr"]
fn synth_routes_for_ecp5() {
    let report = Scratch::with("design.tirl", example("prefix_sum")).run("tybec synth --json").json();
    assert!(report["actual"]["fmax_mhz"].as_f64() >= Some(100.0), "{report}");
}
