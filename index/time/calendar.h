/* Time zones, ranges and buckets. Times are milliseconds since 1970, UTC. Any thread may call
 * these. A NULL zone is UTC. Every failure is ERROR_USAGE. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define WEEK_MS (7 * DAY_MS)

/* A range that includes `from` and excludes `to`. */
typedef struct {
    int64_t from;
    int64_t to;
} TimeRange;

#define TIME_NO_START INT64_MIN
#define TIME_NO_END INT64_MAX
#define TIME_RANGE_ALL ((TimeRange){TIME_NO_START, TIME_NO_END})

#define MONTHS_A_YEAR 12

/* The greatest multiple of `step` that is not after `time`. */
static inline int64_t calendar_floor(int64_t time, int64_t step)
{
    int64_t rest = time % step;
    return time - (rest < 0 ? rest + step : rest);
}

/* An IANA name, `UTC`, or an offset such as `+05:30`. Release it with g_time_zone_unref. */
GTimeZone *calendar_zone(const char *name, GError **error);

/* The zone's offset from UTC at `time`, in milliseconds. */
int64_t calendar_offset(GTimeZone *zone, int64_t time);

/* Parses a duration such as `30s`, `10m`, `24h`, `7d` or `2w`. */
bool calendar_parse_duration(const char *text, int64_t *milliseconds, GError **error);

/* Parses the time at which days begin: `16:00`, or `16:00-1d` for that time on the day before. A
 * day start is the milliseconds by which the clock then differs from the date's midnight. */
bool calendar_parse_day_start(const char *text, int64_t *day_start, GError **error);

/* The first time at which the zone's clock shows `local` or later. `local` is in milliseconds, as
 * if the clock were UTC. */
int64_t calendar_first_time(GTimeZone *zone, int64_t local);

/* A value of --from or --to: `2023`, `2023-Q4`, `2023-10`, a date, a full time, epoch seconds or
 * milliseconds, `now`, or `7d` for that long before `now`. Times without an offset are in `zone`.
 * A date stands for the start of its day, which is where that day's bucket starts too. */
bool calendar_parse_bound(const char *text, GTimeZone *zone, int64_t day_start, int64_t now,
                          int64_t *time, GError **error);

/* Parses --from and --to. A bound that is NULL or empty is open. Fails unless the range ends after
 * it starts. */
bool calendar_parse_range(const char *from, const char *to, GTimeZone *zone, int64_t day_start,
                          int64_t now, TimeRange *range, GError **error);

enum {
    CALENDAR_TEXT_SIZE = 40
};

/* Writes RFC 3339 with the zone's offset (`Z` for none) and with milliseconds if there are any.
 * Returns the length, without the NUL that ends it. */
size_t calendar_format(int64_t time, GTimeZone *zone, char text[CALENDAR_TEXT_SIZE]);

/* The size of a bucket, in either milliseconds or months; the other field is zero. Buckets of whole
 * days begin at the start of a day, and those of whole weeks on Monday. If both fields are zero,
 * one bucket covers the whole range. */
typedef struct {
    int64_t milliseconds;
    int32_t months;
} BucketSize;

/* Parses a bucket size: a duration, or a number of months, quarters or years such as `1mo`, `1q` or
 * `1y`. */
bool calendar_parse_size(const char *text, BucketSize *size, GError **error);

/* Consecutive buckets that follow a zone's clock. Read them with buckets_start. */
typedef struct {
    size_t count;
    int64_t first;
    int64_t step;   /* the length of each bucket, if all are equal */
    int64_t *edges; /* count + 1 boundaries if the lengths differ, and otherwise NULL */
} Buckets;

/* Lays out the buckets that overlap `range`, neither of whose bounds may be open. Fails past
 * LIMIT_BUCKETS. `day_start` moves only buckets of a day or longer. */
bool buckets_init(Buckets *buckets, TimeRange range, BucketSize size, GTimeZone *zone,
                  int64_t day_start, GError **error);
void buckets_clear(Buckets *buckets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buckets, buckets_clear)

/* `index` may be buckets->count, for the end of the last. */
static inline int64_t buckets_start(const Buckets *buckets, size_t index)
{
    return buckets->edges ? buckets->edges[index] : buckets->first + (int64_t)index * buckets->step;
}

/* The bucket that holds `time`: 0 before the first, buckets->count after the last. */
size_t buckets_find(const Buckets *buckets, int64_t time);
