<!-- What `tybec bits` can use on x86-64. docs/bits.md says what each primitive does. -->
<architecture name="x86-64" format="1">
  <!-- AMD's family 17h, Zen 1 and 2, has these only in microcode. -->
  <instruction name="pext" primitive="pext" inputs="64 64" output="64" latency="3"
    header="immintrin.h" requires="__x86_64__ bmi2 !amdfam17h"
    macro="#define __name__(x, mask) _pext_u64(x, mask)"/>
  <instruction name="pdep" primitive="pdep" inputs="64 64" output="64" latency="3"
    header="immintrin.h" requires="__x86_64__ bmi2 !amdfam17h"
    macro="#define __name__(x, mask) _pdep_u64(x, mask)"/>

  <instruction name="pshufb" primitive="shuffle" inputs="128 128" output="128" latency="1"
    header="immintrin.h" requires="__x86_64__ ssse3"
    macro="#define __name__(x, picks) _mm_shuffle_epi8((__m128i)(x), (__m128i)(picks))"/>
  <instruction name="vpshufb" primitive="shuffle" inputs="256 256" output="256" latency="1"
    header="immintrin.h" requires="__x86_64__ avx2"
    macro="#define __name__(x, picks) _mm256_shuffle_epi8((__m256i)(x), (__m256i)(picks))"/>
  <instruction name="vpshufb" primitive="shuffle" inputs="512 512" output="512" latency="1"
    header="immintrin.h" requires="__x86_64__ avx512bw"
    macro="#define __name__(x, picks) _mm512_shuffle_epi8((__m512i)(x), (__m512i)(picks))"/>

  <instruction name="vpermb" primitive="permute" inputs="512 512" output="512" latency="3"
    header="immintrin.h" requires="__x86_64__ avx512bw avx512vbmi"
    macro="#define __name__(x, picks) _mm512_permutexvar_epi8((__m512i)(picks), (__m512i)(x))"/>
  <instruction name="vpmultishiftqb" primitive="multishift" inputs="512 512" output="512" latency="3"
    header="immintrin.h" requires="__x86_64__ avx512bw avx512vbmi"
    macro="#define __name__(x, starts) _mm512_multishift_epi64_epi8((__m512i)(starts), (__m512i)(x))"/>
  <instruction name="vgf2p8affineqb" primitive="affine" inputs="512 512" output="512" latency="3"
    header="immintrin.h" requires="__x86_64__ avx512bw gfni"
    macro="#define __name__(x, rows) _mm512_gf2p8affine_epi64_epi8((__m512i)(x), (__m512i)(rows), 0)"/>
</architecture>
