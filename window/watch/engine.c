#include "index/store/lexicons.h"
#include "window/watch/backfill_pause.h"
#include "window/watch/limits.h"
#include "window/watch/shard_reports.h"
#include "window/watch/shared_list.h"
#include "window/watch/state.h"

/* When idle, the thread checks the source's progress and the watch list this often. */
#define IDLE_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

/* A node that waits for its shards first asks again after this long, and doubles that up to
 * IDLE_INTERVAL. */
#define FIRST_POLL G_TIME_SPAN_MILLISECOND

#define RETRY_INTERVAL (10 * G_TIME_SPAN_SECOND)

/* After a pass the thread pauses for this multiple of the time that the pass took, up to PAUSE_MAX.
 * The pause is negligible with a hundred watches. With ten thousand, it lets small segments merge
 * before they are searched, and leaves the processor to ingest. */
enum {
    PAUSE_FACTOR = 3
};
#define PAUSE_MAX (400 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    WatchWake wake;
    void *context;
} Subscriber;

/* What the thread carries from one pass to the next. */
typedef struct {
    uint64_t syncs_requested;
    uint64_t announced; /* the last generation that subscribers were woken for */
    int64_t pause_until;
    int64_t poll_interval;
    BackfillPause backfill;
} LoopState;

/* No offer tells a node that a shard has finished counting, or is back, so it keeps asking. */
static bool awaits_shards(const WatchEngine *engine)
{
    return engine->config.shards && (!engine->intact || engine->stats.loading ||
                                     engine->shard_failure || engine->lacks_stories);
}

/* When the next pass may begin. The caller holds the lock. */
static int64_t earliest_pass(const WatchEngine *engine, LoopState *loop)
{
    if (!engine->offered)
        return loop->pause_until;
    const WaitingOffer offer = {count_live_stories(engine->offered), engine->watches->len,
                                engine->offered_at};
    int64_t resumes = backfill_pause_until(&loop->backfill, offer, g_get_monotonic_time());
    return MAX(loop->pause_until, resumes);
}

static void wait_for_work(WatchEngine *engine, LoopState *loop)
{
    bool awaits = awaits_shards(engine);
    loop->poll_interval = awaits ? CLAMP(2 * loop->poll_interval, FIRST_POLL, IDLE_INTERVAL) : 0;
    int64_t idle_until = MAX(
        g_get_monotonic_time() + (awaits ? loop->poll_interval : IDLE_INTERVAL), loop->pause_until);
    LOCK_GUARD(&engine->lock);
    while (engine->syncs_requested == loop->syncs_requested && !atomic_load(&engine->stopping)) {
        int64_t until =
            engine->offered || engine->has_finished_jobs ? earliest_pass(engine, loop) : idle_until;
        if (g_get_monotonic_time() >= until)
            return;
        condition_wait_until(&engine->changed, &engine->lock, until);
    }
}

static GPtrArray *read_list(const WatchEngineConfig *config, bool forced, GError **error)
{
    return config->shared_list ? shared_watch_list_read(config->shared_list, forced, error)
                               : watch_list_read(config->directory, error);
}

/* Gives the engine the watches that read_list returned, and releases them. */
static void adopt_list(WatchEngine *engine, GPtrArray *watches)
{
    engine_set_watches(engine, watches);
    if (engine->config.shared_list)
        shared_watch_list_release(engine->config.shared_list, watches);
    else
        g_ptr_array_unref(watches);
}

/* Reads the watch list again if it has changed or `forced` is set, and returns whether it did. */
static bool follow_list(WatchEngine *engine, bool forced)
{
    uint64_t stamp = watch_list_stamp(engine->directory);
    if (!forced && stamp == engine->list_stamp)
        return false;
    engine->list_stamp = stamp;
    GError *failure = NULL;
    GPtrArray *watches = read_list(&engine->config, forced, &failure);
    if (watches)
        adopt_list(engine, watches);
    else
        ENGINE_WARN(engine, "the watches stay as they were: %s", failure->message);
    LOCK_GUARD(&engine->lock);
    g_clear_error(&engine->list_failure);
    engine->list_failure = failure;
    return true;
}

