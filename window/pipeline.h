/* The inside of a Window, for its threads: worker.c, sequencer.c and flusher.c.
 *
 * Workers take jobs in order and add them to the open round. Once a round is closed, each worker
 * that took part seals its builder, and may then join the next. The sequencer applies closed rounds
 * in order, so however the jobs finish, only a contiguous prefix of them is ever visible.
 *
 * One lock guards it all. Times are monotonic microseconds. */
#pragma once

#include "base/threads.h"
#include "window/limits.h"
#include "window/merger.h"
#include "window/window.h"

/* A batch that has been submitted. Its worker, and then the sequencer, use it without the lock. */
typedef struct {
    WindowBatch batch; /* its `release` is NULL once its data is freed */
    WindowTicket ticket;
    uint64_t outcomes[OUTCOME_COUNT];
    uint32_t first_records[OUTCOME_COUNT]; /* the index of the first record with each outcome */
    Buffer origins;                        /* of RecordOrigin, for each record */
    GSList *origin_names;                  /* the names in `origins`, latest first */
    uint64_t rejected;
    Rejects rejects;
} Job;

void job_add_origin(Job *job, RecordOrigin origin);
void job_release_data(Job *job);
void job_free(void *data);

/* A record's arrival number orders it within a round. The high bits are its job's index in the
 * round, and the low bits its own index in the job. */
enum {
    ARRIVAL_JOB_SHIFT = 32
};

/* Consecutive jobs that become visible together, in one snapshot. */
typedef struct {
    GPtrArray *jobs;
    GPtrArray *sealed; /* of arrays of SealedSegment */
    unsigned members;  /* workers that have yet to seal */
    unsigned decoding; /* those of them that are busy with a job */
    size_t memory;
    int64_t first_taken;
    int64_t last_taken;
    bool live; /* it has a live batch */
    bool bulk; /* it has a batch of records that is not live */
} Round;

Round *round_new(void);
void round_free(void *data);

struct Window {
    WindowConfig config; /* with the defaults filled in, and no directory */
    Store *store;
    Merger *merger;
    GArray *threads; /* of pthread_t */

    pthread_mutex_t lock;
    pthread_cond_t for_workers;
    pthread_cond_t for_sequencer;
    pthread_cond_t for_flusher;
    pthread_cond_t for_sources;
    GQueue queue; /* of Job */
    Round *open;
    GQueue closed; /* of Round, oldest first */
    int64_t last_closed;
    WindowTicket wanted_visible; /* the lowest ticket that someone waits to see */
    WindowTicket wanted_durable; /* the lowest ticket that someone waits to have on disk */
    int64_t rejects_due;         /* when new rejects must be flushed, or NO_DEADLINE */
    uint64_t flush_attempts;
    WindowStatistics statistics;
    GError *disk_full; /* why ingest is paused, or NULL */
    GError *failure;
    bool stopping; /* a failure sets it too */
};

/* The threads' bodies. Each takes the window. */
void *worker_run(void *data);
void *sequencer_run(void *data);
void *flusher_run(void *data);

/* Until it is set to NULL, shows `intercept` each record that a decode callback emits. One for
 * which it returns true goes no further. */
typedef bool (*RecordInterceptor)(void *context, const Record *record);
void output_intercept(WindowOutput *output, RecordInterceptor intercept, void *context);

/* Closes the open round if it is due, and returns when to ask again. The caller holds the lock. */
int64_t pipeline_close_round_if_due(Window *window);

/* Whether the workers must wait for a flush or a merge. The caller holds the lock. */
bool pipeline_is_throttled(Window *window);

/* Wakes every thread that waits on the window. The caller holds the lock. */
void pipeline_wake_all(Window *window);

/* Stops the threads for good, and takes `failure`. The caller does not hold the lock. */
void pipeline_fail(Window *window, GError *failure);

/* Prunes what --retain no longer covers, and commits. The caller does not hold the lock. */
bool pipeline_flush(Window *window, GError **error);

/* Each adds the outcomes of a job that has become visible. */
void counts_add_job(WindowCounts *counts, const Job *job);
void tally_add_job(WindowTally *tally, const Job *job);
