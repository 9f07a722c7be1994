/* A store in a scratch directory, a watch engine that follows it, a clock that stands still, and a
 * naive model of random stories to hold their rows against. */
#pragma once

#include "tests/support/stories.h"
#include "window/watch/engine.h"

enum {
    MODEL_STORIES = 300,
    MODEL_HOURS = 60,
};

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
    int64_t retain; /* read when the engine starts */
    _Atomic int64_t now;
    atomic_bool caught_up;
    ModelStory stories[MODEL_STORIES];
    int64_t version;
} WatchRig;

/* With the engine started and caught up, long after the model's hours. */
WatchRig *rig_new(void);
void rig_free(WatchRig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchRig, rig_free)

void rig_restart(WatchRig *rig);
void rig_settle(WatchRig *rig);

/* These edit the list, and do not wait. */
void rig_watch(WatchRig *rig, const char *name, const char *query, const char *where);
void rig_unwatch(WatchRig *rig, const char *name);

/* Adds, replaces, moves or withdraws some stories, or else flushes, compacts or prunes. */
void rig_random_step(WatchRig *rig, GRand *random);

/* What the model says of `oil`, or else `gas`, as `hour=hits/total ` for each retained hour that
 * has stories; to g_free. */
char *rig_expected(const WatchRig *rig, bool oil, bool only_from_one);

/* Appends a row in that form. */
void rig_describe(GString *text, int64_t time, int64_t hits, int64_t total);
