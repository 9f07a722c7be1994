/* The inside of a Store, for the files of this folder.
 *
 * Three locks, taken in this order: `committing` is held across the disk's work, `editing` while
 * the next catalog is worked out, and `lock` only for moments. */
#pragma once

#include "base/threads.h"
#include "index/store/catalog.h"
#include "index/store/disk.h"
#include "index/store/ledger.h"

struct Store {
    char *directory;
    size_t merge_bytes;    /* the most that one merge takes in */
    atomic_bool upgrading; /* the start of an upgrade has been logged, and its end has not */

    pthread_mutex_t committing;
    Ledger *ledger;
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
    StoreStatistics statistics; /* those that the catalog does not give */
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
