#include "index/store/layout.h"

#include "index/segment/format.h"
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

int64_t layout_month_of(int64_t time)
{
    return format_month_of(CLAMP(time, YEAR_1, YEAR_10000 - 1)).start;
}

char *layout_segment_path(const char *directory, SegmentFile file)
{
    struct tm date;
    gmtime_r(&(time_t){file.month / SECOND_MS}, &date);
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

static bool parse_month(const char *name, uint64_t *year, uint64_t *month)
{
    return strlen(name) == strlen("YYYY-MM") && parse_pair(name, year, month);
}

bool layout_is_month(const char *name)
{
    return parse_month(name, &(uint64_t){0}, &(uint64_t){0});
}

static bool list_month(const char *directory, const char *month_name, GArray *files, GError **error)
{
    uint64_t year;
    uint64_t month;
    g_autofree char *folder = g_strconcat(directory, "/", month_name, NULL);
    if (!parse_month(month_name, &year, &month) || !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    struct tm start = {
        .tm_year = (int)year - TM_FIRST_YEAR, .tm_mon = (int)month - 1, .tm_mday = 1};
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        SegmentFile file = {.month = timegm(&start) * SECOND_MS};
        if (!parse_pair(names->pdata[i], &file.epoch, &file.serial))
            continue;
        /* A file counts only if its name is exactly the one that Tidings would have given it. */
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
