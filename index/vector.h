/* Run-time choice of instructions. Explicit vector code uses SIMDe's SSE2, which is NEON on Arm. */
#pragma once

/* Compiles a hot function twice, for any x86-64 and for one with AVX2, BMI and POPCNT; the loader
 * picks one. It does so before a sanitizer's runtime is ready, so those builds go without. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(TIDINGS_SANITIZED)
#define VECTOR_CLONES __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTOR_CLONES
#endif

/* For the helpers of such a function, so that they are compiled with its instructions. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
