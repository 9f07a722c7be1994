/* Limits and times of polling, each with its reason. docs/feeds.md lists them. Times are in
 * milliseconds. */
#pragma once

#include "index/time/calendar.h"

/* Each choice of the next feed looks at all of them, and each has its own metrics. */
#define LIMIT_POLLED_FEEDS 10000

/* A reply, after decompression. News feeds have well under a megabyte. */
#define LIMIT_REPLY_BYTES (16 << 20)

/* Each record of a reply is held in memory, and remembered. Reading stops soon after this many. */
#define LIMIT_REPLY_RECORDS 100000

/* The memory of all replies that are arriving. Past it, one above POLL_SMALL_REPLY_BYTES fails. */
#define LIMIT_ARRIVING_BYTES (256 << 20)
#define POLL_SMALL_REPLY_BYTES (1 << 20)

/* No request starts while this much has arrived and waits to be read. */
#define LIMIT_UNREAD_BYTES (64 << 20)

/* Real feeds need up to three: to https, to www, and to a feed service. */
#define LIMIT_REDIRECTS 5

/* An ETag or Last-Modified. A longer one is not sent back. */
#define LIMIT_VALIDATOR_BYTES 1024

/* Requests in progress to one host, as many as a browser makes. */
#define LIMIT_HOST_REQUESTS 6

/* Requests in progress in all. It leaves most of the usual 1,024 descriptors to the servers. */
#define LIMIT_REQUESTS 192

/* A request is slow once it has taken this many times as long as its host's fastest, within these
 * bounds, or POLL_SLOW_AFTER_FIRST if the host has not answered yet. */
#define POLL_SLOW_FACTOR 10
#define POLL_SLOW_AFTER_LEAST (SECOND_MS / 4)
#define POLL_SLOW_AFTER_FIRST SECOND_MS
#define POLL_SLOW_AFTER_MOST (2 * SECOND_MS)

/* The wait doubles with each failure in a row, up to this many intervals and this long. A longer
 * wait would miss the items of a busy feed after an outage. */
#define POLL_BACKOFF_INTERVALS 16
#define POLL_BACKOFF_LONGEST HOUR_MS

/* A mistaken Retry-After must not silence a feed for good. */
#define POLL_RETRY_AFTER_LONGEST DAY_MS

/* A few servers answer 304 for ever, so a feed is fetched in full this often. */
#define POLL_IN_FULL_EVERY (6 * HOUR_MS)

/* The monitor is ready after this long even if some feeds have not answered, because no alert is
 * raised until then. */
#define POLL_FIRST_ROUND (5 * SECOND_MS)

/* How often the state is saved while it changes. Each save makes the index flush. The time of an
 * undated item exists nowhere else, so it is saved sooner. */
#define POLL_SAVE_EVERY (30 * SECOND_MS)
#define POLL_SAVE_UNDATED_EVERY SECOND_MS

/* How long an item is remembered after it has left its feed, since caches serve old copies. The
 * index would recognise a dated item anyway. */
#define POLL_REMEMBER_DATED DAY_MS
#define POLL_REMEMBER_UNDATED (30 * DAY_MS)

/* The items of one feed that are remembered after they have left it. */
#define LIMIT_DEPARTED_ITEMS 2000
