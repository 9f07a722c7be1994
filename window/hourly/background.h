/* Counts long deltas, such as the whole history of a new watch, away from the caller's thread.
 *
 * Jobs are counted in slices, and the next slice always goes to the job that has had the least time
 * so far. A job whose slice overruns moves to a second thread of low priority, where slices have no
 * deadline. A quick job therefore finishes almost as soon as it would without the slow ones. A
 * cancelled job stops within its slice. Very many jobs that begin together are first counted
 * together, on a third thread, and only the slow ones among them go on alone. One thread, the
 * owner's, calls these functions. */
#pragma once

#include "window/hourly/counting.h"

typedef struct Background Background;
typedef struct CountJob CountJob;

/* `on_done` is called on a background thread after each job that finishes. */
Background *background_start(Corpus corpus, void (*on_done)(void *context), void *context);

/* Stops the threads and frees it. Release every job first. */
void background_stop(Background *background);

/* The difference between two snapshots, together with the snapshots that keep it valid. */
typedef struct {
    Snapshot *before; /* NULL if every story of `after` is to be counted */
    Snapshot *after;
    GArray *delta; /* from delta_between */
} SnapshotChange;

/* Sets the tone model of the jobs that start from now on. Without one they use the built-in. */
void background_use_model(Background *background, ToneModel *model);

/* Starts to count `change`. The job takes its own references to everything that it needs. */
CountJob *background_count(Background *background, const CountSubject *subject,
                           const SnapshotChange *change);

/* Does the same for an array of CountSubject, and returns a new array with the job of each. */
GPtrArray *background_count_all(Background *background, const GPtrArray *subjects,
                                const SnapshotChange *change);

bool count_job_is_done(const CountJob *job);

const SnapshotChange *count_job_change(const CountJob *job);

/* Adds the counts of a job that is done to `sums`, or fails with the job's error. */
bool count_job_collect(const CountJob *job, HourSeries *sums, GError **error);

/* Gives up the owner's reference, and cancels the job if it is not done. */
void count_job_release(CountJob *job);
