#include "sink/redis/session.h"

#include "sink/redis/alerts.h"
#include "sink/redis/locator.h"
#include "sink/redis/removal.h"
#include "sink/redis/sync.h"
#include "window/watch/rows.h"

/* The publisher commits at least this often, which renews the lease and detects an emptied Redis. A
 * standby checks the lease at the same interval. */
#define HEARTBEAT (500 * G_TIME_SPAN_MILLISECOND)

/* A monitor that was refused the prefix asks again this often. Each time it compares some rows. */
#define ADMISSION_INTERVAL (2 * G_TIME_SPAN_SECOND)

#define RETRY_MIN (50 * G_TIME_SPAN_MILLISECOND)
#define RETRY_MAX G_TIME_SPAN_SECOND

/* Each story changes the total of every watch, so the thread could write without end. After an
 * update it pauses for this multiple of the time that the update took. The pause is negligible with
 * a hundred watches, and with ten thousand it leaves Redis free for its readers. */
enum {
    PAUSE_FACTOR = 3
};
#define PAUSE_MAX (500 * G_TIME_SPAN_MILLISECOND)

/* One late story makes every watch's stream stale from its hour on, so old entries are rewritten at
 * no more than this many a second, which is about 3 MB. After a quiet spell, MEND_BURST's worth
 * may be written at once, so a small set of watches is mended without delay. */
#define MEND_ENTRIES_PER_SECOND 20000
#define MEND_BURST G_TIME_SPAN_SECOND

/* Times are monotonic. */
struct Session {
    WatchEngine *engine;
    Dataset *dataset;
    Locator *locator;
    RedisWriter writer;
    RedisSync *sync; /* NULL unless this session holds the lease */
    AlertStream alerts;
    uint64_t generation;      /* the engine's generation at the last update */
    uint64_t list_generation; /* the engine's list_generation at the last update */
    size_t shortened;         /* the engine's count of shortened watches that was last logged */
    /* The earliest times of the next update, repair and mending. */
    int64_t update_at;
    int64_t repair_at;
    int64_t mend_at;
    int64_t heartbeat_at;

    int64_t retry_after;
    unsigned failures; /* consecutive failures since the last recovery */
    bool standby;
    bool refused;
    bool is_full; /* Redis has run out of memory since the last recovery */
    /* Stands for the watch list and the retention for which room was last made, or is 0. */
    uint64_t room_made_for;
    uint64_t reconciles;
    uint64_t errors;
};

Session *session_new(const RedisConfig *config, Dataset *dataset, WatchEngine *engine,
                     GError **error)
{
    Locator *locator = locator_new(config, error);
    if (!locator)
        return NULL;
    Session *session = g_new(Session, 1);
    *session = (Session){.engine = engine, .dataset = dataset, .locator = locator};
    writer_init(&session->writer, config, locator_address(locator));
    return session;
}

void session_free(Session *session)
{
    if (session->sync)
        writer_release(&session->writer);
    g_clear_pointer(&session->sync, redis_sync_free);
    writer_clear(&session->writer);
    locator_free(session->locator);
    g_free(session);
}

static int64_t pause_until(int64_t started, int factor)
{
    int64_t now = g_get_monotonic_time();
    return now + MIN((now - started) * factor, PAUSE_MAX);
}

/* A full Redis refuses the lease, so what the user has removed is deleted before that is taken.
 * Finding it means reading every hash, so it is done only when there may be more to delete. */
static bool make_room(Session *session, GError **error)
{
    RedisWriter *writer = &session->writer;
    uint64_t wanted = 0;
    g_autoptr(GPtrArray) watches = watch_engine_list(session->engine, &wanted);
    g_autofree int64_t *from = g_new(int64_t, watches->len);
    for (guint i = 0; i < watches->len; i++) {
        from[i] = watch_engine_retained_from(session->engine, watches->pdata[i]);
        wanted += from[i] == TIME_NO_START ? 0 : (uint64_t)from[i];
    }
    if (++wanted == session->room_made_for)
        return true;
    if (!removal_delete_half_built(writer, error) ||
        !removal_delete_unlisted(writer, session->dataset, watches, error))
        return false;
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        if (from[i] != TIME_NO_START &&
            !removal_delete_expired(writer, watch->name, from[i], error))
            return false;
    }
    session->room_made_for = wanted;
    return true;
}

