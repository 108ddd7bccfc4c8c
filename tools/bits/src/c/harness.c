#include "$TOP.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t (*const tybec_top)(const uint8_t *, size_t, uint8_t *) = $TOP;
static size_t (*const tybec_out_bits)(size_t) = $TOP_out_bits;

static void *tybec_require(void *result, const char *what) {
  if (!result) fprintf(stderr, "%s\n", what), exit(3);
  return result;
}

// The input ends where its memory does, so that a sanitiser sees any read past it.
static uint8_t *tybec_filter(const uint8_t *data, size_t bits, size_t skew) {
  const size_t bytes = (bits + 7) / 8, out_bits = tybec_out_bits(bits), out_bytes = (out_bits + 7) / 8;
  uint8_t *in = tybec_require(malloc(skew + bytes), "no memory");
  uint8_t *out = memset(tybec_require(malloc(skew + out_bytes + 64), "no memory"), 0xa5, skew + out_bytes + 64);
  int is_sound = tybec_top(memcpy(in + skew, data, bytes), bits, out + skew) == out_bits;
  for (size_t i = 0; i < 64; i++) is_sound &= out[skew + out_bytes + i] == 0xa5;
  free(in);
  return memmove(tybec_require(is_sound ? out : NULL, "the filter wrote too much"), out + skew, out_bytes);
}

int main(void) {
  const size_t bytes = ($BITS + 7) / 8, out_bytes = (tybec_out_bits($BITS) + 7) / 8;
  uint8_t *in = tybec_require(malloc(bytes), "no memory");
  FILE *file = tybec_require(fopen("in0.bin", "rb"), "cannot open in0.bin");
  if (fread(in, 1, bytes, file) != bytes || fclose(file)) return 3;
  uint8_t *out = tybec_filter(in, $BITS, 1);
  // Shorter inputs, at other alignments, must give the same bits as far as they go, and then zeros.
  for (size_t bits = 0; bits < $BITS && bits < 1 << 18; bits += 1 + bits / 16) {
    uint8_t *part = tybec_filter(in, bits, 1 + bits % 64);
    const size_t given = tybec_out_bits(bits), whole = given / 8;
    const int last = given % 8 > 0 ? part[whole] ^ (out[whole] & ~(0xff $AWAY given % 8)) : 0;
    free(tybec_require(last || memcmp(part, out, whole) ? NULL : part, "the result depends on the length"));
  }
  file = tybec_require(fopen("out0.bin", "wb"), "cannot open out0.bin");
  if (fwrite(out, 1, out_bytes, file) != out_bytes || fclose(file)) return 3;
  free(in), free(out);
  return 0;
}
