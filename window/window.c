/* Opening and closing a window, and what its sources call. pipeline.h has the design. */
#include "window/window.h"

#include "base/error.h"
#include "index/store/limits.h"
#include "window/pipeline.h"

enum {
    QUEUE_JOBS_MAX = 4096 /* bounds batches that claim no memory */
};

#define LONGEST_WAIT_MS (INT64_C(1) << 40) /* 35 years: too short to overflow a deadline */

WindowConfig window_config_with_defaults(WindowConfig config)
{
    if (!config.threads)
        config.threads = core_count();
    config.threads = MIN(config.threads, LIMIT_THREADS);
    if (!config.memory)
        config.memory = MAX(DEFAULT_MEMORY, config.threads * DEFAULT_MEMORY_PER_THREAD);
    config.memory = MAX(config.memory, SHARE_FLUSH); /* no share may be 0 */
    if (!config.flush_every)
        config.flush_every = DEFAULT_FLUSH_EVERY / G_TIME_SPAN_MILLISECOND;
    config.flush_every = MIN(config.flush_every, LONGEST_WAIT_MS);
    if (!config.segment_cap)
        config.segment_cap = LIMIT_STORE_SEGMENTS;
    if (!config.quiet_after)
        config.quiet_after = MERGE_QUIET_AFTER / G_TIME_SPAN_MILLISECOND;
    return config;
}

void pipeline_wake_all(Window *window)
{
    pthread_cond_broadcast(&window->for_workers);
    pthread_cond_broadcast(&window->for_sequencer);
    pthread_cond_broadcast(&window->for_flusher);
    pthread_cond_broadcast(&window->for_sources);
}

static void on_merger_progress(void *data)
{
    Window *window = data;
    LOCK_GUARD(&window->lock);
    pipeline_wake_all(window);
}

static void start_thread(Window *window, const char *name, void *(*run)(void *data))
{
    pthread_t thread = thread_start(name, run, window);
    g_array_append_val(window->threads, thread);
}

static void start_threads(Window *window)
{
    window->merger = merger_start(&(MergerConfig){
        .store = window->store,
        .segment_cap = window->config.segment_cap,
        .unwritten_cap = window->config.memory / SHARE_UNWRITTEN,
        .quiet_after = window->config.quiet_after * G_TIME_SPAN_MILLISECOND,
        .only_needed = window->config.one_shot,
        .exclusive = window->config.one_shot && window->config.threads == 1,
        .progressed = on_merger_progress,
        .context = window,
    });
    for (unsigned i = 0; i < window->config.threads; i++)
        start_thread(window, "worker", worker_run);
    start_thread(window, "sequencer", sequencer_run);
    start_thread(window, "flusher", flusher_run);
}