static void use_model(WatchEngine *engine, ToneModel *model)
{
    query_context_use_model(engine->query_context, model);
    background_use_model(engine->background, model);
}

/* Counts every history again if the lexicons now give other scores, and returns whether they do. */
static bool follow_lexicons(WatchEngine *engine)
{
    uint64_t stamp = lexicons_stamp(engine->directory);
    if (stamp == engine->lexicons_stamp)
        return false;
    engine->lexicons_stamp = stamp;
    g_autoptr(GError) failure = NULL;
    g_autoptr(ToneModel) model = lexicons_directory_model(engine->directory, &failure);
    if (!model)
        ENGINE_WARN(engine, "the watches keep the lexicons that they had: %s", failure->message);
    if (!model || tone_model_identity(model) ==
                      tone_model_identity(query_context_tone_model(engine->query_context)))
        return false;
    use_model(engine, model);
    advance_start_over(engine);
    for (guint i = 0; i < engine->watches->len; i++)
        live_alerts_configure(engine, engine->watches->pdata[i]);
    return true;
}

void engine_wake_subscribers(WatchEngine *engine)
{
    LOCK_GUARD(&engine->subscribers_lock);
    for (guint i = 0; i < engine->subscribers->len; i++) {
        const Subscriber *subscriber = &g_array_index(engine->subscribers, Subscriber, i);
        subscriber->wake(subscriber->context);
    }
}

static void finish_pass(WatchEngine *engine, LoopState *loop, SourceProgress progress,
                        int64_t started)
{
    WatchStats *stats = &engine->stats;
    int64_t now = g_get_monotonic_time();
    loop->pause_until = now + MIN((now - started) * PAUSE_FACTOR, PAUSE_MAX);
    loop->backfill = (BackfillPause){.stories = stats->stories};
    pthread_mutex_lock(&engine->lock);
    bool changed = stats->generation != loop->announced || stats->progress.lag != progress.lag ||
                   stats->progress.caught_up != progress.caught_up;
    loop->announced = stats->generation;
    stats->progress = progress;
    stats->pass_seconds += (double)(now - started) / G_TIME_SPAN_SECOND;
    engine->working_since = 0;
    engine->syncs_done = loop->syncs_requested;
    broadcast_and_unlock(&engine->changed, &engine->lock);
    if (changed)
        engine_wake_subscribers(engine);
}

static void raise_alerts(WatchEngine *engine)
{
    bool is_testing = false;
    bool leads = saved_alerts_follow(engine);
    if (engine->config.shards && engine->live && !engine->shard_failure)
        live_alerts_keep_stories(engine);
    if (leads && engine->live && engine->config.raises_alerts) {
        is_testing = live_alerts_raise(engine) || engine->lacks_stories;
        saved_alerts_flush(engine);
    }
    g_clear_pointer(&engine->fetched, snapshot_unref);
    LOCK_GUARD(&engine->lock);
    engine->is_testing = is_testing;
    engine->stats.is_live = engine->live;
}

/* Updates the sums if anything has changed. Takes `offered`, which may be NULL. */
static void update_sums(WatchEngine *engine, Snapshot *offered, bool must_sync)
{
    g_autoptr(Snapshot) next = offered;
    pthread_mutex_lock(&engine->lock);
    bool has_finished_jobs = engine->has_finished_jobs;
    engine->has_finished_jobs = false;
    pthread_mutex_unlock(&engine->lock);
    bool relisted = follow_list(engine, must_sync);
    bool rescoring = follow_lexicons(engine);
    int64_t now = g_get_monotonic_time();
    bool retrying = engine->stats.failed && (must_sync || now >= engine->retry_at);
    if (retrying) {
        advance_retry(engine);
        engine->retry_at = now + RETRY_INTERVAL;
    }
    bool has_changed = next || relisted || rescoring || retrying || has_finished_jobs;
    if (engine->config.shards && (has_changed || awaits_shards(engine)))
        advance_with_shards(engine, must_sync);
    else if (has_changed)
        advance_to(engine, snapshot_ref(next ? next : engine->snapshot));
}

