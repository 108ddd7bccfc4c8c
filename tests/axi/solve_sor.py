"""cocotbext-axi drives examples/sor.tirl through a solve, which must match the one that is written here.

Run it with the name of one test, in a folder that has sor.v and sor.json.
"""

import itertools
import json
import math
import random
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_results, get_runner
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource

SIDE = 5
MOST_SWEEPS = 40
CHECK_EVERY = 2
TOLERANCE = 1e-4


def single(real: float) -> float:
    """A sum or a product of two binary32 numbers rounds the same by way of binary64."""
    return float(struct.unpack("<f", struct.pack("<f", real))[0])


def packed(values: list[float]) -> bytes:
    return struct.pack(f"<{len(values)}f", *values)


def sweep(p: list[float], rhs: list[float]) -> tuple[list[float], float]:
    after, squares = p.copy(), []
    for z, y, x in itertools.product(range(1, SIDE - 1), repeat=3):
        k = (z * SIDE + y) * SIDE + x
        axes = [(1, 0.15), (SIDE, 0.15), (SIDE * SIDE, 0.2)]
        wx, wy, wz = (single(single(p[k - step] + p[k + step]) * single(weight)) for step, weight in axes)
        residual = single(single(single(single(wx + wy) + wz) - rhs[k]) - p[k])
        change = single(residual * single(0.9))
        after[k] = single(p[k] + change)
        squares.append(single(change * change))
    return after, single(math.fsum(squares))


def problem() -> tuple[list[float], list[float], list[float], float, int]:
    """The inputs, and then the solution, its error and its sweeps."""
    rng = random.Random(6)
    start, rhs = ([single(rng.uniform(-1, 1)) for _ in range(SIDE**3)] for _ in range(2))
    p = start
    for sweeps in range(1, MOST_SWEEPS):
        p, error = sweep(p, rhs)
        if sweeps % CHECK_EVERY == 0 and error < TOLERANCE:
            assert sweeps > 2 * CHECK_EVERY
            return start, rhs, p, error, sweeps
    raise AssertionError("the problem must converge early")


def pauses(seed: int) -> Iterator[bool]:
    rng = random.Random(seed)
    return (rng.random() < 0.3 for _ in itertools.count())


async def start(dut: Any) -> Any:
    cocotb.start_soon(Clock(dut.clk, 10, unit="ns").start(start_high=False))
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    return json.loads(Path("sor.json").read_text())


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def core(dut: Any) -> None:
    ports = await start(dut)
    sources = [
        AxiStreamSource(AxiStreamBus.from_prefix(dut, f"s_axis_{name}"), dut.clk) for name in ["p", "rhs"]
    ]
    sinks = [
        AxiStreamSink(AxiStreamBus.from_prefix(dut, f"m_axis_{name}"), dut.clk) for name in ["next", "error"]
    ]
    for seed, port in enumerate(sources + sinks):
        port.set_pause_generator(pauses(seed))
    dut.rst.value = 0

    first, rhs, solution, least_error, sweeps = problem()
    p, done, error = packed(first), 0, math.inf
    while not (done % CHECK_EVERY == 0 and error < TOLERANCE):
        await sources[0].send(p)
        await sources[1].send(packed(rhs))
        # The sink ends a frame at tlast, and drops the bytes that tkeep does not mark.
        p = bytes((await sinks[0].recv()).tdata)
        (error,) = struct.unpack("<f", bytes((await sinks[1].recv()).tdata))
        done += ports["chain"]
    assert (p, error, done) == (packed(solution), least_error, sweeps)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def unit(dut: Any) -> None:
    shell = (await start(dut))["shell"]
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk)
    writes, reads = host.write_if, host.read_if
    channels = [writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel]
    for seed, channel in enumerate(channels):
        channel.set_pause_generator(pauses(seed))
    dut.rst.value = 0
    registers = shell["registers"]
    slots = {slot["name"]: slot for slot in shell["inputs"] + shell["outputs"]}

    def addresses(name: str) -> list[int]:
        base, lanes = slots[name]["base"], slots[name]["lanes"]
        row = 1 << (lanes - 1).bit_length()
        return [base + 4 * (k // lanes * row + k % lanes) for k in range(slots[name]["elements"])]

    async def fetch(name: str) -> bytes:
        return b"".join([(await host.read(address, 4)).data for address in addresses(name)])

    first, rhs, solution, least_error, sweeps = problem()
    for name, values in [("p", first), ("rhs", rhs)]:
        # All are issued at once, so that addresses and data arrive in any order.
        pairs = zip(addresses(name), values, strict=True)
        for write in [cocotb.start_soon(host.write(address, packed([value]))) for address, value in pairs]:
            assert (await write).resp == AxiResp.OKAY
    half_a_word = await host.write(addresses("p")[0], b"ab")
    past_the_end = await host.write(addresses("rhs")[-1] + 4, b"abcd")
    to_an_output = await host.write(addresses("error")[0], b"abcd")
    assert {half_a_word.resp, past_the_end.resp, to_an_output.resp} == {AxiResp.SLVERR}
    assert await fetch("p") == packed(first)

    # Stopped short, it goes on from where it was.
    await host.write_dword(registers["iterations"], CHECK_EVERY)
    await host.write_dword(registers["control"], 1)
    assert (await host.write(addresses("rhs")[SIDE**3 // 2], b"abcd")).resp == AxiResp.SLVERR
    assert await host.read_dword(registers["control"]) == 0b001
    await RisingEdge(dut.done)
    assert await host.read_dword(registers["control"]) == 0b010
    await host.write_dword(registers["iterations"], MOST_SWEEPS)
    await host.write_dword(registers["control"], 1)
    while (status := await host.read_dword(registers["control"])) == 0b001:
        pass
    assert (status, await host.read_dword(registers["sweeps"])) == (0b110, sweeps - CHECK_EVERY)
    assert (await fetch("next"), await fetch("error")) == (packed(solution), packed([least_error]))


if __name__ == "__main__":
    runner = get_runner("icarus")
    runner.build(sources=["sor.v"], hdl_toplevel="sor", timescale=("1ns", "1ps"))
    results = runner.test(Path(__file__).stem, "sor", testcase=sys.argv[1], test_dir=".")
    sys.exit(get_results(results) != (1, 0))
