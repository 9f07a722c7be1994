/* The watch engine keeps the hourly rows of a directory's watches current, and raises their alerts.
 *
 * It is offered snapshots. In each pass, its own thread takes the newest one and counts what
 * differs from the one before. Snapshots in between are skipped, so offering never blocks ingest.
 * New watches' histories are counted on other threads, so they never delay a pass for long.
 * Readers poll with a cursor for what has changed, so a slow reader costs no memory. Any thread may
 * call these functions. */
#pragma once

#include "window/alert/spikes.h"
#include "window/watch/list.h"

typedef struct WatchEngine WatchEngine;

enum {
    LAG_UNKNOWN = -1
};

typedef struct {
    int64_t lag;    /* messages not yet read; the engine may also be told LAG_UNKNOWN */
    bool caught_up; /* the snapshots offered so far include the backlog found at start-up */
} SourceProgress;

typedef struct {
    const char *directory; /* holds the watch list and the recent alerts */
    Corpus corpus;
    /* --redis-retain in milliseconds, counted back from the newest story; 0 for the default. */
    int64_t retain;
    /* Set in a running monitor. The engine of a single command only reads the saved alerts. */
    bool raises_alerts;
    Sensitivity sensitivity;  /* for the watches that have none of their own */
    int64_t delta_time_limit; /* in microseconds; 0 for LIMIT_DELTA_TIME */
    /* Reports how far the source has been read. The engine's thread calls it before each pass, and
     * a few times a second when idle. It is NULL if there is no backlog to catch up with. Alerts
     * are raised only by stories with RECORD_STREAMED that arrive after it has first reported
     * `caught_up`, unless an engine has been live in this directory before. */
    SourceProgress (*progress)(void *context);
    /* Where several engines share the directory, returns whether this one is the leader, which
     * raises the alerts. The others read them from the directory. It is NULL for a single
     * engine. */
    bool (*leads)(void *context);
    /* In a cluster's node, where the sums come from (shard_reports.h). The engine then counts no
     * story, and an offer only tells it that there is news. It is NULL for any other engine. */
    const struct ShardSource *shards;
    /* Where a shard's counter gets the watches (shared_list.h); NULL to read them itself. */
    struct SharedWatchList *shared_list;
    int64_t (*clock)(void *context); /* milliseconds since 1970; NULL for the system's */
    void *context;
} WatchEngineConfig;

/* Reads the watch list, takes a reference to `snapshot` and starts the thread. It does not wait for
 * the watches to be counted. */
WatchEngine *watch_engine_start(const WatchEngineConfig *config, Snapshot *snapshot,
                                GError **error);

/* Stops the thread and frees the engine. Stop everything that reads from it first. */
void watch_engine_stop(WatchEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchEngine, watch_engine_stop)

/* Takes a reference to the newest snapshot and returns at once. Edits of the watch list need no
 * call: the engine notices them within a second. */
void watch_engine_offer(WatchEngine *engine, Snapshot *snapshot);

/* Returns a new reference to the snapshot that the rows were last counted in, and sets `corpus`.
 * That of a node is sharded (index/store/shards.h). */
Snapshot *watch_engine_snapshot(WatchEngine *engine, Corpus *corpus);

/* How long to wait for watches that are being counted in the background. */
typedef enum {
    BACKGROUND_SKIP,
    BACKGROUND_WAIT_BRIEFLY, /* as LIMIT_HISTORY_WAIT and LIMIT_CATCH_UP_WAIT say */
    BACKGROUND_WAIT,
} BackgroundPolicy;

typedef struct {
    BackgroundPolicy background;
    /* An array of Watch, or NULL. These are waited for until they are counted or removed. */
    const GPtrArray *watches;
    const atomic_bool *cancelled; /* ends the wait with ERROR_UNAVAILABLE; may be NULL */
} WatchWait;

/* Waits until the engine has taken the last snapshot offered and the list as it is on disk now, and
 * then as `wait` says. Fails, naming the watch and the cause, if one could not be counted. */
bool watch_engine_wait(WatchEngine *engine, const WatchWait *wait, GError **error);

/* Waits with BACKGROUND_WAIT, so that every watch's rows and alerts are complete. */
bool watch_engine_sync(WatchEngine *engine, GError **error);