void engine_count(WatchEngine *engine, Snapshot *snapshot, bool must_sync)
{
    bool is_new = snapshot != engine->snapshot || !engine->intact;
    update_sums(engine, is_new ? snapshot_ref(snapshot) : NULL, must_sync);
}

static void run_pass(WatchEngine *engine, LoopState *loop)
{
    /* Progress is read before the snapshot is taken, so it never reports more than the rows
     * hold. */
    SourceProgress progress = engine->config.progress
                                  ? engine->config.progress(engine->config.context)
                                  : (SourceProgress){.caught_up = true};
    int64_t started = g_get_monotonic_time();
    pthread_mutex_lock(&engine->lock);
    Snapshot *next = g_steal_pointer(&engine->offered);
    engine->working_since = next ? engine->offered_at : 0;
    engine->stats.passes += next != NULL;
    bool must_sync = engine->syncs_requested != loop->syncs_requested;
    loop->syncs_requested = engine->syncs_requested;
    pthread_mutex_unlock(&engine->lock);

    update_sums(engine, next, must_sync);
    progress.caught_up &= !engine->shard_failure;
    engine->live |= progress.caught_up;
    raise_alerts(engine);
    finish_pass(engine, loop, progress, started);
}

static void *run(void *argument)
{
    WatchEngine *engine = argument;
    LoopState loop = {0};
    /* The histories are counted in the first snapshot, so that all later stories are tested for
     * alerts. */
    if (!engine->config.shards)
        advance_to(engine, snapshot_ref(engine->snapshot));
    while (!atomic_load(&engine->stopping)) {
        run_pass(engine, &loop);
        wait_for_work(engine, &loop);
    }
    return NULL;
}

void engine_note_finished_job(void *context)
{
    WatchEngine *engine = context;
    LOCK_GUARD(&engine->lock);
    if (!engine->has_finished_jobs)
        pthread_cond_broadcast(&engine->changed);
    engine->has_finished_jobs = true;
}

static WatchEngine *engine_new(bool only_counts, const WatchEngineConfig *config,
                               Snapshot *snapshot, GError **error)
{
    Retention retention;
    if (!retention_open(&retention, config->directory, config->retain, error))
        return NULL;
    uint64_t model_stamp = lexicons_stamp(config->directory);
    g_autoptr(ToneModel) model = lexicons_directory_model(config->directory, error);
    if (!model)
        return NULL;
    uint64_t stamp = watch_list_stamp(config->directory);
    GPtrArray *watches = read_list(config, false, error);
    if (!watches)
        return NULL;
    WatchEngine *engine = g_new0(WatchEngine, 1);
    engine->config = *config;
    engine->config.directory = engine->directory = g_strdup(config->directory);
    if (!config->delta_time_limit)
        engine->config.delta_time_limit = LIMIT_DELTA_TIME;
    engine->only_counts = only_counts;
    engine->cursors = config->shards ? g_new0(ShardCursor, config->shards->count) : NULL;
    engine->retention = retention;
    engine->list_stamp = stamp;
    engine->query_context = query_context_new();
    query_context_set_deadline(engine->query_context, 0, &engine->stopping);
    counting_init(&engine->counting, engine->query_context, config->corpus);
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->changed, NULL);
    pthread_mutex_init(&engine->subscribers_lock, NULL);
    engine->subscribers = g_array_new(FALSE, FALSE, sizeof(Subscriber));
    engine->snapshot = snapshot_ref(snapshot);
    engine->background = background_start(config->corpus, engine_note_finished_job, engine);
    engine->lexicons_stamp = model_stamp;
    use_model(engine, model);
    engine->all_stories.subject = (CountSubject){.from = HOUR_NO_START, .to = HOUR_NO_END};
    engine->filter_list = g_ptr_array_new();
    engine->counters = g_ptr_array_new();
    engine->watches = g_ptr_array_new();
    engine->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    engine->alerts = alert_array_new();
    engine->unsaved_alerts = alert_array_new();
    engine->live = !config->progress || live_alerts_resume(engine, snapshot);
    if (!only_counts)
        saved_alerts_load(engine);
    adopt_list(engine, watches);
    return engine;
}

