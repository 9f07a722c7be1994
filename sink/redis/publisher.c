#include "sink/redis/publisher.h"

#include "base/error.h"
#include "base/threads.h"
#include "sink/redis/alerts.h"
#include "sink/redis/locator.h"
#include "sink/redis/sync.h"

#define DEFAULT_PREFIX "tidings"

/* The publisher commits at least this often, which renews the lease and detects an emptied Redis. A
 * standby checks the lease at the same interval. */
#define HEARTBEAT (500 * G_TIME_SPAN_MILLISECOND)

#define RETRY_MIN (50 * G_TIME_SPAN_MILLISECOND)
#define RETRY_MAX G_TIME_SPAN_SECOND

/* Each story changes the total of every watch, so the thread could write without end. After an
 * update it pauses for this multiple of the time that the update took. The pause is negligible with
 * a hundred watches, and with ten thousand it leaves Redis free for its readers. */
enum {
    PAUSE_FACTOR = 3
};
#define PAUSE_MAX (500 * G_TIME_SPAN_MILLISECOND)

struct RedisPublisher {
    WatchEngine *engine;
    pthread_t thread;

    /* Used only by the publisher's thread. Times are monotonic. */
    Locator *locator;
    RedisWriter writer;
    RedisSync *sync; /* NULL unless this publisher holds the lease */
    AlertStream alerts;
    uint64_t generation; /* the engine's generation at the last update */
    /* The earliest times of the next update and the next stream repair. A flush ignores both. */
    int64_t update_at;
    int64_t repair_at;
    int64_t heartbeat_at;
    int64_t retry_after;
    unsigned failures; /* consecutive failures since the last recovery */

    /* Guards woken, stopping, the flush counters, failing_since and stats. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    bool stopping;
    uint64_t flush_requested; /* the ticket of the newest flush */
    /* The newest flush ticket for which a cycle has failed or found the prefix taken. */
    uint64_t flush_attempted;
    /* The newest flush ticket for which everything has been published. */
    uint64_t flush_done;
    int64_t failing_since; /* when publishing became impossible, or 0 while it works */
    RedisStats stats;
};

static const char *prefix_of(const RedisConfig *config)
{
    return config->prefix ? config->prefix : DEFAULT_PREFIX;
}

static Locator *check_config(const RedisConfig *config, GError **error)
{
    if (*prefix_of(config))
        return locator_new(config, error);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "--redis-prefix may not be empty");
    return NULL;
}

bool redis_config_check(const RedisConfig *config, GError **error)
{
    g_autoptr(Locator) locator = check_config(config, error);
    return locator != NULL;
}

static int64_t pause_until(int64_t started, int factor)
{
    int64_t now = g_get_monotonic_time();
    return now + MIN((now - started) * factor, PAUSE_MAX);
}

/* Connects if need be, and tries to acquire the lease. On success either publisher->sync is set, or
 * `*holder` names the monitor that has the prefix. */
static bool take_over(RedisPublisher *publisher, const WatchStats *engine, char **holder,
                      GError **error)
{
    RedisWriter *writer = &publisher->writer;
    if (!writer->link && !(writer->link = locator_connect(publisher->locator, error)))
        return false;
    if (!writer_acquire_lease(writer, engine->progress.caught_up, holder, error))
        return false;
    if (*holder)
        return true;
    publisher->sync = redis_sync_new(writer, publisher->engine);
    publisher->generation = UINT64_MAX;
    publisher->update_at = publisher->repair_at = 0;
    pthread_mutex_lock(&publisher->lock);
    publisher->stats.reconciles++;
    pthread_mutex_unlock(&publisher->lock);
    return alert_stream_reconcile(&publisher->alerts, writer, publisher->engine, error) &&
           writer_commit(writer, error);
}

