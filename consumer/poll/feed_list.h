/* The feeds that options and files name, each with the headers that it is sent. */
#pragma once

#include "consumer/poll/http_url.h"

typedef struct {
    HttpUrl url;
    char *name;         /* for logs, health and metrics: it is unique, and holds no secret */
    char *title;        /* from an OPML file, or NULL */
    GPtrArray *headers; /* of "Name: value", all of them secret */
} Subscription;

/* The options as the user typed them. Each list ends with NULL. */
typedef struct {
    const char *const *urls;    /* --feed URL */
    const char *const *files;   /* --feeds FILE: OPML, or a URL on each line */
    const char *const *headers; /* --feed-header [HOST=]NAME: VALUE */
} FeedListOptions;

/* Returns a new array of Subscription, in which no URL is repeated. Fails with ERROR_USAGE, and a
 * message that names the place and quotes no URL or header. */
GPtrArray *feed_list_new(const FeedListOptions *options, GError **error);
