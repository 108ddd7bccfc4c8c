// Races the generated Sobel filter against the loop that a C programmer would write.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sobel.h"

enum { W = 1920, H = 1080, ROUNDS = 50 };

static void plain(const uint8_t *restrict image, uint8_t *restrict edges) {
  memset(edges, 0, W * H);
  for (int y = 1; y < H - 1; y++)
    for (int x = 1; x < W - 1; x++) {
      const uint8_t *p = image + y * W + x;
      int across = p[1 - W] + 2 * p[1] + p[1 + W] - p[-1 - W] - 2 * p[-1] - p[W - 1];
      int down = p[W - 1] + 2 * p[W] + p[W + 1] - p[-W - 1] - 2 * p[-W] - p[1 - W];
      int sum = abs(across) + abs(down);
      edges[y * W + x] = sum > 255 ? 255 : sum;
    }
}

static double best_ms(void (*volatile filter)(const uint8_t *, uint8_t *), const uint8_t *image, uint8_t *edges) {
  double best = 1e9;
  for (int round = 0; round < ROUNDS; round++) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    filter(image, edges);
    clock_gettime(CLOCK_MONOTONIC, &end);
    double ms = (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
    if (ms < best) best = ms;
  }
  return best;
}

int main(void) {
  static uint8_t image[W * H], ours[W * H], theirs[W * H];
  for (int k = 0; k < W * H; k++) image[k] = rand() % 64;
  printf("%7.3f ms the generated C\n", best_ms(sobel, image, ours));
  printf("%7.3f ms a plain loop\n", best_ms(plain, image, theirs));
  return memcmp(ours, theirs, sizeof ours) != 0;
}
