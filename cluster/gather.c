/* Makes the cluster's snapshots, each of exactly one view of every shard. */
#include "base/error.h"
#include "cluster/cluster_view.h"
#include "cluster/limits.h"
#include "cluster/shard_steps.h"

#include <sys/time.h>

static ClusterView *view_all(Cluster *cluster, bool is_stopped, int64_t deadline, GError **error)
{
    g_autoptr(ClusterView) view = cluster_view_new(cluster);
    const ViewRequest request = {
        .pin = view->pin, .limits = {deadline, NULL}, .is_stopped = is_stopped};
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        atomic_store(&cluster->awaited_shard, i);
        if (!shard_view_take(&view->shards[i], cluster, i, &request, error)) {
            g_prefix_error(error, "shard %u: ", i);
            return NULL;
        }
    }
    return g_steal_pointer(&view);
}

static void add_reject_counts(json_t *sum, json_t *counts)
{
    const char *kind;
    json_t *count;
    json_object_foreach(counts, kind, count)
    {
        json_int_t earlier = json_integer_value(json_object_get(sum, kind));
        json_object_set_new(sum, kind, json_integer(earlier + json_integer_value(count)));
    }
}

/* `view` is NULL after a failure. */
static void summarise(Cluster *cluster, const ClusterView *view)
{
    LOCK_GUARD(&cluster->lock);
    ClusterSummary *summary = &cluster->summary;
    g_free(summary->problem);
    summary->problem = cluster->failure ? g_strdup(cluster->failure->message) : NULL;
    if (!view)
        return;
    bool current = true;
    bool taken_over = true;
    summary->lag = 0;
    json_object_clear(summary->reject_counts);
    GString *notices = g_string_new(NULL);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        const Outline *outline = &view->shards[i].outline;
        current &= outline->current;
        taken_over &= outline->taken_over;
        summary->lag += outline->lag;
        add_reject_counts(summary->reject_counts, outline->reject_counts);
        g_string_append(notices, outline->notices ? outline->notices : "");
    }
    g_free(summary->notices);
    summary->notices = g_string_free(notices, false);
    g_free(summary->damage);
    summary->damage = snapshot_damage(cluster->snapshot);
    summary->stories = snapshot_shards(cluster->snapshot)->summary.stories;
    summary->caught_up |= current;
    summary->taken_over |= taken_over;
}

/* If nothing has changed, the snapshot stays the same object, and takes over the newer lease. */
static void adopt_view(Cluster *cluster, Snapshot *next)
{
    ClusterView *view = cluster_view_of(next);
    G_GNUC_UNUSED g_autoptr(Snapshot) replaced = NULL;
    Lease *earlier = NULL;
    pthread_mutex_lock(&cluster->lock);
    ClusterView *known = cluster->snapshot ? cluster_view_of(cluster->snapshot) : NULL;
    bool changed = !known || !cluster_view_equal(known, view);
    if (changed) {
        replaced = cluster->snapshot;
        cluster->snapshot = snapshot_ref(next);
    } else {
        earlier = known->lease;
        known->lease = lease_ref(view->lease);
    }
    pthread_mutex_unlock(&cluster->lock);
    lease_unref(earlier);
    if (changed && cluster->follow)
        cluster->follow(cluster->follow_context, next);
}

/* The caller holds `gathering`. */
static bool attempt_snapshot(Cluster *cluster, int64_t deadline, GError **error)
{
    uint64_t attempt = atomic_fetch_add(&cluster->attempts, 1) + 1;
    g_autoptr(GError) failure = NULL;
    ClusterView *view = view_all(cluster, false, deadline, &failure);
    if (!view && failure->code == ERROR_FENCED && cluster->windows.one_shot &&
        cluster_is_stopped_by(cluster, deadline)) {
        g_clear_error(&failure);
        view = view_all(cluster, true, deadline, &failure);
    }
    /* That one caller ran out of time says nothing about the shards, so it is not shared. */
    if (!view && g_get_monotonic_time() >= deadline)
        return FAIL(error, ERROR_UNAVAILABLE, "the time ran out while waiting for %s",
                    failure->message);
    g_autoptr(Snapshot) next = view ? cluster_view_to_snapshot(view) : NULL;
    if (next)
        adopt_view(cluster, next);
    g_clear_error(&cluster->failure);
    cluster->failure = g_steal_pointer(&failure);
    cluster->concluded = attempt;
    summarise(cluster, view);
    return true;
}

static bool lock_by(Cluster *cluster, int64_t deadline, GError **error)
{
    if (deadline == NO_DEADLINE)
        return pthread_mutex_lock(&cluster->gathering) == 0;
    struct timespec until;
    int64_t real = g_get_real_time() + deadline - g_get_monotonic_time();
    TIMEVAL_TO_TIMESPEC((&(struct timeval){real / G_USEC_PER_SEC, real % G_USEC_PER_SEC}), &until);
    return pthread_mutex_timedlock(&cluster->gathering, &until) == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "the time ran out while waiting for shard %u",
                atomic_load(&cluster->awaited_shard));
}

/* A caller that has waited for the lock takes the result of any attempt that began after it came,
 * since that is fresh enough. */
