/* What a command does with its Redis prefix over a connection of its own, with no watch engine.
 * None of it takes the lease. The process must ignore SIGPIPE. */
#pragma once

#include "sink/redis/ownership.h"

/* Fails with ERROR_USAGE for a wrong URL, prefix or password file. It does not connect. */
bool redis_config_check(const RedisConfig *config, GError **error);

/* Fails if the prefix holds another directory's data. With `can_wait`, as for a running monitor, it
 * fails only for ADMISSION_REFUSED. It writes nothing. If Redis cannot be asked it succeeds, and
 * the publisher asks later. */
bool redis_prefix_check(const RedisConfig *config, Ownership *ownership,
                        const DirectoryContents *contents, bool can_wait, GError **error);

/* Deletes the keys of removed watches, whose `names` end with NULL, without counting the others.
 * Returns whether Redis is then up to date, as far as its status and the numbers of watches and
 * stories tell. If it is not, or anything fails, a publisher must do the rest. */
bool redis_prefix_remove_watches(const RedisConfig *config, Ownership *ownership,
                                 const DirectoryContents *contents, const char *const *names);
