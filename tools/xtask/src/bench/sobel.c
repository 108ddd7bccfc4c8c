// Races the generated Sobel filter against the loop that a C programmer would write.
#include <stdlib.h>
#include <string.h>

#include "race.h"
#include "sobel.h"

enum { W = 1920, H = 1080 };

__attribute__((noinline)) static void plain(const uint8_t *restrict image, uint8_t *restrict edges) {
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

int main(void) {
  static uint8_t image[W * H], ours[W * H], theirs[W * H];
  for (int k = 0; k < W * H; k++) image[k] = rand() % 64;
  RACE("the generated C", sobel(image, ours));
  RACE("a plain loop", plain(image, theirs));
  return memcmp(ours, theirs, sizeof ours) != 0;
}
