// Plain C, in which a patched LLVM should find the instructions of examples/isa/dsp.xml.
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) int64_t dot(const int64_t *a, const int64_t *b, int count) {
  int64_t total = 0;
  for (int i = 0; i < count; i++) total += a[i] * b[i];
  return total;
}

__attribute__((noinline)) void cubic(int32_t *y, int32_t x, int32_t a, int32_t b, int32_t c, int32_t d) {
  *y = ((a * x + b) * x + c) * x + d;
}

__attribute__((noinline)) int64_t decay(int64_t a, int64_t b) { return (a >> 5) + b; }

int main(int count, char **arguments) {
  const int64_t a[] = {count, -2, 3}, b[] = {40, 50, 60};
  int32_t y;
  (void)arguments;
  cubic(&y, -3 * count, 2, count, 5, 7);
  printf("%ld %d %ld\n", (long)dot(a, b, count + 2), y, (long)decay(-1000 * count, count));
}
