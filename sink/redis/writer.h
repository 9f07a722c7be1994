/* Writes to Redis under the lease on a prefix. Every write is part of a transaction:
 *
 *     WATCH lease status;  GET lease;  HGET status publisher      the lease check
 *     MULTI;  the writes;  HSET status;  SET lease;  EXEC         the commit
 *
 * Each commit is followed by the lease check for the next. Redis runs a transaction only if neither
 * key has changed, expired or been flushed since the check. So a publisher that has lost the lease
 * writes nothing, however long it was frozen, and an emptied Redis is noticed by the very next
 * write. One thread uses a writer. */
#pragma once

#include "sink/redis/link.h"

#include <stdint.h>

enum {
    LEASE_MS = 5000
};

typedef struct {
    int64_t lag;
    bool caught_up;
    size_t watches;
    size_t failed;
} PublishedStatus;

typedef struct {
    Link *link; /* NULL while there is no connection */
    char *prefix;
    char *lease_key;
    char *status_key;
    char *updates_channel;
    char *owner; /* identifies the host and the data directory */
    char *token; /* the lease's value: `owner` and a random id for this process */
    /* Whether this process has ever held the lease. */
    bool has_held;
    /* Whether it has found the prefix taken since it last held the lease. */
    bool was_standby;
    bool in_transaction;
    /* The last commit failed because Redis was emptied or the lease was lost, and not from an
     * error. */
    bool needs_resync;
    bool can_rewind; /* the server can lower a stream's last id */
    /* Redis refused the id of an XADD, so streams are rebuilt even if their entries look right. */
    bool must_rebuild_streams;
    PublishedStatus status; /* written to PREFIX:status by each commit */
    uint64_t rows;
    uint64_t commits;
    int64_t commit_time; /* microseconds spent in all commits */
    int64_t last_commit; /* milliseconds since 1970 */
} RedisWriter;

void writer_init(RedisWriter *writer, const char *prefix, const char *directory);
void writer_clear(RedisWriter *writer);

/* Returns `prefix:kind:name`, or `prefix:kind` if `name` is NULL. Free it with g_free. */
char *writer_key(const RedisWriter *writer, const char *kind, const char *name);

/* Acquires the lease if it is available. If another monitor has the prefix, it still returns true,
 * and sets `*holder` to that monitor's name. Free the name with g_free. */
bool writer_acquire_lease(RedisWriter *writer, bool caught_up, char **holder, GError **error);

/* Opens a transaction unless one is open, and returns the link to queue writes on. Reads are queued
 * on writer->link directly, while no transaction is open. */
Link *writer_transaction(RedisWriter *writer);

bool writer_commit(RedisWriter *writer, GError **error);

/* These commit once enough is queued, so that no transaction keeps Redis busy for long. Use
 * writer_commit_if_large between watches. writer_commit_if_huge has a higher threshold, and is for
 * use within one watch's change, which a commit would expose half done. */
bool writer_commit_if_huge(RedisWriter *writer, GError **error);
bool writer_commit_if_large(RedisWriter *writer, GError **error);

/* Releases the lease for the next publisher, provided that this writer still holds it. */
void writer_release(RedisWriter *writer);

void writer_disconnect(RedisWriter *writer);
