/* A feed's items in one form, whichever syntax they came in, and the records that they become. */
#pragma once

#include "consumer/feed/feed.h"

#include <jansson.h>

typedef enum {
    ITEM_SOURCE,
    ITEM_TITLE,
    ITEM_URL,
    ITEM_GUID,
    ITEM_PUBLISHED,
    ITEM_UPDATED,
    ITEM_AUTHOR,
    ITEM_LANG,
    ITEM_SUMMARY,
    ITEM_CONTENT,
    ITEM_FIELD_COUNT,
} ItemField;

/* Every string is valid UTF-8 that the item owns, or NULL. */
typedef struct {
    uint64_t line;
    char *fields[ITEM_FIELD_COUNT];
    json_t *categories; /* an array of strings */
    json_t *extensions; /* an object of whatever else the item has */
} FeedItem;

/* Zero it to begin. It owns its strings, which may be NULL. */
typedef struct {
    char *title;
    char *site; /* the absolute URL of its home page */
    char *lang;
    GPtrArray *items; /* of FeedItem */
} Feed;

void feed_clear(Feed *feed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Feed, feed_clear)

/* Appends an empty item, which the feed owns. */
FeedItem *feed_add_item(Feed *feed, uint64_t line);

/* Takes `category`, which may be NULL. */
void feed_item_add_category(FeedItem *item, char *category);

/* Returns `link` as a new URL, which is absolute if `link` or `base` is. Either may be NULL, and
 * the result is NULL if `link` is. */
char *feed_resolve_link(const char *base, const char *link);

/* Fills in what the items leave to the feed, and passes on their records. */
void feed_emit(Feed *feed, const FeedOrigin *origin, FeedOutput output);
