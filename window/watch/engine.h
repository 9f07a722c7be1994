/* Keeps the hourly rows of a directory's watches current, and raises their alerts.
 *
 * It is offered snapshots and works out, on its own thread, what differs from the last one that it
 * took. Snapshots that arrive meanwhile are skipped, so it never holds up whoever offers them.
 * Readers pull: each keeps a cursor and asks what has changed since, so a slow one costs no memory.
 * Any thread may call these. */
#pragma once

#include "window/alert/spikes.h"
#include "window/watch/list.h"

typedef struct WatchEngine WatchEngine;

typedef struct {
    int64_t lag;    /* messages not yet read */
    bool caught_up; /* the snapshots offered so far hold all that waited at the start */
} SourceProgress;

typedef struct {
    const char *directory; /* holds the watch list and the recent alerts */
    Corpus corpus;
    int64_t retain; /* --redis-retain in milliseconds, back from the newest story; 0: default */
    Sensitivity sensitivity;
    /* Asked on the engine's thread before each pass and a few times a second. NULL if there is no
     * stream to catch up with. Only stories with RECORD_STREAMED that arrive after it first says
     * `caught_up` raise alerts. */
    SourceProgress (*progress)(void *context);
    /* NULL, or where several engines share the directory, whether this one raises the alerts now.
     * The others read them from the directory. */
    bool (*leads)(void *context);
    int64_t (*clock)(void *context); /* milliseconds since 1970; NULL for the system's */
    void *context;
} WatchEngineConfig;

/* Reads the list and starts on `snapshot`, of which it takes a reference. Returns at once. */
WatchEngine *watch_engine_start(const WatchEngineConfig *config, Snapshot *snapshot,
                                GError **error);

/* Stop its readers first. */
void watch_engine_stop(WatchEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchEngine, watch_engine_stop)

/* Takes a reference to the newest snapshot and returns at once. */
void watch_engine_offer(WatchEngine *engine, Snapshot *snapshot);

/* Waits until the rows reflect the last snapshot offered and the list as it is on disk now. Fails,
 * naming the watch and the cause, if one could not be counted. */
bool watch_engine_settle(WatchEngine *engine, GError **error);

/* Has it read the list again, without waiting. It notices edits by itself within a second. */
void watch_engine_reload(WatchEngine *engine);

/* `wake` is called on the engine's thread after rows, watches, alerts or progress have changed. It
 * must be quick and must not call the engine. Once unsubscribe returns, it is not being called. */
typedef void (*WatchWake)(void *context);
void watch_engine_subscribe(WatchEngine *engine, WatchWake wake, void *context);
void watch_engine_unsubscribe(WatchEngine *engine, WatchWake wake, void *context);

typedef struct {
    uint64_t generation;      /* rises with each pass that changes anything */
    uint64_t list_generation; /* rises when a watch is added, redefined or removed */
    SourceProgress progress;  /* as of the rows */
    size_t watches;
    size_t loading;        /* watches whose history is still being counted */
    size_t failed;         /* watches that could not be counted */
    size_t cells;          /* hourly sums in memory */
    uint64_t passes;       /* snapshots taken */
    double pass_seconds;   /* spent on them and on loading */
    double behind_seconds; /* for how long a snapshot has waited or been worked on */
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
    int64_t judged;
} WatchRow;

/* Returns false to end early. It runs under the engine's lock: be quick, and do not call it. */
typedef bool (*WatchRowVisitor)(const char *watch, const WatchRow *row, void *context);

/* Visits the present value of each row that has changed since `*generation`, which it moves on.
 * Begin with WatchStats.generation. A new watch's history is no change: see list_generation.
 * Returns false if the visitor ended it, and then the reader should fetch everything afresh. */
bool watch_engine_changes(WatchEngine *engine, uint64_t *generation, WatchRowVisitor visit,
                          void *context);

/* A new array of the kept alerts whose id is above `after`, oldest first. They survive restarts. */
GPtrArray *watch_engine_alerts(WatchEngine *engine, int64_t after);

enum {
    OVERVIEW_HOURS = 168
};

/* How a watch stands in the hour `time`: that of the newest story, or the present one if earlier.
 */
typedef struct {
    Watch watch;
    char *error;  /* why it could not be counted, or NULL */
    bool loading; /* in either case what follows is zero */
    int64_t time;
    WatchRow day;    /* the sums of the 24 hours that end with that hour */
    int hours;       /* the most unusual window: 1, 6 or 24; 0 during the warm-up */
    int64_t hits;    /* in that window */
    double expected; /* likewise */
    double surprise; /* -log10 of the binomial p; 0 if there are no more hits than expected */
    WatchRow *rows;  /* OVERVIEW_HOURS rows that end with that hour, for a sparkline; or NULL */
} WatchOverview;

/* A new array of WatchOverview, most unusual first, which owns what they point to. It has the first
 * `limit` watches, or all for 0. */
GArray *watch_engine_overview(WatchEngine *engine, size_t limit, bool with_rows);
