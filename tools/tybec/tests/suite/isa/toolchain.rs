//! The generated files in the hands of stock tools.

use super::{CORNERS, CROSS, DSP, MATRIX, generated, path, run_on};
use crate::support::{Outcome, Scratch, example};

#[test]
#[ignore = "needs llvm-tblgen"]
fn llvm_tblgen_accepts_the_tablegen() {
    let scratch = generated(MATRIX, "--emit llvm");
    for (set, flags) in [(DSP, ""), (CORNERS, ""), (CORNERS, "--xlen 32 -o narrow")] {
        run_on(&scratch, &format!("tybec isa -o . --emit llvm {flags}"), set).success();
    }
    scratch.write("target.td", std::fs::read(path("tests/isa/target.td")).unwrap());
    let headers = scratch.run("llvm-config-14 --includedir").success();
    let generate = |files: &[&str], flags: &str| {
        scratch
            .write("all.td", files.iter().map(|file| format!("include \"{file}.td\"\n")).collect::<String>());
        let outcome = scratch.run(&format!("llvm-tblgen-14 -I {headers} all.td {flags}"));
        // A conflict among encodings, or a pattern that cannot match, is only a warning.
        assert_eq!(outcome.stderr, "");
        outcome.success()
    };
    let matrix = ["target", "xmatrix", "xdsp", "xcorners"];
    for (generator, expected) in [
        ("asm-matcher", "isConstantBetween<-2048, 2047>"),
        ("disassembler", "Opcode: XMATRIX_FMACCI_D"),
        ("emitter", "UINT64_C(67137547),\t// XMATRIX_MACCO_W"),
        ("subtarget", "Write_xdsp_compute3"),
        ("dag-isel", "RISCV::XDSP_SRADD"),
    ] {
        assert!(generate(&matrix, &format!("-gen-{generator}")).contains(expected), "{generator}");
    }
    assert!(generate(&["target", "narrow/xcorners"], "-DRV32 -gen-dag-isel").contains("ISD::MULHU"));
}

#[test]
#[ignore = "needs GCC for RISC-V, and QEMU"]
fn operations_tile_their_tensors() {
    let scratch = generated(MATRIX, "--emit c");
    run_on(
        &scratch,
        &format!("{CROSS} -I. -o matmul xmatrix.c xmatrix_trap.c -Wl,--no-as-needed -lm"),
        "tests/isa/matmul.c",
    )
    .success();
    assert_eq!(scratch.run("qemu-riscv64 ./matmul").success(), "3108 of 3108 right\n");
}

#[test]
#[ignore = "needs GCC for RISC-V, and QEMU"]
fn the_trap_handler_knows_x0_and_passes_on_what_is_not_its_own() {
    let scratch = generated(DSP, "--emit c");
    run_on(&scratch, "tybec isa -o . --emit c", CORNERS).success();
    let main = r#"#include <stdio.h>
#include "xcorners.h"
#include "xdsp.h"
int main(void) {
  long sum;
  // `mac x0, x2, x2, x2` must write nothing, and then `mac sum, x0, x2, 7` must read a zero.
  __asm__ volatile(".insn r4 0x2b, 1, 0, x0, x2, x2, x2\n.insn r4 0x2b, 1, 0, %0, x0, x2, %1" : "=r"(sum) : "r"(7));
  printf("%ld %d\n", sum, xcorners_dot2(5, 2, xdsp_macw(1, 2, 1), 4));
  fflush(stdout);
  __asm__ volatile(".insn r 0x0b, 0, 0, x0, x0, x0");
}"#;
    scratch.write("main.c", main);
    scratch
        .run(&format!("{CROSS} main.c xdsp.c xdsp_trap.c xcorners.c xcorners_trap.c -lm -o main"))
        .success();
    let outcome =
        Outcome::of(scratch.command("sh").args(["-c", "ulimit -c 0; qemu-riscv64 ./main; kill -l $?"]));
    assert_eq!(outcome.stdout, "7 26\nILL\n");
}

#[test]
fn a_constant_out_of_range_does_not_compile() {
    let scratch = generated(MATRIX, "--emit c");
    for (register, compiles) in [(31, true), (32, false), (-1, false)] {
        scratch.write(
            "use.c",
            format!("#include \"xmatrix.h\"\nvoid use(void) {{ xmatrix_mv_vv(0, {register}); }}\n"),
        );
        assert_eq!(scratch.run("cc -fsyntax-only use.c").result().is_ok(), compiles, "{register}");
    }
}

