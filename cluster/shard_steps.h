/* Runs one step for each shard, side by side. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    unsigned shards;
    bool (*run)(void *data, unsigned shard, GError **error);
    /* Whether that shard's step gets a thread. The others run in turn on the calling thread, until
     * one fails. NULL gives every step a thread. */
    bool (*needs_thread)(void *data, unsigned shard);
    void *data;
} ShardSteps;

/* Returns once all steps have ended. Fails as the first shard that failed did, and names it. */
bool shard_steps_run(const ShardSteps *steps, GError **error);
