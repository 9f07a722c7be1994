/* How one topic, replay or request is to be read: its fields, its times, its identities. */
#pragma once

#include "index/corpus.h"

#include <glib.h>
#include <stdbool.h>

/* The options as the user typed them; input_format_new checks them. NULL is the default, and lists
 * end with NULL. */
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
} InputOptions;

/* Any number of threads may share one. */
typedef struct InputFormat InputFormat;

/* Copies what it needs. ERROR_USAGE names the option that is wrong. */
InputFormat *input_format_new(const InputOptions *options, GError **error);

/* The feed lives until input_format_unref has been called for each reference. */
InputFormat *input_format_ref(InputFormat *input_format);
void input_format_unref(InputFormat *input_format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputFormat, input_format_unref)

/* Whether its records are stories or rows of n-gram counts. */
Corpus input_format_corpus(const InputFormat *input_format);
