#include "api/cli/cli.h"
#include "app/demo/demo.h"
#include "app/run.h"

#include <malloc.h>

/* Batches of input are allocated and freed by the thousand. With its default thresholds, malloc
 * would return each one to the kernel, and fault in new pages for the next. */
enum {
    MALLOC_MAPS_BYTES = 2 << 20,
    MALLOC_KEEPS_BYTES = 16 << 20,
};

int main(int argc, char **argv)
{
    mallopt(M_MMAP_THRESHOLD, MALLOC_MAPS_BYTES);
    mallopt(M_TRIM_THRESHOLD, MALLOC_KEEPS_BYTES);
    static const Command *const own_commands[] = {&demo_command, &run_command, NULL};
    return cli_main(argc, argv, own_commands);
}