static bool begin_publishing(Session *session, GError **error)
{
    RedisWriter *writer = &session->writer;
    if ((session->is_full && !make_room(session, error)) || !writer_probe_server(writer, error) ||
        !dataset_queue_claim(session->dataset, writer, error) || !writer_take_lease(writer, error))
        return false;
    dataset_claimed(session->dataset);
    session->sync = redis_sync_new(writer, session->engine, session->dataset);
    session->generation = session->list_generation = UINT64_MAX;
    session->update_at = session->repair_at = 0;
    session->reconciles++;
    return removal_delete_half_built(writer, error) &&
           alert_stream_reconcile(&session->alerts, writer, session->engine, error) &&
           writer_commit(writer, error);
}

static Snapshot *read_stories(void *engine, Corpus *corpus)
{
    return watch_engine_snapshot(engine, corpus);
}

/* Connects if need be, and tries to get the prefix. On success one of `sync`, `standby` and
 * `refused` is set. */
static bool seek_prefix(Session *session, const WatchStats *engine, GError **error)
{
    RedisWriter *writer = &session->writer;
    const DatasetContents contents = {.read = read_stories, .context = session->engine};
    Admission admission = ADMISSION_REFUSED;
    if ((!writer->link && !(writer->link = locator_connect(session->locator, error))) ||
        !writer_read_lease(writer, error) ||
        !dataset_seek_admission(session->dataset, writer, &contents, &admission, error))
        return false;
    session->refused = admission == ADMISSION_PENDING || admission == ADMISSION_REFUSED;
    session->standby = admission == ADMISSION_GRANTED &&
                       !writer_may_take_lease(writer, engine->progress.caught_up);
    return session->refused || session->standby || begin_publishing(session, error);
}

static void log_shortening(Session *session, const WatchStats *engine)
{
    if (engine->shortened > session->shortened) {
        g_autoptr(GPtrArray) watches = watch_engine_list(session->engine, &(uint64_t){0});
        g_autofree char *notice = watch_engine_describe_shortening(session->engine, watches);
        if (notice)
            g_message("%s", notice);
    }
    session->shortened = engine->shortened;
}

static bool update(Session *session, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    RedisWriter *writer = &session->writer;
    if (!redis_sync_update(session->sync, engine->list_generation, error))
        return false;
    alert_stream_update(&session->alerts, writer, session->engine);
    log_shortening(session, engine);
    session->generation = engine->generation;
    session->list_generation = engine->list_generation;
    writer->status.caught_up &= redis_sync_state(session->sync) <= SYNC_STREAMS_BLOATED;
    if (!writer_commit_if_open(writer, error))
        return false;
    session->update_at = pause_until(started, PAUSE_FACTOR);
    return true;
}

/* Runs one round of repairs, and sets the pause before recent hours are repaired again. Unverified
 * watches ignore that pause. It is longer while a backlog is being read, which would soon make the
 * streams stale again. */
static bool repair(Session *session, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    if (!redis_sync_repair_some(session->sync, error) ||
        !writer_commit_if_open(&session->writer, error))
        return false;
    session->repair_at = pause_until(started, engine->progress.caught_up ? 1 : PAUSE_FACTOR);
    return true;
}

/* The time spent writing earns no allowance, so the allowance runs out however slow Redis is. */
static bool mend(Session *session, GError **error)
{
    int64_t started = g_get_monotonic_time();
    size_t entries = 0;
    if (!redis_sync_mend_some(session->sync, &entries, error) ||
        !writer_commit_if_open(&session->writer, error))
        return false;
    int64_t cost = (int64_t)entries * G_TIME_SPAN_SECOND / MEND_ENTRIES_PER_SECOND;
    session->mend_at = CLAMP(session->mend_at, started - MEND_BURST, started) + cost +
                       (g_get_monotonic_time() - started);
    return true;
}

