// Tiled products through the operations of examples/isa/matrix.xml, beside plain loops. No size fills its tiles.
#include <stdio.h>

#include "xmatrix.h"

enum { ROWS = 37, COLUMNS = 21, DEPTH = 19 };

#define EACH(i, j, rows, columns) for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++)

#define CHECK(In, Out, multiply, addmv)                                            \
  {                                                                                \
    static In a[ROWS][DEPTH], b[DEPTH][COLUMNS], x[DEPTH];                         \
    static Out product[ROWS][COLUMNS], y[ROWS], sums[ROWS];                        \
    EACH(i, k, ROWS, DEPTH) a[i][k] = (In)next(), x[k] = (In)next(), y[i] = (Out)next(); \
    EACH(k, j, DEPTH, COLUMNS) b[k][j] = (In)next();                               \
    multiply(ROWS, COLUMNS, DEPTH, a[0], b[0], product[0]);                        \
    addmv(ROWS, DEPTH, y, a[0], x, sums);                                          \
    EACH(i, j, ROWS, COLUMNS) {                                                    \
      Out total = 0, sum = y[i];                                                   \
      for (int k = 0; k < DEPTH; k++) total += a[i][k] * b[k][j], sum += a[i][k] * x[k]; \
      right += total == product[i][j] && sum == sums[i];                           \
    }                                                                              \
  }

// Small whole numbers, whose sums are exact in any order.
static int next(void) {
  static uint32_t state = 1;
  state = state * 1664525u + 1013904223u;
  return (int)(state >> 24) - 128;
}

int main(void) {
  int right = 0;
  CHECK(int16_t, int32_t, xmatrix_matmul_macco_h, xmatrix_addmv_macci_h)
  CHECK(int32_t, int32_t, xmatrix_matmul_macco_w, xmatrix_addmv_macci_w)
  CHECK(float, float, xmatrix_matmul_fmacco_s, xmatrix_addmv_fmacci_s)
  CHECK(double, double, xmatrix_matmul_fmacco_d, xmatrix_addmv_fmacci_d)
  printf("%d of %d right\n", right, 4 * ROWS * COLUMNS);
  return right != 4 * ROWS * COLUMNS;
}
