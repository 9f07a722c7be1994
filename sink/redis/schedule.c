#include "sink/redis/schedule.h"

#include "base/error.h"
#include "sink/redis/alerts.h"
#include "sink/redis/sync.h"

/* Each story changes the total of every watch, so the thread could write without end. After an
 * update it pauses for this multiple of the time that the update took. The pause is negligible with
 * a hundred watches, and with ten thousand it leaves Redis free for its readers. */
enum {
    PAUSE_FACTOR = 3
};
#define PAUSE_MAX (500 * G_TIME_SPAN_MILLISECOND)

/* One late story makes every watch's stream stale from its hour on, so old entries are rewritten at
 * no more than this many a second, which is about 3 MB. After a quiet spell, REWRITE_BURST's worth
 * may be written at once, so a small set of watches is rewritten without delay. */
#define REWRITE_ENTRIES_PER_SECOND 20000
#define REWRITE_BURST G_TIME_SPAN_SECOND

struct Schedule {
    RedisWriter *writer;
    WatchEngine *engine;
    RedisSync *sync;
    AlertStream alerts;
    uint64_t generation;      /* the engine's generation at the last update */
    uint64_t list_generation; /* the engine's list_generation at the last update */
    /* The monotonic time before which each kind of work is not done again. */
    int64_t update_at;
    int64_t reconcile_at;
    int64_t rewrite_at;
    int64_t audit_at;
    int64_t heartbeat_at;
};

Schedule *schedule_new(RedisWriter *writer, WatchEngine *engine, const Ownership *ownership)
{
    Schedule *schedule = g_new(Schedule, 1);
    *schedule = (Schedule){.writer = writer,
                           .engine = engine,
                           .sync = redis_sync_new(writer, engine, ownership),
                           .generation = UINT64_MAX,
                           .list_generation = UINT64_MAX};
    return schedule;
}

void schedule_free(Schedule *schedule)
{
    redis_sync_free(schedule->sync);
    g_free(schedule);
}

bool schedule_begin(Schedule *schedule, GError **error)
{
    return alert_stream_reconcile(&schedule->alerts, schedule->writer, schedule->engine, error) &&
           writer_commit(schedule->writer, error);
}

static int64_t pause_until(int64_t started, int factor)
{
    int64_t now = g_get_monotonic_time();
    return now + MIN((now - started) * factor, PAUSE_MAX);
}

static bool update(Schedule *schedule, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    RedisWriter *writer = schedule->writer;
    if (!redis_sync_update(schedule->sync, engine->list_generation, error))
        return false;
    alert_stream_update(&schedule->alerts, writer, schedule->engine);
    schedule->generation = engine->generation;
    schedule->list_generation = engine->list_generation;
    writer->status.caught_up &= redis_sync_state(schedule->sync) <= SYNC_STREAMS_BLOATED;
    if (!writer_commit_if_open(writer, error))
        return false;
    schedule->update_at = pause_until(started, PAUSE_FACTOR);
    return true;
}

/* Runs one round of comparisons, and sets the pause before recent hours are compared again.
 * Unverified watches ignore that pause. It is longer while a backlog is being read, which would
 * soon make the streams stale again. */
static bool reconcile(Schedule *schedule, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    if (!redis_sync_reconcile_some(schedule->sync, error) ||
        !writer_commit_if_open(schedule->writer, error))
        return false;
    schedule->reconcile_at = pause_until(started, engine->progress.caught_up ? 1 : PAUSE_FACTOR);
    return true;
}

/* The time spent writing earns no allowance, so the allowance runs out however slow Redis is. */
static bool rewrite(Schedule *schedule, GError **error)
{
    int64_t started = g_get_monotonic_time();
    size_t entries = 0;
    if (!redis_sync_rewrite_some(schedule->sync, &entries, error) ||
        !writer_commit_if_open(schedule->writer, error))
        return false;
    int64_t cost = (int64_t)entries * G_TIME_SPAN_SECOND / REWRITE_ENTRIES_PER_SECOND;
    schedule->rewrite_at = CLAMP(schedule->rewrite_at, started - REWRITE_BURST, started) + cost +
                           (g_get_monotonic_time() - started);
    return true;
}

