/* Run-time choice of instructions. Vector code for every processor uses SIMDe (lanes.h). */
#pragma once

#include <stdbool.h>

/* Compiles a hot function twice, for any x86-64 and for one with AVX2, BMI and POPCNT; the loader
 * picks one. It does so before a sanitizer's runtime is ready, so those builds go without. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(TIDINGS_SANITIZED)
#define VECTOR_CLONES __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTOR_CLONES
#endif

/* Marks the helpers of a vector function, so that they are compiled with its instructions. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A few loops gain so much from AVX-512's compressing and permuting that NAME has a second version,
 * NAME_512, within `#ifdef VECTOR_512`. VECTOR_BEST(NAME) is the one to call. */
#ifdef __x86_64__
#define VECTOR_512                                                                                 \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,"             \
                          "avx512vpopcntdq,bmi,bmi2,lzcnt,popcnt")))
#define VECTOR_BEST(name) (vector_uses_512 ? name##_512 : name)
#else
#define VECTOR_BEST(name) name
#endif

/* Whether the processor has all the instructions that VECTOR_512 names. Tests clear it, to check
 * the plain versions too. */
extern bool vector_uses_512;
