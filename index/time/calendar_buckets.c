/* Lays out buckets by local time. A zone is a series of intervals, each with a fixed offset from
 * UTC. Within an interval the bucket edges are plain arithmetic, and only the transitions need
 * care. A local time in this file is what the wall clock shows, in milliseconds as if it were
 * UTC. */
#include "base/error.h"
#include "index/limits.h"
#include "index/time/calendar.h"

#include <time.h>

/* 1970 began on a Thursday. */
#define FIRST_MONDAY_MS (4 * DAY_MS)
#define LONGEST_MONTH_MS (31 * DAY_MS)

/* A walk starts this much earlier than the first bucket could, so that a transition just before
 * that bucket is handled like any other. */
#define LEAD_IN_MS (3 * HOUR_MS)

enum {
    TM_FIRST_YEAR = 1900
};

typedef struct {
    GTimeZone *zone;
    BucketSize size;
    int64_t day_start;
    int64_t horizon;      /* transitions after this time are ignored */
    int64_t offset;       /* the offset in the current interval */
    int64_t interval_end; /* TIME_NO_END if the interval lasts to the horizon */
} Walk;

/* The local start of the bucket that holds `local`, or of one `ahead` buckets later, if days start
 * at midnight. */
static int64_t start_from_midnight(BucketSize size, int64_t local, int ahead)
{
    if (size.months == 0) {
        int64_t origin = size.milliseconds % WEEK_MS == 0 ? FIRST_MONDAY_MS : 0;
        return calendar_floor(local - origin, size.milliseconds) + origin +
               ahead * size.milliseconds;
    }
    time_t seconds = calendar_floor(local, SECOND_MS) / SECOND_MS;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    int64_t month = (int64_t)(parts.tm_year + TM_FIRST_YEAR) * MONTHS_A_YEAR + parts.tm_mon;
    month = calendar_floor(month, size.months) + (int64_t)ahead * size.months;
    parts = (struct tm){.tm_year = -TM_FIRST_YEAR, .tm_mon = (int)month, .tm_mday = 1};
    return timegm(&parts) * SECOND_MS;
}

static int64_t local_start(const Walk *walk, int64_t time, int ahead)
{
    int64_t local = time + walk->offset;
    return start_from_midnight(walk->size, local - walk->day_start, ahead) + walk->day_start;
}

static int interval_at(GTimeZone *zone, int64_t seconds)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds);
}

/* GLib numbers a zone's intervals but does not say where they end, so the end is found by
 * bisection. */
static void enter_interval(Walk *walk, int64_t time)
{
    walk->offset = calendar_offset(walk->zone, time);
    walk->interval_end = TIME_NO_END;
    if (!walk->zone)
        return;
    int64_t inside = calendar_floor(time, SECOND_MS) / SECOND_MS;
    int64_t beyond = walk->horizon / SECOND_MS + 1;
    int interval = interval_at(walk->zone, inside);
    if (beyond <= inside || interval_at(walk->zone, beyond) == interval)
        return;
    while (beyond - inside > 1) {
        int64_t middle = inside + (beyond - inside) / 2;
        *(interval_at(walk->zone, middle) == interval ? &inside : &beyond) = middle;
    }
    walk->interval_end = beyond * SECOND_MS;
}

/* Walks on to the first time at which the clock shows `target` or later, or is set back to `floor`
 * or earlier. */
static int64_t walk_to(Walk *walk, int64_t target, int64_t floor)
{
    while (target - walk->offset >= walk->interval_end) {
        int64_t change = walk->interval_end;
        enter_interval(walk, change);
        int64_t local = change + walk->offset;
        if (local >= target || local <= floor)
            return change;
    }
    return target - walk->offset;
}

int64_t calendar_first_time(GTimeZone *zone, int64_t local)
{
    /* No zone is a day or more from UTC. */
    Walk walk = {.zone = zone, .horizon = local + DAY_MS};
    enter_interval(&walk, local - DAY_MS);
    return walk_to(&walk, local, TIME_NO_START);
}

/* Returns the first edge after `time`, which lies in the walk's current interval. When the clock is
 * set back, buckets of an hour or less are repeated, while a larger bucket just gets longer. */
