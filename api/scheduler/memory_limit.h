/* How much memory this process may use. */
#pragma once

#include <stddef.h>

/* Returns the least of the machine's memory, the process's resource limits, and the limits of its
 * cgroup and of those above it, in bytes. `root` is "/", or a folder that stands in for it. */
size_t memory_limit(const char *root);
