/* The one writer of a data directory: its stories in memory and on disk, and the positions in
 * their sources that they cover. docs/format-store.md has the files.
 *
 * Any thread may call any function. The store starts no threads; window.h drives it.
 * See also reader.h (no writer runs), maintenance.h, check.h and side_file.h. */
#pragma once

#include "index/corpus.h"
#include "index/store/rejected.h"
#include "index/store/snapshot.h"

#include <jansson.h>

typedef struct Store Store;

typedef struct {
    const char *directory; /* created if missing */
    size_t memory;         /* bounds merges; 0 for no bound but a segment's */
    /* Takes no file lock, so the manifests alone decide who writes. The last process to open the
     * directory owns it. An earlier one, which may be frozen, fails with ERROR_FENCED at its next
     * commit. */
    bool shared;
    /* For a cluster's shard, the folder of its readers' leases (lease.h); otherwise NULL. */
    const char *leases;
} StoreConfig;

/* Commits a manifest of its own, and then deletes what a crash left behind. Fails with
 * ERROR_UNAVAILABLE if another process holds the lock, with ERROR_DAMAGED, or with ERROR_FAILED for
 * a newer format or analyser. */
Store *store_open(const StoreConfig *config, GError **error);

/* Commits nothing. Snapshots stay valid. */
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

const char *store_directory(const Store *store);
Corpus store_corpus(Store *store);

/* Every source calls this before its first batch. ERROR_USAGE if the directory is of the other
 * kind. */
bool store_set_corpus(Store *store, Corpus corpus, GError **error);

/* A new reference. Never waits for ingest or the disk. */
Snapshot *store_snapshot(Store *store);

/* Has `follow` called with the current snapshot, and then with each new one, in order, on the
 * thread that made it. It borrows the snapshot, must be quick, and must not call the store. A flush
 * replaces a Segment by its mapped copy, which has the same fingerprint. There is one follower at a
 * time; once NULL has replaced it, it is not being called. */
typedef void (*StoreFollower)(void *context, Snapshot *snapshot);
void store_follow(Store *store, StoreFollower follow, void *context);

/* Keys that start with this say how much of an archive has been read. Pruning and repair forget
 * them, so that the next replay reads the archive again. */
#define POSITION_ARCHIVE_PREFIX "archive:"

/* Sets each key of `moves` in `positions` to a copy of its value. A null removes the key. */
void positions_apply(json_t *positions, json_t *moves);

/* Each returns a new object of positions by key. The visible ones are covered by the current
 * snapshot, and a source resumes from them. The committed ones are covered by the newest manifest,
 * and a source may acknowledge them. */
json_t *store_visible_positions(Store *store);
json_t *store_committed_positions(Store *store);

/* A new object of how many records the directory has ever rejected, by Reject.kind. */
json_t *store_reject_counts(Store *store);

typedef struct {
    size_t segments;
    size_t window_segments; /* those of them that are only in memory */
    size_t window_bytes;    /* of the window's segments, and of unwritten rejects */
    uint64_t window_stories;
    uint64_t stories; /* that a query can find */
    uint64_t disk_bytes;
    uint64_t manifest; /* the newest one's number */
    uint64_t epoch;
    bool dirty;       /* a commit has something to do */
    uint64_t flushes; /* flushes and merges are counted since the store was opened */
    double flush_seconds;
    double last_flush_seconds;
    int64_t last_flush_time; /* milliseconds since 1970; 0 before the first */
    uint64_t merges;
    double merge_seconds;
} StoreStatistics;

StoreStatistics store_statistics(Store *store);

/* What becomes of a record. */
typedef enum {
    OUTCOME_ADDED,
    OUTCOME_REPLACED,
    OUTCOME_UNCHANGED, /* a repeat, or a withdrawal that found no story */
    OUTCOME_DELETED,
    OUTCOME_OUTDATED, /* it differs from the stored version, and lost to it */
    OUTCOME_CONFLICT, /* it shares a key with an unrelated story, and was added beside it */
    OUTCOME_COUNT,
} Outcome;

/* A round is the stories, positions and rejects that become visible in one step. All of it is
 * borrowed. */
typedef struct {
    GArray *segments;       /* of SealedSegment, whose arrivals are distinct; may be NULL */
    json_t *positions;      /* to set, or with a null value to remove; may be NULL */
    const Rejects *rejects; /* may be NULL */
    /* Told what became of each story, in no particular order. May be NULL. */
    void (*count)(void *context, uint64_t arrival, Outcome outcome);
    void *context;
} StoreRound;

/* Resolves the round's identities and publishes a snapshot. On damage nothing changes. */
bool store_apply(Store *store, const StoreRound *round, GError **error);

/* Makes durable all that was applied before the call. After ERROR_DISK_FULL it may be tried again;
 * after any other error every commit fails alike. */
bool store_commit(Store *store, GError **error);
