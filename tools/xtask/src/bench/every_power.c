// Measures the generated pow on every pair of 16-bit floats. errors.h stands before this text.
#include "all.h"

static uint16_t base[BLOCK], exponent[BLOCK];
static float x[BLOCK], y[BLOCK], found[BLOCK];
static double truth[BLOCK];

int main(void) {
  Errors errors = {0};
  for (uint64_t first = 0; first >> 32 == 0; first += BLOCK) {
    for (int k = 0; k < BLOCK; k++) base[k] = first >> 16, exponent[k] = first + k;
    all(base, exponent, x, y, found);
    for (int k = 0; k < BLOCK; k++) truth[k] = pow(x[k], y[k]);
    measure(&errors, found, truth);
  }
  return report("pow", errors);
}