static int64_t next_repair(const Session *session, const bool awaited[FLUSH_DEPTHS])
{
    SyncState state = redis_sync_state(session->sync);
    if (state < SYNC_RECENT_HOURS_STALE)
        return INT64_MAX;
    bool hurries = state == SYNC_UNVERIFIED || awaited[FLUSH_ROWS] || awaited[FLUSH_EVERYTHING];
    return hurries ? 0 : session->repair_at;
}

static int64_t next_mend(const Session *session, const bool awaited[FLUSH_DEPTHS])
{
    if (!redis_sync_can_mend(session->sync))
        return INT64_MAX;
    return awaited[FLUSH_EVERYTHING] ? 0 : session->mend_at;
}

/* Commits the status if it has changed or is due. Once `caught_up` is set, it stays set during the
 * pause between updates. Otherwise it would flicker with every batch of stories. */
static bool beat(Session *session, const WatchStats *engine, bool forced, GError **error)
{
    PublishedStatus *status = &session->writer.status;
    bool caught_up = engine->progress.caught_up && !engine->failed && !engine->loading &&
                     redis_sync_state(session->sync) <= SYNC_STREAMS_BLOATED &&
                     (status->caught_up || session->generation == engine->generation);
    status->stale_streams = redis_sync_stale_streams(session->sync);
    if (caught_up == status->caught_up && !forced && g_get_monotonic_time() < session->heartbeat_at)
        return true;
    status->caught_up = caught_up;
    session->heartbeat_at = g_get_monotonic_time() + HEARTBEAT;
    return writer_commit(&session->writer, error);
}

static bool publish(Session *session, const WatchStats *engine, const bool awaited[FLUSH_DEPTHS],
                    GError **error)
{
    bool flushing = awaited[FLUSH_LIST] || awaited[FLUSH_ROWS] || awaited[FLUSH_EVERYTHING];
    if (session->generation != engine->generation &&
        (flushing || g_get_monotonic_time() >= session->update_at) &&
        !update(session, engine, error))
        return false;
    if (g_get_monotonic_time() >= next_mend(session, awaited) && !mend(session, error))
        return false;
    if (g_get_monotonic_time() >= next_repair(session, awaited) && !repair(session, engine, error))
        return false;
    return beat(session, engine, flushing, error);
}

static const char *advice_for(const char *message)
{
    if (g_str_has_prefix(message, "CROSSSLOT"))
        return "; a cluster needs a prefix with a hash tag, such as --redis-prefix '{tidings}'";
    if (g_str_has_prefix(message, "NOAUTH"))
        return "; give a password in the URL or with --redis-password-file";
    if (g_str_has_prefix(message, "WRONGTYPE"))
        return "; something else uses these keys, so choose another --redis-prefix";
    if (g_str_has_prefix(message, "OOM"))
        return "; raise its maxmemory, remove watches, or lower --redis-retain";
    return "";
}

/* Drops the connection, whose state is unknown, and sets the delay before the next attempt. Returns
 * the problem to report, or NULL if Redis has merely moved or been emptied, in which case the
 * session reconnects at once. */
static char *handle_failure(Session *session, const GError *error)
{
    RedisWriter *writer = &session->writer;
    bool routine = locator_follow(session->locator, error) || writer->needs_resync;
    session->is_full |= g_str_has_prefix(error->message, "OOM");
    /* What this connection wrote may have to be deleted again. */
    if (session->sync)
        session->room_made_for = 0;
    writer->needs_resync = writer->status.caught_up = false;
    writer_disconnect(writer);
    g_clear_pointer(&session->sync, redis_sync_free);
    bool retry_at_once = routine && session->failures < 2;
    session->failures++;
    session->retry_after =
        retry_at_once ? 0 : CLAMP(session->retry_after * 2, RETRY_MIN, RETRY_MAX);
    if (retry_at_once)
        return NULL;
    /* Without Redis, a standby cannot know that another monitor is alive and posts the alerts. */
    session->standby = session->refused = false;
    session->errors++;
    return g_strconcat(error->message, advice_for(error->message), NULL);
}

