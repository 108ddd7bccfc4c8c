// Races the generated SOR sweep against the loop that a C programmer would write.
#include <math.h>
#include <stdlib.h>

#include "race.h"
#include "sor.h"

enum { S = 100, N = S * S * S };

__attribute__((noinline)) static void plain(const float *restrict p, const float *restrict rhs, float *restrict next, float *error) {
  float total = 0;
  for (int k = 0; k < S; k++)
    for (int j = 0; j < S; j++) {
      const int row = (k * S + j) * S, is_face = k == 0 || k == S - 1 || j == 0 || j == S - 1;
      next[row] = p[row], next[row + S - 1] = p[row + S - 1];
      if (is_face)
        for (int at = row + 1; at < row + S - 1; at++) next[at] = p[at];
      else
        for (int at = row + 1; at < row + S - 1; at++) {
          float around = (p[at - 1] + p[at + 1]) * 0.15f + (p[at - S] + p[at + S]) * 0.15f + (p[at - S * S] + p[at + S * S]) * 0.2f;
          float change = (around - rhs[at] - p[at]) * 0.9f;
          next[at] = p[at] + change;
          total += change * change;
        }
    }
  *error = total;
}

int main(void) {
  static float p[N], rhs[N], ours[N], theirs[N], our_error, their_error;
  for (int k = 0; k < N; k++) p[k] = (float)rand() / RAND_MAX, rhs[k] = (float)rand() / RAND_MAX;
  RACE("the generated C", sor(p, rhs, ours, &our_error));
  RACE("a plain loop", plain(p, rhs, theirs, &their_error));
  // The plain loop contracts its products, and rounds its sum a million times.
  for (int k = 0; k < N; k++)
    if (fabsf(ours[k] - theirs[k]) > 1e-5f) return 1;
  return fabsf(our_error / their_error - 1) > 1e-2f;
}