static bool update(RedisPublisher *publisher, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    RedisWriter *writer = &publisher->writer;
    if (!redis_sync_update(publisher->sync, engine->list_generation, error))
        return false;
    alert_stream_update(&publisher->alerts, writer, publisher->engine);
    publisher->generation = engine->generation;
    writer->status.caught_up &= redis_sync_state(publisher->sync) != SYNC_UNVERIFIED;
    if (writer->in_transaction && !writer_commit(writer, error))
        return false;
    publisher->update_at = pause_until(started, PAUSE_FACTOR);
    return true;
}

/* Runs one round of repairs, and sets the pause before stale streams are repaired again. Unverified
 * watches ignore that pause. It is longer while a backlog is being read, which would soon make the
 * streams stale again. */
static bool repair(RedisPublisher *publisher, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    RedisWriter *writer = &publisher->writer;
    if (!redis_sync_repair_some(publisher->sync, error) ||
        (writer->in_transaction && !writer_commit(writer, error)))
        return false;
    publisher->repair_at = pause_until(started, engine->progress.caught_up ? 1 : PAUSE_FACTOR);
    return true;
}

static int64_t next_repair(const RedisPublisher *publisher)
{
    SyncState state = redis_sync_state(publisher->sync);
    if (state == SYNC_CURRENT)
        return INT64_MAX;
    return state == SYNC_UNVERIFIED ? 0 : publisher->repair_at;
}

static bool is_complete(const RedisPublisher *publisher, const WatchStats *engine)
{
    return publisher->sync && publisher->generation == engine->generation && engine->loading == 0 &&
           redis_sync_state(publisher->sync) == SYNC_CURRENT;
}

static bool publish(RedisPublisher *publisher, const WatchStats *engine, bool flushing,
                    GError **error)
{
    RedisWriter *writer = &publisher->writer;
    if (flushing)
        publisher->update_at = publisher->repair_at = 0;
    if (publisher->generation != engine->generation &&
        g_get_monotonic_time() >= publisher->update_at && !update(publisher, engine, error))
        return false;
    if (g_get_monotonic_time() >= next_repair(publisher) && !repair(publisher, engine, error))
        return false;

    /* Once `caught_up` is set, it stays set during the pause between updates. Otherwise it would
     * flicker with every batch of stories. */
    bool may_be_caught_up = engine->progress.caught_up && !engine->failed && !engine->loading &&
                            redis_sync_state(publisher->sync) == SYNC_CURRENT;
    bool caught_up =
        may_be_caught_up && (writer->status.caught_up || is_complete(publisher, engine));
    if (caught_up == writer->status.caught_up && !flushing &&
        g_get_monotonic_time() < publisher->heartbeat_at)
        return true;
    writer->status.caught_up = caught_up;
    publisher->heartbeat_at = g_get_monotonic_time() + HEARTBEAT;
    return writer_commit(writer, error);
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
        return "; raise its maxmemory, or lower --redis-retain";
    return "";
}

/* Drops the connection, whose state is unknown, and sets the delay before the next attempt. Returns
 * the message to report, or NULL if Redis has merely moved or been emptied, in which case the
 * publisher reconnects at once. */
static char *handle_failure(RedisPublisher *publisher, const GError *error)
{
    RedisWriter *writer = &publisher->writer;
    bool routine = locator_follow(publisher->locator, error) || writer->needs_resync;
    writer->needs_resync = writer->status.caught_up = false;
    writer_disconnect(writer);
    g_clear_pointer(&publisher->sync, redis_sync_free);
    bool retry_at_once = routine && publisher->failures < 2;
    publisher->failures++;
    publisher->retry_after =
        retry_at_once ? 0 : CLAMP(publisher->retry_after * 2, RETRY_MIN, RETRY_MAX);
    if (retry_at_once)
        return NULL;
    return g_strdup_printf("Redis at %s: %s%s", locator_address(publisher->locator), error->message,
                           advice_for(error->message));
}

static char *describe_standby(const RedisPublisher *publisher, const char *holder)
{
    return g_strdup_printf("Redis at %s: the prefix '%s' belongs to another monitor%s%s",
                           locator_address(publisher->locator), publisher->writer.prefix,
                           *holder ? ", " : "", holder);
}

