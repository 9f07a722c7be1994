/* The hourly sums of one query, kept in step with a series of snapshots. Counting is slow, and
 * writes only to `pending`, so it needs no lock. The counter's owner then adds `pending` to `sums`,
 * which is quick enough to do under a lock.
 *
 * A counter's history is counted by a background job, and so is any change that it is too slow to
 * count at once. When the job is done, the counter counts what has changed in the meantime, and is
 * in step again. The history goes straight to `sums`, which no other thread reads until `loaded` is
 * set, so `pending` only ever holds what has changed since. */
#pragma once

#include "window/hourly/background.h"

/* In a cluster, what one shard has reported for a counter. */
typedef struct {
    HourSeries sums;
    Hour complete_from; /* the shard has left out the hours before this one */
    bool is_known;      /* it has sent all its sums at some time */
    bool is_current;    /* `sums` cover the newest snapshot */
} CounterShare;

typedef struct {
    CountSubject subject; /* its queries are borrowed */
    bool started;         /* its history has been counted, or is being counted */
    CountJob *job;        /* NULL while `sums` and `pending` cover the newest snapshot */
    HourSeries sums;
    HourSeries pending;
    GError *failure; /* set if counting failed, and then `pending` is invalid */
    /* Set by the owner: the reason why `sums` is empty, or NULL. */
    char *error;
    /* Set by the owner: the generation at which `sums` became complete, or 0 if it is not. */
    uint64_t loaded;
    /* A node's counter has no jobs. Its counts come from the shards, which know it by `key`. */
    uint64_t key;
    CounterShare *shares; /* one for each shard, or NULL */
    unsigned share_count;
} Counter;

/* Whether `sums` and `pending` together do not yet cover the newest snapshot. */
static inline bool counter_is_behind(const Counter *counter)
{
    for (unsigned i = 0; i < counter->share_count; i++)
        if (!counter->shares[i].is_current)
            return true;
    return counter->job != NULL;
}

/* Starts a counter whose counts come from shards, and takes every share to be out of date. */
void counter_await_shares(Counter *counter, unsigned shards);

/* The first hour for which no shard has left out its share. */
Hour counter_complete_from(const Counter *counter);

/* Forgets all counts and errors, and cancels the job. The subject and the key stay. */
void counter_clear(Counter *counter);

/* What counters do their counting with. All of it is borrowed. */
typedef struct {
    Counting *counting;
    Background *background;
    const atomic_bool *cancelled;
    /* A counter that needs more than this many microseconds for one change is given a job. */
    int64_t time_limit;
} CounterTools;

/* Starts a job for the history of each counter in the array that has not started or failed. */
void counters_start(const GPtrArray *counters, Background *background, Snapshot *snapshot);

/* Brings the `pending` of each started counter up to `change->after`, unless it has a job that is
 * not done, or runs out of time and is given one. A counter that has no job must cover
 * `change->before`. If a counter fails, its `failure` is set and the others continue. */
void counters_advance(const GPtrArray *counters, const CounterTools *tools,
                      const SnapshotChange *change);
