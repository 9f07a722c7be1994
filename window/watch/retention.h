/* Decides how much history each watch publishes (docs/redis.md, "Size"). */
#pragma once

#include "index/store/snapshot.h"
#include "window/hourly/hours.h"
#include "window/watch/list.h"

typedef struct {
    int64_t duration; /* --redis-retain in milliseconds, or 0 if it was not given */
    /* The hours of the last --redis-retain that was given for the directory, or 0. A later command
     * that lacks the option keeps at least these, because its user has not asked for less. */
    int64_t remembered_hours;
} Retention;

/* Saves `duration` in the directory unless it is 0, and otherwise reads what was saved. */
bool retention_open(Retention *retention, const char *directory, int64_t duration, GError **error);

/* These append each Hour that has stories to `hours`, oldest first. */
void retention_list_hours(const HourSeries *all_stories, Buffer *hours);
bool retention_list_snapshot_hours(const Snapshot *snapshot, Corpus corpus, Buffer *hours,
                                   GError **error);

/* Returns the first of `hours` that the watch publishes by its own share, or HOUR_NO_START if it
 * publishes them all. */
Hour retention_default_first_hour(const Buffer *hours, const Watch *watch);

/* Returns the first hour to publish for the watch. `newest` is as engine_newest_hour. */
Hour retention_first_hour(const Retention *retention, const Buffer *hours, Hour newest,
                          const Watch *watch);
