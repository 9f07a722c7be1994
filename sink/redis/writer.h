/* Writes to Redis under the lease on a prefix. Every write is part of a transaction:
 *
 *     WATCH lease status;  GET lease;  HGET status publisher      the lease check
 *     MULTI;  the writes;  HSET status;  SET lease;  EXEC         the commit
 *
 * Each commit is followed by the lease check for the next. Redis runs a transaction only if neither
 * key has changed, expired or been flushed since the check. So a publisher that has lost the lease
 * writes nothing, however long it was frozen, and an emptied Redis is noticed by the very next
 * write.
 *
 * Over its maxmemory, Redis refuses every transaction, even one that only deletes. So deletions
 * that must free memory are fenced instead: each runs in a script that first makes the same check.
 * One thread uses a writer. */
#pragma once

#include "sink/redis/config.h"
#include "sink/redis/link.h"
#include "window/watch/engine.h"

#include <stdint.h>

enum {
    LEASE_MS = 5000
};

typedef struct {
    int64_t lag; /* or LAG_UNKNOWN */
    bool caught_up;
    uint64_t stories;
    size_t watches;
    size_t failed;
    size_t loading;
    size_t stale_streams;
} PublishedStatus;

typedef struct RedisWriter {
    Link *link;    /* NULL while there is no connection */
    char *address; /* the URL without its secrets */
    char *prefix;
    char *target; /* the address and the prefix together */
    char *owner_key;
    char *watches_key;
    char *lease_key;
    char *status_key;
    char *updates_channel;
    char *publisher; /* identifies the host and the data directory */
    char *token;     /* the lease's value: `publisher` and a random id for this process */
    /* The lease, and the publisher that PREFIX:status names, at the last lease check; or "". */
    char *seen_lease;
    char *seen_publisher;
    /* Whether this process has ever held the lease. */
    bool has_held;
    /* Whether it has found the prefix taken since it last held the lease. */
    bool was_standby;
    bool in_transaction;
    size_t unread_replies; /* of the commit before the open transaction */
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

void writer_init(RedisWriter *writer, const RedisConfig *config, const char *address);
void writer_clear(RedisWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RedisWriter, writer_clear)

/* Returns `prefix:kind:name`, or `prefix:kind` if `name` is NULL. Free it with g_free. */
char *writer_key(const RedisWriter *writer, const char *kind, const char *name);

/* Makes the first lease check of a connection, or a new one after finding the lease taken. */
bool writer_read_lease(RedisWriter *writer, GError **error);

/* Whether the lease that was read is available to this writer. If not, it sets `was_standby`. */
bool writer_may_take_lease(RedisWriter *writer, bool caught_up);

/* Sets `can_rewind`. No transaction may be open. */
bool writer_probe_server(RedisWriter *writer, GError **error);

/* Commits, and so takes the lease, unless that has changed since it was read. */
bool writer_take_lease(RedisWriter *writer, GError **error);

/* Opens a transaction unless one is open, and returns the link to queue writes on. Reads are queued
 * on writer->link directly, while no transaction is open. */
Link *writer_transaction(RedisWriter *writer);

bool writer_commit(RedisWriter *writer, GError **error);
bool writer_commit_if_open(RedisWriter *writer, GError **error);

/* These commit once enough is queued, so that no transaction keeps Redis busy for long. Use
 * writer_commit_if_large between watches. writer_commit_if_huge has a higher threshold, and is for
 * use within one watch's change, which a commit would expose half done.
 *
 * They open the next transaction without waiting, so that it is encoded while Redis runs this one.
 * The next commit reads the outcome and the lease check before it sends its EXEC, and fails if they
 * are bad. */
bool writer_commit_if_huge(RedisWriter *writer, GError **error);
bool writer_commit_if_large(RedisWriter *writer, GError **error);

/* Queues `command key arguments...`, to be run only if nobody else has taken the lease since the
 * last lease check. The writer need not hold the lease. No transaction may be open. */
void writer_queue_fenced(RedisWriter *writer, const char *command, const char *key,
                         const char *const *arguments, size_t count);

/* Sends the fenced commands. */
bool writer_send_fenced(RedisWriter *writer, GError **error);

/* Releases the lease for the next publisher, provided that this writer still holds it. */
void writer_release(RedisWriter *writer);

void writer_disconnect(RedisWriter *writer);
