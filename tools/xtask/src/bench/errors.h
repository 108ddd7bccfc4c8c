// Measures results against libm's binary64. The macros FRACTION and BIAS give their format.
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { BLOCK = 2048 };

typedef union { double real; uint64_t bits; } Double;
typedef union { float real; uint32_t bits; } Single;
typedef struct { double worst; uint64_t not_nearest; } Errors;

static double power_of_two(int64_t exponent) { return (Double){.bits = (uint64_t)(1023 + exponent) << 52}.real; }
static double least(double a, double b) { return a < b ? a : b; }

// In units of the true value's last place. An infinity stands where the next binade would start.
static double error(float found, double truth) {
  if (isnan(truth)) return (Single){found}.bits == 0x7fc00000 ? 0 : INFINITY;
  if (isnan(found) || !signbit(found) != !signbit(truth)) return INFINITY;
  int64_t lead = (int64_t)((Double){fabs(truth)}.bits >> 52) - 1023;
  lead = lead < 1 - BIAS ? 1 - BIAS : lead > BIAS ? BIAS : lead;
  double beyond = power_of_two(BIAS + 1);
  return fabs(least(fabs(found), beyond) - least(fabs(truth), beyond)) * power_of_two(FRACTION - lead);
}

static void measure(Errors *errors, const float *found, const double *truth) {
  for (int k = 0; k < BLOCK; k++) {
    double units = error(found[k], truth[k]);
    errors->worst = units > errors->worst ? units : errors->worst;
    errors->not_nearest += units > 0.5;
  }
}

// Of 2^32 results. Returns whether one is a whole unit off, give or take libm's own error.
static int report(const char *name, Errors errors) {
  int fails = errors.worst > 0.999;
  fprintf(fails ? stderr : stdout, "%-6s worst %.4f units, %.2f%% not the nearest\n", name, errors.worst,
          errors.not_nearest * 100 / 0x1p32);
  return fails;
}
