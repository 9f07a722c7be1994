#include "window/hourly/counter.h"

#include "base/error.h"
#include "window/hourly/joint_count.h"

void counter_clear(Counter *counter)
{
    g_clear_pointer(&counter->job, count_job_release);
    hours_clear(&counter->sums);
    hours_clear(&counter->pending);
    g_clear_error(&counter->failure);
    g_clear_pointer(&counter->error, g_free);
    counter->started = false;
    counter->loaded = 0;
    for (unsigned i = 0; i < counter->share_count; i++)
        hours_clear(&counter->shares[i].sums);
    g_clear_pointer(&counter->shares, g_free);
    counter->share_count = 0;
}

void counter_await_shares(Counter *counter, unsigned shards)
{
    if (!counter->shares)
        counter->shares = g_new0(CounterShare, shards);
    counter->share_count = shards;
    counter->started = true;
    for (unsigned i = 0; i < shards; i++)
        counter->shares[i].is_current = false;
}

Hour counter_complete_from(const Counter *counter)
{
    Hour from = HOUR_NO_START;
    for (unsigned i = 0; i < counter->share_count; i++)
        if (counter->shares[i].is_known)
            from = MAX(from, counter->shares[i].complete_from);
    return from;
}

void counters_start(const GPtrArray *counters, Background *background, Snapshot *snapshot)
{
    g_autoptr(GPtrArray) starting = g_ptr_array_new();
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    for (guint i = 0; i < counters->len; i++) {
        Counter *counter = counters->pdata[i];
        if (counter->started || counter->error)
            continue;
        g_ptr_array_add(starting, counter);
        g_ptr_array_add(subjects, &counter->subject);
    }
    if (starting->len == 0)
        return;
    g_autoptr(GArray) history = delta_between(NULL, snapshot, NULL);
    g_autoptr(GPtrArray) jobs =
        background_count_all(background, subjects, &(SnapshotChange){NULL, snapshot, history});
    for (guint i = 0; i < starting->len; i++) {
        Counter *counter = starting->pdata[i];
        counter->started = true;
        counter->job = jobs->pdata[i];
    }
}

static void finish_attempt(Counter *counter, CountAttempt *attempt, const CounterTools *tools,
                           const SnapshotChange *change)
{
    if (g_error_matches(attempt->failure, TIDINGS_ERROR, ERROR_UNAVAILABLE))
        counter->job = background_count(tools->background, &counter->subject, change);
    else if (attempt->failure)
        counter->failure = g_steal_pointer(&attempt->failure);
    else
        hours_add(&counter->pending, &attempt->counts, 0);
    hours_clear(&attempt->counts);
    g_clear_error(&attempt->failure);
}

static void count_change(const GPtrArray *counters, const CounterTools *tools,
                         const SnapshotChange *change)
{
    g_autofree CountAttempt *attempts = g_new0(CountAttempt, counters->len);
    for (guint i = 0; i < counters->len; i++) {
        attempts[i].subject = &((const Counter *)counters->pdata[i])->subject;
        attempts[i].cancelled = tools->cancelled;
        attempts[i].time_left = tools->time_limit;
    }
    joint_count(tools->counting, change->delta, attempts, counters->len);
    query_context_set_deadline(tools->counting->query_context, 0, tools->cancelled);
    for (guint i = 0; i < counters->len; i++)
        finish_attempt(counters->pdata[i], &attempts[i], tools, change);
}

/* If the delta cannot be computed, because a segment is damaged, the counters fail. */
static void catch_up(const GPtrArray *counters, const CounterTools *tools, Snapshot *before,
                     Snapshot *after)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) delta = delta_between(before, after, &error);
    if (delta)
        count_change(counters, tools, &(SnapshotChange){before, after, delta});
    for (guint i = 0; error && i < counters->len; i++)
        ((Counter *)counters->pdata[i])->failure = g_error_copy(error);
}

/* Takes the counts of the counter's finished job, and adds the counter to the group of those that
 * cover the same snapshot. */
static void collect_job(Counter *counter, GHashTable *groups)
{
    const SnapshotChange *change = count_job_change(counter->job);
    HourSeries *target = change->before ? &counter->pending : &counter->sums;
    if (count_job_collect(counter->job, target, &counter->failure)) {
        Snapshot *covered = change->after;
        if (!g_hash_table_contains(groups, covered))
            g_hash_table_insert(groups, snapshot_ref(covered), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, covered), counter);
    }
    g_clear_pointer(&counter->job, count_job_release);
}

void counters_advance(const GPtrArray *counters, const CounterTools *tools,
                      const SnapshotChange *change)
{
    g_autoptr(GPtrArray) in_step = g_ptr_array_sized_new(counters->len);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)snapshot_unref,
                                                         (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < counters->len; i++) {
        Counter *counter = counters->pdata[i];
        if (counter->started && !counter->job)
            g_ptr_array_add(in_step, counter);
        else if (counter->job && count_job_is_done(counter->job))
            collect_job(counter, groups);
    }
    count_change(in_step, tools, change);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *covered = NULL, *group = NULL; g_hash_table_iter_next(&iterator, &covered, &group);)
        catch_up(group, tools, covered, change->after);
}
