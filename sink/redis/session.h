/* The work of the publisher's thread: it connects, gets the prefix, and then does whatever is due
 * in each cycle. After a failure it starts again from the connection. One thread uses a session. */
#pragma once

#include "sink/redis/publisher.h"

typedef struct Session Session;

/* Fails as redis_config_check does. `dataset` and `engine` must outlive the session. */
Session *session_new(const RedisConfig *config, Dataset *dataset, WatchEngine *engine,
                     GError **error);

/* Releases the lease, if the session holds it. */
void session_free(Session *session);

typedef struct {
    /* Whether the cycle ended with the engine's state published as far as each FlushDepth asks. */
    bool reached[FLUSH_DEPTHS];
    bool holds_lease;
    bool recovered; /* every watch has been compared since the last failure */
    char *problem;  /* why it cannot publish, or NULL; the caller frees it */
    int64_t due;    /* the monotonic time of the next cycle, unless the engine changes first */
} CycleOutcome;

/* Runs one cycle. `awaited` says for each FlushDepth whether a flush is waiting for it, and the
 * cycle then skips the pauses that would keep it waiting. */
CycleOutcome session_run_cycle(Session *session, const bool awaited[FLUSH_DEPTHS]);

/* Sets everything in `stats` but its `error`. */
void session_copy_stats(const Session *session, RedisStats *stats);
