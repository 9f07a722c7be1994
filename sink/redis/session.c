#include "sink/redis/session.h"

#include "sink/redis/locator.h"
#include "sink/redis/removal.h"
#include "sink/redis/schedule.h"
#include "window/watch/rows.h"

/* A monitor that was refused the prefix asks again this often. Each time it compares some rows. */
#define ADMISSION_INTERVAL (2 * G_TIME_SPAN_SECOND)

#define RETRY_MIN (50 * G_TIME_SPAN_MILLISECOND)
#define RETRY_MAX G_TIME_SPAN_SECOND

struct Session {
    WatchEngine *engine;
    Ownership *ownership;
    Locator *locator;
    RedisWriter writer;
    Schedule *schedule; /* NULL unless this session holds the lease */
    size_t shortened;   /* the engine's count of shortened watches that was last logged */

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

Session *session_new(const RedisConfig *config, Ownership *ownership, WatchEngine *engine,
                     GError **error)
{
    Locator *locator = locator_new(config, error);
    if (!locator)
        return NULL;
    Session *session = g_new(Session, 1);
    *session = (Session){.engine = engine, .ownership = ownership, .locator = locator};
    writer_init(&session->writer, config, locator_address(locator));
    return session;
}

void session_free(Session *session)
{
    if (session->schedule)
        writer_release(&session->writer);
    g_clear_pointer(&session->schedule, schedule_free);
    writer_clear(&session->writer);
    locator_free(session->locator);
    g_free(session);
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
        !removal_delete_unlisted(writer, session->ownership, watches, error))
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
        !ownership_queue_registration(session->ownership, writer, error) ||
        !writer_take_lease(writer, error))
        return false;
    ownership_registered(session->ownership);
    session->reconciles++;
    session->schedule = schedule_new(writer, session->engine, session->ownership);
    return removal_delete_half_built(writer, error) && schedule_begin(session->schedule, error);
}

static Snapshot *read_stories(void *engine, Corpus *corpus)
{
    return watch_engine_snapshot(engine, corpus);
}

/* Connects if need be, and tries to get the prefix. On success one of `schedule`, `standby` and
 * `refused` is set. */
static bool seek_prefix(Session *session, const WatchStats *engine, GError **error)
{
    RedisWriter *writer = &session->writer;
    const DirectoryContents contents = {.read = read_stories, .context = session->engine};
    Admission admission = ADMISSION_REFUSED;
    if ((!writer->link && !(writer->link = locator_connect(session->locator, error))) ||
        !writer_read_lease(writer, error) ||
        !ownership_admit(session->ownership, writer, &contents, &admission, error))
        return false;
    session->refused = admission == ADMISSION_PENDING || admission == ADMISSION_REFUSED;
    session->standby = admission == ADMISSION_GRANTED &&
                       !writer_may_take_lease(writer, engine->progress.caught_up);
    return session->refused || session->standby || begin_publishing(session, error);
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
    if (session->schedule)
        session->room_made_for = 0;
    writer->needs_resync = writer->status.caught_up = false;
    writer_disconnect(writer);
    g_clear_pointer(&session->schedule, schedule_free);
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
        cause = session->refused ? ownership_describe_refusal(session->ownership, &session->writer)
                                 : describe_standby(&session->writer);
    }
    const char *address = locator_address(session->locator);
    return (CycleOutcome){.problem =
                              cause ? g_strdup_printf("Redis at %s: %s", address, cause) : NULL,
                          .due = g_get_monotonic_time() + pause};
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

static CycleOutcome conclude_with_lease(Session *session, const WatchStats *engine,
                                        const bool awaited[FLUSH_DEPTHS])
{
    log_shortening(session, engine);
    CycleOutcome outcome = schedule_outcome(session->schedule, engine, awaited);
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
    if ((session->schedule || seek_prefix(session, &engine, &error)) && session->schedule &&
        schedule_run(session->schedule, &engine, awaited, &error))
        return conclude_with_lease(session, &engine, awaited);
    return conclude_without_lease(session, error);
}

void session_copy_stats(const Session *session, RedisStats *stats)
{
    const RedisWriter *writer = &session->writer;
    g_strlcpy(stats->address, locator_address(session->locator), sizeof stats->address);
    stats->connected = writer->link != NULL;
    stats->standby = session->standby;
    stats->lease_is_held = writer->seen_lease && *writer->seen_lease;
    stats->refused = session->refused;
    stats->caught_up = writer->status.caught_up;
    stats->last_publish = writer->last_commit;
    stats->rows = writer->rows;
    stats->publishes = writer->commits;
    stats->publish_seconds = (double)writer->commit_time / G_TIME_SPAN_SECOND;
    stats->reconciles = session->reconciles;
    stats->errors = session->errors;
}
