/* Decides what the publisher writes in each cycle while it holds the lease, and how long it then
 * pauses. After a failure, free the schedule. One thread uses it. */
#pragma once

#include "sink/redis/publisher.h"
#include "sink/redis/writer.h"

/* The publisher commits at least this often, which renews the lease and detects an emptied Redis. A
 * standby checks the lease at the same interval. */
#define HEARTBEAT (500 * G_TIME_SPAN_MILLISECOND)

typedef struct Schedule Schedule;

/* The arguments must outlive the result. */
Schedule *schedule_new(RedisWriter *writer, WatchEngine *engine, const Ownership *ownership);
void schedule_free(Schedule *schedule);

/* Writes the saved alerts that Redis lacks. Call it once, before schedule_run. */
bool schedule_begin(Schedule *schedule, GError **error);

/* Does the work that is due. `awaited` is as in session_run_cycle. */
bool schedule_run(Schedule *schedule, const WatchStats *engine, const bool awaited[FLUSH_DEPTHS],
                  GError **error);

typedef struct {
    /* Whether the cycle ended with the engine's state published as far as each FlushDepth asks. */
    bool reached[FLUSH_DEPTHS];
    bool holds_lease;
    bool recovered; /* every watch has been compared since the last failure */
    char *problem;  /* why it cannot publish, or NULL; the caller frees it */
    int64_t due;    /* the monotonic time of the next cycle, unless the engine changes first */
} CycleOutcome;

/* Describes the state after a schedule_run that succeeded with the same arguments. */
CycleOutcome schedule_outcome(const Schedule *schedule, const WatchStats *engine,
                              const bool awaited[FLUSH_DEPTHS]);
