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

/* A batch on its way. Its worker, and then the sequencer, use it without the lock. */
typedef struct {
    WindowBatch batch; /* without `release` once its data is freed */
    WindowTicket ticket;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t rejected;
    Rejects rejects;
} Job;

void job_release_data(Job *job);
void job_free(void *data);

/* A record's arrival is its job's index in the round, then its own index in the job. */
enum {
    ARRIVAL_JOB_SHIFT = 32
};

typedef struct {
    GPtrArray *jobs;
    GPtrArray *sealed; /* of arrays of SealedSegment */
    unsigned members;  /* workers that have yet to seal */
    unsigned decoding; /* those of them that are busy with a job */
    size_t memory;
    int64_t first_taken;
    int64_t last_taken;
    bool live; /* one of its batches is */
    bool bulk; /* one with records is not */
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
    WindowTicket wanted_visible; /* the lowest that someone waits for */
    WindowTicket wanted_durable;
    int64_t rejects_due; /* when to flush for their sake, or NO_DEADLINE */
    uint64_t flush_attempts;
    WindowStatistics statistics;
    GError *disk_full; /* why intake is paused, or NULL */
    GError *failure;
    bool stopping; /* also after a failure */
};

/* The threads' bodies. Each takes the window. */
void *worker_run(void *data);
void *sequencer_run(void *data);
void *flusher_run(void *data);

/* Until it is set to NULL, shows `intercept` each record that a decode callback emits. One for
 * which it returns true goes no further. */
typedef bool (*RecordInterceptor)(void *context, const Record *record);
void output_intercept(WindowOutput *output, RecordInterceptor intercept, void *context);

/* With the lock: closes the open round if it is due. Returns when to ask again. */
int64_t pipeline_close_round_if_due(Window *window);

/* With the lock: whether the workers must wait for a flush or a merge. */
bool pipeline_is_throttled(Window *window);

/* With the lock. */
void pipeline_wake_all(Window *window);

/* Without the lock: stops the threads for good. Takes `failure`. */
void pipeline_fail(Window *window, GError *failure);

/* Without the lock: prunes what --retain no longer covers, and commits. */
bool pipeline_flush(Window *window, GError **error);

/* Adds a job that has become visible. */
void counts_add_job(WindowCounts *counts, const Job *job);
void tally_add_job(WindowTally *tally, const Job *job);
