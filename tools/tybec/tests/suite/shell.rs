//! The on-chip unit, and clients that share nothing with our own test benches.

use crate::support::{Outcome, Scratch, example, repository};

fn cocotb(test: &str, flags: &str) {
    let scratch = Scratch::with("sor.tirl", example("sor"));
    let solve = "-D NX=5 -D NY=5 -D NZ=5 --feed next=p --iterations 40 --until error<1e-4 --check-every 2";
    scratch.run(&format!("tybec --emit verilog -o . --clock 20 {solve} {flags}")).success();
    let script = repository().join("tests/axi/solve_sor.py");
    let mut python = scratch.command("python3");
    Outcome::of(python.arg(script).arg(test).env("PYTHONDONTWRITEBYTECODE", "1")).success();
}

#[test]
#[ignore = "needs Icarus and cocotbext-axi"]
fn cocotb_solves_sor_on_the_stream_core() {
    cocotb("core", "--lanes 2 --chain 2");
}

#[test]
#[ignore = "needs Icarus and cocotbext-axi"]
fn cocotb_solves_sor_on_the_unit() {
    cocotb("unit", "--lanes 3 --shell onchip");
}

#[test]
#[ignore = "needs Verilator"]
fn the_hosts_header_drives_the_unit() {
    let scratch = Scratch::new();
    for name in ["widths.tirl", "host.cpp"] {
        scratch.write(name, std::fs::read(repository().join("tests/axi").join(name)).unwrap());
    }
    scratch.run("tybec --emit verilog -o . --lanes 3 --shell onchip --iterations 1000").success();
    scratch.write("strict.c", "#include \"widths_host.h\"\n");
    scratch.run("cc -std=c11 -Wall -Wextra -Wpedantic -Werror -c strict.c").success();
    Outcome::of(
        scratch
            .command("verilator")
            .args("--cc --exe --build -o host widths.v host.cpp".split(' '))
            .env_remove("CFLAGS"),
    )
    .success();
    let printed =
        Outcome::of(&mut scratch.command(scratch.path().join("obj_dir/host").to_str().unwrap())).success();
    // The last sweep adds up five bytes that have each gained 2, and five steps of -7.
    assert_eq!(printed, "3 -25 2 5 -57 -500000000021 2 -22 3 -21 4 -20 63 499999999979");
}

#[test]
fn the_unit_is_priced_with_its_memories() {
    let scratch = Scratch::with("design.tirl", example("heat"));
    let brams =
        |flags: &str| scratch.run(&format!("tybec --cost --json {flags}")).json()["brams"].as_u64().unwrap();
    // Each of two copies of the plate is 4,096 by 24 bits, and a block holds 18 kbit.
    let least = (2 * 4096 * 24u64).div_ceil(18 * 1024);
    assert!((least..least + 3).contains(&(brams("--shell onchip --iterations 8") - brams(""))));
}
