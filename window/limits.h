/* The pipeline's defaults and bounds, each with its reason. Times are in microseconds. */
#pragma once

#include <glib.h>

/* With the process's other needs, a replay stays under 1 GB. */
#define DEFAULT_MEMORY ((size_t)512 << 20)

/* On many cores the default grows, since a smaller share would seal needlessly small segments. */
#define DEFAULT_MEMORY_PER_THREAD ((size_t)48 << 20)

/* This is also about how much of the feed a restart reads again from Kafka. */
#define DEFAULT_FLUSH_EVERY (30 * G_TIME_SPAN_SECOND)

/* More workers would gain nothing, since one sequencer and one disk serve them all. */
#define LIMIT_THREADS 256

/* What each stage may hold, as divisors of the memory. Sealing needs as much again as a round, and
 * a merge (see store.c) up to half of the memory. */
enum {
    SHARE_QUEUE = 128,   /* batches that wait for a worker */
    SHARE_RETURN = 32,   /* one batch that comes back from a month sorter */
    SHARE_ROUND = 4,     /* all builders together */
    SHARE_FLUSH = 32,    /* unwritten segments at which a flush starts */
    SHARE_UNWRITTEN = 4, /* unwritten segments at which the workers wait for the flush */
};

/* A batch that spans this many months is sorted by month first (month_sorter.h). With fewer months
 * its segments are large enough without that. */
#define MONTH_SORTER_SCATTERED_MONTHS 24

/* A month sorter's temporary file, as a multiple of the memory: 10 MB for each of 200 months. */
#define MONTH_SORTER_MEMORY_MULTIPLE 4

/* Rounds that may wait for the sequencer while the workers fill the next. */
#define LIMIT_CLOSED_ROUNDS 2

/* Live rounds come no faster than this: each costs a segment, and a pass of every watch. */
#define ROUND_LIVE_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)

/* The longest that a live batch stays unseen, once taken, while the queue never empties. */
#define ROUND_LIVE_AGE (500 * G_TIME_SPAN_MILLISECOND)

/* While a monitor reads a backlog, a round closes when the input pauses for ROUND_BULK_PAUSE, and
 * at the latest after ROUND_BULK_AGE. */
#define ROUND_BULK_PAUSE (250 * G_TIME_SPAN_MILLISECOND)
#define ROUND_BULK_AGE (3 * G_TIME_SPAN_SECOND)

/* Rejects are flushed this soon, because a user who is told of one will look for it at once. */
#define FLUSH_REJECTS_AFTER G_TIME_SPAN_SECOND

/* How often a full disk is tried again, and the clock is checked for merges and retention. */
#define HOUSEKEEPING_INTERVAL G_TIME_SPAN_SECOND

/* Merges keep out of a backfill's way until it has paused for this long. */
#define MERGE_AFTER_BULK (5 * G_TIME_SPAN_SECOND)

/* A month without a new story for this long is quiet. */
#define MERGE_QUIET_AFTER (20 * G_TIME_SPAN_SECOND)
