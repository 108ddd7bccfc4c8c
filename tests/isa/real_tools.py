#!/usr/bin/env python3
"""Builds LLVM and QEMU with what `tybec isa` generates, and tries them and PyTorch. It needs Debian 12."""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
SETS = {
    "xmatrix": REPOSITORY / "examples/isa/matrix.xml",
    "xdsp": REPOSITORY / "examples/isa/dsp.xml",
    "xcorners": HERE / "corners.xml",
}
PACKAGES = [
    "clang-14",
    "g++",
    "gcc-riscv64-linux-gnu",
    "libc6-dev-riscv64-cross",
    "qemu-user",
    "python3-torch",
]
PACKAGES += ["libglib2.0-dev", "llvm-14-dev", "zlib1g-dev", "make", "meson", "ninja-build", "pkg-config"]
CROSS = ["riscv64-linux-gnu-gcc", "-O2", "-static", "-Igenerated"]
CLANG = ["clang-14", "--target=riscv64-linux-gnu", "-O2", "-I/usr/riscv64-linux-gnu/include", "-Igenerated"]


def run(*command, **options):
    outcome = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if outcome.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{outcome.stdout[-4000:]}{outcome.stderr[-4000:]}")
    return outcome.stdout


def install():
    status = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *PACKAGES]
    known = subprocess.run(status, capture_output=True, text=True, check=False).stdout.splitlines()
    if missing := [package for package in PACKAGES if f"{package} installed" not in known]:
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        run(*as_root, "apt-get", "update")
        run(*as_root, "apt-get", "install", "--yes", "--no-install-recommends", *missing)


def unpack(package, folder, *parts):
    """The upstream source of a package, through lists of our own so that the system's stay as they are."""
    if Path(folder).exists():
        return
    if not list(Path().glob(f"{package}_*.orig.tar.xz")):
        targets = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm"]
        Path("apt/partial").mkdir(parents=True, exist_ok=True)
        Path("sources.list").write_text(
            f"deb-src {run(*targets, 'Origin: Debian').split()[0]} bookworm main\n"
        )
        own = [f"Etc::SourceList={Path.cwd()}/sources.list", f"State::Lists={Path.cwd()}/apt"]
        own += ["Etc::SourceParts=-", "Cache::pkgcache=", "Cache::srcpkgcache="]
        apt = ["apt-get", *(f"-oDir::{option}" for option in own)]
        run(*apt, "update")
        run(*apt, "source", "--download-only", package)
    Path("unpacking").mkdir(exist_ok=True)
    archive = next(Path().glob(f"{package}_*.orig.tar.xz"))
    run("tar", "-xf", archive, "-C", "unpacking", "--strip-components=1", "--wildcards", *parts)
    shutil.move("unpacking", folder)


def build_qemu():
    unpack("qemu", "qemu")
    for name in [*SETS, "xnarrow"]:
        run(sys.executable, f"generated/{name}_qemu.py", "qemu")
    if not Path("qemu/build/build.ninja").exists():
        Path("qemu/build").mkdir(exist_ok=True)
        without = [f"--disable-{part}" for part in ["install-blobs", "docs", "tools", "debug-info", "werror"]]
        targets = "--target-list=riscv64-linux-user,riscv32-linux-user"
        run("../configure", targets, "--without-default-features", *without, cwd="qemu/build")
    run("ninja", "-C", "qemu/build", f"-j{os.cpu_count()}", "qemu-riscv64", "qemu-riscv32")
    return Path("qemu/build/qemu-riscv64").resolve()


def build_llvm():
    parts = ["lib/Target/RISCV", "tools/llc", "tools/llvm-mc"]
    unpack("llvm-toolchain-14", "llvm", *(f"*/llvm/{part}" for part in parts))
    for name in SETS:
        run(sys.executable, f"generated/{name}_llvm.py", "llvm")
    Path("llvm/build").mkdir(exist_ok=True)
    run("make", "-C", "llvm/build", "-f", HERE / "llvm.mk", f"-j{os.cpu_count()}", "SOURCE=../llvm")


def sample(row, description):
    """A line of assembly with random operands, and its word, by a row of the table that tybec prints."""
    assembly, layout = re.split(r"\s{2,}", row.strip())
    mnemonic, _, syntax = assembly.partition(" ")
    own = re.search(rf'name="{re.escape(mnemonic)}"[^>]*', description)[0]
    types = dict(re.findall(r"(\w+):(u?i\d+)", own))
    counts = dict(re.findall(r'<registers name="(\w+)" count="(\d+)"', description), r="32")
    fields, spelt = {}, {}
    for name in re.findall(r"\w+", syntax):
        if file := re.fullmatch(f"({'|'.join(counts)})(d|s[123])", name):
            width = int(counts[file[1]]).bit_length() - 1
            number = random.randrange(1 << width)
            spelt[name] = f"{'x' if file[1] == 'r' else file[1]}{number}"
        elif name in types:
            width = int(types[name].lstrip("ui"))
            number = spelt[name] = random.randrange(1 << width) - (types[name][0] == "i") * 2 ** (width - 1)
        else:
            low, high = map(int, re.search(r"imm (\S+) (\d+)", own).groups())
            width, number = high.bit_length() + (low < 0), random.randint(low, high)
            spelt[name] = number
        fields[name] = f"{number % (1 << width):0{width}b}"
    bits = ""
    for name, high, low in re.findall(r"(\w+)(?:\[(\d+):(\d+)])?", layout):
        field = fields.get(name, name)
        bits += field[::-1][int(low) : int(high) + 1][::-1] if high else field
    return f"{mnemonic} {re.sub(r'[a-z0-9]+', lambda name: str(spelt[name[0]]), syntax)}".strip(), int(
        bits, 2
    )


