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
    bool from_format1; /* a format 1 release created it: see format1.h */
} ClusterMetadata;

void cluster_metadata_clear(ClusterMetadata *metadata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterMetadata, cluster_metadata_clear)

bool cluster_metadata_exists(const char *directory);

/* Fills `metadata`, which is cleared. */
bool cluster_metadata_read(const char *directory, ClusterMetadata *metadata, GError **error);

/* The caller has held the side lock since it read the metadata that it is changing. */
bool cluster_metadata_write(const char *directory, const ClusterMetadata *metadata, GError **error);

/* Creates the metadata, or checks that `wanted` fits what is there, and otherwise fails with
 * ERROR_USAGE. A `shards` of 0 and a NULL `group` fit any cluster. */
bool cluster_metadata_settle(const char *directory, const ClusterMetadata *wanted, GError **error);

/* Whether the directory is one of a cluster's shards, which only that cluster may write. */
bool cluster_metadata_covers(const char *directory);

/* Returns the path of a shard's directory, which the caller frees. */
char *cluster_metadata_shard_path(const char *directory, unsigned shard);
