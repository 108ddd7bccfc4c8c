// Prints the median microseconds that the forward map takes for each of COUNT problems.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "mesh.h"

enum { MOST = 1 << 20 };
static double sigma[MOST], potentials[MOST], times[MOST];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) { return *(const double *)a < *(const double *)b ? -1 : 1; }

int main(void) {
  for (int at = 0; at < MOST; at++) sigma[at] = 0.5 + rand() / (double)RAND_MAX;
  int rounds = 0;
  for (const double start = now(); now() - start < 1e6 || rounds < 20; rounds++) {
    const double before = now();
    mesh(sigma, potentials);
    times[rounds] = now() - before;
  }
  qsort(times, rounds, sizeof *times, compare);
  printf("%f\n", times[rounds / 2] / COUNT);
  return 0;
}
