// Times generated filters beside hand-written ones, on 96 KiB of input. With BASELINE, those of that file too.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#ifdef BASELINE
#define main baseline
#include BASELINE
#undef main
#endif

// The filters are built with their test of the processor replaced by this, so that each path can be timed.
static const char *allowed;
int is_allowed(const char *feature) { return !allowed || strstr(allowed, feature); }

typedef size_t filter(const uint8_t *, size_t, uint8_t *);
filter drop, drop_fast, des, des_msb, des_sketch, morton, puncture, hamming;

enum { BYTES = 96 * 1024 };
static _Alignas(64) uint8_t input[BYTES + 8], output[2 * BYTES + 8], expected[2 * BYTES + 8];

// A bit at a time, into a word that is stored when it is full.
#define BIT_LOOP(name, pop, body)                                             \
  static size_t name(const uint8_t *from, size_t bits, uint8_t *to) {         \
    uint64_t word = 0;                                                        \
    size_t count = 0;                                                         \
    for (size_t at = 0; at + pop <= bits; at += pop) { body; }                \
    memcpy(to + count / 64 * 8, &word, 8);                                    \
    return count;                                                             \
  }
#define PEEK(n) (from[(at + (n)) / 8] >> (at + (n)) % 8 & 1)
#define PUSH(bit)                                                             \
  do {                                                                        \
    word |= (uint64_t)(bit) << count % 64;                                    \
    if (++count % 64 == 0) memcpy(to + count / 8 - 8, &word, 8), word = 0;    \
  } while (0)

BIT_LOOP(drop_bits, 3, PUSH(PEEK(0)); PUSH(PEEK(1)))
BIT_LOOP(puncture_bits, 6, PUSH(PEEK(0)); PUSH(PEEK(1)); PUSH(PEEK(2)); PUSH(PEEK(5)))
BIT_LOOP(hamming_bits, 4, int a = PEEK(0); int b = PEEK(1); int c = PEEK(2); int d = PEEK(3);
         PUSH(a ^ b ^ d); PUSH(a ^ c ^ d); PUSH(a); PUSH(b ^ c ^ d); PUSH(b); PUSH(c); PUSH(d))

// The same for a permutation of a word, which need not count its bits.
#define WORD_LOOP(name, source)                                               \
  static size_t name(const uint8_t *from, size_t bits, uint8_t *to) {         \
    for (size_t at = 0; at < bits / 8; at += 8) {                             \
      uint64_t word, result = 0;                                              \
      memcpy(&word, from + at, 8);                                            \
      _Pragma("GCC unroll 64")                                                \
      for (int i = 0; i < 64; i++) result |= (word >> (source) & 1) << i;     \
      memcpy(to + at, &result, 8);                                            \
    }                                                                         \
    return bits;                                                              \
  }

WORD_LOOP(des_bits, 56 - i % 8 * 8 + (i / 8 * 2 + (i < 32)) % 8)
WORD_LOOP(morton_bits, i / 2 + i % 2 * 32)

static uint16_t spread[256], coded[256];
static uint8_t punctured[4096];

static size_t morton_table(const uint8_t *from, size_t bits, uint8_t *to) {
  for (size_t at = 0; at < bits / 8; at += 8) {
    uint64_t word = 0;
    for (int i = 0; i < 4; i++) word |= (uint64_t)(spread[from[at + i]] | spread[from[at + 4 + i]] << 1) << 16 * i;
    memcpy(to + at, &word, 8);
  }
  return bits;
}

static size_t puncture_table(const uint8_t *from, size_t bits, uint8_t *to) {
  for (size_t at = 0; at < bits / 8; at += 3) {
    uint32_t word;
    memcpy(&word, from + at, 4);
    *to++ = punctured[word & 4095], *to++ = punctured[word >> 12 & 4095];
  }
  return bits / 6 * 4;
}

static size_t hamming_table(const uint8_t *from, size_t bits, uint8_t *to) {
  for (size_t at = 0; at < bits / 8; at += 4, to += 7) {
    uint64_t word = 0;
    for (int i = 0; i < 4; i++) word |= (uint64_t)coded[from[at + i]] << 14 * i;
    memcpy(to, &word, 8);
  }
  return bits / 4 * 7;
}

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Prints the best speed in a quarter of a second, and returns whether the result is the reference's.
static int race(filter *volatile run, filter *reference) {
  if (!run) return printf("%10s", "");
  double best = 1e9;
  size_t bits = 0;
  memset(output, 0, sizeof output);
  for (double first = seconds(), start = first; start - first < 0.25; start = seconds()) {
    bits = run(input, 8 * BYTES, output);
    const double taken = seconds() - start;
    best = taken < best ? taken : best;
  }
  printf("%10.2f", BYTES / best / 1e9);
  return bits == reference(input, 8 * BYTES, expected) && !memcmp(output, expected, bits / 8);
}

static void mirror(const uint8_t *from, size_t bytes, uint8_t *to) {
  for (size_t at = 0; at < bytes; at++) to[at] = (from[at] * 0x0202020202u & 0x010884422010u) % 1023;
}

static size_t des_msb_bits(const uint8_t *from, size_t bits, uint8_t *to) {
  static uint8_t mirrored[BYTES];
  mirror(from, bits / 8, mirrored), des_bits(mirrored, bits, to), mirror(to, bits / 8, to);
  return bits;
}

int main(void) {
#ifdef BASELINE
  baseline(), puts("");
#endif
  uint64_t state = 1;
  for (size_t at = 0; at < BYTES; at++) input[at] = (state = state * 6364136223846793005u + 1) >> 56;
  for (uint64_t index = 0, result[2]; index < 4096; index++) {
    puncture_bits((uint8_t *)&index, 12, (uint8_t *)result), punctured[index] = *result;
    if (index < 256) morton_bits((uint8_t *)&index, 64, (uint8_t *)result), spread[index] = *result;
    if (index < 256) hamming_bits((uint8_t *)&index, 8, (uint8_t *)result), coded[index] = *result;
  }
  const struct {
    const char *name;
    filter *generated, *reference, *bit_loop, *table;
  } rows[] = {
      {"drop every third", drop, drop_bits, drop_bits, NULL},
      {"  by fast.tsl", drop_fast, drop_bits, NULL, NULL},
      {"DES", des, des_bits, des_bits, NULL},
      {"  --msb-first", des_msb, des_msb_bits, NULL, NULL},
      {"  by des.tsl", des_sketch, des_bits, NULL, NULL},
      {"Morton", morton, morton_bits, morton_bits, morton_table},
      {"puncture", puncture, puncture_bits, puncture_bits, puncture_table},
      {"Hamming", hamming, hamming_bits, hamming_bits, hamming_table},
  };
  const char *processors[] = {"", "ssse3", "ssse3 avx2", "ssse3 avx2 bmi2", "ssse3 avx2 bmi2 avx512bw", NULL};
  printf("%-18s%10s%10s%10s%10s%10s%10s%10s%10s\n", "GB/s of input", "bit loop", "table", "portable", "SSSE3", "AVX2",
         "BMI2", "AVX-512", "GFNI");
  for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
    printf("%-18s", rows[row].name);
    int is_right = race(rows[row].bit_loop, rows[row].reference) && race(rows[row].table, rows[row].reference);
    for (int nth = 0; nth < 6; nth++) allowed = processors[nth], is_right &= race(rows[row].generated, rows[row].reference);
    puts("");
    if (!is_right) return fprintf(stderr, "%s: a result is wrong\n", rows[row].name), 1;
  }
}
