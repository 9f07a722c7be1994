#include "sink/redis/publisher.h"

#include "base/error.h"
#include "base/threads.h"
#include "sink/redis/alerts.h"
#include "sink/redis/locator.h"
#include "sink/redis/mirror.h"

#define DEFAULT_PREFIX "tidings"

/* Renews the lease and notices an emptied Redis; a standby looks at the lease as often. */
#define HEARTBEAT (500 * G_TIME_SPAN_MILLISECOND)

#define RETRY_MIN (50 * G_TIME_SPAN_MILLISECOND)
#define RETRY_MAX G_TIME_SPAN_SECOND

/* Each story changes the total of every watch. So after work the thread rests for a multiple of the
 * time that it took: nothing to speak of with a hundred watches, while with ten thousand Redis is
 * left free for its readers. */
enum {
    REST_FACTOR = 3
};
#define REST_MAX (500 * G_TIME_SPAN_MILLISECOND)

struct RedisPublisher {
    WatchEngine *engine;
    pthread_t thread;

    /* The thread's own. Times are monotonic. */
    Locator *locator;
    Writer writer;
    Mirror *mirror; /* NULL unless it holds the lease */
    AlertStream alerts;
    uint64_t generation; /* the engine's, at the last update */
    int64_t update_at;   /* no update or repair before these, unless someone waits */
    int64_t repair_at;
    int64_t heartbeat_at;
    int64_t retry_after;
    unsigned failures; /* since Redis was last right */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    bool stopping;
    uint64_t asked; /* flushes */
    uint64_t attempted;
    uint64_t answered;
    int64_t troubled_since; /* or 0 */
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

static int64_t rest_after(int64_t started, int factor)
{
    int64_t now = g_get_monotonic_time();
    return now + MIN((now - started) * factor, REST_MAX);
}

/* Afterwards there is a mirror, or a holder to whom it defers. */
static bool take_over(RedisPublisher *publisher, const WatchStats *engine, char **holder,
                      GError **error)
{
    Writer *writer = &publisher->writer;
    if (!writer->link && !(writer->link = locator_connect(publisher->locator, error)))
        return false;
    if (!writer_claim(writer, engine->progress.caught_up, holder, error))
        return false;
    if (*holder)
        return true;
    publisher->mirror = mirror_new(writer, publisher->engine);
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
    Writer *writer = &publisher->writer;
    if (!mirror_update(publisher->mirror, engine->list_generation, error))
        return false;
    alert_stream_update(&publisher->alerts, writer, publisher->engine);
    publisher->generation = engine->generation;
    writer->status.caught_up &= mirror_state(publisher->mirror) != MIRROR_UNKNOWN;
    if (writer->in_transaction && !writer_commit(writer, error))
        return false;
    publisher->update_at = rest_after(started, REST_FACTOR);
    return true;
}

/* Unknown watches are urgent. Stale streams are not, least of all in a backlog, which will soon
 * make them stale again. */
static bool repair(RedisPublisher *publisher, const WatchStats *engine, GError **error)
{
    int64_t started = g_get_monotonic_time();
    Writer *writer = &publisher->writer;
    if (!mirror_repair_some(publisher->mirror, error) ||
        (writer->in_transaction && !writer_commit(writer, error)))
        return false;
    publisher->repair_at = rest_after(started, engine->progress.caught_up ? 1 : REST_FACTOR);
    return true;
}

static int64_t next_repair(const RedisPublisher *publisher)
{
    MirrorState state = mirror_state(publisher->mirror);
    if (state == MIRROR_RIGHT)
        return INT64_MAX;
    return state == MIRROR_UNKNOWN ? 0 : publisher->repair_at;
}

static bool is_complete(const RedisPublisher *publisher, const WatchStats *engine)
{
    return publisher->mirror && publisher->generation == engine->generation &&
           engine->loading == 0 && mirror_state(publisher->mirror) == MIRROR_RIGHT;
}

static bool publish(RedisPublisher *publisher, const WatchStats *engine, bool hurried,
                    GError **error)
{
    Writer *writer = &publisher->writer;
    if (hurried)
        publisher->update_at = publisher->repair_at = 0;
    if (publisher->generation != engine->generation &&
        g_get_monotonic_time() >= publisher->update_at && !update(publisher, engine, error))
        return false;
    if (g_get_monotonic_time() >= next_repair(publisher) && !repair(publisher, engine, error))
        return false;

    /* A rest before the next update does not count against it, or it would flicker. */
    bool may_be_caught_up = engine->progress.caught_up && !engine->failed && !engine->loading &&
                            mirror_state(publisher->mirror) == MIRROR_RIGHT;
    bool caught_up =
        may_be_caught_up && (writer->status.caught_up || is_complete(publisher, engine));
    if (caught_up == writer->status.caught_up && !hurried &&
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

/* Drops the connection, as its state is unknown. Returns what to report, or NULL if this was the
 * first sign that Redis has moved or been emptied, which is put right at once. */
static char *handle_failure(RedisPublisher *publisher, const GError *error)
{
    Writer *writer = &publisher->writer;
    bool routine = locator_follow(publisher->locator, error) || writer->outdated;
    writer->outdated = writer->status.caught_up = false;
    writer_disconnect(writer);
    g_clear_pointer(&publisher->mirror, mirror_free);
    bool excused = routine && publisher->failures < 2;
    publisher->failures++;
    publisher->retry_after = excused ? 0 : CLAMP(publisher->retry_after * 2, RETRY_MIN, RETRY_MAX);
    if (excused)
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

/* Call it under the lock. Each trouble is logged once, and so is its end. */
static void set_trouble(RedisPublisher *publisher, const char *trouble, bool standby)
{
    RedisStats *stats = &publisher->stats;
    g_autofree char *valid = g_utf8_make_valid(trouble ? trouble : "", -1);
    g_autofree char *text = g_utf8_make_valid(
        valid, (gssize)MIN(strlen(valid), REDIS_TEXT_SIZE - sizeof "\uFFFD\uFFFD\uFFFD"));
    if (g_str_equal(text, stats->error))
        return;
    if (!trouble)
        g_message("publishing to Redis at %s", stats->address);
    else if (standby)
        g_message("%s; standing by", text);
    else
        g_warning("%s", text);
    g_strlcpy(stats->error, text, sizeof stats->error);
    if (!trouble || !publisher->troubled_since)
        publisher->troubled_since = trouble ? g_get_monotonic_time() : 0;
}

static void copy_counts(RedisStats *stats, const Writer *writer)
{
    stats->connected = writer->link != NULL;
    stats->caught_up = writer->status.caught_up;
    stats->last_publish = writer->last_commit;
    stats->rows = writer->rows;
    stats->publishes = writer->commits;
    stats->publish_seconds = (double)writer->commit_time / G_TIME_SPAN_SECOND;
}

/* Does what is due. Returns when there will next be something to do, short of being woken. */
static int64_t run_cycle(RedisPublisher *publisher, uint64_t asked, bool hurried)
{
    WatchStats engine = watch_engine_stats(publisher->engine);
    PublishedStatus *status = &publisher->writer.status;
    *status =
        (PublishedStatus){engine.progress.lag, status->caught_up, engine.watches, engine.failed};
    g_autoptr(GError) error = NULL;
    g_autofree char *holder = NULL;
    if ((publisher->mirror || take_over(publisher, &engine, &holder, &error)) && !holder)
        publish(publisher, &engine, hurried, &error);
    g_autofree char *trouble = error    ? handle_failure(publisher, error)
                               : holder ? describe_standby(publisher, holder)
                                        : NULL;
    /* Trouble ends with the repairs, since a Redis that is full accepts a lease and then no rows.
     */
    bool recovered = publisher->mirror && mirror_state(publisher->mirror) != MIRROR_UNKNOWN;
    if (recovered || holder)
        publisher->failures = 0;
    if (recovered) {
        publisher->retry_after = 0;
        publisher->writer.distrusts_streams = false;
    }

    pthread_mutex_lock(&publisher->lock);
    copy_counts(&publisher->stats, &publisher->writer);
    if (!error)
        publisher->stats.standby = holder != NULL;
    publisher->stats.errors += error && trouble;
    if (trouble || recovered)
        set_trouble(publisher, trouble, holder != NULL);
    if (trouble)
        publisher->attempted = asked;
    if (is_complete(publisher, &engine))
        publisher->answered = asked;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);

    if (!publisher->mirror)
        return g_get_monotonic_time() + (holder ? HEARTBEAT : publisher->retry_after);
    int64_t due = MIN(publisher->heartbeat_at, next_repair(publisher));
    if (hurried && mirror_state(publisher->mirror) != MIRROR_RIGHT)
        return 0;
    return publisher->generation != engine.generation ? MIN(due, publisher->update_at) : due;
}

static void *run(void *argument)
{
    RedisPublisher *publisher = argument;
    pthread_setname_np(pthread_self(), "redis");
    pthread_mutex_lock(&publisher->lock);
    while (!publisher->stopping) {
        uint64_t asked = publisher->asked;
        bool hurried = asked != publisher->answered;
        publisher->woken = false;
        pthread_mutex_unlock(&publisher->lock);
        int64_t due = run_cycle(publisher, asked, hurried);
        pthread_mutex_lock(&publisher->lock);
        while (!publisher->stopping && publisher->asked == asked &&
               !(publisher->woken && publisher->mirror) && g_get_monotonic_time() < due)
            condition_wait_until(&publisher->changed, &publisher->lock, due);
    }
    pthread_mutex_unlock(&publisher->lock);
    if (publisher->mirror)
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

static bool wait_until_published(RedisPublisher *publisher, int64_t patience, GError **error)
{
    int64_t started = g_get_monotonic_time();
    pthread_mutex_lock(&publisher->lock);
    uint64_t ticket = ++publisher->asked;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);
    LOCK_GUARD(&publisher->lock);
    while (publisher->answered < ticket) {
        /* The lease of a monitor that was killed runs out by itself. */
        int64_t allowed = publisher->stats.standby
                              ? LEASE_MS * G_TIME_SPAN_MILLISECOND + 2 * HEARTBEAT
                              : patience * G_TIME_SPAN_MILLISECOND;
        int64_t since = publisher->troubled_since;
        int64_t now = g_get_monotonic_time();
        bool tried = publisher->attempted >= ticket || now - started >= allowed;
        bool working = publisher->stats.connected && !publisher->stats.standby;
        if (since && tried && !working && now - since >= allowed) {
            g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, publisher->stats.error);
            return false;
        }
        condition_wait_until(&publisher->changed, &publisher->lock, now + RETRY_MIN);
    }
    return true;
}

bool redis_publisher_flush(RedisPublisher *publisher, int64_t patience, GError **error)
{
    /* One watch that cannot be counted does not keep the others from being published. */
    g_autoptr(GError) unsettled = NULL;
    watch_engine_settle(publisher->engine, &unsettled);
    if (!wait_until_published(publisher, patience, error))
        return false;
    if (unsettled)
        g_propagate_error(error, g_error_copy(unsettled));
    return !unsettled;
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
    g_clear_pointer(&publisher->mirror, mirror_free);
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
