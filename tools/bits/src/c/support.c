#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define TYBEC_LITTLE_ENDIAN
#endif

// Unless they are told otherwise, GCC leaves most loops off vectors at -O2, and both compilers split wide ones.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define TYBEC_VECTORIZE __attribute__((optimize("O3")))
#else
#define TYBEC_VECTORIZE
#endif
#if defined(__clang__)
#define TYBEC_WIDE __attribute__((min_vector_width(512)))
#elif defined(__x86_64__)
#define TYBEC_WIDE __attribute__((target("prefer-vector-width=512")))
#else
#define TYBEC_WIDE
#endif

// What is left to do, in bytes.
typedef struct {
  const uint8_t *in;
  uint8_t *out;
  size_t in_left, out_left;
} tybec_cursor;

// A word from the stream's order of bytes to the processor's, or back.
static inline uint64_t tybec_ordered(uint64_t x) {
  const union {
    uint16_t whole;
    uint8_t first;
  } probe = {1};
  if (probe.first == $IS_LITTLE_ENDIAN) return x;
  x = (x & 0x00ff00ff00ff00ffu) << 8 | (x >> 8 & 0x00ff00ff00ff00ffu);
  x = (x & 0x0000ffff0000ffffu) << 16 | (x >> 16 & 0x0000ffff0000ffffu);
  return x << 32 | x >> 32;
}

static inline uint64_t tybec_load(const uint8_t *from) {
  uint64_t word;
  memcpy(&word, from, 8);
  return tybec_ordered(word);
}

static inline void tybec_store(uint8_t *to, uint64_t word) {
  word = tybec_ordered(word);
  memcpy(to, &word, 8);
}

// Moves past all the blocks whose loads and stores, which reach further than their steps, stay in bounds.
static inline size_t tybec_take(tybec_cursor *at, size_t in_step, size_t in_reach, size_t out_step, size_t out_reach) {
  if (at->in_left < in_reach || at->out_left < out_reach) return 0;
  const size_t by_in = (at->in_left - in_reach) / in_step, by_out = (at->out_left - out_reach) / out_step;
  const size_t blocks = 1 + (by_in < by_out ? by_in : by_out);
  at->in += blocks * in_step, at->in_left -= blocks * in_step;
  at->out += blocks * out_step, at->out_left -= blocks * out_step;
  return blocks;
}
