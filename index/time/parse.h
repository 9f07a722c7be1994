/* Reads times as feeds and people write them. Results are milliseconds since 1970, UTC.
 *
 * Understood: ISO 8601 in its basic and extended forms, RFC 822, `2023.10.01`, `2023/10/01`,
 * `2018年5月11日`, English month names in any position, twelve-hour clocks, and epochs in seconds,
 * milliseconds, microseconds or nanoseconds. Any thread may call these functions. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

/* A TimeRules.format for days since 30 December 1899, as spreadsheets count them. */
#define TIME_FORMAT_SERIAL "serial"
/* A TimeRules.format for days since 1 January 1970, as Debezium, Avro and R count them. */
#define TIME_FORMAT_DAYS "days"

/* How to read `6/9/2017`. */
typedef enum {
    DATE_ORDER_UNKNOWN, /* a date that could be read in two ways is refused */
    DATE_ORDER_DMY,
    DATE_ORDER_MDY,
    DATE_ORDER_YMD,
} DateOrder;

/* Caches a zone's offset for the most recent local day that had no transition nearby. A zeroed
 * ZoneMemo is empty. */
typedef struct {
    bool known;
    int64_t day;
    int64_t offset;
} ZoneMemo;

/* Zeroed rules mean UTC and no guessing. */
typedef struct {
    GTimeZone *zone; /* the zone of times that do not name one; NULL for UTC */
    DateOrder order;
    const char *format; /* a strptime pattern (%f: a fraction) that is tried first, or NULL */
    ZoneMemo *memo;     /* a cache for `zone` that belongs to one thread, or NULL */
    bool ignores_zones; /* the clock is read as UTC, whatever zone the text names */
} TimeRules;

typedef enum {
    TIME_PARSED,
    TIME_UNREADABLE,
    TIME_IMPOSSIBLE,   /* well formed, but there is no such day or hour */
    TIME_AMBIGUOUS,    /* day and month could be swapped; set TimeRules.order */
    TIME_SMALL_NUMBER, /* a year, a spreadsheet's day or an epoch before March 1973 */
    TIME_UNKNOWN_ZONE, /* an abbreviation that stands for several offsets, or for none */
} TimeStatus;

/* Parses a time without allocating. A local time that occurs twice is read as its first occurrence.
 * One that the clock skips is read with the offset in force before the transition. */
TimeStatus time_parse(Slice text, const TimeRules *rules, int64_t *time);

/* Whether `text` is a date with no time of day and no zone. */
bool time_is_date(Slice text);

/* Why `text` was refused, naming the value and the option that would help. Free it with g_free. */
char *time_parse_explain(Slice text, TimeStatus status);
