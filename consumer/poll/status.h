/* How each polled feed is doing. Times are milliseconds since 1970, or 0 for never. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *name;  /* as in Subscription, and borrowed from the poller */
    const char *title; /* likewise; may be NULL */
    int64_t last_success;
    int64_t last_failure;
    int64_t next_poll; /* 0 in the first round */
    char *error;       /* why the latest poll failed; NULL if it did not */
    unsigned failures; /* in a row */
    uint64_t polls;    /* since the start, as are `errors` and `records` */
    uint64_t errors;
    uint64_t records; /* new or edited, and passed on */
} FeedStatus;

typedef struct {
    FeedStatus *feeds;
    size_t count; /* 0 if nothing is polled */
} PollStatus;

static inline void poll_status_clear(PollStatus *status)
{
    for (size_t i = 0; i < status->count; i++)
        g_free(status->feeds[i].error);
    g_free(status->feeds);
    *status = (PollStatus){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PollStatus, poll_status_clear)