/* Records why publishing is impossible, or with a NULL `problem` that it works again. Only a change
 * is logged. The caller holds the lock. */
static void set_problem(RedisPublisher *publisher, const char *problem, bool standby)
{
    RedisStats *stats = &publisher->stats;
    g_autofree char *valid = g_utf8_make_valid(problem ? problem : "", -1);
    g_autofree char *text = g_utf8_make_valid(
        valid, (gssize)MIN(strlen(valid), REDIS_TEXT_SIZE - sizeof "\uFFFD\uFFFD\uFFFD"));
    if (g_str_equal(text, stats->error))
        return;
    if (!problem)
        g_message("publishing to Redis at %s", stats->address);
    else if (standby)
        g_message("%s; standing by", text);
    else
        g_warning("%s", text);
    g_strlcpy(stats->error, text, sizeof stats->error);
    if (!problem || !publisher->failing_since)
        publisher->failing_since = problem ? g_get_monotonic_time() : 0;
}

static void copy_counts(RedisStats *stats, const RedisWriter *writer)
{
    stats->connected = writer->link != NULL;
    stats->caught_up = writer->status.caught_up;
    stats->last_publish = writer->last_commit;
    stats->rows = writer->rows;
    stats->publishes = writer->commits;
    stats->publish_seconds = (double)writer->commit_time / G_TIME_SPAN_SECOND;
}

/* Does whatever is due. Returns the time at which to run again, unless the thread is woken
 * first. */
static int64_t run_cycle(RedisPublisher *publisher, uint64_t flush_requested, bool flushing)
{
    WatchStats engine = watch_engine_stats(publisher->engine);
    PublishedStatus *status = &publisher->writer.status;
    *status =
        (PublishedStatus){engine.progress.lag, status->caught_up, engine.watches, engine.failed};
    g_autoptr(GError) error = NULL;
    g_autofree char *holder = NULL;
    if ((publisher->sync || take_over(publisher, &engine, &holder, &error)) && !holder)
        publish(publisher, &engine, flushing, &error);
    g_autofree char *problem = error    ? handle_failure(publisher, error)
                               : holder ? describe_standby(publisher, holder)
                                        : NULL;
    /* The publisher has recovered only once every watch is verified, because a full Redis may
     * accept the lease and then refuse the rows. */
    bool recovered = publisher->sync && redis_sync_state(publisher->sync) != SYNC_UNVERIFIED;
    if (recovered || holder)
        publisher->failures = 0;
    if (recovered) {
        publisher->retry_after = 0;
        publisher->writer.must_rebuild_streams = false;
    }

    pthread_mutex_lock(&publisher->lock);
    copy_counts(&publisher->stats, &publisher->writer);
    if (!error)
        publisher->stats.standby = holder != NULL;
    publisher->stats.errors += error && problem;
    if (problem || recovered)
        set_problem(publisher, problem, holder != NULL);
    if (problem)
        publisher->flush_attempted = flush_requested;
    if (is_complete(publisher, &engine))
        publisher->flush_done = flush_requested;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);

    if (!publisher->sync)
        return g_get_monotonic_time() + (holder ? HEARTBEAT : publisher->retry_after);
    int64_t due = MIN(publisher->heartbeat_at, next_repair(publisher));
    if (flushing && redis_sync_state(publisher->sync) != SYNC_CURRENT)
        return 0;
    return publisher->generation != engine.generation ? MIN(due, publisher->update_at) : due;
}

