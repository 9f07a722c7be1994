/* Decides how much history each watch publishes (docs/redis.md, "Size"). It is private to the
 * engine. */
#pragma once

#include "window/hourly/hours.h"

typedef struct {
    int64_t duration; /* --redis-retain in milliseconds, or 0 if it was not given */
    /* The hours of the last --redis-retain that was given for the directory, or 0. A later command
     * that lacks the option keeps at least these, because its user has not asked for less. */
    int64_t remembered_hours;
} Retention;

/* Saves `duration` in the directory unless it is 0, and otherwise reads what was saved. */
bool retention_open(Retention *retention, const char *directory, int64_t duration, GError **error);

/* Returns the first hour to publish for a watch that keeps `history_hours` by default. `hours` is
 * an array of every Hour that has stories, oldest first, and `newest` is as engine_newest_hour. */
Hour retention_first_hour(const Retention *retention, const Buffer *hours, Hour newest,
                          uint32_t history_hours);
