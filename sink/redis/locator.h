/* Finds the Redis server that accepts writes: a standalone server, the master that the Sentinels
 * name, or the cluster node that holds the prefix's slot. One thread uses it. */
#pragma once

#include "sink/redis/config.h"
#include "sink/redis/link.h"

typedef struct Locator Locator;

/* Checks the prefix, parses the URL and reads the password, without connecting. Fails with
 * ERROR_USAGE. */
Locator *locator_new(const RedisConfig *config, GError **error);
void locator_free(Locator *locator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locator, locator_free)

/* The URL without its secrets. */
const char *locator_address(const Locator *locator);

/* Returns a new link that has logged in and selected its database. Successive calls try the known
 * servers in turn, so a server that accepts connections but refuses writes is not chosen for
 * ever. */
Link *locator_connect(Locator *locator, GError **error);

/* If `error` is a cluster's MOVED reply, directs the next connection to the node that it names and
 * returns true. */
bool locator_follow(Locator *locator, const GError *error);
