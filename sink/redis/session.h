/* The work of the publisher's thread: it connects, gets the prefix, and then runs a schedule
 * (schedule.h) in each cycle. After a failure it starts again from the connection. One thread uses
 * a session. */
#pragma once

#include "sink/redis/schedule.h"

typedef struct Session Session;

/* Fails as redis_config_check does. `ownership` and `engine` must outlive the session. */
Session *session_new(const RedisConfig *config, Ownership *ownership, WatchEngine *engine,
                     GError **error);

/* Releases the lease, if the session holds it. */
void session_free(Session *session);

/* Runs one cycle. `awaited` says for each FlushDepth whether a flush is waiting for it, and the
 * cycle then skips the pauses that would keep it waiting. */
CycleOutcome session_run_cycle(Session *session, const bool awaited[FLUSH_DEPTHS]);

/* Sets everything in `stats` but its `error`. */
void session_copy_stats(const Session *session, RedisStats *stats);
