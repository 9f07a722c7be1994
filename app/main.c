#include "api/cli/cli.h"
#include "app/collect.h"
#include "app/demo/demo.h"
#include "app/run.h"

#include <limits.h>
#include <malloc.h>
#include <sys/resource.h>

/* Batches of input are allocated and freed by the thousand. With its default thresholds, malloc
 * would return each one to the kernel, and fault in new pages for the next. */
enum {
    MALLOC_MAPS_BYTES = 2 << 20,
    MALLOC_KEEPS_BYTES = 16 << 20,
};

/* Each of malloc's arenas reserves 64 MiB of addresses, and there are up to eight for each core.
 * Under `ulimit -v` they would leave nothing for queries, so they get an eighth of the limit. */
static void fit_arenas_to_address_limit(void)
{
    const rlim_t addresses_per_arena = 512 << 20;
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, (int)MIN(1 + addresses.rlim_cur / addresses_per_arena, INT_MAX));
}

int main(int argc, char **argv)
{
    mallopt(M_MMAP_THRESHOLD, MALLOC_MAPS_BYTES);
    mallopt(M_TRIM_THRESHOLD, MALLOC_KEEPS_BYTES);
    fit_arenas_to_address_limit();
    static const Command *const own_commands[] = {&demo_command, &run_command, &collect_command,
                                                  NULL};
    return cli_main(argc, argv, own_commands);
}
