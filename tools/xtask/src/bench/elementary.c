// Races a generated function against libm's. The macros stand before this text.
#include <stdlib.h>
#include <tgmath.h>

#include "timed.h"
#include "race.h"

enum { N = 1 << 20 };
static REAL x[N], y[N], ours[N], theirs[N];

__attribute__((noinline)) static void plain(void) {
  for (int k = 0; k < N; k++) theirs[k] = LIBM;
}

int main(void) {
  for (int k = 0; k < N; k++) x[k] = LOW + (HIGH - LOW) * drand48(), y[k] = 8 * drand48() - 4;
  RACE("the generated C", timed(ARGUMENTS, ours));
  RACE("libm", plain());
  for (int k = 0; k < N; k++)
    if (ours[k] != theirs[k] && !(fabs(ours[k] / theirs[k] - 1) <= 1e-6)) return 1;
  return 0;
}
