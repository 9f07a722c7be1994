#include "index/time/calendar.h"

#include "base/error.h"
#include "index/time/parse.h"

#include <time.h>

enum {
    DECIMAL = 10,
    TM_FIRST_YEAR = 1900,
    MINUTES_AN_HOUR = 60,
    YEARS_MAX = 1000, /* the longest duration, which keeps times far from overflow */
    DAYS_A_YEAR = 366,
    MONTHS_A_QUARTER = 3,
};

/* The times that RFC 3339 can write: from 0001-01-01 to 10000-01-01, with a day's margin at each
 * end for zone offsets. */
#define EARLIEST_MS INT64_C(-62135510400000)
#define LATEST_MS INT64_C(253402214400000)

static const struct {
    const char *names; /* each between spaces */
    BucketSize size;
} UNITS[] = {
    {" ms ", {1, 0}},
    {" s sec second seconds ", {SECOND_MS, 0}},
    {" m min minute minutes ", {MINUTE_MS, 0}},
    {" h H hour hours ", {HOUR_MS, 0}},
    {" d D day days ", {DAY_MS, 0}},
    {" w W week weeks ", {WEEK_MS, 0}},
    {" mo month months ", {0, 1}},
    {" q Q quarter quarters ", {0, MONTHS_A_QUARTER}},
    {" y Y year years ", {0, MONTHS_A_YEAR}},
};

GTimeZone *calendar_zone(const char *name, GError **error)
{
    /* The name is checked first, because GLib would also open any file path, and would read `UTC+8`
     * the POSIX way, as eight hours west. */
    bool offset = g_regex_match_simple("^[+-]\\d\\d(:?\\d\\d)?$", name, G_REGEX_RAW, 0);
    bool named = g_regex_match_simple("^([A-Za-z_-]+|[A-Z]{3}\\d[A-Z]{3}|[A-Za-z]+(/[\\w+-]+)+)$",
                                      name, G_REGEX_RAW, 0);
    GTimeZone *zone = NULL;
    if (g_ascii_strcasecmp(name, "UTC") == 0)
        zone = g_time_zone_new_utc();
    else if (offset || named)
        zone = g_time_zone_new_identifier(name);
    if (!zone)
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "unknown time zone \"%s\": give an IANA name such as Europe/Berlin or "
                    "America/New_York, UTC, or an offset such as +05:30",
                    name);
    return zone;
}

int64_t calendar_offset(GTimeZone *zone, int64_t time)
{
    if (!zone)
        return 0;
    int64_t seconds = calendar_floor(time, SECOND_MS) / SECOND_MS;
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds);
    return g_time_zone_get_offset(zone, interval) * SECOND_MS;
}

/* Parses a count and its unit. The count is 1 if it is left out, as in `day`. */
static bool read_length(const char *text, BucketSize *size)
{
    char *unit = (char *)text;
    uint64_t count = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &unit, DECIMAL) : 1;
    g_autofree char *name = g_strconcat(" ", unit + (*unit == ' '), " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS) && !strchr(unit + (*unit == ' '), ' '); i++) {
        if (!strstr(UNITS[i].names, name))
            continue;
        BucketSize one = UNITS[i].size;
        int64_t most = one.months ? YEARS_MAX * MONTHS_A_YEAR / one.months
                                  : DAY_MS * DAYS_A_YEAR * YEARS_MAX / one.milliseconds;
        if (count > (uint64_t)most)
            return false;
        *size = (BucketSize){one.milliseconds * (int64_t)count, one.months * (int32_t)count};
        return true;
    }
    return false;
}

bool calendar_parse_duration(const char *text, int64_t *milliseconds, GError **error)
{
    BucketSize size;
    if (!read_length(text, &size) || size.milliseconds == 0) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "\"%s\" is not a length of time: write it as 30s, 10m, 24h, 7d or 2w, "
                    "and months or years in days",
                    text);
        return false;
    }
    *milliseconds = size.milliseconds;
    return true;
}

bool calendar_parse_size(const char *text, BucketSize *size, GError **error)
{
    if (read_length(text, size) && (size->months > 0 || size->milliseconds > 0))
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "\"%s\" is not a size of bucket: write it as 10m, 1h, 1d, 1w, 1mo, 1q or 1y", text);
    return false;
}

static int64_t time_before(int64_t now, BucketSize length)
{
    g_autoptr(GDateTime) present = g_date_time_new_from_unix_utc(now / SECOND_MS);
    g_autoptr(GDateTime) past = g_date_time_add_months(present, -length.months);
    return now + g_date_time_difference(past, present) / G_TIME_SPAN_MILLISECOND -
           length.milliseconds;
}

/* Whether `text` matches `shape`, in which 9 stands for any digit. */
static bool has_shape(const char *text, const char *shape)
{
    for (; *shape; shape++, text++)
        if (*shape == '9' ? !g_ascii_isdigit(*text) : *text != *shape)
            return false;
    return *text == '\0';
}

bool calendar_parse_day_start(const char *text, int64_t *day_start, GError **error)
{
    if (!g_regex_match_simple("^([01]?\\d|2[0-3]):[0-5]\\d(-1d)?\\z", text, G_REGEX_RAW, 0))
        return FAIL(error, ERROR_USAGE,
                    "\"%s\" is not a time of day: write it as 16:00, from 00:00 to 23:59, or as "
                    "16:00-1d for that time on the day before",
                    text);
    char *end = NULL;
    int64_t hours = g_ascii_strtoll(text, &end, DECIMAL);
    int64_t minutes = g_ascii_strtoll(end + 1, &end, DECIMAL);
    *day_start = hours * HOUR_MS + minutes * MINUTE_MS - (*end ? DAY_MS : 0);
    return true;
}

