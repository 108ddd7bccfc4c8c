// Some of corners.xml on RV32, for which Debian has no C library. The exit status has a bit for each wrong result.
#include "xnarrow.h"

static uint16_t halves[8] = {1, 2, 3, 4, 5, 6, 7, 0xfffe};

void _start(void) {
  xnarrow_q_load(1, halves);
  xnarrow_q_reverse(1, 1);
  xnarrow_q_store(1, -64, (uintptr_t)halves + 64);
  xnarrow_acc_clear();
  int wrong = halves[0] != 0xfffe || halves[7] != 1;
  wrong |= (xnarrow_acc_mac(3, halves) != -1) << 1;
  wrong |= (xnarrow_high(0x80000000u, 10, -4) != 1) << 2;
  wrong |= (xnarrow_dot2(-5, 2, 3, 4) != -14) << 3;
  __asm__ volatile("mv a0, %0\nli a7, 93\necall" : : "r"(wrong) : "a0", "a7");
}