def try_assembler(tybec, name):
    rows = run(tybec, "isa", SETS[name]).split("\n\n")[1].splitlines()
    samples = [sample(row, SETS[name].read_text()) for row in rows for _ in range(20)]
    lines = [line for line, _ in samples]
    words = [",".join(f"{byte:#04x}" for byte in word.to_bytes(4, "little")) for _, word in samples]
    tool = ["llvm/build/llvm-mc", "-triple=riscv64", f"-mattr=+{name}", "-M", "numeric"]
    assembled = run(*tool, "-show-encoding", input="\n".join(lines) + "\n")
    assert re.findall(r"encoding: \[(.*)]", assembled) == words, assembled
    disassembled = run(*tool, "-disassemble", input="\n".join(words) + "\n")
    assert [" ".join(line.split()) for line in disassembled.splitlines()[1:]] == lines, disassembled
    print(f"LLVM assembles and disassembles the {len(rows)} instructions of {name}, 20 times each")


def try_selection(qemu):
    run(*CLANG, "-S", "-emit-llvm", HERE / "select.c", "-o", "select.ll")
    llc = [
        "llvm/build/llc",
        "-mattr=+m,+a,+f,+d,+c,+xdsp",
        "-target-abi=lp64d",
        "-relocation-model=pic",
        "select.ll",
    ]
    for model in ["rocket-rv64", "sifive-7-rv64"]:
        found = re.findall(r"^\t(mac|macw|sradd)\t", run(*llc, f"-mcpu={model}", "-o", "-"), re.MULTILINE)
        assert found == ["mac", "macw", "macw", "macw", "sradd"], found
    run(*llc, "-filetype=obj", "-o", "select.o")
    run(*CROSS, "select.o", "-o", "select")
    assert run(qemu, "./select") == "120 -53 -31\n"
    print(f"LLVM selects {', '.join(found)} from plain C, and the patched QEMU runs the result")


def try_matmul(qemu):
    run(*CROSS, HERE / "matmul.c", "generated/xmatrix.c", "-lm", "-o", "matmul")
    stock = subprocess.run(["qemu-riscv64", "./matmul"], capture_output=True, check=False)
    assert stock.returncode == -signal.SIGILL, "it must need the instructions"
    print("The patched QEMU runs the tiled products:", run(qemu, "./matmul").strip())
    run(*CLANG, "-Wall", "-Wextra", "-Werror", "-c", "generated/xmatrix.c", "-o", "by_clang.o")
    run(*CROSS, HERE / "matmul.c", "by_clang.o", "-lm", "-o", "matmul")
    print("And as stock Clang compiles them:", run(qemu, "./matmul").strip())
    narrow = ["-march=rv32imac", "-mabi=ilp32", "-ffreestanding", "-nostdlib", "-mno-relax"]
    run(*CROSS, *narrow, HERE / "narrow.c", "-o", "narrow")
    run(qemu.with_name("qemu-riscv32"), "./narrow")
    print("The patched qemu-riscv32 runs a set that was generated for RV32")
    tests = ["cargo", "test", "-p", "tybec", "--test", "suite", "--", "--include-ignored", "isa::programs"]
    run(*tests, cwd=REPOSITORY, env=os.environ | {"TYBEC_PATCHED_QEMU": str(qemu)})
    print("The patched QEMU gives the evaluator's results for every instruction, with no trap handler")


def try_torch():
    own = {"PYTHONPATH": "generated", "XDG_CACHE_HOME": str(Path("cache").resolve())}
    run("/usr/bin/python3", HERE / "operators.py", env=os.environ | own)
    print("The PyTorch operators match torch.matmul")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=REPOSITORY / "target/isa", help="to build in")
    folder = parser.parse_args().folder
    random.seed(1)
    install()
    run("cargo", "build", "--package", "tybec", cwd=REPOSITORY)
    tybec = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")).resolve() / "debug/tybec"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for description in SETS.values():
        run(tybec, "isa", description, "--emit", "llvm,qemu,torch", "-o", "generated")
    run(tybec, "isa", SETS["xcorners"], "--emit=qemu,c", "--xlen=32", "--top=xnarrow", "-o", "generated")
    try_torch()
    qemu = build_qemu()
    try_matmul(qemu)
    build_llvm()
    for name in SETS:
        try_assembler(tybec, name)
    try_selection(qemu)
    print(
        run(qemu, "--version").splitlines()[0],
        "with LLVM",
        run("llvm-config-14", "--version").strip(),
        end="",
    )
    print(" and PyTorch", run("/usr/bin/python3", "-c", "import torch; print(torch.__version__)").strip())


if __name__ == "__main__":
    main()
