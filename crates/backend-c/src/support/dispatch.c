// Unless the compiler was told of them, wide vectors and fused multiply-adds are looked for at run time.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(TYBEC_NO_DISPATCH)
#ifdef __clang__
__attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma"), min_vector_width(512)))
#else
__attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma,prefer-vector-width=512")))
#endif
static void tybec_play$ID_avx512(tybec_slots$ID *slots) { tybec_play$ID(slots); }
__attribute__((target("avx2,fma")))
static void tybec_play$ID_avx2(tybec_slots$ID *slots) { tybec_play$ID(slots); }

static void tybec_run$ID(tybec_slots$ID *slots) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
    tybec_play$ID_avx512(slots);
  else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    tybec_play$ID_avx2(slots);
  else
    tybec_play$ID(slots);
}
#else
static void tybec_run$ID(tybec_slots$ID *slots) { tybec_play$ID(slots); }
#endif

