// Races the generated SOR point against the loop that a C programmer would write.
#include <math.h>
#include <stdlib.h>

#include "race.h"
#include "sor_point.h"

enum { N = 1000000 };
static float omega[N], cn1[N], a[6][N], q[6][N], rhs[N], p[N], ours[N], theirs[N];

__attribute__((noinline)) static void plain(void) {
  for (int k = 0; k < N; k++) {
    float sum = a[0][k] * q[0][k] + a[1][k] * q[1][k] + a[2][k] * q[2][k] + a[3][k] * q[3][k] + a[4][k] * q[4][k] + a[5][k] * q[5][k];
    theirs[k] = p[k] + omega[k] * (cn1[k] * (sum - rhs[k]) - p[k]);
  }
}

int main(void) {
  float *inputs[] = {omega, cn1, a[0], a[1], a[2], a[3], a[4], a[5], q[0], q[1], q[2], q[3], q[4], q[5], rhs, p};
  for (int k = 0; k < 16 * N; k++) inputs[k / N][k % N] = (float)rand() / RAND_MAX;
  RACE("the generated C", sor_point(omega, cn1, a[0], a[1], a[2], a[3], a[4], a[5], q[0], q[1], q[2], q[3], q[4], q[5], rhs, p, ours));
  RACE("a plain loop", plain());
  for (int k = 0; k < N; k++)
    if (fabsf(ours[k] - theirs[k]) > 1e-5f) return 1;
  return 0;
}
