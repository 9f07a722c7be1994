/* The inside of the engine, shared by the files that make it up:
 *
 *     engine.c    its thread, and the calls that steer it
 *     roster.c    follows the watch list
 *     advance.c   moves the sums from one snapshot to the next, and counts new watches' history
 *     raise.c     applies the spike rule to what has just arrived
 *     rows.c, overview.c   serve readers
 *
 * Only the engine's thread changes watches and sums. It does so under the lock, and reads them
 * without; every other thread reads them under the lock. */
#pragma once

#include "base/threads.h"
#include "window/watch/counter.h"
#include "window/watch/engine.h"

/* The totals that all watches with one `where` share. */
typedef struct {
    Query *where; /* NULL for all stories */
    Counter totals;
} WatchScope;

typedef struct {
    Watch *watch;
    Query *query; /* NULL, as is `scope`, if the watch does not parse; then hits.error says why */
    WatchScope *scope;
    Counter hits;
    Hour last_spike;
    bool primed; /* last_spike takes in all stories that did not arrive live */
} Tracked;

/* Generations for which the earliest changed hour is remembered, so that a reader who keeps up
 * looks at the newest hours only. */
enum {
    RECENT_GENERATIONS = 256
};

struct WatchEngine {
    WatchEngineConfig config;
    char *directory;
    pthread_t thread;
    atomic_bool stopping;

    /* The thread's own. */
    QueryContext *query_context;
    Counting counting;
    Snapshot *snapshot;  /* what the sums stand for */
    GHashTable *scopes;  /* by the text of `where`; owns them */
    GPtrArray *counters; /* of all scopes, then of all watches that parse */
    Hour kept_from;      /* sums begin here: early enough for both Redis and the spike rule */
    bool live;           /* the feed has caught up at least once */
    uint64_t list_stamp;
    uint64_t alerts_stamp;

    /* Shared. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GPtrArray *tracked; /* in order of name; owns them */
    GHashTable *by_name;
    Counter calendar;   /* all stories of all hours, while there are watches */
    Hour retained_from; /* rows for Redis begin here */
    Hour earliest_changed[RECENT_GENERATIONS];
    GPtrArray *alerts;
    WatchStats stats;
    GError *list_failure;

    /* Requests to the thread, also under the lock. */
    Snapshot *offered;
    int64_t offered_at; /* when the oldest snapshot that the rows lack was offered, or 0 */
    int64_t working_since;
    uint64_t asked;    /* reloads and settles */
    uint64_t answered; /* how many of them are done with */

    pthread_mutex_t subscribers_lock;
    GArray *subscribers;
};

static inline int64_t engine_now(const WatchEngine *engine)
{
    const WatchEngineConfig *config = &engine->config;
    return config->clock ? config->clock(config->context)
                         : g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

/* Why the watch has no rows, or NULL. */
static inline const char *tracked_error(const WatchEngine *engine, const Tracked *tracked)
{
    if (tracked->hits.error)
        return tracked->hits.error;
    return tracked->scope->totals.error ? tracked->scope->totals.error : engine->calendar.error;
}

/* The generation since which its rows have been whole, or 0 if they are not. */
static inline uint64_t tracked_epoch(const WatchEngine *engine, const Tracked *tracked)
{
    if (!tracked->hits.loaded || !tracked->scope->totals.loaded || !engine->calendar.loaded)
        return 0;
    return MAX(tracked->hits.loaded, tracked->scope->totals.loaded);
}

/* Call it under the lock, with the earliest hour whose sums changed, or HOUR_NO_END. */
static inline void engine_end_generation(WatchEngine *engine, Hour earliest)
{
    engine->earliest_changed[++engine->stats.generation % RECENT_GENERATIONS] = earliest;
}

/* roster.c. Takes over an array of Watch. Watches that mean what they meant keep their sums. */
void roster_set(WatchEngine *engine, GPtrArray *watches);

/* advance.c. Moves the sums on to `next`, taking over the reference. It may be the same snapshot,
 * when only the clock or the list has changed. */
void advance_to(WatchEngine *engine, Snapshot *next);

/* Counts the history of waiting watches until about `deadline`. Returns whether any still wait. */
bool advance_load(WatchEngine *engine, int64_t deadline);

/* Has the watches that failed wait to be counted again. */
void advance_retry(WatchEngine *engine);

/* The hour of the newest story, or the present one if that is earlier or there is no story. */
Hour engine_newest_hour(const WatchEngine *engine);

/* raise.c. Takes up the alerts in the directory, if they have changed. */
void raise_follow_log(WatchEngine *engine);

/* The first comes before pending hits are added to the sums, the second after. */
void raise_prepare(WatchEngine *engine, const GArray *delta);
void raise_alerts(WatchEngine *engine);