static char *describe_standby(const RedisWriter *writer)
{
    const char *name = *writer->seen_lease ? writer->seen_lease : writer->seen_publisher;
    return g_strdup_printf("the prefix '%s' belongs to another monitor%s%.*s", writer->prefix,
                           *name ? ", " : "", (int)strcspn(name, " "), name);
}

static CycleOutcome conclude_without_lease(Session *session, const GError *error)
{
    g_autofree char *cause = NULL;
    int64_t pause = session->refused ? ADMISSION_INTERVAL : HEARTBEAT;
    if (error) {
        cause = handle_failure(session, error);
        pause = session->retry_after;
    } else {
        session->failures = 0;
        cause = session->refused ? dataset_describe_refusal(session->dataset, &session->writer)
                                 : describe_standby(&session->writer);
    }
    const char *address = locator_address(session->locator);
    return (CycleOutcome){.problem =
                              cause ? g_strdup_printf("Redis at %s: %s", address, cause) : NULL,
                          .due = g_get_monotonic_time() + pause};
}

static CycleOutcome conclude_with_lease(Session *session, const WatchStats *engine,
                                        const bool awaited[FLUSH_DEPTHS])
{
    SyncState state = redis_sync_state(session->sync);
    bool updated = session->generation == engine->generation;
    int64_t mend_at = next_mend(session, awaited);
    bool may_mend =
        redis_sync_can_mend(session->sync) && g_get_monotonic_time() >= session->mend_at;
    CycleOutcome outcome = {
        .reached = {[FLUSH_LIST] = session->list_generation == engine->list_generation,
                    [FLUSH_ROWS] = updated && state < SYNC_RECENT_HOURS_STALE && !may_mend,
                    [FLUSH_EVERYTHING] = updated && state == SYNC_CURRENT},
        .holds_lease = true,
        /* A full Redis may accept the lease and then refuse the rows. */
        .recovered = state != SYNC_UNVERIFIED,
        .due = MIN(MIN(session->heartbeat_at, mend_at), next_repair(session, awaited)),
    };
    if (!updated)
        outcome.due = MIN(outcome.due, session->update_at);
    if (outcome.recovered) {
        session->failures = 0;
        session->retry_after = 0;
        session->is_full = session->writer.must_rebuild_streams = false;
    }
    return outcome;
}

CycleOutcome session_run_cycle(Session *session, const bool awaited[FLUSH_DEPTHS])
{
    WatchStats engine = watch_engine_stats(session->engine);
    PublishedStatus *status = &session->writer.status;
    *status = (PublishedStatus){.lag = engine.progress.lag,
                                .caught_up = status->caught_up,
                                .stories = engine.stories,
                                .watches = engine.watches,
                                .failed = engine.failed,
                                .loading = engine.loading,
                                .stale_streams = status->stale_streams};
    g_autoptr(GError) error = NULL;
    if ((session->sync || seek_prefix(session, &engine, &error)) && session->sync &&
        publish(session, &engine, awaited, &error))
        return conclude_with_lease(session, &engine, awaited);
    return conclude_without_lease(session, error);
}

void session_copy_stats(const Session *session, RedisStats *stats)
{
    const RedisWriter *writer = &session->writer;
    g_strlcpy(stats->address, locator_address(session->locator), sizeof stats->address);
    stats->connected = writer->link != NULL;
    stats->standby = session->standby;
    stats->refused = session->refused;
    stats->caught_up = writer->status.caught_up;
    stats->last_publish = writer->last_commit;
    stats->rows = writer->rows;
    stats->publishes = writer->commits;
    stats->publish_seconds = (double)writer->commit_time / G_TIME_SPAN_SECOND;
    stats->reconciles = session->reconciles;
    stats->errors = session->errors;
}
