/* Makes many HTTP requests side by side, and follows their redirects as far as redirect.h allows.
 * One thread uses a FeedFetcher, but any may call feed_fetcher_wake. */
#pragma once

#include "base/buffer.h"
#include "consumer/poll/feed_list.h"

#include <stdint.h>

/* What a server is given back, exactly as it came, so that it can answer 304. Either may be NULL.
 */
typedef struct {
    char *etag;
    char *last_modified;
} Validators;

Validators validators_copy(const Validators *validators);
void validators_clear(Validators *validators);

/* It owns its strings, which may be NULL. */
typedef struct {
    size_t feed; /* the index that feed_fetcher_start was given */
    char *error; /* a sentence without secrets, unless the status was 2xx or a fitting 304 */
    int64_t retry_after; /* milliseconds; 0 unless the server asked for a wait */
    bool not_modified;
    Buffer body;
    Validators validators;
    char *charset;
    char *base; /* as in HttpUrl, of the URL that answered in the end */
} FeedReply;

void feed_reply_free(FeedReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FeedReply, feed_reply_free)

typedef struct FeedFetcher FeedFetcher;

/* `feeds`, of Subscription, outlives it. `timeout` bounds a request with all its redirects. */
FeedFetcher *feed_fetcher_new(const GPtrArray *feeds, int64_t timeout);

/* Drops the requests in progress. */
void feed_fetcher_free(FeedFetcher *fetcher);

/* A feed has one request at a time. `validators` are copied. */
void feed_fetcher_start(FeedFetcher *fetcher, size_t feed, const Validators *validators);

/* Drops the feed's request, which then has no reply. */
void feed_fetcher_cancel(FeedFetcher *fetcher, size_t feed);

/* Waits up to `timeout` milliseconds for the network or for feed_fetcher_wake, and does what is
 * due. Appends a new FeedReply to `replies` for each request that has ended. */
void feed_fetcher_run(FeedFetcher *fetcher, int64_t timeout, GQueue *replies);

void feed_fetcher_wake(FeedFetcher *fetcher);

/* The clock of requests and of their schedule. */
static inline int64_t monotonic_ms(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}
