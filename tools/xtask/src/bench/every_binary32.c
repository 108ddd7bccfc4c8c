// Measures the generated unary functions on every binary32. errors.h stands before this text.
#include "all.h"

// A block holds so many magnitudes, and then their negations.
enum { HALF = BLOCK / 2, FUNCTIONS = 5 };
static const char *const names[FUNCTIONS] = {"rsqrt", "sin", "cos", "exp", "log"};
static float x[BLOCK], found[FUNCTIONS][BLOCK];
static double truth[FUNCTIONS][BLOCK];

int main(void) {
  Errors errors[FUNCTIONS] = {0};
  for (uint32_t first = 0; first < 1u << 31; first += HALF) {
    for (uint32_t k = 0; k < HALF; k++) {
      x[k] = (Single){.bits = first + k}.real, x[HALF + k] = -x[k];
      double a = x[k], root = 1 / sqrt(a), sine = sin(a), cosine = cos(a), power = exp(a), logarithm = log(a);
      double both[FUNCTIONS][2] = {{root, a == 0 ? -root : NAN}, {sine, -sine}, {cosine, cosine},
                                   {power, 1 / power}, {logarithm, a == 0 ? logarithm : NAN}};
      for (int f = 0; f < FUNCTIONS; f++) truth[f][k] = both[f][0], truth[f][HALF + k] = both[f][1];
    }
    all(x, found[0], found[1], found[2], found[3], found[4]);
    for (int f = 0; f < FUNCTIONS; f++) measure(&errors[f], found[f], truth[f]);
  }
  int fails = 0;
  for (int f = 0; f < FUNCTIONS; f++) fails |= report(names[f], errors[f]);
  return fails;
}
