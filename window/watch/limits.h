/* Limits of watches, each with its reason. LIMIT_WATCHES is in index/limits.h. */
#pragma once

/* A name is part of two Redis keys and of every row that is announced. */
#define LIMIT_WATCH_NAME_BYTES 200

/* A new watch keeps its share of this many rows in Redis, where they take about 340 MB. */
#define LIMIT_RETAINED_ROWS 2000000

/* A watch may delay the others by this many microseconds in each pass. If it needs longer, it
 * catches up in the background. */
#define LIMIT_DELTA_TIME (200 * G_TIME_SPAN_MILLISECOND)

/* A snapshot is part of a backfill if its new stories times the watches come to this, which takes
 * a quarter of a second or more to count. The next pass then waits until none has come for
 * LIMIT_BACKFILL_GAP, but for no longer than LIMIT_BACKFILL_PAUSE in all. */
#define LIMIT_BACKFILL_WORK 100000000
#define LIMIT_BACKFILL_GAP G_TIME_SPAN_SECOND
#define LIMIT_BACKFILL_PAUSE (5 * G_TIME_SPAN_SECOND)

/* A change to the stories waits for a history only until that has been counted for this long. Most
 * are done sooner, and a slow one should not hold up ingest. */
#define LIMIT_HISTORY_WAIT (2 * G_TIME_SPAN_SECOND)

/* A change to the stories waits this long for a watch that is catching up with it. */
#define LIMIT_CATCH_UP_WAIT (5 * G_TIME_SPAN_SECOND)

/* An overview spends this long in all, and this long on each, counting the last week of watches
 * that are still loading. A plain query needs about a millisecond. */
#define LIMIT_OVERVIEW_TIME (600 * G_TIME_SPAN_MILLISECOND)
#define LIMIT_OVERVIEW_WATCH_TIME (200 * G_TIME_SPAN_MILLISECOND)

/* This many slow watches are tested for alerts at a time, each on a thread of its own. */
#define LIMIT_SLOW_CHECKS 2

/* A watch whose stories could not be read is tested again after this long. */
#define LIMIT_CHECK_RETRY_MS MINUTE_MS
