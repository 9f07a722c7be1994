/* Decides which feed is requested next. It keeps two promises that pull against each other: a host
 * gets only a few requests at a time, and a slow feed delays no other, even on the same host.
 *
 * A feed is slow if its current or its last request took much longer than its host's fastest. Slow
 * feeds are sure of a third of the places, at each host and in all, and may borrow all but one of
 * the rest. If another feed is then kept waiting, a borrower is cancelled, and is requested again
 * later.
 *
 * It has no clock and makes no request. Times are milliseconds, and one thread uses it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct PollSchedule PollSchedule;

/* `hosts` has a name for the host of each feed. No feed is due until poll_schedule_set_due. */
PollSchedule *poll_schedule_new(const char *const *hosts, size_t count);
void poll_schedule_free(PollSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PollSchedule, poll_schedule_free)

/* The feed must have no request in progress. */
void poll_schedule_set_due(PollSchedule *schedule, size_t feed, int64_t due);

typedef enum {
    SCHEDULE_START,
    SCHEDULE_CANCEL, /* the feed is due again by itself */
    SCHEDULE_WAIT,
} ScheduleAction;

typedef struct {
    ScheduleAction action;
    size_t feed;   /* to start or cancel */
    int64_t until; /* with SCHEDULE_WAIT: when to ask again, unless a request ends sooner */
} ScheduleStep;

/* Returns what to do now, and takes it as done. Call it until it says to wait. */
ScheduleStep poll_schedule_next(PollSchedule *schedule, int64_t now);

/* Notes that the feed's request has ended. `answered` says that it was with a good reply. */
void poll_schedule_finish(PollSchedule *schedule, size_t feed, bool answered, int64_t now);

/* How long to wait before the next poll, after that many failures in a row. */
int64_t poll_schedule_backoff(int64_t interval, unsigned failures);
