#include "window/watch/retention.h"

#include "window/hourly/counting.h"
#include "window/saved_array.h"

/* The file holds an array of one number, Retention.remembered_hours. */
#define RETENTION_FILE "retention"

bool retention_open(Retention *retention, const char *directory, int64_t duration, GError **error)
{
    json_auto_t *saved = saved_array_read(directory, RETENTION_FILE, duration ? NULL : error);
    *retention = (Retention){duration, json_integer_value(json_array_get(saved, 0))};
    if (!duration)
        return saved != NULL;
    int64_t hours = (duration - 1) / HOUR_MS + 1;
    json_auto_t *asked = json_pack("[I]", (json_int_t)hours);
    return hours == retention->remembered_hours ||
           saved_array_write(directory, RETENTION_FILE, asked, error);
}

void retention_list_hours(const HourSeries *all_stories, Buffer *hours)
{
    for (uint32_t i = 0; i < all_stories->count; i++)
        if (all_stories->cells[i].count)
            BUFFER_PUSH(hours, Hour, all_stories->cells[i].hour);
}

bool retention_list_snapshot_hours(const Snapshot *snapshot, Corpus corpus, Buffer *hours,
                                   GError **error)
{
    g_autoptr(QueryContext) query_context = query_context_new();
    g_auto(Counting) counting = {0};
    counting_init(&counting, query_context, corpus);
    g_autoptr(GArray) stories = delta_between(NULL, snapshot, NULL);
    g_auto(HourSeries) totals = {0};
    const CountSubject all = {.from = HOUR_NO_START, .to = HOUR_NO_END};
    if (!counting_add_all(&counting, &all, stories, &totals, error))
        return false;
    retention_list_hours(&totals, hours);
    return true;
}

static Hour start_of_newest(const Buffer *hours, size_t kept)
{
    size_t count = BUFFER_COUNT(hours, Hour);
    return count > kept ? BUFFER_ITEMS(hours, Hour)[count - kept - 1] + 1 : HOUR_NO_START;
}

Hour retention_default_first_hour(const Buffer *hours, const Watch *watch)
{
    Hour first = MAX(start_of_newest(hours, watch->history_hours), hour_of(watch->history_from));
    return hours->length && BUFFER_ITEMS(hours, Hour)[0] < first ? first : HOUR_NO_START;
}

Hour retention_first_hour(const Retention *retention, const Buffer *hours, Hour newest,
                          const Watch *watch)
{
    if (retention->duration)
        return hour_of(hour_start(newest + 1) - retention->duration);
    return MIN(retention_default_first_hour(hours, watch),
               start_of_newest(hours, (size_t)retention->remembered_hours));
}
