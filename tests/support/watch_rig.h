/* A test fixture with a store in a scratch directory, a watch engine that follows it, a stopped
 * clock, and a naive model of random stories to compare the engine's rows with. */
#pragma once

#include "tests/support/sharded.h"
#include "tests/support/stories.h"
#include "window/watch/shard_reports.h"
#include "window/watch/shared_list.h"

enum {
    MODEL_STORIES = 300,
    MODEL_HOURS = 60,
    RIG_SHARDS = 3,
};

/* With this delta_time_limit, every change is too slow to count at once. */
#define ALWAYS_TOO_SLOW (-1)

/* The model's hours straddle the end of a month. */
#define MODEL_START "2023-09-29T18:00:00Z"

typedef struct {
    bool live;
    int hour;
    bool oil;      /* its title is about oil, not gas */
    bool from_one; /* its source is One, not Two */
} ModelStory;

typedef struct {
    char *directory;
    Store *store;
    WatchEngine *engine;
    /* These two are as in WatchEngineConfig, and are read when the engine starts. */
    int64_t retain;
    int64_t delta_time_limit;
    _Atomic int64_t now;
    atomic_bool caught_up;
    bool is_node; /* the engine is one of a cluster, and leads only while `leads` is set */
    atomic_bool leads;
    /* These are used after rig_use_shards. */
    int64_t shards_retain; /* if it is not 0, the shards have this in place of `retain` */
    SharedWatchList *shared_list;
    ShardSource source;
    ShardCounter *counters[RIG_SHARDS];
    ShardFaults faults;
    atomic_bool loses_reports; /* the shards answer, but the engine does not hear it */
    ModelStory stories[MODEL_STORIES];
    int64_t version;
} WatchRig;

/* A cmocka group's setup. The engines of later rigs get their sums from shards, as a node's does.
 * The shards are the store's segments, so flushes and merges also move stories between them. */
int rig_use_shards(void **state);

/* Returns a rig whose engine has started and caught up. Its clock is long after the model's
 * hours. */
WatchRig *rig_new(void);
void rig_free(WatchRig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchRig, rig_free)

/* Stops the engine. Stories that are applied then are in the snapshot that it next starts on. */
void rig_stop(WatchRig *rig);
void rig_restart(WatchRig *rig);

/* Waits for the engine, if it is running. */
void rig_settle(WatchRig *rig);

/* These edit the watch list without waiting for the engine. */
void rig_watch(WatchRig *rig, const char *name, const char *query, const char *where);
void rig_unwatch(WatchRig *rig, const char *name);

/* Adds, replaces, moves or withdraws some stories, or else flushes, compacts or prunes. */
void rig_random_step(WatchRig *rig, GRand *random);

/* Returns the model's rows for `oil`, or for `gas` if `oil` is false, as `hour=hits/total ` for
 * each retained hour that has stories. Free the text with g_free. */
char *rig_expected(const WatchRig *rig, bool oil, bool only_from_one);

/* Appends a row in the form that rig_expected uses. */
void rig_describe(GString *text, int64_t time, int64_t hits, int64_t total);
