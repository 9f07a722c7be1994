/* What makes a directory a cluster's, kept in DATA/state/cluster. docs/cluster.md has the layout.
 */
#pragma once

#include "index/store/store.h"

typedef struct {
    unsigned shards;
    Corpus corpus;
    char *group;
    /* Names the routers' group and the shards' topic. It is new whenever that topic is, so that no
     * offset outlives the log that it counts. NULL until there is a topic. */
    char *name;
} ClusterMetadata;

void cluster_metadata_clear(ClusterMetadata *metadata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterMetadata, cluster_metadata_clear)

bool cluster_metadata_exists(const char *directory);

/* Fills a cleared metadata. */
bool cluster_metadata_read(const char *directory, ClusterMetadata *metadata, GError **error);

/* Hold the side lock from the read that it depends on. */
bool cluster_metadata_write(const char *directory, const ClusterMetadata *metadata, GError **error);

/* Founds a cluster, or checks that `wanted` fits the one that is there: ERROR_USAGE says how not.
 * Shards of 0 and a NULL group fit any. */
bool cluster_metadata_settle(const char *directory, const ClusterMetadata *wanted, GError **error);

/* Whether the directory is one of a cluster's shards, which only that cluster may write. */
bool cluster_metadata_covers(const char *directory);

/* A new path. */
char *cluster_metadata_shard_path(const char *directory, unsigned shard);
