/* Finds the server that takes writes: a lone one, the master that Sentinels name, or the node of a
 * cluster that holds the prefix. One thread uses it. */
#pragma once

#include "sink/redis/link.h"
#include "sink/redis/publisher.h"

typedef struct Locator Locator;

/* Fails with ERROR_USAGE. It does not connect. */
Locator *locator_new(const RedisConfig *config, GError **error);
void locator_free(Locator *locator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locator, locator_free)

/* The URL without its secrets. */
const char *locator_address(const Locator *locator);

/* A link that is logged in, on its database. Each call starts with another of the known servers,
 * so one that answers but is of no use does not hide the rest. */
Link *locator_connect(Locator *locator, GError **error);

/* If `error` is a cluster's MOVED, has the next connection go where it says, and returns true. */
bool locator_follow(Locator *locator, const GError *error);
