#include "window/pipeline.h"

#include <stdatomic.h>

struct WindowTally {
    atomic_size_t references;
    pthread_mutex_t lock;
    WindowCounts counts;
};

WindowTally *window_tally_new(void)
{
    WindowTally *tally = g_new(WindowTally, 1);
    *tally = (WindowTally){.references = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return tally;
}

WindowTally *window_tally_ref(WindowTally *tally)
{
    if (tally)
        atomic_fetch_add(&tally->references, 1);
    return tally;
}

void window_tally_unref(WindowTally *tally)
{
    if (tally && atomic_fetch_sub(&tally->references, 1) == 1)
        g_free(tally);
}

WindowCounts window_tally_read(WindowTally *tally)
{
    LOCK_GUARD(&tally->lock);
    return tally->counts;
}

void window_counts_add(WindowCounts *sum, const WindowCounts *more)
{
    sum->read += more->read;
    sum->added += more->added;
    sum->replaced += more->replaced;
    sum->unchanged += more->unchanged;
    sum->deleted += more->deleted;
    sum->rejected += more->rejected;
    sum->bytes += more->bytes;
}

void counts_add_job(WindowCounts *counts, const Job *job)
{
    counts->added += job->outcomes[OUTCOME_ADDED];
    counts->replaced += job->outcomes[OUTCOME_REPLACED];
    counts->unchanged += job->outcomes[OUTCOME_UNCHANGED];
    counts->deleted += job->outcomes[OUTCOME_DELETED];
    counts->rejected += job->rejected;
    counts->bytes += job->batch.bytes;
    counts->read =
        counts->added + counts->replaced + counts->unchanged + counts->deleted + counts->rejected;
}

void tally_add_job(WindowTally *tally, const Job *job)
{
    LOCK_GUARD(&tally->lock);
    counts_add_job(&tally->counts, job);
}
