#include "sink/redis/publisher.h"

#include "base/error.h"
#include "base/threads.h"
#include "sink/redis/session.h"
#include "sink/redis/writer.h"

#define FLUSH_POLL (50 * G_TIME_SPAN_MILLISECOND)

/* The holder of the lease may have been killed, so a flush waits until its lease has expired. */
#define LEASE_WAIT ((LEASE_MS + SECOND_MS) * G_TIME_SPAN_MILLISECOND)

/* Each flush takes the next ticket of its depth. */
typedef struct {
    uint64_t requested;
    uint64_t attempted; /* the newest ticket for which a cycle has met a problem */
    uint64_t done;
} FlushTickets;

struct RedisPublisher {
    WatchEngine *engine;
    Session *session; /* used only by the publisher's thread */
    pthread_t thread;

    /* Guards the fields from `woken` to `stats`. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    bool has_new_flush;
    bool stopping;
    FlushTickets flushes[FLUSH_DEPTHS];
    int64_t failing_since; /* when publishing became impossible, or 0 while it works */
    RedisStats stats;
};

/* Records why publishing is impossible, or with a NULL `problem` that it works again. Only a change
 * is logged. The caller holds the lock. */
static void set_problem(RedisPublisher *publisher, const char *problem)
{
    RedisStats *stats = &publisher->stats;
    g_autofree char *valid = g_utf8_make_valid(problem ? problem : "", -1);
    g_autofree char *text = g_utf8_make_valid(
        valid, (gssize)MIN(strlen(valid), REDIS_TEXT_SIZE - sizeof "\uFFFD\uFFFD\uFFFD"));
    if (g_str_equal(text, stats->error))
        return;
    if (!problem)
        g_message("publishing to Redis at %s", stats->address);
    else if (stats->standby)
        g_message("%s; standing by", text);
    else
        g_warning("%s", text);
    g_strlcpy(stats->error, text, sizeof stats->error);
    if (!problem || !publisher->failing_since)
        publisher->failing_since = problem ? g_get_monotonic_time() : 0;
}

/* The caller holds the lock, which this releases while the session works. */
static CycleOutcome run_cycle(RedisPublisher *publisher)
{
    uint64_t tickets[FLUSH_DEPTHS];
    bool awaited[FLUSH_DEPTHS];
    for (size_t depth = 0; depth < FLUSH_DEPTHS; depth++) {
        tickets[depth] = publisher->flushes[depth].requested;
        awaited[depth] = tickets[depth] != publisher->flushes[depth].done;
    }
    publisher->woken = publisher->has_new_flush = false;
    pthread_mutex_unlock(&publisher->lock);
    CycleOutcome outcome = session_run_cycle(publisher->session, awaited);
    pthread_mutex_lock(&publisher->lock);

    session_copy_stats(publisher->session, &publisher->stats);
    if (outcome.problem || outcome.recovered)
        set_problem(publisher, outcome.problem);
    for (size_t depth = 0; depth < FLUSH_DEPTHS; depth++) {
        if (outcome.problem)
            publisher->flushes[depth].attempted = tickets[depth];
        if (outcome.reached[depth])
            publisher->flushes[depth].done = tickets[depth];
    }
    g_clear_pointer(&outcome.problem, g_free);
    pthread_cond_broadcast(&publisher->changed);
    return outcome;
}

static void *run(void *argument)
{
    RedisPublisher *publisher = argument;
    LOCK_GUARD(&publisher->lock);
    while (!publisher->stopping) {
        CycleOutcome outcome = run_cycle(publisher);
        while (!publisher->stopping && !publisher->has_new_flush &&
               !(publisher->woken && outcome.holds_lease) && g_get_monotonic_time() < outcome.due)
            condition_wait_until(&publisher->changed, &publisher->lock, outcome.due);
    }
    return NULL;
}

static void wake(void *context)
{
    RedisPublisher *publisher = context;
    pthread_mutex_lock(&publisher->lock);
    publisher->woken = true;
    broadcast_and_unlock(&publisher->changed, &publisher->lock);
}

RedisPublisher *redis_publisher_start(const RedisConfig *config, Ownership *ownership,
                                      WatchEngine *engine, GError **error)
{
    Session *session = session_new(config, ownership, engine, error);
    if (!session)
        return NULL;
    RedisPublisher *publisher = g_new(RedisPublisher, 1);
    *publisher = (RedisPublisher){.engine = engine,
                                  .session = session,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    session_copy_stats(session, &publisher->stats);
    watch_engine_subscribe(engine, wake, publisher);
    publisher->thread = thread_start("redis", run, publisher);
    return publisher;
}

bool redis_publisher_flush(RedisPublisher *publisher, FlushDepth depth, int64_t timeout_ms,
                           GError **error)
{
    int64_t started = g_get_monotonic_time();
    const RedisStats *stats = &publisher->stats;
    FlushTickets *tickets = &publisher->flushes[depth];
    LOCK_GUARD(&publisher->lock);
    uint64_t ticket = ++tickets->requested;
    publisher->has_new_flush = true;
    pthread_cond_broadcast(&publisher->changed);
    while (tickets->done < ticket) {
        int64_t allowed = stats->standby ? LEASE_WAIT : timeout_ms * G_TIME_SPAN_MILLISECOND;
        int64_t since = publisher->failing_since;
        int64_t now = g_get_monotonic_time();
        bool tried = tickets->attempted >= ticket || now - started >= allowed;
        bool working = stats->connected && !stats->standby && !stats->refused;
        if (since && tried && !working && now - since >= allowed)
            return FAIL(error, ERROR_FAILED, "%s", stats->error);
        condition_wait_until(&publisher->changed, &publisher->lock, now + FLUSH_POLL);
    }
    return true;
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
    session_free(publisher->session);
    pthread_cond_destroy(&publisher->changed);
    pthread_mutex_destroy(&publisher->lock);
    g_free(publisher);
}

RedisStats redis_publisher_stats(RedisPublisher *publisher)
{
    LOCK_GUARD(&publisher->lock);
    return publisher->stats;
}