Window *window_open(const WindowConfig *config, GError **error)
{
    WindowConfig settled = window_config_with_defaults(*config);
    settled.directory = NULL;
    Store *store = store_open(
        &(StoreConfig){config->directory, settled.memory, config->shared, config->leases}, error);
    if (!store)
        return NULL;
    Window *window = g_new(Window, 1);
    *window = (Window){
        .config = settled,
        .store = store,
        .threads = g_array_new(false, false, sizeof(pthread_t)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .for_workers = PTHREAD_COND_INITIALIZER,
        .for_sequencer = PTHREAD_COND_INITIALIZER,
        .for_flusher = PTHREAD_COND_INITIALIZER,
        .for_sources = PTHREAD_COND_INITIALIZER,
        .open = round_new(),
        .rejects_due = NO_DEADLINE,
    };
    start_threads(window);
    return window;
}

static void stop_threads(Window *window)
{
    pthread_mutex_lock(&window->lock);
    window->stopping = true;
    pipeline_wake_all(window);
    pthread_mutex_unlock(&window->lock);
    for (size_t i = 0; i < window->threads->len; i++)
        pthread_join(g_array_index(window->threads, pthread_t, i), NULL);
    merger_stop(window->merger);
}

static void window_free(Window *window)
{
    g_queue_clear_full(&window->queue, job_free);
    g_queue_clear_full(&window->closed, round_free);
    round_free(window->open);
    store_free(window->store);
    g_array_unref(window->threads);
    g_clear_error(&window->disk_full);
    g_clear_error(&window->failure);
    g_free(window);
}

bool window_close(Window *window, GError **error)
{
    bool durable = window_wait_durable(window, window_submitted(window), WINDOW_FOREVER, error);
    stop_threads(window);
    /* Only finished merges are left, and no story depends on them. */
    g_autoptr(GError) failure = NULL;
    if (durable && !pipeline_flush(window, &failure))
        g_warning("%s", failure->message);
    window_free(window);
    return durable;
}

void window_abandon(Window *window)
{
    stop_threads(window);
    window_free(window);
}

Store *window_store(Window *window)
{
    return window->store;
}

void pipeline_fail(Window *window, GError *failure)
{
    pthread_mutex_lock(&window->lock);
    bool first = !window->failure;
    if (first)
        window->failure = failure;
    window->stopping = true;
    pipeline_wake_all(window);
    pthread_mutex_unlock(&window->lock);
    if (!first)
        g_error_free(failure);
    else if (window->config.on_failure)
        window->config.on_failure(failure, window->config.context);
}

/* Returns true if `problem` is NULL, and otherwise fails with a copy of it. */
static bool is_absent(const GError *problem, GError **error)
{
    if (problem)
        g_propagate_error(error, g_error_copy(problem));
    return !problem;
}

bool window_is_healthy(Window *window, GError **error)
{
    LOCK_GUARD(&window->lock);
    return is_absent(window->failure, error);
}

int64_t window_deadline_after(int64_t timeout)
{
    if (timeout < 0 || timeout > LONGEST_WAIT_MS)
        return NO_DEADLINE;
    return g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
}

static bool has_room(const Window *window)
{
    return !window->disk_full && window->queue.length < QUEUE_JOBS_MAX &&
           (window->queue.length < window->config.threads ||
            window->statistics.queued_bytes < window->config.memory / SHARE_QUEUE);
}

/* Whether the disk has proved to be full since `attempts` was read, and not only before. */
static bool is_still_full(const Window *window, uint64_t attempts, GError **error)
{
    return window->flush_attempts > attempts && !is_absent(window->disk_full, error);
}

WindowAnswer window_submit(Window *window, const WindowBatch *batch, int64_t timeout,
                           WindowTicket *ticket, GError **error)
{
    int64_t deadline = window_deadline_after(timeout);
    LOCK_GUARD(&window->lock);
    for (uint64_t attempts = window->flush_attempts; !window->failure && !has_room(window);) {
        if (deadline == NO_DEADLINE && is_still_full(window, attempts, error))
            return WINDOW_FAILED;
        if (g_get_monotonic_time() >= deadline)
            return WINDOW_BUSY;
        condition_wait_until(&window->for_sources, &window->lock, deadline);
    }
    if (!is_absent(window->failure, error))
        return WINDOW_FAILED;
    Job *job = g_new(Job, 1);
    *job = (Job){.batch = *batch, .ticket = ++window->statistics.submitted};
    window_tally_ref(batch->tally);
    g_queue_push_tail(&window->queue, job);
    window->statistics.queued_bytes += batch->bytes;
    pthread_cond_broadcast(&window->for_workers);
    if (ticket)
        *ticket = job->ticket;
    return WINDOW_ACCEPTED;
}

WindowTicket window_submitted(Window *window)
{
    LOCK_GUARD(&window->lock);
    return window->statistics.submitted;
}

/* Keeps `*wanted` at the lowest ticket that is awaited, so that later waiters delay no earlier one.
 * Returns whether it has changed. */
static bool ask_for(WindowTicket *wanted, WindowTicket reached, WindowTicket ticket)
{
    bool lowest = ticket > reached && (*wanted <= reached || ticket < *wanted);
    if (lowest)
        *wanted = ticket;
    return lowest;
}

static bool wait_for(Window *window, WindowTicket ticket, bool durable, int64_t timeout,
                     GError **error)
{
    int64_t deadline = window_deadline_after(timeout);
    LOCK_GUARD(&window->lock);
    const WindowStatistics *reached = &window->statistics;
    uint64_t attempts = window->flush_attempts;
    while (is_absent(window->failure, error)) {
        if ((durable ? reached->durable : reached->visible) >= ticket)
            return true;
        if (is_still_full(window, attempts, error))
            return false;
        if (ask_for(&window->wanted_visible, reached->visible, ticket))
            pthread_cond_signal(&window->for_sequencer);
        if (durable && ask_for(&window->wanted_durable, reached->durable, ticket))
            pthread_cond_signal(&window->for_flusher);
        if (g_get_monotonic_time() >= deadline) {
            g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "the records are not %s yet",
                        durable ? "on disk" : "indexed");
            return false;
        }
        condition_wait_until(&window->for_sources, &window->lock, deadline);
    }
    return false;
}

bool window_wait_visible(Window *window, WindowTicket ticket, int64_t timeout, GError **error)
{
    return wait_for(window, ticket, false, timeout, error);
}

bool window_wait_durable(Window *window, WindowTicket ticket, int64_t timeout, GError **error)
{
    return wait_for(window, ticket, true, timeout, error);
}

WindowStatistics window_statistics(Window *window)
{
    LOCK_GUARD(&window->lock);
    WindowStatistics statistics = window->statistics;
    statistics.disk_full = window->disk_full != NULL;
    statistics.throttled = pipeline_is_throttled(window);
    return statistics;
}
