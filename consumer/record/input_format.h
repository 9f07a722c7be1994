/* How one topic, replay or request is to be read: its fields, its times, its identities. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The options as the user typed them; feed_new checks them. NULL is the default, and lists end
 * with NULL. */
typedef struct {
    const char *input;         /* --input stories|ngrams */
    const char *const *fields; /* --field ROLE=a.b.c */
    const char *const *tags;   /* --tag NAME=a.b.c */
    const char *key;           /* --key ROLE,ROLE: what makes an identity */
    const char *keep;          /* --keep last|first */
    const char *input_tz;      /* --input-tz ZONE */
    const char *default_time;  /* --default-time TIME|now, for records that have none */
    const char *time_format;   /* --time-format PATTERN, as for strptime */
    const char *date_order;    /* --date-order dmy|mdy|ymd */
    const char *encoding;      /* --encoding NAME, as for iconv */
} FeedOptions;

/* Any number of threads may share one. */
typedef struct Feed Feed;

/* Copies what it needs. ERROR_USAGE names the option that is wrong. */
Feed *feed_new(const FeedOptions *options, GError **error);

/* The feed lives until feed_free has been called for each reference. */
Feed *feed_ref(Feed *feed);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

/* Whether its records are rows of n-gram counts, which need a data directory of their own. */
bool feed_is_ngrams(const Feed *feed);
