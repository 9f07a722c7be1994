/* Jobs and rounds, and when a round ends. */
#include "window/pipeline.h"

void job_add_origin(Job *job, RecordOrigin origin)
{
    const char *name = origin.name ?: "record ";
    if (!job->origin_names || strcmp(job->origin_names->data, name) != 0)
        job->origin_names = g_slist_prepend(job->origin_names, g_strdup(name));
    BUFFER_PUSH(&job->origins, RecordOrigin,
                (RecordOrigin){job->origin_names->data, origin.number});
}

void job_release_data(Job *job)
{
    if (job->batch.release)
        job->batch.release(job->batch.data);
    job->batch.release = NULL;
}

void job_free(void *data)
{
    Job *job = data;
    job_release_data(job);
    json_decref(job->batch.positions);
    window_tally_unref(job->batch.tally);
    rejects_clear(&job->rejects);
    buffer_clear(&job->origins);
    g_slist_free_full(job->origin_names, g_free);
    g_free(job);
}

Round *round_new(void)
{
    Round *round = g_new0(Round, 1);
    round->jobs = g_ptr_array_new_with_free_func(job_free);
    round->sealed = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return round;
}

void round_free(void *data)
{
    Round *round = data;
    g_ptr_array_unref(round->jobs);
    g_ptr_array_unref(round->sealed);
    g_free(round);
}

static bool is_awaited(const Window *window, const Round *round)
{
    const Job *first = round->jobs->pdata[0];
    return window->wanted_visible >= first->ticket &&
           window->wanted_visible < first->ticket + round->jobs->len;
}

/* Rounds are short while live input is kept up with, and otherwise as large as memory allows, so
 * that a backlog is sealed once and written without a merge. */
static int64_t due_time(const Window *window, const Round *round)
{
    if (round->jobs->len == 0)
        return NO_DEADLINE;
    if (round->memory >= window->config.memory / SHARE_ROUND || is_awaited(window, round))
        return 0;
    int64_t due = round->first_taken + window->config.flush_every * G_TIME_SPAN_MILLISECOND;
    if (window->config.one_shot && !round->live)
        return due;
    due = MIN(due, round->first_taken + (round->live ? ROUND_LIVE_AGE : ROUND_BULK_AGE));
    if (window->queue.length)
        return due;
    if (!round->live)
        return MIN(due, round->last_taken + ROUND_BULK_PAUSE);
    /* Live batches beside a backfill must not cut it into many small segments. */
    return round->bulk && round->decoding ? due
                                          : MIN(due, window->last_closed + ROUND_LIVE_INTERVAL);
}

int64_t pipeline_close_round_if_due(Window *window)
{
    int64_t now = g_get_monotonic_time();
    int64_t due = due_time(window, window->open);
    if (now < due)
        return due;
    g_queue_push_tail(&window->closed, window->open);
    window->open = round_new();
    window->last_closed = now;
    pthread_cond_broadcast(&window->for_workers);
    return NO_DEADLINE;
}