/* The owner record and the alerts are written when a schedule begins, so their loss ends it. */
static bool audit(Schedule *schedule, GError **error)
{
    RedisWriter *writer = schedule->writer;
    schedule->audit_at = g_get_monotonic_time() + HEARTBEAT;
    g_autofree char *alerts_key = writer_key(writer, "alerts", NULL);
    LINK_QUEUE(writer->link, "HEXISTS", writer->owner_key, "id");
    LINK_QUEUE(writer->link, "EXISTS", alerts_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    writer->needs_resync = !reply_integer(replies->pdata[0]) ||
                           (schedule->alerts.last_entry > 0 && !reply_integer(replies->pdata[1]));
    return writer->needs_resync ? FAIL(error, ERROR_UNAVAILABLE, "it has lost keys")
                                : redis_sync_audit_some(schedule->sync, error);
}

static int64_t next_reconcile(const Schedule *schedule, const bool awaited[FLUSH_DEPTHS])
{
    SyncState state = redis_sync_state(schedule->sync);
    if (state < SYNC_RECENT_HOURS_STALE)
        return INT64_MAX;
    bool hurries = state == SYNC_UNVERIFIED || awaited[FLUSH_ROWS] || awaited[FLUSH_EVERYTHING];
    return hurries ? 0 : schedule->reconcile_at;
}

static int64_t next_rewrite(const Schedule *schedule, const bool awaited[FLUSH_DEPTHS])
{
    if (!redis_sync_can_rewrite(schedule->sync))
        return INT64_MAX;
    return awaited[FLUSH_EVERYTHING] ? 0 : schedule->rewrite_at;
}

/* Commits the status if it has changed or is due. Once `caught_up` is set, it stays set during the
 * pause between updates. Otherwise it would flicker with every batch of stories. */
static bool commit_status(Schedule *schedule, const WatchStats *engine, bool forced, GError **error)
{
    PublishedStatus *status = &schedule->writer->status;
    bool caught_up = engine->progress.caught_up && !engine->failed && !engine->loading &&
                     redis_sync_state(schedule->sync) <= SYNC_STREAMS_BLOATED &&
                     (status->caught_up || schedule->generation == engine->generation);
    status->stale_streams = redis_sync_stale_streams(schedule->sync);
    if (caught_up == status->caught_up && !forced &&
        g_get_monotonic_time() < schedule->heartbeat_at)
        return true;
    status->caught_up = caught_up;
    schedule->heartbeat_at = g_get_monotonic_time() + HEARTBEAT;
    return writer_commit(schedule->writer, error);
}

bool schedule_run(Schedule *schedule, const WatchStats *engine, const bool awaited[FLUSH_DEPTHS],
                  GError **error)
{
    bool flushing = awaited[FLUSH_LIST] || awaited[FLUSH_ROWS] || awaited[FLUSH_EVERYTHING];
    if (schedule->generation != engine->generation &&
        (flushing || g_get_monotonic_time() >= schedule->update_at) &&
        !update(schedule, engine, error))
        return false;
    if (g_get_monotonic_time() >= schedule->audit_at && !audit(schedule, error))
        return false;
    if (g_get_monotonic_time() >= next_rewrite(schedule, awaited) && !rewrite(schedule, error))
        return false;
    if (g_get_monotonic_time() >= next_reconcile(schedule, awaited) &&
        !reconcile(schedule, engine, error))
        return false;
    return commit_status(schedule, engine, flushing, error);
}

CycleOutcome schedule_outcome(const Schedule *schedule, const WatchStats *engine,
                              const bool awaited[FLUSH_DEPTHS])
{
    SyncState state = redis_sync_state(schedule->sync);
    bool updated = schedule->generation == engine->generation;
    int64_t rewrite_at = next_rewrite(schedule, awaited);
    bool may_rewrite =
        redis_sync_can_rewrite(schedule->sync) && g_get_monotonic_time() >= schedule->rewrite_at;
    CycleOutcome outcome = {
        .reached = {[FLUSH_LIST] = schedule->list_generation == engine->list_generation,
                    [FLUSH_ROWS] = updated && state < SYNC_RECENT_HOURS_STALE && !may_rewrite,
                    [FLUSH_EVERYTHING] = updated && state == SYNC_CURRENT},
        .holds_lease = true,
        /* A full Redis may accept the lease and then refuse the rows. */
        .recovered = state != SYNC_UNVERIFIED,
        .due = MIN(MIN(schedule->heartbeat_at, rewrite_at), next_reconcile(schedule, awaited)),
    };
    outcome.due = MIN(outcome.due, schedule->audit_at);
    if (!updated)
        outcome.due = MIN(outcome.due, schedule->update_at);
    return outcome;
}
