#include "window/watch/retention.h"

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

Hour retention_first_hour(const Retention *retention, const Buffer *hours, Hour newest,
                          uint32_t history_hours)
{
    if (retention->duration)
        return hour_of(hour_start(newest + 1) - retention->duration);
    size_t kept = (size_t)MAX(history_hours, retention->remembered_hours);
    size_t count = BUFFER_COUNT(hours, Hour);
    return count > kept ? BUFFER_ITEMS(hours, Hour)[count - kept - 1] + 1 : HOUR_NO_START;
}
