#include "base/vector.h"

bool vector_uses_512;

#ifdef VECTOR_512
__attribute__((constructor)) static void choose_instructions(void)
{
    __builtin_cpu_init();
    /* Any processor that has these features also has the others that VECTOR_512 names. */
    vector_uses_512 = __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vpopcntdq");
}
#endif