static Snapshot *share_attempt(Cluster *cluster, int64_t deadline, GError **error)
{
    uint64_t begun = atomic_load(&cluster->attempts);
    if (!lock_by(cluster, deadline, error))
        return NULL;
    bool concluded = cluster->concluded > begun || attempt_snapshot(cluster, deadline, error);
    const GError *failure = cluster->failure;
    if (concluded && failure)
        g_set_error_literal(error, TIDINGS_ERROR,
                            cluster_may_retry(failure) ? ERROR_UNAVAILABLE : failure->code,
                            failure->message);
    Snapshot *snapshot = concluded && !failure ? snapshot_ref(cluster->snapshot) : NULL;
    pthread_mutex_unlock(&cluster->gathering);
    return snapshot;
}

Snapshot *cluster_snapshot(Cluster *cluster, GError **error)
{
    return share_attempt(cluster, NO_DEADLINE, error);
}

Snapshot *cluster_await_snapshot(Cluster *cluster, bool with_stories, int64_t deadline,
                                 GError **error)
{
    const int64_t pause = CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND;
    int64_t usual = g_get_monotonic_time() + CLUSTER_QUERY_TIMEOUT * G_TIME_SPAN_MILLISECOND;
    int64_t last_attempt = MIN(usual, deadline - pause);
    for (;;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Snapshot) sharded = share_attempt(cluster, deadline, &cause);
        if (sharded && !with_stories && !cluster_view_is_local(cluster_view_of(sharded)))
            return g_steal_pointer(&sharded);
        Snapshot *snapshot = sharded ? snapshot_fetch(sharded, &cause) : NULL;
        if (snapshot)
            return snapshot;
        if (!cluster_may_retry(cause) || g_get_monotonic_time() >= last_attempt) {
            cause->code = cluster_may_retry(cause) ? ERROR_UNAVAILABLE : cause->code;
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_usleep(pause);
    }
}

Snapshot *cluster_durable_snapshot(Cluster *cluster, GError **error)
{
    g_autoptr(ClusterView) view = cluster_view_new(cluster);
    for (unsigned i = 0; i < cluster->metadata.shards; i++)
        if (!shard_view_take_durable(&view->shards[i], cluster, i, error))
            return NULL;
    g_autoptr(Snapshot) sharded = cluster_view_to_snapshot(g_steal_pointer(&view));
    return snapshot_fetch(sharded, error);
}

void cluster_tidy_listings(Cluster *cluster, const Snapshot *snapshot)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++)
        shard_view_tidy_listing(&cluster_view_of(snapshot)->shards[i], cluster, i);
}

void cluster_release_snapshot(Cluster *cluster)
{
    g_clear_pointer(&cluster->snapshot, snapshot_unref);
    for (unsigned i = 0; i < cluster->metadata.shards; i++)
        shard_view_release_pins(cluster, i);
}

typedef struct {
    ClusterView *view;
    const ShardExchange *exchange;
} SumsGathering;

static bool ask_for_sums(void *data, unsigned number, GError **error)
{
    const SumsGathering *gathering = data;
    ClusterView *view = gathering->view;
    const ShardExchange *exchange = gathering->exchange;
    const ViewRequest request = {.pin = view->pin,
                                 .limits = {NO_DEADLINE, exchange->cancelled},
                                 .sums_request = slice_of_buffer(&exchange->requests[number]),
                                 .report = &exchange->reports[number]};
    return shard_view_take(&view->shards[number], view->cluster, number, &request, error);
}

/* An engine keeps its snapshot for as long as nothing changes. So it gets the cluster's own if that
 * is the same, because only that one's lease is renewed. */
static Snapshot *gather_sums(void *context, const ShardExchange *exchange, GError **error)
{
    Cluster *cluster = context;
    g_autoptr(ClusterView) view = cluster_view_new(cluster);
    SumsGathering gathering = {view, exchange};
    if (!shard_steps_run(&(ShardSteps){view->base.count, ask_for_sums, NULL, &gathering}, error))
        return NULL;
    LOCK_GUARD(&cluster->lock);
    if (cluster->snapshot && cluster_view_equal(cluster_view_of(cluster->snapshot), view))
        return snapshot_ref(cluster->snapshot);
    return cluster_view_to_snapshot(g_steal_pointer(&view));
}

const ShardSource *cluster_count_watches(Cluster *cluster, int64_t retain)
{
    cluster->watch_list = shared_watch_list_new(cluster->directory, cluster->metadata.corpus);
    const WatchEngineConfig config = {.directory = cluster->directory,
                                      .corpus = cluster->metadata.corpus,
                                      .retain = retain,
                                      .shared_list = cluster->watch_list};
    for (unsigned i = 0; i < cluster->metadata.shards; i++)
        cluster->slots[i].counter = shard_counter_new(&config);
    cluster->sums = (ShardSource){cluster->metadata.shards, gather_sums, cluster};
    return &cluster->sums;
}

void cluster_follow(Cluster *cluster, StoreFollower follow, void *context)
{
    LOCK_GUARD(&cluster->gathering);
    cluster->follow = follow;
    cluster->follow_context = context;
    if (follow && cluster->snapshot)
        follow(context, cluster->snapshot);
}

ClusterSummary cluster_summary(Cluster *cluster)
{
    LOCK_GUARD(&cluster->lock);
    ClusterSummary summary = cluster->summary;
    summary.reject_counts = json_deep_copy(summary.reject_counts);
    summary.problem = g_strdup(summary.problem);
    /* A file may be fine for its owner, which has it mapped or has not read that part of it. */
    for (unsigned i = 0; i < cluster->metadata.shards && !summary.damage; i++)
        summary.damage = cluster->slots[i].listed_damage;
    summary.damage = g_strdup(summary.damage);
    summary.notices = g_strdup(summary.notices);
    return summary;
}
