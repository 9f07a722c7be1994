/* The thread that commits: by time, by memory, and when someone waits. */
#include "base/error.h"
#include "index/store/maintenance.h"
#include "index/store/merge.h"
#include "window/pipeline.h"

static bool apply_retention(Window *window, GError **error)
{
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    PruneReport report = {0};
    if (window->config.retain &&
        !store_prune(window->store, now - window->config.retain, &report, error))
        return false;
    if (report.segments)
        g_message("retention dropped %" G_GUINT64_FORMAT " stories in %zu months", report.stories,
                  report.months);
    return true;
}

bool pipeline_flush(Window *window, GError **error)
{
    return apply_retention(window, error) && store_commit(window->store, error);
}

/* Whether a flush is needed before its time. The caller holds the lock. */
static bool is_pressing(Window *window)
{
    const WindowStatistics *statistics = &window->statistics;
    bool awaited = window->wanted_durable > statistics->durable &&
                   window->wanted_durable <= statistics->visible;
    return awaited ||
           store_statistics(window->store).window_bytes >= window->config.memory / SHARE_FLUSH;
}

/* Pauses or resumes ingest, and takes `full`, which is NULL if the disk has space. The caller holds
 * the lock. */
static void note_space(Window *window, GError *full)
{
    if (full && !window->disk_full)
        g_warning("ingest is paused until there is space (`tidings prune` frees some): %s",
                  full->message);
    else if (!full && window->disk_full)
        g_message("there is space on the disk again: ingest goes on");
    g_clear_error(&window->disk_full);
    window->disk_full = full;
}

/* The caller holds the lock, which is released during the flush. A `leisurely` flush has time to
 * merge the unwritten segments first, so that each month gets one file. */
static void flush(Window *window, bool leisurely)
{
    WindowTicket covered = window->statistics.visible;
    window->rejects_due = NO_DEADLINE;
    pthread_mutex_unlock(&window->lock);
    GError *failure = NULL;
    bool flushed = (!leisurely || merger_sees_bulk(window->merger) ||
                    merge_each_month(window->store, MERGE_UNWRITTEN, &failure)) &&
                   pipeline_flush(window, &failure);
    if (!flushed && (failure->code != ERROR_DISK_FULL || window->config.one_shot))
        pipeline_fail(window, g_steal_pointer(&failure));
    merger_wake(window->merger, false);
    pthread_mutex_lock(&window->lock);
    if (flushed)
        window->statistics.durable = covered;
    if (flushed || failure)
        note_space(window, failure);
    window->flush_attempts++;
    pipeline_wake_all(window);
}

void *flusher_run(void *data)
{
    Window *window = data;
    int64_t interval = window->config.flush_every * G_TIME_SPAN_MILLISECOND;
    LOCK_GUARD(&window->lock);
    /* Retention applies from the start. */
    int64_t next = g_get_monotonic_time() + (window->config.retain ? 0 : interval);
    while (!window->stopping) {
        int64_t now = g_get_monotonic_time();
        int64_t due = MIN(next, window->rejects_due);
        bool pressing = !window->disk_full && is_pressing(window);
        if (!pressing && now < due) {
            condition_wait_until(&window->for_flusher, &window->lock, due);
            continue;
        }
        flush(window, !pressing && !window->disk_full);
        next = window->disk_full ? g_get_monotonic_time() + HOUSEKEEPING_INTERVAL : now + interval;
    }
    return NULL;
}