/* A subscriber's `wake` is called on the engine's thread after rows, watches, alerts or progress
 * have changed. It must be quick, and must not call the engine. Once watch_engine_unsubscribe has
 * returned, `wake` is not running and will not be called again. */
typedef void (*WatchWake)(void *context);
void watch_engine_subscribe(WatchEngine *engine, WatchWake wake, void *context);
void watch_engine_unsubscribe(WatchEngine *engine, WatchWake wake, void *context);

enum {
    FAILED_NAMES_BYTES = 512
};

typedef struct {
    uint64_t generation;      /* rises with each pass that changes anything */
    uint64_t list_generation; /* rises when a watch is added, redefined or removed */
    uint64_t edits;           /* rises then too, and when a watch's settings for alerts change */
    SourceProgress progress;  /* the source's progress as of the last pass */
    bool is_live;             /* the first backlog is over, so new stories can raise alerts */
    uint64_t stories;         /* in the snapshot of the last pass */
    size_t watches;
    size_t loading;   /* watches that are being counted in the background */
    size_t shortened; /* watches whose oldest hours the default retention leaves out */
    size_t failed;    /* watches that could not be counted */
    /* Their names, each in quotes and with commas between, as many as fit. */
    char failed_names[FAILED_NAMES_BYTES];
    size_t cells;          /* hourly sums in memory */
    uint64_t passes;       /* snapshots processed */
    double pass_seconds;   /* time spent on passes */
    double behind_seconds; /* the age of the oldest offer that the rows do not reflect */
    uint64_t alerts;       /* raised since the start */
    int64_t last_alert;    /* the newest Alert.id, or 0 */
} WatchStats;

WatchStats watch_engine_stats(WatchEngine *engine);

/* One hour of one watch. The total is 0 if the hour has lost its last story. */
typedef struct {
    int64_t time;
    int64_t hits;
    int64_t total;
    int64_t tone_sum; /* as in ToneSum */
    int64_t scored;
} WatchRow;

/* A visitor returns false to stop early. It runs under the engine's lock, so it must be quick and
 * must not call the engine. */
typedef bool (*WatchRowVisitor)(const char *watch, const WatchRow *row, void *context);

/* Visits the current value of each row that has changed since `*generation`, and advances
 * `*generation`. Start from WatchStats.generation. The history of a new watch is not reported as a
 * change, so readers also follow list_generation. Returns false if the visitor stopped early, or if
 * a watch is back from being counted in the background. The reader should then fetch everything
 * again. */
bool watch_engine_changes(WatchEngine *engine, uint64_t *generation, WatchRowVisitor visit,
                          void *context);

/* A new array of the kept alerts whose id is above `after`, oldest first. They survive restarts. */
GPtrArray *watch_engine_alerts(WatchEngine *engine, int64_t after);

enum {
    OVERVIEW_HOURS = 168
};

/* A summary of a watch at the hour `time`, which is the hour of the newest story, or the current
 * hour if that is earlier. */
typedef struct {
    Watch watch;
    char *error;  /* why it could not be counted, or NULL */
    bool loading; /* it is being counted in the background */
    /* Whether `time`, `rows`, and the hits and total of `day` are known. The other numbers are
     * known only if neither `error` nor `loading` is set. */
    bool has_counts;
    int64_t time;
    WatchRow day;    /* the sums of the 24 hours that end with that hour */
    int hours;       /* the most unusual window: 1, 6 or 24; 0 during the warm-up */
    int64_t hits;    /* the hits in that window */
    double expected; /* the hits expected in that window */
    double surprise; /* -log10 of the binomial p; 0 if there are no more hits than expected */
    WatchRow *rows;  /* the last OVERVIEW_HOURS rows, for a sparkline; or NULL */
} WatchOverview;

typedef struct {
    const char *const *names; /* ends with NULL; or is NULL or empty, for every watch */
    size_t limit;             /* or 0 for all */
    bool with_rows;
} OverviewRequest;

/* A new array of WatchOverview, most unusual first, which owns what they point to. A name that is
 * no watch's is left out. Most of a history's time goes on tone, so the last week of a watch that
 * is loading is counted here without it, for as long as LIMIT_OVERVIEW_TIME allows. */
GArray *watch_engine_overview(WatchEngine *engine, const OverviewRequest *request);
