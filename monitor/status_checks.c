#include "monitor/status_checks.h"

#include "base/threads.h"
#include "consumer/reject_streaks.h"
#include "monitor/future_times.h"
#include "monitor/live_source.h"

#define CHECK_INTERVAL G_TIME_SPAN_SECOND
#define LOG_INTERVAL G_TIME_SPAN_HOUR

/* A check can be left out, so it does not hold up a stop for a shard that is away. */
#define SNAPSHOT_WAIT (G_TIME_SPAN_SECOND / 2)

struct StatusChecks {
    Backend *backend;
    const GPtrArray *sources;
    sem_t stopped;
    pthread_t thread;
    FutureTimes *future_times;
    int64_t future_quiet_until; /* monotonic; the problem is not logged again before it */
    char *logged_damage;

    pthread_mutex_t lock; /* guards `future_problem` */
    char *future_problem;
};

static void check_times(StatusChecks *checks, Snapshot *snapshot)
{
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    future_times_observe(checks->future_times, snapshot, now);
    char *problem = future_times_problem(checks->future_times, now);
    LOCK_GUARD(&checks->lock);
    if (problem && !checks->future_problem &&
        g_get_monotonic_time() >= checks->future_quiet_until) {
        g_warning("%s", problem);
        checks->future_quiet_until = g_get_monotonic_time() + LOG_INTERVAL;
    }
    g_free(checks->future_problem);
    checks->future_problem = problem;
}

static void check_damage(StatusChecks *checks, const Snapshot *snapshot)
{
    char *damage = snapshot_damage(snapshot);
    if (damage && g_strcmp0(damage, checks->logged_damage) != 0)
        g_warning("%s; queries that need its stories fail", damage);
    g_free(checks->logged_damage);
    checks->logged_damage = damage;
}

/* Takes `snapshot`, which may be NULL. */
static void check_stories(StatusChecks *checks, Snapshot *snapshot)
{
    if (!snapshot)
        return;
    check_times(checks, snapshot);
    check_damage(checks, snapshot);
    snapshot_unref(snapshot);
}

static void announce_rejected_topics(const StatusChecks *checks)
{
    g_auto(LiveSourceStatus) sources;
    live_sources_measure(checks->sources, &sources);
    g_autofree char *lines = reject_streak_problems(&sources.kafka);
    checks->backend->methods->announce(checks->backend, lines);
}

static void *check_until_stopped(void *data)
{
    StatusChecks *checks = data;
    while (!semaphore_wait_until(&checks->stopped, g_get_monotonic_time() + CHECK_INTERVAL)) {
        int64_t deadline = g_get_monotonic_time() + SNAPSHOT_WAIT;
        check_stories(checks,
                      checks->backend->methods->sharded_snapshot(checks->backend, deadline, NULL));
        if (checks->backend->methods->announce)
            announce_rejected_topics(checks);
    }
    return NULL;
}

StatusChecks *status_checks_start(Backend *backend, const GPtrArray *sources)
{
    StatusChecks *checks = g_new(StatusChecks, 1);
    *checks = (StatusChecks){
        .backend = backend,
        .sources = sources,
        .future_times = future_times_new(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    sem_init(&checks->stopped, 0, 0);
    check_stories(checks, backend->methods->initial_snapshot(backend, NULL));
    checks->thread = thread_start("status checks", check_until_stopped, checks);
    return checks;
}

void status_checks_stop(StatusChecks *checks)
{
    sem_post(&checks->stopped);
    pthread_join(checks->thread, NULL);
    sem_destroy(&checks->stopped);
    future_times_free(checks->future_times);
    g_free(checks->logged_damage);
    g_free(checks->future_problem);
    g_free(checks);
}

char *status_checks_future_times(StatusChecks *checks)
{
    LOCK_GUARD(&checks->lock);
    return g_strdup(checks->future_problem);
}
