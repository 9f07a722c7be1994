/* The watch engine's private state, shared by the files that implement it:
 *
 *     engine.c        runs the thread, and takes requests for it
 *     list_sync.c     keeps the watches in step with the watch list
 *     advance.c       updates the sums for each snapshot
 *     rows_first.c    lets a backfill's rows be counted before the baselines of alerts
 *     shard_sums.c    in a cluster, takes the sums from the shards instead
 *     shard_counter.c counts one shard for the engines of all nodes
 *     retention.c     decides how much history each watch publishes
 *     wait.c          lets other threads wait for the engine
 *     live_alerts.c   applies the rules to the stories that have just arrived
 *     saved_alerts.c  saves the alerts that are raised
 *     rows.c          serves rows and their changes to readers
 *     overview.c      ranks the watches
 *
 * Only the engine's thread changes watches and sums. It holds the lock to change them, but not to
 * read them. Every other thread holds the lock to read them. */
#pragma once

#include "base/threads.h"
#include "window/hourly/counter.h"
#include "window/hourly/intact.h"
#include "window/watch/alert_state.h"
#include "window/watch/engine.h"
#include "window/watch/retention.h"

/* A `where` filter and its hourly totals, which all watches with that filter share. */
typedef struct {
    Query *where; /* NULL for all stories */
    Counter totals;
    Hour needed_from; /* the first hour that any of its watches needs; used within a pass */
} WatchFilter;

typedef struct {
    Watch *watch;
    /* If the watch does not parse, `query` and `filter` are NULL, and hits.error says why. */
    Query *query;
    WatchFilter *filter;
    Counter hits;
    Hour retained_from; /* its rows for Redis begin here */
    /* The monotonic time since which its sums have not covered the engine's snapshot; 0 if they do,
     * or if it has failed. */
    int64_t loading_since;
    bool was_counted; /* its sums have covered the engine's snapshot at some time */
    AlertState alerts;
} WatchState;

/* The earliest changed hour is remembered for this many generations, so a reader that keeps up has
 * to scan only the newest hours. */
enum {
    RECENT_GENERATIONS = 256
};

/* What an engine has had from one shard. */
typedef struct {
    uint64_t instance; /* of the shard's counter, which the other two are of */
    int64_t generation;
    int64_t streamed_passes;
} ShardCursor;

struct WatchEngine {
    WatchEngineConfig config;
    char *directory;
    Retention retention;
    bool only_counts; /* it is a shard's counter, which has no thread and knows no alerts */
    pthread_t thread;
    atomic_bool stopping;

    /* Used only by the engine's thread. */
    QueryContext *query_context;
    Counting counting;
    Background *background;
    Snapshot *intact; /* the part of `snapshot` that the sums cover; NULL before the first pass */
    GHashTable *filters;    /* owns each WatchFilter, keyed by the text of its `where` */
    GPtrArray *filter_list; /* the values of `filters` */
    GPtrArray *counters;    /* the counters of all filters, then of all watches that parse */
    /* Stories can raise alerts: the source has caught up, or is resuming after a restart. */
    bool live;
    int64_t retry_at; /* monotonic; failed watches are not counted again before it */
    uint64_t list_stamp;
    uint64_t lexicons_stamp;
    uint64_t alerts_stamp;
    GPtrArray *unsaved_alerts;
    json_t *memories; /* as alert_log_read_all gives them */
    bool has_saved_memories;
    bool has_unsaved_memories;
    uint64_t remembered_list; /* the list_generation whose watches `memories` was last cut to */
    bool leads;               /* what config.leads last returned */
    int64_t streamed_passes;  /* the passes in which recent stories came from a stream */
    ShardCursor *cursors;     /* one for each of config.shards, or NULL */
    /* In a cluster, `intact` is sharded. These are its stories, once an alert check in this pass
     * has needed them, and whether they could not be fetched. */
    Snapshot *fetched;
    bool lacks_stories;

    /* Guards the fields from `snapshot` to `syncs_done`. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Snapshot *snapshot; /* the snapshot that the sums were counted in */
    Buffer lost;        /* of LostHours, for the segments that the sums leave out */
    GPtrArray *watches; /* owns each WatchState; sorted by name */
    GHashTable *by_name;
    Counter all_stories; /* counts every story in every hour, as long as there are watches */
    /* The last generation at which a watch came back from being counted in the background. */
    uint64_t last_rejoined;
    Hour earliest_changed[RECENT_GENERATIONS];
    GPtrArray *alerts;
    WatchStats stats;
    GError *list_failure;
    GError *shard_failure; /* why the last pass got no sums from the shards, or NULL */
    bool is_testing;       /* some stories in the sums may have yet to be tested for alerts */
    bool lacks_baselines;  /* the sums may lack stories from before the rows; see rows_first.h */

