/* Posts messages to one destination over HTTP, and judges the answers. One thread uses a poster. */
#pragma once

#include "sink/webhook/destination.h"

#include <stdint.h>

typedef struct Poster Poster;

/* `is_cancelled` is asked about once a second during a post, which it ends by returning true.
 * `destination` outlives the poster. */
Poster *poster_new(const Destination *destination, bool (*is_cancelled)(void *context),
                   void *context);
void poster_free(Poster *poster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Poster, poster_free)

typedef enum {
    POST_DELIVERED,
    POST_REFUSED, /* the same post would be refused again, though another might not be */
    POST_AGAIN,
} PostOutcome;

enum {
    POST_PROBLEM_BYTES = 160
};

typedef struct {
    PostOutcome outcome;
    /* With POST_AGAIN, the microseconds to wait. They double with each failure in a row, unless the
     * receiver asks for more. */
    int64_t pause;
    bool is_throttled;                /* the receiver has asked for a pause */
    bool blames_url;                  /* nothing is accepted until the webhook is mended */
    char problem[POST_PROBLEM_BYTES]; /* empty if it was delivered; it has no part of the URL */
} PostResult;

/* Makes one attempt to post the lines from `*next` on that fit one post, and advances `*next` if
 * they are delivered. */
PostResult poster_post(Poster *poster, const ChatMessage *message, size_t *next);
