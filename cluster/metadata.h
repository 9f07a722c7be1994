/* What makes a directory a cluster's, kept in DATA/state/cluster. docs/cluster.md has the layout.
 */
#pragma once

#include "index/store/store.h"

typedef struct {
    unsigned shards;
    StoreKind kind;
    char *group;
    /* Names the routers' group and the shards' topic. It is new whenever that topic is, so that no
     * offset outlives the log that it counts. NULL until there is a topic. */
    char *name;
} Charter;

void charter_clear(Charter *charter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Charter, charter_clear)

bool charter_exists(const char *directory);

/* Fills a cleared charter. */
bool charter_read(const char *directory, Charter *charter, GError **error);

/* Hold the side lock from the read that it depends on. */
bool charter_write(const char *directory, const Charter *charter, GError **error);

/* Founds a cluster, or checks that `wanted` fits the one that is there: ERROR_USAGE says how not.
 * Shards of 0 and a NULL group fit any. */
bool charter_settle(const char *directory, const Charter *wanted, GError **error);

/* Whether the directory is one of a cluster's shards, which only that cluster may write. */
bool charter_covers(const char *directory);

/* A new path. */
char *charter_shard_path(const char *directory, unsigned shard);
