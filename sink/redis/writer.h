/* Writes under a prefix's lease. Every write is part of a transaction:
 *
 *     WATCH lease status;  GET lease;  HGET status publisher      the look that precedes it
 *     MULTI;  the writes;  HSET status;  SET lease;  EXEC         the commit, which looks again
 *
 * Redis runs it only if neither key has changed, expired or been flushed since the look. So a
 * publisher that has lost the lease writes nothing, however long it was frozen, and an emptied
 * Redis is noticed by the very next write. One thread uses a writer. */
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
    char *owner; /* names the data directory */
    char *token; /* the owner, and this process */
    bool has_held;
    bool has_deferred; /* to another publisher */
    bool in_transaction;
    bool outdated;          /* the last failure was no fault: Redis must only be compared afresh */
    bool can_rewind;        /* the server can lower a stream's last id */
    bool distrusts_streams; /* an XADD was refused, so streams that look right may not be */
    PublishedStatus status; /* goes out with each commit */
    uint64_t rows;
    uint64_t commits;
    int64_t commit_time; /* microseconds, in all */
    int64_t last_commit; /* milliseconds since 1970 */
} Writer;

void writer_init(Writer *writer, const char *prefix, const char *directory);
void writer_clear(Writer *writer);

/* `prefix:kind`, or `prefix:kind:name` if there is a name, to g_free. */
char *writer_key(const Writer *writer, const char *kind, const char *name);

/* Takes the lease if it may. If another has the prefix, `*holder` gets its name, to g_free. */
bool writer_claim(Writer *writer, bool caught_up, char **holder, GError **error);

/* The link, with a transaction open for writes. Reads go on `link` itself, after a commit. */
Link *writer_transaction(Writer *writer);

bool writer_commit(Writer *writer, GError **error);

/* Commit if enough has gathered, so that Redis is never busy for long. The first waits for more,
 * and is for places where a commit would show half of one watch's change. */
bool writer_commit_if_huge(Writer *writer, GError **error);
bool writer_commit_if_large(Writer *writer, GError **error);

/* Frees the lease for the next publisher, if it is still this one's. */
void writer_release(Writer *writer);

void writer_disconnect(Writer *writer);
