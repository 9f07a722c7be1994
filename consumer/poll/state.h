/* What a poller remembers of each feed, and the file that keeps it across restarts. The file names
 * a feed only by the hash of its URL, so it holds no secret. Losing it costs a full fetch of each
 * feed, and the index then recognises what it has. Times are milliseconds since 1970, or 0 for
 * never. */
#pragma once

#include "consumer/poll/fetcher.h"
#include "consumer/poll/seen.h"

typedef struct {
    Validators validators;
    uint64_t body_hash;    /* of the last reply that was read, and of the options that read it */
    int64_t fetched_whole; /* when a body last came */
    int64_t last_success;
    int64_t not_before; /* as Retry-After asked */
    GArray *seen;
} FeedState;

typedef struct {
    const GPtrArray *feeds; /* of Subscription */
    uint64_t fingerprint;   /* of the options by which replies are read */
    FeedState *of_feed;
} PollState;

/* Starts with nothing remembered. `feeds` outlives the state. */
void poll_state_init(PollState *state, const GPtrArray *feeds, uint64_t fingerprint);
void poll_state_clear(PollState *state);

/* A missing or empty file holds nothing. Fails if the file is of another kind. */
bool poll_state_load(PollState *state, const char *path, GError **error);

/* Replaces the file, atomically and durably. */
bool poll_state_save(const PollState *state, const char *path, GError **error);
