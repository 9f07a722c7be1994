/* Reads RSS 0.9 to 2.0, Atom and JSON Feed. Each item becomes a JSON record that stands alone, with
 * the fields that docs/feeds.md lists, and is then decoded like any other record.
 *
 *     bytes --charset--> UTF-8 --xml_repair--> libxml2 --xml_feed--+
 *     JSON ---------------------------------------------json_feed--+--> Feed (items.h) --> records
 *
 * Any thread may call these functions. */
#pragma once

#include "consumer/json/dom.h"

#include <glib.h>

/* The field that stands in for the time of a record that has none. */
#define FIELD_FIRST_POLLED "first_polled"

/* What is known about a feed from outside it. All of it may be zero. */
typedef struct {
    const char *url;     /* where it came from, for relative links; it holds no secret */
    const char *charset; /* as the HTTP reply named it */
    int64_t arrival;     /* becomes the FIELD_FIRST_POLLED of items without a date */
} FeedOrigin;

/* Borrows a record, which is JSON on one line and is followed by DOM_PADDING readable bytes. `line`
 * is where its item starts in the text, from 1. */
typedef struct {
    void (*take)(void *context, Slice record, uint64_t line);
    void *context;
} FeedOutput;

/* Whether text that starts with `head` is for feed_read: a feed in XML, or a JSON Feed that is too
 * large to be parsed as a record. */
bool feed_detect(Slice head);

/* Reads one feed, or several that follow one another. Fails with ERROR_USAGE if --encoding would
 * help, and otherwise with ERROR_RECORD, perhaps after it has passed on the items before the fault.
 * No message quotes the text. */
bool feed_read(Slice text, const FeedOrigin *origin, FeedOutput output, GError **error);

/* Whether the text of an object, which may be broken, has a JSON Feed's version near its start. */
bool json_feed_declares_itself(Slice object);

/* Whether `head` may be the start of one JSON Feed, and not of JSON Lines of several. */
bool json_feed_may_start(Slice head);

/* Reads `object` if it is a JSON Feed, and returns whether it was. */
bool json_feed_read(const JsonNode *object, const FeedOrigin *origin, FeedOutput output);