    /* Requests to the engine's thread. */
    Snapshot *offered;
    int64_t offered_at; /* when the oldest snapshot that the thread has not taken was offered */
    int64_t working_since;
    bool has_finished_jobs;
    uint64_t syncs_requested; /* calls of watch_engine_wait so far */
    uint64_t syncs_done;      /* how many of those calls the thread has served */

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
static inline const char *watch_state_error(const WatchEngine *engine, const WatchState *state)
{
    if (state->hits.error)
        return state->hits.error;
    return state->filter->totals.error ? state->filter->totals.error : engine->all_stories.error;
}

/* Returns the generation at which the watch's sums became complete, or 0 if they are not. */
static inline uint64_t watch_state_epoch(const WatchEngine *engine, const WatchState *state)
{
    if (!state->hits.loaded || !state->filter->totals.loaded || !engine->all_stories.loaded)
        return 0;
    return MAX(state->hits.loaded, state->filter->totals.loaded);
}

/* Whether the watch has rows, and they cover the engine's snapshot. */
static inline bool watch_state_is_counted(const WatchEngine *engine, const WatchState *state)
{
    return watch_state_epoch(engine, state) && !state->loading_since;
}

/* Whether the default retention leaves out some of the watch's hours. */
static inline bool watch_state_is_shortened(const WatchEngine *engine, const WatchState *state)
{
    return !engine->retention.duration && state->retained_from != HOUR_NO_START;
}

/* Whether a background job or a shard is still counting for the watch, which must parse. Only the
 * engine's thread may ask. */
static inline bool watch_state_is_behind(const WatchState *state)
{
    return counter_is_behind(&state->hits) || counter_is_behind(&state->filter->totals);
}

/* Starts a new generation. `earliest` is the first hour whose sums changed, or HOUR_NO_END. The
 * caller holds the lock. */
static inline void engine_end_generation(WatchEngine *engine, Hour earliest)
{
    engine->earliest_changed[++engine->stats.generation % RECENT_GENERATIONS] = earliest;
}

/* Logs a warning. A shard's counter leaves that to its node's engine, which meets the same. */
#define ENGINE_WARN(engine, ...) ((engine)->only_counts ? (void)0 : g_warning(__VA_ARGS__))

/* The first hour whose sums have changed after that generation, for any watch or filter. */
Hour engine_earliest_change(const WatchEngine *engine, uint64_t generation);

/* Works as watch_engine_start does, for an engine that only counts. Its caller takes the place of
 * its thread, and runs each pass with engine_count. `must_sync` works as watch_engine_wait does. */
WatchEngine *engine_new_counter(const WatchEngineConfig *config, Snapshot *snapshot,
                                GError **error);
void engine_count(WatchEngine *engine, Snapshot *snapshot, bool must_sync);

/* Replaces the engine's watches with copies of those in the array of Watch. A watch whose
 * definition has not changed keeps its sums. */
void engine_set_watches(WatchEngine *engine, const GPtrArray *watches);

/* Updates the sums to match `whole`, and takes ownership of that reference. `whole` may be the
 * current snapshot, if only the list has changed, a job is done or failed watches are retried. */
void advance_to(WatchEngine *engine, Snapshot *whole);

/* Does the same for the engine of a node, with the newest sums of the shards. If one does not
 * answer, it sets `shard_failure` and keeps the sums. */
void advance_with_shards(WatchEngine *engine, bool must_sync);

/* Makes what the shards report pending, and returns the snapshot that it covers. Sets `has_stream`
 * if recent stories may have come from a stream. After a failure nothing has changed. */
Snapshot *shard_sums_gather(WatchEngine *engine, bool must_sync, bool *has_stream, GError **error);

/* If other hours are lost in `next` than before, drops the sums, because the stories of a damaged
 * segment cannot be subtracted from them. `lost` holds LostHours. */
void advance_set_lost(WatchEngine *engine, const Buffer *lost, const Snapshot *next);

/* Drops all sums, so that the next pass starts to count every history again. */
void advance_start_over(WatchEngine *engine);

/* Clears the errors of failed counters, so that they are loaded again. */
void advance_retry(WatchEngine *engine);

/* The hour of the newest story, or the present one if that is earlier or there is no story. */
Hour engine_newest_hour(const WatchEngine *engine);

/* Whether a monitor that starts on `snapshot` was reading a stream until recently. */
bool live_alerts_resume(const WatchEngine *engine, const Snapshot *snapshot);

/* Whether `delta` adds stories from a stream that are recent enough to raise alerts. */
bool live_alerts_has_stream(const WatchEngine *engine, const GArray *delta);

/* Takes the watch's settings for alerts, when it is new or they may have changed. */
void live_alerts_configure(WatchEngine *engine, WatchState *state);

/* Takes the watch's memory from the engine's saved ones, and has the last day tested again. A watch
 * that has none there will be primed. */
void live_alerts_recall(WatchEngine *engine, WatchState *state);

/* Notes which hours have gained hits. Call it after the pending hits are added to the sums, and
 * before they are cleared. `is_live` is as live_alerts_has_stream. */
void live_alerts_note(WatchEngine *engine, bool is_live);

/* Fetches the stories that watches are to be primed on, since a shard that changes hands could not
 * give them later. */
void live_alerts_keep_stories(WatchEngine *engine);

/* Runs the checks that are due, and adds the alerts that they raise. Returns whether any check is
 * left. */
bool live_alerts_raise(WatchEngine *engine);

/* Drops the watch's check and its memory. The caller does not hold the lock. */
void live_alerts_clear(WatchState *state);

/* Reads the directory's alert log, and drops whatever has not been saved. */
void saved_alerts_load(WatchEngine *engine);

/* Loads the log again if another engine has written it, or this one has gained or lost the lead.
 * Returns whether it leads. */
bool saved_alerts_follow(WatchEngine *engine);

/* What the last saved alert of the watch tells of its episode, or EPISODE_NONE. */
Episode saved_alerts_last_episode(const WatchEngine *engine, const WatchState *state);

/* These add a new alert of the watch, and its present memory, to what the next saved_alerts_flush
 * saves in one step. */
void saved_alerts_add(WatchEngine *engine, const WatchState *state, Alert *alert);
void saved_alerts_remember(WatchEngine *engine, const WatchState *state);
void saved_alerts_flush(WatchEngine *engine);

/* Tells the subscribers of a change. The caller does not hold the lock. */
void engine_wake_subscribers(WatchEngine *engine);

/* Asks for a pass. Any thread may call it, and `context` is the engine. */
void engine_note_finished_job(void *context);
