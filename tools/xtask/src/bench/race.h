// Times a statement, as the best of many rounds.
#include <stdio.h>
#include <time.h>

#define RACE(label, statement)                                                      \
  do {                                                                              \
    double best = 1e9;                                                              \
    for (int round = 0; round < 50; round++) {                                      \
      struct timespec start, end;                                                   \
      clock_gettime(CLOCK_MONOTONIC, &start);                                       \
      statement;                                                                    \
      __asm__ volatile("" ::: "memory");                                            \
      clock_gettime(CLOCK_MONOTONIC, &end);                                         \
      double ms = (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6; \
      if (ms < best) best = ms;                                                     \
    }                                                                               \
    printf("%7.3f ms %s\n", best, label);                                           \
  } while (0)
