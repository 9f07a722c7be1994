/* Polls feeds, and delivers each new or edited item once. docs/feeds.md has the rules.
 *
 *     schedule --> fetcher --replies--> news --records--> PollTarget
 *     \______downloads______/            \--> state, saved once the target has made them durable
 *
 * A crash may make it deliver an item again, which the index recognises, but never loses one. */
#pragma once

#include "consumer/poll/news.h"
#include "consumer/poll/status.h"

typedef struct {
    FeedListOptions feeds;
    InputOptions input;
    int64_t interval; /* milliseconds, as is `timeout` */
    int64_t timeout;
    const char *state_path; /* NULL remembers nothing across restarts */
    bool once;              /* poll each feed once, and end */
    /* Called on the poller's thread if it ends by itself: after `once`, or a failure of its target.
     */
    void (*on_end)(void *context);
    void *context;
} PollerConfig;

/* Where the records go. Only the poller's thread calls these. After ERROR_DISK_FULL the poller
 * tries again later, and any other error ends it. */
typedef struct {
    /* Borrows an array of PolledRecord that is not empty. */
    bool (*deliver)(void *context, const Subscription *feed, const GPtrArray *records,
                    GError **error);
    /* Returns once all that was delivered is durable. */
    bool (*commit)(void *context, GError **error);
    void *context;
} PollTarget;

typedef struct Poller Poller;

/* Checks and copies the options, and reads the lists of feeds and the state. It makes no request.
 */
Poller *poller_new(const PollerConfig *config, GError **error);

/* The poller must have been stopped, or never started. */
void poller_free(Poller *poller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Poller, poller_free)

/* Borrows the format by which the records are to be decoded. */
InputFormat *poller_input_format(const Poller *poller);

/* Fails unless the state, if there is to be one, can be saved. */
bool poller_check_state(const Poller *poller, GError **error);

void poller_start(Poller *poller, PollTarget target);

/* Commits the target and saves the state. Fails if the target has. */
bool poller_stop(Poller *poller, GError **error);

/* Overwrites `status`, which the caller clears before the poller is freed. Returns whether the
 * first round is over: every feed has been tried, or POLL_FIRST_ROUND has passed. Any thread may
 * call it.
 */
bool poller_status(Poller *poller, PollStatus *status);
