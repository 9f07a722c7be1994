#include "window/merger.h"

#include "base/threads.h"
#include "index/store/merge.h"
#include "window/limits.h"

struct Merger {
    MergerConfig config;
    pthread_t thread;
    atomic_bool pauses_ingest;
    _Atomic int64_t bulk_until;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool overdue; /* the store has too many segments, and this merge must not be lost */
    bool stopping;
    bool abandoned; /* the thread frees the merger */
    bool running;   /* within merge_run, which needs nothing of the store */
};

bool merger_pauses_ingest(const Merger *merger)
{
    return merger->pauses_ingest;
}

bool merger_sees_bulk(const Merger *merger)
{
    return merger->config.only_needed || g_get_monotonic_time() < merger->bulk_until;
}

/* Rebuilt segments are unwritten ones, and too many of those would make the workers wait. So the
 * next rebuild starts only when there are too few for a flush to be due. */
static bool has_room_to_upgrade(const Merger *merger, const StoreStatistics *statistics)
{
    return statistics->window_bytes < merger->config.unwritten_cap / SHARE_FLUSH * SHARE_UNWRITTEN;
}

/* The most pressing merge, or NULL. Decides whether ingest waits for it. */
static Merge *plan(Merger *merger)
{
    Store *store = merger->config.store;
    bool bulk = merger_sees_bulk(merger);
    StoreStatistics statistics = store_statistics(store);
    if (statistics.window_bytes >= merger->config.unwritten_cap) {
        merger->pauses_ingest = false;
        return NULL;
    }
    bool crowded = statistics.segments > merger->config.segment_cap;
    Merge *merge = merge_plan(store, (MergeSearch){bulk ? MERGE_BULK : MERGE_TIERS, INT64_MIN, 0});
    if (!merge && crowded)
        merge = merge_plan(store, (MergeSearch){MERGE_CROWDED, INT64_MIN, 0});
    int64_t quiet_since = g_get_monotonic_time() - merger->config.quiet_after;
    if (!merge && !bulk)
        merge = merge_plan(store, (MergeSearch){MERGE_QUIET, INT64_MIN, quiet_since});
    merger->overdue = merge && (crowded || merge_is_overdue(merge));
    merger->pauses_ingest = merger->overdue || (merge && merger->config.exclusive);
    /* Queries are right without an upgrade, so it comes last and never holds up ingest. */
    if (!merge && !bulk && has_room_to_upgrade(merger, &statistics))
        merge = merge_plan_upgrade(store);
    return merge;
}

/* Called with the lock, which it releases while the merge runs. */
static void carry_out(Merger *merger, Merge *merge)
{
    g_autoptr(GError) error = NULL;
    merger->running = true;
    pthread_mutex_unlock(&merger->lock);
    bool merged = merge_run(merge, &error);
    pthread_mutex_lock(&merger->lock);
    merger->running = false;
    if (merger->abandoned)
        return;
    if (merged)
        merge_finish(merge, merger->config.store);
    else
        g_warning("cannot merge: %s", error->message);
}

static void *merge_until_stopped(void *data)
{
    Merger *merger = data;
    pthread_mutex_lock(&merger->lock);
    for (bool merged = false; !merger->stopping;) {
        bool held = merger->pauses_ingest;
        g_autoptr(Merge) merge = plan(merger);
        if (merged || held)
            merger->config.progressed(merger->config.context);
        merged = merge != NULL;
        if (merge)
            carry_out(merger, merge);
        else
            condition_wait_until(&merger->wake, &merger->lock,
                                 g_get_monotonic_time() + HOUSEKEEPING_INTERVAL);
    }
    bool abandoned = merger->abandoned;
    pthread_mutex_unlock(&merger->lock);
    if (abandoned)
        g_free(merger);
    return NULL;
}

Merger *merger_start(const MergerConfig *config)
{
    Merger *merger = g_new(Merger, 1);
    *merger = (Merger){
        .config = *config,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
    };
    merger->thread = thread_start("merger", merge_until_stopped, merger);
    return merger;
}

void merger_stop(Merger *merger)
{
    pthread_t thread = merger->thread;
    pthread_mutex_lock(&merger->lock);
    merger->stopping = true;
    bool abandoned = merger->abandoned = merger->running && !merger->overdue;
    pthread_cond_signal(&merger->wake);
    pthread_mutex_unlock(&merger->lock);
    if (abandoned) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    g_free(merger);
}

void merger_wake(Merger *merger, bool bulk)
{
    if (bulk)
        merger->bulk_until = g_get_monotonic_time() + MERGE_AFTER_BULK;
    LOCK_GUARD(&merger->lock);
    /* Ingest must stop now. The merger's thread may be busy, and would notice only later. */
    if (store_statistics(merger->config.store).segments > merger->config.segment_cap)
        merger->pauses_ingest = true;
    pthread_cond_signal(&merger->wake);
}