WatchEngine *engine_new_counter(const WatchEngineConfig *config, Snapshot *snapshot, GError **error)
{
    return engine_new(true, config, snapshot, error);
}

WatchEngine *watch_engine_start(const WatchEngineConfig *config, Snapshot *snapshot, GError **error)
{
    WatchEngine *engine = engine_new(false, config, snapshot, error);
    if (engine)
        engine->thread = thread_start("watches", run, engine);
    return engine;
}

void watch_engine_stop(WatchEngine *engine)
{
    if (!engine)
        return;
    pthread_mutex_lock(&engine->lock);
    atomic_store(&engine->stopping, true);
    broadcast_and_unlock(&engine->changed, &engine->lock);
    if (!engine->only_counts)
        pthread_join(engine->thread, NULL);

    engine_set_watches(engine, &(const GPtrArray){0});
    background_stop(engine->background);
    g_ptr_array_unref(engine->filter_list);
    g_ptr_array_unref(engine->watches);
    g_ptr_array_unref(engine->counters);
    g_hash_table_unref(engine->by_name);
    g_hash_table_unref(engine->filters);
    g_ptr_array_unref(engine->alerts);
    g_ptr_array_unref(engine->unsaved_alerts);
    json_decref(engine->memories);
    g_array_unref(engine->subscribers);
    counter_clear(&engine->all_stories);
    counting_clear(&engine->counting);
    query_context_free(engine->query_context);
    snapshot_unref(engine->snapshot);
    snapshot_unref(engine->intact);
    buffer_clear(&engine->lost);
    g_clear_pointer(&engine->offered, snapshot_unref);
    g_clear_error(&engine->list_failure);
    g_clear_error(&engine->shard_failure);
    g_free(engine->cursors);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    pthread_mutex_destroy(&engine->subscribers_lock);
    g_free(engine->directory);
    g_free(engine);
}

void watch_engine_offer(WatchEngine *engine, Snapshot *snapshot)
{
    pthread_mutex_lock(&engine->lock);
    G_GNUC_UNUSED g_autoptr(Snapshot) skipped = engine->offered;
    if (!engine->offered)
        engine->offered_at = g_get_monotonic_time();
    engine->offered = snapshot_ref(snapshot);
    broadcast_and_unlock(&engine->changed, &engine->lock);
}

Snapshot *watch_engine_snapshot(WatchEngine *engine, Corpus *corpus)
{
    *corpus = engine->config.corpus;
    LOCK_GUARD(&engine->lock);
    return snapshot_ref(engine->snapshot);
}

void watch_engine_subscribe(WatchEngine *engine, WatchWake wake, void *context)
{
    const Subscriber subscriber = {wake, context};
    LOCK_GUARD(&engine->subscribers_lock);
    g_array_append_val(engine->subscribers, subscriber);
}

void watch_engine_unsubscribe(WatchEngine *engine, WatchWake wake, void *context)
{
    LOCK_GUARD(&engine->subscribers_lock);
    for (guint i = engine->subscribers->len; i-- > 0;) {
        const Subscriber *subscriber = &g_array_index(engine->subscribers, Subscriber, i);
        if (subscriber->wake == wake && subscriber->context == context)
            g_array_remove_index(engine->subscribers, i);
    }
}

WatchStats watch_engine_stats(WatchEngine *engine)
{
    LOCK_GUARD(&engine->lock);
    WatchStats stats = engine->stats;
    int64_t since = engine->working_since ? engine->working_since
                    : engine->offered     ? engine->offered_at
                                          : 0;
    stats.behind_seconds =
        since ? (double)(g_get_monotonic_time() - since) / G_TIME_SPAN_SECOND : 0;
    return stats;
}
