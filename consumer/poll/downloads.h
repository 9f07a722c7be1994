/* The thread that requests each feed when it is due, and queues the replies. It does no other work,
 * so that a full disk or a long parse never makes a request time out. */
#pragma once

#include "consumer/poll/fetcher.h"

typedef struct Downloads Downloads;

/* `feeds`, of Subscription, outlives it. `timeout` is as for feed_fetcher_new. No feed is requested
 * until downloads_request. Any thread may use it. */
Downloads *downloads_start(const GPtrArray *feeds, int64_t timeout);

/* Has a feed requested once, after `wait` milliseconds. Its last reply must have been taken. */
void downloads_request(Downloads *downloads, size_t feed, int64_t wait,
                       const Validators *validators);

/* Returns the next reply, or NULL at the deadline (base/threads.h) or after downloads_stop. */
FeedReply *downloads_take(Downloads *downloads, int64_t deadline);

/* Makes the thread end, and downloads_take return. */
void downloads_stop(Downloads *downloads);

/* Stops it, and drops the requests in progress and the replies that were not taken. */
void downloads_free(Downloads *downloads);
