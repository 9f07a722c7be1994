/* Finds what is new in a reply, which may be anything that `replay` reads. */
#pragma once

#include "consumer/poll/fetcher.h"
#include "consumer/poll/seen.h"
#include "consumer/record/input_format.h"
#include "consumer/record/message_key.h"

typedef struct {
    char *json; /* on one line, and in UTF-8 unless it is rejected */
    size_t length;
    char *reject; /* why it cannot be understood, or NULL */
    MessageKey key;
} PolledRecord;

/* Appends an array of PolledRecord as JSON Lines. */
void polled_records_write(const GPtrArray *records, bool with_rejects, Buffer *lines);

typedef struct {
    GPtrArray *records; /* of PolledRecord: the new and the edited ones, in the reply's order */
    GArray *seen;       /* what to remember once those have been delivered */
    bool has_undated;   /* an item has been given a time that only `seen` holds */
    char *error;        /* NULL, or a sentence without secrets on what was wrong with the reply */
} News;

/* Overwrites `news`, which the caller clears. A record whose time is missing or unusable gets a
 * FIELD_FIRST_POLLED, which is `now` unless `seen` has one. A reply may have both records and an
 * error, as one that is cut short does. */
void news_find(News *news, const FeedReply *reply, const GArray *seen, InputFormat *input_format,
               int64_t now);

void news_clear(News *news);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(News, news_clear)
