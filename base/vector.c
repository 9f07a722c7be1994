#include "base/vector.h"

bool vector_uses_512;

#ifdef VECTOR_512
__attribute__((constructor)) static void choose_instructions(void)
{
    __builtin_cpu_init();
    /* No processor has these without the others. */
    vector_uses_512 = __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vpopcntdq");
}
#endif
