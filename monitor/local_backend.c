/* The backend of one data directory. A running monitor opens its window at once. A single command
 * reads the committed files without a lock, and opens the window only when it has to write. */
#include "base/error.h"
#include "base/threads.h"
#include "index/store/reader.h"
#include "monitor/backend.h"

typedef struct {
    Backend base;
    const StorageConfig *storage;
    const RunningConfig *running; /* NULL for a single command */
    Window *window;
    StoreView *view; /* the committed files; always NULL while there is a window */

    pthread_mutex_t lock; /* Guards backlog_was_read and backlog_end. */
    bool backlog_was_read;
    WindowTicket backlog_end; /* covers everything that waited in the sources at the start */
} LocalBackend;

static LocalBackend *local_of(Backend *backend)
{
    return (LocalBackend *)backend;
}

static bool open_window(LocalBackend *local, GError **error)
{
    if (local->window)
        return true;
    if (cluster_metadata_covers(local->storage->directory))
        return FAIL(error, ERROR_USAGE,
                    "%s is one shard of a cluster; give the folder above it as --data",
                    local->storage->directory);
    g_clear_pointer(&local->view, store_view_free);
    WindowConfig config = backend_window_config(local->storage, local->running);
    g_autoptr(GError) cause = NULL;
    local->window = window_open(&config, &cause);
    local->base.was_locked = g_error_matches(cause, TIDINGS_ERROR, ERROR_UNAVAILABLE);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return local->window != NULL;
}

static bool open_view(LocalBackend *local, GError **error)
{
    if (!local->view && backend_check_directory(local->storage->directory, error))
        local->view = store_read(local->storage->directory, INT64_MIN, INT64_MAX, error);
    return local->view != NULL;
}

static Snapshot *local_initial_snapshot(Backend *backend, GError **error)
{
    LocalBackend *local = local_of(backend);
    if (local->window)
        return store_snapshot(window_store(local->window));
    return open_view(local, error) ? snapshot_ref(local->view->snapshot) : NULL;
}

static Snapshot *local_snapshot(Backend *backend, G_GNUC_UNUSED int64_t deadline, GError **error)
{
    return local_initial_snapshot(backend, error);
}

static Corpus local_corpus(Backend *backend)
{
    LocalBackend *local = local_of(backend);
    if (local->window)
        return store_corpus(window_store(local->window));
    return open_view(local, NULL) ? local->view->corpus : CORPUS_UNDECIDED;
}

static json_t *local_reject_counts(Backend *backend)
{
    LocalBackend *local = local_of(backend);
    return local->window ? store_reject_counts(window_store(local->window))
                         : json_deep_copy(local->view->reject_counts);
}

static bool local_set_corpus(Backend *backend, Corpus corpus, GError **error)
{
    LocalBackend *local = local_of(backend);
    return open_window(local, error) &&
           store_set_corpus(window_store(local->window), corpus, error);
}

static Writer *local_writer(Backend *backend)
{
    return window_writer_new(local_of(backend)->window);
}

static bool local_maintain(Backend *backend, const MaintenanceRequest *request,
                           MaintenanceReport *report, GError **error)
{
    LocalBackend *local = local_of(backend);
    /* Opening a window would turn any folder into a data directory, so check that it is one. */
    if (!local->window && !(open_view(local, error) && open_window(local, error)))
        return false;
    return store_maintain(window_store(local->window), local->storage->directory, request, report,
                          error);
}

static CheckReport *local_check(Backend *backend, bool repair, GError **error)
{
    LocalBackend *local = local_of(backend);
    if (!repair)
        return store_check(local->storage->directory, error);
    if (local->window)
        return store_repair(local->storage->directory, window_store(local->window), error);
    g_clear_pointer(&local->view, store_view_free);
    return store_repair(local->storage->directory, NULL, error);
}

static void local_follow(Backend *backend, StoreFollower follower, void *context)
{
    store_follow(window_store(local_of(backend)->window), follower, context);
}

/* The store calls its follower as part of each change, so nothing is ever outstanding. */
static bool local_refresh(G_GNUC_UNUSED Backend *backend, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool local_prepare_final_publish(Backend *backend, bool *publish, GError **error)
{
    LocalBackend *local = local_of(backend);
    *publish = true;
    /* Another process may have committed since the view was read. */
    g_clear_pointer(&local->view, store_view_free);
    return !local->window || window_wait_durable(local->window, window_submitted(local->window),
                                                 WINDOW_FOREVER, error);
}

static SourceProgress local_progress(Backend *backend, SourceProgress read)
{
    LocalBackend *local = local_of(backend);
    LOCK_GUARD(&local->lock);
    if (read.caught_up && !local->backlog_was_read) {
        local->backlog_was_read = true;
        local->backlog_end = window_submitted(local->window);
    }
    bool visible =
        local->backlog_was_read && window_statistics(local->window).visible >= local->backlog_end;
    return (SourceProgress){.lag = read.lag, .caught_up = visible};
}

static BackendStatus local_status(Backend *backend, SourceProgress read)
{
    Window *window = local_of(backend)->window;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Snapshot) snapshot = store_snapshot(window_store(window));
    return (BackendStatus){
        .damage = snapshot_damage(snapshot),
        .window = window_statistics(window),
        .store = store_statistics(window_store(window)),
        .progress = local_progress(backend, read),
        .failure = window_is_healthy(window, &failure) ? NULL : g_strdup(failure->message),
    };
}

static bool local_close(Backend *backend, GError **error)
{
    LocalBackend *local = local_of(backend);
    bool closed = !local->window || window_close(local->window, error);
    g_clear_pointer(&local->view, store_view_free);
    pthread_mutex_destroy(&local->lock);
    g_free(local);
    return closed;
}

static const BackendMethods local_methods = {
    .snapshot = local_snapshot,
    .sharded_snapshot = local_snapshot,
    .initial_snapshot = local_initial_snapshot,
    .corpus = local_corpus,
    .reject_counts = local_reject_counts,
    .set_corpus = local_set_corpus,
    .writer = local_writer,
    .maintain = local_maintain,
    .check = local_check,
    .follow = local_follow,
    .refresh = local_refresh,
    .prepare_final_publish = local_prepare_final_publish,
    .progress = local_progress,
    .status = local_status,
    .close = local_close,
};

Backend *local_backend_open(const StorageConfig *storage, const RunningConfig *running,
                            GError **error)
{
    LocalBackend *local = g_new(LocalBackend, 1);
    *local = (LocalBackend){
        .base = {.methods = &local_methods},
        .storage = storage,
        .running = running,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!running || open_window(local, error))
        return &local->base;
    local_close(&local->base, NULL);
    return NULL;
}

Window *local_backend_window(Backend *backend)
{
    g_assert(backend->methods == &local_methods);
    return local_of(backend)->window;
}
