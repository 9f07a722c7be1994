/* The inside of a Store, for the files of this folder.
 *
 * It has three locks, which are taken in this order. `committing` is held while a commit writes to
 * the disk, `editing` while the next catalog is worked out, and `lock` only for moments. Each
 * guards the group of fields that it begins. */
#pragma once

#include "base/threads.h"
#include "index/store/catalog.h"
#include "index/store/committer.h"
#include "index/store/disk.h"

struct Store {
    char *directory;
    size_t merge_bytes;    /* the most that one merge takes in */
    atomic_bool upgrading; /* the start of an upgrade has been logged, and its end has not */

    pthread_mutex_t committing;
    Committer *committer;
    uint64_t last_serial;
    Rejects unwritten_rejects; /* taken by a commit that could not write them */
    GError *failure;

    pthread_mutex_t editing;
    uint64_t last_id;
    StoreFollower follower;
    void *follower_context;

    pthread_mutex_t lock;
    Catalog *catalog; /* changed under both `editing` and `lock` */
    Corpus corpus;
    json_t *positions;
    json_t *committed_positions;
    json_t *reject_counts;
    Rejects rejects;
    uint64_t changes; /* counts what a commit would record */
    uint64_t committed_changes;
    StoreStatistics statistics; /* only the figures that the catalog does not have */
};

/* A new reference. */
Catalog *store_catalog(Store *store);

/* With `editing` held: makes `parts`, which it takes, the catalog. The positions and rejects of
 * `round` take effect at the same moment. `round` is NULL if a commit need not follow. */
void store_publish(Store *store, GArray *parts, const StoreRound *round);

/* With `lock` held: a manifest with the store's kind, positions and counts, and no segments. */
Manifest *store_describe(const Store *store);

/* With `committing` held: false, with its error, if a commit has failed for good. */
bool store_may_commit(const Store *store, GError **error);

/* With `committing` held: records how a commit went. Takes `failure`, which is NULL for success. */
bool store_conclude_commit(Store *store, GError *failure, GError **error);

/* Drops segments from the catalog and from the newest manifest, and adds the former to `removed`.
 * It writes nothing else, and so works on a full disk. */
bool store_remove(Store *store, SegmentFilter unwanted, const void *context, GArray *removed,
                  GError **error);