#[test]
fn a_patch_is_made_once_and_whole_or_not_at_all() {
    let scratch = generated(DSP, "--emit qemu");
    let tree = [
        ("cpu.h", "struct CPUArchState {\n    /* vector coprocessor state. */\n};\n"),
        ("helper.h", "\n"),
        ("translate.c", "static void decode_opc(void) {\n  { has_XVentanaCondOps_p, f },\n}\n"),
        ("meson.build", "a later version\n"),
    ];
    let file = |name: &str| format!("a tree/target/riscv/{name}");
    let apply = || Outcome::of(scratch.command("python3").args(["xdsp_qemu.py", "a tree"]));
    assert!(apply().fault().contains("has no target/riscv"));
    tree.iter().for_each(|(name, text)| scratch.write(&file(name), text));
    assert!(apply().fault().contains("as that of QEMU 7.2 does"));
    assert_eq!(scratch.read(&file("cpu.h")), tree[0].1);
    scratch.write(&file("meson.build"), "riscv_softmmu_ss = 1\n");
    for _ in 0..2 {
        apply().success();
        let includes = "#include \"xdsp_translate.c.inc\"\n\nstatic void decode_opc(void) {\n";
        let decoders = "        { has_xdsp_p, decode_xdsp },\n  { has_XVentanaCondOps_p, f },\n}\n";
        assert_eq!(scratch.read(&file("translate.c")), [includes, decoders].concat());
    }
    assert_eq!(scratch.read(&file("xdsp.decode")), scratch.read("xdsp.decode"));
}

/// It prints how many of its results are those of a plain loop.
const FIR_MAIN: &str = r#"#include <stdio.h>
#include "fir.h"
enum { COUNT = 200 };
int main(void) {
  static const int16_t c[8] = {-900, 3000, -7000, 32767, 31000, -6000, 2000, -500};
  static int16_t x[COUNT], y[COUNT];
  static fir_state state;
  for (int n = 0; n < COUNT; n++) x[n] = (int16_t)(n * n * 977);
  fir_init(&state);
  int right = (int)fir_step(&state, COUNT, x, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], y) - COUNT;
  for (int n = 0; n < COUNT; n++) {
    long total = 0;
    for (int t = 0; t < 8 && t <= n; t++) total += (long)x[n - t] * c[t];
    total >>= 15;
    right += y[n] == (total > 32767 ? 32767 : total < -32768 ? -32768 : total);
  }
  printf("%d\n", right);
}"#;

/// Builds the filter from `folder`, checks its results, and counts the instructions that it executes.
fn executed(scratch: &Scratch, folder: &str, level: &str) -> usize {
    let support = "-Ibuild build/xfir.c build/xfir_trap.c -lm";
    scratch.run(&format!("{CROSS} {level} -I{folder} main.c {folder}/fir.c {support} -o fir")).success();
    // One instruction to a block, and a line with its function's name for each block that runs.
    assert_eq!(scratch.run("qemu-riscv64 -singlestep -d exec,nochain -D log ./fir").success(), "200\n");
    scratch.read("log").lines().filter(|line| line.ends_with(" fir_step")).count()
}

#[test]
#[ignore = "needs GCC for RISC-V, and QEMU"]
fn suggested_instructions_shorten_a_filter() {
    let scratch = Scratch::with("fir.ty", example("fir.ty"));
    scratch.write("main.c", FIR_MAIN);
    scratch.write("fir.xml", scratch.run("tybec fir.ty --suggest-instructions").success());
    scratch.run("tybec isa fir.xml --emit c").success();
    scratch.run("tybec fir.ty --emit c -o plain").success();
    scratch.run("tybec fir.ty --isa build/xfir_tiles.xml --emit c -o tiled").success();
    let [plain, tiled] = ["plain", "tiled"].map(|folder| executed(&scratch, folder, "-O2"));
    println!("{plain} instructions become {tiled}");
    // Each sample has eight products, of which at least four can join a sum.
    assert!(tiled >= 200 * 8 && tiled + 200 * 4 <= plain, "{plain} instructions become {tiled}");
    executed(&scratch, "tiled", "-O0");
}
