#include <float.h>
#include <math.h>

// Each operation must round once, to its own type.
#if defined(__FAST_MATH__) || (FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16)
#error "this design needs IEEE 754 arithmetic: compile it without -ffast-math, and not for the x87"
#endif
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#else
#pragma STDC FP_CONTRACT OFF
#endif

