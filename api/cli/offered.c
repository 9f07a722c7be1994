#include "api/cli/offered.h"

static const Command *const *offered;

void offered_set(const Command *const *commands)
{
    offered = commands;
}

const Command *const *offered_commands(void)
{
    return offered;
}
