#include "index/store/layout.h"

#include "index/store/disk.h"
#include "index/time/calendar.h"

#include <inttypes.h>
#include <time.h>

#define YEAR_1 INT64_C(-62135596800000)
#define YEAR_10000 INT64_C(253402300800000)

enum {
    TM_FIRST_YEAR = 1900,
    DECIMAL = 10,
};

int segment_file_compare(const void *a, const void *b)
{
    const SegmentFile *first = a;
    const SegmentFile *second = b;
    if (first->epoch != second->epoch)
        return first->epoch < second->epoch ? -1 : 1;
    return (first->serial > second->serial) - (first->serial < second->serial);
}

static struct tm date_of(int64_t time)
{
    time_t seconds = calendar_floor(CLAMP(time, YEAR_1, YEAR_10000 - 1), SECOND_MS) / SECOND_MS;
    struct tm date;
    gmtime_r(&seconds, &date);
    return date;
}

static int64_t month_start(int tm_year, int tm_mon)
{
    return timegm(&(struct tm){.tm_year = tm_year, .tm_mon = tm_mon, .tm_mday = 1}) * SECOND_MS;
}

int64_t layout_month_of(int64_t time)
{
    struct tm date = date_of(time);
    return month_start(date.tm_year, date.tm_mon);
}

char *layout_segment_path(const char *directory, SegmentFile file)
{
    struct tm date = date_of(file.month);
    return g_strdup_printf("%s/%04d-%02d/%06" PRIu64 "-%06" PRIu64 ".segment", directory,
                           date.tm_year + TM_FIRST_YEAR, date.tm_mon + 1, file.epoch, file.serial);
}

/* Reads the `12-34` that a name starts with. */
static bool parse_pair(const char *name, uint64_t *first, uint64_t *second)
{
    char *end;
    *first = g_ascii_strtoull(name, &end, DECIMAL);
    if (end == name || *end != '-')
        return false;
    *second = g_ascii_strtoull(end + 1, NULL, DECIMAL);
    return true;
}

static bool list_month(const char *directory, const char *month_name, GArray *files, GError **error)
{
    uint64_t year;
    uint64_t month;
    g_autofree char *folder = g_strconcat(directory, "/", month_name, NULL);
    if (strlen(month_name) != strlen("YYYY-MM") || !parse_pair(month_name, &year, &month) ||
        !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        SegmentFile file = {.month = month_start((int)year - TM_FIRST_YEAR, (int)month - 1)};
        if (!parse_pair(names->pdata[i], &file.epoch, &file.serial))
            continue;
        /* Only a name that we would have given is ours. */
        g_autofree char *found = g_strconcat(folder, "/", names->pdata[i], NULL);
        g_autofree char *expected = layout_segment_path(directory, file);
        if (g_str_equal(found, expected))
            g_array_append_val(files, file);
    }
    return names != NULL;
}

GArray *layout_list_segments(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(directory, error);
    if (!names)
        return NULL;
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(SegmentFile));
    for (size_t i = 0; i < names->len; i++) {
        if (!list_month(directory, names->pdata[i], files, error))
            return NULL;
    }
    g_array_sort(files, segment_file_compare);
    return g_steal_pointer(&files);
}
