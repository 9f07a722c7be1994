/* The one thread that applies rounds to the store, in order. */
#include "index/segment/builder.h"
#include "window/pipeline.h"

static void count_outcome(void *context, uint64_t arrival, Outcome outcome)
{
    const Round *round = context;
    Job *job = round->jobs->pdata[arrival >> ARRIVAL_JOB_SHIFT];
    uint32_t index = (uint32_t)arrival;
    if (job->outcomes[outcome]++ == 0 || index < job->first_records[outcome])
        job->first_records[outcome] = index;
}

static bool apply_round(Window *window, Round *round, GError **error)
{
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(SealedSegment));
    for (size_t i = 0; i < round->sealed->len; i++) {
        const GArray *sealed = round->sealed->pdata[i];
        g_array_append_vals(segments, sealed->data, sealed->len);
    }
    json_auto_t *positions = json_object();
    g_auto(Rejects) rejects = {0};
    for (size_t i = 0; i < round->jobs->len; i++) {
        Job *job = round->jobs->pdata[i];
        if (job->batch.positions)
            json_object_update(positions, job->batch.positions);
        rejects_append(&rejects, &job->rejects);
        rejects_clear(&job->rejects);
    }
    StoreRound whole = {segments, positions, &rejects, count_outcome, round};
    return store_apply(window->store, &whole, error);
}

/* A monitor logs the first outdated record and the first conflict. A command leaves that to its
 * summary. */
static void log_firsts(const WindowCounts *before, const WindowCounts *after)
{
    g_autofree char *outdated = before->outdated ? NULL : window_counts_explain_outdated(after);
    g_autofree char *conflict = before->conflicts ? NULL : window_counts_explain_conflict(after);
    if (outdated)
        g_message("%s", outdated);
    if (conflict)
        g_message("%s", conflict);
}

/* Counts an applied round, and wakes those who wait for it. The caller holds the lock. */
static void announce(Window *window, const Round *round)
{
    WindowCounts before = window->statistics.counts;
    for (size_t i = 0; i < round->jobs->len; i++) {
        const Job *job = round->jobs->pdata[i];
        counts_add_job(&window->statistics.counts, job);
        if (job->batch.tally)
            tally_add_job(job->batch.tally, job);
        if (job->rejected && !window->config.one_shot)
            window->rejects_due = MIN(window->rejects_due, round->last_taken + FLUSH_REJECTS_AFTER);
        window->statistics.visible = job->ticket;
    }
    if (!window->config.one_shot)
        log_firsts(&before, &window->statistics.counts);
    window->statistics.rounds++;
    window->statistics.building_bytes -= round->memory;
    pipeline_wake_all(window);
}

/* The caller holds the lock, which is released while the round is applied. */
static void finish_oldest(Window *window)
{
    Round *round = g_queue_peek_head(&window->closed);
    pthread_mutex_unlock(&window->lock);
    GError *failure = NULL;
    bool applied = apply_round(window, round, &failure);
    g_ptr_array_set_size(round->sealed, 0);
    if (applied)
        merger_wake(window->merger, round->bulk);
    else
        pipeline_fail(window, failure);
    pthread_mutex_lock(&window->lock);
    g_queue_pop_head(&window->closed);
    if (applied)
        announce(window, round);
    round_free(round);
}

void *sequencer_run(void *data)
{
    Window *window = data;
    LOCK_GUARD(&window->lock);
    while (!window->stopping) {
        int64_t deadline = pipeline_close_round_if_due(window);
        const Round *oldest = g_queue_peek_head(&window->closed);
        if (oldest && oldest->members == 0)
            finish_oldest(window);
        else
            condition_wait_until(&window->for_sequencer, &window->lock, deadline);
    }
    return NULL;
}