/* Returns a copy of a bound in which a year, a quarter or a month has become its first day. */
static char *complete_date(const char *text)
{
    if (g_regex_match_simple("^\\d{4}-?[Qq][1-4]\\z", text, G_REGEX_RAW, 0))
        return g_strdup_printf("%.4s-%02d-01", text,
                               (text[strlen(text) - 1] - '1') * MONTHS_A_QUARTER + 1);
    if (has_shape(text, "9999"))
        return g_strconcat(text, "-01-01", NULL);
    if (has_shape(text, "9999-99"))
        return g_strconcat(text, "-01", NULL);
    return g_strdup(g_str_equal(text, "0") ? "1970-01-01T00:00Z" : text);
}

bool calendar_parse_bound(const char *text, GTimeZone *zone, int64_t day_start, int64_t now,
                          int64_t *time, GError **error)
{
    const char *relative = text + (g_str_has_prefix(text, "now-") ? strlen("now-") : *text == '-');
    BucketSize length = {0};
    if (g_str_equal(text, "now") ||
        (g_ascii_isdigit(*relative) && read_length(relative, &length))) {
        *time = time_before(now, length);
        return true;
    }
    g_autofree char *date = complete_date(text);
    bool is_date = time_is_date(slice_of(date));
    TimeStatus status =
        time_parse(slice_of(date), &(TimeRules){.zone = is_date ? NULL : zone}, time);
    if (status == TIME_PARSED && is_date)
        *time = calendar_first_time(zone, *time + day_start);
    if (status == TIME_PARSED && *time >= EARLIEST_MS && *time < LATEST_MS)
        return true;
    const char *reason = status == TIME_IMPOSSIBLE  ? "there is no such day or hour"
                         : status == TIME_AMBIGUOUS ? "its day and month could be swapped"
                                                    : "it cannot be read as a time";
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "\"%s\": %s; write 2023-10, 2023-10-01, 2023-10-01T09:30, epoch milliseconds, "
                "or 7d for seven days ago",
                text, reason);
    return false;
}

bool calendar_parse_range(const char *from, const char *to, GTimeZone *zone, int64_t day_start,
                          int64_t now, TimeRange *range, GError **error)
{
    *range = TIME_RANGE_ALL;
    if (from && *from && !calendar_parse_bound(from, zone, day_start, now, &range->from, error)) {
        g_prefix_error(error, "--from ");
        return false;
    }
    if (to && *to && !calendar_parse_bound(to, zone, day_start, now, &range->to, error)) {
        g_prefix_error(error, "--to ");
        return false;
    }
    if (range->from < range->to)
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "--to %s is not after --from %s; the range holds its start but not its end, "
                "so one day is --from 2023-10-01 --to 2023-10-02",
                to, from);
    return false;
}

/* Writes the last `digits` digits of `value`, and then `separator`. A result can have millions of
 * rows, and printf would take longer than the query. */
static char *write_number(char *text, int64_t value, int digits, char separator)
{
    for (int i = digits - 1; i >= 0; i--, value /= DECIMAL)
        text[i] = (char)('0' + value % DECIMAL);
    text[digits] = separator;
    return text + digits + 1;
}

/* Each thread caches the last date, because consecutive times mostly share their day and gmtime_r
 * takes a lock. */
static char *write_date(char *text, int64_t day)
{
    static _Thread_local int64_t last_day = INT64_MIN;
    static _Thread_local char last[sizeof "2023-10-01"];
    if (day != last_day) {
        time_t seconds = day / SECOND_MS;
        struct tm parts;
        gmtime_r(&seconds, &parts);
        char *at = write_number(last, parts.tm_year + TM_FIRST_YEAR, 4, '-');
        write_number(write_number(at, parts.tm_mon + 1, 2, '-'), parts.tm_mday, 2, 'T');
        last_day = day;
    }
    return mempcpy(text, last, sizeof last);
}

size_t calendar_format(int64_t time, GTimeZone *zone, char text[CALENDAR_TEXT_SIZE])
{
    /* Some historical offsets have seconds, which RFC 3339 cannot write. The offset is cut to whole
     * minutes, and the local time is derived from that, so the instant stays exact. */
    int64_t minutes = calendar_offset(zone, time) / MINUTE_MS;
    int64_t local = CLAMP(time, EARLIEST_MS - DAY_MS, LATEST_MS) + minutes * MINUTE_MS;
    int64_t day = calendar_floor(local, DAY_MS);
    int64_t clock = local - day;

    char *at = write_date(text, day);
    at = write_number(at, clock / HOUR_MS, 2, ':');
    at = write_number(at, clock % HOUR_MS / MINUTE_MS, 2, ':');
    at = write_number(at, clock % MINUTE_MS / SECOND_MS, 2, '.');
    if (clock % SECOND_MS)
        at = write_number(at, clock % SECOND_MS, 3, '.');
    if (minutes == 0) {
        at[-1] = 'Z';
        *at = '\0';
        return (size_t)(at - text);
    }
    at[-1] = minutes < 0 ? '-' : '+';
    at = write_number(at, ABS(minutes) / MINUTES_AN_HOUR, 2, ':');
    return (size_t)(write_number(at, ABS(minutes) % MINUTES_AN_HOUR, 2, '\0') - text) - 1;
}
