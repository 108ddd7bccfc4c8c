// Drives the on-chip unit of tests/axi/widths.tirl through its generated header, and prints the results.
#include <cinttypes>
#include <cstdio>

#include "Vwidths.h"

static Vwidths *top;

static void cycle() {
  top->clk = 0, top->eval();
  top->clk = 1, top->eval();
}

static void write32(uint32_t address, uint32_t word) {
  top->s_axil_awaddr = address, top->s_axil_wdata = word, top->s_axil_wstrb = 0xf;
  top->s_axil_awvalid = top->s_axil_wvalid = 1;
  while (!top->s_axil_awready) cycle();
  cycle();
  top->s_axil_awvalid = top->s_axil_wvalid = 0;
  while (!top->s_axil_bvalid) cycle();
  cycle();
}

static uint32_t read32(uint32_t address) {
  top->s_axil_araddr = address, top->s_axil_arvalid = 1;
  while (!top->s_axil_arready) cycle();
  cycle();
  top->s_axil_arvalid = 0;
  while (!top->s_axil_rvalid) cycle();
  const uint32_t word = top->s_axil_rdata;
  cycle();
  return word;
}

#define widths_WRITE32(unit, address, word) write32(address, word)
#define widths_READ32(unit, address) read32(address)
#include "widths_host.h"

int main() {
  top = new Vwidths;
  top->rst = top->s_axil_bready = top->s_axil_rready = 1;
  cycle();
  top->rst = 0;

  const int8_t bytes[5] = {-60, -1, 0, 1, 60};
  const int64_t longs[5] = {-500000000000, -1, 0, 1, 500000000000};
  const uint64_t wide[2] = {0x8000000000000001, 2};
  int8_t new_bytes[5];
  int64_t new_longs[5];
  int16_t sum;
  uint64_t twice[2];
  const uint32_t sweeps = widths_solve(nullptr, 3, bytes, longs, -7, wide, new_bytes, new_longs, &sum, twice);
  std::printf("%" PRIu32 " %d %" PRIu64 " %" PRIu64, sweeps, sum, twice[0], twice[1]);
  for (int k = 0; k < 5; k++) std::printf(" %d %" PRId64, new_bytes[k], new_longs[k]);
}