static int64_t next_edge(Walk *walk, int64_t time)
{
    BucketSize size = walk->size;
    bool repeats = size.months == 0 && size.milliseconds <= HOUR_MS;
    int64_t target = local_start(walk, time, 1);
    return walk_to(walk, target, repeats ? target - size.milliseconds : TIME_NO_START);
}

static bool refuse_count(GError **error)
{
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "the range holds more than %d buckets; use a larger --by, or narrow it with "
                "--from and --to",
                LIMIT_BUCKETS);
    return false;
}

static void drop_edges_if_uniform(Buckets *buckets)
{
    int64_t step = buckets->edges[1] - buckets->edges[0];
    for (size_t i = 1; i < buckets->count; i++)
        if (buckets->edges[i + 1] - buckets->edges[i] != step)
            return;
    buckets->step = step;
    g_clear_pointer(&buckets->edges, g_free);
}

static bool walk_edges(Buckets *buckets, Walk *walk, int64_t start, TimeRange range, GError **error)
{
    int64_t edge = next_edge(walk, start);
    for (; edge <= range.from; edge = next_edge(walk, edge))
        start = edge;
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(int64_t));
    g_array_append_val(edges, start);
    g_array_append_val(edges, edge);
    while (edge < range.to) {
        if (edges->len > LIMIT_BUCKETS)
            return refuse_count(error);
        edge = next_edge(walk, edge);
        g_array_append_val(edges, edge);
    }
    *buckets = (Buckets){.count = edges->len - 1, .first = start};
    buckets->edges = g_array_steal(edges, NULL);
    drop_edges_if_uniform(buckets);
    return true;
}

/* Whether all buckets up to the horizon have the same length. They do if there is no transition, or
 * if they are an hour or less and every transition falls on an edge and shifts the clock by whole
 * buckets. */
static bool has_uniform_buckets(Walk walk)
{
    int64_t step = walk.size.milliseconds;
    int64_t offset = walk.offset;
    while (walk.interval_end != TIME_NO_END) {
        int64_t change = walk.interval_end;
        enter_interval(&walk, change);
        if (step > HOUR_MS || (walk.offset - offset) % step != 0 || (change + offset) % step != 0)
            return false;
    }
    return true;
}

bool buckets_init(Buckets *buckets, TimeRange range, BucketSize size, GTimeZone *zone,
                  int64_t day_start, GError **error)
{
    *buckets = (Buckets){.first = range.from};
    if (range.from >= range.to)
        return true;
    int64_t longest = size.milliseconds + size.months * LONGEST_MONTH_MS;
    if (longest == 0) {
        *buckets = (Buckets){.count = 1, .first = range.from, .step = range.to - range.from};
        return true;
    }
    int64_t margin = longest + LEAD_IN_MS;
    Walk walk = {.zone = zone,
                 .size = size,
                 .day_start = longest >= DAY_MS ? day_start : 0,
                 .horizon = range.to + margin};
    enter_interval(&walk, range.from - margin);
    if (size.months > 0 || !has_uniform_buckets(walk))
        return walk_edges(buckets, &walk, range.from - margin, range, error);

    int64_t step = size.milliseconds;
    int64_t first = local_start(&walk, range.from, 0) - walk.offset;
    int64_t count = (range.to - first + step - 1) / step;
    if (count > LIMIT_BUCKETS)
        return refuse_count(error);
    *buckets = (Buckets){.count = (size_t)count, .first = first, .step = step};
    return true;
}

void buckets_clear(Buckets *buckets)
{
    g_clear_pointer(&buckets->edges, g_free);
}

size_t buckets_find(const Buckets *buckets, int64_t time)
{
    if (buckets->count == 0 || time < buckets->first)
        return 0;
    if (!buckets->edges)
        return MIN((size_t)((time - buckets->first) / buckets->step), buckets->count);
    size_t found = 0;
    for (size_t count = buckets->count + 1; count > 1; count -= count / 2)
        found += buckets->edges[found + count / 2] <= time ? count / 2 : 0;
    return found;
}
