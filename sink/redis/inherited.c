#include "sink/redis/inherited.h"

#include "sink/redis/hourly.h"
#include "sink/redis/row_text.h"
#include "window/hourly/intact.h"

#include <stdlib.h>

static int compare_times(const void *a, const void *b)
{
    int64_t first = ((const WatchRow *)a)->time;
    int64_t second = ((const WatchRow *)b)->time;
    return (first > second) - (first < second);
}

static void sort_rows(Buffer *rows)
{
    if (rows->length)
        qsort(rows->data, BUFFER_COUNT(rows, WatchRow), sizeof(WatchRow), compare_times);
}

/* Returns the row of `rows` that has the hour of `row`, or NULL. */
static const WatchRow *find_hour(const Buffer *rows, const WatchRow *row)
{
    size_t count = BUFFER_COUNT(rows, WatchRow);
    return count ? bsearch(row, rows->data, count, sizeof *row, compare_times) : NULL;
}

static void parse_rows(const redisReply *held, int64_t from, Buffer *rows)
{
    for (size_t i = 0; i + 1 < reply_count(held); i += 2) {
        WatchRow row;
        if (hourly_parse_field(reply_text(held->element[i]), &row.time) && row.time >= from &&
            row_parse_json(reply_text(held->element[i + 1]), &row))
            BUFFER_PUSH(rows, WatchRow, row);
    }
    sort_rows(rows);
}

/* A withdrawal that the other monitor never saw also lowers a total, and may empty an hour. So the
 * engine is taken to lack history only if it has no row for the oldest hour, or for several. The
 * newest hour is never inherited, because it may still be running. */
void inherited_find(Buffer *inherited, const redisReply *held, const Buffer *own, int64_t from)
{
    g_auto(Buffer) published = {0};
    parse_rows(held, from, &published);
    bool lacks_history = false;
    size_t missing = 0;
    for (size_t i = 0; i + 1 < BUFFER_COUNT(&published, WatchRow); i++) {
        const WatchRow *row = &BUFFER_ITEMS(&published, WatchRow)[i];
        const WatchRow *counted = find_hour(own, row);
        if (!counted)
            lacks_history |= ++missing > 1 || i == 0;
        if (!counted || counted->total < row->total)
            BUFFER_PUSH(inherited, WatchRow, *row);
    }
    if (!lacks_history)
        buffer_clear(inherited);
}

void inherited_add_lost(Buffer *inherited, const redisReply *held, const Buffer *lost, int64_t from)
{
    g_auto(Buffer) published = {0};
    g_auto(Buffer) added = {0};
    if (lost->length)
        parse_rows(held, from, &published);
    for (size_t i = 0; i < BUFFER_COUNT(&published, WatchRow); i++) {
        const WatchRow *row = &BUFFER_ITEMS(&published, WatchRow)[i];
        Hour hour = hour_of(row->time);
        if (lost_hours_overlap(lost, hour, hour) && !find_hour(inherited, row))
            BUFFER_PUSH(&added, WatchRow, *row);
    }
    buffer_append(inherited, added.data, added.length);
    sort_rows(inherited);
}

static void replace_lower(const Buffer *inherited, Buffer *rows)
{
    for (size_t i = 0; i < BUFFER_COUNT(rows, WatchRow); i++) {
        WatchRow *row = &BUFFER_ITEMS(rows, WatchRow)[i];
        const WatchRow *kept = find_hour(inherited, row);
        if (kept && kept->total > row->total)
            *row = *kept;
    }
}

void inherited_merge(const Buffer *inherited, int64_t from, size_t limit, Buffer *rows)
{
    if (inherited->length == 0)
        return;
    replace_lower(inherited, rows);
    g_auto(Buffer) added = {0};
    for (size_t i = 0; i < BUFFER_COUNT(inherited, WatchRow); i++) {
        const WatchRow *kept = &BUFFER_ITEMS(inherited, WatchRow)[i];
        if (kept->time >= from && !find_hour(rows, kept))
            BUFFER_PUSH(&added, WatchRow, *kept);
    }
    buffer_append(rows, added.data, added.length);
    sort_rows(rows);
    rows->length = MIN(BUFFER_COUNT(rows, WatchRow), limit) * sizeof(WatchRow);
}

void inherited_adjust_changes(Buffer *inherited, int64_t from, RowChanges *changes)
{
    if (inherited->length == 0)
        return;
    const WatchRow *kept = BUFFER_ITEMS(inherited, WatchRow);
    size_t expired = 0;
    for (; expired < BUFFER_COUNT(inherited, WatchRow) && kept[expired].time < from; expired++)
        BUFFER_PUSH(&changes->expired, int64_t, kept[expired].time);
    inherited->length -= expired * sizeof(WatchRow);
    if (expired)
        memmove(inherited->data, kept + expired, inherited->length);
    replace_lower(inherited, &changes->rows);
}