static void *run(void *argument)
{
    RedisPublisher *publisher = argument;
    pthread_mutex_lock(&publisher->lock);
    while (!publisher->stopping) {
        uint64_t flush_requested = publisher->flush_requested;
        bool flushing = flush_requested != publisher->flush_done;
        publisher->woken = false;
        pthread_mutex_unlock(&publisher->lock);
        int64_t due = run_cycle(publisher, flush_requested, flushing);
        pthread_mutex_lock(&publisher->lock);
        while (!publisher->stopping && publisher->flush_requested == flush_requested &&
               !(publisher->woken && publisher->sync) && g_get_monotonic_time() < due)
            condition_wait_until(&publisher->changed, &publisher->lock, due);
    }
    pthread_mutex_unlock(&publisher->lock);
    if (publisher->sync)
        writer_release(&publisher->writer);
    return NULL;
}

static void wake(void *context)
{
    RedisPublisher *publisher = context;
    pthread_mutex_lock(&publisher->lock);
    publisher->woken = true;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);
}

RedisPublisher *redis_publisher_start(const RedisConfig *config, WatchEngine *engine,
                                      GError **error)
{
    Locator *locator = check_config(config, error);
    if (!locator)
        return NULL;
    RedisPublisher *publisher = g_new0(RedisPublisher, 1);
    publisher->engine = engine;
    publisher->locator = locator;
    g_strlcpy(publisher->stats.address, locator_address(locator), sizeof publisher->stats.address);
    g_autofree char *own = config->is_shared ? g_uuid_string_random() : NULL;
    writer_init(&publisher->writer, prefix_of(config), own ? own : config->directory);
    pthread_mutex_init(&publisher->lock, NULL);
    pthread_cond_init(&publisher->changed, NULL);
    watch_engine_subscribe(engine, wake, publisher);
    publisher->thread = thread_start("redis", run, publisher);
    return publisher;
}

static bool wait_until_published(RedisPublisher *publisher, int64_t timeout_ms, GError **error)
{
    int64_t started = g_get_monotonic_time();
    pthread_mutex_lock(&publisher->lock);
    uint64_t ticket = ++publisher->flush_requested;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);
    LOCK_GUARD(&publisher->lock);
    while (publisher->flush_done < ticket) {
        /* A standby waits for the length of a lease, since the holder may have been killed and its
         * lease will then expire. */
        int64_t allowed = publisher->stats.standby
                              ? LEASE_MS * G_TIME_SPAN_MILLISECOND + 2 * HEARTBEAT
                              : timeout_ms * G_TIME_SPAN_MILLISECOND;
        int64_t since = publisher->failing_since;
        int64_t now = g_get_monotonic_time();
        bool tried = publisher->flush_attempted >= ticket || now - started >= allowed;
        bool working = publisher->stats.connected && !publisher->stats.standby;
        if (since && tried && !working && now - since >= allowed) {
            g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, publisher->stats.error);
            return false;
        }
        condition_wait_until(&publisher->changed, &publisher->lock, now + RETRY_MIN);
    }
    return true;
}

bool redis_publisher_flush(RedisPublisher *publisher, int64_t timeout_ms, GError **error)
{
    /* One watch that cannot be counted does not keep the others from being published. */
    g_autoptr(GError) engine_error = NULL;
    watch_engine_sync(publisher->engine, &engine_error);
    if (!wait_until_published(publisher, timeout_ms, error))
        return false;
    if (engine_error)
        g_propagate_error(error, g_error_copy(engine_error));
    return !engine_error;
}

void redis_publisher_stop(RedisPublisher *publisher)
{
    if (!publisher)
        return;
    watch_engine_unsubscribe(publisher->engine, wake, publisher);
    pthread_mutex_lock(&publisher->lock);
    publisher->stopping = true;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);
    pthread_join(publisher->thread, NULL);
    g_clear_pointer(&publisher->sync, redis_sync_free);
    writer_clear(&publisher->writer);
    locator_free(publisher->locator);
    pthread_cond_destroy(&publisher->changed);
    pthread_mutex_destroy(&publisher->lock);
    g_free(publisher);
}

RedisStats redis_publisher_stats(RedisPublisher *publisher)
{
    LOCK_GUARD(&publisher->lock);
    return publisher->stats;
}
